"""Rules for pooling, as reductions over windows, and for its gradients."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from .calls import Call, require, rule
from .padding import padded
from .promotion import Tensor
from .sizes import listed

# Up to this many, each element of a window is written out.
SMALL_WINDOW = 16


@dataclass(frozen=True)
class Axis:
    """How `count` windows lie along `length` elements."""

    length: int
    count: int
    size: int
    step: int | None
    """None if they are spread evenly, and so differ in size."""
    margin: int = 0
    dilation: int = 1

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    @property
    def overhang(self) -> int:
        """How far the last window reaches past the end."""
        return (self.count - 1) * (self.step or 0) + self.span - self.margin - self.length

    def bounds(self) -> tuple[str, str]:
        turn = f"iota({self.count})"
        if self.step:
            start = f"({turn} * {self.step} - {self.margin})"
            return start, f"({start} + {self.span})"
        end = f"((({turn} + 1) * {self.length} + {self.count - 1}) // {self.count})"
        return f"({turn} * {self.length} // {self.count})", end


class Pool:
    """The windows over the last few axes of an image."""

    def __init__(self, call: Call, shape: list[Any], axes: list[Axis]) -> None:
        self.call, self.axes = call, axes
        self.rank, self.batch = len(axes), shape[: -len(axes)]
        self.within = listed(range(-self.rank, 0))
        """The axes that `windows` adds."""
        self.is_small = all(axis.step for axis in axes) and self.volume <= SMALL_WINDOW

    @property
    def volume(self) -> int:
        return math.prod(axis.size for axis in self.axes)

    def windows(self, x: str, filling: str) -> str:
        for axis in self.axes:
            # Each turn adds an axis at the end, so the next one comes to the same place.
            at = -self.rank
            if axis.step:
                x = f"pad({x}, {axis.margin}, {axis.overhang}, {at}, {filling})"
                x = f"windows({x}, {axis.span}, {at}, {axis.step})"
                x += f"[..., ::{axis.dilation}]" * (axis.dilation > 1)
            else:
                start, end = (f"{bound}[:, None]" for bound in axis.bounds())
                places = f"({start} + iota({axis.size}))"
                x = f"take({x}, where({places} < {end}, {places}, -1), {filling}, axis={at})"
                for swap in range(at, -1):
                    x = f"transpose({x}, {swap}, {swap + 1})"
        return self.call.let("windows", x)

    def positions(self) -> str:
        """Of each element of each window in the flattened image, or -1 outside it."""
        lengths = [axis.length for axis in self.axes]
        require(math.prod(lengths) < 2**30, "the image is too large for 32-bit positions")
        outside, flat = [], "0"
        for at, axis in enumerate(self.axes):
            start, end = axis.bounds()
            shape = [1] * 2 * self.rank
            shape[at], shape[at + self.rank] = axis.count, axis.size
            places = f"({start}[:, None] + iota({axis.size}) * {axis.dilation})"
            is_out = f"({places} < 0) | ({places} >= minimum({end}, {axis.length})[:, None])"
            outside.append(f"reshape({is_out}, {shape})")
            flat = f"({flat} * {axis.length} + reshape(i32({places}), {shape}))"
        return self.call.let("positions", f"where({' | '.join(outside)}, -1, {flat})")

    def populations(self, counts_margins: bool) -> str:
        factors = []
        for at, axis in enumerate(self.axes):
            start, end = axis.bounds()
            extra = axis.margin * counts_margins
            count = f"(minimum({end}, {axis.length + extra}) - maximum({start}, {-extra}))"
            factors.append(f"i32({count})[:{', None' * (self.rank - 1 - at)}]")
        return f"({' * '.join(factors)})"


def _sides(image: Tensor, pooled: Tensor, rank: int) -> list[tuple[Any, Any]]:
    sides = list(zip(image.shape[-rank:], pooled.shape[-rank:], strict=True))
    require(all(isinstance(n, int) for side in sides for n in side), "the image's size is dynamic")
    return sides


def _regular(call: Call, image: Tensor, pooled: Tensor, size: Any, step: Any, *rest: Any) -> Pool:
    rank = _rank(call)
    settings = [list(each) * (rank // len(each)) for each in (size, step or size, *rest)]
    require(all(isinstance(n, int) for each in settings for n in each), "its window is dynamic")
    rows = zip(_sides(image, pooled, rank), *settings, strict=True)
    return Pool(call, image.shape, [Axis(*side, *how) for side, *how in rows])


def _adaptive(call: Call, image: Tensor, pooled: Tensor) -> Pool:
    axes = []
    for length, count in _sides(image, pooled, _rank(call)):
        require(length and count, "it is empty")
        size = max(-((i + 1) * -length // count) - i * length // count for i in range(count))
        axes.append(Axis(length, count, size, None if length % count else size))
    return Pool(call, image.shape, axes)


def _rank(call: Call) -> int:
    return 3 if "3d" in call.name else 2


def _average(pool: Pool, x: Tensor, divisor: Any) -> str:
    total = pool.call.let("total", f"sum({pool.windows(pool.call.wide(x), '0')}, {pool.within})")
    if x.is_float:
        return f"{total} / {divisor}"
    return f"({total} - fmod({total}, {divisor})) // {divisor}"


def _average_backward(pool: Pool, dy: Tensor, divisor: Any) -> str:
    """Axis by axis, which keeps the rank low and spreads each gradient in fewer steps."""
    call, gradient = pool.call, f"{pool.call.wide(dy)} / {divisor}"

    def totals(x: str) -> str:
        for at, axis in enumerate(pool.axes, -pool.rank):
            single = Pool(call, [], [axis]).windows(f"transpose({x}, {at}, -1)", "0")
            x = f"transpose(sum({single}, -1), {at}, -1)"
        return x

    return call.adjoint(totals, gradient)


@rule("avg_pool2d.default avg_pool3d.default")
def average_pool(call: Call, x: Tensor, *options: Any) -> str:
    pool = _regular(call, x, call.result, *options[:3])
    return _average(pool, x, options[5] or pool.populations(options[4]))


@rule("avg_pool2d_backward.default avg_pool3d_backward.default")
def average_pool_backward(call: Call, dy: Tensor, x: Tensor, *options: Any) -> str:
    pool = _regular(call, x, dy, *options[:3])
    return _average_backward(pool, dy, options[5] or pool.populations(options[4]))


@rule("_adaptive_avg_pool2d _adaptive_avg_pool3d")
def adaptive_average_pool(call: Call, x: Tensor, _: Any) -> str:
    pool = _adaptive(call, x, call.result)
    return _average(pool, x, pool.populations(False))


@rule("_adaptive_avg_pool2d_backward _adaptive_avg_pool3d_backward")
def adaptive_average_pool_backward(call: Call, dy: Tensor, x: Tensor) -> str:
    pool = _adaptive(call, x, dy)
    return _average_backward(pool, dy, pool.populations(False))


def _largest(pool: Pool, x: Tensor) -> tuple[str, str]:
    """As in PyTorch, the first of equals wins, and the last NaN."""
    call = pool.call
    if x.is_float and pool.is_small and pool.rank == 2 and all(a.dilation == 1 for a in pool.axes):
        return _largest_of_few(pool, x)
    lowest = "-inf" if x.is_float else f"torch.iinfo({x.dtype}).min"
    values, positions = pool.windows(f"{x}", lowest), pool.positions()
    best = call.let("best", f"max({values}, axis={pool.within})")
    wins = f"({values} == {best}[...{', None' * pool.rank}]) & ({positions} >= 0)"
    index = f"min(where({wins}, {positions}, {2**30}), axis={pool.within})"
    if x.is_float:
        last = f"max(where(isnan({values}), {positions}, -1), axis={pool.within})"
        index = f"where(isnan({best}), {last}, {index})"
    return best, f"i64({index})"


def _largest_of_few(pool: Pool, x: Tensor) -> tuple[str, str]:
    """A choice among strided slices, which takes one pass."""
    call, (down, across) = pool.call, pool.axes
    require(down.length * across.length < 2**30, "the image is too large for 32-bit positions")
    text, shape = f"{x}", list(x.shape)
    for at, axis in enumerate(pool.axes, -2):
        after = max(axis.overhang, 0)
        text = padded(text, shape, at, axis.margin, after, f"{x.dtype}(-inf)")
        shape[at] = axis.margin + axis.length + after
    image = call.let("padded", text)
    rows = call.let("rows", f"{down.bounds()[0]}[:, None]")
    columns = call.let("columns", across.bounds()[0])
    width = across.length
    corner = call.let("corner", f"i32({rows} * {width} + {columns})")

    best = f"{x.dtype}(-inf)"
    index = call.let("index", f"i32(maximum({rows}, 0) * {width} + maximum({columns}, 0))")
    for i, j in itertools.product(range(down.size), range(across.size)):
        where = ", ".join(
            f"{first}:{first + (axis.count - 1) * (axis.step or 0) + 1}:{axis.step}"
            for first, axis in ((i, down), (j, across))
        )
        value = call.let("value", f"{image}[..., {where}]")
        wins = call.let("wins", f"({value} > {best}) | isnan({value})")
        index = call.let("index", f"where({wins}, {corner} + {i * width + j}, {index})")
        best = call.let("best", f"where({wins}, {value}, {best})")
    return best, f"i64({index})"


@rule("max_pool2d_with_indices.default max_pool3d_with_indices.default")
def max_pool(call: Call, x: Tensor, *options: Any) -> Any:
    return _largest(_regular(call, x, call.result, *options[:4]), x)


@rule("adaptive_max_pool2d.default adaptive_max_pool3d.default")
def adaptive_max_pool(call: Call, x: Tensor, _: Any) -> Any:
    return _largest(_adaptive(call, x, call.result), x)


@rule(
    "max_pool3d_with_indices_backward.default "
    "adaptive_max_pool2d_backward.default adaptive_max_pool3d_backward.default"
)
def to_winners(call: Call, dy: Tensor, _: Tensor, *options: Any) -> str:
    blank, index, terms = (f"flatten({x}, {-_rank(call)})" for x in (call.zeros(), options[-1], dy))
    return call.shaped(f"put_along({blank}, {index}, {terms}, add=true)")


@rule("max_pool2d_with_indices_backward.default")
def max_pool_backward(call: Call, dy: Tensor, x: Tensor, *options: Any) -> Any:
    """For a small window, each element collects from the few windows that hold it.

    Elements that lie a step apart collect alike, so each such class is a sum of shifted images.
    """
    pool = _regular(call, x, dy, *options[:4])
    down, across = pool.axes
    if not (pool.is_small and down.step and across.step and down.length * across.length < 2**30):
        return to_winners(call, dy, x, *options)
    corner = f"{down.bounds()[0]}[:, None] * {across.length} + {across.bounds()[0]}"
    winner = call.let("winner", f"i32({options[-1]}) - i32({corner})")
    steps = down.step, across.step
    counts = [-(-axis.length // step) for axis, step in zip(pool.axes, steps, strict=True)]
    classes: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for i, j in itertools.product(*(range(0, axis.span, axis.dilation) for axis in pool.axes)):
        term = f"where({winner} == {i * across.length + j}, {call.wide(dy)}, 0)"
        places = [divmod(i - down.margin, steps[0]), divmod(j - across.margin, steps[1])]
        for at, (shift, _) in enumerate(places):
            term = f"pad({term}, {shift}, {counts[at] - pool.axes[at].count - shift}, {at - 2})"
        classes[places[0][1], places[1][1]].append(term)
    blank = f"broadcast({call.converted(0)}, {listed([*x.shape[:-2], *counts])})"
    rows = [
        f"stack({listed(' + '.join(classes[a, b]) or blank for b in range(steps[1]))}, -1)"
        for a in range(steps[0])
    ]
    whole = f"flatten(flatten(stack({listed(rows)}, -3), -2), -3, -2)"
    return f"{whole}[..., :{down.length}, :{across.length}]"
