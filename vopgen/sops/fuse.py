"""Fuse, in both its versions."""

from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, assign, required, with_group
from vopgen.algorithms.clusters import leaders, rewired, welded
from vopgen.algorithms.components import components
from vopgen.algorithms.edges import Edges
from vopgen.algorithms.normals import with_fresh_normals
from vopgen.algorithms.promotion import METHODS, combined
from vopgen.algorithms.removal import keep, without_repeats, without_unused_points
from vopgen.algorithms.runs import group_by, tally
from vopgen.algorithms.selection import both, class_of, converted, inverted, select
from vopgen.algorithms.splitting import split_points
from vopgen.errors import located
from vopgen.geometry import group_key
from vopgen.geometry.primitives import PLACED, POLYGONS
from vopgen.ir import Operand, Value
from vopgen.library import transcendental
from vopgen.library.arithmetic import distance, divide
from vopgen.library.searches import LARGEST_FLOAT
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, each, scalar, take
from vopgen.tracing import (
    ANY_TYPE,
    Count,
    Fixed,
    FixedMenu,
    Float,
    Group,
    Menu,
    Name,
    Parms,
    Tabs,
    Text,
    Toggle,
    Vector,
    optional,
    sop,
)
from vopgen.types import Owner

_POSITIONS = {"average": "mean", "lowest": "first", "highest": "last"}
_GROUPS = {
    "leastpointnumber": "first",
    "greatestpointnumber": "last",
    "union": "max",
    "intersect": "min",
    "mode": "mode",
}
_GRID = {
    "gridtype": Menu("spacing lines pow2"),
    "gridspacing": Vector((0.1, 0.1, 0.1)),
    "gridlines": Vector((10.0, 10.0, 10.0)),
    "gridpow2": Vector((3.0, 3.0, 3.0)),
    "gridoffset": Vector(),
    "gridround": Menu("nearest down up"),
}


def _on_grid(parms: Parms, geometry: Geometry, chosen: Column | None, reach: Operand) -> Geometry:
    def place(at: Value) -> Value:
        if parms.gridtype == "spacing":
            spacing = parms.gridspacing
        else:
            spacing = divide(1.0, parms.gridlines if parms.gridtype == "lines" else transcendental.exp2(parms.gridpow2))
        old = geometry.positions[at]
        cell = divide(old, spacing) - parms.gridoffset
        cell = ir.ceil(cell) if parms.gridround == "up" else ir.floor(cell + 0.5 * (parms.gridround == "nearest"))
        new = ir.per_component(
            lambda size, a, b: ir.select(ir.eq(size, 0.0), a, b), spacing, old, (cell + parms.gridoffset) * spacing
        )
        return ir.select(distance(old, new) <= reach, new, old)

    return assign(geometry, Owner.POINT, "P", place, chosen)


def _snapped(geometry: Geometry, targets: Column, methods: dict[str, str]) -> Geometry:
    """With the points that share a target given one value of some attributes and groups."""
    sets = group_by(targets, targets.count)
    for name, method in methods.items():
        with located(f"the attribute {name!r}"):
            column = geometry.columns[Owner.POINT, name]
            column = column if method == "first" else combined(column, sets, method)
            geometry = geometry.with_column(Owner.POINT, name, take(column, targets))
    return geometry


def _groups(geometry: Geometry, pattern: str, propagation: str) -> dict[str, str]:
    return {
        group_key(Owner.POINT, name)[1]: _GROUPS[propagation]
        for name in matching(pattern, geometry.groups(Owner.POINT))
    }


def _fused(geometry: Geometry, targets: Column, *, keeps_points: bool, cleans: bool, drops_orphans: bool) -> Geometry:
    geometry, spare = (
        rewired(geometry, targets),
        each(targets.count, lambda at: ir.ne(targets[at], at) & (not keeps_points)),
    )
    if not geometry.has_primitives:
        return keep(geometry, points=inverted(spare))
    geometry, orphans = without_repeats(geometry) if cleans else (geometry, spare)
    return without_unused_points(
        geometry, each(spare.count, lambda at: spare[at] | orphans[at]) if drops_orphans else spare
    )


