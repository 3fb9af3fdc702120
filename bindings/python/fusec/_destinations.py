"""`out=`: results that go into the caller's arrays."""

import itertools
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from . import _native
from ._arrays import NAMES, Arrays, Memory
from ._errors import UsageError

Output = tuple[str, int, tuple[int, ...]]
"""A name, a dtype and a shape."""


def refuse_type(name: str, found: tuple[object, Any], wanted: tuple[object, Any]) -> UsageError:
    has, needs = (f"{dtype}{list(shape)}" for dtype, shape in (found, wanted))
    return UsageError(f"the destination of '{name}' is {has}, but this call's result is {needs}")


def _check(arrays: Arrays, output: Output, destination: Any) -> tuple[Memory, bool]:
    name, dtype, shape = output
    try:
        found, memory, is_plain = arrays.destination(destination)
        if 0 not in memory.shape and any(
            size > 1 and stride == 0
            for size, stride in zip(memory.shape, memory.strides, strict=True)
        ):
            raise UsageError("is expanded, so its elements share memory")
    except UsageError as error:
        raise UsageError(f"the destination of '{name}' {error}") from None
    if (found, memory.shape) != (dtype, shape):
        raise refuse_type(name, (NAMES[found], memory.shape), (NAMES[dtype], shape))
    return memory, is_plain


def _refuse_shared_memory(memories: dict[str, Memory]) -> None:
    """Slices of one array may interleave. NumPy decides that from the addresses alone."""
    import numpy

    def stand_in(memory: Memory) -> Any:
        layout = {
            "version": 3,
            "shape": memory.shape,
            "strides": memory.strides,
            "typestr": f"=u{memory.itemsize}",
            "data": (memory.address, True),
        }
        return numpy.asarray(SimpleNamespace(__array_interface__=layout))

    arrays = {name: stand_in(each) for name, each in memories.items() if 0 not in each.shape}
    for one, other in itertools.combinations(arrays, 2):
        if numpy.shares_memory(arrays[one], arrays[other]):
            raise UsageError(f"the destinations of '{one}' and '{other}' overlap")


def run_into(
    arrays: Arrays,
    outputs: Sequence[Output],
    destinations: Sequence[Any],
    context: "_native.Context",
    inputs: list[object],
    stream: int | None,
) -> list[Any]:
    """An output whose destination is None gets a new array.

    A result goes through a new array too if libfusec cannot write it where it is wanted.
    """
    memories, results = {}, []
    for output, destination in zip(outputs, destinations, strict=True):
        name, dtype, shape = output
        is_plain = False
        if destination is not None:
            memories[name], is_plain = _check(arrays, output, destination)
        results.append(destination if is_plain else arrays.empty(shape, dtype))
    pairs = list(zip(results, destinations, strict=True))
    if any(wanted is not None and result is not wanted for result, wanted in pairs):
        _refuse_shared_memory(memories)
    arrays.mark_changed([each for each in destinations if each is not None])
    try:
        operands = [(arrays.lend if each is to else arrays.address)(each) for each, to in pairs]
        _native.run(context, inputs + operands, stream, arrays.workspace)
    except UsageError:
        # An overlap is refused before anything runs. Any other refusal comes again.
        _refuse_shared_memory(memories)
        results = [arrays.empty(shape, dtype) for _, dtype, shape in outputs]
        _native.run(context, [*inputs, *map(arrays.address, results)], stream, arrays.workspace)
    for index, destination in enumerate(destinations):
        if destination is not None and results[index] is not destination:
            arrays.copy(destination, results[index])
            results[index] = destination
    return results
