"""Exponentials, logarithms, powers and the hyperbolic functions. The coefficients are minimax fits."""

import math
from fractions import Fraction

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.library import assumptions, series64
from vopgen.library.polynomials import (
    ROUNDER,
    as_float,
    componentwise,
    flipped,
    fraction_bits,
    horner,
    odd_series,
    split,
)

_EXP = (0.49999994, 0.16666521, 0.041668266, 0.008368676, 0.0013820743)
_EXP2 = (0.6931472, 0.24022648, 0.055503596, 0.009618499, 0.001339097, 0.0001532931)
_EXP2_TAIL = (0.24022648, 0.055503596, 0.0096185, 0.0013390976, 0.00015328944)
_LOG = (-0.4999999, 0.33333948, -0.2500178, 0.19962141, -0.16570207, 0.1491722, -0.14308624, 0.08737377)
_ATANH = (0.96179825, 0.5767564, 0.43090573)
_SINH = (0.16666667, 0.008333311, 0.00019842635, 2.783925e-06)
_TANH = (-0.33333284, 0.13331486, -0.053743172, 0.020649709, -0.005716203)

_LN2 = Fraction("0.693147180559945309417232121458176568075500134360255")
_LOG10_OF_2 = Fraction("0.301029995663981195213738894724493026768189881462109")
_MULTIPLIED_OUT = 4  # whole exponents from 0 to this


def _within(x: Value, bound: float) -> Value:
    return ir.minimum(ir.maximum(x, -bound), bound)


def _most_doublings() -> float:
    return ir.by_precision(245.0, 2000.0)


def _exp2_tail() -> tuple[float, ...]:
    return ir.by_precision(_EXP2_TAIL, series64.EXP2)


def _scaled(x: Value, shifted: Value) -> Value:
    """x times two to the whole number in a sum with ROUNDER. Two factors reach both denormals and infinity."""
    biased = ir.float_bits(shifted) + ir.by_precision(254, 2046)
    half = biased >> 1
    return x * ir.bits_to_float(half << fraction_bits()) * ir.bits_to_float((biased - half) << fraction_bits())


def _exp_parts(x: Value) -> tuple[Value, Value]:
    x, ln2 = _within(x, ir.by_precision(170.0, 1300.0)), split(_LN2, 2)
    shifted = ir.fma(x, 1 / math.log(2), ROUNDER)
    rest = ir.fma(shifted - ROUNDER, -ln2[1], ir.fma(shifted - ROUNDER, -ln2[0], x))
    return horner(rest, (1.0, 1.0, *ir.by_precision(_EXP, series64.EXP))), shifted


@componentwise
def exp(x: Value) -> Value:
    return _scaled(*_exp_parts(x))


@componentwise
def exp2(x: Value) -> Value:
    x = _within(x, _most_doublings())
    shifted = x + ROUNDER
    return _scaled(
        horner(x - (shifted - ROUNDER), (1.0, *ir.by_precision(_EXP2, (float(_LN2), *series64.EXP2)))), shifted
    )


def _log_parts(x: Value) -> tuple[Value, Value]:
    """The whole e and the small f for which a positive, finite x is 2**e * (1 + f)."""
    denormal, digits, root_half = x < 2.0 ** ir.by_precision(-126, -1022), fraction_bits(), ir.float_bits(0.5**0.5)
    bits = ir.float_bits(ir.select(denormal, x * 2.0**digits, x)) - root_half
    exponent = ir.to_float(bits >> digits) - ir.select(denormal, float(digits), 0.0)
    return exponent, ir.bits_to_float((bits & 2**digits - 1) + root_half) - 1.0


def log_edges(x: Value, result: Value) -> Value:
    outside = 0.0 if assumptions.LOG_OF_ZERO_OR_LESS_IS_ZERO else ir.select(x < 0.0, math.nan, -math.inf)
    return ir.select(x <= 0.0, outside, ir.select(x < math.inf, result, x))


def _log_near_one(f: Value) -> Value:
    if ir.bits() == 32:
        return ir.fma(f * f, horner(f, _LOG), f)
    s, half_square = f / (f + 2.0), f * f * 0.5
    return f - ir.fma(-s, ir.fma(s * s * 2.0, horner(s * s, series64.ATANH), half_square), half_square)


@componentwise
def log(x: Value) -> Value:
    """The natural logarithm, or 0 for x of 0 or less."""
    exponent, f = _log_parts(x)
    return log_edges(x, ir.fma(exponent, float(_LN2), _log_near_one(f)))


@componentwise
def log2(x: Value) -> Value:
    """The logarithm to base 2, or 0 for x of 0 or less."""
    exponent, f = _log_parts(x)
    return log_edges(x, ir.fma(_log_near_one(f), 1 / math.log(2), exponent))


