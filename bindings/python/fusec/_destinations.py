"""`out=`: results that go into the caller's arrays."""

import itertools
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, TypeVar

from . import _native
from ._arrays import NAMES, Arrays, Memory
from ._errors import UsageError

Output = tuple[str, int, tuple[int, ...]]
"""A name, a dtype and a shape."""
Key = TypeVar("Key")


def refuse_type(name: str, found: tuple[object, Any], wanted: tuple[object, Any]) -> UsageError:
    has, needs = (f"{dtype}{list(shape)}" for dtype, shape in (found, wanted))
    return UsageError(f"the destination of '{name}' is {has}, but this call's result is {needs}")


def refuse_overlap(one: str, other: str) -> UsageError:
    if one == other:
        return UsageError(f"the destination of '{one}' has elements that share memory")
    return UsageError(f"the destinations of '{one}' and '{other}' overlap")


def _check(arrays: Arrays, output: Output, destination: Any) -> tuple[Memory, bool]:
    name, dtype, shape = output
    try:
        found, memory, is_plain = arrays.destination(destination)
    except UsageError as error:
        raise UsageError(f"the destination of '{name}' {error}") from None
    if (found, memory.shape) != (dtype, shape):
        raise refuse_type(name, (NAMES[found], memory.shape), (NAMES[dtype], shape))
    return memory, is_plain


def find_overlap(memories: Mapping[Key, Memory]) -> tuple[Key, Key] | None:
    """Two that share memory, or the same one twice if its own elements do.

    Slices of one array may interleave. NumPy decides that from the addresses alone.
    """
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

    arrays = {key: stand_in(each) for key, each in memories.items() if 0 not in each.shape}
    for key, array in arrays.items():
        # Two elements that meet can be moved together, until one is first along the first axis
        # where they differ.
        for rest in (array[(0,) * axis] for axis in range(array.ndim)):
            if numpy.shares_memory(rest[:1], rest[1:]):
                return key, key
    for one, other in itertools.combinations(arrays, 2):
        if numpy.shares_memory(arrays[one], arrays[other]):
            return one, other
    return None


def _refuse_shared_memory(memories: dict[str, Memory]) -> None:
    if names := find_overlap(memories):
        raise refuse_overlap(*names) from None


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
    written = [to for result, to in pairs if result is to]
    try:
        operands = [(arrays.lend if each is to else arrays.address)(each) for each, to in pairs]
        _native.run(context, inputs + operands, stream, arrays.workspace)
    except UsageError:
        # An overlap is refused before anything runs. Any other refusal comes again.
        written = []
        _refuse_shared_memory(memories)
        results = [arrays.empty(shape, dtype) for _, dtype, shape in outputs]
        _native.run(context, [*inputs, *map(arrays.address, results)], stream, arrays.workspace)
    finally:
        arrays.mark_changed(written)
    for index, destination in enumerate(destinations):
        if destination is not None and results[index] is not destination:
            arrays.copy(destination, results[index])
            results[index] = destination
    return results
