"""File names with frame numbers in them, and the rule that outputs stay in their folder."""

import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from vopgen.errors import Error

# `box#1.obj`, `C#.obj` and `50%done.obj` are plain names.
_FRAME = re.compile(r"(\$\{F\d?\}|(?:\$F\d?|%(?:0[1-9])?d)(?![A-Za-z0-9])|##+(?![#0-9])|(?<![^._/-])#(?![^._/-]))")
_IN_NO_NAME = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # the other surrogates stand for bytes


def user_path(given: str | os.PathLike[str]) -> Path:
    """A path as a user gives it, in which `~` is the home folder. `Path.expanduser` would raise on `~backup.obj`."""
    if wrong := _IN_NO_NAME.search(text := os.fspath(given)):
        raise Error(f"{text!r} is not a file's name, since it holds {wrong[0]!r}")
    return Path(os.path.expanduser(text))  # noqa: PTH111


def file_in(folder: Path, parm: str) -> Path:
    """The file that a parm names, in a graph that may have been made on another system."""
    return folder / user_path(parm.replace("\\", "/"))


def has_frame(pattern: str) -> bool:
    return bool(_FRAME.search(pattern))


def is_sequence(path: Path) -> bool:
    """Whether an input's name stands for a file a frame. A file that has this very name is no sequence."""
    return has_frame(path.name) and not os.path.exists(path)  # noqa: PTH110, since `Path.exists` can raise


class Stamp(NamedTuple):
    inode: int
    size: int
    modified: int


def stamp_of(path: Path) -> Stamp | None:
    """It changes when a file is written. None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


@functools.lru_cache
def name_parts(pattern: str) -> tuple[tuple[str, int], ...]:
    """The text before each frame number, with that number's digits, and then the rest, with -1."""
    parts = _FRAME.split(pattern)
    digits = [len(mark) if mark[0] == "#" else int(mark.strip("${F}%d") or 0) for mark in parts[1::2]]
    return tuple(zip(parts[::2], [*digits, -1], strict=True))


def at_frame(pattern: str, frame: int) -> str:
    """Replace $F, or $F4, ${F4}, #### or %04d, by the frame, padded to that many digits."""
    return "".join(text + (str(frame).zfill(digits) if digits >= 0 else "") for text, digits in name_parts(pattern))


def files_by_frame(pattern: Path, files: Iterable[Path]) -> dict[int, Path]:
    """Those of some files whose names are a sequence's."""
    return {
        int(digits): file
        for file in files
        for digits in re.findall(r"(?=(-?[0-9]+))", file.name)
        if at_frame(pattern.name, int(digits)) == file.name
    }


def without_frame(pattern: str) -> str:
    """A path with no frame number, nor the dot or dash before it, nor a folder that only that names."""
    parts = [re.sub(f"[._-]?{_FRAME.pattern}", "", part).lstrip("._-" * has_frame(part)) for part in pattern.split("/")]
    return "/".join([*filter(None, parts[:-1]), parts[-1] or "frames"])


def file_stem(name: str) -> str:
    """A node's name or path as part of a file's name."""
    return re.sub(r"[^\w-]", "_", name.strip("/")) or "_"


def listed_in(variable: str) -> list[str]:
    """The entries of one of Houdini's search paths, apart from those that stand for its defaults."""
    listed = re.split(f"[;{os.pathsep}]", os.environ.get(variable, ""))
    return [os.path.expandvars(entry) for entry in listed if entry not in ("", "&", "@")]


def houdini_folders() -> list[Path]:
    return [*map(Path, listed_in("HOUDINI_USER_PREF_DIR")), *map(Path, listed_in("HOUDINI_PATH"))]


def is_in_houdini(path: Path) -> bool:
    return any(map(path.is_relative_to, listed_in("HFS")))


def project_folders(folder: Path) -> list[Path]:
    """A scene's folder and the four above it, any of which may be the root of its project."""
    return [folder, *folder.absolute().parents[:4]]


def houdini_include_folders(scene_folder: Path) -> list[Path]:
    """Those on Houdini's search paths, and then the project's. Its installation is left out: we stand in for that."""
    folders = []
    for entry in listed_in("HOUDINI_VEX_PATH"):
        folders += [Path(entry.replace("^", "include")), Path(entry, "include")]
    folders += [folder / "vex/include" for folder in (*houdini_folders(), *project_folders(scene_folder))]
    return [folder for folder in folders if not is_in_houdini(folder)]


def output_pattern(given: str) -> str:
    """An output's path with forward slashes. It is held to Windows's rules too, so a graph runs alike everywhere."""
    path = PureWindowsPath(given)
    if path.anchor or ".." in path.parts:
        raise Error(f"the path {given!r} leaves the output folder; give a relative path without '..'")
    if not path.name or re.search(r'[\x00-\x1f<>:"|?*]', given):
        raise Error(f"the path {given!r} is not a file name on every system")
    if variable := re.search(r"\$\{?\w+\}?", _FRAME.sub("/", given)):
        raise Error(f"the path {given!r} uses {variable[0]}; the only variables are $F and $F2 to $F9")
    return path.as_posix()
