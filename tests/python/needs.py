"""`from needs import torch` imports a library, or skips the whole test if it is absent."""

import importlib
import sys
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        print(f"skipped: {sys.executable} has no {name}; FUSEC_TEST_PYTHON names another Python")
        sys.exit(77)
