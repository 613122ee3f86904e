"""Searches beside SciPy's cKDTree, Warp, Taichi and a hand-written CUDA grid, with the index built every frame.

    pip install scipy warp-lang taichi
    python -m benchmarks.neighbours [--device cuda] [--sizes 1e5 1e6] [--cases nearest within]

benchmarks/searches/cases.py describes the cases. Each contender has a process of its own, and its figure is its best
frame. A result that differs from vopgen's is an error; a peer that cannot run is left out, with the reason.
"""

import argparse
import importlib
import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.searches.cases import CASES

PEERS = {"cpu": ("scipy", "warp", "taichi"), "cuda": ("cupy", "warp", "taichi")}
COMPARED = 20_000  # points


def measure(name, case, count, seconds):
    """The least seconds a frame, and some of the result; or None if the contender has no such search."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # their greetings
    module = importlib.import_module(f"benchmarks.searches.with_{name}")
    search, given = CASES[case](count)
    if not hasattr(module, search):
        return None
    frame, result = getattr(module, search)(**given)
    times = []
    while len(times) < 2 or sum(times[1:]) < seconds:
        started = time.perf_counter()
        frame()
        times.append(time.perf_counter() - started)
    return min(times), np.array(result()[:COMPARED])


def row_of(names, case, count, seconds):
    row, ours = {}, None
    for name in names:
        try:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                measured = pool.submit(measure, name, case, count, seconds).result()
        except Exception as error:
            if name == "vopgen":
                raise
            print(f"{name} could not run {case}: {type(error).__name__}: {str(error)[-400:]}", file=sys.stderr)
            continue
        if measured:
            row[name], result = measured
            ours = result if ours is None else ours
            if np.isclose(ours, result, rtol=1e-4, atol=1e-5).mean() < 0.995:  # rounding may break a few ties
                sys.exit(f"{name} and vopgen disagree on {case}:\n{result[:3]}\n{ours[:3]}")
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=PEERS, default="cpu")
    parser.add_argument("--sizes", nargs="+", type=float, default=[1e5, 1e6])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--peers", nargs="*")
    parser.add_argument("--seconds", type=float, default=1, help="for which each contender runs")
    options = parser.parse_args()
    os.environ["BENCHMARK_DEVICE"] = options.device
    names = ["vopgen", *(PEERS[options.device] if options.peers is None else options.peers)]
    print("Milliseconds a frame, and in brackets how many times vopgen's that is.\n")
    print(f"| case | points | {' | '.join(names)} | growth |\n|---|{'--:|' * (len(names) + 2)}")
    for case in options.cases:
        before = None
        for count in map(int, options.sizes):
            row = row_of(names, case, count, options.seconds)
            ours = row.pop("vopgen")
            cells = [f"{1000 * row[name]:.4g} ({row[name] / ours:.2f})" if name in row else "" for name in names[1:]]
            growth = f"{ours / before:.1f}" if before else ""
            print("|", " | ".join([case, f"{count:,}", f"{1000 * ours:.4g}", *cells, growth]), "|", flush=True)
            before = ours


if __name__ == "__main__":
    main()
