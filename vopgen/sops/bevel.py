"""PolyBevel."""

from vopgen import ir
from vopgen.algorithms.attributes import required, with_group
from vopgen.algorithms.connectivity import point_vertices, vertex_primitives
from vopgen.algorithms.conversion import warn_of_passing_over
from vopgen.algorithms.edges import edge_ends
from vopgen.algorithms.meshing.bevels import PATCH, STRIP, bevelled
from vopgen.algorithms.meshing.mesh import rebuild
from vopgen.algorithms.normals import folds, with_fresh_normals
from vopgen.algorithms.primitives import places_of
from vopgen.algorithms.removal import without_orphans
from vopgen.algorithms.runs import any_of, reduce
from vopgen.algorithms.selection import any_flagged, both, class_of, converted, flags_of, inverted
from vopgen.geometry.primitives import PLACED, POLYGONS
from vopgen.ir import Value
from vopgen.library.arithmetic import distance, divide
from vopgen.program import Column, Geometry, Number, each, filled, greatest, require, scalar
from vopgen.tracing import Class, Fixed, FixedMenu, Float, Group, Int, Menu, Name, Parms, Tabs, Toggle, optional, sop
from vopgen.types import Owner, Type

_SHARED = {
    "group": Group(typed_by="grouptype"),
    "grouptype": Class("prims points edges _separator_ guess", "guess", "_separator_"),
    "ignoresharededges": Toggle(),
    "offset": Float(0.0, 0.0),
    "pointscaleattr": Name("pscale"),
    "divisions": Int(1, 1),
}
_PROFILES = "profile* reverseprofile symm* *section"


def _chosen(
    parms: Parms, geometry: Geometry, flat: Number | None, otherwise: Owner = Owner.EDGE
) -> tuple[Column, Column]:
    """Flags for the half-edges and for the points."""
    owner = class_of(geometry, parms.group, Owner.PRIMITIVE) if parms.group else otherwise
    chosen = flags_of(geometry, parms.group, owner)
    if not parms.group or owner is Owner.PRIMITIVE:
        warn_of_passing_over(geometry, chosen if parms.group else None)
    if owner is Owner.POINT:
        return filled(geometry.count(Owner.VERTEX), 0), chosen
    edges = converted(geometry, chosen, owner, Owner.EDGE)
    if owner is Owner.PRIMITIVE and parms.declared.parm("ignoresharededges") and parms.ignoresharededges:
        edges = both(edges, converted(geometry, inverted(chosen), owner, Owner.EDGE))
    return edges if flat is None else both(edges, folds(geometry, flat)), filled(geometry.count(), 0)


def _widths(parms: Parms, geometry: Geometry, is_scaled: bool) -> Column:
    if not is_scaled:
        return filled(geometry.count(), parms.offset)
    scales = required(geometry, Owner.POINT, parms.pointscaleattr, [Type.FLOAT], "pointscaleattr")
    return each(scales.count, lambda at: ir.maximum(scales[at], 0.0) * ir.lift(parms.offset))


def _bevelled(
    parms: Parms,
    geometry: Geometry,
    columns: tuple[Column, Column, Column],
    divisions: Number,
    shape: str,
    *,
    is_limited: bool = True,
    groups: tuple[str | None, str | None] = (None, None),
) -> Geometry:
    """`groups` are for the strips and the patches."""
    points, closed = columns[1], geometry.topology.closed
    on_curves = converted(geometry, inverted(closed), Owner.PRIMITIVE, Owner.POINT)
    require(~any_of(both(points, on_curves)), "it leaves the corners of open curves as they are", is_warning=True)
    is_plain = ~any_of(points) | (scalar(divisions) < 2)
    require(is_plain, "it cuts points off straight, whatever the divisions; only edges are rounded", is_warning=True)
    options = {"shape": shape, "is_limited": is_limited, "most": parms.limits.elements}
    made, _, (positions, kinds) = rebuild(geometry, bevelled, *columns, divisions, **options)
    flags = each(kinds.count, lambda at: [ir.eq(kinds[at], STRIP), ir.eq(kinds[at], PATCH)])
    flags = [any_flagged(*flags)] * 2 if groups[0] == groups[1] else flags
    for name, members in zip(groups, flags, strict=True):
        made = with_group(made, Owner.PRIMITIVE, name, members) if name else made
    return without_orphans(geometry, made.with_positions(positions))


