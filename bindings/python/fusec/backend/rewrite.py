"""One ATen graph, from finding its regions to calling them in its place."""

import hashlib
import operator
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import torch
from torch import fx

from .._build import Build, Source
from .decompositions import decompose
from .eager_strides import restore_strides
from .indexing import INDEXING
from .launch import launcher
from .matmuls import MATMULS, matmul_for
from .movement import COPIES
from .mutation import Mutations, close_gaps, write_part
from .nodes import is_alias, is_allocation, name_of, operator_of
from .padding import PADDING
from .partition import Group, Partition
from .records import GraphRecord, RegionRecord, is_arithmetic, work_of
from .repeats import into_batches, into_layers
from .sizes import find_origins
from .support import Support
from .translate import Translation, Writer, destination_of, is_view, rule_name

aten = torch.ops.aten

# Matmuls come among many of these. Through torch.ops each costs microseconds more than here.
QUICKER_CALLS: dict[Any, Callable[..., Any] | str] = {
    aten.convolution.default: torch.convolution,
    aten.expand.default: "expand",
    aten.permute.default: "permute",
    aten.t.default: "t",
    aten.transpose.int: "transpose",
    aten.unsqueeze.default: "unsqueeze",
    aten.view.default: "view",
    aten.sym_size.int: "size",
}

_builds: weakref.WeakValueDictionary[tuple[Source, str], Build] = weakref.WeakValueDictionary()


@dataclass
class Region:
    nodes: Group
    translation: Translation
    source: Source
    device: str

    @property
    def name(self) -> str:
        return self.source.name.removesuffix(".ex")


def _operators(nodes: Iterable[fx.Node]) -> list[fx.Node]:
    return [node for node in nodes if operator_of(node) is node]


def _must_run(node: fx.Node) -> bool:
    return node.is_impure() or node.target is write_part or bool(node.meta.get("writes"))


def _is_lone_copy(group: Group) -> bool:
    return len(group) == 1 and rule_name(group[0]) in COPIES | INDEXING | PADDING


def _build_all(regions: list[Region]) -> list[Build]:
    keys = [(region.source, region.device) for region in regions]
    builds = {key: build for key in keys if (build := _builds.get(key))}
    missing = sorted(set(keys) - set(builds), key=lambda key: -len(key[0].text))
    # Strides are known only at the first call.
    late = {region.source for region in regions if region.translation.has_gaps}
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        made = pool.map(lambda key: Build(*key, lazy=key[0] in late), missing)
        builds.update(zip(missing, made, strict=True))
    _builds.update(builds)
    return [builds[key] for key in keys]


