"""SOPs that take attributes from their second input."""

import itertools
from collections.abc import Callable, Iterable

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, PRECEDENCE, assign, conformed, renamed, required, with_group
from vopgen.algorithms.connectivity import topology_tables, vertex_primitives
from vopgen.algorithms.conversion import as_polygons
from vopgen.algorithms.derive import Origin, Stencil, at_default, carried
from vopgen.algorithms.edges import Edges
from vopgen.algorithms.lookups import Lookup, counterparts
from vopgen.algorithms.nearest import point_tree, surface_tree
from vopgen.algorithms.primitives import sides_of
from vopgen.algorithms.runs import Lists, where
from vopgen.algorithms.selection import as_flags, both, flags_of, is_chosen, select
from vopgen.errors import Error, located, unknown
from vopgen.geometry import group_key
from vopgen.ir import Operand, Value
from vopgen.library import arrays
from vopgen.library.arithmetic import clamp, distance, divide, lerp, modulo
from vopgen.library.searches import LARGEST_FLOAT
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, Writable, counted, each, filled, require, scan, take
from vopgen.program.casts import widest
from vopgen.tracing import (
    ANY_TYPE,
    AS_POLYGONS,
    Class,
    Fixed,
    Float,
    Group,
    Int,
    Menu,
    Name,
    Parm,
    Parms,
    Text,
    Toggle,
    optional,
    sop,
)
from vopgen.types import Owner

_LISTS = {
    Owner.DETAIL: ("detailattribs", "detailattriblist", False),
    Owner.PRIMITIVE: ("primitiveattribs", "primattriblist", True),
    Owner.POINT: ("pointattribs", "pointattriblist", True),
    Owner.VERTEX: ("vertexattribs", "vertexattriblist", False),
}


def _pattern(names: str, with_positions: bool) -> str:
    """Nothing stands for everything."""
    return "* " * (names.strip()[:1] in ("", "^")) + names + " ^P" * (not with_positions)


def _received(geometry: Geometry, source: Geometry, owner: Owner, old: str, new: str, origin: Origin) -> Column:
    """A source's attribute for each element, as the type that the geometry has under that name."""
    attribute = source.attributes[owner, old]
    with located(f"the attribute {new!r}"):
        return conformed(
            carried(source.columns[owner, old], attribute, origin), geometry.attributes.get((owner, new), attribute)
        )


@sop(
    "attribcopy",
    inputs=(1, 2),
    parms={
        "srcgroup": Group(typed_by="srcgrouptype"),
        "srcgrouptype": Class("vertices points prims", "points"),
        "destgroup": Group(typed_by="destgrouptype"),
        "destgrouptype": Class("vertices points prims", "points"),
        **optional("matchbyattribute", "attributetomatch", Name("piece")),
        "matchbyattributemethod": Menu("byvalues toelement"),
        "attrib": Menu("colorattrib textureattrib otherattrib", "otherattrib"),
        "attribname": Text("Cd"),
        "copyp": Toggle(True),
        **optional("usenewname", "newname", Text()),
        "class": Class("guess sameasgroup vertices points prims detail"),
        "copydata": Fixed(True),
    },
    ignored="copyvariable",
    examples=[{"attribname": "heat P", "attributetomatch": "mark", "newname": "warmth rest"}],
    takes=ANY_TYPE,
)
def attribcopy(parms: Parms, geometry: Geometry, source: Geometry | None) -> Geometry:
    """Copies attributes element by element, starting again if the source runs out; or from the last that matches."""
    source, own = source or geometry, parms.srcgrouptype
    pattern = {"colorattrib": "Cd", "textureattrib": "uv"}.get(parms.attrib) or parms.attribname
    is_guessed = parms.known("class") == "guess"
    result, taken = geometry, set[str]()
    for owner in dict.fromkeys([own, *PRECEDENCE] if is_guessed else [parms["class"] or own]):
        with located("parm newname"):
            names = renamed(
                _pattern(pattern, parms.copyp),
                parms.newname,
                [each for each in source.names(owner) if each not in taken],
            )
        if names:
            taken.update(names)
            origin = _counterparts(parms, geometry, source, owner)
            within = each(origin.count, lambda at: origin[at] >= 0)  # noqa: B023
            for old, new in names.items():
                attribute = geometry.attributes.get((owner, new), source.attributes[owner, old])
                result = assign(
                    result, owner, new, _received(geometry, source, owner, old, new, origin), within, attribute
                )
    if not taken and "*" not in pattern:
        parms.warn(f"parm attribname: {unknown('attribute', pattern, source.names(own))}")
    return result


