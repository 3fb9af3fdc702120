"""Two ranks train under torchrun, from one empty cache, and end where eager PyTorch does."""

import copy
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from needs import torch

nn = torch.nn


class Network(nn.Module):  # type: ignore[name-defined,misc]
    def __init__(self) -> None:
        super().__init__()
        self.up, self.norm, self.down = nn.Linear(8, 16), nn.LayerNorm(16), nn.Linear(16, 2)

    def forward(self, x: Any) -> Any:
        return self.down(nn.functional.gelu(self.norm(self.up(x))))


def train(model: Any) -> list[Any]:
    torch.manual_seed(1 + torch.distributed.get_rank())
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        optimiser.zero_grad()
        model(torch.randn(4, 8)).square().mean().backward()
        optimiser.step()
    return list(model.parameters())


def rank() -> None:
    import fusec.backend

    torch.distributed.init_process_group("gloo")
    torch.manual_seed(0)
    model = Network()
    eager, other = (nn.parallel.DistributedDataParallel(copy.deepcopy(model)) for _ in range(2))
    torch.testing.assert_close(train(torch.compile(other, backend="fusec")), train(eager))
    report = fusec.backend.report()
    assert [graph.kind for graph in report.graphs if graph.regions] == ["forward", "backward"]
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()


class DistributedTest(unittest.TestCase):
    def test_two_ranks_share_a_cache(self) -> None:
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-B", "-m", "torch.distributed.run", "--nproc-per-node=2"]
            command += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
            command += ["--local-addr=127.0.0.1", __file__]
            settings = {"FUSEC_CACHE_DIR": cache, "GLOO_SOCKET_IFNAME": "lo"}
            subprocess.run(command, env=os.environ | settings, check=True, timeout=300)
            self.assertTrue(any(path.is_file() for path in Path(cache).rglob("*")))


if __name__ == "__main__":
    if "LOCAL_RANK" in os.environ:
        rank()
    else:
        unittest.main()
