"""A file or a dict to a `Graph`: JSON, then the schema, the upgrade, references, wires and cycles."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vopgen.errors import Error, Problems, located, unknown
from vopgen.graph.bodies import find_wire, flattened, path_of, vop_holders
from vopgen.graph.definitions import read_definitions
from vopgen.graph.libraries import Library, NodeFiles, read_libraries
from vopgen.graph.model import VARIABLE, Alias, Frames, Graph, Json, Limits, Network, Output, Sop, is_scene_path
from vopgen.graph.parameters import Parameter
from vopgen.graph.parsing import parse
from vopgen.graph.paths import file_stem, output_pattern, user_path
from vopgen.graph.schedule import wired_nodes
from vopgen.graph.schema import check_against
from vopgen.graph.upgrade import Upgraded, upgrade
from vopgen.types import Type

VERSION = 2
GraphSource = Graph | Mapping[str, Any] | str | os.PathLike[str]


def load(source: GraphSource, problems: Problems | None = None, nodes: NodeFiles = ()) -> Graph:
    """Read and check a graph. Given `problems`, it notes there each part that is wrong, and leaves it out.

    The definitions in the files `nodes` replace those of the same names.
    """
    if isinstance(source, Graph):
        if nodes:
            raise Error("nodes can be replaced only in a graph that is given as a file or a dict")
        return source
    document, path = read(source)
    return checked(document, path, read_libraries(document, path, nodes), problems)


def showing(graph: Graph, node: str) -> Graph:
    """The graph with one node, or one of its geometries, as all that it cooks and writes."""
    with located(graph.label):
        shown = graph.geometry.get(node) or _alias(node, graph.nodes)
    # The names that `--input` takes stay, but need nothing else.
    inputs = {name: Alias(alias.input, None, shown.result) for name, alias in graph.geometry.items() if alias.input}
    outputs = tuple(each for each in graph.outputs if each.geometry == node and not each.is_optional)
    default = Output(node, f"{file_stem(node.rpartition('/')[2])}.$F4.bgeo")
    return replace(graph, geometry=inputs | {node: shown}, outputs=outputs or (default,))


def with_maths(graph: Graph, maths: str | None) -> Graph:
    """The graph as if its file held this `maths`, unless that is None."""
    if maths not in (None, "exact", "fast"):
        raise Error(f"maths: expected 'exact' or 'fast', not {maths!r}")
    if maths is None or maths == graph.maths:
        return graph
    return replace(graph, maths=maths, document={**graph.document, "maths": maths})


def with_stand_ins(graph: Graph, are_wanted: bool) -> Graph:
    """The graph as if its file allowed stand-ins, if they are wanted. Version 1 has no node that needs one."""
    if not are_wanted or graph.stand_ins or graph.document.get("version") != VERSION:
        return graph
    return replace(graph, stand_ins=True, document={**graph.document, "stand_ins": True})


def with_precision(graph: Graph, precision: int | None) -> Graph:
    """The graph as if its file gave this precision."""
    if precision not in (None, 32, 64):
        raise Error(f"precision: expected 32 or 64, not {precision!r}")
    if precision is None or precision == graph.precision:
        return graph
    return replace(graph, precision=int(precision), document={**graph.document, "precision": int(precision)})


def read(source: Mapping[str, Any] | str | os.PathLike[str]) -> tuple[dict[str, Json], Path]:
    """A graph's JSON, and its path."""
    if not isinstance(source, Mapping | str | os.PathLike):
        raise Error(f"a graph is a path or a dict, not a {type(source).__name__}")
    path = Path("graph") if isinstance(source, Mapping) else user_path(source)
    with located(path):
        return parse(source if isinstance(source, Mapping) else path), path


def checked(
    document: dict[str, Json], path: Path, libraries: Sequence[Library], problems: Problems | None = None
) -> Graph:
    found = Problems()
    with located(path):
        if isinstance(version := document.get("version"), int) and version > VERSION:
            raise Error(f"is in format version {version}, but this vopgen reads up to {VERSION}; upgrade vopgen")
        check_against(document, "version1" if version == 1 else "version2")
        upgraded = upgrade(document, found) if version == 1 else Upgraded(document)
        graph = replace(_build(upgraded, path, libraries, found), document=document)
    with problems.at(path) if problems else located(path):
        found.raise_any()
    return graph


