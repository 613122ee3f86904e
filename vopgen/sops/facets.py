"""SOPs that split points and tidy polygons."""

import functools
import operator

from vopgen import ir
from vopgen.algorithms.attributes import assign, first_touching, of_vertices
from vopgen.algorithms.clusters import leaders, welded
from vopgen.algorithms.components import patches
from vopgen.algorithms.connectivity import point_vertices, twins, vertex_primitives
from vopgen.algorithms.conversion import limited_to
from vopgen.algorithms.normals import (
    folds,
    point_normals,
    primitive_normals,
    where_any,
    with_fresh_normals,
    with_normals_changed,
)
from vopgen.algorithms.places import with_knots_reversed
from vopgen.algorithms.primitives import places_of, turned_over
from vopgen.algorithms.promotion import combined
from vopgen.algorithms.removal import keep, remove_points, remove_primitives, without_repeats, without_unused_points
from vopgen.algorithms.repair import degenerate, oriented, overlapping, without_inline_points
from vopgen.algorithms.runs import group_by
from vopgen.algorithms.selection import both, class_of, converted, flags_of, inverted, is_chosen, select
from vopgen.algorithms.splitting import cusped, fans, split_points
from vopgen.errors import Error
from vopgen.geometry import ELEMENTS, Attribute, group_key
from vopgen.geometry.primitives import OUTLINES, PLACED, POLYGONS
from vopgen.ir import Value
from vopgen.library.arithmetic import dot, normalize
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, each, take
from vopgen.sops.groups import without_empty_groups
from vopgen.tracing import (
    ANY_TYPE,
    Fixed,
    Float,
    Group,
    Int,
    Late,
    Menu,
    Parms,
    Text,
    Toggle,
    group_parms,
    optional,
    sop,
)
from vopgen.types import ATTRIBUTE_OWNERS, Owner, Type


@sop(
    "facet",
    inputs=1,
    parms={
        **group_parms("guess points prims"),
        "prenml": Toggle(),
        "unit": Toggle(),
        "unique": Toggle(),
        "cons": Menu("none points fpoints normals fnormals"),
        "dist": Float(0.001, 0.0),
        **optional("inline", "inlinedist", Float(0.001, 0.0)),
        "orientPolys": Toggle(),
        **optional("cusp", "angle", Float(20.0, 0.0, 180.0)),
        "remove": Toggle(),
        "mkplanar": Toggle(),
        "postnml": Toggle(),
        "reversenml": Toggle(),
    },
    ignored="accurate",
    order="unconfirmed",
    takes=OUTLINES | PLACED,
    examples=[{"cusp": 1, "inline": 1, "cons": "fpoints", "postnml": 1}],
)
def facet(parms: Parms, geometry: Geometry) -> Geometry:
    """Splits, joins, winds and flattens polygons, and works out point normals, in the order of its parms."""
    owner = Owner.POINT if class_of(geometry, parms.group) is Owner.POINT else Owner.PRIMITIVE
    key, flags = (owner, "is chosen"), select(geometry, parms.group, owner)
    geometry = geometry.with_column(*key, flags) if flags else geometry

    def chosen(target: Owner) -> Column | None:
        return converted(geometry, geometry.columns[key], owner, target) if flags else None

    if parms.prenml:
        geometry = _with_point_normals(geometry, chosen(Owner.POINT))
    if parms.unit:
        geometry = with_normals_changed(geometry, normalize, chosen)
    if parms.unique:
        geometry = split_points(geometry, None, chosen(Owner.VERTEX))
    if parms.cons.endswith("points"):
        geometry = welded(geometry, leaders(geometry.positions, parms.dist, chosen(Owner.POINT)))
    elif parms.cons != "none" and geometry.type_of(Owner.POINT, "N") is Type.VECTOR:
        sets = leaders(geometry.positions, parms.dist, chosen(Owner.POINT))
        means = combined(geometry.columns[Owner.POINT, "N"], group_by(sets, sets.count), "mean")
        geometry = assign(geometry, Owner.POINT, "N", take(means, sets))
    if parms.inlinedist is not None:
        geometry = without_inline_points(geometry, parms.inlinedist, chosen(Owner.VERTEX))
    if parms.orientPolys:
        geometry = oriented(geometry, chosen(Owner.PRIMITIVE))
    if parms.angle is not None:
        geometry = cusped(geometry, both(chosen(Owner.EDGE), folds(geometry, parms.angle)))
    if parms.remove:
        geometry = without_repeats(geometry)[0]
        geometry = remove_primitives(geometry, both(chosen(Owner.PRIMITIVE), degenerate(geometry)))
    if parms.mkplanar:
        geometry = _flattened(geometry, chosen(Owner.PRIMITIVE))
    if parms.postnml:
        geometry = _with_point_normals(geometry, chosen(Owner.POINT))
    if parms.reversenml:
        geometry = with_normals_changed(geometry, lambda normal: 0.0 - normal, chosen)
    return geometry.without([key])


