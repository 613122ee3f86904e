"""vopgen beside Dr.Jit, Taichi, Numba and Warp.

    pip install drjit taichi numba warp-lang matplotlib
    python -m benchmarks.peers [--device cuda] [--sizes 1e4 1e6] [--cases smoke] [--chart chart.png]

The contenders take turns, and each figure is the median of its turns. A result that differs from vopgen's is an error.
"""

import argparse
import json
import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.peers.cases import CASES, MOST_IN_WHOLE
from benchmarks.peers.worker import Contender

PEERS = ("drjit", "taichi", "numba", "warp")
TURN = 0.06  # seconds, unless one frame takes longer
HOPELESS = 8  # a peer this many times slower than the fastest other peer gets one turn


def agrees(ours, theirs):
    """Rounding may send a few points another way."""
    return ours.shape == theirs.shape and np.isclose(ours, theirs, rtol=1e-3, atol=1e-4).mean() > 0.99


def measure(contenders, case, count, turns):
    """Seconds a frame, by contender."""
    results = {}
    for each in contenders:  # one at a time, as Numba times itself to see whether threads pay
        try:
            results[each] = each("start", case, count)
        except RuntimeError as error:
            if each is contenders[0]:
                raise
            print(f"{each.name} could not run {case}: {error}", file=sys.stderr)
    for each, result in results.items():
        if not agrees(results[contenders[0]], result):
            sys.exit(f"{each.name} and vopgen disagree on {case}:\n{result[:3]}\n{results[contenders[0]][:3]}")
    seconds = {each: [each("time", 1)] for each in results}
    quickest = min([times[0] for times in seconds.values()][1:], default=np.inf)
    racing = [each for each, times in seconds.items() if each is contenders[0] or times[0] < HOPELESS * quickest + TURN]
    for _ in range(turns):
        for each in racing:
            time.sleep(0.02)  # for the last one's threads to stop spinning
            seconds[each].append(each("time", max(1, int(TURN / min(seconds[each])))))
    return {each.name: statistics.median(times[1:] or times) for each, times in seconds.items()}


def lead(row):
    return min((row[peer] for peer in PEERS if peer in row), default=np.nan) / row["vopgen"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--sizes", nargs="+", type=float)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--json", type=Path, help="also write the figures here")
    parser.add_argument("--chart", type=Path)
    options = parser.parse_args()
    os.environ["BENCHMARK_DEVICE"] = options.device
    sizes = options.sizes or [10**power for power in range(4, 9 if options.device == "cuda" else 8)]
    names = ["vopgen", *options.peers]
    contenders, rows = [Contender(name) for name in names], []
    print(f"Milliseconds a frame.\n\n| case | points | {' | '.join(names)} | lead |\n|---|{'--:|' * (len(names) + 2)}")
    for case in options.cases:
        for count in (int(size) for size in sizes if case != "whole" or size <= MOST_IN_WHOLE):
            rows.append(row := {"case": case, "points": count} | measure(contenders, case, count, options.turns))
            figures = " | ".join(f"{1000 * row[name]:.4g}" if name in row else "" for name in names)
            print(f"| {case} | {count:,} | {figures} | {lead(row):.2f} |", flush=True)
            if options.json:
                options.json.write_text(json.dumps(rows, indent=1))
    print(f"\nGeometric mean of the lead over the fastest peer: {np.exp(np.mean(np.log([*map(lead, rows)]))):.2f}")
    for each in contenders:
        each("stop")
    if options.chart:
        from benchmarks.peers.chart import draw

        draw({options.device: rows}, options.chart)


if __name__ == "__main__":
    main()
