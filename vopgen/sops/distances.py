"""SOPs that measure distances, and that spread values along a mesh."""

import math
import operator

from vopgen import ir
from vopgen.algorithms.ancestry import passed_down, shortest_ways
from vopgen.algorithms.attributes import NUMBERS, assign, first_touching, required
from vopgen.algorithms.components import connected
from vopgen.algorithms.connectivity import vertices_after, vertices_before
from vopgen.algorithms.conversion import as_polygons, faceted
from vopgen.algorithms.edges import Edges
from vopgen.algorithms.nearest import point_tree, surface_tree
from vopgen.algorithms.normals import normals_of, point_normals
from vopgen.algorithms.potentials import arrival_times, harmonic, heat_distances
from vopgen.algorithms.primitives import lines_between
from vopgen.algorithms.promotion import combined
from vopgen.algorithms.removal import keep
from vopgen.algorithms.runs import group_by, reduce, tally
from vopgen.algorithms.selection import both, converted, flags_of, is_chosen, select
from vopgen.algorithms.surface_paths import paths
from vopgen.errors import Error
from vopgen.geometry.primitives import OUTLINES, PLACED
from vopgen.ir import Value
from vopgen.library.arithmetic import cross, distance, divide, dot, length, normalize
from vopgen.library.conversion import convert
from vopgen.library.searches import LARGEST_FLOAT, is_inside
from vopgen.program import Column, Geometry, each, filled, indices, take
from vopgen.sops.noise_parms import FALLING
from vopgen.tracing import (
    ANY_TYPE,
    AS_POLYGONS,
    Class,
    Fixed,
    Float,
    Group,
    Menu,
    Name,
    Parm,
    Parms,
    Ramp,
    Text,
    Toggle,
    Vector,
    group_parms,
    optional,
    sop,
)
from vopgen.types import Owner, Type

_OUTPUTS: dict[str, Parm] = {
    **group_parms(),
    **optional("enableoutattrib", "outattrib", Name("dist"), True),
    **optional("enableoutmask", "outmask", Name("mask")),
    "radiusfrom": Menu("parm maxdist"),
    "rad": Float(1.0, 0.0),
    "remap": Ramp(FALLING),
}


def _points(parms: Parms, geometry: Geometry, name: str) -> Column:
    return flags_of(geometry, parms[name], Owner.POINT)


def _with_distances(parms: Parms, geometry: Geometry, away: Column, reached: Column | None = None) -> Geometry:
    """As the parms of `_OUTPUTS` ask. The mask is 0 at points that are not reached."""
    within = select(geometry, parms.group, Owner.POINT)
    sizes = each(away.count, lambda at: ir.select(is_chosen(within, at), ir.absolute(away[at]), 0.0))

    def mask(at: Value) -> Value:
        with ir.outside():
            farthest = parms.radiusfrom == "maxdist" and reduce(sizes, ir.maximum)
        share = divide(sizes[at], farthest[0] if farthest else parms.rad)
        return ir.select(is_chosen(reached, at), convert(parms.remap.at(share), Type.FLOAT), 0.0)

    geometry = assign(geometry, Owner.POINT, parms.outmask, mask, within) if parms.outmask else geometry
    return assign(geometry, Owner.POINT, parms.outattrib, away, within) if parms.outattrib else geometry


@sop(
    "distancealonggeometry",
    inputs=1,
    parms={**_OUTPUTS, "startpts": Group(), "distmetric": Menu("edge surface heat", "surface")},
    examples=[{"startpts": "0", "enableoutmask": 1, "rad": 3}],
    takes=ANY_TYPE,
)
def distancealonggeometry(parms: Parms, geometry: Geometry) -> Geometry:
    """How far each point is from some others, along edges or across polygons; -1 if there is no way."""
    sources, mesh = _points(parms, geometry, "startpts"), faceted(geometry)
    if parms.distmetric == "heat":
        away = heat_distances(mesh, sources, 0.0, 0.5)
    else:
        away = paths(mesh.positions, mesh.topology, sources, crosses_faces=parms.distmetric == "surface")[0]
    return _with_distances(parms, geometry, away, each(away.count, lambda at: away[at] >= 0.0))


