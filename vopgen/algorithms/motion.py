"""One geometry at several times: matching its elements, differences, blends and trails."""

from collections.abc import Mapping

from vopgen import ir
from vopgen.algorithms.derive import derive
from vopgen.algorithms.lookups import counterparts
from vopgen.algorithms.primitives import lattice, split
from vopgen.algorithms.runs import any_of, rank, where
from vopgen.geometry import POSITIONS, Role
from vopgen.geometry.primitives import is_hidden
from vopgen.ir import Value
from vopgen.library import quaternions
from vopgen.patterns import matches
from vopgen.program import Geometry, Scalar, Topology, each, filled, greatest, indices, require, when
from vopgen.types import Owner, Type

_NUMBER = Owner.POINT, "point number"  # that each point had in its own frame


def differenced(
    now: Geometry,
    before: Geometry,
    after: Geometry,
    name: str,
    rate: Scalar,
    is_central: bool,
    acceleration: str,
    is_angular: bool,
) -> Geometry:
    """With `v`, and perhaps an acceleration and `w`. A point that one neighbour lacks is differenced with the other."""
    sides = [(side, counterparts(now, side, Owner.POINT, name)) for side in (before, after)]

    def ends(at: Value, attribute: str) -> tuple[Value, Value, Value, Value]:
        own = now.columns[Owner.POINT, attribute][at]
        early, late = (
            ir.select(others[at] >= 0, side.columns[Owner.POINT, attribute][others[at]], own)
            if side.type_of(Owner.POINT, attribute) is own.type
            else own
            for side, others in sides
        )
        return early, own, late, (sides[0][1][at] >= 0) & (sides[1][1][at] >= 0) & is_central

    def per_second(change: Value, is_double: Value) -> Value:
        return change * ir.select(is_double, 0.5, 1.0) * rate

    def velocity(at: Value) -> Value:
        early, _, late, has_both = ends(at, "P")
        return per_second(late - early, has_both)

    def change_of_velocity(at: Value) -> Value:
        early, own, late, has_both = ends(at, "P")
        return ir.select(has_both, ((late - own) - (own - early)) * rate * rate, ir.zero(Type.VECTOR))

    def spin(at: Value) -> Value:
        if now.type_of(Owner.POINT, "orient") is Type.VECTOR4:
            early, _, late, has_both = ends(at, "orient")
            turn = quaternions.product(late, quaternions.invert(early))
            turn = ir.select(turn[3] < 0, -turn, turn)
        elif now.type_of(Owner.POINT, "N") is Type.VECTOR:
            early, _, late, has_both = ends(at, "N")
            turn = quaternions.between(early, late)
        else:
            return ir.zero(Type.VECTOR)
        return per_second(quaternions.to_vector(turn), has_both)

    result = now
    for attribute, body in (("v", velocity), (acceleration, change_of_velocity), ("w" * is_angular, spin)):
        result = result.with_column(Owner.POINT, attribute, each(now.count(), body)) if attribute else result
    return result


def blended(
    early: Geometry,
    late: Geometry,
    amount: Scalar,
    pattern: str,
    names: Mapping[Owner, str],
    is_spherical: bool,
    seconds: Scalar | None,
) -> Geometry:
    """With `seconds` between the two, `P` follows a cubic whose slopes are `v`, and `v` is the slope of that."""
    result, others = early, {owner: counterparts(early, late, owner, names.get(owner, "")) for owner in early.counts}
    others[Owner.DETAIL] = filled(1, 0)

    def put(owner: Owner, name: str, mix: object) -> Geometry:
        own, other = early.columns[owner, name], others[owner]
        return result.with_column(
            owner,
            name,
            each(own.count, lambda at: ir.select(other[at] >= 0, mix(at, other[at]), own[at])),  # type: ignore[operator]
        )

    for key, attribute in early.attributes.items():
        if (
            attribute.stored.is_floating
            and late.type_of(*key) is attribute.type
            and matches(pattern, "P" if is_hidden(key[1]) else key[1])
        ):
            mix = {Role.NORMAL: quaternions.slerp_vectors, Role.QUATERNION: quaternions.slerp}.get(
                attribute.role if is_spherical else Role.NONE, lambda a, b, t: a + (b - a) * t
            )
            result = put(*key, lambda i, j: mix(early.columns[key][i], late.columns[key][j], ir.lift(amount)))  # noqa: B023
    speeds = [each.column(Owner.POINT, "v") for each in (early, late) if each.type_of(Owner.POINT, "v") is Type.VECTOR]
    if seconds is None or len(speeds) < 2 or not matches(pattern, "P"):
        return result

    def cubic(i: Value, j: Value) -> tuple[Value, Value]:
        start, out, into = early.positions[i], speeds[0][i] * seconds, speeds[1][j] * seconds  # type: ignore[index]
        change, t = late.positions[j] - start, ir.lift(amount)
        square, cube = change * 3 - out * 2 - into, out + into - change * 2
        return start + (out + (square + cube * t) * t) * t, (out + (square * 2 + cube * (3 * t)) * t) / seconds

    result = put(*POSITIONS, lambda i, j: cubic(i, j)[0])
    return put(Owner.POINT, "v", lambda i, j: cubic(i, j)[1])


def numbered(geometry: Geometry) -> Geometry:
    """The points of one frame of a trail that is to be connected."""
    points = Geometry.of(geometry.positions)
    for key, attribute in geometry.attributes.items():
        if key[0] in (Owner.POINT, Owner.DETAIL):
            points = points.with_column(*key, geometry.columns[key], attribute)
    return points.with_column(*_NUMBER, indices(geometry.count()))


def as_trails(frames: Geometry, name: str, is_closed: bool) -> Geometry:
    """A primitive through the points of each number, or of each value of an attribute."""
    is_matched = frames.type_of(Owner.POINT, name) in (Type.INT, Type.STRING)
    _, sets, total = rank(frames.columns[(Owner.POINT, name) if is_matched else _NUMBER])
    if is_matched and frames.type_of(Owner.POINT, name) is Type.STRING:  # whose order would mean nothing
        firsts = rank(frames.columns[Owner.POINT, name]).ranks
        _, sets, total = rank(each(frames.count(), lambda at: sets.items[sets.offsets[firsts[at]]]))
    return derive(frames.without([_NUMBER]), topology=Topology(*sets, filled(total, int(is_closed))))


def as_mesh(frames: Geometry, surface: str, are_rows_closed: bool) -> Geometry:
    numbers = frames.columns[_NUMBER]
    rows = where(each(numbers.count, lambda at: ir.eq(numbers[at], 0))).count
    columns = numbers.count // greatest(rows, 1)
    is_ragged = any_of(each(numbers.count, lambda at: ir.ne(numbers[at], split(at, columns)[1])))
    require(~is_ragged, "a mesh needs the same number of points on every frame; connect it as polygons")
    mesh = lattice(greatest(rows, 1), greatest(columns, 1), surface, (False, are_rows_closed))
    return derive(frames.without([_NUMBER]), topology=when(rows > 0, lambda: mesh, lambda: frames.topology))
