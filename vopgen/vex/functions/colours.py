"""Colour spaces. Hue runs from 0 to 1."""

from collections.abc import Callable

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import colours
from vopgen.vex.signatures import pure


def _of_three(convert: Callable[[Value], Value]) -> Callable[..., Value]:
    return lambda *given: convert(ir.vector(*[part for value in given for part in ir.components(value)][:3]))


pure(
    "vector hsvtorgb(vector hsv); vector hsvtorgb(float h, float s, float v)",
    "From hue, saturation and value. The hue wraps around.",
    _of_three(colours.hsv_to_rgb),
)
pure(
    "vector rgbtohsv(vector rgb); vector rgbtohsv(float r, float g, float b)",
    "To hue, saturation and value. A grey has hue 0.",
    _of_three(colours.rgb_to_hsv),
)
pure(
    "float luminance(vector rgb); float luminance(vector4 rgba); float luminance(float r, float g, float b)",
    "0.299 of red, 0.587 of green and 0.114 of blue.",
    _of_three(colours.luminance),
)
pure("vector rgbtoxyz(vector rgb)", "From linear sRGB to CIE XYZ.", colours.rgb_to_xyz)
pure("vector xyztorgb(vector xyz)", "From CIE XYZ to linear sRGB.", colours.xyz_to_rgb)
pure(
    "vector ctransform(text from_space, text to_space, vector colour)",
    "Between `cspace:rgb`, `cspace:hsv`, `cspace:hsl` and `cspace:XYZ`.",
    colours.change_space,
)
pure(
    "vector ctransform(text to_space, vector colour)",
    "The same from RGB.",
    lambda space, colour: colours.change_space("rgb", space, colour),
)
pure(
    "vector ocio_transform(text from_space, text to_space, vector colour);"
    "vector4 ocio_transform(text from_space, text to_space, vector4 colour)",
    "Between `sRGB` and `lin_rec709`, which is also `scene_linear`. No OpenColorIO configuration is read.",
    colours.change_managed_space,
)
pure(
    "vector blackbody(float kelvin, float luminance)",
    "A glowing body's colour in CIE XYZ, from 1,666 to 25,000 K.",
    colours.black_body,
)
