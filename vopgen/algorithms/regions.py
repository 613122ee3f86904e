"""Sets of voxels of a sparse volume, and moving its values from one to another.

A mask has a bit for each voxel, in their order. So an int holds four rows along x, and two hold one layer.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from vopgen import ir
from vopgen.algorithms.grids import box_round, cells_of, grid_of, neighbours, table_of_cells
from vopgen.algorithms.primitives import split
from vopgen.algorithms.runs import expand, reduce
from vopgen.data import GridClass, VectorType
from vopgen.geometry import VolumeKind
from vopgen.geometry.volumes import MOST_VOXELS
from vopgen.ir import Value
from vopgen.library.arithmetic import is_finite
from vopgen.library.sparse_volumes import (
    LEAF,
    WORDS,
    SparseGrid,
    as_index,
    as_vector,
    is_set,
    neighbour_place,
    place_of,
)
from vopgen.library.volumes import MOST_VOXELS_ACROSS
from vopgen.program import (
    Column,
    Form,
    Number,
    Scalar,
    Volume,
    Writable,
    choose,
    compact,
    concat,
    each,
    filled,
    floor,
    greatest,
    least,
    loop,
    read,
    repeat,
    require,
    scalar,
    sort,
    take,
    when,
)
from vopgen.program.operations import most_elements
from vopgen.program.volume import Placement, Region, Tiles
from vopgen.types import Type

_MOST_CELLS = MOST_VOXELS_ACROSS // 8  # from the origin
_VOXELS_AN_ELEMENT = 16
_MARKS_ANYWAY, _MARKS_A_CELL, _MOST_MARKS = 2**16, 4, 2**22  # cells of a box; those of a larger one are sorted
FIRST_COLUMN, LAST_COLUMN = 0x01010101, 0x80808080 - 2**32
_BOX_ANYWAY, _MOST_IN_BOX = 2**11, 2**18  # likewise, for a box in which every cell has a mask
Beside = Callable[[Value, Sequence[int]], Value]  # the leaf that lies so many cells from another
Combine = Callable[[Value, Value], Value]


def require_room(voxels: Number, *, is_estimate: bool = False) -> None:
    """Call it before making so many."""
    most = min(MOST_VOXELS, most_elements.get() * _VOXELS_AN_ELEMENT)
    need = f"it would need {'at least ' * is_estimate}{{:,}} voxels, or {{:g}} GB for each float"
    size = floor(scalar(voxels) * 4e-7 + 0.5) / 100
    require(
        scalar(voxels) <= most, f"{need}, which is over the limit of {most:,}; use larger voxels", floor(voxels), size
    )


def require_reach(*indices: Number) -> None:
    """Of the least and the greatest index of the voxels that are to be."""
    reach = functools.reduce(greatest, (greatest(scalar(each), -scalar(each)) for each in indices))
    problem = f"it would reach {{:,}} voxels from its origin, which is over the limit of {MOST_VOXELS_ACROSS:,}"
    require(reach < MOST_VOXELS_ACROSS, problem, floor(reach))


def no_region() -> Region:
    return Region(filled(0, (0, 0, 0)), filled(0, 0))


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


def distinct_cells(cells: Column, box: tuple[Scalar, Scalar] | None = None) -> Column:
    """In the order of leaves, once each, and without those that are out of reach. The `box` must hold them all."""
    low, (x, y, z) = box or box_round(cells)

    def place(at: Value) -> Value:
        a, b, c = as_index(cells[at] - low)
        return ir.select(_is_in_reach(cells[at]), a + (b + c * ir.to_int(y)) * ir.to_int(x), -1)

    def by_marking() -> Column:
        marks = Writable(filled(floor(x * y * z), 0))
        each(cells.count, lambda at: marks.__setitem__(place(at), 1))
        return compact(marks.column, [_cells_of_box(low, x, y, marks.column.count)])[1][0]

    is_small = x * y * z <= least(cells.count * _MARKS_A_CELL + _MARKS_ANYWAY, _MOST_MARKS)
    return when(is_small, by_marking, lambda: _distinct_by_sorting(cells))


def _cells_of_box(low: Scalar, x: Scalar, y: Scalar, count: Scalar) -> Column:
    def cell(at: Value) -> Value:
        rest, a = split(at, ir.to_int(x))
        return as_vector([a, *split(rest, ir.to_int(y))[::-1]]) + low

    return each(count, cell)


def _is_in_reach(cell: Value) -> Value:
    x, y, z = (each + _MOST_CELLS for each in as_index(cell))
    return ir.eq((x | y | z) & -2 * _MOST_CELLS, 0)


def _distinct_by_sorting(cells: Column) -> Column:
    def keys(at: Value) -> list[Value]:
        x, y, z = (each + _MOST_CELLS for each in as_index(cells[at]))
        return [ir.select(_is_in_reach(cells[at]), z << 9 | y >> 9, -1), (y & 511) << 18 | x & 2 * _MOST_CELLS - 1]

    order = sort(*(high_and_low := each(cells.count, keys)))
    high, low = (take(key, order) for key in high_and_low)

    def is_new(at: Value) -> Value:
        return (high[at] >= 0) & (ir.eq(at, 0) | ir.ne(high[at], high[at - 1]) | ir.ne(low[at], low[at - 1]))

    return take(cells, compact(each(order.count, is_new), [order])[1][0])


def grown(leaves: Column, last: int = 1) -> Column:
    """With the cells from one step back to `last` steps on, which is 0 or 1, on every axis."""
    width = last + 2

    def cell(at: Value) -> Value:
        rest, x = split(at, width)
        rest, y = split(rest, width)
        source, z = split(rest, width)
        return leaves[source] + as_vector([x, y, z]) - 1.0

    require_room(leaves.count * LEAF, is_estimate=True)
    made = distinct_cells(each(leaves.count * width**3, cell), table_of_cells(leaves)[1:])
    require_room(made.count // width * LEAF, is_estimate=True)
    return made


def box_of_cells(first: Sequence[Scalar], last: Sequence[Scalar]) -> Column:
    """The leaves that hold the voxels from one index to another."""
    low = [each // 8 for each in first]
    counts = [choose(b >= a, b // 8 - start + 1, 0) for a, b, start in zip(first, last, low, strict=True)]
    require_room(counts[0] * 1.0 * counts[1] * counts[2] * LEAF)
    require_reach(*first, *last)

    def cell(at: Value) -> Value:
        rest, x = split(at, counts[0])
        return as_vector([own + start for own, start in zip((x, *split(rest, counts[1])[::-1]), low, strict=True)])

    return each(counts[0] * counts[1] * counts[2], cell)


def box_region(first: Sequence[Scalar], last: Sequence[Scalar]) -> Region:
    leaves = box_of_cells(first, last)

    def word(at: Value) -> Value:
        x, y, z = (each * 8 for each in as_index(leaves[at >> 4]))
        y, z = y + (at & 1) * 4, z + (at >> 1 & 7)
        row = 255 << ir.maximum(first[0] - x, 0) & 255 >> ir.maximum(x + 7 - last[0], 0)
        rows = (ir.select((y + n >= first[1]) & (y + n <= last[1]), row << 8 * n, 0) for n in range(4))
        return ir.select((z >= first[2]) & (z <= last[2]), functools.reduce(operator.or_, rows), 0)

    return Region(leaves, each(leaves.count * WORDS, word))


def word_of(number: Value, test: Callable[[Value], Value]) -> Value:
    """Inside a kernel, one int of `bits`."""
    return ir.repeat(32, [0], lambda bit, word: [word | ir.to_int(test(number * 32 + bit)) << bit])[0]


def bits(leaves: Column, test: Callable[[Value], Value]) -> Column:
    """Masks of what holds for each voxel's number."""
    return each(leaves.count * WORDS, lambda at: word_of(at, test))


