"""Which voxels lie inside a surface, by counting where it crosses their rows."""

import operator
from collections.abc import Callable, Sequence

from vopgen import ir
from vopgen.algorithms.grids import cells_of
from vopgen.algorithms.morphology import dilated
from vopgen.algorithms.regions import bits, distinct_cells, no_region, within
from vopgen.algorithms.runs import expand, rank, reduce
from vopgen.ir import Value
from vopgen.library.arithmetic import is_finite, lerp, total
from vopgen.library.random import hashed, wang_hash
from vopgen.library.sparse_volumes import WORDS, cell_of, local_index
from vopgen.program import Column, Scalar, Writable, choose, concat, each, filled, loop, read, repeat, scalar, when
from vopgen.program.volume import Region

Corners = Callable[[Value], Sequence[Value]]
_ROWS = 64  # of a leaf, along one axis


def has_holes(triangles: Scalar, corners: Corners) -> Scalar:
    """Whether some edge has none that runs the other way between the same places. Hashes of such pairs cancel."""

    def edges(triangle: Value) -> Value:
        a, b, c = corners(triangle)
        p, q, r = (hashed(each + 0.0) for each in (a, b, c))
        pairs = (wang_hash(start * 3 + end) - wang_hash(end * 3 + start) for start, end in ((p, q), (q, r), (r, p)))
        return ir.select(is_finite(a + b + c), total(list(pairs)), 0)

    return ~read(reduce(each(triangles, edges), operator.add)).equals(0)  # type: ignore[no-any-return]


def inside_masks(triangles: Scalar, corners: Corners, leaves: Column, is_open: Scalar) -> Region:
    """The inside voxels of leaves that hold every voxel next to some triangles, whose `corners` are in index space.

    A voxel is inside along an axis if the rays both ways from it leave the surface more or less often than they enter
    it. So parts may overlap. If the surface `is_open`, two axes of three decide, and leaves are added across its holes.
    """

    def voted(leaves: Column) -> Region:
        def vote(axis: Scalar, now: tuple[Column, Column]) -> tuple[Column, Column]:
            (once, twice), masks = now, _along(axis, triangles, corners, leaves)
            once, twice = each(masks.count, lambda at: [once[at] | masks[at], twice[at] | once[at] & masks[at]])
            return once.as_long_as(count), twice.as_long_as(count)

        count = leaves.count * WORDS
        once, twice = repeat(choose(is_open, 3, 1), (filled(count, 0), filled(count, 0, twin=1)), vote)
        return Region(leaves, when(is_open, lambda: twice, lambda: once))

    def further(now: tuple[Region, Column, Scalar]) -> tuple[Region, Column, Scalar]:
        inside = voted(now[1])
        wider = when(is_open, lambda: _round_the_border(inside), lambda: inside.leaves)
        return inside, wider, wider.count > inside.leaves.count

    return loop((no_region(), leaves, scalar(True)), lambda now: now[2], further)[0]


def _round_the_border(inside: Region) -> Column:
    """Its leaves, and all within a voxel or two of where the inside meets the outside."""
    leaves, masks = inside
    outside = dilated(Region(leaves, each(masks.count, lambda at: ~masks[at])), 1)
    return distinct_cells(concat([leaves, dilated(within(inside, outside), 2, "vertex").leaves]))


def _turned(parts: Sequence[Value], steps: Scalar | Value) -> list[Value]:
    """With the part of that number first."""
    return [
        ir.select(ir.eq(steps, 0), parts[at], ir.select(ir.eq(steps, 1), parts[at - 2], parts[at - 1]))
        for at in range(3)
    ]


def _crossings(axis: Scalar, triangles: Scalar, corners: Corners, leaves: Column) -> Column:
    """Two ints for each row of each leaf, with a byte for each voxel: how the winding number changes just before it."""

    def turned(triangle: Value) -> list[Value]:
        return [ir.vector(*_turned(ir.components(each), axis)) for each in corners(triangle)]

    def span(triangle: Value) -> list[Value]:
        a, b, c = turned(triangle)
        first, end = (ir.to_int(ir.ceil(pick(a.z, pick(b.z, c.z)))) for pick in (ir.minimum, ir.maximum))
        return [first, ir.select(is_finite(a + b + c), end - first, 0)]

    firsts, counts = each(triangles, span)
    strips, changes = expand(counts, "rows of voxels"), Writable(filled(leaves.count * (2 * _ROWS), 0))

    def strip(at: Value) -> None:
        """Both triangles at an edge work out the same place on it, so no row slips between them."""
        triangle, which = strips.place(at)
        places, layer = turned(triangle), firsts[triangle] + which
        height, rising, falling = ir.to_float(layer), places[0], places[0]
        for a, b in zip(places, [*places[1:], places[0]], strict=True):
            rises, falls = (a.z <= height) & (b.z > height), (b.z <= height) & (a.z > height)
            low, high = ir.select(rises, a, b), ir.select(rises, b, a)
            place = low + (high - low) * ((height - low.z) / (high.z - low.z))
            rising, falling = ir.select(rises, place, rising), ir.select(falls, place, falling)
        first, end = (ir.to_int(ir.ceil(pick(rising.y, falling.y))) for pick in (ir.minimum, ir.maximum))

        def cross(step: Value) -> list[Value]:
            row = first + step
            depth = lerp(rising.x, falling.x, (ir.to_float(row) - rising.y) / (falling.y - rising.y))
            voxel = ir.to_int(ir.floor(depth)) + 1
            leaf = cells_of(leaves).code(_turned(cell_of([voxel, row, layer]), ir.select(ir.eq(axis, 0), 0, 3 - axis)))
            change = ir.select(rising.y < falling.y, 1, -1) << (voxel & 3) * 8
            changes.add((leaf * _ROWS + (row & 7) + (layer & 7) * 8) * 2 + (voxel >> 2 & 1), change)
            return []

        ir.repeat(end - first, [], cross)

    each(strips.total, strip)
    return changes.column


def _along(axis: Scalar, triangles: Scalar, corners: Corners, leaves: Column) -> Column:
    """The masks as one axis has them."""
    changes = _crossings(axis, triangles, corners, leaves)
    across = each(leaves.count, lambda at: [ir.to_int(own) for own in _turned(ir.components(leaves[at]), axis)[1:]])
    lines, rows = rank(*across), Writable(filled(leaves.count * _ROWS, 0))

    def through(at: Value) -> None:
        def windings(leaf: Value, before: Value) -> list[Value]:
            found = [before]
            for half in range(2):
                sums = changes[(leaf * _ROWS + (at & 63)) * 2 + half] * 0x01010101 + (0x80808080 - 2**32)
                found += [found[-1] + (sums >> shift & 255) - 128 for shift in (0, 8, 16, 24)]
            return found[1:]

        def mark(leaf: Value, before: Value) -> list[Value]:
            own, byte = windings(leaf, before), ir.lift(0)
            for bit, winding in enumerate(own):
                byte |= ir.to_int(ir.ne(winding, 0) & ir.ne(winding, last)) << bit
            rows[leaf * _ROWS + (at & 63)] = byte
            return own[-1:]

        (last,) = lines.sets.fold(at >> 6, [0], lambda leaf, before: windings(leaf, before)[-1:])
        lines.sets.fold(at >> 6, [0], mark)

    each(lines.total * _ROWS, through)

    def is_inside(voxel: Value) -> Value:
        along, row, layer = _turned(local_index(voxel), axis)
        return ir.ne(rows.column[(voxel >> 9) * _ROWS + row + layer * 8] >> along & 1, 0)

    return bits(leaves, is_inside)
