"""Extruding faces: which corners move together, which way, and the sides that join them to where they were."""

from collections.abc import Callable
from dataclasses import dataclass

from vopgen import ir
from vopgen.algorithms.components import patches
from vopgen.algorithms.connectivity import hedge_ends, hedge_rings, vertex_primitives, vertices_after, vertices_before
from vopgen.algorithms.derive import derive
from vopgen.algorithms.normals import area_vectors, corner_angles, primitive_normals
from vopgen.algorithms.primitives import polygons, split
from vopgen.algorithms.promotion import combined
from vopgen.algorithms.runs import Lists, Ranking, group_by, marked, reduce, scattered, where
from vopgen.ir import Value
from vopgen.library import matrices
from vopgen.library.arithmetic import cross, divide, dot, length, lerp, multiply, normalize
from vopgen.program import Column, Geometry, Scalar, concat, counted, each, filled, indices, sort, take
from vopgen.types import Owner, Type

_SHORTEST = 1e-4  # what an edge is left with, where insetting would have made it vanish
_DAMPING = 0.01  # of a corner's offset, where its faces leave it a direction to slide in


def edge_moves(geometry: Geometry, hedges: Column) -> Column:
    """For each point, the move that takes some edges one unit on: along the surface at a border, and else off it."""
    mesh, places, normals = geometry.topology, geometry.positions, primitive_normals(geometry)
    (starts, ends), (_, others, sharing), owners = hedge_ends(mesh), hedge_rings(mesh), vertex_primitives(mesh)

    def way(at: Value) -> Value:
        own, normal = hedges[at], normals[owners[hedges[at]]]
        onwards = cross(normal, places[ends[own]] - places[starts[own]])
        return normalize(ir.select(sharing[own] < 2, onwards, normal + normals[owners[others[own]]]))

    ways, touching = each(hedges.count, way), group_by(concat([take(starts, hedges), take(ends, hedges)]), places.count)
    means = combined(concat([ways, ways]), touching, "mean")
    return each(places.count, lambda at: means[at] / ir.maximum(dot(means[at], means[at]), 0.05))


def edge_sheets(geometry: Geometry, hedges: Column, rows: Scalar, ends: Column) -> Geometry:
    """Quads from some half-edges to where their points have `ends`. They have the old points, and then the new."""
    mesh, old, after = geometry.topology, geometry.count(), vertices_after(geometry.topology)
    moving = where(marked(concat([take(points, hedges) for points in hedge_ends(mesh)]), old))
    numbers = scattered(indices(moving.count), moving, old)

    def new_point(at: Value) -> list[Value]:
        row, which = split(at, moving.count)
        share = ir.to_float(row + 1) / ir.to_float(rows)
        return [moving[which], lerp(geometry.positions[moving[which]], ends[moving[which]], share)]

    def source(side: Value, which: Value) -> Value:
        hedge = hedges[side / rows]
        return ir.select(ir.eq(which, 1) | ir.eq(which, 2), hedge, after[hedge])

    def point(side: Value, which: Value) -> Value:
        own, row = mesh.points[source(side, which)], split(side, rows)[1] + (which >> 1)
        return ir.select(row < 1, own, (row - 1) * moving.count + numbers[own] + old)

    origins, positions = each(counted(moving.count * rows, "points"), new_point)
    grown = derive(geometry, points=concat([indices(old), origins]), positions=concat([geometry.positions, positions]))
    walls = polygons(counted(hedges.count * rows, "primitives"), 4, point)
    primitives = each(walls.closed.count, lambda side: vertex_primitives(mesh)[hedges[side / rows]])
    vertices = each(walls.points.count, lambda at: source(*split(at, 4)))
    return derive(grown, vertices=vertices, primitives=primitives, topology=walls)


