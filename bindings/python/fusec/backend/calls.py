"""What a rule sees: one call of an ATen operator, whose tensors format as their names.

A rule takes the call and then the operator's arguments, in the order of its schema and with the
defaults filled in. It returns an expression, or one for each result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .sizes import Unsupported, listed

DTYPES = {
    torch.bool: "bool",
    torch.int8: "i8",
    torch.uint8: "u8",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
}


@dataclass(frozen=True)
class Tensor:
    """A value that is never formatted is never read, so it does not become an input."""

    name: Callable[[], str]
    dtype: str
    shape: list[int | str]

    def __format__(self, _: str) -> str:
        return self.name()

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_float(self) -> bool:
        return "f" in self.dtype


@dataclass
class Call:
    results: list[Tensor | None]
    on_gpu: bool
    let: Callable[[str, str], str]
    """Binds an expression to a new name that starts with the given word."""
    is_widened: bool = False
    """If so, each result is rounded to its dtype afterwards."""

    @property
    def result(self) -> Tensor:
        return next(result for result in self.results if result)

    def wide(self, value: Any) -> str:
        """In the precision that PyTorch computes in, so that a formula rounds only once."""
        if isinstance(value, Tensor) and value.dtype in ("f16", "bf16"):
            self.is_widened = True
            return f"f32({value})"
        return f"{value}"

    def converted(self, value: Any) -> str:
        """In the result's dtype."""
        dtype = self.result.dtype
        return f"{value}" if getattr(value, "dtype", None) == dtype else f"{dtype}({value})"

    def shaped(self, value: Any, index: int = 0) -> str:
        result = self.results[index]
        return f"reshape({value}, {listed(result.shape)})" if result else ""

    def spread(self, value: Any) -> str:
        return f"broadcast({value}, {listed(self.result.shape)})"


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
