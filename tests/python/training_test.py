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
from needs import torch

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
