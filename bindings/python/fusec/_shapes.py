"""A program's results for fake tensors, whose sizes may be symbolic."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from . import _native
from ._arrays import LIBRARY_NAMES, device_of
from ._errors import UsageError
from ._runner import Runner

DTYPES = [getattr(torch, name) for name in LIBRARY_NAMES]

_TYPICAL_SIZE = 1024


Types = tuple[tuple[int, tuple[int, ...]], ...]
"""A dtype and a shape for each input."""


def example(size: Any) -> int:
    """A size's present value, with no guard on it. One that depends on data has none."""
    value = size if isinstance(size, int) else size.node.hint
    return _TYPICAL_SIZE if value is None else int(value)


def _evaluate(formula: str, dims: Mapping[str, Any]) -> Any:
    """libfusec's formula is Python's arithmetic too, once its names cannot be keywords."""
    return eval(re.sub(r"[A-Za-z_]\w*", r"dims['\g<0>']", formula), {"dims": dims})


def types_of(runner: Runner, tensors: Sequence[torch.Tensor]) -> Types:
    types = []
    for port, tensor in zip(runner.inputs, tensors, strict=True):
        if tensor.dtype not in DTYPES:
            raise UsageError(
                f"the argument '{port.name}' has the dtype {tensor.dtype}, which fusec lacks"
            )
        types.append((DTYPES.index(tensor.dtype), tuple(map(example, tensor.shape))))
    return tuple(types)


def fake_results(runner: Runner, tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """Dynamic dims and `...` stay symbolic. Any other size has its own kernels, and a guard."""
    context = runner.build.new_context()
    _native.bind_types(context, list(types_of(runner, tensors)))
    formulas = json.loads(_native.shape_formulas(context))
    axes = [
        axis
        for shape, tensor in zip(formulas["inputs"], tensors, strict=True)
        for axis in zip(shape, tensor.shape, strict=True)
    ]
    dims = formulas["dims"]
    dims.update((formula, size) for formula, size in reversed(axes) if formula in dims)
    for formula, size in axes:
        torch._check(size == _evaluate(formula, dims))
    for formula in formulas["requirements"]:
        torch._check(_evaluate(formula, dims) >= 0)
    device = device_of(tensors)
    return [
        torch.empty([_evaluate(size, dims) for size in shape], dtype=DTYPES[dtype], device=device)
        for shape, (_, dtype, _) in zip(formulas["outputs"], _native.outputs(context), strict=True)
    ]