@sop(
    "distancefromtarget",
    inputs=1,
    parms={
        **_OUTPUTS,
        "target": Menu("point line plane"),
        "origin": Vector(),
        "dir": Vector((0.0, 1.0, 0.0)),
        "distmetric": Menu("absolute signed"),
    },
    examples=[{"target": "plane", "origin": [0, 0.5, 0], "enableoutmask": 1}],
    takes=ANY_TYPE,
)
def distancefromtarget(parms: Parms, geometry: Geometry) -> Geometry:
    """How far each point is from a point, a line or a plane."""

    def away(at: Value) -> Value:
        offset = geometry.positions[at] - parms.origin
        if parms.target != "plane":
            return length(offset if parms.target == "point" else cross(offset, normalize(parms.dir)))
        height = dot(offset, normalize(parms.dir))
        return height if parms.distmetric == "signed" else ir.absolute(height)

    return _with_distances(parms, geometry, each(geometry.count(), away))


@sop(
    "distancefromgeometry",
    inputs=2,
    parms={
        **_OUTPUTS,
        "refgroup": Group(typed_by="refgrouptype"),
        "refgrouptype": Class("prims points"),
        "distmetric": Menu("surface inside outside"),
    },
    examples=[{"enableoutmask": 1, "rad": 3}],
    takes=(ANY_TYPE, AS_POLYGONS),
)
def distancefromgeometry(parms: Parms, geometry: Geometry, reference: Geometry) -> Geometry:
    """How far each point is from the second input's surface or points. It may count only inside, or only outside."""
    positions, owner = geometry.positions, parms.refgrouptype if reference.has_primitives else Owner.POINT
    chosen = select(reference, parms.refgroup, owner)
    tree = (
        point_tree(reference, chosen, positions)
        if owner is Owner.POINT
        else surface_tree(reference, chosen, positions)[0]
    )

    def away(at: Value) -> list[Value]:
        if owner is Owner.POINT:
            nearest = tree.nearest_point(positions[at], LARGEST_FLOAT)
            return [ir.select(nearest >= 0, distance(positions[at], reference.positions[nearest]), 0.0), nearest >= 0]
        hit, metric = tree.nearest_place(positions[at], LARGEST_FLOAT), parms.distmetric
        counts = metric == "surface" or (is_inside(tree, positions[at]) ^ (metric == "outside"))
        return [ir.select((hit.piece >= 0) & counts, distance(positions[at], hit.position), 0.0), hit.piece >= 0]

    return _with_distances(parms, geometry, *each(positions.count, away))


@sop(
    "heatgeodesic",
    inputs=1,
    parms={
        "group": Fixed(""),
        "srcpoints": Group(),
        "attrib": Name("dist"),
        "smoothing": Float(0.0, 0.0),
        "boundarybalance": Float(0.5, 0.0, 1.0),
    },
    examples=[{"srcpoints": "4"}],
    takes=ANY_TYPE,
)
def heatgeodesic(parms: Parms, geometry: Geometry) -> Geometry:
    """Smooth distances across polygons, by the heat method; -1 where there is no way."""
    away = heat_distances(
        faceted(geometry), _points(parms, geometry, "srcpoints"), parms.smoothing, parms.boundarybalance
    )
    return assign(geometry, Owner.POINT, parms.attrib, away)


