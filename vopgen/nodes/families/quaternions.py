"""Rotations as vector4s (x, y, z, w). Angles are in radians."""

from collections.abc import Callable

from vopgen.ir import Value
from vopgen.library import euler, quaternions
from vopgen.nodes.declaration import Input, simple
from vopgen.types import Type

ROTATION_ORDER = Input("xyz", Type.INT, 0, menu=euler.ORDERS)


def _quaternions(*names: str) -> list[Input]:
    return [Input(name, Type.VECTOR4, (0, 0, 0, 1)) for name in names]


def _declare(name: str, summary: str, compute: Callable[..., Value], inputs: list[Input], **outputs: Type) -> None:
    aliases = ["eulertoquat::2.0"] if name == "eulertoquat" else []
    simple(name, summary, compute, inputs=inputs, outputs=outputs, aliases=aliases)


_declare(
    "quaternion",
    "The rotation by an angle about an axis.",
    quaternions.from_angle,
    [Input("angle", Type.FLOAT, 0), Input("axis", Type.VECTOR, (1, 0, 0))],
    quat=Type.VECTOR4,
)
_declare(
    "vectoquat",
    "The rotation about a vector by its length.",
    quaternions.from_vector,
    [Input("vec", Type.VECTOR, 0)],
    quat=Type.VECTOR4,
)
_declare(
    "quattovec",
    "A rotation's axis times its angle, the short way round.",
    quaternions.to_vector,
    _quaternions("quat"),
    vec=Type.VECTOR,
)
_declare(
    "matxtoquat",
    "The rotation of a matrix3, whose rows may be scaled.",
    quaternions.from_matrix,
    [Input("matx", Type.MATRIX3, 1)],
    quat=Type.VECTOR4,
)
_declare("quattomatx", "A rotation as a matrix3.", quaternions.to_matrix, _quaternions("quat"), matx=Type.MATRIX3)
_declare(
    "eulertoquat",
    "The rotation by angles about x, y and z, in the order `xyz`.",
    lambda order, angles: euler.to_quaternion(angles, order),
    [ROTATION_ORDER, Input("rot", Type.VECTOR, 0)],
    quat=Type.VECTOR4,
)
_declare(
    "quattoeuler",
    "The angles about x, y and z that give a rotation, in the order `xyz`.",
    euler.from_quaternion,
    [*_quaternions("quat"), ROTATION_ORDER],
    rot=Type.VECTOR,
)
_declare(
    "smoothrotation",
    "The angles nearest to `r_reference` that give the same rotation as `r`.",
    euler.nearest,
    [ROTATION_ORDER, Input("r", Type.VECTOR, 0), Input("r_reference", Type.VECTOR, 0)],
    smoothed=Type.VECTOR,
)
_declare(
    "qmultiply",
    "The rotation B, and then A.",
    quaternions.product,
    _quaternions("quaternionA", "quaternionB"),
    product=Type.VECTOR4,
)
_declare("qinvert", "The opposite rotation.", quaternions.invert, _quaternions("quaternion"), product=Type.VECTOR4)
_declare(
    "qrotate",
    "A vector turned by a rotation.",
    quaternions.rotate,
    [*_quaternions("quaternion"), Input("vec", Type.VECTOR, 0)],
    result=Type.VECTOR,
)
_declare(
    "qdistance",
    "The angle of the rotation that takes one orientation to another.",
    quaternions.angle_between,
    _quaternions("quaternionA", "quaternionB"),
    dist=Type.FLOAT,
)
_declare(
    "slerp",
    "A blend of two rotations at an even speed, the short way round.",
    quaternions.slerp,
    [*(Input(f"quaternion{n}", Type.VECTOR4, (1, 0, 0, 0)) for n in (1, 2)), Input("bias", Type.FLOAT, 0.5)],
    blend=Type.VECTOR4,
)
