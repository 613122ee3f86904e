"""The value of a parm at a time: a literal, a parameter, keys or an expression."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from vopgen.errors import Error, unknown
from vopgen.graph import Parameter, RampPoint, Sop
from vopgen.graph.channel_names import find_channel, resolved
from vopgen.graph.expressions import as_number
from vopgen.graph.expressions.keys import Channel
from vopgen.graph.model import Json
from vopgen.graph.parameters import RAMP_INTERPOLATIONS, as_ramp
from vopgen.graph.paths import file_in
from vopgen.graph.schema import check_against
from vopgen.tracing.declaration import sop_types
from vopgen.tracing.parms import Fixed, Group, Int, Menu, Parm, Raw, Text
from vopgen.types import FLOATING_BY_SIZE, Type

if TYPE_CHECKING:
    from vopgen.cook.engine import Cooking
    from vopgen.cook.expressions import Trail

LAYOUT = ("/", "")  # what a result has read if it depends on which nodes there are, or on who reads whom
_FORMS = ("parameter", "keys", "value", "expr", "expand", "file", "problem")
_RAMP_KEY = re.compile(r"(.+?)_?([0-9]{1,6})(pos|value|interp|c[rgb]?)")
_FRAME_IN_NAME = re.compile(r"(?<!\\)\$\{?F[1-9]?\b(?=[^/`]*$)")
_FOLDER_VARIABLE = re.compile(r"\$\{?(?!F[1-9]?\b)[A-Za-z_]\w*\}?[/\\]")
_QUOTED, _VARIABLE_IN_GROUP = re.compile(r'"[^"]*"'), re.compile(r"(?<!\S)[^\s@$`]*[$`]")
_INTERPOLATIONS = Menu(list(RAMP_INTERPOLATIONS))


def declaration(node: Sop, name: str) -> Parm | None:
    declared = sop_types().get(node.type)
    return declared.parm(name) if declared else None


def given(cooking: Cooking, node: Sop, name: str) -> Json:
    """A parm as the graph has it, or as it has been set; None if neither."""
    cooking.note((node.path, name))
    return cooking.engine.parms.get((node.path, name), node.parms.get(name, node.spare.get(name)))


def is_given(cooking: Cooking, node: Sop, name: str) -> bool:
    return given(cooking, node, name) is not None


def setting(cooking: Cooking, node: Sop, name: str) -> Json:
    """As `given`, or else its default."""
    if (raw := given(cooking, node, name)) is None and (parm := declaration(node, name)):
        return parm.default
    return raw


def is_literal(cooking: Cooking, node: Sop, name: str) -> bool:
    """Whether a parm is numbers, or a text that stands for itself."""
    if isinstance(raw := setting(cooking, node, name), list | tuple):
        return all(isinstance(each, int | float) for each in raw)
    return isinstance(raw, int | float) or (isinstance(raw, str) and "$" not in raw)


def declared_value(cooking: Cooking, node: Sop, name: str, parm: Parm | None = None) -> Any:
    parm = parm or declaration(node, name)
    assert parm, f"{node.type} declares no parm {name!r}"
    raw = parm.default if (raw := given(cooking, node, name)) is None else raw
    if isinstance(parm, Raw):
        return raw
    if isinstance(parm, Group) and isinstance(raw, str) and _VARIABLE_IN_GROUP.search(_QUOTED.sub("", raw)):
        raise Error(f'{raw[:40]!r} is plain text; for its variables and backticks to count, write {{"expand": "..."}}')
    is_file = isinstance(parm, Text) and parm.kind == "file"
    if is_file and isinstance(raw, str) and _FOLDER_VARIABLE.match(raw):
        raw = {"expand": raw.replace("\\", "/")}
    if is_file and isinstance(raw, Mapping) and "expand" in raw:
        raw = {"expand": _FRAME_IN_NAME.sub(r"\\\g<0>", str(raw["expand"]))}  # so that it is seen to be a sequence
    value = parm.value(components(cooking, node, raw))
    if isinstance(parm, Fixed) and not value:
        raise Error(f"only {parm.default!r} is supported")
    return value


def components(cooking: Cooking, node: Sop, raw: Json, trail: Trail | None = None) -> tuple[Any, ...]:
    """Numbers and texts, or the points of a ramp. `trail` is that of the expression which asks."""
    if isinstance(raw, int | float | str):
        return (raw,)
    if _is_ramp(raw):
        return _ramp(cooking, node, raw, trail)
    if isinstance(raw, list | tuple):
        return tuple(part for each in raw for part in components(cooking, node, each, trail))
    if parameter := keyed(cooking, raw):
        parts = parameter.at(cooking.frame) if parameter.is_animated else parameter.values[0]
    elif "value" in raw:
        parts = components(cooking, node, raw["value"], trail)
    elif "problem" in raw:
        raise Error(str(raw["problem"]))
    elif "file" in raw:
        parts = (_text_of(cooking, raw["file"]),)
    else:
        from vopgen.cook.expressions import evaluated

        value = evaluated(cooking, node, raw, trail)
        parts = value if isinstance(value, tuple) else (value,)
    if "menu" in raw:
        parts = tuple(raw["menu"].index(part) if part in raw["menu"] else part for part in parts)
    if raw.get("type") == "int":
        parts = tuple(Int().value([part]) for part in parts)
    return (parts[min(raw["component"], len(parts) - 1)],) if "component" in raw else parts


def _is_ramp(raw: Json) -> bool:
    return isinstance(raw, list | tuple) and bool(raw) and isinstance(raw[0], Mapping) and "position" in raw[0]


def ramp_points(raw: Json) -> list[Json] | None:
    """As the graph has them, if a parm is a ramp of its own that has no keys."""
    points = raw.get("value") if isinstance(raw, Mapping) else raw
    return list(points or ()) if _is_ramp(points) else None


def _ramp(cooking: Cooking, node: Sop, points: Json, trail: Trail | None) -> tuple[RampPoint, ...]:
    """Each field of a point may be an expression."""

    def plain(field: str, raw: Json) -> Json:
        parts = components(cooking, node, raw, trail)
        if field == "interpolation":
            return _INTERPOLATIONS.value(parts)
        return as_number(parts[0]) if len(parts) == 1 else list(map(as_number, parts))

    if not all(isinstance(point, Mapping) for point in points):
        return as_ramp(list(points))
    return as_ramp([{field: plain(field, raw) for field, raw in point.items()} for point in points])


def _text_of(cooking: Cooking, file: str) -> str:
    path = file_in(cooking.engine.graph.folder, file)
    cooking.note(path)
    cooking.note_file(path, is_geometry=False)
    try:
        return path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None


def _has_curves(raw: Json) -> bool:
    keys = raw.get("keys")
    return isinstance(keys, list) and bool(keys) and isinstance(keys[0], Mapping) and "expr" in keys[0]


def _parsed(cooking: Cooking, raw: Json, parse: Callable[[], Any]) -> Any:
    known = cooking.engine.known
    if (Parameter, id(raw)) not in known:
        known[Parameter, id(raw)] = parse(), raw  # which keeps its id from being used again
    return known[Parameter, id(raw)][0]


def keyed(cooking: Cooking, raw: Json) -> Parameter | None:
    """The parameter that a parm follows, or its own keys as one, unless they are Houdini's."""
    if not isinstance(raw, Mapping) or sum(form in raw for form in _FORMS) != 1:
        raise Error(
            f"expected a literal, or an object with one of {', '.join(map(repr, _FORMS[:-1]))}, not {raw!r:.60}"
        )
    if "parameter" in raw:
        return parameter_named(cooking, raw["parameter"], must_exist=True)
    if "keys" not in raw or _has_curves(raw):
        return None

    def parse() -> Parameter:
        typed = {"type": raw.get("type") or _type_of_keys(raw["keys"]), **raw}
        typed.pop("component", None)
        check_against(typed, "parameter")
        return Parameter.parse(typed)

    parameter: Parameter = _parsed(cooking, raw, parse)
    return parameter


