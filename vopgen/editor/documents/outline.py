"""Where each SOP and each wire is in a graph's JSON, mistakes and all. Wires are found as in `graph/bodies.py`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from vopgen.editor.documents.trees import Keys, at
from vopgen.graph.bodies import path_of
from vopgen.graph.model import Json, Wire


class OutlineNode(NamedTuple):
    path: str
    name: str  # in its body
    home: str  # the path of the node whose body that is, or ""
    keys: Keys
    node: Json

    @property
    def type(self) -> str:
        return str(self.node["type"])


class Reference(NamedTuple):
    """A wire as it is written."""

    keys: Keys
    home: str  # where its name is looked up
    reader: str  # the path of the node that it belongs to, if any
    wire: Wire | None  # None if it names no node


class Outline:
    def __init__(self, document: Json) -> None:
        self.document = document
        self.entries: dict[str, OutlineNode] = {}
        self.bodies: defaultdict[str, dict[str, OutlineNode]] = defaultdict(dict)  # by home and name
        waiting: list[tuple[str, Keys]] = [("", ("nodes",))]
        for home, keys in waiting:  # which grows
            for name, node in at(document, keys).items():
                entry = OutlineNode(path_of(name, home), name, home, (*keys, name), node)
                self.entries[entry.path] = self.bodies[home][name] = entry
                waiting += [(entry.path, (*entry.keys, "body"))] * ("body" in node)

    def homes(self, home: str) -> Iterator[str]:
        """A body, and those around it."""
        while home:
            yield home
            home = self.entries[home].home
        yield ""

    def wire(self, text: str, home: str) -> Wire | None:
        name, _, port = text.rpartition(".")
        for candidate, output in ((text, ""), (name, port)):
            near = next(
                (self.bodies[each][candidate] for each in self.homes(home) if candidate in self.bodies[each]), None
            )
            if found := near or self.entries.get(path_of(candidate)):
                return Wire(found.path, output)
        return None

    def text(self, wire: Wire, home: str) -> str:
        """The shortest way to write a wire in a body."""
        port = f".{wire.port}" * bool(wire.port)
        short = self.entries[wire.node].name + port
        return short if self.wire(short, home) == wire else wire.node + port

    def outputs(self) -> list[Wire | None]:
        """What each of the graph's outputs writes."""
        aliases = self.document.get("geometry", {})
        named = [aliases.get(output["node"], output["node"]) for output in self.document.get("outputs", ())]
        return [self.wire(each if isinstance(each, str) else each["result"], "") for each in named]

    def references(self) -> Iterator[Reference]:
        for keys, home, reader in self._places():
            if isinstance(text := at(self.document, keys), str):
                yield Reference(keys, home, reader, self.wire(text, home))

    def _places(self) -> Iterator[tuple[Keys, str, str]]:
        for path, _, home, keys, node in self.entries.values():
            yield from (((*keys, "inputs", number), home, path) for number in range(len(node.get("inputs", ()))))
            yield from (((*keys, "named", name), home, path) for name in node.get("named", ()))
            for name in node.get("state", ()):
                yield (*keys, "state", name, "start"), home, path
                yield (*keys, "state", name, "next"), path, path
            if "result" in node:
                ends: list[Keys] = (
                    [(n,) for n in range(len(node["result"]))] if isinstance(node["result"], list) else [()]
                )
                yield from (((*keys, "result", *end), path, path) for end in ends)
        aliases = self.document.get("geometry", {})
        for name, alias in aliases.items():
            fields: list[Keys] = [()] if isinstance(alias, str) else [("input",), ("start",), ("result",)]
            yield from ((("geometry", name, *field), "", "") for field in fields)
        for number, output in enumerate(self.document.get("outputs", ())):
            yield from [(("outputs", number, "node"), "", "")] * (output["node"] not in aliases)
