"""Finding elements by the value of an int or string attribute. No order may depend on a string's number."""

from dataclasses import dataclass

from vopgen import ir
from vopgen.algorithms.runs import count_below, rank, where
from vopgen.ir import Value
from vopgen.library import arrays
from vopgen.library.arrays import Array
from vopgen.program import Column, Geometry, derived, each, sort, take
from vopgen.program.casts import widest
from vopgen.types import Owner, Type


@derived
def _sorted(column: Column) -> tuple[Column, Column]:
    order = sort(column)
    return take(column, order), order


@derived
def _members(column: Column) -> Column:
    return where(each(column.count, lambda at: ir.ne(column[at], ir.zero(column.type)), like=column))


@derived
def distinct_values(column: Column) -> Column:
    """Ints in increasing order, or the strings but for "" as they first appear."""
    ranks, sets, total = rank(column)
    if column.type is not Type.STRING:
        return each(total, lambda at: column[sets.items[sets.offsets[at]]], like=column)

    def is_first(at: Value) -> Value:
        return ir.eq(sets.items[sets.offsets[ranks[at]]], at) & ir.ne(column[at], ir.text(""))

    return take(column, where(each(column.count, is_first)))


def counterparts(geometry: Geometry, other: Geometry, owner: Owner, name: str) -> Column:
    """For each element, the first of another geometry with its value of an attribute, or else its number; or -1."""
    type = geometry.type_of(owner, name)
    if type not in (Type.INT, Type.STRING) or other.type_of(owner, name) is not type:
        return each(geometry.count(owner), lambda at: ir.select(at < other.count(owner), at, -1))
    own, (values, elements) = geometry.columns[owner, name], _sorted(other.columns[owner, name])

    def found(at: Value) -> Value:
        first = count_below(values, ir.string_number(own[at]) if type is Type.STRING else own[at])
        return ir.select((first < values.count) & ir.eq(values[first], own[at]), elements[first], -1)

    return each(own.count, found, like=widest([own, values])).at(32)


def _buckets(values: Column) -> tuple[Value, Value, Value]:
    """Inside a kernel, the least and greatest of some rising values, and the shift that leaves of any distance from
    the least a number below their count."""
    count = ir.size(values.table)
    low, high = (ir.gather(values.table, at, Type.INT) for at in (ir.lift(0), count - 1))

    def is_too_fine(shift: Value) -> Value:
        last = ir.shift_right_unsigned(high - low, shift)
        return (last < 0) | (last >= ir.maximum(count, 1))

    return low, high, ir.loop([0], is_too_fine, lambda shift: [shift + 1])[0]


@derived
def _bucket_starts(values: Column) -> Column:
    """Where each bucket begins among some rising values, so that a search takes a step or two."""

    def start(bucket: Value) -> Value:
        low, high, shift = _buckets(values)
        is_used = bucket <= ir.shift_right_unsigned(high - low, shift)
        return ir.select(is_used, count_below(values, low + (bucket << shift)), ir.size(values.table))

    return each(values.count + 1, start, like=values).at(32)


def _whole(column: Column, type: Type) -> Array:
    return arrays.span(column.table, ir.lift(0), ir.size(column.table), type)


@dataclass(frozen=True)
class Lookup:
    """Inside a kernel."""

    column: Column

    def elements_with(self, value: Value) -> Array:
        """In increasing order."""
        values, elements = _sorted(self.column.at(min(self.column.bits, ir.bits())))
        key = ir.string_number(value) if value.type is Type.STRING else value
        (low, high, shift), starts = _buckets(values), _bucket_starts(values)
        bucket = ir.shift_right_unsigned(ir.minimum(ir.maximum(key, low), high) - low, shift)
        first, end = (count_below(values, key, starts[bucket], starts[bucket + 1], or_equal=e) for e in (False, True))
        return arrays.span(elements.table, first, end - first, Type.INT)

    def members(self) -> Array:
        """The elements whose value is not zero."""
        return _whole(_members(self.column), Type.INT)

    def distinct(self, type: Type) -> Array:
        return _whole(distinct_values(self.column), type)