def curves(cooking: Cooking, raw: Json) -> Channel:
    """Keys that have an expression each, as Houdini's do."""

    def parse() -> Channel:
        check_against(raw, "channel")
        return Channel.parse(raw)

    channel: Channel = _parsed(cooking, raw, parse)
    return channel


def _type_of_keys(keys: Json) -> str:
    first = keys[0].get("value") if isinstance(keys, list) and keys and isinstance(keys[0], Mapping) else 0
    return (
        "ramp"
        if _is_ramp(first)
        else str(FLOATING_BY_SIZE.get(len(first), Type.FLOAT) if isinstance(first, list) else Type.FLOAT)
    )


def parameter_named(cooking: Cooking, name: str, *, must_exist: bool = False) -> Parameter | None:
    cooking.note(("", name))
    if must_exist and name not in cooking.engine.parameters:
        raise Error(unknown("parameter", name, cooking.engine.parameters))
    return cooking.engine.parameters.get(name)


def type_of(cooking: Cooking, raw: Json) -> Type:
    """As a parm's form shows it, with nothing evaluated. A ramp has that of its values."""
    if points := ramp_points(raw):
        return Type.VECTOR if any(isinstance(each.get("value"), list | tuple) for each in points) else Type.FLOAT
    if isinstance(raw, list | tuple):
        return FLOATING_BY_SIZE.get(len(raw), Type.VECTOR4)
    if not isinstance(raw, Mapping):
        return Type.STRING if isinstance(raw, str) else Type.FLOAT
    if (parameter := keyed(cooking, raw)) and "component" not in raw:
        return parameter.type
    if "type" not in raw:
        is_text = "expand" in raw or "file" in raw
        return type_of(cooking, raw["value"]) if "value" in raw else Type.STRING if is_text else Type.FLOAT
    if raw["type"] not in list(Type):
        raise Error(unknown("type", str(raw["type"]), Type))
    return Type.FLOAT if "component" in raw and Type(raw["type"]).shape else Type(raw["type"])


