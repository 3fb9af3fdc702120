"""Importing this, before the extension, makes fusec's kernels run on PyTorch's OpenMP threads.

The wheel has a libgomp of its own. Beside PyTorch's it would start a second pool, and each pool's
idle threads would spin on the cores that the other needs. The loader binds to a global library
first, so PyTorch's is made global. PyTorch itself is not imported.
"""

import contextlib
import ctypes
import importlib.util
from pathlib import Path


def _prefer_pytorchs() -> None:
    package = importlib.util.find_spec("torch")
    if not (package and package.origin):
        return
    folder = Path(package.origin).parent
    bundled = [*folder.glob("lib/libgomp*.so*"), *folder.parent.glob("torch.libs/libgomp*.so*")]
    # A PyTorch from conda or from the system uses the one that the loader finds.
    ctypes.CDLL(str(bundled[0]) if bundled else "libgomp.so.1", ctypes.RTLD_GLOBAL)


with contextlib.suppress(OSError, ValueError):
    _prefer_pytorchs()
