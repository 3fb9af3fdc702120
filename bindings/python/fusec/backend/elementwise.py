"""Rules for elementwise operators and their gradients. Most are one formula."""

import math
from typing import Any

from .calls import RULES, Call, Rule, Tensor, require, rule

SAME_NAME = """abs sign floor ceil trunc sqrt rsqrt reciprocal square exp exp2 expm1 log log2 log1p
sin cos tanh erf isnan isinf relu silu sigmoid mish hardswish"""

# Each is one operator of the language, which promotes and rounds as PyTorch does.
OPERATORS = {
    **{name: f"{name}({{0}})" for name in SAME_NAME.split()},
    "round.default": "round({0})",
    "sgn": "sign({0})",
    "neg": "-{0}",
    "mul": "{0} * {1}",
    "div.Tensor div.Scalar true_divide": "{0} / {1}",
    "maximum": "maximum({0}, {1})",
    "minimum": "minimum({0}, {1})",
    "leaky_relu": "leaky_relu({0}, {1})",
    "where.self": "where({0}, {1}, {2})",
    "eq": "{0} == {1}",
    "ne": "{0} != {1}",
    "lt": "{0} < {1}",
    "le": "{0} <= {1}",
    "gt": "{0} > {1}",
    "ge": "{0} >= {1}",
    "bitwise_not": "~{0}",
    "bitwise_and __and__": "{0} & {1}",
    "bitwise_or __or__": "{0} | {1}",
    "bitwise_xor __xor__": "{0} ^ {1}",
    "bitwise_left_shift __lshift__": "{0} << {1}",
    "bitwise_right_shift __rshift__": "{0} >> {1}",
    "logical_not": "~bool({0})",
    "logical_and": "bool({0}) & bool({1})",
    "logical_or": "bool({0}) | bool({1})",
    "logical_xor": "bool({0}) ^ bool({1})",
    "isneginf": "{0} == -inf",
    "isposinf": "{0} == inf",
    "threshold_backward": "where({1} <= {2}, 0, {0})",
    "hardtanh_backward": "where(({1} <= {2}) | ({1} >= {3}), 0, {0})",
}

# These take several, so 16-bit arguments are widened first.
FORMULAS = {
    "log10": f"log({{0}}) * {1 / math.log(10)}",
    "addcmul": "{0} + {3} * {1} * {2}",
    "addcdiv": "{0} + {3} * {1} / {2}",
    "lerp": "where(abs({2}) < 0.5, {0} + {2} * ({1} - {0}), {1} - ({1} - {0}) * (1 - {2}))",
    "hardsigmoid": "clamp({0} + 3, 0, 6) / 6",
    "softplus": "where({0} * {1} > {2}, {0}, softplus({0} * {1}) / {1})",
    "elu": "where({0} > 0, {0} * {2}, expm1({0} * {3}) * ({1} * {2}))",
    "sigmoid_backward": "{0} * (1 - {1}) * {1}",
    "tanh_backward": "{0} * (1 - {1} * {1})",
    "silu_backward": "{0} * sigmoid({1}) * (1 + {1} * (1 - sigmoid({1})))",
    "mish_backward": (
        "{0} * (tanh(softplus({1})) + {1} * sigmoid({1}) * (1 - square(tanh(softplus({1})))))"
    ),
    "softplus_backward": "where({1} * {2} > {3}, {0}, {0} * sigmoid({1} * {2}))",
    "leaky_relu_backward": "where({1} > 0, {0}, {0} * {2})",
    "hardsigmoid_backward": "where(({1} > -3) & ({1} < 3), {0} / 6, 0)",
    "hardswish_backward": "where({1} <= -3, 0, where({1} < 3, {0} * ({1} / 3 + 0.5), {0}))",
    "native_dropout_backward": "{0} * {1} * {2}",
}


def _operator(text: str) -> Rule:
    return lambda call, *arguments: text.format(*arguments)


def _formula(text: str) -> Rule:
    return lambda call, *arguments: text.format(*map(call.wide, arguments))


for _table, _make in (OPERATORS, _operator), (FORMULAS, _formula):
    for _names, _text in _table.items():
        RULES.update(dict.fromkeys(_names.split(), _make(_text)))


