"""Skin and PolyLoft."""

from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.attributes import require_as_many_points, with_group
from vopgen.algorithms.derive import derive
from vopgen.algorithms.lofting import lofted
from vopgen.algorithms.merging import merge
from vopgen.algorithms.primitives import SURFACES, having_sides, sides_of
from vopgen.algorithms.removal import keep, without_repeats
from vopgen.algorithms.runs import any_of, marked, reduce, where
from vopgen.algorithms.selection import inverted, select
from vopgen.algorithms.sheets import Sheets
from vopgen.algorithms.sweeping import Joining
from vopgen.errors import Error
from vopgen.geometry.intrinsics import HIGHEST_ORDER
from vopgen.geometry.primitives import ANY_TYPE, OUTLINES, POLYGONS, PrimType
from vopgen.ir import Value
from vopgen.library.arithmetic import modulo
from vopgen.program import Column, Geometry, each, filled, require, take
from vopgen.sops.cuts import in_sets, set_parms
from vopgen.tracing import Fixed, Float, Group, Int, Menu, Name, Parms, Tabs, Toggle, optional, sop
from vopgen.types import Owner

_WRAPS = "nonewv wv ifprimwv"
_CLOSES = {"nonewu": False, "nonewv": False, "wu": True, "wv": True}  # or else as the polygons do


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
    if rest:
        require_as_many_points(geometry, rest)
    geometry, _ = geometry.with_topology(geometry.topology), parms.stdswitcher
    members = where(_faces_in(parms, geometry, "group"))
    wraps = _CLOSES.get(parms.closeu), _CLOSES.get(parms.closev)
    options = {"aligns": parms.proximity, "by_perimeter": parms.minimize == "point3"}
    made = lofted(geometry, (rest or geometry).positions, members, parms.coltol, *wraps, **options)
    if parms.polygroup:
        made = with_group(made, Owner.PRIMITIVE, parms.polygroup, filled(made.count(Owner.PRIMITIVE), 1))
    return _in_place_of(parms, geometry, marked(members, geometry.count(Owner.PRIMITIVE)), made)
