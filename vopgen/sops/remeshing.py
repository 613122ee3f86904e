"""Remesh and PolyReduce."""

from vopgen import ir
from vopgen.algorithms.attributes import assign, required, with_group
from vopgen.algorithms.connectivity import vertices_after
from vopgen.algorithms.conversion import warn_of_passing_over
from vopgen.algorithms.meshing.mesh import Result, rebuild
from vopgen.algorithms.meshing.remeshing import adaptive_sizes, reduced, remeshed
from vopgen.algorithms.meshing.slicing import edges_divided
from vopgen.algorithms.normals import with_fresh_normals
from vopgen.algorithms.removal import without_orphans
from vopgen.algorithms.selection import any_flagged, both, converted, inverted, select
from vopgen.algorithms.splitting import parted, seams
from vopgen.geometry import Key
from vopgen.geometry.primitives import PLACED, POLYGONS
from vopgen.ir import Value
from vopgen.library.arithmetic import distance
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, Number, each, filled
from vopgen.tracing import Fixed, Float, Group, Int, Menu, Name, Parms, Tabs, Text, Toggle, optional, sop
from vopgen.types import Owner, Type

_CHOSEN, _HARD, _PINNED = (Owner.PRIMITIVE, "is chosen"), (Owner.VERTEX, "is hard"), (Owner.POINT, "is pinned")
_SIZES = (Owner.POINT, "its size")
_SHARED = {"group": Group(), "hard_edges": Group(), "iterations": Int(2, 0, 100), "gradation": Float(0.25, 0.0)}


def _picked(geometry: Geometry, parms: Parms, name: str, owner: Owner) -> Column:
    """An empty group picks nothing."""
    return select(geometry, parms[name], owner) or filled(geometry.count(owner), 0)


def _faces(geometry: Geometry, parms: Parms) -> Column:
    warn_of_passing_over(geometry, group := select(geometry, parms.group, Owner.PRIMITIVE))
    return both(group, geometry.of_types(POLYGONS))


def _has_vertex_values(geometry: Geometry) -> bool:
    return bool(geometry.names(Owner.VERTEX) or geometry.groups(Owner.VERTEX))


def _remeshed(
    parms: Parms, geometry: Geometry, notes: dict[Key, Column], smoothing: Number, keeps_points: bool, detaches: bool
) -> tuple[Geometry, Result]:
    """The geometry that was remeshed, and what became of it."""
    notes = notes | {_CHOSEN: _faces(geometry, parms)}
    for key, column in notes.items():
        geometry = geometry.with_column(*key, column)
    if parms.group and detaches:
        geometry = parted(geometry, notes[_CHOSEN])
    elif parms.group and not keeps_points:
        geometry = _with_border_divided(geometry, parms.limits.elements)
    columns, geometry = [geometry.columns[key] for key in (_CHOSEN, _HARD, _PINNED, _SIZES)], geometry.without(notes)
    options = {
        "keeps_points": keeps_points,
        "has_vertex_values": _has_vertex_values(geometry),
        "most": parms.limits.elements,
    }
    return geometry, rebuild(geometry, remeshed, *columns, parms.iterations, smoothing, **options)


def _with_border_divided(geometry: Geometry, most: int) -> Geometry:
    """So that the polygons outside the group have all the points that the triangles will have there."""
    mesh, chosen, sizes = geometry.topology, geometry.columns[_CHOSEN], geometry.columns[_SIZES]
    border = both(*(converted(geometry, each, Owner.PRIMITIVE, Owner.EDGE) for each in (chosen, inverted(chosen))))

    after = vertices_after(mesh)

    def parts(at: Value) -> Value:
        a, b = mesh.points[at], mesh.points[after[at]]
        count = distance(geometry.positions[a], geometry.positions[b]) / ir.minimum(sizes[a], sizes[b])
        return ir.to_int(ir.ceil(ir.minimum(count, 1e9))) * border[at]

    return rebuild(geometry, edges_divided, each(border.count, parts), are_shared=True, most=most).geometry


