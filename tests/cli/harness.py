"""Runs the built command, which $FUSEC names, in a folder of each test's own."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[2]
FUSEC = Path(os.environ.get("FUSEC", ROOT / "build/fusec")).resolve()
SKIPPED = 77
ENVIRONMENT = 3

Result = subprocess.CompletedProcess[str]


def example(name: str) -> str:
    return str(ROOT / "examples" / f"{name}.ex")


def lacks_optional_library(result: Result) -> bool:
    """Whether a run failed only because the machine has no NVRTC."""
    return result.returncode == ENVIRONMENT and "CUDA kernels, was not found" in result.stderr


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="fusec caf\u00e9 ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        # Results must not depend on whether this machine has a GPU.
        self.environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}

    def program(self, source: str, name: str = "p.ex") -> str:
        (self.folder / name).write_text(source, encoding="utf-8")
        return name

    def fusec(self, *arguments: str, status: int = 0, stdin: str = "") -> Result:
        result = subprocess.run(
            [str(FUSEC), *arguments],
            cwd=self.folder,
            env=self.environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if lacks_optional_library(result):
            self.skipTest("NVRTC is not installed")
        self.assertEqual(result.returncode, status, f"{arguments}\n{result.stderr}")
        return result

    def report(self, *arguments: str) -> Any:
        return json.loads(self.fusec(*arguments, "--json").stdout)

    def refused(self, status: int, words: list[str], *arguments: str) -> None:
        result = self.fusec(*arguments, status=status)
        self.assertEqual(result.stdout, "")
        for word in words:
            self.assertIn(word, result.stderr)


def skip_all(reason: str) -> NoReturn:
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def main() -> NoReturn:
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)
