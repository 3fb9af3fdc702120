"""Rules for elementwise operators and their gradients. Most are one formula."""

import math
from typing import Any

from .calls import RULES, Call, Rule, require, rule
from .promotion import HALVES, Operand, Tensor, as_operand, promoted

SAME_NAME = """abs sign floor ceil trunc sqrt rsqrt reciprocal square exp exp2 expm1 log log2 log1p
log10 sin cos tan asin acos atan sinh cosh asinh acosh atanh erf erfc relu silu mish hardswish"""

# Each is one operator of the language, on operands of the result's dtype.
OPERATORS = {
    **{name: f"{name}({{0}})" for name in SAME_NAME.split()},
    **{name: f"{name}({{0}}, {{1}})" for name in ("atan2", "hypot", "copysign", "logaddexp")},
    "round.default": "round({0})",
    "sgn": "sign({0})",
    "neg": "-{0}",
    "maximum": "maximum({0}, {1})",
    "fmax": "where(isnan({0}) | ({1} > {0}), {1}, {0})",
    "fmin": "where(isnan({0}) | ({1} < {0}), {1}, {0})",
    "minimum": "minimum({0}, {1})",
    "bitwise_not": "~{0}",
    "bitwise_and __and__": "{0} & {1}",
    "bitwise_or __or__": "{0} | {1}",
    "bitwise_xor __xor__": "{0} ^ {1}",
    "bitwise_left_shift __lshift__": "{0} << {1}",
    "bitwise_right_shift __rshift__": "{0} >> {1}",
}

# These give bool, from operands of their promoted dtype.
PREDICATES = {
    "eq": "{0} == {1}",
    "ne": "{0} != {1}",
    "lt": "{0} < {1}",
    "le": "{0} <= {1}",
    "gt": "{0} > {1}",
    "ge": "{0} >= {1}",
    "logical_not": "~bool({0})",
    "logical_and": "bool({0}) & bool({1})",
    "logical_or": "bool({0}) | bool({1})",
    "logical_xor": "bool({0}) ^ bool({1})",
    "isnan": "isnan({0})",
    "isinf": "isinf({0})",
    "isneginf": "{0} == -inf",
    "isposinf": "{0} == inf",
    "signbit": "copysign(1, f32({0})) < 0",
}

# These take several operators, so 16-bit tensors are widened first. Numbers are not rounded.
FORMULAS = {
    # The language's 16-bit forms may be off by 1 ulp, which these two's gradients would magnify.
    "tanh": "tanh({0})",
    "sigmoid": "sigmoid({0})",
    "prims.fma": "{0} * {1} + {2}",
    "angle": "where({0} < 0, pi, where(isnan({0}), {0}, 0))",
    "hardshrink_backward softshrink_backward": "where(abs({1}) > {2}, {0}, 0)",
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
    "hardtanh_backward": "where(({1} <= {2}) | ({1} >= {3}), 0, {0})",
}


def _operator(text: str) -> Rule:
    return lambda call, *arguments: text.format(*map(call.operand, arguments))


def _predicate(text: str) -> Rule:
    def translate(call: Call, *arguments: Operand) -> str:
        dtype = promoted(arguments[0], arguments[-1])
        return text.format(*(as_operand(each, dtype) for each in arguments))

    return translate


def _formula(text: str) -> Rule:
    return lambda call, *arguments: text.format(
        *(call.wide(call.operand(a) if isinstance(a, Tensor) else a) for a in arguments)
    )


for _table, _make in (OPERATORS, _operator), (PREDICATES, _predicate), (FORMULAS, _formula):
    for _names, _text in _table.items():
        RULES.update(dict.fromkeys(_names.split(), _make(_text)))


def _term(call: Call, value: Operand) -> Operand:
    """An operand of a sum or a product. PyTorch's CUDA kernels for those read a number as f32."""
    is_kept = call.on_gpu and call.result.dtype in HALVES and not isinstance(value, Tensor)
    return value if is_kept else call.operand(value)


