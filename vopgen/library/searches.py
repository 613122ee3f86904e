"""Searches of a tree over points or primitives. The walks themselves are in templates/trees/."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vopgen import ir
from vopgen.ir import Operand, Value, slots
from vopgen.library import scratch, signals
from vopgen.library.arrays import Array
from vopgen.types import Type

LARGEST_FLOAT = 3.4028234663852886e38
MOST_POINTS = 2**31 - 1
TRIANGLE, SEGMENT = -1, -2  # in place of a quad's fourth corner
PIECE_WORDS, PIECE_PRIMITIVE, PIECE_WHICH = 6, 4, 5  # as in templates/trees/build.cpp.j2
# Far apart, and along no axis or diagonal, so that a flaw in a mesh seldom misleads two of them.
_PROBES = ((0.8191, 0.4873, 0.3027), (-0.6353, 0.2141, -0.7419), (-0.1763, -0.8923, 0.4157))


class Hit(NamedTuple):
    """A place on a piece, whose corners are a, b and c: a + s (b - a) + t (c - a)."""

    piece: Value  # -1 if there is none
    away: Value  # the squared distance, or the share of a ray's direction
    s: Value
    t: Value
    facing: Value  # its sign tells the two sides of a triangle apart, for a ray
    position: Value

    def primitive(self, pieces: Value) -> tuple[Value, Value]:
        """From the table of the pieces, its primitive or -1, and which of that one's pieces it is on."""
        primitive, which = (
            ir.gather(pieces, self.piece * PIECE_WORDS + at, Type.INT) for at in (PIECE_PRIMITIVE, PIECE_WHICH)
        )
        return ir.select(self.piece >= 0, primitive, -1), which


@dataclass(frozen=True)
class Tree:
    """Its fields are the registers of columns: what `ir.slots.Tree` is made from, and the positions of the points that
    the kernel `visits`. Searches are much faster when neighbours make them together, so such a kernel takes its points
    along a curve through space, which no result can show."""

    positions: Any
    members: Any = None
    pieces: Any = None
    visits: Any = None

    def nearest_point(self, position: Value, radius: Operand, *, in_grid: bool = False) -> Value:
        """Its number, or -1. A grid suits a radius that holds few points."""
        point = self._search("nearest_point", position, radius, in_grid=in_grid)[0]
        if in_grid:
            ir.branch(point < -1, _give_up)
        return point

    def nearest_points(self, position: Value, radius: Operand, most: Operand) -> Array:
        """Nearest first, and ties by number."""
        most = most if ir.bits() == 32 else ir.minimum(ir.maximum(most, -1), MOST_POINTS)

        def fill(*room: Value) -> Value:
            count = self._search("nearest_points", position, radius, most, *room, in_grid=True)[0]
            ir.branch(count < 0, _give_up)
            return count

        return scratch.filled(fill).view(borrowed=False)

    def nearest_place(self, position: Value, radius: Operand) -> Hit:
        return Hit(*self._search("nearest_place", position, radius))

    def next_hit(self, origin: Value, direction: Value, reach: Operand, after: Hit | None = None) -> Hit:
        """The first hit within `reach` times the direction, or the first after another."""
        start = (after.away, after.piece + 1) if after else (0.0, 0)
        return Hit(*self._search("next_hit", origin, direction, reach, *start))

    def _search(self, op: str, *operands: Operand, in_grid: bool = False) -> Sequence[Value]:
        """An order for searches of a grid names that grid, whose cells it follows."""
        cells = (self.positions, self.members) if in_grid else ()
        index = slots.Grid(cells) if in_grid else slots.Tree((self.positions, self.members, self.pieces))
        order = [ir.table(slots.Order((self.visits, *cells)))] if self.visits else []
        return _walk(ir.table(index), *map(ir.lift, operands), *order, op=op)


def _give_up() -> list[Value]:
    for word in (signals.GRID_UNFIT, signals.STOP):
        ir.write(signals.table(), word, 1)
    return []


@ir.in_32_bits
def _walk(*operands: Value, op: str) -> Sequence[Value]:
    """A search of a tree, which holds floats of 32 bits."""
    if op.startswith("nearest_point"):
        return [ir.emit(op, Type.INT, operands)]
    piece, away, s, t, facing, *position = ir.components(ir.emit(op, Type.MATRIX3, operands))[:8]
    return Hit(ir.float_bits(piece) - 1, away, s, t, facing, ir.vector(*position))


def is_inside(tree: Any, position: Value) -> Value:
    """Whether two of three rays leave a tree's surface more or less often than they enter it."""

    def by_ray(probe: tuple[float, ...]) -> Value:
        direction = ir.constant(probe, Type.VECTOR)

        def cross(turns: Value, *words: Value) -> list[Value]:
            hit = Hit(*words)
            turns = turns + ir.to_int(hit.facing > 0.0) - ir.to_int(hit.facing < 0.0)
            return [turns, *tree.next_hit(position, direction, LARGEST_FLOAT, hit)]

        start = [ir.lift(0), *tree.next_hit(position, direction, LARGEST_FLOAT)]
        return ir.ne(ir.loop(start, lambda _, piece, *__: piece >= 0, cross)[0], 0)

    first, second = by_ray(_PROBES[0]), by_ray(_PROBES[1])
    return ir.branch(first ^ second, lambda: [by_ray(_PROBES[2])], lambda: [first])[0]
