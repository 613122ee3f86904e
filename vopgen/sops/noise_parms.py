"""What the SOPs that add noise or adjust attributes share: their parms, and the noise that those describe."""

import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import numbers_of
from vopgen.algorithms.primitives import places_of
from vopgen.errors import Lacking
from vopgen.geometry.schema import default_of
from vopgen.ir import Value
from vopgen.ir.slots import Clock
from vopgen.library import assumptions
from vopgen.library.arithmetic import clamp, divide, lerp, sqrt
from vopgen.library.conversion import convert
from vopgen.library.interpolation import bias, gain
from vopgen.library.noise import fractal, unified
from vopgen.program import Column, Geometry, now
from vopgen.tracing import Class, Fixed, Float, Menu, Name, Parm, Parms, Toggle, Vector, optional
from vopgen.types import Owner, Type

CLASSES = Class("point vertex primitive detail")
OPERATIONS: dict[str, Callable[[Value, Value], Value]] = {
    "set": lambda old, new: new,
    "add": operator.add,
    "sub": operator.sub,
    "mult": operator.mul,
    "min": ir.minimum,
    "max": ir.maximum,
}
_BASES = "value_fast sparse alligator perlin flow simplex worleyFA worleyFB mworleyFA mworleyFB cworleyFA cworleyFB"
_OTHER_BASES = "pperlin pflow perlin_cloud simplex_cloud fast_simplex_cloud"
DEVIATION = 0.105  # of Mountain's noise, as measured, whatever its fractal
FALLING = ({"position": 0, "value": 1}, {"position": 1, "value": 0})


def fractal_parms(
    kind: str, octaves: float, lacunarity: float = 2.01234, roughness: float = 0.5, basis: str = "simplex"
) -> dict[str, Parm]:
    return {
        "basis": Menu(f"{_BASES} {_OTHER_BASES}", basis, _OTHER_BASES),
        "elementsize": Float(1.0),
        "elementscale": Vector((1.0,) * 3),
        "fractal": Menu(list(unified.FRACTALS), kind),
        "oct": Float(octaves, 0.0, fractal.MOST_OCTAVES),
        "lac": Float(lacunarity),
        "rough": Float(roughness),
        "flowrot": Float(),
        **dict.fromkeys(("accuml", "accumg"), Toggle()),
    }


def older_warps(amount: float) -> dict[str, Parm]:
    warps = optional("dolwarp", "disp", Float(amount)) | optional("dogwarp", "gflow", Float(amount))
    return warps | {"dispfreq": Float(1.0), "offset": Vector()}


class _Detail(Menu):
    """The button beside a number that shows a parm for each component. A scene may save its icon's name for off."""

    def value(self, parts: object) -> str:
        return "on" if parts in ((1,), (1.0,), ("1",), ("on",)) else "off"


DETAIL = _Detail("off on")
NOISE: dict[str, Parm] = {
    **fractal_parms("fBm", 3.0),
    "locationattrib": Name("P"),
    "elementsizetype": DETAIL,
    "offset": Float(),
    "offsettype": DETAIL,
    "offsetv": Vector(),
    **optional("animated", "pulseduration", Float(1.0)),
    "disp": Float(),
    "dispesize": Float(1.0),
    "gflow": Float(),
    "usenoiseexpression": Fixed(False),
}
NOISE_EXAMPLE = {"basis": "flow", "disp": 0.2, "gflow": 0.1, "elementsizetype": 1, "offsettype": 1}
NOISE_EXAMPLE |= {"elementscale": 2, "offsetv": 1, "oct": 2}
BLEND: dict[str, Parm] = {
    "doblend": Toggle(),
    "blendmode": Menu("value attrib"),
    "blendweight": Float(1.0),
    "blendattrib": Name("mask"),
}


def blended(parms: Parms, geometry: Geometry, owner: Owner) -> Callable[[Value, Value, Value], Value]:
    """What goes from an element's old value towards its new one, as `BLEND` says."""
    if not parms.doblend:
        return lambda at, old, new: new
    if parms.blendmode == "value":
        return lambda at, old, new: lerp(old, new, parms.blendweight)
    weights = numbers_of(geometry, owner, parms.blendattrib)
    return lambda at, old, new: lerp(old, new, convert(weights[at], Type.FLOAT)) if weights else new


