"""Exact places on primitives of every type, by their parametric coordinates.

On a curve or a surface, u and v run from 0 to 1 over the knots, with u along a row. On a sphere, a tube or a circle,
u goes round. On the first two v then runs from the top down, and on a tube's caps w runs from the rim to the middle.
On a circle or a closed curve v does that, as on a polygon. On a soup, w is the number of a polygon. On a tetrahedron
all three are barycentric.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vopgen import ir
from vopgen.algorithms.connectivity import topology_tables
from vopgen.algorithms.primitives import sides_of, split
from vopgen.algorithms.runs import count_below, rank
from vopgen.data import Array, Ragged
from vopgen.geometry.bases import Basis, Spans, reversed_text, spans_of
from vopgen.geometry.intrinsics import intrinsic_key
from vopgen.geometry.primitives import BEZIERS, CURVES, LATTICES, PATCHES, QUADRICS, PrimType
from vopgen.ir import Value
from vopgen.library import matrices, surfaces
from vopgen.library.arithmetic import clamp, cross, divide, lerp, multiply
from vopgen.library.trigonometry import sincospi
from vopgen.program import Column, Geometry, Topology, derived, each, filled, host, take
from vopgen.types import Owner, Type

OfVertex = Callable[[Value], Value]


class Span(NamedTuple):
    """Inside a kernel, a place along one direction: `order` vertices from `first` on have a weight there."""

    first: Value
    order: Value
    place: Value
    t: Value
    factors: Column

    def weight(self, which: Value) -> Value:
        return _polynomial(self.factors.table, self.place + which * self.order, self.order, self.t)


@ir.function
def _polynomial(factors: Value, first: Value, order: Value, t: Value) -> Value:
    def add(m: Value, so_far: Value, power: Value) -> list[Value]:
        return [so_far * (1.0 - t) + ir.gather(factors, first + m, Type.FLOAT) * power, power * t]

    return ir.repeat(order, [0.0, 1.0], add)[0]


class Bases(NamedTuple):
    """Along u or v. Whatever has no basis that way has one of order 1."""

    numbers: Column  # of each primitive's
    table: Spans

    def order(self, primitive: Value) -> Value:
        order: Value = self.table.orders[self.numbers[primitive]]
        return order

    def rows(self, primitive: Value) -> tuple[Value, Value]:
        """Where its spans begin in the table, and how many there are."""
        first, end = (self.table.offsets[self.numbers[primitive] + side] for side in (0, 1))
        return first, end - first

    def after(self, primitive: Value, steps: Value, each_span: Value) -> Value:
        """The coordinate that some steps reach."""
        first, count = self.rows(primitive)
        span = ir.minimum(steps / each_span, count - 1)
        share = ir.to_float(steps - span * each_span) / ir.to_float(each_span)
        start, end = self.table.starts[first + span], self.table.ends[first + span]
        return ir.select(share < 1.0, lerp(start, end, share), end)

    def at(self, primitive: Value, u: Value) -> Span:
        (first, count), table = self.rows(primitive), self.table
        row = ir.maximum(count_below(table.starts, u, first, first + count, or_equal=True) - 1, first)
        t = clamp(divide(u - table.starts[row], table.ends[row] - table.starts[row]), 0.0, 1.0)
        return Span(table.firsts[row], self.order(primitive), table.places[row], t, table.factors)


@derived
def _bases(kinds: Column, sizes: Column, texts: Column) -> Bases:
    ranks, sets, count = rank(kinds, sizes, texts)
    firsts = each(count, sets.first)
    return Bases(ranks, Spans(*_spans(*(take(column, firsts) for column in (kinds, sizes, texts)))))


@host(Type.INT, Type.INT, Type.FLOAT, Type.FLOAT, Type.INT, Type.INT, Type.FLOAT)
def _spans(kinds: Array, sizes: Array, texts: Array) -> Spans:
    rows = zip(kinds.tolist(), sizes.tolist(), texts, strict=True)
    return spans_of([Basis(bool(kind & 2), kind >> 2, size, bool(kind & 1), text) for kind, size, text in rows])


def with_knots_reversed(geometry: Geometry, chosen: Column | None) -> Geometry:
    """So that curves whose vertices have been turned round keep their shapes."""
    if not (texts := geometry.columns.get(intrinsic_key("ubasis"))):
        return geometry
    ranks, sets, count = rank(texts)
    others = _reversed(take(texts, each(count, sets.first)))
    turned = each(
        texts.count, lambda at: ir.select(ir.ne(chosen[at], 0) if chosen else True, others[ranks[at]], texts[at])
    )
    return geometry.with_intrinsic("ubasis", turned)


@host(Type.STRING)
def _reversed(texts: Array) -> Array:
    return np.array(list(map(reversed_text, texts)), object)


class SoupFaces(NamedTuple):
    """The polygons of all soups."""

    firsts: Column  # of each primitive, and one more
    mesh: Topology  # whose points count from their soup's first vertex


@derived
def soup_faces(faces: Column) -> SoupFaces:
    firsts, offsets, corners = _decoded(faces)
    return SoupFaces(firsts.as_long_as(faces.count + 1), Topology(offsets, corners, filled(offsets.count - 1, 1)))


@host(Type.INT, Type.INT, Type.INT)
def _decoded(faces: Ragged) -> tuple[Array, Array, Array]:
    ends = np.flatnonzero(faces.values < 0) + 1
    return np.searchsorted(ends, faces.offsets, "right"), np.append(0, ends), np.maximum(faces.values, ~faces.values)


class Support(NamedTuple):
    """Inside a kernel, the vertices that a place on a spline is made of. Their weights need not add up to 1."""

    count: Value  # type: ignore[assignment]
    item: Callable[[Value], tuple[Value, Value]]  # a vertex and its weight

    def of(self, value: OfVertex) -> Value:
        def add(which: Value, so_far: Value, weights: Value) -> list[Value]:
            vertex, weight = self.item(which)
            return [so_far + (value(vertex) - base) * weight, weights + weight]

        base = value(self.heaviest())
        return base + divide(*ir.repeat(self.count, [ir.zero(base.type), 0.0], add))

    def heaviest(self) -> Value:
        def consider(which: Value, best: Value, most: Value) -> list[Value]:
            vertex, weight = self.item(which)
            return [ir.select(weight > most, vertex, best), ir.maximum(weight, most)]

        return ir.repeat(self.count, [-1, -1.0], consider)[0]


@dataclass(frozen=True)
class Places:
    """Its methods work inside a kernel."""

    geometry: Geometry

    def shape(self, primitive: Value) -> tuple[Value, Value]:
        """The columns and the rows of its vertices."""
        geometry, sides = self.geometry, sides_of(self.geometry.topology, primitive)
        columns = ir.select(geometry.is_of(LATTICES, primitive), geometry.intrinsic("nu")[primitive], sides)
        return columns, ir.select(columns > 0, sides / columns, 0)

    def wraps(self, primitive: Value) -> tuple[Value, Value]:
        """Whether u goes round, and whether v does."""
        geometry, is_lattice = self.geometry, self.geometry.is_of(LATTICES, primitive)
        u, v = (is_lattice & ir.ne(geometry.intrinsic(f"{way}wrap")[primitive], 0) for way in "uv")
        is_closed = geometry.is_of(CURVES, primitive) & ir.ne(geometry.topology.closed[primitive], 0)
        return u | is_closed | geometry.is_of(QUADRICS, primitive), v

    @functools.cached_property
    def bases(self) -> list[Bases]:
        geometry = self.geometry

        def described(axis: int, at: Value) -> list[Value]:
            is_spline = geometry.is_of(PATCHES if axis else PATCHES | CURVES, at)
            order = ir.select(is_spline, geometry.intrinsic(f"{'uv'[axis]}order")[at], 0)
            order = ir.select(geometry.is_of({PrimType.MESH}, at), 2, order)
            kind = order * 4 + ir.to_int(geometry.is_of(BEZIERS, at)) * 2 + ir.to_int(self.wraps(at)[axis])
            return [ir.select(order > 0, each, 0) for each in (kind, self.shape(at)[axis])]

        with ir.outside():
            count = geometry.count(Owner.PRIMITIVE)
            keys = [each(count, functools.partial(described, axis)) for axis in (0, 1)]
            return [
                _bases(keys[axis][0], keys[axis][1], geometry.intrinsic(f"{way}basis")) for axis, way in enumerate("uv")
            ]

    def support(self, primitive: Value, uvw: Value) -> Support:
        """For a primitive with one vertex, that is all."""
        geometry, mesh, (columns, rows) = self.geometry, self.geometry.topology, self.shape(primitive)
        first, weights = mesh.offsets[primitive], geometry.column(Owner.POINT, "Pw")
        if geometry.types.isdisjoint(CURVES | LATTICES):
            return Support(ir.minimum(columns, 1), lambda _: (first, ir.lift(1.0)))
        along = self.bases[0].at(primitive, uvw.x)
        down = None if geometry.types.isdisjoint(LATTICES) else self.bases[1].at(primitive, uvw.y)

        def item(which: Value) -> tuple[Value, Value]:
            row, column = split(which, along.order) if down else (ir.lift(0), which)
            vertex, weight = first + split(along.first + column, columns)[1], along.weight(column)
            if down:
                vertex, weight = vertex + split(down.first + row, rows)[1] * columns, weight * down.weight(row)
            if weights and weights.type is Type.FLOAT:
                weight *= ir.select(geometry.is_of(CURVES | PATCHES, primitive), weights[mesh.points[vertex]], 1.0)
            return vertex, weight

        return Support(ir.select(rows > 0, along.order * down.order if down else along.order, 0), item)

    def blended(self, primitive: Value, uvw: Value, value: OfVertex) -> Value:
        """Of floats that each vertex has."""
        return self._by_type(primitive, uvw, lambda made: made.of(value), value)

    def heaviest(self, primitive: Value, uvw: Value) -> Value:
        """The vertex whose value stands for those that cannot be blended."""
        return self._by_type(primitive, uvw, lambda made: made.heaviest(), None)

    def _by_type(
        self, primitive: Value, uvw: Value, ask: Callable[[surfaces.Blend | Support], Value], value: OfVertex | None
    ) -> Value:
        geometry, first = self.geometry, self.geometry.topology.offsets[primitive]

        def on_soup() -> Value:
            with ir.outside():
                faces = soup_faces(geometry.intrinsic("faces"))
            face = clamp(
                faces.firsts[primitive] + ir.to_int(uvw.z), faces.firsts[primitive], faces.firsts[primitive + 1] - 1
            )
            tables = topology_tables(geometry)._replace(
                offsets=faces.mesh.offsets.table, closed=faces.mesh.closed.table
            )
            blend = surfaces.Blend.at(tables, face, uvw)
            if value:
                return blend.of(lambda corner: value(first + faces.mesh.points[corner]))
            return first + faces.mesh.points[blend.heaviest()]

        def in_tetrahedron() -> Value:
            weights = [1.0 - uvw.x - uvw.y - uvw.z, *ir.components(uvw)]
            return ask(surfaces.Blend(first, ir.lift(4), [first + at for at in range(4)], weights, ir.lift(0.0)))

        ways = {
            PrimType.POLYGON: lambda: ask(surfaces.Blend.at(topology_tables(geometry), primitive, uvw)),
            PrimType.SOUP: on_soup,
            PrimType.TETRAHEDRON: in_tetrahedron,
        }

        def first_that_fits(types: list[PrimType]) -> list[Value]:
            if not types:
                return [ask(self.support(primitive, uvw))]
            fits = geometry.is_of({types[0]}, primitive)
            return ir.branch(fits, lambda: [ways[types[0]]()], lambda: first_that_fits(types[1:]))

        return first_that_fits(list(ways))[0]

    def position(self, primitive: Value, uvw: Value) -> Value:
        geometry = self.geometry

        def place(vertex: Value) -> Value:
            return geometry.positions[geometry.topology.points[vertex]]

        def inwards() -> list[Value]:
            return [lerp(found, topology_tables(geometry).centre(geometry.positions.table, primitive), uvw.y)]

        found = self.blended(primitive, uvw, place)
        is_inside = geometry.is_of(CURVES, primitive) & self.wraps(primitive)[0] & ir.ne(uvw.y, 0.0)
        return ir.branch(is_inside, inwards, lambda: [found])[0] + self.offset(primitive, uvw)

    def offset(self, primitive: Value, uvw: Value) -> Value:
        """From a quadric's point to a place on it; zero for any other primitive."""
        geometry = self.geometry

        def on_quadric() -> list[Value]:
            (y, x), (across, height) = sincospi(2.0 * uvw.x), sincospi(uvw.y)
            radius = lerp(geometry.intrinsic("tubetaper")[primitive], ir.lift(1.0), uvw.y) * (1.0 - uvw.z)
            local = ir.select(
                geometry.is_of({PrimType.SPHERE}, primitive),
                ir.vector(x * across, y * across, height),
                ir.select(
                    geometry.is_of({PrimType.TUBE}, primitive),
                    ir.vector(x * radius, y * radius, 0.5 - uvw.y),
                    ir.vector(x, -y, 0.0) * (1.0 - uvw.y),
                ),
            )
            return [multiply(local, geometry.intrinsic("transform")[primitive])]

        return ir.branch(geometry.is_of(QUADRICS, primitive), on_quadric, lambda: [ir.zero(Type.VECTOR)])[0]

    def steps(self, primitive: Value) -> list[Value]:
        """In u and in v, one that is small beside a span, and large beside the rounding of a position."""
        if self.geometry.types.isdisjoint(CURVES | LATTICES):
            return [ir.lift(2.0**-9)] * 2
        spans = (ir.to_float(ir.maximum(bases.rows(primitive)[1], 8)) for bases in self.bases)
        return [2.0**-6 / each for each in spans]

    def slope(self, primitive: Value, uvw: Value, axis: int) -> Value:
        """How the position changes with u or with v, by a central difference."""
        step = self.steps(primitive)[axis]
        unit = ir.vector(1.0 - axis, float(axis), 0.0) * step

        def add(side: Value, change: Value, reach: Value) -> list[Value]:
            sign = ir.to_float(side * 2 - 1)
            there = self.held(primitive, uvw + unit * sign)
            return [change + self.position(primitive, there) * sign, reach + there[axis] * sign]

        change, reach = ir.repeat(2, [ir.zero(Type.VECTOR), 0.0], add)
        return divide(change, ir.select(self.wraps(primitive)[axis], 2.0 * step, reach))

    def normal(self, primitive: Value, uvw: Value) -> Value:
        """Of a quadric or a surface, and not of unit length. It is taken just inside the ends, which may be poles."""
        geometry, inset = self.geometry, self.steps(primitive)[1] / 16.0
        inside = ir.vector(uvw.x, clamp(uvw.y, inset, 1.0 - inset), uvw.z)
        along, down = (self.slope(primitive, inside, axis) for axis in (0, 1))
        x, y, _ = matrices.rows(geometry.intrinsic("transform")[primitive])
        is_cap = geometry.is_of({PrimType.TUBE}, primitive) & (uvw.z > 0.0)
        flat = cross(x, y) * ir.select(is_cap & (uvw.y > 0.5), -1.0, 1.0)
        return ir.select(is_cap | geometry.is_of({PrimType.CIRCLE}, primitive), flat, cross(down, along))

    def held(self, primitive: Value, uvw: Value) -> Value:
        """With u and v taken round, or else stopped at 0 and 1."""
        u, v = (
            ir.select(wraps, each - ir.floor(each), clamp(each, 0.0, 1.0))
            for each, wraps in zip((uvw.x, uvw.y), self.wraps(primitive), strict=True)
        )
        return ir.vector(u, v, uvw.z)


def at_places(source: Geometry, owner: Owner, name: str, primitives: Column, uvws: Column) -> Column:
    """An attribute's values at places on primitives. Only floats of points and vertices are blended."""
    column, mesh = source.columns[owner, name], source.topology
    if owner in (Owner.PRIMITIVE, Owner.DETAIL):
        return take(column, primitives if owner is Owner.PRIMITIVE else each(primitives.count, lambda _: ir.lift(0)))

    places = Places(source)

    def element(vertex: Value) -> Value:
        return mesh.points[vertex] if owner is Owner.POINT else vertex

    def blended(at: Value) -> Value:
        if (owner, name) == (Owner.POINT, "P"):
            return places.position(primitives[at], uvws[at])
        return places.blended(primitives[at], uvws[at], lambda vertex: column[element(vertex)])

    if column.type.is_floating and not column.form.items:
        return each(primitives.count, blended)
    return take(column, each(primitives.count, lambda at: element(places.heaviest(primitives[at], uvws[at]))))
