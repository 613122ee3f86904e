"""A volume for kernels to read, and the tables that this takes."""

import functools
import operator

from vopgen import ir
from vopgen.algorithms.corners import corners, corners_on_host
from vopgen.ir import Value
from vopgen.library import matrices
from vopgen.library.arithmetic import total
from vopgen.library.sparse_volumes import NOTHING, WORDS, Cells, SparseGrid, as_index, as_vector
from vopgen.library.volumes import Grid
from vopgen.program import (
    Column,
    Form,
    Scalar,
    Volume,
    Writable,
    choose,
    concat,
    derived,
    each,
    filled,
    floor,
    greatest,
    together,
    vector,
    when,
)
from vopgen.program.instructions import Interleave
from vopgen.program.tracing import emit
from vopgen.program.volume import Region, as_matrix
from vopgen.types import Type

_CELLS_ANYWAY, _CELLS_A_LEAF = 2**18, 64  # that a table of cells may have; beyond them, cells are searched for


@derived
def interleaved_copy(vectors: Column, x: Scalar, y: Scalar, z: Scalar, *, wraps: bool) -> Column:
    return Column.sized(emit(Interleave(wraps), [vectors, x, y, z])[0], Form(Type.VECTOR4))


def grid_of(volume: Volume) -> Grid:
    """Inside a kernel."""
    kind, placement = volume.kind, volume.placement
    axes, inverse = as_matrix(placement.axes, "axes").lifted(), as_matrix(placement.inverse, "inverse").lifted()
    space = placement.origin.lifted(), axes, inverse, kind.is_aligned, kind.border
    if not (volume.region and volume.tiles):
        x, y, z = placement.resolution
        interleaved = interleaved_copy(volume.voxels, x, y, z, wraps=kind.border == "repeat")
        resolution = x.lifted(), y.lifted(), z.lifted()
        return Grid(volume.voxels.table, interleaved.table, kind.type, resolution, *space, volume.background[0])
    box, (leaves, masks), (runs, fills) = active_box(volume.region), volume.region, volume.tiles
    first, (a, b, c) = ir.gather(box.table, 0, Type.VECTOR), as_index(ir.gather(box.table, 1, Type.VECTOR))
    return SparseGrid(
        *(volume.voxels.table, volume.voxels.table, kind.type, (a, b, c), *space, volume.outside.lifted()),
        cells=cells_of(leaves, runs),
        neighbours=neighbours(leaves, runs).table,
        masks=masks.table,
        fills=fills.table,
        start=first,
        is_staggered=kind.grid_class == "staggered",
    )


def value_at_voxel(volume: Volume, over: Volume, number: Value) -> Value:
    """Inside a kernel, what one volume holds at the centre of a voxel of another."""
    if volume.layout == over.layout:
        return volume.voxels.as_long_as(over.voxels.count)[number]
    read, running = grid_of(volume), grid_of(over)

    def sampled() -> list[Value]:
        return [read.sample(running.to_world(running.place(number)))]

    if not (isinstance(read, SparseGrid) and over.region):
        return sampled()[0]
    return ir.branch(are_alike(volume, over), lambda: [read.at(running.coordinates(number))], sampled)[0]


def are_alike(a: Volume, b: Volume) -> Scalar | bool:
    """Whether the voxels of two sparse volumes are in the same places."""
    if a.placement == b.placement:
        return True
    with ir.outside():
        these, those = (
            [each for row in (*own.edges, own.origin) for each in row] for own in (a.placement, b.placement)
        )
        return functools.reduce(operator.and_, map(Scalar.equals, these, those))  # type: ignore[no-any-return]


def world_box(volume: Volume) -> tuple[Value, Value]:
    """Inside a kernel, the corners of the box round a volume, or round its active voxels; NaN if it has none."""
    if not volume.region:
        low, high = volume.placement.box
        return low.lifted(), high.lifted()
    grid = grid_of(volume)
    start = ir.select(grid.counts.x > 0.0, grid.to_world(grid.first - 0.5), float("nan"))
    edges = [edge * count for edge, count in zip(matrices.rows(grid.axes), ir.components(grid.counts), strict=True)]
    return start + total([ir.minimum(each, 0.0) for each in edges]), start + total(
        [ir.maximum(each, 0.0) for each in edges]
    )


def cells_of(leaves: Column, *runs: Column) -> Cells:
    """Inside a kernel, the way to find some leaves, and perhaps tiles."""
    codes, low, counts = table_of_cells(leaves, *runs)
    return Cells(
        leaves.table, (runs[0] if runs else _no_runs(leaves)).table, codes.table, low.lifted(), counts.lifted()
    )


