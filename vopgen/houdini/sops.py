"""Turn the SOPs that feed a network into a geometry's `source`, or say why they cannot be one.

Standard library only, Python 3.9 and later.
"""

from __future__ import annotations

import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from vopgen.errors import Error, Problems
from vopgen.houdini.description import Node, Ramp, Scene
from vopgen.sources.checking import check, read_settings, used_inputs
from vopgen.sources.declarations import SOPS, Settings


@dataclass
class Upstream:
    source: dict[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)  # stored geometry, by the name that the source gives it
    notes: list[str] = field(default_factory=list)  # where the geometry will differ from Houdini's


def feeding(scene: Scene, node: Node, index: int) -> Node | None:
    """The SOP wired to an input, looking out through the inputs of enclosing subnets."""
    while index < len(node.inputs) and (wire := node.inputs[index].wire):
        path = node.parent if wire.node is None else posixpath.join(node.parent, wire.node)
        other = scene.node(path)
        if other is None:
            raise Error(f"{node.path}: input {index + 1} comes from {path}, which the scene does not describe")
        if wire.node is not None:
            if wire.output:
                raise Error(f"{other.path}: only a SOP's first output can be a source")
            return other
        node, index = other, wire.output
    return None


def source_of(scene: Scene, sop: Node) -> Upstream:
    """The source that makes a SOP's geometry. The `Error` lists the nearest obstacle on each branch."""
    upstream, problems = Upstream({"nodes": {}, "output": _name(sop, sop)}), Problems()
    nodes = upstream.source["nodes"]
    pending = [sop]
    while pending:
        node = pending.pop()
        name = _name(node, sop)
        if name not in nodes:
            nodes[name] = {}
            with problems.at(node.path):
                type, parms, inputs = _translated(scene, node, upstream)
                fields = {"type": type, "inputs": [_name(other, sop) for other in inputs], "parms": parms}
                nodes[name] = {key: value for key, value in fields.items() if value}
                pending += inputs
    problems.raise_any()
    upstream.source["nodes"] = {node.name: nodes[node.name] for node in check(upstream.source)}
    return upstream


def _name(node: Node, last: Node) -> str:
    return node.path.removeprefix(last.parent + "/")


def _translated(scene: Scene, node: Node, upstream: Upstream) -> tuple[str, dict[str, Any], list[Node]]:
    """A node's type, the parms that are not at their defaults, and its inputs."""
    if node.bypassed:
        first = feeding(scene, node, 0)
        return "null", {}, [first] if first else []
    if node.stored_geometry:
        file = re.sub(r"[^\w.-]", "_", node.path.strip("/").replace("/", ".")) + ".bgeo"
        upstream.files[file] = node.stored_geometry()
        return "file", {"file": file}, []
    if node.type == "subnet":
        return "null", {}, _result(scene, node.path)
    if node.type == "object_merge":
        return "merge", {}, _merged_objects(scene, node)
    if node.type not in SOPS:
        raise Error(f"the {node.type} SOP is not supported as a source")

    declared = SOPS[node.type].parms
    settings = read_settings(node.type, lambda name: _declared_value(scene, node, name))
    # A switch's other branches may hold anything, so inputs are picked by position before they are followed.
    wired = [str(index) if port.wire else None for index, port in enumerate(node.inputs)]
    inputs = [feeding(scene, node, int(index)) for index in used_inputs(node.type, settings, wired)]
    upstream.notes += [f"{node.path}: {note}" for note in _notes(node.type, settings)]
    parms = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in settings.items()
        if value != declared[name if name in declared else re.sub(r"\d+$", "#", name)].default
    }
    found = [other for other in inputs if other]
    return ("null", {}, found) if node.type == "switch" else (node.type, parms, found)


def _notes(type: str, settings: Settings) -> list[str]:
    if type.startswith("scatter"):
        relaxed = ", and Relax Iterations only turns their even spacing on" if settings.get("relaxiterations") else ""
        return [f"the points have Houdini's density but another pattern{relaxed}"]
    if settings.get("colortype") == "random":
        return ["the random colours are not Houdini's"]
    if type in ("sphere", "tube", "circle", "box") and (type, settings["type"]) != ("box", "poly"):
        return [] if settings["type"] == "prim" else ["the point order may differ from Houdini's"]
    return []


def _declared_value(scene: Scene, node: Node, name: str) -> Any:
    declared = SOPS[node.type].parms
    default = declared[name if name in declared else re.sub(r"\d+$", "#", name)].default
    is_tabs = name in ("switcher", "dimensionsource")  # `hou` adds a 1 to the name of a row of tabs
    value = _steady(scene, node, f"{name}1" if is_tabs and name not in node.parms else name)
    if value is None or isinstance(default, tuple):
        return value
    first = value[0] if value else ""
    if isinstance(default, str) and not (name in declared and declared[name].menu):
        return first if isinstance(first, str) else f"{first:g}"
    with suppress(ValueError):
        return float(first)
    return first


def _steady(scene: Scene, node: Node, name: str) -> tuple[Any, ...] | None:
    """A parm's value, if the node has that parm. A source is cooked once, so the value must hold at every frame."""
    if name not in node.parms:
        return None
    parm = node.parms[name]
    value = parm.at(scene.settings.start)
    if isinstance(value, Ramp):
        raise Error("expected a value, not a ramp")
    if parm.animated and any(parm.at(frame) != value for frame in scene.settings.frames):
        raise Error("it is animated, and a source is cooked only once")
    return value


def _result(scene: Scene, path: str) -> list[Node]:
    """What a subnet or an object gives: its first Output SOP, or else the displayed one."""
    children = scene.children(path)
    outputs = [node for node in children if node.type == "output" and _steady(scene, node, "outputidx") in (None, (0,))]
    return (outputs or [node for node in children if node.displayed])[:1]


def _merged_objects(scene: Scene, node: Node) -> list[Node]:
    def value(name: str, default: Any) -> Any:
        return (_steady(scene, node, name) or (default,))[0]

    for toggle in ("pack", "createptgroups", "createprimgroups", "createptstring", "createprimstring"):
        if value(toggle, "off") not in ("off", 0):
            raise Error(f"parm {toggle}: 'on' is not supported")
    merged = []
    for index in range(1, int(value("numobj", 0)) + 1):
        path = str(value(f"objpath{index}", "")).strip()
        if not path or value(f"enable{index}", "on") in ("off", 0):
            continue
        other = scene.node(node.resolve(path))
        if other is None:
            raise Error(f"parm objpath{index}: there is no node {path!r}")
        if value(f"group{index}", "") != "":
            raise Error(f"parm group{index}: merging a group is not supported")
        transform = value("xformtype", "local")
        into_own_object = transform in ("local", 1) and other.path.startswith(_object(scene, node) + "/")
        if transform not in ("none", 0) and not into_own_object:
            raise Error("parm xformtype: the transform between two objects is not supported, only 'none'")
        merged += _result(scene, other.path) if other.type == "geo" else [other]
    return merged


def _object(scene: Scene, node: Node) -> str:
    path = node.parent
    while path != "/" and getattr(scene.node(path), "type", None) != "geo":
        path = posixpath.dirname(path)
    return path
