"""Between positions and a camera's picture. A camera looks along its own -z, with y up."""

from dataclasses import dataclass

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import matrices
from vopgen.library.arithmetic import divide, multiply


@dataclass(frozen=True)
class Camera:
    place: Value  # a matrix from its own space to the geometry's
    window: Value  # the left, bottom, width and height of its picture, at a depth of 1
    is_orthographic: Value

    def to_picture(self, position: Value) -> Value:
        seen, (left, bottom, width, height) = (
            multiply(position, matrices.invert(self.place)),
            ir.components(self.window),
        )
        x, y = (divide(seen[axis], self._spread(seen.z)) for axis in range(2))
        return ir.vector(divide(x - left, width), divide(y - bottom, height), seen.z)

    def from_picture(self, ndc: Value) -> Value:
        (left, bottom, width, height), spread = ir.components(self.window), self._spread(ndc.z)
        seen = ir.vector((left + ndc.x * width) * spread, (bottom + ndc.y * height) * spread, ndc.z)
        return multiply(seen, self.place)

    def _spread(self, z: Value) -> Value:
        """How many times larger than the window the picture is there."""
        return ir.select(self.is_orthographic, 1.0, -z)