def _counterparts(parms: Parms, geometry: Geometry, source: Geometry, owner: Owner) -> Column:
    if owner is Owner.DETAIL:
        return filled(1, 0)
    sources = where(flags_of(source, parms.srcgroup, owner))
    within = select(geometry, parms.destgroup, owner)
    keys = parms.attributetomatch and required(geometry, owner, parms.attributetomatch, KEYS, "attributetomatch")
    turns = scan(as_flags(geometry, owner, within))[0]

    def counterpart(at: Value) -> Value:
        place = modulo(turns[at], sources.count)
        if keys and parms.matchbyattributemethod == "toelement":
            if keys.type is not KEYS[0]:
                raise Error("parm attributetomatch: to name an element, it must be an int")
            return ir.select(is_chosen(within, at) & (keys[at] < source.count(owner)), keys[at], -1)
        if keys:
            with ir.outside():
                known = take(required(source, owner, parms.attributetomatch, [keys.type], "attributetomatch"), sources)
            place = arrays.get(Lookup(known).elements_with(keys[at]), ir.lift(-1), ir.lift(-1))
        return ir.select(is_chosen(within, at) & (place >= 0) & (place < sources.count), sources[place], -1)

    return each(geometry.count(owner), counterpart, like=keys or None).at(32)


@sop(
    "attribtransfer",
    inputs=2,
    parms={
        "srcgroups": Group(typed_by="srcgrouptype"),
        "srcgrouptype": Class("primitive point"),
        "dstgroups": Group(typed_by="dstgrouptype"),
        "dstgrouptype": Class("primitive point"),
        **{
            name: parm
            for toggle, listed, is_on in _LISTS.values()
            for name, parm in optional(toggle, listed, Text(), is_on).items()
        },
        "matchpattrib": Toggle(),
        "kernel": Text("elendt"),
        "kernelradius": Float(10.0, 0.0),
        "maxsamplecount": Int(1, 1),
        **optional("threshold", "thresholddist", Float(10.0, 0.0), True),
        "blendwidth": Float(0.0, 0.0),
    },
    ignored="cardswitcher* copyvariable uniformbias",
    examples=[
        {"vertexattribs": 1},
        {"primitiveattribs": 0, "thresholddist": 0.3, "blendwidth": 0.5, "maxsamplecount": 3, "kernelradius": 2},
    ],
    takes=ANY_TYPE,
)
def attribtransfer(parms: Parms, geometry: Geometry, source: Geometry) -> Geometry:
    """Takes attributes from what is nearest: in full up to the threshold, and then as (1 - t²)² over the blend width.

    Only points blend several samples, and only by the kernel `elendt`.
    """
    result = geometry
    for owner, (_, listed, _) in _LISTS.items():
        names = (
            [] if parms[listed] is None else matching(_pattern(parms[listed], parms.matchpattrib), source.names(owner))
        )
        if names and owner is Owner.DETAIL:
            for name in names:
                result = result.with_column(owner, name, source.columns[owner, name], source.attributes[owner, name])
        elif names:
            result = _transferred(
                parms, result, geometry, source if owner is Owner.POINT else as_polygons(source), owner, names
            )
    return result


def _transferred(
    parms: Parms, result: Geometry, geometry: Geometry, source: Geometry, owner: Owner, names: Iterable[str]
) -> Geometry:
    samples = parms.known("maxsamplecount")
    if samples > 1 and owner is not Owner.POINT:
        raise Error(f"parm maxsamplecount: more than one sample is supported only for points, not {owner} attributes")
    if parms.kernel != "elendt":
        require(parms.blendwidth.equals(0) & (samples == 1), "parm kernel: only 'elendt' is supported for blending")
    reach = LARGEST_FLOAT if parms.thresholddist is None else parms.thresholddist + parms.blendwidth
    origin, gaps = (
        _from_points(parms, geometry, source, owner, reach)
        if owner is Owner.POINT
        else _from_surface(geometry, source, select(source, parms.srcgroups, Owner.PRIMITIVE), owner, reach)
    )

    def share(at: Value) -> Value:
        if parms.thresholddist is None:
            return ir.to_float(gaps[at] >= 0.0)
        return ir.select(gaps[at] >= 0.0, _falloff(gaps[at] - parms.thresholddist, parms.blendwidth), 0.0)

    shares = each(gaps.count, share)
    for name in names:
        attribute = result.attributes.get((owner, name), source.attributes[owner, name])
        new = _received(result, source, owner, name, name, origin)
        old = result.column(owner, name) or at_default(attribute, shares.count)
        least = 0.0 if new.type.is_floating else 0.5
        within = both(select(geometry, parms.dstgroups, owner), each(shares.count, lambda at: shares[at] > least))  # noqa: B023
        result = assign(result, owner, name, _mixed(old, new, shares), within, attribute)
    return result


