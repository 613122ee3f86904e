"""A graph's own definitions as node types."""

from collections.abc import Mapping

from vopgen.errors import Error, unknown
from vopgen.graph.definitions import ENTRY, EXIT
from vopgen.graph.model import Definition, Port
from vopgen.nodes import node_types
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import ANY, Input, NodeType, Outputs, PortType, Setting


class Vocabulary:
    """The types that a network may use. An own definition hides a built-in one, so new releases break no graph."""

    def __init__(self, definitions: Mapping[str, Definition], inside: Definition | None = None) -> None:
        self.definitions = definitions
        self._ends: dict[str, NodeType] = {}
        if inside:
            ports = {name: _type(port) for name, port in inside.inputs.items() if port.type}
            self._ends[ENTRY] = NodeType(ENTRY, "", _lowered_elsewhere, outputs=ports)
            self._ends[EXIT] = NodeType(EXIT, "", _lowered_elsewhere, _inputs(inside.outputs))

    def get(self, name: str) -> NodeType | None:
        if name in self.definitions:
            return declared(self.definitions[name])
        return self._ends.get(name) or node_types().get(name)

    def __getitem__(self, name: str) -> NodeType:
        if (found := self.get(name)) is None:
            raise Error(unknown("node type", name, [*self.definitions, *self._ends, *node_types()]))
        return found


def declared(definition: Definition) -> NodeType:
    choice = Setting("implementation", definition.implementation, tuple(definition.bodies))
    return NodeType(
        definition.name,
        definition.description,
        _lowered_elsewhere,
        _inputs(definition.inputs),
        {name: _type(port) for name, port in definition.outputs.items()},
        settings=[choice],
        parms=[name for name, port in definition.inputs.items() if port.type is None],
        ignored=definition.ignored,
        family="own",
    )


def _type(port: Port) -> PortType:
    return ANY if port.is_array or port.type is None else port.type


def _inputs(ports: Mapping[str, Port]) -> list[Input]:
    return [
        Input(name, _type(port), port.default, arrays=port.is_array, menu=port.menu)
        for name, port in ports.items()
        if port.type
    ]


def _lowered_elsewhere(call: Call) -> Outputs:
    raise AssertionError(f"{call.node.type} is lowered by vopgen.lowering.own_nodes")
