"""SOPs that cut polygons up, and that make them one again."""

import operator
from typing import Any

from vopgen import ir
from vopgen.algorithms.attributes import assign, first_touching, require_as_many_points
from vopgen.algorithms.bounds import corners
from vopgen.algorithms.connectivity import twins, vertex_primitives
from vopgen.algorithms.conversion import limited_to
from vopgen.algorithms.derive import derive
from vopgen.algorithms.merging import merge
from vopgen.algorithms.meshing.convexing import convexed
from vopgen.algorithms.meshing.holes import filled_in
from vopgen.algorithms.meshing.mesh import rebuild
from vopgen.algorithms.meshing.outlines import dissolved
from vopgen.algorithms.meshing.slicing import edges_divided, sliced
from vopgen.algorithms.normals import area_vectors, with_fresh_normals
from vopgen.algorithms.primitives import places_of, turned_over
from vopgen.algorithms.removal import remove_primitives, without_orphans, without_unused_points
from vopgen.algorithms.runs import any_of, reduce, where
from vopgen.algorithms.selection import both, converted, flags_of, inverted, select
from vopgen.algorithms.splitting import dual, parted
from vopgen.algorithms.triangles import triangulated
from vopgen.geometry import group_key, group_name
from vopgen.geometry.primitives import PLACED, POLYGONS, is_hidden
from vopgen.ir import Value
from vopgen.library import euler
from vopgen.library.arithmetic import divide, dot, multiply
from vopgen.library.matrices import transpose
from vopgen.patterns import matches
from vopgen.program import Column, Geometry, Number, each, filled, read, require, take
from vopgen.program.operations import require_within_limit
from vopgen.tracing import Fixed, Float, Group, Int, Menu, Name, Parms, Text, Toggle, Vector, optional, sop
from vopgen.types import Owner

_CHOSEN = (Owner.PRIMITIVE, "is chosen")
_ANY_SIDES = 2**30


@sop(
    "divide",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "convex": Toggle(True),
        **optional("usemaxsides", "numsides", Int(3, 3), True),
        **optional("planar", "plantol", Float(1e-4, 0.0), True),
        "noslivers": Toggle(),
        "avoidsmallangles": Toggle(),
        "smooth": Fixed(False),
        "brick": Toggle(),
        "size": Vector((1.0, 1.0, 1.0)),
        "offset": Vector(),
        "angle": Vector(),
        "fixsharededges": Toggle(True),
        "removesh": Toggle(),
        "dual": Toggle(),
        "dualattribstoswap": Text("* ^P", formerly=""),
    },
    ignored="weight divs",
    order="unconfirmed",
    takes=POLYGONS | PLACED,
    examples=[{"numsides": 4}, {"convex": 0, "brick": 1, "size": 0.7, "group": "0-1"}],
)
def divide_(parms: Parms, geometry: Geometry, rest: Geometry | None) -> Geometry:
    """Cuts polygons into convex ones or into bricks, removes the edges that they share, or gives their dual."""
    if not geometry.has_primitives:
        return geometry
    chosen = select(geometry, parms.group, Owner.PRIMITIVE)
    geometry = geometry.with_column(*_CHOSEN, both(chosen, geometry.of_types(POLYGONS)))
    if parms.convex:
        if rest:
            require_as_many_points(geometry, rest)
        geometry = _convexed(parms, geometry, (rest or geometry).positions)
    if parms.brick:
        geometry = _bricked(parms, geometry)
    if parms.removesh:
        inside, across = take(geometry.columns[_CHOSEN], vertex_primitives(geometry.topology)), twins(geometry.topology)
        shared = each(across.count, lambda at: (across[at] >= 0) & (inside[at] > 0))
        geometry = _dissolved(geometry, shared, -1.0, keeps_points=False)
    if parms.dual:
        if chosen:
            others = remove_primitives(geometry, geometry.columns[_CHOSEN])
            geometry = merge([others, _dual(parms, remove_primitives(geometry, inverted(geometry.columns[_CHOSEN])))])
        else:
            geometry = _dual(parms, limited_to(geometry, POLYGONS))
    return geometry.without([_CHOSEN])


