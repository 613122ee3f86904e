"""A scene as a graph: `vopgen.import_hip`, and what every command does with a scene."""

import copy
import difflib
import hashlib
import json
import os
import posixpath
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vopgen.cook.checking import idle_engine, remembered_document, traced
from vopgen.cook.engine import Engine
from vopgen.errors import Error, located
from vopgen.formats.files import about, replacing
from vopgen.graph import Graph
from vopgen.graph.definitions import definitions_in
from vopgen.graph.libraries import NodeFiles, listed
from vopgen.graph.model import Json, Wire
from vopgen.graph.paths import file_stem, user_path
from vopgen.houdini.description import Scene
from vopgen.houdini.hip import SavedScene
from vopgen.houdini.notes import notes_on
from vopgen.houdini.translation.job import Job
from vopgen.houdini.translation.nodes import Translation, displayed_objects
from vopgen.toolchain import cache

ScenePath = str | os.PathLike[str]


@dataclass
class Imported:
    document: Json
    translation: Translation
    engine: Engine  # which has checked it
    roots: list[Wire]
    problems: list[str] = field(default_factory=list)  # apart from those behind its named inputs
    notes: list[str] = field(default_factory=list)  # what the artist should know
    attributes_wanted: list[str] = field(default_factory=list)  # of a network's first input

    def raise_any(self) -> None:
        if self.problems:
            raise Error(*(f"{self.engine.graph.label}: {problem}" for problem in dict.fromkeys(self.problems)))


def import_hip(
    scene: ScenePath, node: str | None = None, nodes: NodeFiles = (), *, stand_ins: bool = False
) -> dict[str, Json]:
    """The graph of a scene's displayed objects, or of the node at the path `node`. docs/import.md is the manual.

    Geometry that the scene itself stores is written to the user's cache folder, and the graph refers to it there.
    The files `nodes` define nodes that stand in for third-party assets.
    """
    with SavedScene(scene := user_path(scene)) as opened:
        document: dict[str, Json] = imported(opened, node, nodes, scene, stand_ins=stand_ins).document
    return document


def scene_graph(scene: Path, node: str | None, nodes: NodeFiles = (), *, may_be_empty: bool = False) -> Graph:
    """All of a scene, with its displayed objects or `node` as its outputs. Nothing has been traced."""
    with SavedScene(scene) as opened, located(scene):
        translation = translation_of(opened, nodes)
        translation.want_everything()
        roots = _roots(translation, node, may_be_empty=may_be_empty)
        document = _with_outputs(translation.finish(), roots)
        _store(translation, _in_cache)
    return remembered_document(document, Path(scene), nodes)


def translation_of(scene: Scene, nodes: NodeFiles = (), fed: Collection[str] = ()) -> Translation:
    return Translation(Job(scene, definitions_in(nodes)), fed)


def imported(
    scene: Scene, node: str | None, nodes: NodeFiles = (), label: ScenePath = "", *, stand_ins: bool = False
) -> Imported:
    """What some results need of a scene. Only what lies behind a named input may be blocked."""
    (result := attempted(scene, node, nodes, label, stand_ins=stand_ins)).raise_any()
    return result


def attempted(
    scene: Scene,
    node: str | None,
    nodes: NodeFiles = (),
    label: ScenePath = "",
    fed: Collection[str] = (),
    inputs: Callable[[Mapping[str, tuple[str, int]]], Mapping[str, Any]] = lambda fed: {},
    *,
    stand_ins: bool = False,
) -> Imported:
    """The SOPs that are `fed` become File SOPs that name no file. For the check, `inputs` supplies those."""
    from vopgen.houdini.translation.one_network import NETWORK_TYPES, OneNetwork, pop_network_of
    from vopgen.houdini.translation.parameters import named_parameters

    label, translation = Path(label or Path(scene.settings.file).name), translation_of(scene, nodes, fed)
    with located(label):
        path = node and pop_network_of(translation, _found(scene, node))
        chosen = scene.node(path) if path else None
        network = OneNetwork(translation, chosen) if chosen and chosen.base_type in NETWORK_TYPES else None
        paths = [] if network else _roots(translation, path)

    def checked() -> Imported:
        with located(label):
            document = network.graph() if network else _with_outputs(translation.finish(), paths)
            _store(translation, _in_cache)
        document |= {"stand_ins": True} if stand_ins else {}
        document["folder"] = Path(scene.settings.file).parent.as_posix()
        used = {vop["type"] for each in document["networks"].values() for vop in each["nodes"].values()}
        if used & definitions_in(nodes).keys():
            document["libraries"] = [file.absolute().as_posix() for file in listed(nodes)]
        engine = idle_engine(graph := remembered_document(document, label), inputs(translation.stand_ins))
        roots = [graph.geometry[output.geometry].result for output in graph.outputs]
        with warnings.catch_warnings(action="ignore"):
            return Imported(document, translation, engine, roots, traced(engine, roots, graph.frames.start)[1].found)

    result = checked()
    while network and (network.name_geometries(result.engine) or network.cut_unread(result.engine)):
        result = checked()
    if network and network.blame_inputs(result.engine, result.problems):
        result = checked()
    engine, document = result.engine, result.document
    if network:
        excused = network.describe_inputs(engine, document["geometry"])
        result.problems = [problem for problem in result.problems if problem not in excused]
        result.attributes_wanted = network.attributes_wanted(engine)
        document["parameters"] = named_parameters(translation.entries, engine, network.node.path)
    result.notes = notes_on(engine)
    document["description"] = ". ".join([f"{path} of {label.name}" if path else label.name, *result.notes])
    return result


