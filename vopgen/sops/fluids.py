"""SOPs that carry VDBs and points along a velocity, and that take its divergence out."""

from functools import partial

from vopgen import ir
from vopgen.algorithms.advection import advected, level_set_advected
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.bounds import box_around
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.merging import merge
from vopgen.algorithms.projection import Collider, projected
from vopgen.algorithms.selection import Pattern, select
from vopgen.algorithms.sparse_values import is_level_set
from vopgen.algorithms.volumes import chosen_volumes, each_volume, is_sparse, picked, with_volumes
from vopgen.algorithms.voxel_filters import passes
from vopgen.errors import Error
from vopgen.geometry import VolumeKind
from vopgen.geometry.volumes import unnumbered
from vopgen.ir import Value
from vopgen.library.advection import METHODS, stepped
from vopgen.program import Geometry, Volume, scalar, together
from vopgen.sops.volumes import new_volumes
from vopgen.tracing import ANY_TYPE, Fixed, Float, Group, Int, Menu, Parms, Toggle, optional, sop
from vopgen.types import Owner

_TIME_STEP = Float({"expr": "1.0/$FPS"})
_INTEGRATIONS = dict(zip(("fwd euler", "2nd rk", "3rd rk", "4th rk"), METHODS, strict=True))


def _is_flow(kind: VolumeKind) -> bool:
    return bool(kind.is_sparse and kind.type.shape)


def _vectors(geometry: Geometry | None, group: Pattern, what: str) -> Volume:
    if not (found := picked(geometry, group, lambda kind: kind.type.shape)):
        raise Error(f"it finds no volume of vectors to be its {what}")
    return next(iter(found.values()))


@sop(
    "vdbadvectsdf",
    inputs=2,
    parms={
        "group": Group(),
        "velgroup": Group(),
        "respectclass": Toggle(True),
        "timestep": _TIME_STEP,
        "substeps": Int(1, 1),
        "advection": Menu("semi mid rk3 rk4 mac bfecc"),
        "limiter": Menu("none clamp revert", "revert"),
        "normsteps": Int(3),
        **dict.fromkeys(("advectspatial", "renormspatial"), Fixed("hjweno5_bias")),
        "advecttemporal": Fixed("tvd_rk2"),
        "renormtemporal": Fixed("tvd_rk1"),
    },
    ignored="general *eading",
    examples=[{"timestep": 0.3, "advection": "mac"}],
    takes=ANY_TYPE,
)
def vdbadvectsdf(parms: Parms, geometry: Geometry, velocities: Geometry) -> Geometry:
    """VDB Advect: carries VDBs along a velocity, and their active voxels with them.

    A level set goes by MacCormack's method and is renormalized to first order, where Houdini uses WENO for both.
    """

    def carried(volume: Volume) -> Volume:
        velocity = _vectors(velocities, parms.velgroup, "velocity")
        if is_level_set(volume.kind) and parms.respectclass:
            return level_set_advected(volume, velocity, parms.timestep, parms.normsteps)
        time, limiter = parms.timestep / parms.substeps, parms.limiter if parms.advection in ("mac", "bfecc") else ""
        return passes(parms.substeps, volume, lambda now: advected(now, velocity, time, parms.advection, limiter))

    return each_volume(geometry, parms.group, lambda volume: together(lambda: carried(volume)), is_sparse)


