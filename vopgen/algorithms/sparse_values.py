"""Making sparse volumes, and moving their values from one region to another."""

import operator
from collections.abc import Callable, Sequence

from vopgen import ir
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.regions import (
    FIRST_COLUMN,
    bits,
    distinct_cells,
    leaf_numbers,
    no_region,
    region_on,
    require_room,
    rows_of_leaves,
    tightened,
    word_of,
)
from vopgen.algorithms.runs import expand, reduce
from vopgen.data import GridClass, VectorType
from vopgen.geometry import VolumeKind
from vopgen.ir import Value
from vopgen.library.sparse_volumes import LEAF, WORDS, SparseGrid, is_set
from vopgen.program import (
    Column,
    Form,
    Number,
    Volume,
    compact,
    concat,
    each,
    filled,
    greatest,
    read,
    require,
    scalar,
    when,
)
from vopgen.program.volume import Placement, Region, Tiles
from vopgen.types import Type


def no_tiles(type: Type) -> Tiles:
    return Tiles(filled(0, (0, 0, 0, 0)), filled(0, 0.0, Form(type)))


def sparse(
    placement: Placement,
    region: Region,
    voxels: Column,
    background: Number = 0.0,
    grid_class: GridClass = "unknown",
    vector_type: VectorType = "invariant",
    *,
    is_aligned: bool = True,
) -> Volume:
    """One with no tiles."""
    kind, zero = VolumeKind(voxels.type, 0, is_aligned, "constant", grid_class, vector_type), scalar(0)
    voxels = voxels.as_long_as(region.leaves.count * LEAF)
    return Volume(kind, voxels, placement, zero, zero, region, no_tiles(voxels.type)).with_background(background)


def sparse_grid(volume: Volume) -> SparseGrid:
    grid = grid_of(volume)
    assert isinstance(grid, SparseGrid)
    return grid


def region_of(volume: Volume) -> Region:
    assert volume.region
    return volume.region


def values_on(volume: Volume, leaves: Column) -> Callable[[Value], Value]:
    """Inside a kernel, what a volume holds at each voxel of other leaves, by its number."""
    own = region_of(volume).leaves
    if leaves.register is own.register:
        return volume.voxels.__getitem__
    assert volume.tiles
    require_room(leaves.count * LEAF)
    codes = leaf_numbers(own, leaves, volume.tiles.runs)
    return lambda at: sparse_grid(volume).store.at(codes[at >> 9], at & 511)


def on_region(volume: Volume, region: Region) -> Volume:
    """The same values, with other leaves and active voxels. What a lost leaf held is then the tile's or background."""
    if region.leaves.register is region_of(volume).leaves.register:
        return volume._replace(region=region)
    return volume._replace(voxels=each(region.leaves.count * LEAF, values_on(volume, region.leaves)), region=region)


def with_active(volume: Volume, value: Callable[[Value], Value], inactive: Number | None = None) -> Volume:
    """With each active voxel set, by its number. The others stay, or are all set to one value."""

    def voxel(at: Value) -> Value:
        def other() -> list[Value]:
            return [volume.voxels[at] if inactive is None else ir.spread(inactive, found[0].type)]

        found: list[Value] = []
        is_active = is_set(volume.region.masks.table, at) if volume.region else ir.lift(True)
        return ir.branch(is_active, lambda: found.append(value(at)) or found, other)[0]  # type: ignore[func-returns-value]

    return volume.with_voxels(each(volume.voxels.count, voxel, replaces=volume.voxels))


def mapped(volume: Volume, change: Callable[[Value], Value]) -> Volume:
    """With every value changed alike: active or not, in tiles, and outside."""
    changed = volume.with_voxels(
        each(volume.voxels.count, lambda at: change(volume.voxels[at]), replaces=volume.voxels)
    )
    if not (tiles := volume.tiles):
        return changed
    fills, outside = each(tiles.fills.count, lambda at: change(tiles.fills[at])), volume.outside
    background = read(each(1, lambda _: change(outside.lifted())))
    return changed._replace(tiles=Tiles(tiles.runs, fills)).with_background(background)


def is_level_set(kind: VolumeKind) -> bool:
    return kind.grid_class == "level set" and kind.type is Type.FLOAT


def negative(volume: Volume, level: Number = 0.0) -> Column:
    """Masks of the voxels below a level."""
    return bits(region_of(volume).leaves, lambda voxel: volume.voxels[voxel] < level)


