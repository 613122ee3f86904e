"""Normals of polygons, which are clockwise seen from the front. An open curve has none."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import assign, found
from vopgen.algorithms.connectivity import (
    point_vertices,
    topology_tables,
    twins,
    vertex_primitives,
    vertices_after,
    vertices_before,
)
from vopgen.algorithms.selection import both, converted, inverted
from vopgen.ir import Operand, Value
from vopgen.library.arithmetic import cross, dot, length, normalize
from vopgen.library.trigonometry import atan2, sincos_degrees
from vopgen.program import Column, Geometry, each, take
from vopgen.types import Owner, Type

WEIGHTS = ("equal", "angle", "area")  # of the polygons round a point
_CUSP_MARGIN = 1.001  # Houdini splits a normal only where the turn exceeds the cusp angle by about this factor


def area_vectors(geometry: Geometry) -> Column:
    """For each primitive, its normal times twice its area."""
    count = geometry.count(Owner.PRIMITIVE)
    return each(count, lambda at: topology_tables(geometry).area_vector(geometry.positions.table, at))


def primitive_normals(geometry: Geometry) -> Column:
    areas = area_vectors(geometry)
    return each(areas.count, lambda at: normalize(areas[at]))


def corner_angles(geometry: Geometry) -> Column:
    """For each vertex of a polygon, in radians."""
    mesh, positions = geometry.topology, geometry.positions
    neighbours = vertices_before(mesh), vertices_after(mesh)

    def angle(vertex: Value) -> Value:
        own = positions[mesh.points[vertex]]
        back, ahead = (normalize(positions[mesh.points[other[vertex]]] - own) for other in neighbours)
        return atan2(length(cross(back, ahead)), dot(back, ahead))

    return each(mesh.points.count, angle)


def _shares(geometry: Geometry, weights: str, normals: Column) -> Column:
    """For each vertex, its polygon's normal, weighted."""
    owners = vertex_primitives(geometry.topology)
    if weights != "angle":
        return take(area_vectors(geometry) if weights == "area" else normals, owners)
    angles = corner_angles(geometry)
    return each(owners.count, lambda vertex: normals[owners[vertex]] * angles[vertex])


def point_normals(geometry: Geometry, weights: str = "angle") -> Column:
    shares = _shares(geometry, weights, primitive_normals(geometry))
    uses = point_vertices(geometry.topology, geometry.count())

    def normal(point: Value) -> Value:
        return normalize(*uses.fold(point, [ir.zero(Type.VECTOR)], lambda vertex, total: [total + shares[vertex]]))

    return each(geometry.count(), normal)


def vertex_normals(
    geometry: Geometry, cusp_angle: Operand = 60.0, weights: str = "angle", patches: Column | None = None
) -> Column:
    """Polygons share a normal unless they turn by more than an angle in degrees, or lie in different `patches`."""
    mesh, faces = geometry.topology, primitive_normals(geometry)
    shares = _shares(geometry, weights, faces)
    uses, owners = point_vertices(mesh, geometry.count()), vertex_primitives(mesh)

    def normal(vertex: Value) -> Value:
        least = sincos_degrees(ir.minimum(ir.lift(cusp_angle) * _CUSP_MARGIN, 180.0))[1] - 1e-6
        own = faces[owners[vertex]]

        def add(other: Value, total: Value) -> list[Value]:
            is_smooth = dot(own, faces[owners[other]]) >= least
            is_smooth &= ir.eq(patches[owners[other]], patches[owners[vertex]]) if patches else True
            return [total + ir.select(is_smooth, shares[other], 0.0)]

        return normalize(*uses.fold(mesh.points[vertex], [ir.zero(Type.VECTOR)], add))

    return each(mesh.points.count, normal)


def _of_any_surface(geometry: Geometry) -> Column:
    from vopgen.algorithms.conversion import faceted  # which needs much that needs this module

    return point_normals(faceted(geometry))


def folds(geometry: Geometry, angle: Operand) -> Column:
    """Flags for the half-edges at which the surface turns by more than an angle in degrees."""
    normals, owners, across = (
        primitive_normals(geometry),
        vertex_primitives(geometry.topology),
        twins(geometry.topology),
    )

    def is_fold(at: Value) -> Value:
        agreement = dot(normals[owners[at]], normals[owners[across[at]]])
        return (across[at] >= 0) & (agreement < sincos_degrees(ir.lift(angle))[1] - 1e-6)

    return each(across.count, is_fold)


def normals_of(geometry: Geometry, owner: Owner) -> Column:
    """`N` as a class sees it; or without one, what the polygons give. A primitive does not go by its points' `N`."""
    held = found(geometry, owner, "N", () if owner is Owner.PRIMITIVE else (Owner.POINT,))
    if held and held.type is Type.VECTOR and not held.form.items:
        return held
    if owner is Owner.VERTEX:
        return vertex_normals(geometry)
    return primitive_normals(geometry) if owner is Owner.PRIMITIVE else _of_any_surface(geometry)


def where_any(normals: Column, otherwise: Column | None) -> Column:
    """With others in place of those that are zero."""
    if not otherwise or otherwise.form != normals.form:
        return normals
    return each(normals.count, lambda at: ir.select(ir.eq(normals[at], 0.0), otherwise[at], normals[at]))


def with_fresh_normals(geometry: Geometry, primitives: Column | None = None) -> Geometry:
    """With `N` worked out again, if the points or vertices have it, at the points of some primitives or of all."""
    if not geometry.has_primitives:
        return geometry
    points = primitives and converted(geometry, primitives, Owner.PRIMITIVE, Owner.POINT)
    for owner in (Owner.POINT, Owner.VERTEX):
        if geometry.type_of(owner, "N") is Type.VECTOR:
            normals = _of_any_surface(geometry) if owner is Owner.POINT else vertex_normals(geometry)
            within = points and converted(geometry, points, Owner.POINT, owner)
            geometry = assign(geometry, owner, "N", where_any(normals, geometry.column(owner, "N")), within)
    return geometry


def with_affected_normals(geometry: Geometry, points: Column | None) -> Geometry:
    """With fresh normals where primitives have both points that have moved and others."""
    if not points:
        return geometry
    touched, whole = (converted(geometry, points, Owner.POINT, Owner.PRIMITIVE, every=each) for each in (False, True))
    return with_fresh_normals(geometry, both(touched, inverted(whole)))


def with_normals_changed(
    geometry: Geometry, change: Callable[[Value], Value], chosen: Callable[[Owner], Column | None]
) -> Geometry:
    """Those that it has. `chosen` gives the flags for their class."""
    owner = Owner.VERTEX if geometry.column(Owner.VERTEX, "N") else Owner.POINT
    if geometry.type_of(owner, "N") is not Type.VECTOR:
        return geometry
    normals = geometry.columns[owner, "N"]
    return assign(
        geometry, owner, "N", each(normals.count, lambda at: change(normals[at]), like=normals), chosen(owner)
    )
