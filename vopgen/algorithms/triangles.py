"""Polygons as triangles that cover them exactly, concave ones too, and curves as segments."""

from typing import NamedTuple

import numpy as np

from vopgen import ir
from vopgen.algorithms.derive import derive
from vopgen.algorithms.meshing import arrays
from vopgen.algorithms.primitives import sides_of
from vopgen.algorithms.runs import expand, holds_for_any, owners_of
from vopgen.algorithms.selection import is_chosen
from vopgen.data import Array
from vopgen.ir import Value
from vopgen.library.arithmetic import cross, dot, length
from vopgen.library.arrays import pick
from vopgen.program import Column, Geometry, Topology, derived, each, host, scan, take, when
from vopgen.types import Type


class Simplices(NamedTuple):
    """Three vertices for each triangle or segment, in the order of the primitives. A segment repeats its last."""

    a: Column
    b: Column
    c: Column
    primitives: Column

    def corners(self, at: Value) -> list[Value]:
        return [self.a[at], self.b[at], self.c[at]]

    def is_segment(self, at: Value) -> Value:
        return ir.eq(self.b[at], self.c[at])

    def size(self, at: Value, mesh: Topology, positions: Column) -> Value:
        """An area, or a length."""
        a, b, c = (positions[mesh.points[vertex]] for vertex in self.corners(at))
        return length(ir.select(self.is_segment(at), b - a, cross(b - a, c - a) * 0.5))


@derived
def simplices(positions: Column, mesh: Topology) -> Simplices:
    fans = _fans(mesh)

    def is_folded(primitive: Value) -> Value:
        """Whether two triangles of its fan, one after the other, face opposite ways."""
        first, sides = mesh.offsets[primitive], sides_of(mesh, primitive) * mesh.closed[primitive]
        apex = positions[mesh.points[first]]

        def step(i: Value, edge: Value, turned: Value, found: Value) -> list[Value]:
            following = positions[mesh.points[first + i + 2]] - apex
            turn = cross(following, edge)
            return [following, turned + turn, found | (dot(turn, turned) < 0.0)]

        start = [positions[mesh.points[first + 1]] - apex, ir.zero(Type.VECTOR), ir.lift(False)]
        return ir.repeat(ir.select(sides > 3, sides - 2, 0), start, step)[2]

    def cut() -> Simplices:
        corners = _cut(mesh.offsets, mesh.closed, take(positions, mesh.points), *fans[:3])
        a, b, c = (column.as_long_as(fans.a.count) for column in corners)
        return Simplices(a, b, c, fans.primitives)

    return when(holds_for_any(mesh.closed.count, is_folded), cut, lambda: fans)


def _counts(mesh: Topology) -> Column:
    return each(mesh.closed.count, lambda at: ir.maximum(sides_of(mesh, at) - 1 - mesh.closed[at], 0))


@derived
def _fans(mesh: Topology) -> Simplices:
    offsets, total = scan(_counts(mesh))
    owners = owners_of(offsets, total)

    def corners(at: Value) -> list[Value]:
        first, closed = mesh.offsets[owners[at]], mesh.closed[owners[at]]
        second = first + at - offsets[owners[at]] + 1
        return [ir.select(ir.ne(closed, 0), first, second - 1), second, second + closed]

    a, b, c = each(total, corners)
    return Simplices(a, b, c, owners)


def triangulated(geometry: Geometry, chosen: Column | None = None, rest: Column | None = None) -> Geometry:
    """With triangles in place of the chosen polygons, cut to suit the positions `rest`. Curves stay whole."""
    mesh = geometry.topology
    cuts, (firsts, _) = simplices(rest or geometry.positions, mesh), scan(_counts(mesh))

    def is_cut(at: Value) -> Value:
        return is_chosen(chosen, at) & (sides_of(mesh, at) * mesh.closed[at] > 3)

    parts = expand(each(mesh.closed.count, lambda at: ir.select(is_cut(at), sides_of(mesh, at) - 2, 1)), "primitives")
    owners = parts.owners
    corners = expand(each(parts.total, lambda at: ir.select(is_cut(owners[at]), 3, sides_of(mesh, owners[at]))))

    def source(at: Value) -> Value:
        part, corner = corners.place(at)
        old, which = parts.place(part)
        return ir.select(is_cut(old), pick(cuts.corners(firsts[old] + which), corner), mesh.offsets[old] + corner)

    vertices = each(corners.total, source)
    topology = Topology(corners.offsets, take(mesh.points, vertices), take(mesh.closed, owners))
    return derive(geometry, vertices=vertices, primitives=owners, topology=topology)


@host(Type.INT, Type.INT, Type.INT, work="divides concave polygons that change", is_seldom_reached=True)
def _cut(offsets: Array, closed: Array, places: Array, *fans: Array) -> Array:
    corners = np.stack(fans)
    corners[:, fans[1] != fans[2]] = triangulate(offsets, closed != 0, places.astype(np.float64)).T
    return corners


def triangulate(offsets: Array, is_cut: Array, places: Array, least: float = -1e-9) -> Array:
    """On the host, rows of three vertices for some polygons. `places` has each vertex's position.

    A polygon becomes a fan, unless a triangle of that would have less than the `least` share of its area.
    """
    counts = np.maximum(np.diff(offsets) - 2, 0) * is_cut
    (primitive, which), ends = arrays.runs(counts), np.cumsum(counts)
    first = offsets[primitive]
    triangles = np.stack([first, first + which + 1, first + which + 2], axis=1)
    a, b, c = arrays.rows_at(places, triangles.T)
    areas = arrays.cross(b - a, c - a)
    normals = arrays.sums(primitive, areas, len(counts))
    folded = arrays.dot(areas, arrays.rows_at(normals, primitive)) < least * arrays.dot(normals, normals)[primitive]
    is_concave = arrays.flagged(primitive[folded], len(counts)) & np.isfinite(arrays.dot(normals, normals))
    quads = ends[is_concave & (counts == 2)]  # which have only one other diagonal
    triangles[quads - 2, 2] += 1
    triangles[quads - 1, 0] += 1
    for concave in np.flatnonzero(is_concave & (counts > 2)).tolist():
        import manifold3d

        first, end = offsets[concave : concave + 2]
        cut = manifold3d.triangulate([arrays.flattened(places[first:end], normals[concave])], allow_convex=False)
        if len(cut) == counts[concave]:
            triangles[ends[concave] - len(cut) : ends[concave]] = first + cut
    return triangles
