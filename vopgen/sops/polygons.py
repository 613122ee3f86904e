"""SOPs that make polygons and curves from points, or rearrange them."""

import itertools
from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, required
from vopgen.algorithms.conversion import limited_to, refused
from vopgen.algorithms.merging import merge
from vopgen.algorithms.pieces import piece_numbers
from vopgen.algorithms.places import with_knots_reversed
from vopgen.algorithms.primitives import concat_topologies, reordered, turned_over, with_primitives
from vopgen.algorithms.promotion import sort_keys
from vopgen.algorithms.removal import only_points, without_unused_points
from vopgen.algorithms.runs import Lists, constants, expand, rank, where
from vopgen.algorithms.selection import Pattern, as_flags, flags_of, is_chosen, select
from vopgen.errors import located
from vopgen.geometry.primitives import CURVES, LATTICES, OUTLINES, PLACED
from vopgen.ir import Value
from vopgen.library.arithmetic import modulo
from vopgen.library.group_terms import TERM, Range, group_names, is_numbers, written_ranges
from vopgen.program import Column, Geometry, Topology, compact, concat, each, filled, take
from vopgen.tracing import ANY_TYPE, Count, Fixed, Group, Int, Menu, Name, Parms, Tabs, Text, Toggle, Vector, sop
from vopgen.types import Owner, Type


@sop(
    "add",
    inputs=(0, 1),
    parms={
        "keep": Toggle(),
        "remove": Toggle(),
        "switcher": Tabs("pattern group"),
        "group": Group(),
        "add": Menu("all group skip sep attribute"),
        "inc": Int(2, 1),
        "attrname": Name(),
        "closedall": Toggle(),
        "addparticlesystem": Toggle(),
        "appendunusedtoparticlesystem": Fixed(False, lambda parms: parms.addparticlesystem and parms.remove),
        "particlegroup": Fixed("", lambda parms: parms.addparticlesystem and parms.remove),
        "points": Count(0, first=0),
        "usept#": Toggle(True),
        "pt#": Vector(),
        "weight#": Fixed(1.0),
        "prims": Count(1, first=0),
        "prim#": Text(),
        "closed#": Toggle(),
    },
    ignored="switcher?",
    order="confirmed",
    examples=[
        {"points": 1, "prim0": "0-2"},
        {"remove": 1},
        {"switcher": "group", "add": "attribute", "attrname": "name"},
    ],
    takes=ANY_TYPE,
)
def add(parms: Parms, geometry: Geometry | None) -> Geometry:
    """Adds points, and polygons by number or by group. With `keep`, only the input's points stay."""
    geometry = only_points(geometry) if geometry and parms.keep else geometry
    used = [n for n in parms.points if parms[f"usept{n}"] and parms[f"weight{n}"]]
    added = [Geometry.of(concat([filled(1, parms[f"pt{n}"]) for n in used]))] if used else []
    geometry = merge([geometry, *added] if geometry else added)
    if parms.switcher == "group":
        meshes = [_as_polygons(lists, parms.closedall) for lists in _by_group(parms, geometry)]
    else:
        patterns = {n: parms[f"prim{n}"] for n in parms.prims if parms[f"prim{n}"].strip()}
        meshes = [_as_polygons(_listed(parms, geometry, n, text), parms[f"closed{n}"]) for n, text in patterns.items()]
    geometry = with_primitives(geometry, concat_topologies(meshes)) if meshes else geometry
    if parms.addparticlesystem:
        parms.warn("its particle system, a primitive that only marks points for display, is left out")
    return without_unused_points(geometry) if parms.remove and not parms.addparticlesystem else geometry


def _as_polygons(lists: Lists, is_closed: bool) -> Topology:
    """One for each list that is not empty."""
    ends = each(lists.offsets.count, lambda at: ir.eq(at, 0) | (lists.offsets[at] > lists.offsets[at - 1]))
    count, (offsets,) = compact(ends, [lists.offsets])
    closed = filled(count - 1, is_closed)
    return Topology(offsets.as_long_as(closed.count + 1), lists.items, closed)


