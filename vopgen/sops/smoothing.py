"""SOPs that even out attributes and the spacing of points."""

import math

from vopgen import ir
from vopgen.algorithms.attributes import assign, numbers_of, require_as_many_points, required
from vopgen.algorithms.conversion import faceted
from vopgen.algorithms.deformation import local_maps
from vopgen.algorithms.nearest import place_on, point_tree, surface_tree
from vopgen.algorithms.normals import normals_of, primitive_normals, with_fresh_normals
from vopgen.algorithms.runs import reduce
from vopgen.algorithms.selection import converted, inverted, is_chosen, select
from vopgen.algorithms.smoothing import MOST_STEPS, Neighbourhood, blurred, border_points, smoothed
from vopgen.algorithms.surfaces import cotangent_weights
from vopgen.errors import Error
from vopgen.geometry import Role
from vopgen.ir import Value
from vopgen.library import random
from vopgen.library.arithmetic import clamp, divide, dot, length, multiply, normalize
from vopgen.library.conversion import convert
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, Scalar, choose, each, greatest, least, repeat, take
from vopgen.tracing import (
    ANY_TYPE,
    AS_POLYGONS,
    Fixed,
    Float,
    Group,
    Int,
    Menu,
    Name,
    Parms,
    Text,
    Toggle,
    Vector,
    optional,
    sop,
)
from vopgen.types import Owner, Type

_FAR = 1e19
_MOST_PUSHING = 64  # of the nearest points, which push one that is relaxed


def _floats(geometry: Geometry, owner: Owner, pattern: str) -> list[str]:
    names = matching(pattern, geometry.names(owner))
    return [name for name in names if (type := geometry.type_of(owner, name)) and type.is_floating]


def _freedom(geometry: Geometry, chosen: Column | None, pinned: list[Column], weights: Column | None) -> Column | None:
    def free(at: Value) -> Value:
        moves = is_chosen(chosen, at)
        for flags in pinned:
            moves &= ir.eq(flags[at], 0)
        return ir.select(moves, convert(weights[at], Type.FLOAT) if weights else ir.lift(1.0), 0.0)

    return each(geometry.count(), free) if chosen or pinned or weights else None


def _taubin(frequency: Scalar, i: Scalar) -> Scalar:
    """A step that shrinks, and then one that grows, so that frequencies below the given one stay."""
    return choose((i % 2).equals(0), 0.5, 1.0 / (frequency - 2.0))  # type: ignore[no-any-return]


@sop(
    "attribblur",
    inputs=1,
    parms={
        "group": Group(),
        "attributes": Text("P"),
        "method": Menu("uniform edgelength"),
        "iterations": Int(1, 0, MOST_STEPS),
        "mode": Menu("laplacian volumepreserving custom"),
        "frequency": Float(0.1, 0.0, 1.0),
        **dict.fromkeys(("stepsize", "oddstepsize", "evenstepsize"), Float(0.5)),
        "weightattrib": Text(),
        "pinborder": Toggle(True),
        "influencetype": Menu("connectivity proximity"),
        "proxrad": Float(0.5, 0.0),
        "maxneigh": Int(20, 0),
        "enablealpha": Fixed(False),
        "enableblending": Toggle(),
        "originalblend": Float(),
        "blurblend": Float(1.0),
    },
    ignored="alphaattrib",
    examples=[
        {"pinborder": 0, "enableblending": 1, "originalblend": 0.5},
        {"pinborder": 0, "influencetype": 1, "proxrad": 1.5, "maxneigh": 4},
    ],
    takes=ANY_TYPE,
)
def attribblur(parms: Parms, geometry: Geometry) -> Geometry:
    """Moves point attributes towards their neighbours' mean, in two passes for each iteration."""
    is_near, mode = parms.influencetype == "proximity", parms.mode
    around = (
        Neighbourhood.by_nearness(geometry, parms.proxrad, parms.maxneigh)
        if is_near
        else Neighbourhood.by_edges(geometry)
    )
    around = around.by_length(geometry.positions) if parms.method == "edgelength" else around
    pinned = [border_points(geometry)] if parms.pinborder and geometry.has_primitives else []
    chosen = select(geometry, parms.group, Owner.POINT)
    freedom = _freedom(geometry, chosen, pinned, numbers_of(geometry, Owner.POINT, parms.weightattrib.strip()))

    def step(i: Scalar) -> Scalar:
        if mode == "custom":
            return choose((i % 2).equals(0), parms.oddstepsize, parms.evenstepsize)  # type: ignore[no-any-return]
        return parms.stepsize if mode == "laplacian" else _taubin(parms.frequency, i)

    def mixed(old: Column, new: Column) -> Column:
        return each(old.count, lambda at: old[at] * parms.originalblend + new[at] * parms.blurblend)  # type: ignore[no-any-return]

    for name in _floats(geometry, Owner.POINT, parms.attributes):
        old = geometry.columns[Owner.POINT, name]
        new = blurred(old, around, parms.iterations * 2, step, freedom)
        geometry = assign(geometry, Owner.POINT, name, *((mixed(old, new), chosen) if parms.enableblending else [new]))
    return geometry


