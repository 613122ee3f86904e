"""PolyExtrude."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.attributes import assign, found, required, with_group
from vopgen.algorithms.connectivity import hedge_rings, vertex_primitives
from vopgen.algorithms.conversion import warn_of_passing_over
from vopgen.algorithms.edges import Edges
from vopgen.algorithms.extrusion import Extrusion, edge_moves, edge_sheets
from vopgen.algorithms.merging import merge
from vopgen.algorithms.normals import area_vectors, point_normals, vertex_normals
from vopgen.algorithms.primitives import having_sides, sides_of, split, take_primitives, turned_over
from vopgen.algorithms.promotion import combined
from vopgen.algorithms.removal import only_points, without_unused_points
from vopgen.algorithms.runs import any_of, holds_for_any, reduce, where
from vopgen.algorithms.selection import class_of, converted, inverted, is_chosen, select
from vopgen.algorithms.transforms import moved
from vopgen.errors import Error, located
from vopgen.geometry import Role, group_key
from vopgen.geometry.primitives import PLACED, POLYGONS
from vopgen.ir import Value
from vopgen.library import euclid, matrices, quaternions
from vopgen.library.arithmetic import distance, divide, dot, length, lerp, multiply, normalize, radians
from vopgen.library.arrays import pick
from vopgen.program import Column, Geometry, Scalar, concat, each, filled, require, scalar, take, when
from vopgen.sops.transforms import pose, pose_parms
from vopgen.tracing import (
    Fixed,
    FixedMenu,
    Float,
    Group,
    Int,
    Menu,
    Name,
    Parms,
    Text,
    Toggle,
    Vector,
    optional,
    sop,
    varying,
)
from vopgen.types import Owner, Type

_POSE = ("rst", "xyz", "translate", "rotate", "scale", "shear")
_PARTS = ("back", "front", "side")
_PART = Owner.PRIMITIVE, "part of the extrusion"  # 0 for a primitive that is left alone, and then as in _PARTS
_LOCAL = ("divsattrib", "xattrib", "zattirb", "ctrattrib")


def _level(value: float) -> Fixed:
    return Fixed(({"position": 0, "value": value}, {"position": 1, "value": value}))


@sop(
    "polyextrude::2.0",
    inputs=1,
    parms={
        "group": Group(),
        "splittype": Menu("elements components", "components"),
        "extrusionmode": Menu("primnormal pointnormal"),
        "ptnormalsrc": Menu("precompute existing attribute"),
        "ptnormalattrib": Name("N"),
        "dist": Float(),
        "inset": Float(),
        "twist": Float(),
        "divs": Int(1, 1),
        "spinetype": FixedMenu("straight curved external", without="curved external"),
        "xformfront": Toggle(),
        "xformspace": Menu("local global"),
        **pose_parms(_POSE),
        "pivot": Vector(),
        "pivotrotate": Vector(),
        "outputfront": Toggle(True),
        "outputback": Toggle(),
        "outputside": Toggle(True),
        **optional("outputfrontgrp", "frontgrp", Name("extrudeFront")),
        **optional("outputbackgrp", "backgrp", Name("extrudeBack")),
        **optional("outputsidegrp", "sidegrp", Name("extrudeSide")),
        "preservegroups": Toggle(True),
        "limitinset": Toggle(True),
        "commonlimit": Toggle(True),
        "addvertexnomrals": Toggle(),
        "cuspangle": Float(60.0, 0.0, 180.0),
        "cuspfront": Toggle(True),
        "cuspback": Toggle(True),
        "genuvs": Toggle(True),
        "uvstyle": Menu("unitsquare rectangular proprtional", "proprtional"),
        "uvscaling": Menu("fitunitsquare match3d matchuv", "matchuv"),
        **optional("uselocalzscaleattrib", "localzscaleattrib", Name("zscale")),
        **optional("uselocalinsetscaleattrib", "localinsetscaleattrib", Name("insetscale")),
        **optional("uselocaltwistattrib", "localtwistscaleattrib", Name("twistscale")),
        "thicknessscale": Fixed(1.0),
        "thicknessramp": _level(1.0),
        "twistramp": _level(0.5),
        **optional("outputfrontseamgrp", "frontseamgrp", Name("extrudeFrontSeam")),
        **optional("outputbackseamgrp", "backseamgrp", Name("extrudeBackSeam")),
        "usesplitgroup": Fixed(False),
        **{f"uselocal{name}": Fixed(False) for name in _LOCAL},
    },
    ignored="*section* localattribs* localframeattribs* splitgroup *magnitude *stiffness interpolation "
    "spacing reversespinedirection axialrotation *blend *thicknessattrib *twistattrib use*ramp twistscale "
    "loca*attr?? localzattirb copyedgegroups",
    order="unconfirmed",
    examples=[
        {"dist": 0.5, "inset": 2, "group": "0 2-3 5", "splittype": "elements", "localzscaleattrib": "heat"},
        {"inset": 0.1, "twist": 20, "group": "0-1", "localinsetscaleattrib": "heat", "localtwistscaleattrib": "heat"}
        | {"uselocalinsetscaleattrib": 1, "uselocaltwistattrib": 1},
        {"dist": 0.5, "group": "p0-1-2 p4-7"},
        {"dist": 0.5, "inset": 0.1, "outputback": 1, "addvertexnomrals": 1, "cuspangle": 170, "group": "0-4"},
        {"xformfront": 1, "xformspace": "global", "translate": [1, 2, 3], "rotate": [10, 20, 30], "scale": [1, 2, 3]}
        | {"prexform_translate": [3, 2, 1], "prexform_rotate": [30, 20, 10], "prexform_scale": [2, 1, 3]},
    ],
    takes=POLYGONS | PLACED,
)
def polyextrude(parms: Parms, geometry: Geometry) -> Geometry:
    """Extrudes closed polygons or their edges, but not open curves. With no distance, inset or back, it adds nothing.

    The fronts and then the sides come after the other primitives. A local transform of the front must be the same
    whichever way its X axis points. The sides' `uv` have Houdini's size, but each starts at the origin.
    """
    if parms.group and class_of(geometry, parms.group) is Owner.EDGE:
        return _of_edges(parms, geometry.with_topology(geometry.topology))
    chosen, geometry = _faces(parms, geometry), geometry.with_topology(geometry.topology)
    is_idle = (
        parms.dist.equals(0)
        & parms.inset.equals(0)
        & (not parms.xformfront and not parms.outputback and parms.outputfront)
    )
    numbered = each(chosen.count, lambda at: chosen[at] * 2)
    for name in filter(None, (parms.frontseamgrp, parms.backseamgrp)):
        geometry = with_group(geometry, Owner.EDGE, name, filled(geometry.count(Owner.VERTEX), 0))
    result = when(is_idle, lambda: geometry.with_column(*_PART, numbered), lambda: _extruded(parms, geometry, chosen))
    result, parts = _grouped(parms, result), result.columns[_PART]
    if parms.addvertexnomrals or result.type_of(Owner.VERTEX, "N") is Type.VECTOR:
        apart = {1: parms.cuspback, 2: parms.cuspfront}
        patches = each(
            parts.count, lambda at: pick([ir.lift(number * apart.get(number, 0)) for number in range(4)], parts[at])
        )
        new = converted(result, each(parts.count, lambda at: parts[at] > 0), Owner.PRIMITIVE, Owner.VERTEX)
        normals = vertex_normals(result, parms.cuspangle, patches=patches)
        result = assign(result, Owner.VERTEX, "N", normals, new if found(result, Owner.VERTEX, "N") else None)
    return result.without([_PART])


@sop(
    "polyextrude",
    inputs=1,
    parms={
        "group": Group(),
        "lt": Vector(),
        "lr": Fixed((0.0, 0.0, 0.0)),
        "ls": Vector((1.0, 1.0)),
        "inset": Float(),
        "localsym": Fixed("symmnone"),
        "keepshared": Menu("off on average", "average"),
        "gt": Vector(),
        "gr": Fixed((0.0, 0.0, 0.0)),
        "gs": Fixed((1.0, 1.0, 1.0)),
        "gshear": Fixed((0.0, 0.0, 0.0)),
        "divs": Int(2, 2),
        "outputfront": Toggle(True),
        "outputback": Toggle(),
        "outputside": Toggle(True),
        "delzeroareasides": Fixed(False),
        "consolidate": Fixed("allperpoint", lambda parms: parms.keepshared != "off"),
        **{
            key: each
            for part in _PARTS
            for key, each in optional("newg", f"{part}grp", Text(f"extrude{part.title()}")).items()
        },
        "preservegroups": Toggle(True, formerly=False),
    },
    ignored="lrst lxyz grst gxyz delsharedsides orientedge tolerance",
    order="unconfirmed",
    examples=[{"lt": [0, 0, 0.5], "group": "0-1 5-7"}],
    takes=POLYGONS | PLACED,
)
def old_polyextrude(parms: Parms, geometry: Geometry) -> Geometry:
    """PolyExtrude before Houdini 15. Its parms may differ by polygon, but must be the same all round each normal."""
    chosen, geometry = _faces(parms, geometry), geometry.with_topology(geometry.topology)
    faces = _only(geometry, chosen)
    extrusion, apart = (Extrusion.of(faces, is_connected=own) for own in (parms.keepshared != "off", False))
    lift, scale, inset, shift = (
        varying(parms, name, geometry, Owner.PRIMITIVE) for name in ("lt", "ls", "inset", "gt")
    )
    owners, mitres, (centres, normals) = (
        take(where(chosen), vertex_primitives(faces.topology)),
        apart.mitres(),
        apart.frames(),
    )
    places = take(faces.positions, faces.topology.points)

    def alone(at: Value) -> list[Value]:
        own, across, up = owners[at], scale(owners[at]), lift(owners[at])
        move = (places[at] - centres[at]) * (across.x - 1.0) + mitres[at] * inset(own) + shift(own)
        return [move, normals[at] * up.z, ir.ne(across.x, across.y) | ir.ne(up.x, 0.0) | ir.ne(up.y, 0.0)]

    moves, rises, is_uneven = each(owners.count, alone)
    require(~any_of(is_uneven), "parms lt and ls: only what is the same all round a polygon's normal is supported")
    starts, move, rise = (
        take(geometry.positions, extrusion.points),
        *(combined(own, extrusion.corners.sets, "mean") for own in (moves, rises)),
    )
    if parms.keepshared == "on":
        heights, ways = (
            combined(each(owners.count, lambda at: lift(owners[at]).z), extrusion.corners.sets, "mean"),
            extrusion.offsets(),
        )
        rise = each(ways.count, lambda at: normalize(ways[at]) * heights[at])
    front, sides = extrusion.built(parms.divs - 1, lambda at, share: starts[at] + (move[at] + rise[at]) * share)
    return _grouped(parms, _assembled(parms, geometry, chosen, front, sides, _PARTS)).without([_PART])


def _of_edges(parms: Parms, geometry: Geometry) -> Geometry:
    """The front of edges is edges, so its group is one of those."""
    is_local = parms.xformfront and parms.xformspace == "local"
    if parms.splittype == "elements" or is_local or parms.addvertexnomrals or not parms.outputside:
        raise Error("edges are extruded only together, into sides with no new normals, and moved in global space")
    require(parms.inset.equals(0) & parms.twist.equals(0), "an inset or a twist of edges is not supported")
    mesh, places, flags = geometry.topology, geometry.positions, select(geometry, parms.group, Owner.EDGE)
    firsts, owners = hedge_rings(mesh)[0], vertex_primitives(mesh)
    hedges = where(each(firsts.count, lambda at: is_chosen(flags, at) & ir.eq(firsts[at], at)))
    is_open = each(hedges.count, lambda at: mesh.closed[owners[hedges[at]]] < 1)
    require(~any_of(is_open), "extruding open curves is not supported")
    ways = edge_moves(geometry, hedges) if parms.extrusionmode == "primnormal" else _point_normals(parms, geometry)

    def end(at: Value) -> Value:
        own = places[at] + ways[at] * parms.dist
        return (
            moved(own, Role.POINT, pose(parms, parms.pivot, parms.pivotrotate, names=_POSE))
            if parms.xformfront
            else own
        )

    sides = edge_sheets(geometry, hedges, parms.divs, each(places.count, end, like=places))
    seams = parms.backseamgrp, parms.frontseamgrp, parms.frontgrp
    sides = _with_seams(sides, parms.divs, back=seams[0], front=seams[1])
    sides = _with_seams(sides, parms.divs, back=None, front=seams[2])
    if parms.sidegrp:
        sides = with_group(sides, Owner.PRIMITIVE, parms.sidegrp, filled(sides.count(Owner.PRIMITIVE), 1))
    return _on_both_sides(merge([only_points(sides), geometry, sides], shares_points=True), seams)


def _faces(parms: Parms, geometry: Geometry) -> Column:
    if parms.group and class_of(geometry, parms.group) is Owner.EDGE:
        raise Error("parm group: extruding edges is not supported in this version")
    group, mesh = select(geometry, parms.group, Owner.PRIMITIVE), geometry.topology
    warn_of_passing_over(geometry, group)
    has_curves = holds_for_any(
        mesh.closed.count, lambda at: is_chosen(group, at) & (mesh.closed[at] < 1) & (sides_of(mesh, at) > 1)
    )
    require(~has_curves, "extruding open curves is not supported")
    return having_sides(mesh, group, least=3)


def _only(geometry: Geometry, chosen: Column) -> Geometry:
    """If all are chosen it is the same geometry, whose tables may be known."""
    geometry, numbers = replace(geometry, volumes={}), where(chosen)
    return when(numbers.count.equals(chosen.count), lambda: geometry, lambda: take_primitives(geometry, numbers))


def _grouped(parms: Parms, result: Geometry) -> Geometry:
    parts = result.columns[_PART]
    for number, part in enumerate(_PARTS, 1):
        if name := parms[f"{part}grp"]:
            with located(f"parm {part}grp"):
                name = Name("").value([name])
            result = with_group(result, Owner.PRIMITIVE, name, each(parts.count, lambda at: ir.eq(parts[at], number)))  # noqa: B023
    return result


def _extruded(parms: Parms, geometry: Geometry, chosen: Column) -> Geometry:
    extrusion = Extrusion.of(_only(geometry, chosen), is_connected=parms.splittype == "components")
    front, sides = extrusion.built(parms.divs, _path(parms, geometry, extrusion))
    if sides.type_of(Owner.VERTEX, "uv") is Type.VECTOR and parms.genuvs:
        sides = assign(sides, Owner.VERTEX, "uv", _side_uvs(parms, sides))
    seams = {"back": parms.backseamgrp, "front": parms.frontseamgrp}
    result = _assembled(parms, geometry, chosen, front, _with_seams(sides, parms.divs, **seams), ("front",))
    return _on_both_sides(result, seams.values())


def _with_seams(sides: Geometry, rows: Scalar, *, back: str | None, front: str | None) -> Geometry:
    """A side's first half-edge is towards the back, and its third towards the front."""
    for name, which, row in ((back, 0, scalar(0)), (front, 2, rows - 1)):

        def is_on_seam(at: Value, which: int = which, row: Scalar = row) -> Value:
            return ir.eq(at & 3, which) & ir.eq(split(at >> 2, rows)[1], row)

        sides = with_group(sides, Owner.EDGE, name, each(sides.count(Owner.VERTEX), is_on_seam)) if name else sides
    return sides


