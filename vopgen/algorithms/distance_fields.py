"""Level sets from surfaces, and fog from level sets."""

import functools
import itertools
import operator
from collections.abc import Callable
from typing import NamedTuple

from vopgen import ir
from vopgen.algorithms.contouring import meshed
from vopgen.algorithms.corners import corners_on_host
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.nearest import surface_tree
from vopgen.algorithms.regions import bits, distinct_cells, require_reach, require_room, tight
from vopgen.algorithms.runs import holds_for_any, reduce
from vopgen.algorithms.selection import is_chosen
from vopgen.algorithms.sparse_values import blank, on_region, region_of, tiles_between, untiled
from vopgen.algorithms.triangles import simplices
from vopgen.algorithms.voxel_filters import along
from vopgen.algorithms.windings import has_holes, inside_masks
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp, cross, is_finite, length
from vopgen.library.searches import LARGEST_FLOAT, Tree
from vopgen.library.sparse_volumes import LEAF, as_vector, is_set, place_of
from vopgen.program import (
    Column,
    Geometry,
    Number,
    Scalar,
    Volume,
    Writable,
    choose,
    compact,
    each,
    filled,
    floor,
    greatest,
    least,
    loop,
    read,
    scalar,
    take,
    vector,
    when,
)
from vopgen.program.tracing import compute
from vopgen.program.volume import Region

_ON_THE_SURFACE = 1e-4  # in voxels. As in OpenVDB, a voxel there is inside
_SLACK = 0.5  # in voxels: by more than this, no true distance falls short of what its neighbours make of it


class Surface(NamedTuple):
    """Some of a geometry's polygons."""

    geometry: Geometry
    chosen: Column | None = None

    @property
    def tree(self) -> Tree:
        return surface_tree(self.geometry, self.chosen)[0]


def level_set(surface: Surface, like: Volume, outer: Number, inner: Number | None, *, is_signed: bool = True) -> Volume:
    """The distances from a surface, with the voxels of another volume. With no `inner` band, all the inside is active.

    Beyond the bands it holds their widths. They are exact, except at holes and under parts that lie inside others.
    """
    like, tree, mesh = blank(like, outer, "level set"), surface.tree, surface.geometry.topology
    size, outer = functools.reduce(greatest, like.placement.voxel_size), scalar(outer)
    positions, triangles = surface.geometry.positions, simplices(surface.geometry.positions, mesh)

    def in_index_space(point: Value) -> Value:
        place = grid_of(like).to_index(positions[point])
        return ir.select(is_finite(positions[point]), place, float("nan"))

    def corners(triangle: Value) -> list[Value]:
        is_used = is_chosen(surface.chosen, triangles.primitives[triangle])
        return [ir.select(is_used, places[mesh.points[each]], float("nan")) for each in triangles.corners(triangle)]

    def area(triangle: Value) -> Value:
        a, b, c = corners(triangle)
        return ir.select(is_finite(a + b + c), length(cross(b - a, c - a)) * 0.5, 0.0)

    places, depth = each(positions.count, in_index_space), outer if inner is None else scalar(inner)
    box = corners_on_host(take(places, mesh.points))
    whole = functools.reduce(operator.mul, (high - low + 1.0 for low, high in zip(*box, strict=True)))
    shell = read(reduce(each(triangles.a.count, area), operator.add)) * 8.0
    require_room(choose(shell > 0, least(shell, whole), 0.0), is_estimate=True)
    leaves = _leaves_near(tree, like, box, greatest(greatest(outer, depth), size * 1.01))
    is_open, inside = scalar(False), filled(leaves.count * 16, 0)
    if is_signed:
        is_open = has_holes(triangles.a.count, corners)
        leaves, inside = inside_masks(triangles.a.count, corners, leaves, is_open)
    tiles = tiles_between(leaves, lambda voxel: is_set(inside.table, voxel), 0.0 - depth)
    if inner is None:
        signs = each(leaves.count * LEAF, lambda at: ir.select(is_set(inside.table, at), -1.0, 1.0))
        solid = untiled(like._replace(voxels=signs, region=Region(leaves, inside), tiles=tiles))
        leaves, tiles, depth = region_of(solid).leaves, solid.tiles or tiles, scalar(LARGEST_FLOAT)
        inside = bits(leaves, lambda at: solid.voxels[at] < 0.0)

    def distance(voxel: Value) -> Value:
        is_inside = is_set(inside.table, voxel)
        band = ir.select(is_inside, depth, outer)
        hit = tree.nearest_place(grid_of(like).to_world(place_of(leaves.table, voxel)), band)
        away = ir.select(hit.piece >= 0, ir.minimum(ir.sqrt(hit.away), band), band)
        is_inside |= (away < size * _ON_THE_SURFACE) & is_signed
        return ir.select(is_inside, 0.0 - ir.maximum(away, size * 1e-7), away)

    made = like._replace(voxels=each(leaves.count * LEAF, distance), region=Region(leaves, inside), tiles=tiles)
    solid = _without_buried_parts(made, size, depth) if is_signed else made
    made = solid.with_voxels(when(is_open, lambda: _capped(solid, size), lambda: solid.voxels))
    outermost, innermost = outer - size * _ON_THE_SURFACE, size * _ON_THE_SURFACE - depth
    masks = bits(leaves, lambda at: (made.voxels[at] < outermost) & (made.voxels[at] > innermost))
    return made._replace(region=Region(leaves, masks))


