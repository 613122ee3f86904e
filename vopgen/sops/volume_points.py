"""SOPs that go from volumes to points, and from points to volumes."""

import math
from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import assign, with_group
from vopgen.algorithms.conversion import as_polygons
from vopgen.algorithms.derive import derive
from vopgen.algorithms.distance_fields import Surface, level_set
from vopgen.algorithms.grids import grid_of, world_box
from vopgen.algorithms.merging import merge
from vopgen.algorithms.primitives import lattice, split
from vopgen.algorithms.regions import bits, cubic_voxels, is_level_set, on_region, sparse, tight
from vopgen.algorithms.removal import only_points
from vopgen.algorithms.runs import expand, reduce, where
from vopgen.algorithms.sampling import Dice
from vopgen.algorithms.selection import flags_of, select
from vopgen.algorithms.splats import Splats
from vopgen.algorithms.volumes import by_names, picked, samples
from vopgen.data import GridClass
from vopgen.errors import Error
from vopgen.geometry import Attribute, Role
from vopgen.ir import Value
from vopgen.ir.slots import Clock
from vopgen.library.arithmetic import clamp, divide, dot, efit, frac, length, lerp
from vopgen.library.arrays import pick
from vopgen.library.sparse_volumes import LEAF, as_vector
from vopgen.patterns import matches
from vopgen.program import (
    Column,
    Geometry,
    Scalar,
    Topology,
    Volume,
    Writable,
    choose,
    counted,
    each,
    filled,
    floor,
    greatest,
    indices,
    now,
    read,
    require,
    scalar,
    take,
)
from vopgen.program.volume import Region
from vopgen.sops.volumes import new_volumes
from vopgen.tracing import (
    ANY_TYPE,
    Count,
    Fixed,
    Float,
    Group,
    Int,
    Menu,
    Name,
    Parms,
    Ramp,
    Text,
    Toggle,
    Vector,
    optional,
    sop,
)
from vopgen.types import FLOATING_BY_SHAPE, Owner, Type

_GREYS = Ramp(tuple({"position": at, "value": [at] * 3} for at in (0, 1)))
_ROW, _LAYER = math.sqrt(3 / 4), math.sqrt(2 / 3)  # of a close packing, in separations


def _filling(parms: Parms, geometry: Geometry) -> tuple[Callable[[Value], Value], Callable[[], tuple[Value, Value]]]:
    """Inside a kernel, whether a position is to be filled, and the box in which to try."""
    source, volume = parms.source, next(iter(geometry.volumes.values()), None)
    if source == "geometry" or (source == "auto" and not (volume and geometry.is_only_volumes)):
        like, mesh = cubic_voxels(parms.particlesep, list(parms.offset)), as_polygons(geometry)
        deepest = -parms.miniso if parms.miniso is not None else 0.0
        bands = (greatest(each, 0.0) + parms.particlesep * 2 for each in (parms.iso, greatest(-parms.iso, deepest)))
        field, source = level_set(Surface(mesh), like, *bands), "sdf"
    elif volume is None or volume.kind.type.shape:
        raise Error("its input has no volume of floats")
    else:
        is_distance = is_level_set(volume.kind) or volume.kind.border == "sdf"
        field, source = volume, source if source != "auto" else "sdf" if is_distance else "fog"

    def is_inside(position: Value) -> Value:
        value = grid_of(field).sample(position)
        if source == "fog":
            return value >= 0.5
        is_deep = value < parms.miniso if parms.miniso is not None else ir.lift(False)
        return ir.lift((value <= parms.iso + parms.particlesep * 1e-3) & ~is_deep)

    return is_inside, lambda: world_box(field)


def lattice_places(
    is_kept: Callable[[Value], Value],
    box: Callable[[], tuple[Value, Value]],
    spacing: Scalar,
    offset: Scalar,
    *,
    is_packed: bool = False,
) -> tuple[Column, Callable[[Value], Value]]:
    """The numbers of the places in a box at which something holds, and inside a kernel the position of a number."""
    steps = (1.0, _LAYER, _ROW) if is_packed else (1.0, 1.0, 1.0)
    low, high = (read(column) for column in each(1, lambda _: box()))
    first = [floor((low[at] - offset[at]) / (spacing * steps[at])) for at in range(3)]
    ends = [floor((high[at] - offset[at]) / (spacing * steps[at])) for at in range(3)]
    x, y, z = (choose(low[0] <= high[0], end - start + 1, 0) for start, end in zip(first, ends, strict=True))

    def place(at: Value) -> Value:
        rest, i = split(at, x)
        i, j, k = (own + start for own, start in zip((i, *split(rest, y)[::-1]), first, strict=True))
        shift = ir.vector(ir.to_float((j ^ k) & 1) * 0.5, 0.0, ir.to_float(j & 1) / 3.0) if is_packed else 0.0
        return ir.lift((as_vector([i, j, k]) + shift) * ir.vector(*steps) * spacing + offset)

    return where(each(counted(x * y * z, "places to try"), lambda at: is_kept(place(at)))), place


