"""SOPs that make the points and volumes from which smoke is emitted."""

from collections.abc import Callable, Iterator

from vopgen import ir
from vopgen.algorithms.attributes import assign, found, require_as_many_points, required
from vopgen.algorithms.bounds import box_around
from vopgen.algorithms.conversion import as_polygons
from vopgen.algorithms.deformation import following
from vopgen.algorithms.distance_fields import Surface, distances_in, level_set
from vopgen.algorithms.grids import grid_of, world_box
from vopgen.algorithms.lattice_places import lattice_places
from vopgen.algorithms.nearest import point_tree
from vopgen.algorithms.removal import keep, only_points
from vopgen.algorithms.selection import class_of, converted, points_of, select
from vopgen.algorithms.sparse_values import cubic_voxels
from vopgen.algorithms.volumes import dense, in_box
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.ir.slots import Clock
from vopgen.library.arithmetic import clamp, divide
from vopgen.program import Geometry, Volume, ceil, choose, each, filled, floor, greatest, now, require, scalar
from vopgen.sops.scatter import spread_over
from vopgen.sops.volumes import new_volumes, on_host
from vopgen.tracing import (
    ANY_TYPE,
    Count,
    Fixed,
    Float,
    Int,
    Menu,
    Name,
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

_MOVED = "moved_position"  # the attribute in which points that are scattered at rest find where they have gone


@sop(
    "pyrosource",
    inputs=(1, 2),
    parms={
        **group_parms("guess breakpoints edges points prims"),
        "mode": Menu("surface keep volume"),
        "particlesep": Float(0.1),
        "particlescale": Float(2.0),
        "radius": Float(0.1, 0.0),
        "minpt": Int(1, 0),
        "maxpt": Int(100, 1),
        **optional("usedensityattrib", "densityattrib", Name("density")),
        "pointattribs": Text("*"),
        "vertattribs": Text("*"),
        "primattribs": Text("* ^shop_materialpath"),
        "detailattribs": Text(),
        "attributes": Count(0),
        "attribute#": Menu("density temperature burn fuel Cd Alpha v custom"),
        "isvector#": Toggle(),
        "name#": Name("density"),
        "fval#": Float(1.0),
        "vval#": Vector((1.0,) * 3),
        "cval#": Vector((1.0,) * 3),
        "scale#": Float(1.0),
    },
    ignored="initialize",
    order="different",
    keeps="point",
    examples=[
        {"particlesep": 0.5, "attributes": 1, "attribute1": kind, "name1": "made", "isvector1": 1, "mode": mode}
        | {"densityattrib": "heat"}
        for kind, mode in (("custom", "surface"), ("Cd", "keep"), ("fuel", "volume"))
    ],
    takes=ANY_TYPE,
)
def pyrosource(parms: Parms, geometry: Geometry, rest: Geometry | None) -> Geometry:
    """Points on or in a surface, or its own, with `pscale` and the attributes that a simulation takes.

    A surface gets a point for each square of `particlesep`, and an inside gets a lattice that inherits no attributes.
    Houdini's counts and patterns have not been compared.
    """
    require(parms.particlesep > 0, "the separation must be over 0")
    if parms.mode == "keep":
        made = keep(only_points(geometry), points=points_of(geometry, parms.group, Owner.PRIMITIVE))
    else:
        made = _new_points(parms, as_polygons(geometry), rest and as_polygons(rest))
    if not found(made, Owner.POINT, "pscale", ()):
        made = assign(made, Owner.POINT, "pscale", filled(made.count(), parms.particlesep * parms.particlescale))
    for n in parms.attributes:
        made = _with_source_attribute(parms, n, made)
    return made


def _new_points(parms: Parms, mesh: Geometry, rest: Geometry | None) -> Geometry:
    owner, spacing, still = class_of(mesh, parms.group), parms.particlesep, mesh
    chosen = select(mesh, parms.group, owner)
    chosen = chosen and converted(mesh, chosen, owner, Owner.PRIMITIVE, every=True)
    if rest:
        require_as_many_points(mesh, rest)
        still = mesh.with_positions(rest.positions.as_long_as(mesh.count()))
    if parms.mode == "surface":
        if not rest:
            return spread_over(parms, mesh, chosen, 1 / (spacing * spacing))
        still = still.with_column(Owner.POINT, _MOVED, mesh.positions)
        made = spread_over(parms, still, chosen, 1 / (spacing * spacing), _MOVED)
        return made.with_positions(made.columns[Owner.POINT, _MOVED]).without([(Owner.POINT, _MOVED)])
    field = level_set(Surface(still, chosen), cubic_voxels(spacing), spacing * 2, spacing * 2)
    kept, place = lattice_places(
        lambda at: grid_of(field).sample(at) <= spacing * 1e-3, lambda: world_box(field), spacing, scalar((0, 0, 0))
    )
    places = each(kept.count, lambda at: place(kept[at]))
    if rest:
        moved, _, is_caught = following(places, still, mesh, parms.radius, parms.minpt, parms.maxpt, is_rigid=True)
        return Geometry.of(each(places.count, lambda at: ir.select(is_caught[at] > 0, moved[at], places[at])))
    return Geometry.of(places)


def _with_source_attribute(parms: Parms, n: int, points: Geometry) -> Geometry:
    kind = parms[f"attribute{n}"]
    name = parms[f"name{n}"] if kind == "custom" else kind
    if found(points, Owner.POINT, name, ()):
        values = required(points, Owner.POINT, name, (Type.FLOAT, Type.VECTOR), f"attribute{n}")
    else:
        is_vector = parms[f"isvector{n}"] if kind == "custom" else kind == "v"
        values = filled(points.count(), parms[f"{'c' if kind == 'Cd' else 'v' if is_vector else 'f'}val{n}"])
    return assign(
        points, Owner.POINT, name, each(values.count, lambda at: values[at] * parms[f"scale{n}"], like=values)
    )


_REFUSED = (
    *("use_noise", "scale_by_source_attribute", "createparticles", "enable_partitioning"),
    *("vel_invert_sign", "vel_add_vortex", "vel_objapply"),
)


@sop(
    "fluidsource",
    inputs=1,
    parms={
        "method": Menu("geometry points volumes", without="points"),
        "divsize": Float(0.1),
        "bound_expansion": Float(0.05, 0),
        "volborderval": Float(),
        "make_sdf": Toggle(),
        "invert_sign": Toggle(),
        "minimum_distance": Toggle(),
        "eloc": Float(),
        "size": Float(0.1, 0),
        **optional("remap_feather_out", "feather_out_ramp", Ramp()),
        **optional("e_interior", "edge_thickness", Float(0.1, 0)),
        "in_feather_length": Float(0.1, 0),
        **optional("remap_feather_in", "feather_in_ramp", Ramp()),
        "number_of_volumes": Count(1),
        "name#": Text("density"),
        "volumescale#": Float(1.0),
        "vel_divsize": Float({"expr": "ch('divsize')"}),
        "vel_volborderval": Float(),
        "vel_source_attribute": Text("v"),
        "vel_pointextrapdist": Float(0.2, 0),
        **optional("vel_add_uniform", "vel_uniformvel", Vector((0.0, 1.0, 0.0))),
        **optional("vel_add_curl_noise", "vel_turbscale", Float(1.0)),
        **optional("vel_turbtimedep", "vel_turbpulselength", Float(1.0), True),
        **dict.fromkeys(("vel_turbswirl", "vel_turboffset", "vel_turbatten"), Float(1.0)),
        "vel_turbrough": Float(0.5),
        "vel_turboctaves": Int(3, 0),
        "vel_turbframeoffset": Fixed(0, lambda parms: parms.vel_add_curl_noise),
        "vel_number_of_volumes": Count(1),
        "vel_name#": Text("vel"),
        "vel_volumescale#": Float(1.0),
        **dict.fromkeys(_REFUSED, Fixed(False)),
        "auto_bounds": Fixed(True),
        "geometry_samples": Fixed(1),
        "blur_offset": Fixed(0),
    },
    ignored="initialize *settings* *visibility* *volvis* slice_* vel_stream_* vel_method vel_vortex* vel_limitvortex "
    "vel_obj* source_attribute *_particle_sdf bandwidth smoothness2 feather pointsdf_edge_location animate_noise "
    "destmin voronoi_influence pulse_duration turbulent noise_mode sharpness amp grain turb offset element_s* cell_* "
    "*_cells frames_to_blur laserscan fixsigns forcebounds sweep* part* jitter* *scatter *oversampling* addpart* "
    "pointmethod enable_rest dual_rest_attributes rest_offset",
    order="unconfirmed",
    keeps="",
    examples=[
        {"divsize": 0.5, "size": 0.8, "e_interior": 1, "edge_thickness": 0, "in_feather_length": 0.5}
        | {f"feather_{side}_ramp": [{"position": at, "value": at / 2} for at in (0, 1)] for side in ("in", "out")}
    ],
    takes=ANY_TYPE,
)
def fluidsource(parms: Parms, geometry: Geometry) -> Geometry:
    """Dense fog or distances round a surface or a level set, and then velocities from the nearest points.

    Fog is full up to `eloc`, and fades evenly over `size` beyond that. The fades, the box and the curl noise are our
    own, and have not been compared with Houdini's. Turn `use_noise` off, and add noise with a wrangle.
    """
    low, high = on_host(lambda: box_around(geometry))
    margin = greatest(parms.eloc + parms.size, 0.0) + parms.bound_expansion

    def blank(prefix: str, type: Type) -> Volume:
        size = parms[f"{prefix}divsize"]
        require(size > 0, "the voxels must be wider than 0")
        first = [floor(choose(a <= b, a - margin, 0.0) / size + 1e-4) for a, b in zip(low, high, strict=True)]
        ends = [ceil(choose(a <= b, b + margin, 0.0) / size - 1e-4) for a, b in zip(low, high, strict=True)]
        counts = [greatest(end - start, 1) for start, end in zip(first, ends, strict=True)]
        corners = [start * size for start in first], [(a + b) * size for a, b in zip(first, counts, strict=True)]
        return dense(in_box(*corners, counts), type).with_background(parms[f"{prefix}volborderval"])

    def scaled(prefix: str, type: Type, fill: Callable[..., Volume]) -> Iterator[tuple[str, Volume]]:
        if numbers := parms[f"{prefix}number_of_volumes"]:
            volume = fill(parms, geometry, blank(prefix, type))
        for n in numbers:
            voxels = each(volume.voxels.count, lambda at: volume.voxels[at] * parms[f"{prefix}volumescale{n}"])  # noqa: B023
            yield parms[f"{prefix}name{n}"].strip(), volume.with_voxels(voxels)

    return new_volumes(parms, [*scaled("", Type.FLOAT, _source), *scaled("vel_", Type.VECTOR, _velocities)])


def _centre(volume: Volume, voxel: Value) -> Value:
    return grid_of(volume).to_world(grid_of(volume).place(voxel))


def _source(parms: Parms, geometry: Geometry, blank: Volume) -> Volume:
    is_hollow = not parms.make_sdf and parms.e_interior
    if parms.method == "geometry":
        fades = greatest(parms.size, parms.edge_thickness + parms.in_feather_length) if is_hollow else parms.size
        band, surface = greatest(parms.eloc, -parms.eloc) + fades + parms.divsize, Surface(as_polygons(geometry))
        away = distances_in(blank, surface, band, is_signed=not parms.minimum_distance, goes_beyond=parms.make_sdf)
    elif given := next((each for each in geometry.volumes.values() if each.kind.type is Type.FLOAT), None):

        def away(voxel: Value) -> Value:
            return grid_of(given).sample(_centre(blank, voxel))
    else:
        raise Error("its input has no volume of floats")

    def faded(side: str, beyond: Value, length: Value) -> Value:
        share = ir.select(beyond <= 0.0, 1.0, clamp(divide(length - beyond, length), 0.0, 1.0))
        return parms[f"feather_{side}_ramp"].at(share) if parms[f"remap_feather_{side}"] else share

    def value(at: Value) -> Value:
        distance = (away(at) - parms.eloc) * (-1.0 if parms.invert_sign else 1.0)
        if parms.make_sdf:
            return ir.lift(distance)
        fog = faded("out", distance, parms.size)
        return fog * faded("in", -distance - parms.edge_thickness, parms.in_feather_length) if is_hollow else fog

    made = blank.with_voxels(each(blank.voxels.count, value))
    return made._replace(kind=made.kind._replace(border="sdf")) if parms.make_sdf else made


def _velocities(parms: Parms, geometry: Geometry, blank: Volume) -> Volume:
    name = parms.vel_source_attribute.strip()
    given = found(geometry, Owner.POINT, name, ())
    given = given and required(geometry, Owner.POINT, name, (Type.VECTOR,), "vel_source_attribute")
    tree = given and point_tree(geometry)
    seconds = now(Clock.TIME) / parms.vel_turbpulselength if parms.vel_add_curl_noise and parms.vel_turbtimedep else 0.0
    parms.differs_in = "noise" if parms.vel_add_curl_noise else None

    def value(at: Value) -> Value:
        position, velocity = _centre(blank, at), ir.zero(Type.VECTOR)
        if given and tree:
            velocity = given[tree.nearest_point(position, parms.vel_pointextrapdist)]
        if parms.vel_add_curl_noise:
            from vopgen.library.noise.curl import swirl  # which is slow to import

            place = divide(position, ir.spread(parms.vel_turbswirl, Type.VECTOR)) - parms.vel_turboffset
            shape = parms.vel_turboctaves, parms.vel_turbrough, parms.vel_turbatten
            velocity += swirl(ir.vector(*ir.components(place), ir.lift(seconds)), *shape) * parms.vel_turbscale
        return velocity + parms.vel_uniformvel if parms.vel_add_uniform else velocity

    return blank.with_voxels(each(blank.voxels.count, value))