def region_where(leaves: Column, test: Callable[[Value], Value]) -> Region:
    """The voxels of some leaves for whose index, as a vector, something holds."""
    return Region(leaves, bits(leaves, lambda voxel: test(place_of(leaves.table, voxel))))


def count_bits(word: Value) -> Value:
    word = word - (ir.shift_right_unsigned(word, 1) & 0x55555555)
    word = (word & 0x33333333) + (word >> 2 & 0x33333333)
    return ir.shift_right_unsigned((word + (word >> 4) & 0x0F0F0F0F) * 0x01010101, 24)


def active_count(region: Region) -> Column:
    """One int."""
    return reduce(each(region.masks.count, lambda at: count_bits(region.masks[at])), operator.add)


def _leaf_numbers(source: Column, leaves: Column, *runs: Column) -> Column:
    return each(leaves.count, lambda at: cells_of(source, *runs).code(as_index(leaves[at])))


def region_on(region: Region, leaves: Column) -> Region:
    """The part of a region that lies in some leaves."""
    if leaves.register is region.leaves.register:
        return region
    numbers = _leaf_numbers(region.leaves, leaves)
    return Region(leaves, each(leaves.count * WORDS, lambda at: region.masks[numbers[at >> 4] * WORDS + (at & 15)]))


def combined(a: Region, b: Region, combine: Combine) -> Region:
    """By a function of two ints of their masks. It has the leaves of both."""
    leaves = a.leaves if a.leaves.register is b.leaves.register else distinct_cells(concat([a.leaves, b.leaves]))
    return within(region_on(a, leaves), b, combine)


