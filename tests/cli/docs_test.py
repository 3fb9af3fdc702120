"""Runs the commands in the README and the docs, and holds what the pages quote against the output.

Each page gets an empty folder, in which `fusec`, `build/fusec` and `examples/` are the real ones.

- In a `console` block, each `$ ` line is run. The lines below it must be its whole output, where a
  line of `...` stands for any lines, and `...` inside a line for any text. There may be none.
- In an `sh` block, the lines that start with `fusec` or `build/fusec` are run, after any `./setup`.
- Any other command, in such a block or in the text, must be one that CI or a shell test runs: a
  line there must have its words, in order. `python` blocks are run by tests/python/manual_test.py.
- A block whose language is followed by a file name is written to that file, or must equal it if it
  is one of the project's.
- A **bold figure** must occur in the output of its section's commands so far.

FUSEC_UPDATE_DOCS=1 rewrites the figures in quoted output, and the README's picture.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from harness import ENVIRONMENT, FUSEC, ROOT, CommandTest, lacks_optional_library, main
from lessons import LESSONS_PAGE, SECTION

UPDATING = bool(os.environ.get("FUSEC_UPDATE_DOCS"))
PART = re.compile(
    r"^```(?P<language>\w*) ?(?P<file>\S*)\n(?P<body>.*?)^```$"
    r"|^(?P<heading>\#\#)\s"
    r"|\*\*(?P<figure>\d[^*]*)\*\*",
    re.MULTILINE | re.DOTALL,
)
FUSEC_COMMAND = r"(?:\./)?(?:build/)?fusec "
COMMAND_IN_TEXT = re.compile(
    r"`((?:\./setup|(?:build/)?bench/[\w-]+|build/tests/[\w/-]+|tests/\S+\.sh)(?: [^`]*)?"
    r"|(?:apt|cc|cmake|cpack|ctest|make|nvcc|pip|pkg-config|python3?|torchrun) [^`]*)`"
)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
RUNNERS = [ROOT / ".ci/run", *ROOT.glob("tests/*/*.sh")]


def pattern_of(quoted: str) -> str:
    return "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line).replace(r"\.\.\.", ".*") + "\n"
        for line in quoted.splitlines()
    )


def shape_of(line: str) -> str:
    return " ".join(re.sub(r"\d[\d.]*( [kMGTmun]?[Bs]?\b)?", "0", line).split())


def refreshed(quoted: str, output: str) -> str:
    """The quotation, with each line replaced by the output's line that differs only in figures."""
    if "..." not in quoted:
        return output
    rest, lines = output.splitlines(), []
    for line in quoted.splitlines():
        alike = [each for each in rest if shape_of(each) == shape_of(line)]
        best = next((each for each in alike if each.split()[:1] == line.split()[:1]), line)
        lines.append(best)
        if best in rest:
            rest = rest[rest.index(best) + 1 :]
    return "\n".join(lines) + "\n"


def commands_in(language: str, body: str) -> list[tuple[str, str]]:
    body = body.replace("\\\n", "")
    if language == "console":
        return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.MULTILINE)
    if language == "sh":
        return re.findall(rf"^(?:\./setup && )?({FUSEC_COMMAND}.*)()", body, re.MULTILINE)
    return []


def other_commands(page: str) -> list[str]:
    """Those that this test does not run itself."""
    lines = COMMAND_IN_TEXT.findall(PART.sub("", page))
    for part in PART.finditer(page):
        is_untagged = part["language"] == "" and re.match(FUSEC_COMMAND, part["body"])
        if is_untagged or part["language"] in ("sh", "bash", "shell"):
            for line in part["body"].replace("\\\n", "").splitlines():
                is_run_here = part["language"] == "sh" and re.match(FUSEC_COMMAND, line)
                if not is_run_here:
                    lines += re.sub(rf"^(\./setup) && {FUSEC_COMMAND}.*", r"\1", line).split("&&")
    return [shlex.join(words) for line in lines if (words := shlex.split(line, comments=True))]


def is_run_by(script: str, command: str) -> bool:
    """The script's line may have more arguments, and a longer path to the program."""
    program, *arguments = (re.escape(word) for word in shlex.split(command))
    words = "".join(rf"(?: \S+)*? {argument}" for argument in arguments)
    code = re.sub(r"(?m)(^|\s)#.*|\\\n|[\"']", "", script)
    return bool(re.search(rf"(?m)(?:^|[ (/]){program}{words}(?:$|[ );])", code))


