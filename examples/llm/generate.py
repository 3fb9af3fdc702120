"""Streams a Llama-style model's answer, or times its decode step against the memory's bound."""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

import fusec

HERE = Path(__file__).parent
DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORED_AS = {32: "f32", 16: "bf16", 8: "i8", 4: "u8"}
GROUP = 32  # Weights that share a scale.
SUPPORTED = {
    "model_type": "llama",
    "hidden_act": "silu",
    "rope_scaling": None,
    "rope_type": "default",
    "attention_bias": False,
    "mlp_bias": False,
}

Config = dict[str, Any]


def folder_of(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model)
    from huggingface_hub import snapshot_download  # A local model does not need it.

    return Path(snapshot_download(model, allow_patterns=["*.json", "model*", "*.jinja"]))


def load(folder: Path) -> tuple[Config, dict[str, Tensor]]:
    config = json.loads((folder / "config.json").read_text())
    config |= config.get("rope_parameters") or {}
    for key, value in SUPPORTED.items():
        if config.get(key, value) != value:
            sys.exit(f"{folder}: {key} is {config[key]}, but only {value} is supported")
    files = sorted(folder.glob("model*.safetensors"))
    if not files:
        sys.exit(f"{folder} has no model.safetensors")
    return config, {name: w for file in files for name, w in load_file(file).items()}


def stored(w: Tensor, bits: int) -> tuple[Tensor, Tensor]:
    """A matrix and its scales, as layer.ex reads them."""
    if bits >= 16:
        dtype = torch.float32 if bits == 32 else torch.bfloat16
        return w.to(dtype, copy=True), torch.empty(len(w), 0, dtype=torch.float16)
    groups, limit = w.float().unflatten(1, (-1, GROUP)), 2 ** (bits - 1)
    # The weight of the largest magnitude gets the most negative code, which has no opposite.
    scale = (groups.gather(2, groups.abs().argmax(2, keepdim=True)) / -limit).half()
    codes = (groups / scale).nan_to_num().round().clamp(-limit, limit - 1).flatten(1)
    if bits == 8:
        return codes.to(torch.int8), scale[..., 0]
    nibbles = (codes + 8).to(torch.uint8)
    return nibbles[:, 0::2] | nibbles[:, 1::2] << 4, scale[..., 0]


class Llama:
    def __init__(self, config: Config, weights: dict[str, Tensor], bits: int) -> None:
        def matrix(layer: str, *names: str) -> tuple[Tensor, Tensor]:
            return stored(torch.cat([weights[f"{layer}{n}_proj.weight"] for n in names]), bits)

        self.embedding = weights["model.embed_tokens.weight"]
        self.layers = [
            (
                weights[f"{layer}input_layernorm.weight"].float(),
                weights[f"{layer}post_attention_layernorm.weight"].float(),
                *matrix(f"{layer}self_attn.", "q", "k", "v"),
                *matrix(f"{layer}self_attn.", "o"),
                *matrix(f"{layer}mlp.", "gate"),
                *matrix(f"{layer}mlp.", "up"),
                *matrix(f"{layer}mlp.", "down"),
            )
            for layer in (f"model.layers.{i}." for i in range(config["num_hidden_layers"]))
        ]
        unembedding = weights.get("lm_head.weight", self.embedding)
        self.head = (weights["model.norm.weight"].float(), *stored(unembedding, bits))
        self.bytes = sum(w.nbytes for part in (*self.layers, self.head) for w in part)

        heads = config["num_attention_heads"]
        self.kv_heads = config.get("num_key_value_heads") or heads
        self.width = config.get("head_dim") or config["hidden_size"] // heads
        both = {"W": STORED_AS[bits], "BITS": bits, "eps": config["rms_norm_eps"]}
        own = {"HEADS": heads, "KV_HEADS": self.kv_heads, "theta": config.get("rope_theta", 1e4)}
        self.run_layer = fusec.compile(HERE / "layer.ex", defines=both | own)
        self.run_head = fusec.compile(HERE / "head.ex", defines=both)

    def generate(self, prompts: Tensor, count: int) -> Iterator[Tensor]:
        """The next `count` tokens of each row of `prompts`, a column at a time."""
        batch, given = prompts.shape
        # Positions come first, so the filled part of a cache is dense and is updated in place.
        cache = torch.empty(len(self.layers), 2, given + count, batch, self.kv_heads, self.width)
        caches = [pair.unbind() for pair in cache]
        tokens = prompts[:, 0]
        for length in range(1, given + count):
            x = self.embedding[tokens].float()
            for weights, (keys, values) in zip(self.layers, caches, strict=True):
                filled = {"keys": keys[:length], "values": values[:length]}
                *_, x = self.run_layer(x, *filled.values(), *weights, out=filled)
            if length < given:
                tokens = prompts[:, length]
            else:
                tokens = self.run_head(x, *self.head)
                yield tokens

    def tokens_a_second(self, batch: int, count: int) -> float:
        start = time.perf_counter()
        list(self.generate(torch.arange(batch)[:, None] % len(self.embedding), count))
        return batch * count / (time.perf_counter() - start)


