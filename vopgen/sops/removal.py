"""SOPs that delete elements."""

from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.normals import area_vectors, with_fresh_normals
from vopgen.algorithms.removal import keep, only_points, remove_points, remove_primitives, without_unused_points
from vopgen.algorithms.selection import (
    Pattern,
    class_of,
    converted,
    flags_of,
    intersection,
    inverted,
    known_volumes,
    points_of,
    select,
    union,
)
from vopgen.algorithms.volumes import with_volumes_left
from vopgen.errors import Error
from vopgen.geometry.primitives import POLYGONS
from vopgen.ir import Value
from vopgen.library.arithmetic import length
from vopgen.program import Column, Geometry, each, filled
from vopgen.sops import criteria
from vopgen.sops.groups import of_geotype, without_empty_groups
from vopgen.tracing import ANY_TYPE, Class, Fixed, Float, Group, Late, Menu, Parms, Text, Toggle, group_parms, sop
from vopgen.types import Owner


@sop(
    "blast",
    inputs=1,
    parms={
        **group_parms("guess breakpoints edges points prims"),
        "computenorms": Toggle(),
        "negate": Toggle(),
        "fillhole": Fixed(False),
        "removegrp": Toggle(),
    },
    order="confirmed",
    examples=[{"group": "1-3"}],
    takes=ANY_TYPE,
)
def blast(parms: Parms, geometry: Geometry) -> Geometry | Late:
    """Deletes a group, or with `negate` all else. What is left keeps its order.

    Primitives take with them the points that only they use. Points take their vertices, and any primitive that is then
    left with too few. Edges stand for their points.
    """
    geometry = _without_group(geometry, _typed(parms), keeps_it=parms.negate)
    geometry = with_fresh_normals(geometry) if parms.computenorms else geometry
    return without_empty_groups(geometry) if parms.removegrp else geometry


def _typed(parms: Parms) -> Pattern:
    """The group, with its class even if it is empty."""
    return parms.group or replace(parms.group, owner=parms.grouptype)  # type: ignore[no-any-return]


def _without_group(geometry: Geometry, group: Pattern, *, keeps_it: bool) -> Geometry:
    owner = class_of(geometry, group) if group else group.owner or Owner.POINT
    if owner is Owner.VERTEX:
        raise Error("parm group: deleting vertices is not supported")
    volumes, before = known_volumes(geometry, group), geometry
    if group and owner is not Owner.PRIMITIVE:
        volumes = None if geometry.volume_rows else []
    geometry = _without(geometry, owner, flags_of(geometry, group, owner), keeps_it=keeps_it)
    if volumes is None:
        return geometry
    geometry = replace(geometry, is_only_volumes=before.is_only_volumes)
    return with_volumes_left(geometry, [key for key in before.volumes if (key in volumes) == keeps_it])


def _without(geometry: Geometry, owner: Owner, chosen: Column, *, keeps_it: bool) -> Geometry:
    if owner is not Owner.PRIMITIVE:
        points = converted(geometry, chosen, owner, Owner.POINT)
        return remove_points(geometry, inverted(points) if keeps_it else points)
    return without_unused_points(keep(geometry, primitives=chosen)) if keeps_it else remove_primitives(geometry, chosen)


def only(geometry: Geometry, group: Pattern) -> Geometry:
    """The primitives of a group; or if it is of any other class, its points."""
    if not group or class_of(geometry, group) is Owner.PRIMITIVE:
        return _without_group(geometry, group, keeps_it=True) if group else geometry
    return keep(only_points(geometry), points=points_of(geometry, group))


@sop(
    "split",
    inputs=1,
    parms={**group_parms("guess breakpoints edges points prims"), "negate": Toggle(), "removegrp": Fixed(False)},
    order="confirmed",
    examples=[{"group": "1-3"}],
    takes=ANY_TYPE,
)
def split(parms: Parms, geometry: Geometry) -> tuple[Geometry, ...]:
    """Gives a group as its first output, and the rest as its second, each as Blast would leave it."""
    return tuple(_without_group(geometry, _typed(parms), keeps_it=side != parms.negate) for side in (True, False))


