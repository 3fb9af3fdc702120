"""Each rule against eager PyTorch. Operators share an input, so that they share a compilation."""

import unittest
from typing import Any

import fusec
from against_eager import AgainstEager
from needs import torch

F = torch.nn.functional


def leaf(*shape: int, dtype: Any = None) -> Any:
    return torch.randn(shape, dtype=dtype, requires_grad=True)


class OperatorsTest(AgainstEager):
    def test_activations_and_their_gradients(self) -> None:
        def f(x: Any) -> Any:
            x = x * 3
            smooth = x.tanh(), x.sigmoid(), F.silu(x), F.mish(x), F.gelu(x), F.softplus(x, 2, 5)
            bent = x.relu(), F.leaky_relu(x, 0.2), F.elu(x, 0.5), F.selu(x), F.relu6(x)
            return *smooth, *bent, F.hardswish(x), F.hardsigmoid(x), F.gelu(x, approximate="tanh")

        self.assert_left(self.check(f, (leaf(64),)))

    def test_arithmetic_on_special_values(self) -> None:
        def f(x: Any, y: Any) -> Any:
            x = x.add(y, alpha=2)
            roots = x**0.5, x**-0.5, x**3, x.log10(), 1 - x, x % 2, x // 2, x.round(), x.sign()
            choices = x.clamp(-1, 1), x.clamp(max=y), x.masked_fill(y > 0, -1), x.isnan() | (x < y)
            return *roots, *choices, x.lerp(y, 0.75), x.addcmul(y, y, value=2), x.logical_and(y)

        x = torch.tensor([0, -0.0, 1.5, -2.5, 7, float("inf"), -float("inf"), float("nan")])
        self.assert_left(self.check(f, (x, torch.tensor([0, 0, 1, -1, 0.5, 2, 3, 0]))))

    def test_a_float_argument_may_change(self) -> None:
        x = torch.randn(4, 8)
        report = self.check(lambda x, k: (x * k).tanh(), (x, 0.5), (x, 1.5), dynamic=True)
        self.assertEqual(len(report.graphs), 1)
        self.assert_left(report)

    def test_an_integer_argument_is_not_a_size(self) -> None:
        def f(x: Any, n: int) -> Any:
            return x * n + 1, x.long() + n // 2, torch.full_like(x, n) - x, x[n % 4] + x.shape[0]

        x = torch.randn(4, 8)
        report = self.check(f, *((x, n) for n in (2, 3, -1, 0, -(2**40), 2**60)))
        self.assertEqual(len(report.graphs), 2)
        self.assert_left(report)
        torch.compiler.reset()
        self.check(lambda x, n: (x[n] * 2, x[n:] + n), *((x, n) for n in (2, 3, -1, -3)))

    def test_results_have_eager_modes_strides(self) -> None:
        def f(image: Any, a: Any, b: Any) -> Any:
            return F.group_norm(image, 2), a // b, (a // b).exp()[None], F.group_norm(image, 4) + 1

        image = torch.randn(2, 4, 3, 5).to(memory_format=torch.channels_last).requires_grad_()
        arguments = image, torch.randn(8, 4).T, torch.rand(8, 4).T + 1
        for is_training in True, False:
            with torch.set_grad_enabled(is_training):
                found, expected = torch.compile(f, backend="fusec")(*arguments), f(*arguments)
            torch.testing.assert_close(found, expected)
            for a, b in zip(found, expected, strict=True):
                self.assertEqual(a.squeeze().stride(), b.squeeze().stride())

    def test_bad_operands_raise_as_in_eager_mode(self) -> None:
        x, i = torch.randn(4, 8), torch.tensor([1, -4])
        pick = torch.compile(lambda x, i, j: x[i, j] * 2, backend="fusec")
        torch.testing.assert_close(pick(x, i, i), x[i, i] * 2)
        for bad in 8, -9:
            self.assertRaises(IndexError, pick, x, i, torch.tensor([bad, 0]))
        divide = torch.compile(lambda a, b: a // b, backend="fusec")
        self.assertEqual(divide(i * 7, i + 1).tolist(), [3, 9])
        self.assertRaisesRegex(RuntimeError, "ZeroDivisionError", divide, i, i - 1)

    def test_integers(self) -> None:
        def f(i: Any) -> Any:
            i = i + torch.arange(2, 26, 3)
            return i // -3, i % 5, i / 4, (i << 2) ^ i, i.to(torch.uint8), (i > 0).sum(), i.argmax()

        self.assert_left(self.check(f, (torch.randint(-300, 300, (8,)),)))

    def test_short_integers(self) -> None:
        def f(s: Any, x: Any) -> Any:
            mixed = s.to(torch.uint8) * s.to(torch.int8)
            return s * s + 1, s // 7, mixed * mixed, s.sum(), s.amax(), s * x, (x * 99).short()

        short = torch.randint(-(2**15), 2**15, (8,), dtype=torch.int16)
        self.assert_left(self.check(f, (short, torch.randn(8))))

    def test_reductions(self) -> None:
        def f(x: Any) -> Any:
            x = x + 1
            spreads = x.var(1), x.std(0, correction=0), x.norm(dim=1), x.logsumexp(1)
            return *spreads, x.sum(), x.mean(0, keepdim=True), x.amax(1), *x.min(1), x.prod(0)

        self.assert_left(self.check(f, (torch.randn(4, 8),)))

    def test_norms_and_their_gradients(self) -> None:
        def f(x: Any, w: Any, b: Any, plane: Any) -> Any:
            x = F.group_norm(x, 2, w, b) + F.layer_norm(x, (4, 8), plane) + F.rms_norm(x, (8,))
            return x.softmax(1) + x.log_softmax(-1)

        self.assert_left(self.check(f, (leaf(3, 4, 8), leaf(4), leaf(4), leaf(4, 8))))

    def test_losses_and_their_gradients(self) -> None:
        def f(x: Any, target: Any) -> Any:
            x = x * 2
            each = F.cross_entropy(x, target, reduction="none")
            return each, F.cross_entropy(x, target), F.mse_loss(x, x.tanh())

        self.assert_left(self.check(f, (leaf(4, 8), torch.tensor([7, -100, 0, 3]))))

    def test_sixteen_bits(self) -> None:
        def f(x: Any, w: Any) -> Any:
            return F.silu(F.layer_norm(x, (16,), w)).softmax(-1, dtype=torch.float32)

        arguments = leaf(4, 16, dtype=torch.bfloat16), leaf(16, dtype=torch.bfloat16)
        self.assert_left(self.check(f, arguments, tolerance=2e-2))

    def test_slices_and_their_gradients(self) -> None:
        def f(x: Any) -> Any:
            a, b = (x * 2).chunk(2, 1)
            return torch.cat([-b, a], 1).tril(1)[1:-1, 2:] * x[-1, :6]

        self.assert_left(self.check(f, (leaf(6, 8),)))

    def test_max_pooling_and_its_gradient(self) -> None:
        def f(x: Any) -> Any:
            x = x.relu() - 1
            uneven = F.max_pool2d(x[0], (2, 3), (3, 1), (1, 0), ceil_mode=True)
            return F.max_pool2d(x, 3, 2, 1), F.max_pool2d(x, 2, ceil_mode=True), uneven

        self.assert_left(self.check(f, (leaf(2, 3, 9, 11),)))

    def test_max_pooling_picks_the_same_one_of_equals(self) -> None:
        def f(x: Any) -> Any:
            return F.max_pool2d(x, 3, 2, 1, return_indices=True)

        values = torch.tensor([-torch.inf] * 12 + [0, 1, 1, torch.inf, torch.nan])
        x = values[torch.randint(len(values), (2, 5, 8, 7))]
        for layout in torch.contiguous_format, torch.channels_last:
            self.assert_left(self.check(f, (x.to(memory_format=layout),)))

    def test_max_pooling_follows_changing_sizes(self) -> None:
        calls = [(torch.randn(2, 3, side, side + 1),) for side in (6, 9, 12)]
        report = self.check(lambda x: F.max_pool2d(x + 1, 3, 2, 1), *calls)
        self.assertEqual(report.regions[0].operators, ("add", "max_pool2d_with_indices"))

    def test_large_results(self) -> None:
        def f(x: Any, b: Any) -> Any:
            return torch.addmm(b, x, x.T, alpha=2), (x @ x.T).relu()

        self.assert_left(self.check(f, (torch.randn(3000, 2), torch.randn(3000))), "addmm", "mm")

    def test_strided_inputs_are_read_where_they_lie(self) -> None:
        def f(a: Any, b: Any, c: Any, d: Any) -> Any:
            return a + b * c - d

        def arguments(start: int) -> Any:
            window = torch.randn(4, 16)[:, start : start + 8]
            return (
                torch.randn(8, 4).T,
                torch.randn(8).expand(4, 8),
                window,
                torch.randn(4, 16)[:, 1::2],
            )

        # The second call's window starts elsewhere, which PyTorch does not guard.
        (region,) = self.check(f, arguments(8), arguments(0)).regions
        for declared in "f32[8, 4]", "f32[1, 8]", "x1: f32[4, 8]", "x3: f32[4, 8]":
            self.assertIn(declared, region.text)
        compiled = torch.compile(f, backend="fusec")
        self.assertEqual(compiled(*arguments(8)).stride(), f(*arguments(8)).stride())
        with torch.profiler.profile() as profile:
            compiled(*arguments(0))
        operators = {event.name for event in profile.events()}
        self.assertIn("aten::empty_strided", operators)
        self.assertNotIn("aten::copy_", operators)

    def test_what_is_left_has_a_reason(self) -> None:
        def f(x: Any) -> Any:
            y = x.exp()
            return y + y.lgamma() @ x.T @ x, (x * 1j).abs(), x.T

        report = self.check(f, (torch.randn(80, 80) / 99,), tolerance=1e-3)
        reasons = {name: why for name, why in report.left}
        self.assertEqual(reasons["mm"], "PyTorch has a tuned kernel for it")
        self.assertEqual(reasons["lgamma"], "fusec has no translation for it")
        self.assertIn("complex", reasons["abs"])
        self.assertEqual([region.operators for region in report.regions], [("exp",), ("add",)])

    def test_mutation_and_aliasing_survive(self) -> None:
        def f(x: Any) -> Any:
            y = x.mul_(2) + 1
            return y, y.view(-1)

        x = torch.ones(2, 4)
        y, flat = torch.compile(f, backend="fusec")(x)
        self.assertEqual((x.sum(), y.sum(), y.data_ptr()), (16, 24, flat.data_ptr()))

    def test_tensors_mapped_at_odd_addresses(self) -> None:
        def odd() -> Any:
            data = bytearray(b"\0" + torch.arange(8.0).numpy().tobytes())
            return torch.frombuffer(data, dtype=torch.float32, offset=1)

        weight, expected = torch.nn.Parameter(odd(), requires_grad=False), torch.arange(8.0) ** 2
        product = torch.compile(lambda x: x * weight, backend="fusec")
        torch.testing.assert_close(product(odd()), expected)
        self.assertEqual(weight.data_ptr() % 4, 0)
        square = fusec.compile("input x: f32[8]; output y = x * x")
        for _ in range(2):
            torch.testing.assert_close(square(odd()), expected)

    def test_calling_a_program_on_tensors(self) -> None:
        f = fusec.compile("input x: bf16[4, 8]; input k: f32; output y = x * k")
        x = torch.randn(8, 4, dtype=torch.bfloat16).T
        for k in 2, torch.tensor(2.0), torch.tensor(2.0).numpy():
            torch.testing.assert_close(f(x, k), x * 2, rtol=0, atol=0)
        with self.assertRaisesRegex(fusec.UsageError, "device xla"):
            fusec._arrays.torch_arrays(torch.device("xla"))
        with self.assertRaisesRegex(fusec.UsageError, "'x' is sparse"):
            f(x.to_sparse(), 2)

    def test_each_dtype_and_a_lazy_negation_at_later_calls(self) -> None:
        for name, dtype in fusec._arrays.DTYPES.items():
            f = fusec.compile(f"input x: {name}[2, 2]; output y = f32(x)")
            x = torch.tensor([[1.0, 0], [2, 4]]).to(getattr(torch, dtype))
            for each in x, x, x.T:
                torch.testing.assert_close(f(each), each.float())
        for _ in range(2):
            torch.testing.assert_close(f(x._neg_view()), -x.float())


if __name__ == "__main__":
    unittest.main()