@sop(
    "pointsfromvolume",
    inputs=1,
    parms={
        "source": Menu("auto geometry fog sdf"),
        "invert": Toggle(),
        "inittype": Menu("grid tetrahedral"),
        "particlesep": Float(0.1),
        "iso": Float(),
        **optional("dominiso", "miniso", Float()),
        "jitterseed": Float(),
        "jitterscale": Float(),
        "offset": Vector(),
        **optional("addscale", "radiusscale", Float(2.0)),
        **optional("newg", "outputgroup", Name("group1")),
        **dict.fromkeys(("dodither", "doscatter", "dooversampling"), Fixed(False)),
    },
    ignored="pointmethod converttofog dithernormal ditherangle scatter relax* oversampling*",
    order="unconfirmed",
    keeps="",
    examples=[{"particlesep": 0.4, "jitterscale": 0.5, "addscale": 1, "newg": 1, "dominiso": 1, "miniso": -0.2}],
    takes=ANY_TYPE,
)
def pointsfromvolume(parms: Parms, geometry: Geometry) -> Geometry:
    """The points of a lattice that lie in or on a surface, or where fog is at least 0.5. The jitter is our own."""
    spacing, is_packed = parms.particlesep, parms.inittype == "tetrahedral"
    require(spacing > 0, "the separation must be over 0")
    is_inside, box = _filling(parms, geometry)
    kept, place = lattice_places(
        lambda at: is_inside(at) ^ parms.invert, box, spacing, parms.offset, is_packed=is_packed
    )
    dice = Dice(parms.jitterseed)

    def jittered(at: Value) -> Value:
        noise = ir.vector(*(dice.unit(axis, kept[at]) for axis in range(3))) - 0.5
        return place(kept[at]) + noise * ir.lift(parms.jitterscale * spacing)

    made = Geometry.of(each(kept.count, jittered))
    if parms.radiusscale is not None:
        made = assign(made, Owner.POINT, "pscale", filled(kept.count, parms.radiusscale * spacing))
    return with_group(made, Owner.POINT, parms.outputgroup, filled(kept.count, 1)) if parms.outputgroup else made


@sop(
    "attribfromvolume",
    inputs=2,
    parms={
        "group": Group(),
        "field": Group(),
        "name": Name("Cd"),
        "type": Menu("float int vector"),
        "size": Int(3, 1, 4),
        "default": Vector((0.0,) * 4),
        "rangein": Vector((0.0, 1.0)),
        "rangeout": Vector((0.0, 1.0)),
        **optional("monoenable", "monoramp", Ramp()),
        **optional("vectorenable", "vectorramp", _GREYS),
        **dict.fromkeys(("monorampmode", "vectorrampmode"), Menu("clamp periodic")),
    },
    ignored="switcher createvarmap varname *preset",
    examples=[
        {"name": "found", "group": "0-2", "rangein": [0.2, 0.4], "monoenable": 1},
        {"vectorenable": 1, "rangein": [0.2, 0.4]},
    ],
    takes=ANY_TYPE,
)
def attribfromvolume(parms: Parms, geometry: Geometry, other: Geometry) -> Geometry:
    """Samples volumes into a point attribute, through ramps. If there are too few, they are used again in turn."""
    volumes, name = list(picked(other, by_names(other, parms.field)).values()), parms.name
    if not volumes:
        parms.warn("it finds no volume")
        return geometry
    if not (attribute := geometry.attributes.get((Owner.POINT, name))):
        size = 3 if parms.type == "vector" else 1 if parms.type == "int" else parms.known("size")
        type = Type.INT if parms.type == "int" else FLOATING_BY_SHAPE[(size,) if size > 1 else ()]
        attribute = Attribute.named(name, type)._replace(
            default=tuple(map(int if type is Type.INT else float, parms.known("default")[:size]))
        )
        attribute = attribute._replace(role=Role.VECTOR) if parms.type == "vector" else attribute
    if attribute.is_array or attribute.type.is_interned or attribute.type.is_matrix:
        raise Error(f"the attribute {name!r} must be a number or a vector")

    def through(kind: str, share: Value) -> Value:
        return parms[f"{kind}ramp"].at(frac(share) if parms[f"{kind}rampmode"] == "periodic" else share)  # type: ignore[no-any-return]

    def value(at: Value) -> Value:
        given, parts = samples(volumes, geometry.positions[at]), []
        for part in range(attribute.type.size):
            share = efit(given[part % len(given)], parms.rangein.x, parms.rangein.y, 0.0, 1.0)
            share = through("mono", share) if parms.monoenable else share
            share = ir.spread(through("vector", share), Type.VECTOR)[part % 3] if parms.vectorenable else share
            parts.append(lerp(parms.rangeout.x, parms.rangeout.y, share))
        return ir.to_int(parts[0]) if attribute.type is Type.INT else ir.vector(*parts)

    return assign(geometry, Owner.POINT, name, value, select(geometry, parms.group, Owner.POINT), attribute)


