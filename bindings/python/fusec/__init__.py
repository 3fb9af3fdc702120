"""A kernel fusion compiler.

    f = fusec.compile("input x: f32[1024]; output y = relu(x) * 2")
    y = f(x)

`fusec.backend` is the backend for `torch.compile`, and `fusec.operator` makes programs operators of
PyTorch's. Nothing else imports PyTorch.
"""

import sys

from . import _openmp  # noqa: F401 (it must come before the extension)

# isort: split
from . import _native
from ._errors import Error, ProgramError, UnavailableError, UsageError
from ._program import Program, compile
from ._report import Report
from ._runner import Port

__all__ = [
    "Error",
    "Port",
    "Program",
    "ProgramError",
    "Report",
    "UnavailableError",
    "UsageError",
    "compile",
]
__version__ = _native.version()

# So that `torch.export.load` knows the operator.
if sys.modules.get("torch"):
    from . import operator  # noqa: F401
