"""Runs the Python in the README and the docs, as a reader who pastes it would."""

import contextlib
import io
import re
import tempfile
import unittest
from pathlib import Path

from needs import torch

ROOT = Path(__file__).resolve().parents[2]


class ManualTest(unittest.TestCase):
    def test_every_block(self) -> None:
        printed = io.StringIO()
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            Path("examples").symlink_to(ROOT / "examples")
            for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
                text = page.read_text(encoding="utf-8")
                for block in re.findall(r"(?ms)^```python\n(.*?)^```$", text):
                    with self.subTest(block), contextlib.redirect_stdout(printed):
                        torch.compiler.reset()
                        exec(compile(block, page.name, "exec"), {})
            self.assertTrue(any(Path("programs").glob("*.ex")))
        self.assertIn("After fusion", printed.getvalue())
        self.assertIn("100% of the elementwise", printed.getvalue())


if __name__ == "__main__":
    unittest.main()
