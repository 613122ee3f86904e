"""Neighbours lie anywhere in memory. An interleaved copy of their vectors gives each in one access, and not three."""

from collections.abc import Iterable, Mapping

from vopgen.context.inputs import Input, interleaved
from vopgen.ir import Block, Value
from vopgen.ir.memory import gather_interleaved
from vopgen.ir.rewrite import Rewriter
from vopgen.passes.stages import varying_values
from vopgen.program import Column
from vopgen.types import Owner, Type


def with_interleaved_reads(
    block: Block, inputs: Iterable[Input], results: Iterable[Value]
) -> tuple[Block, list[Value]]:
    """For what loops read of the points that the block lists. It also returns what stands for some values now."""
    values = list(block.walk())
    searched = {value.args[0].attr.operands[0] for value in values if value.op == "nearest_points"}
    if not searched:
        return block, list(results)
    held = [each.traced.columns.items() for each in inputs]
    clouds = [[c.at(32) for (owner, _), c in each if owner is Owner.POINT and c.type is Type.VECTOR] for each in held]
    columns = {
        column.slot: column for cloud in clouds if searched & {each.register for each in cloud} for column in cloud
    }
    varying = varying_values([block])
    reads = {
        value: columns[value.args[0].attr]
        for loop in values
        if loop.op == "loop"
        for value in loop.blocks[1].walk()
        if value.op == "gather" and value.type is Type.VECTOR and value in varying and value.args[0].attr in columns
    }
    rewriter = _Interleaving(reads)
    return rewriter.block(block), rewriter(results)


class _Interleaving(Rewriter):
    def __init__(self, reads: Mapping[Value, Column]) -> None:
        super().__init__()
        self._reads = reads

    def rewrite(self, value: Value) -> Value | None:
        if value not in self._reads:
            return super().rewrite(value)
        return gather_interleaved(interleaved(self._reads[value]).table, *self(value.args[1:]))
