"""How long SOPs take to cook, on a few elements and on about a million.

python -m benchmarks.sops [cpu|cuda] [PATTERN] [--blender PYTHON]

Each time is that of the last node alone: the best of many cooks, each after the node has been marked as edited, with
no instruction skipped. "first" is the very first cook, with tracing and any compiling that the cache does not spare it.
The inputs are made anew each time, so that no table of an earlier cook helps.

With `--blender` and a Python that has `bpy`, it times the twenty that Blender's Geometry Nodes have too, on both sides.
There both keep their inputs, and what they have worked out about those, as they do when an artist drags a slider.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

from tests.cook.graphs import opened, sop
from vopgen.patterns import matches


def cases(side):
    """Each has about side squared elements."""
    grid = {"in": sop("grid", rows=side, cols=side)}
    shapes = {
        "grid": sop("grid", rows=side, cols=side),
        "sphere poly": sop("sphere", type_="poly", freq=side // 3),
        "sphere polymesh": sop("sphere", type_="polymesh", rows=side, cols=side),
        "box polymesh": sop("box", type_="polymesh", divrate=max(side * 2 // 5, 2)),
        "torus": sop("torus", rows=side, cols=side),
    }
    on_grid = {
        "xform": sop("xform", "in", r=[10, 20, 30], t=1),
        "normal vertex": sop("normal", "in"),
        "normal point": sop("normal", "in", type_="typepoint"),
        "color": sop("color", "in", colortype="random"),
        "measure": sop("measure::2.0", "in"),
        "groupcreate": sop("groupcreate", "in", groupbounding=1, size=5),
        "blast": sop("blast", "in", group="@P.x>0", grouptype="prims"),
        "attribpromote": sop("attribpromote", "in", inname="P", outclass="primitive", useoutname=1, outname="mid"),
        "attribtransfer": sop("attribtransfer", "in", "in", matchpattrib=1),
        "reverse": sop("reverse", "in"),
        "delete": sop("delete", "in", affectvolume=1, size=5),
        "sort": sop("sort", "in", ptsort="prox"),
        "bound": sop("bound", "in"),
        "connectivity": sop("connectivity", "in"),
        "attribblur": sop("attribblur", "in", iterations=5),
        "attribrandomize": sop("attribrandomize", "in"),
        "attribnoise": sop("attribnoise::2.0", "in", attribs="P", fractal="fBm", oct=3),
        "ray": sop("ray", "in", "in", dir=[0, -1, 0], bias=-1, putdist=1),
        "ray nearest": sop("ray", "in", "in", method="minimum"),
        "mirror": sop("mirror", "in", dist=5),
        "convertline": sop("convertline", "in"),
        "findshortestpath": sop("findshortestpath", "in", startpts="0", endpts=str(side * side - 1)),
        "fuse": sop("fuse::2.0", "in"),
        "fuse in chains": sop("fuse::2.0", "in", tol3d=15 / side),
        "polyextrude": sop("polyextrude::2.0", "in", dist=1),
        "polyextrude each": sop("polyextrude::2.0", "in", dist=1, inset=1e-3, splittype="elements"),
        "divide": sop("divide", "in"),
        "divide dual": sop("divide", "in", convex=0, dual=1),
        "facet unique": sop("facet", "in", unique=1),
        "facet cusp": sop("facet", "in", cusp=1),
        "clip": sop("clip::2.0", "in", dir=[1, 0, 1]),
    }
    made = {name: {"out": node} for name, node in shapes.items()} | {
        name: grid | {"out": node} for name, node in on_grid.items()
    }
    scatter = {"npts": side * side, "useemergencylimit": 0}
    for name, rows in (("a coarse grid", 10), ("a fine grid", side)):
        for how, parms in (("scatter", {"relaxpoints": 0}), ("scatter relaxed", {})):
            nodes = {"in": sop("grid", rows=rows, cols=rows), "out": sop("scatter::2.0", "in", **scatter, **parms)}
            made[f"{how} on {name}"] = nodes
    lines = sop("grid", rows=side, cols=side // 5, surftype="rows")
    ball = {"in": sop("sphere", type_="polymesh", rows=side // 5 + 3, cols=side // 5 + 3)}
    return made | {
        "subdivide": {"in": sop("grid", rows=side // 4, cols=side // 4), "out": sop("subdivide", "in", iterations=2)},
        "shrinkwrap": ball | {"out": sop("shrinkwrap::2.0", "in")},
        "boolean": ball | {"box": sop("box", scale=1.5), "out": sop("boolean::2.0", "in", "box", booleanop="subtract")},
        "remesh": ball | {"out": sop("remesh::2.0", "in", targetsize=(20 / side) ** 0.9)},
        "resample": {"in": lines, "out": sop("resample", "in", length=10 / side)},
        "carve": {"in": lines, "out": sop("carve", "in")},
        "polywire": {"in": lines, "out": sop("polywire", "in", div=5, dotexture=0)},
        "sweep": {"in": lines, "out": sop("sweep::2.0", "in", surfaceshape="tube", cols=5)},
        "orientalongcurve": {"in": lines, "out": sop("orientalongcurve", "in")},
        "copytopoints": {
            "in": sop("grid", rows=side // 3, cols=side // 3, type_="points"),
            "box": sop("box"),
            "out": sop("copytopoints::2.0", "box", "in"),
        },
        "vdbfrompolygons": {"in": sop("torus"), "out": sop("vdbfrompolygons", "in", voxelsize=2.2 / side ** (2 / 3))},
    }


def seconds(nodes, target, *, keeps_inputs=False):
    """Of the first cook, and of the best of the others; and the count of the points."""
    started = time.perf_counter()
    simulation = opened(nodes, target)
    engine, points = simulation.engine, len(simulation.cook("out")["P"])
    first, times = time.perf_counter() - started, []
    engine.runtime.compiled.policy = "always"
    while len(times) < 3 or (len(times) < RUNS and sum(times[1:]) < 0.5):
        if not keeps_inputs:
            engine.forget(keeps_programs=True)
            for name in list(nodes)[:-1]:
                simulation.cook(name)
        simulation.target.synchronize()
        started = time.perf_counter()
        engine.changed("/out", None)
        engine.workers["/out"].executor.release()
        simulation.cook("out")
        simulation.target.synchronize()
        times.append(time.perf_counter() - started)
    return first, min(times), points


SHARED = (
    "grid sphere_polymesh box_polymesh xform color measure attribpromote blast reverse fuse polyextrude "
    "polyextrude_each scatter_on_a_fine_grid copytopoints subdivide divide divide_dual facet_unique shrinkwrap boolean"
)
SIDES = 10, 1000
RUNS = 100  # at most, as in blender.py


def alone(names, target):
    print("| SOP | small: first | small | large: first | large |\n|---|---|---|---|---|")
    for name in names:
        times = [each for side in SIDES for each in seconds(cases(side)[name], target)[:2]]
        print(f"| {name} |", *(f"{each * 1e3:.2f} ms |" for each in times), flush=True)


def beside_blender(names, target, python):
    """The two take turns. The counts of the points show that they do the same work."""
    script, ratios = Path(__file__).with_name("blender.py"), {side: [] for side in SIDES}
    print("| SOP |", *(f"{size}: vopgen | Blender | speed |" for size in ("small", "large")), "points | Blender's |")
    print("|---" * 9 + "|")
    with subprocess.Popen([python, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as blender:
        for name in names:
            cells = []
            for side in SIDES:
                print(json.dumps([name, side]), file=blender.stdin, flush=True)
                answer = next(line for line in blender.stdout if line.startswith("answer"))
                theirs, their_points = json.loads(answer.removeprefix("answer"))
                _, ours, points = seconds(cases(side)[name], target, keeps_inputs=True)
                ratios[side].append(theirs / ours)
                cells += [f"{ours * 1e3:.3f} ms", f"{theirs * 1e3:.3f} ms", f"{theirs / ours:.2f}x"]
            print("|", " | ".join([name, *cells, f"{points:,}", f"{their_points:,}"]), "|", flush=True)
    for label, summary in (("geometric mean", statistics.geometric_mean), ("least", min)):
        print(f"| {label} |", *(f"| | {summary(ratios[side]):.2f}x |" for side in SIDES), "| |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", nargs="?", default="cpu")
    parser.add_argument("pattern", nargs="?", default="*")
    parser.add_argument("--blender", metavar="PYTHON")
    given = parser.parse_args()
    patterns = [given.pattern, *[SHARED] * bool(given.blender)]
    names = [name for name in cases(10) if all(matches(each, name.replace(" ", "_")) for each in patterns)]
    if given.blender:
        beside_blender(names, given.target, given.blender)
    else:
        alone(names, given.target)


if __name__ == "__main__":
    main()
