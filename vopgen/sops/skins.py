"""Skin and PolyLoft."""

from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.attributes import require_as_many_points, with_group
from vopgen.algorithms.derive import derive
from vopgen.algorithms.merging import merge
from vopgen.algorithms.normals import area_vectors
from vopgen.algorithms.primitives import SURFACES, having_sides, polygons, sides_of
from vopgen.algorithms.removal import keep, without_repeats
from vopgen.algorithms.runs import any_of, expand, marked, reduce, where
from vopgen.algorithms.selection import inverted, select
from vopgen.algorithms.sheets import Sheets
from vopgen.errors import Error
from vopgen.geometry.intrinsics import HIGHEST_ORDER
from vopgen.geometry.primitives import ANY_TYPE, OUTLINES, POLYGONS, PrimType
from vopgen.ir import Value
from vopgen.library.arithmetic import cross, distance, dot, length, modulo
from vopgen.program import Column, Geometry, Writable, each, filled, require, take
from vopgen.sops.cuts import in_sets, set_parms
from vopgen.sops.sheets import Joining
from vopgen.tracing import Fixed, Float, Group, Int, Menu, Name, Parms, Tabs, Toggle, optional, sop
from vopgen.types import Owner

_WRAPS = "nonewv wv ifprimwv"


def _faces_in(parms: Parms, geometry: Geometry, name: str) -> Column:
    group, mesh = select(geometry, parms[name], Owner.PRIMITIVE), geometry.topology
    return having_sides(mesh, group, least=1)


def _in_place_of(parms: Parms, geometry: Geometry, used: Column, made: Geometry) -> Geometry:
    rest = geometry if parms.prim else keep(geometry, primitives=inverted(used))
    return merge([rest, replace(made, volumes={})], shares_points=True)


@sop(
    "skin",
    inputs=(1, 2),
    parms={
        "uprims": Group(),
        "surftype": Menu(SURFACES, "quads"),
        "keepshape": Toggle(),
        "closev": Menu(_WRAPS),
        "force": Fixed(False),
        "orderv": Int(4, 2, HIGHEST_ORDER),
        **set_parms("skinops"),
        "prim": Toggle(),
        "polys": Toggle(True),
    },
    ignored="vprims",
    order="unconfirmed",
    takes=OUTLINES,
)
def skin(parms: Parms, geometry: Geometry, across: Geometry | None) -> Geometry:
    """A surface across curves, over their own points. Where their counts differ, some faces are triangles."""
    if across:
        raise Error("skinning with a second input is not supported")
    if not geometry.has_primitives:
        return geometry
    mesh, sets = geometry.topology, in_sets(parms, "skinops", _faces_in(parms, geometry, "uprims"))
    sides = each(sets.items.count, lambda at: sides_of(mesh, sets.items[at]))
    columns = reduce(sides, ir.maximum, sets.offsets)

    def shape(at: Value) -> list[Value]:
        closed = mesh.closed[sets.first(at)]
        wraps = closed if parms.closev == "ifprimwv" else int(parms.closev == "wv")
        return [ir.select(sets.length(at) > 1, sets.length(at), 0), ir.lift(wraps), closed, sets.first(at)]

    rows, row_wraps, column_wraps, firsts = each(columns.count, shape)
    sheets = Sheets.of(rows, columns, row_wraps, column_wraps)
    curves = each(
        sheets.rows.total, lambda at: sets.items[sets.offsets[sheets.rows.owners[at]] + sheets.rows.place(at)[1]]
    )
    joining = Joining.of(parms.surftype, "auto" if parms.polys else "any", geometry)
    if joining.splines:
        is_odd = each(curves.count, lambda at: ir.ne(sides_of(mesh, curves[at]), columns[sheets.rows.owners[at]]))
        require(
            ~any_of(is_odd) & (not parms.keepshape),
            "splines can be skinned only with as many vertices each, and without `keepshape`",
        )

    def vertex(point: Value) -> Value:
        line, column = sheets.points.place(point)
        curve, sheet = curves[line], sheets.rows.owners[line]
        own, most = sides_of(mesh, curve) - 1 + column_wraps[sheet], sheets.cells(1, sheet)
        nearest = ir.to_int(ir.to_float(column) * ir.to_float(own) / ir.to_float(ir.maximum(most, 1)) + 0.5)
        return mesh.offsets[curve] + ir.select(ir.eq(own, most), column, modulo(nearest, sides_of(mesh, curve)))

    faces = joining.faces(sheets)
    vertices = take(each(sheets.points.total, vertex), faces.mesh.points)
    topology = faces.mesh._replace(points=take(mesh.points, vertices))
    made = derive(
        geometry.without_types(ANY_TYPE - POLYGONS),
        vertices=vertices,
        primitives=take(firsts, faces.sheets),
        topology=topology,
    )
    order = parms.orderv if PrimType.NURBS_CURVE in joining.splines else 2
    made = joining.typed(made, sheets, faces, (geometry, firsts), order, keeps_meshes=not parms.polys)
    return _in_place_of(
        parms, geometry, marked(curves, mesh.closed.count), made if joining.is_mesh else without_repeats(made)[0]
    )


