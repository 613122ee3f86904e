"""Sorting and searching arrays of any type that has an order or an equality."""

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.library import arrays, scratch, strings
from vopgen.library.arrays import Array
from vopgen.library.scratch import Stored
from vopgen.types import Type


def order(array: Array) -> Array:
    """The indices that sort numbers or strings. Equal items keep their order."""
    return scratch.argsort(strings.ranks(array) if array.type is Type.STRING else array)


def in_order(array: Array) -> Array:
    return arrays.reorder(array, order(array))


def find_all(array: Array, target: Value, start: Operand = 0, end: Value | None = None) -> Array:
    count = array.length if end is None else ir.minimum(array.length, end)
    return scratch.collect(count, lambda at: (at >= start) & ir.eq(array.item(at), target))


def remove_value(array: Stored, value: Value) -> tuple[Value, Stored]:
    """Whether there was an equal item, and the array without the first."""
    at = arrays.find(array.view(), value)
    return at >= 0, scratch.remove(array, at)[1]
