"""Arrays that change. Each element of a launch has a stack of its own in the scratch table, so none waits for another.

Word k of an element is at k * width + stack, which keeps neighbouring lanes and threads together, and the
host runs at most `width` elements at a time. A second table, of that size, counts each stack's words in use. An array
that finds no room stays as it was and raises the signals; the host then deepens the stacks and runs the step again.

On CUDA, shallow stacks lie in each thread's own memory instead: see templates/prelude/stacks.h.

In 64 bits each of these words is a pair, in two rows of the table.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace

from vopgen import ir
from vopgen.ir import Operand, Value
from vopgen.ir.memory import own_stack
from vopgen.ir.slots import Workspace
from vopgen.library import arrays, cells, signals
from vopgen.library.arrays import Array
from vopgen.types import Type

SCRATCH, TOPS = Workspace.SCRATCH, Workspace.SCRATCH_TOPS

_FIRST_WORDS = 8
_HANDFUL, _FEW = 8, 16  # items, which are sorted by counting: in registers, or in loops

_allocations = ContextVar("allocations", default=0)


def allocations() -> int:
    """How many places that take room have been built so far. Code that adds none has nothing to `release`."""
    return _allocations.get()


def pin() -> None:
    """Keep all that is on the stack to the end: every loop around this place will find nothing to `release`."""
    _allocations.set(allocations() - 2**30)


def _rows() -> int:
    return ir.bits() // 32


def _stack() -> tuple[Value, Value, Value]:
    """The two tables, and which of the stacks is this element's."""
    return ir.table(SCRATCH), ir.table(TOPS), own_stack()


@dataclass(frozen=True)
class Stored:
    """An array on the stack. Its three values are what a branch or loop carries."""

    type: Type
    start: Value  # in words
    length: Value
    capacity: Value

    def _places(self, at: Value) -> list[Value]:
        _, tops, stack = _stack()
        width = ir.size(tops)
        first = stack + (self.start + at * self.type.size) * _rows() * width
        return [first + width * c for c in range(cells.word_count(self.type))]

    def item(self, at: Value) -> Value:
        places = self._places(at)
        return cells.joined(self.type, lambda c, kind: ir.read(_stack()[0], places[c], kind))

    def put(self, at: Value, value: Value, only_if: Operand = True) -> None:
        """Write an item, whose index must lie within the capacity."""
        for place, part in zip(self._places(at), cells.split(value), strict=True):
            ir.write(_stack()[0], ir.select(only_if, place, -1), part)

    def view(self, *, borrowed: bool = True) -> Array:
        return Array(self.type, self.length, self.item, borrowed)

    @property
    def values(self) -> list[Value]:
        return [self.start, self.length, self.capacity]


def empty(type: Type) -> Stored:
    return Stored(type, *[ir.lift(0)] * 3)


def mark() -> Value:
    """How much of the stack is in use."""
    return ir.read(*_stack()[1:], Type.INT)


def release(top: Value, keeping: Sequence[Stored]) -> None:
    """Give back what was taken since `mark` gave `top`, as far as the arrays that are still wanted allow."""
    for array in keeping:
        top = ir.maximum(top, array.start + array.capacity * array.type.size)
    ir.write(*_stack()[1:], top)


