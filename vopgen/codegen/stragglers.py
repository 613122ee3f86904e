"""Which loops and branches may put off their stragglers, so that few elements do not keep many lanes waiting.

An element that is put off stores nothing, and runs again from the start in a group of other stragglers. So the kernel
must have no other effects. templates/prelude/patience.h decides when.
"""

import math
from typing import NamedTuple

from vopgen.codegen import lanes
from vopgen.codegen.layout import Layout
from vopgen.ir import Value
from vopgen.ir.builder import writes
from vopgen.ir.control import cost
from vopgen.passes.counters import listed_by
from vopgen.passes.long_work import most_turns

SCATTERED_WORD = 160  # instructions, roughly, to move a word of an element that has left its place
FEWEST_TURNS = 4
HEAVY_SIDE = 600  # instructions
TINY_LOOP = 14  # instructions, below which counting the turns costs more than it saves


class Impatient(NamedTuple):
    first_look: int = 0  # turns of a loop, a multiple of FEWEST_TURNS
    is_tight: bool = False  # so that counting the turns would show, unless it is unrolled
    side: int = 0  # of a branch
    few: int = 0  # the most lanes out of 64 that take that side and are better put off


def impatient_places(layout: Layout, varying: set[Value]) -> dict[Value, Impatient]:
    """Outermost loops whose length differs by element, and outermost branches with much work on one side."""
    signature = layout.signature
    values = [value for routine in layout.routines for value in routine.body.values]
    if (
        not signature.registers
        or any(map(writes, values))
        or signature.order
        or signature.searches
        or signature.scratch_tops
    ):
        return {}
    words = sum(field.type.size * (field.loaded + bool(field.changed)) for field in signature.columns)
    found = {}
    for loop in (value for value in values if value.op == "loop" and value.blocks[0].results[0] in varying):
        if (turn := sum(map(lanes.work, loop.blocks))) < TINY_LOOP or listed_by(
            loop
        ) is not None:  # lists are short, and much alike
            continue
        again = signature.work - lanes.TURNS * turn + SCATTERED_WORD * words
        # At most half the lanes run again, after twice this many turns, so that this is no more than those cost.
        looks = again // (4 * turn * FEWEST_TURNS) + 1
        if (most_turns(loop) or math.inf) < 4 * looks * FEWEST_TURNS:  # they would start again when almost done
            continue
        found[loop] = Impatient(looks * FEWEST_TURNS, sum(map(cost, loop.blocks)) <= lanes.TIGHT_LOOP)
    for branch in (value for value in values if value.op == "branch" and value.args[0] in varying):
        work, side = max((lanes.work(block), side) for side, block in enumerate(branch.blocks))
        if work >= HEAVY_SIDE:
            found[branch] = Impatient(side=side, few=32 * work // (signature.work + SCATTERED_WORD * words // 4))
    return found
