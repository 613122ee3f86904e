"""Colour spaces and corrections. Hue runs from 0 to 1."""

from vopgen import ir
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp, divide, dot, frac


@ir.function
def hsv_to_rgb(hsv: Value) -> Value:
    """The hue wraps around."""
    sector = (frac(hsv.x) * 6.0).named("sector")
    lacking = ir.vector(
        2.0 - ir.absolute(sector - 3.0), ir.absolute(sector - 2.0) - 1.0, ir.absolute(sector - 4.0) - 1.0
    )
    return (1.0 - clamp(lacking, 0.0, 1.0) * hsv.y) * hsv.z


@ir.function
def rgb_to_hsv(rgb: Value) -> Value:
    """A grey has hue 0."""
    red, green, blue = ir.components(rgb)
    value = ir.maximum(ir.maximum(red, green), blue).named("value")
    chroma = (value - ir.minimum(ir.minimum(red, green), blue)).named("chroma")
    is_red, is_green = ir.eq(red, value), ir.eq(green, value)
    lean = ir.select(is_red, green - blue, ir.select(is_green, blue - red, red - green)) / chroma
    sector = lean + ir.select(is_red, ir.select(lean < 0.0, 6.0, 0.0), ir.select(is_green, 2.0, 4.0))
    return ir.vector(ir.select(chroma > 0.0, sector / 6.0, 0.0), divide(chroma, value), value)


def luminance(rgb: Value) -> Value:
    return dot(rgb, ir.vector(0.299, 0.587, 0.114))
