"""Sums of octaves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.library import assumptions
from vopgen.library.arithmetic import clamp
from vopgen.library.exponentials import pow
from vopgen.library.noise import bases
from vopgen.types import Type

# Long before this, an octave's features are smaller than the gap between floats.
MOST_OCTAVES = 40


@dataclass(frozen=True)
class Turbulence:
    """How a noise type of the Turbulent Noise node uses its basis: each octave is `gain` times it, plus `bias`."""

    basis: str
    gain: float = 1.0
    bias: float = 0.0
    extra_octaves: int = 0

    def count(self, turbulence: Value) -> Value:
        return ir.minimum(turbulence, MOST_OCTAVES - self.extra_octaves) + self.extra_octaves


TURBULENCES = {
    "pnoise": Turbulence("perlin", bias=0.5),
    "onoise": Turbulence("original", extra_octaves=assumptions.OCTAVES_BEYOND_TURBULENCE),
    "snoise": Turbulence("sparse", extra_octaves=assumptions.OCTAVES_BEYOND_TURBULENCE),
    "anoise": Turbulence("alligator", extra_octaves=assumptions.OCTAVES_BEYOND_TURBULENCE),
    "xnoise": Turbulence("simplex", gain=0.5),
    "correctnoise": Turbulence("perlin", gain=0.5),
}


def placed(position: Value, frequency: Value, offset: Value) -> Value:
    """Where a noise node samples."""
    return position * frequency - offset if assumptions.NOISE_OFFSET_SIGN < 0 else position * frequency + offset


def summed(
    count: Value, roughness: Value, weight: float, types: Sequence[Type], octave: Callable[[Value], Sequence[Value]]
) -> list[Value]:
    """The sums of `octave(scale)`, as the scale doubles from 1 and the weight is multiplied by the roughness."""

    def step(_: Value, scale: Value, weight: Value, *sums: Value) -> list[Value]:
        terms = zip(octave(scale.named("scale")), sums, strict=True)
        return [scale * 2.0, weight.named("weight") * roughness, *(ir.fma(term, weight, each) for term, each in terms)]

    return ir.repeat(count, [1.0, weight, *map(ir.zero, types)], step)[2:]


def attenuated(value: Value, attenuation: Value) -> Value:
    """The size of a value raised to a power, with its sign."""

    def raised(x: Value) -> Value:
        size = pow(ir.absolute(x), attenuation)
        return ir.select(x < 0.0, -size, ir.select(ir.eq(x, 0.0), 0.0, size))

    return ir.branch(ir.eq(attenuation, 1.0), lambda: [value], lambda: [ir.per_component(raised, value)])[0]


def amplified(value: Value, amplitude: Operand, attenuation: Value) -> Value:
    if assumptions.AMPLITUDE_FOLLOWS_ATTENUATION:
        return attenuated(value, attenuation) * amplitude
    return attenuated(value * amplitude, attenuation)


def turbulence(kind: Turbulence, position: Value, turb: Value, roughness: Value, *period: Value, type: Type) -> Value:
    """Octaves of a noise type, before any attenuation."""

    def octave(scale: Value) -> list[Value]:
        value = bases.octave(position * scale, *(each * scale for each in period), basis=kind.basis, type=type)
        return [value + kind.bias if kind.bias else value]

    return summed(kind.count(turb), roughness, kind.gain, [type], octave)[0]


def brownian(basis: str, position: Value, octaves: Value, roughness: Value, type: Type) -> Value:
    """Octaves of noise around zero. There is always one."""
    return turbulence(Turbulence(basis), position, ir.maximum(octaves, 1), roughness, type=type)


def dampened(position: Value, octaves: Value, roughness: Value, type: Type) -> Value:
    """`brownian` of Perlin noise, in which each octave is weaker where the last was low."""

    def step(_: Value, place: Value, weight: Value, total: Value) -> list[Value]:
        value = bases.octave(place, basis="perlin", type=type)
        damping = bases.in_unit_range(value) * (roughness * assumptions.DAMPENING_GAIN)
        return [place * 2.0, weight * damping, ir.fma(value, weight, total)]

    return ir.repeat(clamp(octaves, 1, MOST_OCTAVES), [position, ir.spread(1.0, type), ir.zero(type)], step)[2]


def brownian_flow(
    position: Value, octaves: Value, roughness: Value, flow: Value, rate: Value, advection: Value, *, type: Type
) -> Value:
    """`brownian` of flow noise. Each octave flows `rate` times as fast as the last, and is carried along by it."""

    def step(_: Value, place: Value, flow: Value, weight: Value, total: Value) -> list[Value]:
        def carried() -> list[Value]:
            drift = bases.flowing(place, flow, type=Type.VECTOR if place.type.shape else Type.FLOAT)
            parts = [*ir.components(drift), ir.lift(0.0)][: place.type.size]
            return [place - ir.vector(*parts) * advection]

        total = ir.fma(bases.flowing(place, flow, type=type), weight, total)
        (moved,) = ir.branch(ir.eq(advection, 0.0), lambda: [place], carried)
        return [moved * 2.0, flow * rate, weight * roughness, total]

    return ir.repeat(clamp(octaves, 1, MOST_OCTAVES), [position, flow, 1.0, ir.zero(type)], step)[3]
