"""Whole models on the CPU: eager PyTorch, Inductor and fusec, side by side.

    python bench/models.py                     every model and task
    python bench/models.py llama --task train --backends eager fusec

Each backend has a process of its own and empty caches, and they take turns. All three have the same
allocator: glibc's, set to keep freed memory and to ask for huge pages. Otherwise fusec, which asks
for huge pages itself, would be credited with the page faults that the others take.

"First" is the time from `torch.compile` to the first result, and "step" the median of the later
calls. A step of training is the forward and the backward pass. One of `adamw` is the optimizer's
alone, and is also raced against `fused=True`. One of `generate` is 64 tokens, with a static cache
of 256, and must give eager mode's. "Error" is the worst among the outputs and gradients, in norm,
against eager mode in f64. It needs glibc 2.35 or later, and `transformers`, which downloads the
pretrained weights.

It never fails for a time. It fails if under 90% of the elementwise, norm and softmax operators ran
in fusec, or if the error is over 1e-3. A gradient smaller than a thousandth of the largest is held
to that thousandth's norm. In a model with ReLUs, an input that rounds to the other side of zero
moves the gradients by up to 1%, in eager mode too. There a larger error passes if the loss is
right, the gradients are within 5%, and fusec in f64 is within 1e-10.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from race.main import ALLOCATOR
from tasks import TASKS, Generation, Task

BACKENDS = {"eager": "Eager", "fused": "fused=True", "inductor": "Inductor", "fusec": "fusec"}
MODELS = list(dict.fromkeys(name for task in TASKS.values() for name in task.models))
TOLERANCE, TOLERANCE_AFTER_FLIP, TOLERANCE_IN_F64 = 1e-3, 5e-2, 1e-10
# A gradient that is zero in theory, such as that of a key's bias, is only noise.
NOISE = 1e-3
LEAST_COVERAGE = 0.9
TURN_SECONDS, LEAST_ROUNDS = 0.2, 3
# OpenMP's idle threads must stop spinning before the next turn. LLVM's would go on for 0.2 s.
PAUSE_SECONDS = 0.05
# Inductor's probe of the compiler is a cost of the machine, not of the model, so it is skipped.
SETTINGS = {"KMP_BLOCKTIME": "30", "TORCHINDUCTOR_VEC_ISA_OK": "1"}
SETTINGS["GLIBC_TUNABLES"] = ":".join(f"glibc.malloc.{setting}" for setting in ALLOCATOR)


def cpu_seconds() -> float:
    """Of this process, and of the compilers that it has run."""
    return sum(os.times()[:4])


def contest(backend: str, folder: str, name: str, task: str, batch: int) -> None:
    """Does one thing for each line that it reads, and answers with a line of JSON."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    case = TASKS[task](name, batch, torch.float32)
    print("null", file=answers)

    input()
    start, spent = time.perf_counter(), cpu_seconds()
    step = case.start(backend)
    results = step()
    first = {"seconds": time.perf_counter() - start, "cpu": cpu_seconds() - spent}
    torch.save(results, Path(folder, "results.pt"))
    del results
    if backend == "fusec":
        import fusec.backend

        report = fusec.backend.report()
        first["coverage"] = report.coverage if report.regions else 0.0
    if backend == "inductor":
        from torch._inductor.cpu_vec_isa import pick_vec_isa

        if not pick_vec_isa():
            sys.exit("Inductor found no vector instructions, so the race would be unfair")
    print(json.dumps(first), file=answers)

    for _ in sys.stdin:
        times: list[float] = []
        while sum(times) < TURN_SECONDS:
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
        print(json.dumps(times), file=answers)


class Contestant:
    def __init__(self, stack: contextlib.ExitStack, backend: str, *case: object) -> None:
        self._backend = backend
        self._folder = stack.enter_context(tempfile.TemporaryDirectory())
        caches = "FUSEC_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TMPDIR"
        environment = os.environ | SETTINGS | dict.fromkeys(caches, self._folder)
        # Without SLEEF in scope, conda's Inductor cannot load its vector code.
        if (sleef := Path(sys.base_prefix, "lib/libsleef.so")).exists():
            environment["LD_PRELOAD"] = str(sleef)
        command = [sys.executable, __file__, "--one", json.dumps([backend, self._folder, *case])]
        pipe = subprocess.PIPE
        self._process = stack.enter_context(
            subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, bufsize=0)
        )

    def answer(self) -> Any:
        assert self._process.stdout
        return json.loads(self._process.stdout.readline() or sys.exit(f"{self._backend} failed"))

    def take_turn(self) -> Any:
        assert self._process.stdin
        time.sleep(PAUSE_SECONDS)
        self._process.stdin.write(b"\n")
        return self.answer()

    def results(self) -> Any:
        return torch.load(Path(self._folder, "results.pt"), mmap=True)


