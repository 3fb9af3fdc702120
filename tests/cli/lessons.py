"""Reads the lessons, which end the programs in examples/lessons, and lays them out as a page."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

ENTRY = re.compile(r"^#: (\w+) ?(.*(?:\n#:  .*)*)", re.MULTILINE)
LESSONS_PAGE = ROOT / "docs/lessons.md"
SECTION = re.compile(r"^## \d+\. .*?(?=^## )", re.MULTILINE | re.DOTALL)
CONTENTS = re.compile(r"^\| Part \|.*\n(?:\|.*\n)*", re.MULTILINE)


@dataclass(frozen=True)
class Lesson:
    path: Path
    entries: list[tuple[str, str]]

    def values(self, *keys: str) -> list[str]:
        return [value for key, value in self.entries if key in keys]

    def __getitem__(self, key: str) -> str:
        (value,) = self.values(key)
        return value

    @property
    def heading(self) -> str:
        return f"{self['lesson']}. {self['title']}"

    @property
    def command(self) -> str:
        return f"fusec {self.path.relative_to(ROOT)} {self['flags']}".rstrip()


def read_lessons() -> list[Lesson]:
    lessons = []
    for path in (ROOT / "examples/lessons").glob("*.ex"):
        entries = ENTRY.findall(path.read_text(encoding="utf-8"))
        if entries:
            lessons.append(Lesson(path, [(k, re.sub(r"\n#: +", "\n", v)) for k, v in entries]))
    return sorted(lessons, key=lambda lesson: int(lesson["lesson"]))


def section_of(lesson: Lesson, page: str) -> str:
    """Its part of the page. Only the quoted output is taken from the page as it is."""

    def console(command: str) -> str:
        quoted = re.search(rf"^\$ {re.escape(command)}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
        return f"```console\n$ {command}\n{quoted[1] if quoted else ''}```"

    choices = [f"- {choice}" for choice in lesson.values("choice", "answer")]
    blocks = [f"## {lesson.heading}", f"*{lesson['question']}*", "\n".join(choices)]
    blocks += [console(lesson.command), f"**Answer:** {lesson['answer']}"]
    for key, value in lesson.entries:
        blocks += {"text": [value], "run": [console(value)]}.get(key, [])
    return "\n\n".join(blocks) + "\n\n"


def contents_of(lessons: list[Lesson]) -> str:
    rows = ["| Part | Lesson | Program |", "| --- | --- | --- |"]
    for lesson in lessons:
        anchor = re.sub(r"[^\w -]", "", lesson.heading.lower()).replace(" ", "-")
        program = f"[{lesson.path.name}](../{lesson.path.relative_to(ROOT)})"
        rows.append(
            f"| {''.join(lesson.values('part'))} | [{lesson.heading}](#{anchor}) | {program} |"
        )
    return "\n".join(rows) + "\n"


def page_of(lessons: list[Lesson], page: str) -> str:
    """The page with these lessons in place of its own, between its opening and its close."""
    old = list(SECTION.finditer(page))
    opening = CONTENTS.sub(lambda _: contents_of(lessons), page[: old[0].start()])
    return opening + "".join(section_of(lesson, page) for lesson in lessons) + page[old[-1].end() :]
