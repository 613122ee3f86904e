"""Places on primitives, in Houdini's parametric coordinates.

A triangle's are barycentric. A quad is a bilinear patch whose v runs to its second vertex. An n-gon is a fan about the
mean of its vertices: u runs round its edges, and v from the edge to the middle. On a polyline u counts the edges.
"""

from collections.abc import Callable
from dataclasses import dataclass

from vopgen import ir
from vopgen.ir import Value
from vopgen.library.arithmetic import cross, divide, dot, lerp, total
from vopgen.library.arrays import Array
from vopgen.library.topology import Topology, span
from vopgen.library.triangles import within_unit
from vopgen.types import Type

_NEWTON_STEPS = 8


def _is_face(closed: Value, primitive: Value, count: Value) -> Value:
    return ir.ne(ir.gather(closed, primitive, Type.INT), 0) & (count > 2)


@dataclass(frozen=True)
class Blend:
    """What a place on a primitive is made of: four vertices, which may repeat, and the mean of them all."""

    first: Value
    count: Value
    vertices: list[Value]
    weights: list[Value]
    middle: Value  # the weight of the mean

    @staticmethod
    def at(topology: Topology, primitive: Value, uv: Value) -> "Blend":
        first, count = span(topology.offsets, primitive)
        a, b, c, d, weights, middle = _shares(count, _is_face(topology.closed, primitive, count), uv.x, uv.y)
        vertices = [ir.select(count > 0, first + which, -1) for which in (a, b, c, d)]
        return Blend(first, count, vertices, list(ir.components(weights)), middle)

    def of(self, value: Callable[[Value], Value]) -> Value:
        """Blend what each vertex has. The last two often repeat the first, and are then not read again."""
        values = [value(vertex) for vertex in self.vertices[:2]]
        for vertex in self.vertices[2:]:
            values += ir.branch(ir.ne(vertex, self.vertices[0]), lambda: [value(vertex)], lambda: values[:1])  # noqa: B023
        blended = total([each * weight for each, weight in zip(values, self.weights, strict=True)])
        count = ir.select(ir.ne(self.middle, 0.0), self.count, 0)
        (whole,) = ir.repeat(count, [ir.zero(blended.type)], lambda at, so_far: [so_far + value(self.first + at)])
        return blended + whole * divide(self.middle, ir.to_float(count))

    def heaviest(self) -> Value:
        """The vertex whose value stands for those that cannot be blended."""
        vertex, most = self.vertices[0], self.weights[0]
        for other, weight in zip(self.vertices[1:], self.weights[1:], strict=True):
            vertex, most = ir.select(weight > most, other, vertex), ir.maximum(most, weight)
        return vertex


@ir.function
def _shares(count: Value, is_face: Value, u: Value, v: Value) -> list[Value]:
    """Four of a primitive's vertices, their weights at a place, and the weight of the mean of all."""
    is_quad, is_small = is_face & ir.eq(count, 4), is_face & (count < 5)
    edges = ir.select(is_face, count, count - 1)
    along = within_unit(u) * ir.to_float(edges)
    edge = ir.maximum(ir.minimum(ir.to_int(along), edges - 1), 0)
    share, middle = along - ir.to_float(edge), ir.select(is_face & ~is_small, v, 0.0)
    on_edge = ir.vector(1.0 - share, share, 0.0, 0.0) * (1.0 - middle)
    bilinear = ir.vector((1.0 - u) * (1.0 - v), (1.0 - u) * v, u * v, u * (1.0 - v))
    a = ir.select(is_small, 0, edge)
    weights = ir.select(is_quad, bilinear, ir.select(is_small, ir.vector(1.0 - u - v, u, v, 0.0), on_edge))
    return [a, ir.select(a + 1 < count, a + 1, 0), ir.select(is_small, 2, a), ir.select(is_quad, 3, a), weights, middle]


def coordinates(
    topology: Topology, place_of: Callable[[Value], Value], primitive: Value, which: Value, s: Value, t: Value, p: Value
) -> Value:
    """The uvw of the place `p`, which lies at (s, t) on one of a primitive's triangles or segments."""
    first, count = span(topology.offsets, primitive)
    is_face = _is_face(topology.closed, primitive, count)
    along = divide(ir.to_float(which) + s + t, ir.to_float(ir.maximum(count - 1, 0)))
    uv = ir.select(is_face, ir.vector(s, t), ir.vector(along, 0.0))
    (uv,) = ir.branch(
        is_face & ir.eq(count, 4), lambda: [_on_quad(*(place_of(first + at) - p for at in range(4)))], lambda: [uv]
    )
    (uv,) = ir.branch(
        is_face & (count > 4), lambda: [_on_fan(lambda at: place_of(first + at) - p, count)], lambda: [uv]
    )
    return ir.vector(uv.x, uv.y, 0.0)