def distances_in(
    dense: Volume, surface: Surface, band: Scalar, *, is_signed: bool, goes_beyond: bool
) -> Callable[[Value], Value]:
    """Inside a kernel, the distance at each voxel of a dense volume. Unless it `goes_beyond` a band, it stops there."""
    near = level_set(surface, dense, band, band, is_signed=is_signed)

    def distance(voxel: Value) -> Value:
        place = grid_of(dense).place(voxel)
        known = grid_of(near).voxel(place)

        def far() -> list[Value]:
            hit = surface.tree.nearest_place(grid_of(dense).to_world(place), LARGEST_FLOAT)
            return [ir.select(hit.piece >= 0, ir.sqrt(hit.away) * ir.select(known < 0.0, -1.0, 1.0), known)]

        return ir.branch((ir.absolute(known) < band) | (not goes_beyond), lambda: [known], far)[0]

    return distance


def _leaves_near(tree: Tree, like: Volume, box: tuple[Scalar, Scalar], reach: Scalar) -> Column:
    """A cube round everything is halved until its parts are leaves, and those far from the surface are dropped."""
    sizes, is_any = like.placement.voxel_size, box[0][0] <= box[1][0]
    low, high = (
        [choose(is_any, own + side * reach / size, 0.0) for own, size in zip(corner, sizes, strict=True)]
        for corner, side in zip(box, (-1, 1), strict=True)
    )
    require_reach(*low, *high)
    first = [floor(each / 8) for each in low]
    span = functools.reduce(greatest, (floor(b / 8) - a for a, b in zip(first, high, strict=True)))
    diagonal = compute("sqrt", None, sum(each * each for each in sizes))

    def halved(now: tuple[Scalar, Column]) -> tuple[Scalar, Column]:
        width, cubes = now[0] / 2, now[1]
        middle = width * 4 - 0.5
        radius = reach + middle * diagonal
        require_room(cubes.count * width * LEAF, is_estimate=True)

        def part(at: Value) -> list[Value]:
            cell = cubes[at >> 3] + as_vector([at >> axis & 1 for axis in range(3)]) * width
            return [tree.nearest_place(grid_of(like).to_world(cell * 8.0 + middle), radius).piece >= 0, cell]

        flags, cells = each(cubes.count * 8, part)
        return width, compact(flags, [cells])[1][0]

    start = loop(scalar(2.0), lambda width: width <= span, lambda width: width * 2), filled(1, vector(*first))
    return distinct_cells(loop(start, lambda now: now[0] > 1, halved)[1])