@sop(
    "fuse::2.0",
    inputs=1,
    parms={
        "querygroup": Group(),
        "usetargetgroup": Fixed(False),
        "posattrib": Fixed("P"),
        "snaptype": Menu("distancesnap gridsnap specified", without="specified"),
        "algorithm": FixedMenu("lowest closest", without="closest"),
        **optional("usetol3d", "tol3d", Float(0.001, 0.0), True),
        "usepositionsnapmethod": Toggle(True),
        "positionsnapmethod": Menu([*_POSITIONS, "max", "min", "mode", "median", "sum", "sumsquare", "rms"]),
        "useradiusattrib": Fixed(False),
        **optional("usematchattrib", "matchattrib", Name("name")),
        "matchtype": FixedMenu("match mismatch", without="mismatch"),
        **_GRID,
        **optional("usegridtol", "gridtol", Float(10.0, 0.0), True),
        "consolidatesnappedpoints": Toggle(True),
        "keepconsolidatedpoints": Toggle(),
        "deldegen": Toggle(True),
        "deldegenpoints": Toggle(True),
        "delunusedpoints": Toggle(),
        "recomputenml": Toggle(True),
        **optional("createsnappedgroup", "snappedgroupname", Name("snapped_points")),
        **optional("createsnappedattrib", "snappedattribname", Name("snapped_to")),
        "numpointattribs": Count(0),
        "attribsnapmethod#": Menu(METHODS, "first"),
        "pointattribnames#": Text(),
        "numgroups": Count(0),
        "grouppropagation#": Menu(list(_GROUPS)),
        "pointgroupnames#": Text(),
    },
    ignored="targetgroup modifyboth snapgroup consolidategroup outputgroup targetptattrib targetclass radiusattrib "
    "matchtol positionsnapweightname pointattribweightname*",
    order="unconfirmed",
    examples=[
        {"tol3d": 1.1, "numpointattribs": 1, "pointattribnames1": "heat"}
        | {"numgroups": 1, "pointgroupnames1": "*", "grouppropagation1": "union"},
        {"tol3d": 9},
        {"snaptype": "gridsnap", "gridspacing": 0.7, "gridtol": 0.3},
    ],
    takes=ANY_TYPE,
)
def fuse(parms: Parms, geometry: Geometry) -> Geometry:
    """Joins near points. In order of number, each that has joined none takes all within the distance that have not."""
    chosen, keys, methods = select(geometry, parms.querygroup, Owner.POINT), None, {}
    if parms.snaptype == "gridsnap":
        geometry, radius = (
            _on_grid(parms, geometry, chosen, LARGEST_FLOAT if parms.gridtol is None else parms.gridtol),
            scalar(0.0),
        )
    else:
        radius = scalar(1e37) if parms.tol3d is None else parms.tol3d
        keys = parms.matchattrib and required(geometry, Owner.POINT, parms.matchattrib, KEYS, "matchattrib")
        methods = (
            {"P": _POSITIONS.get(parms.positionsnapmethod, parms.positionsnapmethod)}
            if parms.usepositionsnapmethod
            else {}
        )
    targets = leaders(geometry.positions, radius, chosen, keys)
    for n in parms.numpointattribs:
        methods |= dict.fromkeys(
            matching(parms[f"pointattribnames{n}"], geometry.names(Owner.POINT)), parms[f"attribsnapmethod{n}"]
        )
    for n in parms.numgroups:
        methods |= _groups(geometry, parms[f"pointgroupnames{n}"], parms[f"grouppropagation{n}"])
    geometry, sizes = _snapped(geometry, targets, methods), tally(targets, targets.count)
    joined = each(targets.count, lambda at: sizes[targets[at]] > 1)
    if parms.snappedgroupname:
        geometry = with_group(geometry, Owner.POINT, parms.snappedgroupname, joined)
    if parms.snappedattribname:
        geometry = assign(
            geometry, Owner.POINT, parms.snappedattribname, lambda at: ir.select(joined[at] > 0, targets[at], -1)
        )
    if parms.recomputenml:
        shared = rewired(geometry, targets) if parms.consolidatesnappedpoints else geometry
        fresh = with_fresh_normals(shared, converted(geometry, joined, Owner.POINT, Owner.PRIMITIVE))
        geometry = replace(fresh, primitives=geometry.primitives)
    if not parms.consolidatesnappedpoints:
        return geometry
    options = {"keeps_points": parms.keepconsolidatedpoints, "drops_orphans": parms.deldegenpoints}
    geometry = _fused(geometry, targets, cleans=parms.deldegen, **options)
    return without_unused_points(geometry) if parms.delunusedpoints else geometry


