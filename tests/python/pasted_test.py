"""A line of PyTorch or NumPy is run by its own library and as a program, and the answers agree."""

import math
import unittest
import warnings
from typing import Any

import fusec
from needs import numpy as np
from needs import torch

DECLARATIONS = """
input x, y: f32[B, 4, C]
input m: f32[4, C]
input w, b: f32[C]
input h: bf16[B, 4, C]
input mask: bool[4, C]
input i: i64[4]
"""

PYTORCH = """
x.T.shape[-2] * m.T + m.t() + x.mT.sum(0) + x.ndim + x.dim() + x.numel() + len(x) + x.size(-1)
x.view(-1, 6), x.view(x.size()[:-1] + (2, 3)), x.reshape(*x.shape[:-1], -1, 2), x.reshape((-1,))
x.view([*x.shape[:1], -1]), x.view_as(y), x.flatten(1), x.flatten(start_dim=0, end_dim=1)
x.permute(2, 0, 1).contiguous(), x.permute((1, 0, 2)), torch.permute(x, dims=(2, 1, 0))
x.transpose(1, 2), m.transpose(0, 1), x.transpose(dim0=0, dim1=2), torch.transpose(x, -1, 0)
x[:, None].expand(-1, 2, -1, -1), w.expand_as(x), w.expand(x.shape), x.unflatten(-1, (2, -1))
x.unsqueeze(-1), x.unsqueeze(1).squeeze(1), x.squeeze(1), w[None, :, None].squeeze()
*x.chunk(2, dim=-1), *x.chunk(4, -1), *x.chunk(3, 1), *x.unbind(1), x.narrow(-1, -4, 3)
*x.split(4, dim=-1), *m.split(2), *torch.split(x, [1, 5], -1), *x.split((3, 1), 1)
x.flip(0, 2), x.flip(dims=[1]), torch.flip(x, (-1,)), x.flip(0).flip(0), x.flip(-1)[..., 1::2]
x.roll(1), x.roll(-7, 0), torch.roll(x, shifts=(1, -2), dims=(1, 2)), x.roll(4, 1)
x.repeat(1, 2, 1), w.repeat(2, 1), x.tile(2), x.repeat_interleave(2, dim=1), m.repeat_interleave(3)
x.tril(), x.triu(1), torch.tril(mask, diagonal=-1), h.triu(-2)
torch.cat((x, h), dim=-1), torch.stack([x, y], 1), torch.cat(x.chunk(2, -1)[::-1], -1)
h.float(), x.half(), x.bfloat16(), x.double(), x.long(), x.int(), x.bool(), x.type_as(h)
x.to(torch.bfloat16), x.to(h.dtype), x.to(h), x.to(x.device), x.type(torch.float64)
h.to(device=x.device, dtype=torch.float), x.to(torch.promote_types(h.dtype, torch.half))
x.masked_fill(mask, float("-inf")), h.masked_fill(~mask, torch.finfo(h.dtype).min)
i.masked_fill(i > 1, 2.5), x.where(mask, y), torch.where(mask, x, -math.inf)
w * 0 + torch.finfo(torch.half).max, w * torch.finfo(x.dtype).eps, i * 0 + torch.iinfo(i.dtype).min
x.max(), *x.max(dim=1), *h.min(-1, keepdim=True), *torch.max(x, 1), x.max(y), torch.min(x, y)
x.max(dim=-1, keepdim=True)[0], x.min(dim=0).values, torch.max(x, -1).indices, x.amax((0, 1))
x.var(dim=-1), x.std(-1, keepdim=True), x.var(-1, False), x.std(1, correction=0), torch.var(x)
torch.std(x, (1, 2)), torch.var(x, 1, False, True), x.var(-1, unbiased=False, keepdim=True)
x.sum(-1, True), x.mean(dim=(0, 1)), x.argmax(), mask.any(0), x.logsumexp(1), x.prod(-1)
x.norm(dim=-1), x.norm(1, 1, True), torch.linalg.vector_norm(x, dim=(1, 2)), torch.linalg.norm(m)
x.softmax(1), F.softmax(h, dim=-1, dtype=torch.float32), torch.nn.functional.log_softmax(x, 0)
F.gelu(x), F.gelu(x, approximate="tanh"), F.leaky_relu(x, negative_slope=0.2), F.glu(x)
F.layer_norm(x, (6,), w, b), F.layer_norm(x, x.shape[1:], m, eps=0.5), F.normalize(x, dim=-1)
F.rms_norm(x / 1000, [6], w), F.rms_norm(h / 1024, [6]), F.group_norm(x, 2), F.normalize(x)
F.pad(x, (1, 2)), F.pad(x, (0, -1, 2, 0), value=3), F.pad(i, [1, 0], mode="constant", value=-100)
F.pad(x, (0, 0, 0, 0, 1, 1)), F.pad(mask, (1, 1)), F.dropout(x, 0.1, training=False)
F.cross_entropy(m, i), F.cross_entropy(m, i, ignore_index=1), F.cross_entropy(m, i, reduction="sum")
F.linear(x, m), F.linear(x, m, m[:, 0]), F.embedding(i, m), F.one_hot(i, num_classes=5)
m[i], x[:, i], x[..., i.view(2, 2)], x[1:, None, i, ::2], m.take(i), x.index_select(-1, i)
m.gather(1, i[:, None]), torch.gather(m, dim=0, index=i[None]), torch.outer(w, b), x.flip(0) @ y.mT
torch.zeros(2, 3), torch.ones((2,), dtype=torch.bool), torch.full((2,), 7), x.new_ones(2, 1)
torch.zeros_like(h), torch.ones_like(x, dtype=torch.long), torch.full_like(i, 2.5)
torch.arange(5), torch.arange(1, 8, 3), torch.arange(5, 0, -2), torch.arange(0, 1, 0.3)
torch.arange(x.shape[0], dtype=x.dtype, device=x.device), torch.tensor([1, 2.5]), torch.tensor(3)
x.add(1).mul(y).sub(b).div(2).neg(), i.div(2, rounding_mode="floor"), x.clamp(min=0).pow(2)
x.gt(0).logical_and(mask), x.clamp_min(0.5).clone().detach(), x * math.pi / math.e / math.sqrt(2)
i * math.floor(2.5), i * math.ceil(2.5), i * math.pow(2, 3), i * math.prod(x.shape[:2])
"""