def as_parameter(cooking: Cooking, node: Sop, raw: Json) -> Parameter:
    """A parm's type, with its keys if they are plain, and its value if it is a string."""
    if isinstance(raw, Mapping) and "component" not in raw and (parameter := keyed(cooking, raw)):
        return parameter
    type = type_of(cooking, raw)
    if ramp_points(raw):
        options = raw if isinstance(raw, Mapping) else {}
        ramp = Parameter(type, (), is_ramp=True)
        return replace(ramp, **{name: options[name] for name in ("color_space", "wraps") if name in options})
    return Parameter(type, (components(cooking, node, raw),) if type is Type.STRING else ())


def find_node(cooking: Cooking, node: Sop, text: str) -> Sop | None:
    """The node that a path names, as written on a node. From inside a body, `../name` also finds outer nodes."""
    nodes, base, text = cooking.engine.graph.nodes, node.path, text.strip().removeprefix("op:")
    if node.is_from_scene:
        cooking.note((path := resolved(base, text), ""))
        return nodes.get(path)
    while True:
        for path in (resolved(base, text), resolved(posixpath.dirname(base), text)):
            cooking.note((path, ""))  # which changes if the node there is added, removed or rewired
            if found := nodes.get(path):
                return found
        if (base := posixpath.dirname(base)) == "/":
            return None


class Found(NamedTuple):
    """What a name in `ch()` means. `ty` is component 1 of `t`, and `r2pos` the field "pos" of the ramp's point 1."""

    node: Sop
    parm: str
    component: int | None = None
    field: str = ""

    def raw(self, cooking: Cooking) -> Json:
        raw = setting(cooking, self.node, self.parm)
        if self.component is None:
            return raw
        if self.field:
            point = (ramp_points(raw) or [])[self.component]
            raw = point.get({"pos": "position", "interp": "interpolation"}.get(self.field, "value"), "linear")
            if self.field == "interp":
                return {"value": raw, "menu": RAMP_INTERPOLATIONS}
            return raw["rgb".index(self.field[1])] if self.field[:-1] == "c" and isinstance(raw, list) else raw
        if isinstance(raw, list | tuple):
            return raw[min(self.component, len(raw) - 1)]
        return {"value": raw, "component": self.component} if isinstance(raw, Mapping) else raw


def find_parm(cooking: Cooking, node: Sop, path: str) -> Found | None:
    folder, name = posixpath.split(path.strip())
    if not (owner := find_node(cooking, node, folder) if folder else node):
        return None

    def size_of(parm: str) -> int:
        if (raw := setting(cooking, owner, parm)) is None or parm == name:
            return int(raw is not None)
        if (declared := declaration(owner, parm)) and declared.type:
            return declared.type.size
        return len(raw) if isinstance(raw, list | tuple) else type_of(cooking, raw).size

    if found := find_channel(name, size_of):
        return Found(owner, found[0], None if found[0] == name else found[1])
    key = _RAMP_KEY.fullmatch(name)
    if key and 0 < int(key[2]) <= len(ramp_points(setting(cooking, owner, key[1])) or ()):
        return Found(owner, key[1], int(key[2]) - 1, key[3])
    return None
