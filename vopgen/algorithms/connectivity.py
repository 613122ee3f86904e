"""Who touches whom: tables that are worked out from a topology, and kept for as long as that is.

A half-edge has the number of the vertex that it leaves. The last vertex of an open curve has none. Where there is no
such element, a table has -1.
"""

from dataclasses import dataclass

from vopgen import ir
from vopgen.algorithms.runs import (
    Lists,
    count_below,
    count_below_near,
    distinct_lists,
    expand,
    group_by,
    owners_of,
    rank,
    scattered,
)
from vopgen.ir import Value
from vopgen.library import arrays, topology
from vopgen.library.arrays import Array
from vopgen.library.topology import entry, span
from vopgen.program import (
    Column,
    Geometry,
    Scalar,
    Topology,
    Writable,
    compact,
    concat,
    derived,
    each,
    filled,
    indices,
    scan,
    sort,
    take,
    when,
)
from vopgen.types import Type

_LEADING = 8  # neighbours, which few points of a mesh exceed
_FEW = 32  # half-edges at a point, on average, beyond which comparing them all with each other takes too long


@derived
def vertex_primitives(mesh: Topology) -> Column:
    return owners_of(mesh.offsets, mesh.points.count)


@derived
def point_vertices(mesh: Topology, points: Scalar) -> Lists:
    return group_by(mesh.points, points)


@derived
def point_primitives(mesh: Topology, points: Scalar) -> Lists:
    return distinct_lists(mesh.points, vertex_primitives(mesh), points)


@derived
def vertices_after(mesh: Topology) -> Column:
    """The next vertex along each one's primitive."""
    owners = vertex_primitives(mesh)
    return each(mesh.points.count, lambda vertex: _after(mesh, vertex, owners[vertex]))


def _after(mesh: Topology, vertex: Value, primitive: Value) -> Value:
    first, end = mesh.offsets[primitive], mesh.offsets[primitive + 1]
    wraps = ir.ne(mesh.closed[primitive], 0) & ir.ne(first, vertex)
    return ir.select(vertex + 1 < end, vertex + 1, ir.select(wraps, first, -1))


@derived
def vertices_before(mesh: Topology) -> Column:
    return scattered(indices(mesh.points.count), vertices_after(mesh), mesh.points.count)


def hedge_ends(mesh: Topology) -> tuple[Column, Column]:
    """The points that each half-edge leaves and reaches."""
    after = vertices_after(mesh)
    sources = each(after.count, lambda vertex: ir.select(after[vertex] >= 0, mesh.points[vertex], -1))
    return sources, take(mesh.points, after, (-1,))


@derived
def point_neighbours(mesh: Topology, points: Scalar) -> Lists:
    def ends(vertex: Value) -> list[Value]:
        after = _after(mesh, vertex, count_below_near(mesh.offsets, vertex, mesh.points.count, or_equal=True) - 1)
        a, b = mesh.points[vertex], mesh.points[after]
        return [ir.select((after >= 0) & ir.ne(a, b), end, -1) for end in (a, b)]

    a, b = each(mesh.points.count, ends)
    are_edges = each(a.count, lambda vertex: a[vertex] >= 0)
    _, (a, b) = compact(are_edges, [a, b])
    return distinct_lists(concat([a, b]), concat([b, a]), points)


@derived
def _leading_items(lists: Lists, count: Scalar) -> Column:
    """Every list's first item, then every second one, and so on, so that elements side by side read side by side."""
    return concat(each(count, lambda at: [lists.items[lists.offsets[at] + which] for which in range(_LEADING)]))


@derived
def point_hedges(mesh: Topology, points: Scalar) -> Lists:
    return distinct_lists(hedge_ends(mesh)[0], indices(mesh.points.count), points)


