"""A program compiled for one device, with a context for each thread that runs it."""

import contextlib
import functools
import os
import sys
import weakref
from dataclasses import dataclass, field
from threading import get_ident
from typing import Any, NamedTuple

from . import _native


class Derivation(NamedTuple):
    """One of the two programs that give a program's gradients."""

    is_backward: bool
    wanted: tuple[bool, ...]
    """By input: whether its gradient is."""
    given: tuple[bool, ...]
    """By output: whether its gradient is."""


@dataclass(frozen=True)
class Source:
    """All that a compilation depends on, but the device."""

    text: bytes = field(repr=False)
    name: str
    defines: tuple[str, ...] = ()
    fuse: str = "full"
    math: str = "strict"
    gpu: str | None = None
    threads: int = 0
    derivations: tuple[Derivation, ...] = ()
    """They lead from the program that was written to this one."""


_Contexts = dict[tuple[int, bool], "_native.Context"]
"""By the thread, and by whether its operands are on the host."""

# Freeing GPU resources spoils a CUDA graph capture, and the garbage collector can run during one.
# So a dead build waits here for `_free_dead_builds`.
_dead_builds: list[tuple["_native.Program", _Contexts]] = []
# A graph may be replayed at any time, and holds no reference to the kernels that it launches.
_captured_builds: list[tuple["_native.Program", _Contexts]] = []


def _torch_cuda() -> Any:
    """`torch.cuda`, if the process has used it."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda and cuda.is_initialized() else None


def _free_dead_builds() -> None:
    cuda = _torch_cuda()
    if cuda and cuda.is_current_stream_capturing():
        return
    with contextlib.suppress(IndexError):
        while True:
            program, contexts = _dead_builds.pop()
            if any(map(_native.is_captured, contexts.values())):
                _captured_builds.append((program, contexts))


class Build:
    def __init__(self, source: Source, device: str, *, lazy: bool) -> None:
        self._source = source
        self._program, self.device, self.warnings = _native.compile(
            source.text,
            os.fsencode(source.name),
            device,
            source.gpu,
            source.fuse,
            source.math,
            list(source.defines),
            source.threads,
            lazy,
        )
        for derivation in source.derivations:
            self._program = _native.derive(self._program, *derivation)
        self._contexts: _Contexts = {}
        if self.device.startswith("cuda"):
            weakref.finalize(self, _dead_builds.append, (self._program, self._contexts))
            _free_dead_builds()

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Build, lazy=True), (self._source, self.device)

    def new_context(self) -> "_native.Context":
        return _native.new_context(self._program)

    def context(self, stream: int | None) -> "_native.Context":
        key = get_ident(), stream is None
        return self._contexts.get(key) or self._contexts.setdefault(key, self.new_context())

    def wait(self) -> None:
        """Waits for the whole GPU, since any stream may have run a call or replayed one."""
        if context := self._contexts.get((get_ident(), False)):
            _torch_cuda().synchronize(self.device)
            _free_dead_builds()
            _native.wait(context)
