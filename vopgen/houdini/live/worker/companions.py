"""Networks for the nodes that cannot be checked alone, or whose ports the user names.

Each covers all the node types in it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vopgen.houdini.live.worker.samples import Case, Nodes, node, over

_GLOBAL = {"g": node("geometryvopglobal::2.0")}
_VOXEL_OUTPUTS = ("P", "density", "ix", "iy", "iz", "resx", "resy", "resz", "center", "orig", "size", "dPdx", "BB")


def _wired(type: str, parms: dict[str, Any], *wires: str | None) -> dict[str, Any]:
    """Wires by position, since a block names its ports after what is wired to them."""
    return node(type, parms) | {"inputs": {str(index): wire for index, wire in enumerate(wires) if wire}}


def _block(begin: str, end: str) -> Nodes:
    """P is doubled on each pass, and a loop's condition is that it is still short."""
    own = ("count", None)[: ("block_begin", "block_begin_if", "block_begin_for").index(begin)]
    carried, is_tested = f"begin {len(own)}", end != "block_end"
    test = {"cmp": "lt" if end == "block_end_while" else "gt", "input2": 30}
    return {
        **_GLOBAL,
        "count": node("bind", {"parmname": "int0", "parmtype": "int"}),
        "begin": _wired(begin, {"blockpath": "../end"}, *own, "g"),
        "twice": node("add", input1=carried, input2=carried),
        "length": node("length", vec="twice"),
        "test": node("compare", test, input1="length"),
        "end": _wired(end, {"blockpath": "../begin"}, *["test"] * is_tested, "twice"),
        "out": node("geometryvopoutput", P="end 1" if is_tested else "end"),
    }


def _named(type: str, **parms: Any) -> Nodes:
    return {"value": node(type, parms), "out": node("geometryvopoutput", Cd="value")}


NETWORKS: dict[str, Nodes] = {
    "bind": _named("bind", parmname="absent", parmtype="vector", vectordef=[1, 2, 3]),
    "constant": _named("constant", consttype="vector", vectordef=[1, 2, 3]),
    "parameter": _named("parameter", parmname="vector0", parmtype="vector"),
    "rampparm": {
        "x": node("bind", {"parmname": "float0"}),
        "ramp": node("rampparm", {"parmname": "ramp", "ramptype": "rgb"}, input="x"),
        "out": node("geometryvopoutput", Cd="ramp"),
    },
    "block_begin_if": _block("block_begin_if", "block_end"),
    "block_begin_for": _block("block_begin_for", "block_end"),
    "block_begin_foreach": {
        **_GLOBAL,
        "items": node("buildarray", input1="g Cd", input2="g N"),
        "begin": _wired("block_begin_foreach", {"blockpath": "../end"}, "items", None, None, "g"),
        "sum": node("add", input1="begin 3", input2="begin 1"),
        "end": _wired("block_end", {"blockpath": "../begin"}, "sum"),
        "out": node("geometryvopoutput", P="end"),
    },
    "block_end_while": _block("block_begin", "block_end_while"),
    "block_end_breakif": _block("block_begin_for", "block_end_breakif"),
}
COVERED = {*NETWORKS, "block_begin", "block_end", "volumevopglobal", "volumevopoutput"}


def companions(folder: Path) -> Iterator[Case]:
    for name, vops in NETWORKS.items():
        yield {"name": f"node {name}", "sops": over(folder, ("rich", "fog"), "attribvop", {}, vops=vops)}
    for output in _VOXEL_OUTPUTS:
        vops = {
            "g": node("volumevopglobal"),
            "sum": node("dot", {"vec2": [1, 10, 100]}, vec1=f"g {output}"),
            "out": node("volumevopoutput", density="sum"),
        }
        yield {"name": f"node volumevopglobal {output}", "sops": over(folder, ("fog",), "volumevop", {}, vops=vops)}
