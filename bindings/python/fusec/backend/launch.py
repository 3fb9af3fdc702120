"""The Python function that calls a region: check the layouts, allocate, and run.

It is written out for each region, since a general one would cost more than a small kernel.
"""

from collections.abc import Callable
from typing import Any

import torch

from .. import _native
from .._arrays import is_misaligned, torch_arrays
from .._build import Build
from .._errors import ProgramError, UsageError
from .._shapes import DTYPES
from .layout import Layout
from .sizes import listed
from .translate import Translation


def _as_declared(name: str, layout: Layout) -> str:
    """An operator's traced strides can be wrong, and a copy then puts that right."""
    text = name + "".join(f".narrow({axis}, 0, 1)" for axis in layout.repeated)
    if layout.is_permuted:
        text += f".permute({listed(layout.order)})"
    return f"{text}.contiguous()" if layout.is_dense else f"aligned({text})"


def _resize(context: "_native.Context", dims: list[tuple[str, int]]) -> None:
    """One dim may bound another, so a change that is refused waits for the others."""
    refused = []
    for name, value in dims:
        try:
            _native.set_dim(context, name, value)
        except ProgramError:
            refused.append((name, value))
            if len(refused) == len(dims):
                raise
    if refused:
        _resize(context, refused)


def _aligned(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.clone() if is_misaligned(tensor) else tensor


def _run_aligned(context: "_native.Context", tensors: list[torch.Tensor], *rest: Any) -> None:
    tensors = [*map(_aligned, tensors)]
    _native.run(context, [each.data_ptr() for each in tensors], *rest)


def launcher(name: str, translation: Translation, build: Build) -> Callable[..., Any]:
    """It takes the program's inputs and then its dims, and returns a tuple of its outputs."""
    device = translation.outputs[0].meta["val"].device
    scope: dict[str, Any] = {
        "__name__": __name__,
        "torch": torch,
        "empty": torch.empty_strided,
        "device": device,
        "allocate": torch_arrays(device).workspace,
        "context_for": build.context,
        "resize": _resize,
        "aligned": _aligned,
        "lend": torch._C._to_dlpack,
        "bind": _native.bind,
        "run": _native.run,
        "run_aligned": _run_aligned,
        "UsageError": UsageError,
    }
    inputs = [f"x{index}" for index in range(len(translation.inputs))]
    outputs = [f"y{index}" for index in range(len(translation.outputs))]
    dims = list(translation.dims.used())

    stream = "torch.cuda.current_stream(device).cuda_stream" if device.type == "cuda" else None
    lines = [f"stream = {stream}", "context = context_for(stream)"]
    if dims:
        lines.append(f"resize(context, {listed(f'({dim!r}, {dim})' for dim in dims)})")
    for x, layout in zip(inputs, translation.inputs.values(), strict=True):
        lines.append(f"{x} = {_as_declared(x, layout)}")
    if translation.has_gaps:
        dtypes = [DTYPES.index(node.meta["val"].dtype) for node in translation.inputs]
        lines.append(f"bind(context, {listed(f'lend({x})' for x in inputs)}, {dtypes})")
    for y, node in zip(outputs, translation.outputs, strict=True):
        like = node.meta["val"]
        shape, strides = (
            listed(map(translation.dims.spell, s)) for s in (like.shape, like.stride())
        )
        lines.append(f"{y} = empty({shape}, {strides}, dtype={like.dtype}, device=device)")
    addresses = listed(f"{each}.data_ptr()" for each in inputs + outputs)
    lines.append(f"try: run(context, {addresses}, stream, allocate)")
    tensors = listed(inputs + outputs)
    lines.append(f"except UsageError: run_aligned(context, {tensors}, stream, allocate)")
    lines.append(f"return {', '.join(outputs)},")
    text = "\n    ".join([f"def {name}({', '.join(inputs + dims)}):", *lines])
    exec(compile(text, f"<{name}>", "exec"), scope)
    function: Callable[..., Any] = scope[name]
    return function