def _adaptive(parms: Parms, geometry: Geometry, *bounds: tuple[str | None, Number | None]) -> Column:
    """Each point's size, from an attribute or else a number for each of its own, its least and its most."""
    columns = [
        geometry.columns[Owner.POINT, name]
        if name and geometry.type_of(Owner.POINT, name) is Type.FLOAT
        else filled(geometry.count(), otherwise if number is None else number, Type.FLOAT)
        for (name, number), otherwise in zip(bounds, (0.0, 0.0, 1e30), strict=True)
    ]
    sizes: Column = adaptive_sizes(*geometry.topology, geometry.positions, *columns, parms.density, parms.gradation)
    return sizes


@sop(
    "remesh::2.0",
    inputs=1,
    parms={
        **_SHARED,
        "hard_points": Group(),
        **optional("hardenuvseams", "uvattriv", Name("uv")),
        "smoothing": Float(0.1, 0.0),
        "inputptsonly": Toggle(),
        "detachfromnongroup": Toggle(),
        "recomputenormals": Toggle(True),
        "sizing": Menu("uniform adaptive"),
        "targetsize": Float(0.2, 1e-6),
        **optional("usemaxsize", "maxsize", Float(0.1, 1e-6)),
        **optional("useminsize", "minsize", Float(0.1, 0.0)),
        "density": Float(2.0, 1e-6),
        **optional("usemeshsizeattrib", "meshsizeattrib", Name("targetmeshsize")),
        **optional("useminsizeattrib", "minsizeattrib", Name("minmeshsize")),
        **optional("usemaxsizeattrib", "maxsizeattrib", Name("maxmeshsize")),
        **optional("useouthardedgesgroup", "outhardedgesgroup", Name("hardedges")),
        **optional("useoutmeshsizeattrib", "outmeshsizeattrib", Name("meshsize")),
        "useoutmeshqualityattrib": Fixed(False),
    },
    ignored="meshing sizinggroup sizingattribs outputattribs outmeshqualityattrib",
    order="different",
    takes=POLYGONS | PLACED,
    examples=[
        {"targetsize": 0.7, "iterations": 1, "hardenuvseams": 1},
        {"sizing": "adaptive", "group": "0-3 5-7", "iterations": 0, "maxsize": 0.5, "minsize": 1.0}
        | dict.fromkeys(("meshsizeattrib", "minsizeattrib", "maxsizeattrib"), "heat"),
    ],
)
def remesh(parms: Parms, geometry: Geometry) -> Geometry:
    """Replaces polygons by even triangles that lie on them. Adaptive sizes follow how tightly the surface bends."""
    if parms.sizing == "uniform":
        sizes = filled(geometry.count(), parms.targetsize)
    else:
        bounds = (
            (parms.meshsizeattrib, None),
            (parms.minsizeattrib, parms.minsize),
            (parms.maxsizeattrib, parms.maxsize),
        )
        sizes = _adaptive(parms, geometry, *bounds)
    hard = _picked(geometry, parms, "hard_edges", Owner.EDGE)
    hard = any_flagged(seams(geometry, [parms.uvattriv]), hard) if parms.uvattriv else hard
    notes = {_SIZES: sizes, _HARD: hard, _PINNED: _picked(geometry, parms, "hard_points", Owner.POINT)}
    old, (made, _, (hard, sizes)) = _remeshed(
        parms, geometry, notes, parms.smoothing, parms.inputptsonly, parms.detachfromnongroup
    )
    made = with_group(made, Owner.EDGE, parms.outhardedgesgroup, hard) if parms.outhardedgesgroup else made
    made = without_orphans(
        old, assign(made, Owner.POINT, parms.outmeshsizeattrib, sizes) if parms.outmeshsizeattrib else made
    )
    return with_fresh_normals(made) if parms.recomputenormals else made


