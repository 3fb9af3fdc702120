"""Nodes of an FX graph as the text of a program.

Names count up from the start of each region, so the layers of a model give equal texts, which are
compiled once.
"""

import contextlib
import functools
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch import fx
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves

from . import (  # noqa: F401  # noqa: F401 (they fill RULES)
    decompositions,
    elementwise,
    losses,
    movement,
    pooling,
    products,
    reductions,
    sequences,
)
from .calls import RULES, Call, require
from .layout import Layout, layout_of
from .nodes import name_of, operator_of, results_of, tensors_of
from .promotion import DTYPES, Real, Tensor
from .repeats import typical_length
from .sizes import Dims, Origin, Unsupported, listed

_WRITE = torch.ops.aten.copy_.default
_Operands = Callable[[fx.Node, bool], Any]
"""What a rule sees of a node, given whether the operator takes it as a size or an index."""
NUMBERS = {torch.SymInt: torch.int64, torch.SymFloat: torch.float64}
"""The dtype in which a number that is not a size is passed."""


def rule_name(node: fx.Node) -> str | None:
    """The node's key in RULES."""
    if node.target is _WRITE:
        return "copy_"
    if not isinstance(node.target, OpOverload) or node.target._schema.is_mutable:
        return None
    names = f"{name_of(node)}.{node.target._overloadname}", name_of(node)
    return next((name for name in names if name in RULES), None)


def is_view(node: fx.Node) -> bool:
    return rule_name(operator_of(node)) in movement.VIEWS


def destination_of(node: fx.Node) -> fx.Node | None:
    """The input that it overwrites."""
    return node.all_input_nodes[0] if node.target is _WRITE else None


