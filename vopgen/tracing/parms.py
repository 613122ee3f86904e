"""The kinds of parm. A structural one is a Python value while a SOP is traced, and a number is a `Scalar`."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vopgen.errors import Error, unknown
from vopgen.graph.expressions import as_number, as_text
from vopgen.graph.parameters import RampPoint, as_components
from vopgen.types import ATTRIBUTE_OWNERS, FLOATING_BY_SHAPE, Owner, Type

MOST_INSTANCES = 100_000  # of a multiparm
Components = Sequence[Any]


@dataclass(frozen=True)
class Parm:
    """`default` is Houdini 21's, and may be anything that a graph could give, such as {"expr": "$F"}.

    `formerly` is how the SOP behaved before it had this parm, where that was not as its default: a scene that was saved
    without it gets that.
    """

    default: Any
    help: str = field(default="", kw_only=True)
    formerly: Any = field(default=None, kw_only=True)
    toggle: str = field(default="", kw_only=True)  # see `optional`

    @property
    def type(self) -> Type | None:
        """That of its scalar; None if it is structural."""
        return None

    def value(self, parts: Components) -> Any:
        """What the components that a graph or an expression gives amount to."""
        raise NotImplementedError


def _one(parts: Components) -> Any:
    if len(parts) != 1:
        raise Error(f"expected one value, not {len(parts)}")
    return parts[0]


def _number(part: Any) -> float:
    if isinstance(part, str) and re.search(r"[$@(*]", part):
        raise Error(f'{part[:40]!r} is text, and no number; write an expression as {{"expr": "..."}}')
    if isinstance(part, str) and re.search(r"\d[,\s]+[-.\d]", part):
        raise Error(f"{part[:40]!r} is text; give several numbers as a list, as in [1, 0, 0]")
    if not math.isfinite(number := as_number(part)):
        raise Error(f"{number} is not a finite number")
    return number


@dataclass(frozen=True)
class Float(Parm):
    """As in Houdini, a value beyond `least` or `most` is held to it. `slider` is the range that is usually wanted."""

    default: Any = 0.0
    least: float = -math.inf
    most: float = math.inf
    slider: tuple[float, float] | None = field(default=None, kw_only=True)

    @property
    def type(self) -> Type:
        return Type.FLOAT

    def value(self, parts: Components) -> Any:
        return float(min(max(_number(_one(parts)), self.least), self.most))


@dataclass(frozen=True)
class Int(Float):
    default: Any = 0

    @property
    def type(self) -> Type:
        return Type.INT

    def value(self, parts: Components) -> int:
        number = super().value(parts)
        return int(math.copysign(math.floor(abs(number) + 0.5), number))


@dataclass(frozen=True)
class Vector(Parm):
    """Two to four numbers, as many as the default has. One number stands for all."""

    default: Any = (0.0, 0.0, 0.0)
    is_color: bool = field(default=False, kw_only=True)

    @property
    def type(self) -> Type:
        return FLOATING_BY_SHAPE[(len(self.default),)]

    def value(self, parts: Components) -> tuple[float, ...]:
        if len(parts) not in (1, len(self.default)):
            as_components(list(parts), self.type)
        return tuple(map(_number, parts)) * (len(self.default) // len(parts))


@dataclass(frozen=True)
class Ints(Vector):
    """Whole numbers. Outside a kernel, they come as a tuple of scalars."""

    default: Any = (0, 0, 0)
    least: float = -math.inf

    def value(self, parts: Components) -> tuple[float, ...]:
        return tuple(float(Int(0, self.least).value([part])) for part in super().value(parts))


@dataclass(frozen=True)
class Toggle(Parm):
    default: Any = False

    def value(self, parts: Components) -> bool:
        return bool(_number(_one(parts)))


@dataclass(frozen=True)
class Text(Parm):
    """A list stands for its lines. `kind` tells an editor what it holds, such as "vex", "group", "file" or "node"."""

    default: Any = ""
    kind: str = ""

    def value(self, parts: Components) -> str:
        return "\n".join(map(as_text, parts))


@dataclass(frozen=True)
class Name(Text):
    """That of one attribute or group, without the spaces around it."""

    may_be_empty: bool = field(default=False, kw_only=True)

    def value(self, parts: Components) -> str:
        name = super().value(parts).strip()
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and (name or not self.may_be_empty):
            raise Error(f"{name!r} is not a valid name")
        return name


@dataclass(frozen=True)
class Group(Text):
    """A group field, which a SOP gets as a `Pattern` to `select` by. `typed_by` names the `Class` menu beside it."""

    kind: str = "group"
    typed_by: str = field(default="", kw_only=True)


@dataclass(frozen=True, init=False)
class Menu(Parm):
    """`tokens` are in Houdini's order, since a scene may hold a position. Those in `without` are not supported."""

    tokens: tuple[str, ...] = ()
    without: tuple[str, ...] = ()

    def __init__(
        self, tokens: str | list[str], default: str | None = None, without: str = "", *, help: str = ""
    ) -> None:
        listed = tuple(tokens.split() if isinstance(tokens, str) else tokens)
        known = {"tokens": listed, "without": tuple(without.split()), "help": help}
        vars(self).update(known, default=listed[0] if default is None else default)

    def value(self, parts: Components) -> str:
        token = as_text(given := _one(parts))
        if (
            (token not in self.tokens or not isinstance(given, str))
            and token.isdecimal()
            and int(token) < len(self.tokens)
        ):
            token = self.tokens[int(token)]
        if token not in self.tokens:
            raise Error(unknown("choice", token, self.tokens))
        if token in self.without:
            others = ", ".join(each for each in self.tokens if each not in self.without)
            raise Error(f"{token!r} is not supported, only {others}")
        return token