@sop(
    "smooth",
    inputs=1,
    parms={
        "group": Group(),
        "applyto": Menu("ptpos ptuv ptcolor otherattrib"),
        "attribname": Text(),
        "frequency": Float(0.1, 0.0, 1.0),
        "iterations": Int(8, 0, MOST_STEPS),
    },
    takes=ANY_TYPE,
)
def old_smooth(parms: Parms, geometry: Geometry) -> Geometry:
    """Smooth before Houdini 16: takes out the frequencies above a cutoff, and shrinks little."""
    pattern = {"ptpos": "P", "ptuv": "uv", "ptcolor": "Cd"}.get(parms.applyto) or parms.attribname
    around, freedom = (
        Neighbourhood.by_edges(geometry),
        _freedom(geometry, select(geometry, parms.group, Owner.POINT), [], None),
    )
    for name in _floats(geometry, Owner.POINT, pattern):
        values = geometry.columns[Owner.POINT, name]
        values = blurred(values, around, parms.iterations * 2, lambda i: _taubin(parms.frequency, i), freedom)
        geometry = geometry.with_column(Owner.POINT, name, values)
    return geometry


@sop(
    "smooth::2.0",
    inputs=1,
    parms={
        "group": Group(),
        "contrainedboundary": Menu("none unsharededges groupboundary", "groupboundary"),
        "constrainedpoints": Group(),
        "attributes": Text("P"),
        "method": Menu("uniform scaledominant curvaturedominant"),
        "strength": Float(10.0, 0.0),
        "filterquality": Int(2, 1, 5),
        **optional("useweightattribute", "weightattribute", Name("weight")),
        "updateaffectednmls": Toggle(True),
    },
    examples=[{"contrainedboundary": "none", "strength": 0.1, "useweightattribute": 1, "weightattribute": "heat"}],
    takes=ANY_TYPE,
)
def smooth(parms: Parms, geometry: Geometry) -> Geometry:
    """Smooths point attributes by solving for them at once. A higher quality spares more of the broad shape."""
    pattern, boundary, order = parms.attributes.strip(), parms.contrainedboundary, parms.known("filterquality")
    if pattern and _floats(geometry, Owner.VERTEX, pattern):
        raise Error("parm attributes: smoothing an attribute of vertices is not supported")
    faces, around = select(geometry, parms.group, Owner.PRIMITIVE), Neighbourhood.by_edges(geometry)
    if parms.method != "uniform":
        around = around.by_length(geometry.positions)
    if parms.method == "curvaturedominant":
        around = Neighbourhood(around.lists, cotangent_weights(faceted(geometry), around.lists, around.weights))
    pinned = [flags] if (flags := select(geometry, parms.constrainedpoints, Owner.POINT)) else []
    pinned += [border_points(geometry, of_curves=False)] if boundary != "none" else []
    if faces and boundary == "groupboundary":
        pinned.append(converted(geometry, inverted(faces), Owner.PRIMITIVE, Owner.POINT))
    given = parms.weightattribute and required(
        geometry, Owner.POINT, parms.weightattribute, [Type.FLOAT], "weightattribute"
    )
    weights = given and each(given.count, lambda at: clamp(given[at], 0.0, 1.0))
    freedom = _freedom(geometry, faces and converted(geometry, faces, Owner.PRIMITIVE, Owner.POINT), pinned, weights)
    names = _floats(geometry, Owner.POINT, pattern or "*")
    names = [name for name in names if pattern or geometry.attributes[Owner.POINT, name].role is Role.POINT]
    strength = parms.strength * (2**order / math.comb(2 * order, order))
    for name in names:
        values = smoothed(geometry.columns[Owner.POINT, name], around, strength, order, freedom)
        geometry = geometry.with_column(Owner.POINT, name, values)
    return (
        with_fresh_normals(geometry, faces)
        if "P" in names and "N" not in names and parms.updateaffectednmls
        else geometry
    )


