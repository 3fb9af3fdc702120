"""PyTorch's own decompositions, for the operators that have no rule.

A decomposition is traced into a graph that hangs on its node, and serves there as a rule would. The
node stays whole, so if any part cannot be translated, PyTorch runs it as in eager mode.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import fx
from torch._decomp import decomposition_table
from torch._dispatch.python import enable_python_dispatcher
from torch._guards import detect_fake_mode
from torch._ops import OpOverload
from torch.fx.experimental.proxy_tensor import make_fx

from .nodes import name_of, signature, tensors_of

# A decomposition may be slower or less careful than its operator, so each is named, and tested.
DECOMPOSED = """
addr aminmax binary_cross_entropy_backward binary_cross_entropy_with_logits block_diag celu
channel_shuffle _chunk_cat col2im count_nonzero deg2rad diag_embed diagonal_copy dist
embedding_dense_backward eye frac glu glu_backward grid_sampler_2d hardshrink heaviside
huber_loss huber_loss_backward im2col linalg_cross linspace log_sigmoid_backward
logaddexp2 logit logit_backward logspace max_unpool2d max_unpool3d multi_margin_loss nan_to_num
nansum nll_loss2d_backward nll_loss2d_forward norm pixel_shuffle pixel_unshuffle _prelu_kernel
_prelu_kernel_backward rad2deg renorm repeat rot90 select_scatter sinc smooth_l1_loss
smooth_l1_loss_backward soft_margin_loss soft_margin_loss_backward softshrink special_entr
special_xlog1py std_mean threshold trace tril_indices triu_indices unfold_backward
_unsafe_masked_index _unsafe_masked_index_put_accumulate xlogy zero
"""
_TABLE: dict[Any, Callable[..., Any]] = {
    overload: function
    for overload, function in decomposition_table.items()
    if isinstance(overload, OpOverload)
    and overload.namespace == "aten"
    and overload.overloadpacket.__name__ in DECOMPOSED.split()
    and not overload._schema.is_mutable
}
KEY = "fusec_decomposition"
"""In a node's `meta`: a graph with a placeholder for each input node, or None."""


def decompose(graph: fx.Graph) -> None:
    """A decomposition may add guards, which only count before the backward graph is split off."""
    traced: dict[str, fx.Graph | None] = {}
    for node in graph.nodes:
        if node.op == "call_function" and node.target in _TABLE and KEY not in node.meta:
            key = signature(node)
            if key not in traced:
                traced[key] = _trace(node)
            node.meta[KEY] = traced[key]


def _trace(node: fx.Node) -> fx.Graph | None:
    sources, target = node.all_input_nodes, node.target
    assert callable(target)

    def call(*values: Any) -> Any:
        given = dict(zip(sources, values, strict=True))
        args, kwargs = fx.map_arg((node.args, node.kwargs), given.__getitem__)
        return target(*args, **kwargs)

    values = [source.meta.get("val") for source in sources]
    try:
        with detect_fake_mode(tensors_of(node)), enable_python_dispatcher():  # type: ignore[union-attr]
            module = make_fx(call, _TABLE)(*values)
            if any(name_of(each).endswith("_") for each in module.graph.nodes if each.args):
                module = make_fx(torch.func.functionalize(module), _TABLE)(*values)
    # Many refuse cases that their operators take, each with an exception of its own choosing.
    except Exception:
        return None
    graph: fx.Graph = module.graph
    graph.eliminate_dead_code()
    return graph


def _for_each(function: Callable[..., Any], *lists: Any, **options: Any) -> list[Any]:
    def item(argument: Any, index: int) -> Any:
        return argument[index] if isinstance(argument, Sequence) else argument

    count = len(next(each for each in lists if isinstance(each, Sequence)))
    return [function(*(item(each, i) for each in lists), **options) for i in range(count)]


def _scaled(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, a, b, value=1: function(x, a, b, value=value)


def _unrolled() -> dict[Any, Callable[..., Any]]:
    alike = (
        "abs add clamp_max clamp_min div exp lerp log mul neg pow reciprocal rsqrt sign sqrt sub"
    )
    functions = {name: getattr(torch, name) for name in alike.split()}
    functions |= {"maximum": torch.clamp_min, "minimum": torch.clamp_max}
    functions |= {"addcmul": _scaled(torch.addcmul), "addcdiv": _scaled(torch.addcdiv)}
    functions["copy"] = torch.ops.aten.copy.default
    functions["norm"] = lambda x, order=2, dtype=None: torch.linalg.vector_norm(
        x, order, dtype=dtype
    )
    table: dict[Any, Callable[..., Any]] = {}
    for name, function in functions.items():
        packet = getattr(torch.ops.aten, f"_foreach_{name}")
        for overload in map(functools.partial(getattr, packet), packet.overloads()):
            # These two take their numbers from a tensor's elements.
            is_packed = name.startswith("addc") and overload._overloadname == "Tensor"
            if not (overload._schema.is_mutable or is_packed):
                table[overload] = functools.partial(_for_each, function)
    return table


UNROLLED = _unrolled()
"""For AOTAutograd: each `_foreach_` operator as a loop over its tensors, so that they can fuse."""
