"""Safetensors files, by hand, since the machine may have neither that library nor NumPy."""

import ctypes
import json
from pathlib import Path

import torch
from torch import Tensor

DTYPES = {
    "BOOL": torch.bool,
    "I8": torch.int8,
    "U8": torch.uint8,
    "I16": torch.int16,
    "I32": torch.int32,
    "I64": torch.int64,
    "F8_E4M3": torch.float8_e4m3fn,
    "F8_E5M2": torch.float8_e5m2,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "F32": torch.float32,
    "F64": torch.float64,
}
LENGTH_BYTES = 8


def bytes_of(tensor: Tensor) -> memoryview:
    """Of a dense tensor on the host, which must outlive them."""
    return memoryview((ctypes.c_char * tensor.nbytes).from_address(tensor.data_ptr()))


def save(path: Path, tensors: dict[str, Tensor]) -> None:
    codes = {dtype: code for code, dtype in DTYPES.items()}
    header, end = {}, 0
    for name, tensor in tensors.items():
        offsets = [end, end := end + tensor.nbytes]
        header[name] = {
            "dtype": codes[tensor.dtype],
            "shape": tensor.shape,
            "data_offsets": offsets,
        }
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        file.write(len(text).to_bytes(LENGTH_BYTES, "little") + text)
        for tensor in tensors.values():
            on_host = tensor.contiguous().cpu()
            file.write(bytes_of(on_host))


def load(path: Path, names: list[str], device: str) -> list[Tensor]:
    tensors = []
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(LENGTH_BYTES), "little")))
        data = file.tell()
        for entry in (header[name] for name in names):
            tensor = torch.zeros(entry["shape"], dtype=DTYPES[entry["dtype"]])
            file.seek(data + entry["data_offsets"][0])
            file.readinto(bytes_of(tensor))
            tensors.append(tensor.to(device))
    return tensors