def _with_point_normals(geometry: Geometry, within: Column | None) -> Geometry:
    normals = where_any(point_normals(geometry), geometry.column(Owner.POINT, "N"))
    return assign(geometry, Owner.POINT, "N", normals, within, Attribute.named("N", Type.VECTOR))


def _flattened(geometry: Geometry, chosen: Column | None) -> Geometry:
    """A point that several polygons share goes to the plane of each in turn."""
    normals, centres = primitive_normals(geometry), places_of(geometry, Owner.PRIMITIVE)
    uses, owners = point_vertices(geometry.topology, geometry.count()), vertex_primitives(geometry.topology)

    def onto(vertex: Value, position: Value) -> list[Value]:
        own = owners[vertex]
        flat = position - normals[own] * dot(normals[own], position - centres[own])
        return [ir.select(is_chosen(chosen, own), flat, position)]

    return assign(geometry, Owner.POINT, "P", lambda at: uses.fold(at, [geometry.positions[at]], onto)[0])


@sop(
    "edgecusp",
    inputs=1,
    parms={"group": Group(), "updatenorms": Toggle(True), "cutboundaries": Fixed(False)},
    order="unconfirmed",
    takes=POLYGONS | PLACED,
)
def edgecusp(parms: Parms, geometry: Geometry) -> Geometry:
    """Splits the points along some edges. The ends of a path stay whole, unless they lie on a border."""
    geometry = cusped(geometry, flags_of(geometry, parms.group, Owner.EDGE))
    return with_fresh_normals(geometry) if geometry.column(Owner.POINT, "N") and parms.updatenorms else geometry


_BY_VALUE = {"tol": Float(0.001, 0.0), "promote": Toggle()}


@sop(
    "splitpoints",
    inputs=1,
    parms={**group_parms("guess vertices points prims"), **optional("useattrib", "attribname", Text("N")), **_BY_VALUE},
    order="unconfirmed",
    takes=ANY_TYPE,
    examples=[{"attribname": "heat uv", "useattrib": 1, "promote": 1}],
)
def splitpoints(parms: Parms, geometry: Geometry) -> Geometry:
    """Gives vertices points of their own: all, or where attributes or groups of vertices or primitives differ."""
    owner = class_of(geometry, parms.group, Owner.POINT)
    chosen = select(geometry, parms.group, owner)
    chosen = chosen and converted(geometry, chosen, owner, Owner.VERTEX)
    if parms.attribname is None:
        return split_points(geometry, None, chosen)
    return _split_by_value(parms, geometry, [Owner.VERTEX, Owner.PRIMITIVE], chosen, promotes=parms.promote)


@sop(
    "vertexsplit",
    inputs=1,
    parms={"group": Group(), "attribname": Text("N"), **_BY_VALUE},
    order="unconfirmed",
    takes=ANY_TYPE,
    examples=[{"attribname": "uv"}],
)
def vertexsplit(parms: Parms, geometry: Geometry) -> Geometry:
    """Splits the points at which a vertex attribute differs."""
    return _split_by_value(parms, geometry, [Owner.VERTEX], _of_points(parms, geometry), promotes=parms.promote)


@sop(
    "primitivesplit",
    inputs=1,
    parms={"group": Group(), "attribname": Text("name"), "tol": _BY_VALUE["tol"]},
    order="unconfirmed",
    takes=ANY_TYPE,
    examples=[{"attribname": "heat"}],
)
def primitivesplit(parms: Parms, geometry: Geometry) -> Geometry:
    """Splits the points at which a primitive attribute differs."""
    return _split_by_value(parms, geometry, [Owner.PRIMITIVE], _of_points(parms, geometry), promotes=False)


def _of_points(parms: Parms, geometry: Geometry) -> Column | None:
    chosen = select(geometry, parms.group, Owner.POINT)
    return chosen and take(chosen, geometry.topology.points)


