"""The nodes through which a network reads and writes its element's usual attributes."""

import functools
from collections.abc import Callable, Mapping, Sequence

from vopgen import ir
from vopgen.errors import Error
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import Input, Outputs, Setting, node
from vopgen.types import Owner, Type

_TIME = dict.fromkeys(("Time", "TimeInc", "Timeinc", "Frame"), Type.FLOAT)
_INPUTS = {f"OpInput{number}": Type.STRING for number in range(1, 5)}
_OF_AN_ELEMENT = {
    **dict.fromkeys(("P", "v", "force"), Type.VECTOR),
    **dict.fromkeys(("age", "life"), Type.FLOAT),
    "id": Type.INT,
    **dict.fromkeys(("Cd", "uv", "N"), Type.VECTOR),
    **_TIME,
    **dict.fromkeys(("ptnum", "primnum", "vtxnum", "numpt", "numprim", "numvtx"), Type.INT),
    **_INPUTS,
}
_OF_A_VOXEL = {
    "P": Type.VECTOR,
    "density": Type.FLOAT,
    **dict.fromkeys(("ix", "iy", "iz", "resx", "resy", "resz"), Type.INT),
    **dict.fromkeys(("center", "orig", "size", "dPdx", "dPdy", "dPdz", "BB"), Type.VECTOR),
    **_TIME,
    **_INPUTS,
}
_WRITTEN = [Input(name, Type.VECTOR) for name in ("P", "v", "force", "Cd", "N")]
_WRITTEN_OF_OLD = {
    "Pw": Type.FLOAT,
    **dict.fromkeys(("P", "v", "accel", "Cd", "N"), Type.VECTOR),
    **dict.fromkeys(("age", "life"), Type.FLOAT),
    **dict.fromkeys(("pstate", "id"), Type.INT),
}
_READ_OF_OLD = {**_WRITTEN_OF_OLD, "ptnum": Type.INT, "Npt": Type.INT, **_TIME}
_CONTEXT = Setting("contexttype", "sop", ("sop", "pop"))

VOXEL_NODES = ("volumevopglobal", "volumevopoutput")


def reads(call: Call, types: Mapping[str, Type]) -> dict[str, Callable[[], ir.Value]]:
    return {name: functools.partial(call.context.read, name, type) for name, type in types.items()}


def write_wired(call: Call, inputs: Sequence[Input]) -> None:
    for each in inputs:
        if call.given(each.name):
            call.context.write(each.name, call[each.name])


def _require_voxels(call: Call) -> None:
    if call.context.owner is not Owner.VOXEL:
        raise Error(f"works only in a step over voxels, not over the class {call.context.owner.value!r}")


@node("geometryvopglobal", aliases=["geometryvopglobal::2.0"], outputs=_OF_AN_ELEMENT)
def geometry_global(call: Call) -> Outputs:
    """The running element's attributes and numbers, and the time. A missing attribute reads 0, except that `Cd` is 1,
    `id` is -1, and `N` comes from the polygons. `numvtx` counts the vertices of the element's primitive."""
    return reads(call, _OF_AN_ELEMENT)


@node("geometryvopoutput", inputs=_WRITTEN)
def geometry_output(call: Call) -> None:
    """Sets the attributes that are wired, and makes those that are missing."""
    write_wired(call, _WRITTEN)


@node("volumevopglobal", outputs=_OF_A_VOXEL)
def volume_global(call: Call) -> Outputs:
    """The running voxel's centre, index and `density`, its volume's resolution and box, and the time."""
    _require_voxels(call)
    return reads(call, _OF_A_VOXEL)


@node("volumevopoutput", inputs=[Input("density", Type.FLOAT)], ignored=["sum"])
def volume_output(call: Call) -> None:
    """Sets the volume called `density`. A Bind with an export sets any other."""
    _require_voxels(call)
    write_wired(call, call.declared.inputs)


@node("global", outputs=_READ_OF_OLD, settings=[_CONTEXT], ignored=["usemenu", "varname"])
def old_global(call: Call) -> Outputs:
    """What `geometryvopglobal` is in the old VOP SOP and VOP POP. `Npt` counts the points, and a missing `Pw` is 1."""
    call.setting("contexttype")
    return reads(call, _READ_OF_OLD) | {
        "Npt": lambda: call.context.geometry.count(Owner.POINT),
        "Pw": lambda: call.context.read("Pw", Type.FLOAT, ir.lift(1.0)),
    }


@node(
    "output",
    inputs=[Input(name, type) for name, type in _WRITTEN_OF_OLD.items()],
    settings=[_CONTEXT],
    ignored=["outputcodelast", "parmorder"],
)
def old_output(call: Call) -> None:
    """What `geometryvopoutput` is in the old VOP SOP and VOP POP."""
    call.setting("contexttype")
    write_wired(call, call.declared.inputs)
