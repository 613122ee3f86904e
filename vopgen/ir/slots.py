"""Slots: the places through which a kernel gets its data. Each type says what the runtime puts there."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Self


class Slot:
    """`operands` are the values of the program that it is made from, with None for one that is left out."""

    operands: tuple[Any, ...] = ()
    may_be_written = False
    bits = 32  # of each number in a column or a table

    @property
    def hint(self) -> str:
        """What to call it in generated code."""
        return type(self).__name__.lower()

    def rebound(self, new: Callable[[Any], Any]) -> Self:
        """The same slot, made from other operands."""
        return self


@dataclass(frozen=True)
class _OfOperands(Slot):
    operands: tuple[Any, ...]

    def rebound(self, new: Callable[[Any], Any]) -> Self:
        return replace(self, operands=tuple(None if each is None else new(each) for each in self.operands))


@dataclass(frozen=True)
class Argument(_OfOperands):
    """One column or scalar of the program. Its name is only for people."""

    name: str = field(default="", compare=False)
    bits: int = 32

    @property
    def hint(self) -> str:
        return self.name


@dataclass(frozen=True)
class Scattered(_OfOperands):
    """A column that the kernel changes by index."""

    bits: int = 32
    may_be_written = True


@dataclass(frozen=True)
class Interleaved(_OfOperands):
    """A copy of a column of vectors with each one's components side by side; empty wherever that would not pay."""


@dataclass(frozen=True)
class Tree(_OfOperands):
    """A search tree of positions. The other operands are the flags of the items that count, and the triangles."""


@dataclass(frozen=True)
class Grid(Tree):
    """A grid of cells, wherever that finds lists of neighbours faster than a tree does."""


@dataclass(frozen=True)
class Order(_OfOperands):
    """The order in which to visit the points at some positions. Any other operands are those of a `Grid` to follow."""


@dataclass(frozen=True)
class Variable(Slot):
    """A value of the running element, which stays in registers from one routine of a kernel to the next."""

    number: int
    name: str = field(default="", compare=False)
    bits: int = 32

    @property
    def hint(self) -> str:
        return self.name


@dataclass(frozen=True)
class Hoisted(Slot):
    """A result of the routine's `prepare`."""

    number: int


@dataclass(frozen=True)
class Planned(Slot):
    """What is the same along a run of elements, as `passes/runs.py` describes."""

    number: int


@dataclass(frozen=True)
class Text(Slot):
    """The number of a string."""

    text: str


@dataclass(frozen=True)
class Words(Slot):
    """A table of constants."""

    words: tuple[int, ...]


@dataclass(frozen=True)
class Journal(Slot):
    """The "records", "cursor" or "tallies" of what is printed to a channel."""

    part: str
    channel: str
    may_be_written = True

    @property
    def hint(self) -> str:
        return f"{self.channel}_{self.part}"


class _Named(Slot, Enum):
    @property
    def hint(self) -> str:
        return str(self.value)


class Clock(_Named):
    TIME = "time"
    FRAME = "frame"
    TIME_STEP = "time_step"
    FPS = "fps"


class Workspace(_Named):
    """The tables that a simulation keeps for all its kernels."""

    SIGNALS = "signals"
    CANCEL_FLAG = "cancel_flag"
    SCRATCH = "scratch"
    SCRATCH_TOPS = "scratch_tops"
    HOST_RESULTS = "host_results"
    HOST_BUCKETS = "host_buckets"
    HOST_CALLS = "host_calls"
    HOST_CLAIMS = "host_claims"
    STRING_RANKS = "string_ranks"
    ARRAY_ITEMS = "array_items"
    NEW_ARRAY_ITEMS = "new_array_items"

    @property
    def may_be_written(self) -> bool:  # type: ignore[override]
        return self is not Workspace.ARRAY_ITEMS
