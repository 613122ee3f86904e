"""Curves through keys. Outside its range a curve holds its end values."""

from functools import partial

from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library import arrays, interpolation
from vopgen.library.conversion import convert
from vopgen.types import Type
from vopgen.vex.signatures import pure


def _even(basis: str, position: Value, *keys: Value) -> Value:
    return interpolation.spline(basis, position, arrays.literal(keys[0].type, keys))


def _placed(basis: str, position: Value, *pairs: Value) -> Value:
    if len(pairs) % 2:
        raise Error("each value needs a position after it")
    places = [convert(place, Type.FLOAT) for place in pairs[1::2]]
    values = [convert(value, pairs[0].type) for value in pairs[::2]]
    return _even(basis, _even("linearsolve", position, *places), *values)


pure(
    "F spline(text basis, float t, F key, F ...)",
    "Through keys spaced evenly over 0..1. The basis is `constant`, `linear`, `catmull-rom` or `linearsolve`.",
    _even,
)
pure("F spline(text basis, float t, F[] keys)", "The same through an array.", interpolation.spline)
pure("F lspline(float t, F key, F ...)", "`spline` with straight lines.", partial(_even, "linear"))
pure("F cspline(float t, F key, F ...)", "`spline` from the second key to the last but one.", partial(_even, "cubic"))
pure("F kspline(text basis, float t, F value, float position, ...)", "`spline` through keys with positions.", _placed)
pure("F lkspline(float t, F value, float position, ...)", "`kspline` with straight lines.", partial(_placed, "linear"))
