"""The one exception that users see, the warning about their code, and helpers for wording them."""

from __future__ import annotations

import difflib
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class Error(Exception):
    """One or more problems that a user can mend. Each names its place and its cause."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Lacking(Error):
    """An attribute that a SOP needs is missing. That is no fault in an empty geometry, such as a solver's early one."""


class CodeWarning(UserWarning):
    """Code that runs, but may not do what its author meant."""


def warn_of_code(graph: str, causes: Iterable[str]) -> None:
    for cause in causes:
        warnings.warn(printable(f"{graph}: {cause}"), CodeWarning, stacklevel=2)


class located:
    """Put `place` (a file, a network, a node) before each problem raised inside. Every parm of every frame is."""

    __slots__ = ("_place",)

    def __init__(self, place: object) -> None:
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        if isinstance(error, Error):
            place, worded = self._place, Lacking if isinstance(error, Lacking) else Error
            raise worded(*(f"{place}: {problem}" if place else problem for problem in error.problems)) from None


class Problems:
    """Gathers independent problems, so that the user gets them all at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, problem: str) -> None:
        self.found.append(problem)

    @contextmanager
    def at(self, place: object = None) -> Iterator[None]:
        """Note an `Error` raised inside, and carry on after the block."""
        try:
            yield
        except Error as error:
            self.found += [f"{place}: {problem}" if place else problem for problem in error.problems]

    def raise_any(self) -> None:
        if self.found:
            raise Error(*dict.fromkeys(self.found))


def in_the_way(path: Path, others: int = 0, instead: str = "name") -> Error:
    more = f" (and {others:,} more)" * bool(others)
    return Error(
        f"{path}{more} is in the way: vopgen has no record of writing it, or it has been changed or damaged since; "
        f"move or delete it, or choose another {instead}"
    )


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that a name cannot drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: f"\\x{ord(match[0]):02x}", text)


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Word a failed look-up: the nearest known names, or all of them if they are few."""
    names = list(known)
    by_case = [other for other in names if other.lower() == name.lower()]
    nearest = by_case or difflib.get_close_matches(name, names, n=3)
    if nearest:
        return f"unknown {what} {name!r}; did you mean {' or '.join(map(repr, nearest))}?"
    if 0 < len(names) <= 24:
        return f"unknown {what} {name!r}; expected one of {', '.join(map(repr, names))}"
    return f"unknown {what} {name!r}"
