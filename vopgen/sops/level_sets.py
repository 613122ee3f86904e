"""SOPs that make level sets, and that smooth and reshape VDBs."""

from collections.abc import Callable, Iterator

from vopgen import ir
from vopgen.algorithms.attributes import first_touching, found, of_vertices, required
from vopgen.algorithms.corners import corners_on_host
from vopgen.algorithms.distance_fields import Surface, as_fog, level_set
from vopgen.algorithms.grids import grid_of, value_at_voxel
from vopgen.algorithms.nearest import surface_tree, surface_value
from vopgen.algorithms.resampling import cropped
from vopgen.algorithms.runs import any_of
from vopgen.algorithms.selection import select
from vopgen.algorithms.sparse_values import is_level_set, no_tiles, with_active
from vopgen.algorithms.splats import union_of_balls
from vopgen.algorithms.volumes import each_volume, is_sparse, picked
from vopgen.algorithms.voxel_filters import (
    Alpha,
    along,
    box_blurred,
    curvature,
    filtered,
    median_filtered,
    offset,
    passes,
    renormalized,
    second,
    tracked,
    trimmed,
)
from vopgen.data import VectorType
from vopgen.errors import located
from vopgen.geometry import attribute_key
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp, divide, lerp, total
from vopgen.library.volumes import Grid
from vopgen.program import (
    Column,
    Geometry,
    Scalar,
    Volume,
    ceil,
    each,
    floor,
    greatest,
    least,
    repeat,
    require,
    take,
    together,
)
from vopgen.sops.vdbs import VECTOR_TYPES, voxels_of
from vopgen.sops.volumes import are_apart, new_volumes
from vopgen.tracing import (
    ANY_TYPE,
    AS_POLYGONS,
    Count,
    Fixed,
    FixedMenu,
    Float,
    Group,
    Int,
    Menu,
    Parms,
    Text,
    Toggle,
    optional,
    sop,
)
from vopgen.types import Owner, Type

_FIELDS = {
    "voxelsize": Float(0.1),
    "group": Group(),
    **optional("builddistance", "distancename", Text("surface"), True),
    **optional("buildfog", "fogname", Text("density")),
    "useworldspaceunits": Toggle(),
}
_ATTRIBUTES = {"numattrib": Count(0), "attribute#": Text(), "attributevdbname#": Text(), "vectype#": Menu(VECTOR_TYPES)}


def _fields(parms: Parms, distances: Volume, depth: Scalar | None) -> Iterator[tuple[str, Volume]]:
    if parms.distancename is not None:
        yield parms.distancename, distances
    if parms.fogname is not None:
        yield parms.fogname, as_fog(distances, depth)


def _attribute_fields(
    parms: Parms, geometry: Geometry, distances: Volume, reader: Callable[[Owner, Column], Callable[[Value], Value]]
) -> Iterator[tuple[str, Volume]]:
    for n in (n for n in parms.numattrib if parms[f"attribute{n}"].strip()):
        with located(f"parm attribute{n}"):
            kind, _, name = parms[f"attribute{n}"].strip().rpartition(".")
            key = attribute_key(kind or "point", name)
        column = required(geometry, *key, (Type.FLOAT, Type.VECTOR), f"attribute{n}")
        made = with_active(distances, reader(key[0], column), 0.0).with_background(0.0)
        vector_type: VectorType = parms[f"vectype{n}"] if column.type.shape else "invariant"
        made = made._replace(
            kind=made.kind._replace(grid_class="unknown", vector_type=vector_type), tiles=no_tiles(column.type)
        )
        yield parms[f"attributevdbname{n}"].strip() or name, made


@sop(
    "vdbfrompolygons",
    inputs=(1, 2),
    parms={
        **_FIELDS,
        "exteriorbandvoxels": Int(3),
        "interiorbandvoxels": Int(3),
        "exteriorband": Float(1.0),
        "interiorband": Float(1.0),
        "fillinterior": Toggle(),
        "unsigneddist": Toggle(),
        "preserveholes": Fixed(False),
        **_ATTRIBUTES,
    },
    order="confirmed",
    keeps="",
    examples=[
        {"voxelsize": 0.4, "interiorbandvoxels": 1, "interiorband": 0.1, "numattrib": 1, "attribute1": "point.v"}
    ],
    takes=(AS_POLYGONS, ANY_TYPE),
)
def vdbfrompolygons(parms: Parms, geometry: Geometry, reference: Geometry | None) -> Geometry:
    """A level set, fog and attributes as VDBs, with the voxels of any VDB in the second input that `group` picks.

    Its distances are exact, where OpenVDB's are a little too large. Beyond its band, a field holds the band's width.
    """
    like = voxels_of(parms, reference, "group" if reference else "")
    size, chosen = like.placement.voxel_size[0], None if reference else select(geometry, parms.group, Owner.PRIMITIVE)
    outer, inner = (
        parms[f"{side}band"] if parms.useworldspaceunits else parms[f"{side}bandvoxels"] * size
        for side in ("exterior", "interior")
    )
    require(least(outer, inner) > 0, "both bands must be wider than 0")
    depth = None if parms.fillinterior else inner
    distances = level_set(Surface(geometry, chosen), like, outer, depth, is_signed=not parms.unsigneddist)
    tree, facets = surface_tree(geometry, chosen)

    def reader(owner: Owner, column: Column) -> Callable[[Value], Value]:
        values = take(column, of_vertices(geometry, owner))

        def value(at: Value) -> Value:
            grid, reach = grid_of(distances), ir.absolute(distances.voxels[at]) + size
            hit = tree.nearest_place(grid.to_world(grid.place(at)), reach)
            return surface_value(geometry, facets, hit, values)

        return value

    fields = [*_fields(parms, distances, depth), *_attribute_fields(parms, geometry, distances, reader)]
    if are_apart(parms):  # as in version 1, they are dense
        low, high = corners_on_host(take(geometry.positions, geometry.topology.points))
        first = [floor((each - outer) / size) for each in low]
        counts = [ceil((each + outer) / size) - start + 1 for each, start in zip(high, first, strict=True)]
        fields = [(name, cropped(volume, first, counts, "constant")) for name, volume in fields]
    return new_volumes(parms, fields)


