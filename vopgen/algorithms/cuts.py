"""New curves along old ones: parts of them, and the same with more vertices or fewer."""

from collections.abc import Callable
from typing import NamedTuple

from vopgen import ir
from vopgen.algorithms.connectivity import vertex_primitives, vertices_after, vertices_before
from vopgen.algorithms.conversion import STRANDS, as_polygons
from vopgen.algorithms.derive import Blend, derive
from vopgen.algorithms.primitives import sides_of, take_primitives
from vopgen.algorithms.removal import without_orphans
from vopgen.algorithms.runs import Lists, any_of, expand, marked, reduce, where
from vopgen.algorithms.selection import is_chosen
from vopgen.geometry.intrinsics import SOURCES
from vopgen.ir import Operand, Value
from vopgen.library.arithmetic import clamp, distance, divide, dot, lerp
from vopgen.program import (
    Column,
    Geometry,
    Number,
    Topology,
    Writable,
    compact,
    concat,
    each,
    filled,
    indices,
    loop,
    scan,
    sort,
    take,
)
from vopgen.types import Owner, Type

WHOLE = -1.0  # as the start of a span, for a primitive that stays as it is


def as_polylines(geometry: Geometry, chosen: Column | None) -> Geometry:
    """With fine polygons in the places of the chosen splines and circles."""
    if geometry.types.isdisjoint(STRANDS):
        return geometry
    geometry = as_polygons(geometry, None, chosen, STRANDS)
    return take_primitives(geometry, sort(geometry.columns[SOURCES[Owner.PRIMITIVE]]))


def through(
    geometry: Geometry,
    offsets: Column,
    closed: Column,
    count: Number,
    place: Callable[[Value], tuple[Value, Value, Operand]],
    primitives: Column | None = None,
) -> Geometry:
    """With other vertices. For each, `place` gives an old one, a share of the way to the next, and whether it is to
    have a new point, as it must have if it lies between the two. New points come last."""
    mesh, after, old = geometry.topology, vertices_after(geometry.topology), geometry.count()

    def placed(at: Value) -> list[Value]:
        vertex, share, is_new = place(at)
        is_between = (share > 0.0) & (after[vertex] >= 0)
        return [is_between | is_new, vertex, ir.select(is_between, after[vertex], vertex), 1.0 - share, share]

    are_new, a, b, rests, shares = each(count, placed)
    before, (_, new) = scan(are_new)[0], compact(are_new, [a, b, rests, shares])
    sources = [concat([indices(old), take(mesh.points, column)]) for column in new[:2]]
    weights = [concat([filled(old, weight), column]) for weight, column in zip((1.0, 0.0), new[2:], strict=True)]
    points = each(count, lambda at: ir.select(ir.ne(are_new[at], 0), old + before[at], mesh.points[a[at]]))
    return derive(
        geometry,
        points=Blend(sources, [column.as_long_as(sources[0].count) for column in weights]),
        vertices=Blend([a, b], [rests, shares]),
        primitives=primitives,
        topology=Topology(offsets, points, closed),
    )


class Spans(NamedTuple):
    """Parts of primitives, from a start to an end that count edges. Those may pass the seam of a closed one."""

    primitives: Column
    starts: Column
    ends: Column
    closed: Column

    def cut_from(self, geometry: Geometry, is_new: Callable[[Value, Value, Value], Value]) -> Geometry:
        """`is_new(span, is_first, is_last)` says which vertices get new points, of those that need none."""
        mesh, (primitives, starts, ends, closed) = geometry.topology, self

        def size(span: Value) -> Value:
            own = ir.to_int(ir.ceil(ends[span]) - ir.floor(starts[span])) + 1
            own = ir.select(ends[span] > starts[span], own, 1)
            return ir.select(starts[span] < 0.0, sides_of(mesh, primitives[span]), own)

        runs = expand(each(primitives.count, size), "vertices")

        def place(at: Value) -> tuple[Value, Value, Value]:
            span, which = runs.place(at)
            start, sides = ir.maximum(starts[span], 0.0), sides_of(mesh, primitives[span])
            is_cut, is_first, is_last = starts[span] >= 0.0, which < 1, ir.eq(at + 1, runs.offsets[span + 1])
            reach = ir.select(is_cut & is_last, ends[span], ir.floor(start) + ir.to_float(which))
            edge = ir.to_int(ir.floor(reach := ir.select(is_first, start, reach)))
            vertex = mesh.offsets[primitives[span]] + ir.select(edge < sides, edge, edge - sides)
            return vertex, reach - ir.floor(reach), is_cut & is_new(span, is_first, is_last)

        return without_orphans(geometry, through(geometry, runs.offsets, closed, runs.total, place, primitives))


def snapped(reach: Value) -> Value:
    """A count of edges, made whole if only rounding keeps it from being so."""
    whole = ir.round_even(reach)
    return ir.select(ir.absolute(reach - whole) <= 1e-6 + whole * 2e-7, whole, reach)


def divided(geometry: Geometry, extras: Column, share: Callable[[Value, Value], Value]) -> tuple[Geometry, Column]:
    """With more vertices after each, the n-th from 0 at `share(vertex, n)` of its edge; and every vertex's share."""
    mesh, after = geometry.topology, vertices_after(geometry.topology)
    runs = expand(
        each(after.count, lambda at: ir.select(after[at] >= 0, clamp(extras[at], 0, 2**30), 0) + 1), "vertices"
    )

    def of_vertex(at: Value) -> Value:
        vertex, which = runs.place(at)
        return ir.select(which > 0, share(vertex, which - 1), 0.0)

    shares, offsets = each(runs.total, of_vertex), take(runs.offsets, mesh.offsets)
    return through(
        geometry, offsets, mesh.closed, runs.total, lambda at: (runs.owners[at], shares[at], runs.place(at)[1] > 0)
    ), shares


