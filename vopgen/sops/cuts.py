"""Carve, PolyCut, Ends, Refine and Join."""

from collections.abc import Callable
from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.attributes import NUMBERS, found, required
from vopgen.algorithms.connectivity import vertex_primitives, vertices_after, vertices_before
from vopgen.algorithms.conversion import refused
from vopgen.algorithms.curves import Curves
from vopgen.algorithms.cuts import WHOLE, Spans, as_polylines, broken, divided, flips_to_chain, needed_vertices, snapped
from vopgen.algorithms.derive import Blend, derive
from vopgen.algorithms.merging import merge
from vopgen.algorithms.primitives import having_sides, sides_of, split
from vopgen.algorithms.removal import keep, only_points, remove_primitives, without_orphans
from vopgen.algorithms.runs import Lists, expand, group_by, marked, where
from vopgen.algorithms.selection import converted, inverted, is_chosen, select
from vopgen.errors import Error, Lacking, unknown
from vopgen.geometry.primitives import CURVES, LATTICES, OUTLINES, PLACED, POLYGONS
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp, divide, length, lerp
from vopgen.program import Column, Geometry, Topology, compact, concat, each, filled, indices, least, take
from vopgen.tracing import FixedMenu, Float, Group, Int, Menu, Parm, Parms, Tabs, Text, Toggle, optional, sop, varying
from vopgen.types import Owner, Type

_RANGE = {
    **optional("firstu", "domainu1", Float(0.25, 0.0, 1.0), True),
    **optional("secondu", "domainu2", Float(0.75, 0.0, 1.0)),
}
_ON_SURFACES = "firstv secondv domainv* usedomainv* divsv"
CLOSURES = "sameclosure open closesharp closeround unroll unrollshared"


def _curves_in(parms: Parms, geometry: Geometry, name: str = "group") -> Column:
    """Flags for the chosen primitives that have an edge. A mesh would be cut as a surface, so it is refused."""
    group, mesh = select(geometry, parms[name], Owner.PRIMITIVE), geometry.topology
    refused(geometry, LATTICES, group)
    return having_sides(mesh, group, least=2)


def _edges(geometry: Geometry, primitive: Value) -> Value:
    return ir.to_float(Curves(geometry).edges(primitive))


