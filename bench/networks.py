"""The models that models.py times, each with a batch of arguments."""

from types import SimpleNamespace
from typing import Any

import huggingface_hub
import safetensors.torch
import torch
import transformers
from torch import nn
from torch.nn import functional

PRETRAINED = {
    "distilgpt2": ("AutoModelForCausalLM", "distilbert/distilgpt2"),
    "distilbert": ("AutoModelForMaskedLM", "distilbert/distilbert-base-uncased"),
    "smollm2": ("AutoModelForCausalLM", "HuggingFaceTB/SmolLM2-135M-Instruct"),
}
MODELS = ["distilgpt2", "distilbert", "resnet18", "llama"]


class Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1 = nn.Conv2d(before, after, 3, stride, 1, bias=False)
        self.conv2 = nn.Conv2d(after, after, 3, 1, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(after), nn.BatchNorm2d(after)
        self.relu = nn.ReLU(inplace=True)
        shortcut = nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)
        self.downsample = nn.Sequential(*shortcut) if stride > 1 else nn.Identity()

    def forward(self, x: torch.Tensor) -> Any:
        y = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
        y += self.downsample(x)
        return self.relu(y)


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


def load(name: str, batch: int, dtype: torch.dtype) -> tuple[nn.Module, dict[str, Any]]:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    torch.manual_seed(0)
    if name == "resnet18":
        network = ResNet18()
        weights = huggingface_hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
        network.load_state_dict(safetensors.torch.load_file(weights))
        images = torch.randn(batch, 3, 224, 224).to(dtype)
        return network.to(dtype), {"images": images, "labels": torch.randint(1000, (batch,))}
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
        model = getattr(transformers, kind).from_pretrained(path)
        # Mapped weights can be misaligned, which only fusec would put right.
        for parameter in model.parameters():
            parameter.data = parameter.data.clone()
    model.config.use_cache = False
    tokens = torch.randint(4096, (batch, 128))
    return model.to(dtype), {"input_ids": tokens, "labels": tokens}
