"""A program as a plain function of arrays, on whichever device they are. It knows no gradients."""

import dataclasses
import json
import threading
import weakref
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from . import _native
from ._arrays import NAMES, Arrays, Loans, library_for
from ._build import Build, Derivation, Source
from ._destinations import run_into
from ._errors import UsageError

NUMBERS = float, int, bool
_LIMITS = {
    "bool": (0, 2),
    "i8": (-(2**7), 2**7),
    "u8": (0, 2**8),
    "i16": (-(2**15), 2**15),
    "i32": (-(2**31), 2**31),
    "i64": (-(2**63), 2**63),
}


class Port(NamedTuple):
    """An input or an output, with the sizes that the program declares."""

    name: str
    dtype: str
    shape: tuple[int, ...]


def check_number(name: str, value: float, dtype: str) -> None:
    if dtype in _LIMITS and (value % 1 != 0 or not _LIMITS[dtype][0] <= value < _LIMITS[dtype][1]):
        raise UsageError(f"the argument '{name}' is {value}, which {dtype} cannot hold")


class Runner:
    def __init__(self, source: Source, device: str, differentiable: bool) -> None:
        self.source, self.differentiable = source, differentiable
        self._follows_arguments = device == "auto"
        self.build = Build(source, "cpu" if self._follows_arguments else device, lazy=True)
        self.device = device if self._follows_arguments else self.build.device
        self._gpu_builds = {self.build.device: self.build}
        self._derived: dict[Derivation, Runner] = {}
        self.usual_arrays: Arrays | None = None
        self.latest: Any = threading.local()
        """Its `context` is that of the latest call."""
        # A GPU's backward pass has a thread of its own.
        self.latest_backward = SimpleNamespace()

        context = self.build.context(None)
        self.inputs, self.outputs = (
            tuple(Port(name, NAMES[dtype], shape) for name, dtype, shape in ports)
            for ports in (_native.inputs(context), _native.outputs(context))
        )
        groups: dict[str | None, list[int]] = {None: []}
        names = [_native.type_name(context, index) for index in range(len(self.inputs))]
        for index, name in enumerate(names):
            if name:
                groups.setdefault(name, []).append(index)
        self.sharers = tuple(groups[name] for name in names)
        """By input: all those whose dtype binds its `type`, or none if its dtype is fixed."""

        fields = vars(source) | {"text": source.text.decode("latin-1")}
        self.key = json.dumps([fields, self.device, differentiable])
        """All that it takes to make this again, as text that a traced graph can hold."""
        _living[self.key] = self

    def derived(self, derivation: Derivation) -> "Runner":
        if derivation not in self._derived:
            derivations = *self.source.derivations, derivation
            source = dataclasses.replace(self.source, derivations=derivations)
            runner = Runner(source, self.device, differentiable=True)
            runner.latest = self.latest_backward if derivation.is_backward else self.latest
            self._derived.setdefault(derivation, runner)
        return self._derived[derivation]

    def run(self, values: Sequence[Any], destinations: Sequence[Any] = ()) -> list[Any]:
        arrays = self.usual_arrays
        loans = arrays and not destinations and arrays.lend_plain(values)
        if not (arrays and loans):
            arrays = library_for([*values, *destinations])
            loans = arrays.lend_plain(values) or self._lend_any(arrays, values)
        results = self.run_lent(arrays, loans, destinations)
        self.usual_arrays = arrays
        return results

    def run_lent(self, arrays: Arrays, loans: Loans, destinations: Sequence[Any] = ()) -> list[Any]:
        build, stream = self.build, None
        if arrays.gpu:
            build, stream = self._build_on(arrays.gpu), arrays.stream()
        self.latest.context = context = build.context(stream)
        operands, dtypes = loans
        outputs = _native.bind(context, operands, dtypes)
        if destinations:
            named = [(port.name, *each) for port, each in zip(self.outputs, outputs, strict=True)]
            return run_into(arrays, named, destinations, context, operands, stream)
        results = []
        for dtype, shape in outputs:
            result = arrays.empty(shape, dtype)
            results.append(result)
            operands.append(arrays.address(result))
        _native.run(context, operands, stream, arrays.workspace)
        return results

    def wait(self) -> None:
        for build in self._gpu_builds.copy().values():
            build.wait()
        for runner in self._derived.copy().values():
            runner.wait()

    def _lend_any(self, arrays: Arrays, values: Sequence[Any]) -> Loans:
        adopted = {}
        for index, value in enumerate(values):
            try:
                if type(value) not in NUMBERS:
                    adopted[index] = arrays.adopt(value)
            except UsageError as error:
                raise UsageError(f"the argument '{self.inputs[index].name}' {error}") from None
        operands, dtypes = [], []
        for index, (port, value) in enumerate(zip(self.inputs, values, strict=True)):
            if index in adopted:
                value, dtype = adopted[index]
            else:
                shared = (adopted[each][1] for each in self.sharers[index] if each in adopted)
                dtype = next(shared, NAMES.index(port.dtype))
                check_number(port.name, value, NAMES[dtype])
                value = arrays.number(value, dtype)
            operands.append(arrays.lend(value))
            dtypes.append(dtype)
        return operands, dtypes

    def _build_on(self, gpu: str) -> Build:
        if gpu not in self._gpu_builds:
            if not self._follows_arguments:
                raise UsageError(
                    f"the arguments are on {gpu}, but the program is for {self.build.device}"
                )
            self._gpu_builds.setdefault(gpu, Build(self.source, gpu, lazy=True))
        return self._gpu_builds[gpu]


_living: weakref.WeakValueDictionary[str, Runner] = weakref.WeakValueDictionary()
# A graph holds only keys, so what it has called stays for as long as the process.
_called_by_graphs: dict[str, Runner] = {}


def runner_for(key: str) -> Runner:
    runner = _called_by_graphs.get(key) or _living.get(key)
    if not runner:
        fields, device, differentiable = json.loads(key)
        fields["text"] = fields["text"].encode("latin-1")
        fields["defines"] = tuple(fields["defines"])
        fields["derivations"] = tuple(
            Derivation(is_backward, tuple(wanted), tuple(given))
            for is_backward, wanted, given in fields["derivations"]
        )
        runner = Runner(Source(**fields), device, differentiable)
    return _called_by_graphs.setdefault(key, runner)
