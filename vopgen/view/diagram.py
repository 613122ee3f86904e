"""A graph as one SVG: its SOPs, and under them each network, laid out by Graphviz."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from vopgen.context.observer import Observer
from vopgen.errors import Error
from vopgen.graph import Graph, Network, Node
from vopgen.graph.bodies import shown
from vopgen.graph.model import Wire
from vopgen.graph.nesting import NodeBlock, nest
from vopgen.nodes.own import Vocabulary
from vopgen.types import Type
from vopgen.view import sop_diagram
from vopgen.view.svg import BLOCK, KNOWN, LONGEST_WIRE, PART, UNKNOWN, Sheet, box, label, new_layout, settings

_COLOURS = {Type.INT: "#2563eb", Type.FLOAT: "#0891b2", Type.VECTOR: "#15803d", Type.STRING: "#b45309"}
_OTHER_TYPES, _NO_TYPE = "#9333ea", "#9ca3af"


class WireTypes(Observer):
    """By network, as a check finds them."""

    def __init__(self) -> None:
        self.found: defaultdict[str, dict[Wire, Type]] = defaultdict(dict)

    def types(self, network: str, types: Mapping[Wire, Type]) -> None:
        self.found[network] |= types


def diagram(graph: Graph, chosen: Sequence[str], wires: WireTypes, root: Wire | None = None) -> bytes:
    """With a `root`, only what that needs. With `chosen` networks, no other code. A wire without a type is grey."""
    sheet, types = Sheet(graph.name), wires.found
    sheet.heading(graph.name, graph.document.get("description", ""), size=22)
    sops = sop_diagram.in_order(graph, root)
    for layout in sop_diagram.layouts(sops):
        sheet.place(layout)
    for sop in () if chosen else sops:
        if code := sop_diagram.snippet(sop):
            sheet.heading(shown(sop.path), "")
            _network(sheet, Network("", {}, code), {}, Vocabulary({}))
    networks = chosen or [name for name in graph.networks if not root or any(sop.network == name for sop in sops)]
    for name in networks:
        sheet.heading(name, graph.document.get("networks", {}).get(name, {}).get("description", ""))
        _network(sheet, graph.networks[name], types[name], Vocabulary(graph.definitions))
    used = list(dict.fromkeys(node.type for name in networks for node in graph.networks[name].nodes.values()))
    for definition in filter(None, map(graph.definitions.get, used)):  # `used` grows
        for title, body in definition.bodies.items():
            sheet.heading(f"own node {definition.name}" + f", {title}" * (title != "default"), definition.description)
            _network(sheet, body, types[definition.place_of(title)], Vocabulary(graph.definitions, definition))
            used += dict.fromkeys(node.type for node in body.nodes.values() if node.type not in used)
    return sheet.finished()


def _network(sheet: Sheet, network: Network, types: Mapping[Wire, Type], known: Vocabulary) -> None:
    for line in (network.vex or "").expandtabs(4).splitlines():
        sheet.write(line, 12, "monospace")
    for layout in _layouts(network, types, known):
        sheet.place(layout)


def _layouts(network: Network, types: Mapping[Wire, Type], known: Vocabulary) -> Iterator[Any]:
    """A large network comes in parts."""
    outputs: dict[str, dict[str, int]] = {name: {} for name in network.nodes}
    order: dict[str, None] = {}  # a node without inputs stands just before its first reader
    for name, node in network.nodes.items():
        for wire in node.inputs.values():
            outputs[wire.node].setdefault(wire.port, len(outputs[wire.node]))
            order[wire.node] = None
        if node.inputs:
            order[name] = None
    names = list(order | dict.fromkeys(network.nodes))
    blocks: dict[str, tuple[str, ...]] = {}
    with suppress(Error):  # blocks that do not nest are reported with the graph's other mistakes
        blocks = dict(_blocks_around(nest(network.nodes)))
    for start in range(0, len(names), PART):
        # Graphviz is given numbers for names, so that only labels need escaping.
        layout, numbers = new_layout(), {name: number for number, name in enumerate(names[start : start + PART])}
        frames: dict[str, Any] = {}
        for name, number in numbers.items():
            frame = layout
            for begin in blocks.get(name, ()):
                if begin not in frames:
                    frames[begin] = frame.add_subgraph(name=f"cluster{len(frames)}", **BLOCK)
                frame = frames[begin]
            frame.add_node(number, label=_node_box(network.nodes[name], outputs[name], known))
        columns = _columns([network.nodes[name] for name in numbers])
        for name, number in numbers.items():
            for row, wire in enumerate(network.nodes[name].inputs.values()):
                colour = _COLOURS.get(types[wire], _OTHER_TYPES) if wire in types else _NO_TYPE
                style = {"label": types.get(wire, "?"), "color": colour, "fontcolor": colour, "headport": f"i{row}:w"}
                if wire.node in numbers and columns[name] - columns[wire.node] <= LONGEST_WIRE:
                    layout.add_edge(numbers[wire.node], number, tailport=f"o{outputs[wire.node][wire.port]}:e", **style)
                else:
                    layout.add_node(f"{number} {row}", label=f"<<I>{label('.'.join(wire))}</I>>", fontcolor=colour)
                    layout.add_edge(f"{number} {row}", number, style="dashed", **style)
        yield layout


def _columns(nodes: Sequence[Node]) -> dict[str, int]:
    """About where each node will stand: after its sources, or if it has none, just before its first reader."""
    columns: dict[str, int] = {}
    latest: dict[str, int] = {}
    for node in nodes:
        column = columns[node.name] = 1 + max((columns.get(wire.node, -1) for wire in node.inputs.values()), default=-1)
        for wire in node.inputs.values():
            latest[wire.node] = min(latest.get(wire.node, column), column - 1)
    return columns | {node.name: latest[node.name] for node in nodes if not node.inputs and node.name in latest}


def _blocks_around(items: Iterable[Node | NodeBlock], *begins: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    for item in items:
        if isinstance(item, NodeBlock):
            yield from _blocks_around([item.begin, *item.body, item.end], *begins, item.begin.name)
        else:
            yield item.name, begins


def _node_box(node: Node, outputs: Iterable[str], known: Vocabulary) -> str:
    parms = settings({name: value for name, value in node.parms.items() if name not in node.inputs})
    ins = [f'<TD ALIGN="LEFT" PORT="i{row}">{label(port)}</TD>' for row, port in enumerate(node.inputs)]
    outs = [f'<TD ALIGN="RIGHT" PORT="o{row}">{label(port)}</TD>' for row, port in enumerate(outputs)]
    blank, rows = ["<TD></TD>"], max(len(ins), len(outs))
    ports = zip(ins + blank * (rows - len(ins)), outs + blank * (rows - len(outs)), strict=True)
    colour = "#dcfce7" if node.type in known.definitions else KNOWN if known.get(node.type) else UNKNOWN
    subnet, _, name = node.name.rpartition("/")
    details = [f"in {subnet}"] * bool(subnet) + [node.type, *parms]
    return box(name, details, colour, "".join(f"<TR>{left}{right}</TR>" for left, right in ports))
