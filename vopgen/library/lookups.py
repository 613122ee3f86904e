"""Finding elements by the value of an int or string attribute, in tables that the host sorts when it has changed."""

from dataclasses import dataclass

from vopgen import ir
from vopgen.ir import Slot, Value
from vopgen.library import arrays
from vopgen.library.arrays import Array
from vopgen.types import Owner, Type


@ir.function
def _count_below(table: Value, value: Value, *, or_equal: bool) -> Value:
    """How many of a sorted table's ints come before a value."""

    def halve(low: Value, high: Value) -> list[Value]:
        middle = low + ((high - low) >> 1)
        found = ir.gather(table, middle, Type.INT)
        is_before = found <= value if or_equal else found < value
        return [ir.select(is_before, middle + 1, low), ir.select(is_before, high, middle)]

    return ir.loop([0, ir.size(table)], lambda low, high: low < high, halve)[0]


@dataclass(frozen=True)
class Lookup:
    geometry: str
    owner: Owner
    name: str

    def _table(self, part: str) -> Value:
        return ir.table(Slot("by_value", (self.geometry, str(self.owner), self.name, part)))

    def _whole(self, part: str, type: Type) -> Array:
        return arrays.span(self._table(part), ir.lift(0), ir.size(self._table(part)), type)

    def elements_with(self, value: Value) -> Array:
        """In increasing order."""
        key = ir.string_number(value) if value.type is Type.STRING else value
        first, end = (_count_below(self._table("values"), key, or_equal=each) for each in (False, True))
        return arrays.span(self._table("elements"), first, end - first, Type.INT)

    def members(self) -> Array:
        """The elements whose value is not zero."""
        return self._whole("members", Type.INT)

    def distinct(self, type: Type) -> Array:
        """Ints in increasing order, or the strings but for "" as they first appear."""
        return self._whole("distinct", type)
