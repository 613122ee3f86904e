"""Gradient noise on the cubic lattice, after Perlin, with its exact derivatives."""

from vopgen import ir
from vopgen.ir import Value
from vopgen.library.noise.lattice import GRADIENT_SIZE, STRIDES, Sample, axis_key, dot, gradient

# The standard deviation of `perlin` in each number of dimensions.
DEVIATIONS = {
    1: GRADIENT_SIZE * 0.1409,
    2: GRADIENT_SIZE * 0.1765,
    3: GRADIENT_SIZE * 0.1914,
    4: GRADIENT_SIZE * 0.1957,
}


def fade(t: Value) -> Value:
    """6t^5 - 15t^4 + 10t^3."""
    return t * t * t * ir.fma(t, ir.fma(t, 6.0, -15.0), 10.0)


def fade_slope(t: Value) -> Value:
    hump = t * (t - 1.0)
    return hump * hump * 30.0


def blend(low: Sample, high: Sample, t: Value, axis: int) -> Sample:
    """Fade from one side of a cell to the other. The fade's own slope adds to the derivative along its axis."""
    blended = [ir.fma(b - a, fade(t), a) for a, b in zip(low, high, strict=True)]
    if len(blended) > 1:
        blended[1 + axis] = ir.fma(high[0] - low[0], fade_slope(t), blended[1 + axis])
    return blended


def perlin(position: Value, channel: int, slopes: bool, period: Value | None) -> Sample:
    """Each corner of the cell holds a random plane through zero. Blend them along x, then y, and so on."""
    place = ir.components(position)

    def across(axis: int, key: Value, offset: list[Value]) -> Sample:
        if axis < 0:
            slope = gradient(key, channel, len(place))
            return [dot(slope, offset), *(slope if slopes else ())]
        cell = ir.floor(place[axis])
        t = place[axis] - cell
        low = axis_key(cell, axis, period)
        high = low + STRIDES[axis] if period is None else axis_key(cell + 1.0, axis, period)
        return blend(
            across(axis - 1, key ^ low, [t, *offset]), across(axis - 1, key ^ high, [t - 1.0, *offset]), t, axis
        )

    return across(len(place) - 1, ir.lift(0), [])
