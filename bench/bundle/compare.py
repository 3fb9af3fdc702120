"""Holds every element of a result to PyTorch's in f64."""

import sys
from collections.abc import Sequence

import torch
from torch import Tensor

from .scheduler import Failure

# Well above what reordering a sum in f32 does, and below one rounding to 16 bits or to TF32.
LEAST_ALLOWED = 1e-4
MOST_ALLOWED = 0.25


def errors_of(got: Tensor, exact: Tensor) -> Tensor:
    """Relative to each element plus a typical one, since terms of that size may have cancelled."""
    typical = exact.square().mean().sqrt().clamp(min=1e-30)
    return (got.double() - exact).abs_().div_(exact.abs().add_(typical))


class Reference:
    """Made from PyTorch's results in f64 and in the program's own dtypes.

    Roundings on the way add up, so a result may err by three times as much as PyTorch's own does.
    That is capped, so that a fault in PyTorch's cannot excuse one in fusec's.
    Integers must be equal.
    """

    def __init__(
        self, names: Sequence[str], exact: Sequence[Tensor], own: Sequence[Tensor]
    ) -> None:
        self._outputs = []
        for name, wide, narrow in zip(names, exact, own, strict=True):
            allowed = sys.float_info.min
            if narrow.is_floating_point():
                least = max(LEAST_ALLOWED, torch.finfo(narrow.dtype).eps)
                allowed = max(least, 3 * errors_of(narrow, wide).max().item())
                allowed = min(allowed, 16 * least, MOST_ALLOWED)
            self._outputs.append((name, narrow.dtype, wide.double(), allowed))

    def judge(self, whose: str, results: Sequence[Tensor]) -> float:
        """Returns the largest share of its allowed error that any element used."""
        shares = []
        for (name, dtype, exact, allowed), got in zip(self._outputs, results, strict=True):
            if (got.dtype, got.shape) != (dtype, exact.shape):
                found, wanted = (got.dtype, *got.shape), (dtype, *exact.shape)
                raise Failure(f"{whose}: '{name}' is {found}, not {wanted}")
            errors = errors_of(got, exact).flatten()
            wrong = ~(errors <= allowed)
            if wrong.any():
                first = int(wrong.byte().argmax())
                raise Failure(
                    f"{whose}: {int(wrong.sum())} of the {len(wrong)} elements of '{name}' are "
                    f"wrong; element {first} is {got.double().flatten()[first]:.9g}, "
                    f"not {exact.flatten()[first]:.9g}"
                )
            shares.append(errors.max().item() / allowed)
        return float(max(shares))


def require_equal(what: str, got: Tensor, wanted: Tensor) -> None:
    """For data whose sums are exact in any order."""
    if got.dtype != wanted.dtype or not torch.equal(got, wanted):
        raise Failure(f"{what} differs from PyTorch's")
