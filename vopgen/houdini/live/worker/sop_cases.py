"""The self-check's cases for the SOPs that need only parms and geometry."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from vopgen import formats
from vopgen.data import GeometryData
from vopgen.errors import Error
from vopgen.graph.paths import file_stem
from vopgen.houdini.live.worker.comparing import differences
from vopgen.houdini.live.worker.inputs import Inputs, plain_sops, usual_inputs, wired
from vopgen.houdini.live.worker.samples import Case, sop
from vopgen.simulation import Simulation
from vopgen.tracing.declaration import SopType, sop_type
from vopgen.tracing.parms import Float, Int, Ints, Menu, Ramp, Vector
from vopgen.types import Owner


def declared_cases(folder: Path) -> dict[str, Callable[[], Case]]:
    """One for each SOP, and one for each of its `examples`."""
    cases: dict[str, Callable[[], Case]] = {}
    for declared in plain_sops().values():
        examples = {f" example {number}": [parms] for number, parms in enumerate(declared.examples, 1)}
        for label, settings in ({"": [{}, _other_numbers(declared), *declared.examples]} | examples).items():
            name = f"sop {declared.name}{label}"
            cases[name] = partial(_case, folder, name, declared, settings)
    by_hand = {"name": "sop edit", "skip": "vopgen reads its edits only from a saved scene"}
    return {name: make for name, make in cases.items() if name.split()[1] != "edit"} | {"sop edit": by_hand.copy}


def _other_numbers(declared: SopType) -> dict[str, Any]:
    """For a SOP that does nothing by default. Whole numbers stay, since most of them choose a mode."""
    numbers: dict[str, Any] = {}
    for name, parm in declared.parms.items():
        if not (isinstance(parm, Int | Ints) or "#" in name or "expr" in str(parm.default)):
            if isinstance(parm, Vector):
                numbers[name] = [each * 1.25 + 0.1 * axis for axis, each in enumerate(parm.default, 1)]
            elif isinstance(parm, Float):
                numbers[name] = parm.default * 1.25 + 0.1
    return numbers


def _case(folder: Path, name: str, declared: SopType, settings: list[Mapping[str, Any]]) -> Case:
    """With the first settings and inputs from which the SOP makes something new, or else the first that cook."""
    best = None
    for parms, inputs in ((parms, inputs) for parms in settings for inputs in usual_inputs(declared)):
        if (result := _cooked(declared, parms, inputs)) and (result.count(Owner.POINT) or result.volumes):
            is_new = not (inputs and inputs[0]) or any(differences(inputs[0], result))
            best = (parms, inputs) if is_new or not best else best
            if is_new:
                break
    if not best:
        return {"name": name, "skip": "vopgen makes nothing of any of the samples"}
    (parms, inputs), files = best, {}
    for port, geometry in enumerate(inputs):
        if geometry:
            formats.write(path := folder / f"{file_stem(name)}.{port}.bgeo", geometry)
            files[str(port)] = sop("file", {"file": path.as_posix()})
    checked = sop(declared.name, {}) | _as_set(declared, parms) | {"inputs": {port: f"input{port}" for port in files}}
    return {"name": name, "sops": {f"input{port}": each for port, each in files.items()} | {"checked": checked}}


def _cooked(declared: SopType, parms: Mapping[str, Any], inputs: Inputs) -> GeometryData | None:
    nodes, supplied = wired(declared, parms, inputs)
    try:
        with warnings.catch_warnings(action="ignore"):
            return Simulation({"version": 2, "nodes": nodes}, "debug", supplied).cook("sop").data()
    except Error:
        return None


def _as_set(declared: SopType, given: Mapping[str, Any]) -> dict[str, Any]:
    """Parms and ramps as Houdini takes them: each count before what it counts, and vectors whole."""
    parms, ramps, order = dict[str, Any](), {}, list(declared.parms)
    for name in sorted(given, key=lambda name: order.index(name) if name in order else len(order)):
        parm, value = declared.parm(name), given[name]
        if isinstance(parm, Ramp):
            ramps[name] = [(point["position"], point["value"], "Linear") for point in value]
        elif isinstance(parm, Menu):
            token = Menu.value(parm, [value])
            parms[name] = {"token": token, "number": parm.tokens.index(token)}
        elif isinstance(parm, Vector) and not isinstance(value, list | tuple):
            parms[name] = [value] * len(parm.default)
        else:
            parms[name] = value
    return {"parms": parms, "ramps": ramps}


def chosen_cases() -> Iterator[Case]:
    """Each shape with each choice of its menus, and common SOPs on a box, where a difference is easy to read."""
    shapes: dict[str, dict[str, Any]] = {
        "grid": {"type": "poly", "size": [2, 3], "rows": 3, "cols": 4},
        "sphere": {"type": "polymesh", "rad": [1, 2, 3], "rows": 4, "cols": 5},
        "box": {"type": "polymesh", "size": [1, 2, 3], "divrate": [2, 3, 4]},
        "tube": {"type": "poly", "rad": [1, 2], "cap": 1, "rows": 3, "cols": 5},
        "circle": {"type": "poly", "rad": [1, 2], "divs": 5, "angle": [10, 200]},
        "line": {"type": "poly", "dir": [1, 2, 3], "points": 4},
        "torus": {"type": "poly", "rows": 4, "cols": 5},
        "volume": {"name": "fog", "size": [1, 0.56, 0.34], "initialval": [1, 2, 3]},
    }
    others_of = {
        "box": {"cage": {"type": "poly", "dodivs": 1, "divs": [1, 2, 3]}},
        "sphere": {f"poly orient={axis}": {"type": "poly", "freq": 4, "orient": axis} for axis in "xyz"},
    }
    for type, base in shapes.items():
        variants = {"": base}
        for name, parm in sop_type(type).parms.items():
            tokens = [each for each in parm.tokens if each not in parm.without] if isinstance(parm, Menu) else []
            others = [token for token in tokens if token not in (base.get(name, parm.default), "prim")]
            variants |= {f" {name}={token}": base | {name: token} for token in others}
        variants |= {f" {name}": base | parms for name, parms in others_of.get(type, {}).items()}
        for name, parms in variants.items():
            yield {"name": f"sop {type}{name or ' shape'}", "source": True, "sops": {"shape": sop(type, parms)}}
    pose = {"t": [1, 2, 3], "r": [10, 20, 30], "s": [1, 2, 3], "shear": [0.1, 0.2, 0.3], "p": [1, 0, 2]}
    changes: dict[str, dict[str, Any]] = {
        "xform": pose,
        "xform order": pose | {"xOrd": "trs", "rOrd": "zxy", "pr": [5, 0, 9], "prexform_r": [0, 40, 0]},
        "normal vertex": {"cuspangle": 100},
        "normal point": {"type": "typepoint"},
        "color": {"colortype": 1},
        "resample": {"length": 0.7, "docurveuattr": 1, "dotangentattr": 1},
        "resample segments": {"dolength": 0, "dosegs": 1, "segs": 5},
        "reverse": {},
        "rest": {},
        **{f"texture {kind} {axis}": {"type": kind, "axis": axis} for kind in ("texture", "polar") for axis in "xyz"},
        "uvproject": {"projtype": "cylin", "r": [10, 20, 30]},
        "bound": {"minpad": [1, 0, 0]},
        "bound sphere": {"boundtype": "on"},
        "matchsize": {"doscale": 1, "justify_y": "min", "justify_x": "none", "t": [1, 2, 3]},
        "primitive": {"doxform": 1, "s": [0.5, 0.6, 0.7]},
        "delete": {"group": "0", "groupop": "range", "select": [1, 3]},
        "groupcreate": {"grouptype": "point", "groupedges": 1, "domaxedgelen": 1, "maxedgelen": 1.5, "basegroup": "0"},
        "grouprange": {"start1": 1, "selecttotal1": 3, "selectoffset1": 1, "invert1": 1},
        "connectivity": {},
        "extractcentroid": {"partitiontype": "primitives"},
        "edgetransport": {},
        "sort": {"ptsort": "byx", "primsort": "shift", "primoffset": 1},
        "bend": {"bend": 40, "enabletwist": 1, "twist": 30, "enabletaper": 1, "taper": 2},
        "attribblur": {},
        "smooth::2.0": {},
        "peak": {"dist": 0.5},
        "attribcreate::2.0": {"name1": "made", "type1": "vector", "value1v": [1, 2, 3, 4]},
        "attribpromote": {"inname": "P", "outclass": "primitive", "useoutname": 1, "outname": "mid", "deletein": 0},
        "add": {"points": 1, "usept0": 1, "pt0": [1, 2, 3], "prim0": "0-6:2 8"},
    }
    for name, parms in changes.items():
        sops = {"box": sop("box", {"type": "poly", "size": [1, 2, 3]}), "change": sop(name.split()[0], parms, "box")}
        yield {"name": f"sop {name} on a box", "source": True, "sops": sops}
    sops = {"grid": sop("grid", {"size": [2, 3]}), "scatter": sop("scatter::2.0", {"npts": 2000}, "grid")}
    yield {"name": "sop scatter::2.0 on a grid", "source": True, "sops": sops}
