"""`fusec.compile` on NumPy arrays."""

import pickle
import subprocess
import sys
import tempfile
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import fusec
from needs import numpy

SCALE = """
dynamic dim B = 4
dim D = 8
input x: f32[B, D]
input k: f32
output y = x * k
output top = max(x, axis=1)
"""
same = numpy.testing.assert_array_equal


def rows(count: int, width: int = 8) -> Any:
    return numpy.arange(count * width, dtype=numpy.float32).reshape(count, width)


class PackageTest(unittest.TestCase):
    f = fusec.compile(SCALE)

    def test_dims_bind_from_the_arguments(self) -> None:
        for x in rows(4), rows(9), rows(0), rows(3, 5):
            y, top = self.f(x, 2)
            same(y, x * 2, strict=True)
            same(top, x[:, -1], strict=True)

    def test_inputs_by_name(self) -> None:
        same(self.f(k=3.0, x=rows(4))[0], rows(4) * 3)
        self.assertEqual(self.f.inputs[0], ("x", "f32", (4, 8)))
        with self.assertRaisesRegex(TypeError, "'k' is missing"):
            self.f(rows(4))
        with self.assertRaisesRegex(TypeError, "'x' is given twice"):
            self.f(rows(4), 1, x=rows(4))
        with self.assertRaisesRegex(TypeError, "'z' is not one of them"):
            self.f(rows(4), 1, z=1)

    def test_awkward_arrays(self) -> None:
        frozen = rows(4)
        frozen.flags.writeable = False
        unaligned = numpy.frombuffer(b"\0" + rows(4).tobytes(), numpy.float32, offset=1)
        for x in (
            rows(8, 4).T,
            rows(8)[::-2],
            frozen,
            rows(4).astype(">f4"),
            unaligned.reshape(4, 8),
        ):
            same(self.f(x, numpy.float32(2))[0], x * 2)

    def test_dense_arrays_are_not_copied(self) -> None:
        total = fusec.compile("input x: f32[1000000]; output y = sum(x)")
        x = numpy.ones(1_000_000, numpy.float32)
        for writeable in True, False:
            x.flags.writeable = writeable
            tracemalloc.start()
            self.assertEqual(total(x), 1e6)
            self.assertLess(tracemalloc.get_traced_memory()[1], x.nbytes / 10)
            tracemalloc.stop()

    def test_errors_carry_the_diagnostic(self) -> None:
        with self.assertRaisesRegex(fusec.ProgramError, r"<text>:2:12: error: .*\n.*z"):
            fusec.compile("input x: f32[2]\noutput y = z")
        with self.assertRaisesRegex(fusec.ProgramError, r"f32\[4, 8\].*f64\[4, 8\]"):
            self.f(rows(4).astype(float), 1)
        with self.assertRaisesRegex(fusec.UsageError, "'x' has the dtype complex"):
            self.f(rows(4) * 1j, 1)
        with self.assertRaisesRegex(fusec.UsageError, "must be none, pointwise or full"):
            fusec.compile(SCALE, fuse="some")  # type: ignore[arg-type]
        with self.assertRaises(FileNotFoundError):
            fusec.compile("absent.ex")

    def test_a_bad_index_or_number_is_an_error(self) -> None:
        pick = fusec.compile("input table: f32[4, 8]; input i: i32\noutput y = take(table, i)")
        with self.assertRaisesRegex(fusec.ProgramError, "<text>:2"):
            pick(rows(4), 4)
        for number in 0.5, 2**31, float("nan"):
            with self.assertRaisesRegex(fusec.UsageError, "i32 cannot hold"):
                pick(rows(4), number)
        same(pick(rows(4), 3), rows(4)[3])

    def test_path_defines_and_report(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scale.ex")
            path.write_text(SCALE)
            f = fusec.compile(str(path), defines={"D": 16})
        self.assertEqual(f.outputs[0].shape, (4, 16))
        f(rows(10, 16), 1)
        report = f.report()
        self.assertEqual(report.data["floor_bytes"], 4 * (2 * 160 + 10 + 1))
        self.assertIn("After fusion", str(report))
        self.assertIn("scale.ex", report._repr_html_())

    def test_threads_share_a_program(self) -> None:
        def work(count: int) -> None:
            for _ in range(200):
                same(self.f(rows(count), count)[0], rows(count) * count)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(1, 9)))

    def test_pickle(self) -> None:
        same(pickle.loads(pickle.dumps(self.f))(rows(4), 2)[0], rows(4) * 2)

    def test_command(self) -> None:
        output = subprocess.check_output([sys.executable, "-m", "fusec", "--version"], text=True)
        self.assertIn(fusec.__version__, output)


if __name__ == "__main__":
    unittest.main()
