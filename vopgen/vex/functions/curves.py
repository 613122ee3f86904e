"""Measures along and across primitives."""

from vopgen import ir
from vopgen.algorithms.places import Places
from vopgen.context import Input, surfaces
from vopgen.context.groups import is_member
from vopgen.errors import Error
from vopgen.geometry.primitives import POLYGONS
from vopgen.ir import Value
from vopgen.library import along
from vopgen.library.arithmetic import clamp, distance, lerp, total
from vopgen.library.arrays import Array
from vopgen.library.conversion import convert
from vopgen.library.surfaces import Blend, convert_along
from vopgen.types import Owner, Type
from vopgen.vex.functions.neighbours import with_group
from vopgen.vex.signatures import pure

_NEARBY = 2.0**-7
_CURVED_STEPS = 512


def _point_coordinates(geometry: Input, point: Value, primitive: Value, *old: Value) -> tuple[Value, ...]:
    found, uv = along.point_coordinates(geometry.of_polygons("find the places of points on").topology, point, primitive)
    new = [convert(ir.vector(uv.x, uv.y, 0.0), old[0].type)] if len(old) == 1 else [uv.x, uv.y]
    return found, *(ir.select(found, *pair) for pair in zip(new, old, strict=True))


def _arc_length(
    geometry: Input, start: Value, end: Value, primitive: Value, steps: Value | int = 10, *mode: Value
) -> Value:
    if mode:
        start, end = (
            ir.vector(surfaces.convert_along(geometry, uv.x, primitive, mode[0]), uv.y) for uv in (start, end)
        )
    tables = geometry.topology, geometry.positions, geometry.lengths_reached
    places = Places(geometry.traced)

    def add(step: Value, so_far: Value, last: Value) -> list[Value]:
        uv = lerp(start, end, ir.to_float(step) / float(_CURVED_STEPS))
        here = places.position(primitive, ir.vector(uv.x, uv.y, 0.0))
        return [so_far + ir.select(step > 0, distance(last, here), 0.0), here]

    return ir.branch(
        geometry.traced.is_of(POLYGONS, primitive),
        lambda: [along.arc_length(*tables, start, end, primitive, ir.lift(steps))],
        lambda: ir.repeat(_CURVED_STEPS + 1, [0.0, ir.zero(Type.VECTOR)], add)[:1],
    )[0]


def _derivative(geometry: Input, primitive: Value, uv: Value, du: Value, dv: Value) -> Value:
    orders, places, uvw = (du.literal, dv.literal), Places(geometry.traced), ir.vector(uv.x, uv.y, 0.0)
    if orders not in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2)):
        geometry.of_polygons("work out derivatives beyond the second, or those of a varying order, on")

    def curved() -> list[Value]:
        """A second derivative is a difference of differences, taken no nearer to an end than it reaches."""
        if orders in ((1, 0), (0, 1)):
            return [places.slope(primitive, uvw, int(orders == (0, 1)))]
        a, b = (
            ir.vector(0.0, _NEARBY, 0.0) if is_v else ir.vector(_NEARBY, 0.0, 0.0)
            for is_v in (orders[1], not orders[0])
        )
        middle = ir.minimum(ir.maximum(uvw, a + b), 1.0 - (a + b))
        p, q, r, s = (places.position(primitive, middle + step) for step in (a + b, a - b, b - a, -(a + b)))
        return [((p - q) - (r - s)) / (4 * _NEARBY**2)]

    return ir.branch(
        geometry.traced.is_of(POLYGONS, primitive),
        lambda: [along.derivative(geometry.topology, geometry.positions, primitive, uv, du, dv)],
        curved,
    )[0]


