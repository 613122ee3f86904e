"""Moving each point by itself, so that normals and other attributes follow; and how such moves fade with distance."""

import functools
from collections.abc import Callable, Sequence

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.bounds import corners
from vopgen.algorithms.connectivity import point_neighbours
from vopgen.algorithms.conversion import faceted
from vopgen.algorithms.nearest import point_tree
from vopgen.algorithms.selection import both, converted
from vopgen.algorithms.transforms import moved, transformed
from vopgen.geometry import Role
from vopgen.geometry.primitives import PLACED
from vopgen.ir import Operand, Value
from vopgen.library import matrices, transforms
from vopgen.library.arithmetic import clamp, cross, distance, divide, dot, length, multiply
from vopgen.library.conversion import convert
from vopgen.library.decompositions import singular_values
from vopgen.library.searches import LARGEST_FLOAT
from vopgen.program import Column, Geometry, Scalar, each, require, sort, take
from vopgen.types import Owner, Type

_SLIGHT = 1e-4  # the weight that settles whatever a point's edges leave open
_WIDER = 1.1  # than the farthest of the fewest points, so that it has some weight too
KERNELS = "wyvill elendt blinn links prman hart"  # of metaballs


def displaced(
    geometry: Geometry,
    positions: Column,
    linear: Column,
    within: Column | None,
    pattern: str = "*",
    *,
    keeps_length: bool = True,
) -> Geometry:
    """With new positions for some points. Attributes that fit a pattern go by each point's `linear` matrix3."""

    mesh = geometry.topology

    def matrix(owner: Owner, at: Value) -> Value:
        point = at if owner is Owner.POINT else mesh.points[at if owner is Owner.VERTEX else mesh.offsets[at]]
        return transforms.affine(linear[point], positions[point] - multiply(geometry.positions[point], linear[point]))

    chosen = {Owner.POINT: within, Owner.VERTEX: within and converted(geometry, within, Owner.POINT, Owner.VERTEX)}
    turned = transformed(geometry, matrix, chosen, f"{pattern} ^P", keeps_length=keeps_length)
    if geometry.types & PLACED:
        placed = both(within and converted(geometry, within, Owner.POINT, Owner.PRIMITIVE), geometry.of_types(PLACED))
        turned = transformed(turned, matrix, {Owner.PRIMITIVE: placed}, "P")
    return assign(turned, Owner.POINT, "P", positions, within)


def by_matrices(
    geometry: Geometry,
    matrix: Callable[[Value], Value],
    within: Column | None,
    pattern: str,
    *,
    keeps_length: bool = True,
) -> Geometry:
    """Each point goes by its own 4 x 4 `matrix(point)`."""

    def parts(at: Value) -> list[Value]:
        whole = matrix(at)
        return [moved(geometry.positions[at], Role.POINT, whole), convert(whole, Type.MATRIX3)]

    positions, linear = each(geometry.count(), parts)
    return displaced(geometry, positions, linear, within, pattern, keeps_length=keeps_length)


def best_rotation(products: Value) -> Value:
    """That which takes some vectors nearest to others, from the sum of their outer products. It never mirrors."""
    left, _, right = singular_values(products)
    sign = ir.select(matrices.determinant(left) * matrices.determinant(right) < 0.0, -1.0, 1.0)
    return multiply(multiply(left, matrices.from_diagonal(ir.vector(1.0, 1.0, sign))), matrices.transpose(right))


def local_maps(rest: Geometry, now: Column, *, is_rigid: bool) -> Column:
    """For each point, the matrix3 that best takes its edges to where they are now. With none, it is the identity."""
    neighbours, identity = point_neighbours(rest.topology, rest.count()), matrices.identity

    def fitted(at: Value) -> Value:
        def add(other: Value, spread: Value, mixed: Value, *last: Value) -> list[Value]:
            edges = [positions[other] - positions[at] for positions in (rest.positions, now)]
            normals = [cross(edge, before) for edge, before in zip(edges, last, strict=True)]
            for old, new in (edges, [divide(normal, ir.sqrt(length(normal))) for normal in normals]):
                spread, mixed = spread + matrices.outer_product(old, old), mixed + matrices.outer_product(old, new)
            return [spread, mixed, *edges]

        spread, mixed, *_ = neighbours.fold(at, [ir.zero(Type.MATRIX3)] * 2 + [ir.zero(Type.VECTOR)] * 2, add)
        size = dot(matrices.diagonal(spread), ir.vector(1.0, 1.0, 1.0))
        spread, mixed = (each * divide(1.0, size) for each in (spread, mixed))
        turn = best_rotation(mixed + identity(Type.MATRIX3) * _SLIGHT)
        if is_rigid:
            return turn
        return multiply(matrices.invert(spread + identity(Type.MATRIX3) * _SLIGHT), mixed + turn * _SLIGHT)

    return each(rest.count(), fitted)


