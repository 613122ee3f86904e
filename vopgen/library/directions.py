"""Turning uniform numbers from 0 to 1 into directions and points, spread evenly over circles and spheres."""

import math

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.library.arithmetic import clamp, divide, dot, normalize
from vopgen.library.exponentials import cbrt, pow
from vopgen.library.polynomials import horner
from vopgen.library.trigonometry import asin, cos, sin, sincos


def _root(x: Value) -> Value:
    return ir.sqrt(ir.maximum(x, 0.0))


def _leading(u: Value, count: int) -> Value:
    return ir.vector(*ir.components(u)[:count])


def on_circle(u: Value) -> Value:
    sine, cosine = sincos(u * math.tau)
    return ir.vector(cosine, sine)


def _on_cap(turn: Value, drop: Value) -> Value:
    """A direction whose x is `drop` below 1."""
    return ir.vector(1.0 - drop, *ir.components(on_circle(turn) * _root(drop * (2.0 - drop))))


def direction(u: Value) -> Value:
    """A unit vector with one more component than `u`."""
    if u.type.size == 1:
        return on_circle(u)
    if u.type.size == 2:
        return _on_cap(u.y, u.x * 2.0)
    return ir.vector(*ir.components(on_circle(u.y) * _root(1.0 - u.x)), *ir.components(on_circle(u.z) * _root(u.x)))


def _turned(vector: Value, centre: Value) -> Value:
    """A vector, reflected so that the x axis goes to the direction of `centre`. Zero leaves it as it is."""
    centre = normalize(centre)
    sign = ir.select(centre.x < 0.0, -1.0, 1.0)
    mirror = ir.vector(centre.x + sign, *ir.components(centre)[1:])
    reflected = (mirror * (dot(mirror, vector) * 2.0 / dot(mirror, mirror)) - vector) * sign
    return ir.select(ir.eq(centre, 0.0), vector, reflected)


def _segment(x: Value) -> Value:
    """x - sin(x), without the cancellation near zero."""
    return ir.select(x < 0.5, x * x * x * horner(x * x, (1 / 6, -1 / 120, 1 / 5040, -1 / 362880)), x - sin(x))


def _segment_inverse(area: Value) -> Value:
    """By Newton's method, for angles up to a whole turn."""
    near = clamp(ir.minimum(area, math.tau - area), 0.0, math.pi)

    def improve(_: Value, x: Value) -> list[Value]:
        half = sin(x * 0.5)
        return [x - divide(_segment(x) - near, half * half * 2.0)]

    (x,) = ir.repeat(4, [cbrt(near * 6.0)], improve)
    return ir.select(area > math.pi, math.tau - x, x)


def in_cone(centre: Value, angle: Value, u: Value) -> Value:
    """A unit vector within an angle of `centre`, which has one more component than `u`."""
    angle = ir.minimum(ir.absolute(angle), math.pi)
    if u.type.size == 1:
        sine, cosine = sincos((u * 2.0 - 1.0) * angle)
        axis = ir.select(ir.eq(centre, 0.0), ir.vector(1.0, 0.0), normalize(centre))
        return axis * cosine + ir.vector(-axis.y, axis.x) * sine
    if u.type.size == 2:
        half = sin(angle * 0.5)
        return _turned(_on_cap(u.y, u.x * half * half * 2.0), centre)
    away = _segment_inverse(u.x * _segment(angle * 2.0)) * 0.5
    return _turned(ir.vector(cos(away), *ir.components(direction(ir.vector(u.y, u.z)) * sin(away))), centre)


def on_hemisphere(centre: Value, bias: Value, u: Value) -> Value:
    """A bias above zero draws directions toward the centre, and one down to -1 toward the horizon."""
    return _turned(_on_cap(u.x, 1.0 - pow(1.0 - u.y, 1.0 / ir.maximum(bias + 1.0, 1e-30))), centre)


def _radius(u: Value, inner: Operand) -> Value:
    """The distance from the centre that the last component of `u` picks."""
    count = u.type.size
    hollow = pow(inner, float(count))
    volume = (1.0 - hollow) * u[count - 1] + hollow
    return cbrt(volume) if count == 3 else _root(volume if count == 2 else _root(volume))


def in_ball(u: Value, inner: Operand = 0.0) -> Value:
    """A point between the radius `inner` and 1, with as many components as `u`."""
    return direction(_leading(u, u.type.size - 1)) * _radius(u, inner)


def in_sector(centre: Value, angle: Value, u: Value) -> Value:
    """A point of the unit ball within an angle of `centre`."""
    return in_cone(centre, angle, _leading(u, u.type.size - 1)) * _radius(u, 0.0)


def cauchy(u: Value, scale: Operand = 1.0) -> Value:
    """Where a ray from a height of `scale`, in any direction, meets a space of as many dimensions as `u`."""
    count, share = u.type.size, clamp(u[u.type.size - 1], 0.0, 1.0 - 2.0**-24)
    if count == 3:
        cosine = ir.maximum(cos(_segment_inverse(share * math.pi) * 0.5), 1e-8)
    else:
        cosine = 1.0 - share if count == 2 else sin(asin(1.0 - share) / 3.0) * 2.0
    return direction(_leading(u, count - 1)) * (_root(1.0 - cosine * cosine) / cosine * scale)
