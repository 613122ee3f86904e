"""What an expression sees of the graph: the time, the variables, and other parms."""

import math
import posixpath
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from vopgen.cook import channels
from vopgen.cook.context import TIME
from vopgen.cook.engine import Cooking, Undecided
from vopgen.errors import Error, unknown
from vopgen.graph import Sop
from vopgen.graph.bodies import shown
from vopgen.graph.channel_names import resolved
from vopgen.graph.expressions import Context, Function, Scalar, Value, as_number, as_text, evaluate_in, expand
from vopgen.graph.expressions.functions import FUNCTIONS
from vopgen.graph.expressions.parser import parse
from vopgen.graph.model import Json
from vopgen.library.ramp_segments import value_at
from vopgen.tracing.parms import Menu, Toggle

MOST_REFERENCES = 48  # parms in a chain, each referring to the next
_MOST_READS = 100_000  # of different parms and frames, by one expression
Defined = TypeVar("Defined", bound=Callable[..., Any])
_functions: dict[str, Function] = {}
VARIABLES: dict[str, Callable[["Place"], Scalar | None]] = {}


def function(names: str, letters: str) -> Callable[[Defined], Defined]:
    """Declare one that takes its `Place`, and then an argument for each of the letters, as `FUNCTIONS` do."""

    def declare(defined: Defined) -> Defined:
        _functions.update(dict.fromkeys(names.split(), (letters, defined)))
        return defined

    return declare


@dataclass
class Trail:
    """The references that one evaluation is following, and the values and masks of those that it has followed."""

    open: list[tuple[str, float]] = field(default_factory=list)
    values: dict[tuple[str, float], tuple[tuple[Any, ...], int]] = field(default_factory=dict)
    is_undecided: bool = False  # a check goes on as if a geometry were empty, to find all else that is read


class _Elsewhere(Error):
    """A problem that already names the parm where it lies."""


def evaluated(cooking: Cooking, node: Sop, raw: Json, trail: Trail | None = None) -> Value:
    """The value of an "expr", of Houdini's "keys", or of text to "expand". As in Houdini, code is that of frame 1."""
    place = Place(cooking, node, trail or Trail(), raw.get("channel", ""))
    try:
        return _value(place, raw)
    finally:
        if place.trail.is_undecided and not trail:
            raise Undecided


def _value(place: "Place", raw: Json) -> Value:
    if "keys" in raw:
        return channels.curves(place.cooking, raw).at(place)
    if not isinstance(source := raw.get("expr", raw.get("expand")), str):
        raise Error(f"an expression is text, not {source!r:.60}")
    if "expr" in raw:
        return evaluate_in(raw.get("language", "hscript"), source, place)
    return expand(source, place.at(1), code=True) if raw.get("code") else expand(source, place)


def can_evaluate(source: str) -> bool:
    """Whether an expression parses, and calls only functions that there are."""
    try:
        trees = [parse(source)]
    except Error:
        return False
    for tree in trees:  # which grows
        trees += tree.parts
    return all(tree.text in (*_functions, *FUNCTIONS, "if", "ifs") for tree in trees if tree.kind == "call")


class _Shifted(Cooking):
    """At a frame of the expression's choice. All that it depends on but the time counts for `outer`."""

    __slots__ = ("outer", "own")

    def __init__(self, outer: Cooking, frame: float) -> None:
        self.outer = outer
        super().__init__(outer.engine, outer.node, outer.context.at(frame), outer.reader)

    @property
    def mask(self) -> int:
        return self.own

    @mask.setter
    def mask(self, mask: int) -> None:
        self.own = mask
        self.outer.mask |= mask & ~TIME


