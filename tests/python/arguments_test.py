"""What a call binds from its arguments, where it reads them, and where `out=` puts its results."""

import subprocess
import sys
import tracemalloc
import unittest
from collections.abc import Callable
from typing import Any

import fusec
from needs import numpy

GATED = "dim D = 4; type T = f32; input x: T[..., 2 * D]; input k: T\n"
GATED += "output y = x[..., :D] * x[..., D:] * k"
STEP = "dynamic dim N = 8; input p, g: f32[N]\noutput p = p - g\noutput back = flip(g, 0)"
same = numpy.testing.assert_array_equal


def counting(*shape: int, dtype: str = "f4") -> Any:
    return numpy.arange(numpy.prod(shape), dtype=dtype).reshape(shape) % 11


def peak_bytes(work: Callable[[], Any]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


class Foreign:
    """Another library's array."""

    def __init__(self, array: Any) -> None:
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class BindingTest(unittest.TestCase):
    f = fusec.compile(GATED)

    def test_types_leading_axes_and_multiples_bind(self) -> None:
        arguments = [counting(*shape, 6) for shape in [(2, 3), (5, 1), (0, 2)]]
        for x in *arguments, counting(10, dtype="f8"):
            a, b = numpy.split(x, 2, -1)
            same(self.f(x, 0.1), a * b * 0.1, strict=True)
        self.assertIn("fused", self.f.report().data)

    def test_a_program_may_need_to_know_its_leading_axes(self) -> None:
        f = fusec.compile("input x: f32[..., 2]; output y = squeeze(x)[:3]")
        for x in counting(1, 5, 2), counting(2, 1, 2):
            same(f(x), x.squeeze()[:3], strict=True)

    def test_a_mismatch_has_only_this_calls_sizes(self) -> None:
        f = fusec.compile(
            "dynamic dim B = 1; dim D = 4; type T = f32\n"
            "input x: T[B, D]; input w: T[D]; output y = x * w"
        )
        f(counting(27, 4), counting(4))
        for x, w, words in (
            (counting(2, 3, 4), counting(4), r"'x' is f32\[B, 4\], .* f32\[2, 3, 4\].*\[\.\.\., D"),
            (counting(2, 4), counting(5), "D is 5 by axis 0 of 'w', but 4 by axis 1 of 'x'"),
            (counting(2, 4), counting(4, dtype="f8"), r"T is f64 by 'w', .*x: f32\[2, 4\], w: f64"),
        ):
            with self.assertRaisesRegex(fusec.ProgramError, f"(?s){words}"):
                f(x, w)
        with self.assertRaisesRegex(fusec.ProgramError, r"'x' is f64\[2, 8\], but .* f32\[2, 8\]"):
            fusec.compile(GATED, defines={"T": "f64"})(counting(2, 8), 1)

    def test_a_rank_that_cannot_bind_is_named(self) -> None:
        with self.assertRaisesRegex(fusec.ProgramError, r"'x' is f32\[\.\.\., 8\], but .* f32\[\]"):
            self.f(numpy.ones((), "f4"), 1)
        with self.assertRaisesRegex(fusec.UsageError, "'x' has 9 axes, but the limit is 8"):
            self.f(counting(*[1] * 8, 2), 1)

    def test_nothing_needs_pytorch(self) -> None:
        script = f"""if True:
            import sys; sys.modules["torch"] = None
            import fusec, numpy
            x = numpy.ones(8, "f4")
            print(fusec.compile({STEP!r})(x, x, out=dict(p=x))[0].sum())"""
        self.assertEqual(subprocess.check_output([sys.executable, "-c", script]), b"0.0\n")


class LayoutTest(unittest.TestCase):
    def test_strided_and_foreign_arrays_are_not_copied(self) -> None:
        f = fusec.compile("dim D = 64; input x: f32[..., D]; output y = sum(x, axis=0)")
        packed = counting(4000, 192)
        frozen = packed[:, 64:128]
        frozen.flags.writeable = False
        views = packed[:, 128:], packed[::2, :64], frozen, counting(64, 4000).T
        for x in *views, numpy.broadcast_to(packed[0, :64], (4000, 64)):
            same(f(x), x.sum(0))
            self.assertLess(peak_bytes(lambda: f(x)), x.nbytes / 10)  # noqa: B023
        same(f(Foreign(views[0])), views[0].sum(0))
        self.assertLess(peak_bytes(lambda: f(Foreign(views[0]))), views[0].nbytes / 10)
        same(f(Foreign(packed[:9, :64][::-1])), packed[:9, :64].sum(0))


class OutTest(unittest.TestCase):
    f = fusec.compile(STEP)

    def test_results_go_wherever_they_are_wanted(self) -> None:
        places: list[tuple[slice, slice]] = [
            (slice(0, 8), slice(16, 24)),  # On its namesake, and apart.
            (slice(8, 16), slice(0, 8)),  # Each on the other's input.
            (slice(4, 12), slice(12, 20)),  # Across the inputs.
            (slice(0, 16, 2), slice(15, None, -2)),  # Interleaved.
        ]
        for first, second in places:
            memory = counting(24)
            p, g = memory[:8], memory[8:16]
            wanted = memory.copy()
            wanted[first], wanted[second] = p - g, g[::-1]
            out = {"p": memory[first], "back": memory[second]}
            results = self.f(p, g, out=out)
            self.assertTrue(results[0] is out["p"] and results[1] is out["back"])
            same(memory, wanted)

    def test_a_put_changes_a_cache_in_place(self) -> None:
        f = fusec.compile(
            "input cache: f32[4096, 64]; input at: i64[1]; input out: f32[1, 64]\n"
            "output cache = put(cache, at, out)"
        )
        cache, at, row = numpy.zeros((4096, 64), "f4"), numpy.array([7]), counting(1, 64)
        wanted = f(cache, at, out=row)
        self.assertFalse(cache.any())
        self.assertLess(peak_bytes(lambda: f(cache, at, row, out={"cache": cache})), 100_000)
        same(cache, wanted)
        same(cache[7], row[0])

    def test_a_rows_bits_are_read_before_it_is_overwritten(self) -> None:
        f = fusec.compile(
            "input z: f32[203, 128]; input x: f16[203, 128]\n"
            "k = bitcast(x[:, :1], i16); h = z - mean(z, -1, true)\n"
            "output y = where(k > iota(128), z / sum(abs(h), -1, true), 0); output x = f16(h)"
        )
        z, x = counting(203, 128), numpy.ones((203, 128), "f2")
        wanted, _ = f(z, x)
        self.assertTrue(wanted.any())
        same(f(z, x, out={"x": x})[0], wanted)

    def test_a_refusal_writes_nothing(self) -> None:
        p, g, room = counting(8), counting(8), numpy.zeros(24, "f4")
        frozen = numpy.zeros(8, "f4")
        frozen.flags.writeable = False
        repeated = numpy.lib.stride_tricks.as_strided(room, (8,), (0,))
        for back, words in (
            (p, "'p' and 'back' overlap"),
            (room[:9], r"'back' is f32\[9\], but this call's result is f32\[8\]"),
            (numpy.zeros(8), r"is f64\[8\]"),
            (frozen, "read-only"),
            (repeated, "share memory"),
            ([0] * 8, "not a NumPy array"),
        ):
            with self.assertRaisesRegex(fusec.UsageError, words):
                self.f(p, g, out={"p": p, "back": back})
        with self.assertRaisesRegex(fusec.UsageError, "overlap"):
            self.f(p, g, out={"p": room[0:16:2], "back": room[0:24:3]})
        with self.assertRaisesRegex(fusec.UsageError, r"'q', but the outputs are \(p, back\)"):
            self.f(p, g, out={"q": p})
        for out in room[:8], (p, g), None:
            with self.assertRaisesRegex(TypeError, r"as in out=\{'p': \.\.\., 'back'"):
                self.f(p, g, out=out)
        same(p, g)
        self.assertFalse(room.any())


if __name__ == "__main__":
    unittest.main()
