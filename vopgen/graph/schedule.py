"""Wires between nodes, and the order in which nodes run."""

import heapq
from collections.abc import Collection, Mapping

from vopgen.errors import Error, Problems, unknown
from vopgen.graph.model import Json, Node, Wire


def wired_nodes(given: Mapping[str, Json], problems: Problems) -> dict[str, Node]:
    """A network's nodes from their JSON, scheduled. A wire that is wrong is noted, and left out."""
    nodes = {}
    for name, node in given.items():
        wires = {}
        for port, text in node.get("inputs", {}).items():
            with problems.at(f"node {name!r}: input {port!r}"):
                wires[port] = parse_wire(text, given)
        nodes[name] = Node(name, node["type"], wires, node.get("parms", {}), node.get("block"))
    with problems.at():
        return schedule(nodes)
    return nodes


def parse_wire(text: str, nodes: Collection[str]) -> Wire:
    """Split "node.port". A node's name may hold dots, and so may a port that the user named."""
    splits = [Wire(text[:at], text[at + 1 :]) for at, character in enumerate(text) if character == "."]
    for wire in reversed(splits):
        if wire.node in nodes:
            return wire
    if text in nodes or not splits:
        raise Error(f'the wire {text!r} names no port; write "node.port"')
    raise Error(f"the wire {text!r} comes from an {unknown('node', splits[-1].node, nodes)}")


def schedule(nodes: Mapping[str, Node]) -> dict[str, Node]:
    """The nodes, each after its sources. Of those that are ready, the first in the file goes first."""
    names = list(nodes)
    waiting = {name: {wire.node for wire in node.inputs.values()} for name, node in nodes.items()}
    readers: dict[str, list[int]] = {name: [] for name in names}
    for number, name in enumerate(names):
        for source in waiting[name]:
            readers[source].append(number)
    ready = [number for number, name in enumerate(names) if not waiting[name]]
    ordered: dict[str, Node] = {}
    while ready:
        name = names[heapq.heappop(ready)]
        ordered[name] = nodes[name]
        for reader in readers[name]:
            waiting[names[reader]].remove(name)
            if not waiting[names[reader]]:
                heapq.heappush(ready, reader)
    if len(ordered) < len(nodes):
        raise Error(f"the wires form a cycle: {_cycle(waiting)}")
    return ordered


def _cycle(waiting: Mapping[str, set[str]]) -> str:
    """Every node that is left waits for another, so walking upstream must come round."""
    name = next(name for name, sources in waiting.items() if sources)
    visited: dict[str, int] = {}
    while name not in visited:
        visited[name] = len(visited)
        name = min(waiting[name])
    ring = [repr(each) for each in (name, *reversed(list(visited)[visited[name] :]))]
    return " -> ".join(ring if len(ring) <= 20 else [*ring[:10], f"({len(ring) - 15} more)", *ring[-5:]])
