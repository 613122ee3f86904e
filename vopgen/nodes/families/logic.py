"""Tests and choices. True is 1, and any int but 0 counts as true."""

import functools
import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library import arithmetic
from vopgen.library.conversion import described
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import ANY, EVERY, ZERO_OR_IDENTITY, Input, Setting, T, node, over, simple
from vopgen.types import Type

_TESTS: dict[str, Callable[[Value, Value], Value]] = {
    "eq": ir.eq,
    "lt": operator.lt,
    "gt": operator.gt,
    "lte": operator.le,
    "gte": operator.ge,
    "neq": ir.ne,
}
_SYMBOLS = dict(zip(("==", "<", ">", "<=", ">=", "!="), _TESTS, strict=True))


@node(
    "compare",
    inputs=[Input("input1", T), Input("input2", T, {Type.STRING: ""})],
    outputs={"bool": Type.INT},
    settings=[Setting("cmp", "eq", (*_TESTS, *_SYMBOLS))],
    signatures=over(Type.FLOAT, Type.INT, Type.STRING, Type.VECTOR, Type.VECTOR2, Type.VECTOR4),
)
def compare(call: Call) -> Value:
    """1 if the test holds, else 0. Strings and vectors can be tested only for `eq` and `neq`."""
    test = _SYMBOLS.get(call.setting("cmp"), call.setting("cmp"))
    if call.type(T) not in (Type.INT, Type.FLOAT) and test not in ("eq", "neq"):
        raise Error(f"parm 'cmp': {described(call.type(T))} can be tested only for 'eq' or 'neq', not {test!r}")
    return _TESTS[test](call["input1"], call["input2"])


@node(
    "twoway",
    inputs=[
        Input("condition", Type.INT, 0),
        Input("input1", T, ZERO_OR_IDENTITY),
        Input("input2", T, ZERO_OR_IDENTITY),
    ],
    outputs={"result": T},
    settings=[Setting("condtype", "true", ("true", "false"))],
    signatures=over(*EVERY),
)
def two_way(call: Call) -> Value:
    """`input1` if the condition is as `condtype` says, and otherwise `input2`."""
    test = ir.ne if call.setting("condtype") == "true" else ir.eq
    return ir.select(test(call["condition"], 0), call["input1"], call["input2"])


@node(
    "switch",
    inputs=[Input("switcher", Type.INT, 0), Input("input", ANY, many=True)],
    outputs={"result": ANY},
    settings=[Setting("outofbounds", "last", ("last", "zero"))],
)
def switch(call: Call) -> Value:
    """The input that `switcher` picks, in the type of the first that is wired: 0 picks `input1`. Any number without an
    input gives the last input, or zero."""
    names = call.numbered("input")
    type = call[next((name for name in names if name in call.wires), names[0])].type
    result = call.value(names[-1], type) if call.setting("outofbounds") == "last" else ir.zero(type)
    for name in reversed(names):
        picked = ir.eq(call["switcher"], int(name.removeprefix("input")) - 1)
        result = ir.select(picked, call.value(name, type), result)
    return result


_BITWISE = Setting("bitwise", False)


def _truth(call: Call, name: str) -> Value:
    return call[name] if call.setting("bitwise") else ir.ne(call[name], 0)


def _declare_gate(name: str, when: str, combine: Callable[[Value, Value], Value]) -> None:
    def lower(call: Call) -> Value:
        return ir.to_int(functools.reduce(combine, (_truth(call, each) for each in call.numbered("input"))))

    lower.__doc__ = f"1 if {when} true, else 0. With `bitwise`, the same for each bit."
    node(name, inputs=[Input("input", Type.INT, many=True)], outputs={name: Type.INT}, settings=[_BITWISE])(lower)


_declare_gate("and", "all the inputs are", operator.and_)
_declare_gate("or", "any input is", operator.or_)
_declare_gate("xor", "an odd number of the inputs are", operator.xor)


@node("not", inputs=[Input("input", Type.INT, 0)], outputs={"not": Type.INT}, settings=[_BITWISE])
def negation(call: Call) -> Value:
    """1 if the input is 0, else 0. With `bitwise`, the same for each bit."""
    return ir.to_int(~_truth(call, "input"))


@node("isconnected", inputs=[Input("input", ANY)], outputs={"connected": Type.INT}, signatures=over(*EVERY))
def is_connected(call: Call) -> Value:
    """1 if the input has a wire, else 0."""
    return ir.lift(int("input" in call.wires))


@node(
    "ifconnected",
    inputs=[Input("connected", T), Input("notconnected", T, ZERO_OR_IDENTITY)],
    outputs={"result": T},
    signatures=over(*EVERY),
)
def if_connected(call: Call) -> Value:
    """The first input if it is given, and otherwise the second."""
    return call["connected" if call.given("connected") else "notconnected"]


simple(
    "isnan",
    "1 if the value is not a number, else 0.",
    lambda value: ir.to_int(arithmetic.is_nan(value)),
    inputs=[Input("val", Type.FLOAT, 0)],
    outputs={"isnan": Type.INT},
)
simple(
    "isfinite",
    "0 if the value is infinite or not a number, else 1.",
    lambda value: ir.to_int(arithmetic.is_finite(value)),
    inputs=[Input("val", Type.FLOAT, 0)],
    outputs={"isfinite": Type.INT},
)


@node("null", inputs=[Input("*", ANY)], outputs={"*": ANY}, ignored=["outputnum", "outputname*"])
def null(call: Call) -> dict[str, Value]:
    """Hands each input on as the output of the same name."""
    return call.wires
