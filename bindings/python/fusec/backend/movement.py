"""Rules for the operators that compute nothing: views, copies and constants."""

import sys
from typing import Any

from .calls import RULES, Call, require, rule
from .promotion import Tensor
from .sizes import listed

_before = set(RULES)

rule("alias detach prims.view_of")(lambda call, x: f"{x}")
RULES["expand"] = lambda call, x, *_: call.spread(x)
RULES["permute"] = lambda call, x, axes: f"permute({x}, {listed(axes)})"
RULES["transpose"] = lambda call, x, a, b: f"transpose({x}, {a}, {b})"
RULES["t"] = lambda call, x: f"transpose({x})" if x.rank == 2 else f"{x}"


@rule("view.default _unsafe_view _reshape_alias squeeze unsqueeze prims.squeeze prims.split_dim")
def reshape(call: Call, x: Tensor, *_: Any) -> str:
    return call.shaped(x)


def subscript(x: Any, axis: int, text: object) -> str:
    return f"{x}[{':, ' * (axis if axis >= 0 else axis + x.rank)}{text}]"


@rule("select.int")
def select(call: Call, x: Tensor, axis: int, index: int) -> str:
    return subscript(x, axis, index)


@rule("slice.Tensor")
def cut(call: Call, x: Tensor, axis: int, start: Any, stop: Any, step: int) -> str:
    stop = "" if stop in (None, sys.maxsize) else stop
    return subscript(x, axis, f"{start or ''}:{stop}{f':{step}' * (step != 1)}")


@rule("split.Tensor split_with_sizes unsafe_split.Tensor")
def split(call: Call, x: Tensor, _: Any, axis: int) -> list[str]:
    edges: list[Any] = [0]
    for piece in filter(None, call.results):
        size = piece.shape[axis]
        known = isinstance(size, int) and isinstance(edges[-1], int)
        edges.append(edges[-1] + size if known else f"{edges[-1]} + {size}")
    return [subscript(x, axis, f"{edges[i]}:{edges[i + 1]}") for i in range(len(edges) - 1)]


@rule("unbind.int")
def unbind(call: Call, x: Tensor, axis: int) -> list[str]:
    return [subscript(x, axis, index) for index in range(len(call.results))]


@rule("prims.broadcast_in_dim")
def broadcast_in_dim(call: Call, x: Tensor, _: Any, axes: list[int]) -> str:
    sizes = dict(zip(axes, x.shape, strict=True))
    return call.spread(f"reshape({x}, {listed(sizes.get(a, 1) for a in range(call.result.rank))})")


@rule("diagonal.default")
def diagonal(call: Call, x: Tensor, offset: int, a: int, b: int) -> str:
    a, b, length = a % x.rank, b % x.rank, call.result.shape[-1]
    require(isinstance(length, int) and length, "its length is dynamic or 0")
    order = [*(axis for axis in range(x.rank) if axis not in (a, b)), a, b]
    square = ", ".join(f"{at}:{at} + {length}" for at in (max(-offset, 0), max(offset, 0)))
    return f"flatten(permute({x}, {order})[..., {square}], -2)[..., ::{length} + 1]"


RULES["unfold"] = lambda call, x, axis, size, step: f"windows({x}, {size}, {axis}, {step})"

VIEWS = frozenset(RULES) - _before
"""Free in PyTorch and in fusec, so each region repeats those that it needs."""


@rule("cat.default")
def concatenate(call: Call, pieces: list[Tensor], axis: int) -> str:
    kept = [call.converted(piece) for piece in pieces if 0 not in piece.shape]
    return f"concat({listed(kept)}, axis={axis})"


@rule("stack.default")
def stack(call: Call, pieces: list[Tensor], axis: int) -> str:
    return f"stack({listed(map(call.converted, pieces))}, axis={axis})"


RULES["flip"] = lambda call, x, axes: f"flip({x}, {listed(axes)})" if x.rank and axes else f"{x}"
RULES["prims.rev"] = RULES["flip"]


@rule("roll")
def roll(call: Call, x: Tensor, shifts: list[Any], axes: list[int]) -> str:
    return f"roll({x}, {listed(shifts)}, {listed(axes)})" if axes else f"roll({x}, {shifts[0]})"


@rule("full.default full_like fill.Scalar fill.Tensor")
def full(call: Call, _: Any, value: Any, *__: Any) -> str:
    return call.spread(call.converted(value))


RULES["new_full"] = lambda call, _, shape, value, *__: full(call, shape, value)
RULES["scalar_tensor"] = lambda call, value, *_: call.converted(value)
rule("zeros.default zeros_like new_zeros _efficientzerotensor")(lambda call, *_: call.zeros())
# Only inside a decomposition, which then writes every element.
rule("empty.memory_format empty_like new_empty empty_strided")(lambda call, *_: call.zeros())
rule("ones.default ones_like new_ones")(lambda call, *_: full(call, None, 1))


def _counting(call: Call, start: Any = 0, step: Any = 1) -> str:
    count = f"iota({call.result.shape[0]})"
    if isinstance(start, float) or isinstance(step, float):
        require(call.result.is_float, "it counts in integers from a float")
        count = f"f64({count})"
    if (start, step) != (0, 1):
        count = f"{start} + {count} * {step}"
    return call.converted(count)


RULES["arange.default"] = lambda call, *_: _counting(call)
RULES["arange.start"] = lambda call, start, *_: _counting(call, start)
RULES["arange.start_step"] = lambda call, start, _, step, *__: _counting(call, start, step)
RULES["prims.iota"] = lambda call, _, start, step, *__: _counting(call, start, step)

COPIES = (frozenset(RULES) - _before - VIEWS) | {
    "clone",
    "lift_fresh_copy",
    "copy.default",
    "copy_",
}
"""Alone, one of these gains nothing from a kernel of its own."""

RULES["tril"] = lambda call, x, shift: _triangle(x, "<=", shift)
RULES["triu"] = lambda call, x, shift: _triangle(x, ">=", shift)


def _triangle(x: Tensor, sign: str, shift: int) -> str:
    diagonal = f"iota({x.shape[-1]}) - iota({x.shape[-2]})[:, None]"
    return f"where({diagonal} {sign} {shift}, {x}, {x.dtype}(0))"
