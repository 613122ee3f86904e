"""How many vector registers hold one value on the CPU, and how much work an element is.

More registers hide the latency of a chain of dependent operations, until values no longer fit and spill.
"""

import functools
from collections.abc import Collection, Sequence

from vopgen.ir import Block, Function, Routine, Value
from vopgen.ir.builder import is_ordered
from vopgen.ir.control import cost
from vopgen.ir.ops import OPS
from vopgen.passes.runs import Runs, in_runs
from vopgen.passes.stages import consecutive_values, functions_used, varying_values
from vopgen.passes.wide_loops import can_widen

LARGE = 4000  # instructions, above which a second register gains too little for its compile time
CROWDED = 48  # live words, likewise
MIDDLING = range(60, 700)  # instructions: a processor overlaps fewer by itself, and more take long to compile
FEW = 25  # live words, up to which the spills of four registers cost less than they gain
FEW_READS = 1  # gathers, each of which is much code for each register
TIGHT_LOOP = 60  # instructions in a loop that is bound by latency
ROOMY = 10  # live words in such a loop, of which four registers each still fit
MOST_LEFT_IN_RUNS = 0.7  # of an element's work
TURNS = 16  # a guess at how often a loop runs


def for_one(routines: Sequence[Routine]) -> tuple[int, str]:
    """As `registers`, for a kernel of one element."""
    loops = [value for each in routines if each.prepare for value in each.prepare.walk() if value.op == "loop"]
    is_light = not any(value.op == "loop" or is_ordered(value) for each in routines for value in each.body.walk())
    if loops and is_light and routines[0].body.bits == 32 and all(map(can_widen, loops)):
        return 2, "it runs once, and its loops take a turn in each lane"
    return 0, "it runs once, so it is scalar"


def registers(bodies: Sequence[Block], runs: Sequence[Runs]) -> tuple[int, str]:
    """The number, and why."""
    if runs and not any(value.op == "loop" for body in bodies for value in body.walk()):
        return 1, "it goes row by row, and fewer lanes are then idle"
    if any(body.bits == 64 for body in bodies):
        return 1, "its numbers have 64 bits, and so fill two already"
    if (work := sum(map(cost, bodies))) >= LARGE:
        return 1, f"it is long, at about {work:,} instructions"
    if (live := max(map(pressure, bodies), default=0)) > CROWDED:
        return 1, f"{live} words are live at once"
    values = [value for body in bodies for value in body.values]
    blocks = [*bodies, *(function.body for function in functions_used(bodies))]
    reads = sum(value.op.startswith("gather") for block in blocks for value in block.walk())
    if work in MIDDLING and live <= FEW and reads <= FEW_READS and not any(map(is_ordered, values)):
        return 2 if runs else 4, f"it has chains of work to overlap, and only {live} words are live at once"
    loops = [value for body in bodies for value in body.walk() if value.op == "loop"]
    tight = [loop for loop in loops if sum(map(cost, loop.blocks)) <= TIGHT_LOOP and pressure(loop.blocks[1]) <= ROOMY]
    if loops and tight == loops and work < LARGE // 8 and not any(map(is_ordered, loops)):
        return 2 if runs else 4, "its loops are short chains with few live values"
    return 2, f"the words live at once, {live}, leave room"


def worthwhile_runs(bodies: Sequence[Block]) -> list[Runs]:
    """How to go run by run, if that saves enough to pay for the lanes that are idle at each run's ends."""
    runs = in_runs(bodies) if all(body.bits == 32 for body in bodies) and sum(map(cost, bodies)) < LARGE else []
    left = sum(work(each.body, _plain_reads(each.body)) for each in runs)
    return runs if left <= MOST_LEFT_IN_RUNS * sum(map(work, bodies)) else []


def _plain_reads(block: Block) -> set[Value]:
    varying = varying_values([block])
    scattered = varying - consecutive_values(block, varying)
    return {value for value in block.walk() if value.op == "gather" and value.args[1] not in scattered}


def pressure(block: Block) -> int:
    """The most words that are live at once, constants apart."""
    live = {value for value in block.results if not value.is_constant}
    most = words = sum(value.type.size for value in live)
    for value in reversed(block.values):
        if value in live:
            live.remove(value)
            words -= value.type.size
        inner = [_function_pressure(value.attr)] if value.op == "call" else map(pressure, value.blocks)
        most = max(most, words + max(inner, default=0))
        for used in set(value.args) - live:
            if not used.is_constant and used.op not in ("uniform", "table"):
                live.add(used)
                words += used.type.size
    return max(most, words)


@functools.lru_cache(1024)
def _function_pressure(function: Function) -> int:
    return pressure(function.body)


def work(block: Block, cheap: Collection[Value] = ()) -> int:
    """As `cost`, with each loop run a few times."""
    return sum(2 * value.type.size if value in cheap else _work_of(value, cheap) for value in block.values)


def _work_of(value: Value, cheap: Collection[Value]) -> int:
    if value.op == "call":
        return _function_work(value.attr)
    inner = sum(work(block, cheap) for block in value.blocks)
    return OPS[value.op].cost * value.type.size + inner * (TURNS if value.op == "loop" else 1)


@functools.lru_cache(1024)
def _function_work(function: Function) -> int:
    return work(function.body)
