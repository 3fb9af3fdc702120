"""`fusec.compile` in a training script: under autograd, and in a DataLoader's forked workers."""

import contextlib
import io
import pickle
import runpy
import threading
import unittest
import warnings
from pathlib import Path
from typing import Any
from unittest import mock

import fusec
from needs import numpy, torch

SCALE = "input x, w: f32[4]; input k: f32; output y = x * w * k"


class GradientTest(unittest.TestCase):
    f = fusec.compile(SCALE)
    x, w = torch.ones(4), torch.ones(4, requires_grad=True)

    def setUp(self) -> None:
        self.enterContext(warnings.catch_warnings(action="error", category=UserWarning))

    def test_a_residual_connection_gets_both_shares(self) -> None:
        x = torch.ones(4, requires_grad=True)
        for k in 2.0, torch.tensor(2.0):
            gradients = torch.autograd.grad((x + self.f(x, w=self.w, k=k)).sum(), [x, self.w])
            self.assertEqual([each.tolist() for each in gradients], [[3] * 4, [2] * 4])

    def test_first_and_second_derivatives(self) -> None:
        f = fusec.compile(
            "dim D = 8; type T = f32; input x: T[..., D]; input w: T[D]\n"
            "output y = layernorm(x, w, w); output top = argmax(x); output h = tanh(x)"
        )
        x, w = (torch.randn(*shape, 32).double().requires_grad_() for shape in [(2,), ()])
        self.assertTrue(torch.autograd.gradcheck(f, (x, w), fast_mode=True))
        self.assertTrue(torch.autograd.gradgradcheck(lambda *a: f(*a)[0], (x, w), fast_mode=True))

    def test_only_inputs_and_statistics_are_saved(self) -> None:
        f = fusec.compile("input x: f32[8, 512]; input w: f32[512]; output y = rmsnorm(x, w)")
        x, w = torch.randn(8, 512, requires_grad=True), torch.ones(512)
        sizes: list[int] = []

        def note(tensor: Any) -> Any:
            sizes.append(tensor.numel())
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            f(x, w)
        self.assertEqual(sizes, [8 * 512, 512, 8])
        y = f(x, w)
        w += 1
        self.assertRaisesRegex(RuntimeError, "modified by an inplace", y.sum().backward)

    def test_an_input_that_no_gradient_reads_may_change(self) -> None:
        f = fusec.compile("input x, c, w: f32[4]; output y = x + c + w * w * w")
        x, c, w = (torch.full((4,), 2.0, requires_grad=True) for _ in range(3))
        h = x * 1
        y = f(h, c, w)
        h.add_(1)
        dx, dw = torch.autograd.grad(y.sum(), [x, w], create_graph=True)
        (ddw,) = torch.autograd.grad(dw.sum(), w)
        self.assertEqual([each.tolist() for each in (dx, dw, ddw)], [[1] * 4, [12] * 4, [12] * 4])

    def test_another_librarys_array_may_change(self) -> None:
        x = numpy.ones(4, "f4")
        y = self.f(x, self.w, 2)
        x += 5
        self.assertEqual(torch.autograd.grad(y.sum(), self.w)[0].tolist(), [2] * 4)

    def test_only_what_depends_on_a_wanted_input_has_a_gradient(self) -> None:
        f = fusec.compile(
            "input x, m: f32[4]; output y = x * m; output m2 = 0.5 * m + detach(x)\n"
            "output like = zeros_like(x) + m.type_as(x); output step = round(x)"
        )
        x, m = torch.ones(4, requires_grad=True), torch.ones(4)
        for _ in range(2):
            y, m, like, step = f(x, m)
            y.sum().backward()
        self.assertEqual(x.grad.tolist(), [2.5] * 4)
        self.assertEqual([each.requires_grad for each in (m, like, step)], [False, False, True])

    def test_an_unused_input_gets_no_gradient(self) -> None:
        f = fusec.compile(
            "type T = f32; input a, b: T[..., 3]\n"
            "output p = a * [b, a][len(a.shape) - 1]; output q = b * 2"
        )
        for shape, wanted in ((1, 3), None), ((3,), 3):
            a, b = (torch.ones(shape, requires_grad=True) for _ in range(2))
            f(a, b)[0].sum().backward()
            self.assertEqual(b.grad if b.grad is None else b.grad.sum(), wanted)

    def test_only_a_backward_pass_needs_a_derivative(self) -> None:
        f = fusec.compile("input x: f32[..., 4]; output y = x[..., ::2]")
        y = f(torch.arange(4.0, requires_grad=True).view(*[1] * 7, 4))
        self.assertEqual(y.flatten().tolist(), [0, 2])
        self.assertRaisesRegex(fusec.ProgramError, "derivative|axes|rank", y.sum().backward)

    def test_saved_values_do_not_split_an_operator(self) -> None:
        for name in "layernorm", "rmsnorm", "softmax":
            f = fusec.compile(f"input x: f32[64, 256]; output y = {name}(x)")
            f(torch.ones(64, 256, requires_grad=True))
            data = f.report().data
            self.assertEqual([len(data[plan]["kernels"]) for plan in ("unfused", "fused")], [1, 1])

    def test_a_batched_backward_pass_is_refused(self) -> None:
        with self.assertRaisesRegex(fusec.UsageError, "drop vectorize=True"):
            torch.autograd.functional.jacobian(lambda w: self.f(w, w, 2), self.x, vectorize=True)

    def test_a_tangent_is_refused(self) -> None:
        forward = torch.autograd.forward_ad
        with forward.dual_level(), torch.no_grad():
            self.f(self.x, self.x, 2)
            with self.assertRaisesRegex(fusec.UsageError, "forward mode"):
                self.f(forward.make_dual(self.x, self.x), self.x, 2)

    def test_other_calls_carry_none(self) -> None:
        results = [self.f(self.x, self.w.detach(), 2)]
        for mode in torch.no_grad, torch.inference_mode:
            with mode():
                results.append(self.f(self.x, self.w, 2))
        meant = fusec.compile(SCALE, differentiable=False)
        results += [f(self.x, self.w, 2) for f in (meant, pickle.loads(pickle.dumps(meant)))]
        results.append(fusec.compile("input w: f32[4]; output y = i32(w * 2)")(self.w))
        self.assertEqual([y.tolist() for y in results], [[2] * 4] * 6)
        self.assertFalse(any(y.requires_grad for y in results))

    def test_the_transformer_follows_eager_mode(self) -> None:
        script = Path(__file__).resolve().parents[2] / "examples/training/train.py"
        sizes = ["--steps=20", "--layers=1", "--width=32", "--length=16"]
        with (
            mock.patch("sys.argv", ["train.py", *sizes]),
            contextlib.redirect_stdout(io.StringIO()) as printed,
            self.assertRaises(SystemExit) as ended,
        ):
            runpy.run_path(str(script), run_name="__main__")
        self.assertEqual(ended.exception.code, 0, printed.getvalue())
        _, first, *_, last, _ = (line.split() for line in printed.getvalue().splitlines())
        self.assertLess(float(last[2]), 0.9 * float(first[2]))


class ForkTest(unittest.TestCase):
    def test_workers_start_while_another_thread_calls(self) -> None:
        total = fusec.compile("input x: f32[2048, 2048]; output y = sum(x)", threads=2)
        x, done = torch.ones(2048, 2048), threading.Event()

        def keep_calling() -> None:
            while not done.is_set():
                total(x)

        def collate(_: Any) -> float:
            return float(total(x))

        total(x)
        self.enterContext(warnings.catch_warnings(action="ignore"))
        threading.Thread(target=keep_calling).start()
        self.addCleanup(done.set)
        loader = torch.utils.data.DataLoader(
            range(4), collate_fn=collate, num_workers=4, timeout=20, multiprocessing_context="fork"
        )
        self.assertEqual(list(loader), [x.numel()] * 4)


if __name__ == "__main__":
    unittest.main()