def _on_both_sides(geometry: Geometry, groups: Iterable[str | None]) -> Geometry:
    """With each of some edge groups on all the half-edges of its edges."""
    for name in filter(None, groups):
        flags = Edges.of(geometry, geometry.columns[group_key(Owner.EDGE, name)]).flags(geometry)
        geometry = with_group(geometry, Owner.EDGE, name, flags)
    return geometry


@sop(
    "extrudevolume",
    inputs=1,
    parms={
        "depth": Float(-1.0),
        "basenormal": Vector((0.0, 1.0, 0.0)),
        "flat": Toggle(True),
        **{
            name: parm
            for part, group in {"top": "Top", "base": "Base", "side": "Side"}.items()
            for name, parm in optional(f"output{part}grp", f"{part}grp", Name(f"extrude{group}")).items()
        },
        **dict.fromkeys(("outputtopseamgrp", "outputbaseseamgrp"), Fixed(False)),
    },
    ignored="labelparm basepadding baselift *seamgrp",
    order="unconfirmed",
    examples=[{"depth": 2, "basenormal": [0, 1, 1], "outputsidegrp": 1}],
)
def extrudevolume(parms: Parms, geometry: Geometry) -> Geometry:
    """Closes a surface into a solid. A flat base lies `depth` beyond its farthest point. There is no second output."""
    mesh = geometry.topology
    is_face = each(mesh.closed.count, lambda at: (mesh.closed[at] > 0) & (sides_of(mesh, at) > 2))
    top = replace(take_primitives(geometry, where(is_face)), volumes={})
    extrusion, way = (
        Extrusion.of(top, is_connected=True),
        each(1, lambda _: normalize(parms.basenormal) * ir.select(parms.depth < 0.0, -1.0, 1.0)),
    )
    starts, areas = take(top.positions, extrusion.points), reduce(area_vectors(top), operator.add)
    farthest = reduce(each(starts.count, lambda at: dot(starts[at], way[0])), ir.maximum)

    def place(corner: Value, share: Value) -> Value:
        gap = farthest[0] - dot(starts[corner], way[0]) if parms.flat else 0.0
        return starts[corner] + way[0] * ((ir.absolute(parms.depth) + gap) * share)

    base, sides = extrusion.built(scalar(1), place)
    parts = {"top": turned_over(top), "base": base, "side": sides}
    for part, own in parts.items():
        if name := parms[f"{part}grp"]:
            parts[part] = with_group(own, Owner.PRIMITIVE, name, filled(own.count(Owner.PRIMITIVE), 1))
    solid = merge([only_points(base), *parts.values()], shares_points=True)
    return turned_over(solid, each(solid.count(Owner.PRIMITIVE), lambda _: dot(areas[0], way[0]) < 0.0))


