"""VDB Combine."""

import functools
import itertools
import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.regions import combined, distinct_cells, region_on, require_room, tight, word_of
from vopgen.algorithms.resampling import resampled
from vopgen.algorithms.sparse_values import (
    blank,
    is_level_set,
    mapped,
    on_region,
    pruned,
    region_of,
    sign_flooded,
    sparse_grid,
    untiled,
    values_on,
    where_active,
    with_active,
    with_tiles_inside,
)
from vopgen.algorithms.volumes import chosen_volumes, is_sparse, picked, with_volumes, without_volumes
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp, divide
from vopgen.library.sparse_volumes import LEAF, NOTHING, WORDS, as_index, is_set
from vopgen.library.volumes import rounded
from vopgen.program import Geometry, Volume, choose, compact, concat, each, greatest, least, together, when
from vopgen.program.volume import Placement, Region
from vopgen.sops.vdbs import differs
from vopgen.tracing import ANY_TYPE, Fixed, Float, Group, Menu, Parms, Toggle, sop

_ARITHMETIC: dict[str, Callable[[Value, Value], Value]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": divide,
    "maximum": ir.maximum,
    "minimum": ir.minimum,
    "compatimesb": lambda a, b: (1.0 - a) * b,
    "apluscompatimesb": lambda a, b: a + (1.0 - a) * b,
}
_SOLIDS: dict[str, Callable[[Value, Value], Value]] = {
    "sdfunion": ir.minimum,
    "sdfintersect": ir.maximum,
    "sdfdifference": lambda a, b: ir.maximum(a, 0.0 - b),
}
_ACTIVITIES = {"topounion": operator.or_, "topointersect": operator.and_, "topodifference": lambda a, b: a & ~b}


def _on_same_voxels(parms: Parms, a: Volume, b: Volume) -> tuple[Volume, Volume]:
    how, is_blended = parms.resample, parms.resampleinterp == "linear"
    if how == "off":
        return a, b._replace(kind=b.kind._replace(is_aligned=a.kind.is_aligned), placement=a.placement)
    if how == "btoa":
        return a, resampled(b, a, is_blended=is_blended)
    if how == "atob":
        return resampled(a, b, is_blended=is_blended), b
    is_finer = a.placement.voxel_size[0] < b.placement.voxel_size[0]
    held = when(is_finer if how == "lotohi" else ~is_finer, lambda: a.placement.held, lambda: b.placement.held)
    like = a._replace(
        kind=a.kind._replace(is_aligned=a.kind.is_aligned and b.kind.is_aligned), placement=Placement(held)
    )
    return resampled(a, blank(like), is_blended=is_blended), resampled(b, blank(like), is_blended=is_blended)


def _scaled(parms: Parms, name: str, volume: Volume) -> Volume:
    factor = parms[name]
    return when(factor.equals(1), lambda: volume, lambda: mapped(volume, lambda value: value * factor))


def _combination(parms: Parms, a: Volume, b: Volume) -> Volume:
    how = parms.operation
    a, b = _on_same_voxels(parms, a, b)
    if how == "copyb":
        return _scaled(parms, "bmult", b)
    a = _scaled(parms, "amult", a)
    if how in _ACTIVITIES:
        made = on_region(a, tight(combined(region_of(a), region_of(b), _ACTIVITIES[how])))
        return made if how == "topounion" else with_active(made, made.voxels.__getitem__, made.outside)
    if b.kind.type is not a.kind.type and (b.kind.type.shape or how not in ("multiply", "divide")):
        raise Error(f"cannot {how} a {a.kind.type} VDB and a {b.kind.type} one")
    b = _scaled(parms, "bmult", b)
    if how in _SOLIDS:
        if a.kind.type.shape:
            raise Error(f"{how} needs VDBs of floats")
        return together(lambda: _solid(_SOLIDS[how], a, b))
    a, b = (a, b) if is_level_set(a.kind) else (untiled(a), untiled(b))
    region = combined(region_of(a), region_of(b), operator.or_)
    first, other = values_on(a, region.leaves), values_on(b, region.leaves)
    its = region_on(region_of(b), region.leaves)

    def value(at: Value) -> Value:
        own, given = first(at), ir.spread(other(at), a.kind.type)
        return (
            _ARITHMETIC[how](own, given) if how in _ARITHMETIC else ir.select(is_set(its.masks.table, at), given, own)
        )

    made = a._replace(voxels=each(region.leaves.count * LEAF, value), region=region)
    return with_tiles_inside(made) if is_level_set(a.kind) else made


