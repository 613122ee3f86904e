"""Points that lie together, and making each such set one point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from vopgen import ir
from vopgen.algorithms.edges import with_edges_of
from vopgen.algorithms.removal import with_used_points
from vopgen.algorithms.runs import Lists, Ranking, group_by, where
from vopgen.algorithms.selection import is_chosen
from vopgen.ir import Operand, Value
from vopgen.library.arithmetic import dot, is_finite
from vopgen.library.random import wang_hash
from vopgen.program import Column, Geometry, Scalar, Writable, each, take, when


@dataclass(frozen=True)
class _Cells:
    """Some points by the hash of their cell. A cell is four radii wide, so a search meets two at most on each axis."""

    positions: Column
    radius: Scalar
    keys: Column | None
    members: Column

    def _cell(self, position: Value) -> Value:
        return ir.floor(position / ir.maximum(self.radius * 4.0, 1e-20)) + 0.0

    def _bucket(self, cell: Sequence[Value]) -> Value:
        x, y, z = map(ir.float_bits, cell)
        key = wang_hash(wang_hash(wang_hash(x) + y) + z) & 0x7FFFFFFF
        return key - key / self.members.count * self.members.count

    def lists(self) -> Lists:
        places = take(self.positions, self.members)
        buckets = group_by(
            each(places.count, lambda at: self._bucket(ir.components(self._cell(places[at])))), places.count
        )
        return Lists(buckets.offsets, take(self.members, buckets.items))

    def are_near(self, a: Value, b: Value) -> Value:
        offset = self.positions[a] - self.positions[b]
        is_near = ir.sqrt(dot(offset, offset)) <= self.radius
        return is_near & ir.eq(self.keys[a], self.keys[b]) if self.keys else is_near

    def around(self, point: Value, initial: Operand, visit: Callable[[Value, Value], Value]) -> Value:
        """Replace a value by `visit(bucket, value)` for each bucket that may hold points near one."""
        position, reach = self.positions[point], self.radius * 1.001
        own, low, high = (ir.components(self._cell(each)) for each in (position, position - reach, position + reach))
        other = [ir.select(ir.ne(below, cell), below, above) for cell, below, above in zip(own, low, high, strict=True)]
        crossed = sum((ir.to_int(ir.ne(own[axis], other[axis])) << axis for axis in range(3)), ir.lift(0))

        def step(axes: Value, value: Value) -> list[Value]:
            cell = [ir.select(ir.ne(axes & 1 << axis, 0), other[axis], own[axis]) for axis in range(3)]
            return [ir.select(axes > 0, (axes - 1) & crossed, -1), visit(self._bucket(cell), value)]

        return ir.loop([crossed, initial], lambda axes, _: axes >= 0, step)[1]

    def least_near(self, lists: Lists, point: Value) -> Value:
        """The member with the least number that is near a point, if that is less than its own; or else the point."""

        def visit(bucket: Value, best: Value) -> Value:
            end = lists.offsets[bucket + 1]

            def consider(at: Value, best: Value) -> list[Value]:
                return [at + 1, ir.select(self.are_near(lists.items[at], point), lists.items[at], best)]

            return ir.loop(
                [lists.offsets[bucket], best], lambda at, best: (at < end) & (lists.items[at] < best), consider
            )[1]

        return self.around(point, point, visit)


def leaders(positions: Column, radius: Scalar, chosen: Column | None = None, keys: Column | None = None) -> Column:
    """The point that each joins. In order of number, each that is still free takes all free ones within the radius.

    Only chosen points with equal `keys` join.
    """
    count = positions.count
    is_free = each(count, lambda at: is_chosen(chosen, at) & is_finite(positions[at]))
    cells = _Cells(positions, radius, keys, where(is_free))
    lists = cells.lists()
    least = each(
        count, lambda at: ir.branch(ir.ne(is_free[at], 0), lambda: [cells.least_near(lists, at)], lambda: [at])[0]
    )
    doubtful = where(each(count, lambda at: ir.ne(least[least[at]], least[at])))

    def in_turn() -> Column:
        """Where near points form chains, what one does depends on all before it."""
        sure = replace(cells, members=where(each(count, lambda at: ir.eq(least[at], at) & ir.ne(is_free[at], 0))))
        rest = replace(cells, members=doubtful)
        sure_lists, rest_lists, joined = sure.lists(), rest.lists(), Writable(least)

        def start(at: Value) -> None:
            joined[doubtful[at]] = sure.least_near(sure_lists, doubtful[at])

        def take_turn(at: Value) -> list[Value]:
            point = doubtful[at]

            def claim(other: Value) -> list[Value]:
                joined[ir.select((joined[other] > point) & rest.are_near(other, point), other, -1)] = point
                return []

            def visit(bucket: Value, nothing: Value) -> Value:
                rest_lists.fold(bucket, [], claim)
                return nothing

            return ir.branch(ir.eq(joined[point], point), lambda: [rest.around(point, 0, visit)][:0])

        each(doubtful.count, start)
        each(1, lambda _: ir.repeat(doubtful.count, [], take_turn))
        return joined.column

    return when(doubtful.count > 0, in_turn, lambda: least)


def firsts(ranking: Ranking) -> Column:
    """For each element, the first with the same keys."""
    return each(ranking.ranks.count, lambda at: ranking.sets.first(ranking.ranks[at]))


def rewired(geometry: Geometry, targets: Column) -> Geometry:
    """With the vertices of each point on its target."""
    mesh = geometry.primitives
    geometry = replace(geometry, primitives=mesh and mesh._replace(points=take(targets, mesh.points)))
    return with_edges_of(geometry, geometry)


def welded(geometry: Geometry, targets: Column) -> Geometry:
    """With each point replaced by its target, which must be its own."""
    return with_used_points(rewired(geometry, targets), each(targets.count, lambda at: ir.eq(targets[at], at)))
