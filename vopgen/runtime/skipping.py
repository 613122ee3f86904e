"""Which instructions of a program must run again, given what has changed, and which results are worth keeping."""

from collections.abc import Sequence
from typing import NamedTuple

from vopgen.program.instructions import Fill, Instruction, Launch, Resize


class Changes(NamedTuple):
    registers: set[int]  # among the inputs
    time: bool
    everything: bool


class Schedule(NamedTuple):
    instructions: list[int]  # that run, last first
    reused: frozenset[int]  # registers that the last run has left, and that still serve
    unchanged: frozenset[int]  # those to leave for the next


def choose(
    instructions: Sequence[Instruction], outputs: Sequence[int], left: frozenset[int], changes: Changes
) -> Schedule:
    """`left` are the registers that the last run has left."""
    tainted, redone = _spread(instructions, changes)
    valid, wanted, chosen = left - tainted, set(outputs), []
    for at, each in reversed(list(enumerate(instructions))):
        if (each.op.has_effects and at in redone) or (wanted - valid).intersection(each.outputs):
            wanted.update(each.inputs)
            chosen.append(at)
    # What has not changed, but feeds something that has, will be wanted next time too.
    feeding = {number for at in redone for number in instructions[at].inputs}.union(outputs)
    return Schedule(chosen, valid & wanted, frozenset(feeding & wanted - tainted))


def _spread(instructions: Sequence[Instruction], changes: Changes) -> tuple[set[int], set[int]]:
    """The registers that will differ from the last run's, and the instructions that read or make one."""
    tainted, redone, overwritten = set(changes.registers), set(), set[int]()
    for at, (op, inputs, outputs, _) in enumerate(instructions):
        if changes.everything or op.is_visible:
            tainted.update(outputs)
        elif (changes.time and op.reads_time) or not tainted.isdisjoint(inputs):
            have_changed = [*map(tainted.__contains__, inputs), changes.time]  # so that TIME indexes the last
            for place, number in enumerate(outputs):
                if any(have_changed[source] for source in op.needs(place, len(inputs))):
                    tainted.add(number)
        else:
            continue
        redone.add(at)
        overwritten.update(inputs[place] for place in (op.scattered if isinstance(op, Launch) else ()))
    for at, each in enumerate(instructions):  # making these again is quicker than copying what was kept
        if isinstance(each.op, Fill | Resize) and each.outputs[0] in overwritten:
            tainted.update(each.outputs)
            redone.add(at)
    return tainted, redone
