"""Arithmetic, logic and vectors, with their type rules. Matrices are treated component by component here."""

from collections.abc import Callable, Sequence

from vopgen.ir.builder import constant, emit, lift
from vopgen.ir.ops import COMPARISONS, OPS
from vopgen.ir.values import Liftable, Operand, Value
from vopgen.types import FLOATING_BY_SHAPE, Type

_NUMBERS = (Type.INT, Type.FLOAT)
_BITS = (Type.INT, Type.BOOL)
_ON_WHOLE_VECTORS = {"add", "subtract", "multiply", "divide", "negate"}
_TAKES = (
    dict.fromkeys((*_ON_WHOLE_VECTORS, "abs", "min", "max", "less", "less_equal"), _NUMBERS)
    | dict.fromkeys(("equal", "not_equal"), (*_NUMBERS, Type.BOOL, Type.STRING, Type.DICT))
    | dict.fromkeys(("and", "or", "xor", "not"), _BITS)
    | dict.fromkeys(("shift_left", "shift_right", "shift_right_unsigned", "to_float", "bits_to_float"), (Type.INT,))
)
_GIVES = (
    dict.fromkeys(COMPARISONS, Type.BOOL)
    | dict.fromkeys(("to_float", "bits_to_float"), Type.FLOAT)
    | dict.fromkeys(("to_int", "float_bits"), Type.INT)
)


def _together(operands: Sequence[Operand]) -> tuple[list[Value], Type]:
    """The operands as values, and their common type, over which floats may spread."""
    operands = [operand.lifted() if isinstance(operand, Liftable) else operand for operand in operands]
    typed = [operand for operand in operands if isinstance(operand, Value)]
    if not typed:
        typed = [lift(next((number for number in operands if isinstance(number, float)), operands[0]))]
    widest = max((value.type for value in typed), key=lambda type: type.size)
    values = [lift(operand, widest) for operand in operands]
    if any(value.type not in (widest, widest.component) for value in values):
        raise TypeError(f"operands of types {', '.join(value.type for value in values)}")
    return values, widest


def apply(op: str, *operands: Operand) -> Value:
    """Any operation whose operands share a type."""
    values, type = _together(operands)
    if type.component not in _TAKES.get(op, (Type.FLOAT,)) or (type.shape and op in _GIVES):
        raise TypeError(f"{op} of {type}")
    folds = all(value.is_constant for value in values)
    if type.shape and (folds or op not in _ON_WHOLE_VECTORS):
        return per_component(lambda *parts: apply(op, *parts), *values)
    result = _GIVES.get(op, type)
    if folds and (fold := OPS[op].fold):
        return constant(fold(*(value.literal for value in values)), result)
    same = _unchanged(op, values)
    return same if same is not None and same.type is result else emit(op, result, values)


def _unchanged(op: str, values: Sequence[Value]) -> Value | None:
    """The operand that an operation gives back bit for bit. Adding float zero is not one: it changes -0."""
    if len(values) != 2:
        return None
    a, b = values
    for kept, other, commuted in ((a, b, False), (b, a, True)):
        if not other.is_constant:
            continue
        number = repr(other.attr[0]) if len(set(map(repr, other.attr))) == 1 else None
        if (op, number) in _NEUTRAL or (not commuted and (op, number) in _NEUTRAL_ON_THE_RIGHT):
            return kept
        if (op, number) in _ABSORBING:
            return other
    return None


_NEUTRAL = {("add", "0"), ("add", "-0.0"), ("multiply", "1"), ("multiply", "1.0"), ("and", "True"), ("or", "False")}
_NEUTRAL |= {("or", "0"), ("xor", "0")}
_NEUTRAL_ON_THE_RIGHT = {("subtract", "0"), ("subtract", "0.0"), ("divide", "1"), ("divide", "1.0")}
_NEUTRAL_ON_THE_RIGHT |= {("shift_left", "0"), ("shift_right", "0"), ("shift_right_unsigned", "0")}
_ABSORBING = {("multiply", "0"), ("and", "False"), ("or", "True")}


