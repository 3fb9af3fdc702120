"""Straightforward Triton kernels for the three row operations, compiled for sm_90 with no GPU.

A row of up to 32,768 is one block, padded to a power of two. A longer one is looped over.
"""

# mypy: disable-error-code="no-untyped-def, untyped-decorator, misc"
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

LONGEST_HELD, LOOP_BLOCK = 32768, 4096


@triton.jit
def rmsnorm(x, w, y, N: tl.constexpr, BLOCK: tl.constexpr):
    row, at = tl.program_id(0) * N, tl.arange(0, BLOCK)
    if N <= BLOCK:
        held = tl.load(x + row + at, at < N, 0).to(tl.float32)
        scale = tl.rsqrt(tl.sum(held * held) / N + 1e-6)
        tl.store(y + row + at, held * scale * tl.load(w + at, at < N, 0), at < N)
    else:
        squares = tl.zeros([BLOCK], tl.float32)
        for i in range(0, N, BLOCK):
            part = tl.load(x + row + i + at, i + at < N, 0).to(tl.float32)
            squares += part * part
        scale = tl.rsqrt(tl.sum(squares) / N + 1e-6)
        for i in range(0, N, BLOCK):
            part = tl.load(x + row + i + at, i + at < N, 0) * scale
            tl.store(y + row + i + at, part * tl.load(w + i + at, i + at < N, 0), i + at < N)


@triton.jit
def top_and_total(row, N: tl.constexpr, BLOCK: tl.constexpr):
    at, top, total = tl.arange(0, BLOCK), -float("inf"), 0.0
    for i in range(0, N, BLOCK):
        part = tl.load(row + i + at, i + at < N, -float("inf")).to(tl.float32)
        raised = tl.maximum(top, tl.max(part))
        total = total * tl.exp(top - raised) + tl.sum(tl.exp(part - raised))
        top = raised
    return top, total


@triton.jit
def softmax(x, y, N: tl.constexpr, BLOCK: tl.constexpr):
    row, at = tl.program_id(0) * N, tl.arange(0, BLOCK)
    if N <= BLOCK:
        held = tl.load(x + row + at, at < N, -float("inf")).to(tl.float32)
        raised = tl.exp(held - tl.max(held))
        tl.store(y + row + at, raised / tl.sum(raised), at < N)
    else:
        top, total = top_and_total(x + row, N, BLOCK)
        for i in range(0, N, BLOCK):
            part = tl.load(x + row + i + at, i + at < N, 0)
            tl.store(y + row + i + at, tl.exp(part - top) / total, i + at < N)


@triton.jit
def cross_entropy(x, target, y, N: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    top, total = top_and_total(x + row * N, N, BLOCK)
    tl.store(y + row, top + tl.log(total) - tl.load(x + row * N + tl.load(target + row)))


def compile_rows(name: str, length: int) -> tuple[bytes, int]:
    """The cubin, and the threads that share a row."""
    kernel = {"rmsnorm": rmsnorm, "softmax": softmax, "cross_entropy": cross_entropy}[name]
    block = triton.next_power_of_2(length) if length <= LONGEST_HELD else LOOP_BLOCK
    warps = min(16, max(1, block // 512))
    pointers = [argument for argument in kernel.arg_names if argument.islower()]
    signature = {argument: "*i64" if argument == "target" else "*bf16" for argument in pointers}
    source = triton.compiler.ASTSource(
        kernel,
        signature | {"N": "constexpr", "BLOCK": "constexpr"},
        {"N": length, "BLOCK": block},
        {(i,): [["tt.divisibility", 16]] for i in range(len(pointers))},
    )
    built = triton.compile(source, target=GPUTarget("cuda", 90, 32), options={"num_warps": warps})
    return built.asm["cubin"], 32 * warps