@dataclass
class Place(Context):
    cooking: Cooking
    node: Sop
    trail: Trail = field(default_factory=Trail)
    channel: str = ""  # the name of the one that is being evaluated, where it matters

    @property
    def frame(self) -> float:
        return self.cooking.frame

    @property
    def fps(self) -> float:
        return self.cooking.engine.graph.frames.fps

    def at(self, frame: float) -> "Place":
        return Place(_Shifted(self.cooking, frame), self.node, self.trail, self.channel)

    def variable(self, name: str) -> Scalar | None:
        if re.fullmatch("F[1-9]", name):
            return f"{math.floor(self.frame + 0.5):0{name[1]}d}"
        value = self.cooking.engine.graph.variables.get(name)
        value = VARIABLES[name](self) if value is None and name in VARIABLES else value
        return value if value is None or isinstance(value, str) else float(value)

    def function(self, name: str) -> Function | None:
        letters, defined = _functions.get(name, ("", None))
        return (letters, partial(defined, self)) if defined else None

    def path_of(self, text: str) -> str:
        found = channels.find_node(self.cooking, self.node, text)
        return found.path if found else resolved(self.node.path, text)

    def other(self, text: str) -> Sop:
        if not (found := channels.find_node(self.cooking, self.node, text)):
            where = "scene; a locked asset's insides are not saved" if self.node.is_from_scene else "graph"
            raise Error(f"it refers to {shown(self.path_of(text))}, which is not in the {where}")
        return found

    def parm(self, path: str) -> channels.Found:
        """A name that is no parm's may be that of one of the graph's parameters."""
        if found := channels.find_parm(self.cooking, self.node, path):
            return found
        folder, name = posixpath.split(path)
        if not self.node.is_from_scene and channels.parameter_named(self.cooking, name):
            return channels.Found(Sop("/", "", "", "", parms={name: {"parameter": name}}), name)
        owner = self.other(folder or ".")
        if owner.is_from_scene and owner.type == "subnet":  # of which, unlike Houdini's own types, every parm is known
            self.cooking.engine.runtime.console.warn(
                f"{self.node.place}: it reads the parm {name!r} of {owner.path}, which does not exist and so is zero"
            )
            return channels.Found(Sop(owner.path, "", "", "", parms={name: ""}), name)
        raise Error(f"{shown(owner.path)}: {unknown('parm', name, [*owner.parms, *owner.spare])}")

    def parts(self, found: channels.Found, name: str) -> tuple[Any, ...]:
        """The components of another parm. Of a list, only the one that is wanted is evaluated."""
        cooking, trail, raw = self.cooking, self.trail, found.raw(self.cooking)
        raw = raw[0] if isinstance(raw, list | tuple) and raw and not channels.ramp_points(raw) else raw
        if isinstance(raw, int | float | str):
            return (raw,)
        if (key := (f"{shown(found.node.path)}/{name}", cooking.context.frame)) in trail.open:
            chain = [each for each, _ in (*trail.open[trail.open.index(key) :], key)]
            raise _Elsewhere(f"the channel refers to itself: {' -> '.join(chain)}")
        if len(trail.open) >= MOST_REFERENCES or len(trail.values) > _MOST_READS:
            raise _Elsewhere(f"its references go more than {MOST_REFERENCES} parms deep, or {_MOST_READS:,} wide")
        if key not in trail.values:
            own = Cooking(cooking.engine, cooking.node, cooking.context, cooking.reader)
            trail.open.append(key)
            try:
                trail.values[key] = channels.components(own, found.node, raw, trail), own.mask
            except Error as error:
                raise error if type(error) is not Error else _Elsewhere(f"by way of {key[0]}: {error}") from None
            finally:
                trail.open.pop()
                cooking.mask |= own.mask
        parts, mask = trail.values[key]
        cooking.mask |= mask
        return parts or (0,)

    def read(self, path: str, *, as_token: bool = False) -> Scalar:
        """A menu gives its position, if that is known, or else its token, which another menu can take."""
        found = self.parm(path)
        raw, parts = found.raw(self.cooking), self.parts(found, posixpath.basename(path))
        value: Scalar = float(len(parts)) if isinstance(parts[0], tuple) else parts[0]  # a ramp gives its length
        if isinstance(declared := channels.declaration(found.node, found.parm), Menu):
            token = Menu(list(declared.tokens)).value([value])
            return token if as_token else float(declared.tokens.index(token))
        if as_token and isinstance(raw, Mapping) and value in range(len(raw.get("menu", ()))):
            return str(raw["menu"][int(value)])
        if as_token and isinstance(declared, Toggle):
            return "on" if declared.value([value]) else "off"
        with suppress(Error):
            return value if as_token else as_number(value)
        return value


def _frames(place: Place) -> Any:
    return place.cooking.engine.graph.frames


def _of(place: Place, name: str) -> float:
    return as_number(place.variable(name) or 0)


