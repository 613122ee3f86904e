"""Group patterns that code makes as it runs, such as `"!" + itoa(@ptnum)`, and searches within them."""

from collections.abc import Callable
from dataclasses import dataclass

from vopgen import ir
from vopgen.algorithms.selection import NUMBER_NAMES
from vopgen.context.inputs import Input
from vopgen.ir import Operand, Value
from vopgen.library import arrays
from vopgen.library.arithmetic import dot
from vopgen.library.group_terms import (
    HEADER,
    Ending,
    Row,
    Test,
    compared_text,
    fits_wildcards,
    group_table,
    is_in_range,
)
from vopgen.library.searches import PIECE_PRIMITIVE, PIECE_WHICH, PIECE_WORDS, Hit, Tree
from vopgen.library.triangles import on_triangle, quad_agreement
from vopgen.types import Owner, Type

_ROW_WORDS = len(Row._fields)


class MadeGroup:
    """Python turns each distinct pattern into a table once. Until it has, the group is empty."""

    def __init__(self, geometry: Input, owner: Owner, pattern: Value) -> None:
        held = sorted((name, geometry.type_of(owner, name)) for of, name in geometry.attributes if of is owner)
        self.geometry, self.owner, self._pattern = geometry, owner, pattern
        self._columns = [(name, type) for name, type in held if name.isidentifier() and type and type is not Type.DICT]
        listing = "\n".join(f"{type} {name}" for name, type in [(NUMBER_NAMES[owner], Type.INT), *self._columns])
        self._table = group_table.array(pattern, ir.text(listing))

    @property
    def bounds(self) -> tuple[Value, Value]:
        """No member's number is below the first, or as high as the second."""
        low, high = (self._table.item(ir.lift(at)) for at in (1, 2))
        end = ir.minimum(high, self.geometry.count(self.owner) - 1) + 1
        return ir.maximum(low, 0), ir.select(self._table.length > 0, end, 0)

    @property
    def may_have_members(self) -> Value:
        low, end = self.bounds
        return low < end

    def holds(self, at: Value) -> Value:
        def apply(number: Value, member: Value, hit: Value) -> list[Value]:
            row = {name: self._table.item(number * _ROW_WORDS + HEADER + word) for word, name in enumerate(Row._fields)}
            hit |= self._passes(row, at)
            found = hit ^ ir.ne(row["inverts"], 0)
            adds, removes = (ir.eq(row["ending"], int(each)) for each in (Ending.ADD, Ending.REMOVE))
            return [(member | (adds & found)) & ~(removes & found), hit & ~adds & ~removes]

        low, end = self.bounds
        is_possible = (at >= low) & (at < end)
        count = ir.select(is_possible, (self._table.length - HEADER) / _ROW_WORDS, 0)
        return ir.repeat(count, [ir.ne(self._table.item(ir.lift(0)), 0), False], apply)[0] & is_possible

    def _passes(self, row: dict[str, Value], at: Value) -> Value:
        def is_test(test: Test) -> Value:
            return ir.eq(row["test"], int(test))

        whole, real, text = self._column(row, at)
        bound = ir.bits_to_float(row["low"])
        found = is_test(Test.RANGE) & is_in_range(whole, *(row[name] for name in ("low", "high", "step", "keep")))
        for test, holds in (
            (Test.NONZERO, ir.ne(real, 0.0)),
            (Test.EQUAL, ir.eq(real, bound)),
            (Test.LESS, real < bound),
            (Test.AT_MOST, real <= bound),
            (Test.MORE, real > bound),
            (Test.AT_LEAST, real >= bound),
        ):
            found |= is_test(test) & holds

        def fits() -> list[Value]:
            wanted = compared_text.value(self._pattern, row["low"], row["high"])
            wild = is_test(Test.WILDCARD)
            return ir.branch(
                wild, lambda: [ir.ne(fits_wildcards.value(wanted, text), 0)], lambda: [ir.eq(wanted, text)]
            )

        return ir.branch(is_test(Test.TEXT) | is_test(Test.WILDCARD), fits, lambda: [found])[0]

    def _column(self, row: dict[str, Value], at: Value) -> list[Value]:
        """An element's value in a row's column: as an int, a float and a string."""

        def read(name: str, type: Type) -> list[Value]:
            value = self.geometry.attribute(self.owner, name, at, type)
            if type is Type.STRING:
                return [at, ir.lift(0.0), value]
            part = arrays.pick(ir.components(value)[:4], row["high"])
            return [value if type is Type.INT else at, ir.to_float(part), ir.text("")]

        values = [at, ir.to_float(at), ir.text("")]
        for number, column in enumerate(self._columns, 1):
            values = ir.branch(ir.eq(row["column"], number), lambda: read(*column), lambda: values)  # noqa: B023
        return values


