"""What differs between NumPy and PyTorch: how to lend an array through DLPack, and how to make one.

Neither library is imported until one of its arrays is needed.
"""

import functools
import sys
from collections.abc import Callable, Sequence
from operator import call, methodcaller
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol

from . import _native
from ._errors import UnavailableError, UsageError

# fusec's name for each dtype, and the two libraries', in the order of fusec_dtype.
DTYPES = {
    "bool": "bool",
    "i8": "int8",
    "u8": "uint8",
    "i32": "int32",
    "i64": "int64",
    "f8e4m3": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "i16": "int16",
}
NAMES, LIBRARY_NAMES = list(DTYPES), list(DTYPES.values())

Loans = tuple[list[object], list[int]]
"""A DLPack capsule and a dtype for each argument."""

_HOST = -1
_DLPACK_CUDA = 2


class Memory(NamedTuple):
    """Where an array's elements lie."""

    address: int
    strides: tuple[int, ...]
    """In bytes."""
    shape: tuple[int, ...]
    itemsize: int


def _lend_plain(lend: Callable[[Any], object], values: Sequence[Any], gpu: int) -> Loans | None:
    try:
        tensors = [*map(lend, values)]
    except (BufferError, RuntimeError, TypeError):
        return None
    dtypes = _native.plain_dtypes(tensors, gpu)
    return (tensors, dtypes) if dtypes else None


def _foreign_dtype(value: Any, gpu: int) -> int | None:
    """Of any object that DLPack can lend as it is."""
    loans = hasattr(value, "__dlpack__") and _lend_plain(methodcaller("__dlpack__"), [value], gpu)
    return loans[1][0] if loans else None


class Arrays(Protocol):
    """One library's arrays, on one device."""

    gpu: str | None

    def stream(self) -> int | None: ...
    def number(self, value: float, dtype: int) -> Any: ...
    def empty(self, shape: tuple[int, ...], dtype: int) -> Any: ...
    def is_watched(self, values: Sequence[Any], differentiable: bool) -> bool:
        """Whether the library must see a call, as autograd and a tracer must."""

    def workspace(self, size: int) -> Any:
        """That many bytes, from the library's own allocator."""

    def adopt(self, value: Any) -> tuple[Any, int]:
        """An array that fusec can read, which is the value itself if it can be, and its dtype."""

    def destination(self, value: Any) -> tuple[int, Memory, bool]:
        """Its dtype and its memory, and whether that is as a kernel would write it."""

    def mark_changed(self, arrays: list[Any]) -> None: ...
    def copy(self, destination: Any, source: Any) -> None: ...

    def lend(self, array: Any) -> object:
        """A DLPack capsule."""

    def address(self, array: Any) -> object:
        """The cheapest operand that stands for a new array, which needs no describing."""

    def lend_plain(self, values: Sequence[Any]) -> Loans | None:
        """The quick way for the usual call, where no value needs adopting."""


