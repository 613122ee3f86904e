"""One parm as the page shows it, and what an edit of it does to the JSON."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from vopgen.cook.parameters import listed
from vopgen.editor.documents.labels import parm_label
from vopgen.editor.documents.trees import Keys, at, put
from vopgen.errors import Error
from vopgen.graph.model import Json
from vopgen.graph.parameters import RAMP_INTERPOLATIONS, Parameter, as_ramp
from vopgen.library.ramp_segments import values_at
from vopgen.types import FLOATING_BY_SIZE, Type

Kind = Literal["float", "int", "toggle", "menu", "text", "code", "ramp", "json"]
Forms = Literal[
    "literals", "keys", "any"
]  # what may stand there: each allows those before it, and the last expressions
Group = Literal["spare", "main", "more"]
KEY_INTERPOLATIONS = ("linear", "constant", "ease", "cubic")
_RAMP_SAMPLES = 96


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    keys: Keys  # where its value is, or will be
    default: Json = None
    size: int = 1
    menu: Sequence[str] = ()
    least: float = -math.inf
    most: float = math.inf
    slider: tuple[float, float] | None = None
    is_colour: bool = False
    help: str = ""
    group: Group = "main"
    forms: Forms = "any"
    lock: str = ""  # why it cannot be edited
    is_idle: bool = False  # with the other parms as they are

    def raw(self, document: Json) -> Json:
        return json.loads(json.dumps(self.default)) if (raw := at(document, self.keys)) is None else raw


def by_shape(name: str, keys: Keys, raw: Json) -> Field:
    """A field for a value that has no declaration."""
    inner, type = _unwrapped(raw), raw.get("type") if isinstance(raw, dict) else None
    if _is_keyed(inner):
        inner = inner["keys"][0].get("value", 0.0)
    if _is_ramp(inner):
        return Field(name, "ramp", keys)
    if isinstance(raw, dict) and raw.get("menu"):
        return Field(name, "menu", keys, menu=raw["menu"])
    if inner in ("on", "off") or isinstance(inner, bool):
        return Field(name, "toggle", keys)
    if type == "string" or isinstance(inner, str) or (isinstance(inner, dict) and "expand" in inner):
        return Field(name, "text", keys)
    if isinstance(inner, list) and not (0 < len(inner) <= 16 and all(isinstance(x, int | float | dict) for x in inner)):
        return Field(name, "json", keys)
    size = Type(type).size if type in list(Type) else len(inner) if isinstance(inner, list) else 1
    is_colour = size == 3 and bool(re.search("colou?r|tint|^cd$", name, re.IGNORECASE))
    return Field(name, "int" if type == "int" else "float", keys, size=size, is_colour=is_colour)


def of_parameter(document: Json, name: str) -> Field:
    given = document["parameters"][name]
    return replace(by_shape(name, ("parameters", name), given), forms="keys", help=given.get("description", ""))


def following(field: Field, document: Json) -> Field:
    """A parm that follows one of the graph's parameters edits that."""
    if not isinstance(raw := field.raw(document), dict) or not isinstance(name := raw.get("parameter"), str):
        return field
    if "type" not in document.get("parameters", {}).get(name, {}) or "component" in raw:
        return replace(field, lock=f"It follows {name}.")
    other = of_parameter(document, name)
    return replace(other, name=field.name, group=field.group, help=f"The graph's parameter {name}. {other.help}")


def is_worked_out(raw: Json) -> bool:
    """Whether only the engine can say what a value comes to."""
    if isinstance(raw := _unwrapped(raw), list):
        return not _is_ramp(raw) and any(map(is_worked_out, raw))
    return isinstance(raw, dict) and not _has_plain_keys(raw)