def _scaled_sum(call: Call, a: Any, sign: str, b: Any, alpha: Any) -> str:
    if alpha == 1:
        return f"{a} {sign} {b}"
    return call.converted(f"{call.wide(a)} {sign} {call.wide(b)} * {alpha}")


@rule("add.Tensor add.Scalar")
def add(call: Call, a: Any, b: Any, alpha: Any) -> str:
    return _scaled_sum(call, a, "+", b, alpha)


@rule("sub.Tensor sub.Scalar")
def sub(call: Call, a: Any, b: Any, alpha: Any) -> str:
    return _scaled_sum(call, a, "-", b, alpha)


@rule("rsub")
def rsub(call: Call, a: Any, b: Any, alpha: Any) -> str:
    return _scaled_sum(call, b, "-", a, alpha)


@rule("pow")
def power(call: Call, base: Any, exponent: Any) -> str:
    # PyTorch takes a root for these, which differs from a power at -inf.
    if isinstance(exponent, float) and abs(exponent) == 0.5:
        return f"{'sqrt' if exponent > 0 else 'rsqrt'}({base})"
    return f"pow({base}, {exponent})"


def _require_safe_divisor(call: Call, divisor: Any) -> None:
    safe = call.result.is_float or (isinstance(divisor, int) and divisor != 0)
    require(safe, "PyTorch reports an integer division by zero")


@rule("div.Tensor_mode div.Scalar_mode floor_divide")
def divide(call: Call, a: Any, b: Any, mode: str | None = "floor") -> str:
    _require_safe_divisor(call, b)
    require(mode != "trunc", "it rounds towards zero")
    return f"{a} // {b}" if mode else f"{a} / {b}"


@rule("remainder")
def remainder(call: Call, a: Any, b: Any) -> str:
    _require_safe_divisor(call, b)
    return f"{a} % {b}"


@rule("clamp clamp_min hardtanh")
def clamp(call: Call, x: Tensor, low: Any, high: Any = None) -> str:
    return f"clamp({x}, {low}, {high})"


@rule("clamp_max")
def clamp_max(call: Call, x: Tensor, high: Any) -> str:
    return f"minimum({x}, {high})"


@rule("masked_fill")
def masked_fill(call: Call, x: Tensor, mask: Tensor, value: Any) -> str:
    return f"where({mask}, {call.converted(value)}, {x})"


@rule("gelu")
def gelu(call: Call, x: Tensor, approximate: str) -> str:
    return f"gelu_tanh({x})" if approximate == "tanh" else f"gelu({x})"


@rule("gelu_backward")
def gelu_backward(call: Call, gradient: Tensor, source: Tensor, approximate: str) -> str:
    dy, x = call.wide(gradient), call.wide(source)
    if approximate != "tanh":
        cdf = call.let("cdf", f"0.5 + 0.5 * erf({x} * {math.sqrt(0.5)})")
        return f"{dy} * ({cdf} + {x} * exp(-0.5 * {x} * {x}) * {1 / math.sqrt(2 * math.pi)})"
    scale = 2 * math.sqrt(2 / math.pi)
    cdf = call.let("cdf", f"sigmoid({x} * ({scale} + {0.044715 * scale} * {x} * {x}))")
    slope = call.let("slope", f"{scale} + {3 * 0.044715 * scale} * {x} * {x}")
    return f"{dy} * {cdf} * (1 + {x} * (1 - {cdf}) * {slope})"


@rule("elu_backward")
def elu_backward(
    call: Call, dy: Tensor, alpha: float, scale: float, rate: float, is_result: bool, saved: Tensor
) -> str:
    x = call.wide(saved)
    below = f"({x} + {alpha * scale})" if is_result else f"exp({x} * {rate}) * {alpha * scale}"
    return f"{call.wide(dy)} * where({x} <= 0, {rate} * {below}, {scale})"


@rule("_to_copy prims.convert_element_type clone lift_fresh_copy")
def convert(call: Call, x: Tensor, *_: Any) -> str:
    # PyTorch wraps where the language saturates, and programs rely on it for bytes.
    if x.is_float and call.result.dtype in ("i8", "u8"):
        return call.converted(f"i32({x})")
    return call.converted(x)


@rule("copy.default")
def copy(call: Call, _: Tensor, source: Tensor, *__: Any) -> str:
    return call.spread(convert(call, source))
