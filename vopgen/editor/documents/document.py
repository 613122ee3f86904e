"""The graph that is open: its history, its file, and what to do when the two have parted."""

from json import dumps
from pathlib import Path

from vopgen.editor.documents import code, files
from vopgen.editor.documents.drafts import Draft
from vopgen.editor.documents.levels import with_positions
from vopgen.editor.documents.trees import Keys, merged, put
from vopgen.errors import Error
from vopgen.graph.libraries import NodeFiles
from vopgen.graph.model import Json
from vopgen.graph.parsing import is_scene
from vopgen.graph.paths import user_path

_MOST_STEPS = 500  # that can be undone


class NeedsConsent(Error):
    """A save would replace something. It is done only if the user says so, for the files as they are now."""

    def __init__(self, question: str, consent: str) -> None:
        super().__init__(question)
        self.consent = consent


class Document:
    """`json` is what is being edited, and `base` what the file held when it was last read or written."""

    def __init__(self, path: Path | None, nodes: NodeFiles = ()) -> None:
        self.nodes = nodes  # files of definitions, beside those that it names
        self.is_named, self.path = path is not None, (path or Path("untitled.json")).absolute()
        if not is_scene(self.path):
            _require_json(self.path)
        self.json: Json = files.BLANK
        self.base: Json = files.BLANK
        self.trouble = ""  # why the file, as it is now, cannot be read
        self.clashes: list[Keys] = []  # where it has been changed both here and elsewhere
        self.definitions = files.definitions_of(self.json, self.path, self.nodes)
        self._theirs: Json = None  # the file's contents, during a clash
        self._digest: str | None = None  # of the file, when it was last looked at
        self._loss = ""
        self._past: list[Json] = []
        self._future: list[Json] = []
        self._gesture: object = None
        self._draft = Draft(self.path if path else Path.cwd())
        if self.is_named and (is_scene(self.path) or self.path.exists()):
            self._digest = files.digest_of(self.path)
            self.json = self.base = self._read()
        self.is_recovered = bool(work := self._draft.recovered())
        if work:
            theirs, self.base, self.json = self.base, work["base"], work["json"]
            self._take(theirs if self._digest else self.base)
            self._past = [theirs]

    @property
    def is_unsaved(self) -> bool:
        return self.json is not self.base and bool(self.json != self.base)

    @property
    def needs_name(self) -> bool:
        return not self.is_named or is_scene(self.path)

    @property
    def folder(self) -> Path:
        return files.folder_of(self.json, self.path)

    @property
    def steps(self) -> tuple[int, int]:
        """That can be undone, and redone."""
        return len(self._past), len(self._future)

    def edit(self, json: Json, gesture: object = None) -> None:
        """Edits of one `gesture` that follow each other, as a slider's do, are undone together."""
        if json is self.json or json == self.json:
            return
        if gesture is None or gesture != self._gesture:
            self._past = [*self._past[1 - _MOST_STEPS :], self.json]
        self.json, self._future, self._gesture = json, [], gesture

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def _travel(self, source: list[Json], other: list[Json]) -> None:
        if source:
            other.append(self.json)
            self.json, self._gesture = source.pop(), None

    def keep_draft(self) -> None:
        if self.is_unsaved:
            self._draft.keep({"base": self.base, "json": self.json})
        else:
            self._draft.discard()

    def _read(self) -> Json:
        document, self._loss = files.read(self.path)
        self.definitions = files.definitions_of(document, self.path, self.nodes)
        return with_positions(document, self.base, self.definitions)

    def look_at_file(self) -> None:
        """Take in what another program has changed. A file that is gone changes nothing."""
        self.definitions = files.definitions_of(self.json, self.path, self.nodes)
        try:
            if self.is_named and (digest := files.digest_of(self.path)) != self._digest:
                self._digest, self.trouble, self.clashes = digest, "", []
                self._take(self._read() if digest else self.base)
        except Error as error:
            self.trouble = str(error)

    def _take(self, theirs: Json) -> None:
        both, self.clashes = merged(self.base, self.json, theirs) if self.is_unsaved else (theirs, [])
        if self.clashes:
            self._theirs = theirs
        else:
            self.edit(both)
            self.base = theirs

    def settle_clashes(self, *, prefers_mine: bool) -> None:
        if self.clashes:
            self.edit(merged(self.base, self.json, self._theirs, prefers_mine=prefers_mine)[0])
            self.base, self.clashes = self._theirs, []

    def save(self, name: str | None = None, consent: str = "") -> None:
        """To its own file, or to another, which then becomes its own. A scene is never written to."""
        if name is None and self.needs_name:
            raise Error("choose a name for the graph")
        path = self.path if name is None else _require_json(self.path.parent / user_path(name.strip()))
        if is_scene(path.resolve()):
            raise Error(f"{path} is a link to a scene, which is never written to")
        is_own = self.is_named and path.resolve() == self.path.resolve()
        if is_own:
            self.look_at_file()
            if self.clashes:
                raise Error(f"{path.name} has been changed elsewhere too; first choose whose changes to keep")
        document, beside = (self.json, {}) if is_own else files.moved(self.json, self.path, path)
        is_dropped = not self.is_named and '"file"' not in dumps(document["nodes"])  # since it has no paths to keep
        document = put(put(document, ("folder",), None) if is_dropped else document, (code.EDITED,), None)
        files.require_openable(document, path)
        written, replaced = {path: files.as_bytes(document), **beside}, {}
        if not is_own or self.trouble or self._loss:
            replaced[path] = (
                "exists already" if not is_own else "has been changed elsewhere" if self.trouble else self._loss
            )
        for file, edited in self.json.get(code.EDITED, {}).items():
            own = code.path_in(self.folder, file)
            written[own] = code.as_bytes(edited["text"], own)
            if code.text_in(own) not in (edited["was"], edited["text"]):
                replaced[own] = "has been changed elsewhere"
        replaced |= {
            file: "exists already" for file, data in beside.items() if file.exists() and file.read_bytes() != data
        }
        _ask(replaced, consent)
        for file, data in reversed(written.items()):
            files.write(file, data)
        self._draft.discard()
        self.path, self.is_named, self._draft = path, True, Draft(path)
        self._digest, self._loss, self.trouble, self.clashes = files.digest_of(path), "", "", []
        if document != self.json:  # earlier steps would mean something else here
            self._past, self._future = [], []
        self.json = self.base = document
        self._gesture, self.is_recovered = None, False


def _ask(replaced: dict[Path, str], consent: str) -> None:
    digests = {file: digest for file in replaced if (digest := files.digest_of(file))}
    if digests and (wanted := " ".join(digests.values())) != consent:
        raise NeedsConsent(" ".join(f"{file.name} {replaced[file]}." for file in digests), wanted)


def _require_json(path: Path) -> Path:
    if path.suffix.lower() != ".json":
        raise Error(f"{path}: a graph's name must end in .json")
    return path
