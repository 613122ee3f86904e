"""Sums, products and rounding."""

import functools
import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library import arithmetic
from vopgen.library.conversion import convert
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import ANY, FLOATS, MATRICES, NUMBERS, Input, T, node, over, simple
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


@node("avg", inputs=_MANY, outputs={"average": ANY})
def average(call: Call) -> Value:
    """The mean of the inputs, in the type of the first."""
    return combined(call, operator.add) / len(call.numbered("input"))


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
    # Add Constant alone lists the int first.
    signatures = {**over(*NUMBERS, *MATRICES), "default": (Type.INT if name == "addconst" else Type.FLOAT,)}
    node(name, inputs=inputs, outputs={output: T}, signatures=signatures)(lower)


def _one_or_minus_one(value: Value) -> Value:
    return ir.per_component(lambda part: convert(ir.select(part < 0, -1, 1), part.type), value)


_with_constants("mulconst", "A value times a constant.", operator.mul, "scaled", mulconst=1)
_with_constants("addconst", "A value plus a constant.", operator.add, "added", addconst=1)
_with_constants("subconst", "A value minus a constant.", operator.sub, "subed", subconst=1)
_with_constants("divconst", "A value over a constant. Over zero it is zero.", arithmetic.divide, "scaled", divconst=1)
_with_constants(
    "maddconst",
    "A value plus `preadd`, times `mulconst`, plus `postadd`.",
    lambda value, before, factor, after: (value + before) * factor + after,
    "scaled",
    preadd=0,
    mulconst=1,
    postadd=0,
)

for _name, _summary, _compute, _output in (
    ("negate", "Minus a value.", operator.neg, "negated"),
    ("complement", "One minus a value.", lambda value: 1 - value, "complem"),
    ("abs", "A value without its sign.", ir.absolute, "abs"),
    ("sign", "-1 for a negative value, and otherwise 1, even for zero.", _one_or_minus_one, "sign"),
):
    simple(_name, _summary, _compute, inputs=[Input("val", T, 1)], outputs={_output: T}, signatures=over(*NUMBERS))

for _name, _summary, _compute, _input, _output in (
    ("floor", "A value rounded down.", ir.floor, "val", "floor"),
    ("ceiling", "A value rounded up.", ir.ceil, "val", "ceil"),
    ("rint", "The nearest whole number. A tie goes up.", arithmetic.rint, "val", "rint"),
    ("frac", "A value minus its floor, so never negative.", arithmetic.frac, "val", "fraction"),
    ("sqrt", "The square root, or zero for a negative value.", arithmetic.sqrt, "val", "sqrt"),
    ("degtorad", "Degrees as radians.", arithmetic.radians, "deg", "rad"),
    ("radtodeg", "Radians as degrees.", arithmetic.degrees, "rad", "deg"),
):
    _signatures = {**over(*FLOATS), "i": (Type.FLOAT,)} if _name == "frac" else over(*FLOATS)
    _inputs = [Input(_input, T, int(_input == "val"))]
    simple(_name, _summary, _compute, inputs=_inputs, outputs={_output: T}, signatures=_signatures)

simple(
    "modulo",
    "What is left after dividing, with the sign of `input2`. Anything modulo zero is zero.",
    arithmetic.modulo,
    inputs=[Input("input1", T, 0), Input("input2", T, 1)],
    outputs={"mod": T},
    signatures=over(*NUMBERS),
)
