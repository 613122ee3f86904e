"""Bound and Match Size."""

import functools
import math

from vopgen import ir
from vopgen.algorithms.attributes import assign, with_group
from vopgen.algorithms.bounds import box_around
from vopgen.algorithms.boxes import box_cage, box_corners
from vopgen.algorithms.conversion import as_polygons
from vopgen.algorithms.merging import merge
from vopgen.algorithms.orientation import tightest_axes
from vopgen.algorithms.primitives import polygons
from vopgen.algorithms.removal import keep
from vopgen.algorithms.runs import reduce
from vopgen.errors import Error
from vopgen.geometry.primitives import PrimType
from vopgen.ir import Value
from vopgen.library import matrices, quaternions, transforms
from vopgen.library.arithmetic import distance, dot, length, lerp, multiply, normalize
from vopgen.library.conversion import convert
from vopgen.program import Column, Geometry, each, filled, least
from vopgen.sops.removal import only
from vopgen.sops.transforms import STASHED, moved_group, stashed_pose, with_pose
from vopgen.tracing import (
    ANY_TYPE,
    Class,
    Fixed,
    Float,
    Group,
    Ints,
    Menu,
    Name,
    Parms,
    Tabs,
    Toggle,
    Vector,
    group_parms,
    optional,
    sop,
)
from vopgen.types import Owner, Type

_CLASSES = "guess breakpoints edges points prims"


@sop(
    "bound",
    inputs=1,
    parms={
        **group_parms(_CLASSES),
        "keepOriginal": Toggle(),
        "createboundinggeo": Toggle(True),
        "createempty": Toggle(True),
        "boundtype": Tabs("off on rectangle"),
        "orientedbbox": Toggle(),
        **optional("dodivs", "divs", Ints((3, 3, 3), least=1)),
        "rebar": Fixed(False, lambda parms: parms.dodivs),
        "minsize": Vector(),
        "minradius": Float(),
        "orientedbrect": Toggle(),
        "origin": Vector(),
        "dist": Float(),
        "dir": Vector((0.0, 1.0, 0.0)),
        **dict.fromkeys(("minpad", "maxpad"), Vector()),
        **optional("addboundsgroup", "boundsgroup", Name("bounds")),
        **optional("addxformattrib", "xformattrib", Name("xform")),
        **optional("addradiiattrib", "radiiattrib", Name("radii")),
    },
    ignored="boundtype3 orient accurate refinementiterations",
    order="unconfirmed",
    keeps="",
    examples=[
        {"group": "1-2", "minsize": 1},
        {"boundtype": "rectangle"},
        {"group": "none"},
        {"boundtype": "on", "minradius": 9},
    ],
    takes=ANY_TYPE,
)
def bound(parms: Parms, geometry: Geometry) -> Geometry:
    """The box, sphere or rectangle round a group. A sphere is centred on the box, so it may be larger than Houdini's.

    An oriented box is a tight one, with axes that may come in another order than Houdini's.
    """
    part, kind = only(geometry, parms.group), parms.boundtype
    axes, centres, sizes = _fitted(parms, part)
    shape = Geometry.empty()
    if parms.createboundinggeo and kind == "on":
        ball = Geometry.of(centres, polygons(1, 1, lambda at, _: at, closed=False))
        shape = ball.as_type(PrimType.SPHERE, transform=each(1, lambda _: matrices.from_diagonal(sizes[0] * 0.5)))
    elif parms.createboundinggeo:
        unit = (
            _square() if kind == "rectangle" else box_cage(parms.divs) if parms.dodivs else box_corners(is_joined=True)
        )
        shape = unit.with_positions(
            each(unit.count(), lambda at: multiply(unit.positions[at] * sizes[0], axes[0]) + centres[0])
        )
    if not parms.createempty and not part.volumes:
        points, faces = (filled(shape.count(owner), least(part.count(), 1)) for owner in (Owner.POINT, Owner.PRIMITIVE))
        shape = keep(shape, points=points, primitives=faces)
    if parms.boundsgroup:
        shape = with_group(shape, Owner.PRIMITIVE, parms.boundsgroup, filled(shape.count(Owner.PRIMITIVE), 1))
    result = merge([geometry, shape]) if parms.keepOriginal else shape
    if parms.xformattrib:
        result = assign(
            result, Owner.DETAIL, parms.xformattrib, lambda _: transforms.affine(axes[0], centres[0]), None, STASHED
        )
    return assign(result, Owner.DETAIL, parms.radiiattrib, lambda _: sizes[0] * 0.5) if parms.radiiattrib else result


def _square() -> Geometry:
    """Of size 1, facing Z."""
    places = each(4, lambda at: ir.vector(ir.to_float(at >> 1) - 0.5, ir.to_float((at ^ at >> 1) & 1) - 0.5, 0.0))
    return Geometry.of(places, polygons(1, 4, lambda _, at: at))