def worst_error(found: list[torch.Tensor], truth: list[torch.Tensor]) -> float:
    floor = NOISE * max(each.norm() for each in truth[1:] or truth)
    errors = [(a - b).norm() / b.norm().clamp(floor) for a, b in zip(found, truth, strict=True)]
    return float(torch.stack([each.double() for each in errors]).max())


def check(exact: Task, found: dict[str, list[torch.Tensor]]) -> list[str]:
    """The errors of eager mode and of fusec. It exits if fusec's is more than rounding explains."""
    truth = exact.start("eager")()
    errors = {backend: worst_error(results, truth) for backend, results in found.items()}
    cells = [f"{error:.0e}" for error in errors.values()]
    if errors.get("fusec", 0) <= TOLERANCE:
        return cells
    # An input of a ReLU that rounds to the other side of 0 moves the gradients by up to about 1%,
    # in eager mode too. It leaves the loss alone, and in f64 it does not happen.
    loss_error = worst_error(found["fusec"][:1], truth[:1])
    has_relu = any(isinstance(layer, torch.nn.ReLU) for layer in exact.model.modules())
    if not (has_relu and loss_error <= TOLERANCE and errors["fusec"] <= TOLERANCE_AFTER_FLIP):
        sys.exit(f"fusec's results are wrong by {errors['fusec']:.0e}")
    in_f64 = worst_error(exact.start("fusec")(), truth)
    if not in_f64 <= TOLERANCE_IN_F64:
        sys.exit(f"fusec's results are wrong by {errors['fusec']:.0e}, and by {in_f64:.0e} in f64")
    return [*cells[:-1], f"{cells[-1]} ({in_f64:.0e} in f64)"]


def check_tokens(case: Task, found: dict[str, list[torch.Tensor]]) -> list[str]:
    (truth,) = found.get("eager") or case.start("eager")()
    if not all(tokens.equal(truth) for (tokens,) in found.values()):
        sys.exit("fusec's tokens are not eager mode's")
    return ["same tokens"] * len(found)


def race(backends: list[str], seconds: float, name: str, task: str, batch: int) -> dict[str, str]:
    with contextlib.ExitStack() as stack:
        field = {backend: Contestant(stack, backend, name, task, batch) for backend in backends}
        for contestant in field.values():
            contestant.answer()
        first = {backend: contestant.take_turn() for backend, contestant in field.items()}
        times: dict[str, list[float]] = {backend: [] for backend in backends}
        rounds, end = 0, time.perf_counter() + seconds
        while rounds < LEAST_ROUNDS or time.perf_counter() < end:
            rounds += 1
            for backend in backends[:: 1 if rounds % 2 else -1]:
                times[backend] += field[backend].take_turn()
        # Inductor draws other random numbers, so its dropout cannot match.
        found: dict[str, Any] = {
            backend: field[backend].results() for backend in ("eager", "fusec") if backend in field
        }
    step = {backend: statistics.median(each) for backend, each in times.items()}

    row = {"Model": name, "Task": task}
    row |= {f"{BACKENDS[b]} step, ms": f"{step[b] * 1e3:.1f}" for b in backends}
    if {"eager", "fusec"} <= set(backends):
        row["Eager / fusec"] = f"{step['eager'] / step['fusec']:.2f}x"
    for b in backends:
        row[f"{BACKENDS[b]} first, s (CPU s)"] = "{seconds:.1f} ({cpu:.1f})".format(**first[b])
    if TASKS[task] is Generation:
        errors = check_tokens(Generation(name, batch, torch.float32), found)
    else:
        errors = check(TASKS[task](name, batch, torch.float64), found)
    row |= {f"{BACKENDS[b]} error": cell for b, cell in zip(found, errors, strict=True)}
    if "fusec" in backends:
        row["In fusec"] = f"{first['fusec']['coverage']:.0%}"
        if first["fusec"]["coverage"] < LEAST_COVERAGE:
            sys.exit(f"only {row['In fusec']} of the operators of {name} run in fusec")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", default=MODELS, help=", ".join(MODELS))
    parser.add_argument("--task", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=20, help="how long the turns go on for")
    parser.add_argument("--one", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        contest(*options.one)
        return
    if unknown := set(options.models) - set(MODELS):
        parser.error(f"no model is called {', '.join(unknown)}")
    if options.batch < 1:
        parser.error("--batch must be at least 1")

    cases = [(m, task) for task in options.task for m in options.models if m in TASKS[task].models]
    if not cases:
        parser.error("none of those models has any of those tasks")

    threads = torch.get_num_threads()
    print(f"PyTorch {torch.__version__}, {threads} threads, batch {options.batch}")
    print(f"Every backend runs with GLIBC_TUNABLES={SETTINGS['GLIBC_TUNABLES']}")
    columns: list[str] = []
    for name, task in cases:
        backends = [backend for backend in TASKS[task].backends if backend in options.backends]
        row = race(backends, options.seconds, name, task, options.batch)
        if list(row) != columns:
            columns = list(row)
            print(f"\n| {' | '.join(row)} |\n| --- | --- {'| ---: ' * (len(row) - 2)}|")
        print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
