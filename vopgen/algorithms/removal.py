"""Taking elements away. What is left keeps its order."""

from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.connectivity import vertex_primitives, vertices_after
from vopgen.algorithms.derive import derive
from vopgen.algorithms.runs import marked, where
from vopgen.algorithms.selection import both, converted, inverted
from vopgen.geometry.primitives import POLYGONS, RIGID
from vopgen.ir import Value
from vopgen.program import Column, Geometry, Topology, compact, each, scan, take, when
from vopgen.types import Owner


def keep(
    geometry: Geometry,
    *,
    points: Column | None = None,
    vertices: Column | None = None,
    primitives: Column | None = None,
) -> Geometry:
    """Only the elements whose flag is 1; all of a class that has none. A vertex goes with its point or primitive.

    Only polygons and NURBS curves outlive the loss of a vertex.
    """
    for flags, owner in ((points, Owner.POINT), (vertices, Owner.VERTEX)) if geometry.types & RIGID else ():
        if flags:
            hurt = both(converted(geometry, inverted(flags), owner, Owner.PRIMITIVE), geometry.of_types(RIGID))
            primitives = both(primitives, inverted(hurt))
    if geometry.has_primitives:
        geometry = _with_fewer_vertices(geometry, points, vertices, primitives)
    return _with_fewer_points(geometry, points) if points else geometry


def _with_fewer_points(geometry: Geometry, points: Column) -> Geometry:
    keys = [key for key in geometry.columns if key[0] is Owner.POINT]
    count, columns = compact(points, [geometry.columns[key] for key in keys])
    kept = dict(zip(keys, columns, strict=True))
    return replace(geometry, counts=geometry.counts | {Owner.POINT: count}, columns=geometry.columns | kept)


def _with_fewer_vertices(
    geometry: Geometry, points: Column | None, vertices: Column | None, primitives: Column | None
) -> Geometry:
    mesh, owners = geometry.topology, vertex_primitives(geometry.topology)

    def stays(vertex: Value) -> Value:
        flag = ir.lift(1)
        for flags, at in ((vertices, vertex), (points, mesh.points[vertex]), (primitives, owners[vertex])):
            flag = flag & flags[at] if flags else flag
        return flag

    flags = each(mesh.points.count, stays)
    before, old_vertices = scan(flags)[0], where(flags)
    old_primitives = where(primitives) if primitives else None

    def offset(at: Value) -> Value:
        old = ir.select(at < old_primitives.count, old_primitives[at], mesh.closed.count) if old_primitives else at
        return before[mesh.offsets[old]]

    closed = take(mesh.closed, old_primitives) if old_primitives else mesh.closed
    corners = take(mesh.points, old_vertices)
    topology = Topology(each(closed.count + 1, offset), take(scan(points)[0], corners) if points else corners, closed)
    return derive(geometry, vertices=old_vertices, primitives=old_primitives, topology=topology)


def keep_points(geometry: Geometry, points: Column) -> Geometry:
    """Only the flagged points, and the primitives that use no other."""
    whole = converted(geometry, points, Owner.POINT, Owner.PRIMITIVE, every=True) if geometry.has_primitives else None
    return keep(geometry, points=points, primitives=whole)


def remove_primitives(geometry: Geometry, gone: Column) -> Geometry:
    """Less some primitives, and the points that only they used."""
    used = converted(geometry, gone, Owner.PRIMITIVE, Owner.POINT)
    return without_unused_points(keep(geometry, primitives=inverted(gone)), used)


def remove_points(geometry: Geometry, gone: Column) -> Geometry:
    """Less some points and their vertices, and the primitives that this leaves with too few."""
    if not geometry.has_primitives:
        return keep(geometry, points=inverted(gone))
    lost = converted(geometry, gone, Owner.POINT, Owner.VERTEX)
    return keep(geometry, points=inverted(gone), primitives=_with_enough(geometry, inverted(lost)))


def without_unused_points(geometry: Geometry, among: Column | None = None) -> Geometry:
    """Less the points, of some or of all, that no vertex uses."""
    used = marked(geometry.topology.points, geometry.count())
    kept = each(used.count, lambda at: used[at] | among[at] ^ 1) if among else used
    return with_used_points(geometry, kept)


def with_used_points(geometry: Geometry, kept: Column) -> Geometry:
    """Only the flagged points, among which are all that any vertex uses."""
    fewer = _with_fewer_points(geometry, kept)
    if not (mesh := geometry.primitives):
        return fewer
    points = when(fewer.count().equals(kept.count), lambda: mesh.points, lambda: take(scan(kept)[0], mesh.points))
    return replace(fewer, primitives=mesh._replace(points=points))


def without_orphans(old: Geometry, made: Geometry) -> Geometry:
    """Less the unused points of a geometry that begins with another's, but for those that were unused there."""
    used = marked(old.topology.points, old.count())
    return without_unused_points(made, each(made.count(), lambda at: (used[at] > 0) | (at >= old.count())))


def without_repeats(geometry: Geometry) -> tuple[Geometry, Column]:
    """Less each polygon's vertex on the next one's point, and those left with too few; and flags for their points."""
    mesh, after = geometry.topology, vertices_after(geometry.topology)

    def stays(at: Value) -> Value:
        is_other = ~geometry.is_of(POLYGONS, vertex_primitives(mesh)[at])
        return is_other | (after[at] < 0) | ir.ne(mesh.points[at], mesh.points[after[at]])

    differs = each(after.count, stays)
    whole = _with_enough(geometry, differs)
    orphans = converted(geometry, inverted(whole), Owner.PRIMITIVE, Owner.POINT)
    return keep(geometry, vertices=differs, primitives=whole), orphans


def _with_enough(geometry: Geometry, vertices: Column) -> Column:
    """Flags for the primitives that keep all their vertices, or else three if closed and two if open."""
    mesh, (before, _) = geometry.topology, scan(vertices)

    def is_enough(at: Value) -> Value:
        first, end = mesh.offsets[at], mesh.offsets[at + 1]
        return before[end] - before[first] >= ir.minimum(2 + mesh.closed[at], end - first)

    return each(mesh.closed.count, is_enough)


def only_points(geometry: Geometry) -> Geometry:
    """Less all primitives and volumes, and their attributes."""
    gone = [key for key in geometry.attributes if key[0] in (Owner.VERTEX, Owner.PRIMITIVE)]
    return replace(geometry.without(gone).with_topology(None), volumes={}, is_only_volumes=False)