def read_bandwidth() -> float:
    """The best of ten sums of 512 MiB, which is more than a cache holds."""
    total = fusec.compile("dim N = 1; input x: f32[N, 1024]; output y = sum(x, -1)")
    x, best = torch.ones(1 << 17, 1024), float("inf")
    for _ in range(10):
        start = time.perf_counter()
        total(x)
        best = min(best, time.perf_counter() - start)
    return x.nbytes / best


def benchmark(config: Config, weights: dict[str, Tensor], options: argparse.Namespace) -> None:
    bandwidth = read_bandwidth()
    print(f"memory is read at {bandwidth / 1e9:.1f} GB/s")
    print("bits  batch  weights, MB  tokens/s     bound  share")
    for bits in options.bits or (16, 8, 4):
        model = Llama(config, weights, bits)
        for batch in options.batch:
            model.tokens_a_second(batch, options.tokens)  # This compiles.
            rate = model.tokens_a_second(batch, options.tokens)
            bound = batch * bandwidth / model.bytes
            figures = f"{model.bytes / 1e6:12.1f} {rate:9.1f} {bound:9.1f} {rate / bound:6.0%}"
            print(f"{bits:4} {batch:6} {figures}", flush=True)


def answer(model: Llama, folder: Path, prompt: str, count: int) -> None:
    from transformers import AutoTokenizer, TextStreamer  # Slow to import, and only needed here.

    tokenizer = AutoTokenizer.from_pretrained(folder)
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": prompt}]
        prompt = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
    ids = tokenizer.encode(prompt, add_special_tokens=not tokenizer.chat_template)
    if not ids:
        sys.exit("the prompt has no tokens")
    streamer = TextStreamer(tokenizer)
    for token in model.generate(torch.tensor([ids]), count):
        if token.item() == tokenizer.eos_token_id:
            break
        streamer.put(token)
    streamer.end()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("prompt", nargs="?", default="Why is the sky blue?")
    add("--model", default=DEFAULT_MODEL, help="a hub name or a folder")
    add("--bits", type=int, choices=STORED_AS, action="append", help="of each weight")
    add("--tokens", type=positive, default=128, help="how many to generate")
    add("--bench", action="store_true", help="print tokens a second, and no text")
    add("--batch", type=positive, nargs="+", default=[1, 2, 4, 8, 16], help="sizes for --bench")
    options = parser.parse_args()
    folder = folder_of(options.model)
    config, weights = load(folder)
    if options.bench:
        benchmark(config, weights, options)
    else:
        model = Llama(config, weights, (options.bits or [16])[-1])
        answer(model, folder, options.prompt, options.tokens)


if __name__ == "__main__":
    main()
