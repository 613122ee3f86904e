"""Texture coordinates: projected, or along each primitive."""

import math

from vopgen import ir
from vopgen.algorithms.bounds import corners
from vopgen.algorithms.connectivity import vertex_primitives
from vopgen.algorithms.conversion import refused
from vopgen.algorithms.lengths import lengths_reached
from vopgen.algorithms.places import Places
from vopgen.algorithms.primitives import sides_of
from vopgen.algorithms.promotion import combined, touching
from vopgen.algorithms.runs import where
from vopgen.algorithms.selection import as_flags, converted
from vopgen.geometry.primitives import CURVES, LATTICES, PATCHES, POLYGONS
from vopgen.ir import Value
from vopgen.library.arithmetic import divide, length, modulo
from vopgen.library.trigonometry import atan2, sincos_degrees
from vopgen.program import Column, Geometry, each
from vopgen.types import Owner

_ACROSS = {"x": (2, 1, 0), "y": (0, 2, 1), "z": (0, 1, 2)}  # the axes of u, of v, and of the projection


def turned_uv(uv: Value, angle: Value) -> Value:
    """About the middle of the picture."""
    (sine, cosine), u, v = sincos_degrees(angle), uv.x - 0.5, uv.y - 0.5
    turned = ir.vector(u * cosine - v * sine + 0.5, u * sine + v * cosine + 0.5, uv.z)
    return ir.select(ir.eq(angle, 0.0), uv, turned)


def share_of_turn(x: Value, y: Value) -> Value:
    return modulo(atan2(y, x) / math.tau, 1.0)


def projected_uv(kind: str, place: Value) -> Value:
    """Of a place in a box of size 1 about the origin, along Z or round it."""
    if kind == "texture":
        return ir.vector(place.x + 0.5, place.y + 0.5, 0.0)
    latitude = atan2(place.z, length(ir.vector(place.x, place.y))) / math.pi
    return ir.vector(share_of_turn(place.x, place.y), (latitude if kind == "polar" else place.z) + 0.5, 0.0)


def uvs_in_box(geometry: Geometry, kind: str, axis: str, faces: Column | None = None) -> Column:
    """For each point, as it lies in the box round some primitives or all the points."""
    chosen = faces and where(converted(geometry, faces, Owner.PRIMITIVE, Owner.POINT))

    def uv(at: Value) -> Value:
        low, high = corners(geometry.positions, chosen)
        offset = geometry.positions[at] - (low + high) * 0.5
        parts = [divide(offset, high - low)[each] for each in _ACROSS[axis]]
        if kind != "texture":
            parts[:2] = offset[_ACROSS[axis][0]], offset[_ACROSS[axis][1]] * (1.0 if axis == "z" else -1.0)
            parts[2] = offset[_ACROSS[axis][2]] if kind == "polar" else parts[2]
        return projected_uv(kind, ir.vector(*parts))

    return each(geometry.count(), uv)


def without_seams(geometry: Geometry, uvs: Column) -> Column:
    """A polygon that spans over half of u lies across the seam, so its low side goes on beyond 1."""
    owners, mesh = vertex_primitives(geometry.topology), geometry.topology
    highest = combined(uvs, touching(geometry, Owner.VERTEX, Owner.PRIMITIVE), "max")

    def uv(at: Value) -> Value:
        wraps = (highest[owners[at]].x - uvs[at].x > 0.5) & ir.ne(mesh.closed[owners[at]], 0)
        return uvs[at] + ir.vector(ir.to_float(wraps & geometry.is_of(POLYGONS, owners[at])), 0.0, 0.0)

    return each(uvs.count, uv)


def uvs_along(geometry: Geometry, kind: str, faces: Column | None) -> Column:
    """For each vertex, by its number or its distance along its primitive."""
    refusable = {"sarclen": LATTICES, "saverage": CURVES | PATCHES}.get(kind, frozenset())
    refused(geometry, refusable, as_flags(geometry, Owner.PRIMITIVE, faces), f"put {kind} coordinates on")
    mesh, owners = geometry.topology, vertex_primitives(geometry.topology)
    reached = lengths_reached(mesh, geometry.positions) if kind == "sarclen" else None

    def uv(at: Value) -> Value:
        own = owners[at]
        first, is_closed = mesh.offsets[own], mesh.closed[own]
        if reached:
            whole = reached[first + sides_of(mesh, own) - 2 + is_closed]
            return ir.vector(ir.select(at > first, divide(reached[at - 1], whole), 0.0), 0.0, 0.0)
        (columns, rows), wraps = Places(geometry).shape(own), Places(geometry).wraps(own)
        steps = columns - 1 + ir.to_int(wraps[0] | ir.ne(is_closed, 0)), rows - 1 + ir.to_int(wraps[1])
        cell = modulo(at - first, columns), (at - first) / ir.maximum(columns, 1)
        return ir.vector(*(divide(ir.to_float(a), ir.to_float(b)) for a, b in zip(cell, steps, strict=True)), 0.0)

    return each(owners.count, uv)
