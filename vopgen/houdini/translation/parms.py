"""Reads described parms as the graph wants them. Both sources give the same result here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vopgen.errors import Error, located
from vopgen.houdini.description import Component, Node, Parm, Ramp, Settings, Value, chosen

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]*)?(e[-+]?[0-9]{1,2})?")
SAMPLE_LIMIT = 100_000


def tidy(value: Component) -> Component:
    """A number if it looks like one, and an int if it is whole."""
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        return value
    number = float(value)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def components(value: Value) -> tuple[Component, ...]:
    if isinstance(value, Ramp):
        raise Error("expected a value, not a ramp")
    return value


def text_of(value: Value) -> str:
    first = (components(value) or ("",))[0]
    return first if isinstance(first, str) else str(tidy(first))


def numbers_of(value: Value, menu: Sequence[str] = ()) -> list[float]:
    """Toggles count as 1 and 0, and a menu's token as its position."""
    numbers = []
    for part in components(value):
        number = menu.index(str(tidy(part))) if str(tidy(part)) in menu else tidy(part)
        if isinstance(number, str) and number not in ("on", "off", ""):
            raise Error(f"expected a number, not {number[:40]!r}")
        numbers.append(int(number == "on") if isinstance(number, str) else number)
    return numbers


@dataclass(frozen=True)
class Timeline:
    """The moments at which the graph will run."""

    start: int
    end: int
    substeps: int = 1

    @classmethod
    def of(cls, settings: Settings) -> Timeline:
        return cls(settings.start, settings.end)

    def samples(self, parm: Parm) -> list[tuple[float, Value]]:
        """A parm's value at each of them, or once if it is the same at all."""
        if not parm.animated:
            return [(self.start, parm.at(self.start))]
        ticks = range((self.start - 1) * self.substeps + 1, self.end * self.substeps + 1)
        if len(ticks) > SAMPLE_LIMIT:
            raise Error(f"its animation has {len(ticks):,} steps, and the limit is {SAMPLE_LIMIT:,}")
        samples = [(tick / self.substeps, parm.at(tick / self.substeps)) for tick in ticks]
        return samples[:1] if all(value == samples[0][1] for _, value in samples) else samples

    def steady(self, parm: Parm) -> Value:
        samples = self.samples(parm)
        if len(samples) > 1:
            raise Error("it is animated, and only a number that feeds the network can be")
        return samples[0][1]


@dataclass(frozen=True)
class Reader:
    """A node's settings, which must hold for the whole timeline. A parm that it lacks gives the default."""

    node: Node
    timeline: Timeline

    def text(self, name: str, default: str = "") -> str:
        with located(f"parm {name}"):
            return text_of(self.timeline.steady(self.node.parms[name])) if name in self.node.parms else default

    def number(self, name: str, default: float = 0) -> float:
        with located(f"parm {name}"):
            if name not in self.node.parms:
                return default
            return [*numbers_of(self.timeline.steady(self.node.parms[name])), default][0]

    def choice(self, name: str, menu: Sequence[str], default: str) -> str:
        token = self.text(name, default)
        with located(f"parm {name}"):
            return chosen(token, menu)

    def code(self, name: str) -> str:
        """VEX text, whose variables and backticks Houdini expands at frame 1."""
        with located(f"parm {name}"):
            return text_of(self.node.parms[name].at(1)) if name in self.node.parms else ""
