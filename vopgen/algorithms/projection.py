"""Taking the divergence out of a sparse velocity: conjugate gradients, with a multigrid cycle as the preconditioner.

Pressures are zero wherever there is no fluid, so a voxel's row of the matrix is its diagonal, and -1 for each
neighbour. A coarse voxel is fluid if any of its eight parts is. Each voxel has an *opening*: how much more its diagonal
is than the number of its fluid neighbours, because of the air beside it, or -1 if it is no fluid.

Every level has the same leaves, with 512, 64, 8 and then 1 voxel in each.
"""

import functools
import operator
from collections.abc import Callable
from typing import NamedTuple

from vopgen import ir
from vopgen.algorithms.grids import cells_of, grid_of, neighbours
from vopgen.algorithms.morphology import dilated
from vopgen.algorithms.primitives import split
from vopgen.algorithms.regions import region_on
from vopgen.algorithms.runs import over_all
from vopgen.algorithms.sparse_values import blank, on_region, region_of, with_active
from vopgen.algorithms.voxel_filters import along, central
from vopgen.ir import Value
from vopgen.library.arithmetic import total
from vopgen.library.arrays import pick
from vopgen.library.sparse_volumes import as_index, neighbour_place
from vopgen.program import (
    Column,
    Scalar,
    Volume,
    choose,
    each,
    filled,
    greatest,
    least,
    loop,
    repeat,
    scalar,
    vector,
    when,
)

_COARSEST_SWEEPS = 6
# The dampings of two Jacobi sweeps, from the roots of Chebyshev's polynomial over the upper frequencies.
_GENTLE, _BOLD = 0.5695, 1.7319
_FAR_OFF = 30  # times the tolerance. While the energy shows the residuals to be so large, none looks for the largest
_CORNERS = [(corner & 1, corner >> 1 & 1, corner >> 2) for corner in range(8)]
Field = Callable[[Value], Value]  # inside a kernel, of a voxel's number


class Collider(NamedTuple):
    """Inside a kernel, as functions of a position."""

    is_solid: Callable[[Value], Value]
    velocity: Callable[[Value], Value] | None = None


class _Search(NamedTuple):
    """What conjugate gradients carry from one turn to the next."""

    turn: Scalar
    goes_on: Scalar
    energies: Scalar  # the first, the least and the last
    far: Scalar  # how far the last step went along its way
    x: Column
    r: Column
    guess: Column
    way: Column
    change: Column  # the matrix times the way


def _local(at: Value, bits: int) -> list[Value]:
    """A voxel's index within its leaf, on a level where that has so many bits along each axis."""
    return [at >> axis * bits & (1 << bits) - 1 if bits else ir.lift(0) for axis in range(3)]


def _number(leaf: Value, local: list[Value], bits: int) -> Value:
    return leaf * 8**bits + total([own << axis * bits for axis, own in enumerate(local)]) if bits else leaf


def _beside(leaves: Column, bits: int, at: Value) -> list[Value]:
    def across(axis: int, step: int) -> Value:
        own, last, stride = _local(at, bits)[axis], (1 << bits) - 1, 1 << axis * bits
        leaf = neighbours(leaves)[(at >> 3 * bits) * 27 + neighbour_place([step * (axis == a) for a in range(3)])]
        over = leaf * 8**bits + (at & 8**bits - 1) - step * last * stride
        return ir.select(ir.eq(own, last * (step > 0)), over, at + step * stride) if bits else leaf

    return [across(axis, step) for axis in range(3) for step in (-1, 1)]


def _around(leaves: Column, values: Column, voxel: Value) -> list[Value]:
    """Zero beyond the leaves."""
    return [values[each] for each in _beside(leaves, 3, voxel)]


class _Level(NamedTuple):
    """Its functions give the numbers of voxels, which are negative where there is none."""

    beside: Callable[[Value], list[Value]]  # the six neighbours
    parts: Callable[[Value], list[Value]]  # the eight voxels of the level before
    whole: Field  # given one of those, the voxel that covers it
    openings: Column
    diagonal: Column
    shares: Column  # one over the diagonal, or else 0

    @staticmethod
    def of(
        beside: Callable[[Value], list[Value]], parts: Callable[[Value], list[Value]], whole: Field, openings: Column
    ) -> "_Level":
        def fluid(at: Value) -> Value:
            return ir.select((at >= 0) & (openings[at] >= 0.0), 1.0, 0.0)

        def row(at: Value) -> list[Value]:
            diagonal = (openings[at] + total([fluid(each) for each in beside(at)])) * fluid(at)
            return [diagonal, ir.select(diagonal > 0.0, 1.0 / ir.select(diagonal > 0.0, diagonal, 1.0), 0.0)]

        return _Level(beside, parts, whole, openings, *each(openings.count, row))

    def times(self, x: Column, at: Value) -> Value:
        around = total([x[each] for each in self.beside(at)])
        return ir.select(self.diagonal[at] > 0.0, self.diagonal[at] * x[at] - around, 0.0)

    def guess(self, b: Value, at: Value) -> Value:
        """What the first sweep makes of zero."""
        return b * self.shares[at] * _GENTLE

    def swept(self, x: Field, b: Column, damping: float) -> Column:
        def value(at: Value) -> Value:
            return x(at) * (1.0 - damping) + (b[at] + total([*map(x, self.beside(at))])) * self.shares[at] * damping

        return each(b.count, value)


