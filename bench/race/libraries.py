"""The functions that the examples call, as a user of each peer would write them."""

import functools
from typing import Any

from .program import Library

DTYPES = {"f32": "float32", "f16": "float16", "bf16": "bfloat16", "f8e4m3": "float8_e4m3fn"}
DTYPES |= {"f64": "float64", "u8": "uint8", "i16": "int16", "i32": "int32", "i64": "int64"}
DTYPES |= {"i8": "int8", "bool": "bool"}
SAME_NAMES = ["abs", "cos", "exp", "log", "round", "sin", "sqrt", "square", "tanh", "where"]
SAME_NAMES += ["reshape", "roll"]


def torch_library() -> Library:
    import torch
    from torch.nn import functional

    def cast(dtype: Any, x: Any) -> Any:
        return (x.clamp(-448, 448) if dtype == torch.float8_e4m3fn else x).to(dtype)

    def reduce(function: Any, x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        return function(x, dim=list(range(x.dim())) if axis is None else axis, keepdim=keepdims)

    def pad(x: Any, before: int, after: int, axis: int = -1, value: float = 0) -> Any:
        return functional.pad(x, [0, 0] * (~axis % x.dim()) + [before, after], value=value)

    def linear_scan(a: Any, b: Any, axis: int, reverse: bool = False) -> Any:
        """PyTorch has none. This doubles a span of steps, which Inductor can compile."""
        span = 1
        while span < b.shape[axis]:
            shift = (-span, span) if reverse else (span, -span)
            a, b, span = a * pad(a, *shift, axis), b + a * pad(b, *shift, axis), 2 * span
        return b

    reductions = {name: getattr(torch, name) for name in ("sum", "mean", "logsumexp", "argmax")}
    reductions |= {"max": torch.amax, "var": functools.partial(torch.var, correction=0)}
    names = [*SAME_NAMES, "erf", "rsqrt", "relu", "sigmoid"]
    table: Library = {name: getattr(torch, name) for name in names}
    table |= {name: functools.partial(cast, getattr(torch, full)) for name, full in DTYPES.items()}
    table |= {name: functools.partial(reduce, function) for name, function in reductions.items()}
    return table | {
        "gelu": functional.gelu,
        "silu": functional.silu,
        "softplus": functional.softplus,
        "logsigmoid": functional.logsigmoid,
        "maximum": lambda x, low: x.clamp(min=low),
        "minimum": lambda x, high: x.clamp(max=high),
        "clamp": torch.clamp,
        "softmax": lambda x, axis=-1: torch.softmax(x, axis),
        "log_softmax": lambda x, axis=-1: torch.log_softmax(x, axis),
        "layernorm": lambda x, w, b, eps=1e-5: functional.layer_norm(x, x.shape[-1:], w, b, eps),
        "rmsnorm": lambda x, w: functional.rms_norm(x, x.shape[-1:], w, 1e-6),
        "groupnorm": functional.group_norm,
        "transpose": torch.transpose,
        "permute": torch.permute,
        "flip": lambda x, axis: x.flip(axis),
        "concat": lambda parts, axis: torch.cat(parts, axis),
        "stack": lambda parts, axis: torch.stack(parts, axis),
        "iota": torch.arange,
        "take": lambda table, index: table[index],
        "take_along": lambda x, index, axis: torch.gather(x, axis, index),
        "pad": pad,
        "windows": lambda x, size, axis=-1, step=1: x.unfold(axis, size, step),
        "cumsum": lambda x, axis=-1: x.cumsum(axis),
        "linear_scan": linear_scan,
        "topk": torch.topk,
        "zeros": torch.zeros,
        "put": lambda x, index, new, add: (x.index_add if add else x.index_copy)(0, index, new),
    }


def jax_library() -> Library:
    import jax
    import jax.numpy as jnp

    def normalise(x: Any, eps: float, *, centre: bool) -> Any:
        wide = x.astype(jnp.float32)
        wide = wide - wide.mean(-1, keepdims=True) if centre else wide
        return (wide * jax.lax.rsqrt((wide * wide).mean(-1, keepdims=True) + eps)).astype(x.dtype)

    def groupnorm(x: Any, groups: int, weight: Any, bias: Any) -> Any:
        y = normalise(x.reshape(x.shape[0], groups, -1), 1e-5, centre=True).reshape(x.shape)
        per_channel = (-1,) + (1,) * (x.ndim - 2)
        return y * weight.reshape(per_channel) + bias.reshape(per_channel)

    def pad(x: Any, before: int, after: int, axis: int = -1, value: float = 0) -> Any:
        widths = [(before, after) if each == axis % x.ndim else (0, 0) for each in range(x.ndim)]
        return jnp.pad(x, widths, constant_values=value)

    def windows(x: Any, size: int, axis: int = -1, step: int = 1) -> Any:
        starts = x.shape[axis] - size + 1
        parts = [jax.lax.slice_in_dim(x, i, i + starts, step, axis % x.ndim) for i in range(size)]
        return jnp.stack(parts, -1)

    def linear_scan(a: Any, b: Any, axis: int, reverse: bool = False) -> Any:
        def advance(h: Any, terms: Any) -> Any:
            return (terms[0] * h + terms[1],) * 2

        a, b = jnp.moveaxis(a, axis, 0), jnp.moveaxis(b, axis, 0)
        _, states = jax.lax.scan(advance, jnp.zeros_like(b[0]), (a, b), reverse=reverse)
        return jnp.moveaxis(states, 0, axis)

    names = [*SAME_NAMES, "sum", "mean", "var", "max", "maximum", "minimum", "stack"]
    names += ["argmax", "zeros", "flip"]
    table: Library = {name: getattr(jnp, name) for name in names}
    names = ["relu", "sigmoid", "silu", "softplus", "softmax", "log_softmax", "logsumexp"]
    table |= {name: getattr(jax.nn, name) for name in names}
    table |= {
        name: functools.partial(jnp.asarray, dtype=getattr(jnp, full))
        for name, full in DTYPES.items()
    }
    return table | {
        "rsqrt": jax.lax.rsqrt,
        "erf": jax.lax.erf,
        "logsigmoid": jax.nn.log_sigmoid,
        "clamp": jnp.clip,
        "gelu": lambda x: jax.nn.gelu(x, approximate=False),
        "layernorm": lambda x, w, b, eps=1e-5: normalise(x, eps, centre=True) * w + b,
        "rmsnorm": lambda x, w: normalise(x, 1e-6, centre=False) * w,
        "groupnorm": groupnorm,
        "transpose": jnp.swapaxes,
        "permute": jnp.transpose,
        "concat": jnp.concatenate,
        "iota": jnp.arange,
        "take": lambda table, index: table[index],
        "take_along": jnp.take_along_axis,
        "pad": pad,
        "windows": windows,
        "cumsum": lambda x, axis=-1: jnp.cumsum(x, axis),
        "linear_scan": linear_scan,
        "topk": jax.lax.top_k,
        "put": lambda x, index, new, add: (x.at[index].add if add else x.at[index].set)(new),
    }
