"""Reading the volumes of any input. Each node has a form that names a geometry, and an older one that numbers it."""

from collections.abc import Callable

from vopgen import ir
from vopgen.context import Input as Geometry
from vopgen.ir import Value
from vopgen.library import advection
from vopgen.library.volumes import Grid
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import OPINPUT, Input, T, node
from vopgen.types import Type

_BY_NUMBER_OR_NAME = {"default": (Type.INT,), "s": (Type.STRING,)}


def _declare(
    name: str, port: str, output: str, type: Type, look: Callable[..., Value], summary: str, *, is_value: bool = False
) -> None:
    ask = Geometry.from_volume if is_value else Geometry.about_volume
    rest = [Input("primnum", T, {Type.STRING: ""}), *[Input(port, Type.VECTOR, 0)] * bool(port)]

    def declare(title: str, first: Input, sentence: str) -> None:
        def lower(call: Call) -> Value:
            given = [call[port]] if port else []

            def read(geometry: Geometry) -> Value:
                return ask(geometry, call["primnum"], type, lambda grid: look(grid, *given))

            return read(call.geometry(first.name)) if first.type is Type.STRING else call.of_input(first.name, read)

        lower.__doc__ = sentence
        settings = [OPINPUT] * (first.type is Type.STRING)
        node(title, inputs=[first, *rest], outputs={output: type}, settings=settings, signatures=_BY_NUMBER_OR_NAME)(
            lower
        )

    named = f"{summary} `primnum` is the volume's number or its name. If there is no such volume the result is zero."
    declare(f"{name}file", Input("filename", Type.STRING, "opinput:0"), named)
    declare(name, Input("input_index", Type.INT, 0), f"As `{name}file`, of an input by its number.")


_SAMPLE, _VOXEL = "A volume's value at a position, blended from eight voxels.", "The value of one voxel."
_VECTORS = "It reads a vector volume, or three float volumes in a row or named NAME.x, NAME.y and NAME.z."

_declare("volumesample", "samplepos", "volumevalue", Type.FLOAT, Grid.sample, _SAMPLE, is_value=True)
_declare("volumesamplev", "samplepos", "volumevalue", Type.VECTOR, Grid.sample, f"{_SAMPLE} {_VECTORS}", is_value=True)
_declare("volumeindex", "indexpos", "voxelvalue", Type.FLOAT, Grid.voxel, _VOXEL, is_value=True)
_declare("volumeindexv", "indexpos", "voxelvalue", Type.VECTOR, Grid.voxel, f"{_VOXEL} {_VECTORS}", is_value=True)
_declare("volumegradient", "samplepos", "volumegrad", Type.VECTOR, Grid.gradient, "A volume's slope at a position.")
_declare("volumeindextopos", "indexpos", "pos", Type.VECTOR, Grid.centre, "The centre of a voxel.")
_declare("volumepostoindex", "pos", "voxelidx", Type.VECTOR, Grid.voxel_at, "The voxel in which a position lies.")
_declare("volumeres", "", "res", Type.VECTOR, lambda grid: grid.counts, "A volume's voxels along each axis.")


@node(
    "advectbyvolumes",
    inputs=[
        Input("filename", Type.STRING, "opinput:0"),
        Input("primname", Type.STRING, "vel"),
        Input("samplepos", Type.VECTOR, 0),
        Input("timestep", Type.FLOAT, 0),
        Input("advectmethod", Type.STRING, "single"),
        Input("cfl", Type.FLOAT, 1),
    ],
    outputs={"advectpos": Type.VECTOR},
    settings=[OPINPUT],
)
def advect_by_volumes(call: Call) -> Value:
    """A position, moved through the velocity `primname` for `timestep`. The method `single` takes one step. `trace`,
    and the more accurate `tracemid`, `tracerk3` and `tracerk4`, go `cfl` voxels a step, in at most 1,000 steps."""
    geometry, name, start, time = call.geometry("filename"), call["primname"], call["samplepos"], call["timestep"]

    def velocity(position: Value) -> Value:
        return geometry.from_volume(name, Type.VECTOR, lambda grid: grid.sample(position))

    if (method := call.text("advectmethod", ["single", *advection.METHODS])) == "single":
        return start + velocity(start) * time
    x, y, z = ir.components(geometry.about_volume(name, Type.VECTOR, lambda grid: grid.voxel_size))
    return advection.traced(velocity, start, time, call["cfl"] * ir.minimum(x, ir.minimum(y, z)), method)
