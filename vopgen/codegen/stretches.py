"""Short loops that count through many elements, as those over all pairs of points do.

Such a loop goes a stretch at a time, from one look for Ctrl-C to the next. The first try at a stretch has no tests in
its turns, so a compiler can overlap them. `Hasty`, in templates/prelude/values.h, says whether it must be done again.
"""

from typing import NamedTuple

from vopgen.ir import Value
from vopgen.ir.control import cost
from vopgen.library.arithmetic import is_guarded_quotient
from vopgen.passes.counters import bounded_counters
from vopgen.passes.flatten import can_run_anyway
from vopgen.types import Type

TIGHT_TURN, LONGEST_TURN = 100, 200  # instructions; beyond the second there is work enough to overlap within a turn


class Stretch(NamedTuple):
    counter: Value
    limit: Value
    look: Value
    turns: int
    reads: list[Value]  # the gathers at the counter
    together: int  # turns that are unrolled


def stretch_of(loop: Value) -> Stretch | None:
    """If a loop reads at its counter, has no effects, and ends only at a limit or for Ctrl-C."""
    test, body = loop.blocks
    work = [each for each in test.values if each.op not in ("table", "uniform")]
    if sorted(each.op for each in work) != ["and", "less", "not", "stopped"]:
        return None
    if cost(body) > LONGEST_TURN or not all(map(can_run_anyway, body.values)):
        return None
    look = next(each for each in work if each.op == "stopped")
    for counter, limit in bounded_counters(loop):
        gathers = [each for each in body.walk() if each.op == "gather" and each.args[0].op == "table"]
        reads = [each for each in gathers if each.args[1] is counter]
        if reads and look.args[2].literal and limit not in test.parameters:
            return Stretch(counter, limit, look, look.args[2].literal + 1, reads, 16 if cost(body) <= TIGHT_TURN else 4)
    return None


def hasty_spelling(value: Value) -> str | None:
    if value.op == "divide" and value.args[1].type is Type.FLOAT:
        return "divide({0}, {1})"
    if value.op == "sqrt":
        return (
            "clamped_root({0}, {1})"
            if value.args[0].op == "max" and value.args[0].args[1].literal == 0
            else "root({0})"
        )
    return "guarded({0}, {2})" if is_guarded_quotient(value) else None


def is_opened(call: Value) -> bool:
    """Whether a function is written out in the first try, since it divides or takes roots."""
    body = call.attr.body
    if len(body.results) != 1 or any(each.blocks for each in body.values):
        return False
    if any(each.type is Type.TABLE for each in body.parameters):
        return False
    return any(hasty_spelling(each) or (each.op == "call" and is_opened(each)) for each in body.values)