class PageFollower(CommandTest):
    def run_command(self, page: Path, command: str, quoted: str) -> str:
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if "No module named 'numpy'" in result.stderr:
            self.skipTest(f"NumPy is not installed, so the rest of {page.name} is not run")
        output = result.stderr + result.stdout
        with self.subTest(command):
            if lacks_optional_library(result):
                self.skipTest("NVRTC is not installed")
            if "--device cuda" not in command or result.returncode != ENVIRONMENT:
                self.assertEqual(result.returncode != 0, "error:" in quoted, output)
                self.assert_quoted(page, command, quoted, output)
        return output

    def assert_quoted(self, page: Path, command: str, quoted: str, output: str) -> None:
        if not quoted.strip() or re.fullmatch(pattern_of(quoted.rstrip()), output):
            return
        if UPDATING:
            old, new = (f"{command}\n{text}" for text in (quoted, refreshed(quoted, output)))
            page.write_text(page.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        self.fail(f"it is quoted as\n{quoted}\nbut prints\n{output}")

    def follow(self, page: Path, text: str) -> list[str]:
        """Follows some of a page's text, and returns what each of its commands printed."""
        (self.folder / "examples").symlink_to(ROOT / "examples")
        (self.folder / "build").symlink_to(FUSEC.parent)
        folders = [FUSEC.parent, Path(sys.executable).parent, os.environ["PATH"]]
        self.environment["PATH"] = os.pathsep.join(map(str, folders))
        printed, outputs = "", []
        for part in PART.finditer(text):
            if part["heading"]:
                printed = ""
            elif part["figure"] and printed:
                figure = re.escape(" ".join(part["figure"].split()))
                with self.subTest(figure=part["figure"]):
                    self.assertRegex(" ".join(printed.split()), rf"(?<![\d.]){figure}(?!\.?\d)")
            elif part["file"] and (ROOT / part["file"]).is_file():
                self.assertEqual(part["body"], (ROOT / part["file"]).read_text(encoding="utf-8"))
            elif part["file"]:
                self.program(part["body"], part["file"])
            elif part["language"]:
                for command, quoted in commands_in(part["language"], part["body"]):
                    outputs.append(self.run_command(page, command, quoted))
                    printed += outputs[-1]
        return outputs


class DocsTest(PageFollower):
    def test_every_page(self) -> None:
        self.assertIn(LESSONS_PAGE, PAGES)
        for page in PAGES:
            with self.subTest(page.name):
                self.setUp()
                text = page.read_text(encoding="utf-8")
                # lessons_test.py follows the lessons themselves.
                self.follow(page, re.sub(SECTION, "", text) if page == LESSONS_PAGE else text)

    def test_every_other_command_is_run_elsewhere(self) -> None:
        # Linting names the benchmarks without running them.
        scripts = [re.sub(r"(?ms)^step_lint.*?^}", "", path.read_text()) for path in RUNNERS]
        for page in PAGES:
            for command in other_commands(page.read_text(encoding="utf-8")):
                with self.subTest(command):
                    is_run = any(is_run_by(script, command) for script in scripts)
                    self.assertTrue(is_run, f"nothing runs this command of {page.name}")

    def test_a_command_that_nothing_runs_is_noticed(self) -> None:
        page = "Try `cc a.c`.\n```sh\nfusec a.ex\nmake a && bench/b -c  # why\n```\n"
        self.assertEqual(other_commands(page), ["cc a.c", "make a", "bench/b -c"])
        self.assertEqual(other_commands("```\nfusec a.ex\n```\n"), ["fusec a.ex"])
        self.assertTrue(is_run_by('"$root/bench/b" --small -c', "bench/b -c"))
        for script in "bench/b", "# bench/b -c", "bench/b -cd", "bench/b\nls -c":
            self.assertFalse(is_run_by(script, "bench/b -c"), script)

    def test_every_link_leads_somewhere(self) -> None:
        for page in PAGES:
            text = re.sub(r"`[^`]*`", "", page.read_text(encoding="utf-8"))
            for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")

    def test_the_picture_in_the_readme_is_current(self) -> None:
        (self.folder / "examples").symlink_to(ROOT / "examples")
        picture = ROOT / "docs/roofline.svg"
        self.fusec("examples/add_layernorm.ex", "--svg", str(picture) if UPDATING else picture.name)
        if not UPDATING:
            self.assertEqual((self.folder / picture.name).read_text(), picture.read_text())


if __name__ == "__main__":
    main()
