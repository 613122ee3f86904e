"""Write out the turns of a short loop, or of a nest of them, if much then folds, merges or can be hoisted."""

import math
from collections.abc import Collection
from dataclasses import replace

from vopgen.ir import Block, Routine, Value, trace
from vopgen.ir.builder import is_ordered
from vopgen.ir.control import cost
from vopgen.ir.rewrite import Rewriter
from vopgen.passes.counters import start_of, step_of
from vopgen.passes.dead_code import prune
from vopgen.passes.hoist import shared_values

MOST_TURNS = 32  # of a whole nest
MOST_VALUES = 4000  # that are tried
MOST_COST = 3000  # instructions, that it may come to
MOST_LEFT = 0.8  # of an element's work


def unroll_short_loops(routine: Routine) -> Routine:
    loops = [value for value in routine.body.walk() if value.op == "loop" and _all_turns(value) <= MOST_TURNS]
    shared = shared_values(routine.body) if loops else {}
    chosen = {each for loop in loops if loop not in shared and _pays(loop, shared) for each in _nest(loop)}
    if not (chosen or any(value.op == "branch" and value.attr for value in routine.body.walk())):
        return routine
    return replace(routine, body=prune(_Unroller(chosen).block(routine.body)))


def _nest(loop: Value) -> list[Value]:
    return [loop, *(value for value in loop.blocks[1].walk() if value.op == "loop")]


def _turns(loop: Value) -> float:
    """Infinite unless they are known, and nothing else ends the loop."""
    condition = loop.blocks[0].results[0]
    if condition.op not in ("less", "less_equal") or (step := step_of(loop, condition.args[0]) or 0) <= 0:
        return math.inf
    start, limit = start_of(loop, condition.args[0]), condition.args[1].literal
    if start is None or limit is None or limit + step >= 2**31 or is_ordered(loop):
        return math.inf
    return len(range(start, limit + (condition.op == "less_equal"), step)) or math.inf


def _all_turns(loop: Value) -> float:
    return math.prod(map(_turns, _nest(loop)))


def _work(block: Block, shared: Collection[Value]) -> float:
    """An element's own instructions, with each loop's turns counted."""
    own = [value for value in block.values if value not in shared]
    inner = ((_turns(v) if v.op == "loop" else 1) * _work(each, shared) for v in own for each in v.blocks)
    return cost(Block((), tuple(value for value in own if not value.blocks), ())) + sum(inner)


def _pays(loop: Value, shared: Collection[Value]) -> bool:
    if _all_turns(loop) * sum(1 for _ in loop.blocks[1].walk()) > MOST_VALUES:
        return False
    trial = prune(trace(lambda: _Unroller(_nest(loop)).turns(loop)))
    left = _work(trial, shared_values(trial, list(shared)))
    return left <= min(MOST_COST, MOST_LEFT * _turns(loop) * (_work(loop.blocks[1], shared) - 1))


class _Unroller(Rewriter):
    def __init__(self, loops: Collection[Value]) -> None:
        super().__init__()
        self._loops = loops

    def turns(self, loop: Value) -> list[Value]:
        carried = self(loop.args)
        for _ in range(int(_turns(loop))):
            carried = self.opened(loop.blocks[1], carried)
        return carried

    def rewrite(self, value: Value) -> Value | None:
        if value in self._loops:
            return self.dissolved(value, self.turns(value))
        if value.op == "branch" and ((condition := self(value.args)[0]).is_constant or value.attr):
            return self.dissolved(value, self.opened(value.blocks[not condition.literal], ()))
        self.ends.pop(value, None)  # of another turn
        return super().rewrite(value)
