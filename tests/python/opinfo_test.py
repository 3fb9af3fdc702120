"""A sample of opinfo.py's survey, with an operator from each family of rules."""

import unittest

import needs

needs.torch, needs.expecttest  # noqa: B018 (each skips the test if it is absent)

from opinfo import NAMES, Outcome, survey  # noqa: E402

SAMPLE = {
    "float32": """F.adaptive_avg_pool2d F.interpolate.linear F.max_pool3d F.nll_loss F.pad.reflect
        cummax diagonal_scatter __getitem__ scatter_reduce.mean topk""",
    "bfloat16": "F.glu F.huber_loss atan2",
    "int64": "div.trunc_rounding index_add",
}


class OpInfoTest(unittest.TestCase):
    def test_a_sample_runs_wholly_in_fusec(self) -> None:
        for dtype, text in SAMPLE.items():
            self.assertLessEqual(set(text.split()), set(NAMES))
            expected = {name: {dtype: Outcome(set(), [])} for name in text.split()}
            self.assertEqual(survey(text.split(), [dtype], 1), expected)


if __name__ == "__main__":
    unittest.main()
