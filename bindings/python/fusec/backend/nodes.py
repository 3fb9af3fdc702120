"""Questions about the nodes of an ATen graph."""

import operator
import re
from collections.abc import Iterator
from typing import Any

import torch
from torch import fx
from torch._ops import OpOverload

_LIBRARY_WORK = re.compile(r"mm$|mv$|dot$|matmul|(^|_)(bi|tri)?linear$|convolution|attention|rnn")


def operator_of(node: fx.Node) -> fx.Node:
    """The node itself, unless it only picks one result of another."""
    source = node.args[0] if node.target is operator.getitem else node
    return source if isinstance(source, fx.Node) else node


def name_of(node: fx.Node) -> str:
    target = node.target
    if isinstance(target, OpOverload):
        name: str = target.overloadpacket.__name__
        return name if target.namespace == "aten" else f"{target.namespace}.{name}"
    return getattr(target, "__name__", str(target))


def results_of(node: fx.Node) -> list[Any]:
    value = node.meta.get("val")
    return list(value) if isinstance(value, tuple | list) else [value]


def tensors_of(node: fx.Node) -> list[torch.Tensor]:
    return [result for result in results_of(node) if isinstance(result, torch.Tensor)]


def is_library_work(node: fx.Node) -> bool:
    return bool(_LIBRARY_WORK.search(name_of(node)))


def is_random(node: fx.Node) -> bool:
    return torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())


def is_allocation(node: fx.Node) -> bool:
    return node.op == "call_function" and name_of(node).removeprefix("new_").startswith("empty")


def is_alias(node: fx.Node) -> bool:
    """Whether it shares the memory of its first argument, and reads none."""
    source = operator_of(node)
    is_unmarked = name_of(source) in ("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes")
    return source.op == "call_function" and (
        getattr(source.target, "is_view", False) or is_unmarked
    )


def base_of(node: fx.Node) -> fx.Node:
    """What made the memory that it lies in."""
    return base_of(node.all_input_nodes[0]) if is_alias(node) else node


def descendants(node: fx.Node) -> Iterator[fx.Node]:
    """Its users, and those of its views. The graph's output may be one."""
    for user in node.users:
        yield user
        if is_alias(user) and user.all_input_nodes[0] is node:
            yield from descendants(user)


def describe(value: Any) -> Any:
    """A traced value, as far as an operator's translation can depend on it."""
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided or value.is_nested:
        return value
    return value.dtype, value.device, value.shape, value.stride(), value.is_neg()


def signature(node: fx.Node) -> str:
    """It is equal for calls of one operator on operands that are alike."""
    sources = node.all_input_nodes
    arguments = fx.map_arg(
        (node.args, node.kwargs), lambda each: (sources.index(each), describe(each.meta.get("val")))
    )
    return f"{node.target}{arguments}"
