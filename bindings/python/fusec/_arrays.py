"""What differs between NumPy and PyTorch: how to lend an array through DLPack, and how to make one.

Neither library is imported until one of its arrays is needed.
"""

import functools
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, Protocol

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
LIBRARY_NAMES = list(DTYPES.values())

Loans = tuple[list[object], list[int]]
"""A DLPack capsule and a dtype for each argument."""

_HOST = -1


def _lend_plain(lend: Callable[[Any], object], values: Sequence[Any], gpu: int) -> Loans | None:
    try:
        tensors = [*map(lend, values)]
    except (BufferError, RuntimeError, TypeError):
        return None
    dtypes = _native.plain_dtypes(tensors, gpu)
    return (tensors, dtypes) if dtypes else None


class Arrays(Protocol):
    """One library's arrays, on one device."""

    gpu: str | None

    def stream(self) -> int | None: ...
    def number(self, value: float, dtype: int) -> Any: ...
    def empty(self, shape: tuple[int, ...], dtype: int) -> Any: ...
    def any_needs_gradient(self, values: Sequence[Any]) -> bool: ...
    def workspace(self, size: int) -> Any:
        """That many bytes, from the library's own allocator."""

    def adopt(self, value: Any) -> tuple[Any, int]:
        """The value as a dense array, which is itself where it can be, and its dtype."""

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

    def any_needs_gradient(self, values: Sequence[Any]) -> bool:
        return False

    def workspace(self, size: int) -> Any:
        return self._numpy.empty(size, "uint8")

    def adopt(self, value: Any) -> tuple[Any, int]:
        array = self._numpy.asarray(value, order="C")
        code = self._codes.get(array.dtype)
        if code is None:
            if array.dtype.name not in LIBRARY_NAMES:
                raise UsageError(f"has the dtype {array.dtype}, which fusec lacks")
            array = array.astype(array.dtype.newbyteorder("="), copy=False)
            code = self._codes[array.dtype] = LIBRARY_NAMES.index(array.dtype.name)
        return (array if array.flags.aligned else array.copy()), code

    def lend(self, array: Any) -> object:
        try:
            return array.__dlpack__()
        except (BufferError, TypeError):
            # NumPy lends no read-only array and no narrow float, so lend the bits under them.
            bits = {
                "version": 3,
                "shape": array.shape,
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

        if device.type not in ("cpu", "cuda"):
            raise UsageError(f"fusec cannot run on tensors on the device {device}")
        self.gpu = str(device) if device.type == "cuda" else None
        self.lend: Any = torch._C._to_dlpack
        self.address: Any = torch.Tensor.data_ptr
        self._is_negated = torch.Tensor.is_neg
        self._place = device.index if self.gpu else _HOST
        self._torch = torch
        self._device = device
        self._dtypes = [getattr(torch, name) for name in LIBRARY_NAMES]
        self._codes = {dtype: code for code, dtype in enumerate(self._dtypes)}

    def stream(self) -> int | None:
        return self._torch.cuda.current_stream(self._device).cuda_stream if self.gpu else None

    def number(self, value: float, dtype: int) -> Any:
        return self._torch.full((), value, dtype=self._dtypes[dtype], device=self._device)

    def empty(self, shape: tuple[int, ...], dtype: int) -> Any:
        return self._torch.empty(size=shape, dtype=self._dtypes[dtype], device=self._device)

    def any_needs_gradient(self, values: Sequence[Any]) -> bool:
        torch = self._torch
        if torch.is_grad_enabled():
            for value in values:
                if getattr(value, "requires_grad", False):
                    return True
        # Forward mode works under no_grad too. Its level is negative outside `dual_level`.
        forward = torch.autograd.forward_ad
        return forward._current_level >= 0 and any(
            isinstance(value, torch.Tensor) and forward.unpack_dual(value).tangent is not None
            for value in values
        )

    def workspace(self, size: int) -> Any:
        return self._torch.empty(size=(size,), dtype=self._torch.uint8, device=self._device)

    def adopt(self, value: Any) -> tuple[Any, int]:
        if not isinstance(value, self._torch.Tensor):
            array, code = numpy_arrays().adopt(value)
            bits = self._torch.tensor(array.reshape(-1).view("u1"), device=self._device)
            return bits.view(self._dtypes[code]).reshape(array.shape), code
        if value.device != self._device:
            if value.ndim:
                raise UsageError(f"is on {value.device}, but another is on {self._device}")
            value = value.to(self._device)
        if value.dtype not in self._codes:
            raise UsageError(f"has the dtype {value.dtype}, which fusec lacks")
        if value.layout != self._torch.strided or value.is_nested:
            raise UsageError("is sparse or nested, but fusec takes only strided tensors")
        value = value.clone() if is_misaligned(value) else value.resolve_neg()
        return value.contiguous(), self._codes[value.dtype]

    def lend_plain(self, values: Sequence[Any]) -> Loans | None:
        loans = _lend_plain(self.lend, values, self._place)
        # DLPack does not say that a tensor is negated lazily.
        return None if not loans or True in map(self._is_negated, values) else loans


numpy_arrays = functools.cache(NumpyArrays)
torch_arrays = functools.cache(TorchArrays)
