"""Check every node's type, ports and parms against the declarations. This needs no geometry."""

from vopgen.errors import Problems, unknown
from vopgen.graph import Graph, Network, Node
from vopgen.nodes import node_type, node_types
from vopgen.nodes.declaration import NodeType


def check_nodes(graph: Graph, problems: Problems) -> None:
    for network in graph.networks.values():
        for node in network.nodes.values():
            with problems.at(f"{graph.label}: network {network.name!r}: node {node.name!r}"):
                _check(node, node_type(node.type), network)


def _check(node: Node, declared: NodeType, network: Network) -> None:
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
        if (other := node_types().get(source.type)) and not other.has_output(wire.port, source.parms):
            problem = unknown("output", wire.port, other.output_names(source.parms))
            problems.add(f"input {port!r}: node {wire.node!r} ({source.type}): {problem}")
    for parm in node.parms:
        if not declared.takes_parm(parm):
            known = [*inputs, *(setting.name for setting in declared.settings), *declared.parms]
            problems.add(f"{node.type}: {unknown('parm', parm, known + ['signature'] * bool(declared.signatures))}")
    problems.raise_any()