def within(a: Region, b: Region, combine: Combine = operator.and_) -> Region:
    """As `combined`, with the leaves of the first."""
    other = region_on(b, a.leaves).masks
    return Region(a.leaves, each(a.masks.count, lambda at: combine(a.masks[at], other[at])))


def tight(region: Region) -> Region:
    """Without its empty leaves."""
    return _tightened(region)[0]


def _tightened(region: Region) -> tuple[Region, Column]:
    """And the number that each leaf had."""
    masks = region.masks

    def is_used(leaf: Value) -> Value:
        return ir.ne(functools.reduce(operator.or_, (masks[leaf * WORDS + at] for at in range(WORDS))), 0)

    used, numbers = each(region.leaves.count, lambda leaf: [is_used(leaf), leaf])
    count, (leaves, kept) = compact(used, [region.leaves, numbers])  # if all stay, so do the tables kept with them
    return Region(leaves, _rows(masks, kept, WORDS, are_all=count.equals(region.leaves.count))), kept


def _rows(column: Column, leaves: Column, length: int, are_all: Scalar) -> Column:
    """Those of some leaves, by their numbers, each of which has so many."""
    count, bits = leaves.count * length, length.bit_length() - 1

    def fewer() -> Column:
        return each(count, lambda at: column[leaves[at >> bits] * length + (at & length - 1)])

    return when(are_all, lambda: column.as_long_as(count), fewer)


def shifted_word(word_at: Callable[[Sequence[int], Value], Value], word: Value, axis: int, step: int) -> Value:
    """Inside a kernel, the bits of the voxels one step along an axis from those of a leaf's word.

    `word_at(cells, word)` reads a word of the leaf that lies so many cells away.
    """
    here, there = (0, 0, 0), [step * (axis == each) for each in range(3)]
    own = word_at(here, word)
    if axis == 0:
        if step > 0:
            return ir.shift_right_unsigned(own, 1) & ~LAST_COLUMN | (word_at(there, word) & FIRST_COLUMN) << 7
        return own << 1 & ~FIRST_COLUMN | ir.shift_right_unsigned(word_at(there, word) & LAST_COLUMN, 7)
    if axis == 1:
        other = ir.select(ir.eq(word & 1, int(step > 0)), word_at(there, word ^ 1), word_at(here, word ^ 1))
        if step > 0:
            return ir.shift_right_unsigned(own, 8) | other << 24
        return own << 8 | ir.shift_right_unsigned(other, 24)
    moved = word + 2 * step
    return ir.select(ir.eq(moved & WORDS, 0), word_at(here, moved & 15), word_at(there, moved & 15))


def _beside_in_table(leaves: Column) -> Beside:
    table = neighbours(leaves)
    return lambda leaf, cells: table[leaf * 27 + neighbour_place(cells)]


def _stepped(masks: Column, beside: Beside, combine: Combine, axes: Sequence[Any] = (True, True, True)) -> Column:
    """Each voxel combined with its two neighbours on some axes, within the same leaves."""

    def word(at: Value) -> Value:
        def word_at(cells: Sequence[int], which: Value) -> Value:
            return masks[(beside(at >> 4, cells) if any(cells) else at >> 4) * WORDS + which]

        found = masks[at]
        for axis, counts in enumerate(axes):
            sides = (shifted_word(word_at, at & 15, axis, step) for step in (-1, 1))
            found = ir.select(counts, functools.reduce(combine, sides, found), found)
        return found

    return each(masks.count, word)


