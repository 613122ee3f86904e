"""Looking up a picture, which is a flat volume. The centre of pixel (i, j) lies at u = (i + 0.5) / width, and so on."""

from collections.abc import Callable
from typing import Literal

from vopgen import ir
from vopgen.ir import Value
from vopgen.library.arithmetic import lerp
from vopgen.library.volumes import Grid

Wrap = Literal["repeat", "streak", "decal"]
Pixel = Callable[[Value], Value]  # the colour of the pixel of a number


def look_up(grid: Grid, pixel: Pixel, uv: Value, wraps: list[Wrap], border: Value, *, blends: bool) -> Value:
    """The colour at `uv`, blended from four pixels or else that of the one in which it lies."""
    width, height, _ = grid.resolution
    left, right, across = _pixels_around(uv[0], width, wraps[0], blends)
    low, high, up = _pixels_around(uv[1], height, wraps[1], blends)

    def row(number: Value) -> Value:
        return lerp(pixel(number * width + left), pixel(number * width + right), across)

    colour = lerp(row(low), row(high), up) if blends else pixel(low * width + left)
    for axis, wrap in enumerate(wraps):
        if wrap == "decal":
            colour = ir.select((uv[axis] >= 0.0) & (uv[axis] <= 1.0), colour, border)
    return colour


def _pixels_around(at: Value, count: Value, wrap: Wrap, blends: bool) -> tuple[Value, Value, Value]:
    """Two pixels on one axis, in range for any float at all, and the weight of the second."""
    at = at - ir.floor(at) if wrap == "repeat" else at
    place = ir.minimum(1.0, ir.maximum(0.0, at)) * ir.to_float(count)  # in this order, NaN becomes 0
    place = place - 0.5 if blends else place
    first, last = ir.to_int(ir.floor(place)), count - 1
    before, after = (last, 0) if wrap == "repeat" else (0, last)
    return (
        ir.select(first < 0, before, ir.minimum(first, last)),
        ir.select(first < last, first + 1, after),
        place - ir.floor(place),
    )