@ir.function
def grow_array(
    table: Value, tops: Value, stack: Value, flags: Value, start: Value, length: Value, capacity: Value, need: Value,
    *, size: int,
) -> list[Value]:  # fmt: skip
    """Find room for more items: in place for the array on top of the stack, or else by moving it there."""
    top, width = ir.read(tops, stack, Type.INT), ir.size(tops)
    moves = ir.ne(start + capacity * size, top)
    place = ir.select(moves, top, start)
    wanted = ir.maximum(need, capacity * 2)

    def take() -> list[Value]:
        def move(word: Value) -> list[Value]:
            old = ir.read(table, stack + (start * _rows() + word) * width, Type.INT)
            ir.write(table, stack + (place * _rows() + word) * width, old)
            return [word - 1]

        # It counts down, and so is not taken for long work. Since the room doubles, it is little for each item.
        ir.loop([ir.select(moves, length * size * _rows(), 0) - 1], lambda word: word >= 0, move)
        ir.write(tops, stack, place + wanted * size)
        return [place, wanted]

    def give_up() -> list[Value]:
        ir.write(flags, signals.WORDS_NEEDED, (place + ir.minimum(wanted, 2**30 // size // _rows()) * size) * _rows())
        ir.write(flags, signals.STOP, 1)
        return [start, capacity]

    return ir.branch(wanted <= (ir.size(table) / width / _rows() - place) / size, take, give_up)


def sized(array: Stored, length: Value, least_room: int = 0) -> Stored:
    """The array with another length, and anything at all in its new items."""

    def grow() -> list[Value]:
        _allocations.set(allocations() + 1)
        need = ir.maximum(length, least_room) if least_room else length
        return grow_array(*_stack(), signals.table(), *array.values, need, size=array.type.size)

    start, capacity = ir.branch(length > array.capacity, grow, lambda: [array.start, array.capacity])
    return Stored(array.type, start, ir.minimum(ir.maximum(length, 0), capacity), capacity)


def filled(put: Callable[[Value, Value, Value, Value], Value]) -> Stored:
    """The ints that `put` puts on top of the stack, given the table, a first word, a step and the words to spare.

    It returns how many they are, or else more words than it was given.
    """
    table, tops, stack = _stack()
    top, step = mark(), ir.size(tops) * _rows()
    made = sized(empty(Type.INT), put(table, stack + top * step, step, ir.size(table) / step - top))
    if _rows() > 1:
        fill(made, ir.lift(0), made.length, lambda at: ir.shortened(made.item(at)))
    return made


def fill(array: Stored, start: Value, end: Value, item: Callable[[Value], Value]) -> None:
    def put(at: Value) -> list[Value]:
        array.put(at, item(at))
        return [at + 1]

    ir.loop([start], lambda at: at < ir.minimum(end, array.length), put)


def append(array: Stored, value: Value) -> Stored:
    """With room to spare at first, short arrays lie alike on every element's stack, where they are quick to reach."""
    longer = sized(array, array.length + 1, _FIRST_WORDS // array.type.size)
    longer.put(array.length, value, array.length < longer.length)
    return longer


def extend(array: Stored, more: Array) -> Stored:
    longer = sized(array, array.length + more.length)
    if more.items is None:
        fill(longer, array.length, longer.length, lambda at: more.item(at - array.length))
    for at, item in enumerate(more.items or ()):
        longer.put(array.length + at, item, array.length + at < longer.length)
    return longer


def copy(array: Array) -> Stored:
    return extend(empty(array.type), array)


def kept(array: Array) -> Array:
    """The array as it is now, whatever happens later."""
    return copy(array).view(borrowed=False) if array.borrowed else array


def assign(array: Stored, new: Array) -> Stored:
    """Replace the items, reusing the room."""
    return extend(replace(array, length=ir.lift(0)), kept(new))


def resize(array: Stored, length: Value, filler: Value | None = None) -> Stored:
    resized = sized(array, length)
    fill(resized, array.length, resized.length, lambda _: ir.zero(array.type) if filler is None else filler)
    return resized


def set_item(array: Stored, at: Value, value: Value) -> Stored:
    """Past the end, the array grows and zeros fill the gap. Before the start, nothing happens."""
    at = arrays.from_start(at, array.length)
    length = ir.minimum(at, 2**30) + 1
    grown = Stored(
        array.type, *ir.branch(at >= array.length, lambda: resize(array, length).values, lambda: array.values)
    )
    grown.put(at, value, arrays.within(at, grown.length))
    return grown


def insert(array: Stored, at: Value, more: Array) -> Stored:
    more = kept(more)
    at = ir.minimum(ir.maximum(arrays.from_start(at, array.length), 0), 2**30)
    longer = resize(array, ir.maximum(array.length, at) + more.length)

    def move_up(to: Value) -> list[Value]:
        longer.put(to, longer.item(to - more.length))
        return [to - 1]

    ir.loop([longer.length - 1], lambda to: to >= at + more.length, move_up)
    fill(longer, at, at + more.length, lambda to: more.item(to - at))
    return longer


def remove(array: Stored, at: Value) -> tuple[Value, Stored]:
    """An item, and the array without it. Out of range, zero and the same array."""
    removed = arrays.get(array.view(), at)
    at = arrays.from_start(at, array.length)
    found = arrays.within(at, array.length)
    shorter = replace(array, length=array.length - ir.to_int(found))
    fill(shorter, ir.select(found, at, shorter.length), shorter.length, lambda to: array.item(to + 1))
    return removed, shorter


def collect(count: Value, wanted: Callable[[Value], Value]) -> Array:
    """The numbers below `count` for which `wanted` holds."""

    def consider(at: Value, *found: Value) -> list[Value]:
        return ir.branch(wanted(at), lambda: append(Stored(Type.INT, *found), at).values, lambda: found)

    return Stored(Type.INT, *ir.repeat(count, empty(Type.INT).values, consider)).view(borrowed=False)


def argsort(keys: Array) -> Array:
    """The order that sorts numbers, with equal ones as they were.

    Each of a few goes after all that it does not precede. More are merged between the two halves of one array.
    """
    both = sized(empty(Type.INT), keys.length * 2)
    count = both.length / 2

    def key(at: Value) -> Value:
        item = keys.item(at)
        return ir.select(ir.eq(item, item), item, math.inf) if item.type is Type.FLOAT else item

    def place(at: Value) -> list[Value]:
        def precedes(other: Value, before: Value) -> list[Value]:
            theirs = key(other)
            return [before + ir.to_int((theirs < own) | (ir.eq(theirs, own) & (other < at)))]

        own = key(at)
        both.put(ir.repeat(count, [0], precedes)[0], at)
        return []

    def in_registers() -> list[Operand]:
        last = math.inf if keys.type is Type.FLOAT else 2 ** (ir.bits() - 1) - 1
        own = [ir.select(at < count, key(ir.lift(at)), last) for at in range(_HANDFUL)]
        places = [ir.lift(at) for at in range(_HANDFUL)]
        for earlier, later in itertools.combinations(range(_HANDFUL), 2):
            passes = ir.to_int(own[later] < own[earlier])
            places[earlier], places[later] = places[earlier] + passes, places[later] - passes
        for at, where in enumerate(places):
            both.put(where, ir.lift(at), at < count)
        return [0]

    def by_counting() -> list[Operand]:
        ir.repeat(count, [], place)
        return [0]

    def by_merging() -> list[Value]:
        fill(both, ir.lift(0), count, lambda at: at)
        return ir.loop([1, 0], lambda run, _: run < count, merge_runs)[1:]

    def merge_runs(run: Value, source: Value) -> list[Value]:
        def take(to: Value, left: Value, right: Value) -> list[Value]:
            low = to & -(run * 2)
            middle, high = ir.minimum(low + run, count), ir.minimum(low + run * 2, count)
            left, right = ir.select(ir.eq(to, low), low, left), ir.select(ir.eq(to, low), middle, right)
            a, b = both.item(source + left), both.item(source + right)
            from_right = (right < high) & ((left >= middle) | (key(b) < key(a)))
            both.put(count - source + to, ir.select(from_right, b, a))
            return [left + ir.to_int(~from_right), right + ir.to_int(from_right)]

        ir.repeat(count, [0, 0], take)
        return [run * 2, count - source]

    (source,) = ir.branch(count <= _HANDFUL, in_registers, lambda: ir.branch(count <= _FEW, by_counting, by_merging))
    return Array(Type.INT, count, lambda at: both.item(source + at))
