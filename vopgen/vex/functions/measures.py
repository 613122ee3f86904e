"""Intrinsics, and other measures of polygons."""

from vopgen import ir
from vopgen.context import Input
from vopgen.context.groups import is_member
from vopgen.context.intrinsics import OF_A_PRIMITIVE, OF_THE_DETAIL, intrinsic
from vopgen.data import GROUP_PREFIX
from vopgen.errors import Error, unknown
from vopgen.ir import Slot, Value
from vopgen.library import arrays, measures, scratch
from vopgen.library.arrays import Array
from vopgen.library.conversion import convert
from vopgen.types import Owner, Type
from vopgen.vex.evaluation import Call
from vopgen.vex.functions.neighbours import with_group
from vopgen.vex.signatures import builtin
from vopgen.vex.types import ArrayType

_METRICS = ("edge", "surface")


def _intrinsic(call: Call, geometry: Input, name: str, primitive: Value | None = None) -> Value | Array:
    found = intrinsic(geometry, name, primitive)
    if isinstance(found, Array) != isinstance(call.returns, ArrayType):
        own = ArrayType(found.type) if isinstance(found, Array) else found.type
        raise Error(f"the intrinsic {name!r} is of type {own}: assign it to such a variable")
    if isinstance(found, Array):
        return arrays.mapped(found, call.type, lambda item: convert(item, call.type))
    return convert(found, call.type)


for _name, _rest, _known in (("primintrinsic", ", int prim", OF_A_PRIMITIVE), ("detailintrinsic", "", OF_THE_DETAIL)):
    _form = f"{_name}(geometry input, text intrinsic_name{_rest})"
    builtin(f"T {_form}; T[] {_form}", summary=f"One of {', '.join(_known)}.")(_intrinsic)


@builtin(with_group("int[] primfind(geometry input, vector min, vector max)"))
def primfind(call: Call, geometry: Input, *given: str | Value) -> Array:
    """The primitives whose boxes meet a box. It tries every one."""
    group = next((each for each in given if isinstance(each, str)), "")
    low, high = (each for each in given if isinstance(each, Value))

    def meets(at: Value) -> Value:
        least, most = measures.box(geometry.topology, geometry.positions, at)
        found = is_member(Owner.PRIMITIVE, geometry, group, at)
        for axis in range(3):
            found &= (least[axis] <= high[axis]) & (most[axis] >= low[axis])
        return found

    return scratch.collect(geometry.count(Owner.PRIMITIVE), meets)


@builtin(
    "; ".join(
        f"float surfacedist(geometry input, text group_name, text attribute_name, int point, {radius}int &closest, "
        "text metric)"
        for radius in ("", "float max_radius, ")
    )
)
def surfacedist(call: Call, geometry: Input, group: str, name: str, point: Value, *rest: Value | str) -> list[Value]:
    """The shortest way to a point of a named group, and that point; or -1 for both. The `edge` metric follows edges,
    and `surface` also cuts from corner to corner of a polygon. The host works it out when the geometry has changed."""
    if rest[-1] not in _METRICS:
        raise Error(unknown("metric", str(rest[-1]), _METRICS))
    if not group.isidentifier():
        raise Error(f"surfacedist takes the name of a point group, and no pattern such as {group!r}")
    if geometry.contents.type_of(Owner.POINT, name) is not Type.VECTOR:
        raise Error(f"the points have no vector attribute {name!r}")
    key = (geometry.name, str(Owner.POINT), GROUP_PREFIX + group, name, str(rest[-1]))
    distance = ir.gather(ir.table(Slot("paths", (*key, "lengths"))), point, Type.FLOAT)
    closest = ir.gather(ir.table(Slot("paths", (*key, "ends"))), point, Type.INT)
    # The attribute's own table bounds the point, so that a step which writes the attribute does not fuse with this one.
    found = arrays.within(point, ir.size(geometry.table(Owner.POINT, name))) & (closest >= 0)
    if len(rest) == 3 and isinstance(radius := rest[0], Value):
        found &= distance <= radius
    return [ir.select(found, distance, -1.0), ir.select(found, closest, -1)]
