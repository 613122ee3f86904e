"""Sorting and searching arrays of any type that has an order or an equality."""

import functools
import operator

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.library import arrays, changing, scratch, strings
from vopgen.library.arrays import Array
from vopgen.library.scratch import Stored
from vopgen.types import Type

_FEW = 16  # numbers, which are sorted in registers
_MERGED = 7  # floats, from which merging saves more than it costs to see that it will do


def order(array: Array) -> Array:
    """The indices that sort numbers or strings. Equal items keep their order."""
    if _are_few(array):
        return arrays.literal(Type.INT, _exchanged(array)[1])
    return scratch.argsort(strings.ranks(array) if array.type is Type.STRING else array)


def in_order(array: Array) -> Array:
    """Fewer exchanges do where equal numbers cannot be told apart, as 0 and -0 can, and none is NaN."""
    if not _are_few(array):
        return arrays.reorder(array, order(array))
    items = list(array.items or ())
    if array.type is Type.INT:
        return arrays.literal(array.type, _merged(items))
    if len(items) < _MERGED:
        return arrays.literal(array.type, _exchanged(array)[0])
    are_plain = functools.reduce(operator.and_, [ir.absolute(item) > 0.0 for item in items])
    return arrays.literal(array.type, ir.branch(are_plain, lambda: _merged(items), lambda: _exchanged(array)[0]))


def _merged(given: list[Value]) -> list[Value]:
    """The items in order, by Batcher's odd-even merges."""
    items, count = given.copy(), len(given)
    for run in (1 << power for power in range(max(count - 1, 0).bit_length())):
        for gap in (run >> power for power in range(run.bit_length())):
            for at in range(gap % run, count - gap):
                if (at - gap % run) // gap % 2 == 0 and at // (2 * run) == (at + gap) // (2 * run):
                    a, b = items[at], items[at + gap]
                    items[at], items[at + gap] = ir.minimum(a, b), ir.maximum(b, a)
    return items


def _are_few(array: Array) -> bool:
    return array.items is not None and len(array.items) <= _FEW and array.type is not Type.STRING


def _exchanged(array: Array) -> tuple[list[Value], list[Value]]:
    """The items in order, and where each was. Only neighbours are exchanged, so equal ones never pass each other."""
    items = list(array.items or ())
    places = [ir.lift(at) for at in range(len(items))]
    for last in range(1, len(items)):
        for at in reversed(range(last)):
            (a, b), (i, j) = items[at : at + 2], places[at : at + 2]
            items[at : at + 2] = ir.minimum(a, b), ir.maximum(b, a)
            places[at : at + 2] = ir.select(b < a, j, i), ir.select(b < a, i, j)
    return items, places


def find_all(array: Array, target: Value, start: Operand = 0, end: Value | None = None) -> Array:
    count = array.length if end is None else ir.minimum(array.length, end)
    return scratch.collect(count, lambda at: (at >= start) & ir.eq(array.item(at), target))


def remove_value(given: changing.Changeable, value: Value) -> tuple[Value, Stored]:
    """Whether there was an equal item, and the array without the first."""
    array = changing.stored(given)
    at = arrays.find(array.view(), value)
    return at >= 0, scratch.remove(array, at)[1]