def sign_flooded(volume: Volume) -> Volume:
    """A level set whose inactive voxels are plus or minus the background, as the active ones beside them say. Between
    two leaves along x whose facing voxels are inside, it has a tile."""
    (leaves, masks), below = region_of(volume), negative(volume)

    def spread(known: Value, inside: Value, shifts: Sequence[tuple[int, int]]) -> list[Value]:
        for left in (True, False):
            for shift, keep in shifts:
                keep = keep << shift if left else keep
                known_there, there = ((w << shift if left else w >> shift) & ir.lift(keep) for w in (known, inside))
                known, inside = known | known_there, inside | there & ~known
        return [known, inside]

    def in_layer(at: Value) -> list[Value]:
        def filled_in(word: Value) -> list[Value]:
            known, inside = spread(
                masks[word], masks[word] & below[word], [(1, 0x7F7F7F7F), (2, 0x3F3F3F3F), (4, 0x0F0F0F0F)]
            )
            return spread(known, inside, [(8, 0xFFFFFF), (16, 0xFFFF)])

        (known, inside), (other, across) = filled_in(at), filled_in(at ^ 1)
        facing = (across >> (at & 1) * 24 & 255) * FIRST_COLUMN
        return [known | other, ir.select(ir.ne(known, 0), inside, facing)]

    known, partly = each(masks.count, in_layer)

    def in_leaf(at: Value) -> Value:
        def nearer(turn: Value, found: Value) -> list[Value]:
            word = (at & 15) + (7 - (turn >> 1)) * ir.select(ir.eq(turn & 1, 0), 2, -2)
            source = ir.select(ir.eq(word & -WORDS, 0), at & -WORDS | word, -1)
            return [ir.select(ir.ne(known[source], 0), partly[source], found)]

        return ir.repeat(15, [below[at]], nearer)[0]

    inside = each(masks.count, in_leaf)
    outer = greatest(volume.outside, -volume.outside)

    def voxel(at: Value) -> Value:
        return ir.select(
            is_set(masks.table, at), volume.voxels[at], ir.select(is_set(inside.table, at), 0.0 - outer, outer)
        )

    voxels = each(volume.voxels.count, voxel, replaces=volume.voxels)
    return volume.with_voxels(voxels)._replace(
        tiles=tiles_between(leaves, lambda voxel: is_set(inside.table, voxel), 0.0 - outer)
    )


def tiles_between(leaves: Column, is_inside: Callable[[Value], Value], fill: Number) -> Tiles:
    """Along x, from each leaf to the next, if their facing voxels are both inside, by their numbers."""

    def run(at: Value) -> list[Value]:
        own, following = leaves[at], leaves[at + 1]
        is_in_row = (at + 1 < leaves.count) & ir.eq(own.y, following.y) & ir.eq(own.z, following.z)
        is_filled = is_inside(at * LEAF + 7) & is_inside((at + 1) * LEAF)
        length = following.x - own.x - 1.0
        return [is_in_row & is_filled & (length > 0.0), ir.vector(own.x + 1.0, own.y, own.z, length)]

    flags, runs = each(leaves.count, run)
    count, (kept,) = compact(flags, [runs])
    return Tiles(kept, filled(count, fill, Type.FLOAT))


def pruned(volume: Volume) -> Volume:
    """Without the leaves that have no active voxel. A level set keeps its inside."""
    region, kept = tightened(region_of(volume))
    are_all = kept.count.equals(region_of(volume).leaves.count)
    fewer = volume._replace(voxels=rows_of_leaves(volume.voxels, kept, LEAF, are_all), region=region)
    return with_tiles_inside(fewer) if is_level_set(volume.kind) else fewer


def with_tiles_inside(volume: Volume) -> Volume:
    """For a level set whose leaves are right."""
    inner = 0.0 - greatest(volume.outside, -volume.outside)
    return volume._replace(tiles=tiles_between(region_of(volume).leaves, lambda at: volume.voxels[at] < 0.0, inner))


def blank(like: Volume, background: Number = 0.0, grid_class: GridClass = "unknown") -> Volume:
    """One of floats with no leaves, whose voxels are where those of another are."""
    placement = like.placement
    if not like.region:
        centre = [start + (a + b + c) / 2 for start, a, b, c in zip(placement.origin, *placement.axes, strict=True)]
        placement = Placement.of(placement.axes, centre)
    return sparse(placement, no_region(), filled(0, 0.0), background, grid_class, is_aligned=like.kind.is_aligned)


def cubic_voxels(size: Number, origin: Sequence[Number] = (0.0, 0.0, 0.0)) -> Volume:
    """A `blank` one along the axes."""
    require(scalar(size) > 0, "the voxels must be wider than 0")
    return sparse(Placement.along_axes([size] * 3, origin), no_region(), filled(0, 0.0))


def untiled(volume: Volume) -> Volume:
    """With leaves in place of its tiles."""
    assert volume.tiles
    runs, region = volume.tiles.runs, region_of(volume)
    require_room(read(reduce(each(runs.count, lambda at: runs[at][3]), operator.add)) * LEAF, is_estimate=True)
    parts = expand(each(runs.count, lambda at: ir.to_int(runs[at][3])))

    def cell(at: Value) -> Value:
        run, step = parts.place(at)
        return ir.vector(runs[run].x + ir.to_float(step), runs[run].y, runs[run].z)

    def widened() -> Volume:
        return on_region(volume, region_on(region, distinct_cells(concat([region.leaves, each(parts.total, cell)]))))

    return when(runs.count > 0, widened, lambda: volume)._replace(tiles=no_tiles(volume.kind.type))


def where_active(volume: Volume, test: Callable[[Value], Value]) -> Volume:
    """With only those voxels left active for whose number something holds."""
    leaves, masks = region_of(volume)
    return volume._replace(region=Region(leaves, each(masks.count, lambda at: masks[at] & word_of(at, test))))