@sop(
    "carve",
    inputs=1,
    parms={
        "group": Group(),
        "arclen": Toggle(),
        **_RANGE,
        **{f"usedomainu{n}attrib": Menu("constant attrib scale") for n in (1, 2)},
        **{f"domainu{n}attrib": Text() for n in (1, 2)},
        "onlybreakpoints": Tabs("off on"),
        "divsu": Int(2, 1),
        "allubreakpoints": Toggle(),
        "stdswitcher": Tabs("cut extract"),
        "keepin": Toggle(True),
        "keepout": Toggle(),
        "keepOriginal": Toggle(),
    },
    ignored=f"{_ON_SURFACES} allvbreakpoints extractop onlybreakpoints?",
    order="unconfirmed",
    takes=OUTLINES | PLACED | LATTICES,
    examples=[
        {"secondu": 1},
        {
            "secondu": 1,
            "usedomainu1attrib": "scale",
            "usedomainu2attrib": "attrib",
            "domainu1attrib": "heat",
            "domainu2attrib": "heat",
        },
    ],
)
def carve(parms: Parms, geometry: Geometry) -> Geometry:
    """Cuts curves, or takes points from them. Each part has its own points, in order. A spline becomes a polyline."""
    if not geometry.has_primitives or not (parms.firstu or parms.secondu):
        return geometry
    source = as_polylines(geometry, select(geometry, parms.group, Owner.PRIMITIVE))
    chosen, mesh, is_cutting = _curves_in(parms, source), source.topology, parms.stdswitcher == "cut"
    shares = [_domain(parms, source, number, default) for number, default in ((1, 0.0), (2, 1.0))]
    reach, at_vertices, has_both = _reach(parms, source), parms.onlybreakpoints == "on", parms.firstu and parms.secondu

    def cuts(curve: Value) -> Value:
        """How many there are, with any end of the curve that stands in for one."""
        if at_vertices and parms.allubreakpoints:
            return ir.to_int(ir.absolute(reach(curve, shares[1](curve)) - reach(curve, shares[0](curve)))) + 1
        return ir.maximum(parms.divsu, 1 + is_cutting) if has_both and not at_vertices else ir.lift(2)

    def cut(curve: Value, which: Value) -> Value:
        low, high = (pick(shares[0](curve), shares[1](curve)) for pick in (ir.minimum, ir.maximum))
        share = divide(ir.to_float(which), ir.to_float(cuts(curve) - 1))
        found = (
            reach(curve, low) + ir.to_float(which)
            if at_vertices and parms.allubreakpoints
            else reach(curve, ir.select(share < 1.0, lerp(low, high, share), high))
        )
        return ir.select(which < 0, 0.0, ir.select(which < cuts(curve), found, _edges(source, curve)))

    runs = expand(each(chosen.count, lambda at: ir.select(chosen[at] > 0, cuts(at) + 1, 1)), "primitives")

    def span(at: Value) -> list[Value]:
        curve, which = runs.place(at)
        start, end, is_inside = cut(curve, which - 1), cut(curve, which), (which > 0) & (which < cuts(curve))
        if is_cutting:
            is_kept = (end > start) & ir.select(is_inside, parms.keepin, parms.keepout)
        else:
            is_asked = ir.select(which < 1, parms.firstu, parms.secondu | (which + 1 < cuts(curve)))
            start, is_kept = end, (which < cuts(curve)) & is_asked
        is_whole = chosen[curve] < 1
        return [
            is_kept | is_whole,
            curve,
            ir.select(is_whole, WHOLE, start),
            end,
            mesh.closed[curve] & ir.to_int(is_whole),
        ]

    is_kept, *parts = each(runs.total, span)
    spans = Spans(*compact(is_kept, parts)[1])
    made = spans.cut_from(source, lambda *_: ir.lift(True))
    if is_cutting:
        return made
    are_points = take(chosen, spans.primitives)
    if not parms.keepOriginal:
        return keep(made, primitives=inverted(are_points))
    return merge([geometry, keep(only_points(made), points=converted(made, are_points, Owner.PRIMITIVE, Owner.POINT))])


def _domain(parms: Parms, geometry: Geometry, number: int, default: float) -> Callable[[Value], Value]:
    if parms[name := f"domainu{number}"] is None:
        return lambda _: ir.lift(default)
    if (use := parms[f"use{name}attrib"]) == "constant" or not parms[f"{name}attrib"]:
        return varying(parms, name, geometry, Owner.PRIMITIVE)
    values = required(geometry, Owner.PRIMITIVE, parms[f"{name}attrib"].strip(), [Type.FLOAT], f"{name}attrib")
    scale = varying(parms, name, geometry, Owner.PRIMITIVE) if use == "scale" else lambda _: ir.lift(1.0)
    return lambda at: ir.select(values[at] * scale(at) > 0.0, ir.minimum(values[at] * scale(at), 1.0), 0.0)


def _reach(parms: Parms, geometry: Geometry) -> Callable[[Value, Value], Value]:
    """How many edges along a curve a share of it is."""
    curves = Curves(geometry)
    reached = parms.arclen and curves.reached(vertex_primitives(geometry.topology))

    def reach(curve: Value, share: Value) -> Value:
        edges = share * _edges(geometry, curve)
        if reached:
            edge, t = curves.at_distance(
                reached, curve, share * curves.distance_to(reached, curve, curves.edges(curve))
            )
            edges = ir.select((share > 0.0) & (share < 1.0), ir.to_float(edge) + t, edges)
        return ir.floor(edges + 0.5) if parms.onlybreakpoints == "on" else snapped(edges)

    return reach


