"""Sums and products."""

import functools
import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library import arithmetic
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import ANY, FLOATS, VECTORS, Input, T, node, over, simple
from vopgen.types import Type

_MANY = [Input("input", ANY, many=True)]


def combined(call: Call, combine: Callable[[Value, Value], Value], *, as_matrices: bool = False) -> Value:
    """Fold the inputs from the left. The first gives the type, and the others convert to it."""
    first, *others = call.numbered("input")
    start = call[first]
    if start.type is Type.STRING:
        raise Error(f"input {first!r} expects a number, vector or matrix, not a string")

    def operand(name: str) -> Value:
        value = call[name]
        if start.type.shape and value.type in (Type.INT, Type.FLOAT):
            return ir.to_float(value)
        return value if as_matrices and start.type.shape and value.type.is_matrix else call.value(name, start.type)

    return functools.reduce(combine, map(operand, others), start)


@node("add", inputs=_MANY, outputs={"sum": ANY})
def add(call: Call) -> Value:
    """The sum of the inputs, in the type of the first: wire a vector first to get a vector."""
    return combined(call, operator.add)


@node("subtract", inputs=_MANY, outputs={"diff": ANY})
def subtract(call: Call) -> Value:
    """The first input minus the others, in the type of the first."""
    return combined(call, operator.sub)


@node("multiply", inputs=_MANY, outputs={"product": ANY})
def multiply(call: Call) -> Value:
    """The product of the inputs, in the type of the first. A vector or matrix times a matrix is a matrix product."""
    return combined(call, arithmetic.multiply, as_matrices=True)


@node("divide", inputs=_MANY, outputs={"div": ANY})
def divide(call: Call) -> Value:
    """The first input divided by each of the others, in the type of the first. Dividing by zero gives zero."""
    return combined(call, arithmetic.divide)


simple(
    "fit",
    "Maps a value from one range to another, clamped. An empty source range gives the middle of the new one.",
    arithmetic.fit,
    inputs=[
        Input("val", T, 0),
        Input("srcmin", T, 0),
        Input("srcmax", T, 1),
        Input("destmin", T, 0),
        Input("destmax", T, 1),
    ],
    outputs={"shift": T},
    signatures=over(*FLOATS),
)
simple(
    "length",
    "The length of a vector.",
    arithmetic.length,
    inputs=[Input("vec", T, 1)],
    outputs={"len": Type.FLOAT},
    signatures=over(*VECTORS),
)