class Tabs(Menu):
    """A row of tabs that chooses what the SOP does. A scene holds the position once for each tab."""

    def value(self, parts: Components) -> str:
        return super().value(parts[:1])


class FixedMenu(Menu):
    """A menu whose supported choices all give one result, so its SOP need not read it. It is always checked."""


class Class(Menu):
    """A menu of classes, which a SOP gets as an `Owner`, or as None for a token such as "guess"."""

    def __init__(self, tokens: str = "detail primitive point vertex", default: str | None = None, without: str = ""):
        later = [token for token in tokens.split() if token.startswith("breakpoint")]
        super().__init__(tokens, default, " ".join([*later, without]))

    @staticmethod
    def owner(token: str) -> Owner | None:
        return next((owner for owner in (*ATTRIBUTE_OWNERS, Owner.EDGE) if owner[:4] in token), None)


@dataclass(frozen=True)
class Count(Parm):
    """How many instances a multiparm has. Their parms are declared after it, with # in place of the number."""

    default: Any = 0
    first: int = 1

    def value(self, parts: Components) -> range:
        if (count := int(_number(_one(parts)))) > MOST_INSTANCES:
            raise Error(f"{count:,} is more than the limit of {MOST_INSTANCES:,}")
        return range(self.first, self.first + count)


@dataclass(frozen=True)
class Ramp(Parm):
    """Inside a kernel, `parms.NAME.at(position)` looks it up."""

    default: Any = ({"position": 0, "value": 0}, {"position": 1, "value": 1})


@dataclass(frozen=True)
class Raw(Parm):
    """JSON as the graph has it, for the SOPs that are vopgen's own."""

    default: Any = None


@dataclass(frozen=True)
class Fixed(Parm):
    """A parm that changes Houdini's result, and that we can cook only at its default, wherever it `matters`."""

    matters: Callable[[Any], Any] = lambda parms: True

    def value(self, parts: Components) -> bool:
        """Whether it is at its default."""
        wanted = self.default if isinstance(self.default, tuple) else (self.default,)
        if isinstance(wanted[0], str):
            return bool(Text().value(parts).strip() == self.default)
        if isinstance(wanted[0], dict):  # a level ramp
            return all(isinstance(point, RampPoint) and point.value == (wanted[0]["value"],) for point in parts)
        return all(_number(part) == each for part, each in zip([*parts] * len(wanted), wanted, strict=False))


def group_parms(classes: str = "guess vertices edges points prims") -> dict[str, Parm]:
    """The usual `group` and `grouptype`."""
    return {"group": Group(typed_by="grouptype"), "grouptype": Class(classes)}


def optional(toggle: str, name: str, parm: Parm, is_on: bool = False) -> dict[str, Parm]:
    """A parm that counts only while a toggle is on. A SOP gets None for it while that is off."""
    return {toggle: Toggle(is_on), name: replace(parm, toggle=toggle)}