class NumpyArrays:
    gpu: str | None = None

    def __init__(self) -> None:
        import numpy

        self._numpy = numpy
        self._codes: dict[Any, int] = {}
        self._dtypes: dict[int, Any] = {}

    def _dtype(self, code: int) -> Any:
        if code not in self._dtypes:
            name, home = LIBRARY_NAMES[code], self._numpy
            if name.startswith(("bfloat", "float8")):
                try:
                    import ml_dtypes as home  # type: ignore[no-redef]
                except ImportError:
                    raise UnavailableError(
                        f"NumPy needs the package ml_dtypes for {name}"
                    ) from None
            self._dtypes[code] = self._numpy.dtype(getattr(home, name, name))
        return self._dtypes[code]

    def stream(self) -> None:
        return None

    def number(self, value: float, dtype: int) -> Any:
        return self._numpy.array(value, self._dtype(dtype))

    def empty(self, shape: tuple[int, ...], dtype: int) -> Any:
        return self._numpy.empty(shape, self._dtypes.get(dtype) or self._dtype(dtype))

    def is_watched(self, values: Sequence[Any], differentiable: bool) -> bool:
        return False

    def workspace(self, size: int) -> Any:
        return self._numpy.empty(size, "uint8")

    def _code(self, dtype: Any) -> int:
        if dtype not in self._codes:
            if dtype.name not in LIBRARY_NAMES:
                raise UsageError(f"has the dtype {dtype}, which fusec lacks")
            self._codes[dtype] = LIBRARY_NAMES.index(dtype.name)
        return self._codes[dtype]

    def adopt(self, value: Any) -> tuple[Any, int]:
        if not isinstance(value, self._numpy.ndarray) and hasattr(value, "__dlpack__"):
            # NumPy's own import knows no narrow float, but it takes what is read-only or reversed.
            if (code := _foreign_dtype(value, _HOST)) is not None:
                return value, code
            if not hasattr(value, "__array__"):
                value = self._numpy.from_dlpack(value)
        array = self._numpy.asarray(value)
        code = self._code(array.dtype)
        is_readable = all(stride >= 0 and stride % array.itemsize == 0 for stride in array.strides)
        if not (is_readable and array.flags.aligned and array.dtype.isnative):
            array = array.astype(array.dtype.newbyteorder("="), order="C")
        return array, code

    def destination(self, value: Any) -> tuple[int, Memory, bool]:
        if not isinstance(value, self._numpy.ndarray):
            raise UsageError("is not a NumPy array")
        if not value.flags.writeable:
            raise UsageError("is read-only")
        memory = Memory(value.ctypes.data, value.strides, value.shape, value.itemsize)
        return self._code(value.dtype), memory, value.flags.carray and value.dtype.isnative

    def mark_changed(self, arrays: list[Any]) -> None:
        pass

    def copy(self, destination: Any, source: Any) -> None:
        destination[...] = source

    def lend(self, array: Any) -> object:
        try:
            return array.__dlpack__()
        except (BufferError, TypeError):
            # NumPy lends no read-only array and no narrow float, so lend the bits under them.
            bits = {
                "version": 3,
                "shape": array.shape,
                "strides": array.strides,
                "typestr": f"=u{array.itemsize}",
                "data": (array.ctypes.data, False),
            }
            alias = SimpleNamespace(__array_interface__=bits, owner=array)
            return self._numpy.asarray(alias).__dlpack__()

    address = lend

    def lend_plain(self, values: Sequence[Any]) -> Loans | None:
        return _lend_plain(self._numpy.ndarray.__dlpack__, values, _HOST)


def is_misaligned(tensor: Any) -> bool:
    """A tensor that is mapped from a file may not even be aligned to its element."""
    return bool(tensor.data_ptr() % tensor.itemsize)


