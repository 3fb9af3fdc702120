"""Nodes of an FX graph as the text of a program.

Names count up from the start of each region, so the layers of a model give equal texts, which are
compiled once.
"""

import operator
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch import fx
from torch._ops import OpOverload

from . import elementwise, movement, pooling, reductions  # noqa: F401 (they fill RULES)
from .calls import RULES, Call, require
from .layout import Layout, layout_of
from .promotion import DTYPES, Tensor
from .sizes import Dims, Origin, Unsupported, listed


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


def rule_name(node: fx.Node) -> str | None:
    """The node's key in RULES."""
    if not isinstance(node.target, OpOverload) or node.target._schema.is_mutable:
        return None
    names = f"{name_of(node)}.{node.target._overloadname}", name_of(node)
    return next((name for name in names if name in RULES), None)


def is_view(node: fx.Node) -> bool:
    return rule_name(operator_of(node)) in movement.VIEWS


def results_of(node: fx.Node) -> list[Any]:
    value = node.meta.get("val")
    return list(value) if isinstance(value, tuple | list) else [value]


def tensors_of(node: fx.Node) -> list[torch.Tensor]:
    return [result for result in results_of(node) if isinstance(result, torch.Tensor)]


@dataclass(frozen=True)
class Translation:
    text: str
    inputs: dict[fx.Node, Layout]
    outputs: list[fx.Node]
    dims: Dims

    @property
    def has_gaps(self) -> bool:
        return not all(layout.is_dense for layout in self.inputs.values())


def _needed(statements: list[str]) -> list[str]:
    """A rule also prepares for results that nobody takes, such as a norm's statistics."""
    kept: list[str] = []
    used: set[str] = set()
    for statement in reversed(statements):
        name, _, expression = statement.partition(" = ")
        if name in used or name.startswith("output "):
            kept.append(statement)
            used.update(re.findall(r"\w+", expression))
    return kept[::-1]


class Writer:
    """Writes one program. `inlines` says which views to repeat inside it."""

    def __init__(
        self, origins: dict[sympy.Symbol, Origin], inlines: Callable[[fx.Node], bool]
    ) -> None:
        self._dims = Dims(origins)
        self._inlines = inlines
        self._inputs: dict[fx.Node, Layout] = {}
        self._declarations: list[str] = []
        self._statements: list[str] = []
        self._counts: Counter[str] = Counter()
        self._names: dict[fx.Node, str] = {}
        self._results: dict[fx.Node, list[str]] = {}

    def add(self, node: fx.Node) -> None:
        source = operator_of(node)
        if source not in self._results:
            self._results[source] = self._apply_rule(source)
        if isinstance(node.meta["val"], torch.Tensor):
            index: Any = 0 if node is source else node.args[1]
            word = name_of(source).rpartition(".")[2].strip("_")
            word = word.removeprefix("native_").partition("_legit")[0]
            self._names[node] = self._let(word, self._results[source][index])

    def finish(self, outputs: Sequence[fx.Node]) -> Translation:
        for index, node in enumerate(outputs):
            layout, value = layout_of(node.meta["val"]), self._names[node]
            if layout.is_permuted:
                value = f"permute({value}, {listed(layout.order)})"
            self._statements.append(f"output y{index} = {value}")
        dims = [f"dynamic dim {name} = {at.hint}" for name, at in self._dims.used().items()]
        parts = dims, self._declarations, _needed(self._statements)
        text = "\n".join("".join(f"{line}\n" for line in part) for part in parts if part)
        return Translation(text, self._inputs, list(outputs), self._dims)

    def _let(self, word: str, expression: str) -> str:
        self._counts[word] += 1
        name = f"{word}_{self._counts[word]}"
        self._statements.append(f"{name} = {expression}")
        return name

    def _apply_rule(self, node: fx.Node) -> list[str]:
        key = rule_name(node)
        if key is None or not isinstance(node.target, OpOverload):
            raise Unsupported("fusec has no translation for it")
        parameters = node.target._schema.arguments
        rest = [node.kwargs.get(each.name, each.default_value) for each in parameters]
        arguments = [self._argument(each) for each in [*node.args, *rest[len(node.args) :]]]
        results = [None if each is None else self._tensor(node, each) for each in results_of(node)]
        call = Call(results, tensors_of(node)[0].is_cuda, self._let)
        written = RULES[key](call, *arguments)
        texts = [written] if isinstance(written, str) else list(written)
        if not call.is_widened:
            return texts
        return [f"{r.dtype}({t})" if r else t for r, t in zip(results, texts, strict=True)]

    def _argument(self, argument: Any) -> Any:
        if isinstance(argument, list | tuple):
            return [self._argument(each) for each in argument]
        require(not isinstance(argument, complex), "fusec lacks complex numbers")
        if not isinstance(argument, fx.Node):
            return argument
        value = argument.meta.get("val")
        if isinstance(value, torch.Tensor):
            return self._tensor(argument, value)
        if isinstance(value, int | torch.SymInt):
            return self._dims.spell(value)
        raise Unsupported("an argument is a number known only at run time")

    def _tensor(self, node: fx.Node, value: torch.Tensor) -> Tensor:
        require(value.dtype in DTYPES, f"it has a tensor of {value.dtype}")
        require(value.layout == torch.strided and not value.is_nested, "a tensor is not strided")
        require(not value.is_neg(), "a tensor is negated lazily")
        shape = [self._dims.spell(size) for size in value.shape]
        return Tensor(lambda: self._name(node), DTYPES[value.dtype], shape)

    def _name(self, node: fx.Node) -> str:
        if node not in self._names:
            if self._inlines(node):
                self.add(node)
            else:
                self._names[node] = self._declare(node)
        return self._names[node]

    def _declare(self, node: fx.Node) -> str:
        tensor = self._tensor(node, node.meta["val"])
        name = view = f"x{len(self._inputs)}"
        layout = self._inputs[node] = layout_of(node.meta["val"])
        stored = [1 if axis in layout.repeated else tensor.shape[axis] for axis in layout.order]
        if layout.is_permuted:
            view = f"permute({view}, {listed(layout.inverse)})"
        if layout.repeated:
            view = f"broadcast({view}, {listed(tensor.shape)})"
        # The remark keeps a region that must bind its strides from sharing another's contexts.
        remark = "" if layout.is_dense else "  # With gaps."
        shape = listed(stored) if stored else ""
        self._declarations.append(f"input {name}: {tensor.dtype}{shape}{remark}")
        return name if view == name else self._let("strided", view)
