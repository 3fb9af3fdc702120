"""One contestant on one graph, in a process of its own. Prints a line of JSON.

    python -m race.contestant draw|eager|inductor|xla FOLDER FILE.ex [NAME=VALUE]...

`draw` writes FOLDER/in.safetensors. A peer is timed on those inputs, and its results are compared
with fusec's, in FOLDER/out.safetensors.
"""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from .libraries import DTYPES, jax_library, torch_library
from .program import Input, Program

# Of the difference's norm to the result's. The peers round 16-bit intermediates in other places.
TOLERANCE = {8: 1e-6, 4: 1e-4, 2: 2e-2, 1: 5e-2}
# Of the indices that may differ, since the peers break ties in other ways.
SHARE_OF_TIES = 0.005


def draw(spec: Input) -> Any:
    dtype, (kind, a, b) = getattr(torch, DTYPES[spec.dtype]), spec.draw
    if not dtype.is_floating_point:
        return torch.randint(int(a), 2 if dtype == torch.bool else int(b), spec.shape).to(dtype)
    values = torch.empty(spec.shape)
    return (values.normal_(a, b) if kind == "normal" else values.uniform_(a, b)).to(dtype)


def runner(peer: str, program: Program, inputs: list[Any]) -> tuple[Callable[[], Any], str]:
    if peer == "xla":
        import jax

        jax.config.update("jax_enable_x64", any(spec.dtype == "f64" for spec in program.inputs))
        arrays = [
            jax.numpy.array(
                (x.double() if x.is_floating_point() else x).numpy(),
                DTYPES[spec.dtype].replace("int64", "int32"),
            )
            for x, spec in zip(inputs, program.inputs, strict=True)
        ]
        jitted = jax.jit(program.function(jax_library()))
        return lambda: jax.block_until_ready(jitted(*arrays)), f"JAX {jax.__version__}"

    from torch._inductor.cpu_vec_isa import pick_vec_isa

    if peer == "inductor" and not pick_vec_isa():
        sys.exit("Inductor found no vector instructions, so the race would be unfair")
    graph = program.function(torch_library())

    def dense(*tensors: Any) -> list[Any]:
        return [result.contiguous() for result in graph(*tensors)]

    compiled = torch.compile(dense, fullgraph=True, dynamic=False) if peer == "inductor" else dense
    return lambda: compiled(*inputs), f"PyTorch {torch.__version__}"


def settled_median(run: Callable[[], Any]) -> float:
    """Of the runs that took no page faults, or the best run if the heap never settles."""
    clean: list[float] = []
    every: list[float] = []
    while (len(clean) < 7 or sum(clean) < 0.5) and sum(every) < 8 and len(every) < 2000:
        faults, start = resource.getrusage(resource.RUSAGE_SELF).ru_minflt, time.perf_counter()
        run()
        every.append(time.perf_counter() - start)
        if resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults < 8:
            clean.append(every[-1])
    return statistics.median(clean) if len(clean) >= 3 else min(every)


def check(peer: str, program: Program, results: list[Any], folder: Path) -> None:
    ours = load_file(folder / "out.safetensors")
    for name, result in zip(program.outputs, results, strict=True):
        theirs = torch.from_numpy(np.array(result, np.float32)) if peer == "xla" else result.float()
        expected = ours[name].float()
        error = float((theirs - expected).norm() / expected.norm())
        allowed = TOLERANCE[ours[name].element_size()] * (100 if not expected.dim() else 1)
        if not ours[name].is_floating_point():
            error, allowed = float((theirs != expected).float().mean()), SHARE_OF_TIES
        if not error <= allowed:
            sys.exit(f"{peer} and fusec disagree on {name}, by {error:.1e}")


def main(role: str, folder: Path, path: Path, defines: dict[str, str]) -> None:
    program = Program(path.read_text(), defines)
    if role == "draw":
        torch.manual_seed(0)
        save_file({spec.name: draw(spec) for spec in program.inputs}, folder / "in.safetensors")
        print("{}")
        return
    tensors = load_file(folder / "in.safetensors")
    run, version = runner(role, program, [tensors[spec.name].clone() for spec in program.inputs])
    start = time.perf_counter()
    results = run()
    first = time.perf_counter() - start
    check(role, program, results, folder)
    del results, tensors
    print(json.dumps({"seconds": settled_median(run), "first": first, "version": version}))


if __name__ == "__main__":
    main(
        sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), dict(d.split("=") for d in sys.argv[4:])
    )