@sop(
    "vdbfromparticles",
    inputs=(1, 2),
    parms={
        **_FIELDS,
        "radiusscale": Float(1.0),
        "minvoxelradius": Float(1.5, 0),
        "bandwidthvoxels": Float(3.0),
        "bandwidth": Float(1.0),
        "buildmask": Fixed(False),
        "writeintoref": Fixed(False),
        "footprint": FixedMenu("sphere trail", without="trail"),
        **_ATTRIBUTES,
    },
    ignored="maskname maskwidth prune velscale velspace",
    order="confirmed",
    keeps="",
    examples=[{"voxelsize": 0.4, "numattrib": 1, "attribute1": "v"}],
    takes=ANY_TYPE,
)
def vdbfromparticles(parms: Parms, geometry: Geometry, reference: Geometry | None) -> Geometry:
    """A level set, fog and attributes round balls whose radius is `pscale`. The nearest surface gives attributes."""
    like, scales = voxels_of(parms, reference, "group"), found(geometry, Owner.POINT, "pscale", ())
    size = like.placement.voxel_size[0]
    band = parms.bandwidth if parms.useworldspaceunits else parms.bandwidthvoxels * size
    require(band > 0, "the band must be wider than 0")
    scales = scales and required(geometry, Owner.POINT, "pscale", (Type.FLOAT,), "radiusscale")
    scale, smallest = parms.radiusscale / size, parms.minvoxelradius

    def radius(at: Value) -> list[Value]:
        own = (scales[at] if scales else ir.lift(1.0)) * scale
        return [ir.select(own >= smallest, own, float("nan")), own < smallest]

    radii, are_small = each(geometry.count(), radius)
    problem = "it leaves out particles whose radius is under {:g} voxels"
    require(~any_of(are_small), problem, smallest, is_warning=True)
    distances, nearest = union_of_balls(geometry.positions, radii, like, band)

    def reader(owner: Owner, column: Column) -> Callable[[Value], Value]:
        values = column if owner is Owner.POINT else take(column, first_touching(geometry, owner, Owner.POINT))
        return lambda at: values[nearest[at]]

    return new_volumes(
        parms, [*_fields(parms, distances, band), *_attribute_fields(parms, geometry, distances, reader)]
    )


_MASK = {**optional("mask", "maskname", Group(), True), "invert": Toggle(), "minmask": Float(), "maxmask": Float(1.0)}
_TRACKING = {
    "accuracy": Fixed("upwind first"),
    "trim": Fixed("all"),
}
_UNUSED = "halfwidth halfwidthworld assumeuniformscale verbose"


def _alpha(parms: Parms, masks: Geometry | None) -> Alpha:
    if not masks or parms.maskname is None:
        return None
    mask = next(iter(picked(masks, parms.maskname, lambda kind: kind.type is Type.FLOAT).values()), None)
    if mask is None:
        parms.warn("its second input has no volume of floats to be the mask")
        return None

    def alpha(volume: Volume, at: Value) -> Value:
        share = clamp(divide(value_at_voxel(mask, volume, at) - parms.minmask, parms.maxmask - parms.minmask), 0.0, 1.0)
        share = share * share * (3.0 - 2.0 * share)
        return 1.0 - share if parms.invert else share

    return alpha


def _smoothed(how: str, radius: Scalar, alpha: Alpha, volume: Volume) -> Volume:
    if how == "median":
        return median_filtered(volume, radius, alpha)
    return passes(4 if how == "gauss" else 1, volume, lambda now: box_blurred(now, radius, alpha))


def _radius(parms: Parms, volume: Volume, world: str | None) -> Scalar:
    return greatest(floor(parms[world] / volume.placement.voxel_size[0]) if world else parms.radius, 1)  # type: ignore[no-any-return]