@sop(
    "polyloft",
    inputs=(1, 2),
    parms={
        "proximity": Toggle(True),
        "consolidate": Fixed(False),
        "minimize": Menu("point2 point3"),
        "closeu": Menu(_WRAPS.replace("v", "u"), "ifprimwu"),
        "closev": Menu(_WRAPS),
        "coltol": Float(1.05e-5, 0.0),
        **optional("creategroup", "polygroup", Name("loftgroup")),
        "stdswitcher": Tabs("faces points", without="points"),
        "group": Group(),
        "prim": Toggle(),
    },
    ignored="dist pointgroup?",
    order="unconfirmed",
)
def polyloft(parms: Parms, geometry: Geometry, rest: Geometry | None) -> Geometry:
    """Triangles from each polygon to the next, along the shorter diagonal as the points lie in any second input."""
    mesh, how = geometry.topology, parms.stdswitcher and parms.closeu
    if rest:
        require_as_many_points(geometry, rest)
    geometry = geometry.with_topology(mesh)
    positions = rest.positions if rest else geometry.positions
    members = where(_faces_in(parms, geometry, "group"))
    areas = area_vectors(Geometry.of(positions, mesh._replace(closed=filled(mesh.closed.count, 1))))

    def wraps(curve: Value) -> Value:
        return mesh.closed[curve] if how == "ifprimwu" else ir.lift(int(how == "wu"))

    def place(vertex: Value) -> Value:
        return positions[mesh.points[vertex]]

    def pair(at: Value) -> list[Value]:
        """Two polygons, where to start on the second, the way round it, and the number of triangles."""
        a, b = members[at], members[ir.select(at + 1 < members.count, at + 1, 0)]
        closes = wraps(a) & wraps(b)
        is_wanted = (at + 1 < members.count) | (
            (members.count > 2) & (closes > 0 if parms.closev == "ifprimwv" else parms.closev == "wv")
        )
        start, way = ir.lift(0), ir.lift(1)
        if parms.proximity:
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
            if parms.minimize == "point3":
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
        return length(cross(b - a, c - a)) > ir.lift(parms.coltol) * distance(a, b) * distance(a, c)

    triangles = polygons(runs.total, 3, lambda at, which: mesh.points[vertices[at * 3 + which]])
    made = derive(
        geometry,
        vertices=vertices.as_long_as(triangles.points.count),
        primitives=take(firsts, runs.owners),
        topology=triangles,
    )
    made = with_group(made, Owner.PRIMITIVE, parms.polygroup, filled(runs.total, 1)) if parms.polygroup else made
    return _in_place_of(
        parms, geometry, marked(members, mesh.closed.count), keep(made, primitives=each(runs.total, has_area))
    )
