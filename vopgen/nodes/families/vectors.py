"""Lengths, directions and products of vectors."""

from vopgen import ir
from vopgen.library import arithmetic
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import VECTORS, Input, Outputs, T, node, over, simple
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
