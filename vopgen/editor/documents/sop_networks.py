"""The SOPs, DOPs or objects at the top of a graph, or in one node's body.

What a body reads from outside and what it gives back are shown as *terminals*, which are not in the document.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from vopgen.editor.documents import presets
from vopgen.editor.documents.fields import Field
from vopgen.editor.documents.labels import bare, type_label
from vopgen.editor.documents.networks import Clipboard, Findings, Link, Network, Port
from vopgen.editor.documents.outline import Outline, OutlineNode, Reference
from vopgen.editor.documents.sop_fields import declaration, sop_fields
from vopgen.editor.documents.trees import Keys, at, put, with_texts
from vopgen.errors import Error
from vopgen.graph import dops
from vopgen.graph.bodies import METADATA, PIECE, path_of
from vopgen.graph.model import OBJECT, VOP, Json, Wire, is_scene_path
from vopgen.graph.paths import file_stem
from vopgen.tracing.declaration import SopType
from vopgen.tracing.reference import by_family

_SOURCE, _SINK = "<from>", "<to>"  # begin the ids of terminals
_OUTPUT_HELP = "What a run writes this node to. $F4 is the frame, and the extension chooses the format."


class _Input(NamedTuple):
    label: str
    keys: Keys  # inside the node


class SopNetwork(Network):
    runs_down = True

    def __init__(self, outline: Outline, path: str, findings: Findings) -> None:
        super().__init__(outline, path, findings)
        self.keys = (*outline.entries[path].keys, "body") if path else ("nodes",)
        around = [outline.entries[home].type for home in outline.homes(path) if home]
        is_dop = next((type for type in around if type != "subnet"), "") == "dopnet"
        holds_objects = any(each.type.startswith(OBJECT) for each in self._members.values())
        self.context = "Dop" if is_dop else "Object" if holds_objects else "Sop"

    @property
    def _members(self) -> dict[str, OutlineNode]:
        return self.outline.bodies[self.path]

    def path_of(self, name: str) -> str:
        return path_of(name, self.path)

    def is_taken(self, name: str) -> bool:
        """A name that a body around this one has would hide that node from here."""
        return any(name in self.outline.bodies[home] for home in self.outline.homes(self.path))

    def size(self, name: str) -> tuple[float, float]:
        caption = max(0.11 * len(posixpath.basename(name)), 0.06 * len(type_label(self.nodes[name]["type"])) + 0.4)
        return 1.15 + caption, 0.45

    def shown(self) -> list[str]:
        """A scene also brings nodes that only hold parms, and the wrappers inside its solvers."""
        members = self._members
        is_wrapper = {"d", "d/s"} if is_scene_path(self.path) and self._owner["type"] == "solver" else ()
        return [
            name
            for name, entry in members.items()
            if not entry.type.startswith(VOP)
            and name not in is_wrapper
            and not (is_scene_path(name) and posixpath.dirname(name) != "/obj")
        ]

    @property
    def _owner(self) -> Json:
        return self.outline.entries[self.path].node if self.path else {"type": ""}

    def _declared(self, name: str) -> SopType | None:
        return declaration(dops.PREFIX * (self.context == "Dop") + self.nodes[name]["type"])

    # Ports and wires.

    def _inputs(self, name: str) -> dict[str, _Input]:
        node = self.nodes[name]
        states, wired = node.get("state", {}), len(node.get("inputs", ()))
        most = (
            dops.most_inputs(node["type"]) if self.context == "Dop" else presets.most_inputs(node, self._declared(name))
        )
        first = int(node["type"] == "solver")  # whose first input is the start of its state
        found = [_Input(f"start of {state}", ("state", state, "start")) for state in states]
        found += [
            _Input(f"input {n + 1}", ("inputs", n))
            for n in range(first, max(wired + 1 if most is None else most, wired))
        ]
        found += [_Input(each, ("named", each)) for each in node.get("named", ())]
        return {"/".join(map(str, each.keys)): each for each in found}

    def _outputs(self, entry: OutlineNode) -> list[str]:
        if entry.type == "solver":
            return list(entry.node.get("state", ()))
        count = 0 if entry.type.startswith(OBJECT) else self.findings.outputs.get(entry.path, 1)
        return [str(number) for number in range(count)]

    def ports(self, name: str) -> tuple[list[str], list[str]]:
        return list(self._inputs(name)), self._outputs(self._members[name])

    def _variables(self) -> list[str]:
        owner = self._owner
        own = [*[PIECE] * bool(owner.get("inputs")), METADATA] if owner["type"] == "loop" else []
        return [*owner.get("state", ()), *own]

    def _sinks(self) -> dict[str, _Input]:
        owner = self._owner
        sinks = [_Input(f"next {state}", ("state", state, "next")) for state in owner.get("state", ())]
        if owner["type"] == "subnet" or (owner["type"] == "loop" and ("result" in owner or not sinks)):
            sinks += [_Input("result", ("result", 0) if isinstance(owner.get("result"), list) else ("result",))]
        return {_SINK + each.label: each for each in sinks if self.context != "Dop"}

    def _port(self, wire: Wire) -> Port:
        """Where a wire is drawn from."""
        if wire.node == self.path:
            return Port(f"{_SOURCE}{wire.node}.{wire.port or next(iter(self._variables()), '')}", "0")
        for path in self.outline.homes(wire.node):
            if path and (entry := self.outline.entries[path]).home == self.path:
                return Port(entry.name, (path == wire.node and wire.port) or next(iter(self._outputs(entry)), "0"))
        return Port(f"{_SOURCE}{wire.node}.{wire.port}", "0")

    def _wire_of(self, port: Port) -> Wire:
        if port.node.startswith(_SOURCE):
            path, _, output = port.node.removeprefix(_SOURCE).rpartition(".")
            return Wire(path, output)
        entry = self._members[port.node]
        return Wire(entry.path, "" if [port.name] == self._outputs(entry)[:1] else port.name)

    def _targets(self) -> Iterator[tuple[Port, Keys]]:
        for name in self.shown():
            yield from ((Port(name, port), (*self.keys, name, *each.keys)) for port, each in self._inputs(name).items())
        yield from ((Port(sink, "0"), (*self.keys[:-1], *each.keys)) for sink, each in self._sinks().items())

    def links(self) -> list[Link]:
        texts = ((port, at(self.document, keys)) for port, keys in self._targets())
        wires = ((port, self.outline.wire(text, self.path)) for port, text in texts if isinstance(text, str))
        return [Link(self._port(wire), port) for port, wire in wires if wire]

    def wire(self, source: Port | None, target: Port) -> None:
        keys, wire = dict(self._targets())[target], source and self._wire_of(source)
        before = self.outline.wire(at(self.document, keys) or "", self.path)
        if before and target.node in self._members:  # what its body read of the old input, it now reads of the new
            own = self.path_of(target.node)
            for each in list(self.outline.references()):
                is_twin = each.reader == own and each.keys[-2:] == ("inputs", 0) and "state" in keys
                if each.wire == before and (is_twin or own in self.outline.homes(each.home)):
                    self._repoint(each, wire)
        self._repoint(Reference(keys, self.path, self.path, before), wire)
        entry = self._members.get(target.node)
        if entry and entry.type == "subnet" and self.context == "Sop" and "result" not in entry.node:  # a new one
            self._repoint(Reference((*entry.keys, "result"), entry.path, entry.path, None), wire)

    def _repoint(self, reference: Reference, wire: Wire | None) -> None:
        """A state with no `next` stays as it is, and an alias that has lost its result is dropped later."""
        keys = reference.keys
        wire = Wire(reference.reader, str(keys[-2])) if not wire and keys[-1] == "next" else wire
        self.put(keys, wire and self.outline.text(wire, reference.home))

    # For the page.

    def described(self) -> list[Json]:
        links, shown = self.links(), self.displayed()
        written = {wire.node for wire in self.outline.outputs() if wire}
        displayed, found = {wire.node for wire in shown}, []
        used: dict[str, list[str]] = {}
        for source, _ in links:
            used.setdefault(source.node, []).append(source.name)
        for name in self.shown():
            entry, declared = self._members[name], self._declared(name)
            outputs = dict.fromkeys([*self._outputs(entry), *used.get(name, ())])
            found.append(
                {
                    "id": name,
                    "path": entry.path,
                    "name": posixpath.basename(entry.path),
                    "type": type_label(entry.type),
                    "family": _family(declared) if declared else "",
                    "position": entry.node.get("position", [0, 0]),
                    "inputs": [{"id": port, "label": each.label} for port, each in self._inputs(name).items()],
                    "outputs": [{"id": port, "label": f"output {port}"} for port in outputs],
                    "opens": opens(self.document, entry),
                    "flags": {
                        "bypass": bool(entry.node.get("bypass")),
                        "display": None if self.context == "Dop" else entry.path in displayed,
                        "output": entry.path in written,
                    },
                }
            )
        return [*found, *self._terminals(found, [name for name in used if name.startswith(_SOURCE)])]

    def _terminals(self, nodes: list[Json], used: list[str]) -> Iterator[Json]:
        offered = [Wire(self.path, variable) for variable in self._variables()]
        inputs = self._owner.get("inputs", ()) if self._owner["type"] in ("solver", "subnet") else ()
        is_offered = self.context == "Sop" and not (is_scene_path(self.path) and self._owner["type"] == "solver")
        home = self.outline.entries[self.path].home if self.path else ""
        offered += [wire for text in inputs if is_offered and text and (wire := self.outline.wire(text, home))]
        xs, ys = zip(*(node["position"] for node in nodes), strict=True) if nodes else ([0], [0])
        blank = {"path": "", "type": "", "family": "", "inputs": [], "outputs": [], "isTerminal": True}
        for number, id in enumerate(dict.fromkeys([*(self._port(wire).node for wire in offered), *used])):
            path, port = self._wire_of(Port(id, "0"))
            name = port if path == self.path else f"{posixpath.basename(path)}.{port}".rstrip(".")
            place = {"position": [min(xs) + 1.5 * number, max(ys) + 1], "outputs": [{"id": "0", "label": name}]}
            yield blank | place | {"id": id, "name": name}
        for number, (id, sink) in enumerate(self._sinks().items()):
            place = {"position": [min(xs) + 1.5 * number, min(ys) - 1], "inputs": [{"id": "0", "label": sink.label}]}
            yield blank | place | {"id": id, "name": sink.label}

    def catalogue(self) -> list[Json]:
        return _catalogue(self.context)

    def fields(self, name: str) -> list[Field]:
        written = [
            number for number, wire in enumerate(self.outline.outputs()) if wire and wire.node == self.path_of(name)
        ]
        files = [
            Field("output_file", "text", ("outputs", number, "file"), forms="literals", help=_OUTPUT_HELP)
            for number in written[:1]
        ]
        return [*sop_fields(self.document, self._members[name], self._declared(name)), *files]

    def help(self, name: str) -> str:
        declared = self._declared(name)
        return "\n\n".join(filter(None, [self.nodes[name].get("description"), declared.summary if declared else ""]))

    def settle(self, name: str, edited: Field) -> None:
        """A multiparm loses the instances beyond its count."""
        parms, declared = self.nodes[name].get("parms", {}), self._declared(name)
        for parm in parms if declared and edited.kind == "int" else ():
            if declared and declared.count_short_of(parm, parms) == edited.name:
                self.put((*self.keys, name, "parms", parm), None)

    # Flags.

    def flagged(self) -> OutlineNode | None:
        members = (self._members[name] for name in self.shown() if self.context == "Sop")
        return next((each for each in members if "display" in each.node.get("flags", ())), None)

    def displayed(self) -> list[Wire]:
        """The node with the flag. Without one it is what the level above shows, and at the top what is written."""
        if flagged := self.flagged():
            return [Wire(flagged.path, "")]
        if self.path:
            return SopNetwork(self.outline, self.outline.entries[self.path].home, self.findings).displayed()
        if "outputs" in self.document:
            return list(dict.fromkeys(filter(None, self.outline.outputs())))
        read = {link.source.node for link in self.links()}
        return [Wire(self.path_of(name), "") for name in self.shown() if name not in read]

    def display(self, name: str) -> None:
        """As in Houdini, an output that was on the displayed node moves along, and so does an object's result."""
        if self.context == "Dop":
            raise Error("a DOP has no display flag")
        if self.context == "Object":
            self.write(name)
            return
        wire, old = Wire(self.path_of(name), ""), self.flagged()
        for entry in filter(None, [old, self._members[name]]):
            flags = [flag for flag in at(self.document, (*entry.keys, "flags")) or () if flag != "display"]
            self.put((*entry.keys, "flags"), ["display"] * (entry.name == name) + flags)
        if self._owner["type"].startswith(OBJECT):
            self.put((*self.keys[:-1], "result"), [name])
        elif not self.path and self.document.get("outputs") == []:
            self.write(name)
        elif not self.path and old and self.outline.outputs() == [Wire(old.path, "")]:
            output = self.document["outputs"][0]
            self.put(("outputs", 0), output | {"node": self.outline.text(wire, "")})
            self._name_files(old.path, wire.node)

    def write(self, name: str) -> None:
        """Make a node one of the graph's outputs, or no longer one."""
        path = self.path_of(name)
        given = zip(self.document.get("outputs", ()), self.outline.outputs(), strict=True)
        kept = [output for output, wire in given if not wire or wire.node != path]
        added = [{"node": self.outline.text(Wire(path, ""), ""), "file": _file_of(path)}]
        self.put(("outputs",), kept + added * (len(kept) == len(self.document.get("outputs", ()))))

    def _name_files(self, old: str, new: str) -> None:
        """Files that were named after a node go on being so."""
        for number, output in enumerate(self.document.get("outputs", ())):
            if output["file"] == _file_of(old):
                self.put(("outputs", number, "file"), _file_of(new))

    def bypass(self, names: Collection[str]) -> None:
        is_on = not all(self.nodes[name].get("bypass") for name in names)
        for name in names:
            self.put((*self.keys, name, "bypass"), is_on or None)

    # Adding and removing.

    def make(self, name: str, type: str) -> None:
        node, network = presets.new_node(name, type, dops.PREFIX * (self.context == "Dop"))
        if network:
            node["network"] = self._add_network(name, network)
        self.put((*self.keys, name), node)

    def _add_network(self, name: str, network: Json) -> str:
        while name in self.document.get("networks", ()):
            name += "_"
        self.put(("networks", name), network)
        return name

    def add(self, type: str, position: list[float] | None, source: Port | None) -> str:
        """A node that follows the displayed one, the last of a body, or any DOP, takes its place."""
        onward = [link for link in self.links() if link.source == source]
        ends = [link for link in onward if link.target.node.startswith(_SINK) or self.context == "Dop"]
        shown, flagged = self.displayed(), self.flagged()
        name = super().add(type, position, source)
        for link in ends:
            self.insert(name, link)
        follows = flagged and source and source.node == flagged.name
        if self.context == "Sop" and (follows or not (shown or self.path)):
            self.display(name)
        return name

    def delete(self, names: Collection[str]) -> None:
        """Whatever read a node reads its first input instead."""
        for name in names:
            entry, first = self._members[name], next(iter(self._inputs(name).values()), None)
            stand_in = first and self.outline.wire(at(entry.node, first.keys) or "", self.path)
            heir = self.outline.entries[stand_in.node] if stand_in else None
            if heir and heir.home == self.path and (flagged := self.flagged()) and flagged.name == name:
                self.display(heir.name)
            for each in list(self.outline.references()):
                if each.wire and entry.path in self.outline.homes(each.wire.node):
                    self._repoint(each, stand_in)
            networks = _networks_of(entry.node)
            self.put(entry.keys, None)
            for network in networks - _networks_of({"body": self.document["nodes"]}):
                self.put(("networks", network), None)
        self._drop_dangling()

    def _drop_dangling(self) -> None:
        document = self.document
        lost = {
            name
            for name, alias in document.get("geometry", {}).items()
            if isinstance(alias, dict) and "result" not in alias
        }
        for name in lost:
            self.put(("geometry", name), None)
        if "outputs" in document:
            aliases = self.document.get("geometry", {})
            kept = [each for each in document["outputs"] if "node" in each]
            self.put(
                ("outputs",), [each for each in kept if each["node"] in aliases or self.outline.wire(each["node"], "")]
            )
        for entry in list(self.outline.entries.values()):
            if isinstance(results := entry.node.get("result"), list) and None in results:
                self.put((*entry.keys, "result"), list(filter(None, results)))

    def rename(self, old: str, new: str) -> None:
        """Wires follow, and so do the paths in expressions and code."""
        before, references = self._members[old], list(self.outline.references())
        if before.name.startswith("/") or "/" in before.name:
            raise Error("this node's name is part of the scene's layout, so only Houdini can change it")
        self.put(self.keys, {new if name == old else name: node for name, node in self.nodes.items()})
        after = self._members[new]

        def moved(path: str) -> str:
            return after.path + path.removeprefix(before.path) if f"{path}/".startswith(f"{before.path}/") else path

        for keys, home, _, wire in references:
            keys = (*after.keys, *keys[len(after.keys) :]) if keys[: len(before.keys)] == before.keys else keys
            if wire and moved(wire.node) != wire.node:
                self.put(keys, self.outline.text(Wire(moved(wire.node), wire.port), moved(home)))
        self._name_files(before.path, after.path)
        near = partial(re.compile(rf"(?<![\w-])((?:\.\./)+){re.escape(old)}(?![\w-])").sub, rf"\g<1>{new}")
        far = partial(re.compile(rf"(?<![\w./-]){re.escape(before.path)}(?![\w-])").sub, lambda _: after.path)
        document = self.document
        for entry in self.outline.entries.values():
            is_near = self.path in self.outline.homes(entry.home)
            own = [(*entry.keys, "parms"), (*entry.keys, "spare"), ("networks", entry.node.get("network", ""))]
            for keys in own:
                given = at(document, keys)
                if (changed := with_texts(with_texts(given, near) if is_near else given, far)) != given:
                    document = put(document, keys, changed)
        self.document = document

    def copied(self, names: Collection[str]) -> Clipboard:  # type: ignore[override]
        """Its wires are whole paths, so that they mean the same wherever it is pasted."""
        own, document = {self.path_of(name) for name in names}, self.document
        for keys, _, reader, wire in self.outline.references():
            if wire and reader and own.intersection(self.outline.homes(reader)):
                document = put(document, keys, f"{wire.node}.{wire.port}".rstrip("."))
        nodes = {name: put(at(document, (*self.keys, name)), ("flags",), None) for name in names}
        return replace(super().copied(()), nodes=nodes)

    def paste(self, clipboard: Clipboard, names: Mapping[str, str]) -> None:
        paths = {path_of(old, clipboard.home): self.path_of(new) for old, new in names.items()}
        self.put(self.keys, self.nodes | {names[name]: node for name, node in clipboard.nodes.items()})
        is_own = partial(_is_inside, self.outline, set(paths.values()))
        for entry in [each for each in self.outline.entries.values() if is_own(each.path) and "network" in each.node]:
            if network := clipboard.networks.get(entry.node["network"]):
                self.put((*entry.keys, "network"), self._add_network(posixpath.basename(entry.path), network))
        for each in [each for each in self.outline.references() if each.reader and is_own(each.reader)]:
            text = at(self.document, each.keys)
            copy = next(
                (new + text[len(old) :] for old, new in paths.items() if re.match(rf"{re.escape(old)}($|[./])", text)),
                None,
            )
            self._repoint(
                each, self.outline.wire(copy, "") if copy else each.wire if clipboard.home == self.path else None
            )


