"""Building transforms, applying them and taking them apart. Vectors are rows, so in A times B, A comes first."""

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import matrices, quaternions, transforms
from vopgen.library.arithmetic import degrees, multiply, radians
from vopgen.library.conversion import convert
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import Input, Outputs, T, node, over, simple
from vopgen.nodes.families.quaternions import ROTATION_ORDER
from vopgen.types import Type

_ORDERS = [Input("trs", Type.INT, 0, menu=transforms.ORDERS), ROTATION_ORDER]
_FROM_TO = [Input("from", Type.VECTOR, (1, 0, 0)), Input("to", Type.VECTOR, (0, 1, 0))]


def _vectors(*names: str) -> list[Input]:
    return [Input(name, Type.VECTOR, int(name == "scale")) for name in names]


def _composed(call: Call) -> Value:
    shear, turn = (
        call[name] if call.declared.input(name) else ir.zero(Type.VECTOR) for name in ("shear", "pivotrotate")
    )
    parts = transforms.Parts(call["trans"], radians(call["rot"]), call["scale"], shear)
    return transforms.compose(call["trs"], call["xyz"], parts, call["pivot"], turn)


@node(
    "makexform",
    aliases=["makexform::2.0"],
    inputs=[*_ORDERS, *_vectors("trans", "rot", "scale", "shear", "pivot", "pivotrotate")],
    outputs={"xform": Type.MATRIX},
)
def make_transform(call: Call) -> Value:
    """The matrix that scales and shears, rotates and translates about a pivot, in the order `trs`. Angles are in
    degrees."""
    return _composed(call)


@node(
    "xform",
    inputs=[Input("pos", T, 0), *_ORDERS, *_vectors("trans", "rot", "scale", "pivot")],
    outputs={"xformpos": T},
    signatures=over(Type.VECTOR, Type.VECTOR4),
)
def transform(call: Call) -> Value:
    """A position times the matrix that `makexform` would make. Angles are in degrees."""
    return multiply(call["pos"], _composed(call))


@node(
    "uvxform",
    inputs=[Input("uvw", Type.VECTOR), *_ORDERS, *_vectors("trans", "rot", "scale", "pivot")],
    outputs={"xformuvw": Type.VECTOR},
)
def transform_uv(call: Call) -> Value:
    """The inverse of `xform`."""
    return multiply(call["uvw"], matrices.invert(_composed(call)))


@node(
    "extractxform",
    aliases=["extractxform::2.0"],
    inputs=[*_ORDERS, *_vectors("pivot", "pivotrotate"), Input("xform", Type.MATRIX, 1)],
    outputs=dict.fromkeys(("trans", "rot", "scale", "shear"), Type.VECTOR),
)
def extract_transform(call: Call) -> Outputs:
    """The inverse of `makexform`. A mirroring matrix gives three negative scales."""
    parts = transforms.decompose(*(call[each.name] for each in call.declared.inputs))
    return {"trans": parts.translate, "rot": degrees(parts.rotate), "scale": parts.scale, "shear": parts.shear}


@node(
    "makeinstancexform",
    inputs=[
        *_vectors("P", "trans", "N", "v", "up", "scale", "pivot"),
        *(Input(name, Type.VECTOR4, (0, 0, 0, 1)) for name in ("orient", "rot")),
        *(Input(f"use{name}", Type.INT) for name in ("orient", "N", "v", "up", "rot")),
        Input("pscale", Type.FLOAT, 1),
    ],
    outputs={"xform": Type.MATRIX},
)
def make_instance_transform(call: Call) -> Value:
    """The matrix with which Houdini places a copy: turned by `orient`, or else `N` or `v` with `up`, and then by `rot`.
    Each counts where its `use` input is on, which by default is if it is given."""

    def used(name: str, value: Value, otherwise: Value) -> Value:
        return ir.select(
            ir.ne(call[f"use{name}"], 0) if call.given(f"use{name}") else call.given(name), value, otherwise
        )

    nothing = ir.zero(Type.VECTOR)
    normal = used("N", call["N"], used("v", call["v"], nothing))
    up = ir.select(ir.ne(normal, 0.0), used("up", call["up"], nothing), 0.0)
    aligned = used("orient", quaternions.to_matrix(call["orient"]), transforms.alignment(normal, up))
    rot = used("rot", call["rot"], quaternions.identity())
    return transforms.instance(call["P"] + call["trans"], aligned, call["scale"] * call["pscale"], rot, call["pivot"])


@node(
    "align",
    inputs=_FROM_TO,
    outputs={"matx": T},
    signatures={"default": (Type.MATRIX3,), "m3": (Type.MATRIX3,), "v4": (Type.VECTOR4,), "q": (Type.VECTOR4,)},
)
def align(call: Call) -> Value:
    """The shortest rotation from one direction to another, as a matrix3 or a quaternion."""
    turn = quaternions.between(call["from"], call["to"])
    return turn if call.type(T) is Type.VECTOR4 else quaternions.to_matrix(turn)


simple(
    "lookat",
    "The rotation that points minus z from `from` at `to`, with y toward `up`.",
    transforms.look_at,
    inputs=[*_FROM_TO, Input("up", Type.VECTOR, (0, 1, 0))],
    outputs={"matx": Type.MATRIX3},
)
simple(
    "rotate",
    "A transform followed by a rotation, in radians.",
    transforms.rotate,
    inputs=[Input("mat", T, 1), Input("angle", Type.FLOAT, 0), Input("axis", Type.VECTOR, (1, 0, 0))],
    outputs={"rmatrix": T},
    signatures=over(Type.MATRIX, Type.MATRIX3),
)
simple(
    "scale",
    "A transform followed by a scale.",
    transforms.scale,
    inputs=[Input("mat", T, 1), Input("amount", Type.VECTOR, 1)],
    outputs={"smatrix": T},
    signatures=over(Type.MATRIX, Type.MATRIX3),
)
simple(
    "translate",
    "A transform followed by a move.",
    transforms.translate,
    inputs=[Input("hmatx", Type.MATRIX, 1), Input("amount", T, 0)],
    outputs={"thmatx": Type.MATRIX},
    signatures={"default": (Type.VECTOR,), "m4": (Type.VECTOR4,)},
)
simple(
    "orient",
    "A direction times a matrix, whose translation has no effect.",
    lambda direction, matrix: multiply(direction, convert(matrix, Type.MATRIX3)),
    inputs=[Input("from", Type.VECTOR, (1, 0, 0)), Input("xform", Type.MATRIX, 1)],
    outputs={"to": Type.VECTOR},
)
