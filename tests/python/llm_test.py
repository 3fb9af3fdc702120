"""examples/llm on a tiny random model, against a Llama in plain PyTorch that has no cache."""

import contextlib
import io
import json
import runpy
import tempfile
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

from needs import safetensors, torch

SCRIPT = runpy.run_path(str(Path(__file__).resolve().parents[2] / "examples/llm/generate.py"))
D, HIDDEN, HEADS, KV_HEADS, WIDTH, LAYERS, VOCABULARY = 64, 96, 4, 2, 8, 2, 50
CONFIG = {
    "hidden_size": D,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KV_HEADS,
    "head_dim": WIDTH,
    "rms_norm_eps": 0.01,
    "rope_theta": 20.0,
}
MATRICES = {
    "self_attn.q": (HEADS * WIDTH, D),
    "self_attn.k": (KV_HEADS * WIDTH, D),
    "self_attn.v": (KV_HEADS * WIDTH, D),
    "self_attn.o": (D, HEADS * WIDTH),
    "mlp.gate": (HIDDEN, D),
    "mlp.up": (HIDDEN, D),
    "mlp.down": (D, HIDDEN),
}


def exact_matrix(rows: int, columns: int) -> Any:
    """Every format holds it exactly: each 32 are a power of two times codes that include -8."""
    codes = torch.randint(-7, 8, (rows, columns // 32, 32))
    codes[..., 5] = -8
    signs = torch.randint(0, 2, (rows, columns // 32, 1)) * 2 - 1
    return (codes * signs * 2.0 ** torch.randint(-6, -3, signs.shape)).flatten(1)


def random_weights() -> dict[str, Any]:
    torch.manual_seed(0)
    weights = {"model.embed_tokens": torch.randn(VOCABULARY, D), "model.norm": torch.randn(D)}
    weights["lm_head"] = exact_matrix(VOCABULARY, D)
    for layer in (f"model.layers.{i}." for i in range(LAYERS)):
        weights |= {f"{layer}{name}_proj": exact_matrix(*s) for name, s in MATRICES.items()}
        weights |= {f"{layer}{n}_layernorm": torch.randn(D) for n in ("input", "post_attention")}
    return {f"{name}.weight": w for name, w in weights.items()}


def logits_of(tokens: Any, weights: dict[str, Any]) -> Any:
    functional = torch.nn.functional
    w = {name.removesuffix(".weight"): value.double() for name, value in weights.items()}
    angle = torch.arange(tokens.shape[1])[:, None] * 20 ** (torch.arange(0, WIDTH, 2) / -WIDTH)

    def rotated(x: Any) -> Any:
        turned = torch.complex(*x.chunk(2, -1)) * torch.exp(1j * angle)
        return torch.cat([turned.real, turned.imag], -1)

    x = w["model.embed_tokens"][tokens]
    for layer in (f"model.layers.{i}." for i in range(LAYERS)):
        q, k, v, o, gate, up, down = (w[f"{layer}{name}_proj"].T for name in MATRICES)
        h = functional.rms_norm(x, [D], w[f"{layer}input_layernorm"], 0.01)
        q, k, v = ((h @ m).unflatten(-1, (-1, WIDTH)).transpose(1, 2) for m in (q, k, v))
        seen = functional.scaled_dot_product_attention(
            rotated(q), rotated(k), v, is_causal=True, enable_gqa=True
        )
        x = x + seen.transpose(1, 2).flatten(2) @ o
        h = functional.rms_norm(x, [D], w[f"{layer}post_attention_layernorm"], 0.01)
        x = x + (functional.silu(h @ gate) * (h @ up)) @ down
    return functional.rms_norm(x, [D], w["model.norm"], 0.01) @ w["lm_head"].T


class LlamaTest(unittest.TestCase):
    def test_each_format_gives_the_references_tokens(self) -> None:
        weights = random_weights()
        for bits, batch in (16, 1), (8, 1), (4, 3):
            with self.subTest(bits=bits):
                prompts = torch.randint(VOCABULARY, (batch, 3))
                model = SCRIPT["Llama"](CONFIG, weights, bits)
                tokens = torch.stack(list(model.generate(prompts, 12)), 1)
                logits = logits_of(torch.cat([prompts, tokens], 1), weights)
                self.assertEqual(tokens.tolist(), logits[:, 2:-1].argmax(-1).tolist())

    def run_script(self, config: dict[str, Any], *options: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "config.json").write_text(json.dumps(config))
            safetensors.torch.save_file(random_weights(), Path(folder, "model.safetensors"))
            with (
                mock.patch("sys.argv", ["generate.py", "--model", folder, *options]),
                contextlib.redirect_stdout(io.StringIO()) as printed,
            ):
                SCRIPT["main"]()
        return printed.getvalue()

    def test_the_bound_is_the_bandwidth_over_the_weights_bytes(self) -> None:
        options = "--bench", "--bits=4", "--batch=3", "--tokens=2"
        with mock.patch.dict(SCRIPT["main"].__globals__, read_bandwidth=lambda: 1e9):
            bits, batch, _, _, bound, _ = self.run_script(CONFIG, *options).splitlines()[-1].split()
        count = LAYERS * sum(rows * columns for rows, columns in MATRICES.values()) + VOCABULARY * D
        size = count // 2 + count // 32 * 2 + (2 * LAYERS + 1) * D * 4
        self.assertEqual((bits, batch, bound), ("4", "3", f"{3e9 / size:.1f}"))

    def test_a_model_of_another_design_is_refused(self) -> None:
        with self.assertRaisesRegex(SystemExit, "rope_type is llama3"):
            self.run_script(CONFIG | {"rope_parameters": {"rope_type": "llama3"}})


if __name__ == "__main__":
    unittest.main()