@sop(
    "ends",
    inputs=1,
    parms={"group": Group(), "closeu": Menu(CLOSURES)},
    ignored="pshape? closev clamp?",
    order="unconfirmed",
    takes=OUTLINES | PLACED | LATTICES,
    examples=[{"closeu": "unroll"}],
)
def ends(parms: Parms, geometry: Geometry) -> Geometry:
    """Opens, closes or unrolls polygons. A spline can only be opened, or closed as `closeround`."""
    if not geometry.has_primitives or parms.closeu == "sameclosure":
        return geometry
    chosen, mesh = _curves_in(parms, geometry), geometry.topology
    if parms.closeu not in ("open", "closeround"):
        refused(geometry, CURVES, chosen)
    closed = each(chosen.count, lambda at: ir.select(chosen[at] > 0, int("close" in parms.closeu), mesh.closed[at]))
    if "unroll" not in parms.closeu:
        return geometry.with_topology(mesh._replace(closed=closed))
    starts = each(chosen.count, lambda at: ir.select(ir.ne(closed[at], mesh.closed[at]), 0.0, WHOLE))
    spans = Spans(indices(chosen.count), starts, each(chosen.count, lambda at: _edges(geometry, at)), closed)
    return spans.cut_from(geometry, lambda _, __, is_last: is_last & (parms.closeu == "unroll"))


@sop(
    "polycut",
    inputs=1,
    parms={
        "polygons": Group(),
        "type": Menu("points edges"),
        "cutpoints": Group(),
        "cutedges": Group(),
        "strategy": Menu("remove cut"),
        "detectedgechanges": Menu("crossing change"),
        "cutattrib": Text(),
        "cutvalue": Float(),
        "cutstringvalue": Text(),
        "cutthreshold": Float(1.0, 0.0),
        "keepclosed": Toggle(True),
    },
    order="unconfirmed",
    examples=[
        {"cutattrib": "heat", "cutvalue": 0.5, "type": "edges", "strategy": "cut"},
        {"cutattrib": "heat", "detectedgechanges": "change", "cutthreshold": 0.2},
        {"cutattrib": "name", "cutstringvalue": "piece1", "type": "edges"},
    ],
    takes=POLYGONS | PLACED,
)
def polycut(parms: Parms, geometry: Geometry) -> Geometry:
    """Breaks curves at points or edges, or where an attribute crosses a value or changes by more than a threshold."""
    if not geometry.has_primitives:
        return geometry
    chosen, mesh = _curves_in(parms, geometry, "polygons"), geometry.topology
    owners, after, before = vertex_primitives(mesh), vertices_after(mesh), vertices_before(mesh)
    is_at_points, removes = parms.type == "points", parms.strategy == "remove"
    group = select(geometry, *((parms.cutpoints, Owner.POINT) if is_at_points else (parms.cutedges, Owner.EDGE)))
    counts, share = _faults(parms, geometry)

    def is_faulty(edge: Value) -> Value:
        return (edge >= 0) & (after[edge] >= 0) & (counts[edge] > 0)

    def is_cut(at: Value) -> Value:
        if is_at_points:
            return (
                (chosen[owners[at]] > 0) & is_chosen(group, mesh.points[at]) & (is_faulty(at) | is_faulty(before[at]))
            )
        return (chosen[owners[at]] > 0) & is_chosen(group, at) & is_faulty(at)

    flags, breaks = each(owners.count, is_cut), None
    if not is_at_points and not removes:
        extras = each(flags.count, lambda at: flags[at] * counts[at] * int(share is not None))
        geometry, shares = divided(geometry, extras, share or (lambda *_: ir.lift(0.0)))
        breaks = each(shares.count, lambda at: shares[at] > 0.0) if share else _either_end(mesh, flags)
    elif not removes:
        breaks = flags
    gone = None if breaks else each(flags.count, lambda at: flags[at] | flags[after[at]] * int(is_at_points))
    return broken(geometry, breaks, gone, keeps_closed=parms.keepclosed)


def _either_end(mesh: Topology, edges: Column) -> Column:
    return each(edges.count, lambda at: edges[at] | edges[vertices_before(mesh)[at]])