def _steps(count: Scalar, start: Column, beside: Beside, combine: Combine, pattern: str) -> Column:
    def square(masks: Column, skipped: Scalar) -> Column:
        """One axis after another, but for one."""

        def along(axis: Scalar, now: Column) -> Column:
            return _stepped(now, beside, combine, [axis.equals(n) & ~axis.equals(skipped) for n in range(3)])

        return repeat(3, masks, along)

    def step(_: Scalar, masks: Column) -> Column:
        def add(skipped: Scalar, so_far: Column) -> Column:
            other = square(masks, skipped)
            return each(masks.count, lambda at: combine(so_far[at], other[at]))

        if pattern == "face":
            return _stepped(masks, beside, combine)
        return square(masks, scalar(-1)) if pattern == "vertex" else repeat(3, masks, add)

    return repeat(count, start, step)


def dilated(region: Region, steps: Number, pattern: str = "face") -> Region:
    """By so many voxels, each time to those that share a "face", at least an "edge", or at least a "vertex"."""
    steps = scalar(steps)
    require_room(choose(region.leaves.count > 0, steps * 1.0 * steps * steps, 0.0), is_estimate=True)

    def some(now: tuple[Scalar, Region]) -> tuple[Scalar, Region]:
        (leaves, masks), count = now[1], least(now[0], 8)
        codes, low, (x, y, z) = table_of_cells(leaves)

        def in_box() -> Region:
            """Its outermost cells start empty, so nothing goes over its sides."""
            row, layer = floor(x), floor(x * y)

            def word(at: Value) -> Value:
                return masks[codes[at >> 4] * WORDS + (at & 15)]

            def beside(cell: Value, way: Sequence[int]) -> Value:
                return cell + way[0] + row.lifted() * way[1] + layer.lifted() * way[2]

            wider = _steps(count, each(codes.count * WORDS, word), beside, operator.or_, pattern)
            return Region(_cells_of_box(low, x, y, codes.count), wider)

        def in_list() -> Region:
            wider = region_on(now[1], grown(leaves))
            return wider._replace(
                masks=_steps(count, wider.masks, _beside_in_table(wider.leaves), operator.or_, pattern)
            )

        furthest = functools.reduce(greatest, (greatest(-a, a + b) for a, b in zip(low, (x, y, z), strict=True)))
        is_dense = (x * y * z <= least(leaves.count * _MARKS_A_CELL + _BOX_ANYWAY, _MOST_IN_BOX)) & (
            furthest <= _MOST_CELLS
        )
        return now[0] - 8, tight(when(is_dense, in_box, in_list))

    return loop((steps, region), lambda now: (now[0] > 0) & (now[1].leaves.count > 0), some)[1]


def eroded(region: Region, steps: Number, pattern: str = "face") -> Region:
    """It keeps its leaves. Nothing is as thick as the most steps that it takes."""

    def thinner() -> Column:
        return _steps(least(steps, 1024), region.masks, _beside_in_table(region.leaves), operator.and_, pattern)

    return region._replace(masks=when(scalar(steps) > 0, thinner, lambda: region.masks))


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
    codes = _leaf_numbers(own, leaves, volume.tiles.runs)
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


def flooded(volume: Volume) -> Volume:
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
    region, kept = _tightened(region_of(volume))
    are_all = kept.count.equals(region_of(volume).leaves.count)
    fewer = volume._replace(voxels=_rows(volume.voxels, kept, LEAF, are_all), region=region)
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


def cells_in_boxes(count: Number, box: Callable[[Value], tuple[Value, Value]]) -> tuple[Column, Column]:
    """Every cell that has a voxel in each of some boxes of index space, and the number of that box."""

    def extent(at: Value) -> list[Value]:
        low, high = box(at)
        first = ir.floor(ir.ceil(low) * 0.125)
        counts = ir.select(is_finite(low + high), ir.maximum(ir.floor(high * 0.125) - first + 1.0, 0.0), 0.0)
        size, far = counts.x * counts.y * counts.z, ir.maximum(0.0 - low, high)
        return [first, counts, size, ir.select(size > 0.0, ir.maximum(ir.maximum(far.x, far.y), far.z), 0.0)]

    firsts, counts, sizes, reaches = each(count, extent)
    require_room(read(reduce(sizes, ir.maximum)) * LEAF, is_estimate=True)
    require_reach(read(reduce(reaches, ir.maximum)))
    parts = expand(each(count, lambda at: ir.to_int(sizes[at])), "pairs of a leaf and what touches it")

    def cell(at: Value) -> Value:
        owner, number = parts.place(at)
        rest, x = split(number, ir.to_int(counts[owner].x))
        return firsts[owner] + as_vector([x, *split(rest, ir.to_int(counts[owner].y))[::-1]])

    return each(parts.total, cell), parts.owners