def _mixed(old: Column, new: Column, shares: Column) -> Column:
    if not new.type.is_floating:
        return new

    def mixed(at: Value) -> Value:
        return ir.select(shares[at] < 1.0, lerp(old[at], new[at], shares[at]), new[at])

    return each(new.count, mixed, like=widest([old, new]))


def _falloff(beyond: Value, width: Value) -> Value:
    share = clamp(divide(beyond, width), 0.0, 1.0)
    return (1.0 - share * share) * (1.0 - share * share)


def _from_points(
    parms: Parms, geometry: Geometry, source: Geometry, owner: Owner, reach: Operand
) -> tuple[Origin, Column]:
    """And how far the nearest is from each; -1 if none is within reach."""
    own, others, samples = geometry.positions, source.positions, parms.known("maxsamplecount")
    tree = point_tree(source, select(source, parms.srcgroups, owner), own)
    nearest = each(own.count, lambda at: tree.nearest_point(own[at], reach))
    gaps = each(own.count, lambda at: ir.select(nearest[at] >= 0, distance(own[at], others[nearest[at]]), -1.0))
    if samples == 1:
        return nearest, gaps
    room = counted(own.count * samples, "samples")
    items, weights = Writable(filled(room, 0)), Writable(filled(room, 0.0))

    def sample(at: Value) -> None:
        near = tree.nearest_points(own[at], reach, samples)

        def weight(which: Value) -> Value:
            return _falloff(distance(own[at], others[near.item(which)]), ir.maximum(parms.kernelradius, 1e-30))

        (whole,) = ir.repeat(near.length, [0.0], lambda which, so_far: [so_far + weight(which)])

        def note(which: Value) -> list[Value]:
            items[at * samples + which] = near.item(which)
            weights[at * samples + which] = ir.select(whole > 0.0, weight(which) / whole, ir.to_float(which < 1))
            return []

        ir.repeat(near.length, [], note)

    each(own.count, sample)
    return Stencil(Lists(each(own.count + 1, lambda at: at * samples), items.column), weights.column), gaps


def _from_surface(
    geometry: Geometry, source: Geometry, chosen: Column | None, owner: Owner, reach: Operand
) -> tuple[Column, Column]:
    """A primitive looks from its centre. A vertex looks from just inside its corner, and takes the nearest corner."""
    tree, facets = surface_tree(source, chosen)
    mesh, theirs = geometry.topology, source.topology

    def nearest(at: Value) -> list[Value]:
        primitive = at if owner is Owner.PRIMITIVE else vertex_primitives(mesh)[at]
        place = topology_tables(geometry).centre(geometry.positions.table, primitive)
        place = place if owner is Owner.PRIMITIVE else lerp(geometry.positions[mesh.points[at]], place, ir.lift(1e-3))
        hit = tree.nearest_place(place, reach)
        found, gap = hit.primitive(facets.table)[0], ir.select(hit.piece >= 0, ir.sqrt(hit.away), -1.0)

        def consider(which: Value, best: Value, least: Value) -> list[Value]:
            vertex = theirs.offsets[found] + which
            away = distance(source.positions[theirs.points[vertex]], place)
            return [ir.select(away < least, vertex, best), ir.minimum(least, away)]

        if owner is Owner.VERTEX:
            found = ir.repeat(ir.select(found >= 0, sides_of(theirs, found), 0), [-1, float("inf")], consider)[0]
        return [found, gap]

    origin, gaps = each(geometry.count(owner), nearest)
    return origin, gaps


_GROUP_LISTS = {
    Owner.PRIMITIVE: ("primitives", "prim"),
    Owner.POINT: ("points", "point"),
    Owner.EDGE: ("edges", "edge"),
    Owner.VERTEX: ("vertices", "vertex"),
}


