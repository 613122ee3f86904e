"""Variations of one simulation, each with its own parameter values and folder."""

import itertools
import math
import re
from collections.abc import Mapping

from vopgen.errors import Error

MOST_VARIATIONS = 100_000
_LONGEST_NAME = 200  # bytes


def listed(text: str) -> list[str]:
    """The values between commas. Those inside brackets belong to one value."""
    values, depth = [""], 0
    for letter in text:
        depth += (letter in "([{") - (letter in ")]}")
        if letter == "," and not depth:
            values.append("")
        else:
            values[-1] += letter
    values = [value.strip() for value in values]
    if depth or not all(values):
        raise Error(f"expected values apart by commas, such as 1,2,3 or (0,1,0),(0,2,0), not {text!r}")
    return values


def variations(wedges: Mapping[str, list[str]]) -> dict[str, dict[str, str]]:
    """Every combination of the values, by the name of its folder."""
    if (count := math.prod(map(len, wedges.values()))) > MOST_VARIATIONS:
        raise Error(f"{count:,} variations are more than the limit of {MOST_VARIATIONS:,}")
    found: dict[str, dict[str, str]] = {}
    taken = set()  # as Windows and macOS compare them
    for values in itertools.product(*wedges.values()):
        chosen = dict(zip(wedges, values, strict=True))
        folder = ",".join(f"{_safe(name)}={_safe(value)}" for name, value in chosen.items())
        if len(folder.encode()) > _LONGEST_NAME:
            raise Error(f"the folder's name {folder[:40]}... would be over {_LONGEST_NAME} bytes long")
        if folder.casefold() in taken:
            raise Error(f"two variations would share the folder {folder!r}")
        taken.add(folder.casefold())
        found[folder] = chosen
    return found


def _safe(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text.strip("()[]{} ")).rstrip(".")
