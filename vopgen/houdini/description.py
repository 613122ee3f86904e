"""The plain description of a scene, which both a saved file and a live Houdini session provide.

It is lazy: a source describes only the nodes that the translator asks for, and evaluates only the parms that it
reads. Standard library only, Python 3.9 and later.
"""

from __future__ import annotations

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Union

from vopgen.errors import Error, unknown

RAMP_INTERPOLATIONS = ("constant", "linear", "catmull-rom", "monotonecubic", "bezier", "bspline", "hermite")
IDENTITY = tuple(float(index % 5 == 0) for index in range(16))
COMPONENT_SUFFIXES = ("xyzw", "rgba", "uvw", ("min", "max"), tuple(str(number) for number in range(1, 17)))


@dataclass(frozen=True)
class Settings:
    """What a scene says of itself. `start` and `end` are its playback range."""

    file: str
    version: tuple[int, ...]  # of Houdini: (19, 5, 640)
    fps: float
    start: int
    end: int

    @property
    def frames(self) -> range:
        return range(self.start, self.end + 1)


class RampPoint(NamedTuple):
    position: float
    value: float | tuple[float, ...]  # a number, or an RGB colour
    interpolation: str  # one of RAMP_INTERPOLATIONS


@dataclass(frozen=True)
class Ramp:
    points: tuple[RampPoint, ...]
    color_space: str = "rgb"  # in which colours blend, in lower case


Component = Union[int, float, str]  # noqa: UP007
Value = Union[tuple[Component, ...], Ramp]  # noqa: UP007
Kind = Literal["int", "float", "string", "ramp", "unknown"]


@dataclass(frozen=True)
class Parm:
    """A parm tuple (`freq`, not `freqx`) or a whole ramp.

    `at(frame)` evaluates it, or raises `vopgen.Error`. A toggle is "on" or "off", a menu is its token, and text has
    its variables and backticks expanded. A saved scene does not record the types of built-in parms: there `kind` is
    "unknown", and whatever looks like a number is one.
    """

    at: Callable[[float], Value]
    kind: Kind = "unknown"  # toggles and ordered menus are "int"
    animated: bool = False  # whether `at` may depend on the frame
    raw: str | None = None  # text before expansion, for the code of Inline VOPs and for file names with $F
    menu: tuple[str, ...] = ()  # the tokens of an ordered menu, where known: `chi` gives the index
    follows: tuple[str, str] | None = None  # the node path and parm name that every component plainly refers to
    spare: bool = False  # added by the artist, not part of the node's type
    formulas: Callable[[], tuple[Formula, ...]] | None = None  # one a component if it reads geometry that `at` cannot


class Sop(NamedTuple):
    """The geometry of the SOP at a path, or that on one of its inputs."""

    path: str
    input: int | None = None


Formula = tuple[Union[str, Sop, Parm], ...]  # noqa: UP007  # VEX, with geometries and plain numbers left to fill in


class Wire(NamedTuple):
    """Where an input's value comes from, with routing dots already followed."""

    node: str | None  # a sibling's name, or None for an input of the enclosing subnet
    output: int  # the position among that node's outputs, or among the subnet's inputs


class Input(NamedTuple):
    name: str
    wire: Wire | None = None


@dataclass(frozen=True)
class Node:
    """A node of any context. `parms` may be a lazy mapping, and leaves out the keys of ramps."""

    path: str
    type: str  # with its namespace and version: "unifiednoise::3.0"
    inputs: Sequence[Input] = ()  # by position, unwired ones too
    outputs: Sequence[str] = ()  # by position; may stop after the last wired one
    parms: Mapping[str, Parm] = field(default_factory=dict)
    bypassed: bool = False
    displayed: bool = False
    has_pretransform: bool = False  # an object that is moved by more than its parms
    bypass_inputs: Mapping[str, str] = field(default_factory=dict)  # the input that each output passes on, if known
    stored_geometry: Callable[[], bytes] | None = None  # the .bgeo that a locked SOP or a Stash SOP keeps

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def base_type(self) -> str:
        """The type without its version: "scatter" for "scatter::2.0"."""
        name, _, version = self.type.rpartition("::")
        return name if name and version[:1].isdigit() else self.type

    def resolve(self, path: str) -> str:
        """The absolute form of a path that is written on this node."""
        return resolve(self.path, path)


def is_previous_frame(node: Node) -> bool:
    """Whether a SOP is the one through which the body of a Solver SOP gets its own last result."""
    return node.base_type == "dopimport" and node.parent.endswith("/d/s")


def chosen(value: Component, menu: Sequence[str]) -> str:
    """A menu's token. Scenes sometimes hold its position instead."""
    token = {str(index): token for index, token in enumerate(menu)}.get(str(value), str(value))
    if token not in menu:
        raise Error(unknown("choice", token, menu))
    return token


def resolve(base: str, path: str) -> str:
    return "/" + posixpath.normpath(posixpath.join(base, path.removeprefix("op:"))).lstrip("/")


def find_channel(name: str, size_of: Callable[[str], int]) -> tuple[str, int] | None:
    """The parm and the component that a name in `ch()` means: `ty` is component 1 of `t`.

    `size_of` gives a parm's number of components, or 0 if there is no such parm.
    """
    if size_of(name):
        return name, 0
    for suffixes in COMPONENT_SUFFIXES:
        for index, suffix in enumerate(suffixes):
            if name.endswith(suffix) and size_of(name[: -len(suffix)]) > max(index, 1):
                return name[: -len(suffix)], index
    return None


class Scene(ABC):
    """A source of described nodes. `vopgen.houdini.translate.translate(scene, path)` makes a graph from one."""

    settings: Settings

    @abstractmethod
    def node(self, path: str) -> Node | None:
        """The node at an absolute path, if there is one."""

    @abstractmethod
    def children(self, path: str) -> Sequence[Node]:
        """The nodes directly inside `path`, in any order. A saved scene may have them without having their parent."""


@dataclass
class Translation:
    """What the translator returns."""

    graph: dict[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)  # stored geometry, by the name that the graph gives it
    notes: list[str] = field(default_factory=list)  # what the artist should know, such as inputs left to supply
    feeds: dict[str, str] = field(default_factory=dict)  # the path of the SOP behind each geometry that has one
    feed_outputs: dict[str, int] = field(default_factory=dict)  # and which of its outputs
    obstacles: dict[str, list[str]] = field(default_factory=dict)  # why each geometry that must be supplied must be
