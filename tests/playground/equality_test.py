"""For every example, the playground's report and CUDA are the command's, to the byte."""

import json
import re
import subprocess
import unittest

from page import ROOT, Page, link

from harness import FUSEC  # isort: skip
from lessons import read_lessons  # isort: skip

# Those that a browser cannot honour, and --explain, which only chooses a view.
PASSED_OVER = re.compile(r"--bench|--explain|--(threads|device) \S+")
OTHER_SETTINGS = [
    "examples/transformer_block.ex --gpu t4 --fuse pointwise -D T=bf16",
    "examples/add_layernorm.ex --gpu b200 --fuse none -D B=3 -D D=1001",
    "examples/training/add_norm.ex --math fast --backward x",
    "examples/cross_entropy.ex -D B=5000000",  # Its sizes do not fit in WebAssembly's 32 bits.
]
# Its sums of dynamic dims show the order in which the plans were made.
DYNAMIC = "tests/programs/language/more_shapes.ex"


def command(*arguments: str) -> str:
    run = [str(FUSEC), "--gpu", "h100", *arguments]
    return subprocess.run(run, cwd=ROOT, capture_output=True, check=True, text=True).stdout


def lesson_commands() -> list[str]:
    commands = []
    for lesson in read_lessons():
        commands.append(f"{lesson.path.relative_to(ROOT)} {lesson['flags']}")
        commands += [run.removeprefix("fusec ") for run in lesson.values("run")]
    return commands


class EqualityTest(unittest.TestCase):
    maxDiff = 3000
    page: Page

    @classmethod
    def setUpClass(cls) -> None:
        cls.page = Page()
        cls.addClassCleanup(cls.page.close)
        cls.page.reopen(link())

    def compare(self, line: str) -> None:
        file, *flags = line.split()
        self.page.run(
            f"load(stateOfCommand({json.dumps(file)}, {json.dumps([*flags, '--explain'])}))"
        )
        self.page.settle()
        views = self.page.run("isCurrent && views")
        self.assertTrue(views, self.page.text("#messages"))
        swept = PASSED_OVER.sub("", line).split()
        single = re.sub(r"--sweep \S+", "", " ".join(swept)).split()
        if swept != single:
            self.assertEqual(views["sweepTable"], command(*swept))
        self.assertEqual(views["table"], command(*single))
        self.assertEqual(views["json"], command(*single, "--explain", "--json"))
        single = re.sub(r"--rate \S+", "", " ".join(single)).split()
        self.assertEqual(views["explanation"], command(*single, "--explain"))
        has_code = json.loads(views["json"])["device"]["arch"]
        self.assertEqual(views["cuda"], command(*single, "--emit", "cuda") if has_code else "")

    def compare_all(self, lines: list[str], least: int) -> None:
        self.assertGreaterEqual(len(lines), least)
        for line in lines:
            with self.subTest(line):
                self.compare(line)
        self.assertEqual(self.page.complaints(), [])

    def test_every_example(self) -> None:
        files = sorted(ROOT.glob("examples/**/*.ex"))
        self.compare_all([str(file.relative_to(ROOT)) for file in files], 40)

    def test_every_command_in_a_lesson(self) -> None:
        self.compare_all(lesson_commands(), 6)

    def test_other_settings(self) -> None:
        self.page.run(f"FILES.set('{DYNAMIC}', {json.dumps((ROOT / DYNAMIC).read_text())}); 0")
        self.compare_all([*OTHER_SETTINGS, DYNAMIC], 1)


if __name__ == "__main__":
    unittest.main()
