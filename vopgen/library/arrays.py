"""Arrays that are only read. Each is a length and a way to get an item, so it takes no memory of its own.

Literals, neighbour lists, array attributes and slices stay like this until something changes them: see `scratch.py`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.ir.slots import Words
from vopgen.library import cells
from vopgen.types import Type

_LONGEST_CHOICE = 8  # components; constants that have more between them go in a table


@dataclass(frozen=True)
class Array:
    type: Type  # of an item
    length: Value
    item: Callable[[Value], Value]  # must be harmless for any index, and right for those from 0 below `length`
    borrowed: bool = False  # it reads memory that its owner may change, so whoever keeps it must copy it
    items: tuple[Value, ...] | None = None  # those of a literal


def literal(type: Type, items: Sequence[Value]) -> Array:
    in_table = len(items) * type.size > _LONGEST_CHOICE and all(item.is_constant for item in items)

    def item(at: Value) -> Value:
        if at.is_constant:
            return items[at.literal] if 0 <= at.literal < len(items) else ir.zero(type)
        if not in_table:
            return pick(items, at) if items else ir.zero(type)
        numbers = [number for each in items for number in each.attr]
        table, size = ir.table(Words(cells.constant_words(numbers, type))), cells.word_count(type)
        return cells.joined(type, lambda c, kind: ir.gather(table, at * size + c, kind))

    return Array(type, ir.lift(len(items)), item, items=None if in_table and len(items) > 16 else tuple(items))


def pick(items: Sequence[Value], at: Value) -> Value:
    """One of some values; the first if `at` is out of range."""
    chosen = items[0]
    for number, item in enumerate(items[1:], 1):
        chosen = ir.select(ir.eq(at, number), item, chosen)
    return chosen


def swizzle(vector: Value, *which: Value) -> Value:
    """The components with these numbers, which are clamped."""
    return ir.vector(*(pick(ir.components(vector), ir.minimum(at, len(which) - 1)) for at in which))


def span(table: Value, start: Value, length: Value, type: Type) -> Array:
    """A run of a table's elements."""
    return Array(type, length, lambda at: ir.gather(table, start + at, type))


def within(at: Value, length: Operand) -> Value:
    return (at >= 0) & (at < length)


def from_start(at: Value, length: Operand) -> Value:
    """An index, which if negative counts from the end, as one that counts from the start."""
    return ir.select(at < 0, at + length, at)


def get(array: Array, at: Value, missing: Value | None = None) -> Value:
    """An item; out of range, `missing` or zero."""
    at = from_start(at, array.length)
    return ir.select(within(at, array.length), array.item(at), ir.zero(array.type) if missing is None else missing)


def mapped(array: Array, type: Type, change: Callable[[Value], Value]) -> Array:
    if array.items is not None:
        return literal(type, [change(item) for item in array.items])
    return Array(type, array.length, lambda at: change(array.item(at)), array.borrowed)


def chosen(condition: Value, a: Array, b: Array) -> Array:
    length = ir.select(condition, a.length, b.length)
    return Array(a.type, length, lambda at: ir.select(condition, a.item(at), b.item(at)), a.borrowed or b.borrowed)


def _seen_through(array: Array, length: Value, where: Callable[[Value], Value]) -> Array:
    return replace(array, length=length, item=lambda at: array.item(where(at)), items=None)


def reverse(array: Array) -> Array:
    return _seen_through(array, array.length, lambda at: array.length - 1 - at)


def reorder(array: Array, order: Array) -> Array:
    return Array(array.type, order.length, lambda at: get(array, order.item(at)), array.borrowed or order.borrowed)


def sliced(array: Array, start: Value | None, end: Value | None, step: Value) -> Array:
    """As in Python, except that a step of 0 gives nothing."""
    back = step < 0
    low, high = ir.select(back, -1, 0), array.length - ir.to_int(back)

    def bound(given: Value | None, otherwise: Value) -> Value:
        return otherwise if given is None else ir.minimum(ir.maximum(from_start(given, array.length), low), high)

    first, last = bound(start, ir.select(back, high, low)), bound(end, ir.select(back, low, high))
    reach = ir.select(back, first - last, last - first)
    length = ir.select((reach > 0) & ir.ne(step, 0), ir.absolute((reach - 1) / step) + 1, 0)
    return _seen_through(array, length, lambda at: first + at * step)


def fold(array: Array, combine: Callable[[Value, Value], Value]) -> Value:
    """Combine the items from the first on; zero if there are none."""
    first = get(array, ir.lift(0))
    return ir.repeat(array.length - 1, [first], lambda at, total: [combine(total, array.item(at + 1))])[0]


def find(array: Array, target: Value, start: Operand = 0, end: Value | None = None) -> Value:
    """Where `target` first is, from `start` and before `end`; if nowhere, an index that is out of range."""
    stop = array.length if end is None else ir.minimum(array.length, end)
    (at,) = ir.loop([ir.maximum(start, 0)], lambda at: (at < stop) & ir.ne(array.item(at), target), lambda at: [at + 1])
    return ir.select(at < stop, at, -array.length - 1)


def equal(a: Array, b: Array) -> Value:
    (at,) = ir.loop([0], lambda at: (at < a.length) & ir.eq(a.item(at), b.item(at)), lambda at: [at + 1])
    return ir.eq(at, a.length) & ir.eq(a.length, b.length)


def serialize(array: Array) -> Array:
    """The components of all the items."""
    size = array.type.size

    def item(at: Value) -> Value:
        return pick(ir.components(array.item(at / size)), at - at / size * size)

    return Array(Type.FLOAT, array.length * size, item, array.borrowed)


def unserialize(floats: Array, type: Type) -> Array:
    """The inverse of `serialize`. Floats that make no whole item are dropped."""

    def item(at: Value) -> Value:
        return ir.make(type, [floats.item(at * type.size + c) for c in range(type.size)])

    return Array(type, floats.length / type.size, item, floats.borrowed)
