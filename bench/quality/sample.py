"""Runs the first few blocks of a full-size launch in the simulator, and reads its counters."""

import ctypes
import math
import re
from dataclasses import dataclass
from pathlib import Path

MAX_DYNAMIC_SHARED_SIZE = 8
SAMPLED_BLOCKS = 16
ELEMENT_BYTES = {"bool": 1, "u8": 1, "i8": 1, "f8e4m3": 1, "f8e5m2": 1}
ELEMENT_BYTES |= {"i16": 2, "f16": 2, "bf16": 2}
ELEMENT_BYTES |= {"i32": 4, "f32": 4, "i64": 8, "f64": 8}


@dataclass
class Launch:
    name: str
    blocks: int
    threads: int
    shared_bytes: int
    operands: list[tuple[str, int]]  # Dtype and elements.
    checks_indices: bool

    @property
    def sizes(self) -> list[int]:
        return [count * ELEMENT_BYTES[dtype] for dtype, count in self.operands]

    @property
    def streamed(self) -> set[int]:
        """The operands that come from memory. The small ones stay in the caches."""
        return {i for i, size in enumerate(self.sizes) if 16 * size > max(self.sizes)}


def launches_in(cuda: str) -> list[Launch]:
    """From the comment above each kernel. Names lose their prefix, as in a cubin."""
    prefix = re.findall(r"namespace (\w+_)kernels", cuda)[0]
    found = []
    for text in cuda.split("// Launch <<<")[1:]:
        heading = text[: text.index(") {\n")]
        blocks, threads, shared = [*map(int, heading.split(">>>")[0].split(",")), 0][:3]
        operands = [
            (dtype, math.prod(int(size) for size in shape.split(",") if size))
            for names, dtype, shape in re.findall(
                r"//   (?:reads|writes) (.+): (\w+)\[(.*)\]", heading
            )
            for _ in names.split(",")
        ]
        name = re.findall(r"(\w+)\(\n", heading)[0].removeprefix(prefix)
        found.append(Launch(name, blocks, threads, shared, operands, "*status" in heading))
    return found


class Card(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        *((name, ctypes.c_int) for name in ("major", "minor", "sms", "shared", "threads")),
        *((name, ctypes.c_int64) for name in ("l2_bytes", "memory_bytes", "seed")),
    )


class Operand(ctypes.Structure):
    _fields_ = (
        ("address", ctypes.c_uint64),
        ("bytes", ctypes.c_uint64),
        ("element_bytes", ctypes.c_int),
        ("broadcast", ctypes.c_bool),
    )


class Counters(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint64) for name in ("loaded", "stored", "instructions", "special")),
        *((name, ctypes.c_uint64) for name in ("issued", "bank_conflicts", "local_bytes")),
        *((name, ctypes.c_double) for name in ("sectors", "wide", "in_flight")),
        ("memory_bytes", ctypes.c_uint64),
    )


@dataclass
class Sample:
    bytes_per_thread: float  # Broadcast operands included.
    sector_efficiency: float
    wide_fraction: float
    bank_conflicts: int
    memory_ratio: float  # The bytes that miss the L2, over those that the threads ask for.


class Simulator:
    def __init__(self, library: Path) -> None:
        self.library = ctypes.CDLL(str(library))
        self.library.fusec_sim_last_error.restype = ctypes.c_char_p

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, name)(*arguments):
            raise RuntimeError(f"{name}: {self.library.fusec_sim_last_error().decode()}")

    def allocate(self, dtype: str, size: int) -> ctypes.c_uint64:
        address = ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(size))
        # Bytes of 0x3c are ordinary numbers in every float type. Integers may be indices.
        self.call("cuMemsetD8_v2", address, 0x3C if "f" in dtype else 0, ctypes.c_size_t(size))
        return address

    def sample(self, ptx: str, launch: Launch) -> Sample:
        card = Card(b"h100", 9, 0, 132, 228 << 10, 2048, 50 << 20, 80 << 30, 0)
        ordinal = self.library.fusec_sim_plug(ctypes.byref(card))
        context, module, function = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), ordinal)
        self.call("cuCtxSetCurrent", context)
        self.call("cuModuleLoadData", ctypes.byref(module), ptx.encode())
        self.call("cuModuleGetFunction", ctypes.byref(function), module, launch.name.encode())

        self.call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE, launch.shared_bytes)

        sizes = launch.sizes
        addresses = [
            self.allocate(dtype, size)
            for (dtype, _), size in zip(launch.operands, sizes, strict=True)
        ]
        described = [
            Operand(addresses[i], sizes[i], ELEMENT_BYTES[dtype])
            for i, (dtype, _) in enumerate(launch.operands)
        ]
        self.library.fusec_sim_describe(ordinal, (Operand * len(sizes))(*described), len(sizes))
        if launch.checks_indices:
            addresses.append(self.allocate("i32", 4))
        parameters = (ctypes.c_void_p * len(addresses))(*map(ctypes.addressof, addresses))
        blocks = min(launch.blocks, SAMPLED_BLOCKS)
        self.call(
            "cuLaunchKernel",
            function,
            blocks,
            1,
            1,
            launch.threads,
            1,
            1,
            launch.shared_bytes,
            None,
            parameters,
            None,
        )
        self.call("cuCtxSynchronize")
        counters = Counters()
        self.library.fusec_sim_counters_v2(ordinal, ctypes.byref(counters))
        self.library.fusec_sim_unplug(ordinal)
        asked = counters.loaded + counters.stored
        return Sample(
            asked / (blocks * launch.threads),
            counters.sectors,
            counters.wide,
            counters.bank_conflicts,
            counters.memory_bytes / asked,
        )