@derived
def next_in_list(lists: Lists, keys: Column, *, step: int = 1) -> Column:
    """For each element that is listed under its key, the one after it there, or with a `step` of -1 before it."""

    def following(at: Value) -> Value:
        key, other = keys[lists.items[at]], at + step
        return ir.select((other >= lists.offsets[key]) & (other < lists.offsets[key + 1]), lists.items[other], -1)

    return scattered(each(lists.items.count, following), lists.items, keys.count)


@derived
def hedge_rings(mesh: Topology) -> tuple[Column, Column, Column]:
    """Of the half-edges between the same two points as each: the first, the next (going round), and how many."""
    after, count = vertices_after(mesh), mesh.points.count

    def ends(at: Value) -> list[Value]:
        a, b = mesh.points[at], mesh.points[after[at]]
        return [ir.select(after[at] >= 0, end, -1) for end in (ir.minimum(a, b), ir.maximum(a, b))]

    lows, highs = each(count, ends)
    order = sort(lows)
    rising = take(lows, order)

    def crowd(sample: Value) -> Value:
        """How many more have the same lower point, if that is many."""
        at = sample * _FEW
        is_many = (rising[at] >= 0) & ir.eq(rising[at], rising[at + _FEW])
        return ir.branch(is_many, lambda: [count_below(rising, rising[at], or_equal=True) - at], lambda: [0])[0]

    crowding = scan(each(count // _FEW, crowd))[1]
    is_sparse = (crowding >= 0) & (crowding < count)
    return when(
        is_sparse, lambda: _rings_nearby(order, rising, take(highs, order)), lambda: _rings_by_rank(lows, highs)
    )


def _rings_nearby(order: Column, lows: Column, highs: Column) -> tuple[Column, Column, Column]:
    """Of half-edges that are sorted by their lower points, of which each has few."""
    primary, following, sharing = (Writable(filled(order.count, -1, twin=twin)) for twin in range(3))

    def ring(at: Value) -> None:
        def is_in_reach(other: Value) -> Value:
            return (other >= 0) & (other < order.count) & (lows[at] >= 0) & ir.eq(lows[other], lows[at])

        def look(step: Value, first: Value, later: Value, count: Value) -> list[Value]:
            behind, ahead = (is_in_reach(other) & ir.eq(highs[other], highs[at]) for other in (at - step, at + step))
            later = ir.select(ahead & (later < 0), at + step, later)
            return [step + 1, ir.select(behind, at - step, first), later, count + ir.to_int(behind) + ir.to_int(ahead)]

        _, first, later, count = ir.loop([1, at, -1, 1], lambda n, *_: is_in_reach(at - n) | is_in_reach(at + n), look)
        hedge = ir.select(lows[at] >= 0, order[at], -1)
        primary[hedge], following[hedge], sharing[hedge] = (
            order[first],
            order[ir.select(later < 0, first, later)],
            count,
        )

    each(order.count, ring)
    return primary.column, following.column, sharing.column


def _rings_by_rank(lows: Column, highs: Column) -> tuple[Column, Column, Column]:
    edges = rank(lows, highs)
    later = next_in_list(edges.sets, edges.ranks)

    def ring(hedge: Value) -> list[Value]:
        first = edges.sets.items[edges.sets.offsets[edges.ranks[hedge]]]
        found = first, ir.select(later[hedge] >= 0, later[hedge], first), edges.sets.length(edges.ranks[hedge])
        return [ir.select(lows[hedge] >= 0, each, -1) for each in found]

    primary, following, count = each(lows.count, ring)
    return primary, following, count


@derived
def twins(mesh: Topology) -> Column:
    """For each half-edge, the one that runs the other way if just two closed polygons share the edge; or -1."""
    (_, following, count), owners = hedge_rings(mesh), vertex_primitives(mesh)

    def twin(at: Value) -> Value:
        other = following[at]
        is_pair = ir.eq(count[at], 2) & ir.ne(mesh.points[at], mesh.points[other])
        return ir.select(is_pair & ir.ne(mesh.closed[owners[at]] & mesh.closed[owners[other]], 0), other, -1)

    return each(count.count, twin)


@derived
def primitive_neighbours(mesh: Topology) -> Lists:
    """Those that share an edge."""
    owners, (_, following, count) = vertex_primitives(mesh), hedge_rings(mesh)
    pairs = expand(each(count.count, lambda hedge: ir.maximum(count[hedge] - 1, 0)))

    def pair(at: Value) -> list[Value]:
        hedge, which = pairs.place(at)
        other = owners[ir.repeat(which + 1, [hedge], lambda _, now: [following[now]])[0]]
        return [ir.select(ir.ne(owners[hedge], other), owners[hedge], -1), other]

    own, others = each(pairs.total, pair)
    return distinct_lists(own, others, mesh.closed.count)


def topology_tables(geometry: Geometry) -> topology.Topology:
    """Inside a kernel, the tables that library functions take. Those that it does not read are never worked out."""
    mesh = geometry.topology
    columns = (*mesh, vertex_primitives(mesh), *point_vertices(mesh, geometry.count()))
    return topology.Topology(*(column.table for column in columns))


@dataclass(frozen=True)
class Connectivity:
    """Look-ups inside a kernel. Each gives -1, or an empty list, for an element that does not exist."""

    geometry: Geometry

    def one(self, name: str, at: Value) -> Value:
        mesh, points = self.geometry.topology, self.geometry.count()
        tables = {
            "vertex_point": lambda: mesh.points,
            "vertex_primitive": lambda: vertex_primitives(mesh),
            "vertex_next": lambda: next_in_list(point_vertices(mesh, points), mesh.points),
            "vertex_previous": lambda: next_in_list(point_vertices(mesh, points), mesh.points, step=-1),
            "vertex_after": lambda: vertices_after(mesh),
            "vertex_before": lambda: vertices_before(mesh),
            "hedge_next_of_point": lambda: next_in_list(point_hedges(mesh, points), mesh.points),
            "hedge_primary": lambda: hedge_rings(mesh)[0],
            "hedge_next_equivalent": lambda: hedge_rings(mesh)[1],
            "hedge_equivalents": lambda: hedge_rings(mesh)[2],
        }
        return entry(tables[name]().table, at)

    def many(self, name: str, at: Value) -> Array:
        mesh, points = self.geometry.topology, self.geometry.count()
        tables = {
            "primitive_points": lambda: Lists(mesh.offsets, mesh.points),
            "primitive_neighbours": lambda: primitive_neighbours(mesh),
            "point_vertices": lambda: point_vertices(mesh, points),
            "point_primitives": lambda: point_primitives(mesh, points),
            "point_neighbours": lambda: point_neighbours(mesh, points),
            "point_hedges": lambda: point_hedges(mesh, points),
        }
        lists = tables[name]()
        listed = arrays.span(lists.items.table, *span(lists.offsets.table, at), Type.INT)
        if name != "point_neighbours" or at.op != "index":
            return listed
        leading = _leading_items(lists, points)

        def item(which: Value) -> Value:
            return ir.branch(which < _LEADING, lambda: [leading[at + which * points]], lambda: [listed.item(which)])[0]

        return Array(Type.INT, listed.length, item)

    def hedge(self, vertex: Value) -> Value:
        """The half-edge that leaves a vertex."""
        return ir.select(self.one("vertex_after", vertex) >= 0, vertex, -1)

    def source_point(self, hedge: Value) -> Value:
        return self.one("vertex_point", self.hedge(hedge))

    def destination_point(self, hedge: Value) -> Value:
        return self.one("vertex_point", self.one("vertex_after", hedge))

    def hedge_between(self, source: Value, destination: Value) -> Value:
        leaving = self.many("point_hedges", source)
        return nth(leaving, arrays.find(arrays.mapped(leaving, Type.INT, self.destination_point), destination))


def nth(numbers: Array, which: Value) -> Value:
    """An item of a list of elements, or -1."""
    return ir.select(arrays.within(which, numbers.length), numbers.item(which), -1)
