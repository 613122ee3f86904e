"""`"maths": "fast"`: users' code again, with the approximations of templates/prelude/fast.h and with contraction.

Work that all elements share stays exact, since it costs nothing. So does a quotient that is then rounded to a whole
number, where an error in the last place would become one of a whole unit.
"""

import functools
import math
import operator
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from vopgen import ir
from vopgen.ir import Block, Function, Value
from vopgen.ir.maths import apply
from vopgen.ir.rewrite import Rewriter
from vopgen.library import exponentials, trigonometry
from vopgen.library.arithmetic import is_guarded_quotient
from vopgen.types import Type

_INLINED = 48  # instructions, up to which a function is opened, so that its work can join the caller's
_INLINED_FOR_CONSTANTS = 400  # likewise, if it is given a zero, as an axis has two, whose products then drop out
_ARITHMETIC = ("add", "subtract", "multiply", "divide", "negate")
_ROUNDINGS = ("floor", "ceil", "trunc", "round_even", "to_int")


def approximated(block: Block, varying: Collection[Value], wanted: Sequence[Value]) -> tuple[Block, list[Value]]:
    """It also returns what stands for some values now."""
    rewriter = _Approximating(block, varying)
    return rewriter.block(block), rewriter(wanted)


def _fast(name: str, *operands: Value) -> Value:
    return ir.emit(f"fast_{name}", Type.FLOAT, operands)


def _logarithm(base: float) -> Callable[[Value], list[Value]]:
    return lambda x: [exponentials.log_edges(x, _fast("log2", x) * math.log(2, base))]


def _power(base: Value, exponent: Value) -> list[Value]:
    y = exponentials.rounded_exponent(base, exponent)
    return [exponentials.signed_power(base, y, _fast("exp2", y * _fast("log2", ir.absolute(base))))]


@functools.cache
def _substitutes() -> dict[Function, Callable[..., list[Value]]]:
    def called(function: Callable[..., Any], operands: int = 1) -> Function:
        def build(*parameters: Value) -> list[Value]:
            function(*parameters)
            return []

        found: Function = ir.trace(build, [Value("parameter", Type.FLOAT) for _ in range(operands)]).values[0].attr
        return found

    return {
        called(trigonometry.sincos): lambda x: [_fast("sin", x), _fast("cos", x)],
        called(exponentials.exp): lambda x: [_fast("exp2", x * math.log2(math.e))],
        called(exponentials.exp2): lambda x: [_fast("exp2", x)],
        called(exponentials.log): _logarithm(math.e),
        called(exponentials.log2): _logarithm(2),
        called(exponentials.log10): _logarithm(10),
        called(exponentials.any_power, 2): _power,
    }


@functools.lru_cache(1024)
def _function(function: Function) -> Function:
    return replace(function, body=_Approximating(function.body, None).block(function.body))


def _rounded(block: Block) -> set[Value]:
    """The values that are rounded to whole numbers, with those that they are chosen from."""
    found, waiting = set[Value](), [value.args[0] for value in block.walk() if value.op in _ROUNDINGS]
    while waiting:
        if (value := waiting.pop()) not in found:
            found.add(value)
            waiting += value.args if value.op in ("select", "component", "make") else ()
    return found


