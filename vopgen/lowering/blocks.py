"""Blocks of nodes to the IR's branches and loops."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from vopgen import ir
from vopgen.context import Context, Written
from vopgen.errors import Error, Problems, located
from vopgen.graph.model import Node, Wire
from vopgen.graph.nesting import NodeBlock
from vopgen.ir import Value
from vopgen.library import arrays, scratch
from vopgen.library.arrays import Array
from vopgen.library.signals import stoppable_loop
from vopgen.lowering.carrying import Carried, Flat, kind, like
from vopgen.nodes import node_type
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import Wired


class _Abandoned(Exception):
    """A mistake inside the block has been reported already."""


class _Learnt(Exception):
    """The block carries more than was known, so it must be built again."""


@dataclass
class BlockLowering:
    """`lower_node(node, is_in_block)` puts a node's wired outputs in `values`, or its mistakes in `problems`."""

    context: Context
    values: dict[Wire, Wired]
    wanted: Mapping[str, Mapping[str, None]]
    problems: Problems
    lower_node: Callable[[Node, bool], None]
    # By begin node: what only building the inside shows, which is its writes and its unwired values, as zeros.
    _learnt: dict[str, Carried] = field(default_factory=dict)

    def lower(self, items: Sequence[Node | NodeBlock], *, is_in_block: bool = False) -> None:
        for item in items:
            if isinstance(item, Node):
                self.lower_node(item, is_in_block)
                continue
            with self.problems.at(), suppress(_Abandoned), ir.origin(item.begin.name):
                outer = self.context.stores
                while not self._attempt(item, outer):
                    pass

    def _attempt(self, block: NodeBlock, outer: dict[Written, Value]) -> bool:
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
        return {port: value() if callable(value) else value for port, value in outputs.items()}

    def _start(self, block: NodeBlock, outer: dict[Written, Value]) -> Carried:
        start = self._ports(block.begin)
        learnt = self._learnt.setdefault(block.begin.name, {})
        ports = [*self.wanted[block.begin.name], *(f"{port[:-3]}_out" for port in block.end.inputs)]
        for port in ports:
            start.setdefault(port, learnt.get(port, ir.lift(0.0)))
        for slot, zero in learnt.items():
            if isinstance(slot, Written) and isinstance(zero, Value):
                self.context.stores = {slot: zero}
                start[slot] = outer[slot] if slot in outer else self.context.unchanged(slot)
        if "condition_in" not in block.begin.inputs and block.begin.type != "block_begin_if":
            start["condition_out"] = ir.lift(int(block.end.type != "block_end_breakif"))
        return start

    def _publish(self, node: Node, carried: Carried, outer: dict[Written, Value]) -> None:
        self.context.stores = outer | {
            k: v for k, v in carried.items() if isinstance(k, Written) and isinstance(v, Value)
        }
        for port in self.wanted[node.name]:
            if port not in carried:
                self.problems.add(f"node {node.name!r}: has no output {port!r}, since no '{port[:-3]}in' is wired")
                continue
            value = self.values[Wire(node.name, port)] = carried[port]
            if isinstance(value, Value):
                value.named(port.removesuffix("_out"))

    def _pass(self, block: NodeBlock, before: Carried, outer: dict[Written, Value]) -> Carried:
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
            key: _zero(value)
            for key, value in after.items()
            if key not in learnt
            and (
                isinstance(key, Written)
                or (f"{key[:-3]}in" not in block.begin.inputs and kind(value) != kind(before[key]))
            )
        }
        if new:
            learnt |= new
            raise _Learnt
        ended = dict(before)
        for key, value in after.items():
            with located(f"node {block.end.name!r}: the value {str(key).removesuffix('_out')!r}"):
                ended[key] = like(value, before[key])
        return ended

    def _build(self, block: NodeBlock, start: Carried, outer: dict[Written, Value]) -> Carried:
        flat = Flat(start, [f"{port[:-3]}_out" for port in block.end.inputs])
        counts = block.begin.type in ("block_begin_for", "block_begin_foreach")
        enters = ir.ne(_one(start, "condition"), 0) if block.begin.type == "block_begin_if" else ir.lift(True)
        if block.end.type == "block_end" and not counts:

            def inside() -> list[Value]:
                return flat.following(flat.first, self._pass(block, flat.named(flat.first), outer))

            return flat.named(ir.branch(enters, inside, lambda: flat.first))

        def goes_on(going: Value, _: Value, *values: Value) -> Value:
            now = flat.named(values)
            limits = now if "length_in" in block.end.inputs else start  # a constant lets a short loop go unwatched
            return going & (_one(now, "index") < _one(limits, "length")) if counts else going

        def body(_: Value, turn: Value, *values: Value) -> list[Value]:
            top, allocations = scratch.mark(), scratch.allocations()
            now = flat.named(values)
            if block.begin.type == "block_begin_foreach" and isinstance(items := now["array_out"], Array):
                now["element_out"] = arrays.get(items, _one(now, "index"))
            with self.context.draws.in_turn(turn):
                now = self._pass(block, now, outer)
            if counts:
                now["index_out"] = _one(now, "index") + 1
            following = flat.following(values, now)
            if scratch.allocations() > allocations:
                scratch.release(top, list(flat.stored(following).values()))
            if block.end.type == "block_end":
                return [ir.lift(True), turn + 1, *following]
            holds = ir.ne(_one(now, "condition"), 0)
            return [~holds if block.end.type == "block_end_breakif" else holds, turn + 1, *following]

        loop = partial(stoppable_loop, innermost=all(isinstance(n, Node) for n in block.body))
        return flat.named(loop([enters, 0, *flat.first], goes_on, body)[2:])


def _one(carried: Carried, name: str) -> Value:
    value = carried[f"{name}_out"]
    if isinstance(value, Array):
        raise Error(f"the block's {name} cannot be an array")
    return value


def _zero(value: Wired) -> Wired:
    return arrays.literal(value.type, []) if isinstance(value, Array) else ir.zero(value.type)
