"""Check every node's type, ports and parms against the declarations. This needs no geometry."""

from vopgen.errors import Problems, unknown
from vopgen.graph import Graph, Network, Node
from vopgen.nodes.declaration import NodeType
from vopgen.nodes.own import Vocabulary


def check_nodes(graph: Graph, problems: Problems) -> None:
    networks = [
        (f"network {name!r}", network, Vocabulary(graph.definitions)) for name, network in graph.networks.items()
    ]
    for definition in graph.definitions.values():
        types = Vocabulary(graph.definitions, definition)
        networks += [(definition.place_of(label), body, types) for label, body in definition.bodies.items()]
    for place, network, types in networks:
        for node in network.nodes.values():
            with problems.at(f"{graph.label}: {place}: node {node.name!r}"):
                _check(node, types[node.type], network, types)


def _check(node: Node, declared: NodeType, network: Network, types: Vocabulary) -> None:
    problems = Problems()
    numbers = range(1, len(node.inputs) + 3)
    inputs = {
        name: each
        for each in declared.inputs
        for name in ([f"{each.name}{n}" for n in numbers] if each.many else [each.name])
    }
    for port, wire in node.inputs.items():
        if not (found := declared.input(port)) or not found.port:
            problems.add(f"{node.type}: {unknown('input', port, (n for n, i in inputs.items() if i.port))}")
        source = network.nodes[wire.node]
        if (other := types.get(source.type)) and not other.has_output(wire.port, source.parms):
            problem = unknown("output", wire.port, other.output_names(source.parms))
            problems.add(f"input {port!r}: node {wire.node!r} ({source.type}): {problem}")
    for parm in node.parms:
        if not declared.takes_parm(parm):
            known = [*inputs, *(setting.name for setting in declared.settings), *declared.parms]
            problems.add(f"{node.type}: {unknown('parm', parm, known + ['signature'] * bool(declared.signatures))}")
    problems.raise_any()