_PALETTES = {
    "false": ((0.2, 0, 1), (0, 0.85, 1), (0, 1, 0.1), (0.95, 1, 0), (1, 0, 0)),
    "pink": ((1, 1, 1), (1, 0, 0)),
    "mono": ((0, 0, 0), (1, 1, 1)),
    "blackbody": ((0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1)),
    "bipartite": ((0, 1, 1), (0, 0, 1), (1, 1, 1), (1, 0, 0), (1, 1, 0)),
}


def _colour(parms: Parms, palette: str, share: Value) -> Value:
    if palette not in _PALETTES:
        return ir.spread(parms.cdramp.at(share), Type.VECTOR)
    colours = [ir.vector(*map(float, each)) for each in _PALETTES[palette]]
    place = clamp(share, 0.0, 1.0) * float(len(colours) - 1)
    first = ir.minimum(ir.to_int(place), len(colours) - 2)
    return lerp(pick(colours, first), pick(colours, first + 1), place - ir.to_float(first))


@sop(
    "volumetrail",
    inputs=2,
    parms={
        "group": Group(),
        "velfield": Group(),
        "advectionchoice": Menu("advectbydistance advectbytime"),
        "traillen": Float(1.0),
        **optional("usecfl", "cfl", Float(0.5, 1e-3), True),
        "numsteps": Int(10, 1),
        **optional("usemaxsteps", "maxsteps", Int(1000, 1), True),
        "keep": Toggle(),
        "visenable": Toggle(True),
        "detectrange": Toggle(True),
        "vismax": Float(1.0),
        "visramp": Menu([*_PALETTES, "custom"]),
        "cdramp": _GREYS,
    },
    order="unconfirmed",
    keeps="point detail",
    examples=[{"maxsteps": 2, "cfl": 0.1}],
    takes=ANY_TYPE,
)
def volumetrail(parms: Parms, geometry: Geometry, other: Geometry) -> Geometry:
    """A polyline from each point along a velocity, by Euler's steps, coloured by its speed in ramps of our own."""
    volumes = list(picked(other, by_names(other, parms.velfield)).values())
    if sum(each.kind.type.size for each in volumes) < 3:
        raise Error("its second input needs a volume of vectors, or three of floats")
    starts = where(flags_of(geometry, parms.group, Owner.POINT))
    scales = geometry.typed_column(Owner.POINT, "traillen", Type.FLOAT)

    def follow(trail: Value, visit: Callable[[Value, Value, Value], None]) -> Value:
        whole = parms.traillen * (scales[starts[trail]] if scales else 1.0)
        most = parms.numsteps if parms.cfl is None else 100_000 if parms.maxsteps is None else parms.maxsteps

        def step(number: Value, left: Value, position: Value, _: Value) -> list[Value]:
            velocity = ir.vector(*samples(volumes, position)[:3])
            visit(number, position, speed := length(velocity))
            pace = speed if parms.advectionchoice == "advectbytime" else ir.lift(1.0)
            if parms.cfl is None:
                taken, goes_on = ir.absolute(whole) / ir.to_float(most), number < most
            else:
                taken = ir.minimum(left, length(grid_of(volumes[0]).voxel_size) * parms.cfl / pace)
                goes_on = (number < most) & (left > 0.0) & (speed > 0.0)
            moved = position + velocity * (divide(taken * pace, speed) * ir.select(whole < 0.0, -1.0, 1.0))
            return [number + 1, left - taken, moved, goes_on]

        start = [ir.lift(0), ir.absolute(whole), geometry.positions[starts[trail]], ir.lift(True)]
        return ir.loop(start, lambda *now: now[3], step)[0]

    points = expand(each(starts.count, lambda trail: follow(trail, lambda *_: None)), "points")
    places, speeds = Writable(filled(points.total, (0, 0, 0))), Writable(filled(points.total, 0.0))

    def record(trail: Value) -> None:
        def visit(number: Value, position: Value, speed: Value) -> None:
            places[points.offsets[trail] + number], speeds[points.offsets[trail] + number] = position, speed

        follow(trail, visit)

    each(starts.count, record)
    mesh = Topology(points.offsets, indices(points.total), filled(starts.count, 0))
    made = derive(only_points(geometry), points=take(starts, points.owners), topology=mesh, positions=places.column)
    if parms.visenable:
        fastest = reduce(speeds.column, ir.maximum) if parms.detectrange else filled(1, 1.0)
        made = assign(
            made,
            Owner.POINT,
            "Cd",
            lambda at: _colour(parms, parms.visramp, divide(speeds.column[at], fastest[0] * parms.vismax)),
        )
    return merge([geometry, made]) if parms.keep else made


