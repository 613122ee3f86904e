"""The block under construction, constants, and the merging of equal values."""

import numbers
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from vopgen.ir.ops import OPS, to_float32, to_int32, to_int64
from vopgen.ir.precision import bits, precision
from vopgen.ir.values import Block, Liftable, Operand, Value
from vopgen.types import Type


@dataclass
class _Scope:
    outer: "_Scope | None"
    values: list[Value] = field(default_factory=list)
    known: dict[tuple[Any, ...], Value] = field(default_factory=dict)


class _Constant(Value):
    __slots__ = ("__weakref__",)

    def __reduce__(self) -> tuple[Any, ...]:
        return _interned, (self.attr, self.type)


_scope: ContextVar[_Scope | None] = ContextVar("scope", default=None)
_origin: ContextVar[str] = ContextVar("origin", default="")
_constants: WeakValueDictionary[tuple[Type, str], Value] = WeakValueDictionary()


class origin:
    """Mark the values made inside as coming from a node or a line of VEX. Every pass does so for every value."""

    __slots__ = ("_place", "_token")

    def __init__(self, place: str) -> None:
        self._place = place

    def __enter__(self) -> None:
        self._token = _origin.set(self._place)

    def __exit__(self, *_: object) -> None:
        _origin.reset(self._token)


def current_origin() -> str:
    return _origin.get()


def is_building() -> bool:
    """Whether a block is under construction."""
    return _scope.get() is not None


def is_nested() -> bool:
    """Whether it lies in a branch or a loop."""
    return bool((scope := _scope.get()) and scope.outer)


@contextmanager
def outside() -> Iterator[None]:
    """Leave the block under construction, and its precision, for a while."""
    tokens = _scope.set(None), _origin.set("")
    try:
        with precision(32):
            yield
    finally:
        _scope.reset(tokens[0])
        _origin.reset(tokens[1])


def trace(build: Callable[..., Sequence[Value]], parameters: Sequence[Value] = (), *, nested: bool = False) -> Block:
    """Run `build(*parameters)` and return what it made. Only a nested block may use the values around it."""
    scope = _Scope(_scope.get() if nested else None)
    token = _scope.set(scope)
    try:
        results = tuple(build(*parameters))
    finally:
        _scope.reset(token)
    return Block(tuple(parameters), tuple(scope.values), results)


def resume(block: Block) -> None:
    """Go on from a nested block that was traced for this place, as if its values had been made here."""
    here = _scope.get()
    assert here
    here.values += block.values


def is_ordered(value: Value) -> bool:
    """Whether a value, or anything inside it, touches memory that kernels change."""
    return _inside(value, "ordered")


def writes(value: Value) -> bool:
    """Whether a value, or anything inside it, changes memory."""
    return _inside(value, "writes")


def _inside(value: Value, flag: str) -> bool:
    if value.op == "call":
        return bool(getattr(value.attr, flag))
    if value.blocks:
        return any(_inside(inner, flag) for block in value.blocks for inner in block.values)
    return bool(getattr(OPS[value.op], flag))


def emit(op: str, type: Type, args: Sequence[Value] = (), attr: Any = None, blocks: Sequence[Block] = ()) -> Value:
    """Add an operation to the current block, unless an equal one is in sight."""
    here = _scope.get()
    if here is None:
        raise RuntimeError("no block is being built")
    value = Value(op, type, tuple(args), attr, tuple(blocks), _origin.get())
    if not blocks and not is_ordered(value):
        key = (op, type, value.args, attr)
        scope: _Scope | None = here
        while scope:
            if key in scope.known:
                return scope.known[key]
            scope = scope.outer
        here.known[key] = value
    here.values.append(value)
    return value


def constant(number: Any, type: Type) -> Value:
    """A constant from a number, which fills every component, or from a flat sequence of components."""
    parts = list(number) if isinstance(number, Sequence) else [number] * type.size
    if len(parts) != type.size:
        raise TypeError(f"{len(parts)} components for a {type}")
    if type is Type.BOOL:
        attr: tuple[Any, ...] = (bool(parts[0]),)
    elif type.is_floating:
        attr = tuple(map(to_float32 if bits() == 32 else float, parts))
    else:
        attr = ((to_int32 if bits() == 32 else to_int64)(int(parts[0])),)
    return _interned(attr, type)


def _interned(attr: tuple[Any, ...], type: Type) -> Value:
    # The text tells the two zeros apart, and makes NaN equal itself.
    return _constants.setdefault((type, repr(attr)), _Constant("constant", type, attr=attr))


def zero(type: Type) -> Value:
    """False, 0, or the empty string."""
    return constant(0, type)


def lift(operand: Operand, like: Type | None = None) -> Value:
    """A Python number as a constant: of the component type of `like`, or else of its own kind."""
    if isinstance(operand, Value):
        return operand
    if isinstance(operand, Liftable):
        return operand.lifted()
    own = Type.BOOL if isinstance(operand, bool) else Type.INT if isinstance(operand, numbers.Integral) else Type.FLOAT
    type = like.component if like else own
    if own is Type.FLOAT and type is not Type.FLOAT:
        raise TypeError(f"the float {operand} beside a value of type {type}")
    return constant(operand, type)
