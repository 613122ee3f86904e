"""What the networks of one translation share, and what each has of its own."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from vopgen.errors import Error, Problems
from vopgen.houdini.description import Node, Scene
from vopgen.houdini.translation.parameters import Parameters
from vopgen.houdini.translation.parms import Reader, Timeline

INPUTS = 4
_GEOMETRY_FILES = (".bgeo", ".geo", ".bgeo.sc", ".bgeo.gz", ".obj", ".ply", ".vdb")


class Job:
    def __init__(self, scene: Scene, timeline: Timeline) -> None:
        self.scene = scene
        self.timeline = timeline
        self.parameters = Parameters(timeline)
        self.problems = Problems()
        self.notes: list[str] = []
        self.own_effects: Collection[str] = ()  # users' own node types that have no outputs, and so are always wanted

    def read(self, node: Node) -> Reader:
        return Reader(node, self.timeline)

    def sibling(self, node: Node, name: str) -> Node:
        other = self.scene.node(f"{node.parent}/{name}")
        if other is None:
            raise Error(f"it is wired to {name!r}, which the scene does not have")
        return other


@dataclass(frozen=True)
class Feed:
    """What lies behind an input: one output of a SOP, or a file."""

    sop: str = ""
    output: int = 0
    file: str = ""
    lack: str = ""  # with neither, why the user must supply it, unless that is because it is simulated


def feeds_of(job: Job, node: Node) -> dict[int, Feed]:
    """A SOP's wired inputs, looking out through the inputs of enclosing subnets."""
    feeds = {}
    for index, (_, wire) in enumerate(node.inputs):
        inner: Node | None = node
        while inner and wire and wire.node is None:
            inner = job.scene.node(inner.parent)
            wire = inner.inputs[wire.output].wire if inner and 0 <= wire.output < len(inner.inputs) else None
        if inner and wire:
            feeds[index] = Feed(f"{inner.parent}/{wire.node}", wire.output)
    return feeds


@dataclass
class Network:
    """A VOP network or a wrangle on its way into the graph."""

    job: Job
    container: Node
    feeds: dict[int, Feed]
    names: dict[str, str] = field(default_factory=dict)  # the graph's name for each parameter that it reads
    definers: dict[str, Node] = field(default_factory=dict)  # the node that declares each variable, where it is marked
    computed: dict[str, dict[str, str]] | None = None  # its parms that read geometry; None if it can have none

    def refer(self, parameter: str) -> str:
        """The network's own name for a parameter is the graph's, unless one of its Parameter VOPs has taken that."""
        name = parameter
        while name in (self.computed or ()) or self.names.setdefault(name, parameter) != parameter:
            name += "_"
        return name

    def in_graph(self, body: Mapping[str, Any]) -> dict[str, Any]:
        """The graph's network, given its nodes or its VEX."""
        renamed = {own: name for own, name in sorted(self.names.items()) if own != name}
        extras = {"parameters": renamed, "computed": dict(sorted((self.computed or {}).items()))}
        return {"description": self.container.path, **body, **{key: each for key, each in extras.items() if each}}

    def as_input(self, node: Node, text: str) -> str:
        """Text that names a SOP (`op:path`) or a geometry file, as the input that will hold that geometry."""
        if text.startswith("op:"):
            if text == "op:":  # `opinputpath` of an input with no wire
                return ""
            paths = [base.resolve(text[3:]) for base in (self.container, node)]
            feed = Feed(next((path for path in paths if self.job.scene.node(path)), paths[0]))
        elif text.lower().endswith(_GEOMETRY_FILES) and not text.endswith("defgeo.bgeo"):
            feed = Feed(file=text)
        else:
            return text
        return f"opinput:{self.number_of(feed, text)}"

    def number_of(self, feed: Feed, text: str) -> int:
        """The input that holds a geometry. A new one takes the place of an input with no wire."""
        known = [index for index, other in self.feeds.items() if other == feed]
        free = [index for index in range(INPUTS - 1, 0, -1) if index not in self.feeds]
        if not known + free:
            raise Error(f"{text!r} would be a fifth geometry, and a network reads at most {INPUTS}")
        index = (known + free)[0]
        self.feeds[index] = feed
        return index
