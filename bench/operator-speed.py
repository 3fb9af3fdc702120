"""Programs called from PyTorch, against their rivals: an AdamW step, and a norm's gradients.

An argument gives the number of samples.
"""

import functools
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import fusec

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SAMPLES = int(sys.argv[1]) if sys.argv[1:] else 41
LAYERNORM = """
dim D = 2048
input x: f32[..., D]
input gamma, beta: f32[D]
output y = layernorm(x, gamma, beta)
"""


def race(title: str, **steps: Callable[[], Any]) -> None:
    """They take turns in a random order, so that the machine's state favours none."""
    times: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(SAMPLES):
        for name, step in random.sample([*steps.items()], len(steps)):
            start = time.perf_counter()
            step()
            times[name].append(time.perf_counter() - start)
    medians = (f"{name} {statistics.median(each) * 1e3:.2f} ms" for name, each in times.items())
    print(f"{title}: {', '.join(medians)}")


def agree(found: Any, wanted: Any, tolerance: float) -> None:
    try:
        torch.testing.assert_close(found, wanted, rtol=tolerance, atol=tolerance)
    except AssertionError as error:
        sys.exit(f"fusec's result is wrong: {error}")


def adamw(count: int) -> None:
    """Both step the same tensors, since where those lie in memory can move a time by a tenth."""
    p = torch.randn(count)
    p.grad = torch.randn(count)
    optimizer = torch.optim.AdamW([p], lr=1e-3, fused=True)
    optimizer.step()
    m, v = (optimizer.state[p][name] for name in ("exp_avg", "exp_avg_sq"))
    program = fusec.compile(EXAMPLES / "adamw.ex")

    def step(p: Tensor, g: Any, m: Tensor, v: Tensor) -> Any:
        return program(p, g, m, v, lr=1e-3, step=2, out={"p": p, "m": m, "v": v})

    found = step(p.clone(), p.grad, m.clone(), v.clone())
    optimizer.step()
    agree(found, (p, m, v), 1e-6)
    race(f"AdamW, {count:,} parameters", fusec=lambda: step(p, p.grad, m, v), fused=optimizer.step)


def layernorm_backward(rows: int, width: int) -> None:
    written, norm = fusec.compile(EXAMPLES / "layernorm_backward.ex"), fusec.compile(LAYERNORM)

    class Written(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, x: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
            y, mu, rstd = torch.native_layer_norm(x, [width], gamma, beta, 1e-5)
            ctx.save_for_backward(x, gamma, mu, rstd)
            return y

        @staticmethod
        def backward(ctx: Any, dy: Tensor) -> Any:
            x, *rest = ctx.saved_tensors
            return written(x, dy, *rest)

    x, gamma, beta = leaves = [
        torch.randn(shape, requires_grad=True) for shape in ([rows, width], [width], [width])
    ]
    dy = torch.randn(rows, width)
    results = {
        "derived": norm(x, gamma, beta),
        "written": Written.apply(x, gamma, beta),
        "eager": torch.layer_norm(x, [width], gamma, beta),
    }
    steps = {
        name: functools.partial(torch.autograd.grad, y, leaves, dy, retain_graph=True)
        for name, y in results.items()
    }
    for step in steps.values():
        agree(step(), steps["eager"](), 5e-3)
    race(f"LayerNorm's backward, {rows} by {width}", **steps)
    derived, by_hand = (
        report.data["fused"]["bytes"] for report in (norm.report(backward=True), written.report())
    )
    print(f"  bytes: derived {derived:,}, written {by_hand:,}")


if __name__ == "__main__":
    adamw(1 << 23)
    layernorm_backward(16384, 2048)
    layernorm_backward(2048, 1024)
