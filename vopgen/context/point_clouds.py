"""Searches for points that pass a test, and the handles of the pcopen family.

A handle is where a record lies on the element's scratch stack, so it is a plain int that may go anywhere. The record
says which of the network's clouds was searched, and the points that were found follow it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from vopgen import ir
from vopgen.algorithms.runs import reduce
from vopgen.context.element import Context
from vopgen.context.inputs import Input
from vopgen.context.made_groups import MadeGroup
from vopgen.context.searches import tree_of
from vopgen.ir import Operand, Value
from vopgen.library import arrays, scratch
from vopgen.library.arithmetic import divide, dot, length, normalize
from vopgen.library.arrays import Array
from vopgen.library.conversion import conversion_cost, convert
from vopgen.library.scratch import Stored
from vopgen.library.searches import MOST_POINTS
from vopgen.program import Column, derived, each
from vopgen.types import Owner, Type

_TAG, _COUNT, _CURSOR, _POSITION, _POINTS = 0, 1, 2, 3, 6  # the words of a record
_OPEN = 0x7C10_0000  # plus the cloud's number, which no point's number is likely to be
_NOTHING_IS_FARTHEST = 1e37
_BOUNDLESS = 1e3  # a radius that is written to mean none
_FILTER_REACH = 1.1  # times the farthest point's distance, where pcfilter's weights reach 0, as measured in Houdini 21


@derived
def _extremes(values: Column) -> list[Column]:
    """The least and the greatest of 0 and an attribute's first components."""

    def furthest(pick: Callable[[Value, Value], Value]) -> Column:
        return reduce(each(values.count, lambda at: pick(ir.lift(0.0), convert(values[at], Type.FLOAT))), pick)

    return [furthest(ir.minimum), furthest(ir.maximum)]