@dataclass(frozen=True)
class Extrusion:
    """Of all a geometry's faces. A corner is a fan of vertices round a point, and becomes a point of the front."""

    faces: Geometry
    twins: Column  # of each half-edge; -1 on the rim
    corners: Ranking
    is_connected: bool = True  # or else each vertex is a corner

    @staticmethod
    def of(faces: Geometry, *, is_connected: bool) -> "Extrusion":
        mesh, count = faces.topology, faces.count(Owner.VERTEX)
        if not is_connected:
            own = Ranking(indices(count), Lists(indices(count + 1), indices(count)), count)
            return Extrusion(faces, filled(count, -1), own, is_connected=False)
        (_, others, sharing), after = hedge_rings(mesh), vertices_after(mesh)

        def across(at: Value) -> list[Value]:
            is_pair = ir.eq(sharing[at], 2) & ir.ne(mesh.points[others[at]], mesh.points[at])
            return [ir.select(is_pair, others[at], -1), ir.select(is_pair, after[others[at]], -1)]

        twins, onward = each(count, across)

        def fan(vertex: Value) -> Value:
            """The vertex at which going round the point meets the rim, or else the least."""
            now, ahead, least = ir.loop(
                [vertex, onward[vertex], vertex],
                lambda _, ahead, __: (ahead >= 0) & ir.ne(ahead, vertex),
                lambda _, ahead, least: [ahead, onward[ahead], ir.minimum(least, ahead)],
            )
            return ir.select(ahead < 0, now, least)

        fans = each(count, fan)
        leaders = where(each(count, lambda at: ir.eq(fans[at], at)))
        leaders = take(leaders, sort(take(mesh.points, leaders)))
        ranks = take(scattered(indices(leaders.count), leaders, count), fans)
        return Extrusion(faces, twins, Ranking(ranks, group_by(ranks, leaders.count), leaders.count))

    @property
    def vertices(self) -> Column:
        """One of each corner."""
        return each(self.corners.total, self.corners.sets.first) if self.is_connected else self.corners.ranks

    @property
    def points(self) -> Column:
        """The one that each corner starts from."""
        points = self.faces.topology.points
        return take(points, self.vertices) if self.is_connected else points

    @property
    def rim(self) -> Column:
        """The half-edges that get a side."""
        if not self.is_connected:
            return self.corners.ranks
        return where(each(self.twins.count, lambda at: self.twins[at] < 0))

    def fronts(self) -> tuple[Ranking, Column]:
        """The faces that move as one, and which of those sets each corner is in."""
        sets = patches(self.faces.topology, self.twins)
        return sets, take(sets.ranks, take(vertex_primitives(self.faces.topology), self.vertices))

    def frames(self) -> tuple[Column, Column]:
        """For each corner, the centre of its front's area, and that front's mean normal."""
        (sets, owners), areas, mesh = self.fronts(), area_vectors(self.faces), self.faces.topology
        middles = combined(self.faces.positions, Lists(mesh.offsets, mesh.points), "mean")
        sizes, moments = each(areas.count, lambda at: [length(areas[at]), middles[at] * length(areas[at])])
        size, moment, area = (take(combined(column, sets.sets, "sum"), owners) for column in (sizes, moments, areas))
        centres, normals = each(owners.count, lambda at: [divide(moment[at], size[at]), normalize(area[at])])
        return centres, normals

    def offsets(self) -> Column:
        """For each corner, the move that comes nearest to taking each of its faces one unit along its normal."""
        normals, owners = primitive_normals(self.faces), vertex_primitives(self.faces.topology)
        if not self.is_connected:
            return take(normals, owners)
        angles = corner_angles(self.faces)

        def add(vertex: Value, spread: Value, mean: Value, weight: Value) -> list[Value]:
            normal, angle = normals[owners[vertex]], angles[vertex] + 1e-6
            return [spread + matrices.outer_product(normal, normal) * angle, mean + normal * angle, weight + angle]

        def offset(corner: Value) -> Value:
            spread, mean, weight = self.corners.sets.fold(
                corner, [ir.zero(Type.MATRIX3), ir.zero(Type.VECTOR), 0.0], add
            )
            spread, mean = spread / weight, mean / weight
            solve, move = matrices.invert(spread + matrices.identity(Type.MATRIX3) * _DAMPING), normalize(mean)
            is_flat = dot(mean, mean) > 1.0 - 1e-6
            for _ in range(4):
                move = ir.select(is_flat, move, move + multiply(mean - multiply(move, spread), solve))
            return move

        return each(self.corners.total, offset)

    def mitres(self) -> Column:
        """For each corner, the move that takes the rim's edges there one unit inwards; zero off the rim."""
        mesh, positions, normals = self.faces.topology, self.faces.positions, primitive_normals(self.faces)
        before, after, owners = vertices_before(mesh), vertices_after(mesh), vertex_primitives(mesh)

        def inwards(hedge: Value) -> Value:
            def on_rim() -> list[Value]:
                edge = positions[mesh.points[after[hedge]]] - positions[mesh.points[hedge]]
                return [normalize(cross(edge, normals[owners[hedge]]))]

            return ir.branch(self.twins[hedge] < 0, on_rim, lambda: [ir.zero(Type.VECTOR)])[0]

        ways = each(after.count, inwards)

        def add(vertex: Value, a: Value, b: Value) -> list[Value]:
            return [a + ways[before[vertex]], b + ways[vertex]]

        def mitre(corner: Value) -> Value:
            zeros = [ir.zero(Type.VECTOR)] * 2
            a, b = self.corners.sets.fold(corner, zeros, add) if self.is_connected else add(corner, *zeros)
            return (a + b) / ir.maximum(1.0 + dot(a, b), 1e-4)

        return each(self.corners.total, mitre)

    def limits(self, places: Column, moves: Column, *, is_common: bool) -> Column:
        """For each corner, the share of its move that leaves every edge of its front's rim, or of all, some length."""
        after, ranks = vertices_after(self.faces.topology), self.corners.ranks

        def share(hedge: Value) -> Value:
            a, b = ranks[hedge], ranks[after[hedge]]
            size, loss = length(places[b] - places[a]), dot(moves[a] - moves[b], normalize(places[b] - places[a]))
            return ir.select((self.twins[hedge] < 0) & (loss > size), ir.maximum(size - _SHORTEST, 0.0) / loss, 1.0)

        shares = each(after.count, share)
        if is_common:
            return take(reduce(shares, ir.minimum), filled(places.count, 0))
        sets, owners = self.fronts()
        return take(combined(reduce(shares, ir.minimum, self.faces.topology.offsets), sets.sets, "min"), owners)

    def built(self, rows: Scalar, place: Callable[[Value, Value], Value]) -> tuple[Geometry, Geometry]:
        """The front and the sides. Both have the old points, then the front's, and then those of the rows between.

        `place(corner, share)` is where a corner has got to at some share of the way.
        """
        faces, mesh, rim, ranks = self.faces, self.faces.topology, self.rim, self.corners.ranks
        old, fronts, after, points = faces.count(), self.corners.total, vertices_after(mesh), self.points
        between = counted(rim.count * (rows - 1), "points")
        on_rim = scattered(indices(rim.count), take(ranks, rim), fronts) if self.is_connected else None

        def listed(column: Column | None, at: Value) -> Value:
            """Faces that are apart have every half-edge on the rim, and a corner for each."""
            return column[at] if column and self.is_connected else at

        def new_point(at: Value) -> list[Value]:
            edge, row = split(at - fronts, rows - 1)
            corner = ir.select(at < fronts, at, listed(ranks, listed(rim, edge)))
            return [
                points[corner],
                place(corner, ir.select(at < fronts, 1.0, ir.to_float(row + 1) / ir.to_float(rows))),
            ]

        origins, positions = each(fronts + between, new_point)
        grown = derive(faces, points=concat([indices(old), origins]), positions=concat([faces.positions, positions]))

        def source(side: Value, which: Value) -> Value:
            hedge = listed(rim, side / rows)
            return ir.select(ir.eq(which, 1) | ir.eq(which, 2), after[hedge], hedge)

        def point(side: Value, which: Value) -> Value:
            vertex, row = source(side, which), split(side, rows)[1] + (which >> 1)
            corner = listed(ranks, vertex)
            inner = old + fronts + listed(on_rim, corner) * (rows - 1) + row - 1
            return ir.select(row < 1, mesh.points[vertex], ir.select(row < rows, inner, old + corner))

        walls = polygons(counted(rim.count * rows, "primitives"), 4, point)
        primitives = each(walls.closed.count, lambda side: vertex_primitives(mesh)[listed(rim, side / rows)])
        vertices = each(walls.points.count, lambda at: source(*split(at, 4)))
        front = grown.with_topology(mesh._replace(points=each(ranks.count, lambda at: old + listed(ranks, at))))
        return front, derive(grown, vertices=vertices, primitives=primitives, topology=walls)
