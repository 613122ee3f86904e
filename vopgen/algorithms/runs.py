"""Runs of items: a list for each element, laid end to end, with offsets that say where each begins."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vopgen import ir
from vopgen.data import Array
from vopgen.ir import Operand, Value
from vopgen.library.arrays import pick
from vopgen.program import (
    Column,
    Number,
    Scalar,
    Writable,
    compact,
    counted,
    each,
    filled,
    greatest,
    host,
    indices,
    loop,
    read,
    scalar,
    scan,
    sort,
    take,
    when,
)
from vopgen.program.casts import widest
from vopgen.types import Type

_MOST_IN_A_KERNEL = 128
_NEAR = 16  # entries, which take less time to look through than a search does
_ROWS, _LANES = 16, 32
RUN = 256  # floats are combined in order within runs of this many, and then likewise over the runs


class Lists(NamedTuple):
    """List `i` is `items[offsets[i]]` up to `items[offsets[i + 1]]`."""

    offsets: Column
    items: Column

    def length(self, at: Operand) -> Value:
        return self.offsets[ir.lift(at) + 1] - self.offsets[at]

    def first(self, at: Value) -> Value:
        """The first item of a list; -1 if it is empty."""
        return ir.select(self.length(at) > 0, self.items[self.offsets[at]], -1)

    def fold(self, at: Value, initial: Sequence[Operand], body: Callable[..., Sequence[Operand]]) -> list[Value]:
        """Inside a kernel, replace the carried values by `body(item, *carried)` for each item of one list."""
        first = self.offsets[at]
        return ir.repeat(self.length(at), initial, lambda i, *carried: body(self.items[first + i], *carried))


class Expansion(NamedTuple):
    """Items that elements have asked for. Item `j` is number `j - offsets[owners[j]]` of the element `owners[j]`."""

    offsets: Column
    owners: Column

    @property
    def total(self) -> Scalar:
        return self.owners.count

    def place(self, item: Value) -> tuple[Value, Value]:
        """Inside a kernel, an item's element, and its number among that element's items."""
        owner = self.owners[item]
        return owner, item - self.offsets[owner]


def expand(counts: Column, what: str = "elements") -> Expansion:
    """Room for `counts[i]` items for each i, within the graph's limit. No count may be negative."""
    offsets, total = scan(counts)
    return Expansion(offsets, owners_of(offsets, counted(total, what)))


def owners_of(offsets: Column, total: Number) -> Column:
    """The run that each item lies in."""
    total, runs = scalar(total), offsets.count - 1

    def of_alike_runs() -> Column:
        return each(total, lambda item: count_below_near(offsets, item, total, or_equal=True) - 1)

    def of_any_runs() -> Column:
        ends = Writable(filled(total, 0))  # how many end just before each item

        def mark(run: Value) -> list[Value]:
            end = offsets[run + 1]
            ends[end] = run + 2 - ir.maximum(_count_below_near(offsets.table, end, run + 1, or_equal=False), 1)
            return []

        each(runs, lambda run: ir.branch(ir.ne(offsets[run + 2], offsets[run + 1]), lambda: mark(run)))
        before, _ = scan(ends.column)
        return each(total, lambda item: before[item + 1])

    return when((total % runs).equals(0), of_alike_runs, of_any_runs)


def tally(keys: Column, count: Number) -> Column:
    """How often each number below `count` occurs among some ints."""
    counts = Writable(filled(count, 0))

    def note(at: Value) -> None:
        counts.add(keys[at], 1)

    each(keys.count, note)
    return counts.column


def group_by(keys: Column, count: Number) -> Lists:
    """For each number below `count`, the indices at which it is the key, in order. Every key must be such a number."""
    order = sort(keys)
    return Lists(offsets_of(take(keys, order), count), order)


def where(flags: Column) -> Column:
    """The indices at which flags of 0 and 1 are 1."""
    return compact(flags, [indices(flags.count)])[1][0]


def distinct_lists(owners: Column, members: Column, count: Number) -> Lists:
    """For each number below `count`, the members that it owns, rising and once each. An owner of -1 is none."""
    by_member = sort(members)
    order = sort(owners := take(owners, by_member))
    owners, members = take(owners, order), take(take(members, by_member), order)

    def is_first(at: Value) -> Value:
        is_new = ir.eq(at, 0) | ir.ne(owners[at], owners[at - 1]) | ir.ne(members[at], members[at - 1])
        return is_new & (owners[at] >= 0)

    _, (owners, members) = compact(each(order.count, is_first), [owners, members])
    return Lists(offsets_of(owners, count), members)


def offsets_of(rising: Column, count: Number) -> Column:
    """Where each number up to `count` starts among some ints that rise, and are below it."""
    firsts = Writable(filled(count + 1, -1))

    def note(at: Value) -> None:
        firsts[ir.select(ir.eq(at, 0) | ir.ne(rising[at], rising[at - 1]), rising[at], -1)] = at

    def start(number: Value) -> Value:
        """One that does not occur starts where the next does, which is mostly close by."""
        last = ir.minimum(number + _NEAR, count)
        known = found[ir.loop([number], lambda at: (found[at] < 0) & (at < last), lambda at: [at + 1])[0]]
        return ir.branch(known < 0, lambda: [count_below(rising, number)], lambda: [known])[0]

    each(rising.count, note)
    found = firsts.column
    return each(count + 1, start)


