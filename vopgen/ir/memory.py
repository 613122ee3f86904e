"""How a kernel reaches data: its own element, uniforms, and tables.

A table is a buffer with a length. Its elements may be read as any type of the same size or smaller, and it can be
passed to a function, but not chosen by `select` or carried by a branch or loop. One whose slot has 64
bits cannot be passed to a function in 32.
"""

from vopgen.ir.builder import emit, lift, zero
from vopgen.ir.control import in_32_bits
from vopgen.ir.slots import Slot, Text
from vopgen.ir.values import Operand, Value
from vopgen.types import Type


def index() -> Value:
    """The number of the element that is running."""
    return emit("index", Type.INT)


def visit() -> Value:
    """Where the running element comes in the launch, from 0. A kernel that searches has an order of its own."""
    return emit("index", Type.INT, attr="visit")


def own_stack() -> Value:
    """Which of the scratch table's stacks is the running element's."""
    return emit("index", Type.INT, attr="own_stack")


def load(column: Slot, type: Type) -> Value:
    """The running element's entry in a buffer, as it was when the routine began."""
    return emit("load", type, attr=column)


def uniform(slot: Slot, type: Type) -> Value:
    """A value that the runtime supplies for each run of the routine."""
    return emit("uniform", type, attr=slot)


def text(string: str, type: Type = Type.STRING) -> Value:
    """A string known at compile time. Only the runtime knows its number, so users' text never enters the code."""
    return uniform(Text(string), type) if string else zero(type)


def text_of(value: Value) -> str | None:
    """The inverse of `text`; None if the string is not known until the kernel runs."""
    if value.type.is_interned and value is zero(value.type):
        return ""
    return value.attr.text if isinstance(value.attr, Text) else None


def string_number(string: Value) -> Value:
    """A string's number, to look it up by. It differs from run to run, so it must not reach a result."""
    return emit("string_number", Type.INT, [string])


def numbered(number: Value, type: Type) -> Value:
    """The inverse of `string_number`."""
    return emit("string_number", type, [number])


def stopped(signals: Value, turn: Value, every: int) -> Value:
    """Whether a loop should end, as `library/signals.py` describes. It looks once in `every` turns, a power of two.

    `turn` counts the loop's turns, which keeps this inside the loop without making it differ between lanes.
    """
    return emit("stopped", Type.BOOL, [signals, turn, lift(every - 1)])


def table(slot: Slot) -> Value:
    return emit("table", Type.TABLE, attr=slot)


def size(table: Value) -> Value:
    return emit("size", Type.INT, [table])


def gather(table: Value, at: Operand, type: Type) -> Value:
    """An element of a table that the kernel does not change; zero out of range."""
    return emit("gather", type, _place(table, at))


def fetch(table: Value, at: Operand, type: Type) -> Value:
    """A faster `gather`, for an index that is in range whatever went into it, since idle lanes compute it too."""
    return emit("fetch", type, _place(table, at))


@in_32_bits
def fetch_pair(table: Value, at: Value) -> Value:
    """`fetch` of a float and the one after it, which may lie past the end and is then of no use.

    If the place is a sum whose second term is uniform, neither may be negative. Reads that differ only in that term
    then share their work.
    """
    return emit("fetch_pair", Type.VECTOR2, _place(table, at))


@in_32_bits
def gather_interleaved(table: Value, at: Value) -> Value:
    """`gather` from the interleaved copy of a vector attribute."""
    return emit("gather_interleaved", Type.VECTOR, _place(table, at))


def gather_either(table: Value, at: Value, copy: Value) -> Value:
    """`gather` of a vector in 32 bits. A target may take it from the table's interleaved copy, unless that is empty."""
    return emit("gather_either", Type.VECTOR, [*_place(table, at), copy])


@in_32_bits
def blend_interleaved(table: Value, at: Value, row: Value, layer: Value, weights: Value) -> Value:
    """Blend the cube of interleaved vectors from `at` on, along x, y and z, each time as `fma(b - a, weight, a)`.

    Its edges are 1, `row` and `layer`, which must be uniform, and all of it must be in range.
    """
    return emit("blend_interleaved", Type.VECTOR, [*_place(table, at), row, layer, weights])


def read(table: Value, at: Operand, type: Type) -> Value:
    """An element of a table that the kernel or the host changes meanwhile; zero out of range."""
    return emit("read", type, _place(table, at))


def write(table: Value, at: Operand, value: Operand) -> None:
    """Set an element; nothing happens out of range. No two elements of a launch may write one place differently."""
    emit("write", Type.VOID, [*_place(table, at), lift(value)])


def prefetch(table: Value, at: Operand, type: Type) -> None:
    """Tell scalar code on a processor that it will soon want an element. Any index will do."""
    emit("prefetch", Type.VOID, [*_place(table, at), zero(type)])


def atomic_max(table: Value, at: Operand, value: Operand) -> None:
    """Raise an int to at least a value."""
    emit("atomic_max", Type.VOID, [*_place(table, at), lift(value, Type.INT)])


def atomic_add(table: Value, at: Operand, amount: Operand) -> Value:
    """Add to an int and return what it was. The order among elements is unknown, so it must not reach a result."""
    return emit("atomic_add", Type.INT, [*_place(table, at), lift(amount, Type.INT)])


def _place(table: Value, at: Operand) -> list[Value]:
    at = lift(at, Type.INT)
    if table.type is not Type.TABLE or at.type is not Type.INT:
        raise TypeError(f"a {table.type} indexed by a {at.type}")
    return [table, at]