def described(field: Field, document: Json, frame: int, values: Sequence[Json] | None) -> Json:
    """`values` are the engine's, for a value that `is_worked_out`."""
    raw = field.raw(document)
    inner, kind = _unwrapped(raw), field.kind
    label = parm_label(field.name, is_users=field.group == "spare")
    shown: Json = {"name": field.name, "label": label, "help": field.help, "group": field.group}
    shown |= {
        "lock": field.lock,
        "isIdle": field.is_idle,
        "isChanged": field.default is not None and raw != field.raw({}),
    }
    if isinstance(inner, dict) and "problem" in inner:
        return shown | {"kind": "text", "text": "", "help": inner["problem"]}
    if kind in ("menu", "toggle") and isinstance(inner, dict):
        kind = "text" if "expand" in inner else "float"
    with suppress(Error, TypeError, ValueError, KeyError):  # a file may hold anything, which is then shown as it is
        if kind == "ramp":
            return shown | {"kind": kind} | _ramp(raw, frame)
        if kind in ("float", "int"):
            return shown | {"kind": kind} | _numbers(field, inner, frame, values)
        if kind == "toggle":
            return shown | {"kind": kind, "isOn": inner not in (0, "0", "off", "false", "no", None)}
        if kind == "menu":
            is_place = str(inner).isdecimal() and inner not in field.menu and int(inner) < len(field.menu)
            return shown | {
                "kind": kind,
                "menu": field.menu,
                "text": field.menu[int(inner)] if is_place else str(inner),
            }
        if kind != "json":
            return shown | {"kind": kind, "text": text_of(inner)}
    return shown | {"kind": "json", "text": json.dumps(raw)}


def text_of(raw: Json) -> str:
    if isinstance(raw := _unwrapped(raw), dict):
        return str(raw["expand"]) if "expand" in raw else f"`{raw['expr']}`"
    return "\n".join(map(text_of, raw)) if isinstance(raw, list) else "" if raw is None else str(raw)


def _numbers(field: Field, raw: Json, frame: int, values: Sequence[Json] | None) -> Json:
    cells, frames = [], set()
    for number, part in enumerate(_spread(raw, field.size)):
        keys = part["keys"] if _is_keyed(part) else []
        now = next((key for key in keys if key["frame"] == frame), None)
        frames |= {key["frame"] for key in keys}
        cell: Json = {
            "value": _number(part, number, frame, values),
            "key": "here" if now else "elsewhere" if keys else None,
        }
        if isinstance(part, dict) and not keys:
            cell["expression"] = part.get("expr") or part.get("expand") or f'ch("{part.get("parameter")}")'
        elif now and _has_plain_keys(part):
            cell["interpolation"] = now.get("interpolation", "linear")
        cells.append(cell)
    limits = [each if math.isfinite(each) else None for each in (field.least, field.most)]
    more = {"slider": _slider(field, cells[0]["value"] or 0), "limits": limits, "isColour": field.is_colour}
    return more | {
        "cells": cells,
        "keys": sorted(frames),
        "interpolations": KEY_INTERPOLATIONS * (field.forms != "literals"),
    }


def _slider(field: Field, value: float) -> list[float]:
    """Unless one is declared, a round range that holds the default. It grows to hold the value."""
    usual = field.default if isinstance(field.default, int | float) else 0
    low, high = field.slider or (0, _round_up(max(2 * abs(usual), 10 * (field.kind == "int"))) if usual else 1)
    high = max(high, 10) if field.kind == "int" and not field.slider else high
    if not field.slider and 0 < abs(value) < high / 20 and field.default is None:
        high = _round_up(4 * abs(value))
    high = _round_up(1.5 * value) if value > high else high
    low = -_round_up(max(-1.5 * value, high)) if value < low else low
    return [max(low, field.least), min(high, field.most)]


def _round_up(number: float) -> float:
    decade = 10.0 ** math.floor(math.log10(number))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= number)