@derived
def _no_runs(_: Column) -> Column:
    return filled(0, (0, 0, 0, 0))


def box_round(cells: Column) -> tuple[Scalar, Scalar]:
    """The first cell and the counts of a box that reaches one cell beyond some others."""
    first, last = corners_on_host(cells)
    counts = (floor(b) - floor(a) + 3.0 for a, b in zip(first, last, strict=True))
    return vector(*(floor(each) - 1.0 for each in first)), vector(*counts)


@derived
def table_of_cells(leaves: Column, *tiles: Column) -> tuple[Column, Scalar, Scalar]:
    """The code of each cell of their `box_round`, unless that is too large, and that box.

    Without any tiles, it is the one that the leaves have by themselves.
    """
    if not tiles:
        return together(lambda: _painted(leaves))
    return when(tiles[0].count > 0, lambda: together(lambda: _painted(leaves, *tiles)), lambda: table_of_cells(leaves))


def _painted(leaves: Column, *tiles: Column) -> tuple[Column, Scalar, Scalar]:
    def ends(runs: Column) -> list[Column]:
        def both(at: Value) -> list[Value]:
            x, y, z, length = ir.components(runs[at])
            return [ir.vector(x, y, z), ir.vector(x + length - 1.0, y, z)]

        return each(runs.count, both)

    every = concat([leaves, *(column for runs in tiles for column in ends(runs))])
    low, counts = box_round(every)
    x, y, z = counts
    fits = x * y * z <= greatest(every.count * _CELLS_A_LEAF, _CELLS_ANYWAY)
    codes = Writable(filled(choose(fits, floor(x * y * z), 0), NOTHING))

    def place(cell: Value) -> Value:
        return total(
            Cells(leaves.table, leaves.table, leaves.table, low.lifted(), counts.lifted()).offsets(as_index(cell))
        )

    def paint(runs: Column, at: Value) -> None:
        start, length = place(ir.vector(*ir.components(runs[at])[:3])), ir.select(fits, ir.to_int(runs[at][3]), 0)
        ir.repeat(length, [], lambda step: codes.__setitem__(start + step, -2 - at) or [])  # type: ignore[func-returns-value]

    for runs in tiles:
        each(runs.count, functools.partial(paint, runs))
    each(leaves.count, lambda at: codes.__setitem__(place(leaves[at]), at))
    return codes.column, low, counts


@derived
def neighbours(leaves: Column, *runs: Column) -> Column:
    """The codes of the 27 cells at and round each leaf, with x running fastest."""

    def code(at: Value) -> Value:
        leaf = at / 27
        z = (which := at - leaf * 27) / 9
        y = (which - z * 9) / 3
        steps = which - z * 9 - y * 3, y, z
        return cells_of(leaves, *runs).code(
            [own + step - 1 for own, step in zip(as_index(leaves[leaf]), steps, strict=True)]
        )

    if not runs:
        return each(leaves.count * 27, code)
    return when(runs[0].count > 0, lambda: each(leaves.count * 27, code), lambda: neighbours(leaves))


def active_box(region: Region) -> Column:
    """Two rows: the first index of the box round a region's voxels, and how many it spans, which may be 0."""
    return _active_box(region.masks, region.leaves)


@derived
def _active_box(masks: Column, leaves: Column) -> Column:
    def own(leaf: Value) -> list[Value]:
        def note(z: Value, xs: Value, ys: Value, zs: Value) -> list[Value]:
            words = masks[leaf * WORDS + z * 2], masks[leaf * WORDS + z * 2 + 1]
            rows = [word >> shift & 255 for word in words for shift in (0, 8, 16, 24)]
            used = total([ir.to_int(ir.ne(row, 0)) << y for y, row in enumerate(rows)])
            return [functools.reduce(operator.or_, rows, xs), ys | used, zs | ir.to_int(ir.ne(used, 0)) << z]

        used = ir.repeat(8, [0, 0, 0], note)
        start = ir.select(ir.ne(used[2], 0), leaves[leaf] * 8.0, float("nan"))
        return [start + as_vector([highest_bit(pick) for pick in picks]) for picks in ([b & -b for b in used], used)]

    ends = concat(each(leaves.count, own))

    def row(at: Value) -> Value:
        low, high = corners(ends)
        return ir.select(ir.eq(low.x, low.x), ir.select(ir.eq(at, 0), low, high - low + 1.0), 0.0)

    return each(2, row)


def highest_bit(bits: Value) -> Value:
    """Of an int from 1 to 2^24."""
    return (ir.float_bits(ir.to_float(bits)) >> 23) - 127
