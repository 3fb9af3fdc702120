"""What install.sh asks of an installed wheel: that it needs nothing outside itself.

With `torch` or `fusec` as its argument it imports that one first, and counts the pools of threads.
"""

import importlib
import os
import re
import sys
from pathlib import Path

MANYLINUX = re.compile(r"(ld-linux|lib(c|m|dl|rt|util|pthread|z|gcc_s|stdc\+\+)[.-]).*")
PRODUCT = "input a: f32[300, 300]; output y = relu(a @ a)"


def libraries() -> set[Path]:
    lines = Path("/proc/self/maps").read_text().splitlines()
    return {Path(line.split(None, 5)[5]) for line in lines if ".so" in line}


def stands_alone() -> None:
    import numpy

    before = libraries()
    import fusec

    y = fusec.compile(PRODUCT)(numpy.ones((300, 300), "f4"))
    numpy.testing.assert_array_equal(y, 300)
    loaded = libraries() - before
    assert any(each.name == "libfusec-blas.so" for each in loaded), loaded
    for each in loaded:
        is_pythons = "lib-dynload" in each.parts or each.name.startswith(
            ("libffi", "libbz2", "liblzma")
        )
        assert each.is_relative_to(sys.prefix) or MANYLINUX.match(each.name) or is_pythons, each


def shares_pytorchs_threads(first: str) -> None:
    importlib.import_module(first)
    import torch

    import fusec

    torch.set_num_threads(4)
    x = torch.ones(1 << 22).exp()
    threads = len(os.listdir("/proc/self/task"))
    y = fusec.compile("input x: f32[4194304]; output y = log(x)", threads=4)(x)
    torch.testing.assert_close(y, torch.ones_like(x))
    assert len(os.listdir("/proc/self/task")) == threads, "fusec started threads of its own"


if sys.argv[1:]:
    shares_pytorchs_threads(sys.argv[1])
else:
    stands_alone()
