"""Powers, logarithms and trigonometry. Angles are in radians."""

from vopgen.ir import Value
from vopgen.library import transcendental as maths
from vopgen.library.arithmetic import divide
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import FLOATS, Input, Setting, T, node, over, simple
from vopgen.types import Type

_SIGNATURES = over(*FLOATS)
_FUNCTIONS = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan")
_TRIG = {f"vop_{name}": getattr(maths, name) for name in _FUNCTIONS}

simple(
    "pow",
    "A value raised to a power. For a negative value the exponent is first rounded to a whole number.",
    maths.pow,
    inputs=[Input("val", T, 1), Input("exp", Type.FLOAT, 1)],
    outputs={"pow": T},
    signatures=_SIGNATURES,
)
simple(
    "logarithm",
    "The logarithm to a base. It is zero for a value or base of zero or less, and for a base of one.",
    lambda value, base: divide(maths.log(value), maths.log(base)),
    inputs=[Input("val", T, 0), Input("base", Type.FLOAT, 2.718281828459045)],
    outputs={"logval": T},
    signatures=_SIGNATURES,
)
simple(
    "atan",
    "The angle of the point (x, y), from -pi to pi.",
    maths.atan2,
    inputs=[Input("y", Type.FLOAT, 0), Input("x", Type.FLOAT, 1)],
    outputs={"result": Type.FLOAT},
)
for _name, _summary, _compute, _input in (
    ("exp", "e raised to a value.", maths.exp, Input("val", T, 1)),
    ("sine", "The sine of an angle in radians.", maths.sin, Input("rad", T, 0)),
    ("cosine", "The cosine of an angle in radians.", maths.cos, Input("rad", T, 0)),
    ("tangent", "The tangent of an angle in radians.", maths.tan, Input("rad", T, 0)),
):
    simple(_name, _summary, _compute, inputs=[_input], outputs={_name: T}, signatures=_SIGNATURES)


@node(
    "trig",
    inputs=[Input("rad", T, 0), Input("freq", Type.FLOAT, 1), Input("offset", Type.FLOAT, 0)],
    outputs={"trig": T},
    settings=[Setting("func", "vop_sin", tuple(_TRIG))],
    signatures=_SIGNATURES,
)
def trig(call: Call) -> Value:
    """The function `func` of rad * freq + offset."""
    result: Value = _TRIG[call.setting("func")](call["rad"] * call["freq"] + call["offset"])
    return result


@node(
    "oscill",
    inputs=[
        Input("rad", Type.FLOAT, 1),
        Input("freq", Type.FLOAT, 1),
        Input("offset", Type.FLOAT, 0),
        Input("blur", Type.FLOAT, 1),
    ],
    outputs={"amount": Type.FLOAT},
    settings=[Setting("func", "vop_FilteredSin", ("vop_FilteredSin", "vop_FilteredCos"))],
)
def oscillations(call: Call) -> Value:
    """The sine or cosine of rad * freq + offset. `blur` scales the filter width, which on geometry is zero."""
    wave = maths.sin if call.setting("func") == "vop_FilteredSin" else maths.cos
    return wave(call["rad"] * call["freq"] + call["offset"])
