"""Reads a cubin's disassembly: its resources, and the instructions on its hot path."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# What runs on the special-function unit: MUFU, and conversions other than the packed ones.
SPECIAL = re.compile(r"MUFU|I2F(?!P)|F2I(?!P)|F2F(?!P)|FRND")
WIDTHS = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16}


@dataclass
class Instruction:
    address: int
    predicated: bool
    opcode: str
    target: int | None

    @property
    def global_bytes(self) -> int:
        if not self.opcode.startswith(("LDG", "STG")):
            return 0
        return next((WIDTHS[part] for part in self.opcode.split(".") if part in WIDTHS), 4)


@dataclass
class Code:
    registers: int
    stack_bytes: int
    shared_bytes: int
    path: list[Instruction]  # One thread's way from entry to exit, with each loop taken once.
    looped: list[Instruction]  # Those of them in a loop that touches global memory.

    @property
    def widest_access(self) -> int:
        return max((step.global_bytes for step in self.path), default=0)

    @property
    def local_accesses(self) -> int:
        return sum(step.opcode.startswith(("LDL", "STL")) for step in self.path)

    def executed(self, bytes_per_thread: float) -> tuple[float, float]:
        """Instructions and special operations for a thread that moves this many bytes."""
        once = sum(step.global_bytes for step in self.path)
        each_turn = sum(step.global_bytes for step in self.looped)
        more_turns = max(0.0, bytes_per_thread - once) / each_turn if each_turn else 0.0

        def special(steps: list[Instruction]) -> int:
            return sum(bool(SPECIAL.match(step.opcode)) for step in steps)

        return (
            len(self.path) + more_turns * len(self.looped),
            special(self.path) + more_turns * special(self.looped),
        )


def parse(listing: str) -> list[Instruction]:
    code = []
    for address, predicate, opcode, rest in re.findall(
        r"/\*([0-9a-f]{4,})\*/\s+(@!?U?P\w+ )?\s*([A-Z][\w.]*)([^;]*);", listing
    ):
        jump = re.search(r"0x([0-9a-f]+)\s*$", rest) if opcode.startswith("BRA") else None
        conditional = bool(predicate) or bool(jump and "," in rest)
        code.append(Instruction(int(address, 16), conditional, opcode, jump and int(jump[1], 16)))
    return code


def is_slow_path(skipped: list[Instruction]) -> bool:
    """Division and square root call a subroutine for their rare operands."""
    calls = any(step.opcode.startswith("CALL") for step in skipped)
    return calls and not any(step.global_bytes for step in skipped) and len(skipped) < 24


def hot_path(code: list[Instruction]) -> tuple[list[Instruction], list[Instruction]]:
    """Every guard is taken to pass, so code for the ends of rows counts as if all threads ran it."""
    place = {step.address: i for i, step in enumerate(code)}
    path: list[Instruction] = []
    looped: dict[int, Instruction] = {}
    at = 0
    while code[at].opcode != "EXIT" or code[at].predicated:
        step = code[at]
        path.append(step)
        at += 1
        if step.target is None:
            continue
        if step.target <= step.address:
            body = [earlier for earlier in path if earlier.address >= step.target]
            if any(earlier.global_bytes for earlier in body):
                looped |= {earlier.address: earlier for earlier in body}
        elif not step.predicated or is_slow_path(code[at : place[step.target]]):
            at = place[step.target]
    return path, list(looped.values())


def read_cubin(cubin: Path, kernel: str) -> Code:
    def dump(option: str) -> str:
        command = ["cuobjdump", option, "-fun", kernel, str(cubin)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    usage = dump("--dump-resource-usage").split(f"Function {kernel}:")[1]
    figures = {name: int(value) for name, value in reversed(re.findall(r"(\w+):(\d+)", usage))}
    path, looped = hot_path(parse(dump("--dump-sass")))
    return Code(figures["REG"], figures["STACK"], figures["SHARED"], path, looped)
