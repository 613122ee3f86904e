"""VDB from Polygons, as dense volumes. A network does the measuring."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from vopgen.data import GeometryData, Volume, box_transform
from vopgen.errors import Error
from vopgen.sources import meshes
from vopgen.sources.declarations import Settings

RunNetwork = Callable[[Mapping[str, Any], dict[str, GeometryData]], GeometryData]  # a graph, and its inputs


def from_polygons(run: RunNetwork | None, parms: Settings, mesh: GeometryData) -> GeometryData:
    """Voxels are centred on multiples of their size, and beyond its band a field holds the band's width."""
    size = parms["voxelsize"]
    outer, inner = (
        parms.get(f"{side}band") or parms.get(f"{side}bandvoxels", 0) * size for side in ("exterior", "interior")
    )
    if not min(size, outer, inner) > 0:
        raise Error("the voxels and both bands must be wider than 0")
    used = mesh.positions[mesh.topology.points].astype(np.float64)
    used = used[np.isfinite(used).all(axis=1)]
    if not len(used):
        raise Error("its input has no polygons")
    first, last = np.floor((used.min(axis=0) - outer) / size), np.ceil((used.max(axis=0) + outer) / size)
    meshes.limit((last - first + 1).prod(), "voxels", meshes.MOST_VOXELS)
    values = np.zeros((last - first + 1)[::-1].astype(int), np.float32)
    field = _measured(run, Volume(values, box_transform((first - 0.5) * size, (last + 0.5) * size)), mesh, parms)
    if parms["fillinterior"]:
        inner = max(-float(field.values.min()), 0) or inner
    volumes = {}
    if parms["builddistance"]:
        volumes[parms["distancename"]] = replace(field, values=field.values.clip(-inner, outer), border_value=outer)
    if parms["buildfog"]:
        volumes[parms["fogname"]] = replace(field, values=(field.values / np.float32(-inner)).clip(0, 1))
    if len(volumes) < parms["builddistance"] + parms["buildfog"]:
        raise Error("parm fogname: two volumes cannot have one name")
    return GeometryData(volumes=volumes)


def _measured(run: RunNetwork | None, field: Volume, mesh: GeometryData, parms: Settings) -> Volume:
    if run is None:
        raise Error("this SOP can be cooked only as part of a graph")
    graph = {
        "version": 1,
        "geometry": {"input0": {}, "input1": {}},
        "networks": {
            "measure": {"vex": f"@field = {'xyzdist' if parms['unsigneddist'] else 'signeddistance'}(1, @P);"}
        },
        "steps": [{"run": "measure", "over": "input0", "inputs": ["input1"]}],
    }
    return run(graph, {"input0": GeometryData(volumes={"field": field}), "input1": mesh}).volumes["field"]
