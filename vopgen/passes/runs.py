"""Find runs of elements, such as a grid's rows, along which reads at worked-out places are plain loads.

Along a run, an int that depends only on the element's number and on uniforms is either *steady* or *rises* by one from
each element to the next. A quotient or a comparison of a rising int is steady until it *cuts* the run. So such ints
are worked out once for each run, in a plan, which also says how long the run is.
"""

import functools
import operator
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from vopgen import ir
from vopgen.ir import Block, Value
from vopgen.ir.ops import COMPARISONS, INT_MAX, OPS
from vopgen.ir.rewrite import Rewriter
from vopgen.ir.slots import Planned
from vopgen.passes.dead_code import prune
from vopgen.types import Type

SHORTEST_ROW = 48  # elements; shorter runs leave too many lanes idle
LIMITS = 4  # the results of a plan that come before its values


class _Kind(Enum):
    UNIFORM = auto()
    STEADY = auto()
    RISING = auto()
    READ = auto()  # from a table, at a place that rises


class Runs(NamedTuple):
    """The plan is for the run that starts at its `index`. Its results are the body's `Planned` uniforms, after the
    four limits that templates/prelude/runs.h describes."""

    plan: Block
    body: Block


def in_runs(blocks: Sequence[Block]) -> list[Runs]:
    """Nothing, unless something cuts them."""
    cuts = [_useful_cuts(block) for block in blocks]
    return [_planned(block, _kinds(block, own)) for block, own in zip(blocks, cuts, strict=True)] if any(cuts) else []


def _planned(block: Block, kinds: dict[Value, _Kind]) -> Runs:
    draft = _Follower(kinds)
    slots = {value.attr for value in prune(draft.block(block)).walk() if value.op == "uniform"}
    wanted = [value for number, value in enumerate(draft.planned) if Planned(number) in slots]
    plan = prune(ir.trace(lambda: _Planner(kinds).plan(wanted)))
    return Runs(plan, prune(_Follower(kinds, wanted).block(block)))


def _useful_cuts(block: Block) -> set[Value]:
    """The quotients, and whatever else the places of reads need. Any other cut would only make runs shorter."""
    kinds = _kinds(block, set(block.walk()))
    needed = {value.args[1] for value, kind in kinds.items() if kind is _Kind.READ and value.op == "gather"}
    for value in reversed(kinds):
        if value in needed or value.op == "divide":
            needed |= {value, *value.args}
    return {value for value in needed if value in kinds and _is_cut(value, kinds)}


def _is_cut(value: Value, kinds: dict[Value, _Kind]) -> bool:
    return value.op in ("divide", "min", "max", *COMPARISONS) and _Kind.RISING in map(kinds.get, value.args)


def _kinds(block: Block, cuts: Collection[Value]) -> dict[Value, _Kind]:
    kinds: dict[Value, _Kind] = {}
    for value in block.walk():
        given = [_Kind.UNIFORM if arg.is_constant else kinds.get(arg) for arg in value.args]
        if None not in given and (value in cuts or not _is_cut(value, kinds)) and (kind := _kind(value, given)):
            kinds[value] = kind
    return kinds


def _kind(value: Value, given: Sequence[_Kind | None]) -> _Kind | None:
    op, rising = value.op, [kind is _Kind.RISING for kind in given]
    if op == "gather":
        return _Kind.READ if rising[1] and value.type is not Type.BOOL else None
    if _Kind.READ in given:
        is_choice = op == "select" and given[1] is given[2] is _Kind.READ
        return _Kind.READ if is_choice and _table(value.args[1]) is _table(value.args[2]) else None
    if op == "index":
        return None if value.attr else _Kind.RISING
    if value.type not in (Type.INT, Type.BOOL, Type.TABLE):
        return None
    if not any(rising):
        is_plain = OPS[op].fold or op in ("select", "uniform", "table", "size")
        return None if not is_plain else _Kind.STEADY if _Kind.STEADY in given else _Kind.UNIFORM
    if op == "select" or (op in ("add", "min", "max") and not all(rising)):
        return _Kind.RISING
    if op == "subtract" and rising[0]:
        return _Kind.STEADY if rising[1] else _Kind.RISING
    if op == "divide" and given[1] is _Kind.UNIFORM:
        return None if value.args[1].is_constant and value.args[1].literal < SHORTEST_ROW else _Kind.STEADY
    return _Kind.STEADY if op in COMPARISONS and not all(rising) else None


def _table(read: Value) -> Value:
    return read.args[0] if read.op == "gather" else _table(read.args[1])


