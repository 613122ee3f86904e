"""SOPs that mix, blur, resize and bound volumes."""

import functools
import math
import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.bounds import box_around, corners
from vopgen.algorithms.boxes import box_corners
from vopgen.algorithms.grids import grid_of, value_at_voxel
from vopgen.algorithms.merging import merge
from vopgen.algorithms.regions import combined
from vopgen.algorithms.removal import keep_points
from vopgen.algorithms.resampling import cropped, index_box, region_as_in
from vopgen.algorithms.sparse_values import on_region, region_of, with_active
from vopgen.algorithms.volumes import chosen_volumes, each_volume, in_components, in_vectors, is_dense, with_volumes
from vopgen.algorithms.voxel_filters import along, filtered, passes, reduced_along
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp, divide, lerp
from vopgen.program import Column, Geometry, Volume, ceil, choose, each, filled, floor, greatest, least, read
from vopgen.tracing import ANY_TYPE, Fixed, Float, Group, Int, Ints, Menu, Parms, Toggle, Vector, optional, sop, varying
from vopgen.types import Owner, Type


@sop("volumevisualization", inputs=1, ignored="*", takes=ANY_TYPE)
def volumevisualization(parms: Parms, geometry: Geometry) -> Geometry:
    """Passes its input on, since it only changes how Houdini draws volumes."""
    return geometry


_MIXES: dict[str, Callable[[Parms, Value, Value], Value]] = {
    "copy": lambda parms, a, b: b,
    "add": lambda parms, a, b: a + b,
    "sub": lambda parms, a, b: a - b,
    "diff": lambda parms, a, b: ir.absolute(a - b),
    "mul": lambda parms, a, b: a * b,
    "div": lambda parms, a, b: divide(a, b),
    "invert": lambda parms, a, b: 0.0 - a,
    "max": lambda parms, a, b: ir.maximum(a, b),
    "min": lambda parms, a, b: ir.minimum(a, b),
    "clamp": lambda parms, a, b: clamp(a, *ir.components(parms.range)),
    "blend": lambda parms, a, b: lerp(a, b, parms.blend),
}


def _by_expression(parms: Parms, volume: Volume, a: Column, b: Column) -> Callable[[Value], Value]:
    """The voxels stand in as points, whose attributes are the local variables."""
    if a.type.shape:
        raise Error("parm expr: it is not supported for a VDB of vectors")
    indices = each(a.count, lambda at: grid_of(volume).place(at))
    points = Geometry.of(each(a.count, lambda at: grid_of(volume).to_world(indices[at])))
    for name, column in {"v": a, "v2": b, "i": indices}.items():
        points = points.with_column(Owner.POINT, name.upper(), column)
    for axis, name in enumerate("XYZ"):
        points = points.with_column(Owner.POINT, name, each(a.count, lambda at: points.positions[at][axis]))  # noqa: B023
    return varying(parms, "expr", points, Owner.POINT)


