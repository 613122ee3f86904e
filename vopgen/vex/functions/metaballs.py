"""The field of metaballs, and those that reach a position, nearest first. A handle is that of a point cloud."""

from collections.abc import Callable
from functools import partial
from typing import cast

from vopgen import ir
from vopgen.algorithms.metaballs import MetaballField
from vopgen.algorithms.primitives import take_primitives
from vopgen.algorithms.runs import where
from vopgen.context import Input
from vopgen.context.point_clouds import Cloud, Handle, open_handle
from vopgen.geometry.primitives import ANY_TYPE, PrimType
from vopgen.ir import Value
from vopgen.library import arrays, scratch
from vopgen.library.arrays import Array
from vopgen.library.conversion import conversion_cost, convert
from vopgen.types import Owner, Type
from vopgen.vex.evaluation import Call
from vopgen.vex.functions.primitives import transform_of
from vopgen.vex.signatures import builtin, pure

_METABALLS = frozenset({PrimType.METABALL})


class _Balls(Input):
    """The centres of a geometry's metaballs."""

    def __init__(self, source: Input) -> None:
        self._source, self._numbers = source, where(source.traced.of_types(_METABALLS))
        self.field = MetaballField(take_primitives(source.traced, self._numbers).without_types(ANY_TYPE - _METABALLS))
        super().__init__(self.field.centres)

    @staticmethod
    def of(source: Input) -> "_Balls | None":
        with ir.outside():
            return _Balls(source) if source.traced.types & _METABALLS else None

    def read(self, ball: Value, name: str, position: Value, type: Type) -> Value | None:
        """None if there is no such attribute of a type that will do."""
        source, primitive = self._source, self._numbers[ball]
        vertex = source.topology.primitive_vertex(primitive)
        point = source.topology.vertex_point(vertex)
        own: dict[str, Callable[[], Value]] = {
            "meta:density": lambda: self.field.share(ball, position)[1],
            "meta:prim": lambda: primitive,
            "meta:transform": lambda: transform_of(source, primitive),
        }
        places = {Owner.VERTEX: vertex, Owner.POINT: point, Owner.PRIMITIVE: primitive, Owner.DETAIL: ir.lift(0)}
        for owner, at in reversed(places.items()):
            if stored := source.type_of(owner, name):
                own[name] = partial(source.attribute, owner, name, at, stored)
        found = own[name]() if name in own else None
        return None if found is None or conversion_cost(found.type, type) == float("inf") else convert(found, type)


def _of_ball(handle: Handle, otherwise: list[Value], look: Callable[[_Balls, Value], list[Value]]) -> list[Value]:
    ball, is_there = handle.read("point.number", Type.INT)

    def of_cloud(cloud: Cloud) -> list[Value]:
        if not isinstance(balls := cloud.geometry, _Balls):
            return otherwise
        return ir.branch(is_there, lambda: look(balls, ball), lambda: otherwise)

    return handle.of_cloud(otherwise, of_cloud)


pure(
    "float metaweight(geometry input, vector position)",
    "The sum of the metaballs' fields.",
    lambda geometry, position: balls.field.at(position) if (balls := _Balls.of(geometry)) else ir.lift(0.0),
)


@builtin("int metastart(geometry input, vector position)")
def metastart(call: Call, geometry: Input, position: Value) -> Value:
    """A handle to the metaballs that reach a position."""
    if not (balls := _Balls.of(geometry)):
        return ir.lift(-1)
    return open_handle(Cloud(call.context, balls), position, partial(balls.field.near, position))


@builtin("int metanext(int handle)")
def metanext(call: Call, number: Value) -> Value:
    """Goes on to a handle's next metaball; 0 if there is none."""
    handle = Handle(call.context, number)

    def step(*_: Value) -> list[Value]:
        goes_on = handle.iterate()
        reaches = _of_ball(handle, [ir.lift(False)], lambda balls, at: [balls.field.share(at, handle.position())[0]])
        return [goes_on, *reaches]

    return ir.loop([ir.lift(True), ir.lift(False)], lambda goes_on, reaches: goes_on & ~reaches, step)[1]


@builtin("int metaimport(int handle, text attribute, vector position, T &value)")
def metaimport(call: Call, number: Value, name: str, position: Value, old: Value) -> tuple[Value, Value]:
    """Reads an attribute, "meta:density", "meta:prim" or "meta:transform" of the current one, and says if it could."""

    def look(balls: _Balls, ball: Value) -> list[Value]:
        value = balls.read(ball, name, position, old.type)
        return [ir.lift(value is not None), old if value is None else value]

    is_found, value = _of_ball(Handle(call.context, number), [ir.lift(False), old], look)
    return is_found, value


@builtin("T[] metaimport(geometry input, text attribute, vector position)")
def metaimport_all(call: Call, geometry: Input, name: str, position: Value) -> Array:
    """The same, of all that reach a position."""
    balls, type = _Balls.of(geometry), call.type
    if not balls or balls.read(ir.lift(0), name, position, type) is None:
        return arrays.literal(type, [])
    near = balls.field.near(position)
    reaching = scratch.collect(near.length, lambda at: balls.field.share(near.item(at), position)[0])
    read = cast(Callable[[Value], Value], partial(balls.read, name=name, position=position, type=type))
    return arrays.mapped(arrays.reorder(near, reaching), type, read)
