"""What a page can ask for. A message names a method under "do", and its other fields are the arguments."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vopgen.editor.cooking.exporting import Export
from vopgen.editor.cooking.pictures import Look
from vopgen.editor.cooking.sheets import Window
from vopgen.editor.documents import code, files
from vopgen.editor.documents.fields import Editing, text_of
from vopgen.editor.documents.layout import Position
from vopgen.editor.documents.levels import with_positions
from vopgen.editor.documents.networks import Link, Network, Port
from vopgen.editor.documents.sop_networks import SopNetwork
from vopgen.editor.documents.trees import at, put
from vopgen.editor.session import Session
from vopgen.errors import Error, unknown
from vopgen.farm.origins import default_folder_of
from vopgen.graph.model import Json
from vopgen.graph.paths import file_stem, user_path
from vopgen.resources import EXAMPLES

Pair = list[str]  # a node and one of its ports


def carry_out(session: Session, message: Json) -> None:
    arguments = dict(message)
    name, is_dragging = arguments.pop("do"), arguments.pop("isDragging", False)
    if name.startswith("_") or not hasattr(Commands, name):
        raise Error(f"unknown command {name!r}")
    before, saved = session.document.json, session.document.base
    getattr(Commands(session), name)(**arguments)
    if name not in ("seek", "play"):
        session.refresh(is_dragging=is_dragging)
    if not is_dragging and (session.document.json is not before or session.document.base is not saved):
        session.keep_draft()


class Commands:
    """An edit names its network, since the page may have sent it just before the focus moved."""

    def __init__(self, session: Session) -> None:
        self._session, self._document = session, session.document

    def _focus(self, **changes: Json) -> None:
        self._session.focus = replace(self._session.focus, **changes)

    @contextmanager
    def _editing(self, path: str, names: list[str], gesture: object = None) -> Iterator[Network]:
        network = self._session.network(path)
        if network.path != path or not network.nodes.keys() >= set(names):
            raise Error("that node is no longer there")
        yield network
        self._document.edit(network.document, gesture)

    # Looking.

    def enter(self, path: str, selected: list[str]) -> None:
        """As in Houdini, going inside a node selects what is displayed there."""
        network, is_other = self._session.network(str(path)), path != self._session.focus.path
        flagged = network.flagged() if is_other and isinstance(network, SopNetwork) else None
        self._focus(path=network.path, selected=(flagged.name,) if flagged and not selected else tuple(selected))

    def reveal(self, node: str) -> None:
        """Select a node by its path, in whatever network holds it."""
        entries = self._session.network().outline.entries
        home = entries[node].home if node in entries else self._session.network(node).path
        self._focus(path=home, selected=(entries[node].name if node in entries else node.removeprefix(f"{home}/"),))

    def pane(self, name: str) -> None:
        self._focus(pane=str(name))

    def look(self, colourBy: str, wires: bool, normals: bool, numbers: bool) -> None:
        self._focus(look=Look(str(colourBy), wires, normals, numbers))

    def window(self, owner: str, first: int, sortBy: str, descending: bool, port: str) -> None:
        self._focus(window=Window(str(owner), int(first), str(sortBy), descending), port=port)

    def seek(self, frame: int) -> None:
        self._session.player.play(False)
        self._session.player.seek(int(frame))

    def play(self, isPlaying: bool) -> None:
        self._session.player.play(isPlaying)

    def stop(self) -> None:
        self._session.player.stop()

    def cook(self) -> None:
        self._session.player.cook_again()

    # The network.

    def add(self, network: str, type: str, position: Position | None, source: Pair | None) -> None:
        with self._editing(network, []) as edited:
            self._focus(selected=(edited.add(type, position, Port(*source) if source else None),))

    def connect(self, network: str, source: Pair | None, target: Pair) -> None:
        with self._editing(network, []) as edited:
            edited.connect(Port(*source) if source else None, Port(*target))

    def move(self, network: str, positions: dict[str, Position], onto: tuple[Pair, Pair] | None) -> None:
        """`onto` is a wire that the one node which is moved has been dropped on."""
        with self._editing(network, []) as edited:
            edited.move(positions)
            if onto:
                edited.insert(next(iter(positions)), Link(Port(*onto[0]), Port(*onto[1])))

    def arrange(self, network: str) -> None:
        with self._editing(network, []) as edited:
            edited.arrange()

    def delete(self, network: str, nodes: list[str], wires: list[Pair]) -> None:
        """A wire goes by the input that it ends in."""
        with self._editing(network, nodes) as edited:
            for target in wires:
                edited.wire(None, Port(*target))
            edited.delete(nodes)

    def rename(self, network: str, node: str, name: str) -> None:
        with self._editing(network, [node]) as edited:
            edited.rename(node, name := edited.checked_name(name))
            self._focus(selected=(name,))

    def flag(self, network: str, nodes: list[str], flag: str) -> None:
        with self._editing(network, nodes) as edited:
            if not isinstance(edited, SopNetwork):
                raise Error(f"a VOP has no {flag} flag")
            if flag == "bypass":
                edited.bypass(nodes)
            elif nodes:
                edited.display(nodes[-1]) if flag == "display" else edited.write(nodes[-1])

    def copy(self, network: str, nodes: list[str]) -> None:
        with self._editing(network, nodes) as edited:
            self._session.clipboard = edited.copied(nodes) if nodes else self._session.clipboard

    def paste(self, network: str, position: Position) -> None:
        with self._editing(network, []) as edited:
            if clipboard := self._session.clipboard:
                self._focus(selected=tuple(edited.pasted(clipboard, position)))

    def undo(self) -> None:
        self._document.undo()

    def redo(self) -> None:
        self._document.redo()

    # Parms.

    def parm(
        self,
        network: str,
        node: str | None,
        name: str,
        action: str = "set",
        value: Json = None,
        component: int | None = None,
        gesture: str | None = None,
    ) -> None:
        """Without a node, it is one of the graph's own."""
        session = self._session
        with self._editing(network, [node] if node else [], gesture and (gesture, network, node, name)) as edited:
            fields = {each.name: each for each in session.fields(edited, node)}
            if not (field := fields.get(name)):
                raise Error(unknown("parm", name, fields))
            values = at(session.player.values, (edited.path_of(node or ""), name))
            editing, before = Editing(field, edited.document, session.player.playhead, values), edited.document
            actions = {"key": editing.toggle_key, "freeze": editing.freeze, "revert": editing.revert}
            actions |= {"set": lambda: editing.set(value, component), "interpolate": lambda: editing.interpolate(value)}
            edited.document = actions[action]()
            if field.keys[0] == code.EDITED and at(edited.document, (*field.keys[:2], "was")) is None:
                edited.put((*field.keys[:2], "was"), field.default)
            if field.keys[0] == code.EDITED and field.raw(edited.document) == field.default:
                edited.put(field.keys[:2], None)
            if node and field.kind == "code":
                sop = edited.outline.entries[edited.path_of(node) if isinstance(edited, SopNetwork) else edited.path]
                texts = (text_of(field.raw(each)) for each in (before, edited.document))
                edited.document = code.with_sliders(edited.document, sop.keys, *texts)
            if node:
                edited.settle(node, field)
            if field.kind in ("text", "json"):
                files.require_openable(code.runnable(edited.document), self._document.path)

    # Files.

    def example(self, name: str) -> None:
        known = {path.stem: path for path in EXAMPLES.glob("*.json")}
        if name not in known:
            raise Error(unknown("example", name, known))
        self._document.edit(with_positions(code.inlined(files.read(known[name]).document, EXAMPLES), {}, {}))

    def save(self, name: str | None, consent: str) -> None:
        self._document.save(name, consent)

    def settle(self, prefersMine: bool) -> None:
        self._document.settle_clashes(prefers_mine=prefersMine)

    def dismiss(self) -> None:
        """The news that work was recovered, and that of an export which has ended."""
        session, self._document.is_recovered = self._session, False
        session.export = session.export if session.export and session.export.is_running else None

    def export(self, folder: str, frames: str, extension: str) -> None:
        """The graph's outputs; or with an extension, what is displayed."""
        session, path = self._session, self._document.path
        if session.export and session.export.is_running:
            raise Error("an export is under way")
        document, sops = code.runnable(self._document.json), session.sops()
        if extension:
            wires = [sops.outline.text(wire, "") for wire in sops.displayed()]
            outputs = [{"node": wire, "file": f"{file_stem(wire.rpartition('/')[2])}.$F4{extension}"} for wire in wires]
            document = put(put(document, ("outputs",), outputs), ("geometry",), None)
        if document.get("outputs") == []:
            raise Error("there is nothing to write; give a node the output flag")
        if not folder.strip():
            raise Error("choose a folder")
        chosen = None if Path(folder) == default_folder_of(path.stem) else user_path(folder.strip())
        session.export = Export(document, path, chosen, frames, session.options, session.changed)

    def stopExport(self) -> None:
        if self._session.export:
            self._session.export.stop()
