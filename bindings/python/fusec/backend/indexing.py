"""Rules for gathers and scatters."""

import functools
import math
from collections.abc import Callable
from typing import Any

from .calls import RULES, Call, require, rule
from .promotion import Operand, Tensor
from .sizes import listed

_before = set(RULES)


def checked(call: Call, index: Any, size: Any) -> str:
    """Nothing waits for a GPU, so there a bad index must trip an assertion, as in eager mode."""
    if not call.on_gpu:
        return f"{index}"
    index = call.let("index", f"i64({index})")
    call.check(f"({index} >= 0) & ({index} < {size})", "index out of range")
    return f"clamp({index}, 0, {size} - 1)"


def _wrapped(index: Any, size: Any) -> str:
    return f"where({index} < 0, i64({index}) + {size}, i64({index}))"


def _product(sizes: list[Any]) -> int | str:
    if all(isinstance(size, int) for size in sizes):
        return int(math.prod(sizes))
    return f"({' * '.join(map(str, sizes))})"


def _at_least_vector(x: Tensor) -> Tensor:
    return x if x.rank else Tensor(lambda: f"{x}[None]", x.dtype, [1])


def _put(
    call: Call, x: Any, index: str, values: Any, axis: int, add: bool, how: str = "put"
) -> str:
    require(not add or call.result.dtype != "bool", "it adds bools")
    return f"{how}({x}, {index}, {values}, axis={axis}{', add=true' * add})"


@rule("embedding")
def embedding(call: Call, table: Tensor, index: Tensor, *_: Any) -> str:
    return f"take({table}, {checked(call, index, table.shape[0])})"


@rule("index_select.default")
def index_select(call: Call, x: Tensor, axis: int, index: Tensor) -> str:
    x = _at_least_vector(x)
    return call.shaped(f"take({x}, {checked(call, index, x.shape[axis])}, axis={axis})")


@rule("gather.default")
def gather(call: Call, x: Tensor, axis: int, index: Tensor, _: bool) -> str:
    x, index = map(_at_least_vector, (x, index))
    return call.shaped(f"take_along({x}, {checked(call, index, x.shape[axis])}, axis={axis})")


def _flat_index(call: Call, x: Tensor, index: Tensor) -> str:
    count = _product(x.shape)
    return checked(call, _wrapped(index, count), count)


RULES["take"] = lambda call, x, index: f"take(flatten({x}), {_flat_index(call, x, index)})"


@rule("put")
def put(call: Call, x: Tensor, index: Tensor, values: Tensor, add: bool) -> str:
    places = f"flatten({_flat_index(call, x, index)})"
    return call.shaped(_put(call, f"flatten({x})", places, f"flatten({values})", 0, add))


class _Subscript:
    """Advanced indexing, as one index into one axis of a view in which the indexed axes merge."""

    def __init__(self, call: Call, x: Tensor, indices: list[Tensor | None]) -> None:
        given = {axis: index for axis, index in enumerate(indices) if index}
        is_mask = any(index.dtype in ("bool", "u8") for index in given.values())
        require(not is_mask, "what it selects depends on the data")
        axes = list(given)
        others = [axis for axis in range(x.rank) if axis not in axes]
        # Axes that are apart come first in the result.
        self.axis = axes[0] if axes[-1] - axes[0] < len(axes) else 0
        self._order = [*others[: self.axis], *axes, *others[self.axis :]]
        self._shape = [x.shape[axis] for axis in self._order]
        self._is_merged = len(axes) > 1
        self.table = f"{x}"
        places = {axis: call.let("index", _wrapped(given[axis], x.shape[axis])) for axis in axes}
        index = places[axes[0]]
        if self._is_merged:
            last = self.axis + len(axes) - 1
            self.table = f"flatten(permute({x}, {self._order}), {self.axis}, {last})"
            for axis in axes[1:]:
                index = f"({index} * {x.shape[axis]} + {places[axis]})"
            inside = " & ".join(f"({i} >= 0) & ({i} < {x.shape[a]})" for a, i in places.items())
            index = f"where({inside}, {index}, -1)"
        self.index = checked(call, index, _product([x.shape[axis] for axis in axes]))

    def unmerged(self, table: str) -> str:
        if not self._is_merged:
            return table
        inverse = [self._order.index(axis) for axis in range(len(self._order))]
        return f"permute(reshape({table}, {listed(self._shape)}), {inverse})"


@rule("index.Tensor _unsafe_index")
def index(call: Call, x: Tensor, indices: list[Tensor | None]) -> str:
    at = _Subscript(call, x, indices)
    return f"take({at.table}, {at.index}, axis={at.axis})"


