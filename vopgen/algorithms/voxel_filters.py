"""Stencils over the active voxels of a volume: differences, blurs, and what keeps a level set a distance."""

import functools
from collections.abc import Callable
from typing import Any

from vopgen import ir
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.morphology import dilated
from vopgen.algorithms.sparse_values import on_region, pruned, region_of, where_active, with_active, with_tiles_inside
from vopgen.ir import Operand, Value
from vopgen.library.arithmetic import clamp, divide, dot, lerp, total
from vopgen.library.volumes import Grid
from vopgen.program import Number, Scalar, Volume, ceil, choose, greatest, least, repeat, require, scalar

Alpha = Callable[[Volume, Value], Value] | None  # how much of a change each voxel of a volume takes
Stencil = Callable[[Grid], Value]
MOST_STEPS = 10_000  # of a radius, or of an offset


def along(grid: Grid, axis: int, step: Operand) -> Value:
    """In a kernel over a grid's own voxels, the value so many steps away."""
    return grid.near([step if axis == each else 0 for each in range(3)])


def central(grid: Grid, axis: int) -> Value:
    """The change from one voxel to the next."""
    return (along(grid, axis, 1) - along(grid, axis, -1)) * 0.5


def second(grid: Grid, axis: int) -> Value:
    return along(grid, axis, 1) + along(grid, axis, -1) - along(grid, axis, 0) * 2.0


def curvature(grid: Grid) -> tuple[Value, Value]:
    """The mean curvature of the surface through a voxel, and the length of the gradient, for voxels of size 1."""
    sides, twice = [[along(grid, axis, step) for step in (1, -1)] for axis in range(3)], along(grid, 0, 0) * 2.0
    slopes, bends, terms = [(a - b) * 0.5 for a, b in sides], [a + b - twice for a, b in sides], []
    for a, b, c in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        corners = [[{a: i, b: j, c: 0}[axis] for axis in range(3)] for i, j in ((1, 1), (-1, -1), (1, -1), (-1, 1))]
        p, q, r, s = map(grid.near, corners)
        terms += [slopes[c] * slopes[c] * (bends[a] + bends[b])]
        terms += [slopes[a] * slopes[b] * (r + s - p - q) * 0.5]
    steepness = ir.sqrt(squared := dot(ir.vector(*slopes), ir.vector(*slopes)))
    return divide(total(terms), 2.0 * squared * steepness), steepness


def filtered(volume: Volume, stencil: Stencil, alpha: Alpha = None) -> Volume:
    def value(at: Value) -> Value:
        new = stencil(grid_of(volume))
        return lerp(volume.voxels[at], new, alpha(volume, at)) if alpha else new

    return with_active(volume, value)


def passes(count: Number, volume: Volume, change: Callable[[Volume], Volume]) -> Volume:
    return change(volume) if scalar(count).literal == 1 else repeat(count, volume, lambda _, now: change(now))


def box_blurred(volume: Volume, radius: Scalar, alpha: Alpha = None) -> Volume:
    """By the mean of a row of voxels, along x, z and y in turn as OpenVDB does."""
    require(radius <= MOST_STEPS, f"a radius of {{:,}} voxels is over the limit of {MOST_STEPS:,}", radius)
    share = 1.0 / (radius * 2 + 1)

    def mean(axis: int, grid: Grid) -> Value:
        def add(step: Value, so_far: Value) -> list[Value]:
            return [so_far + along(grid, axis, -2 - step) + along(grid, axis, step + 2)]

        nearest = total([along(grid, axis, step) for step in (-1, 0, 1)])
        return ir.repeat(radius - 1, [nearest], add)[0] * ir.lift(share)

    for axis in (0, 2, 1):
        volume = filtered(volume, functools.partial(mean, axis), alpha)
    return volume


def median(count: Value, item: Callable[[Value], Value], type: Any) -> Value:
    """Of an odd number of values, for each component. The range that holds it is halved, so none need be stored."""

    def of(part: int) -> Value:
        def value(at: Value) -> Value:
            return ir.components(item(at))[part]

        def narrowed(low: Value, high: Value) -> list[Value]:
            middle = ir.select((halfway := low * 0.5 + high * 0.5) < high, ir.maximum(halfway, low), low)

            def note(at: Value, lower: Value, below: Value, above: Value) -> list[Value]:
                is_lower = (own := value(at)) <= middle
                below, above = (
                    ir.select(is_lower & (own > below), own, below),
                    ir.select((own > middle) & (own < above), own, above),
                )
                return [lower + ir.to_int(is_lower), below, above]

            lower, below, above = ir.repeat(count, [0, low, high], note)
            return [ir.select(lower * 2 > count, low, above), ir.select(lower * 2 > count, below, high)]

        def widened(at: Value, low: Value, high: Value) -> list[Value]:
            return [ir.minimum(low, value(at)), ir.maximum(high, value(at))]

        return ir.loop(ir.repeat(count, [value(ir.lift(0))] * 2, widened), lambda low, high: low < high, narrowed)[0]

    return ir.vector(*map(of, range(type.size)))