def _coarser(fine: _Level, sides: Column, parts: Callable[[Value], list[Value]], whole: Field) -> _Level:
    """`sides` has a row of neighbours for each of the six, so that all these levels share their kernels."""

    def opening(at: Value) -> Value:
        raised = [ir.select(part >= 0, fine.openings[part] + 1.0, 0.0) for part in parts(at)]
        return ir.select(total(raised) > 0.0, total([ir.maximum(each - 1.0, 0.0) for each in raised]) / 3.0, -1.0)

    count = sides.count // 6
    return _Level.of(lambda at: [sides[at + count * side] for side in range(6)], parts, whole, each(count, opening))


def _within_leaves(fine: _Level, leaves: Column, bits: int) -> _Level:
    count = leaves.count * 8**bits

    def parts(at: Value) -> list[Value]:
        first = _number(at >> 3 * bits, [each * 2 for each in _local(at, bits)], bits + 1)
        return [first + (x | y << bits + 1 | z << 2 * bits + 2) for x, y, z in _CORNERS]

    def whole(at: Value) -> Value:
        return _number(at >> 3 * bits + 3, [each >> 1 for each in _local(at, bits + 1)], bits)

    def neighbour(at: Value) -> Value:
        side, voxel = split(at, count)
        return pick(_beside(leaves, bits, voxel), side)

    return _coarser(fine, each(count * 6, neighbour), parts, whole)


def _across_leaves(fine: _Level, leaves: Column) -> _Level:
    """A voxel covers eight cells, and each leaf among them has a copy of it."""

    def member(at: Value) -> Value:
        cell = [own & -2 | at >> axis & 1 for axis, own in enumerate(as_index(leaves[at >> 3]))]
        return cells_of(leaves).code(cell)

    def neighbour(at: Value) -> Value:
        side, leaf = split(at, leaves.count)
        step = (side & 1) * 4 - 2
        first = [(own & -2) + ir.select(ir.eq(side >> 1, a), step, 0) for a, own in enumerate(as_index(leaves[leaf]))]

        def any_leaf(corner: Value, found: Value) -> list[Value]:
            return [ir.maximum(found, cells_of(leaves).code([own + (corner >> a & 1) for a, own in enumerate(first)]))]

        return ir.repeat(8, [-1], any_leaf)[0]

    members = each(leaves.count * 8, member)
    return _coarser(
        fine, each(leaves.count * 6, neighbour), lambda at: [members[at * 8 + n] for n in range(8)], lambda at: at
    )


def _levels(leaves: Column, openings: Column) -> list[_Level]:
    levels = [_Level.of(functools.partial(_beside, leaves, 3), lambda _: [], lambda at: at, openings)]
    for bits in (2, 1, 0):
        levels.append(_within_leaves(levels[-1], leaves, bits))
    return [*levels, _across_leaves(levels[-1], leaves)]


def _cycle(levels: list[_Level], b: Column, guess: Column, *, is_finest: bool = False) -> Column:
    level, *coarser = levels

    def smoothed(x: Field) -> Column:
        return level.swept(level.swept(x, b, _BOLD).__getitem__, b, _GENTLE)

    x = level.swept(guess.__getitem__, b, _BOLD)
    if not coarser:
        return repeat(_COARSEST_SWEEPS, x, lambda _, now: smoothed(now.__getitem__))
    rest = each(b.count, lambda at: ir.select(level.diagonal[at] > 0.0, b[at] - level.times(x, at), 0.0))

    def restricted(at: Value) -> list[Value]:
        own = total([rest[part] for part in coarser[0].parts(at)]) * 0.5
        return [own, coarser[0].guess(own, at)]

    def better(at: Value) -> Value:
        return ir.select(level.shares[at] > 0.0, x[at] + coarse[coarser[0].whole(at)], 0.0)

    coarse = _cycle(coarser, *each(coarser[0].diagonal.count, restricted))
    return smoothed(each(b.count, better).__getitem__ if is_finest else better)


