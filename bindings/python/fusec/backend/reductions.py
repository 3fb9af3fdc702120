"""Rules for reductions, norms and softmax, and for their gradients.

A forward norm or softmax is the language's own function. A gradient is spelled out, and the
planner finds its kernel as it would for a user's formula.
"""

import math
from collections.abc import Sequence
from typing import Any

from .calls import RULES, Call, Rule, require, rule
from .promotion import HALVES, Tensor, as_operand
from .sizes import listed

Axes = int | Sequence[int] | None


def _over(function: str, x: Any, axes: Axes, keep: bool = True) -> str:
    if axes is None or axes == [] or getattr(x, "rank", None) == 0:
        return f"{function}({x}{', keepdims=true' * bool(keep)})"
    axis = axes if isinstance(axes, int) else listed(axes)
    return f"{function}({x}, axis={axis}{', keepdims=true' * bool(keep)})"


def _reduction(function: str) -> Rule:
    def reduce(call: Call, x: Tensor, axes: Axes = None, keep: bool = False) -> str:
        if function not in ("any", "all"):
            return _over(function, x, axes, keep)
        return call.rounded(f"bool({x})" if axes == [] else _over(function, x, axes, keep))

    return reduce


def _accumulation(function: str) -> Rule:
    def accumulate(call: Call, x: Tensor, *options: Any) -> str:
        *where, dtype = options
        axes, keep = where or (None, False)
        if dtype is None:
            return _over(function, x, axes, keep)
        # On the CPU, PyTorch takes a 16-bit mean of values that it has not rounded.
        is_unrounded = function == "mean" and call.result.dtype in HALVES and not call.on_gpu
        terms = as_operand(x, "f32") if is_unrounded else call.operand(x)
        return call.rounded(_over(function, terms, axes, keep))

    return accumulate


RULES.update({name: _accumulation(name) for name in ("sum", "mean", "prod")})
RULES.update({name: _reduction(name) for name in ("any", "all", "argmax", "argmin")})
RULES["logsumexp"] = lambda call, x, *how: _over("logsumexp", call.operand(x), *how)
RULES["amax"] = RULES["max.default"] = _reduction("max")
RULES["amin"] = RULES["min.default"] = _reduction("min")
RULES["max.dim"] = lambda call, *how: (_over("max", *how), _over("argmax", *how))
RULES["min.dim"] = lambda call, *how: (_over("min", *how), _over("argmin", *how))


@rule("prims.sum")
def total(call: Call, x: Tensor, axes: Axes, _: Any) -> str:
    return call.rounded(_over("sum", x, axes, False)) if axes else call.converted(x)


@rule("var.correction")
def variance(call: Call, x: Tensor, axes: Axes, correction: float | None, keep: bool) -> str:
    opening = _over("var", call.wide(x), axes, keep).removesuffix(")")
    return f"{opening}, correction={1 if correction is None else correction})"


@rule("std.correction")
def deviation(call: Call, *arguments: Any) -> str:
    return f"sqrt({variance(call, *arguments)})"


@rule("var_mean.correction")
def variance_and_mean(call: Call, x: Tensor, axes: Axes, correction: Any, keep: bool) -> Any:
    return variance(call, x, axes, correction, keep), _over("centre", call.wide(x), axes, keep)


@rule("linalg_vector_norm")
def vector_norm(call: Call, x: Tensor, order: float, axes: Axes, keep: bool, dtype: Any) -> str:
    require(not isinstance(order, str), "its order is known only at run time")
    terms, axes = call.wide(call.operand(x)), axes if x.rank else None
    if order == 0:
        return call.rounded(_over("sum", f"{terms} != 0", axes, keep))
    if order == 2:
        return f"sqrt({_over('sum', f'square({terms})', axes, keep)})"
    if function := {1: "sum", math.inf: "max", -math.inf: "min"}.get(order):
        return _over(function, f"abs({terms})", axes, keep)
    return f"pow({_over('sum', f'pow(abs({terms}), {order})', axes, keep)}, {1 / order})"


@rule("_softmax")
def softmax(call: Call, x: Tensor, axis: int, _: bool) -> str:
    return f"softmax({call.converted(x)}, axis={axis})"


@rule("_safe_softmax")
def safe_softmax(call: Call, x: Tensor, axis: int, _: Any) -> str:
    peak = _over("max", call.operand(x), axis)
    return f"where({peak} == -inf, 0, {softmax(call, x, axis, False)})"


@rule("_log_softmax")
def log_softmax(call: Call, x: Tensor, axis: int, _: bool) -> str:
    return f"log_softmax({call.converted(x)}, axis={axis})"


