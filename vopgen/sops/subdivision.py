"""Subdivide and Crease."""

from vopgen import ir
from vopgen.algorithms.attributes import assign, found, with_group
from vopgen.algorithms.connectivity import hedge_ends, hedge_rings, point_vertices
from vopgen.algorithms.conversion import warn_of_passing_over
from vopgen.algorithms.normals import with_fresh_normals
from vopgen.algorithms.removal import remove_primitives
from vopgen.algorithms.selection import both, converted, is_chosen, select
from vopgen.algorithms.splitting import split_points
from vopgen.algorithms.subdivision import CHOSEN, CORNERS, CREASES, Rules, on_limit, subdivided
from vopgen.algorithms.triangles import triangulated
from vopgen.errors import Error
from vopgen.geometry import group_key
from vopgen.geometry.primitives import PLACED, POLYGONS
from vopgen.ir import Value
from vopgen.program import Column, Geometry, counted, each, filled, repeat, scan
from vopgen.tracing import Fixed, FixedMenu, Float, Group, Int, Menu, Name, Parms, Toggle, optional, sop
from vopgen.types import Owner, Type

_SCHEMES = {"osdloop": "loop", "osdbilinear": "bilinear"}
_HOLES = (Owner.PRIMITIVE, "is hole")
_MOST_LEVELS = 30  # at which one edge has become a billion


def _is_own(parms: Parms) -> bool:
    return parms.algorithm in ("houdini", "mantra")


def _has_cracks(parms: Parms) -> bool:
    return _is_own(parms) and bool(parms.subdivide)


@sop(
    "subdivide",
    inputs=(1, 2),
    parms={
        "subdivide": Group(),
        "creases": Group(),
        "algorithm": Menu("houdini mantra osdcc osdloop osdbilinear", "osdcc"),
        "iterations": Int(1, 0, _MOST_LEVELS),
        **optional("overridecrease", "creaseweight", Float(0.0, 0.0)),
        **optional("outputcrease", "outcreasegroup", Name("creases")),
        "closeholes": Fixed("pull", _has_cracks),
        "surroundpoly": Fixed("edges", _has_cracks),
        "bias": Fixed(1.0, _has_cracks),
        "updatenmls": Toggle(True),
        "smoothvertex": Toggle(True),
        "linearcreases": Fixed(False, _is_own),
        "buildpolysoups": Fixed(False),
        "indepcurves": Toggle(),
        "removeholes": Toggle(True),
        "vtxboundary": Menu("none edge corner", "corner"),
        "fvarlinear": Menu("none corner1 corner2 propagate boundaries bilinear", "corner1", "none"),
        "creasemethod": FixedMenu("uniform chaikin", without="chaikin"),
        "trianglesubd": FixedMenu("catclark smooth", without="smooth"),
        "interpolateboundary": Fixed("corner", lambda parms: not _is_own(parms)),
        "vertexinterpolateboundary": Fixed("corner", lambda parms: not _is_own(parms)),
        "mantrastyle": Fixed(False),
    },
    ignored="consisttopology",
    order="unconfirmed",
    examples=[
        {"algorithm": "houdini", "subdivide": "0-2", "overridecrease": 1, "creaseweight": 1.5, "outputcrease": 1},
        {"vtxboundary": "none"},
    ],
    takes=POLYGONS | PLACED,
)
def subdivide(parms: Parms, geometry: Geometry, creases: Geometry | None) -> Geometry:
    """Subdivides polygons and curves. Vertex attributes are linear along their seams, and smooth elsewhere."""
    if not geometry.has_primitives:
        return geometry
    if overrides := [name for name in geometry.names(Owner.DETAIL) if name.startswith("osd_")]:
        raise Error(f"the detail attribute {overrides[0]!r} is not supported; set the parm instead")
    is_own, chosen = _is_own(parms), select(geometry, parms.subdivide, Owner.PRIMITIVE)
    warn_of_passing_over(geometry, chosen)
    rules = Rules(
        _SCHEMES.get(parms.algorithm, "catmull-clark"),
        pins_corners=not is_own and parms.vtxboundary == "corner",
        smooths_vertices=parms.smoothvertex if is_own else parms.fvarlinear != "bilinear",
    )
    pins = not is_own and geometry.type_of(Owner.POINT, "cornerweight") is Type.FLOAT
    notes = {
        CHOSEN: chosen,
        CREASES: _sharpness(parms, geometry, creases),
        CORNERS: geometry.column(Owner.POINT, "cornerweight") if pins else None,
        _HOLES: None if is_own else _holes(parms, geometry, chosen),
    }
    geometry = geometry.without([(Owner.VERTEX, "creaseweight"), (Owner.PRIMITIVE, "creaseweight")])
    for key, column in notes.items():
        geometry = geometry.with_column(*key, column) if column else geometry
    if parms.indepcurves:
        closed = geometry.topology.closed
        curves = both(chosen, each(closed.count, lambda at: ir.eq(closed[at], 0)))
        geometry = split_points(geometry, None, converted(geometry, curves, Owner.PRIMITIVE, Owner.VERTEX))
    if rules.scheme == "loop":
        geometry = triangulated(geometry, chosen)
    _check_size(geometry, parms)
    for _ in range(
        parms.known("iterations")
    ):  # written out, so that a mesh which only moves keeps each level's topology
        geometry = subdivided(geometry, rules)
    if parms.algorithm == "mantra":
        geometry = on_limit(geometry, rules)
    if notes[_HOLES]:
        geometry = remove_primitives(geometry, geometry.columns[_HOLES])
    if (left := geometry.columns.get(CREASES)) and parms.outcreasegroup:
        flags = converted(geometry, each(left.count, lambda at: left[at] > 0.0), Owner.VERTEX, Owner.EDGE)
        geometry = with_group(
            assign(geometry, Owner.VERTEX, "creaseweight", left), Owner.EDGE, parms.outcreasegroup, flags
        )
    geometry = geometry.without(notes)
    return with_fresh_normals(geometry) if geometry.column(Owner.POINT, "N") and parms.updatenmls else geometry