def _length_of_positions(positions: Array, start: Value, end: Value, closed: Value, kind: Value, *rest: Value) -> Value:
    if kind.literal != 0:
        raise Error("only polylines are supported, whose type is the constant 0")
    edges = ir.maximum(positions.length - ir.to_int(ir.eq(closed, 0)), 0)

    def length(low: Value, high: Value) -> Value:
        """Between two places that count edges."""

        def add(at: Value, so_far: Value) -> list[Value]:
            share = clamp(high - ir.to_float(at), 0.0, 1.0) - clamp(low - ir.to_float(at), 0.0, 1.0)
            following = positions.item(ir.select(at + 1 < positions.length, at + 1, 0))
            return [so_far + distance(positions.item(at), following) * share]

        return ir.repeat(edges, [0.0], add)[0]

    if len(rest) > 2:
        reached = Array(Type.FLOAT, edges, lambda edge: length(ir.lift(0.0), ir.to_float(edge + 1)))
        start, end = (convert_along(reached, each, rest[2]) for each in (start, end))
    return length(*(pick(start, end) * ir.to_float(edges) for pick in (ir.minimum, ir.maximum)))


def _weights(geometry: Input, primitive: Value, uvw: Value, *_: object) -> tuple[Value, Array, Array]:
    blend = Blend.at(geometry.of_polygons("find the weights of vertices on").topology, primitive, uvw)

    def weight(at: Value) -> Value:
        own = (
            ir.select(ir.eq(vertex, blend.first + at), each, 0.0)
            for vertex, each in zip(blend.vertices, blend.weights, strict=True)
        )
        return total([*own, blend.middle / ir.to_float(blend.count)])

    return (
        blend.count,
        Array(Type.INT, blend.count, lambda at: blend.first + at),
        Array(Type.FLOAT, blend.count, weight),
    )


def _winding_number(geometry: Input, *given: str | Value) -> Value:
    group = next((each for each in given if isinstance(each, str)), "")
    origin = next(each for each in given if isinstance(each, Value))
    geometry = geometry.polygons

    def add(at: Value, total: Value) -> list[Value]:
        share = along.winding(geometry.topology, geometry.positions, at, origin)
        return [total + ir.select(is_member(Owner.PRIMITIVE, geometry, group, at), share, 0.0)]

    return ir.repeat(geometry.count(Owner.PRIMITIVE), [ir.zero(Type.FLOAT)], add)[0]


pure(
    "float vertexcurveparam(geometry input, int vertex)",
    "A vertex's place along its primitive, from 0 to 1. On a closed one, no vertex has 1.",
    lambda geometry, vertex: along.vertex_parameter(geometry.topology, vertex),
)
pure(
    "; ".join(
        f"int pointprimuv(geometry input, int point, int prim, {result})"
        for result in ("vector &uv", "vector2 &uv", "float &u, float &v")
    ),
    "Whether a point is on a primitive, and where `primuv` finds it there.",
    _point_coordinates,
)
pure(
    "vector primduv(geometry input, int prim, vector2 uv, int du, int dv)",
    "A derivative of the position that `primuv` gives, of order `du` in u and `dv` in v. Edges are straight.",
    _derivative,
)
pure(
    "float primarclen(geometry input, vector2 uv1, vector2 uv2, int prim, int divs=, int mode=, float tolerance=)",
    "The length between two places: exact along a polyline, and in `divs` (10) steps across a polygon. "
    "A PRIMUV_ mode first converts their u.",
    _arc_length,
)
pure(
    "float curvearclen(vector[] positions, float u1, float u2, int closed, int type, int order, int divs=, int mode=, "
    "float tolerance=)",
    "`primarclen` on the polyline through some positions, whose `type` must be 0.",
    _length_of_positions,
)
pure(
    "int priminteriorweights(geometry input, int prim, vector uvw, int[] &vertices, float[] &weights)",
    "How many vertices a primitive has, those, and the weight that `primuv` gives each at a place.",
    _weights,
)
pure(
    with_group("float windingnumber(geometry input, vector position, float accuracy=)", "text"),
    "1 inside a closed surface and 0 outside. It adds up every polygon, whatever the `accuracy`.",
    _winding_number,
)
