"""Sparse volumes inside a kernel. docs/volumes.md describes how they are stored.

A *cell* is a cube of 8 x 8 x 8 voxels. Its *code* is the number of its leaf, or `NOTHING`, or -2 less that of its tile.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.library import matrices
from vopgen.library.arithmetic import multiply, normalize, total
from vopgen.library.volumes import MOST_VOXELS_ACROSS, Grid, blend, rounded, whole
from vopgen.types import Type

LEAF, WORDS = 512, 16  # a leaf's voxels, and the ints of its mask
NOTHING = -1
FAR = float(MOST_VOXELS_ACROSS + 64)  # an index beyond every voxel
Index = Sequence[Value]  # three ints


class Cells(NamedTuple):
    """Finds the code of any cell: in a table over their box, or by a search where that table would be too large."""

    leaves: Value
    tiles: Value
    codes: Value  # x runs fastest, and the outermost cells hold nothing
    low: Value
    counts: Value

    def code(self, cell: Index) -> Value:
        return _code(*self, *cell)

    def offsets(self, cell: Index) -> list[Value]:
        """Their sum is a cell's place among the `codes`."""
        low, counts = ([rounded(each) for each in ir.components(corner)] for corner in (self.low, self.counts))
        strides = 1, counts[0], counts[0] * counts[1]
        return [ir.minimum(ir.maximum(cell[at] - low[at], 0), counts[at] - 1) * strides[at] for at in range(3)]

    def searched(self, cell: Index) -> Value:
        return _searched(self.leaves, self.tiles, as_vector(cell))


class CellValues(NamedTuple):
    """The values of leaves, of tiles and of everything else."""

    voxels: Value
    fills: Value
    background: Value

    def at(self, code: Value, place: Value) -> Value:
        """`place` is a voxel's within its cell."""
        type = self.background.type
        own = ir.gather(self.voxels, code * LEAF + place, type)

        def other() -> list[Value]:
            return [ir.select(code < NOTHING, ir.gather(self.fills, -2 - code, type), self.background)]

        return ir.select(code >= 0, own, ir.branch(code < NOTHING, other, lambda: [self.background])[0])


def as_vector(index: Index) -> Value:
    return ir.vector(*map(ir.to_float, index))


def as_index(place: Value) -> list[Value]:
    """Of a vector of whole numbers. Any float at all gives an int that no sum overflows."""
    return [rounded(each) for each in ir.components(ir.minimum(FAR, ir.maximum(-FAR, place)))]


def cell_of(index: Index) -> list[Value]:
    return [each >> 3 for each in index]


def place_in_cell(index: Index) -> Value:
    x, y, z = index
    return x & 7 | (y & 7) << 3 | (z & 7) << 6


def local_index(voxel: Value) -> list[Value]:
    """The inverse of `place_in_cell`, for a voxel's number among those of all leaves."""
    return [voxel & 7, voxel >> 3 & 7, voxel >> 6 & 7]


def place_of(leaves: Value, voxel: Value) -> Value:
    """The index of a voxel's number, as a vector."""
    return ir.gather(leaves, voxel >> 9, Type.VECTOR) * 8.0 + as_vector(local_index(voxel))


def is_set(masks: Value, voxel: Value) -> Value:
    """False for a negative number."""
    return ir.ne(ir.gather(masks, voxel >> 5, Type.INT) >> (voxel & 31) & 1, 0)


def neighbour_place(steps: Sequence[Operand]) -> Value:
    """Among the 27 that each leaf has in a table of neighbours, for -1, 0 or 1 cells along each axis."""
    x, y, z = map(ir.lift, steps)
    return x + y * 3 + z * 9 + 13


def beside(neighbours: Value, voxel: Value, steps: Sequence[Operand]) -> tuple[Value, Value]:
    """The code and the place of what lies up to 8 voxels along each axis from a voxel's number."""
    moved = [own + step for own, step in zip(local_index(voxel), steps, strict=True)]
    cells = [ir.lift(0) if ir.lift(step).literal == 0 else each >> 3 for each, step in zip(moved, steps, strict=True)]
    return ir.gather(neighbours, (voxel >> 9) * 27 + neighbour_place(cells), Type.INT), place_in_cell(moved)


@ir.function
def _code(leaves: Value, tiles: Value, codes: Value, low: Value, counts: Value, x: Value, y: Value, z: Value) -> Value:
    """The code of a cell of a sparse volume."""
    cells = Cells(leaves, tiles, codes, low, counts)
    return ir.branch(
        ir.size(codes) > 0,
        lambda: [ir.gather(codes, total(cells.offsets((x, y, z))), Type.INT)],
        lambda: [cells.searched((x, y, z))],
    )[0]


def leaves_up_to(leaves: Value, cell: Value) -> Value:
    """How many leaves, or tiles, start at a cell or before it."""

    def halve(low: Value, high: Value) -> list[Value]:
        middle = low + ((high - low) >> 1)
        x, y, z = ir.components(ir.gather(leaves, middle, Type.VECTOR))
        is_before = ir.select(ir.eq(z, cell.z), ir.select(ir.eq(y, cell.y), x <= cell.x, y < cell.y), z < cell.z)
        return [ir.select(is_before, middle + 1, low), ir.select(is_before, high, middle)]

    return ir.loop([0, ir.size(leaves)], lambda low, high: low < high, halve)[0]


