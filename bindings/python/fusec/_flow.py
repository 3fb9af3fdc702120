"""What autograd must know of a call before any gradient is computed."""

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch

from . import _native
from ._build import Derivation
from ._errors import ProgramError
from ._runner import Runner
from ._shapes import Types, types_of


class Flow(NamedTuple):
    reaches: Sequence[frozenset[int]]
    """By output: the wanted inputs that its gradient has a share in."""
    is_read: Sequence[bool]
    """By input: whether the backward pass needs its values."""
    error: str | None = None
    """Why the program has no derivative. Only a backward pass raises it."""


def forward_half(runner: Runner, wanted: tuple[bool, ...]) -> Runner:
    return runner.derived(Derivation(False, wanted, (True,) * len(runner.outputs)))


def _find(runner: Runner, wanted: tuple[bool, ...], types: Types) -> Flow:
    inputs, outputs = range(len(runner.inputs)), range(len(runner.outputs))
    try:
        context = forward_half(runner, wanted).build.new_context()
        _native.bind_types(context, list(types))
    except ProgramError as error:
        return Flow([frozenset(inputs)] * len(outputs), [False] * len(inputs), str(error))
    reaches = [
        frozenset(each for each in inputs if _native.gradient_reaches(context, output, each))
        for output in outputs
    ]
    return Flow(reaches, [_native.backward_reads(context, each) for each in inputs])


_finders: weakref.WeakKeyDictionary[Runner, Callable[..., Flow]] = weakref.WeakKeyDictionary()


def flow_of(runner: Runner, wanted: tuple[bool, ...], tensors: Sequence[torch.Tensor]) -> Flow:
    """A program may branch on its types and sizes, so each has an answer of its own."""
    if not (find := _finders.get(runner)):
        find = functools.lru_cache(1024)(functools.partial(_find, weakref.proxy(runner)))
        _finders[runner] = find
    return find(wanted, types_of(runner, tensors))
