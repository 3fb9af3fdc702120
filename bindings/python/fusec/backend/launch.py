"""The Python function that calls a region: check the layouts, allocate, and run.

It is written out for each region, since a general one would cost more than a small kernel.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import fx

from .. import _native
from .._arrays import is_misaligned, torch_arrays
from .._build import Build
from .._errors import ProgramError, UsageError
from .._shapes import DTYPES
from .layout import Layout
from .sizes import listed
from .translate import NUMBERS, Translation, destination_of


def _as_declared(name: str, layout: Layout) -> str:
    """An operator's traced strides can be wrong, and a copy then puts that right."""
    text = name + "".join(f".narrow({axis}, 0, 1)" for axis in layout.repeated)
    if layout.is_permuted:
        text += f".permute({listed(layout.order)})"
    return f"{text}.contiguous()" if layout.is_dense else f"aligned({text})"


def resize(context: "_native.Context", dims: list[tuple[str, int]]) -> None:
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
        resize(context, refused)


def _aligned(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.clone() if is_misaligned(tensor) else tensor


def _run_apart(
    context: "_native.Context", inputs: list[torch.Tensor], outputs: list[torch.Tensor], *rest: Any
) -> None:
    """For a call that libfusec refuses: a tensor is misaligned, or overlaps one that is changed."""
    tensors = [*map(_aligned, inputs), *map(torch.empty_like, outputs)]
    _native.run(context, [each.data_ptr() for each in tensors], *rest)
    for output, result in zip(outputs, tensors[len(inputs) :], strict=True):
        output.copy_(result)


class BadIndex(ProgramError, IndexError):
    """It is caught as eager mode's error would be."""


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
        "resize": resize,
        "aligned": _aligned,
        "lend": torch._C._to_dlpack,
        "bind": _native.bind,
        "run": _native.run,
        "run_apart": _run_apart,
        "UsageError": UsageError,
        "ProgramError": ProgramError,
        "BadIndex": BadIndex,
    }
    inputs = {node: f"x{index}" for index, node in enumerate(translation.inputs)}
    outputs = [f"y{index}" for index in range(len(translation.outputs))]
    checks = [f"ok{index}" for index in range(len(translation.checks))]
    dims = list(translation.dims.used())

    stream = "torch.cuda.current_stream(device).cuda_stream" if device.type == "cuda" else None
    lines = [f"stream = {stream}", "context = context_for(stream)"]
    if sizes := {dim: dim for dim in dims} | translation.lengths:
        lines.append(f"resize(context, {listed(f'({dim!r}, {n})' for dim, n in sizes.items())})")
    for y, node in zip(outputs, translation.outputs, strict=True):
        destination = destination_of(node)
        lines.append(f"{y} = {inputs[destination] if destination else _new(node, translation)}")
    lines += [f"{ok} = empty([], [], dtype=torch.bool, device=device)" for ok in checks]
    dtypes = []
    for node, layout in translation.inputs.items():
        x, value = inputs[node], node.meta["val"]
        number = NUMBERS.get(type(value))
        made = f"torch.full([], {x}, dtype={number}, device=device)"
        lines.append(f"{x} = {made if number else _as_declared(x, layout)}")
        dtypes.append(DTYPES.index(number or value.dtype))
    if translation.has_gaps:
        lines.append(f"bind(context, {listed(f'lend({x})' for x in inputs.values())}, {dtypes})")
    read, written = list(inputs.values()), outputs + checks
    addresses = listed(f"{each}.data_ptr()" for each in read + written)
    lines += [
        f"try: run(context, {addresses}, stream, allocate)",
        "except UsageError:",
        f"    run_apart(context, {listed(read)}, {listed(written)}, stream, allocate)",
        "except ProgramError as error: raise BadIndex(*error.args) from None",
    ]
    for ok, message in zip(checks, translation.checks, strict=True):
        lines.append(f"torch._assert_async({ok}, {message!r})")
    lines.append(f"return {', '.join(outputs)},")
    text = "\n    ".join([f"def {name}({', '.join(read + dims)}):", *lines])
    exec(compile(text, f"<{name}>", "exec"), scope)
    function: Callable[..., Any] = scope[name]
    return function


def _new(node: fx.Node, translation: Translation) -> str:
    like = node.meta["val"]
    shape, strides = (listed(map(translation.dims.spell, s)) for s in (like.shape, like.stride()))
    return f"empty({shape}, {strides}, dtype={like.dtype}, device=device)"
