"""One ATen graph, from finding its regions to calling them in its place."""

import functools
import hashlib
import operator
import weakref
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import torch
from torch import fx

from .._build import Build, Source
from .launch import launcher
from .matmuls import MATMULS, matmul_for
from .movement import COPIES
from .partition import Group, Partition
from .report import GraphRecord, RegionRecord, is_arithmetic, traffic
from .sizes import find_origins
from .support import is_random, refusals
from .translate import Translation, Writer, is_view, name_of, operator_of, rule_name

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


def _keeps_its_turn(node: fx.Node) -> bool:
    is_opaque = isinstance(node.target, torch._ops.HigherOrderOperator)
    return node.op == "call_function" and (is_opaque or is_random(node) or node.is_impure())


def _is_lone_copy(group: Group) -> bool:
    return len(group) == 1 and rule_name(group[0]) in COPIES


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
    def __init__(self, module: fx.GraphModule, fuse: str, math: str) -> None:
        self._module, self._fuse, self._math = module, fuse, math
        graph = module.graph
        self._origins = find_origins(graph)
        self._reasons = refusals(graph, self._origins)
        taken = {node for node in graph.nodes if self._reasons.get(operator_of(node), "") is None}
        self._views = set(filter(is_view, taken))
        ordered = list(filter(_keeps_its_turn, graph.nodes))
        self._partition = Partition(graph, taken - self._views, self._views, ordered)
        self._regions = []
        for group in self._partition.regions():
            if _is_lone_copy(group):
                self._reasons[group[0]] = "it is a copy with nothing to fuse with"
            elif region := self._translate(group):
                self._regions.append(region)
        self._builds = _build_all(self._regions)

    def _translate(self, group: Group) -> Region | None:
        members = set(group)
        outputs = [
            node
            for node in group
            if isinstance(node.meta.get("val"), torch.Tensor)
            and not members.issuperset(self._partition.users(node))
        ]
        if not outputs:
            return None
        writer = Writer(self._origins, self._views.__contains__)
        for node in group:
            if node.meta.get("val") is not None:
                writer.add(node)
        translation = writer.finish(outputs)
        text = translation.text.encode()
        name = f"fusec_{hashlib.sha256(text).hexdigest()[:8]}.ex"
        source = Source(text, name, (), self._fuse, self._math, threads=torch.get_num_threads())
        return Region(group, translation, source, str(outputs[0].meta["val"].device))

    def record(self, kind: str) -> GraphRecord:
        left = [(node, why) for node, why in self._reasons.items() if why and not is_view(node)]
        records = []
        for region, build in zip(self._regions, self._builds, strict=True):
            operators = _operators(region.nodes)
            names = tuple(map(name_of, operators))
            before = sum(map(traffic, operators))
            records.append(RegionRecord(region.name, region.translation.text, names, before, build))
        fused = [node for region in self._regions for node in _operators(region.nodes)]
        return GraphRecord(
            kind,
            records,
            left=Counter((name_of(node), why) for node, why in left),
            arithmetic_fused=sum(map(is_arithmetic, fused)),
            arithmetic_left=sum(is_arithmetic(node) for node, _ in left),
        )

    def function(self, are_inputs_guarded: bool = True) -> Callable[[list[Any]], Any]:
        """The graph with a call for each region.

        It empties its list of arguments, so that a saved activation is freed after its last use.
        """
        graph = fx.Graph()
        copies: dict[fx.Node, Any] = {}
        calls = {id(r.nodes): (r, b) for r, b in zip(self._regions, self._builds, strict=True)}
        steps = self._partition.schedule(region.nodes for region in self._regions)
        known = {node for region in self._regions for node in region.nodes}
        if are_inputs_guarded:
            known.update(self._module.graph.find_nodes(op="placeholder"))
        for group in sorted(steps, key=lambda group: group[0].op == "output"):
            node = group[0]
            if id(group) in calls:
                copies.update(self._call(graph, copies, known, *calls[id(group)]))
            # What is not there lies inside a region, and this view of it has no other user.
            elif all(source in copies for source in node.all_input_nodes):
                copies[node] = graph.node_copy(node, copies.__getitem__)
        graph.eliminate_dead_code()
        for node in graph.nodes:
            if node.target in MATMULS:
                node.target = matmul_for(node)
            elif quicker := QUICKER_CALLS.get(node.target):
                node.op = "call_method" if isinstance(quicker, str) else "call_function"
                node.target = quicker
        graph.set_codegen(fx.graph._BoxedCodeGen())
        run = functools.partial(fx.GraphModule(self._module, graph).forward)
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
            if node in known
            else graph.call_method("type", (copies[node], node.meta["val"].dtype))
            for node in translation.inputs
        ]
        for node, axis, _ in translation.dims.used().values():
            is_size = axis is None
            arguments.append(
                copies[node] if is_size else graph.call_method("size", (copies[node], axis))
            )
        call = graph.call_function(launcher(region.name, translation, build), tuple(arguments))
        return {
            node: graph.call_function(operator.getitem, (call, index))
            for index, node in enumerate(translation.outputs)
        }