def _faults(parms: Parms, geometry: Geometry) -> tuple[Column, Callable[[Value, Value], Value] | None]:
    """How many cuts each half-edge needs, and where along it they are if the attribute says so."""
    after, name = vertices_after(geometry.topology), parms.cutattrib.strip()
    if not name:
        return filled(after.count, 1), None
    if not (values := found(geometry, Owner.VERTEX, name)):
        raise Lacking(f"parm cutattrib: {unknown('attribute', name, geometry.names(Owner.POINT))}")
    if values.form.items or values.type not in (*NUMBERS, Type.STRING):
        raise Error(f"parm cutattrib: the attribute {name!r} must hold numbers or strings")
    is_crossing = parms.detectedgechanges == "crossing"

    def both(edge: Value) -> list[Value]:
        pair = [values[edge], values[after[edge]]]
        if values.type is Type.STRING:
            return [ir.eq(each, ir.text(parms.cutstringvalue)) for each in pair] if is_crossing else pair
        return [
            ir.to_float(ir.components(each)[0]) - parms.cutvalue if is_crossing else ir.to_float(each) for each in pair
        ]

    def count(edge: Value) -> Value:
        a, b = both(edge)
        if values.type is Type.STRING:
            return ir.to_int(a ^ b if is_crossing else ir.ne(a, b))
        if is_crossing:
            return ir.to_int((a < 0.0) ^ (b < 0.0))
        change = length(b - a) if a.type.shape else ir.absolute(b - a)
        steps = ir.maximum(ir.to_int(ir.ceil(divide(change, parms.cutthreshold))) - 1, 1)
        return ir.select(change > parms.cutthreshold, steps, 0)

    def share(edge: Value, which: Value) -> Value:
        if not is_crossing or values.type is Type.STRING:
            return ir.to_float(which + 1) / ir.to_float(counts[edge] + 1)
        a, b = both(edge)
        return clamp(divide(a, a - b), 1e-30, 1.0)

    counts = each(after.count, count)
    return counts, share


@sop(
    "refine",
    inputs=1,
    parms={
        "group": Group(),
        **_RANGE,
        "divsu": Int(2, 1),
        "stdswitcher": Tabs("refine unrefine subdivide"),
        "tolu": Float(0.01, 0.0),
        **dict.fromkeys(("refinespace", "subdivspace"), FixedMenu("domain arc", without="arc")),
    },
    ignored=f"{_ON_SURFACES} refine? unrefine? tolv",
    order="unconfirmed",
    takes=POLYGONS | PLACED | LATTICES,
    examples=[
        {"secondu": 1, "domainu1": 0.1, "domainu2": 0.9},
        {"stdswitcher": 1, "secondu": 1, "domainu1": 0, "tolu": 0.8},
    ],
)
def refine(parms: Parms, geometry: Geometry) -> Geometry:
    """Adds points to polygons, or with `unrefine` takes away those that the shape can do without, to within `tolu`."""
    if not geometry.has_primitives or not (parms.firstu or parms.secondu):
        return geometry
    chosen, mesh, how = _curves_in(parms, geometry), geometry.topology, parms.stdswitcher
    owners = vertex_primitives(mesh)

    def reaches(vertex: Value) -> list[Value]:
        """Those of the range's ends, in edges from a vertex."""
        given = [each for each in (parms.domainu1, parms.domainu2) if each is not None]
        given = (
            given * 2
            if how == "refine"
            else [parms.domainu1 if parms.firstu else 0.0, parms.domainu2 if parms.secondu else 1.0]
        )
        own, edges = ir.to_float(vertex - mesh.offsets[owners[vertex]]), _edges(geometry, owners[vertex])
        return [snapped(pick(*given[:2]) * edges) - own for pick in (ir.minimum, ir.maximum)]

    if how == "unrefine":
        fixed = each(
            owners.count, lambda at: (chosen[owners[at]] < 1) | (reaches(at)[0] > 0.0) | (reaches(at)[1] < 0.0)
        )
        return without_orphans(geometry, keep(geometry, vertices=needed_vertices(geometry, fixed, parms.tolu)))

    def row(vertex: Value) -> tuple[Value, Value, Value]:
        """Of the cuts inside an edge: where the first is, the step to the next, and how many there are."""
        low, high = reaches(vertex)
        if how == "subdivide":
            step = 1.0 / ir.to_float(parms.divsu)
            return step, step, ir.select((low < 1.0) & (high > 0.0), parms.divsu - 1, 0)
        count = ir.select(high > low, parms.divsu, 1)
        step = ir.select(count > 1, (high - low) / ir.to_float(count - 1), 2.0**30)
        first, end = (
            clamp(each, 0.0, ir.to_float(count))
            for each in (ir.floor((1e-5 - low) / step) + 1.0, ir.ceil((1.0 - 1e-5 - low) / step))
        )
        return low + first * step, step, ir.to_int(end - first)

    extras = each(owners.count, lambda at: chosen[owners[at]] * row(at)[2])
    return divided(geometry, extras, lambda vertex, which: row(vertex)[0] + row(vertex)[1] * ir.to_float(which))[0]