def _ramp(raw: Json, frame: int) -> Json:
    inner, space = _unwrapped(raw), raw.get("color_space", "rgb") if isinstance(raw, dict) else "rgb"
    points = Parameter.parse({"type": "ramp", "keys": inner["keys"]}).at(frame) if _is_keyed(inner) else as_ramp(inner)
    curve = values_at(points, [step / _RAMP_SAMPLES for step in range(_RAMP_SAMPLES + 1)], space)
    return {"points": listed(points), "curve": curve, "interpolations": RAMP_INTERPOLATIONS}


def _number(part: Json, component: int, frame: int, values: Sequence[Json] | None) -> float | None:
    if _has_plain_keys(part):
        first = part["keys"][0]["value"]
        type = FLOATING_BY_SIZE[len(first)] if isinstance(first, list) else part.get("type", "float")
        values = Parameter.parse({"type": type, "keys": part["keys"]}).at(frame)
        component = component if len(values) > 1 else 0
    elif not isinstance(part, dict):
        return float({"on": 1, "off": 0}.get(part, part or 0))
    value = values[min(component, len(values) - 1)] if values else None
    return value if isinstance(value, int | float) and math.isfinite(value) else None


def _unwrapped(raw: Json) -> Json:
    return _unwrapped(raw["value"]) if isinstance(raw, dict) and "value" in raw else raw


def _is_ramp(raw: Json) -> bool:
    return isinstance(raw, list) and bool(raw) and isinstance(raw[0], dict) and "position" in raw[0]


def _is_keyed(raw: Json) -> bool:
    return isinstance(raw, dict) and isinstance(raw.get("keys"), list) and bool(raw["keys"])


def _has_plain_keys(raw: Json) -> bool:
    """As against Houdini's, which have an expression each."""
    return _is_keyed(raw) and "expr" not in raw["keys"][0]


def _spread(raw: Json, size: int) -> list[Json]:
    """What decides each component."""
    return [*raw, *raw[-1:] * size][:size] if isinstance(raw, list) else [0.0 if raw is None else raw] * size


