"""Neighbours lie anywhere in memory. A packed copy of their vectors gives each in one access, where rows take three."""

from dataclasses import replace

from vopgen.ir import Routine, Slot, Value
from vopgen.ir.memory import gather_packed, table
from vopgen.ir.rewrite import Rewriter
from vopgen.passes.dead_code import prune
from vopgen.passes.stages import varying_values
from vopgen.types import Owner, Type


def pack_neighbours(routine: Routine) -> Routine:
    """For what loops read of the points that the routine lists."""
    values = list(routine.body.walk())
    listed = {(value.args[0].attr.key[0], Owner.POINT) for value in values if value.op == "nearest_points"}
    if not listed:
        return routine
    varying = varying_values([routine.body])
    reads = {
        value
        for loop in values
        if loop.op == "loop"
        for value in loop.blocks[1].walk()
        if value.op == "gather" and value.type is Type.VECTOR and value in varying
        if value.args[0].attr.kind == "attribute" and value.args[0].attr.key[:2] in listed
    }
    return replace(routine, body=prune(_Packer(reads).block(routine.body))) if reads else routine


class _Packer(Rewriter):
    def __init__(self, reads: set[Value]) -> None:
        super().__init__()
        self._reads = reads

    def rewrite(self, value: Value) -> Value | None:
        if value not in self._reads:
            return super().rewrite(value)
        return gather_packed(table(Slot("packed", value.args[0].attr.key)), *self(value.args[1:]))
