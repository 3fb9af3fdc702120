"""Operators on mixed dtypes, rank-0 tensors and numbers, against eager PyTorch."""

import itertools
import unittest
from collections.abc import Iterable
from functools import partial
from typing import Any

from against_eager import AgainstEager
from needs import torch

# isort: split
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

import fusec
from fusec.backend.promotion import DTYPES
from fusec.backend.rewrite import Rewrite
from fusec.backend.translate import Writer

F, aten = torch.nn.functional, torch.ops.aten
bf16, f16, f32, f64 = torch.bfloat16, torch.float16, torch.float32, torch.float64
i32, i64, u8 = torch.int32, torch.int64, torch.uint8

# Eager mode's vector loop takes all of this many. Its scalar loop sometimes rounds once more.
LENGTH = 128
# PyTorch rounds these to bf16 by way of f32, which takes them down instead of up.
REAL_ABOVE_TIE, INTEGER_ABOVE_TIE = 1 + 2**-8 + 2**-30, 2**24 + 2**16 + 1
REALS = [0.1, -0.1, 0.3, 2.7, 1e-30, REAL_ABOVE_TIE, torch.inf, torch.nan]
INTEGERS = [257, 2049, 2**24 + 1, 2**24, INTEGER_ABOVE_TIE, 256, 0, 1, -1, 2, 3, 70000, -7]


def vector(dtype: Any) -> Any:
    """Awkward values, in the same places whatever the dtype, and then random ones."""
    if dtype.is_floating_point:
        values = torch.cat([torch.tensor(INTEGERS + REALS, dtype=f64), torch.randn(LENGTH) * 3])
    else:
        values = torch.cat([torch.tensor(INTEGERS), torch.randint(-3000, 3000, (LENGTH,))])
    return values[:LENGTH] % 3 == 0 if dtype == torch.bool else values[:LENGTH].to(dtype)


def single(dtype: Any) -> Any:
    return torch.tensor(0.1, dtype=dtype) if dtype.is_floating_point else vector(dtype)[1].clone()


def mask() -> Any:
    return torch.arange(LENGTH) % 3 > 0


def number(value: Any) -> Any:
    if torch.is_tensor(value):
        raise TypeError("the operator takes only a number")
    return value


