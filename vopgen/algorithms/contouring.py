"""The surface on which a sparse volume has some value.

As in OpenVDB, a *cell* is the cube between eight voxels, and has a point for each sheet of the surface that passes
through it. Each edge between two voxels that the surface crosses gets a quad, unless neither voxel is active.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence

from vopgen import ir
from vopgen.algorithms.clusters import welded
from vopgen.algorithms.grids import neighbours
from vopgen.algorithms.morphology import shifted_word
from vopgen.algorithms.primitives import polygons
from vopgen.algorithms.regions import bits, count_bits, grown
from vopgen.algorithms.removal import without_repeats, without_unused_points
from vopgen.algorithms.runs import constants, expand, rank
from vopgen.algorithms.sparse_values import region_of, sparse_grid
from vopgen.ir import Value
from vopgen.library.arithmetic import dot, normalize, total
from vopgen.library.arrays import pick
from vopgen.library.matrices import determinant
from vopgen.library.sparse_volumes import WORDS, as_index, beside, is_set, neighbour_place, place_of
from vopgen.program import Column, Geometry, Number, Scalar, Volume, counted, each, indices, least, repeat

_UNITS = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
# Edge `4 * axis + b + 2 * c` starts from the corner that is b along the next axis and c along the one after.
_EDGES = [
    (start := b << (axis + 1) % 3 | c << (axis + 2) % 3, start | 1 << axis)
    for axis in range(3)
    for c, b in itertools.product((0, 1), repeat=2)
]
Words = Callable[[Sequence[int], Value], Value]


@functools.cache
def _sheets(inside: int) -> int:
    """For the corners that are inside, two bits for each edge that say which sheet crosses it, and then their count.
    On a face whose opposite corners are alike, those inside are kept apart."""
    crossed = [edge for edge in _EDGES if (inside >> edge[0] ^ inside >> edge[1]) & 1]
    sheet = {edge: number for number, edge in enumerate(crossed)}
    for axis, side in itertools.product(range(3), range(2)):
        on_face = [edge for edge in crossed if all(corner >> axis & 1 == side for corner in edge)]
        for a, b in itertools.combinations(on_face, 2):
            if len(on_face) == 2 or any(inside >> corner & 1 for corner in {*a} & {*b}):
                sheet = {edge: sheet[a] if own == sheet[b] else own for edge, own in sheet.items()}
    order = sorted(set(sheet.values()))
    return sum(order.index(own) << 2 * _EDGES.index(edge) for edge, own in sheet.items()) | len(order) << 24


def _crossed_edges(volume: Volume, level: Number, leaves: Column) -> list[Column]:
    """For each axis, masks of the voxels whose edge to the next has a quad."""
    own, masks = region_of(volume)
    below = bits(own, lambda voxel: volume.voxels[voxel] < level)

    def around(leaf: Value) -> list[Value]:
        grid, cell = sparse_grid(volume), as_index(leaves[leaf])
        codes = [grid.cells.code([a + b for a, b in zip(cell, step, strict=True)]) for step in ((0, 0, 0), *_UNITS)]
        return [ir.select(code >= 0, code, ir.select(grid.store.at(code, code & 0) < level, -2, -1)) for code in codes]

    codes = dict(zip(((0, 0, 0), *_UNITS), each(leaves.count, around), strict=True))

    def words(at: Value) -> list[Value]:
        def active(cells: Sequence[int], word: Value) -> Value:
            return masks[codes[cells[0], cells[1], cells[2]][at >> 4] * WORDS + word]

        def inside(cells: Sequence[int], word: Value) -> Value:
            code = codes[cells[0], cells[1], cells[2]][at >> 4]
            return ir.select(code >= 0, below[code * WORDS + word], code + 1)

        return [
            (inside((0, 0, 0), at & 15) ^ shifted_word(inside, at & 15, axis, 1))
            & (active((0, 0, 0), at & 15) | shifted_word(active, at & 15, axis, 1))
            for axis in range(3)
        ]

    return each(leaves.count * WORDS, words)


def _cells_at(edges: Sequence[Column], leaves: Column) -> Column:
    """Masks of the cells that have such an edge, by their lowest voxels."""

    def spread(words: Words, axis: int) -> Words:
        def either(cells: Sequence[int], word: Value) -> Value:
            def moved(more: Sequence[int], which: Value) -> Value:
                return words([a + b for a, b in zip(cells, more, strict=True)], which)

            return words(cells, word) | shifted_word(moved, word, axis, 1)

        return either

    def word(at: Value) -> Value:
        def own(masks: Column, cells: Sequence[int], which: Value) -> Value:
            leaf = neighbours(leaves)[(at >> 4) * 27 + neighbour_place(cells)] if any(cells) else at >> 4
            return masks[leaf * WORDS + which]

        found = (spread(spread(functools.partial(own, edges[a]), (a + 1) % 3), (a + 2) % 3) for a in range(3))
        return functools.reduce(operator.or_, (words((0, 0, 0), at & 15) for words in found))

    return each(leaves.count * WORDS, word)


def _nth_bit(word: Value, number: Value) -> Value:
    place = ir.lift(0)
    for step in (16, 8, 4, 2, 1):
        place += ir.select(count_bits(word & (1 << place + step) - 1) <= number, step, 0)
    return place


def meshed(volume: Volume, level: Number, *, is_inverted: bool = False) -> Geometry:
    """Its quads face the higher values, unless it `is_inverted`."""
    leaves = grown(region_of(volume).leaves, 0)
    edges = _crossed_edges(volume, level, leaves)
    masks, table = _cells_at(edges, leaves), constants([*map(_sheets, range(256))])
    cells = expand(each(masks.count, lambda at: count_bits(masks[at])), "points")

    def heights(voxel: Value) -> list[Value]:
        grid, (x, y, z) = sparse_grid(volume), as_index(place_of(leaves.table, voxel))
        return [grid.at([x + (corner & 1), y + (corner >> 1 & 1), z + (corner >> 2)]) for corner in range(8)]

    def describe(cell: Value) -> list[Value]:
        word, which = cells.place(cell)
        voxel = word * 32 + _nth_bit(masks[word], which)
        inside = total([ir.to_int(own < level) << corner for corner, own in enumerate(heights(voxel))])
        quads = total([ir.to_int(is_set(own.table, voxel)) << axis for axis, own in enumerate(edges)])
        return [voxel, table[inside], quads | (inside & 1) << 3, table[inside] >> 24, count_bits(quads)]

    voxels, sheets, sides, point_counts, quad_counts = each(cells.total, describe)
    points, quads = expand(point_counts, "points"), expand(quad_counts, "polygons")

    def position(point: Value) -> Value:
        cell, sheet = points.place(point)
        values, places, weights = heights(voxels[cell]), [], []
        for number, (a, b) in enumerate(_EDGES):
            is_own = ((values[a] < level) ^ (values[b] < level)) & ir.eq(sheets[cell] >> 2 * number & 3, sheet)
            share = ir.minimum(1.0, ir.maximum(0.0, (level - values[a]) / (values[b] - values[a])))
            place = ir.vector(*(share if axis == number // 4 else float(a >> axis & 1) for axis in range(3)))
            places.append(ir.select(is_own, place, 0.0))
            weights.append(ir.select(is_own, 1.0, 0.0))
        return sparse_grid(volume).to_world(place_of(leaves.table, voxels[cell]) + total(places) / total(weights))

    def edge_of(quad: Value) -> list[Value]:
        cell, which = quads.place(quad)
        return [voxels[cell], _nth_bit(sides[cell], which) | sides[cell] & 8]

    starts, ways = each(quads.total, edge_of)

    def corner(quad: Value, which: Value) -> Value:
        is_mirrored = determinant(sparse_grid(volume).axes) < 0.0
        axis, is_forward = ways[quad] & 3, (ways[quad] < 8) ^ is_mirrored ^ is_inverted
        first, second = which >> 1, (which ^ which >> 1) & 1
        b, c = ir.select(is_forward, second, first), ir.select(is_forward, first, second)
        steps = [0 - pick([[ir.lift(0), b, c][(each - own) % 3] for own in range(3)], axis) for each in range(3)]
        leaf, place = beside(neighbours(leaves).table, starts[quad], steps)
        word = leaf * WORDS + (place >> 5)
        cell = cells.offsets[word] + count_bits(masks[word] & (1 << (place & 31)) - 1)
        return points.offsets[cell] + (sheets[cell] >> 2 * (axis * 4 + b + c * 2) & 3)

    counted(quads.total * 4, "vertices")
    return Geometry.of(each(points.total, position), polygons(quads.total, 4, corner))


def simplified(mesh: Geometry, volume: Volume, adaptivity: Scalar) -> Geometry:
    """The points in a cube of 2, 4 or 8 cells become one where the surface is flat: where 1 less the cosine of twice
    the angle from their mean normal is at most the `adaptivity`, which counts up to 1."""
    count, flat = mesh.count(), 1.0 - least(adaptivity, 1.0) / 2

    def survey(at: Value) -> list[Value]:
        grid, position = sparse_grid(volume), mesh.positions[at]
        return [grid.to_index(position), normalize(grid.gradient(position))]

    places, normals = each(count, survey)

    def merged(level: Scalar, now: tuple[Column, Column]) -> tuple[Column, Column]:
        cubes = rank(*each(count, lambda at: [own >> level + 1 for own in as_index(ir.floor(places[at]))]))

        def describe(cube: Value) -> list[Value]:
            start = [ir.zero(mesh.positions.type)] * 2
            way, middle = cubes.sets.fold(cube, start, lambda at, a, b: [a + normals[at], b + mesh.positions[at]])
            (worst,) = cubes.sets.fold(cube, [1.0], lambda at, low: [ir.minimum(low, dot(normals[at], normalize(way)))])
            is_flat = (worst > 0.0) & (worst * worst >= flat)
            return [ir.select(is_flat, cubes.sets.first(cube), -1), middle / ir.to_float(cubes.sets.length(cube))]

        firsts, middles = each(cubes.total, describe)

        def follow(at: Value) -> list[Value]:
            first = firsts[cubes.ranks[at]]
            return [
                ir.select(first >= 0, first, now[0][at]),
                ir.select(first >= 0, middles[cubes.ranks[at]], now[1][at]),
            ]

        targets, positions = each(count, follow)
        return targets, positions

    targets, positions = repeat(3, (indices(count), mesh.positions), merged)
    return without_unused_points(without_repeats(welded(mesh.with_positions(positions), targets))[0])