@rule("index_put.default _unsafe_index_put")
def index_put(call: Call, x: Tensor, indices: list[Any], values: Tensor, add: bool) -> str:
    *skipped, mask = indices
    if mask and mask.dtype == "bool" and not any(skipped) and set(values.shape) <= {1}:
        value = f"reshape({call.converted(values)}, [])"
        spread = f"{mask}[...{', None' * (x.rank - len(skipped) - mask.rank)}]"
        return f"where({spread}, {f'{x} + ' * add}{value}, {x})"
    at = _Subscript(call, x, indices)
    return at.unmerged(_put(call, at.table, at.index, values, at.axis, add))


def _put_slices(call: Call, x: Tensor, axis: int, index: Any, values: Any, add: bool) -> str:
    x = _at_least_vector(x)
    text = _put(call, x, checked(call, f"flatten({index})", x.shape[axis]), values, axis, add)
    return text if call.result.rank else call.shaped(text)


RULES["index_copy.default"] = functools.partial(_put_slices, add=False)


@rule("index_add.default")
def index_add(call: Call, x: Tensor, axis: int, index: Tensor, values: Any, alpha: Any) -> str:
    terms = values if alpha == 1 else f"{values} * {call.operand(alpha)}"
    return _put_slices(call, x, axis, index, terms, add=True)


@rule("index_fill.int_Scalar index_fill.int_Tensor")
def index_fill(call: Call, x: Tensor, axis: int, index: Tensor, value: Operand) -> str:
    places = _wrapped(index, _at_least_vector(x).shape[axis])
    return _put_slices(call, x, axis, places, call.converted(value), add=False)


def _scatter(call: Call, x: Tensor, axis: int, index: Tensor, source: Operand, add: bool) -> str:
    x, index = map(_at_least_vector, (x, index))
    values = call.converted(source)
    if isinstance(source, Tensor) and source.rank and source.shape != index.shape:
        values += listed(f":{size}" for size in index.shape)
    text = _put(call, x, checked(call, index, x.shape[axis]), values, axis, add, "put_along")
    return text if call.result.rank else call.shaped(text)


rule("scatter.src scatter.value")(functools.partial(_scatter, add=False))
RULES["scatter_add.default"] = functools.partial(_scatter, add=True)


@rule("scatter.reduce scatter.value_reduce")
def scatter_with(call: Call, x: Tensor, axis: int, index: Tensor, source: Any, how: str) -> str:
    require(how == "add", "a put can only replace or add")
    return _scatter(call, x, axis, index, source, add=True)


def _reduced_into(put: Callable[..., str]) -> Callable[..., str]:
    def translate(
        call: Call, x: Tensor, axis: int, index: Tensor, source: Tensor, *rest: Any
    ) -> str:
        how, includes_self = rest
        require(how in ("sum", "mean"), "a put can only replace or add")

        def tensor(word: str, text: str) -> Tensor:
            name = call.let(word, text)
            return Tensor(lambda: name, x.dtype, x.shape)

        start = x if includes_self else tensor("cleared", put(call, x, axis, index, 0, False))
        total = put(call, start, axis, index, source, True)
        if how == "sum":
            return total
        own = tensor("own", call.spread(call.converted(includes_self)))
        count = f"maximum({put(call, own, axis, index, 1, True)}, 1)"
        return f"{total} {'/' if x.is_float else '//'} {count}"

    return translate


RULES["scatter_reduce.two"] = _reduced_into(_scatter)
RULES["index_reduce"] = _reduced_into(_put_slices)


def _turns(call: Call, mask: Tensor, shape: list[Any]) -> tuple[str, str]:
    """The mask, flattened, and how many of its elements are true before each."""
    flat = call.let("mask", f"flatten(broadcast({mask}, {listed(shape)}))")
    return flat, f"(cumsum({flat}) - 1)"


@rule("masked_scatter")
def masked_scatter(call: Call, x: Tensor, mask: Tensor, source: Tensor) -> str:
    flat, turns = _turns(call, mask, call.result.shape)
    places = checked(call, f"where({flat}, {turns}, 0)", _product(source.shape))
    return f"where({mask}, {call.shaped(f'take(flatten({source}), {places})')}, {x})"


@rule("masked_scatter_backward")
def masked_scatter_backward(call: Call, dy: Tensor, mask: Tensor, _: Any) -> str:
    flat, turns = _turns(call, mask, dy.shape)
    count = _product(call.result.shape)
    blank = f"broadcast({call.converted(0)}, [{count} + 1])"
    return call.shaped(f"put({blank}, where({flat}, {turns}, {count}), flatten({dy}))[:{count}]")


INDEXING = frozenset(RULES) - _before