@sop(
    "volumemix",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "mixgrp": Group(),
        "mixmethod": Menu([*_MIXES, "user"]),
        "range": Vector((0.0, 1.0)),
        "blend": Float(0.5),
        "expr": Float({"expr": "$V"}),
        **{f"{side}add": Float() for side in ("dstpre", "srcpre", "post")},
        **{f"{side}mul": Float(1.0) for side in ("dstpre", "srcpre", "post")},
        **optional("doclampmin", "clampmin", Float()),
        **optional("doclampmax", "clampmax", Float(1.0)),
        "expandvdb": Toggle(True),
    },
    examples=[{"mixmethod": "blend", "srcpreadd": 0.2}, {"mixmethod": "user", "expr": 0.5, "group": "@name=density"}],
    takes=ANY_TYPE,
)
def volumemix(parms: Parms, given: Geometry, other: Geometry | None) -> Geometry:
    """Combines each volume with one of the second input, or else of the first, sampled at its voxels."""
    geometry, keys = in_components(*chosen_volumes(given, parms.group))
    other, sources = in_components(*chosen_volumes(other or given, parms.mixgrp))

    def mixed(volume: Volume, source: Volume) -> Volume:
        if source.kind.type.shape and not volume.kind.type.shape:
            raise Error("it cannot mix a VDB of vectors into a volume of floats")
        if volume.region and source.region and parms.expandvdb and volume.layout != source.layout:
            volume = on_region(volume, combined(region_of(volume), region_as_in(source, volume), operator.or_))

        def operands(at: Value) -> list[Value]:
            own, theirs = volume.voxels[at], ir.spread(value_at_voxel(source, volume, at), volume.kind.type)
            return [own * parms.dstpremul + parms.dstpreadd, theirs * parms.srcpremul + parms.srcpreadd]

        a, b = each(volume.voxels.count, operands)
        user = _by_expression(parms, volume, a, b) if parms.mixmethod == "user" else None

        def value(at: Value) -> Value:
            result = (
                user(at) if user else _MIXES[parms.mixmethod](parms, a[at], b[at])
            ) * parms.postmul + parms.postadd
            result = result if parms.clampmin is None else ir.maximum(result, parms.clampmin)
            return result if parms.clampmax is None else ir.minimum(result, parms.clampmax)

        return with_active(volume, value)

    if keys and not sources:
        parms.warn("it finds no volume to mix in")
    made = {
        key: mixed(geometry.volumes[key], other.volumes[sources[at % len(sources)]])
        for at, key in enumerate(keys)
        if sources
    }
    return in_vectors(with_volumes(geometry, made), given)


def _squared(value: Value) -> Value:
    return value * value


# What each does to the values first, and how it then combines them.
_REDUCTIONS: dict[str, tuple[Callable[[Value], Value] | None, str]] = {
    "max": (None, "max"),
    "min": (None, "min"),
    "maxabs": (ir.absolute, "max"),
    "minabs": (ir.absolute, "min"),
    "average": (None, "mean"),
    "median": (None, "median"),
    "sum": (None, "sum"),
    "sumabs": (ir.absolute, "sum"),
    "sumsquare": (_squared, "sum"),
    "rms": (_squared, "mean"),
}


@sop(
    "volumeblur",
    inputs=1,
    parms={
        "group": Group(),
        "usevoxelradius": Toggle(),
        "radius": Float(0.1, 0),
        "voxelradius": Vector((1.0, 1.0, 1.0)),
        "reduction": Menu(list(_REDUCTIONS), "average"),
        "passes": Int(1, 1),
        "bordertype": Menu("none constant repeat streak"),
        "borderval": Float(),
        **optional("enableblending", "blurblend", Float(1.0)),
        "originalblend": Float(),
    },
    ignored="useopencl",
    examples=[{"radius": 0.5, "originalblend": 0.3}],
    takes=ANY_TYPE,
)
def volumeblur(parms: Parms, geometry: Geometry) -> Geometry:
    """Replaces each voxel of dense volumes by the mean, the sum or an extreme of the box round it."""
    prepare, how = _REDUCTIONS[parms.reduction]

    def blurred(original: Volume) -> Volume:
        volume, placement = original, original.placement
        if parms.bordertype != "none":
            volume = volume._replace(kind=volume.kind._replace(border=parms.bordertype))
            volume = volume.with_background(parms.borderval) if parms.bordertype == "constant" else volume
        given = (
            list(parms.voxelradius) if parms.usevoxelradius else [parms.radius / own for own in placement.voxel_size]
        )
        radii = [
            choose(count > 1, least(greatest(own, 0.0), count * 5.0), 0.0)
            for own, count in zip(given, placement.resolution, strict=True)
        ]

        def once(now: Volume) -> Volume:
            now = filtered(now, lambda grid: prepare(along(grid, 0, 0))) if prepare else now
            for axis, radius in enumerate(radii):
                now = filtered(now, functools.partial(reduced_along, how, axis, radius))
            return (
                filtered(now, lambda grid: ir.sqrt(ir.maximum(along(grid, 0, 0), 0.0)))
                if parms.reduction == "rms"
                else now
            )

        made = passes(parms.passes, volume, once).voxels
        if parms.blurblend is None:
            return original.with_voxels(made)
        return with_active(original, lambda at: made[at] * parms.blurblend + original.voxels[at] * parms.originalblend)

    return each_volume(geometry, parms.group, blurred, is_dense)


