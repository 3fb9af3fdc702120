"""PyTorch's symbolic sizes as text that is valid both in a program and in Python."""

from typing import Any, NamedTuple

import sympy
import torch
from torch import fx
from torch.utils._sympy.functions import FloorDiv, Max

from .nodes import tensors_of

Size = int | torch.SymInt


class Unsupported(Exception):
    """An operator stays with PyTorch. The text says why, for the report."""


def hint(size: Size) -> int:
    """The value that a size had when the graph was traced."""
    value = size if isinstance(size, int) else size.node.hint
    if value is None:
        raise Unsupported("a size depends on the data")
    return int(value)


def is_one(size: Size) -> bool:
    return bool((size if isinstance(size, int) else size.node.expr) == 1)


class Origin(NamedTuple):
    """The graph's argument that is a symbol, or whose axis is."""

    node: fx.Node
    axis: int | None
    hint: int
    is_size: bool
    """Whether it is the length of some tensor's axis."""


def find_origins(graph: fx.Graph) -> dict[sympy.Symbol, Origin]:
    """Of the symbols that can be dims. Any other integer may turn negative."""
    lengths = {
        size.node.expr  # type: ignore[attr-defined]
        for node in graph.nodes
        for tensor in tensors_of(node)
        for size in ([] if tensor.is_nested else tensor.shape)
        if isinstance(size, torch.SymInt)
    }
    origins: dict[sympy.Symbol, Origin] = {}
    for node in graph.find_nodes(op="placeholder"):
        value = node.meta.get("val")
        strided = isinstance(value, torch.Tensor) and not value.is_nested
        sizes: Any = enumerate(value.shape) if strided else [(None, value)]
        for axis, size in sizes:
            if not isinstance(size, torch.SymInt) or size.node.hint is None:
                continue
            symbol = size.node.expr
            if not symbol.is_Symbol:
                continue
            shapes: Any = size.node.shape_env
            if symbol in lengths or shapes.var_to_range[symbol].lower >= 0:
                origins.setdefault(symbol, Origin(node, axis, hint(size), symbol in lengths))
    return origins


class Dims:
    """A program's dynamic dims. They are named in order of use, so equal regions read the same."""

    def __init__(self, origins: dict[sympy.Symbol, Origin]) -> None:
        self._origins = origins
        self._names: dict[sympy.Symbol, str] = {}

    def used(self) -> dict[str, Origin]:
        return {name: self._origins[symbol] for symbol, name in self._names.items()}

    def is_made_of_sizes(self, number: torch.SymInt) -> bool:
        symbols = number.node.expr.free_symbols
        return all(each in self._origins and self._origins[each].is_size for each in symbols)

    def spell(self, size: Size) -> int | str:
        return size if isinstance(size, int) else self._spell(size.node.expr)

    def _spell(self, size: Any) -> int | str:
        if size.is_Integer:
            return int(size)
        if size in self._origins:
            return self._names.setdefault(size, f"D{len(self._names)}")
        if size.is_Symbol:
            raise Unsupported("a size or an index is not known from the graph's sizes")
        # Strides guard against empty axes so, but PyTorch traces again for those.
        if isinstance(size, Max | sympy.Max) and len(size.args) == 2 and size.args[0] == 1:
            return self._spell(size.args[1])
        if size.is_Pow and size.exp.is_Integer and size.exp > 0:
            sign, parts = " * ", [size.base] * int(size.exp)
        elif size.is_Add or size.is_Mul or isinstance(size, FloorDiv):
            sign, parts = " + " if size.is_Add else " * " if size.is_Mul else " // ", size.args
        else:
            raise Unsupported(f"a size uses {type(size).__name__}")
        return f"({sign.join(str(self._spell(part)) for part in parts)})"


def listed(items: Any) -> str:
    return f"[{', '.join(f'{item}' for item in items)}]"
