"""Norms of 16-bit values against eager PyTorch, whose saved statistics tracing misdeclares."""

import itertools
import unittest
from typing import Any
from unittest import mock

from against_eager import AgainstEager
from needs import torch

# isort: split
from fusec.backend.calls import RULES

nn, F = torch.nn, torch.nn.functional
bf16, f16 = torch.bfloat16, torch.float16


class Norms(nn.Module):  # type: ignore[name-defined,misc]
    """Each has its own input, so that no gradient is a sum that hides an error."""

    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(
            [
                nn.LayerNorm(8),
                nn.GroupNorm(2, 4),
                nn.BatchNorm1d(4),
                nn.BatchNorm1d(4, track_running_stats=False),
                nn.BatchNorm1d(4, affine=False),
                nn.BatchNorm1d(4).eval(),
                nn.InstanceNorm1d(4, affine=True, track_running_stats=True),
                nn.RMSNorm(8),
            ]
        )
        for parameter in self.parameters():
            nn.init.uniform_(parameter, 0.5, 1.5)

    def forward(self, *inputs: Any) -> Any:
        return [norm(x) for norm, x in zip(self.norms, inputs, strict=True)]

    def inputs(self, dtype: Any, mean: float) -> tuple[Any, ...]:
        return tuple((torch.randn(3, 4, 8) + mean).to(dtype).requires_grad_() for _ in self.norms)


class NormsTest(AgainstEager):
    def test_a_mean_that_sixteen_bits_cannot_hold(self) -> None:
        x = torch.tensor([[100, 100.5, 101, 101.5]], dtype=bf16, requires_grad=True)
        norm = torch.compile(lambda x, w: F.layer_norm(x, (4,), w), backend="fusec")
        norm(x, torch.ones(4)).backward(torch.tensor([[1, 0, 0, 0]], dtype=bf16))
        expected = torch.tensor([[0.535, -0.715, -0.179, 0.357]])
        torch.testing.assert_close(x.grad.float(), expected, rtol=0, atol=1e-3)

    def test_constant_rows_have_exact_statistics(self) -> None:
        x = torch.full((2, 3, 1000), 12345.678, requires_grad=True)
        weight, gradient = torch.ones(1000, requires_grad=True), torch.randn(x.shape)
        layer = torch.compile(lambda x, w: F.layer_norm(x, (1000,), w), backend="fusec")
        layer(x, weight).backward(gradient)
        centred = gradient - gradient.mean(-1, keepdim=True)
        torch.testing.assert_close(x.grad, centred / 1e-5**0.5, rtol=1e-4, atol=1e-3)
        self.assertEqual(weight.grad.abs().max(), 0)
        batch = torch.compile(lambda x: F.batch_norm(x, None, None, training=True), backend="fusec")
        self.assertEqual(batch(x).abs().max(), 0)

    def test_either_pass_may_be_left_to_pytorch(self) -> None:
        norms = [name for name in RULES if name.split("_")[-1] != "backward" and "_norm" in name]
        gradients = [name for name in RULES if name.endswith("norm_backward")]
        for left, (dtype, parameters, mean) in itertools.product(
            [[], norms, gradients], [(bf16, torch.float32, 100), (f16, f16, 2)]
        ):
            with self.subTest(left=left, dtype=dtype), mock.patch.dict(RULES):
                for name in left:
                    del RULES[name]
                self.setUp()
                model = Norms().to(parameters)
                report = self.check(model, model.inputs(dtype, mean), tolerance=2e-2)
                is_norm_left = any("norm" in name for name, _ in report.left)
                self.assertEqual(is_norm_left, bool(left), report.left)

    def test_autocast(self) -> None:
        for norm in nn.LayerNorm(8), nn.GroupNorm(2, 8), nn.BatchNorm1d(8):
            with self.subTest(norm=norm), torch.autocast("cpu"):
                model = nn.Sequential(nn.Linear(8, 8).requires_grad_(False), norm)
                nn.init.constant_(model[0].bias, 100)
                x = (torch.randn(16, 8) * 4).requires_grad_()
                self.assert_left(self.check(model, (x,), tolerance=2e-2))

    def test_statistics_that_the_model_uses(self) -> None:
        def f(x: Any, w: Any) -> Any:
            _, mean, rstd = torch.native_layer_norm(x, [x.shape[-1]], w, None, 1e-5)
            return mean, (x - mean) * rstd

        arguments = (torch.randn(4, 8) + 100).to(bf16), torch.ones(8)
        self.assert_left(self.check(f, arguments, dynamic=True))

    def test_a_result_of_another_dtype_than_was_traced(self) -> None:
        widen = torch.library.custom_op(
            "fusec_test::widen", lambda x: x.float(), mutates_args=(), schema="(Tensor x) -> Tensor"
        )
        widen.register_fake(torch.empty_like)
        self.check(lambda x: (widen(x) * 2).double(), (torch.randn(8).to(bf16),), tolerance=0)


if __name__ == "__main__":
    unittest.main()
