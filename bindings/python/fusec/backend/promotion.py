"""Conversions as eager mode makes them, which are not always the language's.

PyTorch converts an operator's operands to their promoted dtype before it computes, so on bf16
`x + 0.1` adds 0.10009765625. The language would add the f32 0.1, so rules convert explicitly.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

DTYPES = {
    torch.bool: "bool",
    torch.int8: "i8",
    torch.uint8: "u8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
}
_TORCH_DTYPES = {name: dtype for dtype, name in DTYPES.items()}
HALVES = ("f16", "bf16")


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


Operand = Tensor | bool | int | float | str
"""A string is a number that is known only at run time. A plain one is an integer."""


class Real(str):
    """A float that is known only at run time."""


def promoted(a: Operand, b: Operand) -> str:
    """It depends on the default dtype, where an integer tensor meets a float."""

    def stand_in(value: Operand) -> Any:
        if isinstance(value, Tensor):
            return torch.empty([0] * value.rank, dtype=_TORCH_DTYPES[value.dtype], device="meta")
        return 0.0 if isinstance(value, Real) else 0 if isinstance(value, str) else value

    return DTYPES[torch.result_type(stand_in(a), stand_in(b))]


def as_operand(value: Operand, dtype: str) -> Operand:
    """With the value that it has in the dtype. A number stays a number."""
    if isinstance(value, Tensor | str):
        shape = value.shape if isinstance(value, Tensor) else []
        return Tensor(lambda: cast(value, dtype), dtype, shape)
    if dtype in ("f32", "f64"):
        return value
    with _disable_current_modes():
        exact = torch.int64 if isinstance(value, int) and value < 2**63 else torch.float64
        number = torch.tensor(value, dtype=exact, device="cpu").to(_TORCH_DTYPES[dtype]).item()
    return value if dtype in HALVES and number == value else number


def cast(value: Operand, dtype: str) -> str:
    """The text of a value, converted to the dtype."""
    if not isinstance(value, Tensor | str):
        return f"{dtype}({as_operand(value, dtype)})"
    source = (
        value.dtype if isinstance(value, Tensor) else "f64" if isinstance(value, Real) else "i64"
    )
    if isinstance(value, Tensor) and source == dtype:
        return f"{value}"
    # PyTorch reaches 16 bits by way of f32, so it may round twice.
    if dtype in HALVES and source in ("i32", "i64", "f64"):
        return f"{dtype}(f32({value}))"
    # It wraps where the language saturates, and programs rely on that for narrow integers.
    if dtype in ("i8", "u8", "i16") and "f" in source:
        return f"{dtype}(i32({value}))"
    return f"{dtype}({value})"
