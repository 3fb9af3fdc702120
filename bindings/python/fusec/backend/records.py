"""What the report knows of each graph: its regions, what was left, and the work of both."""

import contextlib
import functools
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import fx
from torch.utils._pytree import tree_map_only
from torch.utils.flop_counter import flop_registry

from .. import _native
from .._build import Build
from .._report import JSON
from .launch import resize
from .layout import size_in_bytes
from .mutation import write_part
from .nodes import name_of, tensors_of
from .sizes import Unsupported, hint

# PyTorch tags most elementwise operators as such, but not these.
_ARITHMETIC = re.compile(r"norm|softmax|_to_copy|dropout|(elu|swish|mish|tanh|sigmoid|plus)(_b|$)")
_GATHERS = re.compile(r"embedding|gather|nll_loss_forward|take|(_unsafe_)?index(_select)?")
_PUTS = re.compile(r"(index_(put|copy|add|fill|reduce)|put|scatter(_add|_reduce)?)_?")


def is_arithmetic(node: fx.Node) -> bool:
    """Whether it is an elementwise, norm or softmax operator."""
    name = name_of(node)
    if name == "clone" or name.startswith("normal"):
        return False
    return torch.Tag.pointwise in getattr(node.target, "tags", ()) or bool(_ARITHMETIC.search(name))


class Work(NamedTuple):
    bytes: int
    flops: int
    """Only those of matmuls, convolutions and attention."""


def _bytes(node: fx.Node) -> int:
    return sum(size_in_bytes(each) for each in tensors_of(node) if each.layout == torch.strided)


def _traffic(node: fx.Node) -> int:
    """The least that eager mode moves for an operator: each operand and result once."""
    name, read = name_of(node), list(map(_bytes, node.all_input_nodes))
    is_stored = any(name_of(user) == "copy_" and user.args[1] is node for user in node.users)
    if _PUTS.fullmatch(name) and (is_stored or name.endswith("_")):
        return sum(read[1:]) + read[-1]
    if node.target is write_part:
        return sum(read[1:])
    # Eager mode's own operator works in place.
    if name == "copy_":
        return 0
    if _GATHERS.fullmatch(name):
        read[0] = _bytes(node)
    elif name.startswith("new_") or name.endswith("_like"):
        read = []
    elif name == "copy":
        read = read[1:]
    return sum(read) + _bytes(node)


def _flops(node: fx.Node) -> int:
    def shape(tensor: torch.Tensor) -> torch.Size:
        return torch.Size(map(hint, tensor.shape))

    formula = flop_registry.get(getattr(node.target, "overloadpacket", None))
    if not formula:
        return 0
    values = fx.map_arg((node.args, node.kwargs, node), lambda each: each.meta.get("val"))
    values = tree_map_only(torch.SymInt, hint, values)
    args, kwargs, result = tree_map_only(torch.Tensor, shape, values)
    # A formula may know fewer cases than its operator, and the report must not stop a compilation.
    with contextlib.suppress(Exception):
        return int(formula(*args, **kwargs, out_val=result))
    return 0


def work_of(node: fx.Node) -> Work:
    """Nothing, if its sizes depend on the data."""
    try:
        is_nested = any(t.is_nested for n in (node, *node.all_input_nodes) for t in tensors_of(n))
        return Work(0, 0) if is_nested else Work(_traffic(node), _flops(node))
    except Unsupported:
        return Work(0, 0)


@functools.lru_cache(maxsize=1024)
def _command_report(build: Build, lengths: tuple[tuple[str, int], ...]) -> Any:
    context = build.new_context()
    resize(context, list(lengths))
    return json.loads(_native.report(context, JSON))


@dataclass(frozen=True)
class RegionRecord:
    name: str
    text: str = field(repr=False)
    operators: tuple[str, ...]
    work: tuple[Work, ...] = field(repr=False)
    """Of each operator, in eager mode."""
    _build: Build = field(repr=False)
    _lengths: tuple[tuple[str, int], ...] = field(repr=False)

    @property
    def kernels(self) -> int:
        return len(self._report["fused"]["kernels"])

    @property
    def bytes_before(self) -> int:
        return sum(each.bytes for each in self.work)

    @property
    def bytes_after(self) -> int:
        return int(self._report["fused"]["bytes"])

    @property
    def _report(self) -> Any:
        return _command_report(self._build, self._lengths)


@dataclass(frozen=True)
class GraphRecord:
    kind: str
    """One of inference, forward and backward."""
    regions: list[RegionRecord]
    left: Counter[tuple[str, str]]
    """How many of each operator stayed with PyTorch, by name and reason."""
    arithmetic_fused: int
    arithmetic_left: int
    work_left: tuple[Work, ...] = field(repr=False)
    frame: int | None
    """Graphs of one kind and frame are the same code, compiled again."""
    _runs: list[int] = field(repr=False, compare=False)

    @property
    def runs(self) -> int:
        """How often it has run."""
        return self._runs[0]

    @property
    def bytes_before(self) -> int:
        """Of the whole graph, what is left to PyTorch included."""
        return sum(r.bytes_before for r in self.regions) + sum(w.bytes for w in self.work_left)

    @property
    def bytes_saved(self) -> int:
        return sum(region.bytes_before - region.bytes_after for region in self.regions)

    @property
    def predicted_seconds(self) -> tuple[float, float] | None:
        """In eager mode and with fusec, if each step reached the device's peak."""
        if not self.regions:
            return None
        device = self.regions[0]._report["device"]

        def seconds(steps: Iterable[Work]) -> float:
            rates = device["bytes_per_second"], device["tensor_flops_per_second"]
            return float(sum(max(each.bytes / rates[0], each.flops / rates[1]) for each in steps))

        left = seconds(self.work_left)
        fused = (Work(r.bytes_after, sum(each.flops for each in r.work)) for r in self.regions)
        return left + seconds(w for r in self.regions for w in r.work), left + seconds(fused)
