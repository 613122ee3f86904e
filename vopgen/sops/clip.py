"""Clip."""

from collections.abc import Mapping

from vopgen import ir
from vopgen.algorithms.attributes import required, with_group
from vopgen.algorithms.meshing.holes import capped
from vopgen.algorithms.meshing.mesh import rebuild
from vopgen.algorithms.meshing.slicing import halved
from vopgen.algorithms.removal import keep, remove_primitives
from vopgen.algorithms.runs import marked, tally
from vopgen.algorithms.selection import any_flagged, converted, flags_of
from vopgen.algorithms.splitting import parted
from vopgen.geometry import group_key
from vopgen.geometry.primitives import PLACED, POLYGONS
from vopgen.ir import Value
from vopgen.library import euclid
from vopgen.library.arithmetic import dot
from vopgen.program import Column, Geometry, Number, each
from vopgen.tracing import FixedMenu, Float, Group, Menu, Name, Parms, Toggle, Vector, optional, sop
from vopgen.types import Owner, Type

_PLANE = {
    "group": Group(),
    "clipop": Menu("above below both"),
    "origin": Vector(),
    "dist": Float(),
    "dir": Vector((0.0, 1.0, 0.0)),
}
# What is known of the elements while the SOP works. A side is 1 above the plane, -1 below it, and 0 outside the group.
_SIDES, _CROSSED, _ON_PLANE = (Owner.PRIMITIVE, "its side"), (Owner.PRIMITIVE, "is cut"), (Owner.POINT, "on plane")


def _clipped(parms: Parms, geometry: Geometry, places: Column, tolerance: Number, *, takes_points: bool) -> Geometry:
    def height(at: Value) -> Value:
        return dot(places[at] - parms.origin, euclid.unit_or(parms.dir, euclid.axis(1))) - ir.lift(parms.dist)

    heights, group = each(places.count, height), parms.group
    chosen = flags_of(geometry, group, Owner.PRIMITIVE)
    made, sources, slabs, on_plane = halved(geometry, heights, chosen, tolerance, parms.limits.elements)
    sides, parts = (
        each(sources.count, lambda at: (slabs[at] * 2 + 1) * chosen[sources[at]]),
        tally(sources, chosen.count),
    )
    made = made.with_column(*_SIDES, sides).with_column(*_ON_PLANE, on_plane)
    made = made.with_column(*_CROSSED, each(sources.count, lambda at: parts[sources[at]] > 1))
    if parms.clipop == "both":
        return made
    wrong = -1 if parms.clipop == "above" else 1
    if takes_points and not group:
        used = marked(made.topology.points, made.count())
        made = keep(made, points=each(used.count, lambda at: (used[at] > 0) | ~(heights[at] * float(wrong) > 0.0)))
    return remove_primitives(made, each(sides.count, lambda at: ir.eq(sides[at], wrong)))


def _finished(
    geometry: Geometry, source: Geometry, groups: Mapping[tuple[Owner, str], Column], adds: bool = False
) -> Geometry:
    for (owner, name), flags in groups.items():
        held = geometry.columns.get(group_key(owner, name)) if name and adds else None
        if name:
            geometry = with_group(geometry, owner, name, any_flagged(held, flags))
    geometry = geometry.without([_SIDES, _CROSSED, _ON_PLANE])
    return geometry if source.has_primitives else geometry.with_topology(None)


def _halves(geometry: Geometry, above: str, below: str) -> dict[tuple[Owner, str], Column]:
    sides = geometry.columns[_SIDES]
    flags = each(sides.count, lambda at: [sides[at] > 0, sides[at] < 0])
    return {(Owner.PRIMITIVE, above): flags[0], (Owner.PRIMITIVE, below): flags[1]}


@sop(
    "clip",
    inputs=1,
    parms={
        **_PLANE,
        **optional("newg", "above", Name("above_plane")),
        **optional("newg", "below", Name("below_plane")),
        "clippts": Toggle(True, formerly=False),
    },
    order="unconfirmed",
    takes=POLYGONS | PLACED,
    examples=[{"dist": 0.3}],
)
def old_clip(parms: Parms, geometry: Geometry) -> Geometry:
    """Clip before Houdini 20.5. It cuts polygons along a plane, and keeps one side or both."""
    made = _clipped(parms, geometry, geometry.positions, 1e-6, takes_points=parms.clippts)
    return _finished(made, geometry, _halves(made, parms.above, parms.below))


@sop(
    "clip::2.0",
    inputs=1,
    parms={
        **_PLANE,
        "attrib": Name("P"),
        "dirtype": FixedMenu("direction transform", without="transform"),
        "snaptol": Float(1e-5, 0.0),
        "dofill": Toggle(),
        "dosplit": Toggle(),
        "replace": Toggle(True),
        **optional("useclipedges", "clipedges", Name("clippededges")),
        **optional("useclipprims", "clipprims", Name("clipped")),
        **optional("useaboveprims", "aboveprims", Name("above")),
        **optional("usebelowprims", "belowprims", Name("below")),
        **optional("usefillpolygons", "fillpolygons", Name("filled"), True),
    },
    ignored="t r outgroups*",
    order="unconfirmed",
    takes=POLYGONS | PLACED,
    examples=[{"dist": 0.3, "dofill": 1, "clipop": "both", "useaboveprims": 1, "aboveprims": "odd_primitive"}],
)
def clip(parms: Parms, geometry: Geometry) -> Geometry:
    """Cuts polygons along a plane, keeps one side or both, and may close the cut. A quadric goes by its point."""
    places = required(geometry, Owner.POINT, parms.attrib, (Type.FLOAT, Type.VECTOR2, Type.VECTOR), "attrib")
    if places.type is not Type.VECTOR:
        given = places
        places = each(given.count, lambda at: ir.vector(*[*ir.components(given[at]), *[ir.lift(0.0)] * 2][:3]))
    made, groups = _clipped(parms, geometry, places, parms.snaptol, takes_points=True), {}
    if parms.clipop == "both" and parms.dosplit:
        made = parted(made, made.columns[_SIDES])
    if parms.dofill and (parms.clipop != "both" or parms.dosplit):
        count = made.count(Owner.PRIMITIVE)
        made = rebuild(made, capped, made.columns[_ON_PLANE], made.columns[_SIDES]).geometry
        groups[Owner.PRIMITIVE, parms.fillpolygons] = each(made.count(Owner.PRIMITIVE), lambda at: at >= count)
    groups |= _halves(made, parms.aboveprims, parms.belowprims)
    groups[Owner.PRIMITIVE, parms.clipprims] = made.columns[_CROSSED]
    if parms.clipedges:
        groups[Owner.EDGE, parms.clipedges] = converted(
            made, made.columns[_ON_PLANE], Owner.POINT, Owner.EDGE, every=True
        )
    return _finished(made, geometry, groups, adds=not parms.replace)