def _long_log2(x: Value) -> tuple[Value, Value]:
    """The logarithm to base 2 as the sum of two floats, from the series in s = f / (2 + f)."""
    exponent, f = _log_parts(x)
    inverse = 1.0 / (f + 2.0)
    s = f * inverse
    s_error = ir.fma(-s, f, ir.fma(s, -2.0, f)) * inverse
    square = s * s
    slope, slope_error = split(2 / _LN2, 2)
    head = ir.fma(s, slope, exponent)
    tail = ir.fma(s_error, ir.fma(square, slope, slope), ir.fma(s, slope, exponent - head))
    if ir.bits() == 32:
        tail = ir.fma(s, ir.fma(square, horner(square, _ATANH), slope_error), tail)
    else:  # exponents go further, so the term in s cubed needs a pair too
        cube, (third, third_error) = square * s, split(2 / _LN2 / 3, 2)
        cube_error = ir.fma(ir.fma(s, s, -square), s, ir.fma(square, s, -cube))
        before, head = head, ir.fma(cube, third, head)
        tail += ir.fma(cube, third, before - head) + ir.fma(cube_error, third, s * slope_error)
        higher = ir.fma(square, horner(square, series64.ATANH_TAIL), ir.fma(s * s_error, slope, third_error))
        tail = ir.fma(cube, higher, tail)
    high = head + tail
    return high, tail - (high - head)


@componentwise
def log10(x: Value) -> Value:
    """The logarithm to base 10, or 0 for x of 0 or less. A power of ten gives a whole number."""
    high, low = _long_log2(x)
    factor, factor_error = split(_LOG10_OF_2, 2)
    return log_edges(x, ir.fma(high, factor, ir.fma(high, factor_error, low * factor)))


def rounded_exponent(base: Value, exponent: Value) -> Value:
    """The exponent that `pow` uses: for a negative base, the nearest whole number, and the greater on a tie."""
    below = ir.floor(exponent)
    return ir.select(base < 0.0, ir.select(exponent - below >= 0.5, below + 1.0, below), exponent)


@ir.function
def any_power(base: Value, exponent: Value) -> Value:
    """Two to the exponent times the logarithm, carried in pairs of floats."""
    y = _within(rounded_exponent(base, exponent), 2.0 ** ir.by_precision(40, 80))
    high, low = _long_log2(ir.absolute(base))
    product = _within(y * high, _most_doublings())
    shifted = product + ROUNDER
    rest = product - (shifted - ROUNDER)
    rest_error = _within(ir.fma(y, low, ir.fma(y, high, -product)), 0.5)
    ln2 = float(_LN2)
    head = ir.fma(rest, ln2, 1.0)
    tail = ir.fma(rest * rest, horner(rest, _exp2_tail()), ir.fma(rest, ln2, 1.0 - head))
    return signed_power(base, y, _scaled(head + ir.fma(rest_error * ln2, head + tail, tail), shifted))


def signed_power(base: Value, y: Value, result: Value) -> Value:
    """A power, given what it would be if the base were positive and finite."""

    def otherwise() -> list[Value]:
        size = ir.absolute(base)
        extreme = ir.select(y > 0.0, size, ir.select(y < 0.0, 1.0 / size, y + 1.0))
        unsigned = ir.select((size > 0.0) & (size < math.inf), result, extreme)
        is_odd = ir.eq(ir.fma(ir.floor(y * 0.5), -2.0, y), 1.0)
        return [ir.select(is_odd, flipped(unsigned, ir.float_bits(base)), unsigned)]

    return ir.branch((base > 0.0) & (base < math.inf), lambda: [result], otherwise)[0]


def _power(base: Value, exponent: Value) -> Value:
    def multiplied() -> list[Value]:
        square = base * base
        result = ir.lift(1.0)
        for whole, product in enumerate((base, square, square * base, square * square), start=1):
            result = ir.select(ir.eq(exponent, whole), product, result)
        return [result]

    is_small = ir.eq(exponent, ir.minimum(ir.absolute(ir.floor(exponent)), _MULTIPLIED_OUT))
    return ir.branch(is_small, multiplied, lambda: [any_power(base, exponent)])[0]


_varying_power = ir.function(_power)


def pow(base: Operand, exponent: Operand) -> Value:
    """A power. With a negative base the exponent is first rounded to a whole number."""
    return ir.per_component(
        lambda x, y: _power(x, y) if y.is_constant else _varying_power(x, y), as_float(base), as_float(exponent)
    )


@componentwise
def cbrt(x: Value) -> Value:
    """The cube root, of either sign."""
    size = ir.absolute(x)
    guess = exp2(log2(size) * (1 / 3))
    square = guess * guess
    ratio = size / square
    ratio_error = ir.fma(-ratio, ir.fma(guess, guess, -square), ir.fma(-ratio, square, size)) / square
    root = ir.fma(ratio - guess + ratio_error, 1 / 3, guess)
    return ir.select((size > 0.0) & (size < math.inf), flipped(root, ir.float_bits(x)), x)


def _half_exp(x: Value) -> Value:
    """Halved before it can overflow."""
    fraction, shifted = _exp_parts(x)
    return _scaled(fraction, shifted - 1.0)


@componentwise
def sinh(x: Value) -> Value:
    size = ir.absolute(x)
    half = _half_exp(size)
    series = ir.by_precision(_SINH, series64.SINH)
    return flipped(ir.select(size < 1.0, odd_series(size, size * size, series), half - 0.25 / half), ir.float_bits(x))


@componentwise
def cosh(x: Value) -> Value:
    half = _half_exp(ir.absolute(x))
    return half + 0.25 / half


@componentwise
def tanh(x: Value) -> Value:
    size = ir.absolute(x)
    far = 1.0 - 2.0 / (exp(size + size) + 1.0)
    series = ir.by_precision(_TANH, series64.TANH)
    return flipped(ir.select(size < 0.625, odd_series(size, size * size, series), far), ir.float_bits(x))
