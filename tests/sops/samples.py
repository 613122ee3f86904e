"""Awkward inputs for any SOP, beside the self-check's usual ones, and the checks that any result must pass."""

from dataclasses import replace

import numpy as np

from vopgen.data import GeometryData, Ragged
from vopgen.geometry.primitives import is_hidden
from vopgen.geometry.validity import check_primitives
from vopgen.houdini.live.worker.geometries import CORNERS, faulty, of_other_types, plain, rich, sheet, usual, with_seams
from vopgen.types import Owner

__all__ = ["faulty", "of_other_types", "plain", "with_seams"]


def edges(geometry, name=None):
    """Those of a group, or all, as sets of two points."""
    mesh, found = geometry.topology, set()
    for first, end, is_closed in zip(mesh.offsets, mesh.offsets[1:], mesh.closed, strict=False):
        for at in range(first, end - (not is_closed)):
            if not name or geometry.attributes[Owner.VERTEX][f"edgegroup:{name}"][at]:
                found.add(frozenset(mesh.points[[at, at + 1 if at + 1 < end else first]].tolist()))
    return {each for each in found if len(each) == 2}


def awkward():
    """Most have the attributes of the usual mesh, so that one trace serves them."""
    (positions, faces), corners = sheet(0), np.array(CORNERS, float)
    positions[[1, 4, 10, 14, 16], [0, 1, 2, 0, 1]] = np.nan, np.inf, -np.inf, np.nan, 3e38
    not_numbers = rich(positions, faces)
    for name in ("N", "v", "heat"):
        not_numbers.points[name][::3] = np.nan
    slivers = [[], [0], [0, 1], [2, 2, 2], [0, 1, 1, 0], [3, 4, 5], [0, 1, 2, 1, 3], [5, 4, 3]]
    mixed = rich(*sheet(0))
    mixed.attributes[Owner.VERTEX]["Cd"], mixed.volumes = (
        mixed.attributes[Owner.VERTEX]["uv"],
        usual()["volume"].volumes,
    )
    return {
        "empty": GeometryData(),
        "only a volume": usual()["volume"],
        "mixed": mixed,
        "degenerate": rich([[0, 0, 0]] * 3 + [[1, 0, 0], [2, 0, 0], [3, 0, 0]], slivers),
        "degenerate curves": rich(corners // 2, slivers, closed=False),
        "non-manifold": rich(corners, [[0, 1, 2], [1, 0, 4], [0, 1, 7], [0, 1, 2], [2, 5, 6], [3, 4, 7, 5], [3, 4, 6]]),
        "not numbers": not_numbers,
    }


def in_64_bits(geometry):
    """Its floats get digits that 32 bits cannot hold."""

    def long(name, values):
        if isinstance(values, Ragged):
            return replace(values, values=long(name, values.values))
        if values.dtype == object or name.startswith("group_"):
            return values
        return values * np.float64(1 + 1e-11) if values.dtype.kind == "f" else values.astype(np.int64)

    held = {owner: {name: long(name, each) for name, each in own.items()} for owner, own in geometry.attributes.items()}
    return replace(geometry, attributes=held, means_widths=True)


def check_valid(geometry):
    mesh = geometry.topology
    assert len(mesh.offsets) == len(mesh.closed) + 1 and mesh.offsets[0] == 0 and mesh.offsets[-1] == len(mesh.points)
    assert (np.diff(mesh.offsets) >= 0).all()
    assert ((mesh.points >= 0) & (mesh.points < geometry.count(Owner.POINT))).all()
    for owner, attributes in geometry.attributes.items():
        for name, values in attributes.items():
            assert len(values) == geometry.count(owner), f"{owner} attribute {name}"
            assert not name.startswith("group_") or np.isin(values, (0, 1)).all()
            assert name.isidentifier() or is_hidden(name), f"{name!r} was left behind"
    check_primitives(geometry)


def contents(geometry):
    """All of it, in a form that `==` compares bit for bit."""

    def plainly(values):
        if isinstance(values, Ragged):
            return plainly(values.offsets), plainly(values.values)
        return values.tolist() if values.dtype.kind in "OUT" else (values.dtype.kind, values.shape, values.tobytes())

    found = {
        f"{owner}/{name}": plainly(each) for owner, held in geometry.attributes.items() for name, each in held.items()
    }
    for name, volume in geometry.volumes.items():
        found[f"volume/{name}"] = [plainly(each) if hasattr(each, "shape") else each for each in vars(volume).values()]
    return found | {f"topology/{name}": plainly(values) for name, values in vars(geometry.topology).items()}