def _whole(points: Column) -> Lists:
    return Lists(each(2, lambda at: at * points.count), points)


def _members(geometry: Geometry, group: Pattern) -> Column:
    return where(flags_of(geometry, group, Owner.POINT))


def _by_group(parms: Parms, geometry: Geometry) -> list[Lists]:
    if parms.add == "sep":
        known = geometry.groups(Owner.POINT)
        terms = [name for term in TERM.findall(parms.group.text) for name in group_names(term, known)]
        return [_whole(_members(geometry, replace(parms.group, outline=term, fed=None))) for term in terms]
    points = _members(geometry, parms.group)
    if parms.add == "all":
        return [_whole(points)]
    if parms.add == "attribute":
        values = take(required(geometry, Owner.POINT, parms.attrname, (*KEYS, Type.FLOAT), "attrname"), points)
        sets = piece_numbers(sort_keys(values) if values.type is Type.FLOAT else values)[1]
    else:
        sets = rank(
            each(points.count, lambda at: at / parms.inc if parms.add == "group" else modulo(at, parms.inc))
        ).sets
    return [Lists(sets.offsets, take(points, sets.items))]


def _listed(parms: Parms, geometry: Geometry, n: int, text: str) -> Lists:
    """The points of a pattern in the order that it gives them. Those that do not exist are left out."""
    parts: list[Column] = []
    for are_numbers, run in itertools.groupby(TERM.findall(text), is_numbers):
        terms = " ".join(run)
        with located(f"parm prim{n}"):
            parts.append(
                _in_ranges(geometry, list(written_ranges(terms)))
                if are_numbers
                else _members(geometry, Pattern(terms, None, parms.warn))
            )
    return _whole(concat(parts))


def _in_ranges(geometry: Geometry, ranges: list[Range]) -> Column:
    first, last, step, kept = map(constants, zip(*ranges, strict=True))

    def ends(at: Value) -> tuple[Value, Value]:
        return ir.maximum(ir.minimum(first[at], last[at]), 0), ir.minimum(
            ir.maximum(first[at], last[at]), ir.lift(geometry.count()) - 1
        )

    runs = expand(each(first.count, lambda at: ir.maximum(ends(at)[1] - ends(at)[0] + 1, 0)), "vertices")

    def point(item: Value) -> list[Value]:
        at, which = runs.place(item)
        number = ir.select(first[at] <= last[at], ends(at)[0] + which, ends(at)[1] - which)
        return [modulo(ir.absolute(number - first[at]), step[at]) < kept[at], number]

    is_kept, numbers = each(runs.total, point)
    return compact(is_kept, [numbers])[1][0]


@sop(
    "reverse",
    inputs=1,
    parms={
        "group": Group(),
        "vtxsort": Menu("samevertex reverse reverseu reversev swapuv shift", "reverseu"),
        "vtxuoff": Int(),
    },
    ignored="vtxvoff",
    order="unconfirmed",
    takes=ANY_TYPE,
)
def reverse(parms: Parms, geometry: Geometry) -> Geometry:
    """Reverses each primitive's vertices, or cycles those of closed ones. A closed polygon keeps its first vertex."""
    if parms.vtxsort == "samevertex" or not geometry.has_primitives:
        return geometry
    if parms.vtxsort in ("reversev", "swapuv"):  # which leave polygons and curves as they are
        flags = flags_of(geometry, parms.group, Owner.PRIMITIVE)
        return refused(geometry, LATTICES, flags, "reorder the rows of")
    geometry = limited_to(geometry, OUTLINES | PLACED)
    chosen = select(geometry, parms.group, Owner.PRIMITIVE)
    if parms.vtxsort != "shift":
        return with_knots_reversed(turned_over(geometry, chosen), chosen)
    refused(geometry, CURVES, as_flags(geometry, Owner.PRIMITIVE, chosen), "shift the vertices of")

    def source(primitive: Value, which: Value, sides: Value) -> Value:
        moves = is_chosen(chosen, primitive) & (geometry.topology.closed[primitive] > 0)
        return ir.select(moves, modulo(which + modulo(parms.vtxuoff, sides), sides), which)

    return reordered(geometry, source)
