"""A volume's values on other voxels: dense as sparse, sparse as dense, and sparse with another transform."""

import functools
import itertools
from collections.abc import Callable, Sequence

from vopgen import ir
from vopgen.algorithms.distance_fields import rebuilt
from vopgen.algorithms.grids import active_box, are_alike, grid_of
from vopgen.algorithms.regions import (
    bits,
    box_of_cells,
    cells_in_boxes,
    distinct_cells,
    region_where,
    require_room,
    tight,
)
from vopgen.algorithms.sparse_values import blank, is_level_set, no_tiles, pruned, region_of
from vopgen.algorithms.volumes import dense
from vopgen.data import Border
from vopgen.ir import Value
from vopgen.library.sparse_volumes import LEAF, place_of
from vopgen.library.volumes import Grid
from vopgen.program import Number, Scalar, Volume, each, floor, greatest, read, scalar, when
from vopgen.program.volume import Placement, Region, times


def filled_in(like: Volume, region: Region, value: Callable[[Value], Value]) -> Volume:
    """Like a sparse volume, but with another region and no tiles. Each voxel's value follows from its index."""
    require_room(region.leaves.count * LEAF)
    voxels = each(region.leaves.count * LEAF, lambda at: value(place_of(region.leaves.table, at)))
    return like._replace(
        kind=like.kind._replace(type=voxels.type), voxels=voxels, region=region, tiles=no_tiles(voxels.type)
    )


def as_sparse(volume: Volume) -> Volume:
    """A dense one whose border is a distance becomes a level set, and any other fog. Only those of its voxels are
    active that differ from the background."""
    if volume.region:
        return volume
    is_distance, resolution = volume.kind.border == "sdf", volume.placement.resolution
    background = volume.placement.voxel_size[0] * 3 if is_distance else volume.background
    like = blank(
        volume, background, "unknown" if volume.kind.type.shape else "level set" if is_distance else "fog volume"
    )
    leaves = box_of_cells([scalar(-1)] * 3, resolution)
    made = filled_in(like, Region(leaves, leaves), lambda index: grid_of(volume).voxel(index))

    def is_active(at: Value) -> Value:
        is_within = ir.ne(grid_of(volume).has_voxel(place_of(leaves.table, at)), 0)
        return is_within & (ir.ne(made.voxels[at], made.outside) | is_distance)

    made = made._replace(region=Region(leaves, bits(leaves, is_active)))
    return made if is_distance else pruned(made)


def cropped(volume: Volume, first: Sequence[Number], counts: Sequence[Number], border: Border) -> Volume:
    """As a dense volume, the box of so many voxels from an index on."""
    axes, start = volume.placement.axes, [scalar(each) - 0.5 * bool(volume.region) for each in first]
    origin = [a + b for a, b in zip(volume.placement.origin, times(start, axes), strict=True)]
    edges = [[each * count for each in axis] for axis, count in zip(axes, counts, strict=True)]
    made = dense(Placement.of(edges, origin, counts), volume.kind.type, border, is_aligned=volume.kind.is_aligned)

    def voxel(at: Value) -> Value:
        return grid_of(volume).voxel(grid_of(made).place(at) + ir.vector(*(ir.to_float(ir.lift(own)) for own in first)))

    return made.with_voxels(each(made.voxels.count, voxel)).with_background(volume.background[0])


def as_dense(volume: Volume) -> Volume:
    """The box round its active voxels, or one voxel if it has none."""
    if not volume.region:
        return volume
    first, counts = ([floor(each) for each in read(active_box(volume.region), row)] for row in range(2))
    border: Border = "sdf" if is_level_set(volume.kind) else "constant"
    return cropped(volume, first, [greatest(each, 1) for each in counts], border)


def index_box(grid: Grid, corners: Callable[[Value], Value]) -> tuple[Value, Value]:
    """Inside a kernel, the box in a grid's index space round a world's box, as a function of the unit cube."""
    places = [grid.to_index(corners(ir.vector(*each))) for each in itertools.product((0.0, 1.0), repeat=3)]
    return functools.reduce(ir.minimum, places), functools.reduce(ir.maximum, places)


def region_as_in(volume: Volume, like: Volume) -> Region:
    """The voxels of a sparse volume whose centres lie in the active voxels of another."""
    own = region_of(volume)

    def moved() -> Region:
        def box(leaf: Value) -> tuple[Value, Value]:
            return index_box(
                grid_of(like), lambda unit: grid_of(volume).to_world((own.leaves[leaf] + unit) * 8.0 - 0.5)
            )

        def is_active(index: Value) -> Value:
            grid = grid_of(volume)
            return ir.ne(grid.has_voxel(grid.to_index(grid_of(like).to_world(index))), 0)

        return tight(region_where(distinct_cells(cells_in_boxes(own.leaves.count, box)[0]), is_active))

    return when(are_alike(volume, like), lambda: own, moved)


def resampled(volume: Volume, like: Volume, *, is_blended: bool = True) -> Volume:
    """One sparse volume with the voxels of another. A level set is made again from its surface."""
    kind = volume.kind._replace(is_aligned=like.kind.is_aligned)
    placed = volume._replace(kind=kind, placement=like.placement)

    def sampled() -> Volume:
        if is_level_set(kind):
            band: Scalar = volume.outside * like.placement.voxel_size[0] / volume.placement.voxel_size[0]
            made = rebuilt(volume, like, band=greatest(band, like.placement.voxel_size[0] * 2))
            return placed._replace(voxels=made.voxels, background=made.background, region=made.region, tiles=made.tiles)

        def value(index: Value) -> Value:
            position, grid = grid_of(like).to_world(index), grid_of(volume)
            if kind.grid_class == "staggered":
                faces = (position - grid_of(like).edge(axis) * 0.5 for axis in range(3))
                return ir.vector(*(grid.sample(face)[axis] for axis, face in enumerate(faces)))
            return grid.sample(position) if is_blended else grid.voxel(grid.to_index(position))

        return filled_in(placed, region_as_in(volume, like), value)

    return when(are_alike(volume, like), lambda: placed, sampled)
