"""Transform."""

from collections.abc import Callable, Sequence

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.normals import point_normals, where_any, with_affected_normals
from vopgen.algorithms.selection import Pattern, class_of, converted, known_volumes, points_of, select
from vopgen.algorithms.transforms import transformed
from vopgen.algorithms.volumes import with_volumes_moved
from vopgen.geometry import Attribute, Role
from vopgen.ir import Operand, Value
from vopgen.library import euler, matrices, transforms
from vopgen.library.arithmetic import lerp, multiply
from vopgen.patterns import matches
from vopgen.program import Column, Geometry, each, require
from vopgen.tracing import ANY_TYPE, Float, Menu, Name, Parm, Parms, Text, Toggle, Vector, group_parms, optional, sop
from vopgen.types import ATTRIBUTE_OWNERS, Owner, Type

POSE = ("xOrd", "rOrd", "t", "r", "s", "shear")

STASHED = Attribute(Type.MATRIX, False, Role.NONE, Attribute.named("xform", Type.MATRIX).default)


def pose_parms(names: Sequence[str] = POSE) -> dict[str, Parm]:
    """The two orders, the move, the turn, the scale and the shear, under the names that a SOP has for them."""
    kinds = Menu(list(transforms.ORDERS)), Menu(list(euler.ORDERS)), Vector(), Vector(), Vector((1.0,) * 3), Vector()
    return dict(zip(names, kinds, strict=True)) | dict(zip(_before(names), kinds, strict=True))


def _before(names: Sequence[str]) -> list[str]:
    return [f"prexform_{name}" for name in names]


def _seldom_set(parms: Parms, name: str) -> Value:
    """Inside a kernel, some angles. A constant zero spares compiling three sines."""
    return ir.zero(Type.VECTOR) if parms.is_zero(name) else ir.lift(parms[name])


def pose(
    parms: Parms,
    pivot: Value,
    pivot_turn: Value,
    scale: Operand = 1.0,
    names: Sequence[str] = POSE,
    amount: Value | None = None,
) -> Value:
    """Inside a kernel, the 4 x 4 matrix of `pose_parms`, and then their pre-transform; or an `amount` of each."""

    def matrix(names: Sequence[str], scale: Operand, *about: Value) -> Value:
        order, turns, move, turn, size, shear = (
            _seldom_set(parms, name) if name == pre_turn else parms[name] for name in names
        )
        if amount is not None:
            move, turn, size, shear = move * amount, turn * amount, lerp(1.0, size, amount), shear * amount
        orders = ir.lift(transforms.ORDERS.index(order)), ir.lift(euler.ORDERS.index(turns))
        return transforms.compose(*orders, transforms.Parts(move, turn, size * scale, shear), *about, in_degrees=True)

    pre_turn = _before(names)[3]
    return multiply(matrix(names, scale, pivot, pivot_turn), matrix(_before(names), 1.0, *[ir.zero(Type.VECTOR)] * 2))