def _factor(call: Call, value: Operand) -> Operand:
    """The right side of a product or quotient. On the CPU, a single value there is read as f32."""
    if call.on_gpu or call.result.dtype not in HALVES or not _is_single(value):
        return _term(call, value)
    if isinstance(value, str) or (isinstance(value, Tensor) and value.dtype != call.result.dtype):
        call.is_widened = True
        return as_operand(value, "f32")
    return value


def _is_single(value: Operand) -> bool:
    return not isinstance(value, Tensor) or all(size == 1 for size in value.shape)


def _scaled_sum(call: Call, a: Operand, sign: str, b: Operand, alpha: Operand) -> str:
    a, b = _term(call, a), _term(call, b)
    if alpha == 1:
        return f"{a} {sign} {b}"
    # The language would multiply two numbers in f64.
    if call.result.dtype == "f32" and not isinstance(b, Tensor):
        b = call.converted(b)
    return f"{call.wide(a)} {sign} {call.wide(b)} * {call.wide(_term(call, alpha))}"


@rule("add.Tensor add.Scalar")
def add(call: Call, a: Any, b: Any, alpha: Any) -> str:
    return _scaled_sum(call, a, "+", b, alpha)


@rule("sub.Tensor sub.Scalar")
def sub(call: Call, a: Any, b: Any, alpha: Any) -> str:
    return _scaled_sum(call, a, "-", b, alpha)


@rule("rsub")
def rsub(call: Call, a: Any, b: Any, alpha: Any) -> str:
    return _scaled_sum(call, b, "-", a, alpha)


@rule("mul")
def multiply(call: Call, a: Operand, b: Operand) -> str:
    # A mask needs no rounding.
    if {getattr(each, "dtype", None) for each in (a, b)} == {"bool", call.result.dtype}:
        return f"{a} * {b}"
    return f"{_term(call, a)} * {_factor(call, b)}"


@rule("pow")
def power(call: Call, base: Operand, exponent: Operand) -> str:
    # PyTorch takes a root for these, which differs from a power at -inf.
    if isinstance(exponent, float) and abs(exponent) == 0.5:
        return f"{'sqrt' if exponent > 0 else 'rsqrt'}({call.operand(base)})"
    return f"pow({call.operand(base)}, {call.operand(exponent)})"


def _divisor(call: Call, divisor: Operand) -> Operand:
    """On the CPU, PyTorch reports an integer division by zero."""
    operand = call.operand(divisor)
    if not (call.result.is_float or call.on_gpu or (isinstance(operand, int) and operand)):
        call.check(f"{call.converted(divisor)} != 0", "ZeroDivisionError")
    return operand


@rule("div true_divide prims.div")
def divide(call: Call, a: Operand, b: Operand, mode: str | None = None) -> Any:
    if mode == "floor":
        return floor_divide(call, a, b)
    if not call.result.is_float:
        return f"({call.operand(a)} - {fmod(call, a, b)}) // {call.operand(b)}"
    quotient = f"{_term(call, a)} / {_factor(call, b)}"
    if mode and call.result.dtype in HALVES and _is_read_as_f32(call, b):
        return f"trunc({call.wide(call.operand(a))} / {call.wide(_factor(call, b))})"
    return f"trunc({quotient})" if mode else quotient


def _is_read_as_f32(call: Call, divisor: Operand) -> bool:
    return not isinstance(divisor, Tensor) if call.on_gpu else _is_single(divisor)


@rule("floor_divide")
def floor_divide(call: Call, a: Operand, b: Operand) -> str:
    is_stepwise = call.result.dtype in HALVES and not _is_read_as_f32(call, b)
    require(not is_stepwise, "PyTorch rounds each of its steps to 16 bits")
    return f"{call.operand(a)} // {_factor(call, b) if call.result.is_float else _divisor(call, b)}"


@rule("remainder")
def remainder(call: Call, a: Operand, b: Operand) -> str:
    return f"{call.operand(a)} % {_divisor(call, b)}"