def _without_buried_parts(exact: Volume, size: Scalar, depth: Scalar) -> Volume:
    """Where a voxel inside is shallower than its neighbours allow, its depth comes from theirs."""

    def deeper(volume: Volume, at: Value) -> Value:
        own, grid = exact.voxels[at], grid_of(volume)

        def from_neighbours() -> list[Value]:
            pairs = ([grid.near([step * (axis == each) for each in range(3)]) for step in (-1, 1)] for axis in range(3))
            a, b, c = (ir.maximum(*pair) for pair in pairs)
            nearest = ir.maximum(a, ir.maximum(b, c))
            b, c = (ir.minimum(each, size) for each in _two_others(nearest, a, b, c))
            plane = (b + c + ir.sqrt(ir.maximum((b + c) * (b + c) - 3.0 * (b * b + c * c - size * size), 0.0))) / 3.0
            line = (b + ir.sqrt(2.0 * size * size - b * b)) * 0.5
            found = nearest - ir.select(line > c, plane, line)
            return [ir.select((nearest < 0.0) & (found < own - size * _SLACK), ir.maximum(found, 0.0 - depth), own)]

        return ir.branch((own < 0.0) & (own > 0.0 - depth), from_neighbours, lambda: [own])[0]

    def is_changing(volume: Volume) -> Scalar:
        flag = Writable(filled(1, 0))

        def note(at: Value) -> None:
            flag[ir.select(deeper(volume, at) < volume.voxels[at] - size * 0.05, 0, -1)] = 1

        each(volume.voxels.count, note)
        return read(flag.column).equals(1)  # type: ignore[no-any-return]

    def step(voxels: Column) -> Column:
        return each(voxels.count, functools.partial(deeper, exact.with_voxels(voxels)))

    return exact.with_voxels(loop(exact.voxels, lambda voxels: is_changing(exact.with_voxels(voxels)), step))


def _capped(signed: Volume, size: Scalar) -> Column:
    """Across a hole the sign changes with no surface there. One is put halfway between those voxels."""

    def nearer(voxels: Column, at: Value) -> Value:
        own, grid = voxels[at], grid_of(signed.with_voxels(voxels))
        away = ir.absolute(own)
        for axis, step in itertools.product(range(3), (-1, 1)):
            other = along(grid, axis, step)
            is_across = ir.ne(ir.to_int(own < 0.0), ir.to_int(other < 0.0))
            is_gap = is_across & (ir.absolute(own - other) > size * (1 + _SLACK))
            away = ir.minimum(away, ir.select(is_gap, size * 0.5, ir.absolute(other) + size * 1.001))
        return ir.select(own < 0.0, 0.0 - away, away)

    def step(now: tuple[Column, Scalar]) -> tuple[Column, Scalar]:
        voxels = each(now[0].count, functools.partial(nearer, now[0]))
        return voxels, holds_for_any(voxels.count, lambda at: ir.absolute(voxels[at] - now[0][at]) > size * 0.05)

    return loop((signed.voxels, scalar(True)), lambda now: now[1], step)[0]


def _two_others(most: Value, a: Value, b: Value, c: Value) -> tuple[Value, Value]:
    """How far the middle and the least of three lie below the greatest."""
    middle = ir.maximum(ir.minimum(a, b), ir.minimum(ir.maximum(a, b), c))
    return most - middle, most - ir.minimum(a, ir.minimum(b, c))


def rebuilt(volume: Volume, like: Volume, level: Number = 0.0, band: Number | None = None) -> Volume:
    """A level set of the surface on which a volume has some value. Its band is three voxels unless it is given."""
    band = like.placement.voxel_size[0] * 3 if band is None else band
    return level_set(Surface(meshed(volume, level)), like, band, band)


def as_fog(distances: Volume, depth: Number | None = None) -> Volume:
    """0 outside, rising to 1 at some depth, or else at the deepest voxel."""
    solid = untiled(distances)
    leaves = region_of(solid).leaves
    solid = on_region(solid, tight(Region(leaves, bits(leaves, lambda at: solid.voxels[at] < 0.0))))
    depth = 0.0 - read(reduce(solid.voxels, ir.minimum)) if depth is None else scalar(depth)
    voxels = each(solid.voxels.count, lambda at: clamp(solid.voxels[at] / (0.0 - depth), 0.0, 1.0) + 0.0)
    return blank(solid, 0.0, "fog volume")._replace(voxels=voxels, region=solid.region)