def set_parms(name: str) -> dict[str, Parm]:
    return {name: Menu("all group skip"), "inc": Int(2, 1)}


def in_sets(parms: Parms, name: str, chosen: Column) -> Lists:
    """The chosen primitives: all together, in runs of `inc`, or every `inc`-th together."""
    members, how = where(chosen), parms[name]
    if how == "all":
        return Lists(concat([filled(1, 0), filled(1, members.count)]), members)
    keys = each(members.count, lambda at: split(at, parms.inc)[how == "skip"])
    sets = group_by(
        keys, least(parms.inc, members.count) if how == "skip" else (members.count + parms.inc - 1) // parms.inc
    )
    return Lists(sets.offsets, take(members, sets.items))


@sop(
    "join",
    inputs=1,
    parms={
        "group": Group(),
        "blend": Toggle(True),
        "tolerance": Float(1.0, 0.0),
        "bias": Float(0.5),
        "proximity": Toggle(True),
        **set_parms("joinop"),
        "loop": Toggle(),
        "prim": Toggle(),
        "onlyconnected": Toggle(),
    },
    ignored="knotmult dir",
    order="unconfirmed",
    takes=POLYGONS | PLACED | LATTICES,
    examples=[{"tolerance": 0}],
)
def join(parms: Parms, geometry: Geometry) -> Geometry:
    """Joins polylines end to end. With `blend` and any `tolerance`, each two ends become one point."""
    if not geometry.has_primitives:
        return geometry
    chosen, mesh = _curves_in(parms, geometry), geometry.topology
    sets = in_sets(parms, "joinop", chosen)
    members, flips = sets.items, flips_to_chain(geometry, sets) if parms.proximity else filled(sets.items.count, 0)
    firsts = marked(sets.offsets, members.count)

    def vertex(member: Value, which: Value) -> Value:
        curve = members[member]
        return ir.select(flips[member] > 0, mesh.offsets[curve + 1] - 1 - which, mesh.offsets[curve] + which)

    def link(at: Value) -> list[Value]:
        """Whether it starts a curve, and whether it loses its first vertex."""
        touches = ir.eq(
            *(
                mesh.points[each]
                for each in (vertex(at, ir.lift(0)), vertex(at - 1, sides_of(mesh, members[at - 1]) - 1))
            )
        )
        starts = (firsts[at] > 0) | (~touches & parms.onlyconnected)
        return [starts, ~starts & (touches | (parms.tolerance > 0.0 if parms.blend else False))]

    starts, losses = each(members.count, link)
    runs = expand(each(members.count, lambda at: sides_of(mesh, members[at]) - losses[at]), "vertices")

    def place(at: Value) -> list[Value]:
        member, which = runs.place(at)
        own, is_joint = (
            vertex(member, which + losses[member]),
            ir.eq(at + 1, runs.offsets[member + 1]) & (losses[member + 1] > 0),
        )
        other = vertex(member + 1, ir.lift(0))
        is_joint &= ir.ne(mesh.points[own], mesh.points[other])
        share = ir.select(is_joint, parms.bias if parms.blend else 0.0, 0.0)
        return [own, ir.select(is_joint, other, own), 1.0 - share, share]

    own, others, *weights = each(runs.total, place)
    heads, origin = where(starts), Blend([own, others], weights)
    offsets = concat([take(runs.offsets, heads), filled(1, runs.total)])
    topology = Topology(offsets, indices(runs.total), filled(heads.count, parms.loop))
    source = replace(geometry, volumes={})
    made = derive(
        source, points=origin.through(mesh.points), vertices=origin, primitives=take(members, heads), topology=topology
    )
    return merge([geometry if parms.prim else remove_primitives(geometry, chosen), made])
