"""The examples as a PyTorch user would write them, for gpu-acceptance.

    gpu-acceptance-torch.py FUSEC cuda|sim 'EXAMPLE [DIM=SIZE]...'...

Prints a line of JSON for each result. On cuda it times each example, eager and compiled, as fusec
times itself: replayed from a CUDA graph, over inputs that rotate through three times the L2. On sim
it checks, on the CPU, that each function here computes what the example does.
"""

import importlib.util
import itertools
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

SKIPPED = 77
try:
    import torch
    from torch.nn import functional
except ModuleNotFoundError:
    print("this Python does not have it")
    sys.exit(SKIPPED)

Tensor = Any
Tensors = dict[str, Tensor]
Peer = Callable[[Any], Tensors]
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
DTYPES = {"f32": "float32", "f16": "float16", "bf16": "bfloat16"}
DTYPES |= {"u8": "uint8", "i32": "int32", "i64": "int64"}


class Inputs:
    """An example's inputs, as attributes."""

    def __init__(self, tensors: Tensors) -> None:
        self.__dict__.update(tensors)


def layernorm(x: Tensor, weight: Tensor, bias: Tensor, eps: float = 1e-5) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], weight, bias, eps)


def rmsnorm(x: Tensor, weight: Tensor) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], weight, 1e-6)


def causal(scores: Tensor) -> Tensor:
    place = torch.arange(scores.shape[-1], device=scores.device)
    return scores.masked_fill(place[None, :] > place[:, None], -math.inf).softmax(-1)


def adamw(t: Any) -> Tensors:
    m = 0.9 * t.m + (1 - 0.9) * t.g
    v = 0.999 * t.v + (1 - 0.999) * t.g * t.g
    m_hat, v_hat = m / (1 - 0.9**t.step), v / (1 - 0.999**t.step)
    return {"p": t.p * (1 - t.lr * 0.01) - t.lr * m_hat / (v_hat.sqrt() + 1e-8), "m": m, "v": v}


def add_rmsnorm(t: Any) -> Tensors:
    h = t.x + t.residual
    return {"h": h, "y": rmsnorm(h, t.weight)}


def batchnorm_relu(t: Any) -> Tensors:
    sigma2, mu = torch.var_mean(t.x, (0, 1, 2), correction=0)
    y = (t.x - mu) * (sigma2 + 1e-5).rsqrt() * t.gamma + t.beta + t.residual
    return {"y": y.relu(), "mu": mu, "sigma2": sigma2}


def clip_gradients(t: Any) -> Tensors:
    norm = torch.linalg.vector_norm(t.g)
    return {"g": t.g * (1 / (norm + 1e-6)).clamp(max=1), "norm": norm}


def int4_decode(t: Any) -> Tensors:
    q = torch.stack([t.packed & 15, t.packed >> 4], -1).reshape(*t.scale.shape, 128)
    w = (q.float() - 8) * t.scale.float()[:, :, None]
    return {"y": (w.flatten(1) * t.x).sum(-1)}


def layernorm_backward(t: Any) -> Tensors:
    x_hat, g = (t.x - t.mu) * t.rstd, t.dy * t.gamma
    dx = t.rstd * (g - g.mean(-1, True) - x_hat * (g * x_hat).mean(-1, True))
    return {"dx": dx, "dgamma": (t.dy * x_hat).sum(0), "dbeta": t.dy.sum(0)}


def qk_norm_rope(t: Any) -> Tensors:
    q = rmsnorm(t.q, t.weight)
    low, high = q.chunk(2, -1)
    y = q * t.cos[:, None] + torch.cat([-high, low], -1) * t.sin[:, None]
    return {"y": y.transpose(0, 1).contiguous()}


def rmsnorm_fp8(t: Any) -> Tensors:
    y = rmsnorm(t.x.float(), t.weight.float())
    scale = y.abs().amax(-1, True).clamp(min=1e-12) / 448
    return {"q": (y / scale).to(torch.float8_e4m3fn), "scale": scale}


def swiglu(t: Any) -> Tensors:
    gate, up = t.h.chunk(2, -1)
    return {"y": functional.silu(gate) * up}


