"""Runs a function in eager mode and through the backend, and compares results and gradients."""

import copy
import unittest
from typing import Any

from needs import torch

# isort: split
# The backend needs PyTorch, so it is imported only once the test is known not to be skipped.
from fusec.backend import Backend, ModelReport


def outcome(function: Any, arguments: tuple[Any, ...]) -> list[Any]:
    torch.manual_seed(1)
    results = function(*arguments)
    results = list(results) if isinstance(results, tuple | list) else [results]
    parameters = list(function.parameters()) if isinstance(function, torch.nn.Module) else []
    leaves = [each for each in (*arguments, *parameters) if getattr(each, "requires_grad", False)]
    roots = [each for each in results if each.requires_grad]
    seeds = [torch.randn(each.shape).to(each.dtype) for each in roots]
    gradients = torch.autograd.grad(roots, leaves, seeds) if roots else []
    buffers = list(function.buffers()) if isinstance(function, torch.nn.Module) else []
    return [*results, *gradients, *buffers]


class AgainstEager(unittest.TestCase):
    def setUp(self) -> None:
        torch.compiler.reset()
        torch.manual_seed(0)

    def check(
        self, function: Any, *calls: tuple[Any, ...], tolerance: float = 2e-5, **options: Any
    ) -> ModelReport:
        backend = Backend()
        compiled = torch.compile(
            copy.deepcopy(function), backend=backend, fullgraph=True, **options
        )
        for arguments in calls:
            found, expected = outcome(compiled, arguments), outcome(function, arguments)
            torch.testing.assert_close(
                found, expected, rtol=tolerance, atol=tolerance, equal_nan=True
            )
        return backend.report()

    def assert_left(self, report: ModelReport, *names: str) -> None:
        self.assertEqual({name for name, _ in report.left}, set(names), report.left)
