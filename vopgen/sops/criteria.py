"""The tests by which Group and Delete pick elements, each with its parms."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms import grouping
from vopgen.algorithms.attributes import KEYS, NUMBERS, required
from vopgen.algorithms.conversion import as_polygons, faceted, refused
from vopgen.algorithms.edges import Edges
from vopgen.algorithms.nearest import surface_tree
from vopgen.algorithms.normals import normals_of
from vopgen.algorithms.selection import converted, flags_of, intersection, union
from vopgen.errors import Error
from vopgen.geometry.primitives import OUTLINES, PLACED
from vopgen.ir import Value
from vopgen.library import random
from vopgen.library.arithmetic import divide, dot, modulo, normalize
from vopgen.library.searches import is_inside
from vopgen.library.trigonometry import sincos_degrees
from vopgen.program import Column, Geometry, each, filled
from vopgen.tracing import (
    ANY_TYPE,
    Fixed,
    Float,
    Group,
    Int,
    Ints,
    Menu,
    Name,
    Parm,
    Parms,
    Toggle,
    Vector,
    optional,
    varying,
)
from vopgen.types import Owner, Type

NUMBERED: dict[str, Parm] = {
    "filter": Float(1.0),
    "range": Vector((0, {"expr": "$N"})),
    "select": Ints((1, 2), least=0),
}
BOX: dict[str, Parm] = {"boundtype": Menu("usebbox usebsphere"), "size": Vector((1.0,) * 3), "t": Vector()}
BOUNDS: dict[str, Parm] = BOX | {
    "boundtype": Menu("usebbox usebsphere usebobject usebvolume usebconvex", without="usebconvex"),
    "includenotwhollycontained": Toggle(),
    "iso": Float(),
    "invertvolume": Toggle(),
}
FACING: dict[str, Parm] = {"dir": Vector((0.0, 0.0, 1.0)), "angle": Float(180.0, 0.0, 180.0)}
EDGES: dict[str, Parm] = {
    "groupedges": Toggle(),
    **optional("dominedgeangle", "minedgeangle", Float(20.0)),
    **optional("domaxedgeangle", "maxedgeangle", Float(20.0)),
    "edgeanglebetweenedges": Toggle(),
    **optional("dominedgelen", "minedgelen", Float()),
    **optional("domaxedgelen", "maxedgelen", Float()),
    **optional("dodepth", "edgestep", Int(0, 0)),
    "edgeptgrp": Group("0"),
    "unshared": Toggle(),
    "boundarygroups": Fixed(False, lambda parms: parms.groupedges and parms.unshared),
}
CHANCE: dict[str, Parm] = {
    "globalseed": Float(1.0),
    **optional("useseedattrib", "seedattrib", Name("id")),
    "percent": Float(50.0),
}
_SLACK = 1e-5  # of a limit, so that rounding does not lose what lies exactly on it


def by_number(parms: Parms, geometry: Geometry, owner: Owner) -> Column:
    """By a pattern, a range or an expression. For the last two, edges go by their primitives."""
    if parms.groupop.endswith("pattern"):
        return flags_of(geometry, parms.pattern, owner)
    own = Owner.PRIMITIVE if owner is Owner.EDGE else owner
    is_range = parms.groupop.endswith("range")
    given = varying(parms, "range" if is_range else "filter", geometry, own)
    parms.picks_by_number |= is_range

    def passes(at: Value) -> Value:
        if not is_range:
            return ir.ne(given(at), 0.0)
        first, last, some, every = map(ir.to_int, [*ir.components(given(at)), *ir.components(parms.select)])
        return (at >= first) & (at <= last) & (modulo(at - first, ir.maximum(every, 1)) < some)

    return converted(geometry, each(geometry.count(own), passes), own, owner)


def by_bounds(
    parms: Parms, geometry: Geometry, owner: Owner, bounding: Geometry | None = None, *, is_partly: bool = False
) -> Column:
    kind = parms.boundtype
    if kind in ("usebobject", "usebvolume") and (not bounding or owner in (Owner.PRIMITIVE, Owner.EDGE)):
        raise Error("parm boundtype: this bound needs a second input, and a group of points or vertices")
    tree = surface_tree(as_polygons(bounding))[0] if bounding and kind == "usebobject" else None

    def is_within(at: Value) -> Value:
        position = geometry.positions[at]
        if tree:
            return is_inside(tree, position)
        if bounding and kind == "usebvolume":
            from vopgen.context import Input  # which is slow to import

            level = Input(bounding).from_volume(ir.lift(0), Type.FLOAT, lambda grid: grid.sample(position))
            return level > parms.iso if parms.invertvolume else level < parms.iso  # type: ignore[no-any-return]
        offset, half = ir.absolute(position - parms.t), parms.size * 0.5
        if kind == "usebsphere":
            return dot(divide(offset, half), divide(offset, half)) <= 1.0
        return ir.eq(ir.minimum(offset, half), offset)

    every = owner in (Owner.PRIMITIVE, Owner.EDGE) and not is_partly
    return converted(geometry, each(geometry.count(), is_within), Owner.POINT, owner, every=every)


def by_normal(parms: Parms, geometry: Geometry, owner: Owner, *, is_two_way: bool = False) -> Column:
    """An edge passes if both its points do."""
    if owner is Owner.VERTEX:
        raise Error("vertices cannot be picked by their normals")
    own = Owner.POINT if owner is Owner.EDGE else owner
    normals = normals_of(refused(geometry, ANY_TYPE - OUTLINES) if own is Owner.PRIMITIVE else geometry, own)

    def faces(at: Value) -> Value:
        along = dot(normalize(normals[at]), normalize(parms.dir))
        return (ir.absolute(along) if is_two_way else along) >= sincos_degrees(parms.angle)[1] - 1e-6

    return converted(geometry, each(normals.count, faces), own, owner, every=True)


def _between(parms: Parms, what: str) -> Callable[[Value], Value] | None:
    least, most = f"minedge{what}", f"maxedge{what}"

    def passes(value: Value) -> Value:
        is_enough = ir.lift(True) if parms[least] is None else value >= parms[least] * (1 - _SLACK)
        return is_enough if parms[most] is None else is_enough & (value <= parms[most] * (1 + _SLACK) + _SLACK)

    return None if parms[least] is None and parms[most] is None else passes


def by_edges(parms: Parms, geometry: Geometry, owner: Owner) -> Column:
    """What touches an edge that is unshared, or has both the angle and the length; and what is near some points."""
    if owner is Owner.VERTEX:
        raise Error("parm groupedges: vertices cannot be grouped by edges")
    geometry = faceted(geometry) if owner is Owner.POINT else refused(geometry, ANY_TYPE - OUTLINES - PLACED)
    tests = [grouping.edges_by_length(geometry, passes)] if (passes := _between(parms, "len")) else []
    if passes := _between(parms, "angle"):
        tests.append(
            (grouping.edges_by_corner if parms.edgeanglebetweenedges else grouping.edges_by_fold)(geometry, passes)
        )
    edges = ([intersection(tests)] if tests else []) + ([grouping.unshared_edges(geometry)] if parms.unshared else [])
    found = [converted(geometry, flags, Owner.EDGE, owner) for flags in edges]
    if parms.edgestep is not None:
        start = flags_of(geometry, parms.edgeptgrp, Owner.POINT)
        steps = grouping.steps_from(geometry, start, Owner.POINT, parms.edgestep)
        found.append(converted(geometry, each(steps.count, lambda at: steps[at] >= 0), Owner.POINT, owner, every=True))
    return union(found) if found else filled(geometry.count(owner), 0)


def by_chance(parms: Parms, geometry: Geometry, owner: Owner) -> Column:
    parms.differs_in = "chance"
    if owner is Owner.EDGE:
        these, those = Edges.of(geometry).pairs
        drawn = each(these.count, lambda at: ir.select(_is_drawn(parms, at), these[at], -1))
        return Edges.between(drawn, those, geometry.count()).flags(geometry)
    ids = parms.seedattrib and required(geometry, owner, parms.seedattrib, (*KEYS, *NUMBERS), "seedattrib")
    return each(geometry.count(owner), lambda at: _is_drawn(parms, ids[at] if ids else at))


def _is_drawn(parms: Parms, key: Value) -> Value:
    return random.seeded(key, parms.globalseed, Type.FLOAT) * 100.0 < parms.percent  # type: ignore[no-any-return]