@sop(
    "attribfill",
    inputs=1,
    parms={
        "mode": Menu("eikonal poisson diffusion transport", without="diffusion transport"),
        "attrib": Text(),
        "boundary": Group(),
        "speed": Text(),
        "minspeed": Float(1e-8, 1e-30),
        "unreachableval": Float(-1.0),
        **dict.fromkeys(("source", "weights"), Fixed("", lambda parms: parms.mode == "poisson")),
    },
    ignored="mindist timestep extrapolationtype tangentialonly globalrotation",
    examples=[{"attrib": "heat", "boundary": "0-1", "speed": "heat"}],
    takes=ANY_TYPE,
)
def attribfill(parms: Parms, geometry: Geometry) -> Geometry:
    """Fills in an attribute from its values at some points: as times of arrival along edges, or smoothly."""
    if not (name := parms.attrib.strip()):
        return geometry
    fixed, mesh = _points(parms, geometry, "boundary"), faceted(geometry, is_skin=False)
    if parms.mode == "poisson":
        old = required(geometry, Owner.POINT, name, [each for each in NUMBERS if each.is_floating], "attrib")
        parts = [harmonic(mesh, part, fixed) for part in each(old.count, lambda at: ir.components(old[at]))]
        return assign(geometry, Owner.POINT, name, lambda at: ir.vector(*(part[at] for part in parts)))
    speeds = parms.speed.strip() and required(geometry, Owner.POINT, parms.speed.strip(), [Type.FLOAT], "speed")
    slowness = each(fixed.count, lambda at: 1.0 / ir.maximum(speeds[at], parms.minspeed) if speeds else ir.lift(1.0))
    times = arrival_times(mesh, fixed, required(geometry, Owner.POINT, name, [Type.FLOAT], "attrib"), slowness)
    return assign(
        geometry, Owner.POINT, name, lambda at: ir.select(times[at] < math.inf, times[at], parms.unreachableval)
    )


@sop(
    "measurethickness",
    inputs=1,
    parms={
        "group": Group(),
        "attrname": Name("thickness"),
        "maxthickness": Float(1.0, 0.0),
        "raybias": Float(1e-4, 0.0),
        "useinputnormal": Toggle(),
        **dict.fromkeys(("extrasamples", "measurementmethod"), Fixed(0)),
        **dict.fromkeys(("usesdf", "medianofneighbors", "useblur"), Fixed(False)),
    },
    examples=[{"maxthickness": 3}],
    takes=ANY_TYPE,
)
def measurethickness(parms: Parms, geometry: Geometry) -> Geometry:
    """How far a ray goes inwards from each point, up to `maxthickness`."""
    normals = normals_of(geometry, Owner.POINT) if parms.useinputnormal else point_normals(faceted(geometry))
    positions, (tree, _) = geometry.positions, surface_tree(as_polygons(geometry), visits=geometry.positions)

    def thickness(at: Value) -> Value:
        way = -normalize(normals[at])
        hit = tree.next_hit(positions[at] + way * parms.raybias, way, parms.maxthickness - parms.raybias)
        return ir.select(hit.piece >= 0, distance(hit.position, positions[at]), parms.maxthickness)

    return assign(geometry, Owner.POINT, parms.attrname, thickness, select(geometry, parms.group, Owner.POINT))


