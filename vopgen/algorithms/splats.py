"""Particles as sparse volumes. Each voxel goes through the particles that touch its leaf, in their order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vopgen import ir
from vopgen.algorithms.grids import cells_of, grid_of
from vopgen.algorithms.primitives import split
from vopgen.algorithms.regions import bits, cells_in_boxes, distinct_cells, require_reach, require_room
from vopgen.algorithms.runs import Lists, expand, group_by, reduce
from vopgen.algorithms.sparse_values import blank, pruned, region_of
from vopgen.ir import Operand, Value
from vopgen.library.arithmetic import clamp, is_finite, length
from vopgen.library.sparse_volumes import LEAF, as_index, as_vector, leaves_up_to, place_of
from vopgen.program import Column, Scalar, Volume, Writable, compact, each, filled, read, take
from vopgen.program.volume import Region

_PAIRS = "pairs of a leaf and what touches it"
_SLACK = 0.05  # voxels, which is more than rounding moves a distance


class Splats(NamedTuple):
    """`places` are in index space, and `lists` has the particles of each leaf."""

    places: Column
    leaves: Column
    lists: Lists

    @staticmethod
    def of(positions: Column, like: Volume, reach: Callable[[Value], Value]) -> "Splats":
        """Each particle touches the voxels within so many of it on every axis, or none if that is NaN."""
        places = each(positions.count, lambda at: grid_of(like).to_index(positions[at]))
        cells, owners = cells_in_boxes(places.count, lambda at: (places[at] - reach(at), places[at] + reach(at)))
        return Splats.on(distinct_cells(cells), places, cells, owners)

    @staticmethod
    def on(leaves: Column, places: Column, cells: Column, owners: Column) -> "Splats":
        """From pairs of a cell and a particle that touches it. Those that are in none of the leaves are left out."""
        require_room(leaves.count * LEAF)
        numbers = each(cells.count, lambda at: cells_of(leaves).code(as_index(cells[at])))
        _, (numbers, owners) = compact(each(cells.count, lambda at: numbers[at] >= 0), [numbers, owners])
        offsets, order = group_by(numbers, leaves.count)
        return Splats(places, leaves, Lists(offsets, take(owners, order)))

    def fold(self, voxel: Value, initial: Sequence[Operand], body: Callable[..., Sequence[Operand]]) -> list[Value]:
        """Replace the carried values by `body(particle, its way to the voxel, *carried)` for each particle."""
        place = place_of(self.leaves.table, voxel)
        return self.lists.fold(voxel >> 9, initial, lambda at, *carried: body(at, place - self.places[at], *carried))


def _on_shells(places: Column, radii: Column, steps: Scalar) -> Splats:
    """Each ball touches the cells within so many voxels of its surface, but for those that lie deep inside another.

    It is cut into rows along x, each of which has such cells before and after a run of deep ones.
    """

    def extent(ball: Value) -> list[Value]:
        reach, place = radii[ball] + steps, places[ball]
        first, last = (ir.floor((place + reach * side) * 0.125) for side in (-1.0, 1.0))
        is_sound, counts, far = is_finite(first + last), last - first + 1.0, ir.absolute(place) + reach
        sizes = counts.y * counts.z, ir.maximum(ir.maximum(far.x, far.y), far.z)
        return [first, counts.y, *(ir.select(is_sound, size, 0.0) for size in sizes)]

    firsts, heights, sizes, reaches = each(places.count, extent)
    require_room(read(reduce(sizes, ir.maximum)) * LEAF, is_estimate=True)
    require_reach(read(reduce(reaches, ir.maximum)))
    rows = expand(each(places.count, lambda ball: ir.to_int(sizes[ball])), _PAIRS)

    def row(at: Value) -> list[Value]:
        ball, number = rows.place(at)
        place, cell = places[ball], firsts[ball] + as_vector([0 * at, *split(number, ir.to_int(heights[ball]))[::-1]])
        across = ir.components(ir.absolute(cell * 8.0 + 3.5 - place))[1:]

        def half_chord(side: float) -> Value:
            """Of the outer sphere by the row's nearest voxels, or of the inner by its farthest. It may be NaN."""
            radius = ir.maximum(radii[ball] + (radii[ball] * 1e-5 + steps + _SLACK) * side, 0.0)
            y, z = (ir.maximum(each - 3.5 * side, 0.0) for each in across)
            return ir.sqrt(radius * radius - y * y - z * z)

        outer, inner = half_chord(1.0), half_chord(-1.0)
        first, deep = ir.ceil((place.x - outer - 7.0) * 0.125), ir.ceil((place.x - inner) * 0.125)
        count = ir.maximum(ir.to_int(ir.floor((place.x + outer) * 0.125) - first + 1.0), 0)
        depth = ir.maximum(ir.to_int(ir.floor((place.x + inner - 7.0) * 0.125) - deep + 1.0), 0)
        return [ir.vector(first, cell.y, cell.z), count - depth, ir.to_int(deep - first), depth]

    starts, counts, befores, depths = each(rows.total, row)
    parts = expand(counts, _PAIRS)

    def along(at: Value, step: Value) -> Value:
        return starts[at] + ir.vector(ir.to_float(step), 0.0, 0.0)

    def pair(at: Value) -> list[Value]:
        own, step = parts.place(at)
        return [along(own, ir.select(step < befores[own], step, step + depths[own])), rows.owners[own]]

    cells, owners = each(parts.total, pair)
    leaves = distinct_cells(cells)
    shows = Writable(filled(leaves.count, 1))

    def bury(at: Value) -> None:
        def hide() -> list[Value]:
            first, end = (leaves_up_to(leaves.table, along(at, befores[at] + step - 1)) for step in (0, depths[at]))
            return ir.repeat(end - first, [], lambda step: shows.__setitem__(first + step, 0) or [])  # type: ignore[func-returns-value]

        ir.branch(depths[at] > 0, hide)

    each(rows.total, bury)
    return Splats.on(compact(shows.column, [leaves])[1][0], places, cells, owners)


def union_of_balls(positions: Column, radii: Column, like: Volume, band: Scalar) -> tuple[Volume, Column]:
    """A level set, and the number of each voxel's nearest ball. The radii are in voxels."""
    size = like.placement.voxel_size[0]
    steps = band / size
    splats = _on_shells(each(positions.count, lambda at: grid_of(like).to_index(positions[at])), radii, steps)

    def nearest(voxel: Value) -> list[Value]:
        def nearer(ball: Value, way: Value, least: Value, which: Value) -> list[Value]:
            away = length(way) - radii[ball]
            return [ir.minimum(away, least), ir.select(away < least, ball, which)]

        away, which = splats.fold(voxel, [steps, -1], nearer)
        return [ir.select(away < steps, clamp(away * size, 0.0 - band, band), band), which]

    distances, owners = each(splats.leaves.count * LEAF, nearest)
    region = Region(splats.leaves, bits(splats.leaves, lambda at: ir.absolute(distances[at]) < band))
    whole = blank(like, band, "level set")._replace(voxels=distances, region=region)
    made = pruned(whole)
    sources = each(
        region_of(made).leaves.count, lambda at: cells_of(splats.leaves).code(as_index(region_of(made).leaves[at]))
    )
    return made, each(made.voxels.count, lambda at: owners[sources[at >> 9] * LEAF + (at & 511)])