def _build(upgraded: Upgraded, path: Path, libraries: Sequence[Library], problems: Problems) -> Graph:
    document = upgraded.document
    given = document.get("frames", {})
    start = int(given.get("start", 1))
    substeps, first_substeps = int(given.get("substeps", 1)), int(given.get("first_substeps", 0))
    frames = Frames(start, int(given.get("end", start)), given.get("fps", 24.0), substeps, first_substeps or None)
    if first_substeps > substeps:
        problems.add(f"frames: first_substeps is {first_substeps}, but a frame has only {substeps}")
    if frames.end < frames.start:
        problems.add(f"frames: the end, {frames.end}, comes before the start, {frames.start}")
    if not math.isfinite(frames.fps):
        problems.add(f"frames: fps is {frames.fps}")

    parameters, networks, outputs = {}, {}, []
    shortcuts = {name: given["parm"] for name, given in document.get("parameters", {}).items() if "parm" in given}
    for name, given in document.get("parameters", {}).items():
        with problems.at(f"parameter {name!r}"):
            if name not in shortcuts:
                parameters[name] = Parameter.parse(given)
    deferred = {name: Problems() for name in document.get("networks", {}) if is_scene_path(name)}
    for name, given in document.get("networks", {}).items():
        networks[name] = _network(name, given, document.get("parameters", {}), deferred.get(name, problems))
    nodes = flattened(document["nodes"], networks, upgraded.names, problems)
    nodes = with_problems(nodes, {name: found.found for name, found in deferred.items()})
    nodes |= {} if upgraded.names else vop_holders(nodes, networks)
    geometry = {}
    for name, given in document.get("geometry", {}).items():
        with problems.at(f"geometry {name!r}"):
            geometry[name] = _alias(given, nodes)
    for number, given in enumerate(document["outputs"] if "outputs" in document else _default_outputs(document, nodes)):
        with problems.at(f"outputs[{number}]"):
            if given["node"] not in geometry:
                geometry[given["node"]] = _alias(given["node"], nodes)
            outputs.append(_output(given, upgraded.has_default_outputs))
    return Graph(
        label=str(path),
        name=path.stem,
        folder=_folder(path, document),
        document=document,
        frames=frames,
        limits=Limits(**{name: int(most) for name, most in document.get("limits", {}).items()}),
        precision=int(document.get("precision", 32)),
        volumes=document.get("volumes", "primitives"),
        maths=document.get("maths", "exact"),
        stand_ins=document.get("stand_ins", False),
        parameters=parameters,
        variables=document.get("variables", {}),
        networks=networks,
        nodes=nodes,
        geometry=geometry,
        outputs=tuple(outputs),
        definitions=read_definitions(document, path, libraries),
        file=path.absolute(),
        shortcuts=shortcuts,
    )


def _folder(path: Path, document: Json) -> Path:
    return (path.absolute().parent / document["folder"]).resolve() if "folder" in document else path.absolute().parent


def with_problems(nodes: Mapping[str, Sop], by_network: Mapping[str, Sequence[str]]) -> dict[str, Sop]:
    """The mistakes of a scene's networks count only for the nodes that run them."""
    return {
        path: replace(node, problems=(*node.problems, *found))
        if (found := by_network.get(node.network or ""))
        else node
        for path, node in nodes.items()
    }


def _require(what: str, name: str | None, known: Collection[str]) -> None:
    if name is not None and name not in known:
        raise Error(unknown(what, name, known))


def _network(name: str, given: Json, parameters: Collection[str], problems: Problems) -> Network:
    place = "" if is_scene_path(name) else f"network {name!r}"
    if ("nodes" in given) == ("vex" in given):
        problems.add(f"network {name!r}: needs either 'nodes' or 'vex'")
    for parameter in given.get("parameters", {}).values() if place else ():
        with problems.at(place):
            _require("parameter", parameter, parameters)
    found = Problems()
    nodes = wired_nodes(given.get("nodes", {}), found)
    with problems.at(place):
        found.raise_any()
    vex = "\n".join(given["vex"]) if isinstance(given.get("vex"), list) else given.get("vex")
    computed = {own: (Type(each["type"]), each["vex"]) for own, each in given.get("computed", {}).items()}
    return Network(name, nodes, vex, given.get("parameters", {}), given.get("match", "id"), computed=computed)


def _alias(given: Json, nodes: Mapping[str, Sop]) -> Alias:
    if isinstance(given, str):
        return Alias(None, None, find_wire(given, nodes))
    source = find_wire(given["input"], nodes) if "input" in given else None
    start = find_wire(given["start"], nodes) if "start" in given else source
    return Alias(source and source.node, start, find_wire(given["result"], nodes))


def _default_outputs(document: Json, nodes: Mapping[str, Sop]) -> list[Json]:
    """Each node that no other reads, unless it only holds parms."""
    read = {wire.node for node in nodes.values() for wire in node.wires}
    ends = {name: node for name in document["nodes"] if (node := nodes.get(path_of(name))) and node.path not in read}
    wanted = [name for name, node in ends.items() if node.type != VARIABLE and (node.wires or node.type != "null")]
    return [{"node": name, "file": f"{file_stem(name)}.$F4.bgeo"} for name in wanted]


def _output(given: Json, is_optional: bool) -> Output:
    attributes = tuple(given["attributes"]) if "attributes" in given else None
    pattern, every = output_pattern(given["file"]), int(given.get("every", 1))
    return Output(given["node"], pattern, given.get("attribute"), attributes, every, is_optional)
