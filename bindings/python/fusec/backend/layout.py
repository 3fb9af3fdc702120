"""The order in which a tensor's axes lie in memory.

A program declares a transposed, channels-last or expanded tensor as the dense one under it, and
starts with the views that lead back, so that a call has nothing to bind. libfusec reads a tensor
with gaps from its strides.
"""

import math
from dataclasses import dataclass

import torch

from .sizes import hint, is_one


@dataclass(frozen=True)
class Layout:
    order: tuple[int, ...]
    """The axes, from the outermost in memory to the innermost."""
    repeated: tuple[int, ...]
    """Those of stride 0, of which memory holds one element."""
    is_dense: bool

    @property
    def is_permuted(self) -> bool:
        return self.order != tuple(range(len(self.order)))

    @property
    def inverse(self) -> list[int]:
        return [self.order.index(axis) for axis in range(len(self.order))]


def layout_of(tensor: torch.Tensor) -> Layout:
    sizes = [hint(size) for size in tensor.shape]
    strides = [hint(stride) for stride in tensor.stride()]
    if 0 in sizes:
        return Layout(tuple(range(tensor.ndim)), (), is_dense=True)
    long = [axis for axis, size in enumerate(tensor.shape) if not is_one(size)]
    repeated = tuple(axis for axis in long if strides[axis] == 0)
    stored = [axis for axis in long if strides[axis] != 0]
    # An axis that holds one element can go anywhere, so it stays where it is.
    by_stride = iter(sorted(stored, key=lambda axis: -strides[axis]))
    order = tuple(next(by_stride) if axis in stored else axis for axis in range(tensor.ndim))
    sizes = [sizes[axis] if axis in stored else 1 for axis in order]
    strides = [strides[axis] for axis in order]
    is_dense = all(n == 1 or strides[i] == math.prod(sizes[i + 1 :]) for i, n in enumerate(sizes))
    return Layout(order, repeated, is_dense)


def size_in_bytes(tensor: torch.Tensor) -> int:
    """At its traced sizes. An element that an axis repeats counts once."""
    sizes = zip(tensor.shape, tensor.stride(), strict=True)
    return tensor.element_size() * math.prod(hint(size) for size, step in sizes if hint(step))


def laid_out(traced: torch.Tensor, layout: Layout) -> torch.Tensor:
    """A fake tensor like that one, but dense, with its axes in that order."""
    with traced.fake_mode:  # type: ignore[attr-defined]
        return traced.new_empty([traced.shape[a] for a in layout.order]).permute(layout.inverse)
