"""A kernel fusion compiler.

    f = fusec.compile("input x: f32[1024]; output y = relu(x) * 2")
    y = f(x)

`fusec.backend` is the backend for `torch.compile`.
"""

from . import _native
from ._errors import Error, ProgramError, UnavailableError, UsageError
from ._program import Port, Program, compile
from ._report import Report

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
