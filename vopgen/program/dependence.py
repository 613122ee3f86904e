"""Which inputs each result of a kernel depends on. One that depends on nothing that changes keeps its old column."""

import functools
import operator
from collections.abc import Sequence

from vopgen.ir import Slot, Value
from vopgen.ir.builder import is_ordered
from vopgen.ir.slots import Clock
from vopgen.program.instructions import TIME, Instruction, Map


def registers_behind(maps: Sequence[Instruction]) -> dict[int, set[int]]:
    """For each register that some maps store, the registers from before them that it is made from, and perhaps TIME."""
    behind: dict[int, set[int]] = {}
    for op, inputs, outputs, _ in maps:
        assert isinstance(op, Map)
        masks, registers = _masks(op, len(inputs)), (*inputs, TIME if op.reads_time else inputs[0])
        for store, result, output in zip(op.stores, op.routine.body.results, outputs, strict=False):
            mask = masks.get(result, 0) | 0b11 | 1 << (store.base or 0)
            used = [register for at, register in enumerate(registers) if mask >> at & 1]
            behind[output] = {source for register in used for source in behind.get(register, (register,))}
    return behind


def _masks(op: Map, time: int) -> dict[Value, int]:
    """A bit for each input of the map that a value may depend on, and the bit `time`."""
    masks: dict[Value, int] = {}
    for value in op.routine.body.walk():
        inner = [each for block in value.blocks for each in (*block.values, *block.results)]
        mask = functools.reduce(operator.or_, (masks.get(each, 0) for each in (*value.args, *inner)), 0)
        if value.attr is Clock.TIME or value.attr is Clock.FRAME:
            mask |= 1 << time
        elif isinstance(value.attr, Slot):
            mask |= sum({1 << at for at in value.attr.operands if at is not None})
        masks[value] = -1 if not value.blocks and is_ordered(value) else mask
    return masks
