"""A program compiled for one device, with a context for each thread and stream that runs it."""

import os
from dataclasses import dataclass, field
from threading import get_ident

from . import _native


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


class Build:
    def __init__(self, source: Source, device: str, *, lazy: bool) -> None:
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
        self._contexts: dict[tuple[int, int | None], _native.Context] = {}

    def new_context(self) -> "_native.Context":
        return _native.new_context(self._program)

    def context(self, stream: int | None) -> "_native.Context":
        key = get_ident(), stream
        return self._contexts.get(key) or self._contexts.setdefault(key, self.new_context())

    def wait(self) -> None:
        """Waits for what this thread has submitted, on any stream."""
        for (thread, _), context in self._contexts.copy().items():
            if thread == get_ident():
                _native.wait(context)
