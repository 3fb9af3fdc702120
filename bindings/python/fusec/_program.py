"""`fusec.compile`, and the function that it returns."""

import os
import sys
import threading
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from . import _native
from ._arrays import DTYPES, Arrays, Loans, numpy_arrays, torch_arrays
from ._build import Build, Source
from ._errors import UsageError
from ._report import Report

_NAMES = list(DTYPES)
_INTEGERS = {
    "bool": range(2),
    "i8": range(-(2**7), 2**7),
    "u8": range(2**8),
    "i16": range(-(2**15), 2**15),
    "i32": range(-(2**31), 2**31),
    "i64": range(-(2**63), 2**63),
}


class Port(NamedTuple):
    """An input or an output, with the sizes that the program declares."""

    name: str
    dtype: str
    shape: tuple[int, ...]


class Program:
    """A compiled program. Call it with its inputs, from any number of threads."""

    def __init__(self, source: Source, device: str, differentiable: bool = True) -> None:
        self._source = source
        self._differentiable = differentiable
        self._follows_arguments = device == "auto"
        self._build = Build(source, "cpu" if self._follows_arguments else device, lazy=True)
        self._gpu_builds = {self._build.device: self._build}
        self._usual_arrays: Arrays | None = None
        self._latest = threading.local()
        context = self._build.context(None)
        self.inputs, self.outputs = (
            tuple(Port(name, _NAMES[dtype], shape) for name, dtype, shape in ports)
            for ports in (_native.inputs(context), _native.outputs(context))
        )
        if self._build.warnings:
            warnings.warn(self._build.warnings.rstrip(), stacklevel=3)

    def __call__(self, /, *by_position: Any, **by_name: Any) -> Any:
        """The outputs in order, as arrays of the arguments' kind. One output comes back bare."""
        values: Sequence[Any] = by_position
        if by_name or len(values) != len(self.inputs):
            values = self._in_order(by_position, by_name)
        arrays = self._usual_arrays
        loans = arrays and arrays.lend_plain(values)
        if not (arrays and loans):
            arrays = self._usual_arrays = _library_for(values)
            loans = self._lend_any(arrays, values)
        tensors, dtypes = loans
        if self._differentiable and arrays.any_needs_gradient(values):
            self._warn_of_dropped_gradient(arrays, values)

        build, stream = self._build, None
        if arrays.gpu:
            build, stream = self._build_on(arrays.gpu), arrays.stream()
        self._latest.context = context = build.context(stream)
        results = []
        for _, dtype, shape in _native.bind(context, tensors, dtypes):
            result = arrays.empty(shape, dtype)
            results.append(result)
            tensors.append(arrays.address(result))
        _native.run(context, tensors, stream, arrays.workspace)
        return results[0] if len(results) == 1 else tuple(results)

    def wait(self) -> None:
        """Waits for the GPU, and raises if a gather in this thread's calls met a bad index."""
        for build in self._gpu_builds.copy().values():
            build.wait()

    def report(self) -> Report:
        """For the device and the sizes of this thread's latest call, or else the declared ones."""
        return Report._of(getattr(self._latest, "context", None) or self._build.context(None))

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{name}: {dtype}{list(shape) or ''}" for name, dtype, shape in ports)
            for ports in (self.inputs, self.outputs)
        )
        return f"<fusec.Program ({inputs}) -> ({outputs})>"

    def __reduce__(self) -> tuple[Any, ...]:
        device = "auto" if self._follows_arguments else self._build.device
        return Program, (self._source, device, self._differentiable)

    def _warn_of_dropped_gradient(self, arrays: Arrays, values: Sequence[Any]) -> None:
        if all(port.dtype in _INTEGERS for port in self.outputs):
            return
        names = ", ".join(
            f"'{port.name}'"
            for port, value in zip(self.inputs, values, strict=True)
            if arrays.any_needs_gradient([value])
        )
        warnings.warn(
            f"the results of a fusec program carry no gradient, so none will reach {names}. "
            "If that is meant, pass differentiable=False to fusec.compile, or call it under "
            'torch.no_grad(). To train, use torch.compile(model, backend="fusec").',
            stacklevel=3,
        )

    def _in_order(self, by_position: Sequence[Any], by_name: Mapping[str, Any]) -> list[Any]:
        names = [port.name for port in self.inputs]
        rest = names[len(by_position) :]
        faults = [f"'{name}' is not one of them" for name in by_name if name not in names]
        faults += [f"'{name}' is given twice" for name in by_name if name not in rest]
        faults += [f"'{name}' is missing" for name in rest if name not in by_name]
        if len(by_position) > len(names):
            faults.append(f"{len(by_position)} arguments are given")
        if faults:
            raise TypeError(f"the inputs are ({', '.join(names)}), but {faults[0]}")
        return [*by_position, *(by_name[name] for name in rest)]

    def _lend_any(self, arrays: Arrays, values: Sequence[Any]) -> Loans:
        tensors, dtypes = [], []
        for port, value in zip(self.inputs, values, strict=True):
            try:
                if type(value) in (float, int, bool):
                    value = _number(arrays, value, port)
                value, dtype = arrays.adopt(value)
            except UsageError as error:
                raise UsageError(f"the argument '{port.name}' {error}") from None
            tensors.append(arrays.lend(value))
            dtypes.append(dtype)
        return tensors, dtypes

    def _build_on(self, gpu: str) -> Build:
        if gpu not in self._gpu_builds:
            if not self._follows_arguments:
                raise UsageError(
                    f"the arguments are on {gpu}, but the program is for {self._build.device}"
                )
            self._gpu_builds.setdefault(gpu, Build(self._source, gpu, lazy=True))
        return self._gpu_builds[gpu]


def _library_for(values: Sequence[Any]) -> Arrays:
    """PyTorch's if any value is a tensor. A rank-0 tensor yields to the others' device."""
    torch, device = sys.modules.get("torch"), None
    if torch:
        for value in values:
            if isinstance(value, torch.Tensor):
                if value.ndim:
                    return torch_arrays(value.device)
                device = device or value.device
    return torch_arrays(device) if device else numpy_arrays()


def _number(arrays: Arrays, value: float, port: Port) -> Any:
    if port.dtype in _INTEGERS and (value % 1 != 0 or int(value) not in _INTEGERS[port.dtype]):
        raise UsageError(f"is {value}, which {port.dtype} cannot hold")
    return arrays.number(value, _NAMES.index(port.dtype))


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

    Results carry no gradient, so a call that drops one warns, unless `differentiable` is false.
    """
    text, name = _read(source_or_path)
    settings = tuple(f"{key}={value}" for key, value in (defines or {}).items())
    source = Source(text, name, settings, fuse, math, gpu, threads)
    return Program(source, str(device), differentiable)
