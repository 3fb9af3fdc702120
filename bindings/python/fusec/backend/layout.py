"""A strided tensor as a view of a dense one, which is the only kind that a program takes.

Transposed, channels-last, expanded and sliced tensors are all read where they lie: the program
declares the dense tensor under them, and starts with the views that lead back.
"""

import math
from dataclasses import dataclass

import torch

from .sizes import hint, is_one


@dataclass(frozen=True)
class Window:
    """Slices of a dense tensor, with the axes in the order of memory."""

    extents: tuple[int, ...]
    slices: tuple[slice, ...]
    strides: tuple[int, ...]
    offset: int

    def enclosing(self, tensor: torch.Tensor) -> torch.Tensor:
        """The dense tensor. PyTorch does not guard offsets, so it may take a copy after all."""
        count, start = math.prod(self.extents), tensor.storage_offset() - self.offset
        room = tensor.untyped_storage().nbytes() // tensor.element_size()
        axes = zip(tensor.shape, tensor.stride(), self.strides, strict=True)
        if 0 <= start <= room - count and all(n == 1 or a == b for n, a, b in axes):
            return tensor.as_strided((count,), (1,), start)
        dense = tensor.new_empty(self.extents)
        dense[self.slices] = tensor
        return dense


@dataclass(frozen=True)
class Layout:
    order: tuple[int, ...]
    """The axes, from the outermost in memory to the innermost."""
    repeated: tuple[int, ...]
    """Those of stride 0, of which memory holds one element."""
    is_dense: bool
    window: Window | None = None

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
    if all(n == 1 or strides[i] == math.prod(sizes[i + 1 :]) for i, n in enumerate(sizes)):
        return Layout(order, repeated, is_dense=True)
    figures = (*tensor.shape, *tensor.stride(), tensor.storage_offset())
    is_static = all(isinstance(figure, int) for figure in figures)
    window = _window(sizes, strides, int(tensor.storage_offset())) if is_static else None
    return Layout(order, repeated, is_dense=False, window=window)


def _window(sizes: list[int], strides: list[int], offset: int) -> Window | None:
    extents, slices = [1] * len(sizes), [slice(0, 1, 1)] * len(sizes)
    long = [axis for axis, size in enumerate(sizes) if size > 1]
    pitch, skipped = 1, 0
    for place in reversed(range(len(long))):
        axis = long[place]
        step = strides[axis] // pitch
        span = strides[long[place - 1]] if place else sizes[axis] * strides[axis]
        extent = span // pitch
        start = offset // pitch % (extent if place else step)
        stop = start + (sizes[axis] - 1) * step + 1
        if span % pitch or stop > extent:
            return None
        extents[axis], slices[axis] = extent, slice(start, stop, step)
        skipped += start * pitch
        pitch = span
    return Window(tuple(extents), tuple(slices), tuple(strides), skipped)
