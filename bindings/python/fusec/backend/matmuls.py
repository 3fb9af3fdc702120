"""Matmuls stay with PyTorch, but on the CPU the memory traffic around them can be spared."""

from collections.abc import Callable
from typing import Any

import torch
from torch import fx

from .. import _native
from .movement import COPIES
from .translate import is_view, rule_name

aten = torch.ops.aten

MATMULS: dict[Any, Callable[..., Any]] = {
    aten.addmm.default: torch.addmm,
    aten.bmm.default: torch.bmm,
    aten.mm.default: torch.mm,
}
# The C library maps a block of this size anew each time, so every page of it faults.
ALWAYS_MAPPED = 32 << 20


def _feeds_only_regions(node: fx.Node) -> bool:
    return all(
        _feeds_only_regions(user) if is_view(user) else rule_name(user) not in (None, *COPIES)
        for user in node.users
    )


def split_off_biases(graph: fx.Graph) -> None:
    """addmm first fills its result with the bias, which the next region can add for nothing."""
    for node in graph.find_nodes(op="call_function", target=aten.addmm.default):
        value = node.meta["val"]
        # A 16-bit product would be rounded twice.
        is_wide = value.dtype in (torch.float32, torch.float64)
        if value.is_cpu and is_wide and not node.kwargs and _feeds_only_regions(node):
            with graph.inserting_before(node):
                product = graph.call_function(aten.mm.default, node.args[1:])
            product.meta["val"] = value
            node.target, node.args = aten.add.Tensor, (product, node.args[0])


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