def _fitted(parms: Parms, part: Geometry) -> list[Column]:
    """One row of each: the shape's axes, its centre and its size."""
    kind = parms.boundtype
    is_flat, is_plain = kind == "rectangle", kind == "on" or (kind == "off" and not parms.orientedbbox)
    axes = each(1, lambda _: _facing(parms.dir) if is_flat else matrices.identity(Type.MATRIX3))
    positions = part.positions if kind == "off" else as_polygons(part).positions

    def seen_from(frame: Column) -> Column:
        return each(positions.count, lambda at: multiply(positions[at], matrices.transpose(frame[0])))

    if not is_plain and (not is_flat or parms.orientedbrect):
        turn, before = tightest_axes(seen_from(axes), is_flat=is_flat), axes
        axes = each(1, lambda _: multiply(turn[0], before[0]))
    local = part if is_plain else Geometry.of(seen_from(axes))
    low, high = each(1, lambda _: box_around(local))
    reach = kind == "on" and reduce(
        each(positions.count, lambda at: distance(positions[at], (low[0] + high[0]) * 0.5)), ir.maximum
    )

    def fitted(_: Value) -> list[Value]:
        centre, size = (low[0] + high[0] + (parms.maxpad - parms.minpad)) * 0.5, high[0] - low[0]
        if reach:
            size = convert(
                ir.maximum(ir.select(bool(part.volumes), length(size) * 0.5, reach[0]), parms.minradius) * 2.0,
                Type.VECTOR,
            )
        size = (ir.maximum(size, parms.minsize) if kind == "off" else size) + (parms.minpad + parms.maxpad)
        if is_flat:
            centre = ir.vector(centre.x, centre.y, dot(parms.origin, normalize(parms.dir)) + parms.dist)
            size = ir.vector(size.x, size.y, 0.0)
        return [multiply(centre, axes[0]), size]

    return [axes, *each(1, fitted)]


def _facing(normal: Value) -> Value:
    return quaternions.to_matrix(quaternions.between(ir.vector(0.0, 0.0, 1.0), normalize(normal)))


_SHARES = {"min": 0.0, "center": 0.5, "max": 1.0}


@sop(
    "matchsize",
    inputs=(1, 2),
    parms={
        **group_parms(_CLASSES),
        "justifytarget": Menu("origin input explicit auto", "auto"),
        "doboundgroup": Toggle(),
        "sourcegroup": Group(typed_by="sourcegrouptype"),
        "refgroup": Group(typed_by="refgrouptype"),
        **dict.fromkeys(("sourcegrouptype", "refgrouptype"), Class(_CLASSES)),
        "t": Vector(),
        "size": Vector((1.0,) * 3),
        "dotranslate": Toggle(True),
        **{f"justify_{axis}": Menu(["none", *_SHARES], "center") for axis in "xyz"},
        **{f"goal_{axis}": Menu(["same", *_SHARES]) for axis in "xyz"},
        **{f"offset_{axis}": Float() for axis in "xyz"},
        "doscale": Toggle(),
        "uniformscale": Toggle(True),
        "scale_axis": Menu("x y z min perimeter area volume", "min", "perimeter area volume"),
        **{f"scale_{axis}": Toggle(True) for axis in "xyz"},
        **optional("restorexform", "restoreattrib", Name("xform")),
        **optional("stashxform", "stashattrib", Name("xform")),
        "stashmerge": Menu("replace pre post"),
    },
    examples=[{"doboundgroup": 1, "sourcegroup": "0-1", "refgroup": "2-3", "doscale": 1, "stashxform": 1, "size": 1.3}],
    takes=ANY_TYPE,
)
def matchsize(parms: Parms, geometry: Geometry, reference: Geometry | None) -> Geometry:
    """Moves and scales a geometry so that its box lines up with another's, or with a given one."""
    if parms.restorexform and (stashed := stashed_pose(geometry, parms.restoreattrib)):
        geometry = moved_group(geometry, parms.group, lambda: matrices.invert(stashed[0]))
    if parms.justifytarget == "input" and not reference:
        raise Error("parm justifytarget: there is no second input to match")
    own = only(geometry, parms.sourcegroup if parms.doboundgroup else parms.group)
    other = reference if parms.justifytarget in ("input", "auto") else None
    other = other and (only(other, parms.refgroup) if parms.doboundgroup else other)
    matrix = each(1, lambda _: _matching(parms, own, other), like=geometry.positions)
    result = moved_group(geometry, parms.group, lambda: matrix[0])
    return with_pose(result, parms.stashattrib, matrix, parms.stashmerge) if parms.stashattrib else result


def _matching(parms: Parms, own: Geometry, other: Geometry | None) -> Value:
    (low, high), box = box_around(own), other and box_around(other)
    is_given = parms.justifytarget != "origin"
    wanted = box[1] - box[0] if box else parms.size if is_given else ir.vector(1.0, 1.0, 1.0)
    scales = [ir.lift(1.0)] * 3
    if parms.doscale:
        ratios = [ir.select(high[axis] > low[axis], wanted[axis] / (high - low)[axis], math.inf) for axis in range(3)]
        if not parms.uniformscale:
            scales = [
                ratio if parms[f"scale_{axis}"] else ir.lift(1.0) for ratio, axis in zip(ratios, "xyz", strict=True)
            ]
        else:
            scales = [
                functools.reduce(ir.minimum, ratios)
                if parms.scale_axis == "min"
                else ratios["xyz".index(parms.scale_axis)]
            ] * 3
        scales = [ir.select(scale < math.inf, scale, 1.0) for scale in scales]

    def move(axis: int, letter: str) -> Value:
        how = parms[f"justify_{letter}"] if parms.dotranslate else "none"
        start = lerp(low[axis], high[axis], ir.lift(_SHARES.get(how, 0.5)))
        if how == "none":
            return start - start * scales[axis]
        share = _SHARES.get(parms[f"goal_{letter}"], _SHARES[how])
        if box:
            goal = lerp(box[0][axis], box[1][axis], ir.lift(share))
        else:
            goal = wanted[axis] * (share - _SHARES[how]) + (parms.t[axis] if is_given else 0.0)
        return goal + parms[f"offset_{letter}"] - start * scales[axis]  # type: ignore[no-any-return]

    return transforms.affine(matrices.from_diagonal(ir.vector(*scales)), ir.vector(*map(move, range(3), "xyz")))