@rule("fmod")
def fmod(call: Call, a: Operand, b: Operand) -> str:
    return f"fmod({call.operand(a)}, {_divisor(call, b)})"


@rule("round.decimals")
def round_to(call: Call, x: Tensor, decimals: int) -> str:
    require(x.is_float, "it rounds integers")
    there, back = ("*", "/") if decimals >= 0 else ("/", "*")
    scale = 10.0 ** abs(decimals)
    return f"round({call.wide(x)} {there} {scale}) {back} {scale}"


@rule("nextafter")
def next_after(call: Call, a: Tensor, b: Tensor) -> str:
    dtype, x, y = call.result.dtype, call.operand(a), call.operand(b)
    integer = f"i{dtype[-2:]}"
    step = f"{integer}(where(({x} < {y}) == ({x} > 0), 1, -1))"
    moved = f"bitcast(bitcast({x}, {integer}) + {step}, {dtype})"
    least = f"copysign(bitcast({integer}(1), {dtype}), {y})"
    usual = call.let("next", f"where({x} == {y}, {y}, where({x} == 0, {least}, {moved}))")
    return f"where(isnan({x}) | isnan({y}), {x} + {y}, {usual})"


@rule("ldexp")
def ldexp(call: Call, x: Tensor, exponent: Tensor) -> str:
    if exponent.is_float:
        power = f"pow({exponent.dtype}(2), {exponent})"
        return f"{call.operand(x)} * {call.rounded(power)}"
    # The power alone may be out of range, though the product is not.
    require(call.result.dtype != "f64", "there is no wider type to scale it in")
    return call.rounded(f"f64({call.operand(x)}) * exp2(f64(clamp(i64({exponent}), -500, 500)))")


@rule("log_sigmoid_forward")
def log_sigmoid(call: Call, x: Tensor) -> Any:
    """PyTorch's backward kernel for the CPU reads the second result."""
    return f"logsigmoid({x})", f"flatten({x})[:0]" if call.on_gpu else f"exp(-abs({x}))"


def _bound(call: Call, value: Operand | None) -> Operand | None:
    """PyTorch does not wrap a bound that an integer cannot hold, so the language must see it."""
    is_converted = isinstance(value, Tensor) or call.result.is_float
    return call.operand(value) if value is not None and is_converted else value


@rule("clamp clamp_min hardtanh")
def clamp(call: Call, x: Tensor, low: Operand | None, high: Operand | None = None) -> str:
    return f"clamp({call.operand(x)}, {_bound(call, low)}, {_bound(call, high)})"


RULES["clamp_max"] = lambda call, x, high: clamp(call, x, None, high)
RULES["leaky_relu"] = lambda call, x, slope: f"leaky_relu({x}, {slope})"


@rule("threshold_backward")
def threshold_backward(call: Call, dy: Tensor, x: Tensor, threshold: Operand) -> str:
    # The CPU's kernel for 16 bits does not round the threshold.
    if call.on_gpu or call.result.dtype not in HALVES or threshold == 0:
        return f"where({call.operand(x)} <= {call.operand(threshold)}, 0, {call.operand(dy)})"
    return f"where({call.wide(call.operand(x))} <= {threshold}, 0, {call.operand(dy)})"


@rule("native_dropout_backward")
def dropout_backward(call: Call, dy: Tensor, mask: Tensor, scale: float) -> str:
    # On the CPU, eager mode's dropout keeps its scale in a tensor of the result's dtype.
    return f"{call.wide(dy)} * {mask} * {_term(call, scale)}"


@rule("where.self")
def where(call: Call, condition: Tensor, a: Tensor, b: Tensor) -> str:
    return f"where({condition}, {call.operand(a)}, {call.operand(b)})"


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
    return call.converted(x)


@rule("copy.default copy_")
def copy(call: Call, _: Tensor, source: Operand, *__: Any) -> str:
    return call.spread(call.converted(source))
