"""Trains a small transformer twice: in eager PyTorch, and with this folder's programs as its norm,
activation and loss. It predicts the bytes of its own source, and fails if the two curves part.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

import fusec

HERE = Path(__file__).parent
VOCABULARY, HEADS, BATCH = 256, 4, 8
TOLERANCE = 1e-3


class Operators(NamedTuple):
    add_norm: Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]
    swiglu: Callable[[Tensor], Tensor]
    loss: Callable[[Tensor, Tensor], Tensor]


def add_norm(x: Tensor, update: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    h = x + update
    return h, functional.rms_norm(h, weight.shape, weight, eps=1e-6)


def swiglu(packed: Tensor) -> Tensor:
    gate, value = packed.chunk(2, -1)
    return functional.silu(gate) * value


def loss(logits: Tensor, target: Tensor) -> Tensor:
    drift = logits.logsumexp(-1).square().mean()
    return functional.cross_entropy(logits.flatten(0, -2), target.flatten()) + 1e-4 * drift


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = (nn.Parameter(torch.ones(width)) for _ in range(2))
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(2 * width, width)

    def forward(self, operators: Operators, x: Tensor, update: Tensor) -> tuple[Tensor, Tensor]:
        x, y = operators.add_norm(x, update, self.attention_norm)
        q, k, v = self.qkv(y).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x, y = operators.add_norm(x, self.mix(heads.transpose(1, 2).flatten(2)), self.mlp_norm)
        return x, self.down(operators.swiglu(self.up(y)))


class Transformer(nn.Module):
    def __init__(self, operators: Operators, layers: int, width: int, length: int) -> None:
        super().__init__()
        self.operators = operators
        self.tokens = nn.Embedding(VOCABULARY, width)
        self.positions = nn.Parameter(torch.randn(length, width))
        self.blocks = nn.ModuleList(Block(width) for _ in range(layers))
        self.norm = nn.Parameter(torch.ones(width))
        self.head = nn.Linear(width, VOCABULARY)

    def forward(self, text: Tensor) -> Tensor:
        x = self.tokens(text[:, :-1])
        update = self.positions.expand_as(x)
        for block in self.blocks:
            x, update = block(self.operators, x, update)
        _, y = self.operators.add_norm(x, update, self.norm)
        return self.operators.loss(self.head(y), text[:, 1:])


def train(operators: Operators, steps: int, layers: int, width: int, length: int) -> list[float]:
    torch.manual_seed(0)
    windows = torch.tensor(list(Path(__file__).read_bytes())).unfold(0, length + 1, 1)
    model = Transformer(operators, layers, width, length)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3)
    losses = []
    for _ in range(steps):
        optimizer.zero_grad()
        error = model(windows[torch.randint(len(windows), (BATCH,))])
        error.backward()
        optimizer.step()
        losses.append(error.item())
    return losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in ("steps", 200), ("layers", 2), ("width", 128), ("length", 64):
        parser.add_argument(f"--{name}", type=int, default=default)
    sizes = vars(parser.parse_args())
    programs = Operators(*(fusec.compile(HERE / f"{name}.ex") for name in Operators._fields))
    eager, fused = train(Operators(add_norm, swiglu, loss), **sizes), train(programs, **sizes)
    print("step   eager   fusec")
    for step in sorted({*range(0, len(eager), max(1, len(eager) // 10)), len(eager) - 1}):
        print(f"{step:4} {eager[step]:7.4f} {fused[step]:7.4f}")
    gap = (torch.tensor(fused) / torch.tensor(eager) - 1).abs().max().item()
    print(f"The losses differ by at most {gap:.1e} of their size.")
    sys.exit(0 if gap <= TOLERANCE else 1)


if __name__ == "__main__":
    main()
