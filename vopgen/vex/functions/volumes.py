"""Volumes, by number or name. Each function gives zero if there is no such volume."""

from collections.abc import Callable
from functools import partial

from vopgen import ir
from vopgen.context import Input
from vopgen.ir import Value
from vopgen.library.arithmetic import length
from vopgen.library.volumes import Grid
from vopgen.types import Type
from vopgen.vex.signatures import pure


def _declare(
    type: Type, name: str, argument: str, summary: str, look: Callable[..., Value], ask: Callable[..., Value]
) -> None:
    def build(geometry: Input, which: Value, *given: Value) -> Value:
        return ask(geometry, which, type, lambda grid: look(grid, *given))

    pure(f"{type} {name}(geometry input, K volume{argument and f', vector {argument}'})", summary, build)


_value, _fact = partial(_declare, ask=Input.from_volume), partial(_declare, ask=Input.about_volume)

_value(Type.FLOAT, "volumesample", "position", "The value at a position, blended from eight voxels.", Grid.sample)
_value(Type.VECTOR, "volumesamplev", "position", "The same for a vector volume, or three float ones.", Grid.sample)
_value(Type.VECTOR2, "volumesampleu", "position", "Its first two components.", Grid.sample)
_value(Type.FLOAT, "volumeindex", "voxel", "One voxel's value, or outside the volume its border's.", Grid.voxel)
_value(Type.VECTOR, "volumeindexv", "voxel", "The same for a vector volume.", Grid.voxel)
_fact(Type.VECTOR, "volumegradient", "position", "The slope, from samples a voxel to each side.", Grid.gradient)
_fact(Type.VECTOR, "volumeindextopos", "voxel", "The centre of a voxel.", Grid.centre)
_fact(Type.VECTOR, "volumepostoindex", "position", "The voxel in which a position lies.", Grid.voxel_at)
_fact(Type.INT, "volumeindexactive", "voxel", "Whether a voxel lies in the volume.", Grid.has_voxel)
_fact(Type.VECTOR, "volumeres", "", "The voxels along each axis.", lambda grid: grid.counts)
_fact(Type.VECTOR, "volumeindexorigin", "", "The first voxel, which is 0.", lambda _: ir.zero(Type.VECTOR))
_fact(Type.FLOAT, "volumevoxeldiameter", "", "The length of a voxel's diagonal.", lambda grid: length(grid.voxel_size))
