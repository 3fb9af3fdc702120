"""PyTorch's OpInfo samples through the backend, forward and backward, against eager mode.

    python tests/python/opinfo.py [NAME]... [--dtypes float32 bfloat16 int64] [--samples N]

By default it takes every operator of memory_bound.txt. One runs wholly in fusec if no operator of
any of its graphs is left to PyTorch, views and allocations apart. A copy with nothing to fuse with,
which the backend would leave, is translated here. It fails if any result is wrong.
"""

import argparse
import contextlib
import itertools
import sys
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import torch
from torch._dynamo.exc import TorchDynamoException
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from fusec.backend import Backend, rewrite
from memory_bound import memory_bound

NAMES = Path(__file__).with_name("memory_bound.txt").read_text().split()
DTYPES = ["float32", "bfloat16", "int64"]
TOLERANCES = {torch.float64: 1e-6, torch.float32: 3e-5, torch.float16: 2e-3, torch.bfloat16: 1.6e-2}


class Outcome(NamedTuple):
    left: set[str]
    faults: list[str]


def _samples(entry: Any, dtype: torch.dtype, count: int) -> list[Any]:
    """Evenly spaced back from the last, among those that hold some elements, if any do."""
    torch.manual_seed(0)
    has_gradient = entry.supports_autograd and dtype in entry.supported_backward_dtypes("cpu")
    made = entry.sample_inputs("cpu", dtype, requires_grad=has_gradient and dtype.is_floating_point)
    calls = [((each.input, *each.args), each.kwargs) for each in itertools.islice(made, 200)]
    calls = [call for call in calls if not any(map(_is_complex, tree_leaves(call)))]
    full = [c for c in calls if all(t.numel() for t in _tensors(c)) and _largest(c) > 1] or calls
    # A larger survey has room for scalars and empty tensors.
    full = calls if count > 4 else full
    return full[:: -max(len(full) // count, 1)][:count]


def _is_complex(value: Any) -> bool:
    dtype = getattr(value, "dtype", value)
    return isinstance(value, complex) or getattr(dtype, "is_complex", False) is True


def _tensors(tree: Any) -> list[torch.Tensor]:
    return [each for each in tree_leaves(tree) if isinstance(each, torch.Tensor)]


def _largest(call: Any) -> int:
    return max((each.numel() for each in _tensors(call)), default=2)


def _run(function: Any, tensors: list[torch.Tensor], wide: bool = False) -> list[torch.Tensor]:
    """The results, the arguments afterwards, and the gradients."""
    copies = [each.detach().clone() for each in tensors]
    copies = [each.float() if wide and each.dtype == torch.bfloat16 else each for each in copies]
    leaves = [a.requires_grad_() for a, b in zip(copies, tensors, strict=True) if b.requires_grad]
    results = _tensors(function(*copies))
    roots = [each for each in results if each.requires_grad]
    torch.manual_seed(1)
    seeds = [torch.randn(each.shape).bfloat16().to(each.dtype) for each in roots]
    found = torch.autograd.grad(roots, leaves, seeds, materialize_grads=True) if roots else ()
    return [each.detach() for each in (*results, *copies, *found)]


def _differs(found: torch.Tensor, eager: torch.Tensor, truth: torch.Tensor | None) -> bool:
    """A 16-bit result may instead be near the one in f32. Errors scale with the largest value."""
    if (found.dtype, found.shape) != (eager.dtype, eager.shape):
        return True
    if not found.is_floating_point():
        return not found.equal(eager)
    tolerance = TOLERANCES[found.dtype]
    scale = eager.double().nan_to_num(0, 0, 0).abs().median() if eager.numel() else 0
    floor = tolerance * max(float(scale), 0.1)
    references = [eager] if truth is None or truth.shape != eager.shape else [eager, truth]
    near = [found.double().isclose(each.double(), tolerance, floor, True) for each in references]
    return not torch.stack(near).any(0).all()


def _order(tensor: torch.Tensor) -> list[int]:
    return [step for step, size in zip(tensor.stride(), tensor.shape, strict=True) if size > 1]


def _can_trace(function: Any, tensors: list[torch.Tensor]) -> bool:
    with contextlib.suppress(TorchDynamoException):
        _run(torch.compile(lambda *given: function(*given), backend="aot_eager"), tensors)
        return True
    return False


def examine(entry: Any, dtype: torch.dtype, count: int, dynamic: bool) -> Outcome:
    """All of the samples go into one graph. The first one's first tensor has its axes reversed."""
    leaves, structure = tree_flatten(_samples(entry, dtype, count))
    places = [at for at, each in enumerate(leaves) if isinstance(each, torch.Tensor)]
    tensors = [leaves[at] for at in places]
    # Which of equal values it picks is not specified, so it gets none.
    if entry.name == "topk":
        for each in tensors:
            each.detach().copy_(torch.randperm(each.numel()).view(each.shape) - 128)
    # The first depends on strides, and the second refuses these in eager mode.
    if tensors and dtype == torch.float32 and entry.name not in ("as_strided_scatter", "kron"):
        axes = [*reversed(range(tensors[0].ndim))]
        tensors[0] = tensors[0].permute(axes).contiguous().permute(axes)

    def operate(*given: torch.Tensor) -> list[torch.Tensor]:
        filled = dict(enumerate(leaves)) | dict(zip(places, given, strict=True))
        calls = tree_unflatten(filled.values(), structure)
        return _tensors([entry.op(*args, **kwargs) for args, kwargs in calls])

    torch.compiler.allow_in_graph(operate)
    eager = _run(operate, tensors)
    truth: list[Any] = [None] * len(eager)
    if dtype == torch.bfloat16:
        with contextlib.suppress(RuntimeError):
            truth = _run(operate, tensors, wide=True)
    torch.compiler.reset()
    backend = Backend()
    compiled = torch.compile(lambda *given: operate(*given), backend=backend, dynamic=dynamic)
    try:
        with mock.patch.object(rewrite, "_is_lone_copy", return_value=False):
            found = _run(compiled, tensors)
    except TorchDynamoException:
        if _can_trace(operate, tensors):
            raise
        return Outcome({"it all, since PyTorch cannot trace it"}, [])
    faults = [
        f"tensor {at} is wrong"
        for at, triple in enumerate(zip(found, eager, truth, strict=True))
        if _differs(*triple)
    ]
    report = backend.report()
    left = {f"{name} ({why})" for name, why in report.left}
    if not report.graphs or not (report.regions or left):
        left = {"nothing was compiled"}
    if not left and eager[0].numel() and _order(found[0]) != _order(eager[0]):
        faults.append(f"its strides are {found[0].stride()}, not {eager[0].stride()}")
    return Outcome(left, faults)


def survey(
    names: list[str], dtypes: list[str], count: int, dynamic: bool = False
) -> dict[str, dict[str, Outcome]]:
    """By name, and then by dtype. Types other than f32 get half as many samples."""
    entries = memory_bound()
    outcomes: dict[str, dict[str, Outcome]] = defaultdict(dict)
    for name, dtype in itertools.product(names, dtypes):
        if name not in entries or getattr(torch, dtype) not in entries[name].supported_dtypes(
            "cpu"
        ):
            continue
        share = count if dtype == "float32" else (count + 1) // 2
        try:
            with warnings.catch_warnings(action="ignore"):
                outcome = examine(entries[name], getattr(torch, dtype), share, dynamic)
        except Exception as error:
            outcome = Outcome(set(), [f"{type(error).__name__}: {error}"[:400]])
        outcomes[name][dtype] = outcome
        for line in *map("left {}".format, outcome.left), *map("FAULT {}".format, outcome.faults):
            print(f"{name}, {dtype}: {line}", flush=True)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--dtypes", nargs="+", choices=DTYPES, default=DTYPES)
    parser.add_argument("--samples", type=int, default=2)
    parser.add_argument("--dynamic", action="store_true", help="make every size symbolic")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"memory_bound.txt lacks {', '.join(sorted(unknown))}")
    if options.samples < 1:
        parser.error("--samples must be at least 1")
    outcomes = survey(options.names, options.dtypes, options.samples, options.dynamic)
    for dtypes in *([each] for each in options.dtypes), options.dtypes:
        tried = [row for by in outcomes.values() if (row := [by[d] for d in dtypes if d in by])]
        whole = sum(not any(map(any, row)) for row in tried)
        print(f"{', '.join(dtypes)}: {whole} of {len(tried)} run wholly in fusec")
    if wrong := [name for name, by in outcomes.items() if any(each.faults for each in by.values())]:
        sys.exit(f"wrong: {' '.join(wrong)}")


if __name__ == "__main__":
    main()
