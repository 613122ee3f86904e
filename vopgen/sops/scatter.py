"""Scatter, in both its versions: Houdini's count and density, in a pattern of our own."""

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.conversion import as_polygons
from vopgen.algorithms.runs import any_of
from vopgen.algorithms.sampling import Dice
from vopgen.algorithms.scattering import Scattering, in_volumes, on_primitives, with_inherited
from vopgen.algorithms.selection import flags_of, select
from vopgen.algorithms.volumes import picked
from vopgen.errors import Error
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, Scalar, each, indices, require, scalar
from vopgen.tracing import ANY_TYPE, Fixed, FixedMenu, Float, Group, Int, Name, Parms, Text, Toggle, optional, sop
from vopgen.types import Owner

_INHERITED = {
    Owner.VERTEX: "vertattribs",
    Owner.POINT: "pointattribs",
    Owner.PRIMITIVE: "primattribs",
    Owner.DETAIL: "detailattribs",
}


@sop(
    "scatter::2.0",
    inputs=1,
    parms={
        "group": Group(),
        "generateby": FixedMenu(
            "bydensity countperprimitive intexturespace", without="countperprimitive intexturespace"
        ),
        "densityscale": Float(10.0, 0.0),
        **optional("usedensityattrib", "densityattrib", Name("density")),
        "indepvoxel": Toggle(),
        **optional("forcetotal", "npts", Int(1000, 0), True),
        **optional("useemergencylimit", "emergencylimit", Int(1_000_000, 0), True),
        "seed": Float(),
        "randomizeorder": Toggle(True),
        **optional("relaxpoints", "relaxiterations", Int(10, 0), True),
        "scaleradiiby": Float(1.0, 0.0),
        **optional("usemaxradius", "maxradius", Float(10.0, 0.0), True),
        **optional("useprimnumattrib", "primnumattrib", Name("sourceprim")),
        **optional("useprimuvwattrib", "primuvwattrib", Name("sourceprimuv")),
        **optional("useoutputidattrib", "outputidattrib", Name("id")),
        "pointattribs": Text("*"),
        "vertattribs": Text("N uv*"),
        "primattribs": Text(),
        "detailattribs": Text(),
        "detailattribsasdetail": Text(),
        **dict.fromkeys(
            (
                "useareaattrib",
                "useareaforvolumes",
                "usedensitytexture",
                "overrideprimseed",
                "useoutputdensityattrib",
                "useoutputradiusattrib",
            ),
            Fixed(False),
        ),
    },
    ignored="areaattrib densitytexture uvattrib primcountattrib primseedattrib usegeometricnormals output*attrib "
    "radiusintexturespace",
    order="different",
    keeps="point",
    examples=[{"npts": 40, "densityattrib": "heat", "emergencylimit": 30, "maxradius": 0.1}],
    takes=ANY_TYPE,
)
def scatter(parms: Parms, geometry: Geometry) -> Geometry:
    """Random points on polygons and curves, or in volumes.

    Relaxed points are spaced evenly from the start, the more so with more iterations and larger radii. Houdini's are
    pushed apart, which puts about 50 of 1,000 on the border of an open surface; ours puts none there.
    """
    count = None if geometry.volumes and parms.indepvoxel else parms.npts
    is_relaxed = parms.relaxiterations is not None and parms.known("relaxiterations") > 0
    request = Scattering(
        Dice(parms.seed),
        count,
        parms.densityscale if count is None else None,
        {owner: parms[name] for owner, name in _INHERITED.items()},
        parms.primnumattrib,
        parms.primuvwattrib,
        parms.densityattrib,
        parms.emergencylimit,
        (parms.relaxiterations, parms.scaleradiiby, scalar(1e30) if parms.maxradius is None else parms.maxradius)
        if is_relaxed
        else None,
        parms.randomizeorder,
    )
    points = _scattered(parms, geometry, request)
    for name in matching(parms.detailattribsasdetail, geometry.names(Owner.DETAIL)):
        points = points.with_column(
            Owner.DETAIL, name, geometry.columns[Owner.DETAIL, name], geometry.attributes[Owner.DETAIL, name]
        )
    return (
        assign(points, Owner.POINT, parms.outputidattrib, indices(points.count())) if parms.outputidattrib else points
    )


@sop(
    "scatter",
    inputs=1,
    parms={
        "group": Group(),
        "npts": Int(5000, 0),
        **optional("ptsperarea", "nptsperarea", Float(10.0, 0.0)),
        "seed": Float(),
        **optional("doprimnum", "sprimnum", Name("primnum")),
        **optional("doprimuv", "sprimuv", Name("primuv")),
        "area": Fixed(True),
        "attrib": Fixed(""),
        **dict.fromkeys(("keep", "donear", "dogroup", "intattrib"), Fixed(False)),
    },
    ignored="usedensity blend bias nearcount nearname sgroup convex",
    order="different",
    keeps="point",
    examples=[{"npts": 40}],
    takes=ANY_TYPE,
)
def old_scatter(parms: Parms, geometry: Geometry) -> Geometry:
    """Scatter before Houdini 14, which does not relax its points."""
    count, patterns = parms.npts if parms.nptsperarea is None else None, {Owner.VERTEX: "N uv*", Owner.POINT: "*"}
    return _scattered(
        parms, geometry, Scattering(Dice(parms.seed), count, parms.nptsperarea, patterns, parms.sprimnum, parms.sprimuv)
    )


def spread_over(
    parms: Parms, geometry: Geometry, chosen: Column | None, density: Scalar, carries: str = ""
) -> Geometry:
    """Even points on some primitives, for another SOP that has Scatter's parms for attributes. They also inherit the
    point attribute that it `carries`."""
    patterns = {owner: parms[name] for owner, name in _INHERITED.items()}
    patterns[Owner.POINT] += f" {carries}"
    relaxation = scalar(10), scalar(1.0), scalar(1e30)
    request = Scattering(Dice(scalar(0.0)), None, density, patterns, None, None, parms.densityattrib, None, relaxation)
    return on_primitives(geometry, geometry, chosen, request)


def _scattered(parms: Parms, geometry: Geometry, request: Scattering) -> Geometry:
    if not (volumes := picked(geometry, parms.group)):
        polygons = as_polygons(geometry)
        return on_primitives(geometry, polygons, select(polygons, parms.group, Owner.PRIMITIVE), request)
    if request.density_name or request.number_name or request.uvw_name:
        raise Error("in a volume, attributes for the density or the source primitive are not supported")
    flags, numbers = (
        flags_of(geometry, parms.group, Owner.PRIMITIVE),
        geometry.intrinsic("volume"),
    )
    if not geometry.is_only_volumes:
        others = any_of(each(flags.count, lambda at: ir.ne(flags[at], 0) & ir.eq(numbers[at], 0)))
        require(~others, "scattering in a volume and on polygons together is not supported")
    bare = geometry.without(key for key in geometry.attributes if key[0] is not Owner.DETAIL and geometry.volume_rows)
    return with_inherited(in_volumes(list(volumes.values()), request), bare, request, {})