@sop(
    "xform",
    inputs=1,
    parms={
        **group_parms("guess breakpoints edges points prims"),
        **pose_parms(),
        "scale": Float(1.0),
        "p": Vector(),
        "pr": Vector(),
        "attribs": Text("*"),
        "updatenmls": Toggle(),
        "updateaffectednmls": Toggle(True, formerly=False),
        "vlength": Toggle(True),
        "invertxform": Toggle(),
        **optional("addattrib", "outputattrib", Name("xform")),
        "outputmerge": Menu("replace pre post", "post"),
    },
    ignored="movecentroid movepivot",
    examples=[
        {"group": "0-1", "t": [1, 2, 3], "r": [10, 20, 30], "s": [1, 2, 3]}
        | {"prexform_t": [3, 2, 1], "prexform_r": [30, 20, 10], "prexform_s": [2, 1, 3]}
    ],
    takes=ANY_TYPE,
)
def xform(parms: Parms, geometry: Geometry) -> Geometry:
    """Moves, turns and scales. An attribute goes as its role says: position, vector, normal, quaternion or matrix."""

    def matrix() -> Value:
        forward = pose(parms, parms.p, _seldom_set(parms, "pr"), parms.scale)
        return matrices.invert(forward) if parms.invertxform else forward

    for size in (parms.scale, *parms.s, *parms.prexform_s) if parms.invertxform else ():
        require(~size.equals(0), "parm invertxform: a transform with a scale of 0 has no inverse")
    points = points_of(geometry, parms.group, Owner.PRIMITIVE)
    geometry = moved_group(geometry, parms.group, matrix, parms.attribs, keeps_length=parms.vlength)
    if parms.outputattrib:
        geometry = with_pose(geometry, parms.outputattrib, each(1, lambda _: matrix()), parms.outputmerge)
    if not matches(parms.attribs, "P") or not any(geometry.column(each, "N") for each in (Owner.POINT, Owner.VERTEX)):
        return geometry
    if geometry.has_primitives and parms.updatenmls:
        return assign(geometry, Owner.POINT, "N", where_any(point_normals(geometry), geometry.column(Owner.POINT, "N")))
    return with_affected_normals(geometry, points) if points and parms.updateaffectednmls else geometry


def moved_group(
    geometry: Geometry, group: Pattern, matrix: Callable[[], Value], pattern: str = "*", *, keeps_length: bool = True
) -> Geometry:
    """The points of a group, with their vertices, and the primitives and volumes that those move whole."""
    owner, within = class_of(geometry, group), dict.fromkeys(ATTRIBUTE_OWNERS)
    if chosen := select(geometry, group, owner):
        points = converted(geometry, chosen, owner, Owner.POINT)
        whole = converted(geometry, points, Owner.POINT, Owner.PRIMITIVE, every=True)
        within = {Owner.POINT: points, Owner.VERTEX: converted(geometry, points, Owner.POINT, Owner.VERTEX)}
        within[Owner.PRIMITIVE] = chosen if owner is Owner.PRIMITIVE else whole
    geometry = transformed(geometry, lambda *_: matrix(), within, pattern, keeps_length=keeps_length)
    if matches(pattern, "P") and (not chosen or owner is Owner.PRIMITIVE):
        return with_volumes_moved(geometry, known_volumes(geometry, group), matrix)
    return geometry


def stashed_pose(geometry: Geometry, name: str) -> Column | None:
    return geometry.typed_column(Owner.DETAIL, name, Type.MATRIX)


def with_pose(geometry: Geometry, name: str, matrix: Column, how: str) -> Geometry:
    """With a matrix in a detail attribute. It may "replace" one that is there, or go "pre" or "post" it."""
    if (old := stashed_pose(geometry, name)) and how != "replace":
        first, second = (matrix, old) if how == "pre" else (old, matrix)
        return assign(geometry, Owner.DETAIL, name, lambda _: multiply(first[0], second[0]), None, STASHED)
    return assign(geometry, Owner.DETAIL, name, matrix, None, STASHED)


def repeated(parts: transforms.Parts, times: Value) -> transforms.Parts:
    def square(rest: Value, base: Value, so_far: Value) -> list[Value]:
        return [rest >> 1, base * base, ir.select(ir.ne(rest & 1, 0), so_far * base, so_far)]

    move, turn, size, shear = parts
    size, count = (
        ir.loop([times, size, ir.vector(1.0, 1.0, 1.0)], lambda rest, *_: rest > 0, square)[2],
        ir.to_float(times),
    )
    return transforms.Parts(move * count, turn * count, size, shear * count)


def composed(parms: Parms, parts: transforms.Parts, pivot: Value, pivot_turn: Value) -> Value:
    orders = ir.lift(transforms.ORDERS.index(parms.xOrd)), ir.lift(euler.ORDERS.index(parms.rOrd))
    return transforms.compose(*orders, parts, pivot, pivot_turn, in_degrees=True)
