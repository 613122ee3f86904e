"""How long an element may take, which decides where a kernel looks for Ctrl-C."""

import functools
import math
from dataclasses import replace
from typing import Any

from vopgen import ir
from vopgen.ir import Block, Function, Routine, Value
from vopgen.ir.ops import OPS
from vopgen.ir.rewrite import Rewriter
from vopgen.passes.counters import conjuncts, is_over_own_list, start_of, step_of
from vopgen.types import Type

LONG = 4096  # instructions, beside which a look costs nothing
_FEW_TURNS = 16  # of a loop that no count of elements drives, such as a bisection or a sum of octaves


def is_long(*blocks: Block) -> bool:
    return sum(map(_most_work, blocks)) > LONG


def watch_long_turns(routine: Routine) -> Routine:
    """A loop that looks for Ctrl-C now and then does so on every turn, if a turn may be long."""
    loops = [value for value in routine.body.walk() if value.op == "loop" and is_long(*value.blocks)]
    checks = {value for loop in loops for value in loop.blocks[0].values if value.op == "stopped"}
    return replace(routine, body=_Watcher(checks).block(routine.body)) if checks else routine


def most_turns(loop: Value) -> float | None:
    """The turns of a loop that goes on only while a counter is below a constant. If that is no constant and the counter
    takes every number, they are infinite. None for any other loop."""
    found = []
    for condition in conjuncts(loop.blocks[0].results[0]):
        if condition.op in ("less", "less_equal") and (step := _stride(loop, condition.args[0])) is not None:
            numbers = start, end, _ = start_of(loop, condition.args[0]), condition.args[1].literal, step
            if None not in numbers and step > 0 and max(map(abs, numbers)) < 2**30:
                found.append((end - start) / step)
            elif step == 1:
                found.append(math.inf)
    return min(found, default=None)


def _stride(loop: Value, counter: Value) -> Any:
    """As `step_of`, but the turn that breaks out of the loop need not add it."""
    test, body = loop.blocks
    following = dict(zip(test.parameters, body.results, strict=True))
    match following.get(counter):
        case Value(op="select", args=(Value(op="not", args=(breaks,)) as goes_on, added, kept)) if kept is counter:
            flags = [following.get(each.args[0], each) for each in conjuncts(test.results[0]) if each.op == "not"]
            ends = any(each.op == "select" and each.args[::2] == (goes_on, breaks) for each in flags)
            return added.args[1].literal if ends and added.op == "add" and added.args[0] is counter else None
    return step_of(loop, counter)


def _most_work(block: Block) -> float:
    return sum(map(_most_work_of, block.values))


def _most_work_of(value: Value) -> float:
    if OPS[value.op].searches:
        return math.inf
    if value.op == "call":
        return _function_work(value.attr)
    inner = sum(map(_most_work, value.blocks))
    if value.op == "loop":
        turns = None if is_over_own_list(value) else most_turns(value)
        is_over_data = any(arg.type is Type.TABLE for each in value.blocks[1].walk() for arg in each.args)
        inner *= _FEW_TURNS if turns is None or (math.isinf(turns) and not is_over_data) else max(turns, 1)
    return OPS[value.op].cost * value.type.size + inner


@functools.lru_cache(1024)
def _function_work(function: Function) -> float:
    return _most_work(function.body)


class _Watcher(Rewriter):
    def __init__(self, checks: set[Value]) -> None:
        super().__init__()
        self._checks = checks

    def rewrite(self, value: Value) -> Value | None:
        if value in self._checks:
            signals, turn = self(value.args[:2])
            return ir.stopped(signals, turn, 1)
        return super().rewrite(value)
