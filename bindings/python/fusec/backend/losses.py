"""Rules for the losses whose decompositions are missing, slower or unchecked."""

from typing import Any

from .calls import Call, rule
from .indexing import checked
from .promotion import Tensor

NO_REDUCTION, MEAN, SUM = range(3)


def _reduced(losses: str, reduction: int) -> str:
    return {NO_REDUCTION: losses, MEAN: f"mean({losses})", SUM: f"sum({losses})"}[reduction]


def _labels(call: Call, target: Tensor, skip: int | None = None) -> str:
    """As a column, with 0 for each that is skipped."""
    label = f"i64({target})" if skip is None else f"where(i64({target}) != {skip}, {target}, 0)"
    return call.let("label", f"reshape({label}, [{target.shape[0] if target.rank else 1}, 1])")


def _rows(call: Call, x: Tensor) -> str:
    return call.wide(x) + "[None]" * (2 - x.rank)


def _weights(call: Call, weight: Tensor, label: str) -> str:
    return f"take(flatten({call.wide(weight)}), {label}, fill=0)"


@rule("nll_loss_forward")
def nll_loss(call: Call, x: Tensor, target: Tensor, weight: Any, reduction: int, skip: int) -> Any:
    label = _labels(call, target, skip)
    counted = shares = call.let("counted", f"flatten(i64({target}) != {skip})")
    picked = f"-take_along({_rows(call, x)}, {checked(call, label, x.shape[-1])})[:, 0]"
    if weight:
        shares = call.let("shares", f"where({counted}, {_weights(call, weight, label)}[:, 0], 0)")
        picked += f" * {shares}"
    losses = call.let("losses", f"where({counted}, {picked}, 0)")
    if reduction == NO_REDUCTION and x.rank == 2:
        return losses, call.converted(0)
    count = call.let("count", f"sum({shares})")
    return f"sum({losses}){f' / {count}' * (reduction == MEAN)}", call.rounded(count)


@rule("nll_loss_backward")
def nll_loss_backward(call: Call, gradient: Tensor, x: Tensor, target: Tensor, *rest: Any) -> str:
    weight, reduction, skip, count = rest
    dy = f"-{gradient} / {count}" if reduction == MEAN else f"-{gradient}"
    if reduction == NO_REDUCTION and x.rank == 2:
        dy += "[:, None]"
    label = _labels(call, target)
    if weight:
        dy += f" * {_weights(call, weight, label)}"
    return call.shaped(f"where((iota({x.shape[-1]}) == {label}) & ({label} != {skip}), {dy}, 0)")


@rule("mse_loss")
def mse_loss(call: Call, x: Tensor, target: Tensor, reduction: int) -> str:
    difference = f"{call.wide(call.operand(x))} - {call.wide(call.operand(target))}"
    return _reduced(f"square({difference})", reduction)


@rule("mse_loss_backward")
def mse_loss_backward(call: Call, dy: Tensor, x: Tensor, target: Tensor, reduction: int) -> str:
    count = " * ".join(f"{size}" for size in [1, *call.result.shape]) if reduction == MEAN else 1
    return f"({call.wide(x)} - {call.wide(target)}) * ({call.wide(dy)} * 2 / ({count}))"


@rule("binary_cross_entropy")
def binary_cross_entropy(call: Call, x: Tensor, target: Tensor, weight: Any, reduction: int) -> str:
    p, y = call.wide(x), call.wide(target)
    for name, value in ("input", p), ("target", y):
        message = f"all elements of {name} should be between 0 and 1"
        call.check(f"({value} >= 0) & ({value} <= 1)", message)
    losses = f"({y} - 1) * maximum(log1p(-{p}), -100) - {y} * maximum(log({p}), -100)"
    return _reduced(f"({losses}) * {call.wide(weight)}" if weight else losses, reduction)


@rule("multi_margin_loss_backward")
def multi_margin_backward(call: Call, dy: Tensor, x: Tensor, target: Tensor, *rest: Any) -> str:
    power, margin, weight, reduction = rest
    rows, label, classes = _rows(call, x), _labels(call, target), (x.shape or [1])[-1]
    excess = call.let("excess", f"{margin} - take_along({rows}, {label}, fill=0) + {rows}")
    is_label = call.let("is_label", f"iota({classes}) == {label}")
    scale = f"reshape({call.wide(dy)}, [-1, 1]) / {classes}"
    scale += f" / size({rows}, 0)" * (reduction == MEAN)
    scale += f" * {_weights(call, weight, label)}" if weight else ""
    slope = f"{scale} * 2 * {excess}" if power == 2 else scale
    others = call.let("others", f"where(({excess} > 0) & ~{is_label}, {slope}, 0)")
    return call.shaped(f"where({is_label}, -sum({others}, -1, true), {others})")