def _check_size(geometry: Geometry, parms: Parms) -> None:
    """Before the first level, since those that stay within the limit would take long."""
    mesh, chosen = geometry.topology, geometry.columns.get(CHOSEN)

    def size(at: Value) -> Value:
        sides = mesh.offsets[at + 1] - mesh.offsets[at]
        return ir.select(is_chosen(chosen, at) & (sides > 2), sides * mesh.closed[at], 0)

    repeat(parms.iterations, scan(each(mesh.closed.count, size))[1], lambda _, count: counted(count * 4, "vertices"))


def _holes(parms: Parms, geometry: Geometry, chosen: Column | None) -> Column | None:
    holes = geometry.columns.get(group_key(Owner.PRIMITIVE, "subdivision_hole"))
    if parms.vtxboundary == "none":
        uses = hedge_rings(geometry.topology)[2]
        rim = converted(geometry, each(uses.count, lambda at: ir.eq(uses[at], 1)), Owner.EDGE, Owner.POINT)
        outer, named = both(geometry.topology.closed, converted(geometry, rim, Owner.POINT, Owner.PRIMITIVE)), holes
        holes = each(outer.count, lambda at: outer[at] | named[at]) if named else outer
    return both(chosen, holes) if holes and parms.removeholes else None


def _sharpness(parms: Parms, geometry: Geometry, creases: Geometry | None) -> Column | None:
    """For each half-edge. A second input's edges go by their points' numbers."""
    source = creases or geometry
    if parms.creaseweight is not None:
        weights: Column | None = filled(source.count(Owner.VERTEX), parms.creaseweight)
    else:
        weights = found(source, Owner.VERTEX, "creaseweight", [Owner.PRIMITIVE])
    if not weights or weights.type is not Type.FLOAT or weights.form.items:
        return None
    if not creases:
        return weights
    chosen, mesh = select(creases, parms.creases, Owner.VERTEX), geometry.topology
    uses, ends = point_vertices(creases.topology, creases.count()), hedge_ends(creases.topology)[1]
    own_ends = hedge_ends(mesh)[1]

    def greatest(at: Value) -> Value:
        def between(a: Value, b: Value, most: Value) -> Value:
            def visit(hedge: Value, most: Value) -> list[Value]:
                is_more = ir.eq(ends[hedge], b) & is_chosen(chosen, hedge) & (weights[hedge] > most)
                return [ir.select(is_more & (b >= 0), weights[hedge], most)]

            return uses.fold(ir.select(a >= 0, a, -2), [most], visit)[0]

        return between(mesh.points[at], own_ends[at], between(own_ends[at], mesh.points[at], ir.lift(0.0)))

    return each(mesh.points.count, greatest)


@sop(
    "crease",
    inputs=1,
    parms={
        "group": Group(),
        "op": Menu("addto set delete"),
        "crease": Float(1.0),
        "creaseattrib": Name("creaseweight"),
        "addcolor": Fixed(False),
    },
)
def crease(parms: Parms, geometry: Geometry) -> Geometry:
    """Sets how many levels of subdivision leave some edges sharp."""
    chosen, name = select(geometry, parms.group, Owner.EDGE), parms.creaseattrib
    held = geometry.typed_column(Owner.VERTEX, name, Type.FLOAT)

    def weight(at: Value) -> Value:
        if parms.op == "delete":
            return ir.lift(0.0)
        return held[at] + parms.crease if held and parms.op == "addto" else ir.lift(parms.crease)

    return assign(geometry, Owner.VERTEX, name, weight, chosen)
