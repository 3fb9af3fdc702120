"""Graphs that change their inputs: caches, slices and optimizers."""

import copy
import unittest
from typing import Any

from against_eager import AgainstEager
from needs import torch

# isort: split
from fusec.backend import Backend


def copies(arguments: Any) -> list[Any]:
    return [each.clone() for each in arguments]


class InPlaceTest(AgainstEager):
    def mutate(self, function: Any, *arguments: Any) -> tuple[Any, int]:
        """The report, and the most elements that PyTorch copied or allocated at once."""
        backend = Backend()
        compiled = torch.compile(function, backend=backend, fullgraph=True)
        ours, theirs = copies(arguments), copies(arguments)
        torch.testing.assert_close([compiled(*ours), ours], [function(*theirs), theirs])
        versions = [each._version for each in ours]
        with torch.profiler.profile(record_shapes=True, profile_memory=True) as profile:
            found = compiled(*ours)
        before = [each._version for each in theirs]
        torch.testing.assert_close([found, ours], [function(*theirs), theirs])
        self.assertEqual(
            [each._version > old for each, old in zip(ours, versions, strict=True)],
            [each._version > old for each, old in zip(theirs, before, strict=True)],
        )
        moved = [event.cpu_memory_usage // 4 for event in profile.events() if "empty" in event.name]
        copied = [event for event in profile.events() if event.name == "aten::copy_"]
        moved += [torch.Size(event.input_shapes[0]).numel() for event in copied]
        return backend.report(), max(moved, default=0)

    def test_a_whole_input_is_written_by_its_kernel(self) -> None:
        def f(a: Any, b: Any) -> Any:
            old = a + 1
            a.copy_(b * 2)
            b.copy_(old)
            return a.sum()

        report, moved = self.mutate(f, torch.randn(64, 8), torch.randn(8, 64).T)
        self.assert_left(report)
        self.assertEqual(moved, 1)

    def test_a_write_waits_for_pytorchs_readers(self) -> None:
        def f(a: Any, w: Any) -> Any:
            later = (w @ w) @ a.T
            a.mul_(2)
            return later, w @ a

        self.assert_left(self.mutate(f, torch.randn(80, 80), torch.randn(80, 80) / 9)[0], "mm")

    def test_a_cache_moves_only_its_new_row(self) -> None:
        def f(cache: Any, place: Any, row: Any) -> Any:
            cache.index_copy_(1, place, row.tanh())
            place.add_(1)

        report, moved = self.mutate(
            f, torch.randn(2, 512, 8), torch.tensor([3]), torch.randn(2, 1, 8)
        )
        self.assert_left(report)
        self.assertEqual(moved, 0)
        self.assertLess(sum(region.bytes_after for region in report.regions), 256)

    def test_slices_and_chains_move_only_their_parts(self) -> None:
        def f(x: Any, i: Any, v: Any) -> Any:
            x[1, 2:4] = v.exp()
            seen = x[1].sum()
            x[i, i] = v[0] * seen
            x[:, 0].add_(1)
            x.diagonal().zero_()
            return x.amax(), seen

        _, moved = self.mutate(f, torch.randn(16, 64, 4), torch.tensor([5, -1]), torch.randn(2, 4))
        self.assertLessEqual(moved, 64)

    def test_an_old_value_that_is_still_needed_survives(self) -> None:
        def f(x: Any, i: Any) -> Any:
            new = x.index_fill(0, i, 7)
            old = x * 2
            x.copy_(new)
            x[1:] = x[:-1].clone()
            return old, new

        self.mutate(f, torch.randn(8, 3), torch.tensor([2]))

    def test_a_write_waits_for_a_scatter_of_its_old_value(self) -> None:
        def f(x: Any, y: Any, i: Any) -> Any:
            total = x.sum()
            y[i] = x
            y[i + 1] = x
            x[i] = total

        self.mutate(f, torch.randn(2), torch.randn(4), torch.tensor([0, 1]))

    def test_a_gradient_uses_a_changed_inputs_old_value(self) -> None:
        class Scale(torch.nn.Module):  # type: ignore[misc]
            def __init__(self) -> None:
                super().__init__()
                self.state = torch.nn.Buffer(torch.randn(50))

            def forward(self, x: Any) -> Any:
                y = x * self.state.sin() * self.state[None].clone()
                self.state.add_(1)
                return y.sin()

        self.check(Scale(), (torch.randn(50, requires_grad=True),))

    def test_inputs_that_come_to_overlap_or_are_misaligned(self) -> None:
        f = torch.compile(lambda a, b: a.add_(b * 2), backend="fusec")
        f(torch.ones(8), torch.ones(8))
        x = torch.arange(9.0)
        f(x[1:], x[:-1])
        self.assertEqual(x.tolist(), [0, *(3 * i - 2 for i in range(1, 9))])
        odd = torch.frombuffer(bytearray(33), dtype=torch.float32, offset=1)
        self.assertIs(f(odd, torch.ones(8)), odd)
        self.assertEqual(odd.tolist(), [2] * 8)

    def test_an_optimizer_makes_few_programs_and_kernels(self) -> None:
        for foreach in False, True:
            torch.compiler.reset()
            ours = [torch.nn.Parameter(torch.randn(20 + i, 15)) for i in range(17)]
            theirs, backend = copy.deepcopy(ours), Backend()
            optimizers = [torch.optim.AdamW(each, 0.1, foreach=foreach) for each in (ours, theirs)]
            compiled = torch.compile(optimizers[0].step, backend=backend)
            for _ in range(3):
                for a, b in zip(ours, theirs, strict=True):
                    a.grad = torch.randn_like(a)
                    b.grad = a.grad.clone()
                compiled()
                optimizers[1].step()
            torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-5)
            report = backend.report()
            self.assert_left(report)
            self.assertEqual(len({region.name for region in report.regions}), 2)
            self.assertEqual(sum(region.kernels for region in report.regions), 3)


if __name__ == "__main__":
    unittest.main()
