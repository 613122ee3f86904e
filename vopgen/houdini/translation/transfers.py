"""The SOPs that take attributes from their second input, as nodes."""

from __future__ import annotations

from typing import Any

from vopgen.errors import Error
from vopgen.houdini.translation.job import Network
from vopgen.houdini.translation.parms import Reader
from vopgen.houdini.translation.vop_parms import setting

_CLASSES = {"vertices": "vertex", "points": "point", "prims": "primitive"}


def transfer(network: Network, read: Reader) -> tuple[str, dict[str, Any]]:
    _require_empty(read, "srcgroups", "dstgroups")
    for name in ("detailattribs", "primitiveattribs", "vertexattribs"):
        if read.number(name):
            raise Error(f"parm {name}: only point attributes can be transferred")
    is_limited = read.number("threshold", 1)
    if read.number("maxsamplecount", 1) != 1 or (is_limited and read.number("blendwidth")):
        raise Error("only the nearest point can be transferred from: Max Sample Count 1, and Blend Width 0")
    if is_limited and "thresholddist" not in read.node.parms:
        raise Error("it has a threshold, and no parm thresholddist")
    reach = setting(network, read.node, "thresholddist", is_value=True, type="float") if is_limited else 1e38
    pattern = _pattern(read.text("pointattriblist"), read.number("matchpattrib"))
    parms = {"attribs": pattern if read.number("pointattribs", 1) else "", "maxdist": reach}
    return "point", {"transfer": {"type": "copyattribs", "parms": parms}}


def copy(network: Network, read: Reader) -> tuple[str, dict[str, Any]]:
    _require_empty(read, "srcgroup", "destgroup")
    runs_over = read.choice("srcgrouptype", list(_CLASSES), "points")
    if read.choice("destgrouptype", list(_CLASSES), runs_over) != runs_over:
        raise Error("parm destgrouptype: copying between different classes is not supported")
    if (where := read.text("class", "guess")) not in ("guess", "sameasgroup", runs_over):
        raise Error(f"parm class: {where!r} is not supported with a group of {runs_over}")
    for name, value in {"usenewname": 0, "copydata": 1}.items():
        if read.number(name, value) != value:
            raise Error(f"parm {name}: {read.text(name)!r} is not supported")
    if read.text("attrib", "otherattrib") != "otherattrib":
        raise Error("parm attrib: choose Other Attribute, and name it")
    parms = {"attribs": _pattern(read.text("attribname"), read.number("copyp")), "strict": int(where == "guess")}
    if read.number("matchbyattribute"):
        if read.text("matchbyattributemethod", "byvalues") != "byvalues":
            raise Error("parm matchbyattributemethod: only matching by values is supported")
        parms["match"] = read.text("attributetomatch")
    return _CLASSES[runs_over], {"copy": {"type": "copyattribs", "parms": parms}}


def _require_empty(read: Reader, *groups: str) -> None:
    for name in groups:
        if read.text(name).strip():
            raise Error(f"parm {name}: a group is not supported")


def _pattern(names: str, with_positions: float) -> str:
    names = names.strip()
    return "* " * (names[:1] in ("", "^")) + names + " ^P" * (not with_positions)
