"""SOPs that find places on another geometry, and take its attributes from there."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import assign, required, with_group
from vopgen.algorithms.connectivity import topology_tables
from vopgen.algorithms.conversion import as_polygons, source_place
from vopgen.algorithms.nearest import place_on, point_tree, surface_tree
from vopgen.algorithms.normals import normals_of
from vopgen.algorithms.places import at_places
from vopgen.algorithms.selection import both, select
from vopgen.errors import Error
from vopgen.geometry import group_key
from vopgen.ir import Value
from vopgen.library import surfaces
from vopgen.library.arithmetic import distance, lerp, normalize
from vopgen.library.searches import Hit, Tree
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, each, take
from vopgen.tracing import (
    ANY_TYPE,
    Class,
    Fixed,
    Float,
    Group,
    Menu,
    Name,
    Parms,
    Text,
    Toggle,
    Vector,
    optional,
    sop,
    varying,
)
from vopgen.types import Owner, Type

_FAR = 1e19
_IMPORTED = {Owner.POINT: "pt", Owner.VERTEX: "vertex", Owner.PRIMITIVE: "primitive", Owner.DETAIL: "detail"}
_INTERPOLATED = {Owner.DETAIL: "detail", Owner.PRIMITIVE: "prim", Owner.POINT: "point", Owner.VERTEX: "vert"}


@sop(
    "ray",
    inputs=2,
    parms={
        "group": Group(typed_by="entity"),
        "entity": Class("primitive point", "point"),
        "collision": Group(),
        "method": Menu("minimum project", "project"),
        "dirmethod": Menu("vector normal attribute"),
        "dir": Vector(tuple({"expr": f"@N.{axis}"} for axis in "xyz")),
        "dirattrib": Name("N"),
        "dotrans": Toggle(True),
        "lookfar": Toggle(),
        "putnml": Toggle(),
        "putdist": Toggle(),
        "reverserays": Menu("off on bidirectional"),
        "bidirectionalresult": Menu("closest farthest"),
        "scale": Float(1.0),
        "lift": Float(),
        "bias": Float(),
        **optional("maxraydistcheck", "maxraydist", Float(0.0, 0.0)),
        "sample": Fixed(1, lambda parms: parms.method == "project"),
        **optional("newgrp", "hitgrp", Name("rayHitGroup")),
        **optional("useprimnumattrib", "primnumattrib", Name("hitprim")),
        **optional("useprimuvwattrib", "primuvwattrib", Name("hitprimuv")),
        "getptattribs": Toggle(),
        **{f"{stem}attribnames": Text("*" * (stem == "pt")) for stem in _IMPORTED.values()},
        "gethitgroups": Toggle(),
        **{f"{stem}groupnames": Text("*" * (stem == "pt")) for stem in list(_IMPORTED.values())[:3]},
    },
    ignored="showguide jitter rtolerance combinetype seed",
    examples=[
        {"dir": [1, 0.2, 0.1], "reverserays": 2, "getptattribs": 1, "ptattribnames": "v", "gethitgroups": 1}
        | {"ptgroupnames": "none", "putdist": 1},
        {"method": "minimum", "maxraydistcheck": 1, "maxraydist": 0.2, "newgrp": 1},
    ],
    takes=ANY_TYPE,
)
def ray(parms: Parms, geometry: Geometry, target: Geometry) -> Geometry:
    """Moves points to where their rays meet the second input, or to its nearest place. Those that miss stay put.

    No ray slips between polygons, so there is no tolerance, and a near miss is a miss.
    """
    if target.volumes:
        raise Error("a volume is not supported as the second input; convert it to polygons")
    original, target = target, as_polygons(target)
    positions, chosen = geometry.positions, select(geometry, parms.group, Owner.POINT)
    tree, rows = surface_tree(target, select(target, parms.collision, Owner.PRIMITIVE), positions)
    is_nearest = parms.method == "minimum"
    hit_of = (
        (lambda at: tree.nearest_place(positions[at], _reach(parms))) if is_nearest else _rays(parms, geometry, tree)
    )

    def traced(at: Value) -> list[Value]:
        hit = hit_of(at)
        spot = place_on(target, rows, hit)
        normal = normalize(
            surfaces.normal_at(topology_tables(target), target.positions.table, spot.primitive, spot.uvw)
        )
        return [hit.piece >= 0, hit.position, spot.primitive, spot.uvw, normal]

    hits, places, primitives, uvws, normals = each(positions.count, traced)
    sources = None
    if is_nearest and not target.has_primitives:
        sources = each(positions.count, lambda at: point_tree(target).nearest_point(positions[at], _reach(parms)))
        hits, places = each(sources.count, lambda at: sources[at] >= 0), take(target.positions, sources)
    result, hits = geometry, both(chosen, hits)
    if parms.dotrans:
        lifted = each(hits.count, lambda at: _moved(parms, positions[at], places[at], normals[at]))
        result = assign(result, Owner.POINT, "P", lifted, hits)
    if parms.putnml:
        result = assign(result, Owner.POINT, "N", normals, hits)
    if parms.putdist:
        away = each(hits.count, lambda at: ir.select(ir.ne(hits[at], 0), distance(positions[at], places[at]), 0.0))
        result = assign(result, Owner.POINT, "dist", away, chosen)
    numbers, coordinates = each(hits.count, lambda at: source_place(original, target, primitives[at], uvws[at]))
    if parms.primnumattrib:
        result = assign(
            result, Owner.POINT, parms.primnumattrib, lambda at: ir.select(ir.ne(hits[at], 0), numbers[at], -1)
        )
    if parms.primuvwattrib:
        result = assign(result, Owner.POINT, parms.primuvwattrib, coordinates, hits)
    for owner, stem in reversed(_IMPORTED.items()):
        names = matching(f"{parms[f'{stem}attribnames']} ^P", target.names(owner)) if parms.getptattribs else []
        if owner is not Owner.DETAIL and parms.gethitgroups:
            names += [group_key(owner, each)[1] for each in matching(parms[f"{stem}groupnames"], target.groups(owner))]
        for name in names:
            is_of_points = sources and owner is Owner.POINT
            values = (
                take(target.columns[owner, name], sources)
                if sources and is_of_points
                else at_places(target, owner, name, primitives, uvws)
            )
            result = assign(result, Owner.POINT, name, values, hits, target.attributes[owner, name])
    return with_group(result, Owner.POINT, parms.hitgrp, hits) if parms.hitgrp else result


def _moved(parms: Parms, start: Value, end: Value, normal: Value) -> Value:
    place = ir.select(ir.eq(parms.scale, 1.0), end, lerp(start, end, parms.scale))
    return place if parms.is_zero("lift") else place + normal * parms.lift


def _reach(parms: Parms) -> Value:
    return ir.lift(_FAR if parms.maxraydist is None else parms.maxraydist)


def _rays(parms: Parms, geometry: Geometry, tree: Tree) -> Callable[[Value], Hit]:
    how = parms.dirmethod
    if how == "vector":
        direction = varying(parms, "dir", geometry, Owner.POINT)
    elif how == "normal" or parms.dirattrib == "N":
        direction = normals_of(geometry, Owner.POINT).__getitem__
    else:
        direction = required(geometry, Owner.POINT, parms.dirattrib, [Type.VECTOR], "dirattrib").__getitem__

    def cast(start: Value, way: Value) -> Hit:
        origin, reach = start + way * parms.bias, _reach(parms) - parms.bias
        first = tree.next_hit(origin, way, reach)
        if not parms.lookfar:
            return first
        size = len(first)

        def further(*words: Value) -> list[Value]:
            return [*words[size:], *tree.next_hit(origin, way, reach, Hit(*words[size:]))]

        return Hit(*ir.loop([*first, *first], lambda *words: words[size] >= 0, further)[:size])

    def hit(at: Value) -> Hit:
        start, way = geometry.positions[at], normalize(direction(at))
        if parms.reverserays != "bidirectional":
            return cast(start, -way if parms.reverserays == "on" else way)
        ahead, behind = cast(start, way), cast(start, -way)
        is_better = behind.away < ahead.away if parms.bidirectionalresult == "closest" else behind.away > ahead.away
        is_better = (behind.piece >= 0) & (is_better | (ahead.piece < 0))
        return Hit(*(ir.select(is_better, *pair) for pair in zip(behind, ahead, strict=True)))

    return hit


@sop(
    "attribinterpolate",
    inputs=2,
    parms={
        "group": Group(),
        "totype": Class("points vertices prims detail"),
        "interpby": Menu(
            "primuvw pointweights vertexweights primweights", without="pointweights vertexweights primweights"
        ),
        "numberattrib": Name("sourceprim"),
        "weightsattrib": Name("sourceprimuv"),
        **{f"{stem}attribs": Text("*" * (stem == "point")) for stem in _INTERPOLATED.values()},
        "matchgroups": Toggle(True),
        "computeweights": Fixed(False),
        "prescale": Fixed(1.0),
        "blend": Float(0.0, 0.0, 1.0),
    },
    ignored="computenumberstype computed*attrib normalize threshold",
    examples=[{"numberattrib": "mark", "weightsattrib": "rest", "pointattribs": "P odd_point"}],
    takes=ANY_TYPE,
)
def attribinterpolate(parms: Parms, geometry: Geometry, source: Geometry) -> Geometry:
    """Takes attributes from the second input, at the primitive and the coordinates that each element names."""
    owner, _ = parms.totype, parms.interpby
    primitives = required(geometry, owner, parms.numberattrib, [Type.INT], "numberattrib")
    uvws = required(geometry, owner, parms.weightsattrib, [Type.VECTOR2, Type.VECTOR], "weightsattrib")
    exists = each(uvws.count, lambda at: (primitives[at] >= 0) & (primitives[at] < source.count(Owner.PRIMITIVE)))
    within, result = both(None if owner is Owner.DETAIL else select(geometry, parms.group, owner), exists), geometry

    def mixed(new: Column, old: Column | None) -> Column:
        if not old or old.form != new.form or not new.type.is_floating or parms.is_zero("blend"):
            return new
        return each(new.count, lambda at: lerp(new[at], old[at], parms.blend))

    for other, stem in _INTERPOLATED.items():
        pattern = parms[f"{stem}attribs"]
        names = matching(f"{pattern} ^{parms.numberattrib} ^{parms.weightsattrib}", source.names(other))
        names += [group_key(other, each)[1] for each in matching(pattern, source.groups(other)) if parms.matchgroups]
        for name in (name for name in names if name != "P" or owner is Owner.POINT):
            values = mixed(at_places(source, other, name, primitives, uvws), geometry.column(owner, name))
            result = assign(result, owner, name, values, within, source.attributes[other, name])
    return result
