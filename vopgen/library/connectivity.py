"""Neighbours and half-edges, from the tables that `runtime/connectivity.py` works out and describes."""

from dataclasses import dataclass

from vopgen import ir
from vopgen.ir import Slot, Value
from vopgen.library import arrays
from vopgen.library.arrays import Array
from vopgen.library.topology import entry, span
from vopgen.types import Type


@dataclass(frozen=True)
class Connectivity:
    """Each look-up gives -1, or an empty list, for an element that does not exist."""

    geometry: str

    def _table(self, name: str, field: str) -> Value:
        return ir.table(Slot("connectivity", (self.geometry, name, field)))

    def one(self, name: str, at: Value) -> Value:
        return entry(self._table(name, "entries"), at)

    def many(self, name: str, at: Value) -> Array:
        return arrays.span(self._table(name, "values"), *span(self._table(name, "offsets"), at), Type.INT)

    def hedge(self, vertex: Value) -> Value:
        """The half-edge that leaves a vertex."""
        return ir.select(self.one("vertex_after", vertex) >= 0, vertex, -1)

    def source_point(self, hedge: Value) -> Value:
        return self.one("vertex_point", self.hedge(hedge))

    def destination_point(self, hedge: Value) -> Value:
        return self.one("vertex_point", self.one("vertex_after", hedge))

    def hedge_between(self, source: Value, destination: Value) -> Value:
        leaving = self.many("point_hedges", source)
        return nth(leaving, arrays.find(arrays.mapped(leaving, Type.INT, self.destination_point), destination))


def nth(numbers: Array, which: Value) -> Value:
    """An item of a list of elements, or -1."""
    return ir.select(arrays.within(which, numbers.length), numbers.item(which), -1)
