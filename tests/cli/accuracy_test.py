"""The prelude's formulas are within the language's bounds, against NumPy in extended precision.

--check cannot tell, since it follows the same formulas.
"""

from collections.abc import Callable
from typing import Any

from harness import CommandTest, main, skip_all

try:
    import numpy as np
except ImportError:
    skip_all("NumPy is not installed")

COUNT = 8192
DTYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
NEGLIGIBLE = {"f16": 0, "f32": 1e-35, "f64": 1e-305}
SELU_SCALE = np.longdouble("1.0507009873554804934193")
SELU_ALPHA = np.longdouble("1.6732632423543772848170")

FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "asin(a)": lambda a, _: np.arcsin(a),
    "acos(a)": lambda a, _: np.arccos(a),
    "atan(a)": lambda a, _: np.arctan(a),
    "asinh(a)": lambda a, _: np.arcsinh(a),
    "acosh(a)": lambda a, _: np.arccosh(a),
    "atanh(a)": lambda a, _: np.arctanh(a),
    "hypot(a, b)": np.hypot,
    "logaddexp(a, b)": np.logaddexp,
    "lerp(a, b, 0.375)": lambda a, b: a + 0.375 * (b - a),
    "lerp(a, b, 0.75)": lambda a, b: b - 0.25 * (b - a),
}
ACTIVATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "logsigmoid(a)": lambda a, _: -np.logaddexp(0, -a),
    "hardsigmoid(a)": lambda a, _: np.clip(a + 3, 0, 6) / 6,
    "selu(a)": lambda a, _: SELU_SCALE * np.where(a > 0, a, SELU_ALPHA * np.expm1(a)),
}


def operands(dtype: Any) -> list[Any]:
    """Each pair of special values, any bits at all, and more of where the formulas are delicate."""
    random, info = np.random.default_rng(1), np.finfo(dtype)
    special = np.array([0, info.tiny, 0.5, 1, 3, 1e9, info.max / 2, info.max, np.inf, np.nan])
    drawn = []
    for pairs in np.meshgrid(*2 * [np.concatenate([special, -special])]):
        unit = random.uniform(-1, 1, (4, COUNT))
        scale = 2 ** random.uniform(-info.nmant, 0, COUNT)
        parts = [pairs.ravel(), unit[0], unit[1] * 8, 1 + unit[2] * scale, unit[3] * scale * 64]
        anything = np.frombuffer(random.bytes(COUNT * info.bits // 8), dtype)
        drawn.append(np.concatenate([*(part.astype(dtype) for part in parts), anything]))
    return drawn


def errors(got: Any, want: Any, size: Any, negligible: float) -> Any:
    """In ulps of `size`. Infinity counts as the number after the largest."""
    info = np.finfo(got.dtype)
    beyond = np.ldexp(np.longdouble(1), info.maxexp)
    error = abs(np.clip(got.astype(want.dtype), -beyond, beyond) - np.clip(want, -beyond, beyond))
    ulp = np.ldexp(np.longdouble(info.eps), np.frexp(np.clip(size, info.tiny, info.max))[1] - 1)
    error = np.where(error <= negligible, 0, error / ulp)
    special = (got == want) | np.isnan(got) & np.isnan(want)
    return np.where(np.isfinite(want) & ~np.isnan(got), error, np.where(special, 0, np.inf))


class AccuracyTest(CommandTest):
    def check(self, device: str, name: str) -> None:
        calls = FUNCTIONS | ACTIVATIONS
        a, b = operands(DTYPES[name])
        np.savez(self.folder / "in.npz", a=a, b=b)
        lines = [f"output y{i} = {call}" for i, call in enumerate(calls)]
        program = self.program("\n".join([f"input a, b: {name}[{a.size}]", *lines]))
        self.fusec(program, "--run", "--device", device, "--input", "in.npz", "-o", "out")
        a, b = a.astype(np.longdouble), b.astype(np.longdouble)
        for i, (call, reference) in enumerate(calls.items()):
            got, want = np.load(self.folder / "out" / f"y{i}.npy"), reference(a, b)
            size = abs(want)
            if call.startswith(("lerp", "logaddexp")):
                size = np.fmax(size, np.fmax(abs(a), abs(b)) if "lerp" in call else 1)
            error = errors(got, want, size, NEGLIGIBLE[name])
            at = error.argmax()
            limit = 1 if name == "f16" else 8 if call in ACTIVATIONS else 4
            with self.subTest(call, device=device, dtype=name, a=a[at], b=b[at], got=got[at]):
                self.assertEqual(got.dtype, DTYPES[name])
                self.assertLessEqual(error[at], limit)

    def check_each_dtype(self, device: str) -> None:
        with np.errstate(all="ignore"):
            for name in DTYPES:
                self.check(device, name)

    def test_on_the_cpu(self) -> None:
        self.check_each_dtype("cpu")

    def test_in_the_simulator(self) -> None:
        self.check_each_dtype("sim")


main()