class _Approximating(Rewriter):
    """With None for `varying`, anything may vary."""

    def __init__(self, block: Block, varying: Collection[Value] | None) -> None:
        super().__init__()
        self._varying, self._exact = varying, _rounded(block)

    def _varies(self, value: Value) -> bool:
        return not value.is_constant and (self._varying is None or value in self._varying)

    def rewrite(self, value: Value) -> Value | None:
        op, args = value.op, self(value.args)
        if op == "component":
            return args[0][value.attr]
        if op != "call" and all(arg.is_constant for arg in args):
            return super().rewrite(value)
        if not self._varies(value) or (op in ("divide", "sqrt", "call") and value in self._exact):
            return super().rewrite(value)
        if op == "call":
            return self.dissolved(value, self._call(value.attr, args))
        if is_guarded_quotient(value) and (scaled := _factored(args[2])):
            return _scaled(scaled[0], ir.select(args[0], 0.0, scaled[1]))
        if op in ("multiply", "divide") and not args[1].type.shape and (scaled := _factored(args[0])):
            return _scaled(scaled[0], _arithmetic(op, self._varies(value.args[1]), scaled[1], args[1]))
        if op == "select" and value.type.shape:
            return ir.per_component(functools.partial(ir.select, args[0]), *args[1:])
        if op in _ARITHMETIC and value.type.is_floating:
            return ir.per_component(functools.partial(_arithmetic, op, self._varies(value.args[-1])), *args)
        if op == "equal" and args[1].literal == 0 and (power := _power_of_a_root(args[0])):
            return power[0] < math.pow(2, -252 / max(power[1], 2))
        return _fast("sqrt", *args) if op == "sqrt" else super().rewrite(value)

    def _call(self, function: Function, arguments: Sequence[Value]) -> list[Value]:
        if substitute := _substitutes().get(function):
            return substitute(*arguments)
        most = _INLINED_FOR_CONSTANTS if any(each.is_constant and 0 in each.attr for each in arguments) else _INLINED
        if function.cost > most or any(value.op == "loop" for value in function.body.walk()):
            return _function(function).call(arguments)
        return _Approximating(function.body, None).opened(function.body, arguments)


def _factored(vector: Value) -> tuple[Value, Value] | None:
    """If a vector is another times a float, those two. More factors, and guards against zero, then join the float."""
    parts = vector.args if vector.op == "make" else ()
    if not parts or any(each.op != "multiply" or each.args[1] is not parts[0].args[1] for each in parts):
        return None
    return ir.make(vector.type, [each.args[0] for each in parts]), parts[0].args[1]


def _scaled(vector: Value, factor: Value) -> Value:
    return ir.per_component(operator.mul, vector, factor)


def _power_of_a_root(value: Value) -> tuple[Value, int] | None:
    """If a value is a product of a number's square root and of that number, as a distance cubed is: the number, and
    how many roots that makes. Dividing by it then takes one inverse root."""

    def factors(each: Value, depth: int) -> list[Value]:
        is_product = each.op == "multiply" and not each.type.shape and depth < 2
        return [factor for arg in each.args for factor in factors(arg, depth + 1)] if is_product else [each]

    found = factors(value, 0)
    if (root := next((each for each in found if each.op == "fast_sqrt"), None)) is None:
        return None
    (square,) = root.args
    unclamped = square.args[0] if square.op == "max" and square.args[1].literal == 0 else square
    degrees = [1 if each is root else 2 if each in (square, unclamped) else 0 for each in found]
    return (unclamped, sum(degrees)) if all(degrees) else None


def _arithmetic(op: str, last_varies: bool, *operands: Value) -> Value:
    a, b = operands[0], operands[-1]
    if op == "multiply" and 0 in (a.literal, b.literal):
        return ir.lift(0.0)
    if op in ("add", "subtract") and b.literal == 0:
        return a
    if op == "add" and a.literal == 0:
        return b
    if op == "divide":
        if power := _power_of_a_root(b):
            return a * functools.reduce(operator.mul, [_fast("inverse_sqrt", power[0])] * power[1])
        if b.op == "max" and b.args[0].op == "fast_sqrt" and 2.0**-60 < (b.args[1].literal or 0) < 2.0**60:
            return a * _fast("inverse_sqrt", ir.maximum(b.args[0].args[0], b.args[1] * b.args[1]))
        return a * (_fast("reciprocal", b) if last_varies and not b.is_constant else 1.0 / b)
    if op in ("add", "subtract") and a.op == "multiply":
        return _fast("multiply_add", *a.args, b if op == "add" else -b)
    if op in ("add", "subtract") and b.op == "multiply":
        return _fast("multiply_add", b.args[0] if op == "add" else -b.args[0], b.args[1], a)
    return apply(op, *operands)
