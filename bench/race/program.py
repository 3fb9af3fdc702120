"""Reads one of the examples as a Python function, so that a peer runs the very same graph."""

import ast
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Library = dict[str, Callable[..., Any]]


@dataclass
class Input:
    name: str
    dtype: str
    shape: tuple[int, ...]
    draw: tuple[str, float, float]


class SeparateFunctions(ast.NodeTransformer):
    """Functions and values have separate namespaces, so an input may be called `cos`."""

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        assert isinstance(node.func, ast.Name)
        node.func.id = "fn_" + node.func.id
        return node


class Program:
    """Handles the statements that the examples use, one to a line."""

    def __init__(self, source: str, defines: dict[str, str]) -> None:
        self.defines = defines
        self.constants: dict[str, Any] = {"true": True, "false": False, "inf": math.inf}
        self.types: dict[str, str] = {}
        self.inputs: list[Input] = []
        self.outputs: list[str] = []
        self.functions: list[str] = []
        self.body: list[str] = []
        for line in source.splitlines():
            if statement := line.split("#")[0].strip():
                self.read(statement)

    def number(self, text: str) -> Any:
        return eval(text, dict(self.constants))

    def read(self, line: str) -> None:
        if found := re.fullmatch(r"(?:dim|const) (\w+) = (.+)", line):
            self.constants[found[1]] = self.number(self.defines.get(found[1], found[2]))
        elif found := re.fullmatch(r"type (\w+) = (\w+)", line):
            self.types[found[1]] = self.defines.get(found[1], found[2])
        elif found := re.fullmatch(r"input (.+): (\w+)(\[.*\])?(?: ~ (\w+)(.*))?", line):
            dtype, shape = self.types.get(found[2], found[2]), tuple(self.number(found[3] or "()"))
            usual = "0, 100" if dtype[0] in "iu" else "0, 1"
            low, high = self.number(found[5] or usual)
            for name in found[1].split(", "):
                self.inputs.append(Input(name, dtype, shape, (found[4] or "normal", low, high)))
        elif found := re.fullmatch(r"def (\w+\(.*?\)) = (.+)", line):
            self.functions.append(f"def fn_{found[1]}: return {found[2]}")
        elif found := re.fullmatch(r"output ([\w, ]+?)( = .+)?", line):
            self.body += [line.removeprefix("output ")] if found[2] else []
            self.outputs += found[1].split(", ")
            self.body += [f"out_{name} = {name}" for name in found[1].split(", ")]
        else:
            self.body.append(line)

    def function(self, library: Library) -> Callable[..., Any]:
        """From the inputs, in order, to a list of the outputs."""
        head = f"def graph({', '.join(spec.name for spec in self.inputs)}):"
        tail = f"return [{', '.join('out_' + name for name in self.outputs)}]"
        text = "\n".join([*self.functions, head, *(" " + line for line in [*self.body, tail])])
        scope = {"fn_" + name: function for name, function in library.items()} | self.constants
        scope |= {"fn_" + alias: library[dtype] for alias, dtype in self.types.items()}
        exec(compile(SeparateFunctions().visit(ast.parse(text)), "<graph>", "exec"), scope)
        return scope["graph"]
