"""Put the worker's changes onto a copy of the input, with one bulk call an attribute.

Starting from the input keeps all that vopgen does not hold, such as edge groups and the types of attributes.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import hou

_OWNERS = {"point": "Point", "vertex": "Vertex", "primitive": "Prim", "detail": "Global"}


def fits(start: hou.Geometry, counts: Mapping[str, int]) -> bool:
    """Whether Houdini counts the elements as vopgen does. A polygon soup, for one, is many primitives to vopgen."""
    return all(start.intrinsicValue(f"{owner}count") == count for owner, count in counts.items())


def apply(geometry: hou.Geometry, start: hou.Geometry, edits: Sequence[Mapping[str, Any]]) -> None:
    geometry.merge(start)
    volumes = []
    if any("volume" in edit for edit in edits):
        volumes = [primitive for primitive in geometry.prims() if isinstance(primitive, hou.Volume)]
    for edit in edits:
        data = Path(edit["file"]).read_bytes()
        if "volume" in edit:
            volumes[edit["volume"]].setAllVoxelsFromString(data)
            continue
        name, owner, kind = edit["name"], _OWNERS[edit["owner"]], edit["kind"]
        if "default" in edit:
            geometry.addAttrib(getattr(hou.attribType, owner), name, edit["default"], name == "N", False)
        if owner == "Global":
            geometry.setGlobalAttribValue(name, json.loads(data))
        elif kind == "String":
            getattr(geometry, f"set{owner}StringAttribValues")(name, json.loads(data))
        else:
            getattr(geometry, f"set{owner}{kind}AttribValuesFromString")(name, data)
