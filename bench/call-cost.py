"""What one call of a tiny program costs from Python, with its output's allocation."""

import functools
import statistics
import sys
import timeit
from typing import Any

import numpy
import torch

import fusec

CALLS, SAMPLES = 200, 500


def main() -> None:
    program = fusec.compile("input a, b: f32[8]; output y = a * b + 1", device="cpu")

    def eager(a: Any, b: Any) -> Any:
        return a * b + 1

    for library, x in ("NumPy", numpy.ones(8, numpy.float32)), ("PyTorch", torch.ones(8)):
        for name, function in ("fusec", program), ("eager", eager):
            if function(x, x).tolist() != [2] * 8:
                sys.exit(f"{name}'s result is wrong")
            times = timeit.repeat(functools.partial(function, x, x), number=CALLS, repeat=SAMPLES)
            print(f"{library:8} {name}  {statistics.median(times) / CALLS * 1e6:5.2f} us (median)")


if __name__ == "__main__":
    main()
