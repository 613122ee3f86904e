"""Drawing points from weighted cells, such as triangles or voxels: independently, or evenly spaced.

Even points are dealt to the cells along a curve through space, and each cell is then halved until every point has a
part to itself. Nothing moves and nothing is searched, so they cost little more than independent ones.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vopgen import ir
from vopgen.algorithms.bounds import corners
from vopgen.algorithms.runs import count_below, owners_of, reduce, scattered
from vopgen.ir import Operand, Value
from vopgen.library import transcendental
from vopgen.library.arithmetic import clamp, distance, divide, dot, frac, lerp
from vopgen.library.random import seed_bits
from vopgen.library.trigonometry import cospi
from vopgen.program import Column, Scalar, Writable, copied, each, floor, least, read, scalar, scan, sort, take
from vopgen.types import Type

_PARTS = 0.99 * 2**30  # into which the weights are rounded, so that their sums are exact
_FEW = 64.0  # the mean below which a count is drawn exactly
_CUBIC_STEPS = (0.8191725, 0.6710436, 0.5497005)  # inverse powers of the root of x^4 = x + 1, which fill a cube evenly


@dataclass(frozen=True)
class Dice:
    """Inside a kernel, numbers that depend on nothing but a seed, a stream and an index."""

    seed: Scalar

    def bits(self, stream: int, at: Operand) -> Value:
        return _mixed(_mixed(ir.lift(at)) + _mixed(_mixed(seed_bits(self.seed + 0.0)) + stream + 1))

    def unit(self, stream: int, at: Operand) -> Value:
        """From 0 up to but not including 1."""
        return _as_unit(self.bits(stream, at))

    def shuffled(self, at: Value, count: Scalar) -> Value:
        """Each number below `count` for one `at`."""
        width = ir.maximum((ir.float_bits(ir.to_float(count)) >> 23) - 126, 2)
        mask = ir.shift_right_unsigned(-1, 32 - width)

        def step(number: Value) -> list[Value]:
            for turn in range(3):
                number = (number * 0x2C1B3C6D + self.bits(-1, turn)) & mask
                number ^= number >> (width + 1 >> 1)
            return [number]

        return ir.loop(step(at), lambda number: (number >= count) & (at < count), step)[0]

    def poisson(self, mean: Scalar) -> Scalar:
        """On the host, a count that varies as that of independent points would."""

        def count(_: Value) -> Value:
            small, chance = ir.minimum(mean, _FEW), self.unit(-2, 0)
            start = transcendental.exp(-small)

            def more(count: Value, odds: Value, total: Value) -> list[Value]:
                odds = odds * small / (count + 1.0)
                return [count + 1.0, odds, total + odds]

            exact = ir.loop([0.0, start, start], lambda _, odds, total: (total <= chance) & (odds > 1e-30), more)[0]
            normal = ir.sqrt(-2.0 * transcendental.log(1.0 - chance)) * cospi(2.0 * self.unit(-2, 1))
            rounded = normal * ir.sqrt(mean) + (normal * normal - 1.0) / 6.0 + 0.5
            return ir.select(mean < _FEW, exact - mean + 0.5, rounded)

        return floor(mean + read(each(1, count)))


@ir.function
def _mixed(key: Value) -> Value:
    for shift, factor in ((16, 0x7FEB352D), (15, -0x7B935975)):
        key = (key ^ ir.shift_right_unsigned(key, shift)) * factor
    return key ^ ir.shift_right_unsigned(key, 16)


def _as_unit(bits: Value) -> Value:
    return ir.to_float(ir.shift_right_unsigned(bits, 8)) * 2.0**-24


class WeightedCells(NamedTuple):
    weights: Column
    total: Scalar

    @staticmethod
    def weighing(count: Scalar, weight: Callable[[Value], Value]) -> "WeightedCells":
        """A weight that is negative or not finite counts as none."""
        weights = each(count, lambda at: ir.select((weight(at) > 0.0) & (weight(at) < 1e30), weight(at), 0.0))
        return WeightedCells(weights, read(reduce(weights, operator.add)))

    def starts(self, dice: Dice, order: Column | None = None) -> Column:
        """Where each one's parts begin, and the last ones end. Chance rounds them, so that no cell is too small."""
        weights = take(self.weights, order) if order else self.weights

        def parts(at: Value) -> Value:
            exact = divide(weights[at], self.total) * _PARTS
            return ir.to_int(exact) + ir.to_int(dice.unit(0, at) < frac(exact))

        return scan(each(weights.count, parts))[0]


