"""Rules for the operators that set a tensor inside a larger one."""

from collections.abc import Callable
from typing import Any

from .calls import RULES, Call, require, rule
from .movement import subscript
from .promotion import Tensor
from .sizes import listed

_before = set(RULES)


def padded(x: str, shape: list[Any], axis: int, before: Any, after: Any, filling: str) -> str:
    axis %= len(shape)

    def margin(count: int | str) -> list[str]:
        sizes = listed([*shape[:axis], count, *shape[axis + 1 :]])
        return [f"broadcast({filling}, {sizes})"] if count else []

    pieces = [*margin(before), x, *margin(after)]
    return f"concat({listed(pieces)}, axis={axis})" if len(pieces) > 1 else x


def _inset(call: Call, around: str, piece: Tensor, axis: int, start: Any, step: Any = 1) -> str:
    """The piece in the place of a slice of `around`, which has the result's shape."""
    shape, axis = call.result.shape, axis % call.result.rank
    whole, length, start = shape[axis], piece.shape[axis], start or 0
    if length == whole:
        return call.converted(piece)
    if isinstance(start, int) and isinstance(whole, int):
        start = max(start + whole, 0) if start < 0 else min(start, whole)
    elif isinstance(start, int) and start < 0:
        start = f"({whole} - {-start})"
    if step != 1:
        offset = call.let("offset", f"iota({whole}) - {start}")
        inside = f"({offset} >= 0) & ({offset} % {step} == 0) & ({offset} < {length} * {step})"
        taken = f"take({call.converted(piece)}, {offset} // {step}, fill=0, axis={axis})"
        return f"where(({inside})[:{', None' * (len(shape) - 1 - axis)}], {taken}, {around})"
    is_known = isinstance(start, int) and isinstance(length, int)
    end = start + length if is_known else f"{start} + {length}"
    pieces = [subscript(around, axis, f":{start}")] if start else []
    pieces.append(call.converted(piece))
    pieces += [subscript(around, axis, f"{end}:")] if end != whole else []
    return f"concat({listed(pieces)}, axis={axis})"


@rule("slice_scatter")
def slice_scatter(call: Call, x: Tensor, piece: Tensor, axis: int, start: Any, *rest: Any) -> str:
    is_whole = piece.shape == x.shape
    return call.converted(piece) if is_whole else _inset(call, f"{x}", piece, axis, start, rest[1])


@rule("slice_backward")
def slice_backward(call: Call, dy: Tensor, _: Any, axis: int, start: Any, *rest: Any) -> str:
    return _inset(call, call.zeros(), dy, axis, start, rest[1])


@rule("select_backward")
def select_backward(call: Call, dy: Tensor, _: Any, axis: int, index: int) -> str:
    axis %= call.result.rank
    shape = [*dy.shape[:axis], 1, *dy.shape[axis:]]
    piece = Tensor(lambda: subscript(dy, axis, None), dy.dtype, shape)
    return _inset(call, call.zeros(), piece, axis, index)


def _on_diagonal(call: Call, around: str, diagonal: Tensor, offset: int, a: int, b: int) -> str:
    shape, rank = call.result.shape, call.result.rank
    a, b = a % rank, b % rank
    rows, columns = (f"iota({shape[axis]})[:{', None' * (rank - 1 - axis)}]" for axis in (a, b))
    by_row = f"take({call.converted(diagonal)}, iota({shape[a]}) + {min(offset, 0)}, 0, axis=-1)"
    order = [*(axis for axis in range(rank) if axis not in (a, b)), a, b]
    placed = f"permute({by_row}[..., None], {[order.index(axis) for axis in range(rank)]})"
    return f"where({rows} + {offset} == {columns}, {placed}, {around})"


RULES["diagonal_scatter"] = lambda call, x, *rest: _on_diagonal(call, f"{x}", *rest)
RULES["diagonal_backward"] = lambda call, dy, _, *rest: _on_diagonal(call, call.zeros(), dy, *rest)


def _by_axis(widths: list[Any]) -> list[tuple[int, Any, Any]]:
    return [(-1 - i, widths[2 * i], widths[2 * i + 1]) for i in range(len(widths) // 2)]


@rule("constant_pad_nd")
def constant_pad(call: Call, x: Tensor, widths: list[Any], value: Any) -> str:
    text = f"{x}"
    for axis, before, after in _by_axis(widths):
        if before or after:
            text = f"pad({text}, {before}, {after}, {axis}, {call.converted(value)})"
    return text


def _reflection(x: str, axis: int, count: int, is_before: bool) -> str:
    part = f"1:{count + 1}" if is_before else f"{-count - 1}:-1"
    return f"flip({subscript(x, axis, part)}, {axis})"


def _replication(x: str, axis: int, count: int, is_before: bool) -> str:
    return f"repeat_interleave({subscript(x, axis, ':1' if is_before else '-1:')}, {count}, {axis})"


def _register_border(name: str, border: Callable[[str, int, int, bool], str]) -> None:
    def forward(call: Call, x: Any, widths: list[Any]) -> str:
        require(all(isinstance(width, int) for width in widths), "its widths are dynamic")
        for axis, before, after in _by_axis(widths):
            axis %= call.result.rank
            pieces = [border(f"{x}", axis, before, True)] if before > 0 else []
            pieces += [f"{x}", *([border(f"{x}", axis, after, False)] if after > 0 else [])]
            whole = f"concat({listed(pieces)}, axis={axis})"
            if min(before, after) < 0:
                whole = subscript(whole, axis, f"{max(-before, 0)}:{min(after, 0) or ''}")
            x = call.let("padded", whole)
        return f"{x}"

    def backward(call: Call, dy: Tensor, _: Tensor, widths: list[Any]) -> str:
        return call.adjoint(lambda x: forward(call, x, widths), call.wide(dy))

    for rank in 1, 2, 3:
        RULES[f"{name}_pad{rank}d"], RULES[f"{name}_pad{rank}d_backward"] = forward, backward


_register_border("reflection", _reflection)
_register_border("replication", _replication)

PADDING = frozenset(RULES) - _before
