"""Rotations as vector4s (x, y, z, w). Angles are in radians, and turn anticlockwise seen from the axis's tip."""

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import assumptions, euclid, matrices, transcendental
from vopgen.library.arithmetic import cross, divide, dot, length, normalize


def _joined(imaginary: Value, real: ir.Operand) -> Value:
    return ir.vector(*ir.components(imaginary), real)


def _imaginary(q: Value) -> Value:
    return ir.vector(q.x, q.y, q.z)


def identity() -> Value:
    return ir.vector(0.0, 0.0, 0.0, 1.0)


@ir.function
def from_angle(angle: Value, axis: Value) -> Value:
    """The axis is normalized. Without one there is no rotation."""
    sine, cosine = transcendental.sincos(angle * 0.5)
    return ir.select(dot(axis, axis) > 0.0, _joined(normalize(axis) * sine, cosine), identity())


def from_vector(turn: Value) -> Value:
    """From the axis times the angle."""
    return from_angle(length(turn), turn)


@ir.function
def to_vector(q: Value) -> Value:
    """The axis times the angle, the short way round."""
    angle = transcendental.atan2(length(_imaginary(q)), ir.absolute(q.w)) * ir.select(q.w < 0.0, -2.0, 2.0)
    return euclid.unit_or(_imaginary(q), ir.vector(0.0, 0.0, 0.0)) * angle


@ir.function
def product(a: Value, b: Value) -> Value:
    """Hamilton's product: the rotation b, and then a."""
    u, v = _imaginary(a), _imaginary(b)
    return _joined(v * a.w + u * b.w + cross(u, v), a.w * b.w - dot(u, v))


def conjugate(q: Value) -> Value:
    return _joined(-_imaginary(q), q.w)


def invert(q: Value) -> Value:
    return divide(conjugate(q), dot(q, q))


@ir.function
def rotate(q: Value, vector: Value) -> Value:
    """The quaternion's length does not matter, and zero is no rotation."""
    swing = cross(_imaginary(q), vector) * divide(2.0, dot(q, q))
    return vector + swing * q.w + cross(_imaginary(q), swing)


@ir.function
def to_matrix(q: Value) -> Value:
    """The matrix3 that turns row vectors as `rotate` does."""
    x, y, z, w = ir.components(q)
    x2, y2, z2 = ir.components(_imaginary(q) * divide(2.0, dot(q, q)))
    return matrices.from_rows(
        [
            ir.vector(1.0 - (y * y2 + z * z2), x * y2 + w * z2, x * z2 - w * y2),
            ir.vector(x * y2 - w * z2, 1.0 - (x * x2 + z * z2), y * z2 + w * x2),
            ir.vector(x * z2 + w * y2, y * z2 - w * x2, 1.0 - (x * x2 + y * y2)),
        ]
    )


@ir.function
def from_matrix(matrix: Value) -> Value:
    """The rotation of a matrix3, whose rows may be scaled."""
    a, b, c = map(normalize, matrices.rows(matrix))
    xw, yw, zw, xy, xz, yz = b.z - c.y, c.x - a.z, a.y - b.x, a.y + b.x, a.z + c.x, b.z + c.y
    # Each is the quaternion times one of its own components. One that is far from zero loses no precision.
    by_x = ir.vector(1.0 + a.x - b.y - c.z, xy, xz, xw)
    by_y = ir.vector(xy, 1.0 - a.x + b.y - c.z, yz, yw)
    by_z = ir.vector(xz, yz, 1.0 - a.x - b.y + c.z, zw)
    by_w = ir.vector(xw, yw, zw, 1.0 + a.x + b.y + c.z)
    largest = ir.select((a.x >= b.y) & (a.x >= c.z), by_x, ir.select(b.y >= c.z, by_y, by_z))
    return normalize(ir.select(by_w.w >= 1.0, by_w, largest))


@ir.function
def between(start: Value, end: Value) -> Value:
    """The shortest rotation from one direction to another; none if either is zero."""
    a, b = normalize(start), normalize(end)
    axis = euclid.unit_or(cross(a, a + b), euclid.perpendicular(a))
    turn = normalize(_joined(axis * length(a - b), length(a + b)))
    return ir.select((dot(start, start) > 0.0) & (dot(end, end) > 0.0), turn, identity())


def _arc(a: Value, b: Value) -> tuple[Value, Value]:
    """Whichever of b and -b is nearer to a, and the angle to it in four dimensions."""
    near = ir.select(dot(a, b) < 0.0, -b, b)
    u, v = normalize(a), normalize(near)
    return near, transcendental.atan2(length(u - v), length(u + v)) * 2.0


@ir.function
def angle_between(a: Value, b: Value) -> Value:
    return _arc(a, b)[1] * (2.0 if assumptions.QDISTANCE_IS_THE_ANGLE_OF_ROTATION else 1.0)


@ir.function
def slerp(a: Value, b: Value, amount: Value) -> Value:
    """A blend at an even speed, the short way round."""
    near, angle = _arc(a, b)
    shares = ir.vector(1.0 - amount, amount)
    weights = ir.select(angle > 1e-4, transcendental.sin(shares * angle) / transcendental.sin(angle), shares)
    return a * weights.x + near * weights.y


def slerp_vectors(a: Value, b: Value, amount: Value) -> Value:
    """The direction turns evenly, and the length is blended. Beside a zero vector it is a plain blend."""
    start, end = (ir.vector(*[*ir.components(each), ir.lift(0.0)][:3]) for each in (a, b))
    turn = between(start, end)
    if a.type.size == 2:  # so that opposite directions turn within the plane
        turn = ir.vector(0.0, 0.0, ir.select(turn.z < 0.0, -1.0, 1.0) * length(_imaginary(turn)), turn[3])
    size = length(a) + (length(b) - length(a)) * amount
    turned = rotate(slerp(identity(), turn, amount), normalize(start)) * size
    has_directions = (dot(a, a) > 0.0) & (dot(b, b) > 0.0)
    return ir.select(has_directions, ir.vector(*ir.components(turned)[: a.type.size]), a + (b - a) * amount)