@rule("_softmax_backward_data")
def softmax_backward(call: Call, gradient: Tensor, result: Tensor, axis: int, _: Any) -> str:
    dy, y = call.wide(gradient), call.wide(result)
    return call.rounded(f"{y} * ({dy} - {_over('sum', f'{dy} * {y}', axis)})")


@rule("_log_softmax_backward_data")
def log_softmax_backward(call: Call, gradient: Tensor, result: Tensor, axis: int, _: Any) -> str:
    dy = call.wide(gradient)
    return call.rounded(f"{dy} - exp({call.wide(result)}) * {_over('sum', dy, axis)}")


def _statistics(call: Call, x: str, axes: Axes, eps: float) -> tuple[str, str]:
    """The mean, and the reciprocal of the deviation, with the reduced axes kept."""
    mean = call.let("mean", _over("centre", x, axes))
    return mean, f"rsqrt({_over('mean', f'square({x} - {mean})', axes)} + {eps})"


def _flattened(x: Tensor | None, count: int) -> str:
    if x is None or count == 1:
        return f"{x}"
    return f"reshape({x}, {listed([*x.shape[:-count], -1])})"


@rule("native_layer_norm")
def layer_norm(call: Call, x: Tensor, shape: list[int], weight: Any, bias: Any, eps: float) -> Any:
    count = len(shape)
    y = f"layernorm({', '.join(_flattened(each, count) for each in (x, weight, bias))}, {eps})"
    statistics = _statistics(call, call.wide(x), range(-count, 0), eps)
    return y if count == 1 else call.shaped(y), *statistics


@rule("_fused_rms_norm")
def rms_norm(call: Call, x: Tensor, shape: list[int], weight: Any, eps: float | None) -> Any:
    count = len(shape)
    if eps is None:
        eps = 2.0**-52 if x.dtype == "f64" else 2.0**-23
    y = f"rmsnorm({_flattened(x, count)}, {_flattened(weight, count)}, {eps})"
    squares = _over("mean", f"square({call.wide(x)})", range(-count, 0))
    return call.shaped(y), f"rsqrt({squares} + {eps})"


def _through_norm(g: str, x_hat: str, rstd: str, axes: Axes, centred: bool = True) -> str:
    """The gradient of x, given the gradient g of its normalised value."""
    shift = f" - {_over('mean', g, axes)}" if centred else ""
    return f"{rstd} * ({g}{shift} - {x_hat} * {_over('mean', f'{g} * {x_hat}', axes)})"


def _row_norm_backward(
    call: Call, gradient: Tensor, x: Tensor, count: int, mean: Any, rstd: Tensor, weight: Any
) -> list[str]:
    dy, rows = call.wide(gradient), range(x.rank - count)
    centred = f"({call.wide(x)} - {call.wide(mean)})" if mean else call.wide(x)
    x_hat = call.let("x_hat", f"{centred} * {call.wide(rstd)}")
    g = call.let("g", f"{dy} * {call.wide(weight)}") if weight else dy
    dx = _through_norm(g, x_hat, call.wide(rstd), range(-count, 0), centred=bool(mean))
    terms = [f"{dy} * {x_hat}", dy]
    return [dx, *(_over("sum", term, rows, False) if rows else term for term in terms)]


@rule("native_layer_norm_backward")
def layer_norm_backward(call: Call, dy: Tensor, x: Tensor, shape: list[int], *saved: Any) -> Any:
    return _row_norm_backward(call, dy, x, len(shape), *saved[:3])


@rule("_fused_rms_norm_backward")
def rms_norm_backward(call: Call, dy: Tensor, x: Tensor, shape: list[int], *saved: Any) -> Any:
    return _row_norm_backward(call, dy, x, len(shape), None, *saved[:2])[:2]


@rule("native_group_norm")
def group_norm(call: Call, x: Tensor, weight: Any, bias: Any, *sizes: Any) -> Any:
    batch, _, _, groups, eps = sizes
    statistics = _statistics(call, f"reshape({call.wide(x)}, [{batch}, {groups}, -1])", -1, eps)
    y = f"groupnorm({x}, {groups}, {weight}, {bias}, {eps})"
    return y, call.shaped(statistics[0], 1), call.shaped(statistics[1], 2)


@rule("native_group_norm_backward")
def group_norm_backward(call: Call, *arguments: Any) -> Any:
    gradient, source, saved_mean, saved_rstd, weight, batch, channels, area, groups, _ = arguments
    members = f"{groups}, {channels} // {groups}"
    dy, x = (f"reshape({call.wide(t)}, [{batch}, {members}, {area}])" for t in (gradient, source))
    mean, rstd = (f"{call.wide(each)}[..., None, None]" for each in (saved_mean, saved_rstd))
    x_hat = call.let("x_hat", f"({x} - {mean}) * {rstd}")
    g = call.let("g", f"{dy} * reshape({call.wide(weight)}, [{members}, 1])" if weight else dy)
    dx = _through_norm(g, x_hat, rstd, [2, 3])
    results = dx, f"sum({dy} * {x_hat}, axis=[0, 3])", f"sum({dy}, axis=[0, 3])"
    return [call.shaped(result, index) for index, result in enumerate(results)]