def needed_vertices(geometry: Geometry, fixed: Column, tolerance: Number) -> Column:
    """Flags for the `fixed` ones, and enough more that the rest lie within a tolerance. As Douglas and Peucker did."""
    mesh, owners = geometry.topology, vertex_primitives(geometry.topology)
    places, after = take(geometry.positions, mesh.points), vertices_after(mesh)

    def more(now: tuple[Column, Column]) -> tuple[Column, Column]:
        kept, (before, _) = now[0], scan(now[0])
        firsts = concat([where(kept), filled(1, kept.count)])

        def stray(at: Value) -> Value:
            """The middle of a run counts for a little more, so that a zigzag is halved and not peeled."""
            first, end = firsts[before[at + 1] - 1], firsts[before[at + 1]]
            a, b = places[first], places[ir.select(end < mesh.offsets[owners[at] + 1], end, mesh.offsets[owners[at]])]
            away = distance(
                places[at], lerp(a, b, clamp(divide(dot(places[at] - a, b - a), dot(b - a, b - a)), 0.0, 1.0))
            )
            middling = ir.to_float(ir.minimum(at - first, end - at)) / ir.to_float(end - first)
            return ir.select((away > tolerance) & (at > first), away * (1.0 + middling * 1e-3), 0.0)

        strays = each(kept.count, stray)
        worst = reduce(strays, ir.maximum, firsts)
        added = each(kept.count, lambda at: (strays[at] > 0.0) & ir.eq(strays[at], worst[before[at + 1] - 1]))
        return each(kept.count, lambda at: kept[at] | added[at]), added

    start = each(after.count, lambda at: ir.ne(fixed[at], 0) | (after[at] < 0) | ir.eq(at, mesh.offsets[owners[at]]))
    return loop((start, filled(after.count, 1)), lambda now: any_of(now[1]), more)[0]


def broken(geometry: Geometry, breaks: Column | None, gone: Column | None, *, keeps_closed: bool) -> Geometry:
    """The runs of edges between the vertices that are `breaks`, or between the half-edges that are `gone`."""
    mesh = geometry.topology
    owners, after, before = vertex_primitives(mesh), vertices_after(mesh), vertices_before(mesh)
    touched = marked(owners, mesh.closed.count, breaks or gone)

    def bounds(at: Value) -> list[Value]:
        """Whether a run starts at a vertex, and whether one ends there."""
        leaves, arrives = (
            (edge >= 0) & ~(is_chosen(gone, edge) if gone else ir.lift(False))
            for edge in (ir.select(after[at] >= 0, at, -1), before[at])
        )
        is_break, is_touched = is_chosen(breaks, at) if breaks else False, touched[owners[at]] > 0
        starts = ir.select(is_touched, leaves & (~arrives | is_break), ir.eq(at, mesh.offsets[owners[at]]))
        return [starts, is_touched & arrives & (~leaves | is_break)]

    are_starts, are_ends = each(owners.count, bounds)
    starts, ends, (ends_before, _) = where(are_starts), where(are_ends), scan(are_ends)

    def span(at: Value) -> list[Value]:
        vertex = starts[at]
        curve, end = owners[vertex], ends_before[vertex + 1]
        first = mesh.offsets[curve]
        last = ir.select(
            end < ends_before[mesh.offsets[curve + 1]], ends[end], ends[ends_before[first]] + sides_of(mesh, curve)
        )
        is_touched = touched[curve] > 0
        closed = mesh.closed[curve] & ir.to_int(~is_touched | keeps_closed)
        return [curve, ir.select(is_touched, ir.to_float(vertex - first), WHOLE), ir.to_float(last - first), closed]

    spans = Spans(*each(starts.count, span))
    return spans.cut_from(geometry, lambda at, is_first, _: is_first & ir.ne(are_ends[starts[at]], 0))


def flips_to_chain(geometry: Geometry, sets: Lists) -> Column:
    """Whether each curve must be reversed, to start near where the one before it ends."""
    mesh, flips = geometry.topology, Writable(filled(sets.items.count, 0))

    def ends_of(member: Value) -> list[Value]:
        curve = sets.items[member]
        return [geometry.positions[mesh.points[at]] for at in (mesh.offsets[curve], mesh.offsets[curve + 1] - 1)]

    def chain(number: Value) -> None:
        first = sets.offsets[number]

        def follow(which: Value, last: Value) -> list[Value]:
            start, end = ends_of(first + which)
            gaps = [ir.minimum(*(distance(own, other) for other in ends_of(first + 1))) for own in (start, end)]
            is_flipped = ir.select(
                which > 0, distance(end, last) < distance(start, last), (gaps[0] < gaps[1]) & (sets.length(number) > 1)
            )
            flips[first + which] = ir.to_int(is_flipped)
            return [ir.select(is_flipped, start, end)]

        ir.repeat(sets.length(number), [ir.zero(Type.VECTOR)], follow)

    each(sets.offsets.count - 1, chain)
    return flips.column
