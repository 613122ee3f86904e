"""What users pass to the Python interface, checked and made plain."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from vopgen.data import Ragged, Values
from vopgen.errors import Error

# Houdini's float attributes, which stay floats when given as whole numbers.
_ALWAYS_FLOAT = ("age", "life", "pscale", "mass", "density", "width", "Alpha")


def attribute_values(name: object, given: Any) -> Values:
    if not isinstance(name, str):
        raise Error("its name must be text")
    if isinstance(given, Ragged):
        return given
    try:
        array = np.asarray(given)
        if array.dtype == object and not all(isinstance(each, str) for each in array.flat):
            array = np.array(array.tolist())  # numbers or rows kept as objects, as a table's column may be
            if array.dtype.kind not in "biuf":
                raise Error("expected only numbers, or only text")
    except ValueError:
        raise Error("its rows differ in length") from None
    if name == "P" and not array.size:
        return np.zeros((0, 3), np.float32)
    if array.shape[1:] == (1,):
        array = array[:, 0]
    return array.astype(np.float32) if name in _ALWAYS_FLOAT and array.dtype.kind in "iu" else array


def by_name(argument: str, given: object) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise Error(f"{argument}: expected a dict whose keys are names")
    return dict(given)


def frame_count(given: Any) -> int:
    if not hasattr(given, "__index__") or given < 0:
        raise Error(f"expected a whole number of frames, not below 0, not {given!r}")
    return operator.index(given)


def frame_span(given: Any) -> tuple[int, int]:
    """The first and last of one frame, a pair, or a `range`."""
    ends: Any
    if isinstance(given, range):
        ends = (given[0], given[-1]) if given and given.step == 1 else ()
    else:
        ends = given if np.iterable(given) else (given, given)
    try:
        first, last = map(operator.index, ends)
    except (TypeError, ValueError):
        raise Error(f"frames: expected a frame, (first, last) or a range with no gaps, not {given!r}") from None
    return first, last
