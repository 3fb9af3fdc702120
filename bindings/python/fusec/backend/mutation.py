"""Changes a graph's inputs where they lie.

AOTAutograd computes an input's whole new value, and ends the graph with a `copy_` into it. Here
each write moves up to where its value is made, so that a region can store straight into the input,
and a chain of scatters becomes writes of only the parts that they change.
"""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch import fx
from torch._ops import OpOverload
from torch.utils.checkpoint import CheckpointPolicy

from .layout import laid_out, layout_of
from .nodes import base_of, descendants, is_alias, is_random, name_of
from .sizes import Unsupported

aten = torch.ops.aten

Waits = dict[fx.Node, list[fx.Node]]
"""What each node must follow besides its operands, as a write follows the old value's readers."""

_SCATTERED_VIEWS: dict[Any, Any] = {
    aten.slice_scatter.default: aten.slice.Tensor,
    aten.select_scatter.default: aten.select.int,
    aten.diagonal_scatter.default: aten.diagonal.default,
}
_PUTS = (
    "index_put index_copy index_add index_fill index_reduce put scatter scatter_add scatter_reduce"
)
# Their rules are a put into the tensor itself, which the planner does in place.
_PLANNED = "index_put index_copy index_add index_fill scatter scatter_add"


def write_part(whole: torch.Tensor, part: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    part.copy_(value)
    return whole


def _in_place_form(node: fx.Node) -> OpOverload | None:
    if not isinstance(node.target, OpOverload) or name_of(node) not in _PUTS.split():
        return None
    return getattr(getattr(aten, f"{name_of(node)}_"), node.target._overloadname, None)


def _has_effect(node: fx.Node) -> bool:
    is_opaque = isinstance(node.target, torch._ops.HigherOrderOperator)
    return node.op == "call_function" and (is_opaque or is_random(node) or node.is_impure())


def _base(node: fx.Node) -> fx.Node:
    return node.all_input_nodes[0]


def _data_readers(node: fx.Node, *besides: fx.Node) -> list[fx.Node]:
    users = (user for user in descendants(node) if user not in besides and user.op != "output")
    return [u for u in dict.fromkeys(users) if not (is_alias(u) or name_of(u).startswith("sym_"))]


def _may_lie_in(value: fx.Node, target: fx.Node) -> bool:
    """Strides are compared as text, which adds no guard."""
    a, b = (f"{t.dtype}{t.shape}{t.stride()}" for t in (value.meta["val"], target.meta["val"]))
    return a == b and not any(map(_sees_storage, descendants(value)))


def _sees_storage(reader: fx.Node) -> bool:
    return reader.op == "output" or "as_strided" in name_of(reader)


def forbid_rereading(joint: fx.Graph) -> None:
    """The backward pass must not recompute from an input that the forward pass has overwritten."""
    for copy in joint.find_nodes(op="call_function", target=aten.copy_.default):
        if copy.meta.get("partitioner_tag") != "must_be_in_backward":
            for reader in _data_readers(_base(copy), copy):
                reader.meta["recompute"] = CheckpointPolicy.MUST_SAVE


def close_gaps(graph: fx.Graph) -> None:
    """The new value of a slice is traced with that slice's strides, which nothing needs."""
    for node in graph.nodes:
        if node.target is aten.copy.default or node.target in _SCATTERED_VIEWS:
            with contextlib.suppress(Unsupported):
                layout = layout_of(node.meta["val"])
                if not layout.is_dense and not any(map(_sees_storage, descendants(node))):
                    node.meta["val"] = laid_out(node.meta["val"], layout)


class Mutations:
    """`can_fuse` says whether an operator is translated."""

    def __init__(self, graph: fx.Graph, can_fuse: Callable[[fx.Node], bool]) -> None:
        self._graph, self._can_fuse = graph, can_fuse
        self.waits: Waits = {}
        self.writes: set[fx.Node] = set()
        """The `copy_` nodes that a region may take."""
        for copy in graph.find_nodes(op="call_function", target=aten.copy_.default):
            target, value = copy.args[:2]
            if target.op == "placeholder" and isinstance(value, fx.Node):
                if steps := self._scatters(copy, target, value):
                    self._write_parts(copy, target, steps)
                else:
                    self._write_whole(copy, target, value)
        self._order_other_effects()

    def _order_other_effects(self) -> None:
        """They keep their order, and a write keeps its place among its tensor's readers."""
        effects = [
            node for node in self._graph.nodes if _has_effect(node) and node not in self.waits
        ]
        for previous, node in itertools.pairwise(effects):
            self.waits.setdefault(node, []).append(previous)
        for node in effects:
            is_mutable = isinstance(node.target, OpOverload) and node.target._schema.is_mutable
            for changed in _leaves(node.args[:1]) if is_mutable else ():
                for reader in _data_readers(base_of(changed), node):
                    earlier, later = sorted([reader, node])
                    self.waits.setdefault(later, []).append(earlier)

    def _scatters(self, copy: fx.Node, target: fx.Node, value: fx.Node) -> list[fx.Node]:
        """Those that lead from the target to the value, if each can destroy the one before."""
        steps: list[fx.Node] = []
        while value.target in _SCATTERED_VIEWS or _in_place_form(value):
            old = _base(value)
            operands = fx.node.map_arg((value.args[1:], value.kwargs), base_of)
            is_needed_later = any(reader > value for reader in _data_readers(old, copy))
            if is_needed_later or not _may_lie_in(value, target) or old in _leaves(operands):
                return []
            steps.insert(0, value)
            value = old
        return steps if value is target else []

    def _write_whole(self, copy: fx.Node, target: fx.Node, value: fx.Node) -> None:
        earlier = _data_readers(target, copy)
        last = max([value, *earlier])
        if last < copy:
            if last.op != "placeholder" and last.next is not copy:
                last.append(copy)
            self.waits[copy] = earlier
            self.writes.add(copy)
            # What follows reads the input, so the value need not be stored twice.
            if base_of(value) is value and value.op != "placeholder" and _may_lie_in(value, target):
                value.replace_all_uses_with(copy, lambda user: user > copy)

    def _write_parts(self, copy: fx.Node, target: fx.Node, steps: list[fx.Node]) -> None:
        copy.replace_all_uses_with(steps[-1])
        self._graph.erase_node(copy)
        # Two stores into one tensor cannot share a region.
        may_fuse = len(steps) == 1 and target.meta["val"].is_contiguous()
        for step in steps:
            old = _base(step)
            users = list(step.users)
            with self._graph.inserting_before(step.next):
                if step.target in _SCATTERED_VIEWS:
                    write = self._write_view(step)
                elif may_fuse and self._is_planned(step):
                    write = self._add(step, aten.copy_.default, old, step)
                    self.waits[step] = _data_readers(old, step, write)
                    self.writes.add(write)
                else:
                    write = self._add(step, _in_place_form(step), *step.args)
                    write.kwargs = step.kwargs
            for user in users:
                user.replace_input_with(step, write)
            self._erase_if_unused(step, write)
            self.waits[write] = _data_readers(old, write)

    def _is_planned(self, put: fx.Node) -> bool:
        indices: Any = put.args[1]
        merges_axes = name_of(put) == "index_put" and sum(i is not None for i in indices) > 1
        return name_of(put) in _PLANNED.split() and not merges_axes and self._can_fuse(put)

    def _write_view(self, scatter: fx.Node) -> fx.Node:
        """`x[0, 1:] = v` is a scatter of a scatter, each into a view of the one before."""
        whole = part = _base(scatter)
        value: Any = scatter
        while True:
            view = self._graph.call_function(
                _SCATTERED_VIEWS[value.target], (part, *value.args[2:])
            )
            view.kwargs, value = value.kwargs, value.args[1]
            with whole.meta["val"].fake_mode:
                args, kwargs = fx.map_arg((view.args, view.kwargs), lambda each: each.meta["val"])
                view.meta["val"] = view.target(*args, **kwargs)  # type: ignore[operator]
            part = view
            if value.target not in _SCATTERED_VIEWS or not _is_same_view(_base(value), view):
                return self._add(scatter, write_part, whole, part, value)

    def _add(self, like: fx.Node, target: Any, *args: Any) -> fx.Node:
        node = self._graph.call_function(target, args)
        node.meta["val"] = like.meta["val"]
        return node

    def _erase_if_unused(self, node: fx.Node, write: fx.Node) -> None:
        """The write now reads its operands, so what waited for it waits for the write."""
        if not node.users and (node.target in _SCATTERED_VIEWS or _in_place_form(node)):
            sources = node.all_input_nodes
            self._graph.erase_node(node)
            for earlier in self.waits.values():
                earlier[:] = [write if each is node else each for each in earlier]
            for source in sources:
                self._erase_if_unused(source, write)


def _leaves(arguments: Any) -> list[fx.Node]:
    found: list[fx.Node] = []
    fx.node.map_arg(arguments, found.append)
    return found


def _is_same_view(a: fx.Node, b: fx.Node) -> bool:
    if a is b or a.op != "call_function" or b.op != "call_function":
        return a is b
    is_alike = a.target is b.target and (a.args[1:], a.kwargs) == (b.args[1:], b.kwargs)
    return is_alike and a.target in _SCATTERED_VIEWS.values() and _is_same_view(_base(a), _base(b))
