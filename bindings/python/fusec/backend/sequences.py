"""Rules for scans and top-k."""

from typing import Any

from .calls import RULES, Call, Rule, rule
from .promotion import Tensor

_BITS = {"f16": "i16", "bf16": "i16", "f32": "i32", "f64": "i64"}


def _scan(function: str) -> Rule:
    def scan(call: Call, x: Tensor, axis: int, _: Any = None) -> str:
        terms = call.converted(x)
        return call.rounded(f"{function}({terms}, {axis})") if x.rank else terms

    return scan


def _leaders(function: str) -> Rule:
    def scan(call: Call, x: Tensor, axis: int) -> Any:
        if not x.rank:
            return f"{x}", "i64(0)"
        pair = call.let("leaders", f"torch.{function}({x}, {axis})")
        return f"{pair}[0]", f"{pair}[1]"

    return scan


RULES.update({f"{name}.default": _scan(name) for name in ("cumsum", "cumprod", "logcumsumexp")})
RULES.update({f"{name}.default": _leaders(name) for name in ("cummax", "cummin")})


def _reversed_order(call: Call, x: Tensor) -> str:
    """Negation would leave NaN the largest, so floats become integers of the same order."""
    if not x.is_float:
        return f"~{x}"
    largest = 2 ** (int(_BITS[x.dtype][1:]) - 1) - 1
    bits = call.let("bits", f"bitcast({x}, {_BITS[x.dtype]})")
    return f"~where(isnan({x}), {largest}, where({bits} < 0, {bits} ^ {largest}, {bits}))"


@rule("topk")
def topk(call: Call, x: Tensor, k: Any, axis: int, is_largest: bool, _: bool) -> Any:
    if not x.rank:
        return f"{x}", "i64(0)"
    pair = call.let("top", f"topk({x if is_largest else _reversed_order(call, x)}, {k}, {axis})")
    return f"{pair}[0]" if is_largest else f"take_along({x}, {pair}[1], {axis})", f"{pair}[1]"