def _assembled(
    parms: Parms, geometry: Geometry, chosen: Column, front: Geometry, sides: Geometry, heirs: tuple[str, ...]
) -> Geometry:
    """`heirs` are the parts that may stay in their polygons' groups."""
    rest = geometry.with_column(*_PART, chosen)
    rest = turned_over(rest, chosen) if parms.outputback else take_primitives(rest, where(inverted(chosen)))
    parts = [only_points(front), rest]
    for number, (name, part) in enumerate((("front", front), ("side", sides)), 2):
        if parms[f"output{name}"]:
            groups = [] if name in heirs and parms.preservegroups else part.groups(Owner.PRIMITIVE)
            part = part.without(group_key(Owner.PRIMITIVE, each) for each in groups)
            parts.append(part.with_column(*_PART, filled(part.count(Owner.PRIMITIVE), number)))
    touched = concat(
        [converted(geometry, chosen, Owner.PRIMITIVE, Owner.POINT), filled(front.count() - geometry.count(), 1)]
    )
    result = without_unused_points(merge(parts, shares_points=True), touched.as_long_as(front.count()))
    return replace(result, volumes=geometry.volumes, is_only_volumes=geometry.is_only_volumes, next_id=geometry.next_id)


def _path(parms: Parms, geometry: Geometry, extrusion: Extrusion) -> Callable[[Value, Value], Value]:
    """Where a corner is at some share of the way to the front."""
    starts, moves = take(geometry.positions, extrusion.points), _moves(parms, geometry, extrusion)
    lifted = each(starts.count, lambda at: starts[at] + moves[at])

    def inset() -> Column:
        mitres, scales = extrusion.mitres(), _scales(extrusion, parms.localinsetscaleattrib)
        inward = each(starts.count, lambda at: mitres[at] * (scales[at] * parms.inset))
        shares = extrusion.limits(lifted, inward, is_common=parms.commonlimit) if parms.limitinset else None

        def end(at: Value) -> Value:
            return ir.lift(lifted[at] + inward[at] * (shares[at] if shares else 1.0))

        return each(starts.count, end)

    ends = when(parms.inset.equals(0), lambda: lifted, inset)
    is_local = parms.xformfront and parms.xformspace == "local"
    centres, normals = when(parms.twist.equals(0) & (not is_local), lambda: (starts, starts), extrusion.frames)
    twists = _scales(extrusion, parms.localtwistscaleattrib)
    if is_local:
        _require_symmetry(parms)

    def place(corner: Value, share: Value) -> Value:
        end = ends[corner]
        if parms.xformfront:
            matrix = pose(parms, parms.pivot, parms.pivotrotate, names=_POSE)
            axes = matrices.from_rows(euclid.frame(normals[corner], euclid.axis(1)))
            centre = centres[corner] + normals[corner] * dot(moves[corner], normals[corner])
            local = multiply(moved(multiply(end - centre, matrices.transpose(axes)), Role.POINT, matrix), axes) + centre
            end = local if is_local else moved(end, Role.POINT, matrix)
        straight = ir.select(share < 1.0, lerp(starts[corner], end, share), end)
        turn = quaternions.from_angle(radians(parms.twist * share * twists[corner]), normals[corner])
        return ir.select(
            ir.eq(parms.twist, 0.0), straight, quaternions.rotate(turn, straight - centres[corner]) + centres[corner]
        )

    return place