def _group_parms(owners: Iterable[Owner]) -> dict[str, Parm]:
    parms: dict[str, Parm] = {"groupnameconflict": Menu("skipgroup overwrite addsuffix")}
    for toggle, stem in map(_GROUP_LISTS.__getitem__, owners):
        parms |= optional(toggle, f"{stem}groups", Text(), True) | {f"{stem}nameprefix": Text()}
    return parms


def _with_groups(
    parms: Parms, geometry: Geometry, source: Geometry, received: Callable[[Owner, Column], Column]
) -> Geometry:
    for owner, (_, stem) in _GROUP_LISTS.items():
        pattern = parms[f"{stem}groups"] if parms.declared.parm(f"{stem}groups") else None
        for old in [] if pattern is None else matching(pattern.strip() or "*", source.groups(owner)):
            with located(f"parm {stem}nameprefix"):
                name, taken = Name("").value([parms[f"{stem}nameprefix"] + old]), geometry.groups(owner)
            if name in taken and parms.groupnameconflict == "addsuffix":
                name = next(each for number in itertools.count(2) if (each := f"{name}{number}") not in taken)
            if name not in taken or parms.groupnameconflict == "overwrite":
                geometry = with_group(geometry, owner, name, received(owner, source.columns[group_key(owner, old)]))
    return geometry


def _edges_at(geometry: Geometry, source: Geometry, flags: Column, points: Column) -> Column:
    """Flags for the edges whose points stand for those of a flagged one."""
    return Edges.of(source, flags).flags(geometry, take(points, geometry.topology.points, (-1,)))


@sop(
    "grouptransfer",
    inputs=2,
    parms={
        **_group_parms([Owner.PRIMITIVE, Owner.POINT, Owner.EDGE]),
        **optional("threshold", "thresholddist", Float(10.0, 0.0), True),
        "keepifempty": Fixed(True),
    },
    examples=[{"groupnameconflict": "overwrite", "thresholddist": 0.1}],
    takes=(ANY_TYPE, AS_POLYGONS),
)
def grouptransfer(parms: Parms, geometry: Geometry, source: Geometry) -> Geometry:
    """Takes groups from what is nearest. An edge is in one if the points nearest to its ends have an edge that is."""
    reach = LARGEST_FLOAT if parms.thresholddist is None else parms.thresholddist
    tree, own = point_tree(source, visits=geometry.positions), geometry.positions
    points = each(own.count, lambda at: tree.nearest_point(own[at], reach))
    faces = _from_surface(geometry, source, None, Owner.PRIMITIVE, reach)[0]

    def received(owner: Owner, flags: Column) -> Column:
        if owner is Owner.EDGE:
            return _edges_at(geometry, source, flags, points)
        return take(flags, points if owner is Owner.POINT else faces)

    return _with_groups(parms, geometry, source, received)


@sop(
    "groupcopy",
    inputs=2,
    parms={
        **_group_parms(_GROUP_LISTS),
        **optional("enablematchbyprimattrib", "matchbyprimattrib", Name("name")),
        **optional("enablematchbypointattrib", "matchbypointattrib", Name("id")),
        **optional("enablematchbyvertexattrib", "matchbyvertexattrib", Name("id")),
        "copyemptygroups": Fixed(True),
    },
    examples=[
        {"groupnameconflict": "overwrite"},
        {"groupnameconflict": 1, "enablematchbypointattrib": 1, "matchbypointattrib": "mark"}
        | {"enablematchbyvertexattrib": 1, "matchbyvertexattrib": "mark_vertex"},
    ],
    takes=ANY_TYPE,
)
def groupcopy(parms: Parms, geometry: Geometry, source: Geometry) -> Geometry:
    """Takes groups from the elements with the same numbers, or the same values of an attribute."""

    def received(owner: Owner, flags: Column) -> Column:
        own = Owner.POINT if owner is Owner.EDGE else owner
        if name := parms[parm := f"matchby{_GROUP_LISTS[own][1]}attrib"]:
            required(source, own, name, [required(geometry, own, name, KEYS, parm).type], parm)
        others = counterparts(geometry, source, own, name or "")
        return _edges_at(geometry, source, flags, others) if owner is Owner.EDGE else take(flags, others)

    return _with_groups(parms, geometry, source, received)
