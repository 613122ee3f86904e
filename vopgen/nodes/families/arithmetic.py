"""Sums and products."""

import functools
import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library import arithmetic
from vopgen.library.conversion import convert
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import ANY, MATRICES, NUMBERS, Input, T, node, over, simple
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


@node("min", inputs=_MANY, outputs={"min": ANY})
def minimum(call: Call) -> Value:
    """The least of the inputs, component by component, in the type of the first."""
    return combined(call, ir.minimum)


@node("max", inputs=_MANY, outputs={"max": ANY})
def maximum(call: Call) -> Value:
    """The greatest of the inputs, component by component, in the type of the first."""
    return combined(call, ir.maximum)


def _with_constants(name: str, summary: str, compute: Callable[..., Value], output: str, **constants: float) -> None:
    """Declare a node whose other operands are float parms. An int stays exact while they are whole numbers."""

    def lower(call: Call) -> Value:
        value, numbers = call["val"], [call[each] for each in constants]
        if value.type is not Type.INT:
            return compute(value, *numbers)
        if all(each.is_constant and each.literal.is_integer() and abs(each.literal) < 2**31 for each in numbers):
            return compute(value, *map(ir.to_int, numbers))
        result = compute(ir.to_float(value), *numbers)
        return convert(result, Type.INT) if "signature" in call.node.parms else result

    lower.__doc__ = summary
    inputs = [Input("val", T, 0), *(Input(each, Type.FLOAT, number, port=False) for each, number in constants.items())]
    node(name, inputs=inputs, outputs={output: T}, signatures=over(*NUMBERS, *MATRICES))(lower)


_with_constants("mulconst", "A value times a constant.", operator.mul, "scaled", mulconst=1)

for _name, _summary, _compute, _output in (
    ("negate", "Minus a value.", operator.neg, "negated"),
    ("complement", "One minus a value.", lambda value: 1 - value, "complem"),
    ("abs", "A value without its sign.", ir.absolute, "abs"),
):
    simple(_name, _summary, _compute, inputs=[Input("val", T, 1)], outputs={_output: T}, signatures=over(*NUMBERS))