@ir.function
def _on_quad(a: Value, b: Value, c: Value, d: Value) -> Value:
    """Where a bilinear patch comes nearest to the origin."""

    def improve(_: Value, u: Value, v: Value) -> list[Value]:
        start, along_u, along_v = lerp(a, b, v), lerp(d - a, c - b, v), lerp(b - a, c - d, u)
        x, y = _in_plane(along_u, along_v, -(start + along_u * u))
        return [within_unit(u + x), within_unit(v + y)]

    return ir.vector(*ir.repeat(_NEWTON_STEPS, [0.5, 0.5], improve))


def _in_plane(a: Value, b: Value, target: Value) -> tuple[Value, Value]:
    """The x and y for which a x + b y is nearest to the target. If a and b are parallel, the longer serves alone."""
    normal, aa, bb = cross(a, b), dot(a, a), dot(b, b)
    area = dot(normal, normal)
    spans = area > aa * bb * 1e-12
    x = ir.select(spans, dot(cross(target, b), normal) / area, ir.select(aa >= bb, divide(dot(target, a), aa), 0.0))
    y = ir.select(spans, dot(cross(a, target), normal) / area, ir.select(aa >= bb, 0.0, divide(dot(target, b), bb)))
    return x, y


def _on_fan(corner: Callable[[Value], Value], count: Value) -> Value:
    """Where the fan of an n-gon comes nearest to the origin."""
    middle = ir.repeat(count, [ir.zero(Type.VECTOR)], lambda at, so_far: [so_far + corner(at)])[0] / ir.to_float(count)

    def consider(at: Value, least: Value, best: Value) -> list[Value]:
        a, b = corner(at) - middle, corner(ir.select(at + 1 < count, at + 1, 0)) - middle
        x, y = (ir.maximum(0.0, each) for each in _in_plane(a, b, -middle))
        share, outward = divide(y, x + y), ir.minimum(x + y, 1.0)
        miss = middle + lerp(a, b, share) * outward
        uv = ir.vector((ir.to_float(at) + share) / ir.to_float(count), 1.0 - outward)
        return [ir.minimum(least, dot(miss, miss)), ir.select(dot(miss, miss) < least, uv, best)]

    return ir.repeat(count, [float("inf"), ir.zero(Type.VECTOR2)], consider)[1]


def normal_at(topology: Topology, positions: Value, primitive: Value, uv: Value) -> Value:
    """Not of unit length. Only a quad's differs from place to place."""
    first, count = span(topology.offsets, primitive)

    def of_quad() -> list[Value]:
        a, b, c, d = (ir.gather(positions, topology.vertex_point(first + at), Type.VECTOR) for at in range(4))
        return [cross(lerp(d - a, c - b, uv.y), lerp(b - a, c - d, uv.x))]

    is_quad = _is_face(topology.closed, primitive, count) & ir.eq(count, 4)
    (bent,) = ir.branch(is_quad, of_quad, lambda: [ir.zero(Type.VECTOR)])
    return ir.branch(dot(bent, bent) > 0.0, lambda: [bent], lambda: [topology.primitive_normal(positions, primitive)])[
        0
    ]


def units_of(mode: Value) -> tuple[Value, Value]:
    """Those that `convert_along` takes and gives."""
    source, other = mode / 3, mode - mode / 3 * 3
    return source, other + ir.to_int(other >= source)


def convert_along(reached: Array, u: Value, mode: Value) -> Value:
    """A place along a primitive's edges in other units: of edges, of all the edges, of all the length, or of length.

    The mode counts through the pairs of different units in that order. `reached` has the length at each edge's end.
    """
    edges, (source, wanted) = reached.length, units_of(mode)

    def before(edge: Value) -> Value:
        return ir.select(edge > 0, reached.item(edge - 1), 0.0)

    def halve(left: Value, edge: Value) -> list[Value]:
        middle = edge + (left >> 1)
        return [left - (left >> 1), ir.select(reached.item(middle - 1) < given, middle, edge)]

    whole = before(edges)
    given = ir.select(ir.eq(source, 1), u * ir.to_float(edges), ir.select(ir.eq(source, 2), u * whole, u))
    (edge,) = ir.branch(
        source < 2,
        lambda: [ir.maximum(ir.minimum(ir.to_int(given), edges - 1), 0)],
        lambda: ir.loop([edges, 0], lambda left, _: left > 1, halve)[1:],
    )
    start, end = before(edge), before(ir.minimum(edge + 1, edges))
    share = within_unit(ir.select(source < 2, given - ir.to_float(edge), (given - start) / (end - start)))
    real = ir.select(edges > 0, ir.to_float(edge) + share, 0.0)
    length = ir.select(share < 1.0, start + share * (end - start), end)
    by_edges = ir.select(ir.eq(wanted, 0), real, divide(real, ir.to_float(edges)))
    converted = ir.select(wanted < 2, by_edges, ir.select(ir.eq(wanted, 2), divide(length, whole), length))
    return ir.select((mode >= 0) & (mode < 12), converted, u)


def edges_of(topology: Topology, primitive: Value) -> tuple[Value, Value, Value]:
    """A primitive's first vertex, and how many vertices and edges it has."""
    first, count = span(topology.offsets, primitive)
    return first, count, ir.select(_is_face(topology.closed, primitive, count), count, ir.maximum(count - 1, 0))
