"""Scatter, in both its versions: Houdini's count and density, in a pattern of our own."""

from dataclasses import dataclass

from vopgen import ir
from vopgen.algorithms.attributes import NUMBERS, assign, found
from vopgen.algorithms.connectivity import topology_tables
from vopgen.algorithms.conversion import CURVED, as_polygons, exactly, source_place
from vopgen.algorithms.derive import Blend, Origin, carried
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.runs import any_of, where
from vopgen.algorithms.sampling import Cells, Dice, Draws, even, in_cube, in_simplex, independent
from vopgen.algorithms.selection import flags_of, is_chosen, select
from vopgen.algorithms.triangles import simplices
from vopgen.algorithms.volumes import picked
from vopgen.errors import Error, unknown
from vopgen.geometry import POSITIONS
from vopgen.geometry.primitives import is_hidden
from vopgen.ir import Operand, Value
from vopgen.library import matrices, surfaces
from vopgen.library.arithmetic import multiply, total
from vopgen.library.arrays import pick
from vopgen.patterns import matching
from vopgen.program import (
    Column,
    Geometry,
    Scalar,
    Volume,
    choose,
    concat,
    counted,
    each,
    filled,
    greatest,
    indices,
    least,
    require,
    scalar,
)
from vopgen.program.tracing import compute
from vopgen.program.volume import as_matrix
from vopgen.tracing import ANY_TYPE, Fixed, FixedMenu, Float, Group, Int, Name, Parms, Text, Toggle, optional, sop
from vopgen.types import Owner, Type

_INHERITED = {
    Owner.VERTEX: "vertattribs",
    Owner.POINT: "pointattribs",
    Owner.PRIMITIVE: "primattribs",
    Owner.DETAIL: "detailattribs",
}


@dataclass(frozen=True)
class _Request:
    """What either version's parms ask for."""

    dice: Dice
    count: Scalar | None  # or else it follows the density
    density: Scalar | None
    patterns: dict[Owner, str]  # of the attributes that the points inherit
    number_name: str | None
    uvw_name: str | None
    density_name: str | None = None
    limit: Scalar | None = None
    relaxation: tuple[Scalar, Scalar, Scalar] | None = None  # the iterations, the radii's scale and their limit
    is_shuffled: bool = False

    def draws(self, cells: Cells, places: Column) -> tuple[Draws, Scalar]:
        """And their jitter. `places` has a position for each cell."""
        count = self.count if self.density is None else greatest(self.dice.poisson(cells.total * self.density), 0)
        count = choose(cells.total > 0, count, 0)
        if self.limit is not None:
            cut = "the emergency limit cut {:,} points to {:,}; raise emergencylimit to get them all"
            require(count <= self.limit, cut, count, self.limit, is_warning=True)
            count = least(count, self.limit)
        count = counted(count, "points")
        if not self.relaxation:
            return independent(cells, count, self.dice, is_shuffled=self.is_shuffled), scalar(1.0)
        iterations, scale, most = self.relaxation
        scale = least(scale, most / compute("sqrt", Type.FLOAT, cells.total / count / 4))
        return even(cells, places, count, self.dice, is_shuffled=self.is_shuffled), 1 / (
            1 + 0.4 * iterations * scale * scale
        )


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
    request = _Request(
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
        parms, geometry, _Request(Dice(parms.seed), count, parms.nptsperarea, patterns, parms.sprimnum, parms.sprimuv)
    )


def spread_over(
    parms: Parms, geometry: Geometry, chosen: Column | None, density: Scalar, carries: str = ""
) -> Geometry:
    """Even points on some primitives, for another SOP that has Scatter's parms for attributes. They also inherit the
    point attribute that it `carries`."""
    patterns = {owner: parms[name] for owner, name in _INHERITED.items()}
    patterns[Owner.POINT] += f" {carries}"
    relaxation = scalar(10), scalar(1.0), scalar(1e30)
    request = _Request(Dice(scalar(0.0)), None, density, patterns, None, None, parms.densityattrib, None, relaxation)
    return _on_primitives(geometry, geometry, chosen, request)


def _scattered(parms: Parms, geometry: Geometry, request: _Request) -> Geometry:
    if not (volumes := picked(geometry, parms.group)):
        polygons = as_polygons(geometry)
        return _on_primitives(geometry, polygons, select(polygons, parms.group, Owner.PRIMITIVE), request)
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
    return _inheriting(_in_volumes(list(volumes.values()), request), bare, request, {})


def _in_volumes(volumes: list[Volume], request: _Request) -> Column:
    weights, corners, owners = map(concat, zip(*map(_filled_voxels, volumes, range(len(volumes))), strict=True))
    draws, jitter = request.draws(Cells.weighing(weights.count, weights.__getitem__), corners)

    def place(at: Value) -> Value:
        axes = pick([as_matrix(volume.placement.axes).lifted() for volume in volumes], owners[draws.cells[at]])
        return corners[draws.cells[at]] + multiply(in_cube(draws, at, request.dice, jitter), axes)

    return each(draws.cells.count, place)


