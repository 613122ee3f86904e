"""Attribute Adjust Float, Integer and Color, and Attribute Fade."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, NUMBERS, assign, numbers_of, required
from vopgen.algorithms.bounds import corners
from vopgen.algorithms.primitives import places_of
from vopgen.algorithms.selection import select
from vopgen.errors import Lacking
from vopgen.ir import Value
from vopgen.ir.slots import Clock
from vopgen.library import colours, random
from vopgen.library.arithmetic import clamp, divide, dot, lerp, modulo
from vopgen.library.conversion import convert
from vopgen.program import Geometry, each, filled, now
from vopgen.sops.noise_parms import (
    BLEND,
    CLASSES,
    FALLING,
    NOISE,
    NOISE_EXAMPLE,
    OPERATIONS,
    blended,
    clamped,
    in_scope,
    noise_field,
    old_values,
)
from vopgen.tracing import (
    ANY_TYPE,
    Fixed,
    Float,
    Group,
    Int,
    Menu,
    Name,
    Parm,
    Parms,
    Ramp,
    Text,
    Toggle,
    Vector,
    optional,
    sop,
)
from vopgen.types import ATTRIBUTE_OWNERS, Owner, Type

Field = Callable[[Value], Value]
_FOR_COLORS = OPERATIONS | {
    "screen": lambda old, new: 1.0 - (1.0 - old) * (1.0 - new),
    "diff": lambda old, new: ir.absolute(old - new),
}
_COMMON: dict[str, Parm] = {
    "group": Group(),
    **BLEND,
    "class": CLASSES,
    "adjustvalue": Toggle(True),
    "valuetype": Menu("const rand noise attrib remapattrib cmap line radial bbox", without="cmap radial"),
    "adjustmentattrib": Text(),
    "randmethod": Menu("ppnum attrib"),
    "randattrib": Name("id"),
    "randomseed": Int(),
    **NOISE,
    "startpos": Vector(),
    "endpos": Vector((5.0, 0.0, 0.0)),
    "bounddir": Menu("x y z"),
    **optional("doboundmin", "boundmin", Float()),
    **optional("doboundmax", "boundmax", Float(1.0)),
    "remapattrib": Name("mask"),
    "remapattrib_range": Vector((0.0, 1.0)),
    "remapattrib_rangemode": Menu("clamp cycle"),
    "enable_postprocess": Toggle(),
    "dodefault": Fixed(False, lambda parms: parms.enable_postprocess),
}
_IDLE = "noiseexpression vex_cwdpath *_computerange cmap* srccolorspace uvattrib"
_IDLE += " t r s p scale scaletype default nvalues weight*"
_EXAMPLES: list[dict[str, object]] = [
    {
        "valuetype": "rand",
        "randmethod": 1,
        "randattrib": "mark",
        "enable_postprocess": 1,
        "doclampmin": 1,
        "clampminvalue": 0.6,
        "doclampmax": 1,
        "clampmaxvalue": 0.7,
    },
    {
        "valuetype": "remapattrib",
        "remapattrib": "heat",
        "remapattrib_range": [0, 0.5],
        "doblend": 1,
        "blendmode": 1,
        "blendattrib": "heat",
    },
    {"valuetype": "attrib", "adjustmentattrib": "heat"},
    {"valuetype": "bbox", "doboundmin": 1, "doboundmax": 1},
    {"valuetype": "line", "doblend": 1, "blendweight": 0.5},
    {"valuetype": "noise"} | NOISE_EXAMPLE,
    {"valuetype": "noise", "fractal": "none", "animated": 1},
]


def _shares(parms: Parms, geometry: Geometry, owner: Owner, type: Type = Type.FLOAT) -> Field:
    """The pattern, from 0 to 1. Only chance and noise differ between components."""
    kind = parms.valuetype
    if kind == "noise":
        return noise_field(parms, geometry, owner, type)
    if kind == "rand":
        parms.differs_in = "chance"
        ids = parms.randmethod == "attrib" and required(
            geometry, owner, parms.randattrib, (*KEYS, *NUMBERS), "randattrib"
        )
        return lambda at: random.seeded(ids[at] if ids else at, parms.randomseed, type)
    values = numbers_of(geometry, owner, parms.remapattrib) if kind == "remapattrib" else places_of(geometry, owner)
    if not values:
        parms.warn(f"parm remapattrib: there is no attribute {parms.remapattrib!r} of numbers, so it counts as 0")
        values = filled(geometry.count(owner), 0.0)

    def share(at: Value) -> Value:
        if kind == "remapattrib":
            low, high = ir.components(parms.remapattrib_range)
            place = divide(convert(values[at], Type.FLOAT) - low, high - low)
            return modulo(place, 1.0) if parms.remapattrib_rangemode == "cycle" else place
        if kind == "line":
            way = parms.endpos - parms.startpos
            return divide(dot(values[at] - parms.startpos, way), dot(way, way))
        axis, ends = "xyz".index(parms.bounddir), (parms.boundmin, parms.boundmax)
        low, high = (
            corner[axis] if end is None else end for corner, end in zip(corners(geometry.positions), ends, strict=True)
        )
        return divide(values[at][axis] - low, high - low)

    return lambda at: convert(clamp(share(at), 0.0, 1.0), type)


def _adjusted(parms: Parms, geometry: Geometry, type: Type, pattern: Callable[[Owner], Field]) -> Geometry:
    """`pattern` is for all but a constant and another attribute."""
    owner, name, held = parms["class"], parms.attrib, Type.FLOAT if type is Type.INT else type
    old, blend = old_values(geometry, owner, name, held), blended(parms, geometry, owner)
    is_changed = parms.adjustvalue and not (parms.operation == "init" and geometry.column(owner, name))
    other = is_changed and parms.valuetype == "attrib" and numbers_of(geometry, owner, parms.adjustmentattrib.strip())
    if other is None:
        raise Lacking(f"parm adjustmentattrib: there is no attribute {parms.adjustmentattrib!r} of numbers")
    field = pattern(owner) if is_changed and parms.valuetype not in ("const", "attrib") else None
    gain, offset = (
        f"adjustmentattrib{each}" for each in (("gain", "brightness") if type.shape else ("scale", "offset"))
    )

    def value(at: Value) -> Value:
        new = old(at)
        if is_changed:
            given = (
                convert(other[at], held) * parms[gain] + parms[offset]
                if other
                else field(at)
                if field
                else parms.singlevalue
            )
            new = blend(at, new, _FOR_COLORS.get(parms.operation, OPERATIONS["set"])(new, convert(given, held)))
        new = in_scope(parms.known("componentscope_rgb"), old(at), new) if type.shape else new
        new = clamped(parms, new) if parms.enable_postprocess else new
        return ir.to_int(ir.round_even(new)) if type is Type.INT else new

    return assign(geometry, owner, name, value, None if owner is Owner.DETAIL else select(geometry, parms.group, owner))


def _number_parms(name: str, kind: type[Float], most: float) -> dict[str, Parm]:
    return {
        **_COMMON,
        "attrib": Name(name),
        "operation": Menu(["init", *OPERATIONS], "set"),
        "rangemethod": Menu("minmax minplusrange midplusminusrange values", without="values"),
        **dict.fromkeys(("singlevalue", "minvalue", "midvalue"), kind(0)),
        **dict.fromkeys(("maxvalue", "rangevalue"), kind(most)),
        "distribinrange": Menu("uniform remap outlier", "remap", "outlier"),
        "remapramp": Ramp(),
        **optional("enablestepping", "stepsize", kind(1)),
        "adjustmentattribscale": Float(1.0),
        "adjustmentattriboffset": Float(),
        **optional("doclampmin", "clampminvalue", kind(0)),
        **optional("doclampmax", "clampmaxvalue", kind(1)),
    }


def _in_range(parms: Parms, geometry: Geometry, owner: Owner, *, is_whole: bool) -> Field:
    shares, method = _shares(parms, geometry, owner), parms.rangemethod

    def value(at: Value) -> Value:
        share = convert(parms.remapramp.at(shares(at)), Type.FLOAT) if parms.distribinrange == "remap" else shares(at)
        low = parms.midvalue - parms.rangevalue if method.startswith("mid") else parms.minvalue
        high = parms.maxvalue if method == "minmax" else low + parms.rangevalue * (1 + method.startswith("mid"))
        low, high = ir.to_float(low), ir.to_float(high)
        if parms.stepsize is None and not is_whole:
            return lerp(low, high, share)
        step = ir.lift(1.0) if parms.stepsize is None else ir.to_float(parms.stepsize)
        steps = ir.floor(divide(high - low, step) + 1e-4)
        return low + ir.minimum(ir.floor(share * (steps + 1.0)), steps) * step

    return value


_IDLE_FOR_NUMBERS = (
    f"{_IDLE} componentscope_cmap outlier* value? value?? valuetype?* values* xn__ *unit unitscale unitoffset"
)
_NUMBER_EXAMPLES = [
    *(each | {"maxvalue": 1000} for each in _EXAMPLES),
    {"valuetype": "rand", "rangemethod": 2, "enablestepping": 1, "stepsize": 2, "rangevalue": 4, "remapramp": FALLING},
]


@sop(
    "attribadjustfloat",
    inputs=1,
    parms=_number_parms("pscale", Float, 1.0) | {"unitsettings": Fixed("none")},
    ignored=_IDLE_FOR_NUMBERS,
    examples=_NUMBER_EXAMPLES,
    takes=ANY_TYPE,
)
def attribadjustfloat(parms: Parms, geometry: Geometry) -> Geometry:
    """Sets or changes a float by a constant, another attribute or a pattern. Chance and noise are not Houdini's."""
    return _adjusted(parms, geometry, Type.FLOAT, lambda owner: _in_range(parms, geometry, owner, is_whole=False))