class Editing:
    """A field of a document at a frame. Each method returns the edited document."""

    def __init__(self, field: Field, document: Json, frame: int, values: Sequence[Json] | None = None) -> None:
        if field.lock:
            raise Error(field.lock)
        self._field, self._document, self._frame, self._values = field, document, frame, values
        self._outer = field.raw(document)
        self._raw = _unwrapped(self._outer)

    def set(self, value: Json, component: int | None = None) -> Json:
        """A number's field takes an expression as text. A value that has keys gets one at the frame."""
        field = self._field
        if field.kind == "json":
            try:
                return self._stored(json.loads(value))
            except ValueError as error:
                raise Error(f"{field.name}: this is not JSON: {error}") from None
        if field.kind in ("text", "code"):
            return self._stored(self._text(str(value)))
        if field.kind in ("menu", "toggle"):
            return self._stored(self._literal(value) if isinstance(self._raw, dict) else value)
        if field.kind == "ramp":
            value = listed(as_ramp(value))
            return self._stored(self._with_key(self._raw, value) if _is_keyed(self._raw) else value)
        given = {component: value} if component is not None else dict(enumerate(_spread(value, field.size)))
        new = {number: self._literal(each) for number, each in given.items()}
        parts = _spread(self._raw, field.size)
        if _is_keyed(self._raw) and not any(isinstance(each, dict) for each in new.values()):
            return self._stored(
                self._with_key(self._raw, self._whole([new.get(*each) for each in enumerate(self._now())]))
            )
        if isinstance(self._raw, dict) and field.size > 1:
            parts = [{"value": self._raw, "component": number} for number in range(field.size)]
        for number, each in new.items():
            is_key = _is_keyed(parts[number]) and not isinstance(each, dict)
            parts[number] = self._with_key(parts[number], each) if is_key else each
        return self._stored(self._whole(parts))

    def toggle_key(self) -> Json:
        """Add a key at the frame, or remove the one that is there. Without its last key, a value stays as it is."""
        if self._field.forms == "literals" or self._field.kind not in ("float", "int"):
            raise Error(f"{self._field.name} cannot have keys")
        now = self._now()
        if isinstance(self._raw, list) and any(isinstance(part, dict) for part in self._raw):
            parts, values = self._raw, now
        else:
            parts, values = [self._raw], [self._whole(now)]
        if any(_is_keyed(part) and self._frame in (key["frame"] for key in part["keys"]) for part in parts):
            parts = [self._without_key(part, value) for part, value in zip(parts, values, strict=False)]
        else:
            parts = [self._with_key(part, value) for part, value in zip(parts, values, strict=False)]
        return self._stored(self._whole(parts))

    def interpolate(self, interpolation: str) -> Json:
        """From the key at the frame to the next."""

        def changed(part: Json) -> Json:
            if not _has_plain_keys(part):
                return part
            more = {"interpolation": interpolation}
            return {**part, "keys": [key | more if key["frame"] == self._frame else key for key in part["keys"]]}

        return self._stored(list(map(changed, self._raw)) if isinstance(self._raw, list) else changed(self._raw))

    def freeze(self) -> Json:
        """With its value at the frame in place of keys and expressions."""
        return self._stored(self._whole(self._now()))

    def revert(self) -> Json:
        """To its default. A spare parm, which has none, is removed."""
        return put(self._document, self._field.keys, None)

    def _now(self) -> list[float]:
        parts = enumerate(_spread(self._raw, self._field.size))
        return [self._literal(_number(part, number, self._frame, self._values) or 0) for number, part in parts]

    @staticmethod
    def _whole(parts: list[Json]) -> Json:
        return parts if len(parts) > 1 else parts[0]

    def _literal(self, value: Json) -> Json:
        field = self._field
        try:
            number = float(value)
        except ValueError:
            if field.forms != "any" or not value.strip():
                raise Error(f"{field.name} takes a number, not {value!r}") from None
            return {"expr": value.strip()}
        if not math.isfinite(number):
            raise Error(f"{field.name} takes a finite number, not {value!r}")
        number = min(max(number, field.least), field.most)
        return float(f"{number:.9g}") if field.kind == "float" else round(number)

    def _text(self, text: str) -> Json:
        if self._field.kind == "text":
            return {"expand": text} if self._field.forms == "any" and re.search("[$`]", text) else text
        if isinstance(self._raw, dict) and "expand" in self._raw:
            return {**self._raw, "expand": text}
        return text.split("\n") if "\n" in text and self._field.forms == "any" else text

    def _with_key(self, raw: Json, value: Json) -> Json:
        keys = raw["keys"] if _is_keyed(raw) else []
        near: Json = next((key for key in reversed(keys) if key["frame"] <= self._frame), keys[0] if keys else {})
        kept = {name: near[name] for name in ("interpolation", "expr") if name in near}
        if "expr" in near:  # one of Houdini's, whose expression need not look at the key's value
            kept["expr"] = near["expr"] if re.fullmatch(r"\w+\(\)", near["expr"]) else "bezier()"
        others = [key for key in keys if key["frame"] != self._frame]
        added = sorted([*others, {"frame": self._frame, "value": value, **kept}], key=lambda key: key["frame"])
        return {**(raw if keys else {}), "keys": added}

    def _without_key(self, raw: Json, value: Json) -> Json:
        if not _is_keyed(raw):
            return raw
        keys = [key for key in raw["keys"] if key["frame"] != self._frame]
        return {**raw, "keys": keys} if keys else value

    def _stored(self, raw: Json) -> Json:
        """What the old value said of its type stays."""
        outer = self._outer if isinstance(self._outer, dict) and self._field.kind != "json" else {}
        kept = {name: outer[name] for name in ("type", "description", "menu", "color_space", "wraps") if name in outer}
        if kept:
            raw = kept | (raw if isinstance(raw, dict) else {"value": raw})
        return put(self._document, self._field.keys, raw)
