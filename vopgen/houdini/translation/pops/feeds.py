"""The geometry that a POP or a DOP object takes from a SOP."""

from __future__ import annotations

import posixpath

from vopgen.errors import Error
from vopgen.houdini.description import Node
from vopgen.houdini.translation.job import Feed
from vopgen.houdini.translation.pops.builder import CONTEXTS, Pop
from vopgen.houdini.translation.wiring import is_in_place

_AT_REST = {"t": [0, 0, 0], "r": [0, 0, 0], "s": [1, 1, 1], "scale": 1, "p": [0, 0, 0], "pr": [0, 0, 0]}


def picked(pop: Pop, menu: str, path: str, choices: str = "none dop") -> str:
    """The geometry that a menu and a path pick. `choices` are the menu's tokens for the path and for DOP data."""
    own, simulated = choices.split()
    choice = pop.menu(menu, " ".join([own, simulated, *CONTEXTS]))
    if choice == own:
        return placed(pop, path)
    feed = Feed() if choice == simulated else pop.builder.context(choice)
    return pop.builder.geometry(feed, f"{pop.node.name}_geometry")


def _named(pop: Pop, parm: str) -> Feed | None:
    """A SOP, or the one that an object displays."""
    if not (text := pop.read.text(parm)):
        return None
    path, scene = pop.node.resolve(text), pop.job.scene
    if ":" in path:  # the data of another simulation
        return Feed()
    inside = scene.children(path) if getattr(scene.node(path), "type", "") == "geo" else []
    return Feed(next((sop.path for sop in inside if sop.displayed), path))


def share_a_space(pop: Pop, path: str, other: str) -> bool:
    try:
        return is_in_place(pop.job.scene, path, other)
    except Error:  # an object is animated
        return False


def _needs_moving(pop: Pop, feed: Feed | None) -> bool:
    return bool(feed and feed.sop and pop.on("usetransform") and not share_a_space(pop, feed.sop, pop.node.path))


def unmoved(pop: Pop, parm: str) -> Feed | None:
    if _needs_moving(pop, feed := _named(pop, parm)):
        raise Error(f"parm {parm}: the transform of its object is not supported; turn off usetransform")
    return feed


def placed(pop: Pop, parm: str, *, moves: bool = True) -> str:
    """The geometry at a path, with its object's transform if the node uses that. If it `moves`, on every substep."""
    builder, feed = pop.builder, _named(pop, parm)
    geometry = builder.geometry(feed, f"{pop.node.name}_geometry", moves=moves)
    if not feed or not _needs_moving(pop, feed):
        return geometry
    path = feed.sop
    while path != "/" and posixpath.dirname(path) != "/obj":
        path = posixpath.dirname(path)
    if (node := pop.job.scene.node(path)) is None or not share_a_space(pop, pop.node.path, "/"):
        raise Error(f"parm {parm}: the transform between two objects is not supported; turn off usetransform")
    holder = free_object(pop, node, moves=moves)
    t, r, s, scale, p, pr = (holder.value(name, default) for name, default in _AT_REST.items())
    code = f"""
        matrix pop_place = maketransform(0, 0, {t}, {r}, {s} * {scale}, {p}, {pr});
        @P *= pop_place;
        if (haspointattrib(0, "v")) setpointattrib(0, "v", @ptnum, @v * matrix3(pop_place));
        if (haspointattrib(0, "N"))
            setpointattrib(0, "N", @ptnum, normalize(@N * transpose(invert(matrix3(pop_place)))));
    """
    moved = builder.scratch(f"{pop.node.name}_placed")
    steps = builder.plan.steps if moves else builder.plan.setup
    steps += [{"copy": geometry, "into": moved}, {"run": pop.network(code, "_place"), "over": moved, "class": "point"}]
    return moved


def free_object(pop: Pop, node: Node, *, moves: bool) -> Pop:
    """An object that nothing places but its own parms."""
    holder = Pop(pop.builder, node, None)
    if (
        node.parent != "/obj"
        or node.type == "subnet"
        or node.has_pretransform
        or any(port.wire for port in node.inputs)
    ):
        raise Error(f"the transform of {node.path}, which has a parent or a pre-transform, is not supported")
    for name, value in {
        "xOrd": "srt",
        "rOrd": "xyz",
        "lookatpath": "",
        "pathobjpath": "",
        "constraints_on": "off",
    }.items():
        holder.only(name, value, "0")
    if not moves:
        require_still(holder)
    return holder


def require_still(pop: Pop) -> None:
    if any(len(pop.job.timeline.samples(pop.node.parms[name])) > 1 for name in _AT_REST if name in pop.node.parms):
        raise Error("a collider that moves is not supported")
