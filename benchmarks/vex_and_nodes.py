"""Times node networks against the same maths in VEX, and checks that the two give the same bytes.

python -m benchmarks.vex_and_nodes [--target cpu] [--points 1000000]

The two take turns, a frame at a time, and each one's fastest turn counts. It fails if they differ by over 5%.
"""

import argparse
import sys
import time
from typing import Any

import numpy as np

import vopgen

PARAMETERS = {"pull": {"type": "float", "value": 0.3}, "turns": {"type": "int", "value": 12}}


def _node(type: str, parms: dict[str, Any] | None = None, **inputs: str) -> dict[str, Any]:
    return {"type": type, "inputs": inputs, "parms": parms or {}}


_COMMON = {
    "g": _node("geometryvopglobal"),
    "pull": _node("parameter", {"parmname": "pull"}),
    "turns": _node("parameter", {"parmname": "turns"}),
}
# By name: the VEX, and the nodes.
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "advect": (
        "@P += @v * @TimeInc;",
        {
            "step": _node("multiply", input1="g.v", input2="g.TimeInc"),
            "moved": _node("add", input1="g.P", input2="step.product"),
            "out": _node("geometryvopoutput", P="moved.sum"),
        },
    ),
    "swirl": (
        """vector around = normalize(cross(@P, @v));
        float share = fit(sin(length(@P)), -1, 1, 0, chf("pull"));
        @v = @P.y > 0 ? lerp(@v, around, share) : -around;""",
        {
            "cross": _node("cross", vec1="g.P", vec2="g.v"),
            "around": _node("normalize", vec="cross.crossprod"),
            "far": _node("length", vec="g.P"),
            "wave": _node("sine", rad="far.len"),
            "share": _node("fit", {"srcmin": -1}, val="wave.sine", destmax="pull.pull"),
            "blend": _node("mix", input1="g.v", input2="around.nvec", bias="share.shift"),
            "back": _node("negate", val="around.nvec"),
            "parts": _node("vectofloat", vec="g.P"),
            "above": _node("compare", {"cmp": "gt", "input2": 0}, input1="parts.fval2"),
            "pick": _node("twoway", condition="above.bool", input1="blend.blend", input2="back.negated"),
            "out": _node("geometryvopoutput", v="pick.result"),
        },
    ),
    "for loop": (
        'for (int i = 0; i < chi("turns"); i++) @P = normalize(@P + cross(@P, @v));',
        {
            "for": _node("block_begin_for", length_in="turns.turns", p_in="g.P"),
            "cross": _node("cross", vec1="for.p_out", vec2="g.v"),
            "moved": _node("add", input1="for.p_out", input2="cross.crossprod"),
            "unit": _node("normalize", vec="moved.sum"),
            "end": _node("block_end", {"blockpath": "for"}, p_in="unit.nvec"),
            "out": _node("geometryvopoutput", P="end.p_out"),
        },
    ),
    "divergent loop": (
        "vector p = @P; do p *= 0.9; while (length(p) > 0.2); @v = p;",
        {
            "do": _node("block_begin", p_in="g.P"),
            "less": _node("mulconst", {"mulconst": 0.9}, val="do.p_out"),
            "far": _node("length", vec="less.scaled"),
            "again": _node("compare", {"cmp": "gt", "input2": 0.2}, input1="far.len"),
            "end": _node("block_end_while", {"blockpath": "do"}, condition_in="again.bool", p_in="less.scaled"),
            "out": _node("geometryvopoutput", v="end.p_out"),
        },
    ),
}


def twins(case: str, target: str, count: int) -> list[vopgen.Simulation]:
    """The nodes and then the VEX, on the same points."""
    code, nodes = CASES[case]
    points = dict(zip("Pv", np.random.default_rng(1).normal(size=(2, count, 3)).astype(np.float32), strict=True))
    graph = {"version": 1, "parameters": PARAMETERS, "geometry": {"g": {}}, "steps": [{"run": "net", "over": "g"}]}
    networks = ({"nodes": _COMMON | nodes}, {"vex": code})
    return [vopgen.Simulation(graph | {"networks": {"net": each}}, target, {"g": points}) for each in networks]


def state(simulation: vopgen.Simulation) -> bytes:
    return b"".join(simulation.geometry["g"][name].tobytes() for name in "Pv")


def _seconds(simulation: vopgen.Simulation) -> float:
    started = time.perf_counter()
    for _ in range(5):
        simulation.step()
    simulation.target.synchronize()
    return (time.perf_counter() - started) / 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--target", default="auto")
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--turns", type=int, default=20)
    options = parser.parse_args()
    print("| network | nodes, M points/s | VEX, M points/s | VEX / nodes | same bytes |\n|---|---|---|---|---|")
    passed = True
    for case in CASES:
        both = twins(case, options.target, options.points)
        nodes, vex = options.points / 1e6 / np.min([list(map(_seconds, both)) for _ in range(options.turns)], axis=0)
        same = state(both[0]) == state(both[1])
        print(f"| {case} | {nodes:.0f} | {vex:.0f} | {vex / nodes:.2f} | {'yes' if same else 'NO'} |")
        passed &= same and abs(vex / nodes - 1) <= 0.05
    sys.exit(not passed)


if __name__ == "__main__":
    main()
