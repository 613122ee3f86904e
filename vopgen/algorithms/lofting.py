"""Stitching polygons together with triangles."""

from vopgen import ir
from vopgen.algorithms.derive import derive
from vopgen.algorithms.normals import area_vectors
from vopgen.algorithms.primitives import polygons, sides_of
from vopgen.algorithms.removal import keep
from vopgen.algorithms.runs import expand
from vopgen.ir import Value
from vopgen.library.arithmetic import cross, distance, dot, length, modulo
from vopgen.program import Column, Geometry, Scalar, Writable, each, filled, take


def lofted(
    geometry: Geometry,
    positions: Column,
    members: Column,
    tolerance: Scalar,
    wraps_u: bool | None,
    wraps_v: bool | None,
    *,
    aligns: bool,
    by_perimeter: bool,
) -> Geometry:
    """Triangles from each of some polygons to the next, over their points, less those flatter than the tolerance.

    Each strip closes if `wraps_u`, and the last polygon meets the first if `wraps_v`. None leaves that to whether the
    polygons are closed. If it `aligns` them, each starts at its nearest vertex, and runs as the one before does.
    """
    mesh = geometry.topology
    areas = area_vectors(Geometry.of(positions, mesh._replace(closed=filled(mesh.closed.count, 1))))

    def wraps(curve: Value) -> Value:
        return mesh.closed[curve] if wraps_u is None else ir.lift(int(wraps_u))

    def place(vertex: Value) -> Value:
        return positions[mesh.points[vertex]]

    def pair(at: Value) -> list[Value]:
        """Two polygons, where to start on the second, the way round it, and the number of triangles."""
        a, b = members[at], members[ir.select(at + 1 < members.count, at + 1, 0)]
        closes = wraps(a) & wraps(b)
        is_wanted = (at + 1 < members.count) | ((members.count > 2) & (closes > 0 if wraps_v is None else wraps_v))
        start, way = ir.lift(0), ir.lift(1)
        if aligns:
            ends = [[place(mesh.offsets[curve]), place(mesh.offsets[curve + 1] - 1)] for curve in (a, b)]
            straight, crossed = (distance(ends[0][0], p) + distance(ends[0][1], q) for p, q in (ends[1], ends[1][::-1]))
            way = ir.select(ir.select(closes > 0, dot(areas[a], areas[b]) < 0.0, crossed < straight), -1, 1)

            def nearer(which: Value, best: Value, least: Value) -> list[Value]:
                away = distance(place(mesh.offsets[b] + which), ends[0][0])
                return [ir.select(away < least, which, best), ir.minimum(away, least)]

            nearest = ir.repeat(sides_of(mesh, b), [0, 3e38], nearer)[0]
            start = ir.select(closes > 0, nearest, ir.select(way < 0, sides_of(mesh, b) - 1, 0))
        return [
            a,
            b,
            start,
            way,
            closes,
            ir.select(is_wanted, sides_of(mesh, a) + sides_of(mesh, b) - 2 + closes * 2, 0),
        ]

    firsts, seconds, starts, ways, closings, counts = each(members.count, pair)
    runs = expand(counts, "primitives")
    corners = Writable(filled(runs.total * 3, 0))

    def stitch(at: Value) -> None:
        a, b = firsts[at], seconds[at]

        def add(number: Value, i: Value, j: Value) -> list[Value]:
            p, next_p = (mesh.offsets[a] + modulo(i + step, sides_of(mesh, a)) for step in (0, 1))
            q, next_q = (
                mesh.offsets[b] + modulo(starts[at] + (j + step) * ways[at], sides_of(mesh, b)) for step in (0, 1)
            )
            costs = [distance(place(next_p), place(q)), distance(place(p), place(next_q))]
            if by_perimeter:
                costs = [costs[0] + distance(place(p), place(next_p)), costs[1] + distance(place(q), place(next_q))]
            has_a, has_b = (done < sides_of(mesh, curve) - 1 + closings[at] for done, curve in ((i, a), (j, b)))
            takes_a = has_a & (~has_b | (costs[0] <= costs[1]))
            for which, vertex in enumerate((p, ir.select(takes_a, next_p, next_q), q)):
                corners[(runs.offsets[at] + number) * 3 + which] = vertex
            return [i + ir.to_int(takes_a), j + ir.to_int(~takes_a)]

        ir.repeat(counts[at], [0, 0], add)

    each(members.count, stitch)
    vertices = corners.column

    def has_area(at: Value) -> Value:
        a, b, c = (place(vertices[at * 3 + which]) for which in range(3))
        return length(cross(b - a, c - a)) > ir.lift(tolerance) * distance(a, b) * distance(a, c)

    triangles = polygons(runs.total, 3, lambda at, which: mesh.points[vertices[at * 3 + which]])
    made = derive(
        geometry,
        vertices=vertices.as_long_as(triangles.points.count),
        primitives=take(firsts, runs.owners),
        topology=triangles,
    )
    return keep(made, primitives=each(runs.total, has_area))
