"""Find Shortest Path and Connect Adjacent Pieces."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, assign, found, required, with_group
from vopgen.algorithms.connectivity import hedge_ends, vertex_primitives
from vopgen.algorithms.derive import derive
from vopgen.algorithms.edges import Edges
from vopgen.algorithms.merging import merge
from vopgen.algorithms.nearest import point_tree
from vopgen.algorithms.primitives import lines_between
from vopgen.algorithms.removal import only_points, without_unused_points
from vopgen.algorithms.routes import routes
from vopgen.algorithms.runs import expand, where
from vopgen.algorithms.selection import is_chosen, select
from vopgen.errors import Lacking, unknown
from vopgen.geometry import Attribute
from vopgen.ir import Value
from vopgen.library.arithmetic import distance
from vopgen.library.searches import LARGEST_FLOAT
from vopgen.program import Column, Geometry, Topology, Writable, compact, each, filled, indices, take
from vopgen.tracing import ANY_TYPE, Fixed, Float, Group, Int, Menu, Name, Parms, Text, Toggle, optional, sop
from vopgen.types import Owner, Type

_OF_POINTS = {"cost": "cost", "prevptnum": "prevpt", "ptnum": "origpt"}
_OF_PATHS = {"startpt": "startpt", "endpt": "endpt", "pathcost": "pathcost"}


@sop(
    "findshortestpath",
    inputs=(1, 2),
    parms={
        **dict.fromkeys(("startpts", "endpts"), Group()),
        "outputpaths": Toggle(True),
        "multiplicity": Menu("anytoany eachtoany anytoeach eachtoeach corresponding"),
        "keep": Toggle(),
        **{
            name: parm
            for stem, default in (_OF_POINTS | _OF_PATHS).items()
            for name, parm in optional(
                f"enableoutput{stem}", f"output{stem}", Name(default), stem in ("cost", "ptnum")
            ).items()
        },
        **optional("enablepathsgroup", "pathsgroup", Name("paths")),
        **optional("enablemaxcost", "maxcost", Float(10.0, 0.0)),
        **optional("enablecost", "cost", Text()),
        **optional("enableprimcost", "primcost", Text()),
        "omitdistance": Toggle(),
        **optional("enablecustomcost", "customcost", Float()),
        **optional("enableprimgroup", "primgroup", Group()),
        **optional("enabledirectedprims", "directedprims", Group()),
        **optional("enableavoidedges", "avoidedges", Group()),
        **dict.fromkeys(("enableadjattrib", "considerturning"), Fixed(False)),
    },
    ignored="adjattrib *angularcost enableprimcustomcost *heuristic",
    order="unconfirmed",
    keeps="point detail",
    examples=[
        {
            "startpts": "0 2",
            "endpts": "4-8",
            "multiplicity": "anytoeach",
            "enablemaxcost": 1,
            "enableprimcost": 1,
            "primcost": "mark_primitive",
        },
        {
            "startpts": "0",
            "endpts": "8",
            "cost": "heat",
            "customcost": 1,
            "primgroup": "1-2",
            "avoidedges": "p0-1 p0-3",
        },
    ],
)
def findshortestpath(parms: Parms, geometry: Geometry, markers: Geometry | None) -> Geometry:
    """The cheapest paths along edges. Starts and ends are taken in the order of their numbers, and none means none.

    Unless the input is kept, each path has its own points.
    """
    starts, ends = (_points_named(parms, name, geometry, markers) for name in ("startpts", "endpts"))
    most = LARGEST_FLOAT if parms.maxcost is None else parms.maxcost
    options = {"pairing": parms.multiplicity if parms.outputpaths else "", "limit": parms.limits.elements}
    reached, before, offsets, points, so_far = routes(
        *_costs(parms, geometry), starts, ends, geometry.count(), most, **options
    )
    count, is_kept = offsets.count - 1, parms.keep or not parms.outputpaths
    paths = Topology(offsets, points if is_kept else indices(points.count), filled(count, 0))
    made = only_points(geometry) if is_kept else derive(only_points(geometry), points=points)
    sources = indices(geometry.count()) if is_kept else points
    values = take(reached, sources) if is_kept else so_far, take(before, sources), sources
    for stem, column in zip(_OF_POINTS, values, strict=True):
        made = (
            assign(made, Owner.POINT, name, column.as_long_as(made.count()))
            if (name := parms[f"output{stem}"])
            else made
        )
    if not parms.outputpaths:
        return merge([made, geometry], shares_points=True)
    made = made.with_topology(paths)
    facts = each(count, lambda at: [points[offsets[at]], points[offsets[at + 1] - 1], so_far[offsets[at + 1] - 1]])
    for stem, column in zip(_OF_PATHS, facts, strict=True):
        if name := parms[f"output{stem}"]:
            made = assign(
                made, Owner.PRIMITIVE, name, column, None, Attribute.named(name, column.type)._replace(default=(-1,))
            )
    made = with_group(made, Owner.PRIMITIVE, parms.pathsgroup, filled(count, 1)) if parms.pathsgroup else made
    return merge([only_points(made), geometry, made], shares_points=True) if is_kept else made


def _points_named(parms: Parms, name: str, geometry: Geometry, markers: Geometry | None) -> Column:
    if not (chosen := select(markers or geometry, parms[name], Owner.POINT)):
        return filled(0, 0)
    if not markers:
        return where(chosen)
    places, tree = take(markers.positions, where(chosen)), point_tree(geometry)
    nearest = each(places.count, lambda at: tree.nearest_point(places[at], LARGEST_FLOAT))
    return compact(each(nearest.count, lambda at: nearest[at] >= 0), [nearest])[1][0]


def _costs(parms: Parms, geometry: Geometry) -> list[Column]:
    """The tail, head and cost of each half-edge, forwards and then backwards. One that is barred has no tail."""
    (a, b), owners = hedge_ends(geometry.topology), vertex_primitives(geometry.topology)
    allowed, one_way, avoided = (
        select(geometry, parms[name], owner) if parms[name] is not None else None
        for name, owner in (
            ("primgroup", Owner.PRIMITIVE),
            ("directedprims", Owner.PRIMITIVE),
            ("avoidedges", Owner.EDGE),
        )
    )
    tolls = {
        owner: required(geometry, owner, parms[name].strip(), [Type.FLOAT, Type.INT], name)
        for name, owner in (("cost", Owner.POINT), ("primcost", Owner.PRIMITIVE))
        if parms[name]
    }

    def step(at: Value) -> list[Value]:
        hedge, is_back = at >> 1, ir.eq(at & 1, 1)
        tail, head = ir.select(is_back, b[hedge], a[hedge]), ir.select(is_back, a[hedge], b[hedge])
        is_open = is_chosen(allowed, owners[hedge]) & ~(is_chosen(avoided, hedge) if avoided else ir.lift(False))
        is_open &= ~(is_back & is_chosen(one_way, owners[hedge])) if parms.directedprims is not None else True
        cost = ir.lift(0.0) if parms.omitdistance else distance(geometry.positions[tail], geometry.positions[head])
        for owner, column in tolls.items():
            cost += ir.to_float(column[head if owner is Owner.POINT else owners[hedge]])
        return [ir.select(is_open, tail, -1), head, cost if parms.customcost is None else cost + parms.customcost]

    return each(a.count * 2, step)


@sop(
    "connectadjacentpieces",
    inputs=1,
    parms={
        "connecttype": Menu("points pieces pointcloud", without="pieces"),
        "pieceattrib": Name("name"),
        **optional("useclusterattrib", "clusterattrib", Name("cluster")),
        "uniformradius": Fixed(True),
        "searchradius": Float(0.1, 0.0),
        "maxsearchpoints": Int(100, 0),
        "maxconnections": Int(1, 0),
        **optional("usemindist", "mindist", Float(0.05)),
        **optional("createlengthattrib", "lengthattrib", Name("restlength")),
    },
    ignored="nptsperarea relax* centroidmethod distancefromcentroid *coneangle",
    order="unconfirmed",
    keeps="point detail",
    takes=ANY_TYPE,
    examples=[
        {
            "searchradius": 2,
            "maxsearchpoints": 8,
            "usemindist": 1,
            "mindist": 0.9,
            "clusterattrib": "mark",
            "pieceattrib": "mark_point",
        }
    ],
)
def connectadjacentpieces(parms: Parms, geometry: Geometry) -> Geometry:
    """Lines from each point to those near it, or to the nearest of each of `maxconnections` other pieces."""
    positions, by_piece = geometry.positions, parms.connecttype == "points"
    names = {parm: parms[parm] for parm in ("pieceattrib", "clusterattrib") if by_piece and parms[parm]}
    keys = [_keys(geometry, name, parm) for parm, name in names.items()]
    sizes = (
        geometry.column(Owner.POINT, "pscale")
        if not by_piece and geometry.type_of(Owner.POINT, "pscale") is Type.FLOAT
        else None
    )
    tree = point_tree(geometry, visits=positions)

    def visit(point: Value, note: Callable[[Value, Value], None]) -> Value:
        near = tree.nearest_points(
            positions[point], parms.searchradius * (sizes[point] if sizes else 1.0), parms.maxsearchpoints
        )

        def is_wanted(other: Value) -> Value:
            wanted = ir.ne(other, point)
            for key in keys:
                wanted &= ir.ne(key[other], key[point])
            return (
                wanted
                if parms.mindist is None
                else wanted & (distance(positions[point], positions[other]) >= parms.mindist)
            )

        def consider(which: Value, count: Value) -> list[Value]:
            is_taken = is_wanted(other := near.item(which))
            if by_piece:
                is_taken &= count < parms.maxconnections
                (is_taken,) = ir.repeat(
                    ir.select(is_taken, which, 0),
                    [is_taken],
                    lambda at, so_far: [
                        so_far & ~(is_wanted(near.item(at)) & ir.eq(keys[0][near.item(at)], keys[0][other]))
                    ],
                )
            note(ir.select(is_taken, count, -1), other)
            return [count + ir.to_int(is_taken)]

        return ir.repeat(near.length, [0], consider)[0]

    runs = expand(each(positions.count, lambda at: visit(at, lambda *_: None)), "lines")
    others = Writable(filled(runs.total, 0))

    def write(point: Value) -> None:
        visit(
            point,
            lambda place, other: others.__setitem__(ir.select(place >= 0, runs.offsets[point] + place, -1), other),
        )

    each(positions.count, write)
    a, b = Edges.between(runs.owners, others.column, positions.count).pairs
    made = only_points(geometry).with_topology(lines_between(a, b))
    if parms.lengthattrib:
        made = assign(
            made, Owner.PRIMITIVE, parms.lengthattrib, lambda at: distance(positions[a[at]], positions[b[at]])
        )
    return without_unused_points(assign(made, Owner.POINT, parms.pieceattrib, keys[0])) if by_piece else made


def _keys(geometry: Geometry, name: str, parm: str) -> Column:
    if not (keys := found(geometry, Owner.POINT, name)) or keys.form.items or keys.type not in KEYS:
        raise Lacking(f"parm {parm}: {unknown('int or string attribute', name, geometry.names(Owner.PRIMITIVE))}")
    return keys
