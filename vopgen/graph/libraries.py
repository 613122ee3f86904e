"""Finding the files that define a graph's own nodes. Nothing is checked here, since a warm start does only this."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vopgen.errors import Error, located
from vopgen.graph.model import Json
from vopgen.graph.parsing import parse
from vopgen.graph.paths import user_path

NodeFiles = Sequence[str | os.PathLike[str]] | str | os.PathLike[str]


class Library(NamedTuple):
    path: Path
    document: dict[str, Json]
    rank: int  # 0 if the graph names it; a definition replaces any of a lower rank


def listed(files: NodeFiles) -> list[Path]:
    return [user_path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]


def read_libraries(document: Json, path: Path, replacements: NodeFiles = ()) -> list[Library]:
    """Those that the graph names, the replacements, and those that any of them names in turn, each once."""
    with located(path):
        found = _reached(_named(document, path), 0, set())
    seen = {library.path for library in found}
    for rank, file in enumerate(listed(replacements), 1):
        seen.discard(_real(file))
        found += _reached([file], rank, seen)
    return found


def _reached(files: list[Path], rank: int, seen: set[Path]) -> list[Library]:
    found = []
    for file in files:  # which grows
        if (real := _real(file)) not in seen:
            seen.add(real)
            with located(file):
                found.append(Library(real, parse(file), rank))
            files += _named(found[-1].document, real)
    return found


def _real(file: Path) -> Path:
    try:
        return Path(os.path.realpath(file))
    except ValueError:
        raise Error(f"{str(file)!r} is not a file name") from None


def _named(document: Json, path: Path) -> list[Path]:
    names = document.get("libraries")
    names = names if isinstance(names, list) else []  # the schema reports anything else
    return [path.parent / name.replace("\\", "/") for name in names if isinstance(name, str)]
