"""Attribute Randomize."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, assign, required
from vopgen.algorithms.selection import select
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library import arrays, directions, distributions, random
from vopgen.library.arithmetic import clamp, divide, lerp, normalize, radians
from vopgen.library.conversion import convert
from vopgen.program import Geometry
from vopgen.sops.noise_parms import OPERATIONS, old_values
from vopgen.tracing import (
    ANY_TYPE,
    Class,
    Count,
    Fixed,
    Float,
    Int,
    Menu,
    Name,
    Parms,
    Ramp,
    Text,
    Toggle,
    Vector,
    group_parms,
    optional,
    sop,
)
from vopgen.tracing.fragments import Feed
from vopgen.types import FLOATING_BY_SHAPE, Owner, Type

_DISTRIBUTIONS = "constant bernoulli uniform uniformdiscrete uniformorient uniformball"
_DISTRIBUTIONS += " normal exponential lognormal cauchy ramp discrete"
_FOURS = {"constvalue": 0, "valuea": 0, "valueb": 1, "min": 0, "max": 1, "mindiscrete": 0, "maxdiscrete": 9}
_FOURS |= {"stepsize": 1, "median": 0, "onesidedmedian": 1, "stddev": 1}
_NUMBERS = (Type.FLOAT, Type.VECTOR2, Type.VECTOR, Type.VECTOR4)


def _four(number: float) -> Vector:
    return Vector((float(number),) * 4)


@sop(
    "attribrandomize",
    inputs=1,
    parms={
        **group_parms(),
        "class": Class(default="point"),
        "name": Name("Cd"),
        "operation": Menu("set add min max mult"),
        "scale": Float(1.0),
        "distribution": Menu(_DISTRIBUTIONS, "uniform"),
        "dimensions": Int(3, 1, 4),
        "allsame": Toggle(),
        **{name: _four(number) for name, number in _FOURS.items()},
        "probvalueb": Float(0.5),
        "onesidedstddev": _four(0.2),
        "medianattrib": Text(),
        **optional("usefit0to", "fit0to", Float()),
        **optional("usefit1to", "fit1to", Float(1.0)),
        "ramp": Ramp(),
        **optional("useminlimit", "minlimit", _four(-100)),
        **optional("useonesidedmin", "onesidedmin", _four(0.1)),
        **optional("usemaxlimit", "maxlimit", _four(100)),
        **optional("useconeangle", "coneangle", Float(30.0)),
        **optional("usepowerbias", "powerbias", Float()),
        "direction": Vector((1.0, 0.0, 0.0, 0.0)),
        "directionattrib": Text(),
        "valuetype": Menu("float string"),
        "values": Count(4, 0),
        "strvalue#": Text(),
        "value#": Float(),
        "weight#": Float(1.0, 0.0),
        "normalize": Toggle(),
        "visualize": Fixed(False),
        **optional("usefractionattrib", "fractionattrib", Name("fraction")),
        "seed": Float(help="by default, one of the node's own"),
        **optional("useseedattrib", "seedattrib", Name("id")),
    },
    ignored="nvisualizepts",
    examples=[
        {"seed": 1, "useseedattrib": 1, "seedattrib": "mark"},
        {"distribution": "discrete", "name": "made", "value0": 1, "strvalue0": "a", "weight0": 3},
        {"distribution": "normal", "useminlimit": 1, "minlimit": -1, "usemaxlimit": 1, "maxlimit": 1},
        {
            "distribution": "lognormal",
            "useonesidedmin": 1,
            "onesidedmin": 0.9,
            "usefractionattrib": 1,
            "fractionattrib": "rest",
        },
        {"distribution": "uniformorient", "useconeangle": 1},
        {"distribution": "uniformorient", "usepowerbias": 1, "powerbias": 2},
        {"distribution": "ramp", "usefit0to": 1, "fit0to": 2, "usefit1to": 1, "fit1to": 3},
    ],
    takes=ANY_TYPE,
)
def attribrandomize(parms: Parms, geometry: Geometry) -> Geometry:
    """Sets or changes an attribute by numbers from a distribution. They are not Houdini's numbers."""
    owner, name, kind = parms["class"], parms.name, parms.distribution
    within = None if owner is Owner.DETAIL else select(geometry, parms.group, owner)
    uniform = _uniform(parms, geometry, owner)
    if kind == "discrete" and parms.valuetype == "string":
        texts = [parms[f"strvalue{n}"] for n in parms.values] or [""]
        return assign(
            geometry,
            owner,
            name,
            lambda at: arrays.pick(list(map(ir.text, texts)), _drawn(parms, uniform(at).x)),
            within,
        )
    size = 1 if kind == "discrete" else parms.known("dimensions")
    type = FLOATING_BY_SHAPE[(size,) * (size > 1)]
    held = geometry.type_of(owner, name)
    stored = held if held in (*_NUMBERS, Type.INT) and (size == 1 or held.size >= size) else type
    old = old_values(geometry, owner, name, Type.FLOAT if stored is Type.INT else stored)

    def given(parm: str) -> Callable[[Value], Value] | None:
        return required(geometry, owner, text, _NUMBERS, parm).__getitem__ if (text := parms[parm].strip()) else None

    def value(at: Value) -> Value:
        u = uniform(at)
        if kind in ("uniformorient", "uniformball"):
            centre = own(at) if (own := given("directionattrib")) else parms.direction
            new = _direction(parms, ir.components(u), convert(centre, type))
        else:
            middle = (
                convert(own(at), Type.VECTOR4)
                if kind in ("normal", "exponential", "lognormal", "cauchy") and (own := given("medianattrib"))
                else None
            )
            parts = [
                _component(parms, u[0 if size > 1 and parms.allsame else part], part, middle) for part in range(size)
            ]
            new = ir.vector(*parts)
        new = (normalize(new) if size > 1 and parms.normalize else new) * parms.scale
        was = old(at)
        news = ir.components(new) * (was.type.size if size == 1 else 1)
        parts = [OPERATIONS[parms.operation](a, b) for a, b in zip(ir.components(was), news, strict=False)]
        return convert(ir.vector(*parts, *ir.components(was)[len(parts) :]), stored)

    return assign(geometry, owner, name, value, within)


