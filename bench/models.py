"""Whole models on the CPU: eager PyTorch, Inductor and fusec, side by side.

    python bench/models.py                     every model, for inference and for training
    python bench/models.py llama --task train --backends eager fusec

Each measurement has a process of its own and empty caches. "first" is the time from
`torch.compile` to the first result, and "step" the median of the later calls. A step of training
is the forward and the backward pass. "error" is the worst difference from eager mode among the
outputs and the gradients, over the largest magnitude in that tensor. It needs `transformers`, which
downloads the pretrained weights.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from types import SimpleNamespace
from typing import Any

import huggingface_hub
import safetensors.torch
import torch
import transformers
from torch import nn
from torch.nn import functional

PRETRAINED = {
    "distilgpt2": (transformers.AutoModelForCausalLM, "distilbert/distilgpt2"),
    "distilbert": (transformers.AutoModelForMaskedLM, "distilbert/distilbert-base-uncased"),
}
MODELS = [*PRETRAINED, "resnet18", "llama"]
BACKENDS = ["eager", "inductor", "fusec"]
TASKS = ["infer", "train"]
# A gradient that is zero in theory, such as that of a key's bias, is only noise.
NOISE = 1e-3


class Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1 = nn.Conv2d(before, after, 3, stride, 1, bias=False)
        self.conv2 = nn.Conv2d(after, after, 3, 1, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(after), nn.BatchNorm2d(after)
        shortcut = nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)
        self.downsample = nn.Sequential(*shortcut) if stride > 1 else nn.Identity()

    def forward(self, x: torch.Tensor) -> Any:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        y += self.downsample(x)
        return y.relu_()


class ResNet18(nn.Module):
    """With the parameter names of timm's checkpoint, and the signature of a transformers model."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Block(max(width // 2, 64), width), Block(width, width))
            for width in (64, 128, 256, 512)
        )
        self.fc = nn.Linear(512, 1000)

    def forward(self, images: torch.Tensor, labels: torch.Tensor | None = None) -> Any:
        x = functional.max_pool2d(self.bn1(self.conv1(images)).relu_(), 3, 2, 1)
        logits = self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))
        loss = None if labels is None else functional.cross_entropy(logits, labels)
        return SimpleNamespace(logits=logits, loss=loss)


def load(name: str, batch: int) -> tuple[torch.nn.Module, dict[str, Any]]:
    torch.manual_seed(0)
    if name == "resnet18":
        network = ResNet18()
        weights = huggingface_hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
        network.load_state_dict(safetensors.torch.load_file(weights))
        images = torch.randn(batch, 3, 224, 224)
        return network, {"images": images, "labels": torch.randint(1000, (batch,))}
    if name == "llama":
        config = transformers.LlamaConfig(
            vocab_size=4096,
            hidden_size=256,
            intermediate_size=688,
            num_hidden_layers=4,
            num_attention_heads=8,
            num_key_value_heads=4,
        )
        model = transformers.LlamaForCausalLM(config)
    else:
        kind, path = PRETRAINED[name]
        model = kind.from_pretrained(path)
        # Mapped weights can be misaligned, which only fusec would put right.
        for parameter in model.parameters():
            parameter.data = parameter.data.clone()
    model.config.use_cache = False
    tokens = torch.randint(4096, (batch, 128))
    return model, {"input_ids": tokens, "labels": tokens}


def step(model: Any, arguments: dict[str, Any], task: str) -> list[torch.Tensor]:
    torch.manual_seed(1)
    if task == "infer":
        with torch.no_grad():
            return [model(**{k: v for k, v in arguments.items() if k != "labels"}).logits]
    model.zero_grad()
    loss = model(**arguments).loss
    loss.backward()
    return [loss.detach(), *(p.grad for p in model.parameters() if p.grad is not None)]


def worst_error(found: list[torch.Tensor], expected: list[torch.Tensor]) -> float:
    floor = NOISE * max(float(each.abs().max()) for each in expected[1:] or expected)
    return max(
        float((a - b).abs().max()) / max(float(b.abs().max()), floor)
        for a, b in zip(found, expected, strict=True)
    )


def measure(name: str, task: str, backend: str, batch: int, seconds: float) -> dict[str, Any]:
    model, arguments = load(name, batch)
    model.train(task == "train")
    expected = step(model, arguments, task)

    start = time.perf_counter()
    compiled = model if backend == "eager" else torch.compile(model, backend=backend)
    found = step(compiled, arguments, task)
    row: dict[str, Any] = {"first": time.perf_counter() - start}
    # Inductor draws other random numbers, so its dropout cannot match.
    if backend == "fusec" or (backend == "inductor" and task == "infer"):
        row["error"] = worst_error(found, expected)
    del found, expected

    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        step(compiled, arguments, task)
        times.append(time.perf_counter() - start)
    row["step"] = statistics.median(times)
    if backend == "fusec":
        import fusec.backend

        row["coverage"] = fusec.backend.report().coverage
    return row


def measure_apart(*arguments: object) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        caches = {name: folder for name in ("FUSEC_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TMPDIR")}
        command = [sys.executable, __file__, "--one", json.dumps(arguments)]
        done = subprocess.run(command, env=os.environ | caches, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    row: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return row


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", default=MODELS, help=", ".join(MODELS))
    parser.add_argument("--task", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=5, help="how long to time the steps for")
    parser.add_argument("--one", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        print(json.dumps(measure(*options.one)))
        return
    if unknown := set(options.models) - set(MODELS):
        parser.error(f"no model is called {', '.join(unknown)}")

    print(
        f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads, batch {options.batch}\n"
    )
    print("| Model | Task | Backend | First (s) | Step (ms) | Error | In fusec |")
    print("| --- | --- | --- | ---: | ---: | ---: | ---: |")
    for name in options.models:
        for task in options.task:
            for backend in options.backends:
                row = measure_apart(name, task, backend, options.batch, options.seconds)
                cells = [name, task, backend, f"{row['first']:.1f}", f"{row['step'] * 1e3:.1f}"]
                cells.append(f"{row['error']:.0e}" if "error" in row else "")
                cells.append(f"{row['coverage']:.0%}" if "coverage" in row else "")
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