@sop(
    "volumeslice",
    inputs=1,
    parms={
        "group": Group(),
        "method": Menu("volume mesh points", "mesh", without="volume"),
        "plane": Menu("xy yz zx"),
        "planeoffset": Float(),
        "attrib": Name("density"),
        "visualize": Toggle(True),
        "vismode": Menu(["none", *_PALETTES, "custom"], "false"),
        "visrange": Vector((0.0, 1.0)),
        "cdramp": _GREYS,
        "keep": Toggle(),
        "relative": Fixed(True),
        "voxelsnap": Fixed(False),
    },
    ignored="createvarmap lvar planepos",
    order="unconfirmed",
    keeps="",
    takes=ANY_TYPE,
)
def volumeslice(parms: Parms, geometry: Geometry) -> Geometry:
    """A plane through the first volume, with a point for each voxel. Three volumes or a vector give a vector."""
    if not (volumes := list(picked(geometry, parms.group).values())):
        return geometry if parms.keep else Geometry.empty()
    u = ("xy", "yz", "zx").index(parms.plane)
    counts = read(each(1, lambda _: grid_of(volumes[0]).counts))
    columns, rows = floor(counts[u]), floor(counts[(u + 1) % 3])

    def place(at: Value) -> Value:
        grid = grid_of(volumes[0])
        depth = (parms.planeoffset + 1.0) * 0.5 * grid.counts[(u + 2) % 3] - 0.5
        parts = [*map(ir.to_float, split(at, columns)[::-1]), depth]
        return grid.to_world(grid.first + ir.vector(*(parts[axis - u] for axis in range(3))))

    def value(at: Value) -> Value:
        found = samples(volumes, places[at])
        return ir.vector(*found[: 3 if len(found) == 3 else 1])

    def colour(at: Value) -> Value:
        own = values[at] if parms.vismode == "none" or not values.type.shape else length(values[at])
        share = efit(own, parms.visrange.x, parms.visrange.y, 0.0, 1.0)
        return ir.spread(share, Type.VECTOR) if parms.vismode == "none" else _colour(parms, parms.vismode, share)

    places = each(counted(rows * columns, "points"), place)
    values = each(places.count, value)
    made = Geometry.of(
        places, lattice(greatest(rows, 1), greatest(columns, 1), "quads") if parms.method == "mesh" else None
    )
    made = assign(made, Owner.POINT, parms.attrib, values)
    made = assign(made, Owner.POINT, "Cd", colour) if parms.visualize else made
    return merge([geometry, made]) if parms.keep else made


_SUPPORT = (315 / 48) ** (1 / 3)  # in radii: the bell (1 - x * x) ** 3 then holds as much as the ball


