"""The Transform SOP. Matrices act on row vectors, so the leftmost applies first."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from vopgen.data import Array, GeometryData, Ragged
from vopgen.errors import Error
from vopgen.sources import exact, meshes
from vopgen.sources.declarations import Settings
from vopgen.sources.normals import with_point_normals
from vopgen.types import Owner

# Houdini marks each attribute with how it transforms. We keep no such mark, and go by its usual names.
_VECTORS = ("v", "up", "accel", "force", "tangentu", "tangentv")
_ORIENTATIONS = ("orient", "rot", "transform")


def rotation(degrees: Sequence[float], order: str = "xyz") -> Array:
    matrix = np.eye(3)
    for axis in map("xyz".index, order):
        cos, sin = exact.cos_sin(degrees[axis])
        turn, plane = np.eye(3), [(axis + 1) % 3, (axis + 2) % 3]
        turn[np.ix_(plane, plane)] = [[cos, sin], [-sin, cos]]
        matrix = exact.times(matrix, turn)
    return matrix


def xform(parms: Settings, geometry: GeometryData) -> GeometryData:
    pivot = _affine(rotation(parms["pr"]), parms["p"])
    steps = [_inverse(pivot), _pose(parms, "", parms["scale"]), pivot, _pose(parms, "prexform_", 1)]
    matrix = reduce(exact.times, steps)
    if parms["invertxform"]:
        matrix = _inverse(matrix)
    moved = replace(geometry)
    for attributes in moved.attributes.values():
        for name in meshes.matching(parms["attribs"], attributes):
            values = attributes[name]
            if not isinstance(values, Ragged):
                attributes[name] = _transformed(name, values, matrix, parms["vlength"])
    if meshes.matching(parms["attribs"], ["P"]):
        homogeneous = np.array([[0.0], [0], [0], [1]])
        moved.volumes = {
            name: replace(volume, transform=exact.times(np.hstack([volume.transform, homogeneous]), matrix)[:, :3])
            for name, volume in geometry.volumes.items()
        }
    has_normals = any("N" in moved.attributes[owner] for owner in (Owner.POINT, Owner.VERTEX))
    return with_point_normals(moved) if parms["updatenmls"] and has_normals else moved


def _transformed(name: str, values: Array, matrix: Array, keep_length: bool) -> Array:
    linear = matrix[:3, :3]
    if name in _ORIENTATIONS and not np.array_equal(linear, np.eye(3)):
        raise Error(f"rotating or scaling the attribute {name!r} is not supported; set attribs to '* ^{name}'")
    if values.shape[1:] != (3,) or name not in ("P", "N", *_VECTORS):
        return values
    rows = values.astype(np.float64)
    if name == "N":
        cofactors, determinant = _cofactors(linear)
        turned = exact.times(rows, cofactors / (determinant or 1))
        rows = exact.unit(turned) * exact.length(rows)[:, None] if keep_length else turned
    else:
        rows = exact.times(rows, linear) + (matrix[3, :3] if name == "P" else 0)
    return rows.astype(np.float32)


def _pose(parms: Settings, prefix: str, scale: float) -> Array:
    xy, xz, yz = parms[f"{prefix}shear"]
    shear = np.array([[1, 0, 0], [xy, 1, 0], [xz, yz, 1]])
    parts = {
        "s": _affine(exact.times(np.diag(parms[f"{prefix}s"]) * scale, shear)),
        "r": _affine(rotation(parms[f"{prefix}r"], parms[f"{prefix}rOrd"])),
        "t": _affine(np.eye(3), parms[f"{prefix}t"]),
    }
    return reduce(exact.times, [parts[letter] for letter in parms[f"{prefix}xOrd"]])


def _affine(linear: Array, translation: Sequence[float] | Array = (0, 0, 0)) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[3, :3] = linear, translation
    return matrix


def _cofactors(linear: Array) -> tuple[Array, float]:
    cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
    return cofactors, float(exact.dot(linear[0], cofactors[0]))


def _inverse(matrix: Array) -> Array:
    cofactors, determinant = _cofactors(matrix[:3, :3])
    if determinant == 0:
        raise Error("parm invertxform: a transform with a scale of 0 has no inverse")
    linear = cofactors.T / determinant
    return _affine(linear, -exact.times(matrix[3, :3], linear))