@sop(
    "polybevel::3.0",
    inputs=(1, 2),
    parms={
        **_SHARED,
        **optional("ignoreflatedges", "flatangle", Float(2.0, 0.0, 180.0)),
        "ignoreflatpoints": Fixed(False),
        "ignoreinlinepoints": Fixed(False),
        "useoffsetscale": Menu("unscaled byattrib"),
        "sliding": FixedMenu("auto always never", without="never"),
        "slideedges": Fixed(""),
        **dict.fromkeys(("ignorebridgededges", "detectcollisions", "restrictslides"), Fixed(True)),
        **dict.fromkeys(("stopatslideend", "stopatpinches", "stopatcollisions"), Fixed(True)),
        "pinchangle": Fixed(0.0),
        "limit": Menu("never individually simultaneously", "individually", "simultaneously"),
        "filletshape": Menu("none solid crease chamfer round", "round", "crease"),
        "convexity": Fixed(1.0, lambda parms: parms.filletshape == "round"),
        "profilesource": FixedMenu("basic ramp curve", without="ramp curve"),
        **optional("useedgefilletgroup", "edgeprims", Name("edgefilletpolys")),
        **optional("useptfilletgroup", "ptfilletgroup", Name("pointfilletpolys")),
        **dict.fromkeys(("useptfilletedges", "useoffsetedges", "useoffsetpoints", "usemergedpoints"), Fixed(False)),
    },
    ignored=f"{_PROFILES} ignoregroup asymtol collisionsandlimits flatboost "
    "ptfilletedges offsetedges offsetpoints mergedpoints",
    order="different",
    takes=POLYGONS | PLACED,
    examples=[{"offset": 0.7, "divisions": 2, "flatangle": 80, "group": "0-1 5-7", "pointscaleattr": "heat"}],
)
def polybevel(parms: Parms, geometry: Geometry, _: Geometry | None) -> Geometry:
    """Bevels edges or points. With a limit, no corner moves beyond the middle of an edge; nothing else is merged.

    Points are cut off straight, whatever the divisions, and open curves are left alone. Each gets a warning.
    """
    columns = *_chosen(parms, geometry, parms.flatangle), _widths(parms, geometry, parms.useoffsetscale != "unscaled")
    options = {"is_limited": parms.limit != "never", "groups": (parms.edgeprims, parms.ptfilletgroup)}
    return with_fresh_normals(_bevelled(parms, geometry, columns, parms.divisions, parms.filletshape, **options))


@sop(
    "polybevel::2.0",
    inputs=(1, 2),
    parms={
        **_SHARED,
        **optional("ignoregrpflat", "groupflatangle", Float(2.0, 0.0, 180.0)),
        "offsetmode": Fixed("fixeddist"),
        "useoffsetscale": Fixed(False),
        "usepointscale": Toggle(),
        **dict.fromkeys(("splitsinglefolds", "splitflats"), Fixed(False)),
        "commonlimit": Toggle(),
        "ptfilletshape": Fixed("round"),
        "allowvertexsplits": Fixed(True),
        "filletshape": Menu("none solid crease chamfer round ramp curve", "chamfer", "crease ramp curve"),
        **optional("useedgeprims", "edgeprims", Name("bevelprims")),
        **optional("usecornerprims", "cornerprims", Name("bevelprims")),
    },
    ignored=f"{_PROFILES} offsetscaleattr",
    order="different",
    takes=POLYGONS | PLACED,
    examples=[
        {"offset": 0.2, "divisions": 2, "groupflatangle": 80, "group": "0-1 5-7", "pointscaleattr": "heat"},
        {"offset": 0.55, "group": "5-10"},
    ],
)
def second_polybevel(parms: Parms, geometry: Geometry, _: Geometry | None) -> Geometry:
    """PolyBevel before Houdini 17.5. No corner moves beyond the middle of an edge."""
    columns = *_chosen(parms, geometry, parms.groupflatangle), _widths(parms, geometry, parms.usepointscale)
    columns = (*columns[:2], _in_common(geometry, *columns)) if parms.commonlimit else columns
    groups = parms.edgeprims, parms.cornerprims
    return with_fresh_normals(_bevelled(parms, geometry, columns, parms.divisions, parms.filletshape, groups=groups))


def _in_common(geometry: Geometry, edges: Column, corners: Column, widths: Column) -> Column:
    """The widths, all cut by the one factor that keeps each within half of the edges at its point."""
    (starts, ends), places = edge_ends(geometry), geometry.positions
    moves = any_flagged(corners, converted(geometry, edges, Owner.EDGE, Owner.POINT))

    def excess(at: Value) -> Value:
        a, b = (ir.select(moves[point] > 0, widths[point], 0.0) for point in (starts[at], ends[at]))
        return divide(ir.maximum(a, b) * 2.0, distance(places[starts[at]], places[ends[at]]))

    most = reduce(each(starts.count, excess), ir.maximum)
    return each(widths.count, lambda at: widths[at] / ir.maximum(most[0], 1.0))


@sop(
    "polybevel",
    inputs=1,
    parms={
        "group": Group(),
        "beveltype": Menu("flat lowround highround corner"),
        "entitytype": Menu("points edges", "edges"),
        "setinset": Tabs("relative absolute"),
        "relinset": Float(0.1, 0.0, 1.0),
        "absinset": Float(0.1, 0.0),
        "repetitions": Int(0, 0),
        "updatenmls": Toggle(True),
    },
    order="different",
    takes=POLYGONS | PLACED,
    examples=[{"repetitions": 1}],
)
def first_polybevel(parms: Parms, geometry: Geometry) -> Geometry:
    """PolyBevel before Houdini 15.5. A relative inset goes by each point's mean distance from its polygons' centres."""
    mesh, centres = geometry.topology, places_of(geometry, Owner.PRIMITIVE)
    uses, owners = point_vertices(mesh, geometry.count()), vertex_primitives(mesh)

    def width(at: Value) -> Value:
        if parms.setinset == "absolute":
            return ir.lift(parms.absinset)
        (total,) = uses.fold(at, [0.0], lambda own, sum: [sum + distance(centres[owners[own]], geometry.positions[at])])
        return divide(total, ir.to_float(uses.length(at))) * ir.lift(parms.relinset * 0.5**0.5)  # as in a square

    chosen = _chosen(parms, geometry, None, Owner.POINT if parms.entitytype == "points" else Owner.EDGE)
    shape = {"flat": "chamfer", "corner": "solid"}.get(parms.beveltype, "round")
    made = _bevelled(
        parms, geometry, (*chosen, each(geometry.count(), width)), greatest(parms.repetitions * 2, 1), shape
    )
    return with_fresh_normals(made) if parms.updatenmls else made