def _found(scene: Scene, node: str) -> str:
    path = "/" + posixpath.normpath(str(node).strip().replace("\\", "/")).strip("/")
    if path in scene and path.startswith("/obj/"):
        return path
    if f"/obj{path}" in scene and not str(node).strip().startswith("/"):
        return f"/obj{path}"
    known, waiting = list[str](), ["/obj"]
    while waiting:
        known += (paths := scene.paths_in(waiting.pop()))
        waiting += [*paths, *(f"{each}/d" for each in paths)]
    nearest = [each for each in known if each.lower().endswith(path.lower())][:5]
    nearest = nearest or difflib.get_close_matches(path, known, n=3, cutoff=0)
    raise Error(f"there is no node {path} in /obj" + f"; the nearest are {', '.join(nearest)}" * bool(nearest))


def _roots(translation: Translation, node: str | None, *, may_be_empty: bool = False) -> list[str]:
    shown = displayed_objects(translation.job) if node is None else {_found(translation.scene, node): "geo"}
    roots = [path for path, type in shown.items() if type == "geo"]
    if not roots and not may_be_empty:
        raise Error("no geometry object is displayed; choose an object or a SOP with --node PATH")
    for path, type in shown.items() if roots else ():
        if not re.search("^geo$|^null$|cam|light|ambient", type):
            translation.job.notes[roots[0]].append(f"{path} is displayed, but a {type} object is not written")
    for path in roots:
        translation.want(path)
    return roots


def _with_outputs(document: Json, roots: list[str]) -> Json:
    """Each is named after its node, or after its whole path if names are shared."""
    names = [file_stem(posixpath.basename(path)) for path in roots]
    folded = [name.casefold() for name in names]
    stems = [
        name if folded.count(name.casefold()) == 1 else f"{file_stem(path.removeprefix('/obj'))}_{at + 1}"
        for at, (path, name) in enumerate(zip(roots, names, strict=True))
    ]
    return document | {
        "outputs": [{"node": path, "file": f"{stem}.$F4.bgeo"} for path, stem in zip(roots, stems, strict=True)]
    }


def _store(translation: Translation, name: Callable[[str, bytes], Json]) -> None:
    for path, data in translation.files.items():
        translation.entries[path]["parms"]["file"] = name(path, data)


def _in_cache(node: str, data: bytes) -> str:
    path = cache.scene_geometry() / f"{hashlib.sha256(data).hexdigest()[:32]}.bgeo"
    with about(path, "write"):
        if not path.is_file() or path.stat().st_size != len(data):
            with replacing(path) as draft:
                draft.write_bytes(data)
    return path.as_posix()


def files_of(result: Imported, path: Path) -> dict[Path, bytes]:
    """The graph's file, and beside it the geometry that the scene stores. Its paths are relative where they can be."""
    document, files = copy.copy(result.document), {}
    folder = Path(document["folder"])

    def relative(file: str | Path, start: Path) -> str:
        with suppress(ValueError):  # on Windows, another drive
            return Path(os.path.relpath(Path(file).resolve(), start.resolve())).as_posix()
        return Path(file).absolute().as_posix()

    def beside(node: str, data: bytes) -> Json:
        files[file := path.with_name(f"{path.stem}.{node[1:].replace('/', '.')}.bgeo")] = data
        return {"expand": "$GRAPH/" + re.sub("[$`]", r"\\\g<0>", file.name)}

    _store(result.translation, beside)
    document["folder"] = relative(folder, path.parent)
    if "libraries" in document:
        document["libraries"] = [relative(file, path.parent) for file in document["libraries"]]
    return {path: (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()} | files
