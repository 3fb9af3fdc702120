"""A program as an operator of PyTorch's: traced, exported, copied and under autocast."""

import copy
import io
import pickle
import unittest
import warnings
from typing import Any
from unittest import mock

import fusec
import fusec.operator
from needs import torch

NORM = """
dim D = 64; type T = f32
input x: T[..., D]; input w: T[D]; input k: T
output y = rmsnorm(x, w, eps=1e-6) * k
output place = argmax(x, axis=-1)
"""
close = torch.testing.assert_close


class Model(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.linear, self.norm = torch.nn.Linear(32, 32), fusec.compile(NORM)
        self.weight = torch.nn.Parameter(torch.randn(32))

    def forward(self, x: Any) -> Any:
        return self.norm(self.linear(x), self.weight, k=2)[0].sin()

    def eager(self, x: Any) -> Any:
        h = self.linear(x).float()
        return (torch.nn.functional.rms_norm(h, (32,), self.weight, 1e-6) * 2).sin()


class OperatorTest(unittest.TestCase):
    model = Model()

    def check(self, function: Any, *shape: int) -> None:
        x = torch.randn(*shape, 32, requires_grad=True)
        found, wanted = function(x), self.model.eager(x)
        close(found, wanted)
        close(*(torch.autograd.grad(y.sum(), x) for y in (found, wanted)), atol=1e-4, rtol=1e-4)

    def test_opcheck(self) -> None:
        tensors = [torch.randn(shape, requires_grad=True) for shape in [(2, 3, 32), (32,), ()]]
        torch.library.opcheck(torch.ops.fusec.call, (self.model.norm.key, tensors))

    def test_one_whole_graph_serves_every_size(self) -> None:
        compiled = torch.compile(self.model, fullgraph=True, dynamic=True, backend="aot_eager")
        self.check(compiled, 2, 3)
        with torch.compiler.set_stance("fail_on_recompile"):
            self.check(compiled, 5, 4)

    def test_one_graph_serves_every_number(self) -> None:
        f = fusec.compile("input p: f32[3]; input lr, step: f32; output p = p * lr + step")
        compiled = torch.compile(lambda *a: f(*a), fullgraph=True, backend="aot_eager")
        for step in range(12):
            arguments = torch.ones(3), 0.1 / (step + 1), step
            with torch.compiler.set_stance("fail_on_recompile" if step > 3 else "default"):
                close(compiled(*arguments), f(*arguments), rtol=0, atol=0)

    def test_an_export_needs_only_its_file(self) -> None:
        shapes = [{0: torch.export.Dim("batch")}]
        file = io.BytesIO()
        exported = torch.export.export(self.model, (torch.randn(2, 3, 32),), dynamic_shapes=shapes)
        torch.export.save(exported, file)
        with mock.patch.multiple(fusec._runner, _living={}, _called_by_graphs={}):
            self.check(torch.export.load(file).module(), 7, 3)

    def test_copies(self) -> None:
        for model in copy.deepcopy(self.model), pickle.loads(pickle.dumps(self.model)):
            self.check(model, 2, 3)

    def test_autocast_mixes_dtypes(self) -> None:
        x = torch.randn(2, 3, 32)
        with torch.autocast("cpu"):
            found, wanted = self.model(x), self.model.eager(x)
            fixed = fusec.compile("input x: f32[2]; output y = x")
            close(fixed(torch.ones(2).bfloat16()), torch.ones(2))
        close(found, wanted)
        close(*(torch.autograd.grad(y.sum(), self.model.weight) for y in (found, wanted)))

    def test_meta_tensors(self) -> None:
        x = torch.empty(5, 7, 16, device="meta", dtype=torch.half)
        y, place = self.model.norm(x, x[0, 0], 1)
        self.assertEqual((y.shape, y.dtype, y.is_meta), (x.shape, x.dtype, True))
        self.assertEqual((place.shape, place.dtype), ((5, 7), torch.int64))


class OutTest(unittest.TestCase):
    step = fusec.compile("input p, g: f32[8]; input lr: f32; output p = p - lr * g")

    def test_autograd_learns_of_the_change(self) -> None:
        p = torch.ones(8, requires_grad=True)
        square = (p * p).sum()
        with self.assertRaisesRegex(fusec.UsageError, "'p' requires one"):
            self.step(p, p, 0.5, out={"p": p})
        with torch.no_grad():
            self.assertIs(self.step(p, p, 0.5, out={"p": p}), p)
        self.assertEqual(p.tolist(), [0.5] * 8)
        self.assertRaisesRegex(RuntimeError, "modified by an inplace", square.backward)

    def test_shared_memory_is_refused_with_nothing_changed(self) -> None:
        f = fusec.compile("input a: f32[2, 2]; output s = a * 2; output d = a - 1")

        def into(s: Any, d: Any) -> None:
            f(torch.ones(2, 2), out={"s": s, "d": d})

        # Dynamo gives up on a frame that raises, and then complains of each one inside it.
        self.enterContext(warnings.catch_warnings(action="ignore"))
        z = torch.zeros(8)
        square = z[:4].view(2, 2)
        for s, d, words in (
            (square, square, "'s' and 'd' overlap"),
            (square, z[3:7].view(2, 2), "'s' and 'd' overlap"),
            (None, z[:3].unfold(0, 2, 1), "'d' has elements that share memory"),
        ):
            torch.compiler.reset()
            for function in into, torch.compile(into, backend="aot_eager"):
                self.assertRaisesRegex(fusec.UsageError, words, function, s, d)
        self.assertEqual((z._version, z.any()), (0, False))
        torch.compiler.reset()
        torch.compile(into, fullgraph=True, backend="aot_eager")(*z.view(2, 2, 2).unbind(2))
        self.assertEqual(z.tolist(), [2, 0] * 4)

    def test_only_inference_mode_changes_its_tensors(self) -> None:
        with torch.inference_mode():
            p = torch.ones(8)
            self.step(p, p, 0.5, out={"p": p})
        with self.assertRaisesRegex(fusec.UsageError, "'p' is an inference tensor"):
            self.step(p, p, 0.5, out={"p": p})
        self.assertEqual(p.tolist(), [0.5] * 8)

    def test_a_graph_writes_its_destination(self) -> None:
        def twice(p: Any, g: Any) -> None:
            for _ in range(2):
                self.step(p, g, 0.25, out={"p": p})

        for function in twice, torch.compile(twice, fullgraph=True, backend="aot_eager"):
            packed = torch.ones(8, 2)
            function(packed[:, 0], torch.ones(8))
            self.assertEqual(packed.tolist(), [[0.5, 1]] * 8)


if __name__ == "__main__":
    unittest.main()