@sop(
    "attribadjustinteger",
    inputs=1,
    parms=_number_parms("id", Int, 9),
    ignored=_IDLE_FOR_NUMBERS,
    examples=_NUMBER_EXAMPLES,
    takes=ANY_TYPE,
)
def attribadjustinteger(parms: Parms, geometry: Geometry) -> Geometry:
    """As Attribute Adjust Float, for an int of up to 16 million. A range includes both its ends."""
    return _adjusted(parms, geometry, Type.INT, lambda owner: _in_range(parms, geometry, owner, is_whole=True))


_RANDOM = {"rgb": ("randr", "randg", "randb"), "hsv": ("randhue", "randsat", "randval")}


@sop(
    "attribadjustcolor",
    inputs=1,
    parms={
        **_COMMON,
        "attrib": Name("Cd"),
        "blendspace": Fixed("rgb", lambda parms: parms.doblend),
        "componentscope_rgb": Int(7, help="a bit for each component"),
        "componentscope_adjustmentattrib": Fixed(111),
        "enable_preprocess": Toggle(),
        "deleteallcolorattribs": Toggle(),
        **optional("doinitvalue", "initvalue", Vector((1.0,) * 3, is_color=True)),
        "initvaluefrom": Fixed("const", lambda parms: parms.enable_preprocess and parms.doinitvalue),
        "operation": Menu("init set add sub mult overlay screen hardmix diff min max", "set", "overlay hardmix"),
        "rangemethod": Menu("minmax ramp values", "ramp", "values"),
        "singlevalue": Vector((1.0,) * 3, is_color=True),
        "randomcolormodel": Menu(list(_RANDOM)),
        **{name: Vector((0.0, 1.0)) for names in _RANDOM.values() for name in names},
        "randhue": Vector((-180.0, 180.0)),
        "colorramp": Ramp(({"position": 0, "value": [0, 0, 0]}, {"position": 1, "value": [1, 1, 1]})),
        "adjustmentattribgain": Float(1.0),
        "adjustmentattribbrightness": Float(),
        **dict.fromkeys(("dobasecolor", "enable_cc", "docomplement"), Fixed(False)),
        **optional("doclampmin", "clampminvalue", Vector()),
        **optional("doclampmax", "clampmaxvalue", Vector((1.0,) * 3)),
    },
    ignored=f"{_IDLE} componentscope_cmap componentscope_hsv *init*attrib componentscope_init* basecolor "
    "colorpalette color? color?? colorscheme* "
    "*angle? *dist? *hueshift* *sat sat* doval val valmode valattrib "
    "*brightness brightness* *contrast* dogain gain* *gamma* "
    "deleteallccattrib deleteblendattrib *typeinfo",
    examples=[
        *_EXAMPLES,
        {"valuetype": "rand", "rangemethod": "minmax"},
        {"enable_preprocess": 1, "doinitvalue": 1, "operation": "add", "attrib": "made"},
    ],
    takes=ANY_TYPE,
)
def attribadjustcolor(parms: Parms, geometry: Geometry) -> Geometry:
    """Sets or changes a colour by a constant, another attribute or a pattern. Chance and noise are not Houdini's."""
    if parms.enable_preprocess and parms.deleteallcolorattribs:
        geometry = geometry.without((owner, "Cd") for owner in ATTRIBUTE_OWNERS)
    if parms.enable_preprocess and parms.doinitvalue and not geometry.column(parms["class"], parms.attrib):
        geometry = assign(geometry, parms["class"], parms.attrib, lambda _: parms.initvalue)

    def pattern(owner: Owner) -> Field:
        if parms.rangemethod == "ramp":
            places = _shares(parms, geometry, owner)
            return lambda at: convert(parms.colorramp.at(places(at)), Type.VECTOR)
        shares, model = _shares(parms, geometry, owner, Type.VECTOR), parms.randomcolormodel

        def color(at: Value) -> Value:
            a, b, c = (lerp(parms[name].x, parms[name].y, shares(at)[part]) for part, name in enumerate(_RANDOM[model]))
            return ir.vector(a, b, c) if model == "rgb" else colours.hsv_to_rgb(ir.vector(modulo(a / 360.0, 1.0), b, c))

        return color

    return _adjusted(parms, geometry, Type.VECTOR, pattern)