def median_filtered(volume: Volume, radius: Scalar, alpha: Alpha = None) -> Volume:
    """Over a cube."""
    require(radius <= 32, "a median's radius of {:,} voxels is over the limit of 32", radius)
    width = radius * 2 + 1

    def stencil(grid: Grid) -> Value:
        def item(at: Value) -> Value:
            row, layer = at / width, at / (width * width)
            return grid.near([each - radius for each in (at - row * width, row - layer * width, layer)])

        return median(width * width * width, item, grid.type)

    return filtered(volume, stencil, alpha)


def renormalized(volume: Volume, step: float) -> Volume:
    """A level set, a step nearer to having a gradient of length 1, by upwind differences of first order."""
    size = volume.placement.voxel_size[0]

    def stencil(grid: Grid) -> Value:
        own, rises = along(grid, 0, 0), []
        for axis in range(3):
            before, after = (ir.select(own > 0.0, 1.0, -1.0) * (own - along(grid, axis, side)) for side in (-1, 1))
            rises.append(ir.maximum(ir.maximum(before, after), 0.0))
        squared = total([each * each for each in rises])
        return own - own / (ir.sqrt(own * own + squared) + 1e-8) * (ir.sqrt(squared) - size) * step

    return filtered(volume, stencil)


def trimmed(volume: Volume) -> Volume:
    """A level set, in which whatever has left the band is inactive."""
    band = greatest(volume.outside, -volume.outside)
    held = with_active(volume, lambda at: clamp(volume.voxels[at], 0.0 - band, band))
    return pruned(where_active(held, lambda at: ir.absolute(held.voxels[at]) < band))


def widened(volume: Volume, steps: Number) -> Volume:
    """A level set, with more voxels active."""
    return with_tiles_inside(on_region(volume, dilated(region_of(volume), steps)))


def tracked(volume: Volume, steps: Number = 3) -> Volume:
    """A level set whose band has followed its surface, after that moved by less than a voxel."""
    return trimmed(passes(steps, widened(volume, 1), lambda now: renormalized(now, 0.3)))


def offset(volume: Volume, distance: Scalar, alpha: Alpha = None) -> Volume:
    """A level set with its surface moved inwards, by half a voxel at a time."""
    most, length = volume.placement.voxel_size[0] * 0.5, greatest(distance, -distance)
    count = ceil(length / most - 0.001)
    require(count <= MOST_STEPS, f"an offset of {{:g}} voxels is over the limit of {MOST_STEPS // 2:,}", count / 2)

    def step(number: Scalar, now: Volume) -> Volume:
        change = least(length - number * most, most) * choose(distance < 0, -1.0, 1.0)
        return tracked(filtered(now, lambda grid: along(grid, 0, 0) + change, alpha))

    return repeat(count, volume, step)


def reduced_along(how: str, axis: int, radius: Scalar, grid: Grid) -> Value:
    """Along one axis. Sums and means are those of the line through the voxels' values."""
    if how in ("max", "min", "median"):
        steps = ir.to_int(radius + 0.5)
        if how == "median":
            return median(steps * 2 + 1, lambda at: along(grid, axis, at - steps), grid.type)
        combine = ir.maximum if how == "max" else ir.minimum
        return ir.repeat(
            steps * 2 + 1, [along(grid, axis, 0)], lambda at, best: [combine(best, along(grid, axis, at - steps))]
        )[0]

    def area_up_to(place: Value) -> Value:
        """Under a tent that is 1 at 0, and 0 from 1 away."""
        rest = 1.0 - ir.minimum(ir.absolute(place), 1.0)
        return ir.select(place < 0.0, rest * rest * 0.5, 1.0 - rest * rest * 0.5)

    def add(at: Value, so_far: Value) -> list[Value]:
        away = ir.to_float(at - steps)
        return [so_far + along(grid, axis, at - steps) * (area_up_to(radius - away) - area_up_to(0.0 - radius - away))]

    steps = ir.to_int(ir.ceil(radius.lifted()))
    (area,) = ir.repeat(steps * 2 + 1, [ir.zero(grid.type)], add)
    return ir.select(radius > 1e-3, area / (radius * 2.0) if how == "mean" else area, along(grid, axis, 0))