class Ranking(NamedTuple):
    ranks: Column  # of each element, the number of its set of equal keys; those are in rising order of key
    sets: Lists  # the elements of each set, in order
    total: Scalar  # of sets


def rank(*keys: Column) -> Ranking:
    """Number the distinct rows of some int keys. Strings will do too, but then the order of the sets means nothing."""
    order, count = sort(*keys), keys[0].count
    ordered = [take(key, order) for key in keys]

    def is_first(at: Value) -> Value:
        differs = ir.eq(at, 0) | ir.eq(at, count)
        for key in ordered:
            differs |= ir.ne(key[at], key[at - 1])
        return differs

    firsts = each(count + 1, is_first, like=widest(keys))
    before, _ = scan(firsts)
    offsets = where(firsts)
    return Ranking(
        scattered(each(count, lambda at: before[at + 1] - 1), order, count), Lists(offsets, order), offsets.count - 1
    )


def scattered(values: Column, places: Column, count: Number, default: Number = -1) -> Column:
    """A column with `values[i]` at `places[i]`. No two may differ on one place, and one out of range is left out."""
    result = Writable(filled(count, default, values.form))

    def put(at: Value) -> None:
        result[places[at]] = values[at]

    each(places.count, put)
    return result.column


def marked(places: Column, count: Number, flags: Column | None = None, through: Column | None = None) -> Column:
    """A flag for each number below `count`: whether it is among the places, or among those that are flagged.

    `through` says which of the flags each place has.
    """
    result = Writable(filled(count, 0))

    def mark(at: Value) -> None:
        result[ir.select(ir.ne(flags[through[at] if through else at], 0), places[at], -1) if flags else places[at]] = 1

    each(places.count, mark)
    return result.column


def constants(numbers: Sequence[int]) -> Column:
    """Ints that Python knows."""
    if len(numbers) > _MOST_IN_A_KERNEL:
        return _listed(numbers=tuple(numbers)).as_long_as(scalar(len(numbers)))  # type: ignore[no-any-return]
    return each(len(numbers), lambda at: pick([ir.lift(number) for number in numbers or [0]], at))


@host(Type.INT)
def _listed(numbers: tuple[int, ...]) -> Array:
    return np.array(numbers, np.int32)


def any_of(flags: Column) -> Scalar:
    """Whether any int is other than 0, on the host."""
    return holds_for_any(flags.count, lambda at: ir.ne(flags[at], 0))


def holds_for_any(count: Number, test: Callable[[Value], Value]) -> Scalar:
    """On the host, whether a kernel's test holds for any number below a count."""
    found = Writable(filled(1, 0))

    def note(at: Value) -> None:
        found[ir.select(test(at), 0, -1)] = 1

    each(count, note)
    return ~read(found.column).equals(0)  # type: ignore[no-any-return]


def folded(column: Column, combine: Callable[[Value, Value], Value], *span: Value) -> Value:
    """Inside a kernel, a few values combined in order: all, or a `span` of the first place and the length."""
    first, length = span or (ir.lift(0), ir.size(column.table))
    start = ir.select(length > 0, column[first], ir.zero(column.type))
    return ir.repeat(length - 1, [start], lambda i, total: [combine(total, column[first + i + 1])])[0]


