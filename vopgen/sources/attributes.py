"""The SOPs that make, move and delete attributes and groups."""

from dataclasses import replace

import numpy as np

from vopgen.data import GROUP_PREFIX, Array, GeometryData, Ragged
from vopgen.errors import Error, unknown
from vopgen.sources import meshes
from vopgen.sources.declarations import Settings
from vopgen.types import Owner

_GROUP_OWNERS = {"points": [Owner.POINT], "prims": [Owner.PRIMITIVE], "vertices": [Owner.VERTEX], "edges": []}


def create(parms: Settings, geometry: GeometryData) -> GeometryData:
    result = replace(geometry)
    for number in (number for number in range(1, parms["numattr"] + 1) if parms[f"enable{number}"]):
        owner, name, type = Owner(parms[f"class{number}"]), parms[f"name{number}"], parms[f"type{number}"]
        size, writes = 3 if type == "vector" else parms[f"size{number}"], parms[f"writevalues{number}"]
        if not name.isidentifier() or size > (4 if type in ("float", "vector") else 1):
            raise Error(f"parm name{number}: an attribute {name!r} of {size} {type} values is not supported")
        if type == "index":
            if "$" in parms[f"string{number}"]:
                raise Error(f"parm string{number}: local variables are not supported")
            value = np.array(parms[f"string{number}"] * writes, object)
        else:
            given = parms[f"{'value' if writes else 'default'}{number}v"]
            value = np.array(given[:size] if size > 1 else given[0]).astype(np.int32 if type == "int" else np.float32)
        values = np.full((geometry.count(owner), *value.shape), value, value.dtype)
        old = result.attributes[owner].get(name)
        if old is not None and parms[f"existing{number}"] != "replace":
            is_alike = not isinstance(old, Ragged) and (old.shape, old.dtype) == (values.shape, values.dtype)
            if parms[f"existing{number}"] == "error" or not is_alike:
                raise Error(f"parm existing{number}: there is already an attribute {name!r}")
            values = values if writes else np.asarray(old)
        result.attributes[owner][name] = values
    return result


def delete(parms: Settings, geometry: GeometryData) -> GeometryData:
    result = replace(geometry)
    for owner, stem in ((Owner.POINT, "pt"), (Owner.VERTEX, "vtx"), (Owner.PRIMITIVE, "prim"), (Owner.DETAIL, "dtl")):
        names = [name for name in geometry.attributes[owner] if not name.startswith(GROUP_PREFIX) and name != "P"]
        picked = meshes.matching(parms[f"{stem}del"], names)
        for name in names:
            if parms[f"do{stem}del"] and (name in picked) != parms["negate"]:
                del result.attributes[owner][name]
    return result


def delete_groups(parms: Settings, geometry: GeometryData) -> GeometryData:
    result = replace(geometry)
    for number in (number for number in range(1, parms["deletions"] + 1) if parms[f"enable{number}"]):
        for owner in _GROUP_OWNERS.get(parms[f"grouptype{number}"], result.attributes):
            attributes = result.attributes[owner]
            groups = [name.removeprefix(GROUP_PREFIX) for name in attributes if name.startswith(GROUP_PREFIX)]
            for name in meshes.matching(parms[f"group{number}"], groups):
                del attributes[GROUP_PREFIX + name]
    return result


def rest(parms: Settings, geometry: GeometryData) -> GeometryData:
    result = replace(geometry)
    result.points[parms["restattribname"]] = geometry.positions
    return result


def promote(parms: Settings, geometry: GeometryData) -> GeometryData:
    result, source, target = replace(geometry), Owner(parms["inclass"]), Owner(parms["outclass"])
    names = meshes.matching(parms["inname"], geometry.attributes[source])
    if not names and "*" not in parms["inname"]:
        raise Error(f"parm inname: {unknown(f'{source} attribute', parms['inname'], geometry.attributes[source])}")
    if len(names) > 1 and parms["useoutname"]:
        raise Error("parm outname: renaming several attributes is not supported")
    taken, given = _meetings(geometry, source, target)
    for name in names:
        values = geometry.attributes[source][name]
        if isinstance(values, Ragged) or (values.dtype.kind != "f" and parms["method"] == "mean"):
            raise Error(f"parm method: {parms['method']!r} is not supported for the type of {name!r}")
        if parms["deletein"] and name != "P":
            del result.attributes[source][name]
        promoted = _combined(values[taken], given, geometry.count(target), parms["method"])
        result.attributes[target][parms.get("outname", name)] = promoted
    return result


def _meetings(geometry: GeometryData, source: Owner, target: Owner) -> tuple[Array, Array]:
    """Each pair of a source element and a target element that touch, once, by rising source."""
    if Owner.DETAIL in (source, target) or source is target:
        count = geometry.count(target if source is Owner.DETAIL else source)
        taken, given = (np.arange(count) * (owner is not Owner.DETAIL) for owner in (source, target))
        return taken, given
    topology = geometry.topology
    of_vertex = {
        Owner.POINT: topology.points,
        Owner.VERTEX: np.arange(len(topology.points)),
        Owner.PRIMITIVE: meshes.primitive_of_vertex(topology),
    }
    count = max(geometry.count(target), 1)
    return np.divmod(np.unique(of_vertex[source].astype(np.int64) * count + of_vertex[target]), count)


def _combined(values: Array, targets: Array, count: int, method: str) -> Array:
    result = np.full((count, *values.shape[1:]), "" if values.dtype.kind == "O" else 0, values.dtype)
    if not len(values):
        return result
    order = np.argsort(targets, kind="stable")
    touched, starts, sizes = np.unique(targets[order], return_index=True, return_counts=True)
    values = values[order]
    if method in ("first", "last"):
        result[touched] = values[starts if method == "first" else starts + sizes - 1]
    elif method in ("min", "max"):
        result[touched] = (np.minimum if method == "min" else np.maximum).reduceat(values, starts)
    elif values.dtype.kind == "O":
        raise Error(f"parm method: {method!r} is not supported for strings")
    else:
        columns = values.reshape(len(values), -1).T
        totals = np.stack([np.bincount(np.repeat(np.arange(len(sizes)), sizes), column) for column in columns], axis=1)
        result[touched] = (totals / (sizes[:, None] if method == "mean" else 1)).reshape(-1, *values.shape[1:])
    return result