@dataclass(frozen=True)
class Translation:
    text: str
    inputs: dict[fx.Node, Layout]
    outputs: list[fx.Node]
    checks: list[str]
    """The message for each further output, which is false if the call must fail."""
    dims: Dims
    lengths: dict[str, int]
    """The dims that stand for the lengths of flattened tensors."""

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
    """Writes one program. `inlines` says which views to repeat inside it.

    The tensors of the nodes in `flat` are written as vectors, whose lengths are dynamic dims. It
    gives the number of each node's dim.
    """

    def __init__(
        self,
        origins: dict[sympy.Symbol, Origin],
        inlines: Callable[[fx.Node], bool],
        flat: Mapping[fx.Node, int] | None = None,
    ) -> None:
        self._dims = Dims(origins)
        self._inlines = inlines
        self._flat = flat or {}
        self._length: str | None = None
        """That of the operator being written, if it is flat."""
        self._lengths: dict[str, int] = {}
        self._inputs: dict[fx.Node, Layout] = {}
        self._declarations: list[str] = []
        self._statements: list[str] = []
        self._checks: dict[str, list[str]] = {}
        self._counts: Counter[str] = Counter()
        self._names: dict[fx.Node, str] = {}
        self._results: dict[fx.Node, list[str]] = {}

    def add(self, node: fx.Node) -> None:
        source = operator_of(node)
        if source not in self._results:
            if source in self._flat:
                self._length = f"N{self._flat[source]}"
            self._results[source] = self._write(source, self._operand)
            if destination := destination_of(source):
                self._name(destination)
        if isinstance(node.meta["val"], torch.Tensor):
            index: Any = 0 if node is source else node.args[1]
            self._names[node] = self._bind(source, self._results[source][index])

    def finish(self, outputs: Sequence[fx.Node]) -> Translation:
        for index, node in enumerate(outputs):
            layout, value = layout_of(node.meta["val"]), self._names[node]
            if layout.is_permuted and node not in self._flat:
                value = f"permute({value}, {listed(layout.order)})"
            # The planner works in place on an output that has an input's name.
            destination = destination_of(node)
            name = f"x{list(self._inputs).index(destination)}" if destination else f"y{index}"
            self._statements.append(f"output {name} = {value}")
        for index, conditions in enumerate(self._checks.values()):
            self._statements.append(f"output ok{index} = {' & '.join(conditions)}")
        hints = {name: at.hint for name, at in self._dims.used().items()}
        hints |= {name: typical_length(length) for name, length in self._lengths.items()}
        dims = [f"dynamic dim {name} = {hint}" for name, hint in hints.items()]
        parts = dims, self._declarations, _needed(self._statements)
        text = "\n".join("".join(f"{line}\n" for line in part) for part in parts if part)
        checks = list(self._checks)
        return Translation(text, self._inputs, list(outputs), checks, self._dims, self._lengths)

    def _let(self, word: str, expression: str) -> str:
        self._counts[word] += 1
        name = f"{word}_{self._counts[word]}"
        self._statements.append(f"{name} = {expression}")
        return name

    def _bind(self, operator: fx.Node, expression: str) -> str:
        word = name_of(operator).rpartition(".")[2].strip("_")
        return self._let(word.removeprefix("native_").partition("_legit")[0], expression)

    def _check(self, condition: str, message: str) -> None:
        self._checks.setdefault(message, []).append(self._let("holds", f"all({condition})"))

    def _write(self, node: fx.Node, operand: _Operands) -> list[str]:
        """An expression for each result."""
        key = rule_name(node)
        if key is None and (graph := node.meta.get(decompositions.KEY)):
            return self._write_graph(graph, node.all_input_nodes, operand)
        if key is None or not isinstance(node.target, OpOverload):
            raise Unsupported("fusec has no translation for it")
        parameters = node.target._schema.arguments
        rest = [node.kwargs.get(each.name, each.default_value) for each in parameters]
        arguments = [
            _argument(argument, operand, "int" in str(parameter.type))
            for argument, parameter in zip(
                [*node.args, *rest[len(node.args) :]], parameters, strict=True
            )
        ]
        results = [
            None if each is None else self._tensor(each, lambda: "") for each in results_of(node)
        ]
        taken = {user.args[1] for user in node.users if operator_of(user) is node and user.users}
        is_used = [index in taken or len(results) == 1 for index in range(len(results))]
        on_gpu = tensors_of(node)[0].is_cuda
        call = Call(name_of(node), results, on_gpu, self._let, self._check, is_used)
        written = RULES[key](call, *arguments)
        texts = [written] if isinstance(written, str) else list(written)
        if not call.is_widened:
            return texts
        return [f"{r.dtype}({t})" if r else t for r, t in zip(results, texts, strict=True)]

    def _write_graph(self, graph: fx.Graph, sources: list[fx.Node], outer: _Operands) -> list[str]:
        given = dict(zip(graph.find_nodes(op="placeholder"), sources, strict=True))
        results: dict[fx.Node, list[str]] = {}

        @functools.cache
        def name(node: fx.Node) -> str:
            source = operator_of(node)
            if source not in results:
                results[source] = self._write(source, operand)
            index: Any = 0 if node is source else node.args[1]
            return self._bind(source, results[source][index])

        def operand(node: fx.Node, is_size: bool) -> Any:
            value = node.meta.get("val")
            if node in given:
                return outer(given[node], is_size)
            if isinstance(value, torch.Tensor):
                return self._tensor(value, lambda: name(node))
            require(isinstance(value, int | torch.SymInt), "it needs a number at run time")
            return self._dims.spell(value)  # type: ignore[arg-type]

        is_checked = any("assert" in name_of(node) for node in graph.nodes)
        require(not is_checked, "PyTorch checks its operands")
        return [
            f"{each and operand(each, False)}" for each in tree_leaves(graph.output_node().args)
        ]

    def _operand(self, node: fx.Node, is_size: bool) -> Any:
        value = node.meta.get("val")
        if isinstance(value, torch.Tensor):
            return self._tensor(value, lambda: self._name(node))
        if isinstance(value, int):
            return value
        if isinstance(value, torch.SymInt) and is_size:
            return self._dims.spell(value)
        if isinstance(value, torch.SymInt) and self._dims.is_made_of_sizes(value):
            with contextlib.suppress(Unsupported):
                return self._dims.spell(value)
        require(type(value) in NUMBERS, "an argument is known only at run time")
        if node not in self._names:
            self._names[node] = name = f"x{len(self._inputs)}"
            self._inputs[node] = Layout((), (), is_dense=True)
            self._declarations.append(f"input {name}: {DTYPES[NUMBERS[type(value)]]}")
        return Real(self._names[node]) if isinstance(value, torch.SymFloat) else self._names[node]

    def _tensor(self, value: torch.Tensor, name: Callable[[], str]) -> Tensor:
        require(value.dtype in DTYPES, f"it has a tensor of {value.dtype}")
        require(value.layout == torch.strided and not value.is_nested, "a tensor is not strided")
        require(not value.is_neg(), "a tensor is negated lazily")
        if self._length and value.ndim:
            self._lengths[self._length] = value.numel()
            return Tensor(name, DTYPES[value.dtype], [self._length])
        return Tensor(name, DTYPES[value.dtype], [self._dims.spell(size) for size in value.shape])

    def _name(self, node: fx.Node) -> str:
        if node not in self._names:
            if self._inlines(node):
                self.add(node)
            else:
                self._names[node] = self._declare(node)
        return self._names[node]

    def _declare(self, node: fx.Node) -> str:
        name = view = f"x{len(self._inputs)}"
        tensor = self._tensor(node.meta["val"], lambda: name)
        layout = self._inputs[node] = layout_of(node.meta["val"])
        stored = tensor.shape
        if not self._length:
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


def _argument(argument: Any, operand: _Operands, is_size: bool) -> Any:
    if isinstance(argument, list | tuple):
        return [_argument(each, operand, is_size) for each in argument]
    require(not isinstance(argument, complex), "fusec lacks complex numbers")
    return operand(argument, is_size) if isinstance(argument, fx.Node) else argument
