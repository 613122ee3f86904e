"""Channels: the `.chn` section, and the curves between keyframes."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from vopgen.errors import Error
from vopgen.houdini.hip.syntax import is_mark, take, tokens

_SIMULTANEOUS = 1e-7  # seconds: summed lengths miss a key's own frame by a rounding error


@dataclass
class Segment:
    """From one key to the next. Pairs are at its start and its end; times are in seconds."""

    start: float
    length: float = 0.0
    value: tuple[float, float] = (0.0, 0.0)
    slope: tuple[float, float] = (0.0, 0.0)
    accel: tuple[float, float] = (0.0, 0.0)
    expr: str = "constant()"
    language: str = "hscript"

    def fraction(self, time: float) -> float:
        return min(max((time - self.start) / self.length, 0.0), 1.0) if self.length > 0 else 0.0


@dataclass
class Channel:
    segments: list[Segment] = field(default_factory=list)
    beyond: set[str] = field(default_factory=set)  # how it goes on before the first key and after the last

    def segment_at(self, time: float) -> Segment:
        if self.beyond - {"extend"}:
            raise Error(f"a channel that goes on by {min(self.beyond - {'extend'})!r} beyond its keys is not supported")
        index = bisect_right(self.segments, time + _SIMULTANEOUS, key=lambda segment: segment.start)
        return self.segments[max(index - 1, 0)]


def _number(stream: Iterator[str]) -> float:
    word = take(stream)
    try:
        return float(word)
    except ValueError:
        raise Error(f"damaged: {word[:40]!r} in place of a number") from None


def parse_channels(text: str) -> dict[str, Channel]:
    channels: dict[str, Channel] = {}
    channel, segment, time = Channel(), Segment(0.0), 0.0
    stream = tokens(text)
    key = ""
    for token in stream:
        if is_mark(token, "channel"):
            channel = channels[str(take(stream))] = Channel()
            time = 0.0
        elif is_mark(token, "segment"):
            segment = Segment(time)
            channel.segments.append(segment)
        elif not is_mark(token, "="):
            key = token
        elif key == "start":
            time = _number(stream)
        elif key == "length":
            segment.length = _number(stream)
            time += segment.length
        elif key in ("value", "slope", "accel"):
            setattr(segment, key, (_number(stream), _number(stream)))
        elif key in ("expr", "language"):
            setattr(segment, key, str(take(stream)))
        elif key in ("lefttype", "righttype"):
            channel.beyond.add(take(stream))
        else:
            take(stream)
    return channels


def _cubic(points: tuple[float, float, float, float], u: float) -> float:
    a, b, c, d = points
    v = 1 - u
    return a * v * v * v + 3 * b * v * v * u + 3 * c * v * u * u + d * u * u * u


def _through_handles(segment: Segment, reaches: tuple[float, float], u: float) -> float:
    first, last = segment.value
    return _cubic((first, first + segment.slope[0] * reaches[0], last - segment.slope[1] * reaches[1], last), u)


def _bezier(segment: Segment, fraction: float) -> float:
    """`accel` is the length of a handle, in seconds and units together."""
    first, last = (min(segment.accel[end] / math.hypot(1, segment.slope[end]), segment.length) for end in (0, 1))
    times = (0.0, first, segment.length - last, segment.length)
    low, high = 0.0, 1.0
    for _ in range(52):
        middle = (low + high) / 2
        low, high = (middle, high) if _cubic(times, middle) < fraction * segment.length else (low, middle)
    return _through_handles(segment, (first, last), high if fraction else 0.0)


def _blend(shape: Callable[[float], float]) -> Callable[[Segment, float], float]:
    return lambda segment, u: segment.value[0] + (segment.value[1] - segment.value[0]) * shape(u)


# The documentation gives no formula for the three eases: these are the lowest polynomials that fit its words.
CURVES: dict[str, Callable[[Segment, float], float]] = {
    "constant": lambda segment, u: segment.value[0],
    "linear": _blend(lambda u: u),
    "bezier": _bezier,
    "cubic": lambda segment, u: _through_handles(segment, (segment.length / 3, segment.length / 3), u),
    "ease": _blend(lambda u: u * u * (3 - 2 * u)),
    "easein": _blend(lambda u: u * u),
    "easeout": _blend(lambda u: u * (2 - u)),
}