@sop(
    "remesh",
    inputs=1,
    parms={
        **_SHARED,
        "recompute_normals": Toggle(),
        "smoothing_level": Float(0.0, 0.0),
        "element_sizing": Tabs("fixed adaptive"),
        "target_edge": Float(0.2, 1e-6),
        "input_pts_only": Toggle(),
        "density": Float(1.0, 1e-6),
        **optional("limit_below", "min_edge_length", Float(1e-5, 0.0)),
        **optional("limit_above", "max_edge_length", Float(1e4, 1e-6)),
        "lfs_only": Fixed(False),
        "visualize_lfs": Fixed(False),
    },
    ignored="lfs_ramp*",
    order="different",
    takes=POLYGONS | PLACED,
    examples=[{"target_edge": 0.7}, {"element_sizing": "adaptive", "min_edge_length": 1.5, "max_edge_length": 0.6}],
)
def old_remesh(parms: Parms, geometry: Geometry) -> Geometry:
    """Remesh before Houdini 17."""
    if is_fixed := parms.element_sizing == "fixed":
        sizes = filled(geometry.count(), parms.target_edge)
    else:
        bounds = (
            ("targetmeshsize", None),
            ("minmeshsize", parms.min_edge_length),
            ("maxmeshsize", parms.max_edge_length),
        )
        sizes = _adaptive(parms, geometry, *bounds)
    notes = {
        _SIZES: sizes,
        _HARD: _picked(geometry, parms, "hard_edges", Owner.EDGE),
        _PINNED: filled(geometry.count(), 0),
    }
    old, result = _remeshed(parms, geometry, notes, parms.smoothing_level, is_fixed and parms.input_pts_only, False)
    made = without_orphans(old, result.geometry)
    return with_fresh_normals(made) if parms.recompute_normals else made


@sop(
    "polyreduce::2.0",
    inputs=1,
    parms={
        "group": Group(),
        "target": Menu("poly_percent pt_percent poly_count pt_count"),
        "percentage": Float(100.0, 0.0, 100.0),
        "finalcount": Int(1000, 0),
        **optional("reducepassedtarget", "qualitytolerance", Float(1e-5, 0.0)),
        "usenormaldevthreshold": Fixed(False),
        "preservequads": Fixed(False),
        "equalizelengths": Float(1e-10, 0.0),
        "boundaryweight": Float(1.0, 0.0),
        "vattribseamweight": Float(1.0, 0.0),
        "seamattribs": Text("* ^N"),
        "hardfeaturepoints": Group(),
        "hardfeatureedges": Group(),
        "softfeaturepoints": Fixed(""),
        "softfeatureedges": Fixed(""),
        **optional("useretainattrib", "retainattrib", Name("retention")),
        "retainattribweight": Float(1.0, 0.0),
        "controlattribs": Fixed(0),
    },
    ignored="reductiontarget normaldevthreshold outputgeo originalpoints stiffen features "
    "softfeature* *control *silhouette* *frontfacing* experimental",
    order="different",
    takes=POLYGONS | PLACED,
    examples=[
        {"percentage": 70, "seamattribs": "uv", "useretainattrib": 1, "retainattrib": "heat"},
        {"finalcount": 24},
    ],
)
def polyreduce(parms: Parms, geometry: Geometry) -> Geometry:
    """Leaves fewer triangles, always over some of the old points."""
    is_share = parms.target.endswith("percent")
    edges = _picked(geometry, parms, "hardfeatureedges", Owner.EDGE)
    pinned = any_flagged(
        _picked(geometry, parms, "hardfeaturepoints", Owner.POINT), converted(geometry, edges, Owner.EDGE, Owner.POINT)
    )
    differing = seams(geometry, matching(parms.seamattribs, geometry.names(Owner.VERTEX)))
    given = parms.retainattrib and required(geometry, Owner.POINT, parms.retainattrib, [Type.FLOAT], "retainattrib")
    retention = each(geometry.count(), lambda at: given[at] * parms.retainattribweight if given else ir.lift(0.0))
    numbers = (
        parms.percentage if is_share else parms.finalcount,
        parms.boundaryweight,
        parms.vattribseamweight,
        parms.equalizelengths,
    )
    tolerance = -1.0 if parms.qualitytolerance is None else parms.qualitytolerance
    options = {"target": parms.target, "has_vertex_values": _has_vertex_values(geometry)}
    made = rebuild(
        geometry, reduced, _faces(geometry, parms), differing, pinned, retention, *numbers, tolerance, **options
    ).geometry
    return without_orphans(geometry, made)