def _per_channel(call: Call, vector: Tensor, x: Tensor) -> str:
    return call.wide(vector) + (f"[:{', None' * (x.rank - 2)}]" if x.rank > 2 else "")


def _all_but_channels(x: Tensor) -> list[int]:
    return [0, *range(2, x.rank)]


def _batch_affine(call: Call, x: Tensor, mean: str, rstd: str, weight: Any, bias: Any) -> str:
    scale = call.let("scale", f"{rstd} * {_per_channel(call, weight, x)}" if weight else rstd)
    y = f"({call.wide(x)} - {mean}) * {scale}"
    return f"{y} + {_per_channel(call, bias, x)}" if bias else y


def _running_statistics(call: Call, x: Tensor, mean: Any, var: Any, eps: float) -> tuple[str, str]:
    return _per_channel(call, mean, x), f"rsqrt({_per_channel(call, var, x)} + {eps})"


@rule("_native_batch_norm_legit_no_training")
def batch_norm_inference(call: Call, x: Tensor, weight: Any, bias: Any, *rest: Any) -> Any:
    mean, var, _, eps = rest
    y = _batch_affine(call, x, *_running_statistics(call, x, mean, var, eps), weight, bias)
    if call.on_gpu:
        return y, call.wide(mean), f"rsqrt({call.wide(var)} + {eps})"
    return y, f"{mean}[:0]", f"{var}[:0]"


@rule("_native_batch_norm_legit_functional")
def batch_norm_training(call: Call, x: Tensor, weight: Any, bias: Any, *rest: Any) -> Any:
    old_mean, old_var, training, momentum, eps = rest
    if not training:
        unchanged = map(call.wide, (old_mean, old_var))
        return *batch_norm_inference(call, x, weight, bias, *rest[:2], *rest[3:]), *unchanged
    axes = _all_but_channels(x)
    mean = call.let("mean", _over("centre", call.wide(x), axes))
    var = call.let("var", _over("mean", f"square({call.wide(x)} - {mean})", axes))
    rstd = call.let("rstd", f"rsqrt({var} + {eps})")
    results = [_batch_affine(call, x, mean, rstd, weight, bias)]
    results += [call.shaped(mean, 1), call.shaped(rstd, 2)]
    if old_mean and old_var:
        count = " * ".join(f"{x.shape[axis]}" for axis in axes)
        unbiased = f"{call.shaped(var, 2)} * ({count}) / ({count} - 1)"
        for old, new in (old_mean, results[1]), (old_var, unbiased):
            results.append(f"{call.wide(old)} * {1 - momentum} + {new} * {momentum}")
    return results


@rule("_batch_norm_with_update_functional")
def batch_norm_updating(call: Call, x: Tensor, weight: Any, bias: Any, *rest: Any) -> Any:
    require(not call.on_gpu, "it may keep a buffer for cuDNN")
    results = batch_norm_training(call, x, weight, bias, *rest[:2], True, *rest[2:])
    return *results[:3], "u8(iota(0))", *results[3:]


@rule("_native_batch_norm_legit.no_stats")
def batch_norm_untracked(call: Call, x: Tensor, weight: Any, bias: Any, *rest: Any) -> Any:
    return batch_norm_training(call, x, weight, bias, None, None, *rest)


@rule("native_batch_norm_backward batch_norm_backward")
def batch_norm_backward(call: Call, gradient: Tensor, x: Tensor, weight: Any, *rest: Any) -> Any:
    running_mean, running_var, saved_mean, saved_rstd, training, eps = rest[:6]
    if training:
        mean, rstd = _per_channel(call, saved_mean, x), _per_channel(call, saved_rstd, x)
    else:
        mean, rstd = _running_statistics(call, x, running_mean, running_var, eps)
    dy, axes = call.wide(gradient), _all_but_channels(x)
    x_hat = call.let("x_hat", f"({call.wide(x)} - {mean}) * {rstd}")
    scale = call.let("scale", f"{rstd} * {_per_channel(call, weight, x)}" if weight else rstd)
    dweight = call.let("dweight", _over("sum", f"{dy} * {x_hat}", axes))
    dbias = call.let("dbias", _over("sum", dy, axes))
    if training:
        count = " * ".join(f"{x.shape[axis]}" for axis in axes)
        dy = f"({dy} - {dbias} / ({count}) - {x_hat} * ({dweight} / ({count})))"
    return f"{scale} * {dy}", call.shaped(dweight, 1), call.shaped(dbias, 2)