@sop(
    "vdbadvectpoints",
    inputs=(1, 3),
    parms={
        "group": Group(),
        "velgroup": Group(),
        "cptgroup": Group(),
        "operation": Menu("advection projection cadvection"),
        "integration": Menu(list(_INTEGRATIONS)),
        "iterations": Int(),
        "timestep": _TIME_STEP,
        "steps": Int(1, 1),
        "outputstreamlines": Fixed(False),
    },
    ignored="advectvdbpoints vdbgroup vdbpointsgroups",
    takes=ANY_TYPE,
)
def vdbadvectpoints(parms: Parms, geometry: Geometry, velocities: Geometry | None, places: Geometry | None) -> Geometry:
    """Moves points along a velocity, or to the places that a third input's volume holds, or both."""
    velocity = _vectors(velocities, parms.velgroup, "velocity") if parms.operation != "projection" else None
    nearest = _vectors(places, parms.cptgroup, "closest points") if parms.operation != "advection" else None

    def held(position: Value) -> Value:
        if not nearest:
            return position
        return ir.repeat(parms.iterations, [position], lambda _, now: [grid_of(nearest).sample(now)])[0]

    def moved(at: Value) -> Value:
        if not velocity:
            return held(geometry.positions[at])
        time, method = parms.timestep / ir.to_float(parms.steps), _INTEGRATIONS[parms.integration]

        def step(_: Value, position: Value) -> list[Value]:
            return [held(stepped(grid_of(velocity).sample, position, time, method))]

        return ir.repeat(parms.steps, [geometry.positions[at]], step)[0]

    return assign(geometry, Owner.POINT, "P", moved, select(geometry, parms.group, Owner.POINT))


def _collider(parms: Parms, colliders: Geometry | None) -> Collider | None:
    if not (colliders and parms.usecollider):
        return None
    kind, volume = parms.collidertype, None
    if kind == "dynamic":
        volume = _vectors(colliders, parms.collider, "collider")
    elif kind == "static" and not (volume := next(iter(picked(colliders, parms.collider).values()), None)):
        raise Error("it finds no volume to be its collider")

    def is_within(position: Value) -> Value:
        if not volume:
            low, high = box_around(colliders)
            return ir.eq(ir.minimum(ir.maximum(position, low), high), position)
        grid = grid_of(volume)
        if is_level_set(volume.kind) or volume.kind.border == "sdf":
            return grid.sample(position) < 0.0
        return ir.ne(grid.has_voxel(grid.to_index(position)), 0)

    def velocity(position: Value) -> Value:
        assert volume
        grid = grid_of(volume)
        return grid.voxel(grid.to_index(position))

    return Collider(
        lambda position: is_within(position) ^ parms.invertcollider, velocity if kind == "dynamic" else None
    )


@sop(
    "vdbprojectnondivergent",
    inputs=(1, 2),
    parms={
        "group": Group(),
        **optional("useiterations", "iterations", Int(1000), True),
        **optional("usetolerance", "tolerance", Float(1e-5), True),
        "usecollider": Toggle(),
        "collidertype": Menu("bbox static dynamic"),
        "collider": Group(),
        "invertcollider": Toggle(),
        "pressure": Toggle(),
    },
    order="confirmed",
    examples=[{"iterations": 1, "usecollider": 1}, {"tolerance": 0.5}],
    takes=ANY_TYPE,
)
def vdbprojectnondivergent(parms: Parms, geometry: Geometry, colliders: Geometry | None) -> Geometry:
    """Takes the divergence out of vector VDBs: wholly if they are staggered, and otherwise only roughly.

    Beyond the active voxels is open air. A collider is a box, the inside of a level set, or a VDB's active voxels.
    """
    geometry, keys = chosen_volumes(geometry, parms.group)
    most = scalar(1000) if parms.iterations is None else parms.iterations
    tolerance = scalar(1e-5) if parms.tolerance is None else parms.tolerance
    flows = {key: geometry.volumes[key] for key in keys if _is_flow(geometry.volumes[key].kind)}
    if not flows:
        parms.warn("it finds no VDB of vectors")
    collider = _collider(parms, colliders) if flows else None
    made = {key: together(partial(projected, flow, collider, most, tolerance)) for key, flow in flows.items()}
    geometry = with_volumes(geometry, {key: flow for key, (flow, _) in made.items()})
    pressures = [(f"{unnumbered(key)}_pressure", pressure) for key, (_, pressure) in made.items()]
    return merge([geometry, new_volumes(parms, pressures)]) if made and parms.pressure else geometry
