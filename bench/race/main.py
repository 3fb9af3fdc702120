"""The race. Every contestant has a process of its own and all the cores, and they take turns."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from .chart import PEERS, chart

ROOT = Path(__file__).resolve().parents[2]
# Keeping freed memory, in huge pages, keeps page faults out of the peers' times.
ALLOCATOR = ["mmap_max=0", f"trim_threshold={2**36}", "arena_max=1", "hugetlb=1"]
# The small and the odd sizes. Dropout has no peer that draws the same numbers, and the transformer
# block's time is the matmul library's. No peer has fp4, and their puts are not in place here.
SIZES = {
    "adamw": ("N=262144", "N=16777213"),
    "add_layernorm": ("B=512", "D=771"),
    "add_rmsnorm": ("B=128", "D=4099"),
    "batchnorm_relu": ("N=1 S=40", "C=251"),
    "bias_gelu": ("B=128", "D=4099"),
    "causal_conv": ("B=1 C=128", "L=2051"),
    "causal_softmax": ("H=2 S=512", "S=1021"),
    "clip_gradients": ("N=524288", "N=33554429"),
    "cross_entropy": ("B=16", "V=50257"),
    "embed_layernorm": ("B=1", "D=771"),
    "embedding_grad": ("N=512 V=128", "D=771"),
    "gae": ("T=128 E=512", "E=4099"),
    "groupnorm_silu": ("N=1 S=32", "S=63"),
    "int4_decode": ("N=448", "N=28669"),
    "layernorm_backward": ("B=256", "D=2051"),
    "max_pool": ("N=1 C=32", "H=113"),
    "moe_router": ("B=4096", "E=127"),
    "qk_norm_rope": ("S=128", "D=126"),
    "rmsnorm_fp8": ("B=128", "D=4099"),
    "sampling": ("B=4", "V=50257"),
    "swiglu": ("B=64", "D=14333"),
    "transpose_add": ("M=512 N=768", "M=4099 N=6141"),
}


def install_peers(folder: Path) -> str:
    python = folder / "bin" / "python"
    if not (folder / "installed").exists():
        packages = ["torch", "jax", "numpy", "safetensors", "setuptools"]
        print(f"Installing {', '.join(packages)} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", str(folder)], check=True)
        subprocess.run([str(python), "-m", "pip", "install", "-q", *packages], check=True)
        (folder / "installed").touch()
    return str(python)


def run_peer(python: str, role: str, folder: Path, graph: list[str]) -> Any:
    # Without SLEEF in scope, conda's Inductor can fail its vector probe and emit scalar code.
    base = subprocess.check_output([python, "-c", "import sys; print(sys.base_prefix)"], text=True)
    sleef = " ".join(map(str, Path(base.strip()).glob("lib/libsleef.so")))
    # Inductor's cache would serve code that was made for another vector width.
    vectors = os.environ.get("ATEN_CPU_CAPABILITY", "native")
    environment = os.environ | {
        "TORCHINDUCTOR_CACHE_DIR": str(ROOT / "build" / f"inductor-{vectors}"),
        "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{setting}" for setting in ALLOCATOR),
        "LD_PRELOAD": sleef,
        "PYTHONPATH": str(ROOT / "bench"),
        "JAX_PLATFORMS": "cpu",
    }
    command = [python, "-m", "race.contestant", role, str(folder), *graph]
    return json.loads(subprocess.check_output(command, env=environment))


def race(arguments: argparse.Namespace, graph: Path, folder: Path) -> dict[str, Any]:
    name, path = graph.stem, str(graph)
    defines = [] if arguments.sizes == "full" else SIZES[name][arguments.sizes == "odd"].split()
    fusec = [arguments.fusec, path, "--device", "cpu", *(f"-D{define}" for define in defines)]
    run_peer(arguments.python, "draw", folder, [path, *defines])
    result: dict[str, Any] = {"versions": set()}
    files = ["--input", str(folder / "in.safetensors"), "-o", str(folder / "out.safetensors")]
    for temperature in ("cold", "warm"):
        start = time.perf_counter()
        subprocess.run(
            [*fusec, "--run", *files],
            check=True,
            env=os.environ | {"FUSEC_CACHE_DIR": str(folder / "cache")},
        )
        result[temperature] = time.perf_counter() - start

    def note(key: str, seconds: float) -> None:
        result[key] = min(result.get(key, seconds), seconds)

    for _ in range(arguments.rounds):
        for peer in PEERS:
            python = arguments.jax_python if peer == "xla" else arguments.python
            timed = run_peer(python, peer, folder, [path, *defines])
            note(peer, timed["seconds"])
            result.setdefault(f"{peer} first", timed["first"])
            result["versions"].add(timed["version"])
        report = json.loads(subprocess.check_output([*fusec, "--bench", "--json"]))
        note("fusec", report["fused"]["measured_seconds"])
        note("unfused", report["unfused"]["measured_seconds"])
        result["predicted"] = report["fused"]["predicted_seconds"]
        result["unfused predicted"] = report["unfused"]["predicted_seconds"]
        result["bytes"] = report["fused"]["bytes"]
    result["lead"] = min(result[peer] for peer in PEERS) / result["fusec"]
    return result


def summarise(rows: dict[str, dict[str, Any]]) -> None:
    leads = [row["lead"] for row in rows.values()]
    unfused = statistics.geometric_mean(row["eager"] / row["unfused"] for row in rows.values())
    median = {
        key: statistics.median(row[key] for row in rows.values())
        for key in ("cold", "warm", "xla first")
    }
    print(f"\nLead over the best peer: geometric mean {statistics.geometric_mean(leads):.2f}x,")
    print(f"median {statistics.median(leads):.2f}x, least {min(leads):.2f}x.")
    print(f"--fuse none over eager: geometric mean {unfused:.2f}x.")
    print(f"Median time to a first result: {median['cold']:.3f} s cold")
    print(f"and {median['warm']:.3f} s warm for fusec's whole process,")
    print(f"and {median['xla first']:.3f} s for XLA's first call.")
    print(", ".join(sorted(set().union(*(row["versions"] for row in rows.values())))))


def main() -> int:
    parser = argparse.ArgumentParser(description="fusec against its peers, on this CPU.")
    parser.add_argument("graphs", nargs="*", type=Path, help=".ex files; by default the examples")
    parser.add_argument("--fusec", default=str(ROOT / "build" / "fusec"))
    parser.add_argument("--python", help="one that has the peers; by default they are installed")
    parser.add_argument("--jax-python", help="one that has JAX and PyTorch, if that is another")
    parser.add_argument("--sizes", choices=["full", "small", "odd"], default="full")
    parser.add_argument("--rounds", type=int, default=2, help="each time is the best round's")
    parser.add_argument("--only", default="", help="a regular expression for the graphs' names")
    parser.add_argument("--chart", type=Path, help="an SVG file to write")
    arguments = parser.parse_args()
    if arguments.graphs and arguments.sizes != "full":
        parser.error("--sizes is for the examples")
    known = arguments.graphs or [ROOT / "examples" / f"{name}.ex" for name in SIZES]
    graphs = [graph for graph in known if re.search(arguments.only, graph.stem)]
    if not graphs:
        parser.error(f"--only matches none of {', '.join(graph.stem for graph in known)}")
    arguments.python = arguments.python or install_peers(ROOT / "build" / "peers")
    arguments.jax_python = arguments.jax_python or arguments.python

    headings = "ms|Eager|torch.compile|XLA|Unfused|(predicted)|fusec|(predicted)|GB/s|Lead"
    print(f"| {headings.replace('|', ' | ')} |")
    print("| --- " * 10 + "|")
    rows = {}
    for graph in graphs:
        with tempfile.TemporaryDirectory() as folder:
            row = rows[graph.stem] = race(arguments, graph, Path(folder))
        keys = [*PEERS, "unfused", "unfused predicted", "fusec", "predicted"]
        times = " | ".join(f"{row[key] * 1e3:.{3 if row[key] < 1 else 4}g}" for key in keys)
        rate = row["bytes"] / row["fusec"] / 1e9
        print(f"| {graph.stem} | {times} | {rate:.1f} | {row['lead']:.2f}x |", flush=True)
    summarise(rows)
    if arguments.chart:
        arguments.chart.write_text(chart(rows))
    return 0
