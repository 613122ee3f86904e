"""Houdini's arithmetic where it is more than an operator, and the basic measures of vectors."""

import functools
import math
import operator

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.ir.ops import float64_bits
from vopgen.library import assumptions
from vopgen.library.conversion import convert
from vopgen.types import FLOATING_BY_SHAPE, Type


def total(terms: list[Value]) -> Value:
    """The sum, from left to right."""
    return functools.reduce(operator.add, terms)


def divide(a: Operand, b: Operand) -> Value:
    """Component by component. Ints go toward zero, and anything over zero is zero."""
    b = ir.lift(b, a.type if isinstance(a, Value) else None)
    if b.type is Type.INT or not assumptions.DIVISION_BY_ZERO_GIVES_ZERO:
        return a / b
    if b.type.shape:
        return ir.per_component(divide, a, b)
    return a / b if _is_never_zero(b) else ir.select(ir.eq(b, 0.0), 0.0, a / b)


def is_guarded_quotient(value: Value) -> bool:
    """Whether it is a quotient by a float, or 0 where that is 0."""
    if value.op != "select" or [each.op for each in value.args] != ["equal", "constant", "divide"]:
        return False
    test, otherwise, quotient = value.args
    (divisor, zero), top = test.args, quotient.args[0]
    is_by_float = divisor.type is Type.FLOAT and divisor is quotient.args[1] and top.type is value.type
    return is_by_float and zero.literal == 0 and not any(map(float64_bits, otherwise.attr))


def _is_never_zero(x: Value) -> bool:
    """Whether a divisor has been kept from zero in one of the usual ways."""
    if x.op not in ("max", "add"):
        return False
    pairs = x.args, x.args[::-1]
    return any((a.literal or 0) > 0 and (x.op == "max" or _is_never_negative(b)) for a, b in pairs)


def _is_never_negative(x: Value, depth: int = 4) -> bool:
    if x.op == "add":
        return depth > 0 and all(_is_never_negative(each, depth - 1) for each in x.args)
    name = x.attr.name if x.op == "call" else x.op
    return name in ("abs", "sqrt", "length") or (name in ("multiply", "dot") and x.args[0] is x.args[1])


def modulo(a: Operand, b: Operand) -> Value:
    """What is left after dividing, with the sign of the divisor. Anything modulo zero is zero."""

    def scalar(x: Value, y: Value) -> Value:
        if x.type is Type.FLOAT:
            left = ir.fma(-ir.trunc(x / y), y, x)
            is_opposed = ir.ne(left, 0) & ((left < 0) ^ (y < 0))
        elif y.literal in (2, 4, 8, 16, 32):  # a larger one may be a grid's row, for passes/runs.py to find
            return x & y - 1
        else:
            left, most = x - x / y * y, 2 ** (ir.bits() - 1) - 1
            is_opposed = (left < ir.select(y < 0, ~most, 0)) | (left > ir.select(y < 0, 0, most))
        return ir.select(ir.eq(y, 0), 0, ir.select(is_opposed, left + y, left))

    return ir.per_component(scalar, a, b)


def multiply(a: Value, b: Value) -> Value:
    """Row vectors and matrices multiply as such; everything else goes component by component."""
    if not (a.type.shape and b.type.is_matrix):
        return a * b
    if a.type.is_matrix:
        wider = max(a.type, b.type, key=lambda type: type.size)
        a, b = convert(a, wider), convert(b, wider)
        return b if _is_identity(a) else a if _is_identity(b) else _matrix_product(a, b)
    side = max(a.type.size, b.type.shape[0])
    padding = (0.0, 0.0, 0.0, assumptions.W_OF_A_TRANSFORMED_VECTOR)[a.type.size : side]
    row = ir.vector(*ir.components(a), *padding)
    return convert(_matrix_product(row, convert(b, FLOATING_BY_SHAPE[side, side])), a.type)


def _is_identity(matrix: Value) -> bool:
    return bool(matrix.literal == tuple(float(at % (matrix.type.shape[0] + 1) == 0) for at in range(matrix.type.size)))


