"""Boxes of size 1 about the origin, with Houdini's points in Houdini's order."""

import itertools
from collections.abc import Sequence

from vopgen import ir
from vopgen.algorithms.clusters import welded
from vopgen.algorithms.primitives import concat_topologies, lattice, polygons, shifted, split
from vopgen.algorithms.runs import constants
from vopgen.ir import Value
from vopgen.library.arrays import pick
from vopgen.program import Geometry, Scalar, counted, each, scalar, take

_CORNERS = ((0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1), (0, 1, 0), (1, 1, 0), (1, 1, 1), (0, 1, 1))
_FACES = ((1, 5, 4, 0), (2, 6, 5, 1), (3, 7, 6, 2), (0, 4, 7, 3), (2, 1, 0, 3), (5, 6, 7, 4))
# Each side of a divided box: its first corner, the end of its first row, and the start of its last row.
_SIDES = ((2, 3, 6), (0, 1, 4), (4, 5, 7), (1, 0, 2), (1, 2, 5), (3, 0, 7))


def box_corners(*, is_joined: bool) -> Geometry:
    corners = constants(list(itertools.chain(*_FACES)))
    positions = each(8, lambda at: pick([ir.vector(*map(float, corner)) for corner in _CORNERS], at) - 0.5)
    mesh = polygons(6, 4, lambda face, which: corners[face * 4 + which] if is_joined else face * 4 + which)
    return Geometry.of(positions if is_joined else take(positions, corners), mesh)


def box_sides(points: Sequence[Scalar], surface: str, *, is_joined: bool) -> Geometry:
    """With some number of points along each axis."""
    meshes, sides, count = [], [], scalar(0)
    for corner, *ends in ([_CORNERS[number] for number in side] for side in _SIDES):
        along, across = (next(axis for axis in range(3) if end[axis] != corner[axis]) for end in ends)
        mesh = lattice(points[across], points[along], surface)
        meshes.append(mesh._replace(points=shifted(mesh.points, count)))
        sides.append((corner, along, across, count))
        count = counted(count + points[across] * points[along], "points")

    def point(at: Value) -> list[Value]:
        cell = [ir.lift(0)] * 3
        for corner, along, across, first in sides:
            steps = dict(zip((across, along), split(at - first, points[along]), strict=True))
            here = [points[axis] - 1 - steps.get(axis, 0) if corner[axis] else steps.get(axis, 0) for axis in range(3)]
            cell = [ir.select(at >= first, now, before) for now, before in zip(here, cell, strict=True)]
        leader = at  # the first in the same place
        for corner, along, across, first in reversed(sides):
            steps = {axis: points[axis] - 1 - cell[axis] if corner[axis] else cell[axis] for axis in range(3)}
            there = steps[across] * points[along] + steps[along] + first
            leader = ir.select(ir.eq(steps[3 - along - across], 0), there, leader)
        return [_placed(cell, [each - 1 for each in points]), leader]

    positions, leaders = each(count, point)
    box = Geometry.of(positions, concat_topologies(meshes))
    return welded(box, leaders) if is_joined else box


def box_cage(divisions: Sequence[Scalar]) -> Geometry:
    """A solid lattice, and an open line through each row of it on each axis."""
    x, y, z = (each + 1 for each in divisions)

    def place(at: Value) -> Value:
        layer, rest = split(at, x * y)
        return _placed([*split(rest, x)[::-1], layer], divisions)

    def upright(line: Value, which: Value) -> Value:
        layer, column = split(line, x)
        return ir.lift((layer * y + which) * x + column)

    positions = each(counted(x * y * z, "points"), place)
    lines = lattice(y * z, x, "rows"), polygons(z * x, y, upright, closed=False), lattice(z, x * y, "cols")
    return Geometry.of(positions, concat_topologies(lines))


def _placed(cell: Sequence[Value], steps: Sequence[ir.Operand]) -> Value:
    return ir.vector(
        *(ir.to_float(2 * at - of) / ir.to_float(2 * ir.lift(of)) for at, of in zip(cell, steps, strict=True))
    )
