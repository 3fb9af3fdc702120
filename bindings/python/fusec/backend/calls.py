"""What a rule sees: one call of an ATen operator, whose tensors format as their names.

A rule takes the call and then the operator's arguments, in the order of its schema and with the
defaults filled in. It returns an expression, or one for each result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .promotion import HALVES, Operand, Tensor, as_operand, cast
from .sizes import Unsupported, listed


@dataclass
class Call:
    name: str
    results: list[Tensor | None]
    on_gpu: bool
    let: Callable[[str, str], str]
    """Binds an expression to a new name that starts with the given word."""
    check: Callable[[str, str], None]
    """Makes the call raise that message unless the condition holds for every element."""
    is_used: list[bool]
    """By result."""
    is_widened: bool = False
    """If so, each result is rounded to its dtype afterwards."""

    @property
    def result(self) -> Tensor:
        return next(result for result in self.results if result)

    def wide(self, value: Any) -> str:
        """In the precision that PyTorch computes in, so that a formula rounds only once."""
        if isinstance(value, Tensor) and value.dtype in HALVES:
            self.is_widened = True
            return f"f32({value})"
        return f"{value}"

    def operand(self, value: Operand) -> Operand:
        """In the result's dtype, as most of PyTorch's kernels receive it."""
        return as_operand(value, self.result.dtype)

    def converted(self, value: Operand) -> str:
        """As a tensor of the result's dtype."""
        return cast(value, self.result.dtype)

    def rounded(self, formula: str) -> str:
        return f"{self.result.dtype}({formula})"

    def shaped(self, value: Any, index: int = 0) -> str:
        result = self.results[index]
        return f"reshape({value}, {listed(result.shape)})" if result else ""

    def spread(self, value: Any) -> str:
        return f"broadcast({value}, {listed(self.result.shape)})"

    def zeros(self) -> str:
        return self.spread(self.converted(0))

    def adjoint(self, linear: Callable[[str], str], gradient: str) -> str:
        """The gradient of a linear function's argument, which has the result's shape."""
        x = self.let("anywhere", self.spread("f64(0)" if self.result.dtype == "f64" else "f32(0)"))
        return f"grad({linear(x)}, {x}, {gradient})"


Rule = Callable[..., str | Sequence[str]]
RULES: dict[str, Rule] = {}
"""By the operator's name, or by "name.overload" where the overloads differ."""


def rule(names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names.split(), function))
        return function

    return register


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)