def _convexed(parms: Parms, geometry: Geometry, rest: Column) -> Geometry:
    chosen, sides = geometry.columns[_CHOSEN], parms.known("numsides") if parms.usemaxsides else _ANY_SIDES
    if sides == 3 and not parms.noslivers and not parms.avoidsmallangles:
        return triangulated(geometry, chosen, rest)
    flatness = 1e38 if parms.plantol is None else parms.plantol
    options = {"are_plump": parms.avoidsmallangles, "drops_slivers": parms.noslivers}
    return rebuild(geometry, convexed, chosen, rest, sides, flatness, **options).geometry


def _bricked(parms: Parms, geometry: Geometry) -> Geometry:
    """The bricks start at the corner of the box round the polygons."""
    _check_bricks(parms, geometry)
    for axis in range(3):
        faces = both(geometry.columns[_CHOSEN], geometry.topology.closed)
        options = {"only_at_zero": False, "mends": parms.fixsharededges, "most": parms.limits.elements}
        geometry = rebuild(geometry, sliced, _heights(parms, geometry, faces, axis), faces, 1e-4, **options).geometry
    return geometry


def _check_bricks(parms: Parms, geometry: Geometry) -> None:
    """Before the first axis, whose cuts would stay within the limit and take long."""
    areas, faces = area_vectors(geometry), both(geometry.columns[_CHOSEN], geometry.topology.closed)

    def corners_made(at: Value) -> Value:
        x, y, z = ir.components(divide(ir.vector(1.0, 1.0, 1.0), parms.size))
        count = dot(ir.absolute(_turned(parms, areas[at])), ir.absolute(ir.vector(y * z, z * x, x * y))) * 2.0
        return ir.select((faces[at] > 0) & (count > 0.0), count, 0.0)

    total = read(reduce(each(areas.count, corners_made), operator.add))
    require_within_limit(total, "it would make about {:,.0f} vertices")


def _turned(parms: Parms, way: Value) -> Value:
    return multiply(way, transpose(euler.to_matrix(parms.angle, ir.lift(0), in_degrees=True)))


def _heights(parms: Parms, geometry: Geometry, faces: Column, axis: int) -> Column:
    """How many bricks along an axis each point lies."""
    places = each(geometry.count(), lambda at: _turned(parms, geometry.positions[at]))
    used = where(converted(geometry, faces, Owner.PRIMITIVE, Owner.POINT))

    def height(at: Value) -> Value:
        return ir.components(divide(places[at] - corners(places, used)[0] - parms.offset, parms.size))[axis]

    return each(places.count, height)


def _dual(parms: Parms, geometry: Geometry) -> Geometry:
    topology, points, vertices = dual(geometry)
    centres = places_of(geometry, Owner.PRIMITIVE)
    made = derive(
        geometry.without(group_key(Owner.EDGE, name) for name in geometry.groups(Owner.EDGE)),
        points=first_touching(geometry, Owner.POINT, Owner.PRIMITIVE),
        vertices=vertices,
        primitives=take(first_touching(geometry, Owner.PRIMITIVE, Owner.POINT), points),
        topology=topology,
        positions=centres,
    )
    swapped = [
        key
        for key in geometry.attributes
        if key[0] in (Owner.POINT, Owner.PRIMITIVE) and key[1] != "P" and key != _CHOSEN and not is_hidden(key[1])
        if matches(parms.dualattribstoswap, group_name(key) or key[1])
    ]
    made = made.without(swapped)
    for key in swapped:
        column, attribute = geometry.columns[key], geometry.attributes[key]
        if key[0] is Owner.POINT:
            made = made.with_column(Owner.PRIMITIVE, key[1], take(column, points), attribute)
        else:
            made = assign(made, Owner.POINT, key[1], column, None, attribute)
    return without_unused_points(made)


def _dissolved(geometry: Geometry, edges: Column, angle: Number, *, keeps_points: bool, **options: Any) -> Geometry:
    made = rebuild(geometry, dissolved, edges, angle, **options).geometry
    return made if keeps_points else without_orphans(geometry, made)