@dataclass(frozen=True)
class PartOfTree:
    """The searches of a tree over all primitives, held to a group. `corner` places a corner of the tree's pieces."""

    tree: Tree
    group: MadeGroup
    corner: Callable[[Value], Value]
    _pieces: Value

    def next_hit(self, origin: Value, direction: Value, reach: float, after: Hit | None = None) -> Hit:
        def go_on(*words: Value) -> list[Value]:
            return list(self.tree.next_hit(origin, direction, reach, Hit(*words)))

        first = self.tree.next_hit(origin, direction, reach, after)
        return Hit(*ir.loop(first, lambda piece, *_: self._is_stranger(piece), go_on))

    def nearest_place(self, position: Value, radius: Operand) -> Hit:
        """If the nearest of all is no member, every piece that may be one is tried."""
        first = self.tree.nearest_place(position, radius)
        return Hit(*ir.branch(self._is_stranger(first.piece), lambda: self._scan(position, radius), lambda: first))

    def _word(self, piece: Value, at: int) -> Value:
        return ir.gather(self._pieces, piece * PIECE_WORDS + at, Type.INT)

    def _is_stranger(self, piece: Value) -> Value:
        return (piece >= 0) & ~self.group.holds(self._word(piece, PIECE_PRIMITIVE))

    def _first_piece(self, primitive: Value) -> Value:
        def halve(low: Value, end: Value) -> list[Value]:
            middle = low + (end - low) / 2
            is_before = self._word(middle, PIECE_PRIMITIVE) < primitive
            return [ir.select(is_before, middle + 1, low), ir.select(is_before, end, middle)]

        return ir.loop([0, ir.size(self._pieces) / PIECE_WORDS], lambda low, end: low < end, halve)[0]

    def _triangle(self, piece: Value) -> list[Value]:
        """As in templates/trees/build.cpp.j2, a quad is cut from its first corner, unless that leaves it."""
        a, b, c, d = (self.corner(self._word(piece, at)) for at in range(4))
        is_quad, is_second = self._word(piece, 3) >= 0, ir.ne(self._word(piece, PIECE_WHICH), 0)
        folds = quad_agreement(a, b, c, d)[0] < 0.0
        halves = zip((a, b, ir.select(folds, d, c)), (ir.select(folds, b, a), c, d), (a, b, c), strict=True)
        return [ir.select(is_quad, ir.select(is_second, second, first), whole) for first, second, whole in halves]

    def _scan(self, position: Value, radius: Operand) -> list[Value]:
        start, end = map(self._first_piece, self.group.bounds)
        reach = ir.lift(radius)

        def measure(piece: Value, best: Hit) -> list[Value]:
            a, b, c = self._triangle(piece)
            s, t = on_triangle(a, b, c, position)
            place = a + (b - a) * s + (c - a) * t
            away = dot(position - place, position - place)
            wins = (away < float("inf")) & ir.select(best.piece < 0, away <= reach * reach, away < best.away)
            return [
                ir.select(wins, *pair) for pair in zip(Hit(piece, away, s, t, best.facing, place), best, strict=True)
            ]

        def consider(at: Value, *best: Value) -> list[Value]:
            return ir.branch(self._is_stranger(start + at), lambda: best, lambda: measure(start + at, Hit(*best)))

        return ir.repeat(end - start, [-1, 0.0, 0.0, 0.0, 0.0, ir.zero(Type.VECTOR)], consider)