def _filled_voxels(volume: Volume, number: int) -> list[Column]:
    """The mass of each, its low corner, and its volume's number. A vector counts as three volumes, as in Houdini."""

    def density(at: Value) -> Value:
        return ir.select(grid_of(volume).is_active(at), total(ir.components(ir.maximum(0.0, volume.voxels[at]))), 0.0)

    def voxel(at: Value) -> list[Operand]:
        grid = grid_of(volume)
        mass = density(chosen[at]) * ir.absolute(matrices.determinant(grid.axes))
        return [mass, multiply(grid.place(chosen[at]) - 0.5 * bool(volume.region), grid.axes) + grid.corner, number]

    chosen = where(each(volume.voxels.count, lambda at: density(at) > 0.0))
    return each(chosen.count, voxel)


def _on_primitives(original: Geometry, geometry: Geometry, chosen: Column | None, request: _Request) -> Geometry:
    mesh, positions = geometry.topology, geometry.positions
    parts, densities = simplices(positions, mesh), found(geometry, Owner.VERTEX, request.density_name or "")
    if request.density_name and (not densities or densities.form.items or densities.type not in NUMBERS):
        known = [name for _, name in geometry.attributes if name != request.density_name and not is_hidden(name)]
        raise Error(f"parm densityattrib: {unknown('numeric attribute', request.density_name, known)}")

    def places(part: Value) -> list[Value]:
        return [positions[mesh.points[vertex]] for vertex in parts.corners(part)]

    def density(part: Value) -> Value:
        if not densities:
            return ir.vector(1.0, 1.0, 1.0)
        return ir.maximum(
            0.0, ir.vector(*(ir.to_float(ir.components(densities[each])[0]) for each in parts.corners(part)))
        )

    def weight(part: Value) -> Value:
        a, b, c = ir.components(density(part))
        mean = ir.select(parts.is_segment(part), (a + b) / 2.0, (a + b + c) / 3.0) if densities else a
        return ir.select(is_chosen(chosen, parts.primitives[part]), parts.size(part, mesh, positions) * mean, 0.0)

    draws, jitter = request.draws(
        Cells.weighing(parts.a.count, weight), each(parts.a.count, lambda part: total(places(part)))
    )

    def sample(at: Value) -> list[Value]:
        part = draws.cells[at]
        a, b, c = places(part)
        s, t = ir.components(
            in_simplex([a, b, c], density(part), parts.is_segment(part), draws, at, request.dice, jitter)
        )
        return [a + (b - a) * s + (c - a) * t, parts.primitives[part], *parts.corners(part), 1.0 - s - t, s, t]

    made, primitives, *shares = each(draws.cells.count, sample)
    blend = Blend(shares[:3], shares[3:])
    origins: dict[Owner, Origin] = {
        Owner.VERTEX: blend,
        Owner.POINT: blend.through(mesh.points),
        Owner.PRIMITIVE: primitives,
    }
    made = made if positions.bits == 32 else carried(positions, geometry.attributes[POSITIONS], origins[Owner.POINT])
    points = _inheriting(made, geometry, request, origins)

    def place(at: Value) -> tuple[Value, Value]:
        which, s, t = shares[0][at] - mesh.offsets[primitives[at]], shares[4][at], shares[5][at]
        uvw = surfaces.coordinates(
            topology_tables(geometry),
            lambda vertex: positions[mesh.points[vertex]],
            primitives[at],
            which,
            s,
            t,
            made[at],
        )
        return source_place(original, geometry, primitives[at], uvw)

    numbers, uvws = each(made.count, place) if request.uvw_name or geometry is not original else (primitives, made)
    if original.types & CURVED:
        points = points.with_positions(each(made.count, lambda at: exactly(original, numbers[at], uvws[at], made[at])))
    points = assign(points, Owner.POINT, request.number_name, numbers) if request.number_name else points
    return assign(points, Owner.POINT, request.uvw_name, uvws) if request.uvw_name else points


def _inheriting(positions: Column, source: Geometry, request: _Request, origins: dict[Owner, Origin]) -> Geometry:
    points, origins = Geometry.of(positions), origins | {Owner.DETAIL: filled(positions.count, 0)}
    for owner, origin in origins.items():
        for name in matching(request.patterns.get(owner, ""), source.names(owner)):
            if not points.column(Owner.POINT, name):
                attribute = source.attributes[owner, name]
                points = points.with_column(
                    Owner.POINT, name, carried(source.columns[owner, name], attribute, origin), attribute
                )
    return points
