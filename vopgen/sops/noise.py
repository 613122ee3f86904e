"""SOPs that add noise. It has Houdini's range and feature size, and another pattern."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.normals import normals_of, with_fresh_normals
from vopgen.algorithms.runs import count_below
from vopgen.algorithms.selection import select
from vopgen.ir import Operand, Value
from vopgen.ir.slots import Clock
from vopgen.library import distributions
from vopgen.library.arithmetic import clamp, divide, lerp, normalize
from vopgen.library.conversion import convert
from vopgen.library.exponentials import pow
from vopgen.library.interpolation import bias, gain
from vopgen.library.noise import fractal
from vopgen.patterns import matches, matching
from vopgen.program import Column, Geometry, each, now
from vopgen.sops.noise_parms import (
    BLEND,
    CLASSES,
    DETAIL,
    DEVIATION,
    FALLING,
    NOISE,
    NOISE_EXAMPLE,
    OPERATIONS,
    blended,
    clamped,
    fractal_parms,
    graded_noise,
    in_scope,
    locations,
    noise_at,
    noise_field,
    old_values,
    older_warps,
)
from vopgen.tracing import (
    ANY_TYPE,
    Class,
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
    group_parms,
    optional,
    sop,
)
from vopgen.types import Owner, Type

_STEPS = 64  # in which a ramp is taken as a distribution


def _older_place(parms: Parms, position: Value) -> Value:
    return divide(position - parms.offset, parms.elementscale * parms.elementsize)


def _targets(geometry: Geometry, owner: Owner, pattern: str, type: Type) -> dict[str, Type]:
    """The floats and vectors that fit a pattern, and the new attributes that it names."""
    types = {name: geometry.type_of(owner, name) for name in matching(pattern, geometry.names(owner))}
    new = [word for word in pattern.replace(",", " ").split() if word.isidentifier() and matches(pattern, word)]
    types = dict.fromkeys(new, type) | types
    return {name: each for name, each in types.items() if each in (Type.FLOAT, Type.VECTOR)}


def _ranges(name: str, default: float, each_default: float) -> dict[str, Parm]:
    return {name: Float(default), f"{name}v": Float(default), f"{name}type": DETAIL} | {
        f"{name}scalev": Vector((each_default,) * 3)
    }


def _spread(parms: Parms, noise: Value, is_vector: bool) -> Value:
    def level(name: str) -> Value:
        value: Value = parms[f"{name}v" if is_vector else name]
        if not is_vector or noise.type is Type.FLOAT or parms[f"{name}type"] == "off":
            return value
        return value + parms[f"{name}scalev"] if name == "rangemin" else value * parms[f"{name}scalev"]  # type: ignore[no-any-return]

    kind = parms.noiserange
    if kind == "custom":
        return lerp(level("rangemin"), level("rangemax"), noise)
    if kind == "minplusrange":
        return level("rangemin") + level("rangevalue") * noise
    if kind == "midplusminusrange":
        return level("midvalue") + level("rangevalue") * (noise * 2.0 - 1.0)
    return level("amplitude") * (noise if kind == "positive" else -noise if kind == "negative" else noise - 0.5)


_RANGES = {"amplitude": (1.0, 1.0), "rangemin": (0.0, 0.0), "rangemax": (1.0, 1.0), "midvalue": (0.0, 1.0)}
_RANGES |= {"rangevalue": (1.0, 1.0)}
_DETAILED = (
    {f"{name}type": 1 for name in _RANGES}
    | {f"{name}scalev": 2 + n for n, name in enumerate(_RANGES)}
    | {"midvaluev": 1}
)
_PLAIN = {"fractal": "none", "basis": "value_fast"}


@sop(
    "attribnoise::2.0",
    inputs=1,
    parms={
        "group": Group(),
        **BLEND,
        "attribtype": Menu("float vec", "vec"),
        "attribs": Text("Cd"),
        "componentscope": Int(7, help="a bit for each component"),
        "class": CLASSES,
        **optional("displace", "displaceattrib", Name("N")),
        "operation": Menu(list(OPERATIONS), "add"),
        "noiserange": Menu("positive zcentered custom negative minplusrange midplusminusrange"),
        **{name: parm for stem, defaults in _RANGES.items() for name, parm in _ranges(stem, *defaults).items()},
        **optional("enableremap", "remapramp", Ramp()),
        **NOISE,
        **fractal_parms("hmfT", 8.0, roughness=0.4),
        **optional("dobias", "bias", Float(0.5, 0.0, 1.0)),
        **optional("dogain", "gain", Float(0.5, 0.0, 1.0)),
        **optional("dogamma", "gamma", Float(2.2)),
        **dict.fromkeys(("docontrast", "dofold", "docomplement"), Fixed(False)),
        **optional("doclampmin", "clampminvalue", Float()),
        **optional("doclampmax", "clampmaxvalue", Float(1.0)),
        "normalize": Toggle(),
        "updatenmls": Toggle(True),
    },
    ignored="outputraw noiseexpression vex_cwdpath contrast distort stretch dodroop droop* *worley* "
    "num_visualizers vis_*",
    examples=[
        _PLAIN | {"attribs": "P", "displace": 1, "doblend": 1, "blendweight": 0.5, "doclampmin": 1, "doclampmax": 1},
        _PLAIN | {"noiserange": "midplusminusrange", "doblend": 1, "blendmode": 1, "blendattrib": "heat"} | _DETAILED,
        _PLAIN | {"noiserange": "custom", "dobias": 1, "bias": 0.3, "dogain": 1, "gain": 0.3, "dogamma": 1} | _DETAILED,
        _PLAIN | {"attribtype": "float", "attribs": "heat", "enableremap": 1, "remapramp": FALLING},
        *(_PLAIN | {"attribtype": "float", "noiserange": kind} for kind in ("custom", "midplusminusrange")),
        _PLAIN | {"animated": 1, "componentscope": 3} | _DETAILED,
        {"attribtype": "float"} | NOISE_EXAMPLE,
    ],
    takes=ANY_TYPE,
)
def attribnoise(parms: Parms, geometry: Geometry) -> Geometry:
    """Sets or changes floats and vectors by noise, perhaps along a direction. It is also Mountain since Houdini 19.

    The noise has another pattern than Houdini's, and always lies within its range.
    """
    owner, is_vector = parms["class"], parms.attribtype == "vec"
    type, along = Type.VECTOR if is_vector else Type.FLOAT, parms.displaceattrib if is_vector else None
    ways = along and (
        normals_of(geometry, owner) if along == "N" else locations(parms, geometry, owner, "displaceattrib")
    )
    field, blend = noise_field(parms, geometry, owner, Type.FLOAT if ways else type), blended(parms, geometry, owner)

    def graded(value: Value) -> Value:
        for name, grade in (("bias", bias), ("gain", gain), ("gamma", lambda x, by: pow(x, divide(1.0, by)))):
            value = value if parms[name] is None else grade(value, parms[name])
        return convert(parms.remapramp.at(value), Type.FLOAT) if parms.remapramp else value

    def changed(name: str, type: Type) -> Callable[[Value], Value]:
        old = old_values(geometry, owner, name, type)

        def value(at: Value) -> Value:
            noise = _spread(parms, ir.per_component(graded, field(at)), is_vector)
            noise = convert(noise * convert(ways[at], Type.VECTOR) if ways else noise, type)
            new = clamped(parms, blend(at, old(at), OPERATIONS[parms.operation](old(at), noise)))
            if type is Type.FLOAT or not is_vector:
                return new
            new = in_scope(parms.known("componentscope"), old(at), new)
            return normalize(new) if parms.normalize else new

        return value

    result, within = geometry, None if owner is Owner.DETAIL else select(geometry, parms.group, owner)
    for name, held in (targets := _targets(geometry, owner, parms.attribs, type)).items():
        result = assign(result, owner, name, changed(name, held), within)
    return with_fresh_normals(result) if "P" in targets and "N" not in targets and parms.updatenmls else result


def _as_distributed(parms: Parms) -> Callable[[Value], Value]:
    """What takes noise to numbers from 0 to 1 that are as common as the ramp is high."""

    def below(count: Value) -> Value:
        def add(i: Value, total: Value) -> list[Value]:
            height = convert(parms.pdf.at((ir.to_float(i) + 0.5) / _STEPS), Type.FLOAT)
            return [total + ir.maximum(height, 1e-6)]

        return ir.repeat(count, [0.0], add)[0]

    sums = each(_STEPS + 1, below)

    def remapped(noise: Value) -> Value:
        wanted = distributions.erfc((0.5 - noise) / (DEVIATION * 2**0.5)) * 0.5 * sums[_STEPS]
        step = clamp(count_below(sums, wanted) - 1, 0, _STEPS - 1)
        return (ir.to_float(step) + divide(wanted - sums[step], sums[step + 1] - sums[step])) / _STEPS

    return remapped


@sop(
    "attribnoise",
    inputs=1,
    parms={
        **group_parms(),
        "class": Class(default="point"),
        "mode": Menu("add mult"),
        "signature": Menu("dim1 dim3", "dim3"),
        "locattrib": Name("P"),
        "attribs": Text("Cd"),
        **optional("animated", "pulseduration", Float(1.0)),
        "centernoise": Toggle(),
        **dict.fromkeys(("amp1", "outmax1"), Float(1.0)),
        **dict.fromkeys(("amp3", "outmax3"), Vector((1.0,) * 3)),
        "outmin1": Float(-1.0),
        "outmin3": Vector((-1.0,) * 3),
        **optional("remap", "pdf", Ramp(({"position": 0, "value": 1}, {"position": 1, "value": 1}))),
        **fractal_parms("fBm", 3.0),
        **older_warps(0.0),
        **optional("clampmin", "minval", Float()),
        **optional("clampmax", "maxval", Float(1.0)),
    },
    ignored="tperiod speriod",
    examples=[
        {"basis": "flow", "dolwarp": 1, "disp": 0.2, "dogwarp": 1, "gflow": 0.1, "oct": 2, "signature": "dim1"},
        _PLAIN | {"remap": 1, "pdf": FALLING, "clampmin": 1, "clampmax": 1},
        _PLAIN | {"animated": 1},
    ],
    takes=ANY_TYPE,
)
def old_attribnoise(parms: Parms, geometry: Geometry) -> Geometry:
    """Attribute Noise before Houdini 18.5. The noise has another pattern than Houdini's."""
    owner, size = parms["class"], parms.signature[-1]
    type, places = Type.VECTOR if size == "3" else Type.FLOAT, locations(parms, geometry, owner, "locattrib")
    seconds = now(Clock.TIME) / parms.pulseduration if parms.animated else None
    remapped = parms.pdf and _as_distributed(parms)

    def level(name: str) -> Operand:
        return parms[f"{name}3" if size == "3" and parms.is_given(f"{name}3") else f"{name}1"]  # type: ignore[no-any-return]

    def noise(at: Value) -> Value:
        place = _older_place(parms, convert(places[at], Type.VECTOR))
        value = noise_at(parms, place, None if seconds is None else seconds.lifted(), type)
        if remapped:
            return lerp(level("outmin"), level("outmax"), ir.per_component(remapped, value))
        return (value - 0.5 * parms.centernoise) * level("amp")  # type: ignore[no-any-return]

    def changed(name: str, type: Type) -> Callable[[Value], Value]:
        old, operation = old_values(geometry, owner, name, type), OPERATIONS[parms.mode]
        return lambda at: clamped(parms, operation(old(at), convert(noise(at), type)), "minval", "maxval")

    result, within = geometry, None if owner is Owner.DETAIL else select(geometry, parms.group, owner)
    for name, held in _targets(geometry, owner, parms.attribs, type).items():
        result = assign(result, owner, name, changed(name, held), within)
    return result