@sop(
    "delete",
    inputs=1,
    parms={
        "group": Group(),
        "negate": Menu("dele keep"),
        "entity": Class("primitive point edge"),
        "geotype": Text("all"),
        "affectnumber": Toggle(True),
        "groupop": Menu("pattern range filter"),
        "pattern": Group("!*"),
        **criteria.NUMBERED,
        "affectvolume": Toggle(),
        **criteria.BOX,
        "affectnormal": Toggle(),
        **criteria.FACING,
        "camerapath": Fixed("", lambda parms: parms.affectnormal),
        **dict.fromkeys(("affectdegenerate", "zaf", "doopen"), Toggle()),
        "degenerate": Fixed(False, lambda parms: parms.affectdegenerate),
        "tol": Float(0.001, 0.0),
        "userandom": Toggle(),
        **criteria.CHANCE,
        "removegrp": Toggle(True),
        "keeppoints": Toggle(),
    },
    order="confirmed",
    examples=[
        {"pattern": "1-3"},
        {"groupop": "filter", "filter": 0},
        {"affectvolume": 1, "size": 2.5, "entity": "point"},
        {"affectnormal": 1, "angle": 60, "dir": [0, 1, 0]},
        {"affectdegenerate": 1, "zaf": 1, "tol": 1.1},
        {"userandom": 1, "useseedattrib": 1, "seedattrib": "heat"},
    ],
    takes=ANY_TYPE,
)
def delete(parms: Parms, geometry: Geometry) -> Geometry | Late:
    """Deletes a group and whatever passes any test that is on, or all else. An edge takes its points with it.

    Those that go by chance are not the ones that Houdini picks.
    """
    owner, keeps_it = parms.entity, parms.negate == "keep"
    tests = []
    if parms.affectnumber and (parms.groupop != "pattern" or parms.pattern.outline.strip() not in ("", "!*")):
        tests.append(criteria.by_number(parms, geometry, owner))
    tests += [criteria.by_bounds(parms, geometry, owner)] if parms.affectvolume else []
    tests += [criteria.by_normal(parms, geometry, owner)] if parms.affectnormal else []
    tests += [criteria.by_chance(parms, geometry, owner)] if parms.userandom else []
    tests += (
        [_without_area(parms, geometry)] if owner is Owner.PRIMITIVE and parms.affectdegenerate and parms.zaf else []
    )
    types, keeps_points = of_geotype(parms, geometry, owner), owner is Owner.PRIMITIVE and parms.keeppoints
    if parms.group and owner is Owner.PRIMITIVE and not (tests or types or keeps_points):
        geometry = _without_group(geometry, replace(parms.group, owner=owner), keeps_it=keeps_it)
    else:
        tests.append(select(geometry, parms.group, owner) or filled(geometry.count(owner), 0))
        chosen = intersection([union(tests), *types])
        if owner is Owner.EDGE:
            chosen, owner = converted(geometry, chosen, owner, Owner.POINT), Owner.POINT
        if keeps_points:
            geometry = keep(geometry, primitives=chosen if keeps_it else inverted(chosen))
        else:
            geometry = _without(geometry, owner, chosen, keeps_it=keeps_it)
    return without_empty_groups(geometry) if parms.removegrp else geometry


def _without_area(parms: Parms, geometry: Geometry) -> Column:
    mesh = geometry.topology
    areas = area_vectors(geometry.with_topology(mesh._replace(closed=filled(mesh.closed.count, 1))))

    def is_thin(at: Value) -> Value:
        is_face = geometry.is_of(POLYGONS, at) & (ir.ne(mesh.closed[at], 0) | parms.doopen)
        return is_face & (length(areas[at]) * 0.5 <= parms.tol * parms.tol)  # type: ignore[no-any-return]

    return each(mesh.closed.count, is_thin)
