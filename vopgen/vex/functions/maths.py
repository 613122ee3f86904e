"""Arithmetic on numbers, and on vectors component by component."""

import functools
from collections.abc import Callable

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import arithmetic
from vopgen.vex.signatures import pure


def _folding(combine: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    """Combine several arguments, or the components of one."""
    return lambda *values: functools.reduce(combine, values if len(values) > 1 else ir.components(values[0]))


pure("N abs(N x)", "Without its sign.", ir.absolute)
pure("F floor(F x)", "Rounded down.", ir.floor)
pure("F ceil(F x)", "Rounded up.", ir.ceil)
pure("F frac(F x)", "`x - floor(x)`.", arithmetic.frac)
pure("N min(N a, N b, N ...); float min(F v)", "The least argument, or component of one.", _folding(ir.minimum))
pure("N max(N a, N b, N ...); float max(F v)", "The greatest argument, or component of one.", _folding(ir.maximum))
pure("N clamp(N value, N low, N high)", "Held between two bounds; the lower is tested first.", arithmetic.clamp)
pure("F lerp(F a, F b, float amount); V lerp(V a, V b, V amount)", "A blend, not clamped.", arithmetic.lerp)
pure("F fit(F value, F omin, F omax, F nmin, F nmax)", "From one range to another, clamped.", arithmetic.fit)
pure("F efit(F value, F omin, F omax, F nmin, F nmax)", "From one range to another, not clamped.", arithmetic.efit)
pure("F fit01(F value, F nmin, F nmax)", "`fit` from 0..1.", lambda x, a, b: arithmetic.fit(x, 0.0, 1.0, a, b))
pure("F fit10(F value, F nmin, F nmax)", "`fit` from 1..0.", lambda x, a, b: arithmetic.fit(x, 1.0, 0.0, a, b))
pure("F fit11(F value, F nmin, F nmax)", "`fit` from -1..1.", lambda x, a, b: arithmetic.fit(x, -1.0, 1.0, a, b))
pure("float length(F v)", "The length of a vector.", arithmetic.length)
pure("V normalize(V v)", "Scaled to length one. Zero stays zero.", arithmetic.normalize)
pure("float dot(V a, V b)", "The dot product.", arithmetic.dot)
pure("vector cross(vector a, vector b)", "The cross product.", arithmetic.cross)
pure("float distance(V a, V b)", "The distance between two points.", arithmetic.distance)
