"""An example's data and answers, and the stage that compares fusec's results with them."""

import functools
from pathlib import Path

import torch
from race.program import Input, Program
from torch import Tensor

import fusec
from fusec._arrays import DTYPES

from . import tensor_files
from .compare import Reference
from .machine import FOLDER, Command, Machine, call
from .scheduler import Failure
from .workloads import WORKLOADS, Function, Workload

NAMES = sorted(path.stem for path in (FOLDER / "examples").glob("*.ex"))
INPUT_FILE, OUTPUT_FILE = Path("inputs.safetensors"), Path("outputs.safetensors")


def workload_of(name: str) -> Workload:
    if name not in WORKLOADS:
        raise Failure(f"bench/bundle/workloads.py has no function for examples/{name}.ex")
    return WORKLOADS[name]


def draw(port: Input, device: str) -> Tensor:
    dtype = getattr(torch, DTYPES[port.dtype])
    distribution, *bounds = port.draw
    if dtype.is_floating_point:
        blank = torch.empty(port.shape, device=device)
        return (blank.uniform_ if distribution == "uniform" else blank.normal_)(*bounds).to(dtype)
    blank = torch.empty(port.shape, dtype=dtype, device=device)
    return blank.random_(*bounds) if distribution == "uniform" else blank.random_()


def without_ties(x: Tensor) -> Tensor:
    """Each row keeps its order and its spread, and takes a normal distribution's quantiles."""
    ranks = x.argsort(-1).argsort(-1)
    return x.std() * torch.special.ndtri((ranks + 0.5) / x.shape[-1]).to(x.dtype)


class Example:
    """Unless given other sizes, it has those that it declares on a GPU, and small ones on sim."""

    def __init__(self, machine: Machine, name: str, sizes: dict[str, int] | None = None) -> None:
        self.machine, self.workload = machine, workload_of(name)
        self.sizes = sizes or (self.workload.small if machine.is_simulated else {})
        self.path = FOLDER / "examples" / f"{name}.ex"
        defines = {dim: str(size) for dim, size in self.sizes.items()}
        self._program = Program(self.path.read_text(), defines)
        self.command: Command = [*machine.fusec, self.path]
        self.command += [f"-D{dim}={size}" for dim, size in defines.items()]
        self.run_command = [*self.command, "--run", "--input", INPUT_FILE, "-o", OUTPUT_FILE]

    @functools.cached_property
    def inputs(self) -> dict[str, Tensor]:
        torch.manual_seed(0)
        drawn = {port.name: draw(port, self.machine.torch_device) for port in self._program.inputs}
        if ranked := self.workload.ranked:
            drawn[ranked] = without_ties(drawn[ranked])
        return drawn

    def copy_of_inputs(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.inputs.items()}

    @functools.cached_property
    def reference(self) -> Reference:
        wide = {name: x.double() if x.is_floating_point() else x for name, x in self.inputs.items()}
        function = self.workload.reference
        # PyTorch's own kernels take f64 in every layout, which cuDNN's may not.
        with torch.backends.cudnn.flags(enabled=False):
            exact, own = function(**wide), function(**self.copy_of_inputs())
        return Reference(self._program.outputs, exact, own)

    def judge_peer(self, whose: str, peer: Function) -> None:
        """A peer that draws random numbers of its own is only run."""
        results = peer(**self.copy_of_inputs())
        if self.workload.reference is self.workload.formula:
            self.reference.judge(whose, results)

    def write_inputs(self) -> None:
        tensor_files.save(INPUT_FILE, self.inputs)

    def read_results(self) -> list[Tensor]:
        """The file is removed, so that it cannot pass for a later run's."""
        results = tensor_files.load(OUTPUT_FILE, self._program.outputs, self.machine.torch_device)
        OUTPUT_FILE.unlink()
        return results


def compare_with_pytorch(machine: Machine, name: str) -> float:
    """The command runs the very kernels that `--bench` times, from the same cache."""
    example = Example(machine, name)
    program = fusec.compile(example.path, machine.device, example.sizes, gpu=machine.model)
    # First, while PyTorch's allocator has no memory that holds the right answer.
    results = program(**example.inputs)
    program.wait()
    example.write_inputs()
    call(example.run_command)
    return max(
        example.reference.judge("the command", example.read_results()),
        example.reference.judge("Python", results if isinstance(results, tuple) else [results]),
    )
