"""`fusec.compile`, and the function that it returns."""

import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from ._arrays import TorchArrays, library_for
from ._build import Source
from ._errors import UsageError
from ._report import Report
from ._runner import Runner


class Program:
    """A compiled program. Call it with its inputs, from any number of threads."""

    def __init__(self, source: Source, device: str, differentiable: bool = True) -> None:
        self._runner = runner = Runner(source, device, differentiable)
        self.inputs, self.outputs = runner.inputs, runner.outputs
        self.key = runner.key
        """What stands for it in `torch.ops.fusec.call(key, tensors)`."""
        if runner.build.warnings:
            warnings.warn(runner.build.warnings.rstrip(), stacklevel=3)

    def __call__(self, /, *by_position: Any, **by_name: Any) -> Any:
        """The outputs in order, as arrays of the arguments' kind. One output comes back bare.

        If `out` is a dict, the outputs that it names go into its arrays.
        """
        values: Sequence[Any] = by_position
        destinations: Sequence[Any] = ()
        if by_name or len(values) != len(self.inputs):
            if isinstance(by_name.get("out"), dict):
                destinations = self._destinations(by_name.pop("out"))
            values = self._in_order(by_position, by_name)
        runner, torch = self._runner, sys.modules.get("torch")
        if torch is not None and torch.compiler.is_dynamo_compiling():
            from . import operator

            results = operator.call(runner, values, destinations)
        elif (
            (arrays := runner.usual_arrays)
            and not destinations
            and not arrays.is_watched(values, runner.differentiable)
            and (loans := arrays.lend_plain(values))
        ):
            results = runner.run_lent(arrays, loans)
        else:
            results = self._call_with_any(values, destinations)
        return results[0] if len(results) == 1 else tuple(results)

    def _call_with_any(self, values: Sequence[Any], destinations: Sequence[Any]) -> Sequence[Any]:
        everything = [*values, *destinations]
        arrays = library_for(everything)
        if isinstance(arrays, TorchArrays) and (
            arrays.is_watched(values, self._runner.differentiable)
            or arrays.any_needs_gradient(destinations)
            or arrays.needs_dispatcher(everything)
        ):
            from . import operator

            return operator.call(self._runner, values, destinations)
        return self._runner.run(values, destinations)

    def wait(self) -> None:
        """Waits for the GPU, and raises if a gather in this thread's calls met a bad index."""
        self._runner.wait()

    def report(self, *, backward: bool = False) -> Report:
        """For the device and the sizes of this thread's latest call, or else the declared ones.

        With `backward`, it is of the latest backward pass through the program.
        """
        runner = self._runner
        if not backward:
            return Report._of(getattr(runner.latest, "context", None) or runner.build.context(None))
        if not hasattr(runner.latest_backward, "context"):
            raise UsageError("no backward pass has gone through the program yet")
        return Report._of(runner.latest_backward.context)

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{name}: {dtype}{list(shape) or ''}" for name, dtype, shape in ports)
            for ports in (self.inputs, self.outputs)
        )
        return f"<fusec.Program ({inputs}) -> ({outputs})>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._runner.source, self._runner.device, self._runner.differentiable)

    def _destinations(self, out: dict[str, Any]) -> list[Any]:
        names = [port.name for port in self.outputs]
        for name in out:
            if name not in names:
                raise UsageError(f"out= names '{name}', but the outputs are ({', '.join(names)})")
        return [out.get(name) for name in names]

    def _in_order(self, by_position: Sequence[Any], by_name: Mapping[str, Any]) -> list[Any]:
        names = [port.name for port in self.inputs]
        rest = names[len(by_position) :]
        if "out" in by_name and "out" not in names:
            example = ", ".join(f"'{port.name}': ..." for port in self.outputs)
            raise TypeError(
                f"out= takes a dict of destinations, as in out={{{example}}}, "
                f"not {type(by_name['out']).__name__}"
            )
        faults = [f"'{name}' is not one of them" for name in by_name if name not in names]
        faults += [f"'{name}' is given twice" for name in by_name if name not in rest]
        faults += [f"'{name}' is missing" for name in rest if name not in by_name]
        if len(by_position) > len(names):
            faults.append(f"{len(by_position)} arguments are given")
        if faults:
            raise TypeError(f"the inputs are ({', '.join(names)}), but {faults[0]}")
        return [*by_position, *(by_name[name] for name in rest)]


def _read(source: str | os.PathLike[str]) -> tuple[bytes, str]:
    if isinstance(source, str) and (
        "\n" in source or not (os.path.isfile(source) or source.endswith(".ex"))
    ):
        return source.encode(), "<text>"
    return Path(source).read_bytes(), os.fspath(source)


def compile(
    source_or_path: str | os.PathLike[str],
    device: object = "auto",
    defines: Mapping[str, int | float | str] | None = None,
    fuse: Literal["full", "pointwise", "none"] = "full",
    math: Literal["strict", "fast"] = "strict",
    *,
    gpu: str | None = None,
    threads: int = 0,
    differentiable: bool = True,
) -> Program:
    """Checks a program now, and builds its kernels when a call first needs them.

    The options are the command's. `device` is "cpu", "cuda", "cuda:N", "sim" or a `torch.device`;
    "auto" runs each call where its arguments are.

    If an argument requires a gradient the results carry one, unless `differentiable` is false.
    """
    text, name = _read(source_or_path)
    settings = tuple(f"{key}={value}" for key, value in (defines or {}).items())
    source = Source(text, name, settings, fuse, math, gpu, threads)
    return Program(source, str(device), differentiable)
