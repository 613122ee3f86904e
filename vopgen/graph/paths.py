"""File names with frame numbers in them, and the rule that outputs stay in their folder."""

import re
from pathlib import PureWindowsPath

from vopgen.errors import Error

FRAME = re.compile(r"\$(?:F(\d?)(?![A-Za-z0-9])|\{F(\d?)\})")


def has_frame(pattern: str) -> bool:
    return bool(FRAME.search(pattern))


def at_frame(pattern: str, frame: int) -> str:
    """Replace $F, $F4 or ${F4} by the frame, padded to that many digits."""
    return FRAME.sub(lambda match: str(frame).zfill(int(match[1] or match[2] or 0)), pattern)


def output_pattern(given: str) -> str:
    """An output's path with forward slashes. It is held to Windows's rules too, so a graph runs alike everywhere."""
    path = PureWindowsPath(given)
    if path.anchor or ".." in path.parts:
        raise Error(f"the path {given!r} leaves the output folder; give a relative path without '..'")
    if not path.name or re.search(r'[\x00-\x1f<>:"|?*]', given):
        raise Error(f"the path {given!r} is not a file name on every system")
    if variable := re.search(r"\$\{?\w+\}?", FRAME.sub("/", given)):
        raise Error(f"the path {given!r} uses {variable[0]}; the only variables are $F and $F2 to $F9")
    return path.as_posix()
