"""A graph as one SVG: its steps, and under them each network, laid out by Graphviz."""

import html
import json
import os
import re
import sys
import tempfile
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from xml.etree import ElementTree

import pygraphviz

from vopgen.errors import Error
from vopgen.graph import Graph, Network, Node, Step
from vopgen.graph.model import Wire
from vopgen.graph.nesting import Block, nest
from vopgen.nodes.own import Vocabulary
from vopgen.types import Type

_SVG = "http://www.w3.org/2000/svg"
_FONT, _GREY, _MARGIN = "Helvetica", "#6b7280", 24
_COLOURS = {Type.INT: "#2563eb", Type.FLOAT: "#0891b2", Type.VECTOR: "#15803d", Type.STRING: "#b45309"}
_OTHER_TYPES, _UNKNOWN = "#9333ea", "#9ca3af"
_BLOCK = {"style": "rounded", "color": "#f59e0b", "bgcolor": "#fffbeb"}
_MOST_PARMS = 6
_PART = 80  # nodes
_LONGEST_WIRE = 14  # columns; longer ones are slow to route and hard to follow


def diagram(graph: Graph, networks: Sequence[str], types: Mapping[str, Mapping[Wire, Type]]) -> bytes:
    """`types` are by network. A wire that has none is drawn grey."""
    sheet = _Sheet(graph.name)
    sheet.heading(graph.name, graph.document.get("description", ""), size=22)
    if graph.setup or graph.steps:
        sheet.place(_steps(graph))
    for name in networks:
        network, given = graph.networks[name], graph.document["networks"][name]
        sheet.heading(name, given.get("description", ""))
        _network(sheet, network, types.get(name, {}), Vocabulary(graph.definitions))
    used = list(dict.fromkeys(node.type for name in networks for node in graph.networks[name].nodes.values()))
    for definition in filter(None, map(graph.definitions.get, used)):  # `used` grows
        for label, body in definition.bodies.items():
            sheet.heading(f"own node {definition.name}" + f", {label}" * (label != "default"), definition.description)
            _network(sheet, body, types.get(definition.place_of(label), {}), Vocabulary(graph.definitions, definition))
            used += dict.fromkeys(node.type for node in body.nodes.values() if node.type not in used)
    return sheet.finished()


def _network(sheet: "_Sheet", network: Network, types: Mapping[Wire, Type], known: Vocabulary) -> None:
    for line in (network.vex or "").expandtabs(4).splitlines():
        sheet.write(line, 12, "monospace")
    for layout in _layouts(network, types, known):
        sheet.place(layout)


class _Sheet:
    """Text and layouts, one under another."""

    def __init__(self, title: str) -> None:
        self._root = ElementTree.Element("svg", xmlns=_SVG)
        ElementTree.SubElement(self._root, "title").text = _visible(title)
        ElementTree.SubElement(self._root, "rect", width="100%", height="100%", fill="white")
        self._width = self._height = 0.0

    def heading(self, name: str, description: str, size: int = 17) -> None:
        self._height += _MARGIN
        self.write(name, size)
        for line in textwrap.wrap(description, 130):
            self.write(line, 12, colour=_GREY)
        self._height += 8

    def write(self, line: str, size: int, font: str = f"{_FONT},sans-serif", colour: str = "black") -> None:
        self._height += 1.35 * size
        style = {"font-family": font, "font-size": str(size), "fill": colour, "xml:space": "preserve"}
        text = ElementTree.SubElement(self._root, "text", style, x=str(_MARGIN), y=f"{self._height:.0f}")
        text.text = _visible(line)
        self._width = max(self._width, 0.61 * size * len(text.text))

    def place(self, layout: Any) -> None:
        with _without_font_warnings():
            drawn = ElementTree.fromstring(layout.draw(format="svg", prog="dot"))
        for each in drawn.iter():
            each.tag = each.tag.removeprefix(f"{{{_SVG}}}")
            each.attrib.pop("id", None)
            each[:] = [child for child in each if child.tag != f"{{{_SVG}}}title"]
        width, height = drawn.attrib["viewBox"].split()[2:]
        drawn.attrib.update(x=str(_MARGIN), y=f"{self._height:.0f}", width=width, height=height)
        self._root.append(drawn)
        self._width, self._height = max(self._width, float(width)), self._height + float(height) + 8

    def finished(self) -> bytes:
        width, height = f"{self._width + 2 * _MARGIN:.0f}", f"{self._height + _MARGIN:.0f}"
        self._root.attrib.update(width=width, height=height, viewBox=f"0 0 {width} {height}")
        written: bytes = ElementTree.tostring(self._root, "utf-8", xml_declaration=True)
        return written


@contextmanager
def _without_font_warnings() -> Iterator[None]:
    """The Fontconfig inside pygraphviz is older than most systems' settings for it, and complains of those."""
    with tempfile.TemporaryFile() as held:
        usual = os.dup(2)
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(usual, 2)
            os.close(usual)
            held.seek(0)
            sys.stderr.writelines(each.decode(errors="replace") for each in held if b"Fontconfig warning" not in each)


def _layout() -> Any:
    layout = pygraphviz.AGraph(strict=False, directed=True, rankdir="LR", nodesep=0.2, ranksep=0.3, fontname=_FONT)
    layout.graph_attr.update(nslimit=10)  # bounds the time spent on straightening wires
    layout.node_attr.update(shape="plain", fontname=_FONT, fontsize=11)
    layout.edge_attr.update(fontname=_FONT, fontsize=10, arrowsize=0.5, color=_GREY)
    return layout