@sop(
    "volumeresize",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "combine": Menu("replace union intersect"),
        "size": Vector((1.0, 1.0, 1.0)),
        "t": Vector(),
        "voxelpad": Vector(),
        "usepoints": Toggle(),
        "keepdata": Toggle(True),
        **optional("usemaxres", "maxres", Ints((1000,) * 3, least=1)),
        "detect2d": Toggle(True),
        **dict.fromkeys(("extracttile", "useclipplane"), Fixed(False)),
    },
    ignored="tile* clipcenter clipdir allowextrap",
    examples=[{"usemaxres": 1, "maxres": 2, "size": 3}],
    takes=ANY_TYPE,
)
def volumeresize(parms: Parms, geometry: Geometry, around: Geometry | None) -> Geometry:
    """Crops or extends dense volumes to a box, or to that of the second input, by whole voxels."""

    def resized(volume: Volume) -> Volume:
        def box(_: Value) -> tuple[Value, Value]:
            if around and parms.usepoints:
                radii = around.typed_column(Owner.POINT, "pscale", Type.FLOAT)
                with ir.outside():
                    ends = each(
                        around.count(),
                        lambda at: [
                            grid_of(volume).to_index(around.positions[at])
                            + side * (radii[at] if radii else 0.0) / grid_of(volume).voxel_size
                            for side in (-1.0, 1.0)
                        ],
                    )
                return corners(ends[0])[0], corners(ends[1])[1]
            low, high = box_around(around) if around else (parms.t - parms.size * 0.5, parms.t + parms.size * 0.5)
            return index_box(grid_of(volume), lambda unit: low * (1.0 - unit) + high * unit)

        (low, high), first, counts = map(read, each(1, box)), [], []
        for axis, old in enumerate(volume.placement.resolution):
            start = floor(low[axis] - parms.voxelpad[axis] + 0.501)
            end = ceil(high[axis] + parms.voxelpad[axis] + 0.499)
            if parms.combine != "replace":
                outward, inward = (least, greatest) if parms.combine == "union" else (greatest, least)
                start, end = outward(start, 0), inward(end, old)
            count = greatest(end - start, 1)
            if parms.maxres is not None:
                start, count = start + greatest(count - parms.maxres[axis], 0) // 2, least(count, parms.maxres[axis])
            is_flat = old.equals(1) & parms.detect2d
            first.append(choose(is_flat, 0, start))
            counts.append(choose(is_flat, 1, count))
        border = volume.kind.border
        made = cropped(
            volume._replace(kind=volume.kind._replace(border="streak")) if border == "sdf" else volume,
            first,
            counts,
            border,
        )
        return made if parms.keepdata else made.with_voxels(filled(made.voxels.count, 0.0, made.kind.type))

    return each_volume(geometry, parms.group, resized, is_dense)


_TESTS = {"greater": operator.ge, "less": operator.le, "greater_strict": operator.gt, "less_strict": operator.lt}


@sop(
    "volumebound",
    inputs=1,
    parms={"group": Group(), "comp": Menu(list(_TESTS), "greater_strict"), "value": Float(), "voxelpad": Vector()},
    order="unconfirmed",
    keeps="",
    examples=[{"value": 0.97}],
    takes=ANY_TYPE,
)
def volumebound(parms: Parms, geometry: Geometry) -> Geometry:
    """For each dense volume, a box along its axes round the voxels that pass a test, if any do."""

    def bound(volume: Volume) -> Geometry:
        def place(at: Value) -> Value:
            return ir.select(_TESTS[parms.comp](volume.voxels[at], parms.value), grid_of(volume).place(at), math.nan)

        places, box = each(volume.voxels.count, place), box_corners(is_joined=True)

        def corner(at: Value) -> Value:
            (low, high), pad = corners(places), parms.voxelpad + 0.5
            return grid_of(volume).to_world(lerp(low - pad, high + pad, box.positions[at] + 0.5))

        flags = each(box.count(), lambda _: ir.eq(corners(places)[0].x, corners(places)[0].x))
        return keep_points(box.with_positions(each(box.count(), corner)), flags)

    geometry, keys = in_components(*chosen_volumes(geometry, parms.group))
    return merge([bound(geometry.volumes[key]) for key in keys if not geometry.volumes[key].region])
