"""Reading the volumes of any input."""

from collections.abc import Callable

from vopgen.ir import Value
from vopgen.library.volumes import Grid
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import OPINPUT, Input, T, node
from vopgen.types import Type

_WHICH = [Input("filename", Type.STRING, "opinput:0"), Input("primnum", T, {Type.STRING: ""})]
_BY_NUMBER_OR_NAME = {"default": (Type.INT,), "s": (Type.STRING,)}
_POSITION = Input("samplepos", Type.VECTOR, 0)


def _from_volume(call: Call, type: Type, look: Callable[[Grid], Value]) -> Value:
    return call.geometry("filename").from_volume(call["primnum"], type, look)


@node(
    "volumesamplefile",
    inputs=[*_WHICH, _POSITION],
    outputs={"volumevalue": Type.FLOAT},
    settings=[OPINPUT],
    signatures=_BY_NUMBER_OR_NAME,
)
def sample(call: Call) -> Value:
    """A volume's value at a position, blended from eight voxels. `primnum` is the volume's number or its name. If there
    is no such volume the value is zero."""
    return _from_volume(call, Type.FLOAT, lambda grid: grid.sample(call["samplepos"]))


@node(
    "volumesamplevfile",
    inputs=[*_WHICH, _POSITION],
    outputs={"volumevalue": Type.VECTOR},
    settings=[OPINPUT],
    signatures=_BY_NUMBER_OR_NAME,
)
def sample_vector(call: Call) -> Value:
    """As `volumesamplefile`, for a vector volume, or three float volumes in a row or named NAME.x, .y and .z."""
    return _from_volume(call, Type.VECTOR, lambda grid: grid.sample(call["samplepos"]))