class Draws(NamedTuple):
    """Point `i` is number `which[i]` of the `among[i]` in the cell `cells[i]`. An independent point is alone there."""

    cells: Column
    which: Column | None = None
    among: Column | None = None

    def place(self, at: Value) -> tuple[Value, Value]:
        return (self.which[at], self.among[at]) if self.which and self.among else (ir.lift(0), ir.lift(1))


def independent(cells: WeightedCells, count: Scalar, dice: Dice, *, is_shuffled: bool) -> Draws:
    starts = cells.starts(dice)
    width = (
        scalar(2**30 - 1) // (least(cells.weights.count, count) // 4 + 2) + 1
    )  # of the spans in which a search starts
    guide = each(scalar(2**30 - 1) // width + 2, lambda at: count_below(starts, at * width))

    def cell(at: Value) -> Value:
        end = starts[cells.weights.count]
        (bits,) = ir.loop(
            [dice.bits(1, at)], lambda bits: ((bits & 2**30 - 1) >= end) & (end > 0), lambda bits: [_mixed(bits + 1)]
        )
        span = (part := bits & 2**30 - 1) / width
        return count_below(starts, part, guide[span], guide[span + 1], or_equal=True) - 1

    drawn = each(count, cell)
    return Draws(drawn if is_shuffled else take(drawn, sort(drawn)))


def even(cells: WeightedCells, places: Column, count: Scalar, dice: Dice, *, is_shuffled: bool) -> Draws:
    """`places` has a position for each cell."""
    order = sort(each(places.count, lambda at: _along_curve(places[at], *corners(places))))
    starts = cells.starts(dice, order)

    def before(at: Value) -> Value:
        end = starts[order.count]
        share = ir.to_float(starts[at]) / ir.to_float(end) * ir.to_float(count) + dice.unit(1, 0)
        return ir.select(starts[at] < end, ir.minimum(ir.to_int(share), count), count)

    counts = _centred(each(order.count, lambda at: before(at + 1) - before(at)), take(places, order), starts, count)
    offsets, _ = scan(scattered(counts, order, order.count))
    owners = owners_of(offsets, count)

    def draw(at: Value) -> list[Value]:
        at = dice.shuffled(at, count) if is_shuffled else at
        first = offsets[owners[at]]
        return [owners[at], at - first, offsets[owners[at] + 1] - first]

    return Draws(*each(count, draw))


def _centred(counts: Column, places: Column, starts: Column, total: Scalar) -> Column:
    """Where a stretch of the curve has many cells to one point, that goes to the cell nearest to their middle."""
    moved = Writable(copied(counts))

    def move(at: Value) -> list[Value]:
        middle, half = starts[at] + (starts[at + 1] - starts[at] >> 1), starts[counts.count] / total >> 1
        first = count_below(starts, middle - half)
        cells = count_below(starts, middle + half, or_equal=True) - 1 - first

        def weight(i: Value) -> Value:
            return ir.to_float(starts[first + i + 1] - starts[first + i])

        def add(i: Value, moment: Value, mass: Value) -> list[Value]:
            return [moment + (places[first + i] - places[at]) * weight(i), mass + weight(i)]

        centre = places[at] + divide(*ir.repeat(cells, [ir.zero(Type.VECTOR), 0.0], add))

        def consider(i: Value, best: Value) -> list[Value]:
            is_nearer = distance(places[first + i], centre) < distance(places[best], centre)
            return [ir.select(is_nearer & (weight(i) > 0.0), first + i, best)]

        moved.add(ir.repeat(cells, [at], consider)[0], 1)
        moved.add(at, -1)
        return []

    each(counts.count, lambda at: ir.branch(ir.eq(counts[at], 1) & (counts.count > total * 2), lambda: move(at)))
    return moved.column


@ir.function
def _along_curve(position: Value, low: Value, high: Value) -> Value:
    """Where Hilbert's curve through a cube round some points reaches one, by Skilling's method."""
    size = ir.maximum(ir.maximum((high - low).x, (high - low).y), (high - low).z)
    axes = [clamp(ir.to_int(part), 0, 1023) for part in ir.components(divide(position - low, size) * 1024.0)]
    for level in range(9, 0, -1):
        for axis in range(3):
            is_set, lower = ir.ne(axes[axis] & 1 << level, 0), (1 << level) - 1
            swapped = ir.select(is_set, 0, (axes[0] ^ axes[axis]) & lower)
            axes[axis] ^= swapped
            axes[0] ^= ir.select(is_set, lower, swapped)
    key = ir.lift(0)
    for part in axes:
        for shift, mask in ((16, 0x30000FF), (8, 0x300F00F), (4, 0x30C30C3), (2, 0x9249249)):
            part = (part | part << shift) & mask
        key = key << 1 | part
    for shift in (1, 2, 4, 8, 16):  # from Gray's code
        key ^= key >> shift
    return key


def in_simplex(
    places: Sequence[Value], densities: Value, is_segment: Value, draws: Draws, at: Value, dice: Dice, jitter: Operand
) -> Value:
    """Inside a kernel, the s and t of a point a + s (b - a) + t (c - a). The density varies linearly between corners.

    `jitter` runs from 0, for the middle of the point's own part, to 1 for anywhere in it.
    """
    which, among = draws.place(at)
    edges = places[1] - places[0], places[2] - places[0]

    def squared(step: Value) -> Value:
        offset = edges[0] * step.x + edges[1] * step.y
        return dot(offset, offset)

    def halve(a: Value, b: Value, c: Value, which: Value, among: Value, key: Value) -> list[Value]:
        """A corner is its s, its t and the density there. The longest edge is cut."""
        ab, bc, ca = squared(b - a), squared(c - b), squared(a - c)
        by_one, by_two = (bc > ab) & (bc >= ca), ca > ab
        a, b, c = (ir.select(by_one, y, ir.select(by_two, z, x)) for x, y, z in ((a, b, c), (b, c, a), (c, a, b)))
        first = clamp(ir.to_int(ir.to_float(among) * (0.4 + 0.2 * _as_unit(key)) + _as_unit(key << 12)), 1, among - 1)
        cut = lerp(a, b, _on_slope(2.0 * a.z + c.z, 2.0 * b.z + c.z, ir.to_float(first) / ir.to_float(among)))
        is_first = which < first
        counts = ir.select(is_first, which, which - first), ir.select(is_first, first, among - first)
        return [
            ir.select(is_first, a, cut),
            ir.select(is_first, cut, b),
            c,
            *counts,
            _mixed(key + 1 + ir.to_int(is_first)),
        ]

    a, b, c = ir.vector(0.0, 0.0, densities.x), ir.vector(1.0, 0.0, densities.y), ir.vector(0.0, 1.0, densities.z)
    if draws.among:
        start = [a, b, c, which, ir.select(is_segment, 1, among), dice.bits(2, draws.cells[at])]
        a, b, c = ir.loop(start, lambda *now: now[4] > 1, halve)[:3]
    anywhere = _in_triangle(a, b, c, *(dice.unit(stream, at) for stream in (3, 4, 5)))
    freedom = lerp(jitter, 1.0, 0.55 / ir.to_float(among))  # or else a few points to a triangle would show the mesh
    inside = lerp((a + b + c) / 3.0, anywhere, freedom) if draws.among else anywhere
    along = (ir.to_float(which) + 0.5 + (dice.unit(3, at) - 0.5) * jitter) / ir.to_float(among)
    on_segment = ir.vector(_on_slope(densities.x, densities.y, along), 0.0)
    return ir.select(is_segment, on_segment, ir.vector(inside.x, inside.y))


def _in_triangle(a: Value, b: Value, c: Value, pick: Value, outward: Value, across: Value) -> Value:
    """A linear density is a sum of shares that each fall from one corner to nothing at the opposite edge."""
    pick *= a.z + b.z + c.z
    a, b, c = (
        ir.select(pick < a.z, x, ir.select(pick < a.z + b.z, y, z)) for x, y, z in ((a, b, c), (b, c, a), (c, a, b))
    )
    away = 0.5 - transcendental.sin(transcendental.asin(1.0 - 2.0 * outward) / 3.0)  # undoes 3 x^2 - 2 x^3
    return lerp(a, lerp(b, c, across), away)


@ir.function
def _on_slope(start: Value, end: Value, share: Value) -> Value:
    """The place in 0..1 that has a share of the mass before it, where the density runs straight from start to end."""
    start = ir.select(start + end > 0.0, start / (start + end), 0.5)
    return ir.minimum(divide(share, start + ir.sqrt(ir.maximum(start * start + share * (1.0 - 2.0 * start), 0.0))), 1.0)


def in_cube(draws: Draws, at: Value, dice: Dice, jitter: Operand) -> Value:
    """Inside a kernel, a place from 0 up to 1 on each axis."""
    anywhere = ir.vector(*(dice.unit(stream, at) for stream in (3, 4, 5)))
    if not draws.among:
        return anywhere
    which, among = draws.place(at)
    steps = (
        which * int(step * 2**32 - 2**32) + dice.bits(6 + axis, draws.cells[at])
        for axis, step in enumerate(_CUBIC_STEPS)
    )
    spacing = transcendental.cbrt(1.0 / ir.to_float(among))
    return frac(ir.vector(*map(_as_unit, steps)) + (anywhere - 0.5) * spacing * jitter)