def reduced_to(most: int, values: Column, combine: Callable[[Value, Value], Value]) -> Column:
    """The steps of `reduce` that leave no more than so many values."""

    def whole(column: Column) -> Column:
        def run(at: Value) -> Value:
            return folded(column, combine, at * RUN, ir.minimum(column.count - at * RUN, RUN))

        return each((column.count + RUN - 1) // RUN, run, like=column)

    return loop(values, lambda column: column.count > most, whole)


def over_all(count: Scalar, value: Callable[[Value], Value], combine: Callable[[Value, Value], Value]) -> Scalar:
    """What some values come to, on the host, in an order that no target changes. Zero must be neutral, and be the
    `value` beyond the count.

    Each element takes a column of a block, so that lanes read side by side, and a device's thread waits only once.
    """

    def down(item: Callable[[Value], Value], first: Value, step: int) -> Value:
        return functools.reduce(combine, [item(first + row * step) for row in range(_ROWS)])

    def fewer(length: Scalar, item: Callable[[Value], Value]) -> Column:
        blocks = (length + _ROWS * _LANES - 1) // (_ROWS * _LANES)
        return each(blocks * _LANES, lambda at: down(item, (at & -_LANES) * _ROWS + (at & _LANES - 1), _LANES))

    def add(turn: Value, so_far: Value) -> list[Value]:
        return [combine(so_far, down(last.__getitem__, turn * _ROWS, 1))]

    last = loop(fewer(count, value), lambda now: now.count > 2 * _LANES, lambda now: fewer(now.count, now.__getitem__))
    return read(each(1, lambda _: ir.repeat(ir.size(last.table) / _ROWS, [ir.zero(last.type)], add)[0]))


def reduce(values: Column, combine: Callable[[Value, Value], Value], offsets: Column | None = None) -> Column:
    """Combine the values of each run, or else all of them, in an order that no target changes. An empty run gives 0."""

    def by_run(lists: Lists) -> Lists:
        parts = expand(each(runs, lambda run: (lists.length(run) + RUN - 1) / RUN))

        def part(at: Value) -> Value:
            run, which = parts.place(at)
            first, left = lists.offsets[run] + which * RUN, lists.length(run) - which * RUN
            return folded(lists.items, combine, first, ir.minimum(left, RUN))

        return Lists(parts.offsets, each(parts.total, part, like=values))

    if offsets is None:
        return take(reduced_to(1, values, combine), filled(scalar(1), 0))
    runs = offsets.count - 1
    short = loop(Lists(offsets, values), _has_long_run, by_run)
    return each(runs, lambda run: folded(short.items, combine, short.offsets[run], short.length(run)), like=values)


def reduce_listed(values: Column, combine: Callable[[Value, Value], Value], lists: Lists) -> Column:
    """As `reduce`, of the values at the indices on each list."""

    def short(at: Value) -> Value:
        first, length = lists.offsets[at], lists.length(at)
        start = values[ir.select(length > 0, lists.items[first], -1)]
        return ir.repeat(length - 1, [start], lambda i, total: [combine(total, values[lists.items[first + i + 1]])])[0]

    count, values = lists.offsets.count - 1, replace(values, name="")
    return when(
        _has_long_run(lists),
        lambda: reduce(take(values, lists.items), combine, lists.offsets).as_long_as(count),
        lambda: each(count, short, like=values),
    )


def _has_long_run(lists: Lists) -> Scalar:
    return holds_for_any(lists.offsets.count - 1, lambda run: lists.length(run) > RUN)


def running(values: Column, offsets: Column, combine: Callable[[Value, Value], Value] = operator.add) -> Column:
    """For each value, the sum of those in its run up to and including it, or another such total, taken in order."""
    sums = Writable(filled(values.count, 0, values.form))

    def add_up(run: Value) -> None:
        def add(which: Value, so_far: Value) -> list[Value]:
            sums[first + which] = so_far = ir.select(which > 0, combine(so_far, values[first + which]), values[first])
            return [so_far]

        first = offsets[run]
        ir.repeat(offsets[run + 1] - first, [ir.zero(values.type)], add)

    each(offsets.count - 1, add_up)
    return sums.column


def count_below(rising: Column, value: Operand, *span: Operand, or_equal: bool = False) -> Value:
    """Inside a kernel, how many entries of a rising column come before a value. Given a `span`, the first place and
    the end, only that part need rise, and the result lies within it."""
    return _count_below(rising.table, value, *(span or (0, ir.size(rising.table))), or_equal=or_equal)


def count_below_near(rising: Column, value: Value, most: Number, *, or_equal: bool = False) -> Value:
    """As `count_below`, for ints from 0 to `most`. It takes a few steps where they are spread evenly."""
    with ir.outside():
        density = (rising.count - int(or_equal)) / greatest(most, 1)
    spot = ir.to_float(value) * density
    guess = ir.minimum(
        ir.to_int(spot + density * 0.5) + 1 if or_equal else ir.to_int(spot + 0.5), ir.size(rising.table)
    )
    return _count_below_near(rising.table, value, guess, or_equal=or_equal)


@ir.function
def _count_below_near(table: Value, value: Value, guess: Value, *, or_equal: bool) -> Value:
    def is_before(at: Value) -> Value:
        found = ir.gather(table, at, value.type)
        return (at < 0) | ((at < ir.size(table)) & (found <= value if or_equal else found < value))

    def span(reach: Value) -> tuple[Value, Value]:
        return ir.maximum(guess - reach, 0), guess + ir.minimum(reach, ir.size(table) - guess)

    def is_too_short(reach: Value) -> Value:
        first, end = span(reach)
        return ~is_before(first - 1) | is_before(end)

    (reach,) = ir.loop([0], is_too_short, lambda reach: [ir.select(reach < 2**26, reach * 16 + 7, 2**31 - 1)])
    return _count_below(table, value, *span(reach), or_equal=or_equal)


@ir.function
def _count_below(table: Value, value: Value, first: Value, end: Value, *, or_equal: bool) -> Value:
    def halve(low: Value, high: Value) -> list[Value]:
        middle = low + ((high - low) >> 1)
        found = ir.gather(table, middle, value.type)
        is_before = found <= value if or_equal else found < value
        return [ir.select(is_before, middle + 1, low), ir.select(is_before, high, middle)]

    return ir.loop([first, end], lambda low, high: low < high, halve)[0]
