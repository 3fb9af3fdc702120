"""Programs as operators of PyTorch's. Importing this registers `torch.ops.fusec.call`.

That one operator serves every program. Its first argument is the program's text and options, so an
exported graph needs nothing else. A gradient is a call of a derived program, and so has one too.
A call that only autograd is following skips the dispatcher, which costs more than a small kernel.
"""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import torch
from torch import Tensor

from ._arrays import NAMES, Memory, device_of, torch_arrays
from ._build import Derivation
from ._destinations import find_overlap, refuse_overlap, refuse_type
from ._errors import ProgramError, UsageError
from ._flow import flow_of, forward_half
from ._runner import NUMBERS, Runner, check_number, runner_for
from ._shapes import DTYPES, example, fake_results

__all__: list[str] = []


def _apply(runner: Runner, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    arrays = torch_arrays(device_of(tensors))
    if arrays.needs_dispatcher(tensors):
        return _dispatch(runner.key, tensors)
    if runner.differentiable and arrays.any_needs_gradient(tensors):
        return _Differentiable.apply(runner, *tensors)  # type: ignore[no-any-return]
    return runner.run(tensors)


_TensorType = tuple[torch.Size, torch.dtype, torch.device]


def _or_stand_ins(tensors: Sequence[Tensor | None], types: Sequence[_TensorType]) -> list[Tensor]:
    """One that is missing is never read, so it needs only a type."""
    return [
        torch.empty((), dtype=dtype, device=device).expand(shape) if each is None else each
        for each, (shape, dtype, device) in zip(tensors, types, strict=True)
    ]


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, runner: Runner, *inputs: Tensor) -> tuple[Tensor, ...]:
        count, wanted = len(runner.outputs), ctx.needs_input_grad[1:]
        flow = flow_of(runner, wanted, inputs)
        results = _apply(runner if flow.error else forward_half(runner, wanted), inputs)
        outputs = tuple(results[:count])
        ctx.runner, ctx.flow = runner, flow
        ctx.types = [(each.shape, each.dtype, each.device) for each in (*inputs, *outputs)]
        read = zip(inputs, flow.is_read, strict=True)
        ctx.save_for_backward(
            *(each if is_read else None for each, is_read in read), *results[count:]
        )
        reaching = zip(outputs, flow.reaches, strict=True)
        ctx.mark_non_differentiable(*(each for each, reached in reaching if not reached))
        ctx.set_materialize_grads(False)
        return outputs

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        wanted, kept = ctx.needs_input_grad[1:], ctx.saved_tensors
        given = tuple(each is not None for each in gradients)
        reached = frozenset().union(*compress(ctx.flow.reaches, given))
        if not reached:
            return (None,) * len(ctx.needs_input_grad)
        if ctx.flow.error:
            raise ProgramError(ctx.flow.error)
        is_batched = torch._C._functorch.is_legacy_batchedtensor
        if any(each is not None and is_batched(each) for each in gradients):
            raise UsageError(
                "a backward pass cannot be batched; drop vectorize=True or is_grads_batched=True"
            )
        tensors = _or_stand_ins([*kept[: len(wanted)], *gradients], ctx.types)
        backward = ctx.runner.derived(Derivation(True, wanted, given))
        results = _apply(backward, [*tensors, *kept[len(wanted) :]])
        by_input = dict(zip(compress(range(len(wanted)), wanted), results, strict=True))
        return None, *(
            by_input.get(each) if each in reached else None for each in range(len(wanted))
        )


def _run(key: str, tensors: list[Tensor]) -> list[Tensor]:
    return _checked_runner(key, tensors).run(tensors)


def _run_fake(key: str, tensors: list[Tensor]) -> list[Tensor]:
    return fake_results(_checked_runner(key, tensors), tensors)


def _run_with_autograd(key: str, tensors: list[Tensor]) -> list[Tensor]:
    runner = _checked_runner(key, tensors)
    if runner.differentiable and torch_arrays(device_of(tensors)).any_needs_gradient(tensors):
        return list(_Differentiable.apply(runner, *tensors))
    with torch._C._AutoDispatchBelowAutograd():
        return _dispatch(key, tensors)


def _checked_runner(key: str, tensors: list[Tensor]) -> Runner:
    runner = runner_for(key)
    if len(tensors) != len(runner.inputs):
        raise UsageError(f"the program has {len(runner.inputs)} inputs, not {len(tensors)}")
    return runner


def _traced_overlap(tensors: list[Tensor]) -> Tensor:
    """An empty tensor, whose other sizes are the places of two that overlap, if any do.

    Dynamo can read a size, but cannot ask about memory. A fake tensor has a storage but no address.
    """
    spacing, memories = 1 << 50, {}
    storages = [each.untyped_storage()._cdata for each in tensors]
    for place, each in enumerate(tensors):
        size, base = each.itemsize, spacing * (1 + storages.index(storages[place]))
        strides = tuple(size * example(stride) for stride in each.stride())
        address = base + size * example(each.storage_offset())
        memories[place] = Memory(address, strides, tuple(map(example, each.shape)), size)
    return torch.empty(0, *(find_overlap(memories) or ()))


_library = torch.library.Library("fusec", "DEF")
_library.define("_overlap(Tensor[] tensors) -> Tensor", tags=[torch.Tag.pt2_compliant_tag])
_library.impl("_overlap", _traced_overlap, "CompositeImplicitAutograd")
_library.define("call(str key, Tensor[] inputs) -> Tensor[]", tags=[torch.Tag.pt2_compliant_tag])
_library.impl("call", _run, "CompositeExplicitAutograd")
_library.impl("call", _run_with_autograd, "Autograd")
torch.library.register_fake("fusec::call", _run_fake, lib=_library)


