"""Which operators fusec can take, and the reason for each that it cannot.

A rule need not foresee all that the language refuses. Each operator is tried alone as a program,
which must pass the front end and give the dtypes and shapes that PyTorch expects.
"""

import functools
from collections.abc import Callable
from typing import Any

import sympy
import torch
from torch import fx

from .. import _arrays, _native
from .._build import Build, Source
from .._errors import ProgramError
from . import decompositions
from .calls import require
from .layout import layout_of
from .mutation import write_part
from .nodes import (
    describe,
    is_allocation,
    is_library_work,
    is_random,
    operator_of,
    results_of,
    signature,
    tensors_of,
)
from .products import PRODUCTS, TUNED
from .promotion import DTYPES
from .sizes import Origin, Unsupported, hint
from .translate import Writer, is_view, rule_name


class Support:
    """`build` makes a lazy build of a text for a device."""

    def __init__(
        self, origins: dict[sympy.Symbol, Origin], build: Callable[[str, str], Build]
    ) -> None:
        self._origins, self._build = origins, build
        self._known: dict[Any, str | None] = {}

    def refusals(self, graph: fx.Graph) -> dict[fx.Node, str | None]:
        return {
            node: self.refusal(node)
            for node in graph.nodes
            if node.op == "call_function" and operator_of(node) is node and tensors_of(node)
        }

    def refusal(self, node: fx.Node) -> str | None:
        """Why an operator must stay with PyTorch, if it must."""
        is_single = isinstance(node.meta["val"], torch.Tensor)
        uses = (
            []
            if is_single
            else [(user.target, user.args[1:], bool(user.users)) for user in node.users]
        )
        key = signature(node), f"{uses}", f"{list(map(describe, results_of(node)))}"
        if key not in self._known:
            try:
                text = _try_alone(node, self._origins)
                if rule_name(node) in PRODUCTS:
                    context = self._build(text, str(tensors_of(node)[0].device)).new_context()
                    require(not _native.library_calls(context), TUNED)
                self._known[key] = None
            except Unsupported as refusal:
                self._known[key] = str(refusal)
        return self._known[key]


def _try_alone(node: fx.Node, origins: dict[sympy.Symbol, Origin]) -> str:
    require(not is_allocation(node), "it only allocates")
    if rule_name(node) is None and not node.meta.get(decompositions.KEY):
        require(not is_library_work(node), TUNED)
        require(not is_random(node), "it draws from PyTorch's random numbers")
        require(not getattr(node.target, "is_view", False), "it is a view")
        is_write = node.target is write_part or node.is_impure()
        raise Unsupported("it works in place" if is_write else "fusec has no translation for it")
    devices = {t.device for each in [node, *node.all_input_nodes] for t in tensors_of(each)}
    require(len(devices) == 1, "its tensors are on different devices")
    require(devices.pop().type in ("cpu", "cuda"), "fusec does not run on its device")
    require(not node.kwargs.get("pin_memory"), "it pins memory")

    is_single = isinstance(node.meta["val"], torch.Tensor)
    results = [node] if is_single else [u for u in node.users if tensors_of(u) and u.users]
    require(all(operator_of(each) is node for each in results), "its results are used as a list")
    writer = Writer(origins, inlines=lambda _: False)
    for result in results:
        writer.add(result)
    translation = writer.finish(results)

    expected = []
    for result in results:
        tensor = result.meta["val"]
        layout = layout_of(tensor)
        if not is_view(node):
            require(layout.is_dense and not layout.repeated, "its result has gaps or overlaps")
            for stride in tensor.stride():
                translation.dims.spell(stride)
        expected.append((DTYPES[tensor.dtype], tuple(hint(tensor.shape[a]) for a in layout.order)))
    found = _output_types(translation.text)
    if isinstance(found, str):
        raise Unsupported(found)
    require(found[: len(expected)] == expected, "fusec would give it another dtype or shape")
    return translation.text


@functools.lru_cache(maxsize=4096)
def _output_types(text: str) -> list[tuple[str, tuple[int, ...]]] | str:
    """Or the front end's objection."""
    try:
        build = Build(Source(text.encode(), "operator"), "cpu", lazy=True)
    except ProgramError as error:
        return str(error).partition("error: ")[2].partition("\n")[0]
    names = list(_arrays.DTYPES)
    return [(names[dtype], shape) for _, dtype, shape in _native.outputs(build.new_context())]
