"""Houdini's own variables: element numbers, counts, time, and a voxel's place in its volume."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from vopgen import ir
from vopgen.ir import Value
from vopgen.library.topology import span
from vopgen.types import Owner

if TYPE_CHECKING:
    from vopgen.context.element import Context

Builtin = Callable[["Context"], Value]


def element_number(context: Context, owner: Owner) -> Value:
    """An element of another class is reached through the first vertex; the detail has the first of each."""
    running, geometry = context.owner, context.geometry
    if owner is running:
        return ir.index()
    if running not in (Owner.POINT, Owner.VERTEX, Owner.PRIMITIVE):
        return ir.select(geometry.count(owner) > 0, 0, -1)
    if not geometry.has_primitives:
        return ir.lift(-1)
    topology, vertex = geometry.topology, ir.index()
    if running is not Owner.VERTEX:
        vertex = topology.point_vertex(vertex) if running is Owner.POINT else topology.primitive_vertex(vertex)
    if owner is Owner.VERTEX:
        return vertex
    return topology.vertex_point(vertex) if owner is Owner.POINT else topology.vertex_primitive(vertex)


def _place(context: Context) -> Value:
    return context.grid.place(ir.index())


def _counts(context: Context) -> Value:
    return ir.vector(*map(ir.to_float, context.grid.resolution))


def _on_each_axis(name: str, find: Callable[[Context, int], Value]) -> dict[str, Builtin]:
    def on(axis: int) -> Builtin:
        return lambda context: find(context, axis)

    return {name + letter: on(axis) for axis, letter in enumerate("xyz")}


def _input_name(number: int) -> Builtin:
    return lambda _: ir.text(f"opinput:{number}")


EVERYWHERE: dict[str, Builtin] = {
    "Time": lambda context: context.settings.time,
    "SimTime": lambda context: context.settings.simulation_time,
    "Frame": lambda context: context.settings.frame,
    "SimFrame": lambda context: context.settings.simulation_frame,
    "TimeInc": lambda context: context.settings.time_step,
    "Timeinc": lambda context: context.settings.time_step,
    "elemnum": lambda _: ir.index(),
    "numelem": lambda context: context.count.lifted(),
    "ptnum": lambda context: context.number(Owner.POINT),
    "primnum": lambda context: context.number(Owner.PRIMITIVE),
    "vtxnum": lambda context: context.number(Owner.VERTEX),
    "numpt": lambda context: context.geometry.count(Owner.POINT),
    "numprim": lambda context: context.geometry.count(Owner.PRIMITIVE),
    "numvtx": lambda context: span(context.geometry.topology.offsets, context.number(Owner.PRIMITIVE))[1],
    **{f"OpInput{number + 1}": _input_name(number) for number in range(4)},
}
OVER_VOXELS: dict[str, Builtin] = {
    "P": lambda context: context.grid.own_centre,
    "BB": lambda context: (_place(context) - context.grid.first + 0.5) / _counts(context),
    "center": lambda context: context.grid.to_world(_counts(context) * 0.5 + (context.grid.first - 0.5)),
    "orig": lambda context: context.grid.to_world(context.grid.first - 0.5),
    "size": lambda context: context.grid.voxel_size * _counts(context),
    **_on_each_axis("i", lambda context, axis: context.grid.coordinates(ir.index())[axis]),
    **_on_each_axis("res", lambda context, axis: context.grid.resolution[axis]),
    **_on_each_axis("dPd", lambda context, axis: context.grid.edge(axis)),
}


def builtin(context: Context, name: str) -> Value | None:
    find = EVERYWHERE.get(name) or (OVER_VOXELS.get(name) if context.owner is Owner.VOXEL else None)
    return find(context) if find else None
