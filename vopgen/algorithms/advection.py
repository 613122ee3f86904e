"""Carrying a sparse volume along a velocity."""

import functools
from collections.abc import Callable
from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.morphology import dilated
from vopgen.algorithms.runs import over_all
from vopgen.algorithms.sparse_values import on_region, pruned, region_of, sparse_grid, where_active, with_active
from vopgen.algorithms.voxel_filters import MOST_STEPS, passes, tracked, widened
from vopgen.ir import Value
from vopgen.library.advection import stepped
from vopgen.library.arithmetic import length
from vopgen.library.sparse_volumes import as_index
from vopgen.program import Number, Scalar, Volume, ceil, each, greatest, require

_METHODS = {"semi": "trace", "mid": "tracemid", "rk3": "tracerk3", "rk4": "tracerk4"}
_NEGLIGIBLE = 1e-5  # as in OpenVDB, a voxel so near the background becomes inactive


def voxels_crossed(volume: Volume, velocity: Volume, time: Scalar) -> Scalar:
    """At the most."""

    def of_voxel(at: Value) -> Value:
        return ir.select(grid_of(velocity).is_active(at), ir.maximum(0.0, length(velocity.voxels[at])), 0.0)

    speeds = each(velocity.voxels.count, of_voxel)
    speed = over_all(speeds.count, speeds.__getitem__, ir.maximum)
    crossed = speed * greatest(time, -time) / volume.placement.voxel_size[0]
    require(
        crossed <= MOST_STEPS, f"it would move by {{:g}} voxels, which is over the limit of {MOST_STEPS:,}", crossed
    )
    return crossed  # type: ignore[no-any-return]


def _traced_back(volume: Volume, velocity: Volume, time: Scalar, method: str, look: Callable[[Value], Value]) -> Value:
    """Inside a kernel over a volume, `look` at the index from which the running voxel's value has come. Each component
    of a staggered one has its own."""
    grid, flow = sparse_grid(volume), grid_of(velocity)
    place = grid.place(ir.index())

    def source(shift: Value) -> Value:
        return grid.to_index(stepped(flow.sample, grid.to_world(place - shift), 0.0 - time, method)) + shift

    if not grid.is_staggered:
        return look(source(ir.zero(flow.type)))

    def add(axis: Value, so_far: Value) -> list[Value]:
        unit = [ir.eq(axis, each) for each in range(3)]
        found = look(source(ir.vector(*(ir.select(each, 0.5, 0.0) for each in unit))))
        return [ir.vector(*map(ir.select, unit, ir.components(found), ir.components(so_far)))]

    return ir.repeat(3, [ir.zero(grid.type)], add)[0]


def _carried(volume: Volume, velocity: Volume, time: Scalar, method: str) -> Volume:
    def blended(place: Value) -> Value:
        return replace(sparse_grid(volume), is_staggered=False).blended(place)

    return with_active(volume, lambda _: _traced_back(volume, velocity, time, method, blended))


def _corrected(volume: Volume, velocity: Volume, time: Scalar, scheme: str, limiter: str) -> Volume:
    """By MacCormack's method or BFECC, which take out half the error of going there and back."""
    there = _carried(volume, velocity, time, "trace")
    back = _carried(there, velocity, 0.0 - time, "trace")
    base = there if scheme == "mac" else volume
    made = with_active(base, lambda at: base.voxels[at] + (volume.voxels[at] - back.voxels[at]) * 0.5)
    made = made if scheme == "mac" else _carried(made, velocity, time, "trace")

    def limited(at: Value, place: Value) -> Value:
        (x, y, z), grid, own = as_index(ir.floor(place)), sparse_grid(volume), made.voxels[at]
        around = [grid.at([x + (corner & 1), y + (corner >> 1 & 1), z + (corner >> 2)]) for corner in range(8)]
        held = ir.minimum(ir.maximum(own, functools.reduce(ir.minimum, around)), functools.reduce(ir.maximum, around))
        if limiter == "clamp":
            return held
        return ir.per_component(lambda a, b, plain: ir.select(ir.eq(a, b), a, plain), own, held, there.voxels[at])

    if limiter == "none":
        return made
    return with_active(made, lambda at: _traced_back(volume, velocity, time, "trace", functools.partial(limited, at)))


def advected(volume: Volume, velocity: Volume, time: Scalar, scheme: str, limiter: str) -> Volume:
    """Its active voxels follow what they hold."""
    wider = on_region(volume, dilated(region_of(volume), ceil(voxels_crossed(volume, velocity, time))))
    if scheme in _METHODS:
        moved = _carried(wider, velocity, time, _METHODS[scheme])
    else:
        moved = _corrected(wider, velocity, time, scheme, limiter)

    def is_left(at: Value) -> Value:
        change = moved.voxels[at] - volume.outside
        return (length(change) if change.type.shape else ir.absolute(change)) > _NEGLIGIBLE

    left = where_active(moved, is_left)
    return pruned(with_active(left, left.voxels.__getitem__, volume.outside))


def level_set_advected(volume: Volume, velocity: Volume, time: Scalar, normalizing: Number) -> Volume:
    """In steps of up to a voxel."""
    count = ceil(voxels_crossed(volume, velocity, time))
    step = time / count
    return passes(
        count, volume, lambda now: tracked(_corrected(widened(now, 1), velocity, step, "mac", "clamp"), normalizing)
    )