def _raised(geometry: Geometry, height: Callable[[Value], Value], within: Column | None) -> Geometry:
    normals, positions = normals_of(geometry, Owner.POINT), geometry.positions
    return assign(geometry, Owner.POINT, "P", lambda at: positions[at] + normals[at] * height(positions[at]), within)


@sop(
    "mountain::2.0",
    inputs=1,
    parms={
        "group": Group(),
        "centernoise": Toggle(True),
        "height": Float(1.0),
        "pulselength": Float(1.0),
        "time": Float(),
        **fractal_parms("hmfT", 8.0, 1.841),
        **older_warps(0.1),
        "accuml": Toggle(True),
        **dict.fromkeys(("fold", "complement"), Toggle()),
        **optional("dogain", "gain", Float(0.5, 0.0, 1.0)),
        **optional("dobias", "bias", Float(0.5, 0.0, 1.0)),
        "clipmin": Float(),
        "clipmax": Float(1.0),
        "updatenmls": Toggle(True, formerly=False),
    },
    examples=[
        {"basis": "flow", "time": 0.3, "dolwarp": 1, "dogwarp": 1, "oct": 2},
        _PLAIN | {"dogain": 1, "gain": 0.3, "dobias": 1, "bias": 0.3},
    ],
    takes=ANY_TYPE,
)
def mountain(parms: Parms, geometry: Geometry) -> Geometry:
    """Moves points along their normals by noise, which has another pattern than Houdini's."""

    def height(position: Value) -> Value:
        time = None if parms.is_zero("time") else divide(parms.time, parms.pulselength)
        value = graded_noise(parms, _older_place(parms, position), time)
        return (value - 0.5 * parms.centernoise) * parms.height  # type: ignore[no-any-return]

    result = _raised(geometry, height, select(geometry, parms.group, Owner.POINT))
    return with_fresh_normals(result) if parms.updatenmls else result


@sop(
    "mountain",
    inputs=1,
    parms={
        "vex_group": Group(),
        "frac_depth": Int(3, 0, fractal.MOST_OCTAVES),
        "rough": Float(0.6),
        "height": Float(1.0),
        "freq": Vector((1.0,) * 3),
        "offset": Vector(),
        "ntype": Menu("perlin sparse alligator"),
        "do_color": Fixed(False),
    },
    ignored="vex_* clr_*",
    takes=ANY_TYPE,
)
def old_mountain(parms: Parms, geometry: Geometry) -> Geometry:
    """Mountain before Houdini 16. The noise has another pattern than Houdini's."""
    parms.differs_in = "noise"
    kind = fractal.TURBULENCES[{"perlin": "onoise", "sparse": "snoise", "alligator": "anoise"}[parms.ntype]]

    def height(position: Value) -> Value:
        place = fractal.placed(position, parms.freq, parms.offset)
        return fractal.turbulence(kind, place, parms.frac_depth, parms.rough, type=Type.FLOAT) * parms.height  # type: ignore[no-any-return]

    return _raised(geometry, height, select(geometry, parms.vex_group, Owner.POINT))
