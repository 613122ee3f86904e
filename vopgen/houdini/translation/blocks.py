"""Control flow. The graph has Houdini's flat blocks only, so the old If, For and While subnets become those."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING

from vopgen.errors import Error
from vopgen.houdini.description import Node
from vopgen.houdini.translation.vop_parms import held_by

if TYPE_CHECKING:
    from vopgen.houdini.translation.vops import Flattening, Link

CONTROL_SUBNETS = ("if", "for", "while")

_OWN_PORTS = {"block_begin": 0, "block_end": 0, "block_begin_for": 2, "block_begin_foreach": 3}  # the others have 1
_VEX_TYPES = {"vector2": "float2", "vector4": "float4", "matrix2": "floatm2", "matrix3": "float9", "matrix": "float16"}
_COUNTER_PARMS = ("initial", "end", "step")
_COMPARISONS = ("lt", "lte", "gt", "gte", "eq", "neq")


class BlockTranslation:
    """An old subnet `x` becomes the nodes `x:begin` and `x`, and carries only the values that change in it."""

    def __init__(self, flat: Flattening) -> None:
        self.flat = flat
        self._renamed: dict[str, str] = {}

    def around(self, node: Node) -> str | None:
        """The begin node of the nearest old subnet that holds a node."""
        while node.parent != self.flat.network.container.path:
            node = self.flat.parent(node)
            if node.type in CONTROL_SUBNETS:
                return self._begin(node)
        return None

    def inside(self, subnet: Node, index: int) -> Link | str | None:
        """A subnet's input, as the nodes in it see it."""
        if subnet.type != "if" and self._changes(subnet, index):
            self._carry(subnet, index)
            return f"{self._begin(subnet)}.{self._variable(subnet, index)}_out"
        return self._before(subnet, index)

    def after(self, subnet: Node, index: int) -> Link | str | None:
        if not self._changes(subnet, index):
            return self._before(subnet, index)
        self._carry(subnet, index)
        return f"{self.flat.name(subnet)}.{self._variable(subnet, index)}_out"

    def _before(self, subnet: Node, index: int) -> Link | str | None:
        if subnet.type != "for" or index > 2 or (index < len(subnet.inputs) and subnet.inputs[index].wire):
            return subnet, index
        name = f"{self.flat.name(subnet)}:{_COUNTER_PARMS[index]}"
        if name not in self.flat.nodes:
            kind = "int" if self.flat.job.read(subnet).text("signature") == "i" else "float"
            parm = f"{_COUNTER_PARMS[index]}_{kind[0]}"
            if parm not in subnet.parms:
                raise Error(f"{subnet.path} has no parm {parm}")
            value = held_by(self.flat.network, subnet, parm)
            self.flat.add(name, subnet, "constant", parms={"consttype": kind, f"{kind}def": value})
        return f"{name}.Value"

    def _changes(self, subnet: Node, index: int) -> bool:
        inputs = self.flat.suboutput(subnet).inputs
        return (subnet.type == "for" and index == 0) or (0 <= index < len(inputs) and inputs[index].wire is not None)

    def _variable(self, subnet: Node, index: int) -> str:
        inputs = self.flat.suboutput(subnet).inputs
        name = inputs[index].name if index < len(inputs) else "i"
        return name if name.startswith("_") else f"_{name}"

    def _first(self, subnet: Node, index: int) -> str | None:
        link = self._before(subnet, index)
        return self.flat.wire(*link) if isinstance(link, tuple) else link

    def _next(self, subnet: Node, index: int) -> str | None:
        if subnet.type == "for" and index == 0:
            return f"{self.flat.name(subnet)}:next.sum"
        return self.flat.wire(self.flat.suboutput(subnet), index)

    def _carry(self, subnet: Node, index: int) -> None:
        begin, port = self._begin(subnet), f"{self._variable(subnet, index)}_in"

        def work() -> None:
            for name, wire in (
                (begin, self._first(subnet, index)),
                (self.flat.name(subnet), self._next(subnet, index)),
            ):
                if wire and name in self.flat.nodes:
                    self.flat.nodes[name]["inputs"][port] = wire

        self.flat.later((subnet.path, index), subnet, work)

    def _begin(self, subnet: Node) -> str:
        self.flat.later(subnet.path, subnet, lambda: self._add_pair(subnet))
        return f"{self.flat.name(subnet)}:begin"

    def _add_pair(self, subnet: Node) -> None:
        flat, name, read = self.flat, self.flat.name(subnet), self.flat.job.read(subnet)
        inner = flat.suboutput(subnet)
        begin = flat.add(f"{name}:begin", subnet, "block_begin_if")
        end = flat.add(name, subnet, "block_end" if subnet.type == "if" else "block_end_while")
        tested = [begin] if subnet.type == "if" else [begin, end]
        if subnet.type == "for":
            self._carry(subnet, 0)
            flat.add(
                f"{name}:next", inner, "add", inputs={"input1": flat.wire(inner, 0), "input2": flat.wire(inner, 2)}
            )
            for test, place, value in (("enter", subnet, self._first), ("again", inner, self._next)):
                inputs = {"input1": value(subnet, 0), "input2": value(subnet, 1)}
                parms = {"cmp": read.choice("cmp", _COMPARISONS, "lt")}
                flat.add(f"{name}:{test}", place, "compare", inputs=inputs, parms=parms)
            conditions: list[str | None] = [f"{name}:enter.bool", f"{name}:again.bool"]
        else:
            conditions = [self._first(subnet, 0), self._next(subnet, 0) if subnet.type == "while" else None]
        for node, condition in zip(tested, conditions):  # noqa: B905
            if not condition:
                raise Error("its condition has no wire")
            node["inputs"]["condition_in"] = condition
            if read.text("condition", "true") == "false":
                node["parms"]["condition"] = "false"
        end["parms"]["blockpath"] = f"{name}:begin"

    def add_flat(self, node: Node) -> None:
        """A Block Begin or a Block End. The end takes its begin's names for the values that they pair."""
        flat, read = self.flat, self.flat.job.read(node)
        path = node.resolve(read.text("blockpath"))
        partner = flat.job.scene.node(path) if posixpath.dirname(path) == node.parent else None
        is_begin = node.type.startswith("block_begin")
        if not partner or not partner.type.startswith("block_end" if is_begin else "block_begin"):
            raise Error(f"parm blockpath: {read.text('blockpath')!r} is not the other end of a block")
        flat.include(partner)
        entry = flat.add(flat.name(node), node, node.type)
        own = _OWN_PORTS.get(node.type, 1)
        begun = partner.inputs[_OWN_PORTS.get(partner.type, 1) :]
        for index, (port, _) in enumerate(node.inputs):
            number = index - own + 1
            if not is_begin and 0 < number <= len(begun) and not read.text(f"outputname{number}"):
                paired = begun[number - 1].name
                self._renamed[f"{flat.name(node)}.{port[:-2]}out"] = f"{flat.name(node)}.{paired[:-2]}out"
                port = paired
            kind = read.text(f"outputtype{number}", "bywire")
            if wire := flat.wire(node, index):
                entry["inputs"][port] = wire
            elif is_begin and kind != "bywire":
                entry["inputs"][port] = flat.zero(f"{flat.name(node)}:{port}", node, _VEX_TYPES.get(kind, kind))
            elif number <= 0 and (parm := next((p for p in (port, port[:-3]) if p in node.parms), None)):
                entry["parms"][port] = held_by(flat.network, node, parm)
        if not is_begin:
            entry["parms"]["blockpath"] = flat.name(partner)

    def finish(self) -> None:
        for node in self.flat.nodes.values():
            node["inputs"] = {port: self._renamed.get(wire, wire) for port, wire in node["inputs"].items()}