def _point_normals(parms: Parms, geometry: Geometry) -> Column:
    if parms.ptnormalsrc == "attribute":
        return required(geometry, Owner.POINT, parms.ptnormalattrib, [Type.VECTOR], "ptnormalattrib")
    has_own = parms.ptnormalsrc == "existing" and geometry.type_of(Owner.POINT, "N") is Type.VECTOR
    return geometry.columns[Owner.POINT, "N"] if has_own else point_normals(geometry)


def _scales(extrusion: Extrusion, name: str | None) -> Column:
    """For each corner, its front's mean of a primitive attribute, or 1 if there is none."""
    if not name or extrusion.faces.type_of(Owner.PRIMITIVE, name) is not Type.FLOAT:
        return filled(extrusion.corners.total, 1.0)
    sets, owners = extrusion.fronts()
    return take(combined(extrusion.faces.columns[Owner.PRIMITIVE, name], sets.sets, "mean"), owners)


def _moves(parms: Parms, geometry: Geometry, extrusion: Extrusion) -> Column:
    is_by_faces = parms.extrusionmode == "primnormal"
    ways = extrusion.offsets() if is_by_faces else take(_point_normals(parms, geometry), extrusion.points)
    scales = _scales(extrusion, parms.localzscaleattrib)
    distance: Scalar = parms.dist
    return each(ways.count, lambda at: ways[at] * (scales[at] * distance))


