"""Where a SOP's geometry comes from: along wires, out of subnets, and through Object Merges."""

from __future__ import annotations

import posixpath
from typing import Any

from vopgen.errors import Error
from vopgen.houdini.description import Node, Scene, chosen
from vopgen.houdini.translation.parms import components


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


def is_on(scene: Scene, node: Node, toggle: str) -> bool:
    return (_steady(scene, node, toggle) or (0,))[0] not in ("off", 0)


def _steady(scene: Scene, node: Node, name: str) -> tuple[Any, ...] | None:
    """A parm's value, if the node has that parm. It must hold at every frame."""
    if name not in node.parms:
        return None
    parm = node.parms[name]
    value = components(parm.at(scene.settings.start))
    if parm.animated and any(parm.at(frame) != value for frame in scene.settings.frames):
        raise Error(f"parm {name}: it is animated, which is not supported here")
    return value


def result_of(scene: Scene, path: str) -> list[Node]:
    """What a subnet or an object gives: its first Output SOP, or else the displayed one."""
    children = scene.children(path)
    outputs = [node for node in children if node.type == "output" and _steady(scene, node, "outputidx") in (None, (0,))]
    return (outputs or [node for node in children if node.displayed])[:1]


def merged_objects(scene: Scene, node: Node) -> list[Node]:
    def value(name: str, default: Any) -> Any:
        return (_steady(scene, node, name) or (default,))[0]

    for toggle in ("pack", "createptgroups", "createprimgroups", "createptstring", "createprimstring"):
        if is_on(scene, node, toggle):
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
        # An Object Merge with no object to transform into leaves its geometry as it is.
        space = chosen(value("xformtype", "object"), ("none", "local", "object"))
        into = {"none": "", "local": ".", "object": str(value("xformpath", "")).strip()}[space]
        if into and (
            _object(scene, node.resolve(into)) == "/" or not is_in_place(scene, node.resolve(into), other.path)
        ):
            raise Error("parm xformtype: the transform between two objects is not supported, only 'none'")
        merged += result_of(scene, other.path) if other.type == "geo" else [other]
    return merged


def is_in_place(scene: Scene, path: str, other: str) -> bool:
    """Whether two nodes' objects share one space. What lies in no object is in the world's."""
    ends = {_object(scene, end) for end in (path, other)}
    return len(ends) == 1 or all(end == "/" or _is_unmoved(scene, end) for end in ends)


def _object(scene: Scene, path: str) -> str:
    while path != "/" and getattr(scene.node(path), "type", None) != "geo":
        path = posixpath.dirname(path)
    return path


def _is_unmoved(scene: Scene, path: str) -> bool:
    """Whether an object's space is the world's."""
    node = scene.node(path)
    if node is None or node.parent != "/obj" or any(port.wire for port in node.inputs) or node.has_pretransform:
        return False
    rest = {"t": (0, 0, 0), "r": (0, 0, 0), "s": (1, 1, 1), "scale": (1,), "lookatpath": ("",), "pathobjpath": ("",)}
    is_at_rest = all(_steady(scene, node, name) in (None, value) for name, value in rest.items())
    return is_at_rest and not is_on(scene, node, "constraints_on")
