"""Matmuls stay with PyTorch, but on the CPU a large result can be spared its page faults."""

from collections.abc import Callable
from typing import Any

import torch
from torch import fx

from .. import _native

aten = torch.ops.aten

MATMULS: dict[Any, Callable[..., Any]] = {
    aten.addmm.default: torch.addmm,
    aten.bmm.default: torch.bmm,
    aten.mm.default: torch.mm,
}
# The C library maps a block of this size anew each time, so every page of it faults.
ALWAYS_MAPPED = 32 << 20


def matmul_for(node: fx.Node) -> Callable[..., Any]:
    """What to call for the node: a function that asks for huge pages, if its result is large."""
    matmul, value = MATMULS[node.target], node.meta["val"]
    shape, dtype = tuple(value.shape), value.dtype
    is_static = all(isinstance(size, int) for size in shape)
    if not (value.is_cpu and is_static and value.numel() * dtype.itemsize >= ALWAYS_MAPPED):
        return matmul

    def large_matmul(*operands: Any, **scales: Any) -> Any:
        result = torch.empty(shape, dtype=dtype, device="cpu")
        _native.prefer_huge_pages(result.data_ptr(), result.nbytes)
        return matmul(*operands, **scales, out=result)

    return large_matmul