def _steps(graph: Graph) -> Any:
    layout, count = _layout(), 0
    for title, steps in (("once", graph.setup), ("each substep", graph.steps)):
        group = layout.add_subgraph(name=f"cluster{title}", label=title, labeljust="l", fontsize=11, color="#d1d5db")
        for step in steps:
            what, *details = _step_text(step)
            group.add_node(count, label=_box(what, details, "#e5e7eb"))
            if count:
                layout.add_edge(count - 1, count)
            count += 1
    return layout


def _step_text(step: Step) -> list[str]:
    subject = {"run": step.network, "emit": step.emitter, "copy": step.source}.get(step.kind)
    where = {"run": "over ", "emit": "into ", "copy": "into "}.get(step.kind, "")
    text = [f"{step.kind} {subject or ''}", where + step.geometry]
    text += [f"birth: {step.network}"] * (step.kind == "emit" and step.network is not None)
    return text + [f"input {number}: {name}" for number, name in enumerate(step.inputs, 1) if name is not None]


def _layouts(network: Network, types: Mapping[Wire, Type], known: Vocabulary) -> Iterator[Any]:
    """A large network comes in parts, since the time for a layout grows much faster than its size."""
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
    for start in range(0, len(names), _PART):
        # Graphviz is given numbers for names, so that only labels need escaping.
        layout, numbers = _layout(), {name: number for number, name in enumerate(names[start : start + _PART])}
        frames: dict[str, Any] = {}
        for name, number in numbers.items():
            frame = layout
            for begin in blocks.get(name, ()):
                if begin not in frames:
                    frames[begin] = frame.add_subgraph(name=f"cluster{len(frames)}", **_BLOCK)
                frame = frames[begin]
            frame.add_node(number, label=_node_box(network.nodes[name], outputs[name], known))
        columns = _columns([network.nodes[name] for name in numbers])
        for name, number in numbers.items():
            for row, wire in enumerate(network.nodes[name].inputs.values()):
                colour = _COLOURS.get(types[wire], _OTHER_TYPES) if wire in types else _UNKNOWN
                style = {"label": types.get(wire, "?"), "color": colour, "fontcolor": colour, "headport": f"i{row}:w"}
                if wire.node in numbers and columns[name] - columns[wire.node] <= _LONGEST_WIRE:
                    layout.add_edge(numbers[wire.node], number, tailport=f"o{outputs[wire.node][wire.port]}:e", **style)
                else:
                    layout.add_node(f"{number} {row}", label=f"<<I>{_label('.'.join(wire))}</I>>", fontcolor=colour)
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


def _blocks_around(items: Iterable[Node | Block], *begins: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    for item in items:
        if isinstance(item, Block):
            yield from _blocks_around([item.begin, *item.body, item.end], *begins, item.begin.name)
        else:
            yield item.name, begins


def _node_box(node: Node, outputs: Iterable[str], known: Vocabulary) -> str:
    parms = [f"{name} = {_setting(value)}" for name, value in node.parms.items() if name not in node.inputs]
    if len(parms) > _MOST_PARMS:
        parms[_MOST_PARMS - 1 :] = [f"and {len(parms) - _MOST_PARMS + 1} more"]
    ins = [f'<TD ALIGN="LEFT" PORT="i{row}">{_label(port)}</TD>' for row, port in enumerate(node.inputs)]
    outs = [f'<TD ALIGN="RIGHT" PORT="o{row}">{_label(port)}</TD>' for row, port in enumerate(outputs)]
    blank, rows = ["<TD></TD>"], max(len(ins), len(outs))
    ports = zip(ins + blank * (rows - len(ins)), outs + blank * (rows - len(outs)), strict=True)
    colour = "#dcfce7" if node.type in known.definitions else "#dbeafe" if known.get(node.type) else "#fecaca"
    subnet, _, name = node.name.rpartition("/")
    details = [f"in {subnet}"] * bool(subnet) + [node.type, *parms]
    return _box(name, details, colour, "".join(f"<TR>{left}{right}</TR>" for left, right in ports))


def _setting(value: Any) -> str:
    if isinstance(value, Mapping) and "parameter" in value:
        return f"parameter {value['parameter']}"
    return json.dumps(json.loads(json.dumps(value), parse_float=lambda x: float(f"{float(x):.5g}")), ensure_ascii=False)


def _box(title: str, details: Iterable[str], colour: str, ports: str = "") -> str:
    small = "".join(f'<BR/><FONT POINT-SIZE="9" COLOR="#4b5563">{_label(line, 40)}</FONT>' for line in details)
    head = f'<TR><TD COLSPAN="2" BGCOLOR="{colour}"><B>{_label(title)}</B>{small}</TD></TR>'
    frame = 'CELLBORDER="0" CELLSPACING="0" CELLPADDING="3" COLOR="#9ca3af" BGCOLOR="white"'
    return f"<<TABLE {frame}>{head}{ports}</TABLE>>"


def _label(text: str, most: int = 80) -> str:
    """Text for a Graphviz table, which reads a backslash as an escape, and fails on an empty element."""
    short = text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"
    return html.escape(_visible(short)).replace("\\", "\\\\") or " "


def _visible(text: str) -> str:
    """With the characters that XML cannot hold spelled out."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", lambda match: ascii(match[0])[1:-1], text)