def _uniform(parms: Parms, geometry: Geometry, owner: Owner) -> Callable[[Value], Value]:
    """Four numbers from 0 to 1 for each element."""
    if parms.fractionattrib:
        fractions = required(geometry, owner, parms.fractionattrib, _NUMBERS, "fractionattrib")
        return lambda at: clamp(convert(fractions[at], Type.VECTOR4), 0.0, 1.0 - 2.0**-24)
    parms.differs_in = None if parms.distribution == "constant" else "chance"
    seed = parms.seed if parms.is_given("seed") else parms.scalar(Feed("identity", "draws", Type.INT))
    ids = parms.seedattrib and required(geometry, owner, parms.seedattrib, (*KEYS, *_NUMBERS), "seedattrib")
    return lambda at: random.seeded(ids[at] if ids else at, seed.lifted(), Type.VECTOR4)


def _drawn(parms: Parms, u: Value) -> Value:
    return distributions.weighted(arrays.literal(Type.FLOAT, [parms[f"weight{n}"] for n in parms.values]), u)


def _component(parms: Parms, u: Value, part: int, middle: Value | None) -> Value:
    kind = parms.distribution

    def of(name: str, otherwise: float = 0.0) -> Value:
        return ir.lift(otherwise) if parms[name] is None else parms[name][part]

    if kind == "constant":
        return of("constvalue")
    if kind == "bernoulli":
        return ir.select(u < parms.probvalueb, of("valueb"), of("valuea"))
    if kind == "uniform":
        return lerp(of("min"), of("max"), u)
    if kind == "uniformdiscrete":
        steps = ir.floor(divide(of("maxdiscrete") - of("mindiscrete"), of("stepsize")) + 1e-4)
        return of("mindiscrete") + ir.floor(u * (ir.maximum(steps, 0.0) + 1.0)) * of("stepsize")
    if kind == "ramp":
        low, high = (
            otherwise if parms[name] is None else parms[name] for name, otherwise in (("fit0to", 0.0), ("fit1to", 1.0))
        )
        return lerp(low, high, convert(parms.ramp.at(u), Type.FLOAT))
    if kind == "discrete":
        return arrays.pick([parms[f"value{n}"] for n in parms.values] or [ir.lift(0.0)], _drawn(parms, u))
    is_one_sided = kind in ("exponential", "lognormal")
    median = of("onesidedmedian" if is_one_sided else "median") if middle is None else middle[part]
    if kind == "exponential":
        return distributions.exponential(u, median / 0.6931472, None if parms.maxlimit is None else of("maxlimit"))
    least = "onesidedmin" if is_one_sided else "minlimit"
    limits = [of(least, 1e-30 if is_one_sided else -1e30), of("maxlimit", 1e30)]
    limits *= parms[least] is not None or parms.maxlimit is not None
    if kind == "lognormal":
        return distributions.lognormal_by_median(u, median, of("onesidedstddev"), *limits)
    if kind == "normal":
        return distributions.normal(u, median, of("stddev"), *limits)
    return median + distributions.cauchy(u, of("stddev"), *(limit - median for limit in limits))


def _direction(parms: Parms, u: list[Value], centre: Value) -> Value:
    size, is_solid = centre.type.size, parms.distribution == "uniformball"
    if size == 1:
        return u[0] * 2.0 - 1.0 if is_solid else ir.select(u[0] < 0.5, -1.0, 1.0)
    if parms.powerbias is not None and (is_solid or parms.coneangle is not None):
        raise Error("parm usepowerbias: a bias is supported only for directions, and without a cone")
    share = ir.vector(*u[: size - (not is_solid)])
    if parms.powerbias is not None:
        return directions.on_hemisphere(centre, parms.powerbias, share)
    if parms.coneangle is None:
        return directions.in_ball(share) if is_solid else directions.direction(share)
    angle = radians(parms.coneangle) * (0.5 if size == 4 and not is_solid else 1.0)
    return (directions.in_sector if is_solid else directions.in_cone)(centre, angle, share)
