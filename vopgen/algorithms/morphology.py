"""Growing and shrinking regions, by shifting the words of their masks."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from vopgen import ir
from vopgen.algorithms.grids import neighbours, table_of_cells
from vopgen.algorithms.regions import (
    BOX_ANYWAY,
    FIRST_COLUMN,
    LAST_COLUMN,
    MARKS_A_CELL,
    MOST_CELLS,
    MOST_IN_BOX,
    Combine,
    cells_of_box,
    grown,
    region_on,
    require_room,
    tight,
)
from vopgen.ir import Value
from vopgen.library.sparse_volumes import WORDS, neighbour_place
from vopgen.program import Column, Number, Scalar, choose, each, floor, greatest, least, loop, repeat, scalar, when
from vopgen.program.volume import Region

Beside = Callable[[Value, Sequence[int]], Value]  # the leaf that lies so many cells from another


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
            return Region(cells_of_box(low, x, y, codes.count), wider)

        def in_list() -> Region:
            wider = region_on(now[1], grown(leaves))
            return wider._replace(
                masks=_steps(count, wider.masks, _beside_in_table(wider.leaves), operator.or_, pattern)
            )

        furthest = functools.reduce(greatest, (greatest(-a, a + b) for a, b in zip(low, (x, y, z), strict=True)))
        is_dense = (x * y * z <= least(leaves.count * MARKS_A_CELL + BOX_ANYWAY, MOST_IN_BOX)) & (
            furthest <= MOST_CELLS
        )
        return now[0] - 8, tight(when(is_dense, in_box, in_list))

    return loop((steps, region), lambda now: (now[0] > 0) & (now[1].leaves.count > 0), some)[1]


def eroded(region: Region, steps: Number, pattern: str = "face") -> Region:
    """It keeps its leaves. Nothing is as thick as the most steps that it takes."""

    def thinner() -> Column:
        return _steps(least(steps, 1024), region.masks, _beside_in_table(region.leaves), operator.and_, pattern)

    return region._replace(masks=when(scalar(steps) > 0, thinner, lambda: region.masks))
