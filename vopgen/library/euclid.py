"""Frames, reflections, polar coordinates, and distances to lines and planes."""

import math

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import transcendental
from vopgen.library.arithmetic import clamp, cross, distance, divide, dot, length, normalize, sqrt


def axis(number: int) -> Value:
    return ir.vector(*(float(each == number) for each in range(3)))


def unit_or(vector: Value, otherwise: Value) -> Value:
    """The vector normalized, or `otherwise` if it has no direction."""
    return ir.select(dot(vector, vector) > 1e-36, normalize(vector), otherwise)


@ir.function
def perpendicular(unit: Value) -> Value:
    """Some unit vector at right angles to a unit vector."""
    return normalize(cross(ir.select(ir.absolute(unit.y) < 0.9, axis(1), -axis(2) * unit.y), unit))


@ir.function
def frame(forward: Value, up: Value) -> tuple[Value, Value, Value]:
    """Right-handed unit axes, with z along `forward` and y toward `up`. Any do where those leave a choice."""
    z = unit_or(forward, axis(2))
    side = cross(normalize(up), z)
    y = normalize(cross(z, *ir.branch(dot(side, side) > 1e-12, lambda: [side], lambda: [perpendicular(z)])))
    return cross(y, z), y, z


def reflect(direction: Value, normal: Value) -> Value:
    return direction - normal * (dot(direction, normal) * 2.0)


@ir.function
def refract(direction: Value, normal: Value, index: Value) -> Value:
    """Snell's law, for unit vectors and the outer index over the inner. Total internal reflection reflects."""
    slant = dot(direction, normal)
    ratio = ir.select(slant > 0.0, divide(1.0, index), index).named("ratio")
    squared = 1.0 - ratio * ratio * (1.0 - slant * slant)
    onward = ir.select(slant > 0.0, sqrt(squared), -sqrt(squared))
    return ir.select(squared < 0.0, reflect(direction, normal), direction * ratio + normal * (onward - ratio * slant))


def front_face(normal: Value, ray: Value, reference: Value) -> Value:
    """The normal, reversed if the reference points along the ray."""
    return ir.select(dot(ray, reference) > 0.0, -normal, normal)


def from_polar(azimuth: Value, polar: Value, radius: Value) -> Value:
    """Angles are in radians, and the pole is z."""
    (sin_u, cos_u), (sin_v, cos_v) = transcendental.sincos(azimuth), transcendental.sincos(polar)
    return ir.vector(sin_v * cos_u, sin_v * sin_u, cos_v) * radius


def to_polar(position: Value) -> tuple[Value, Value, Value]:
    """The azimuth plus pi, as Houdini documents it, then the angle from z and the radius."""
    x, y, z = ir.components(position)
    return transcendental.atan2(y, x) + math.pi, transcendental.atan2(length(ir.vector(x, y)), z), length(position)


def distance_to_segment(start: Value, end: Value, point: Value) -> Value:
    along = end - start
    return distance(point - start, along * clamp(divide(dot(point - start, along), dot(along, along)), 0.0, 1.0))


def nearest_on_plane(origin: Value, normal: Value, point: Value) -> tuple[Value, Value]:
    """The distance to a plane, and the nearest position on it."""
    height = dot(point - origin, normalize(normal))
    return ir.absolute(height), point - normalize(normal) * height


def distance_to_line(point: Value, origin: Value, direction: Value, *, is_ray: bool = False) -> Value:
    along = divide(dot(point - origin, direction), dot(direction, direction))
    return distance(point - origin, direction * (ir.maximum(along, 0.0) if is_ray else along))


def slide_frame(x0: Value, t0: Value, normal: Value, x1: Value, t1: Value) -> Value:
    """A normal carried along a curve with the least twist, by the two reflections of Wang, Juettler, Zheng and Liu."""
    chord = unit_or(x1 - x0, normalize(t0))
    return reflect(reflect(normal, chord), normalize(normalize(t1) - reflect(normalize(t0), chord)))


def sphere_on_plane(origin: Value, normal: Value, centre: Value, radius: Value) -> tuple[Value, Value, Value, Value]:
    """Whether they meet, the centre and radius of the circle where they do, and how far that is from the sphere's."""
    away, middle = nearest_on_plane(origin, normal, centre)
    meets = away <= radius
    return meets, middle, ir.select(meets, ir.sqrt((radius - away) * (radius + away)), 0.0), away
