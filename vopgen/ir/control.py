"""Branches, loops and functions. Values enter and leave them explicitly, and lanes may diverge anywhere."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from vopgen.ir.builder import constant, emit, is_ordered, lift, origin, trace, writes
from vopgen.ir.maths import per_component
from vopgen.ir.ops import OPS
from vopgen.ir.precision import bits, precision
from vopgen.ir.values import Block, Operand, Value
from vopgen.types import Type

Result = TypeVar("Result", bound=Value | Sequence[Value] | None)


def results_of(whole: Value, like: Sequence[Value]) -> list[Value]:
    """The several results of a branch, loop or call."""
    return [emit("result", value.type, [whole], position) for position, value in enumerate(like)]


def _lifted(build: Callable[..., Sequence[Operand]]) -> Callable[..., list[Value]]:
    return lambda *values: [lift(result) for result in build(*values)]


def _check_alike(these: Sequence[Value], those: Sequence[Value]) -> None:
    if [value.type for value in these] != [value.type for value in those]:
        raise TypeError(f"the paths give {list(these)} and {list(those)}")


def _condition(operand: Operand) -> Value:
    value = lift(operand)
    if value.type is not Type.BOOL:
        raise TypeError(f"a condition of type {value.type}")
    return value


def branch(
    condition: Operand,
    then: Callable[[], Sequence[Operand]],
    otherwise: Callable[[], Sequence[Operand]] = tuple,
    *,
    is_shortcut: bool = False,
) -> list[Value]:
    """The results of whichever side an element takes. With a constant condition only that side is built.

    A shortcut's second side is always right. Its first is dropped unless the condition proves to be a constant.
    """
    condition = _condition(condition)
    if condition.is_constant:
        return _lifted(then if condition.literal else otherwise)()
    sides = [trace(_lifted(side), nested=True) for side in (then, otherwise)]
    _check_alike(sides[0].results, sides[1].results)
    results = results_of(emit("branch", Type.VOID, [condition], is_shortcut or None, sides), sides[0].results)
    return [a if a is b else result for a, b, result in zip(sides[0].results, sides[1].results, results, strict=True)]


def loop(
    initial: Sequence[Operand], test: Callable[..., Operand], body: Callable[..., Sequence[Operand]]
) -> list[Value]:
    """While `test(*carried)` holds, replace the carried values by `body(*carried)`. Return their last values."""
    starts = [lift(operand) for operand in initial]
    carried = [Value("parameter", start.type) for start in starts]
    testing = trace(lambda *values: [_condition(test(*values))], carried, nested=True)
    stepping = trace(_lifted(body), carried, nested=True)
    _check_alike(starts, stepping.results)
    results = results_of(emit("loop", Type.VOID, starts, blocks=[testing, stepping]), carried)
    changes = zip(starts, carried, stepping.results, results, strict=True)
    return [start if before is after else result for start, before, after, result in changes]


def repeat(count: Operand, initial: Sequence[Operand], body: Callable[..., Sequence[Operand]]) -> list[Value]:
    """Replace the carried values by `body(i, *carried)` for i from 0 below `count`."""
    return loop([0, *initial], lambda i, *_: i.named("i") < count, lambda i, *rest: [i + 1, *body(i, *rest)])[1:]


def cost(block: Block) -> int:
    """Roughly, the instructions in a block once its calls are expanded."""
    return sum(
        value.attr.cost if value.op == "call" else OPS[value.op].cost * value.type.size for value in block.walk()
    )


@dataclass(frozen=True, eq=False)
class Function:
    """A library function for one set of argument types and options."""

    name: str
    summary: str
    body: Block

    @functools.cached_property
    def ordered(self) -> bool:
        return any(map(is_ordered, self.body.values))

    @functools.cached_property
    def writes(self) -> bool:
        return any(map(writes, self.body.values))

    @functools.cached_property
    def cost(self) -> int:
        return cost(self.body)

    def call(self, arguments: Sequence[Value]) -> list[Value]:
        if any(each.op == "table" and each.attr.bits > self.body.bits for each in arguments):
            raise TypeError(f"{self.name} works in 32 bits, and is given a table of 64")
        results = self.body.results
        if len(results) == 1:
            return [emit("call", results[0].type, arguments, self)]
        return results_of(emit("call", Type.VOID, arguments, self), results)


def function(build: Callable[..., Result], *, own_bits: int | None = None) -> Callable[..., Result]:
    """Make a function of the generic code, in place of repeating its body at each use.

    Positional arguments are values (a Python `1` is an int, and `1.0` a float), and the function is built once for
    each set of their types and each precision. Keyword arguments are hashable options, fixed at compile time. It
    returns a value, a sequence of them, or None. It cannot reach uniforms, tables or the element, except through its
    arguments.
    """
    code = inspect.getfullargspec(build)
    summary = (inspect.getdoc(build) or "").partition("\n")[0]

    @functools.cache
    def specialised(types: tuple[Type, ...], options: tuple[tuple[str, Any], ...], wanted: int) -> tuple[Function, Any]:
        names = code.args + [code.varargs or ""] * len(types)
        parameters = [Value("parameter", type).named(name) for type, name in zip(types, names, strict=False)]
        returned: Any = None

        def body(*values: Value) -> list[Value]:
            nonlocal returned
            returned = build(*values, **dict(options))
            return [returned] if isinstance(returned, Value) else [lift(result) for result in returned or ()]

        with origin(""), precision(wanted):
            return Function(build.__name__.strip("_"), summary, trace(body, parameters)), returned

    @functools.wraps(build)
    def call(*operands: Operand, **options: Any) -> Any:
        arguments = [lift(operand) for operand in operands]
        types = tuple(value.type for value in arguments)
        made, returned = specialised(types, tuple(sorted(options.items())), own_bits or bits())
        results = made.call(arguments)
        return results[0] if isinstance(returned, Value) else None if returned is None else tuple(results)

    return call


def in_32_bits(build: Callable[..., Result]) -> Callable[..., Result]:
    """For what is defined only in 32 bits, such as a hash. Code in 64 bits calls it as a `function`, and converts."""
    called = function(build, own_bits=32)
    return functools.wraps(build)(lambda *given, **options: (build if bits() == 32 else called)(*given, **options))


@in_32_bits
def _shortened(x: Value) -> Value:
    """The number that 32 bits keep of one."""
    return x


def shortened(value: Value) -> Value:
    """What a value would be after a stay in a 32-bit column."""

    def part(x: Value) -> Value:
        whole = x.args[0] if x.op == "component" else x
        if x.type not in (Type.INT, Type.FLOAT) or (whole.op == "load" and whole.attr.bits == 32):
            return x
        with precision(32 if x.is_constant else bits()):
            return constant(x.literal, x.type) if x.is_constant else _shortened(x)

    return value if bits() == 32 else per_component(part, value)