class _Follower(Rewriter):
    """Takes from the plan all that it can. Given `wanted`, it numbers those first."""

    def __init__(self, kinds: dict[Value, _Kind], wanted: Sequence[Value] = ()) -> None:
        super().__init__()
        self._kinds = kinds
        self.planned = {value: number for number, value in enumerate(wanted)}

    def rewrite(self, value: Value) -> Value | None:
        kind = self._kinds.get(value)
        if kind in (None, _Kind.UNIFORM) or value.op == "index":
            return super().rewrite(value)
        slot = Planned(self.planned.setdefault(value, len(self.planned)))
        if kind is _Kind.STEADY:
            return ir.uniform(slot, value.type)
        shift = ir.uniform(slot, Type.INT)
        if kind is _Kind.RISING:
            return ir.index() + shift
        return ir.emit("fetch_along", value.type, [ir.table(_table(value).attr), shift])


class _Planner(Rewriter):
    """What rises stands for how far it lies beyond the element's number, and a read for the same of its place."""

    def __init__(self, kinds: dict[Value, _Kind]) -> None:
        super().__init__()
        self._kinds = kinds
        self._lengths: list[Value] = []
        self._divisors: list[Value] = []
        self._stalls: dict[Value, Value] = {}  # whether what is taken to rise has been given a steady value

    def plan(self, wanted: Sequence[Value]) -> list[Value]:
        self.inline(self._kinds)
        shifts: dict[Value, list[Value]] = {}
        for read in (value for value in wanted if self._kinds[value] is _Kind.READ):
            shifts.setdefault(self.new[_table(read)], []).append(self.new[read])
        length = _least(self._lengths)
        room = _least([ir.size(table) - functools.reduce(ir.maximum, each) for table, each in shifts.items()])
        is_wrong = functools.reduce(operator.or_, self._stalls.values(), ir.lift(False)) & (length > 1)
        back = _least([shift for each in shifts.values() for shift in each])
        return [length, _least(self._divisors), back, ir.select(is_wrong, 0, room), *self(wanted)]

    def rewrite(self, value: Value) -> Value | None:
        args, rising = self(value.args), [self._kinds.get(arg) is _Kind.RISING for arg in value.args]
        if value.op == "index":
            return ir.lift(0)
        if value.op == "gather":
            return args[1]
        if value.op == "select" and self._kinds[value] is _Kind.READ:
            return ir.select(*args)
        if value.op == "select" and any(rising):
            return self._chosen(value, args[0], args[1:], rising[1:])
        if not _is_cut(value, self._kinds):
            return super().rewrite(value)
        a, b = (arg + ir.index() if rises else arg for arg, rises in zip(args, rising, strict=True))
        own, other = (a, b) if rising[0] else (b, a)
        if value.op == "divide":
            left = a - a / b * b
            self._divisors.append(b)
            self._lengths.append(ir.select(a < 0, 1 - left, ir.minimum(b - left, _until_wrapping(a))))
            return a / b
        if value.op in ("min", "max"):
            self._cut(own, other, is_inclusive=value.op == "min")
            is_held = other < own if value.op == "min" else own < other
            return self._chosen(value, is_held, [other, args[rising.index(True)]], [False, True])
        if value.op in ("equal", "not_equal"):
            self._cut(own, other, is_inclusive=True)
        self._cut(own, other, is_inclusive=value.op == ("less_equal" if rising[0] else "less"))
        return ir.emit(value.op, Type.BOOL, [a, b])

    def _cut(self, rising: Value, limit: Value, *, is_inclusive: bool) -> None:
        """End the run before a rising int reaches a limit, or if that is inclusive, before it passes it."""
        is_short = rising <= limit if is_inclusive else rising < limit
        self._lengths.append(_gap(rising, ir.select(is_short, limit - int(not is_inclusive), INT_MAX)))

    def _chosen(self, value: Value, condition: Value, sides: Sequence[Value], rising: Sequence[bool]) -> Value:
        if not all(rising):
            self._stalls[value] = condition if rising[1] else ~condition
        shifts = [side if rises else side - ir.index() for side, rises in zip(sides, rising, strict=True)]
        return ir.select(condition, *shifts)


def _gap(low: Value, high: Value) -> Value:
    """How many ints lie from one to another that is no less, or over a billion if more do."""
    return ir.select(ir.shift_right_unsigned(high - low, 30) > 0, 2**30, high - low) + 1


def _until_wrapping(rising: Value) -> Value:
    return _gap(rising, ir.lift(INT_MAX))


def _least(values: Sequence[Value]) -> Value:
    return functools.reduce(ir.minimum, values) if values else ir.lift(INT_MAX)