def transformer_block(t: Any) -> Tensors:
    head = min(64, t.x.shape[-1] // 2)
    qkv = layernorm(t.x, t.ln1_w, t.ln1_b) @ t.qkv_w + t.qkv_b
    q, k, v = (part.unflatten(1, (-1, head)).transpose(0, 1) for part in qkv.chunk(3, -1))
    attended = (causal(q @ k.transpose(1, 2) / head**0.5) @ v).transpose(0, 1).flatten(1)
    x = t.x + attended @ t.proj_w + t.proj_b
    hidden = functional.gelu(layernorm(x, t.ln2_w, t.ln2_b) @ t.up_w + t.up_b, approximate="tanh")
    return {"y": x + hidden @ t.down_w + t.down_b}


PEERS: dict[str, Peer] = {
    "adamw": adamw,
    "add_layernorm": lambda t: {"y": layernorm(t.x + t.bias + t.residual, t.gamma, t.beta)},
    "add_rmsnorm": add_rmsnorm,
    "batchnorm_relu": batchnorm_relu,
    "bias_gelu": lambda t: {"y": functional.gelu(t.x + t.bias)},
    "causal_softmax": lambda t: {"p": causal(t.scores * 0.125)},
    "clip_gradients": clip_gradients,
    "cross_entropy": lambda t: {
        "loss": functional.cross_entropy(t.logits.float(), t.target, reduction="none")
    },
    "dropout_layernorm": lambda t: {
        "y": layernorm(functional.dropout(t.x + t.bias, 0.1) + t.residual, t.gamma, t.beta)
    },
    "embed_layernorm": lambda t: {
        "y": layernorm(functional.embedding(t.ids, t.tokens) + t.positions, t.gamma, t.beta, 1e-12)
    },
    "groupnorm_silu": lambda t: {
        "y": functional.silu(functional.group_norm(t.x, 32, t.gamma, t.beta))
    },
    "int4_decode": int4_decode,
    "layernorm_backward": layernorm_backward,
    "qk_norm_rope": qk_norm_rope,
    "rmsnorm_fp8": rmsnorm_fp8,
    "swiglu": swiglu,
    "transformer_block": transformer_block,
    "transpose_add": lambda t: {"y": (t.a + t.b.T).tanh()},
}


def draw_inputs(command: list[str], device: str) -> Tensors:
    """Data for the inputs that `fusec --emit ir` lists."""
    listing = subprocess.run([*command, "--emit", "ir"], capture_output=True, text=True, check=True)
    found = re.findall(r"= input (\w+) : (\w+)(?:\[(.*)\])?", listing.stdout)
    shapes = {name: [int(size) for size in sizes.split(",") if size] for name, _, sizes in found}
    limits = {"ids": shapes.get("tokens", [0])[0], "target": shapes.get("logits", [0])[-1]}
    tensors = {}
    for name, type_name, _ in found:
        dtype, shape = getattr(torch, DTYPES[type_name]), shapes[name]
        if not dtype.is_floating_point:
            tensor = torch.randint(limits.get(name, 256), shape, device=device)
        elif name in ("v", "step", "lr"):
            tensor = torch.rand(shape, device=device) + 1
        else:
            tensor = torch.randn(shape, device=device) * (0.1 if name.endswith("_w") else 1)
        tensors[name] = tensor.to(dtype)
    return tensors


def replay_seconds(peer: Peer, tensors: Tensors) -> float:
    cache = torch.cuda.get_device_properties(0).L2_cache_size
    copies = math.ceil(3 * cache / sum(tensor.nbytes for tensor in tensors.values()))
    sets = [Inputs({name: it.clone() for name, it in tensors.items()}) for _ in range(copies)]
    calls = sets * math.ceil(8 / copies)
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for inputs in calls:
            peer(inputs)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=stream):
        for inputs in calls:
            peer(inputs)
    events = [torch.cuda.Event(enable_timing=True) for _ in range(16)]
    for event in events:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    milliseconds = [a.elapsed_time(b) for a, b in itertools.pairwise(events)]
    return float(statistics.median(milliseconds)) / 1e3 / len(calls)


def check_agreement(name: str, command: list[str]) -> None:
    from safetensors.torch import load_file, save_file

    tensors = draw_inputs(command, "cpu")
    with tempfile.TemporaryDirectory() as folder:
        given, result = f"{folder}/in.safetensors", f"{folder}/out.safetensors"
        save_file(tensors, given)
        arguments = ["--device", "sim", "--run", "--input", given, "-o", result]
        subprocess.run(command + arguments, stdout=subprocess.DEVNULL, check=True)
        theirs, ours = PEERS[name](Inputs(tensors)), load_file(result)
    for output, tensor in ours.items():
        wanted = theirs[output]
        error = (tensor.float() - wanted.float()).norm() / wanted.float().norm()
        # PyTorch draws a dropout mask of its own.
        allowed = 0.5 if name.startswith("dropout") else 1e-3 if tensor.itemsize > 2 else 0.02
        if tensor.dtype != wanted.dtype or tensor.shape != wanted.shape or not error < allowed:
            sys.exit(f"{name}: PyTorch's '{output}' differs from fusec's")


def main(fusec: str, device: str, *cases: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        print("it was built without CUDA")
        sys.exit(SKIPPED)
    if device == "sim" and not importlib.util.find_spec("safetensors"):
        print("this Python lacks safetensors")
        sys.exit(SKIPPED)
    torch.manual_seed(0)
    # Eager is quick, so all of it comes first, in case the deadline falls among the compilations.
    for peer in ("eager", "compiled") if device == "cuda" else ("eager",):
        for name, *sizes in map(str.split, cases):
            command = [fusec, str(EXAMPLES / f"{name}.ex"), *(f"-D{size}" for size in sizes)]
            record: dict[str, Any] = {"name": name, "peer": peer}
            if device == "sim":
                check_agreement(name, command)
            else:
                function = PEERS[name]
                if peer == "compiled":
                    function = torch.compile(function, dynamic=False)
                try:
                    record["seconds"] = replay_seconds(function, draw_inputs(command, "cuda"))
                except RuntimeError as error:
                    print(f"{name}, {peer}: {error}", file=sys.stderr)
                    continue
            print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