def _dispatch(key: str, tensors: Sequence[Tensor]) -> list[Tensor]:
    return torch.ops.fusec.call.default(key, list(tensors))  # type: ignore[no-any-return]


# Dynamo traces the rest of this file.


def _autocast(runner: Runner, index: int, values: Sequence[Any]) -> Any:
    """Autocast mixes dtypes, so a float takes its input's: as declared, or its `type`'s widest."""
    value = values[index]
    if not isinstance(value, Tensor) or value.dtype not in (
        torch.half,
        torch.bfloat16,
        torch.float,
    ):
        return value
    dtype = DTYPES[NAMES.index(runner.inputs[index].dtype)]
    sharers = [values[each] for each in runner.sharers[index] if isinstance(values[each], Tensor)]
    if sharers:
        dtypes = [each.dtype for each in sharers if each.ndim] or [each.dtype for each in sharers]
        dtype = dtypes[0]
        for other in dtypes:
            dtype = torch.promote_types(dtype, other)
    return value.to(dtype) if dtype.is_floating_point else value


def _number(runner: Runner, index: int, values: Sequence[Any], device: torch.device) -> Tensor:
    name, declared, _ = runner.inputs[index]
    shared = [values[each] for each in runner.sharers[index] if isinstance(values[each], Tensor)]
    dtype = shared[0].dtype if shared else DTYPES[NAMES.index(declared)]
    if dtype in DTYPES:
        check_number(name, values[index], NAMES[DTYPES.index(dtype)])
    if torch.compiler.is_compiling() and isinstance(values[index], (float, torch.SymFloat)):
        # `torch.full` would make a constant of it, and so a new graph for each value.
        exact: Tensor = torch.ones((), dtype=torch.float64, device=device) * values[index]
        return exact.to(dtype)
    return torch.full((), values[index], dtype=dtype, device=device)


def _tensor_or_number(name: str, value: Any, device: torch.device, copy: bool) -> Any:
    if isinstance(value, (Tensor, *NUMBERS, torch.SymInt, torch.SymFloat)):
        return value
    if torch.compiler.is_dynamo_compiling():
        tensor = torch.as_tensor(value, device=device)
    else:
        try:
            tensor = torch_arrays(device).as_tensor(value)
        except UsageError as error:
            raise UsageError(f"the argument '{name}' {error}") from None
    return tensor.clone() if copy else tensor


def _as_tensors(runner: Runner, values: Sequence[Any], device: torch.device) -> list[Tensor]:
    pairs = zip(runner.inputs, values, strict=True)
    # Autograd cannot tell when another library changes an array, so what it may save is a copy.
    may_save = (
        runner.differentiable
        and torch.is_grad_enabled()
        and any(isinstance(each, Tensor) and each.requires_grad for each in values)
    )
    values = [_tensor_or_number(port.name, value, device, may_save) for port, value in pairs]
    if device.type != "meta" and torch.is_autocast_enabled(device.type):
        values = [_autocast(runner, index, values) for index in range(len(values))]
    return [
        each if isinstance(each, Tensor) else _number(runner, index, values, device)
        for index, each in enumerate(values)
    ]


def _refuse_gradients(runner: Runner, tensors: list[Tensor], destinations: Sequence[Any]) -> None:
    followed = [*zip(runner.outputs, destinations, strict=True)]
    if runner.differentiable:
        followed += zip(runner.inputs, tensors, strict=True)
    for port, each in followed:
        if isinstance(each, Tensor) and each.requires_grad and torch.is_grad_enabled():
            raise UsageError(
                f"a call with out= carries no gradient, but '{port.name}' requires one; "
                "make the call under torch.no_grad()"
            )


def _copy_into(runner: Runner, results: Sequence[Tensor], destinations: Sequence[Any]) -> list[Any]:
    """A graph has no effects, so its compiler decides whether a copy is made."""
    pairs = list(zip(results, destinations, strict=True))
    for port, (result, to) in zip(runner.outputs, pairs, strict=True):
        if to is not None and (to.dtype != result.dtype or to.shape != result.shape):
            raise refuse_type(port.name, (to.dtype, to.shape), (result.dtype, result.shape))
    names = [
        port.name for port, to in zip(runner.outputs, destinations, strict=True) if to is not None
    ]
    tensors = [to for to in destinations if to is not None]
    find = torch.ops.fusec._overlap if torch.compiler.is_dynamo_compiling() else _traced_overlap
    if tensors and (places := find(tensors).shape[1:]):
        raise refuse_overlap(names[places[0]], names[places[1]])
    return [result if to is None else to.copy_(result) for result, to in pairs]


def call(runner: Runner, values: Sequence[Any], destinations: Sequence[Any]) -> Sequence[Any]:
    """A call that PyTorch is following, with whatever a program accepts."""
    device = device_of([*values, *destinations])
    if device is None or not values:
        return torch.compiler.disable(runner.run)(values, destinations)  # type: ignore[no-any-return]
    tensors = _as_tensors(runner, values, device)
    is_traced = torch.compiler.is_dynamo_compiling()
    if not destinations:
        return _dispatch(runner.key, tensors) if is_traced else _apply(runner, tensors)
    _refuse_gradients(runner, tensors, destinations)
    if is_traced or torch_arrays(device).needs_dispatcher([*tensors, *destinations]):
        return _copy_into(runner, _dispatch(runner.key, tensors), destinations)
    return runner.run(tensors, destinations)
