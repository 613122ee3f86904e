"""Dense volumes: where their voxels are, and trilinear sampling."""

from dataclasses import dataclass

from vopgen import ir
from vopgen.data import Border
from vopgen.ir import Value
from vopgen.library import assumptions
from vopgen.library.arithmetic import length, multiply
from vopgen.types import Type


@dataclass(frozen=True)
class Grid:
    """A volume inside a kernel. In index space the centre of voxel (i, j, k) is at (i, j, k)."""

    values: Value  # a table in which x runs fastest
    type: Type
    resolution: tuple[Value, Value, Value]
    corner: Value
    axes: Value  # a matrix3 whose rows are one voxel's edges
    inverse: Value
    is_aligned: bool  # whether both matrices are diagonal
    border: Border
    border_value: Value

    @property
    def voxel_size(self) -> Value:
        return ir.vector(*(length(self.edge(axis)) for axis in range(3)))

    def edge(self, axis: int) -> Value:
        return ir.vector(*ir.components(self.axes)[3 * axis : 3 * axis + 3])

    def to_world(self, place: Value) -> Value:
        return self._transformed(place + 0.5, self.axes) + self.corner

    def to_index(self, position: Value) -> Value:
        return self._transformed(position - self.corner, self.inverse) - 0.5

    def coordinates(self, number: Value) -> tuple[Value, Value, Value]:
        """The (i, j, k) of a voxel's number."""
        x, y, _ = self.resolution
        row = number / x
        layer = row / y
        return number - row * x, row - layer * y, layer

    def sample(self, position: Value) -> Value:
        place = self.to_index(position)
        inside = _trilinear(self.values, place, *self.resolution, type=self.type, wraps=self.border == "repeat")
        counts = ir.vector(*map(ir.to_float, self.resolution))
        if self.border == "constant":
            return _bordered(inside, place, counts, self.border_value)
        if self.border == "sdf":
            return inside + length(ir.maximum(ir.maximum(-0.5 - place, place - counts + 0.5), 0.0) * self.voxel_size)
        return inside

    def _transformed(self, vector: Value, matrix: Value) -> Value:
        return vector * ir.vector(matrix[0], matrix[4], matrix[8]) if self.is_aligned else multiply(vector, matrix)


def _neighbours(place: Value, count: Value, wraps: bool) -> tuple[Value, Value, Value]:
    """The two voxels around a place on one axis, in range for any float at all, and the weight of the second."""
    size = ir.to_float(count)
    if wraps:
        place = place - ir.floor(place / size) * size
    place = ir.minimum(size if wraps else size - 1.0, ir.maximum(0.0, place))  # in this order, NaN becomes 0
    below = ir.minimum(ir.to_int(place), count - 1)
    above = ir.select(below + 1 < count, below + 1, 0 if wraps else below)
    return below, above, place - ir.to_float(below)


@ir.function
def _trilinear(values: Value, place: Value, resx: Value, resy: Value, resz: Value, *, type: Type, wraps: bool) -> Value:
    """Blend the eight voxels around a place in index space."""
    (x0, x1, tx), (y0, y1, ty), (z0, z1, tz) = (
        _neighbours(place[axis], count, wraps) for axis, count in enumerate((resx, resy, resz))
    )

    def blend(a: Value, b: Value, weight: Value) -> Value:
        return ir.fma(b - a, weight, a)

    def along_x(y: Value, z: Value) -> Value:
        row = (z * resy + y) * resx
        return blend(ir.fetch(values, row + x0, type), ir.fetch(values, row + x1, type), tx)

    return blend(blend(along_x(y0, z0), along_x(y1, z0), ty), blend(along_x(y0, z1), along_x(y1, z1), ty), tz)


@ir.function
def _bordered(inside: Value, place: Value, counts: Value, border: Value) -> Value:
    """A sample, as if every voxel outside the volume held the border value."""
    depth = ir.minimum(place + 1.0, counts - place)
    if not assumptions.CONSTANT_BORDER_BLENDS:
        return ir.select((depth.x >= 0.5) & (depth.y >= 0.5) & (depth.z >= 0.5), inside, border)
    cover = ir.minimum(1.0, ir.maximum(0.0, depth))
    weight = (cover.x * cover.y * cover.z).named("weight")
    return ir.select(weight < 1.0, ir.select(weight > 0.0, ir.fma(inside - border, weight, border), border), inside)
