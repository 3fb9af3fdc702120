"""One report for a whole model: what fused, what that saves, and what was left and why."""

import html
import math
import os
import statistics
import textwrap
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch

from .records import GraphRecord, RegionRecord

ROUNDS = 5
_NOTHING = (
    "No compiled graph has run. torch.compile compiles at the first call, and of a module only\n"
    "its forward: a method such as generate() still calls the module that was not compiled."
)


def _amount(count: float) -> str:
    power = min(int(math.log10(max(abs(count), 1))) // 3, 4)
    return f"{count / 1000**power:.{1 if power else 0}f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def _duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{seconds * scale:.1f} {unit}"


def _race(eager: float, fused: float) -> str:
    ratio = f" ({eager / fused:.2f}x)" if fused else ""
    return f"{_duration(eager)} in eager mode, {_duration(fused)} with fusec{ratio}"


def _saving(saved: int, before: int) -> str:
    return f"saves {_amount(saved)} of {_amount(before)} ({saved / max(before, 1):.0%})"


@dataclass(frozen=True, repr=False)
class ModelReport:
    """Its bytes are counted from the plans, at each graph's traced sizes."""

    graphs: list[GraphRecord]
    runs: list[int] | None = None
    """By graph, in one call of the step that was measured."""
    measured_seconds: tuple[float, float] | None = None
    """The step's, in eager mode and with fusec."""

    def _weighted(self) -> list[tuple[GraphRecord, int]]:
        """With no step to go by, each graph counts once, unless a later one has replaced it."""
        if self.runs is not None:
            return list(zip(self.graphs, self.runs, strict=True))
        latest = {(id(g) if g.frame is None else g.frame, g.kind): g for g in self.graphs}
        return [(graph, 1) for graph in latest.values()]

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
        return fused / total if total else float(bool(self.regions))

    @property
    def bytes_saved(self) -> int:
        return sum(graph.bytes_saved * runs for graph, runs in self._weighted())

    @property
    def bytes_before(self) -> int:
        """All that eager mode moves, in the operators that are left to PyTorch too."""
        return sum(graph.bytes_before * runs for graph, runs in self._weighted())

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
        if not self.graphs:
            return _NOTHING
        counted = {id(graph): runs for graph, runs in self._weighted()}
        lines = []
        for number, graph in enumerate(self.graphs, 1):
            runs = counted.get(id(graph))
            remark = (
                ", compiled again below" if runs is None else f", run {runs} times" * (runs > 1)
            )
            lines += [
                f"Graph {number}, {graph.kind}{remark}",
                *_fused_rows(graph),
                *_left_rows(graph),
            ]
            if seconds := graph.predicted_seconds:
                lines.append(f"  one run {_saving(graph.bytes_saved, graph.bytes_before)}")
                lines.append(f"  predicted at the device's peak rates: {_race(*seconds)}")
            lines.append("")
        regions = [region for graph, _ in self._weighted() for region in graph.regions]
        lines.append(
            f"{sum(len(region.operators) for region in regions)} operators became "
            f"{sum(region.kernels for region in regions)} kernels, from "
            f"{len({region.name for region in regions})} programs, which "
            f"{_saving(self.bytes_saved, self.bytes_before)}."
        )
        if any(graph.arithmetic_fused + graph.arithmetic_left for graph in self.graphs):
            share = math.floor(self.coverage * 100)
            lines.append(f"{share}% of the elementwise, norm and softmax operators run in fusec.")
        if self.measured_seconds:
            lines.append(f"One step, measured: {_race(*self.measured_seconds)}.")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        programs = {region.name: region.text for region in self.regions}
        return f"<pre>{html.escape(repr(self))}</pre>" + "".join(
            f"<details><summary>{name}.ex</summary><pre>{html.escape(text)}</pre></details>"
            for name, text in programs.items()
        )


def _seconds(step: Callable[[], object], stance: Literal["default", "force_eager"]) -> float:
    def now() -> float:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return time.perf_counter()

    with torch.compiler.set_stance(stance):
        start = now()
        step()
        return now() - start


def measure(step: Callable[[], object], graphs: list[GraphRecord]) -> ModelReport:
    """The two modes take turns. The first round may compile more graphs, and is not counted."""
    times = []
    for _ in range(1 + ROUNDS):
        before = {id(graph): graph.runs for graph in graphs}
        times.append((_seconds(step, "force_eager"), _seconds(step, "default")))
    counts = [(graph, graph.runs - before.get(id(graph), 0)) for graph in graphs]
    ran = [(graph, runs) for graph, runs in counts if runs]
    eager, fused = map(statistics.median, zip(*times[1:], strict=True))
    return ModelReport([graph for graph, _ in ran], [runs for _, runs in ran], (eager, fused))


def _tally(region: RegionRecord) -> str:
    counts = Counter(name.strip("_") for name in region.operators)
    return ", ".join(name if n == 1 else f"{n} {name}" for name, n in counts.items())


def _heading(region: RegionRecord) -> str:
    return textwrap.fill(_tally(region), 100, initial_indent="# ", subsequent_indent="# ") + "\n"


def _fused_rows(graph: GraphRecord) -> list[str]:
    row = "  {:<14}  {:>5}  {:>7}  {:>9}  {:>9}  {}".format
    calls: dict[str, list[RegionRecord]] = defaultdict(list)
    for region in graph.regions:
        calls[region.name].append(region)
    rows = [row("program", "calls", "kernels", "before", "after", "operators")] if calls else []
    for name, alike in calls.items():
        before = _amount(sum(region.bytes_before for region in alike))
        after = _amount(sum(region.bytes_after for region in alike))
        rows.append(row(name, len(alike), alike[0].kernels, before, after, _tally(alike[0])))
    return rows


def _left_rows(graph: GraphRecord) -> list[str]:
    return [f"  left {n} {name}: {why}" for (name, why), n in graph.left.most_common()]