def following(
    positions: Column, rest: Geometry, moved: Geometry, reach: Scalar, least: Scalar, most: Scalar, *, is_rigid: bool
) -> list[Column]:
    """Where the near points of a lattice take each position, how they turn it, and whether there are any."""
    require(rest.count().equals(moved.count()), "its lattices have {:,} and {:,} points", rest.count(), moved.count())
    turns = local_maps(faceted(rest, is_skin=False), moved.positions, is_rigid=is_rigid)
    tree = point_tree(rest, visits=positions)

    def place(at: Value) -> list[Value]:
        own = positions[at]
        fewest = tree.nearest_points(own, LARGEST_FLOAT, least.lifted())
        farthest = ir.select(fewest.length > 0, distance(own, rest.positions[fewest.item(fewest.length - 1)]), 0.0)
        radius = ir.select(farthest < reach, reach, ir.maximum(farthest * _WIDER, 1e-10))
        near = tree.nearest_points(own, radius, most.lifted())

        def add(i: Value, total: Value, linear: Value, weights: Value) -> list[Value]:
            other = near.item(i)
            offset = own - rest.positions[other]
            weight = metaball_weight("elendt", length(offset) / radius)
            return [
                total + (moved.positions[other] + multiply(offset, turns[other])) * weight,
                linear + turns[other] * weight,
                weights + weight,
            ]

        total, linear, weights = ir.repeat(near.length, [ir.zero(Type.VECTOR), ir.zero(Type.MATRIX3), 0.0], add)
        return [total / weights, linear / weights, weights > 0.0]

    return each(positions.count, place)


def deformed(
    geometry: Geometry,
    place: Callable[[Value, Value], Value],
    within: Column | None,
    pattern: str = "*",
    *,
    step: Operand = 0.01,
    keeps_length: bool = True,
) -> Geometry:
    """Each point goes to `place(point, shift)`: where the place that far from it is taken to."""

    def slopes(point: Value) -> Value:
        def add(i: Value, total: Value) -> list[Value]:
            axis = ir.vector(*(ir.to_float(ir.eq(i >> 1, each)) for each in range(3))) * ir.to_float((i & 1) * 2 - 1)
            return [total + matrices.outer_product(axis, place(point, axis * step) / (ir.lift(step) * 2.0))]

        return ir.repeat(6, [ir.zero(Type.MATRIX3)], add)[0]

    positions = each(geometry.count(), lambda point: place(point, ir.zero(Type.VECTOR)))
    return displaced(geometry, positions, each(geometry.count(), slopes), within, pattern, keeps_length=keeps_length)


def cage_field(cage: Column, values: Column, cells: Sequence[Scalar], *, is_smooth: bool) -> Callable[[Value], Value]:
    """The blend, linear or Bezier, of values at the points of a regular cage along the axes; zero outside it."""
    x, y, z = (each + 1 for each in cells)
    require(
        (x * 1.0 * y * z).equals(cage.count),
        "its divisions call for {:,g} points, and the lattice has {:,}",
        x * 1.0 * y * z,
        cage.count,
    )

    def shares(position: Value) -> list[Value]:
        low, high = corners(cage)
        return ir.components(divide(position - low, high - low))

    def number(cell: Sequence[Value]) -> Value:
        return cell[0] + (cell[1] + cell[2] * y) * x  # type: ignore[no-any-return]

    def number_of(at: Value) -> Value:
        return number(
            [ir.to_int(share * ir.to_float(count) + 0.5) for share, count in zip(shares(cage[at]), cells, strict=True)]
        )

    ordered = take(values, sort(each(cage.count, number_of)))

    def blend(position: Value) -> Value:
        places = shares(position)

        def along(cell: list[Value]) -> Value:
            """The sum over the axes that `cell` does not yet have."""
            if len(cell) == 3:
                return ordered[number(cell)]
            share, count = clamp(places[len(cell)], 0.0, 1.0), ir.lift(cells[len(cell)])
            first = ir.lift(0) if is_smooth else ir.minimum(ir.to_int(share * ir.to_float(count)), count - 1)
            degree, t = (count, share) if is_smooth else (ir.lift(1), share * ir.to_float(count) - ir.to_float(first))

            def add(i: Value, total: Value, rising: Value) -> list[Value]:
                """Bernstein's sum, by Horner's rule in 1 - t."""
                total = total * (1.0 - t) + along([*cell, first + i]) * rising
                return [total, rising * t * ir.to_float(degree - i) / ir.to_float(i + 1)]

            return ir.repeat(degree + 1, [ir.zero(values.type), 1.0], add)[0]

        farthest = functools.reduce(ir.maximum, (ir.absolute(each - 0.5) for each in places))
        return ir.select(farthest <= 0.5 + _SLIGHT, along([]), 0.0)

    return blend


def metaball_weight(kernel: str, share: Value) -> Value:
    """From 1 at the centre to 0 at the radius, for "wyvill" or "elendt"."""
    square = clamp(share * share, 0.0, 1.0)
    rest = 1.0 - square
    return rest * rest * (1.0 - square * (4 / 9)) if kernel == "wyvill" else rest * rest