def _split_by_value(
    parms: Parms, geometry: Geometry, owners: list[Owner], chosen: Column | None, *, promotes: bool
) -> Geometry:
    pattern, mesh = parms.attribname, geometry.topology
    keys = [(owner, name) for owner in owners for name in matching(pattern, geometry.names(owner))]
    groups = [group_key(owner, name) for owner in owners for name in matching(pattern, geometry.groups(owner))]
    if arrays := [name for owner, name in keys if not geometry.type_of(owner, name)]:
        raise Error(f"splitting by the array attribute {arrays[0]!r} is not supported")
    if not keys + groups:
        parms.warn(f"parm attribname: nothing fits {pattern!r}")
        return geometry
    values = [take(geometry.columns[key], of_vertices(geometry, key[0])) for key in keys + groups]
    uses = point_vertices(mesh, geometry.count())

    def leader(at: Value) -> Value:
        def are_alike(column: Column, other: Value) -> Value:
            if not column.type.is_floating:
                return ir.eq(column[at], column[other])
            gaps = ir.components(ir.absolute(column[at] - column[other]))
            return functools.reduce(ir.maximum, gaps) <= ir.lift(parms.tol)

        def visit(other: Value, best: Value) -> list[Value]:
            is_alike = functools.reduce(operator.and_, (are_alike(column, other) for column in values))
            return [ir.select(is_alike & is_chosen(chosen, other), ir.minimum(best, other), best)]

        return uses.fold(mesh.points[at], [at], visit)[0]

    alike = each(mesh.points.count, leader)
    roots = each(alike.count, lambda at: ir.loop([at], lambda now: alike[now] < now, lambda now: [alike[now]])[0])
    geometry = split_points(geometry, roots, chosen)
    for owner, name in keys if promotes else ():
        attribute = geometry.attributes[owner, name]
        column = take(geometry.columns[owner, name], first_touching(geometry, owner, Owner.POINT), attribute.default)
        geometry = assign(geometry.without([(owner, name)]), Owner.POINT, name, column, None, attribute)
    return geometry


@sop(
    "clean",
    inputs=1,
    parms={
        **optional("fusepts", "fusedist", Float(0.001, 0.0)),
        **optional("deldegengeo", "degentol", Float(0.001, 0.0, formerly=0.0), True),
        "removeunusedgrp": Toggle(True, formerly=False),
        "orientpoly": Toggle(),
        "reversewinding": Toggle(),
        "fixoverlap": Toggle(),
        "deleteoverlap": Toggle(True),
        "delunusedpts": Toggle(True),
        **optional("dodelattribs", "delattribs", Text("*")),
        **optional("dodelgroups", "delgroups", Text("*")),
        "delnans": Toggle(True),
        "make_manifold": Toggle(),
        **optional("delete_small", "prim_count", Int(3, 0), True),
    },
    order="confirmed",
    takes=ANY_TYPE,
    examples=[{"fixoverlap": 1, "deldegengeo": 0}, {"make_manifold": 1}],
)
def clean(parms: Parms, geometry: Geometry) -> Geometry | Late:
    """Mends and removes what is faulty or unwanted."""
    if parms.delnans:
        positions = geometry.positions
        geometry = remove_points(geometry, each(positions.count, lambda at: ir.ne(positions[at], positions[at])))
    if parms.fusedist is not None:
        geometry = welded(geometry, leaders(geometry.positions, parms.fusedist))
        geometry = without_repeats(geometry)[0] if geometry.has_primitives else geometry
    if geometry.has_primitives:
        geometry = _with_polygons_cleaned(parms, geometry)
    if parms.delunusedpts:
        geometry = without_unused_points(geometry)
    names = [
        (owner, name) for owner in ATTRIBUTE_OWNERS for name in matching(parms.delattribs or "", geometry.names(owner))
    ]
    for owner in (*ELEMENTS, Owner.EDGE):
        names += [group_key(owner, name) for name in matching(parms.delgroups or "", geometry.groups(owner))]
    return without_empty_groups(geometry.without(names)) if parms.removeunusedgrp else geometry.without(names)


def _with_polygons_cleaned(parms: Parms, geometry: Geometry) -> Geometry:
    if parms.degentol is not None:
        geometry = remove_primitives(geometry, degenerate(geometry, parms.degentol))
    if parms.fixoverlap:
        geometry = keep(geometry, primitives=inverted(overlapping(geometry, spares_first=not parms.deleteoverlap)))
    if parms.orientpoly:
        geometry = oriented(geometry)
    if parms.reversewinding:
        geometry = limited_to(geometry, OUTLINES | PLACED)
        geometry = with_knots_reversed(turned_over(geometry), None)
    if parms.make_manifold:
        faces = both(geometry.topology.closed, geometry.of_types(POLYGONS))
        geometry = split_points(geometry, fans(geometry.topology), take(faces, vertex_primitives(geometry.topology)))
        if parms.prim_count is not None:
            ranks, sets, _ = patches(geometry.topology, twins(geometry.topology))
            small = each(ranks.count, lambda at: (faces[at] > 0) & (sets.length(ranks[at]) <= parms.prim_count))
            geometry = remove_primitives(geometry, small)
    return geometry