def _require_symmetry(parms: Parms) -> None:
    """Houdini does not say how it chooses a front's X axis."""
    names = [f"{prefix}{name}" for prefix in ("", "prexform_") for name in _POSE[2:]] + ["pivot", "pivotrotate"]
    for name in names:
        x, y, z = parms[name]
        is_even = x.equals(y) if "scale" in name else x.equals(0) & y.equals(0) & (z.equals(0) | ("shear" not in name))
        require(
            is_even, f"parm {name}: in local space, only what is the same all round the front's normal is supported"
        )


def _side_uvs(parms: Parms, sides: Geometry) -> Callable[[Value], Value]:
    """U runs along the edge that a side stands on, and V up the rows."""
    mesh, uvs = sides.topology, sides.columns[Owner.VERTEX, "uv"]

    def uv(vertex: Value) -> Value:
        side, which = split(vertex, 4)
        row = split(side, parms.divs)[1]
        first, last = (side - row) * 4, (side - row + parms.divs - 1) * 4
        a, b, c, d, own = (
            sides.positions[mesh.points[each]] for each in (first, first + 1, last + 2, last + 3, vertex)
        )
        flat = ir.vector(
            ir.to_float((which ^ which >> 1) & 1), ir.to_float(row + (which >> 1)) / ir.to_float(parms.divs), 0.0
        )
        if parms.uvstyle == "unitsquare":
            return flat
        size, along = (
            ir.vector(distance(a, b), (distance(a, d) + distance(b, c)) * 0.5, 0.0),
            dot(own - a, normalize(b - a)),
        )
        place = (
            flat * size
            if parms.uvstyle == "rectangular"
            else ir.vector(along, length(own - a - normalize(b - a) * along), 0.0)
        )
        if parms.uvscaling == "fitunitsquare":
            return divide(place, ir.maximum(size.x, size.y))
        return place * divide(distance(uvs[first], uvs[first + 1]), size.x) if parms.uvscaling == "matchuv" else place

    return uv
