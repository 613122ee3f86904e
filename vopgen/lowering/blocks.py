"""Blocks of nodes to the IR's branches and loops."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from vopgen import ir
from vopgen.context import Context
from vopgen.errors import Problems, located
from vopgen.graph.model import Node, Wire
from vopgen.graph.nesting import Block
from vopgen.ir import Slot, Value
from vopgen.library.conversion import convert
from vopgen.nodes import node_type
from vopgen.nodes.call import Call
from vopgen.types import Type

Carried = dict[str | Slot, Value]  # by output port, or by the attribute that the block writes


class _Abandoned(Exception):
    """A mistake inside the block has been reported already."""


class _Learnt(Exception):
    """The block carries more than was known, so it must be built again."""


@dataclass
class Blocks:
    """`lower_node(node, is_in_block)` puts a node's wired outputs in `values`, or its mistakes in `problems`."""

    context: Context
    values: dict[Wire, Value]
    wanted: Mapping[str, Mapping[str, None]]
    problems: Problems
    lower_node: Callable[[Node, bool], None]
    # By begin node: what only building the inside shows, which is its writes and the types of its unwired values.
    _learnt: dict[str, dict[str | Slot, Type]] = field(default_factory=dict)

    def lower(self, items: Sequence[Node | Block], *, is_in_block: bool = False) -> None:
        for item in items:
            if isinstance(item, Node):
                self.lower_node(item, is_in_block)
                continue
            with self.problems.at(), suppress(_Abandoned), ir.origin(item.begin.name):
                outer = self.context.stores
                while not self._attempt(item, outer):
                    pass

    def _attempt(self, block: Block, outer: dict[Slot, Value]) -> bool:
        try:
            last = self._build(block, self._start(block, outer), outer)
        except _Learnt:
            return False
        finally:
            self.context.stores = outer
        self._publish(block.end, last, outer)
        return True

    def _ports(self, node: Node) -> Carried:
        if not all(wire in self.values for wire in node.inputs.values()):
            raise _Abandoned
        with located(f"node {node.name!r}"):
            declared = node_type(node.type)
            wires = {port: self.values[wire] for port, wire in node.inputs.items()}
            outputs = declared.lower(Call(declared, node, wires, self.context))
        assert isinstance(outputs, Mapping)
        return {port: value if isinstance(value, Value) else value() for port, value in outputs.items()}

    def _start(self, block: Block, outer: dict[Slot, Value]) -> Carried:
        start = self._ports(block.begin)
        learnt = self._learnt.setdefault(block.begin.name, {})
        ports = [*self.wanted[block.begin.name], *(f"{port[:-3]}_out" for port in block.end.inputs)]
        for port in ports:
            start.setdefault(port, ir.zero(learnt.get(port, Type.FLOAT)))
        for slot, type in learnt.items():
            if isinstance(slot, Slot):
                self.context.stores = {slot: ir.zero(type)}
                start[slot] = outer[slot] if slot in outer else self.context.unchanged(slot)
        if "condition_in" not in block.begin.inputs and block.begin.type != "block_begin_if":
            start["condition_out"] = ir.lift(int(block.end.type != "block_end_breakif"))
        return start

    def _publish(self, node: Node, carried: Carried, outer: dict[Slot, Value]) -> None:
        self.context.stores = outer | {slot: value for slot, value in carried.items() if isinstance(slot, Slot)}
        for port in self.wanted[node.name]:
            if port not in carried:
                self.problems.add(f"node {node.name!r}: has no output {port!r}, since no '{port[:-3]}in' is wired")
                continue
            self.values[Wire(node.name, port)] = carried[port].named(port.removesuffix("_out"))

    def _pass(self, block: Block, before: Carried, outer: dict[Slot, Value]) -> Carried:
        """Once through the inside."""
        self._publish(block.begin, before, outer)
        known, entered = len(self.problems.found), dict(self.context.stores)
        self.lower(block.body, is_in_block=True)
        if len(self.problems.found) > known:
            raise _Abandoned
        after = self._ports(block.end)
        after |= {slot: value for slot, value in self.context.stores.items() if entered.get(slot) is not value}
        learnt = self._learnt[block.begin.name]
        new = {
            key: value.type
            for key, value in after.items()
            if key not in learnt
            and (
                isinstance(key, Slot) or (f"{key[:-3]}in" not in block.begin.inputs and value.type != before[key].type)
            )
        }
        if new:
            learnt |= new
            raise _Learnt
        ended = dict(before)
        for key, value in after.items():
            with located(f"node {block.end.name!r}: the value {str(key).removesuffix('_out')!r}"):
                ended[key] = convert(value, before[key].type)
        return ended

    def _build(self, block: Block, start: Carried, outer: dict[Slot, Value]) -> Carried:
        def named(values: Sequence[Value]) -> Carried:
            return dict(zip(start, values, strict=True))

        counts = block.begin.type == "block_begin_for"
        enters = ir.ne(start["condition_out"], 0) if block.begin.type == "block_begin_if" else ir.lift(True)
        if block.end.type == "block_end" and not counts:
            taken = ir.branch(enters, lambda: [*self._pass(block, start, outer).values()], lambda: [*start.values()])
            return named(taken)

        def goes_on(going: Value, *values: Value) -> Value:
            now = named(values)
            return going & (now["index_out"] < now["length_out"]) if counts else going

        def body(_: Value, *values: Value) -> list[Value]:
            now = self._pass(block, named(values), outer)
            if counts:
                now["index_out"] += 1
            if block.end.type == "block_end":
                return [ir.lift(True), *now.values()]
            holds = ir.ne(now["condition_out"], 0)
            return [~holds if block.end.type == "block_end_breakif" else holds, *now.values()]

        return named(ir.loop([enters, *start.values()], goes_on, body)[1:])
