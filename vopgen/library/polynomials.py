"""Small pieces that the transcendental functions share."""

import functools
from collections.abc import Callable, Sequence
from fractions import Fraction

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.ir.ops import to_float32
from vopgen.types import Type

SIGN = -(2**31)
# Adding this to a float below 2**22 rounds it to a whole number, which then lies in the low bits of the sum.
ROUNDER = 1.5 * 2**23


def horner(x: Value, coefficients: Sequence[float]) -> Value:
    """A polynomial, from its constant term up."""
    total = ir.lift(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = ir.fma(total, x, coefficient)
    return total


def odd_series(x: Value, square: Value, coefficients: Sequence[float]) -> Value:
    """x, plus x cubed times a polynomial in its square."""
    return ir.fma(x * square, horner(square, coefficients), x)


def split(number: Fraction | float, count: int) -> list[float]:
    """Floats of falling size whose sum is the number, to `count` times their precision."""
    parts: list[float] = []
    for _ in range(count):
        parts.append(to_float32(float(Fraction(number) - sum(map(Fraction, parts)))))
    return parts


def flipped(x: Value, bits: Value) -> Value:
    """x, negated where the top one of `bits` is set. If those come from a NaN, x must be NaN too."""
    return ir.bits_to_float(ir.float_bits(x) ^ (bits & SIGN))


def as_float(operand: Operand) -> Value:
    """An int as a float. Floats and vectors pass through."""
    value = ir.lift(operand, Type.FLOAT)
    return value if value.type.shape else ir.to_float(value)


def componentwise(scalar: Callable[..., Value]) -> Callable[..., Value]:
    """Make a function of floats into a function of the generic code that also takes ints and vectors."""
    function = ir.function(scalar)

    @functools.wraps(scalar)
    def call(*operands: Operand) -> Value:
        return ir.per_component(function, *map(as_float, operands))

    return call
