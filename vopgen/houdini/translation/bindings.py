"""A container's own bindings, which give a VOP network's variables the attributes or volumes of other names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vopgen.errors import Error
from vopgen.houdini.translation.vops import OUTPUTS

_TYPES = {"id": "int", "pstate": "int", **dict.fromkeys(("P", "v", "force", "accel", "Cd", "uv", "N"), "vector")}


def rebind(nodes: dict[str, dict[str, Any]], attributes: Mapping[str, str]) -> None:
    """Binds take the new names, and new Binds take over from the ports of the global and output nodes."""
    moved: dict[str, str] = {}
    for name, node in list(nodes.items()):
        parms, inputs = node.get("parms", {}), node.get("inputs", {})
        if (old := parms.get("parmname")) in attributes:
            if node["type"] != "bind":
                raise Error(f"parm bindings: binding the {node['type']} node's {old} to another name is not supported")
            parms["parmname"] = attributes[old]
            moved |= {f"{name}.{stem}{old}": f"{name}.{stem}{attributes[old]}" for stem in ("", "bound_")}
        for port in attributes:
            named = {"parmname": attributes[port], "parmtype": _TYPES.get(port, "float")}
            if node["type"] in OUTPUTS and port in inputs:
                named["exportparm"] = "whenconnected"
                nodes[f"{name}:{port}"] = {"type": "bind", "inputs": {"input": inputs.pop(port)}, "parms": named}
            elif "global" in node["type"] and _is_used(nodes, f"{name}.{port}"):
                nodes[f"{name}:{port}"] = {"type": "bind", "parms": named}
                moved[f"{name}.{port}"] = f"{name}:{port}.{attributes[port]}"
    for node in nodes.values():
        for port, wire in node.get("inputs", {}).items():
            node["inputs"][port] = moved.get(wire, wire)


def _is_used(nodes: Mapping[str, Mapping[str, Any]], wire: str) -> bool:
    return any(wire in node.get("inputs", {}).values() for node in nodes.values())
