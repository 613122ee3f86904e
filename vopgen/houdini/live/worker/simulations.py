"""The self-check's cases for DOPs: a few frames of some particles, with one more node in their network."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vopgen.graph.dops import COLLIDERS, FORCES, POP_SOLVER, PREFIX, SOP_SOLVERS
from vopgen.houdini.live.worker.networks import FRAME
from vopgen.houdini.live.worker.samples import Case, Nodes, node, read, sop
from vopgen.tracing.declaration import sop_types

_PUSH = [1, 2, 3]
_BOX = {"enablebounding": 1, "size": [3, 3, 3]}
_CODE = {"snippet": "@v += cross(@P, {0, 1, 0}) * @TimeInc;"}
_SHEET, _FLOW = {"soppath": "../../bare"}, {"soppath": "../../flow"}

# What makes a DOP act, where its defaults do not.
_SETTINGS: dict[str, dict[str, Any]] = {
    "popadvectbyvolumes": _FLOW,
    "popattribfromvolume": {"soppath": "../../fog"},
    "popawaken": {
        "dovolumewakeup": 1,
        "soppath": "../../fog",
        "volumewakup_action": "sleep",
        "volumewakeup_threshold": 1,
    },
    "popcollisionbehavior": {"response": "die"},
    "popcollisiondetect": {**_SHEET, "collider": "sop", "defaultpscale": 0.5},
    "popcurveforce": {"soppath": "../../curve"},
    "popcolor": {"color": [0.1, 0.2, 0.3]},
    "popforce": {"force": _PUSH},
    "popgrains": {"particlesep": 1, "iterations": 5},
    "popgroup": {**_BOX, "groupname": "inside"},
    "popinstance": {"instancepath": "/obj"},
    "popkill": _BOX,
    "poplimit": {"behaviour": "clamp"},
    "poplocalforce": {"thrust": 1, "lift": 2, "sideslip": 3},
    "poplocation": {"constantrate": 500},
    "popproperty": {"dopscale": 1, "pscale": 0.2, "domass": 1, "mass": 2},
    "popproximity": {"proximitysource": "self"},
    "popreplicate": {"constantrate": 10},
    **{type: _SHEET | {"emittype": "allpoint"} for type in ("popsource", "popsource::2.0")},
    "popspeedlimit": {"dospeedmax": 1, "speedmax": 1},
    "popspin": {"spinspeed": 90},
    "popsprite": {"dospriterot": 1, "spriterot": 30},
    **{f"popsteer{aim}": {"output": "pop", "searchradius": 2} for aim in ("align", "cohesion", "separate")},
    "popsteerseek": {"output": "pop"},
    "popstream": {**_BOX, "streamname": "inside"},
    "popvelocity": {"v": _PUSH},
    "popwind": {"wind": _PUSH},
    **dict.fromkeys(("popwrangle", "geometrywrangle"), _CODE),
    "uniformforce": {"force": _PUSH},
    "staticobject": _SHEET,
}


def simulations(folder: Path) -> Iterator[Case]:
    samples = read(folder, "particles", "bare", "curve", "fog", "flow")
    networks = {f"dop {type}": samples | {"net": _network(dops)} for type, dops in _bodies().items()}
    fetch = {"doppath": "../net", "objpattern": "body"}
    fields = {"doppath": "../net", "defobj": "body", "fields": 1, "fieldname1": "Geometry"}
    for type in ("dopimport", "dopimport::2.0", "dopimportfield", "dopimportfield::2.0", "dopio"):
        parms = fields if "fields" in sop_types()[type].parms else fetch
        parms = parms | ({"importstyle": "fetch"} if type == "dopimport" else {})
        networks[f"sop {type}"] = networks["dop gravity"] | {"checked": sop(type, parms)}
    for name, sops in networks.items():
        yield {"name": name, "sops": sops, "frame": FRAME}


def _network(dops: Nodes) -> dict[str, Any]:
    return sop("dopnet", {"objname1": "body"}, body=dops | {"output": sop("output", {}, list(dops)[-1])})


def _bodies() -> dict[str, Nodes]:
    body = {"body": sop("popobject", {"object_name": "body", "initial_geo": "../../particles"})}
    solved = body | {"solver": sop(POP_SOLVER, {}, "body")}

    def colliding(dops: Nodes, collider: str) -> Nodes:
        still = {"still": _dop(collider), "holder": sop("staticsolver", {}, "still")}
        return dops | still | {"both": sop("merge", {}, "holder", "solver")}

    bodies = {POP_SOLVER: solved}
    for type in (name.removeprefix(PREFIX) for name in sop_types() if name.startswith(f"{PREFIX}pop")):
        if type not in ("popobject", POP_SOLVER):
            collides = type.startswith("popcollision")
            solver = sop(POP_SOLVER, {"hitattribute": int(collides)}, "body", "checked")
            dops = body | {"checked": _dop(type), "solver": solver}
            bodies[type] = colliding(dops, "groundplane") if collides else dops
    bodies |= {type: colliding(solved, type) for type in COLLIDERS}
    bodies |= {type: solved | {"checked": _dop(type, "solver")} for type in FORCES}
    for type in (*SOP_SOLVERS, "geometrywrangle", "geometryvop"):
        bodies[type] = {
            "body": sop("emptyobject", {"objname": "body"}),
            "start": sop("sopgeo", {"soppath": "../../particles"}, "body"),
            "checked": _dop(type),
            "solver": sop("multisolver", {}, "start", "checked"),
        }
    bodies["switch"] = body | {
        "wind": _dop("popwind"),
        "held": sop("subnet", {}, body={"force": _dop("popforce"), "out": sop("output", {}, "force")}),
        "passed": sop("null", {}, "held"),
        "checked": sop("switch", {"input": 1}, "wind", "passed"),
        "solver": sop(POP_SOLVER, {}, "body", "checked"),
    }
    return bodies


def _dop(type: str, *inputs: str) -> dict[str, Any]:
    made = sop(type, _SETTINGS.get(type, {}), *inputs)
    if type in ("popvop", "geometryvop"):
        made["vops"] = {"g": node("geometryvopglobal::2.0"), "out": node("geometryvopoutput", v="g P")}
    elif type in SOP_SOLVERS:
        made["body"] = {
            "dop_geometry": sop("dopimport", {}),
            "moved": sop("xform", {"t": _PUSH}, "dop_geometry"),
            "OUT": sop("output", {}, "moved"),
        }
    return made
