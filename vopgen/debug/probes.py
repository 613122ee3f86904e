"""Wires as columns, through nodes that are added to a copy of the graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from vopgen.data import GeometryData, Values
from vopgen.errors import Error, located, unknown
from vopgen.graph import Graph, Node
from vopgen.graph.model import Wire
from vopgen.lowering import Action
from vopgen.nodes import node_type
from vopgen.runtime.checking import check
from vopgen.runtime.console import Batch, Console
from vopgen.runtime.inputs import Supplied
from vopgen.types import Owner

_ROOM = 2**27  # words for what the probes of one step over voxels print


@dataclass
class Probed:
    """A probe keeps its wire as an attribute, which follows its element when others are removed. Voxels have no
    attributes, so there it prints."""

    graph: Graph
    actions: dict[str, Action]  # by probe, the last step that runs its network
    _printed: dict[str, dict[int, Any]] = field(default_factory=dict)

    def listen(self, console: Console) -> None:
        names = {_node_name(text): text for text, action in self.actions.items() if action.owner is Owner.VOXEL}
        receive = console.receive

        def take(batch: Batch) -> None:
            own = [message for message in batch.messages if message.origin in names]
            if own and batch.dropped:
                raise Error("there are too many voxels to probe; use a lower resolution")
            for message in own:
                self._printed.setdefault(names[message.origin], {})[message.element] = message.values[0]
            receive(batch._replace(messages=[each for each in batch.messages if each.origin not in names]))

        if names:
            console.receive, console.words = take, _ROOM

    def voxel_columns(self, data: GeometryData) -> dict[str, Values]:
        found: dict[str, Values] = {}
        for text, printed in self._printed.items():
            values = np.array(list(printed.values()))
            dtype = {"f": np.float32, "i": np.int32}.get(values.dtype.kind, object)
            count = np.prod(data.volumes[self.actions[text].volume].resolution)
            found[text] = column = np.zeros((count, *values.shape[1:]), dtype)
            column[list(printed)] = values
        return found


def probed(graph: Graph, probes: Sequence[str], inputs: Mapping[str, Supplied]) -> Probed:
    """Each probe is "node.port", or "network/node.port" where several networks have such a node."""
    if not probes:
        return Probed(graph, {})
    lowered = check(graph, inputs)[1]
    steps = {task.action.label: task.action for task in lowered.setup + lowered.steps}
    networks, actions = dict(graph.networks), {}
    for text in probes:
        with located(f"{graph.label}: --probe {text}"):
            name, wire = _find(graph, text)
            if name not in steps or steps[name].owner is Owner.NUMBER:
                raise Error(f"no step runs the network {name!r} over a geometry's elements")
        actions[text] = steps[name]
        if steps[name].owner is Owner.VOXEL:
            node = Node(_node_name(text), "print", {"value1": wire}, {"output": True})
        else:
            node = Node(_node_name(text), "bind", {"input": wire}, {"parmname": text, "exportparm": "on"})
        networks[name] = replace(networks[name], nodes={**networks[name].nodes, node.name: node})
    return Probed(replace(graph, networks=networks), actions)


def _node_name(text: str) -> str:
    return f"--probe {text}"


def _find(graph: Graph, text: str) -> tuple[str, Wire]:
    node, dot, port = text.rpartition(".")
    if not dot:
        raise Error("expected NODE.PORT; in VEX, assign the value to an attribute")
    places = [(name, own) for name, network in graph.networks.items() for own in network.nodes]
    found = [(name, own) for name, own in places if node in (own, f"{name}/{own}")]
    if not found:
        raise Error(unknown("node", node, dict.fromkeys(own for _, own in places)))
    if len(found) > 1:
        raise Error(f"several networks have this node; write {' or '.join(f'{name}/{text}' for name, _ in found)}")
    name, own = found[0]
    source = graph.networks[name].nodes[own]
    if not node_type(source.type).has_output(port, source.parms):
        raise Error(unknown("output", port, node_type(source.type).output_names(source.parms)))
    return name, Wire(own, port)