@sop(
    "vdbsmooth",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "operation": Menu("mean gauss median"),
        "worldunits": Toggle(),
        "radius": Int(1),
        "worldradius": Float(0.1),
        "iterations": Int(4),
        **_MASK,
    },
    examples=[{"iterations": 1, "worldradius": 1}],
    takes=ANY_TYPE,
)
def vdbsmooth(parms: Parms, geometry: Geometry, masks: Geometry | None) -> Geometry:
    """Blurs the active voxels of VDBs. A Gaussian is four means. The median of a vector is that of each component."""

    def smoothed(volume: Volume) -> Volume:
        radius, alpha = _radius(parms, volume, "worldradius" if parms.worldunits else None), _alpha(parms, masks)
        return passes(parms.iterations, volume, lambda now: _smoothed(parms.operation, radius, alpha, now))

    return each_volume(geometry, parms.group, smoothed, is_sparse)


def _each_level_set(parms: Parms, geometry: Geometry, change: Callable[[Volume], Volume]) -> Geometry:
    if 0 < len(picked(geometry, parms.group, is_level_set)) < len(picked(geometry, parms.group, is_sparse)):
        parms.warn("it leaves alone the VDBs that are not level sets")
    return each_volume(geometry, parms.group, lambda volume: together(lambda: change(volume)), is_level_set)


def _by_curvature(grid: Grid) -> Value:
    bend, steepness = curvature(grid)
    return along(grid, 0, 0) + bend * steepness / 3.0


_FLOWS: dict[str, Callable[[Grid], Value]] = {
    "meancurvature": _by_curvature,
    "laplacianflow": lambda grid: along(grid, 0, 0) + total([second(grid, axis) for axis in range(3)]) / 6.0,
}
_FILTERS = {"meanvalue": "mean", "gaussian": "gauss", "medianvalue": "median"}


@sop(
    "vdbsmoothsdf",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "operation": Menu([*_FILTERS, *_FLOWS]),
        "useworldspaceunits": Toggle(),
        "radius": Int(1),
        "radiusworld": Float(0.1),
        "iterations": Int(4),
        **_MASK,
        **_TRACKING,
    },
    ignored=f"{_UNUSED} voxeloffset",
    examples=[{"iterations": 1, "radiusworld": 1}],
    takes=ANY_TYPE,
)
def vdbsmoothsdf(parms: Parms, geometry: Geometry, masks: Geometry | None) -> Geometry:
    """Smooths the surfaces of level sets, whose bands follow them and stay distances."""

    def step(volume: Volume) -> Volume:
        if parms.operation in _FLOWS:
            return tracked(filtered(volume, _FLOWS[parms.operation], _alpha(parms, masks)))
        radius = _radius(parms, volume, "radiusworld" if parms.useworldspaceunits else None)
        return tracked(_smoothed(_FILTERS[parms.operation], radius, _alpha(parms, masks), volume))

    return _each_level_set(parms, geometry, lambda volume: passes(parms.iterations, volume, step))


@sop(
    "vdbreshapesdf",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "operation": Menu("dilate erode open close"),
        "useworldspaceunits": Toggle(),
        "voxeloffset": Float(1.0),
        **_MASK,
        **_TRACKING,
    },
    ignored=f"{_UNUSED} radius radiusworld iterations",
    examples=[{"voxeloffset": 0.5}],
    takes=ANY_TYPE,
)
def vdbreshapesdf(parms: Parms, geometry: Geometry, masks: Geometry | None) -> Geometry:
    """Moves the surfaces of level sets out or in, or both in turn to close gaps or to open them."""

    def reshaped(volume: Volume) -> Volume:
        distance = parms.voxeloffset * (1.0 if parms.useworldspaceunits else volume.placement.voxel_size[0])
        distance = -distance if parms.operation in ("dilate", "close") else distance

        def move(turn: Scalar, now: Volume) -> Volume:
            return offset(now, distance * (1 - turn * 2), _alpha(parms, masks))

        return repeat(1 + (parms.operation in ("open", "close")), volume, move)

    return _each_level_set(parms, geometry, reshaped)


@sop(
    "vdbrenormalizesdf",
    inputs=1,
    parms={"group": Group(), "iterations": Int(4), **_TRACKING},
    ignored=f"{_UNUSED} radius radiusworld voxeloffset useworldspaceunits invert m??mask",
    examples=[{"iterations": 1}],
    takes=ANY_TYPE,
)
def vdbrenormalizesdf(parms: Parms, geometry: Geometry) -> Geometry:
    """Brings the values of level sets nearer to being distances, by steps of third order in time."""

    def step(start: Volume) -> Volume:
        def stage(now: Volume, share: float) -> Volume:
            ahead = renormalized(now, 1.0)
            return with_active(ahead, lambda at: lerp(start.voxels[at], ahead.voxels[at], ir.lift(share)))

        return stage(stage(renormalized(start, 1.0), 1 / 4), 2 / 3)

    return _each_level_set(parms, geometry, lambda volume: trimmed(passes(parms.iterations, volume, step)))