class Rewrite:
    """`results` is how many of the graph's outputs the user receives.

    The strides of a backward graph's inputs are not guarded, so PyTorch does its writes.
    """

    def __init__(
        self,
        module: fx.GraphModule,
        fuse: str,
        math: str,
        results: int = 0,
        is_guarded: bool = True,
    ) -> None:
        self._module, self._fuse, self._math, self._is_guarded = module, fuse, math, is_guarded
        graph = module.graph
        decompose(graph)
        self._origins = find_origins(graph)
        support = Support(self._origins, lambda text, on: Build(self._source(text), on, lazy=True))
        mutations = Mutations(graph, lambda node: not support.refusal(node))
        close_gaps(graph)
        self._reasons = support.refusals(graph)
        for node in filter(destination_of, self._reasons):
            if not (is_guarded and node in mutations.writes):
                self._reasons[node] = "it works in place"
        taken = {node for node in graph.nodes if self._reasons.get(operator_of(node), "") is None}
        self._views = set(filter(is_view, taken))
        fusible = taken - self._views
        fusible.update(restore_strides(graph, results, fusible))
        self._partition = Partition(graph, fusible, self._views, mutations.waits)
        self._regions = list(self._find_regions())
        self._builds = _build_all(self._regions)
        self._runs = [0]

    def _source(self, text: str) -> Source:
        name = f"fusec_{hashlib.sha256(text.encode()).hexdigest()[:8]}.ex"
        threads = torch.get_num_threads()
        return Source(text.encode(), name, (), self._fuse, self._math, threads=threads)

    def _find_regions(self) -> Iterator[Region]:
        groups = []
        for group in self._partition.regions():
            if _is_lone_copy(group):
                self._reasons[group[0]] = "it is a copy with nothing to fuse with"
            else:
                groups.append(group)

        def kind_of(group: Group) -> object:
            region = self._translate([group], is_flat=True)
            return self._partition.stage(group), region and (region.source, region.device)

        plain = [g for g in groups if all(self._views.isdisjoint(n.all_input_nodes) for n in g)]
        batches = into_batches(plain, kind_of)
        flat = {id(group) for batch in batches for group in batch}
        regions = [self._translate(batch, is_flat=True) for batch in batches]
        for group in groups:
            if id(group) not in flat:
                layers = into_layers(group, self._partition.users)
                regions += [self._translate([layer], is_flat=False) for layer in layers]
        return filter(None, regions)

    def _translate(self, groups: list[Group], is_flat: bool) -> Region | None:
        numbers = {node: number for number, group in enumerate(groups) for node in group}
        outputs = [
            node
            for node in numbers
            if isinstance(node.meta.get("val"), torch.Tensor)
            and (destination_of(node) or any(u not in numbers for u in self._partition.users(node)))
        ]
        if not outputs:
            return None
        writer = Writer(self._origins, self._views.__contains__, numbers if is_flat else None)
        for node in numbers:
            if node.meta.get("val") is not None and (node.users or operator_of(node) is node):
                writer.add(node)
        translation = writer.finish(outputs)
        device = str(outputs[0].meta["val"].device)
        return Region(sorted(numbers), translation, self._source(translation.text), device)

    def record(self, kind: str, frame: int | None = None) -> GraphRecord:
        left = [
            (node, why)
            for node, why in self._reasons.items()
            if why and not is_alias(node) and not is_allocation(node)
        ]
        records = []
        for region, build in zip(self._regions, self._builds, strict=True):
            operators = _operators(region.nodes)
            names, text = tuple(map(name_of, operators)), region.translation.text
            work = tuple(map(work_of, operators))
            lengths = tuple(region.translation.lengths.items())
            records.append(RegionRecord(region.name, text, names, work, build, lengths))
        fused = [node for region in self._regions for node in _operators(region.nodes)]
        return GraphRecord(
            kind,
            records,
            left=Counter((name_of(node), why) for node, why in left),
            arithmetic_fused=sum(map(is_arithmetic, fused)),
            arithmetic_left=sum(is_arithmetic(node) for node, _ in left),
            work_left=tuple(work_of(node) for node, _ in left),
            frame=frame,
            _runs=self._runs,
        )

    def function(self) -> Callable[[list[Any]], Any]:
        """The graph with a call for each region.

        It empties its list of arguments, so that a saved activation is freed after its last use.
        """
        graph = fx.Graph()
        copies: dict[fx.Node, Any] = {}
        calls = {id(r.nodes): (r, b) for r, b in zip(self._regions, self._builds, strict=True)}
        steps = self._partition.schedule(region.nodes for region in self._regions)
        known = {node for region in self._regions for node in region.nodes}
        if self._is_guarded:
            known.update(self._module.graph.find_nodes(op="placeholder"))
        for group in sorted(steps, key=lambda group: group[0].op == "output"):
            node = group[0]
            if id(group) in calls:
                copies.update(self._call(graph, copies, known, *calls[id(group)]))
            # What is not there lies inside a region, and this view of it has no other user.
            elif all(source in copies for source in node.all_input_nodes):
                copies[node] = graph.node_copy(node, copies.__getitem__)
        graph.eliminate_dead_code(_must_run)
        for node in graph.nodes:
            if node.target in MATMULS:
                node.target = matmul_for(node)
            elif quicker := QUICKER_CALLS.get(node.target):
                node.op = "call_method" if isinstance(quicker, str) else "call_function"
                node.target = quicker
        graph.set_codegen(fx.graph._BoxedCodeGen())
        forward, runs = fx.GraphModule(self._module, graph).forward, self._runs

        def run(arguments: list[Any]) -> Any:
            runs[0] += 1
            return forward(arguments)

        run._boxed_call = True  # type: ignore[attr-defined]
        return run

    def _call(
        self,
        graph: fx.Graph,
        copies: dict[fx.Node, Any],
        known: set[fx.Node],
        region: Region,
        build: Build,
    ) -> dict[fx.Node, fx.Node]:
        """Tracing can be wrong about a dtype that is not `known`, and a region would misread it."""
        translation = region.translation
        arguments = [
            copies[node]
            if node in known or not isinstance(node.meta["val"], torch.Tensor)
            else graph.call_method("type", (copies[node], node.meta["val"].dtype))
            for node in translation.inputs
        ]
        for node, axis, *_ in translation.dims.used().values():
            is_size = axis is None
            arguments.append(
                copies[node] if is_size else graph.call_method("size", (copies[node], axis))
            )
        call = graph.call_function(launcher(region.name, translation, build), tuple(arguments))
        call.meta["writes"] = any(map(destination_of, translation.outputs))
        return {
            node: graph.call_function(operator.getitem, (call, index))
            for index, node in enumerate(translation.outputs)
        }
