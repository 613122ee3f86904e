"""Lengths, directions and products of vectors."""

import functools
import math

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import arithmetic, euclid
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import VECTORS, Input, Outputs, Setting, T, node, over, simple
from vopgen.types import Type

X_AXIS = {Type.VECTOR2: (1, 0), Type.VECTOR: (1, 0, 0), Type.VECTOR4: (1, 0, 0, 0)}
Y_AXIS = {Type.VECTOR2: (0, 1), Type.VECTOR: (0, 1, 0), Type.VECTOR4: (0, 1, 0, 0)}

simple(
    "length",
    "The length of a vector.",
    arithmetic.length,
    inputs=[Input("vec", T, 1)],
    outputs={"len": Type.FLOAT},
    signatures=over(*VECTORS),
)
simple(
    "distance",
    "The distance between two points.",
    arithmetic.distance,
    inputs=[Input("p1", T, 0), Input("p2", T, 0)],
    outputs={"dist": Type.FLOAT},
    signatures=over(*VECTORS),
)
simple(
    "normalize",
    "A vector scaled to length one. Zero stays zero.",
    arithmetic.normalize,
    inputs=[Input("vec", T, X_AXIS | {Type.VECTOR4: (0, 0, 0, 1)})],
    outputs={"nvec": T},
    signatures=over(*VECTORS),
)
simple(
    "dot",
    "The dot product of two vectors.",
    arithmetic.dot,
    inputs=[Input("vec1", T, X_AXIS), Input("vec2", T, Y_AXIS)],
    outputs={"dotprod": Type.FLOAT},
    signatures=over(*VECTORS),
)
simple(
    "cross",
    "The cross product of two vectors.",
    arithmetic.cross,
    inputs=[Input("vec1", T, X_AXIS), Input("vec2", T, Y_AXIS)],
    outputs={"crossprod": T},
    signatures=over(Type.VECTOR),
)


@node(
    "displacenml",
    inputs=[
        Input("P", Type.VECTOR),
        Input("nN", Type.VECTOR),
        *(Input(name, Type.FLOAT, int(name == "scale")) for name in ("amount", "scale", "sshear", "tshear")),
        *(Input(name, Type.INT, int(name == "polys")) for name in ("polys", "objspace", "bump")),
    ],
    outputs={"dispP": Type.VECTOR, "dispN": Type.VECTOR},
)
def displace_along_normal(call: Call) -> Outputs:
    """Moves `P` along `nN` by `amount` times `scale`, unless `bump` is on. Unwired, they are the element's `P` and its
    normalized `N`. `dispN` is that normal, unchanged. As in Houdini's SOPs, the shears, `polys` and `objspace` do
    nothing."""
    position = call.or_attribute("P")
    normal = call["nN"] if call.given("nN") else arithmetic.normalize(call.context.read("N", Type.VECTOR))
    moved = position + normal * (call["amount"] * call["scale"])
    return {"dispP": ir.select(ir.ne(call["bump"], 0), position, moved), "dispN": normal}


for _name, _which, _output, _reduce in (
    ("avgcomp", "mean", "average", arithmetic.mean),
    ("mincomp", "least", "min", functools.partial(functools.reduce, ir.minimum)),
    ("maxcomp", "greatest", "max", functools.partial(functools.reduce, ir.maximum)),
):
    simple(
        _name,
        f"The {_which} of a vector's components.",
        lambda vector, reduce=_reduce: reduce(ir.components(vector)),
        inputs=[Input("vec", T, 0)],
        outputs={_output: Type.FLOAT},
        signatures=over(*VECTORS),
    )
simple(
    "reflect",
    "A direction mirrored in the surface that has a unit normal.",
    euclid.reflect,
    inputs=[Input("dir", T, X_AXIS), Input("nml", T, Y_AXIS)],
    outputs={"rdir": T},
    signatures=over(Type.VECTOR),
)
simple(
    "refract",
    "A unit direction bent by a surface. `eta` is the outer index over the inner. Total internal reflection reflects.",
    euclid.refract,
    inputs=[Input("dir", T, X_AXIS), Input("nn", T, Y_AXIS), Input("eta", Type.FLOAT, 1)],
    outputs={"rdir": T},
    signatures=over(Type.VECTOR),
)


@node(
    "frontface",
    inputs=[Input("I", T), Input("N", T)],
    outputs={"frontN": T},
    settings=[Setting("normalize", False)],
    signatures=over(Type.VECTOR),
)
def front_face(call: Call) -> Value:
    """`N`, reversed where it points along `I`. Unwired, it is the element's `N`."""
    normal = call.or_attribute("N")
    facing = euclid.front_face(normal, call["I"], normal)
    return arithmetic.normalize(facing) if call.setting("normalize") else facing


# The radians in one unit of u and of v.
_ANGLES = {"unit": (math.tau, math.pi), "radians": (1.0, 1.0), "degrees": (math.pi / 180, math.pi / 180)}


@node(
    "frompolar",
    inputs=[Input("u", Type.FLOAT, 0), Input("v", Type.FLOAT, 0), Input("radius", Type.FLOAT, 1)],
    outputs={"xyz": Type.VECTOR},
    settings=[Setting("ispace", "unit", tuple(_ANGLES))],
)
def from_polar(call: Call) -> Value:
    """The position at an angle `u` around z from x, and `v` down from z."""
    around, down = _ANGLES[call.setting("ispace")]
    return euclid.from_polar(call["u"] * around, call["v"] * down, call["radius"])


@node(
    "topolar",
    inputs=[Input("pos", T, 0)],
    outputs=dict.fromkeys(("u", "v", "radius"), Type.FLOAT),
    settings=[Setting("ospace", "unit", tuple(_ANGLES))],
    signatures=over(Type.VECTOR),
)
def to_polar(call: Call) -> Outputs:
    """A position's angle `u` around z, and `v` down from z. As Houdini documents it, `u` starts from minus x."""
    around, down = _ANGLES[call.setting("ospace")]
    u, v, radius = euclid.to_polar(call["pos"])
    return {"u": u / around, "v": v / down, "radius": radius}
