"""The cases as graphs."""

import os

import vopgen
from benchmarks.peers import cases as c

TARGET = os.environ["BENCHMARK_DEVICE"]
_running = None


def synchronize():
    _running.target.synchronize()


def node(type, inputs=None, /, **parms):
    return {"type": type, "inputs": inputs or {}, "parms": parms}


def start(networks, points, result, **fields):
    global _running
    graph = {
        "version": 1,
        "parameters": {"gravity": {"type": "vector", "value": c.GRAVITY}, "wind": {"type": "vector", "value": c.WIND}},
        "geometry": {"points": {}},
        "networks": {name: {"vex" if isinstance(each, str) else "nodes": each} for name, each in networks.items()},
        "steps": [{"run": name, "over": "points"} for name in networks],
    }
    inputs = {"points": {name: values.T for name, values in points.items()}} if points else {}
    _running = simulation = vopgen.Simulation(graph | fields, TARGET, inputs)
    return simulation.step, lambda: simulation.geometry["points"][result]


FALL = 'v@v += chv("gravity") * @TimeInc; @P += v@v * @TimeInc;'


def advect(P, v):
    return start({"fall": FALL}, {"P": P, "v": v}, "P")


def smoke(P, v):
    nodes = {
        "global": node("geometryvopglobal"),
        "wind": node("parameter", parmname="wind"),
        "curl": node("curlnoise", {"pos": "global.P"}, type="correctnoise", turb=2, rough=0.5, amp=1),
        "air": node("add", {"input1": "curl.noise", "input2": "wind.wind"}),
        "slip": node("subtract", {"input1": "air.sum", "input2": "global.v"}),
        "drag": node("multiply", {"input1": "slip.diff", "input2": "global.TimeInc"}),
        "v": node("add", {"input1": "global.v", "input2": "drag.product"}),
        "step": node("multiply", {"input1": "v.sum", "input2": "global.TimeInc"}),
        "P": node("add", {"input1": "global.P", "input2": "step.product"}),
        "output": node("geometryvopoutput", {"P": "P.sum", "v": "v.sum"}),
    }
    return start({"smoke": nodes}, {"P": P, "v": v}, "P", frames={"substeps": c.SUBSTEPS})


def displace(rest, N):
    nodes = {
        "global": node("geometryvopglobal"),
        "rest": node("bind", parmname="rest", parmtype="vector"),
        "noise": node("aanoise", {"pos": "rest.rest"}, maxoctave=c.OCTAVES, amp=c.AMPLITUDE),
        "push": node("multiply", {"input1": "global.N", "input2": "noise.noise"}),
        "P": node("add", {"input1": "rest.rest", "input2": "push.product"}),
        "output": node("geometryvopoutput", {"P": "P.sum"}),
    }
    return start({"displace": nodes}, {"P": rest, "rest": rest, "N": N}, "P")


def tornado(P):
    swirl = """
        float sway = 0.5 * sin(@Time), x = @P.x - sway, z = @P.z;
        v@vel = set(-4 * z, sway, 4 * x) * (1 / (x * x + z * z + 1));
    """
    move = {
        "global": node("geometryvopglobal"),
        "here": node("volumesamplevfile", {"filename": "global.OpInput2", "samplepos": "global.P"}),
        "half": node("mulconst", {"val": "global.TimeInc"}, mulconst=0.5),
        "guess": node("multiply", {"input1": "here.volumevalue", "input2": "half.scaled"}),
        "midway": node("add", {"input1": "global.P", "input2": "guess.product"}),
        "ahead": node("volumesamplevfile", {"filename": "global.OpInput2", "samplepos": "midway.sum"}),
        "step": node("multiply", {"input1": "ahead.volumevalue", "input2": "global.TimeInc"}),
        "P": node("add", {"input1": "global.P", "input2": "step.product"}),
        "output": node("geometryvopoutput", {"P": "P.sum"}),
    }
    box = {"resolution": [c.RESOLUTION] * 3, "min": [-c.HALF] * 3, "max": [c.HALF] * 3}
    geometry = {"points": {}, "air": {"volumes": {"vel": {"type": "vector", "border": "streak", **box}}}}
    steps = [{"run": "swirl", "over": "air"}, {"run": "move", "over": "points", "inputs": ["air"]}]
    return start({"swirl": swirl, "move": move}, {"P": P}, "P", geometry=geometry, steps=steps)


def divergent(P):
    escape = f"""
        float x = 0, y = 0;
        int turn = 0;
        while (turn < {c.TURNS} && x * x + y * y < 4) {{
            float next = x * x - y * y + @P.x;
            y = 2 * x * y + @P.y;
            x = next;
            turn++;
        }}
        i@turns = turn;
    """
    return start({"escape": escape}, {"P": P}, "turns")


def wrangle(P):
    colour = """
        float r = length(@P);
        float angle = atan2(@P.z, @P.x) + sin(3 * r - @Time) * exp(-0.5 * r);
        @Cd = set(cos(angle) * pow(r + 1, 0.7), log(r + 1), sin(angle));
    """
    return start({"colour": colour}, {"P": P}, "Cd")


def whole(count, folder):
    birth = """
        float scatter(int word) {{ return (shr(word, 8) & 16777215) / 16777216.0; }}
        @P = set(scatter(@id * {}), 0, scatter(@id * {}));
        @life = 0.5 + scatter(@id * {});
    """.format(*c.SCATTER)
    start(
        {"birth": birth, "fall": FALL},
        None,
        "P",
        frames={"end": c.FRAMES},
        emitters={"patch": {"count": c.births(count), "velocity": c.WIND}},
        steps=[
            {"emit": "patch", "into": "points", "birth": "birth"},
            {"run": "fall", "over": "points"},
            {"age": "points"},
            {"reap": "points"},
        ],
        outputs=[{"geometry": "points", "file": "$F4.npz"}],
    )
    simulation = _running
    return lambda: simulation.run(folder), lambda: simulation.geometry["points"]["P"]