def component(value: Value, which: int) -> Value:
    """A component of a vector, or of a matrix counted along its rows."""
    if not 0 <= which < value.type.size or not value.type.shape:
        raise IndexError(f"component {which} of a {value.type}")
    if value.is_constant:
        return constant(value.attr[which], Type.FLOAT)
    return value.args[which] if value.op == "make" else emit("component", Type.FLOAT, [value], which)


def components(value: Value) -> list[Value]:
    """All components. A scalar is its own only one."""
    return [component(value, which) for which in range(value.type.size)] if value.type.shape else [value]


def make(type: Type, parts: Sequence[Operand]) -> Value:
    """The inverse of `components`."""
    values = [lift(part, type) for part in parts]
    if len(values) != type.size or any(value.type is not type.component for value in values):
        raise TypeError(f"a {type} from {', '.join(value.type for value in values)}")
    if not type.shape:
        return values[0]
    if all(value.is_constant for value in values):
        return constant([value.literal for value in values], type)
    whole = values[0].args[0] if values[0].op == "component" else values[0]
    if whole.type is type and all(
        value.op == "component" and value.args[0] is whole and value.attr == which for which, value in enumerate(values)
    ):
        return whole
    return emit("make", type, values)


def vector(*parts: Operand) -> Value:
    """A vector of two, three or four floats. One float stays a float."""
    return make(FLOATING_BY_SHAPE[(len(parts),)] if len(parts) > 1 else Type.FLOAT, parts)


def spread(operand: Operand, type: Type) -> Value:
    """A scalar in every component of `type`. A value of that type passes through."""
    value = lift(operand, type)
    return value if value.type is type else make(type, [value] * type.size)


def per_component(scalar: Callable[..., Value], *operands: Operand) -> Value:
    """Apply a function of scalars to each component in turn."""
    values, type = _together(operands)
    if not type.shape:
        return scalar(*values)
    return make(type, [scalar(*parts) for parts in zip(*(components(spread(v, type)) for v in values), strict=True)])


def select(condition: Operand, when_true: Operand, when_false: Operand) -> Value:
    """Choose between two values that are both computed."""
    condition = lift(condition)
    values, type = _together([when_true, when_false])
    if condition.type is not Type.BOOL or type is Type.TABLE:
        raise TypeError(f"select of {type} on a {condition.type}")
    a, b = (spread(value, type) for value in values)
    if condition.is_constant or a is b:
        return a if condition.literal else b
    return emit("select", type, [condition, a, b])


def _compare(op: str, a: Operand, b: Operand) -> Value:
    values, type = _together([a, b])
    if not type.shape:
        return apply(op, *values)
    results = [apply(op, *pair) for pair in zip(*(components(spread(v, type)) for v in values), strict=True)]
    total = results[0]
    for result in results[1:]:
        total = total & result if op == "equal" else total | result
    return total


def eq(a: Operand, b: Operand) -> Value:
    """Whether all components are equal."""
    return _compare("equal", a, b)


def ne(a: Operand, b: Operand) -> Value:
    """Whether any component differs. NaN differs from itself."""
    return _compare("not_equal", a, b)


def to_float(x: Operand) -> Value:
    """An int, rounded to nearest, or a bool as a float."""
    x = lift(x)
    return x if x.type is Type.FLOAT else select(x, 1.0, 0.0) if x.type is Type.BOOL else apply("to_float", x)


def to_int(x: Operand) -> Value:
    """A float, toward zero and saturating, or a bool as an int. NaN gives 0."""
    x = lift(x)
    return x if x.type is Type.INT else select(x, 1, 0) if x.type is Type.BOOL else apply("to_int", x)


def _named(op: str) -> Callable[..., Value]:
    return lambda *operands: apply(op, *operands)


absolute = _named("abs")
bits_to_float = _named("bits_to_float")
ceil = _named("ceil")
float_bits = _named("float_bits")
floor = _named("floor")
fma = _named("fma")
maximum = _named("max")
minimum = _named("min")
round_even = _named("round_even")
shift_right_unsigned = _named("shift_right_unsigned")
sqrt = _named("sqrt")
trunc = _named("trunc")
