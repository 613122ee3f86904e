"""Vectors and 4 x 4 matrices on the host, as flat tuples. Vectors are rows, so in A times B, A comes first."""

import functools
import math
from collections.abc import Sequence

from vopgen.errors import Error, unknown
from vopgen.graph.expressions import maths

Numbers = tuple[float, ...]
IDENTITY = tuple(float(at % 5 == 0) for at in range(16))
STEP_ORDERS = ("srt", "str", "rst", "rts", "tsr", "trs")
AXIS_ORDERS = ("xyz", "xzy", "yxz", "yzx", "zxy", "zyx")


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return math.fsum(x * y for x, y in zip(a, b, strict=False))


def cross(a: Sequence[float], b: Sequence[float]) -> Numbers:
    return tuple(a[at - 2] * b[at - 1] - a[at - 1] * b[at - 2] for at in range(3))


def normalized(vector: Sequence[float]) -> Numbers:
    size = maths.length(*vector) or 1.0
    return tuple(part / size for part in vector)


def product(*factors: Numbers) -> Numbers:
    def times(a: Numbers, b: Numbers) -> Numbers:
        if IDENTITY in (a, b):
            return a if b == IDENTITY else b
        return tuple(dot(a[row : row + 4], b[column::4]) for row in range(0, 16, 4) for column in range(4))

    return functools.reduce(times, factors, IDENTITY)


def affine(rows: Sequence[Sequence[float]], offset: Sequence[float] = (0.0, 0.0, 0.0)) -> Numbers:
    return (*(part for row in rows for part in (*row, 0.0)), *offset, 1.0)


def _rows(matrix: Numbers) -> list[Numbers]:
    return [matrix[at : at + 3] for at in (0, 4, 8)]


def translation(offset: Sequence[float]) -> Numbers:
    return (*IDENTITY[:12], *offset, 1.0)


def rotation(degrees: Sequence[float], order: str = "xyz") -> Numbers:
    def turn(axis: int) -> Numbers:
        matrix, a, b = list(IDENTITY), (axis + 1) % 3, (axis + 2) % 3
        sine, cosine = maths.sin(degrees[axis]), maths.cos(degrees[axis])
        matrix[5 * a], matrix[4 * a + b], matrix[4 * b + a], matrix[5 * b] = cosine, sine, -sine, cosine
        return tuple(matrix)

    return product(*(turn(axis) for axis in map("xyz".index, order) if degrees[axis]))


def about(degrees: float, axis: Sequence[float]) -> Numbers:
    """A rotation about any axis, by Rodrigues's formula."""
    unit, sine, cosine = normalized((*axis, 0.0, 0.0)[:3]), maths.sin(degrees), maths.cos(degrees)

    def turned(row: Numbers) -> list[float]:
        along = dot(unit, row) * (1 - cosine)
        return [
            own * cosine + across * sine + part * along
            for own, across, part in zip(row, cross(unit, row), unit, strict=True)
        ]

    return affine([turned(row) for row in _rows(IDENTITY)]) if any(unit) else IDENTITY


def angle(a: Sequence[float], b: Sequence[float]) -> float:
    return maths.acos(min(max(dot(normalized(a), normalized(b)), -1.0), 1.0))


def dihedral(start: Numbers, end: Numbers) -> Numbers:
    """The least rotation that turns one vector onto another."""
    axes = (cross((*start, 0.0, 0.0)[:3], (*other, 0.0, 0.0)[:3]) for other in (end, *_rows(IDENTITY)))
    return about(angle(start, end), next(filter(any, axes), (0.0, 0.0, 0.0))) if any(end) else IDENTITY


def scaling(factors: Sequence[float]) -> Numbers:
    return affine([[factors[row] * (row == at) for at in range(3)] for row in range(3)])


def inverse(matrix: Numbers) -> Numbers:
    """Of an affine matrix. One that flattens space has none, and gives the identity."""
    x, y, z = _rows(matrix)
    cofactors, volume = (cross(y, z), cross(z, x), cross(x, y)), dot(x, cross(y, z))
    if not volume:
        return IDENTITY
    linear = affine([[column[at] / volume for column in cofactors] for at in range(3)])
    return product(translation([-part for part in matrix[12:15]]), linear)


def composed(steps: str, axes: str, t: Numbers, r: Numbers, s: Numbers, pivot: Numbers, pivot_turn: Numbers) -> Numbers:
    """The steps in an order, about a pivot that may itself be turned."""
    parts, frame = (
        {"s": scaling(s), "r": rotation(r, axes), "t": translation(t)},
        product(rotation(pivot_turn), translation(pivot)),
    )
    local = product(*(parts[letter] for letter in steps))
    return local if local == IDENTITY else product(inverse(frame), local, frame)


def look_at(start: Numbers, target: Numbers, up: Numbers = (0.0, 1.0, 0.0)) -> Numbers:
    """It points minus z at the target."""
    z = normalized([a - b for a, b in zip(start[:3], target, strict=False)])
    x = normalized(cross(up, z)) if any(cross(up, z)) else (1.0, 0.0, 0.0)
    return affine([x, cross(z, x), z]) if any(z) else IDENTITY


def exploded(matrix: Numbers, steps: str, axes: str, part: str) -> float:
    """One of the numbers, from "tx" to "sz", that `composed` would make the matrix from."""
    names = [step + axis for step in "trs" for axis in "xyz"]
    for what, given, known in (("order", steps, ["srt"]), ("order", axes, AXIS_ORDERS), ("component", part, names)):
        if given.lower() not in known:
            raise Error(unknown(what, given, known))
    rows, axes = _rows(matrix), axes.lower()
    sign = -1.0 if dot(rows[0], cross(rows[1], rows[2])) < 0 else 1.0
    z = normalized(cross(rows[0], rows[1]))
    x = tuple(sign * each for each in normalized(rows[0]))
    turn = [x, cross(z, x), z]
    i, j, k = map("xyz".index, axes)
    hand = 1.0 if (j - i) % 3 == 1 else -1.0
    level = maths.length(turn[i][i], turn[i][j])
    angles = {j: maths.atan2(-hand * turn[i][k], level)}
    if level > 1e-12:
        angles |= {i: maths.atan2(hand * turn[j][k], turn[k][k]), k: maths.atan2(hand * turn[i][j], turn[i][i])}
    else:  # in gimbal lock the last angle is free
        angles |= {i: maths.atan2(-hand * turn[k][j], turn[j][j]), k: 0.0}
    numbers = [*matrix[12:15], angles[0], angles[1], angles[2], *map(dot, rows, turn)]
    return numbers[names.index(part.lower())]