def _is_inside(outline: Outline, paths: set[str], path: str) -> bool:
    return not paths.isdisjoint(outline.homes(path))


def opens(document: Json, entry: OutlineNode) -> bool:
    """Whether there is a network inside a node."""
    has_vops = at(document, ("networks", entry.node.get("network", ""), "nodes")) is not None
    return has_vops or "body" in entry.node or entry.type in presets.WITH_BODIES


def _networks_of(node: Json) -> set[str]:
    return set([node["network"]] if "network" in node else ()).union(*map(_networks_of, node.get("body", {}).values()))


def _file_of(path: str) -> str:
    return f"{file_stem(posixpath.basename(path))}.$F4.bgeo"


def _family(declared: SopType) -> str:
    return declared.function.__module__.rpartition(".")[2].replace("_", " ")


@cache
def _catalogue(context: str) -> list[Json]:
    """Of a type with several versions, the last."""
    found = {}
    for declared in (each for family in by_family().values() for each in family):
        own, _, type = declared.name.rpartition("/")
        if (own or "Sop") == context != "Object" and type not in presets.UNLISTED:
            entry = {"type": type, "label": type_label(type), "family": _family(declared), "help": declared.summary}
            found[bare(type)] = entry
    return [*found.values(), *(presets.VARIANTS if context == "Sop" else ())]