def named(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


EXACT = {
    **named(torch, "add sub rsub mul div remainder fmod floor_divide eq ne lt le gt ge"),
    **named(torch, "maximum minimum clamp_min clamp_max logical_and logical_or logical_xor"),
    **named(torch, "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift"),
    "leaky_relu": aten.leaky_relu,
    "div without rounding": partial(torch.div, rounding_mode=None),
    "div towards zero": partial(torch.div, rounding_mode="trunc"),
    "clamp": lambda a, b: a.clamp(b, b),
    "where": lambda a, b: torch.where(mask(), a, b),
    "masked_fill": lambda a, b: a.masked_fill(mask(), b),
    "full_like": lambda a, b: torch.full_like(a, number(b)),
    "cat": lambda a, b: torch.cat([a, b]),
    "threshold_backward": lambda a, b: aten.threshold_backward(a, a, number(b)),
    # At NaN, eager mode's vector and scalar loops disagree.
    "hardtanh_backward": lambda a, b: aten.hardtanh_backward(a[32:], a[32:] * 0 + b, -1, number(b)),
}
# Eager mode may contract these into an FMA, which changes nothing where the operands have 16 bits.
CONTRACTED = {
    "add with alpha": partial(torch.add, alpha=3),
    "sub with alpha": partial(torch.sub, alpha=0.3),
    "rsub with alpha": partial(torch.rsub, alpha=0.3),
    "addcmul": lambda a, b: torch.addcmul(a, a, b, value=0.25),
    "addcdiv": lambda a, b: torch.addcdiv(a, a, b, value=0.3),
    "lerp": lambda a, b: torch.lerp(a, -a, b),
}
BINARY = {**EXACT, **CONTRACTED, "pow": torch.pow}
UNARY = {
    **named(torch, "sqrt rsqrt reciprocal exp log log10 log1p sin tanh erf sigmoid sign isneginf"),
    "logsumexp": partial(torch.logsumexp, dim=0),
    "root": partial(torch.pow, exponent=0.5),
}
CONVERSIONS = {
    "to bf16": lambda a: a.to(bf16),
    "to f16": lambda a: a.to(f16),
    "sum in bf16": lambda a: a[32:].view(-1, 2).sum(1, dtype=bf16),
    "mean in bf16": lambda a: a[32:].view(-1, 2).mean(1, dtype=bf16),
    "plus arange": lambda a: a[:8] + torch.arange(-4, 8, 1.5, dtype=i32)[:1],
}


def allowed_ulps(name: str, itemsize: int) -> int:
    if name in EXACT or name in CONVERSIONS or (name in CONTRACTED and itemsize == 2):
        return 0
    return 1 if itemsize == 2 else 8


def differ(found: Any, expected: Any, ulps: int) -> bool:
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return True
    tolerance = ulps * torch.finfo(found.dtype).eps if found.is_floating_point() else 0
    if not tolerance:
        return not ((found == expected) | found.isnan() & expected.isnan()).all()
    return not found.double().allclose(expected.double(), tolerance, tolerance, equal_nan=True)


def describe(value: Any) -> str:
    return f"{DTYPES[value.dtype]}{list(value.shape)}" if torch.is_tensor(value) else f"{value}"


def meetings(first: Any, second: Any) -> list[tuple[Any, Any]]:
    a, b, one = vector(first), vector(second), single(second)
    return [(a, b), (b, a), (a, one), (one, a), (a, one[None].clone())]


def with_numbers(dtype: Any) -> list[tuple[Any, Any]]:
    a = vector(dtype)
    return [(a, 0.1), (0.1, a), (a, 2049), (2049, a), (a, REAL_ABOVE_TIE)]


class PromotionTest(AgainstEager):
    def sweep(self, operators: dict[str, Any], operands: Iterable[tuple[Any, ...]]) -> set[str]:
        """Each operator on each list of operands that eager mode takes. It names those left."""
        cases = []
        for arguments, (name, operator) in itertools.product(operands, operators.items()):
            try:
                cases.append((name, operator, arguments, operator(*arguments)))
            except (AttributeError, IndexError, RuntimeError, TypeError):
                continue
        tensors = list({id(t): t for case in cases for t in case[2] if torch.is_tensor(t)}.values())

        def everything(*inputs: Any) -> Any:
            # Operators that share a copy share a region, and so a compilation.
            copies = {id(t): each.clone() for t, each in zip(tensors, inputs, strict=True)}
            return [f(*(copies.get(id(a), a) for a in arguments)) for _, f, arguments, _ in cases]

        module = make_fx(everything, tracing_mode="fake")(*tensors)
        rewrite = Rewrite(module, "full", "strict")
        wrong = []
        for case, found in zip(cases, rewrite.function()(tensors[:]), strict=True):
            name, _, arguments, expected = case
            if differ(found, expected, allowed_ulps(name, expected.itemsize)):
                wrong.append(f"{name}({', '.join(map(describe, arguments))})")
        self.assertFalse(wrong, f"{len(wrong)} of {len(cases)} differ")
        return {name for name, _ in rewrite.record("inference").left}

    def test_sixteen_bits_with_numbers(self) -> None:
        for dtype in bf16, f16:
            self.assertEqual(self.sweep(BINARY, with_numbers(dtype)), {"floor_divide"})

    def test_sixteen_bits_with_other_dtypes(self) -> None:
        for pair in (bf16, i32), (f16, f64):
            self.assertEqual(self.sweep(BINARY, meetings(*pair)), {"floor_divide"})

    def test_bytes_with_wider_integers(self) -> None:
        self.sweep(BINARY, [*with_numbers(u8)[2:4], *meetings(u8, i64)[2:4]])

    def test_a_number_is_scaled_in_the_dtype_of_the_result(self) -> None:
        self.assertFalse(self.sweep({"sub": partial(torch.sub, alpha=0.3)}, [(single(f32), 1e39)]))

    def test_conversions(self) -> None:
        self.assertEqual(self.sweep(CONVERSIONS, [(vector(f64),), (vector(i32),)]), {"arange"})

    def test_a_default_dtype_of_f64(self) -> None:
        self.addCleanup(torch.set_default_dtype, f32)
        torch.set_default_dtype(f64)
        i = vector(i64)
        self.assertFalse(self.sweep(BINARY, [(i, 0.1), (0.1, i), (i, 2.0**24)]))
        self.assertFalse(self.sweep(UNARY, [(i,)]))
        self.assert_left(self.check(lambda i: (i / (i + 2), i > 2.0**24), (i,), tolerance=0))

    def test_numbers_that_change_and_gradients(self) -> None:
        def f(x: Any, k: float, n: int) -> Any:
            return (x + k) * k, (x - n).clamp(max=0.1), x == k, x.detach() % n

        x = vector(bf16).requires_grad_()
        self.assert_left(self.check(f, (x, 0.1, 257), (x, 0.3, 2049), tolerance=0, dynamic=True))

    def test_dropout_rounds_its_scale(self) -> None:
        self.check(lambda x: F.dropout(x, 0.1), (vector(bf16).requires_grad_(),), tolerance=0)

    def test_the_translation_for_cuda(self) -> None:
        """It runs on the CPU, against what the sources of PyTorch's CUDA kernels compute."""

        def f(x: Any, one: Any) -> Any:
            return x + 0.1, 0.1 - x, x.add(x, alpha=0.3), x % 0.1, x == 0.1, x + one, x * one

        with FakeTensorMode():
            fakes = torch.empty(LENGTH, dtype=bf16, device="cuda"), torch.empty((), device="cuda")
            graph = make_fx(f)(*fakes).graph
        nodes = [node for node in graph.nodes if node.op == "call_function"]
        writer = Writer({}, inlines=lambda _: False)
        for node in nodes:
            writer.add(node)
        x, one = vector(bf16), single(f32)
        found = fusec.compile(writer.finish(nodes).text)(x, one)

        wide, tenth = x.float(), one.to(bf16)
        sums = [each.to(bf16) for each in (wide + 0.1, 0.1 - wide, wide + wide * 0.3)]
        expected = [*sums, x % tenth, x == tenth, x + tenth, x * tenth]
        torch.testing.assert_close(list(found), expected, rtol=0, atol=0, equal_nan=True)

    def test_a_bad_index_on_a_gpu_fails_a_check(self) -> None:
        with FakeTensorMode():
            fakes = torch.empty(4, 2, device="cuda"), torch.empty(3, dtype=i64, device="cuda")
            graph = make_fx(aten.embedding.default)(*fakes).graph
        (node,) = (node for node in graph.nodes if node.op == "call_function")
        writer = Writer({}, inlines=lambda _: False)
        writer.add(node)
        translation, table = writer.finish([node]), torch.randn(4, 2)
        self.assertEqual(translation.checks, ["index out of range"])
        gather = fusec.compile(translation.text)
        rows, holds = gather(table, torch.tensor([3, 0, 1]))
        self.assertTrue(holds and rows.equal(table[[3, 0, 1]]))
        for bad in 4, -1:
            self.assertFalse(gather(table, torch.tensor([3, bad, 1]))[1])


if __name__ == "__main__":
    unittest.main()
