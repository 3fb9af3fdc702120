"""Rules for matmuls with a few rows, and for attention with a few queries: both are memory-bound.

Whether one is taken is then the planner's choice: see `support.py`.
"""

from typing import Any

from .calls import RULES, Call, require, rule
from .promotion import Tensor

TUNED = "PyTorch has a tuned kernel for it"
MOST_ROWS = 16
_before = set(RULES)


def _require_few_rows(*sides: int | str) -> None:
    """A dynamic side could grow, and then the library call would be fusec's and not PyTorch's."""
    require(any(isinstance(side, int) and 0 < side <= MOST_ROWS for side in sides), TUNED)


@rule("mm.default bmm.default mv dot vdot")
def product(call: Call, a: Tensor, b: Tensor) -> str:
    require(a.is_float, TUNED)
    _require_few_rows(*([1] if b.rank == 1 else call.result.shape[-2:]))
    # A GPU's library multiplies 16-bit operands as they are, which the planner must see.
    return f"{a} @ {b}" if call.on_gpu else f"{call.wide(a)} @ {call.wide(b)}"


@rule("addmm.default baddbmm.default addmv")
def affine(call: Call, bias: Tensor, a: Tensor, b: Tensor, beta: Any, alpha: Any) -> str:
    text = product(call, a, b) + f" * {alpha}" * (alpha != 1)
    require(alpha != 0, TUNED)
    return text if beta == 0 else f"{text} + {call.wide(bias)}{f' * {beta}' * (beta != 1)}"


@rule("_scaled_dot_product_flash_attention_for_cpu")
def attention(call: Call, q: Tensor, k: Tensor, v: Tensor, *options: Any) -> list[str]:
    dropout, is_causal, mask, scale = options
    _require_few_rows(q.shape[-2])
    require(not dropout and not call.is_used[1], TUNED)
    settings = f"{mask}, is_causal={is_causal}, scale={scale}, enable_gqa=true"
    return [f"F.scaled_dot_product_attention({q}, {k}, {v}, {settings})", ""]


PRODUCTS = frozenset(RULES) - _before
