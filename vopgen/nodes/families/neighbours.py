"""The points near a position: nearest first, and ties by number."""

import math

from vopgen import ir
from vopgen.context.point_clouds import Cloud, Handle, open_handle
from vopgen.ir import Value
from vopgen.library.arrays import Array
from vopgen.library.searches import LARGEST_FLOAT
from vopgen.library.transcendental import cos
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import EVERY, NUMBERS, OPINPUT, Input, Outputs, T, node, over
from vopgen.types import Type

_FILE, _GROUP = Input("file", Type.STRING, "opinput:0"), Input("group", Type.STRING, "")
_CHANNEL, _POSITION = Input("pchannel", Type.STRING, "P"), Input("P", Type.VECTOR, 0)
_LIMITS = [Input("radius", Type.FLOAT, 0.1), Input("maxpoints", Type.INT, 10)]
_HANDLE, _NAME = Input("handle", Type.INT, -1), Input("channel", Type.STRING, "P")


def _cloud(call: Call, group: str = "") -> Cloud:
    return Cloud(call.context, call.geometry("file"), call.text("pchannel"), group)


def _handle(call: Call) -> Handle:
    return Handle(call.context, call["handle"])


@node(
    "nearpoint",
    inputs=[Input("input", Type.STRING, "opinput:0"), Input("pos", Type.VECTOR, 0)],
    outputs={"npt": Type.INT},
    settings=[OPINPUT],
)
def nearpoint(call: Call) -> Value:
    """The point nearest to `pos`, which is `P` unless given; or -1."""
    return Cloud(call.context, call.geometry("input")).nearest(call.or_attribute("pos", "P"), LARGEST_FLOAT)


@node("pcfind", inputs=[_FILE, _GROUP, _CHANNEL, _POSITION, *_LIMITS], outputs={"points": Type.INT}, settings=[OPINPUT])
def pcfind(call: Call) -> Array:
    """An array of the nearest points within a radius."""
    return _cloud(call, call.text("group")).find(call["P"], call["radius"], call["maxpoints"])


@node(
    "pcfind_radius",
    inputs=[
        _FILE,
        _GROUP,
        _CHANNEL,
        Input("radchannel", Type.STRING, "pscale"),
        Input("radscale", Type.FLOAT, 1),
        _POSITION,
        *_LIMITS,
    ],
    outputs={"points": Type.INT},
    settings=[OPINPUT],
)
def pcfind_radius(call: Call) -> Array:
    """As `pcfind`, where each point is a sphere of `radchannel` times `radscale`."""
    limits = call["radius"], call["maxpoints"]
    return _cloud(call, call.text("group")).find_spheres(call["P"], *limits, call.text("radchannel"), call["radscale"])


@node(
    "pcopen",
    inputs=[
        *(_FILE, _CHANNEL, _POSITION, Input("nchannel", Type.STRING, ""), Input("N", Type.VECTOR, 0), *_LIMITS),
        *(Input("cone", Type.FLOAT, 90), Input("preload", Type.INT, 1)),
    ],
    outputs={"handle": Type.INT},
    settings=[OPINPUT],
)
def pcopen(call: Call) -> Value:
    """A handle to the nearest points within a radius. With an `nchannel`, those within `cone` degrees of `N`."""
    cloud, position = _cloud(call), call["P"]
    facing = call.text("nchannel"), call["N"], cos(call["cone"] * (math.pi / 180))
    return open_handle(cloud, position, lambda: cloud.find_facing(position, call["radius"], call["maxpoints"], *facing))


@node("pcfilter", inputs=[_HANDLE, _NAME], outputs={"value": T}, signatures=over(Type.VECTOR, *NUMBERS))
def pcfilter(call: Call) -> Value:
    """A channel's mean over a handle's points, in which the nearer count for more."""
    return _handle(call).filter(call.text("channel"), call.type(T))


@node("pciterate", inputs=[_HANDLE], outputs={"success": Type.INT})
def pciterate(call: Call) -> Value:
    """Goes on to a handle's next point; 0 if there is none."""
    return ir.to_int(_handle(call).iterate())


@node(
    "pcimport", inputs=[_HANDLE, _NAME], outputs={"success": Type.INT, "data": T}, signatures=over(Type.VECTOR, *EVERY)
)
def pcimport(call: Call) -> Outputs:
    """An attribute, "point.number" or "point.distance" of the point that `pciterate` has reached."""
    value, found = _handle(call).read(call.text("channel"), call.type(T))
    return {"success": ir.to_int(found), "data": value}


@node(
    "pcimportbyidx",
    inputs=[_HANDLE, _NAME, Input("idx", Type.INT, 0)],
    outputs={"data": T},
    signatures=over(Type.VECTOR, *EVERY),
)
def pcimportbyidx(call: Call) -> Value:
    """A channel of one of a handle's points, or zero."""
    return _handle(call).read(call.text("channel"), call.type(T), call["idx"])[0]


@node("pcnumfound", inputs=[_HANDLE], outputs={"numfound": Type.INT})
def pcnumfound(call: Call) -> Value:
    """How many points a handle has."""
    return _handle(call).count()


@node("pcfarthest", inputs=[_HANDLE], outputs={"farthest": Type.FLOAT})
def pcfarthest(call: Call) -> Value:
    """The distance of a handle's last point, or 1e37."""
    return _handle(call).farthest()


@node("pcclose", inputs=[_HANDLE])
def pcclose(call: Call) -> None:
    """Nothing: wires cannot say when a handle was last used, so it lasts as long as its element runs."""
