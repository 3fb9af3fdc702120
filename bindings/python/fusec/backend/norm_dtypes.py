"""Gives the results of norms the dtypes that eager mode gives them.

On the CPU, a norm of 16-bit values with f32 parameters keeps its statistics in f32, but tracing
declares 16 bits. A region would round them, and misread those that PyTorch wrote.
"""

import re
from typing import Any

import torch
from torch import fx
from torch._dispatch.python import enable_python_dispatcher
from torch._guards import detect_fake_mode

from .nodes import name_of, results_of, tensors_of

_NORM = re.compile(r"_?native_(layer|group|batch)_norm")


def correct_dtypes(graph: fx.Graph) -> None:
    """Of each norm, and of all that is computed from a result whose dtype changes."""
    changed: set[fx.Node] = set()
    for node in graph.nodes:
        is_stale = not changed.isdisjoint(node.all_input_nodes)
        is_norm = _NORM.match(name_of(node))
        if node.op != "call_function" or not (is_stale or is_norm) or not tensors_of(node):
            continue
        before = [each.dtype for each in tensors_of(node)]
        with detect_fake_mode(tensors_of(node)), enable_python_dispatcher():  # type: ignore[union-attr]
            if is_stale:
                args, kwargs = fx.map_arg((node.args, node.kwargs), lambda n: n.meta.get("val"))
                node.meta["val"] = node.target(*args, **kwargs)
            if is_norm:
                node.meta["val"] = _as_in_eager_mode(node)
        if before != [each.dtype for each in tensors_of(node)]:
            changed.add(node)


def _as_in_eager_mode(norm: fx.Node) -> tuple[Any, ...]:
    """The first result is like the first argument, and the rest are like the parameters."""
    x, *others = (t for each in norm.args if isinstance(each, fx.Node) for t in tensors_of(each))
    results = results_of(norm)
    dtypes = [getattr(each, "dtype", None) for each in results]
    if x.is_cpu:
        is_mixed = any(each.dtype == torch.float32 for each in others)
        dtypes = [torch.float32 if is_mixed else x.dtype] * len(results)
    dtypes[0] = x.dtype
    if name_of(norm).endswith("_functional"):
        dtypes[-2:] = (running.dtype for running in others[-2:])
    return tuple(
        each.to(dtype) if each is not None and each.is_floating_point() else each
        for each, dtype in zip(results, dtypes, strict=True)
    )
