"""A short loop that is sure to end need not look for Ctrl-C, and the compiler can then unroll it."""

from collections.abc import Iterator
from dataclasses import replace

from vopgen.ir import Routine, Value, lift
from vopgen.ir.rewrite import Rewriter
from vopgen.passes.dead_code import prune
from vopgen.types import Type

MOST_TURNS = 4096


def trust_counted_loops(routine: Routine) -> Routine:
    loops = [value for value in routine.body.walk() if value.op == "loop" and _is_short(value)]
    checks = {value for loop in loops for value in loop.blocks[0].values if value.op == "stopped"}
    return replace(routine, body=prune(_Truster(checks).block(routine.body))) if checks else routine


def _is_short(loop: Value) -> bool:
    """Whether it has no loop inside, and goes on only while a counter is below a constant."""
    test, body = loop.blocks
    if any(value.op == "loop" for block in loop.blocks for value in block.walk()):
        return False
    for condition in _conjuncts(test.results[0]):
        if condition.op in ("less", "less_equal") and condition.args[0] in test.parameters:
            counter, limit = condition.args
            at = test.parameters.index(counter)
            start, following = loop.args[at], body.results[at]
            if counter.type is Type.INT and following.op == "add" and following.args[0] is counter:
                numbers = start.literal, limit.literal, following.args[1].literal
                if None not in numbers and numbers[2] > 0 and max(map(abs, numbers)) < 2**30:
                    return bool(numbers[1] - numbers[0] <= MOST_TURNS * numbers[2])
    return False


def _conjuncts(condition: Value) -> Iterator[Value]:
    waiting = [condition]
    while waiting:
        value = waiting.pop()
        if value.op == "and":
            waiting += value.args
        else:
            yield value


class _Truster(Rewriter):
    def __init__(self, checks: set[Value]) -> None:
        super().__init__()
        self._checks = checks

    def rewrite(self, value: Value) -> Value | None:
        return lift(False) if value in self._checks else super().rewrite(value)