@sop(
    "fuse",
    inputs=1,
    parms={
        "group": Group(),
        "switcher": Tabs("consolidate unique snap"),
        **optional("usedist", "dist", Float(0.001, 0.0), True),
        "deldegen": Toggle(True),
        "keepunusedpoints": Toggle(),
        "keepconsolidatedpoints": Toggle(),
        "grouppropagation": Menu("leastpointnumber union intersect"),
        "snapswitcher": Tabs("distance grid"),
        "snaptype": Menu(list(_POSITIONS)),
        "tol3d": Float(0.001, 0.0),
        "snappointpos": Toggle(True),
        **optional("snappointattribs", "pointattribnames", Text()),
        **_GRID,
        "gridtol": Float(10.0, 0.0),
        "updatenml": Toggle(),
    },
    ignored="accurate",
    order="unconfirmed",
    examples=[
        {"dist": 1.1},
        {"switcher": "snap", "tol3d": 1.1, "pointattribnames": "heat"},
        {"switcher": "snap", "snapswitcher": "grid", "gridspacing": 0.7, "gridtol": 0.3},
    ],
    takes=ANY_TYPE,
)
def old_fuse(parms: Parms, geometry: Geometry) -> Geometry:
    """Fuse before Houdini 17.5. It joins near points, gives each vertex its own point, or snaps points together."""
    chosen = select(geometry, parms.group, Owner.POINT)
    if parms.switcher == "unique":
        geometry = split_points(geometry, None, chosen and take(chosen, geometry.topology.points))
    elif parms.switcher == "snap" and parms.snapswitcher == "grid":
        geometry = _on_grid(parms, geometry, chosen, parms.gridtol)
    elif parms.switcher == "snap":
        names = ["P"] * parms.snappointpos + matching(f"{parms.pointattribnames or ''} ^P", geometry.names(Owner.POINT))
        geometry = _snapped(
            geometry, leaders(geometry.positions, parms.tol3d, chosen), dict.fromkeys(names, _POSITIONS[parms.snaptype])
        )
    else:
        targets = leaders(geometry.positions, scalar(1e37) if parms.dist is None else parms.dist, chosen)
        geometry = rewired(_snapped(geometry, targets, _groups(geometry, "*", parms.grouppropagation)), targets)
        geometry = without_repeats(geometry)[0] if geometry.has_primitives and parms.deldegen else geometry

        def may_go(at: Value) -> Value:
            return ir.select(ir.ne(targets[at], at), not parms.keepconsolidatedpoints, not parms.keepunusedpoints)

        geometry = without_unused_points(geometry, both(chosen, each(targets.count, may_go)))
    return with_fresh_normals(geometry) if geometry.column(Owner.POINT, "N") and parms.updatenml else geometry


@sop(
    "edgecollapse",
    inputs=1,
    parms={"group": Group(), "removedegen": Toggle(True), "updatenmls": Toggle(True), "connectivityattrib": Fixed("")},
    order="unconfirmed",
    examples=[{"group": "p0-1 p4-5"}, {"group": "1"}],
    takes=POLYGONS | PLACED,
)
def edgecollapse(parms: Parms, geometry: Geometry) -> Geometry:
    """Joins the points of each run of chosen edges at their mean. The first of them keeps its other attributes."""
    group = replace(parms.group, owner=class_of(geometry, parms.group))
    ends = Edges.of(geometry, select(geometry, group, Owner.EDGE)).pairs
    targets = components(*ends, geometry.count())
    means = combined(geometry.positions, group_by(targets, geometry.count()), "mean")
    made = welded(geometry.with_positions(means), targets)
    if parms.removedegen:
        made, touched = without_repeats(made)
        made = without_unused_points(made, touched)
    return with_fresh_normals(made) if parms.updatenmls else made
