"""Each example as a PyTorch user would write it.

A function has its example's name, takes the inputs by name and returns the outputs in order. Given
f64 tensors it is the reference, so it must not narrow them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

Outputs = tuple[Tensor, ...]
Function = Callable[..., Outputs]


@dataclass(frozen=True)
class Workload:
    formula: Function
    """What Inductor compiles."""
    eager: Function
    reference: Function
    small: dict[str, int]
    resized: dict[str, int]
    ranked: str | None


WORKLOADS: dict[str, Workload] = {}


def workload(
    small: dict[str, int],
    resized: dict[str, int],
    eager: Function | None = None,
    reference: Function | None = None,
    ranked: str | None = None,
) -> Callable[[Function], Function]:
    """Registers an example's formula.

    `small` gives dims that the simulator can afford. `resized` gives small values for dims that can
    be made dynamic without changing a schedule. `eager` is for where PyTorch has one operator for
    the formula, and `reference` for where the formula draws other random numbers than fusec's.
    `ranked` names an input whose rows are sorted, so that its elements must not come near a tie.
    """

    def register(formula: Function) -> Function:
        functions = formula, eager or formula, reference or formula
        WORKLOADS[formula.__name__] = Workload(*functions, small, resized, ranked)
        return formula

    return register


def widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def layernorm(x: Tensor, weight: Tensor, bias: Tensor, eps: float = 1e-5) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], weight, bias, eps)


def rmsnorm(x: Tensor, weight: Tensor) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], weight, 1e-6)


def philox_uniform(shape: torch.Size, seed: Tensor) -> Tensor:
    """The language's first `rand`. Products wrap in 64 bits, which keeps both of their halves."""
    low, count = 0xFFFFFFFF, math.prod(shape)
    block = torch.arange((count + 3) // 4, device=seed.device)
    a, b, c, d = block & low, block >> 32, torch.zeros_like(block), torch.zeros_like(block)
    for turn in range(10):
        p, q = a * 0xD2511F53, c * 0xCD9E8D57
        a = (q >> 32 ^ b ^ (seed & low) + turn * 0x9E3779B9) & low
        c = (p >> 32 ^ d ^ (seed >> 32) + turn * 0xBB67AE85) & low
        b, d = q & low, p & low
    words = torch.stack([a, b, c, d], -1).flatten()[:count]
    return ((words >> 8).float() * 2**-24).reshape(shape)


def fused_adamw(p: Tensor, g: Tensor, m: Tensor, v: Tensor, lr: Tensor, step: Tensor) -> Outputs:
    """The operator behind `AdamW(fused=True)`. It works in place."""
    settings = {"beta1": 0.9, "beta2": 0.999, "weight_decay": 0.01, "eps": 1e-8}
    torch._fused_adamw_(
        [p], [g], [m], [v], [], [step], lr=lr, amsgrad=False, maximize=False, **settings
    )
    return p, m, v


@workload({"N": 10007}, {"N": 10240}, eager=fused_adamw)
def adamw(p: Tensor, g: Tensor, m: Tensor, v: Tensor, lr: Tensor, step: Tensor) -> Outputs:
    m = 0.9 * m + (1 - 0.9) * g
    v = 0.999 * v + (1 - 0.999) * g * g
    m_hat, v_hat = m / (1 - 0.9**step), v / (1 - 0.999**step)
    return p * (1 - lr * 0.01) - lr * m_hat / (v_hat.sqrt() + 1e-8), m, v


@workload({"B": 9}, {"B": 9})
def add_layernorm(
    x: Tensor, residual: Tensor, bias: Tensor, gamma: Tensor, beta: Tensor
) -> Outputs:
    return (layernorm(x + bias + residual, gamma, beta),)


@workload({"B": 5}, {"B": 5})
def add_rmsnorm(x: Tensor, residual: Tensor, weight: Tensor) -> Outputs:
    h = x + residual
    return h, rmsnorm(h, weight)


@workload({"N": 2, "S": 7, "C": 32}, {"N": 1})
def batchnorm_relu(x: Tensor, residual: Tensor, gamma: Tensor, beta: Tensor) -> Outputs:
    # With a momentum of 1, the running statistics are this batch's. That variance is unbiased.
    mean, variance = torch.zeros_like(gamma), torch.zeros_like(gamma)
    y = functional.batch_norm(x.permute(0, 3, 1, 2), mean, variance, gamma, beta, True, 1.0)
    count = x.numel() // x.shape[-1]
    return (y.permute(0, 2, 3, 1) + residual).relu(), mean, variance * ((count - 1) / count)


@workload({"B": 3}, {"B": 3})
def bias_gelu(x: Tensor, bias: Tensor) -> Outputs:
    return (functional.gelu(x + bias),)


@workload({"B": 2, "C": 5, "L": 37}, {"B": 1})
def causal_conv(x: Tensor, weight: Tensor, bias: Tensor) -> Outputs:
    y = functional.conv1d(functional.pad(x, (3, 0)), weight[:, None], bias, groups=len(weight))
    return (functional.silu(y),)


@workload({"H": 2, "S": 65}, {"H": 1})
def causal_softmax(scores: Tensor) -> Outputs:
    place = torch.arange(scores.shape[-1], device=scores.device)
    return ((scores * 0.125).masked_fill(place[None, :] > place[:, None], -math.inf).softmax(-1),)


@workload({"N": 70001}, {"N": 200_000})
def clip_gradients(g: Tensor) -> Outputs:
    norm = torch.linalg.vector_norm(g)
    return g * (1 / (norm + 1e-6)).clamp(max=1), norm


@workload({"B": 2}, {"B": 2})
def cross_entropy(logits: Tensor, target: Tensor) -> Outputs:
    return (functional.cross_entropy(widened(logits), target, reduction="none"),)


@workload({"B": 3, "V": 1003}, {"B": 3})
def cross_entropy_grad(logits: Tensor, target: Tensor) -> Outputs:
    log_share = logits.log_softmax(-1)
    is_target = torch.arange(logits.shape[-1], device=logits.device) == target[:, None]
    dlogits = (log_share.exp() - is_target.to(logits.dtype)) / len(logits)
    return functional.nll_loss(log_share, target, reduction="none"), dlogits


def seeded_dropout_layernorm(
    x: Tensor, residual: Tensor, bias: Tensor, gamma: Tensor, beta: Tensor, seed: Tensor
) -> Outputs:
    kept = philox_uniform(x.shape, seed) >= 0.1
    return (layernorm((x + bias) * kept / 0.9 + residual, gamma, beta),)


@workload({"B": 9}, {"B": 9}, reference=seeded_dropout_layernorm)
def dropout_layernorm(
    x: Tensor, residual: Tensor, bias: Tensor, gamma: Tensor, beta: Tensor, seed: Tensor
) -> Outputs:
    return (layernorm(functional.dropout(x + bias, 0.1) + residual, gamma, beta),)


@workload({"B": 2, "S": 5, "V": 50}, {"B": 1, "V": 50})
def embed_layernorm(
    ids: Tensor, tokens: Tensor, positions: Tensor, gamma: Tensor, beta: Tensor
) -> Outputs:
    return (layernorm(functional.embedding(ids, tokens) + positions, gamma, beta, 1e-12),)


# No input shows the table's height, so it is the same at both sizes.
@workload({"N": 300, "D": 17}, {})
def embedding_grad(token: Tensor, dy: Tensor) -> Outputs:
    return (dy.new_zeros(8192, dy.shape[1]).index_add_(0, token, dy),)


@workload({"B": 5, "D": 96}, {"B": 5})
def fp4_quantise(x: Tensor) -> Outputs:
    """Every step is exact in f32."""
    blocks = x.float().unflatten(1, (-1, 32))
    exponent = ((blocks.abs().amax(-1, True).view(torch.int32) >> 23) - 2).clamp(min=1)
    scaled = (blocks / (exponent << 23).view(torch.float32)).flatten(1)
    code = scaled.signbit().to(torch.uint8) << 3
    for below, midpoint in enumerate([0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5]):
        code = code + (scaled.abs() >= midpoint if below % 2 else scaled.abs() > midpoint)
    return code[:, 0::2] | code[:, 1::2] << 4, exponent[:, :, 0].to(torch.uint8)


@workload({"T": 37, "E": 5}, {"T": 37})
def gae(reward: Tensor, value: Tensor, next_value: Tensor, done: Tensor) -> Outputs:
    """By doubling the span of steps, since a loop over time would take a launch for each."""
    going = 1 - done.to(reward.dtype)
    decay, advantage, span = 0.99 * 0.95 * going, reward + 0.99 * next_value * going - value, 1
    while span < len(reward):
        advantage = advantage + decay * functional.pad(advantage[span:], (0, 0, 0, span))
        decay, span = decay * functional.pad(decay[span:], (0, 0, 0, span)), 2 * span
    return advantage, advantage + value


@workload({"N": 1, "C": 64, "S": 16}, {"N": 1})
def groupnorm_silu(x: Tensor, gamma: Tensor, beta: Tensor) -> Outputs:
    return (functional.silu(functional.group_norm(x, 32, gamma, beta)),)


@workload({"B": 3, "N": 12, "K": 512}, {"N": 12})
def int4_matmul(packed: Tensor, scale: Tensor, x: Tensor) -> Outputs:
    q = torch.stack([packed & 15, packed >> 4], -1).reshape(*scale.shape, 128)
    return (x @ ((q.to(x.dtype) - 8) * scale[:, :, None]).flatten(1).T,)


@workload({"B": 1, "S": 37}, {"S": 37})
def decode_attention(q: Tensor, k: Tensor, v: Tensor) -> Outputs:
    return (functional.scaled_dot_product_attention(q, k, v, enable_gqa=True),)


@workload({"B": 3, "D": 96, "F": 104}, {"F": 104})
def decode_mlp(x: Tensor, norm: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Outputs:
    h = rmsnorm(x, norm)
    return (x + (functional.silu(h @ gate.T) * (h @ up.T)) @ down.T,)


@workload({"N": 301, "K": 7}, {"N": 301})
def nearest_centre(x: Tensor, centre: Tensor) -> Outputs:
    cost, nearest = ((centre * centre).sum(-1) - 2 * (x @ centre.T)).min(-1)
    return nearest, cost


@workload({"H": 2, "S": 37}, {"H": 2})
def spelt_attention(q: Tensor, k: Tensor, v: Tensor) -> Outputs:
    position = torch.arange(q.shape[1], device=q.device)
    scores = torch.where(position[:, None] >= position, q @ k.mT / math.sqrt(32), -math.inf)
    return (scores.softmax(-1) @ v,)


@workload({"N": 9, "K": 1024}, {"N": 9})
def int4_decode(packed: Tensor, scale: Tensor, x: Tensor) -> Outputs:
    q = torch.stack([packed & 15, packed >> 4], -1).reshape(*scale.shape, 128)
    w = (q.to(x.dtype) - 8) * scale[:, :, None]
    return ((w.flatten(1) * x).sum(-1),)


@workload({"B": 2, "S": 17}, {"S": 17})
def kv_append(cache: Tensor, key: Tensor, weight: Tensor, position: Tensor) -> Outputs:
    return (cache.index_copy_(2, position, rmsnorm(key, weight)),)


def native_layernorm_backward(
    x: Tensor, dy: Tensor, gamma: Tensor, mu: Tensor, rstd: Tensor
) -> Outputs:
    """The second `gamma` stands for the bias, of which only the shape and dtype matter."""
    backward = torch.ops.aten.native_layer_norm_backward
    return tuple(backward(dy, x, x.shape[-1:], mu, rstd, gamma, gamma, [True] * 3))


@workload({"B": 70}, {"B": 70}, eager=native_layernorm_backward)
def layernorm_backward(x: Tensor, dy: Tensor, gamma: Tensor, mu: Tensor, rstd: Tensor) -> Outputs:
    x_hat, g = (x - mu) * rstd, dy * gamma
    dx = rstd * (g - g.mean(-1, True) - x_hat * (g * x_hat).mean(-1, True))
    return dx, (dy * x_hat).sum(0), dy.sum(0)


@workload({"N": 2, "C": 3, "H": 9}, {"N": 1})
def max_pool(x: Tensor, scale: Tensor, shift: Tensor) -> Outputs:
    return (functional.max_pool2d((x * scale + shift).relu(), 3, 2, 1),)


@workload({"B": 33}, {"B": 33}, ranked="logits")
def moe_router(logits: Tensor) -> Outputs:
    top, expert = logits.softmax(-1).topk(8)
    return top / top.sum(-1, True), expert


@workload({"S": 5, "H": 3}, {"S": 5})
def qk_norm_rope(q: Tensor, weight: Tensor, cos: Tensor, sin: Tensor) -> Outputs:
    q = rmsnorm(q, weight)
    low, high = q.chunk(2, -1)
    y = q * cos[:, None] + torch.cat([-high, low], -1) * sin[:, None]
    return (y.transpose(0, 1).contiguous(),)


@workload({"B": 5}, {"B": 5})
def rmsnorm_fp8(x: Tensor, weight: Tensor) -> Outputs:
    y = rmsnorm(widened(x), widened(weight))
    scale = y.abs().amax(-1, True).clamp(min=1e-12) / 448
    return (y / scale).to(y.dtype if y.dtype == torch.float64 else torch.float8_e4m3fn), scale


@workload({"B": 3, "V": 1003}, {"B": 2}, ranked="logits")
def sampling(logits: Tensor, u: Tensor) -> Outputs:
    top, candidate = (logits / 0.8).topk(50)
    p = top.softmax(-1)
    total = p.masked_fill(p.cumsum(-1) - p >= 0.9, 0).cumsum(-1)
    return (candidate.gather(-1, (total >= u * total[:, -1:]).int().argmax(-1, True)),)


@workload({"B": 3}, {"B": 3})
def swiglu(h: Tensor) -> Outputs:
    gate, up = h.chunk(2, -1)
    return (functional.silu(gate) * up,)


# Every dim is the length of some row, so none can be dynamic. A head has 64 elements at both sizes.
@workload({"S": 16, "D": 128, "H": 2}, {})
def transformer_block(x: Tensor, **weights: Tensor) -> Outputs:
    def linear(x: Tensor, name: str) -> Tensor:
        return torch.addmm(weights[f"{name}_b"], x, weights[f"{name}_w"])

    qkv = linear(layernorm(x, weights["ln1_w"], weights["ln1_b"]), "qkv")
    q, k, v = (part.unflatten(1, (-1, 64)).transpose(0, 1)[None] for part in qkv.chunk(3, -1))
    attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    x = x + linear(attended[0].transpose(0, 1).flatten(1), "proj")
    hidden = linear(layernorm(x, weights["ln2_w"], weights["ln2_b"]), "up")
    return (x + linear(functional.gelu(hidden, approximate="tanh"), "down"),)


@workload({"M": 70, "N": 130}, {"M": 80})
def transpose_add(a: Tensor, b: Tensor) -> Outputs:
    return ((a + b.T).tanh(),)
