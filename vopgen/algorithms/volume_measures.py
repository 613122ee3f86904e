"""What a volume's values come to, and the intrinsics of its primitives."""

import math
import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.regions import active_count
from vopgen.algorithms.runs import RUN, reduce
from vopgen.algorithms.volumes import component
from vopgen.geometry.volumes import FIELD, fields
from vopgen.ir import Value
from vopgen.library.arithmetic import divide, length
from vopgen.program import Column, Geometry, Volume, concat, each
from vopgen.types import Type


def _over_active(volume: Volume, combine: Callable[[Value, Value], Value], neutral: float) -> Column:
    """One row: the values of its active voxels, combined. A vector counts by its length."""

    def some(run: Value) -> Value:
        def add(step: Value, so_far: Value) -> list[Value]:
            at = run * RUN + step
            value = length(volume.voxels[at]) if volume.kind.type.shape else volume.voxels[at]
            return [
                ir.select(grid_of(volume).is_active(at) & (at < volume.voxels.count), combine(so_far, value), so_far)
            ]

        return ir.repeat(RUN, [neutral], add)[0]

    return reduce(each(volume.voxels.count // RUN + 1, some), combine)


def _count(volume: Volume) -> Value:
    with ir.outside():
        counted = volume.region and active_count(volume.region)
    return counted[0] if counted else volume.voxels.count.lifted()


def _combined(combine: Callable[[Value, Value], Value], neutral: float, volume: Volume) -> Value:
    with ir.outside():
        found = _over_active(volume, combine, neutral)
    return ir.select(_count(volume) > 0, found[0], 0.0)


def _text(text: Callable[[Volume], str]) -> Callable[[Volume], Value]:
    return lambda volume: ir.text(text(volume) if volume.region else "")


OF_A_VOLUME: dict[str, tuple[Type, Callable[[Volume], Value]]] = {
    "activevoxelcount": (Type.INT, _count),
    "activevoxeldimensions": (Type.VECTOR, lambda volume: grid_of(volume).counts),
    "voxelresolution": (Type.VECTOR, lambda volume: grid_of(volume).counts),
    "voxelsize": (Type.VECTOR, lambda volume: grid_of(volume).voxel_size),
    "volumeminvalue": (Type.FLOAT, lambda volume: _combined(ir.minimum, math.inf, volume)),
    "volumemaxvalue": (Type.FLOAT, lambda volume: _combined(ir.maximum, -math.inf, volume)),
    "volumeavgvalue": (
        Type.FLOAT,
        lambda volume: divide(_combined(operator.add, 0.0, volume), ir.to_float(_count(volume))),
    ),
    "volumebordervalue": (Type.FLOAT, lambda volume: volume.background[0]),
    "background": (Type.FLOAT, lambda volume: volume.background[0]),
    "vdb_class": (Type.STRING, _text(lambda volume: volume.kind.grid_class or "")),
    "vdb_value_type": (Type.STRING, _text(lambda volume: "vec3s" if volume.kind.type.shape else "float")),
    "vdb_vector_type": (Type.STRING, _text(lambda volume: volume.kind.vector_type)),
}


def of_volume(name: str, geometry: Geometry, primitive: Value) -> Value:
    """Inside a kernel, one of `OF_A_VOLUME`; zero for any other primitive."""
    type, find = OF_A_VOLUME[name]
    if not geometry.volume_rows:
        return ir.zero(type)
    with ir.outside():
        every = fields({key: volume.kind for key, volume in geometry.volumes.items()})
        volumes = [
            geometry.volumes[key] if part is None else component(geometry.volumes[key], part) for key, part in every
        ]
        table = concat([each(1, lambda _: find(volume)) for volume in volumes])  # noqa: B023
    return table[geometry.columns[FIELD][primitive] - 1]
