"""Sets of voxels of a sparse volume: their leaves, and their masks.

A mask has a bit for each voxel, in their order. So an int holds four rows along x, and two hold one layer.
"""

import functools
import operator
from collections.abc import Callable, Sequence

from vopgen import ir
from vopgen.algorithms.grids import box_round, cells_of, table_of_cells
from vopgen.algorithms.primitives import split
from vopgen.algorithms.runs import expand, reduce
from vopgen.geometry.volumes import MOST_VOXELS
from vopgen.ir import Value
from vopgen.library.arithmetic import is_finite
from vopgen.library.sparse_volumes import LEAF, WORDS, as_index, as_vector, place_of
from vopgen.library.volumes import MOST_VOXELS_ACROSS
from vopgen.program import (
    Column,
    Number,
    Scalar,
    Writable,
    choose,
    compact,
    concat,
    each,
    filled,
    floor,
    greatest,
    least,
    read,
    require,
    scalar,
    sort,
    take,
    when,
)
from vopgen.program.operations import most_elements
from vopgen.program.volume import Region

MOST_CELLS = MOST_VOXELS_ACROSS // 8  # from the origin
_VOXELS_AN_ELEMENT = 16
_MARKS_ANYWAY, MARKS_A_CELL, _MOST_MARKS = 2**16, 4, 2**22  # cells of a box; those of a larger one are sorted
FIRST_COLUMN, LAST_COLUMN = 0x01010101, 0x80808080 - 2**32
BOX_ANYWAY, MOST_IN_BOX = 2**11, 2**18  # likewise, for a box in which every cell has a mask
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


def distinct_cells(cells: Column, box: tuple[Scalar, Scalar] | None = None) -> Column:
    """In the order of leaves, once each, and without those that are out of reach. The `box` must hold them all."""
    low, (x, y, z) = box or box_round(cells)

    def place(at: Value) -> Value:
        a, b, c = as_index(cells[at] - low)
        return ir.select(_is_in_reach(cells[at]), a + (b + c * ir.to_int(y)) * ir.to_int(x), -1)

    def by_marking() -> Column:
        marks = Writable(filled(floor(x * y * z), 0))
        each(cells.count, lambda at: marks.__setitem__(place(at), 1))
        return compact(marks.column, [cells_of_box(low, x, y, marks.column.count)])[1][0]

    is_small = x * y * z <= least(cells.count * MARKS_A_CELL + _MARKS_ANYWAY, _MOST_MARKS)
    return when(is_small, by_marking, lambda: _distinct_by_sorting(cells))


def cells_of_box(low: Scalar, x: Scalar, y: Scalar, count: Scalar) -> Column:
    def cell(at: Value) -> Value:
        rest, a = split(at, ir.to_int(x))
        return as_vector([a, *split(rest, ir.to_int(y))[::-1]]) + low

    return each(count, cell)


def _is_in_reach(cell: Value) -> Value:
    x, y, z = (each + MOST_CELLS for each in as_index(cell))
    return ir.eq((x | y | z) & -2 * MOST_CELLS, 0)


def _distinct_by_sorting(cells: Column) -> Column:
    def keys(at: Value) -> list[Value]:
        x, y, z = (each + MOST_CELLS for each in as_index(cells[at]))
        return [ir.select(_is_in_reach(cells[at]), z << 9 | y >> 9, -1), (y & 511) << 18 | x & 2 * MOST_CELLS - 1]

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


def leaf_numbers(source: Column, leaves: Column, *runs: Column) -> Column:
    return each(leaves.count, lambda at: cells_of(source, *runs).code(as_index(leaves[at])))


def region_on(region: Region, leaves: Column) -> Region:
    """The part of a region that lies in some leaves."""
    if leaves.register is region.leaves.register:
        return region
    numbers = leaf_numbers(region.leaves, leaves)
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
    return tightened(region)[0]


def tightened(region: Region) -> tuple[Region, Column]:
    """And the number that each leaf had."""
    masks = region.masks

    def is_used(leaf: Value) -> Value:
        return ir.ne(functools.reduce(operator.or_, (masks[leaf * WORDS + at] for at in range(WORDS))), 0)

    used, numbers = each(region.leaves.count, lambda leaf: [is_used(leaf), leaf])
    count, (leaves, kept) = compact(used, [region.leaves, numbers])  # if all stay, so do the tables kept with them
    return Region(leaves, rows_of_leaves(masks, kept, WORDS, are_all=count.equals(region.leaves.count))), kept


def rows_of_leaves(column: Column, leaves: Column, length: int, are_all: Scalar) -> Column:
    """Those of some leaves, by their numbers, each of which has so many."""
    count, bits = leaves.count * length, length.bit_length() - 1

    def fewer() -> Column:
        return each(count, lambda at: column[leaves[at >> bits] * length + (at & length - 1)])

    return when(are_all, lambda: column.as_long_as(count), fewer)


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