@ir.function
def _matrix_product(a: Value, b: Value) -> Value:
    """The rows of a, each times the matrix b."""
    side = b.type.shape[0]
    cells = [divmod(cell, side) for cell in range(a.type.size)]
    return ir.make(a.type, [total([a[row * side + k] * b[k * side + col] for k in range(side)]) for row, col in cells])


def clamp(value: Operand, low: Operand, high: Operand) -> Value:
    """The lower bound is tested first, so it wins in a reversed range. NaN stays NaN."""

    def scalar(x: Value, a: Value, b: Value) -> Value:
        is_in_order = a.is_constant and b.is_constant and a.literal <= b.literal
        return ir.minimum(ir.maximum(x, a), b) if is_in_order else ir.select(x < a, a, ir.minimum(x, b))

    return ir.per_component(scalar, value, low, high)


def lerp(a: Operand, b: Operand, amount: Value) -> Value:
    """Not clamped."""
    return a + (b - ir.lift(a, Type.FLOAT)) * amount


def _remap(value: Value, low: Value, high: Value, start: Value, stop: Value) -> Value:
    width = high - low
    return ir.select(ir.absolute(width) <= 1e-8, (start + stop) * 0.5, lerp(start, stop, (value - low) / width))


def efit(value: Operand, low: Operand, high: Operand, start: Operand, stop: Operand) -> Value:
    """Map low..high to start..stop, and carry on beyond. An empty source range gives the middle of the new one."""
    return ir.per_component(_remap, value, low, high, start, stop)


def fit(value: Operand, low: Operand, high: Operand, start: Operand, stop: Operand) -> Value:
    """`efit` of the value clamped to the source range, which may be reversed."""

    def scalar(x: Value, a: Value, b: Value, c: Value, d: Value) -> Value:
        return _remap(ir.minimum(ir.maximum(x, ir.minimum(a, b)), ir.maximum(a, b)), a, b, c, d)

    return ir.per_component(scalar, value, low, high, start, stop)


@ir.function
def dot(a: Value, b: Value) -> Value:
    return total(ir.components(a * b))


@ir.function
def length(vector: Value) -> Value:
    return ir.sqrt(dot(vector, vector))


@ir.function
def normalize(vector: Value) -> Value:
    """A vector of length one, or zero for one too short to measure."""
    size = length(vector).named("size")
    return ir.select(ir.eq(size, 0.0), 0.0, vector / size) if assumptions.NORMALIZED_ZERO_IS_ZERO else vector / size


@ir.function
def cross(a: Value, b: Value) -> Value:
    return ir.vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


def distance(a: Value, b: Value) -> Value:
    return length(a - b)


def frac(x: Value) -> Value:
    """x - floor(x), so never negative."""
    return x - ir.floor(x)


def sign(x: Value) -> Value:
    """-1, 0 or 1. NaN gives 0."""

    def scalar(part: Value) -> Value:
        return convert(ir.to_int(part > 0) - ir.to_int(part < 0), part.type)

    return ir.per_component(scalar, x)


def rint(x: Value) -> Value:
    """The nearest whole number; a tie goes up."""
    return ir.per_component(lambda part: ir.floor(part) + ir.to_float(frac(part) >= 0.5), x)


def sqrt(x: Value) -> Value:
    """Zero for a negative number."""
    return ir.sqrt(ir.maximum(x, 0.0))


def radians(degrees: Value) -> Value:
    return degrees * (math.pi / 180)


def degrees(radians: Value) -> Value:
    return radians * (180 / math.pi)


def mean(terms: list[Value]) -> Value:
    return total(terms) / len(terms)


def is_nan(x: Value) -> Value:
    """Whether any component is NaN."""
    return ir.ne(x, x)


def is_finite(x: Value) -> Value:
    """Whether every component is."""
    return ir.eq(x - x, 0.0)


def relative_to_box(position: Value, low: Value, high: Value) -> Value:
    """0 at a box's low corner and 1 at its high one."""

    def on_axis(offset: Value, size: Value) -> Value:
        return ir.select(size > 0.0, offset / size, assumptions.RELBBOX_OF_A_FLAT_AXIS)

    return ir.per_component(on_axis, position - low, high - low)
