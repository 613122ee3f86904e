"""Times steps that edit geometry, at two sizes, to show that the cost grows with the job.

python -m benchmarks.edits [--target cpu]
"""

import argparse
import time

import numpy as np

import vopgen

SIZES = (100_000, 1_000_000)
CASES = {
    "remove half the points": "if (@ptnum & 1) removepoint(0, @ptnum);",
    "sum into the detail": 'setdetailattrib(0, "total", @P.x, "add");',
    "add to random points": 'setpointattrib(0, "heat", int(rand(@ptnum) * @numpt), 1.0, "add");',
    "add a point each": "addpoint(0, @P * 2);",
    "add a line each": 'addprim(0, "polyline", @ptnum, addpoint(0, @P * 2));',
    "add points, and store their numbers": "if (rand(@ptnum + @Frame) < 0.5) i@twin = addpoint(0, @P * 2);",
}


def seconds(code: str, count: int, target: str) -> float:
    """The best frame of several, each of which first restores the geometry."""
    graph = {
        "version": 1,
        "geometry": {"points": {"reset": True}},
        "networks": {"edit": {"vex": code}},
        "steps": [{"run": "edit", "over": "points"}],
    }
    simulation = vopgen.Simulation(graph, target, {"points": {"P": np.random.default_rng(0).random((count, 3))}})
    times = []
    for _ in range(6):
        started = time.perf_counter()
        simulation.step()
        simulation.target.synchronize()
        times.append(time.perf_counter() - started)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="cpu")
    target = parser.parse_args().target
    print("| step | 100 thousand points | a million | ratio |\n|---|---|---|---|")
    for name, code in CASES.items():
        small, large = (seconds(code, count, target) * 1000 for count in SIZES)
        print(f"| {name} | {small:.1f} ms | {large:.0f} ms | {large / small:.0f} |")


if __name__ == "__main__":
    main()
