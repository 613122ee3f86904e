"""The self-check's cases for the SOPs that run code, follow the time, hold other nodes, or read what lies outside."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from vopgen.cook import testgeometry
from vopgen.cook.drawn import SAMPLE
from vopgen.houdini.live.worker.samples import Case, Nodes, node, read, sop

FRAME = 4
_GROWS = {"t": [1, 0, 0], "r": [0, 20, 0], "scale": 1.5}
_RISES = {"snippet": "@P.y += @P.x * @Frame * @Frame / 10;"}

# The parms of those that take a moving sheet on each input.
_ON_MOTION: dict[str, dict[str, Any]] = {
    "attribwrangle": _RISES,
    "pointwrangle": _RISES,
    "error": {},
    "cache": {"anyframe": 0, "index": {"expr": "$F - 1"}},
    "filecache": {},
    "filecache::2.0": {},
    "pointvelocity": {},
    "retime": {"speed": 0.5},
    "timeshift": {"frame": {"expr": "$F - 2"}},
    "timewarp": {"inrange": [1, 3], "outrange": [1, 7]},
    "trail": {"length": 3},
    "trail velocity": {"result": "velocity"},
    "copy": {"ncy": 3, **_GROWS},
    "remeshgrid": {"surfacetype": "thinplate", "surfoffset": 0.4, "divisionsize": 0.3},
    "collisionsource::2.0": {"voxelsize": 0.4},
}
_ON_TWO: dict[str, dict[str, Any]] = {"switch": {"input": 1}, "switchif": {}, "sblend::2.0": {"blend": 0.25}}
_ALONE: dict[str, dict[str, Any]] = {
    "font": {"text": "Bo"},
    "lsystem": {"generations": 2, "premise": "FA", "rule1": "A=[+FA]-F"},
    "curve::2.0": {},  # which stays empty, since only the viewport can draw in it
}


def networks(folder: Path) -> Iterator[Case]:
    for name, sops in _networks(folder).items():
        yield {"name": f"sop {name}", "sops": sops, "frame": FRAME}
    for name, model in testgeometry.MODELS.items():
        type, pose = testgeometry.PREFIX + name, {"t": [1, 2, 3], "r": [10, 20, 30], model.scale: 2}
        case: Case = {"name": f"sop {type}", "sops": {"model": sop(type, pose)}}
        yield case if testgeometry.is_saved(name) else case | {"skip": "press Save Test Geometry first"}


def _networks(folder: Path) -> dict[str, Nodes]:
    sheet, fog = read(folder, "bare"), read(folder, "fog")
    moving = sheet | {"moving": sop("attribwrangle", _RISES, "bare")}
    made = {name: moving | {"checked": sop(name.split()[0], parms, "moving")} for name, parms in _ON_MOTION.items()}
    made |= {name: {"checked": sop(name, parms)} for name, parms in _ALONE.items()}
    for type in ("timeblend", "timeblend::2.0"):
        between = sop("timeshift", {"frame": {"expr": "$F - 0.25"}, "integerframe": 0}, "blend")
        made[type] = moving | {"blend": sop(type, {}, "moving"), "between": between}
    for type, parms in _ON_TWO.items():
        made[type] = moving | {"checked": sop(type, parms, "bare", "moving")}
    for type, start, context, output, port in (
        ("attribvop", sheet, "geometryvopglobal::2.0", "geometryvopoutput", "P"),
        ("vopsop", sheet, "global", "output", "P"),
        ("volumevop", fog, "volumevopglobal", "volumevopoutput", "density"),
    ):
        vops = {"g": node(context), "twice": node("add", input1=f"g {port}", input2=f"g {port}")}
        made[type] = start | {
            "checked": sop(type, {}, *start, vops=vops | {"out": node(output, None, **{port: "twice"})})
        }
    solved = {"Prev_Frame": sop("dopimport", {}), "grown": sop("xform", _GROWS, "Prev_Frame")}
    step = sop("sopsolver", {}, body=solved | {"OUT": sop("output", {}, "grown")})
    part = sop("each", {"group": '`stamp("..", "FORIDXVALUE", 0)`'}, "0")
    bodies = {
        "subnet": ({}, {"grown": sop("xform", _GROWS, "0")}),
        "foreach": ({"fortype": "prim"}, {"part": part, "grown": sop("xform", _GROWS, "part")}),
        "solver": ({}, {"d": sop("dopnet", {}, body={"s": step})}),
    }
    made |= {type: sheet | {"checked": sop(type, parms, "bare", body=body)} for type, (parms, body) in bodies.items()}
    blocks: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
        "compile_end": ("compile", {}, {}),
        "block_end feedback": ("block", {"method": "feedback"}, {"itermethod": "count", "method": "feedback"}),
        "block_end pieces": ("block", {"method": "piece"}, {"itermethod": "pieces", "method": "merge", "useattrib": 0}),
    }
    for name, (type, begin, end) in blocks.items():
        paths = dict.fromkeys(("blockpath", "templatepath") * (type == "block"), "../begin")
        made[name] = sheet | {
            "begin": sop(f"{type}_begin", {"blockpath": "../end", **begin}, "bare"),
            "grown": sop("xform", _GROWS, "begin"),
            "end": sop(f"{type}_end", paths | end, "grown"),
        }
    return made | {
        "volumewrangle": fog | {"checked": sop("volumewrangle", {"snippet": "@density += @P.x * @ix;"}, "fog")},
        "object_merge": moving | {"checked": sop("object_merge", {"objpath1": "../moving", "group1": "1-4"})},
        "file": sheet,
        "drawcurve": {"checked": sop("drawcurve", {"stroke_numstrokes": 1, "stroke1_data": _stroke()})},
    }


def _stroke() -> str:
    samples = np.zeros(3, SAMPLE)
    samples["P"], samples["stroke_pressure"], samples["stroke_hit"] = [[0, 0, 0], [1, 2, 0], [3, 1, 0]], 1, 1
    samples["stroke_orig"], samples["stroke_dir"] = samples["P"] + [0, 0, 5], [0, 0, -1]
    return (np.array([2, len(samples)], "<i4").tobytes() + samples.tobytes())[::-1].hex()[::-1]
