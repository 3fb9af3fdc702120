"""One report for a whole model: what fused, the bytes that it saves, and what was left and why."""

import functools
import html
import json
import math
import os
import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import fx

from .. import _native
from .._build import Build
from .._report import JSON
from .sizes import hint
from .translate import name_of, tensors_of

# PyTorch tags most elementwise operators as such, but not these.
_ARITHMETIC = re.compile(r"norm|softmax|_to_copy|dropout|(elu|swish|mish|tanh|sigmoid|plus)(_b|$)")
_READS_ONLY_WHAT_IT_WRITES = ("embedding", "gather", "nll_loss_forward")


def is_arithmetic(node: fx.Node) -> bool:
    """Whether it is an elementwise, norm or softmax operator."""
    name = name_of(node)
    if name == "clone" or name.startswith("normal"):
        return False
    return torch.Tag.pointwise in getattr(node.target, "tags", ()) or bool(_ARITHMETIC.search(name))


def _bytes(node: fx.Node) -> int:
    return sum(
        tensor.element_size()
        * math.prod(
            hint(n) for n, step in zip(tensor.shape, tensor.stride(), strict=True) if hint(step)
        )
        for tensor in tensors_of(node)
    )


def traffic(node: fx.Node) -> int:
    """The least that PyTorch moves for an operator: each operand and result once."""
    read = list(map(_bytes, node.all_input_nodes))
    if name_of(node) in _READS_ONLY_WHAT_IT_WRITES:
        read[0] = _bytes(node)
    elif name_of(node).startswith("new_") or name_of(node).endswith("_like"):
        read = []
    return sum(read) + _bytes(node)


@functools.lru_cache(maxsize=1024)
def _plan(build: Build) -> Any:
    return json.loads(_native.report(build.new_context(), JSON))["fused"]


@dataclass(frozen=True)
class RegionRecord:
    name: str
    text: str = field(repr=False)
    operators: tuple[str, ...]
    bytes_before: int
    _build: Build = field(repr=False)

    @property
    def kernels(self) -> int:
        return len(_plan(self._build)["kernels"])

    @property
    def bytes_after(self) -> int:
        return int(_plan(self._build)["bytes"])


@dataclass(frozen=True)
class GraphRecord:
    kind: str
    """One of inference, forward and backward."""
    regions: list[RegionRecord]
    left: Counter[tuple[str, str]]
    """How many of each operator stayed with PyTorch, by name and reason."""
    arithmetic_fused: int
    arithmetic_left: int


def _amount(count: float) -> str:
    power = min(int(math.log10(max(abs(count), 1))) // 3, 4)
    return f"{count / 1000**power:.{1 if power else 0}f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


@dataclass(frozen=True, repr=False)
class ModelReport:
    """Its bytes are counted from the plans, for one run of each graph at its traced sizes."""

    graphs: list[GraphRecord]

    @property
    def regions(self) -> list[RegionRecord]:
        return [region for graph in self.graphs for region in graph.regions]

    @property
    def left(self) -> Counter[tuple[str, str]]:
        return sum((graph.left for graph in self.graphs), Counter())

    @property
    def coverage(self) -> float:
        """The share of the elementwise, norm and softmax operators that run in fusec."""
        fused = sum(graph.arithmetic_fused for graph in self.graphs)
        total = fused + sum(graph.arithmetic_left for graph in self.graphs)
        return fused / total if total else 1.0

    @property
    def bytes_saved(self) -> int:
        return sum(region.bytes_before - region.bytes_after for region in self.regions)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes each distinct program as NAME.ex, and this report as report.txt."""
        files = {f"{region.name}.ex": _heading(region) + region.text for region in self.regions} | {
            "report.txt": f"{self}\n"
        }
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            # The ranks of a job may all save to one folder.
            draft = Path(folder, f".{name}.{os.getpid()}")
            draft.write_text(text)
            draft.replace(Path(folder, name))

    def __repr__(self) -> str:
        lines = []
        for number, graph in enumerate(self.graphs, 1):
            lines += [f"Graph {number}, {graph.kind}", *_fused_rows(graph), *_left_rows(graph), ""]
        regions = self.regions
        return "\n".join(
            [
                *lines,
                f"{sum(len(region.operators) for region in regions)} operators became "
                f"{sum(region.kernels for region in regions)} kernels, from "
                f"{len({region.name for region in regions})} programs, which saves "
                f"{_amount(self.bytes_saved)} of "
                f"{_amount(sum(region.bytes_before for region in regions))}.",
                f"{math.floor(self.coverage * 100)}% of the elementwise, norm and softmax "
                "operators run in fusec.",
            ]
        )

    def _repr_html_(self) -> str:
        programs = {region.name: region.text for region in self.regions}
        return f"<pre>{html.escape(repr(self))}</pre>" + "".join(
            f"<details><summary>{name}.ex</summary><pre>{html.escape(text)}</pre></details>"
            for name, text in programs.items()
        )


def _tally(region: RegionRecord) -> str:
    counts = Counter(name.strip("_") for name in region.operators)
    return ", ".join(name if n == 1 else f"{n} {name}" for name, n in counts.items())


def _heading(region: RegionRecord) -> str:
    return textwrap.fill(_tally(region), 100, initial_indent="# ", subsequent_indent="# ") + "\n"


def _fused_rows(graph: GraphRecord) -> list[str]:
    row = "  {:<14}  {:>5}  {:>7}  {:>9}  {:>9}  {}".format
    calls = Counter(region.name for region in graph.regions)
    rows = [row("program", "calls", "kernels", "before", "after", "operators")] if calls else []
    for name, region in {region.name: region for region in graph.regions}.items():
        before, after = _amount(region.bytes_before), _amount(region.bytes_after)
        rows.append(row(name, calls[name], region.kernels, before, after, _tally(region)))
    return rows


def _left_rows(graph: GraphRecord) -> list[str]:
    return [f"  left {n} {name}: {why}" for (name, why), n in graph.left.most_common()]
