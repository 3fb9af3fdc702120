"""What models.py times. A task's `start` compiles it for a backend, and gives its step."""

import functools
from collections.abc import Callable
from typing import Any

import torch
import transformers
from networks import MODELS, PRETRAINED, load

Step = Callable[[], list[torch.Tensor]]
PROMPT = "The history of the transistor begins in"
NEW_TOKENS, CACHE_LENGTH = 64, 256


def _compiled(function: Any, backend: str) -> Any:
    return function if backend == "eager" else torch.compile(function, backend=backend)


class Task:
    models = tuple(MODELS)
    backends: tuple[str, ...] = "eager", "inductor", "fusec"

    def __init__(self, name: str, batch: int, dtype: torch.dtype) -> None:
        self.model, self.arguments = load(name, batch, dtype)

    def start(self, backend: str) -> Step:
        raise NotImplementedError


class Inference(Task):
    def start(self, backend: str) -> Step:
        model = _compiled(self.model.eval(), backend)
        arguments = {name: value for name, value in self.arguments.items() if name != "labels"}
        return torch.no_grad()(lambda: [model(**arguments).logits])


class Training(Task):
    def start(self, backend: str) -> Step:
        return functools.partial(self._step, _compiled(self.model.train(), backend))

    def _step(self, model: Any) -> list[torch.Tensor]:
        torch.manual_seed(1)
        self.model.zero_grad()
        loss = model(**self.arguments).loss
        loss.backward()
        return [loss.detach(), *(p.grad for p in self.model.parameters() if p.grad is not None)]


class AdamW(Task):
    models = ("distilgpt2",)
    backends = "eager", "fused", "inductor", "fusec"

    def start(self, backend: str) -> Step:
        parameters = list(self.model.parameters())
        for each in parameters:
            each.grad = torch.randn(each.shape).to(each.dtype)
        # At this rate one step moves the parameters by enough for a wrong one to show.
        optimizer = torch.optim.AdamW(parameters, lr=0.1, fused=backend == "fused" or None)
        update = _compiled(optimizer.step, backend.replace("fused", "eager"))

        def step() -> list[torch.Tensor]:
            update()
            return [each.detach() for each in parameters]

        return step


class Generation(Task):
    models = ("smollm2",)

    def start(self, backend: str) -> Step:
        tokenizer = transformers.AutoTokenizer.from_pretrained(PRETRAINED["smollm2"][1])
        options = dict(tokenizer(PROMPT, return_tensors="pt"))
        options |= {"cache_implementation": "static", "max_cache_len": CACHE_LENGTH}
        options |= {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
        if backend != "eager":
            options["compile_config"] = transformers.CompileConfig(backend=backend, mode=None)
            options["compile_config"]._compile_all_devices = True
        model: Any = self.model.eval()
        return lambda: [model.generate(**options, do_sample=False, use_cache=True)]


TASKS: dict[str, type[Task]] = {
    "infer": Inference,
    "train": Training,
    "adamw": AdamW,
    "generate": Generation,
}