def locations(parms: Parms, geometry: Geometry, owner: Owner, parm: str) -> Column:
    name = parms[parm]
    column = places_of(geometry, owner) if name == "P" else numbers_of(geometry, owner, name)
    if not column:
        raise Lacking(f"parm {parm}: there is no attribute {name!r} of numbers")
    return column


def noise_at(parms: Parms, place: Value, time: Value | None, type: Type, folds: bool = False) -> Value:
    """From 0 to 1, at a place in elements. Adding octaves leaves its deviation about as it was."""
    parms.differs_in = "noise"
    place = place if time is None else ir.vector(*ir.components(place), time)
    flow = parms.flowrot if parms.basis == "flow" else ir.lift(0.0)
    basis = unified.Basis(parms.basis, type, flow, ir.lift(False), ir.zero(place.type))

    def warp(name: str, accumulates: str) -> unified.Warp:
        is_off = parms[name] is None or parms.is_zero(name)
        return unified.Warp(ir.lift(0.0) if is_off else parms[name], ir.lift(not is_off and parms[accumulates]))

    lattice, frequency = warp("disp", "accuml"), ir.lift(1.0)
    if not lattice.amount.is_constant:
        frequency = parms.dispfreq if parms.declared.parm("dispfreq") else divide(1.0, parms.dispesize)
    kind = parms.fractal
    octaves, lacunarity, roughness = (
        [ir.lift(1.0)] * 3 if kind == "none" else (ir.maximum(parms.oct, 1.0), parms.lac, parms.rough)
    )
    warps, mean = unified.Warps(lattice, frequency, warp("gflow", "accumg")), ir.lift(basis.mean)
    value, _ = unified.Fractal(kind, octaves, lacunarity, roughness).at(place, basis, warps, lambda x: x, mean)

    def add(i: Value, weight: Value, total: Value, squares: Value) -> list[Value]:
        share = weight * ir.minimum(octaves - ir.to_float(i), 1.0)
        return [weight * ir.absolute(roughness), total + share, squares + share * share]

    _, total, squares = ir.repeat(ir.to_int(ir.ceil(octaves)), [1.0, 0.0, 0.0], add)
    stretch = total / sqrt(squares) * (DEVIATION / assumptions.UNIFIED_DEVIATION if basis.mean == 0.5 else 1.0)
    value = clamp(mean + (value - mean) * stretch, 0.0, 1.0)
    return unified.folded(value, mean) if folds else value


def graded_noise(parms: Parms, place: Value, time: Value | None) -> Value:
    """A float of `noise_at` that is folded, biased, gained, complemented and clipped, as for terrain."""
    value = noise_at(parms, place, time, Type.FLOAT, parms.fold)
    for name, grade in (("bias", bias), ("gain", gain)):
        value = value if parms[name] is None else grade(value, parms[name])
    return clamp(1.0 - value if parms.complement else value, parms.clipmin, parms.clipmax)


def noise_field(parms: Parms, geometry: Geometry, owner: Owner, type: Type) -> Callable[[Value], Value]:
    """Each element's noise, as the parms of `NOISE` describe it."""
    places = locations(parms, geometry, owner, "locationattrib")
    seconds = now(Clock.TIME) / parms.pulseduration if parms.animated else None

    def noise(at: Value) -> Value:
        size = parms.elementsize * (parms.elementscale if parms.elementsizetype == "on" else 1.0)
        offset = parms.offset + (parms.offsetv if parms.offsettype == "on" else 0.0)
        place = divide(convert(places[at], Type.VECTOR) + offset, size)
        return noise_at(parms, place, None if seconds is None else seconds.lifted(), type)

    return noise


def old_values(geometry: Geometry, owner: Owner, name: str, type: Type) -> Callable[[Value], Value]:
    """An attribute's values as a type; or if there is none, its default."""
    column = numbers_of(geometry, owner, name)
    return lambda at: convert(column[at], type) if column else ir.constant(default_of(name, type), type)


def clamped(parms: Parms, value: Value, least: str = "clampminvalue", most: str = "clampmaxvalue") -> Value:
    for name, limit in ((least, ir.maximum), (most, ir.minimum)):
        value = value if parms[name] is None else limit(value, convert(parms[name], value.type))
    return value


def in_scope(scope: int, old: Value, new: Value) -> Value:
    """The components whose bits are set are the new ones."""
    return ir.make(old.type, [(new if scope >> at & 1 else old)[at] for at in range(old.type.size)])
