"""The field of some metaballs, and the surface on which it is 1."""

from vopgen import ir
from vopgen.algorithms.bounds import bounds
from vopgen.algorithms.derive import derive
from vopgen.algorithms.isosurface import isosurface
from vopgen.algorithms.nearest import point_tree
from vopgen.algorithms.runs import any_of, reduce
from vopgen.geometry.primitives import ANY_TYPE, POLYGONS
from vopgen.ir import Value
from vopgen.library import arrays, matrices, transcendental
from vopgen.library.arithmetic import dot, multiply, total
from vopgen.library.arrays import Array
from vopgen.library.searches import LARGEST_FLOAT
from vopgen.program import Geometry, Number, each, floor, greatest, read, require, take
from vopgen.program.operations import most_elements
from vopgen.types import Owner, Type

_MOST_SAMPLES = 2**23


class MetaballField:
    """Of a geometry whose primitives are all metaballs."""

    def __init__(self, balls: Geometry) -> None:
        count, kernels, axes = balls.count(Owner.PRIMITIVE), balls.intrinsic("metakernel"), balls.intrinsic("transform")
        self._balls, self._exponents = balls, balls.column(Owner.PRIMITIVE, "intrinsic:metaexponents")

        def is_strange(at: Value) -> Value:
            return (
                ir.ne(kernels[at], ir.text(""))
                & ir.ne(kernels[at], ir.text("wyvill"))
                & ir.ne(kernels[at], ir.text("elendt"))
            )

        def radius(at: Value) -> Value:
            """No less than the longest, by Gershgorin's theorem."""
            rows = matrices.rows(axes[at])
            a, b, c = (total([ir.absolute(dot(row, other)) for other in rows]) for row in rows)
            return ir.sqrt(ir.maximum(a, ir.maximum(b, c)) * (3.0 if self._exponents else 1.0))

        require(~any_of(each(count, is_strange)), "only metaballs with the kernel wyvill or elendt have a field here")
        self.centres = Geometry.of(take(balls.positions, balls.topology.points).as_long_as(count))
        self.radii, self._inverses = each(count, radius), each(count, lambda at: matrices.invert(axes[at]))
        self._reach = reduce(self.radii, ir.maximum)

    def near(self, position: Value) -> Array:
        """Inside a kernel, the balls that may reach a position, nearest first."""
        return point_tree(self.centres).nearest_points(position, self._reach[0], self.radii.count)

    def share(self, ball: Value, position: Value) -> tuple[Value, Value]:
        """Whether a ball reaches a position, and its field there."""
        local = multiply(position - self.centres.positions[ball], self._inverses[ball])
        squared = dot(local, local)
        if self._exponents:
            (x, y, z), (flat, tall), power = (
                ir.components(local * local),
                ir.components(self._exponents[ball]),
                transcendental.pow,
            )
            squared = power(
                power(power(x, 1.0 / flat) + power(y, 1.0 / flat), flat / tall) + power(z, 1.0 / tall), tall
            )
        is_wyvill = ir.ne(self._balls.intrinsic("metakernel")[ball], ir.text("elendt"))
        density = (1.0 - squared) * (1.0 - squared) * ir.select(is_wyvill, 1.0 - squared * (4.0 / 9.0), 1.0)
        is_within = (squared < 1.0) & ir.ne(matrices.determinant(self._balls.intrinsic("transform")[ball]), 0.0)
        return is_within, ir.select(is_within, density * self._balls.intrinsic("metaweight")[ball], 0.0)

    def at(self, position: Value) -> Value:
        shares = arrays.mapped(self.near(position), Type.FLOAT, lambda ball: self.share(ball, position)[1])
        return arrays.fold(shares, lambda a, b: a + b)


def skin(balls: Geometry, steps: Number) -> Geometry:
    """Quads, with about so many to a ball's radius if memory allows. Each element is like the nearest ball."""
    field, most = MetaballField(balls), float(min(_MOST_SAMPLES, most_elements.get() // 4))
    sums = reduce(field.radii, lambda a, b: a + b)

    def laid_out(_: Value) -> list[Value]:
        low, high = bounds(balls)
        size, wanted = high - low, sums[0] / ir.to_float(ir.maximum(field.radii.count * steps, 1))
        least = ir.maximum(transcendental.cbrt(size.x * size.y * size.z / most), total(ir.components(size)) / 4096.0)
        cell = ir.maximum(ir.maximum(wanted, least), 1e-30)
        counts = ir.ceil(size / cell) + 1.0
        return [(low + high - (counts - 1.0) * cell) * 0.5, cell, counts]

    corner, cell, counts = map(read, each(1, laid_out))
    positions, mesh = isosurface(
        lambda at: 1.0 - field.at(at), corner, cell, [greatest(floor(each), 1) for each in counts]
    )
    nearest = each(positions.count, lambda at: point_tree(field.centres).nearest_point(positions[at], LARGEST_FLOAT))
    vertices = take(nearest, mesh.points)
    primitives = each(mesh.closed.count, lambda at: vertices[at * 4])
    return derive(
        balls.without_types(ANY_TYPE - POLYGONS),
        points=take(balls.topology.points, nearest),
        vertices=vertices,
        primitives=primitives,
        topology=mesh,
        positions=positions,
    )
