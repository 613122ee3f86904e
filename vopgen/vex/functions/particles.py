"""What imported POP networks need beyond Houdini's own functions."""

from vopgen import ir
from vopgen.ir import Value
from vopgen.library.noise import bases, curl, fractal
from vopgen.types import Type
from vopgen.vex.signatures import pure


def _swirl(place: Value, turb: Value, roughness: Value, attenuation: Value) -> Value:
    potential = curl.Potential(fractal.TURBULENCES["xnoise"], Type.VECTOR, turb, roughness, attenuation)
    even = ir.constant(1, Type.VECTOR)
    return ir.branch(
        ir.eq(attenuation, 1.0),
        lambda: [potential.plain_curl(place, even)],
        lambda: [bases.curl_of(*potential.slopes(place, even))],
    )[0]


pure(
    "vector swirlnoise(vector4 pos, int turb, float rough, float atten)",
    "Not one of Houdini's: the curl of simplex turbulence, which is the noise of imported POP forces and winds.",
    _swirl,
)