@sop(
    "edgetransport",
    inputs=1,
    parms={
        "method": Menu("curve net parent", "net"),
        "ptgroup": Group(),
        "primgroup": Group(),
        "attribute": Name("distance"),
        "curvedir": Menu("forward backward"),
        "parentattribute": Name("parent"),
        "roottype": Menu("first last group"),
        "rootgroup": Group(),
        "operation": Menu("transport fromroot sum max min", "sum"),
        "rootvalue": Menu("zero hold"),
        "ignoreattribute": Toggle(True),
        "scalebyedge": Toggle(True),
        "rotatebyedge": Fixed(False),
        "splitmethod": Menu("copy split"),
        "donormalization": Toggle(),
        "normalization": Menu("component global"),
    },
    ignored="mergemethod",
    examples=[{"attribute": "heat", "donormalization": 1}, {"method": "parent", "parentattribute": "mark"}],
    takes=OUTLINES | PLACED,
)
def edgetransport(parms: Parms, geometry: Geometry) -> Geometry:
    """Passes a point attribute on from roots: along each curve, the shortest ways, or links to parents."""
    name, operation, positions = parms.attribute, parms.operation, geometry.positions
    is_constant = operation == "sum" and parms.ignoreattribute
    if not (is_constant or geometry.column(Owner.POINT, name)):
        return geometry
    old = filled(positions.count, 1.0) if is_constant else required(geometry, Owner.POINT, name, NUMBERS, "attribute")
    parents, within = _parents(parms, geometry)
    children = parms.splitmethod == "split" and tally(each(old.count, lambda at: parents[at] + 1), old.count + 1)

    def terms(at: Value) -> list[Value]:
        own, above = (convert(old[each], old.type if old.type.shape else Type.FLOAT) for each in (at, parents[at]))
        is_root, share = parents[at] < 0, 1.0 / ir.to_float(children[parents[at] + 1]) if children else ir.lift(1.0)
        if operation == "sum":
            step = above * distance(positions[at], positions[parents[at]]) if parms.scalebyedge else above
            return [share, ir.select(is_root, 0.0, step * share)]
        if operation in ("max", "min"):
            return [ir.lift(1.0), own]
        start = own if parms.rootvalue == "hold" else ir.zero(own.type)
        is_passed = operation == "transport"
        return [share * float(not is_passed), ir.select(is_root, start, above * share if is_passed else 0.0)]

    scales, steps = each(old.count, terms)
    values, is_rooted = passed_down(
        parents, scales, steps, {"max": ir.maximum, "min": ir.minimum}.get(operation, operator.add)
    )
    within = both(within, is_rooted)
    if parms.donormalization:
        values = _normalized(
            values,
            within,
            passed_down(parents, filled(old.count, 1), _own_numbers(parents), operator.add)[0]
            if parms.normalization == "component"
            else filled(old.count, 0),
        )
    type = held if (held := geometry.type_of(Owner.POINT, name)) in NUMBERS else values.type
    return assign(geometry, Owner.POINT, name, lambda at: convert(values[at], type), within)


def _own_numbers(parents: Column) -> Column:
    return each(parents.count, lambda at: ir.select(parents[at] < 0, at, 0))


def _normalized(values: Column, within: Column, roots: Column) -> Column:
    """So that the greatest under each root is 1."""
    sizes = each(values.count, lambda at: ir.select(ir.ne(within[at], 0), ir.absolute(values[at]), 0.0))
    most = combined(sizes, group_by(roots, values.count), "max")
    return each(values.count, lambda at: divide(values[at], most[roots[at]]))


def _parents(parms: Parms, geometry: Geometry) -> tuple[Column, Column | None]:
    """And flags for the points that take part."""
    count, is_backward = geometry.count(), parms.curvedir == "backward"
    if parms.method == "curve":
        curves = keep(geometry, primitives=select(geometry, parms.primgroup, Owner.PRIMITIVE))
        mesh = curves.topology._replace(closed=filled(curves.count(Owner.PRIMITIVE), 0))
        vertices = first_touching(curves, Owner.VERTEX, Owner.POINT)
        before = take((vertices_after if is_backward else vertices_before)(mesh), vertices, (-1,))
        return take(mesh.points, before, (-1,)), each(count, lambda at: vertices[at] >= 0)
    if is_backward:
        raise Error("parm curvedir: going backward is supported only along each curve")
    chosen = select(geometry, parms.ptgroup, Owner.POINT)
    if parms.method == "parent":
        given = required(geometry, Owner.POINT, parms.parentattribute, [Type.INT], "parentattribute")

        def parent(at: Value) -> Value:
            exists = (given[at] >= 0) & (given[at] < count) & ir.ne(given[at], at) & is_chosen(chosen, given[at])
            return ir.select(exists, given[at], -1)

        return each(count, parent), chosen
    net = _edges_among(geometry, chosen) if chosen else geometry
    if parms.roottype == "group":
        roots = both(chosen, _points(parms, geometry, "rootgroup"))
    else:
        pieces = connected(net, Owner.POINT)
        ends = combined(indices(count), group_by(pieces, count), parms.roottype)
        roots = both(chosen, each(count, lambda at: ir.eq(ends[pieces[at]], at)))
    return shortest_ways(net, roots)


def _edges_among(geometry: Geometry, points: Column) -> Geometry:
    """The same points, with a line for each edge between flagged ones."""
    these, those = Edges.of(geometry, converted(geometry, points, Owner.POINT, Owner.EDGE, every=True)).pairs
    return Geometry.of(geometry.positions, lines_between(these, those))