VARIABLES.update(
    {
        "F": lambda place: math.floor(place.frame + 0.5),
        **dict.fromkeys(("FF", "@Frame"), lambda place: place.frame),
        **dict.fromkeys(("T", "@Time"), lambda place: (place.frame - 1) / place.fps),
        **dict.fromkeys(("FSTART", "RFSTART"), lambda place: _frames(place).start),
        **dict.fromkeys(("FEND", "RFEND"), lambda place: _frames(place).end),
        "@TimeInc": lambda place: place.cooking.engine.clock_of(place.node).time_step,
        "NFRAMES": lambda place: _of(place, "FEND") - _of(place, "FSTART") + 1,
        "TSTART": lambda place: (_of(place, "FSTART") - 1) / place.fps,
        "TEND": lambda place: _of(place, "FEND") / place.fps,
        "TLENGTH": lambda place: _of(place, "NFRAMES") / place.fps,
        "FPS": lambda place: place.fps,
        "PI": lambda place: math.pi,
        "E": lambda place: math.e,
        "HIP": lambda place: place.cooking.engine.graph.folder.as_posix(),
        "GRAPH": lambda place: place.cooking.engine.graph.file.parent.as_posix(),
        "HIPFILE": lambda place: place.cooking.engine.graph.file.as_posix(),
        "HIPNAME": lambda place: place.cooking.engine.graph.name,
        "OS": lambda place: posixpath.basename(place.node.path),
        "CH": lambda place: place.channel or None,
    }
)

function("ch", "s")(Place.read)
function("chf", "sn")(lambda place, path, frame: place.at(frame).read(path))
function("cht", "sn")(lambda place, path, seconds: place.at(seconds * place.fps + 1).read(path))
function("chexist", "s")(lambda place, path: channels.find_parm(place.cooking, place.node, path) is not None)


def _stamped(place: Place, path: str, token: str, default: Scalar) -> Scalar:
    """Even the default depends on the node that stamps, so that it is not kept for that node's turns."""
    cooking, owner = place.cooking, channels.find_node(place.cooking, place.node, path)
    if not owner or owner.type not in ("copy", "foreach"):
        return default
    cooking.mask |= cooking.engine.bit_of(owner.path)
    scope = cooking.context.scope(owner.path)
    return scope.stamps.get(token, default) if scope else default


function("stamp", "ss?")(_stamped)
function("stamps", "sss")(lambda *arguments: as_text(_stamped(*arguments)))


@function("chs", "s")
def text(place: Place, path: str) -> str:
    return as_text(place.read(path, as_token=True))


@function("chsop", "s")
def node_named_by(place: Place, path: str) -> str:
    owner = Place(place.cooking, place.parm(path).node)
    return " ".join(map(owner.path_of, text(place, path).split()))


function("chsoplist", "s")(node_named_by)


@function("eval", "s")
def _evaluated(place: Place, source: str) -> Value:
    if len(place.trail.open) >= MOST_REFERENCES // 4:
        raise Error(f"eval() calls itself more than {MOST_REFERENCES // 4} times over")
    place.trail.open.append(("eval()", place.cooking.context.frame))
    try:
        return evaluate_in("hscript", source or "0", place)
    finally:
        place.trail.open.pop()


function("evals", "s")(lambda place, source: as_text(_evaluated(place, source)))


@function("chsraw", "s")
def _unexpanded(place: Place, path: str) -> str:
    raw = place.parm(path).raw(place.cooking)
    raw = raw["keys"][0] if isinstance(raw, Mapping) and "keys" in raw else raw
    source = raw.get("expr", raw.get("expand")) if isinstance(raw, Mapping) else None
    return source if isinstance(source, str) else text(place, path)


@function("chramp", "sni")
def _on_ramp(place: Place, path: str, position: float, component: int) -> float:
    """Unlike VEX's, it wraps."""
    found = place.parm(path)
    if not (ramp := channels.as_parameter(place.cooking, found.node, found.raw(place.cooking))).is_ramp:
        raise Error(f"{path!r} is not a ramp")
    points = place.parts(found, posixpath.basename(path))
    value = value_at(points, position if position == 1 else position % 1, ramp.color_space)
    return value[component % len(value)]


function("chrampf", "snin")(lambda place, path, at, part, frame: _on_ramp(place.at(frame), path, at, part))


def _property(read: Callable[[Place, str], Scalar], place: Place, path: str, default: Scalar) -> Scalar:
    return read(place, path) if channels.find_parm(place.cooking, place.node, path) else default


function("property", "sn")(partial(_property, Place.read))
function("propertys", "ss")(partial(_property, text))
