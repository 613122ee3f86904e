"""A loop that all elements share, such as a detail wrangle's over the points, takes a turn in each of a CPU's lanes.

Each value that it carries must be a sum, whose terms are then added in their order, or else seldom change, as a maximum
does. Turns that do change such a value are taken again, one at a time.
"""

import functools
import operator
from collections.abc import Collection, Sequence

from vopgen import ir
from vopgen.ir import Block, Value
from vopgen.ir.rewrite import Rewriter
from vopgen.passes.counters import bounded_counters, conjuncts
from vopgen.passes.dead_code import prune
from vopgen.passes.flatten import can_run_anyway
from vopgen.types import Type


def widen_loops(block: Block) -> Block | None:
    """None if it has no such loop."""
    return prune(_Widener().block(block)) if block.bits == 32 and any(map(can_widen, block.walk())) else None


def can_widen(value: Value) -> bool:
    return value.op == "loop" and _sums(value) is not None


def _sums(loop: Value) -> list[Value] | None:
    """The carried values that are sums; None if the loop is of another kind."""
    test, body = loop.blocks
    bound = next(bounded_counters(loop), None)
    if not bound or bound[1].is_constant or not all(map(can_run_anyway, (*test.values, *body.values))):
        return None
    following = dict(zip(body.parameters, body.results, strict=True))
    asked = [each for each in conjuncts(test.results[0]) if each.args != bound and not _is_look(each)]
    sums = []
    for carried, result in following.items():
        reached = _reached(carried, loop)
        is_asked = not reached.isdisjoint(asked)
        is_shown = any(other in reached for each, other in following.items() if each is not carried)
        if bound[1] in reached or (carried is bound[0] and is_asked):
            return None
        if carried is bound[0] or (carried in _turn_counts(loop) and not is_shown):
            continue
        if not (is_asked or is_shown) and _is_sum(result, carried, reached):
            sums.append(carried)
        elif not _may_stay(result, carried):
            return None
    return sums


def _is_look(condition: Value) -> bool:
    return condition.op == "not" and condition.args[0].op == "stopped"


def _turn_counts(loop: Value) -> list[Value]:
    """What the loop counts only to know when to look for Ctrl-C."""
    return [value.args[1] for value in loop.blocks[0].values if value.op == "stopped"]


def _choice(value: Value) -> Sequence[Value]:
    """The condition and the two sides of a select, or of one result of a branch."""
    if value.op == "result" and (whole := value.args[0]).op == "branch":
        return [*whole.args, *(side.results[value.attr] for side in whole.blocks)]
    return value.args if value.op == "select" else ()


def _reached(carried: Value, loop: Value) -> set[Value]:
    """What depends on a carried value within one turn."""
    found = {carried}
    for value in (value for block in loop.blocks for value in block.walk()):
        if not found.isdisjoint(_choice(value) or value.args):
            found.add(value)
    return found


def _is_sum(value: Value, carried: Value, reached: Collection[Value]) -> bool:
    """Whether a turn adds at most one term, which does not depend on the sum."""
    if choice := _choice(value):
        return choice[0] not in reached and all(_is_sum(side, carried, reached) for side in choice[1:])
    orders = {"add": (value.args, value.args[::-1]), "subtract": (value.args,)}.get(value.op, ())
    return value is carried or any(first is carried and term not in reached for first, term in orders)


def _may_stay(value: Value, carried: Value) -> bool:
    sides = value.args if value.op in ("min", "max", "and", "or", "make", "component") else _choice(value)[1:]
    return value is carried or any(_may_stay(side, carried) for side in sides)


def _differs(a: Value, b: Value) -> Value:
    pairs = zip(ir.components(a), ir.components(b), strict=True)
    flags = (ir.ne(*map(ir.float_bits, pair)) if a.type.is_floating else ir.ne(*pair) for pair in pairs)
    return functools.reduce(operator.or_, flags)


def _added(total: Value, terms: Value) -> Value:
    return ir.per_component(lambda *parts: ir.emit("add_lanes", parts[0].type, parts), total, terms)


class _Widener(Rewriter):
    def rewrite(self, value: Value) -> Value | None:
        if value.op != "loop" or (sums := _sums(value)) is None:
            return super().rewrite(value)
        test, body = (self.block(block, nested=True) for block in value.blocks)
        loop = Value("loop", Type.VOID, value.args, blocks=(test, body))
        stepping = ir.trace(lambda *_: _turns(loop, sums), body.parameters, nested=True)
        return ir.emit("loop", value.type, self(value.args), value.attr, [test, stepping])


def _turns(loop: Value, sums: Collection[Value]) -> list[Value]:
    """What a loop carries after as many turns as there are lanes, or else after one."""
    test, body = loop.blocks
    (counter, limit), carried, testing = next(bounded_counters(loop)), body.parameters, Rewriter()
    testing.inline(test.values)
    left, lanes = testing([limit])[0] - counter, ir.emit("lanes", Type.INT)

    def together() -> list[Value]:
        given = {each: ir.spread(-0.0 if each.type.is_floating else 0, each.type) for each in sums}
        given[counter] = counter + ir.emit("index", Type.INT, attr="lane_numbers()")
        found = dict(zip(carried, Rewriter().opened(body, (given.get(each, each) for each in carried)), strict=True))
        after = {each: _added(each, found[each]) for each in sums} | {each: each + 1 for each in _turn_counts(loop)}
        after[counter] = counter + lanes
        changes = [_differs(each, found[each]) for each in carried if each not in after]
        has_changed = functools.reduce(operator.or_, changes, ir.lift(False))
        return [~ir.emit("any_lane", Type.BOOL, [has_changed]), *(after.get(each, each) for each in carried)]

    is_room = ir.eq(counter & lanes - 1, 0) & (left >= lanes)
    is_done, *after = ir.branch(is_room, together, lambda: [False, *carried])
    return ir.branch(is_done, lambda: after, lambda: Rewriter().opened(body, carried))