class TorchArrays:
    def __init__(self, device: Any) -> None:
        import torch

        if device.type not in ("cpu", "cuda", "meta"):
            raise UsageError(f"fusec cannot run on tensors on the device {device}")
        self.gpu = str(device) if device.type == "cuda" else None
        self.lend: Any = torch._C._to_dlpack
        self.address: Any = torch.Tensor.data_ptr
        self._is_negated = torch.Tensor.is_neg
        self._place = device.index if self.gpu else _HOST
        self._plain_types = frozenset({torch.Tensor, torch.nn.Parameter})
        self._torch = torch
        self._device = device
        state = torch._C
        self._tracers = (
            state._len_torch_dispatch_stack,
            state._are_functorch_transforms_active,
            state._is_tracing,
        )
        self._watchers = *self._tracers, state._is_any_autocast_enabled
        self._forward_ad = torch.autograd.forward_ad
        self._dtypes = [getattr(torch, name) for name in LIBRARY_NAMES]
        self._codes = {dtype: code for code, dtype in enumerate(self._dtypes)}

    def stream(self) -> int | None:
        return self._torch.cuda.current_stream(self._device).cuda_stream if self.gpu else None

    def number(self, value: float, dtype: int) -> Any:
        return self._torch.full((), value, dtype=self._dtypes[dtype], device=self._device)

    def empty(self, shape: tuple[int, ...], dtype: int) -> Any:
        return self._torch.empty(size=shape, dtype=self._dtypes[dtype], device=self._device)

    def is_watched(self, values: Sequence[Any], differentiable: bool) -> bool:
        return any(map(call, self._watchers)) or (
            differentiable and self.any_needs_gradient(values)
        )

    def needs_dispatcher(self, values: Sequence[Any]) -> bool:
        """Whether a mode or a subclass gives operators a meaning of its own."""
        return (
            self._device.type == "meta"
            or any(map(call, self._tracers))
            or any(
                type(value) not in self._plain_types and isinstance(value, self._torch.Tensor)
                for value in values
            )
        )

    def any_needs_gradient(self, values: Sequence[Any]) -> bool:
        torch, forward = self._torch, self._forward_ad
        # Forward mode works under no_grad too. Its level is negative outside `dual_level`.
        if forward._current_level >= 0 and any(
            isinstance(value, torch.Tensor) and forward.unpack_dual(value).tangent is not None
            for value in values
        ):
            raise UsageError("an argument has a tangent, but fusec has no forward mode")
        if torch.is_grad_enabled():
            for value in values:
                if getattr(value, "requires_grad", False):
                    return True
        return False

    def workspace(self, size: int) -> Any:
        return self._torch.empty(size=(size,), dtype=self._torch.uint8, device=self._device)

    def _code(self, tensor: Any) -> int:
        if tensor.device != self._device:
            raise UsageError(f"is on {tensor.device}, but another is on {self._device}")
        if tensor.dtype not in self._codes:
            raise UsageError(f"has the dtype {tensor.dtype}, which fusec lacks")
        if tensor.layout != self._torch.strided or tensor.is_nested:
            raise UsageError("is sparse or nested, but fusec takes only strided tensors")
        return self._codes[tensor.dtype]

    def as_tensor(self, value: Any) -> Any:
        if _foreign_gpu(value) is not None or _foreign_dtype(value, _HOST) is not None:
            return self._torch.utils.dlpack.from_dlpack(value).to(self._device)
        array, code = numpy_arrays().adopt(value)
        bits = self._torch.tensor(array.ravel().view("u1"), device=self._device)
        return bits.view(self._dtypes[code]).reshape(array.shape)

    def adopt(self, value: Any) -> tuple[Any, int]:
        if not isinstance(value, self._torch.Tensor):
            value = self.as_tensor(value)
        elif not value.ndim and value.device != self._device:
            value = value.to(self._device)
        code = self._code(value)
        return value.clone() if is_misaligned(value) else value.resolve_neg(), code

    def destination(self, value: Any) -> tuple[int, Memory, bool]:
        if not isinstance(value, self._torch.Tensor):
            raise UsageError("is not a tensor")
        if value.is_inference() and not self._torch.is_inference_mode_enabled():
            raise UsageError("is an inference tensor, which only inference mode may change")
        code, size = self._code(value), value.itemsize
        strides = tuple(stride * size for stride in value.stride())
        is_plain = value.is_contiguous() and not value.is_neg() and not is_misaligned(value)
        return code, Memory(value.data_ptr(), strides, tuple(value.shape), size), is_plain

    def mark_changed(self, arrays: list[Any]) -> None:
        self._torch.autograd.graph.increment_version(arrays)

    def copy(self, destination: Any, source: Any) -> None:
        destination.copy_(source)

    def lend_plain(self, values: Sequence[Any]) -> Loans | None:
        # DLPack does not say that a tensor is negated lazily.
        if not self._plain_types.issuperset(map(type, values)) or any(
            map(self._is_negated, values)
        ):
            return None
        return _lend_plain(self.lend, values, self._place)


numpy_arrays = functools.cache(NumpyArrays)
torch_arrays = functools.cache(TorchArrays)


def _foreign_gpu(value: Any) -> int | None:
    kind, index = value.__dlpack_device__() if hasattr(value, "__dlpack_device__") else (0, 0)
    return index if kind == _DLPACK_CUDA else None


def device_of(values: Sequence[Any]) -> Any:
    """That of the tensors among them, or None. A rank-0 tensor yields to the others."""
    torch, device = sys.modules.get("torch"), None
    for value in values if torch is not None else ():
        if isinstance(value, torch.Tensor):  # type: ignore[union-attr]
            if value.ndim:
                return value.device
            device = value.device if device is None else device
    return device


def library_for(values: Sequence[Any]) -> Arrays:
    """PyTorch's if any value is a tensor, or lies on a GPU."""
    if device := device_of(values):
        return torch_arrays(device)
    for gpu in map(_foreign_gpu, values):
        if gpu is not None:
            try:
                import torch
            except ImportError:
                raise UnavailableError("results on a GPU need PyTorch to allocate them") from None
            return torch_arrays(torch.device("cuda", gpu))
    return numpy_arrays()
