"""Gives a graph's results the strides that eager mode gives them.

Tracing is sometimes wrong about those, and then a `view` that follows the compiled call raises. So
the operators behind each result are run on zeros, where an operand's axes are out of order.
"""

from typing import Any

import torch
from torch import fx
from torch._ops import OpOverload
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map_only

from .layout import laid_out, layout_of
from .nodes import (
    base_of,
    describe,
    is_alias,
    is_library_work,
    is_random,
    name_of,
    operator_of,
    tensors_of,
)
from .sizes import Unsupported, hint


def restore_strides(graph: fx.Graph, count: int, fusible: set[fx.Node]) -> list[fx.Node]:
    """For the first `count` results. It returns the copies that it adds, which must be fused."""
    output = graph.output_node()
    results: list[Any] = list(tree_leaves(output.args[0]))
    bases = [base_of(each) if isinstance(each, fx.Node) else None for each in results[:count]]
    wanted = [
        at
        for at, base in enumerate(bases)
        if base and operator_of(base) in fusible and bases.count(base) == 1
    ]
    with _disable_current_modes():
        values = _as_in_eager_mode(graph, [results[at] for at in wanted])
    copies = []
    for at in wanted:
        traced, eager = results[at].meta["val"], values.get(results[at])
        if not isinstance(eager, torch.Tensor) or layout_of(eager) == layout_of(traced):
            continue
        if (layout := layout_of(eager)).is_dense and not layout.repeated:
            with graph.inserting_before(output):
                results[at] = graph.call_function(torch.ops.aten.clone.default, (results[at],))
            results[at].meta["val"] = laid_out(traced, layout)
            copies.append(results[at])
    if copies:
        output.args = (tuple(results),)
    return copies


def _as_in_eager_mode(graph: fx.Graph, results: list[fx.Node]) -> dict[fx.Node, Any]:
    """Meta tensors, for the nodes that were run."""
    behind, pending = set(results), list(results)
    while pending:
        node = pending.pop()
        sources = set(node.all_input_nodes) - behind if _can_probe(node) else set()
        behind |= sources
        pending += sources
    values: dict[fx.Node, Any] = {}
    probes: dict[str, Any] = {}
    for node in graph.nodes:
        if node not in behind or not _can_probe(node):
            continue
        try:
            sources = set(node.all_input_nodes)
            operands = [tensor for source in sources for tensor in tensors_of(source)]
            if sources.isdisjoint(values) and not any(layout_of(t).is_permuted for t in operands):
                continue
            arguments = fx.map_arg((node.args, node.kwargs), lambda n: values.get(n, _traced(n)))
            key = f"{node.target}{tree_map_only(torch.Tensor, describe, arguments)}"
            if key not in probes:
                probes[key] = _probe(node, *arguments)
            if _layouts(probes[key]) != _layouts(node.meta["val"]):
                values[node] = probes[key]
        # The traced strides then stand.
        except (Unsupported, RuntimeError, IndexError):
            continue
    return values


def _can_probe(node: fx.Node) -> bool:
    target = operator_of(node).target
    is_plain = isinstance(target, OpOverload) and target.namespace == "aten"
    is_pure = is_plain and not target._schema.is_mutable and not is_random(operator_of(node))  # type: ignore[union-attr]
    return is_pure and not is_library_work(operator_of(node)) and bool(tensors_of(node))


def _layouts(value: Any) -> list[Any]:
    return [layout_of(each) for each in tree_leaves(value) if isinstance(each, torch.Tensor)]


def _stand_in(tensor: torch.Tensor) -> torch.Tensor:
    shape, strides = (list(map(hint, sizes)) for sizes in (tensor.shape, tensor.stride()))
    return torch.empty_strided(shape, strides, dtype=tensor.dtype, device="meta")


def _traced(node: fx.Node) -> Any:
    value = tree_map_only(torch.Tensor, _stand_in, node.meta.get("val"))
    if isinstance(value, torch.SymFloat | torch.SymBool):
        raise Unsupported("it is known only at run time")
    return tree_map_only(torch.SymInt, hint, value)


def _probe(node: fx.Node, args: Any, kwargs: Any) -> Any:
    target: Any = node.target
    if target is torch.ops.aten.view.default or target is torch.ops.aten._unsafe_view.default:
        return torch.reshape(*args)
    if is_alias(node) or operator_of(node) is not node:
        return target(*args, **kwargs)
    device = tensors_of(node)[0].device
    # An index must be 0, and a divisor must not.
    value = name_of(node) in ("div", "floor_divide", "fmod", "remainder")

    def real(like: torch.Tensor) -> torch.Tensor:
        length = like.untyped_storage().nbytes() // like.itemsize
        data = torch.full([length], value, dtype=like.dtype, device=device)
        return data.as_strided(like.shape, like.stride(), like.storage_offset())

    args, kwargs = tree_map_only(torch.Tensor, real, (args, kwargs))
    return tree_map_only(torch.Tensor, _stand_in, target(*args, **kwargs))