ATTENTION = """
F.sdpa(x, y, x), F.sdpa(x[:, :2], m, m, scale=2.0), F.sdpa(x[:, 1:], y, y[..., :2], is_causal=True)
F.sdpa(x, y[:, :2], x[:, :2], None, 0.0, True), F.sdpa(x, y, y, attn_mask=mask[:, :4].tril(-1))
F.sdpa(x, y, y, m[:, :4].masked_fill(mask[:, :1], -math.inf)), F.sdpa(x, y[:1], x[:1], m[:1, :4])
F.sdpa(x.view(-1, 4, 2, 3), y.view(-1, 2, 4, 3), x.view(-1, 2, 4, 3), enable_gqa=True)
""".replace("sdpa", "scaled_dot_product_attention")

NUMPY = """
np.max(x, 1), np.min(x, axis=(0, 1), keepdims=True), x.max(axis=-1), x.min(axis=0, keepdims=True)
np.var(x, 1), np.std(x, axis=-1, ddof=1), x.var(axis=0, ddof=0), np.mean(x, 0)
x.T, x.transpose(), x.transpose(2, 0, 1), np.transpose(x), np.transpose(x, (1, 0, 2))
*np.split(x, 2, axis=-1), *np.split(x, [1, 3], 1), np.concatenate((x, y), axis=1)
np.take(x, i), np.take(x, i, 1), x.take(i, axis=-1), x[:, i], m[i.reshape(2, 2)]
np.repeat(x, 2, 1), np.repeat(m, 2), x.repeat(2, axis=0), np.tile(m, (2, 1, 2)), np.flip(x)
np.pad(m, 1), np.pad(x, (0, 2), constant_values=5), np.roll(m, 2), np.triu(m, k=1)
np.expand_dims(m, 1), m[:, np.newaxis], np.swapaxes(x, 0, 1), x.astype(np.float16), m / m.size
np.clip(x, a_min=0, a_max=None), np.linalg.norm(x, axis=-1), np.zeros((2, 3), np.int32)
np.arange(3), np.full(2, 7), np.array([1, 2]), np.power(x, 2), np.broadcast_to(w, (2, 6))
x[::-1], x[:, ::-2], x[..., 4:1:-1], x[..., -2::-3], x[..., :-9:-1], x[:, 9::-1], x[..., 1:4:-1]
x[::-1, ::-1][:, 1:, ::-1][..., ::-2], x[1::-1], x[:0:-1], x[::-1].reshape(-1)[::-1]
"""


def tensors(batch: int) -> dict[str, Any]:
    torch.manual_seed(batch)
    x, y, h = torch.randn(3, batch, 4, 6)
    m, w, b = torch.randn(4, 6), torch.randn(6), torch.randn(6)
    mask, i = torch.randn(4, 6) > 0, torch.tensor([3, 1, 0, 1])
    return {"x": x, "y": y, "m": m, "w": w, "b": b, "h": h.bfloat16(), "mask": mask, "i": i}


def answers(line: str, values: dict[str, Any]) -> list[Any]:
    modules = {"torch": torch, "F": torch.nn.functional, "np": np, "math": math}
    results = eval(f"[{line}]", modules | values)
    return [torch.from_numpy(r.copy()) if isinstance(r, np.ndarray) else r for r in results]


class Pasted(unittest.TestCase):
    def setUp(self) -> None:
        warnings.simplefilter("ignore")  # No line uses every input.

    def check(self, lines: str, as_arrays: bool) -> None:
        for line in lines.strip().splitlines():
            with self.subTest(line):
                program = None
                # One compilation serves both sizes, since the first axis is dynamic.
                for batch in 3, 5:
                    values = tensors(batch)
                    arrays = {name: v.numpy() for name, v in values.items() if name != "h"}
                    wanted = answers(line, arrays if as_arrays else values)
                    names = "".join(f"r{n}, " for n in range(len(wanted) + 1))
                    program = program or fusec.compile(
                        f"dynamic dim B = 3\ndim C = 6{DECLARATIONS}output {names} = [{line}, 0]"
                    )
                    for got, want in zip(program(**values)[:-1], wanted, strict=True):
                        torch.testing.assert_close(got, want)

    def test_pytorch(self) -> None:
        self.check(PYTORCH, as_arrays=False)

    def test_attention(self) -> None:
        self.check(ATTENTION, as_arrays=False)

    def test_numpy(self) -> None:
        self.check(NUMPY, as_arrays=True)

    def test_a_mask_keeps_the_infinities_of_bytes(self) -> None:
        x = torch.tensor([[math.inf, 2], [-math.inf, 4]]).to(torch.float8_e5m2)
        program = fusec.compile(
            "input x: f8e5m2[2, 2]\noutput a, b = x.tril(), x.masked_fill(iota(2) > 0, 1)"
        )
        lower, filled = (y.float().tolist() for y in program(x))
        self.assertEqual(lower, [[math.inf, 0], [-math.inf, 4]])
        self.assertEqual(filled, [[math.inf, 1], [-math.inf, 1]])


if __name__ == "__main__":
    unittest.main()
