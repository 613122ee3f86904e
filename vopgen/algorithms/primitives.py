"""Making topologies, and putting a geometry's primitives or their vertices in another order."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from vopgen import ir
from vopgen.algorithms.connectivity import topology_tables, vertex_primitives
from vopgen.algorithms.derive import derive
from vopgen.algorithms.runs import expand, scattered
from vopgen.algorithms.selection import is_chosen
from vopgen.ir import Value
from vopgen.program import (
    Column,
    Geometry,
    Number,
    Scalar,
    Topology,
    concat,
    each,
    filled,
    indices,
    resized,
    scalar,
    take,
)
from vopgen.types import Owner

SURFACES = "rows cols rowcol triangles quads alttriangles revtriangles"  # how a lattice may be joined


def split(number: Value, size: Number | Value) -> tuple[Value, Value]:
    """Inside a kernel, which run of one size a number lies in, and where in it."""
    if isinstance(size, int) and size.bit_count() == 1:
        return number >> size.bit_length() - 1, number & size - 1
    whole = number / size
    return whole, number - whole * size


def polygons(count: Number, sides: Number, point: Callable[[Value, Value], Value], *, closed: bool = True) -> Topology:
    """Primitives of one size. `point(primitive, which)` is the point of each vertex."""
    offsets = each(scalar(count) + 1, lambda primitive: primitive * sides)
    return Topology(offsets, each(scalar(count) * sides, lambda at: point(*split(at, sides))), filled(count, closed))


def lines_between(starts: Column, ends: Column) -> Topology:
    return polygons(starts.count, 2, lambda at, which: ir.select(which > 0, ends[at], starts[at]), closed=False)


def lattice(rows: Scalar, columns: Scalar, surface: str, wraps: tuple[bool, bool] = (False, False)) -> Topology:
    """Join points that are numbered row by row. `wraps` says if the last row meets the first, and the last column."""
    if surface == "rowcol":
        return concat_topologies([lattice(rows, columns, each, wraps) for each in ("rows", "cols")])
    if surface == "rows":
        return polygons(rows, columns, lambda row, column: row * columns + column, closed=wraps[1])
    if surface == "cols":
        return polygons(columns, rows, lambda column, row: row * columns + column, closed=wraps[0])
    down, across = rows - int(not wraps[0]), columns - int(not wraps[1])

    def corner(row: Value, column: Value, which: Value) -> Value:
        row, column = row + (which >> 1), column + ((which ^ which >> 1) & 1)
        row = ir.select(row < rows, row, 0) if wraps[0] else row
        return row * columns + (ir.select(column < columns, column, 0) if wraps[1] else column)

    def of_triangle(triangle: Value, which: Value) -> Value:
        (row, column), half = split(triangle >> 1, across), triangle & 1
        is_reversed = ir.eq((row + column) & 1, 1) if surface == "alttriangles" else surface == "revtriangles"
        return corner(row, column, triangle_corner(half, which, is_reversed))

    if surface == "quads":
        return polygons(down * across, 4, lambda quad, which: corner(*split(quad, across), which))
    return polygons(down * across * 2, 3, of_triangle)


def triangle_corner(half: Value, which: Value, is_reversed: Value | bool) -> Value:
    """Inside a kernel, the corner of a quad that a vertex of one of its two triangles lies on."""
    return which + ir.to_int(which >= ir.select(is_reversed, 2 - 2 * half, 3 - 2 * half))


def concat_topologies(parts: Sequence[Topology]) -> Topology:
    """The primitives of each in turn, over the same points."""
    if len(parts) == 1:
        return parts[0]
    offsets, vertices = [], scalar(0)
    for part in parts:
        offsets.append(shifted(part.offsets, vertices, part.closed.count))
        vertices += part.points.count
    closed, points = concat([part.closed for part in parts]), concat([part.points for part in parts])
    return Topology(concat([*offsets, filled(1, vertices)]).as_long_as(closed.count + 1), points, closed)


def shifted(column: Column, amount: Scalar, count: Scalar | None = None) -> Column:
    """The first `count` ints, or all, each with an amount added."""
    if amount.literal == 0:
        return column if count is None else resized(column, count)
    plain = replace(column, name="")
    return each(column.count if count is None else count, lambda at: plain[at] + ir.lift(amount))


def sides_of(mesh: Topology, primitive: Value) -> Value:
    """Inside a kernel, how many vertices a primitive has."""
    return mesh.offsets[primitive + 1] - mesh.offsets[primitive]


def having_sides(mesh: Topology, chosen: Column | None, *, least: int) -> Column:
    """Flags for the chosen primitives that have at least so many vertices."""
    return each(mesh.closed.count, lambda at: is_chosen(chosen, at) & (sides_of(mesh, at) > least - 1))


def places_of(geometry: Geometry, owner: Owner) -> Column:
    """Where each element is. A primitive is at the mean of its points."""
    positions = geometry.positions
    if owner is Owner.PRIMITIVE:
        return each(geometry.count(owner), lambda at: topology_tables(geometry).centre(positions.table, at))
    return take(positions, geometry.topology.points) if owner is Owner.VERTEX else positions


def with_primitives(geometry: Geometry, added: Topology) -> Geometry:
    """With more primitives at the end, whose attributes start at their defaults."""
    mesh = concat_topologies([geometry.topology, added]) if geometry.has_primitives else added
    old = geometry.topology
    vertices, primitives = (
        each(now.count, lambda at: ir.select(at < then.count, at, -1))  # noqa: B023
        for now, then in ((mesh.points, old.points), (mesh.closed, old.closed))
    )
    return derive(geometry, vertices=vertices, primitives=primitives, topology=mesh)


def take_points(geometry: Geometry, order: Column) -> Geometry:
    """With all its points, in another order."""
    count, mesh = geometry.count(), geometry.primitives
    mesh = mesh and mesh._replace(points=take(scattered(indices(count), order, count), mesh.points))
    return derive(geometry, points=order, topology=mesh)


def take_primitives(geometry: Geometry, primitives: Column) -> Geometry:
    """The primitives at some indices, in that order. The points stay as they are."""
    mesh = geometry.topology
    runs = expand(each(primitives.count, lambda at: sides_of(mesh, primitives[at])), "vertices")
    vertices = each(runs.total, lambda at: mesh.offsets[primitives[runs.owners[at]]] + runs.place(at)[1])
    topology = Topology(runs.offsets, take(mesh.points, vertices), take(mesh.closed, primitives))
    return derive(geometry, vertices=vertices, primitives=primitives, topology=topology, has_same_edges=True)


def reordered(geometry: Geometry, source: Callable[[Value, Value, Value], Value]) -> Geometry:
    """With each vertex replaced by another of its primitive: number `source(primitive, which, sides)`."""
    mesh = geometry.topology
    owners = vertex_primitives(mesh)

    def old(vertex: Value) -> Value:
        first = mesh.offsets[owners[vertex]]
        return first + source(owners[vertex], vertex - first, sides_of(mesh, owners[vertex]))

    vertices = each(mesh.points.count, old)
    return derive(geometry, vertices=vertices, topology=mesh._replace(points=take(mesh.points, vertices)))


def turned_over(geometry: Geometry, chosen: Column | None = None) -> Geometry:
    """With some primitives reversed. A closed polygon keeps its first vertex."""

    def source(primitive: Value, which: Value, sides: Value) -> Value:
        opposite = sides - 1 + geometry.topology.closed[primitive] - which
        opposite = ir.select(opposite < sides, opposite, 0)
        return ir.select(ir.ne(chosen[primitive], 0), opposite, which) if chosen else opposite

    return reordered(geometry, source)
