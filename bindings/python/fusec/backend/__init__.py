"""The backend for `torch.compile`.

    Dynamo -> AOTAutograd -> ATen graphs -> support -> partition -> translate -> libfusec -> launch

Operators reach it whole, so one that stays with PyTorch runs exactly as it does in eager mode.
"""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import fx
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._subclasses.fake_tensor import unset_fake_temporarily

from .._arrays import is_misaligned
from .._errors import UsageError
from .decompositions import UNROLLED, decompose
from .mutation import forbid_rereading
from .norm_dtypes import correct_dtypes
from .promotion import DTYPES, as_operand
from .records import GraphRecord, RegionRecord
from .report import ModelReport, measure
from .rewrite import Rewrite

__all__ = ["Backend", "GraphRecord", "ModelReport", "RegionRecord", "default", "report"]

_OPTIONS = ("fuse", "math", "save")
_RESULTS = "fusec_results"


def _dropout(x: torch.Tensor, p: float, train: bool | None) -> Any:
    """Draws the mask as eager mode does on the CPU, and leaves the rest to be fused."""
    if x.device.type != "cpu" or train is False or not 0 < p < 1:
        return NotImplemented
    # A mask that does not depend on x does not cut x's region in two.
    blank = torch.empty(x.shape, dtype=torch.bool, device=x.device)
    blank = blank if x.is_contiguous() else torch.empty_like(x, dtype=torch.bool)
    mask = torch.ops.aten.bernoulli.p(blank, 1 - p)
    scale: Any = as_operand(1 / (1 - p), DTYPES.get(x.dtype, "f64"))
    return x * mask * scale, mask


def _partition(joint: fx.GraphModule, *arguments: Any, **options: Any) -> Any:
    """The two graphs inherit their dtypes, so they agree on what is saved."""
    correct_dtypes(joint.graph)
    decompose(joint.graph)
    forbid_rereading(joint.graph)
    forward, backward = min_cut_rematerialization_partition(joint, *arguments, **options)
    forward.meta[_RESULTS] = options["num_fwd_outputs"]
    return forward, backward


def _align_parameters(inputs: Sequence[Any]) -> None:
    """Once, since a misaligned input is otherwise copied at each call."""
    for each in inputs:
        if (
            type(each) is torch.nn.Parameter
            and each.layout == torch.strided
            and is_misaligned(each)
        ):
            with unset_fake_temporarily():
                each.data = each.data.clone()


class Backend:
    """Pass a new one to `torch.compile` for a report of that model alone."""

    __name__ = "fusec"

    def __init__(self) -> None:
        self._graphs: list[GraphRecord] = []

    def report(self, step: Callable[[], object] | None = None) -> ModelReport:
        """Of each graph compiled so far. A backward graph is compiled when it first runs.

        With a step, it is of the graphs that one call of that runs, and has measured times.
        The step is called several times, both compiled and in eager mode.
        """
        return measure(step, self._graphs) if step else ModelReport(list(self._graphs))

    def __deepcopy__(self, _: Any) -> "Backend":
        """A copy of a model reports to the same backend."""
        return self

    def __reduce__(self) -> Any:
        """What was compiled stays in this process."""
        return "default" if self is default else (Backend, ())

    def reset(self) -> None:
        """Forgets the graphs. `torch.compiler.reset` calls it."""
        self._graphs.clear()

    def __call__(
        self,
        module: fx.GraphModule,
        inputs: Sequence[Any],
        options: dict[str, Any] | None = None,
        mode: str | None = None,
    ) -> Callable[..., Any]:
        if mode:
            raise UsageError(f"the mode '{mode}' is Inductor's; fusec has none")
        for name in options or {}:
            if name not in _OPTIONS:
                raise UsageError(f"'{name}' is not one of the options {', '.join(_OPTIONS)}")
        _align_parameters(inputs)
        compilation = torch._guards.CompileContext.current_compile_id()
        frame = compilation.frame_id if compilation else None
        compiler = functools.partial(self._compile, options or {}, frame)
        compiled: Callable[..., Any] = aot_autograd(
            inference_compiler=functools.partial(compiler, "inference"),
            fw_compiler=functools.partial(compiler, "forward"),
            bw_compiler=lambda *graph: compiler("backward", *graph),
            partition_fn=_partition,
            decompositions={torch.ops.aten.native_dropout.default: _dropout, **UNROLLED},
            keep_inference_input_mutations=True,
        )(module, inputs)
        return compiled

    def _compile(
        self,
        options: dict[str, Any],
        frame: int | None,
        kind: str,
        module: fx.GraphModule,
        _: Sequence[Any],
    ) -> Callable[..., Any]:
        if kind == "inference":
            correct_dtypes(module.graph)
        fuse, math = options.get("fuse", "full"), options.get("math", "strict")
        results = sys.maxsize if kind == "inference" else module.meta.get(_RESULTS, 0)
        rewrite = Rewrite(module, fuse, math, results, is_guarded=kind != "backward")
        self._graphs.append(rewrite.record(kind, frame))
        if options.get("save"):
            self.report().save(options["save"])
        return rewrite.function()


default = Backend()
"""What `backend="fusec"` names."""
report = default.report