@sop(
    "attribfade",
    inputs=(1, 3),
    parms={
        "group": Group(),
        "visualize": Toggle(),
        "fadeattrib": Name("fade"),
        "startattrib": Text("start"),
        "startremap": Vector((0.0, 1.0)),
        "durationattrib": Text("holdscale"),
        "fadeoffset": Float(),
        **dict.fromkeys(("fadein", "fadeout"), Float(2.0, 0.0)),
        "fadehold": Float(0.0, 0.0),
        "fadein_ramp": Ramp(),
        "fadeout_ramp": Ramp(FALLING),
    },
    examples=[
        {"fadeoffset": -10, "fadehold": 100},
        {"startattrib": "heat", "startremap": [0, -8], "durationattrib": "heat", "fadehold": 2, "fadein": 4},
    ],
    takes=ANY_TYPE,
)
def attribfade(parms: Parms, geometry: Geometry, starting: Geometry | None, holding: Geometry | None) -> Geometry:
    """Scales a float of each point as it fades in from its own start frame, holds, and fades out."""
    starts = numbers_of(starting or geometry, Owner.POINT, parms.startattrib.strip())
    holds = numbers_of(holding or geometry, Owner.POINT, parms.durationattrib.strip())
    old, frame = numbers_of(geometry, Owner.POINT, parms.fadeattrib), now(Clock.FRAME)

    def faded(at: Value) -> Value:
        start = parms.startremap.x + convert(starts[at], Type.FLOAT) * parms.startremap.y if starts else 0.0
        age = ir.lift(frame) - start - parms.fadeoffset
        late = age - parms.fadein - parms.fadehold * (convert(holds[at], Type.FLOAT) if holds else 1.0)
        rise = parms.fadein_ramp.at(ir.select(age >= parms.fadein, 1.0, divide(age, parms.fadein)))
        fall = parms.fadeout_ramp.at(ir.select(late >= parms.fadeout, 1.0, divide(late, parms.fadeout)))
        level = ir.select(late > 0.0, convert(fall, Type.FLOAT), convert(rise, Type.FLOAT))
        return level * convert(old[at], Type.FLOAT) if old else level

    values, within = each(geometry.count(), faded), select(geometry, parms.group, Owner.POINT)
    if parms.visualize:
        geometry = assign(geometry, Owner.POINT, "Cd", lambda at: convert(values[at], Type.VECTOR), within)
    return assign(geometry, Owner.POINT, parms.fadeattrib, values, within)
