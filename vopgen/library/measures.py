"""The size of a polygon or polyline."""

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import arrays
from vopgen.library.arithmetic import distance
from vopgen.library.arrays import Array
from vopgen.library.surfaces import edges_of
from vopgen.library.topology import Topology, span
from vopgen.types import Type


def points_of(topology: Topology, primitive: Value) -> Array:
    return arrays.span(topology.points, *span(topology.offsets, primitive), Type.INT)


def _corners(topology: Topology, positions: Value, primitive: Value) -> Array:
    return arrays.mapped(points_of(topology, primitive), Type.VECTOR, lambda at: ir.gather(positions, at, Type.VECTOR))


def perimeter(topology: Topology, positions: Value, primitive: Value) -> Value:
    corners, (_, count, edges) = _corners(topology, positions, primitive), edges_of(topology, primitive)

    def add(edge: Value, total: Value) -> list[Value]:
        return [total + distance(corners.item(edge), corners.item(ir.select(edge + 1 < count, edge + 1, 0)))]

    return ir.repeat(edges, [0.0], add)[0]


def box(topology: Topology, positions: Value, primitive: Value) -> tuple[Value, Value]:
    corners = _corners(topology, positions, primitive)
    return arrays.fold(corners, ir.minimum), arrays.fold(corners, ir.maximum)
