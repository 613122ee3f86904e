"""Lengths, directions and products of vectors."""

from functools import partial

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import arithmetic, euclid, quaternions
from vopgen.vex.signatures import pure


def _basis(_x: Value, _y: Value, z: Value, toward: Value | None = None) -> tuple[Value, ...]:
    return euclid.frame(z, euclid.axis(1) if toward is None else toward)[:2]


pure("float length(F v)", "The length of a vector.", arithmetic.length)
pure("float length2(V v)", "The square of the length.", lambda v: arithmetic.dot(v, v))
pure("V normalize(V v)", "Scaled to length one. Zero stays zero.", arithmetic.normalize)
pure("float dot(V a, V b)", "The dot product.", arithmetic.dot)
pure("vector cross(vector a, vector b)", "The cross product.", arithmetic.cross)
pure("float distance(V a, V b)", "The distance between two points.", arithmetic.distance)
pure("float distance2(V a, V b)", "The square of the distance.", lambda a, b: arithmetic.dot(a - b, a - b))
pure("vector reflect(vector direction, vector normal)", "Mirrored about a unit normal's surface.", euclid.reflect)
pure(
    "vector refract(vector direction, vector normal, float index)",
    "Snell's law, for unit vectors and the outer index over the inner. Total internal reflection reflects.",
    euclid.refract,
)
pure(
    "vector frontface(vector normal, vector ray, vector reference)",
    "The normal, reversed if the reference points along the ray.",
    euclid.front_face,
)
pure(
    "void makebasis(vector &xaxis, vector &yaxis, vector zaxis, vector u=)",
    "Two unit axes at right angles to `zaxis`, with `yaxis` toward `u`.",
    _basis,
)
pure(
    "vector rotate_x_to(vector direction, vector v)",
    "Turned by the shortest rotation that takes x to a direction.",
    lambda direction, v: quaternions.rotate(quaternions.between(ir.vector(1.0, 0.0, 0.0), direction), v),
)
pure(
    "float ptlined(vector start, vector end, vector position)",
    "The distance from a position to a line segment.",
    euclid.distance_to_segment,
)
pure(
    "float planepointdistance(vector origin, vector normal, vector position, vector &nearest)",
    "The distance from a position to a plane, and the nearest position on it.",
    lambda origin, normal, position, _: euclid.nearest_on_plane(origin, normal, position),
)
pure(
    "float distance_pointsegment(vector position, vector start, vector end)",
    "`ptlined`, with the position first.",
    lambda position, start, end: euclid.distance_to_segment(start, end, position),
)
for _kind in ("line", "ray"):
    pure(
        f"float distance_point{_kind}(vector position, vector origin, vector direction)",
        f"The distance from a position to a {_kind} without end.",
        partial(euclid.distance_to_line, is_ray=_kind == "ray"),
    )
pure(
    "vector slideframe(vector x0, vector t0, vector n0, vector x1, vector t1)",
    "A normal, carried with the least twist from one position and tangent of a curve to the next.",
    euclid.slide_frame,
)
pure(
    "int planesphereintersect(vector origin, vector normal, vector centre, float radius, vector &middle, "
    "float &circle_radius, float &distance)",
    "Whether a plane meets a sphere, the circle where it does, and how far the plane is from the centre.",
    lambda *given: euclid.sphere_on_plane(*given[:4]),
)