@ir.function
def _searched(leaves: Value, tiles: Value, cell: Value) -> Value:
    """The code of a cell, by binary search."""
    leaf, tile = leaves_up_to(leaves, cell) - 1, leaves_up_to(tiles, cell) - 1
    at, run = ir.gather(leaves, leaf, Type.VECTOR), ir.gather(tiles, tile, Type.VECTOR4)
    is_in_run = (tile >= 0) & ir.eq(run.y, cell.y) & ir.eq(run.z, cell.z) & (cell.x < run.x + run[3])
    is_leaf = (leaf >= 0) & ir.eq(at.x, cell.x) & ir.eq(at.y, cell.y) & ir.eq(at.z, cell.z)
    return ir.select(is_leaf, leaf, ir.select(is_in_run, -2 - tile, NOTHING))


@ir.function
def _trilinear(place: Value, *given: Value) -> Value:
    """Blend the eight voxels of a sparse volume around a place in index space."""
    cells, store = Cells(*given[:5]), CellValues(*given[5:])
    place = ir.minimum(FAR, ir.maximum(-FAR, place))  # in this order, NaN becomes -FAR
    corner = ir.floor(place)
    low = [rounded(each) for each in ir.components(corner)]
    ends = low, [each + 1 for each in low]
    corners = [sides[::-1] for sides in itertools.product((0, 1), repeat=3)]

    def looked_up() -> list[Value]:
        offsets = [cells.offsets(cell_of(end)) for end in ends]
        places = (total([offsets[side][axis] for axis, side in enumerate(sides)]) for sides in corners)
        return [ir.gather(cells.codes, at, Type.INT) for at in places]

    def searched() -> list[Value]:
        def following(number: Value, *codes: Value) -> list[Value]:
            cell = cell_of([low[axis] + (number >> axis & 1) for axis in range(3)])
            is_new = ir.eq(number, 0) | (total(cell) > total(cell_of(low)))
            (code,) = ir.branch(is_new, lambda: [cells.searched(cell)], lambda: [codes[0]])
            return [ir.select(ir.eq(number, 0), code, codes[0]), *codes[2:], code]

        return ir.repeat(8, [NOTHING] * 8, following)

    codes = ir.branch(ir.size(cells.codes) > 0, looked_up, searched)
    values = [
        store.at(code, place_in_cell([ends[side][axis] for axis, side in enumerate(sides)]))
        for code, sides in zip(codes, corners, strict=True)
    ]
    for weight in ir.components(place - corner):
        values = [blend(a, b, weight) for a, b in zip(values[::2], values[1::2], strict=True)]
    return values[0]


@dataclass(frozen=True, kw_only=True)
class SparseGrid(Grid):
    """`corner` is the centre of the voxel (0, 0, 0), and the `resolution` that of the box of the active voxels."""

    cells: Cells
    neighbours: Value
    masks: Value
    fills: Value
    start: Value

    @property
    def first(self) -> Value:
        return self.start

    @property
    def store(self) -> CellValues:
        return CellValues(self.values, self.fills, self.border_value)

    def to_world(self, place: Value) -> Value:
        return self._transformed(place, self.axes) + self.corner

    def to_index(self, position: Value) -> Value:
        return self._transformed(position - self.corner, self.inverse)

    def coordinates(self, number: Value) -> tuple[Value, Value, Value]:
        cell = ir.components(ir.gather(self.cells.leaves, number >> 9, Type.VECTOR))
        x, y, z = (rounded(first) * 8 + own for first, own in zip(cell, local_index(number), strict=True))
        return x, y, z

    def is_active(self, number: Value) -> Value:
        return is_set(self.masks, number)

    def _any_voxel(self, index: Value) -> Value:
        return self.at(as_index(whole(index)))

    def _beside(self, index: Value, own: Index, steps: Index) -> Value:
        is_near = functools.reduce(operator.and_, (ir.absolute(step) <= 8 for step in steps))
        return ir.branch(is_near, lambda: [self._within_reach(steps)], lambda: [self._any_voxel(index)])[0]

    def _within_reach(self, steps: Index) -> Value:
        x, y, z = steps
        moved = [own + step for own, step in zip(local_index(ir.index()), steps, strict=True) if step.literal != 0]
        inner = ir.gather(self.values, ir.index() + (x + y * 8 + z * 64), self.type)
        is_inside = ir.eq(total([each >> 3 & 1 for each in moved] or [ir.lift(0)]), 0)
        return ir.branch(
            is_inside, lambda: [inner], lambda: [self.store.at(*beside(self.neighbours, ir.index(), steps))]
        )[0]

    def at(self, index: Index) -> Value:
        return self.store.at(self.cells.code(cell_of(index)), place_in_cell(index))

    def _has(self, index: Value) -> Value:
        own = as_index(whole(index))
        return self.is_active(self.cells.code(cell_of(own)) * LEAF + place_in_cell(own))

    def blended(self, place: Value) -> Value:
        if not self.is_staggered:
            return _trilinear(place, *self.cells, *self.store)

        def add(axis: Value, so_far: Value) -> list[Value]:
            """Each component lies on a voxel's lower face."""
            unit = [ir.eq(axis, each) for each in range(3)]
            found = _trilinear(
                place + ir.vector(*(ir.select(each, 0.5, 0.0) for each in unit)), *self.cells, *self.store
            )
            return [ir.vector(*map(ir.select, unit, ir.components(found), ir.components(so_far)))]

        return ir.repeat(3, [ir.zero(Type.VECTOR)], add)[0]


def moved_vector(vector_type: str, linear: Value, shift: Value) -> Callable[[Value], Value]:
    """What moving a sparse volume does to a vector in it."""

    def moved(vector: Value) -> Value:
        if vector_type.startswith("contravariant"):
            return multiply(vector, linear) + shift if vector_type.endswith("absolute") else multiply(vector, linear)
        turned = multiply(vector, matrices.transpose(matrices.invert(linear)))
        return normalize(turned) if vector_type.endswith("normalize") else turned

    return moved