def _solved(levels: list[_Level], b: Column, most: Scalar, tolerance: Scalar) -> Column:
    """It stops once no residual is over the tolerance, or floats can do no better.

    It has the order of Chronopoulos and Gear, in which a turn's two sums are taken at once.
    """
    finest, count = levels[0], b.count

    def worst(r: Column) -> Scalar:
        return over_all(count, lambda at: ir.absolute(r[at]), ir.maximum)

    def step(now: _Search) -> _Search:
        z = _cycle(levels, now.r, now.guess, is_finest=True)
        q = each(count, lambda at: finest.times(z, at))
        energy, bend = over_all(count, lambda at: ir.vector(now.r[at], q[at]) * z[at], operator.add)
        first, best, last = (choose(now.turn > 0, each, energy) for each in now.energies)
        kept = choose(now.turn > 0, energy / last, 0.0)
        curvature = bend - kept * energy / now.far
        is_sound = (energy > 0) & (curvature > 0) & (energy < best * 100)
        far = energy / curvature

        def moved() -> tuple[Column, ...]:
            way = each(count, lambda at: z[at] + now.way[at] * kept, replaces=now.way)
            change = each(count, lambda at: q[at] + now.change[at] * kept, replaces=now.change)
            r = each(count, lambda at: now.r[at] - change[at] * far, replaces=now.r)
            x = each(count, lambda at: now.x[at] + way[at] * far, replaces=now.x)
            return x, r, each(count, lambda at: finest.guess(r[at], at)), way, change

        x, r, *others = when(is_sound, moved, lambda: now[4:])
        may_be_done = energy * start * start < first * enough * enough * _FAR_OFF * _FAR_OFF
        is_left = when(may_be_done, lambda: worst(r) > enough, lambda: scalar(True))
        energies = vector(first, least(best, energy), energy)
        return _Search(now.turn + 1, is_sound & is_left, energies, far, x, r, *others)

    start, guess = worst(b), each(count, lambda at: finest.guess(b[at], at))
    enough, (x, way, change) = greatest(tolerance, start * 1e-6), (filled(count, 0.0, twin=n) for n in range(3))
    search = _Search(scalar(0), start > enough, scalar((0, 0, 0)), scalar(0.0), x, b, guess, way, change)
    return loop(search, lambda now: now.goes_on & (now.turn < most), step).x


def projected(velocity: Volume, collider: Collider | None, most: Scalar, tolerance: Scalar) -> tuple[Volume, Volume]:
    """And its pressure. Fluid is each active voxel whose faces are all known, and beyond it is open air or a solid."""
    if collider:
        velocity = on_region(velocity, region_on(region_of(velocity), dilated(region_of(velocity), 1).leaves))
    (leaves, _), count, is_staggered = (
        region_of(velocity),
        velocity.voxels.count,
        velocity.kind.grid_class == "staggered",
    )

    def centre(at: Value) -> Value:
        return grid_of(velocity).to_world(grid_of(velocity).place(at))

    solid = each(count, lambda at: ir.select(collider.is_solid(centre(at)), 1.0, 0.0)) if collider else None

    def walls(at: Value) -> list[Value]:
        return _around(leaves, solid, at) if solid else [ir.lift(0.0)] * 6

    def wall_velocity(at: Value, axis: int) -> Value:
        if not (collider and collider.velocity):
            return ir.lift(0.0)
        return collider.velocity(centre(at) - grid_of(velocity).edge(axis) * (0.5 * is_staggered))[axis]

    def is_wall(at: Value, axis: int) -> Value:
        return solid[at] + walls(at)[2 * axis] * float(is_staggered) > 0.0 if solid else ir.lift(False)

    def held(at: Value) -> Value:
        own = velocity.voxels[at]
        return ir.vector(*(ir.select(is_wall(at, axis), wall_velocity(at, axis), own[axis]) for axis in range(3)))

    flow = velocity.with_voxels(each(count, held)) if solid else velocity
    known = each(count, lambda at: ir.select(grid_of(flow).is_active(at), 1.0, solid[at] if solid else 0.0))

    def is_fluid(at: Value) -> Value:
        is_whole = total(_around(leaves, known, at)[1::2]) > 2.5
        return ir.select(grid_of(flow).is_active(at) & is_whole, 1.0 - solid[at] if solid else 1.0, 0.0)

    fluid = each(count, is_fluid)

    def row(at: Value) -> list[Value]:
        grid, air = grid_of(flow), 6.0 - total(_around(leaves, fluid, at)) - total(walls(at))
        rises = [along(grid, axis, 1) - flow.voxels[at] if is_staggered else central(grid, axis) for axis in range(3)]
        inflow = 0.0 - total([rise[axis] for axis, rise in enumerate(rises)])
        return [
            ir.select(fluid[at] > 0.0, air, -1.0),
            ir.select((fluid[at] > 0.0) & (total(walls(at)) < 6.0), inflow, 0.0),
        ]

    openings, inflows = each(count, row)
    pressure = _solved(_levels(leaves, openings), inflows, most, tolerance)

    def pushed(at: Value) -> Value:
        own, beside_it = pressure[at], _around(leaves, pressure, at)
        beside_it = [ir.select(wall > 0.0, own, each) for wall, each in zip(walls(at), beside_it, strict=True)]
        slopes = [
            own - beside_it[2 * a] if is_staggered else (beside_it[2 * a + 1] - beside_it[2 * a]) * 0.5
            for a in range(3)
        ]
        return flow.voxels[at] - ir.vector(*(ir.select(is_wall(at, a), 0.0, slopes[a]) for a in range(3)))

    size = velocity.placement.voxel_size[0]
    scaled = each(count, lambda at: pressure[at] * size)
    return with_active(velocity, pushed), blank(velocity)._replace(voxels=scaled, region=velocity.region)
