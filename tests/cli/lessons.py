"""Reads the lessons, which are comments at the end of the programs in examples/lessons."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

ENTRY = re.compile(r"^#: (\w+) ?(.*(?:\n#:  .*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Lesson:
    path: Path
    entries: list[tuple[str, str]]

    def values(self, *keys: str) -> list[str]:
        return [value for key, value in self.entries if key in keys]

    def __getitem__(self, key: str) -> str:
        (value,) = self.values(key)
        return value


def read_lessons() -> list[Lesson]:
    lessons = []
    for path in (ROOT / "examples/lessons").glob("*.ex"):
        entries = ENTRY.findall(path.read_text(encoding="utf-8"))
        if entries:
            lessons.append(Lesson(path, [(k, re.sub(r"\n#: +", "\n", v)) for k, v in entries]))
    return sorted(lessons, key=lambda lesson: int(lesson["lesson"]))