@sop(
    "dissolve::2.0",
    inputs=1,
    parms={
        "group": Group(),
        "invertsel": Menu("delete keep"),
        "compnorms": Toggle(),
        **optional("reminlinepts", "coltol", Float(45.0, 0.0, 180.0), True),
        "remunusedpts": Toggle(True),
        "bridge": Menu("bridge disjoint delete"),
        "deldegeneratebridges": Toggle(),
        "boundarycurves": Toggle(),
    },
    order="unconfirmed",
    examples=[{"group": "p1-5 p2-6 p4-5 p6-7 p8-9 p10-11 p9-13 p10-14"}, {"group": "p14-15 p5-9 p5-6 p4-5"}],
    takes=POLYGONS | PLACED,
)
def dissolve(parms: Parms, geometry: Geometry) -> Geometry:
    """Removes edges, and joins the polygons on their two sides. With no group, none is selected."""
    edges = select(geometry, parms.group, Owner.EDGE) or filled(geometry.count(Owner.VERTEX), 0)
    geometry = _dissolved(
        geometry,
        inverted(edges) if parms.invertsel == "keep" else edges,
        -1.0 if parms.coltol is None else parms.coltol,
        keeps_points=not parms.remunusedpts,
        holes=parms.bridge,
        trims=parms.deldegeneratebridges,
        leaves_curves=parms.boundarycurves,
    )
    return with_fresh_normals(geometry) if parms.compnorms else geometry


@sop(
    "edgedivide",
    inputs=1,
    parms={
        "group": Group(),
        "numdivs": Int(2, 1),
        "applytoall": Fixed(True),
        "sharedpoints": Toggle(),
        "connectpoints": Fixed(False),
    },
    ignored="closepath tolerance",
    order="unconfirmed",
    examples=[{"group": "*"}],
    takes=POLYGONS | PLACED,
)
def edgedivide(parms: Parms, geometry: Geometry) -> Geometry:
    """Puts points along the edges of a group. Unless they are shared, each polygon gets its own."""
    if not (edges := select(geometry, parms.group, Owner.EDGE)):
        return geometry
    options = {"are_shared": parms.sharedpoints, "most": parms.limits.elements}
    return rebuild(geometry, edges_divided, each(edges.count, lambda at: edges[at] * parms.numdivs), **options).geometry


@sop(
    "polyfill",
    inputs=1,
    parms={
        "group": Group(),
        "fillmode": Menu("none tris trifan quadfan quads gridquads", "quads", "gridquads"),
        "completeloops": Fixed(True, lambda parms: parms.group),
        "reverse": Toggle(),
        "uniquepoints": Toggle(),
        "updatenorms": Toggle(True),
        "looptoggle": Fixed(False),
        "loopgrouptoggle": Fixed(False),
        "corneroffset": Int(),
        "customcornerstoggle": Fixed(False),
        **optional("subdivtoggle", "translate", Float(), True),
        **optional("patchgrouptoggle", "patchgroup", Name("patch")),
        "groupappend": Toggle(),
    },
    ignored="loopdistance smoothtoggle smoothstrength perfectgrid customcorners tangentstrength groups loopgroup",
    order="different",
    examples=[{"fillmode": "quadfan", "translate": 0.2, "patchgrouptoggle": 1, "patchgroup": "odd_primitive"}],
    takes=POLYGONS | PLACED,
)
def polyfill(parms: Parms, geometry: Geometry) -> Geometry:
    """Fills holes. Quads need an even number of edges, and `quads` lays them as one strip, with no new points."""
    edges, mode = flags_of(geometry, parms.group, Owner.EDGE), parms.fillmode
    made, _, (normals, skipped) = rebuild(
        geometry, filled_in, edges, parms.corneroffset if "quad" in mode else 0, mode=mode
    )
    require(~any_of(skipped), "quads cannot fill a hole with an odd number of edges", is_warning=True)
    patch = each(made.count(Owner.PRIMITIVE), lambda at: at >= geometry.count(Owner.PRIMITIVE))
    if mode.endswith("fan") and parms.translate is not None:
        positions = made.positions
        made = made.with_positions(
            each(made.count(), lambda at: positions[at] + normals[at] * parms.translate, like=positions)
        )
    if parms.reverse:
        made = turned_over(made, patch)
    if parms.uniquepoints:
        made = parted(made, patch)
    if parms.patchgroup:
        key = group_key(Owner.PRIMITIVE, parms.patchgroup)
        held = geometry.columns.get(key) if parms.groupappend else None
        made = made.with_column(*key, each(patch.count, lambda at: patch[at] | held[at]) if held else patch)
    return with_fresh_normals(made, patch) if made.column(Owner.POINT, "N") and parms.updatenorms else made