def _solid(combine: Callable[[Value, Value], Value], a: Volume, b: Volume) -> Volume:
    """It has the narrower band of the two, and none of the leaves that the other's inside or outside hides."""
    band, is_even = least(*(greatest(own.outside, -own.outside) for own in (a, b))), a.outside.equals(b.outside)
    every, limit = distinct_cells(concat([region_of(a).leaves, region_of(b).leaves])), choose(band > 0, band, 1e38)

    def result(first: Value, other: Value) -> Value:
        return clamp(combine(first, other), 0.0 - limit, limit)

    def survey(leaf: Value) -> list[Value]:
        grids = [sparse_grid(own) for own in (a, b)]
        codes = [grid.cells.code(as_index(every[leaf])) for grid in grids]
        fills = [grid.store.at(ir.minimum(code, NOTHING), code & 0) for grid, code in zip(grids, codes, strict=True)]
        extremes = (
            [ir.select(code >= 0, end, fill) for end in (0.0 - limit, limit)]
            for fill, code in zip(fills, codes, strict=True)
        )
        ends = list(itertools.starmap(result, itertools.product(*extremes)))
        shows = functools.reduce(ir.minimum, ends) < functools.reduce(ir.maximum, ends)
        source = ir.vector(*map(ir.to_float, codes), *fills)  # in one row, which is quicker to read than four
        return [shows, ((codes[0] >= 0) & (codes[1] >= 0)) | ~is_even, source]

    shown, *surveyed = each(every.count, survey)
    _, (leaves, contested, sources) = compact(shown, [every, *surveyed])
    require_room(leaves.count * LEAF)

    def voxel(at: Value) -> Value:
        source = sources[at >> 9]

        def value(own: Volume, side: int) -> Value:
            code = rounded(source[side])
            return ir.select(code >= 0, own.voxels[code * LEAF + (at & LEAF - 1)], source[side + 2])

        return result(value(a, 0), value(b, 1))

    voxels = each(leaves.count * LEAF, voxel)

    def word(at: Value) -> Value:
        first, other = (
            region_of(own).masks[rounded(sources[at >> 4][side]) * WORDS + (at & 15)] for side, own in enumerate((a, b))
        )

        def in_band() -> list[Value]:
            return [(first | other) & word_of(at, lambda voxel: ir.absolute(voxels[voxel]) < limit)]

        return ir.branch(ir.ne(contested[at >> 4], 0), in_band, lambda: [first | other])[0]

    made = a._replace(voxels=voxels, region=Region(leaves, each(leaves.count * WORDS, word)))
    return with_tiles_inside(made.with_background(choose(band > 0, band, a.outside)))


@sop(
    "vdbcombine",
    inputs=(1, 2),
    parms={
        "agroup": Group(),
        "bgroup": Group(),
        "collation": Menu("pairs awithfirstb flattena flattenbtoa flattenagroups", without="flattenagroups"),
        "flatten": Toggle(),
        "pairs": Toggle(True),
        "operation": Menu(["copya", "copyb", "inverta", *_ARITHMETIC, *_SOLIDS, "replacewithactive", *_ACTIVITIES]),
        "amult": Float(1.0),
        "bmult": Float(1.0),
        "resample": Menu("off btoa atob hitolo lotohi", "btoa"),
        "resampleinterp": Menu("point linear quadratic", "linear", without="quadratic"),
        "deactivate": Toggle(),
        "bgtolerance": Float(),
        "flood": Toggle(),
        "tolerance": Fixed(0),
    },
    ignored="prune prunedegenerate",
    examples=[
        {"operation": "add", "deactivate": 1, "bgtolerance": 0.5},
        {"operation": "sdfunion", "agroup": "@name=surface"},
    ],
    takes=ANY_TYPE,
)
def vdbcombine(parms: Parms, geometry: Geometry, other: Geometry | None) -> Geometry:
    """Combines VDBs with those of a second input, or with each other: their values, their solids or their activity."""
    how = "flattenbtoa" if parms.flatten else parms.collation
    how = "awithfirstb" if how == "pairs" and not parms.pairs else how
    geometry, keys = chosen_volumes(geometry, parms.agroup)
    ours = {key: geometry.volumes[key] for key in keys if geometry.volumes[key].region}
    theirs, made, gone = list(picked(other, parms.bgroup, is_sparse).values()), {}, list[str]()
    if parms.operation in ("copya", "inverta"):
        made = {key: _scaled(parms, "amult", own) for key, own in ours.items()}
        made = (
            made if parms.operation == "copya" else {key: mapped(own, lambda v: 1.0 - v) for key, own in made.items()}
        )
    elif how in ("pairs", "awithfirstb"):
        pairs = zip(ours, theirs if how == "pairs" else theirs[:1] * len(ours), strict=False)
        made = {key: _combination(parms, ours[key], b) for key, b in pairs}
    elif ours:
        first, *rest = ours
        made, gone = {first: ours[first]}, rest * (how == "flattena")
        for b in [ours[key] for key in rest] if how == "flattena" else theirs:
            made[first] = _combination(parms, made[first], b)
    if ours and not made:
        parms.warn("its second input has no VDB to combine with")

    def finished(volume: Volume) -> Volume:
        left = (
            pruned(where_active(volume, lambda at: differs(volume, parms.bgtolerance, at)))
            if parms.deactivate
            else volume
        )
        return sign_flooded(left) if is_level_set(left.kind) and parms.flood else left

    return without_volumes(with_volumes(geometry, {key: finished(own) for key, own in made.items()}), gone)
