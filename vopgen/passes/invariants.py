"""Move out of a loop the reads and calls that every turn repeats, which compilers leave for their branches."""

from dataclasses import replace

from vopgen.ir import Block, Routine, Value, emit
from vopgen.ir.builder import resume
from vopgen.ir.rewrite import Rewriter
from vopgen.passes.flatten import can_run_anyway

_WORTH_MOVING = ("call", "gather", "fetch")


def move_invariants(routine: Routine) -> Routine:
    has_loops = any(value.op == "loop" for value in routine.body.walk())
    return replace(routine, body=_Mover().block(routine.body)) if has_loops else routine


def _invariants(body: Block) -> set[Value]:
    changing, still = set(body.parameters), []
    for value in body.values:
        if not value.blocks and changing.isdisjoint(value.args) and can_run_anyway(value):
            still.append(value)
        else:
            changing.add(value)
    needed: set[Value] = set()
    for value in reversed(still):
        if value in needed or value.op in _WORTH_MOVING or value.op == "result":
            needed |= {value, *value.args}
    return needed


class _Mover(Rewriter):
    def rewrite(self, value: Value) -> Value | None:
        if value.op != "loop":
            return super().rewrite(value)
        test, body = (self.block(block, nested=True) for block in value.blocks)
        moved = _invariants(body)
        resume(replace(body, values=tuple(each for each in body.values if each in moved)))
        body = replace(body, values=tuple(each for each in body.values if each not in moved))
        return emit("loop", value.type, self(value.args), value.attr, [test, body])