@sop(
    "relax",
    inputs=(1, 2),
    parms={
        **dict.fromkeys(("group", "influencegroup", "surfacegroup"), Group()),
        "maxiterations": Int(10, 0, MOST_STEPS),
        "radius": Float(1.0, 0.0),
        **optional("useradiusattrib", "radiusattrib", Name("pscale"), True),
        "relaxin3d": Toggle(),
        "usenormals": Toggle(True),
        "usegeometricnormals": Toggle(),
        "normal": Vector((0.0, 1.0, 0.0)),
        **optional("usemaxstepattrib", "maxstepattrib", Name("maxstep")),
        **optional("useprimnumattrib", "primnumattrib", Name("sourceprim")),
        **optional("useprimuvwattrib", "primuvwattrib", Name("sourceprimuv")),
    },
    examples=[{"maxiterations": 2, "radiusattrib": "heat", "usemaxstepattrib": 1, "maxstepattrib": "heat"}],
    takes=(ANY_TYPE, AS_POLYGONS),
)
def relax(parms: Parms, geometry: Geometry, surface: Geometry | None) -> Geometry:
    """Pushes apart points whose radii overlap: in space, across their normals, or on a surface.

    The spacing is like Houdini's, but not the positions.
    """
    count, is_flat = geometry.count(), not parms.relaxin3d
    sizes = parms.radiusattrib and numbers_of(geometry, Owner.POINT, parms.radiusattrib)
    radii = each(count, lambda at: ir.maximum(0.0, convert(sizes[at], Type.FLOAT) if sizes else 1.0) * parms.radius)
    largest = reduce(radii, ir.maximum)
    limits = parms.maxstepattrib and required(geometry, Owner.POINT, parms.maxstepattrib, [Type.FLOAT], "maxstepattrib")
    chosen, pushing = (select(geometry, parms[name], Owner.POINT) for name in ("group", "influencegroup"))
    surface = surface if is_flat and surface and surface.has_primitives else None
    on = surface and surface_tree(surface, select(surface, parms.surfacegroup, Owner.PRIMITIVE))

    def normals_at(places: Column) -> Column | None:
        if not is_flat or not parms.usenormals:
            return None
        if not (surface and on):
            return normals_of(geometry, Owner.POINT)
        is_smooth = surface.column(Owner.POINT, "N") and not parms.usegeometricnormals
        held = (
            take(normals_of(surface, Owner.POINT), surface.topology.points) if is_smooth else primitive_normals(surface)
        )

        def normal(at: Value) -> Value:
            spot = place_on(surface, on[1], on[0].nearest_place(places[at], _FAR))
            return spot.blend.of(held.__getitem__) if is_smooth else held[spot.primitive]

        return each(count, normal)

    def relaxed(_: Scalar, places: Column) -> Column:
        tree, normals = point_tree(Geometry.of(places), pushing, places), normals_at(places)

        def place(at: Value) -> Value:
            own, radius = places[at], radii[at]
            near = tree.nearest_points(own, radius + largest[0], _MOST_PUSHING)
            normal = normalize(normals[at] if normals else parms.normal) if is_flat else ir.zero(Type.VECTOR)

            def add(i: Value, total: Value) -> list[Value]:
                other = near.item(i)
                gap = own - places[other]
                apart = random.seeded(ir.minimum(at, other), ir.maximum(at, other), Type.VECTOR) - 0.5
                way = ir.select(ir.eq(gap, 0.0), apart * ir.to_float(ir.select(at < other, 1, -1)), gap)
                overlap = ir.select(ir.eq(at, other), 0.0, ir.maximum(radius + radii[other] - length(gap), 0.0))
                return [total + normalize(way - normal * dot(way, normal)) * (overlap * 0.5)]

            (push,) = ir.repeat(near.length, [ir.zero(Type.VECTOR)], add)
            moved = own + push * ir.minimum(1.0, divide(limits[at] if limits else radius, length(push)))
            if on:
                hit = on[0].nearest_place(moved, _FAR)
                moved = ir.select(hit.piece >= 0, hit.position, moved)
            return ir.select(is_chosen(chosen, at), moved, own)

        return each(count, place)

    result = geometry.with_positions(places := repeat(parms.maxiterations, geometry.positions, relaxed))
    if surface and on and (parms.primnumattrib or parms.primuvwattrib):
        spots = each(count, lambda at: place_on(surface, on[1], on[0].nearest_place(places[at], _FAR))[:2])
        for name, column in zip((parms.primnumattrib, parms.primuvwattrib), spots, strict=True):
            result = assign(result, Owner.POINT, name, column, chosen) if name else result
    return result


@sop(
    "deltamush",
    inputs=2,
    parms={
        "group": Group(),
        "method": Menu("uniform edgelength"),
        "iterations": Int(6, 0, MOST_STEPS),
        "stepsize": Float(0.5),
        "clampstepsize": Toggle(True),
        "pinborder": Toggle(),
        "symmetrize": Fixed(False),
        "updateaffectednmls": Toggle(True),
    },
    ignored="symmetryaxis",
    examples=[{"stepsize": 1.2, "iterations": 1}, {"iterations": 2}],
    takes=ANY_TYPE,
)
def deltamush(parms: Parms, geometry: Geometry, rest: Geometry) -> Geometry:
    """Smooths a deformed mesh, and puts back the detail that the same smoothing takes from its rest shape."""
    require_as_many_points(geometry, rest)
    chosen, around = select(geometry, parms.group, Owner.POINT), Neighbourhood.by_edges(geometry)
    around = around.by_length(rest.positions) if parms.method == "edgelength" else around
    freedom = _freedom(geometry, chosen, [border_points(geometry, of_curves=False)] if parms.pinborder else [], None)
    size = least(greatest(parms.stepsize, 0.0), 1.0) if parms.clampstepsize else parms.stepsize
    original = rest.positions.as_long_as(geometry.count())
    then, now = (
        blurred(each, around, parms.iterations, lambda _: size, freedom) for each in (original, geometry.positions)
    )
    turns = local_maps(faceted(geometry.with_positions(then), is_skin=False), now, is_rigid=True)
    result = assign(
        geometry, Owner.POINT, "P", lambda at: now[at] + multiply(original[at] - then[at], turns[at]), chosen
    )
    return with_fresh_normals(result) if parms.updateaffectednmls else result