class Cloud(NamedTuple):
    """A geometry's points, placed by an attribute."""

    context: Context
    geometry: Input
    channel: str = "P"
    group: str | Value = ""

    def nearest(self, position: Value, radius: Operand) -> Value:
        if isinstance(self.group, Value):
            top = scratch.mark()
            point = arrays.get(self.find(position, radius, 1), ir.lift(0), ir.lift(-1))
            scratch.release(top, [])
            return point
        tree = tree_of(self.context, self.geometry, Owner.POINT, self.group, self.channel)
        return tree.nearest_point(position, radius, in_grid=(ir.lift(radius).literal or 0) < _BOUNDLESS)

    def find(self, position: Value, radius: Operand, most: Operand = MOST_POINTS) -> Array:
        if isinstance(self.group, Value):
            group = MadeGroup(self.geometry, Owner.POINT, self.group)
            most = ir.select(group.may_have_members, most, 0)
            return self._replace(group="")._find_passing(position, ir.lift(radius), most, group.holds)
        tree = tree_of(self.context, self.geometry, Owner.POINT, self.group, self.channel)
        return tree.nearest_points(position, radius, most)

    def find_facing(
        self, position: Value, radius: Value, most: Value, name: str, normal: Value, cosine: Operand
    ) -> Array:
        """Those whose attribute points within an angle of a normal. Without that attribute, any."""
        if not self.geometry.type_of(Owner.POINT, name):
            return self.find(position, radius, most)

        def faces(point: Value) -> Value:
            return (
                dot(normalize(self.geometry.attribute(Owner.POINT, name, point, Type.VECTOR)), normalize(normal))
                > cosine
            )

        return self._find_passing(position, radius, most, faces)

    def find_spheres(self, position: Value, radius: Value, most: Value, name: str, scale: Value) -> Array:
        """Those that come within the radius once each is a sphere, of an attribute times `scale`."""
        if not self.geometry.type_of(Owner.POINT, name):
            return self.find(position, radius, most)
        extremes = _extremes(self.geometry.traced.columns[Owner.POINT, name])
        widest = ir.maximum(*(ir.fetch(column.table, 0, Type.FLOAT) * scale for column in extremes))

        def touches(point: Value) -> Value:
            own = self.geometry.attribute(Owner.POINT, name, point, Type.FLOAT) * scale
            return self.distance(point, position) <= radius + own

        return self._find_passing(position, (radius + widest) * (1 + 2.0**-20), most, touches)

    def distance(self, point: Value, position: Value) -> Value:
        return length(position - self.geometry.attribute(Owner.POINT, self.channel, point, Type.VECTOR))

    def _find_passing(self, position: Value, radius: Value, most: Value, passes: Callable[[Value], Value]) -> Array:
        """Asks for more and more points until enough of them pass."""
        top = scratch.mark()

        def ask(_: Value, asked: Value, count: Value) -> list[Value]:
            scratch.release(top, [])
            found = self.find(position, radius, asked)
            kept = Stored(Type.INT, top, found.length, found.length)

            def consider(at: Value, count: Value) -> list[Value]:
                point = found.item(at)
                keeps = passes(point) & (count < most)
                kept.put(count, point, keeps)
                return [count + ir.to_int(keeps)]

            (count,) = ir.repeat(found.length, [0], consider)
            return [(count < most) & ir.eq(found.length, asked), ir.minimum(asked, MOST_POINTS // 4) * 4, count]

        *_, count = ir.loop([True, most, 0], lambda again, *_: again, ask)
        scratch.release(top + count, [])
        return Stored(Type.INT, top, count, count).view(borrowed=False)


_clouds: WeakKeyDictionary[Context, list[tuple[Input, str]]] = WeakKeyDictionary()


def open_handle(cloud: Cloud, position: Value, find: Callable[[], Array]) -> Value:
    """`find` must leave its points at the top of the stack as it was."""
    known = _clouds.setdefault(cloud.context, [])
    if (cloud.geometry, cloud.channel) not in known:
        known.append((cloud.geometry, cloud.channel))
    tag = ir.lift(_OPEN + known.index((cloud.geometry, cloud.channel)))
    words = [tag, ir.lift(0), ir.lift(-1), *map(ir.float_bits, ir.components(position))]
    record = scratch.copy(arrays.literal(Type.INT, words))
    record.put(ir.lift(_COUNT), find().length, record.length > 0)
    scratch.pin()
    return ir.select(record.length > 0, record.start, -1).named("handle")


@dataclass(frozen=True)
class Handle:
    """One that is not open has found nothing."""

    context: Context
    number: Value

    def count(self) -> Value:
        return ir.select(self._is_open(), self._word(_COUNT), 0)

    def iterate(self) -> Value:
        """Go on to the next point, if there is one. After the last, start again."""
        following = self._word(_CURSOR) + 1
        goes_on = arrays.within(following, self.count())
        self._record.put(ir.lift(_CURSOR), ir.select(goes_on, following, -1), self._is_open())
        return goes_on

    def close(self) -> None:
        """Its room is given back if nothing has been put after it."""
        is_open, end = self._is_open(), self.number + _POINTS + self._word(_COUNT)
        self._record.put(ir.lift(_TAG), ir.lift(0), is_open)
        top = scratch.mark()
        scratch.release(ir.select(is_open & (top <= end), self.number, top), [])

    def size(self) -> Value:
        return self.of_cloud([ir.lift(0)], lambda cloud: [cloud.geometry.count(Owner.POINT)])[0]

    def read(self, name: str, type: Type, at: Value | None = None) -> tuple[Value, Value]:
        """A channel of a point that was found, or else of the current one; and whether both exist."""
        at = self._word(_CURSOR) if at is None else at
        point = ir.select(arrays.within(at, self._word(_COUNT)), self._word(at + _POINTS), -1)
        value, found = self.of_cloud(
            [ir.zero(type), ir.lift(False)], lambda cloud: self._channel(cloud, name, type, point)
        )
        return ir.select(point >= 0, value, ir.zero(type)), found & (point >= 0)

    def farthest(self) -> Value:
        distance, found = self.read("point.distance", Type.FLOAT, self.count() - 1)
        return ir.select(found, distance, _NOTHING_IS_FARTHEST)

    def filter(self, name: str, type: Type) -> Value:
        """The mean of a channel, with weights that fall smoothly to 0 a little beyond the farthest point."""
        blended = type if type.is_floating else Type.FLOAT

        def mean(cloud: Cloud) -> list[Value]:
            count, position = self._word(_COUNT), self.position()
            reach = cloud.distance(self._word(count + (_POINTS - 1)), position) * _FILTER_REACH

            def add(at: Value, total: Value, weights: Value) -> list[Value]:
                point = self._word(at + _POINTS)
                share = divide(cloud.distance(point, position), reach)
                weight = 1.0 - share * share * (3.0 - 2.0 * share)
                return [total + self._channel(cloud, name, blended, point)[0] * weight, weights + weight]

            return [divide(*ir.repeat(count, [ir.zero(blended), 0.0], add))]

        return convert(self.of_cloud([ir.zero(blended)], mean)[0], type)

    def _channel(self, cloud: Cloud, name: str, type: Type, point: Value) -> list[Value]:
        if name in ("point.number", "point:number", "__ptindex"):
            return [convert(point, type), ir.lift(True)]
        if name in ("point.distance", "point:distance"):
            return [convert(cloud.distance(point, self.position()), type), ir.lift(True)]
        stored = cloud.geometry.type_of(Owner.POINT, name)
        if stored is None or conversion_cost(stored, type) == float("inf"):
            return [ir.zero(type), ir.lift(False)]
        return [cloud.geometry.attribute(Owner.POINT, name, point, type), cloud.geometry.has(Owner.POINT, name)]

    def of_cloud(self, otherwise: list[Value], look: Callable[[Cloud], list[Value]]) -> list[Value]:
        tag = self._tag()
        for number, known in enumerate(_clouds.get(self.context, [])):
            cloud = Cloud(self.context, *known)
            otherwise = ir.branch(ir.eq(tag, _OPEN + number), lambda: look(cloud), lambda: otherwise)  # noqa: B023
        return otherwise

    @property
    def _record(self) -> Stored:
        return Stored(Type.INT, self.number, ir.lift(_POINTS), ir.lift(_POINTS))

    def _word(self, at: Operand) -> Value:
        return self._record.item(ir.lift(at))

    def position(self) -> Value:
        return ir.vector(*(ir.bits_to_float(self._word(_POSITION + axis)) for axis in range(3)))

    def _tag(self) -> Value:
        return ir.select(arrays.within(self.number, scratch.mark() - (_POINTS - 1)), self._word(_TAG), 0)

    def _is_open(self) -> Value:
        return ir.eq(self._tag() & -(2**20), _OPEN)
