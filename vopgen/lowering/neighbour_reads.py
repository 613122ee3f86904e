"""Neighbours lie anywhere in memory. An interleaved copy of their vectors gives each in one access, and not three."""

from collections.abc import Collection, Iterable, Mapping

from vopgen.context.inputs import Input, interleaved
from vopgen.ir import Block, Value, table
from vopgen.ir.memory import gather_either, gather_interleaved
from vopgen.ir.ops import OPS
from vopgen.ir.rewrite import Rewriter
from vopgen.ir.slots import Interleaved
from vopgen.passes.stages import varying_values
from vopgen.program import Column
from vopgen.types import Owner, Type


def with_interleaved_reads(
    block: Block, inputs: Iterable[Input], results: Iterable[Value]
) -> tuple[Block, list[Value]]:
    """It also returns what stands for some values now.

    What loops read of the points that the block lists always comes from a copy. Other points that lie anywhere, since
    an attribute or a search picks them, come from one if there is one.
    """
    values = list(block.walk())
    reads = [value for value in values if value.op == "gather" and value.type is Type.VECTOR]
    if not reads:
        return block, list(results)
    held = [each.traced.columns.items() for each in inputs]
    clouds = [[c for (owner, _), c in each if owner is Owner.POINT and c.type is Type.VECTOR] for each in held]
    searched = {value.args[0].attr.operands[0] for value in values if value.op == "nearest_points"}
    narrow = [[column.at(32) for column in cloud] for cloud in clouds if searched]
    listed = {each.slot: each for cloud in narrow if searched & {each.register for each in cloud} for each in cloud}
    looped = {value for loop in values if loop.op == "loop" and listed for value in loop.blocks[1].walk()}
    varying, picked = varying_values([block]), _picked(values)
    always = {v: listed[v.args[0].attr] for v in reads if v in looped and v in varying and v.args[0].attr in listed}
    slots = {column.slot for cloud in clouds for column in cloud if column.slot.bits == 32}
    perhaps = {value for value in reads if value.args[0].attr in slots and value.args[1] in picked and value in varying}
    if not (always or perhaps):
        return block, list(results)
    rewriter = _Interleaving(always, perhaps)
    return rewriter.block(block), rewriter(results)


def _picked(values: Iterable[Value]) -> set[Value]:
    """Those that are worked out from the element's attributes or from a search, which a loop may be."""
    found = set[Value]()
    for value in values:
        given = [each for block in value.args[0].blocks for each in block.results] if value.op == "result" else []
        if value.op in ("load", "loop") or OPS[value.op].searches or not found.isdisjoint([*value.args, *given]):
            found.add(value)
    return found


class _Interleaving(Rewriter):
    def __init__(self, always: Mapping[Value, Column], perhaps: Collection[Value]) -> None:
        super().__init__()
        self._always, self._perhaps = always, perhaps

    def rewrite(self, value: Value) -> Value | None:
        if value in self._always:
            return gather_interleaved(interleaved(self._always[value]).table, *self(value.args[1:]))
        if value in self._perhaps:
            rows, at = self(value.args)
            return gather_either(rows, at, table(Interleaved(rows.attr.operands)))
        return super().rewrite(value)