@sop(
    "volumerasterizeattributes",
    inputs=1,
    parms={
        "points": Group(),
        "attributes": Text(),
        "voxelsize": Float(0.1),
        "filter": Menu("gauss box"),
        "densityattrib": Text("density"),
        "densityscale": Float(1.0),
        "particlescale": Float(1.0),
        "minfilter": Float(0.75, 0),
        "velocityblur": Toggle(),
        "shutter": Float(0.5),
        "shutteroffset": Float(1.0),
        "blursamples": Int(4, 1),
        "filterbysrcattrib": Fixed(False),
        "normalize": Toggle(),
        "attribrules": Count(0),
        "attribute#": Text(),
        "rule#": Menu("wavg cavg accumulated stochastic", without="stochastic"),
    },
    ignored="srcattrib fogvolumes",
    order="confirmed",
    keeps="",
    examples=[
        {
            "attributes": "heat v",
            "voxelsize": 0.5,
            "particlescale": 0.4,
            "attribrules": 1,
            "attribute1": "heat",
            "rule1": "cavg",
        }
    ],
    takes=ANY_TYPE,
)
def volumerasterizeattributes(parms: Parms, given: Geometry) -> Geometry:
    """A VDB for each point attribute of floats or vectors that fits a pattern.

    The filters are our own. Each is 1 at a particle's centre and holds as much as its ball or its cube. One that
    `minfilter` widens is fainter by as much.
    """
    like, is_box = cubic_voxels(parms.voxelsize), parms.filter == "box"
    chosen = where(flags_of(given, parms.points, Owner.POINT))
    is_blurred = given.type_of(Owner.POINT, "v") is Type.VECTOR and parms.velocityblur
    copies = parms.blursamples if is_blurred else scalar(1)
    sources = each(counted(chosen.count * copies, "samples"), lambda at: chosen[at / copies])
    geometry = derive(only_points(given), points=sources)
    if is_blurred:
        span, velocities = parms.shutter / now(Clock.FPS), geometry.columns[Owner.POINT, "v"]

        def along_path(at: Value) -> Value:
            share = (ir.to_float(split(at, copies)[1]) + 0.5) / ir.to_float(copies) + (parms.shutteroffset - 1.0) * 0.5
            return geometry.positions[at] + velocities[at] * ir.lift(share * span)

        geometry = geometry.with_positions(each(sources.count, along_path))
    held = {name: geometry.type_of(Owner.POINT, name) for name in geometry.names(Owner.POINT)}
    floats = {name: geometry.columns[Owner.POINT, name] for name, type in held.items() if type is Type.FLOAT}
    covering = parms.densityattrib.strip()

    def particle(at: Value) -> list[Value]:
        own = (floats["pscale"][at] if "pscale" in floats else 1.0) * parms.particlescale / parms.voxelsize
        radius = ir.maximum(own, parms.minfilter)
        share, cover = divide(ir.maximum(own, 0.0), radius), floats[covering][at] if covering in floats else 1.0
        reach = radius + 0.5 if is_box else radius * _SUPPORT
        return [reach, share * share * share * cover * parms.densityscale / ir.to_float(copies)]

    reaches, covers = each(geometry.count(), particle)
    splats = Splats.of(geometry.positions, like, reaches.__getitem__)

    def weight(at: Value, way: Value) -> Value:
        if is_box:
            x, y, z = ir.components(
                clamp(reaches[at] - ir.absolute(way), 0.0, ir.minimum(reaches[at] * 2.0 - 1.0, 1.0))
            )
            return x * y * z * covers[at]
        left = ir.maximum(1.0 - dot(way, way) / (reaches[at] * reaches[at]), 0.0)
        return left * left * left * covers[at]

    def summed(values: Column | None) -> Column:
        def add(at: Value, way: Value, so_far: Value) -> list[Value]:
            return [so_far + (values[at] * weight(at, way) if values else weight(at, way))]

        zero = values.type if values else Type.FLOAT
        return each(splats.leaves.count * LEAF, lambda voxel: splats.fold(voxel, [ir.zero(zero)], add)[0])

    coverage = summed(None)
    region = Region(splats.leaves, bits(splats.leaves, lambda at: ir.ne(coverage[at], 0.0)))
    used = tight(region)

    def field(name: str) -> Volume:
        rules = [parms[f"rule{n}"] for n in parms.attribrules if matches(parms[f"attribute{n}"], name)]
        rule = "accumulated" if name == covering else rules[0] if rules else "cavg" if parms.normalize else "wavg"
        sums = coverage if name == covering else summed(geometry.columns[Owner.POINT, name])

        def mean(at: Value) -> Value:
            return divide(
                sums[at], ir.spread(ir.maximum(coverage[at], 1.0) if rule == "cavg" else coverage[at], sums.type)
            )

        voxels = sums if rule == "accumulated" else each(sums.count, mean)
        grid_class: GridClass = "unknown" if voxels.type.shape else "fog volume"
        return on_region(sparse(like.placement, region, voxels, 0.0, grid_class), used)

    names = [
        name for name, type in held.items() if type in (Type.FLOAT, Type.VECTOR) and matches(parms.attributes, name)
    ]
    names += [covering] * bool(covering and covering not in held and covering in parms.attributes.split())
    return new_volumes(parms, [(name, field(name)) for name in names])
