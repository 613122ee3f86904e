"""Bounding boxes. Those of primitives fall back on the points where a geometry has none."""

from collections.abc import Callable

from vopgen import ir
from vopgen.context import Input
from vopgen.context.boxes import box
from vopgen.ir import Value
from vopgen.library.arithmetic import relative_to_box
from vopgen.vex.evaluation import Call
from vopgen.vex.signatures import builtin

_MEASURES: dict[str, tuple[str, Callable[[Value, Value], Value]]] = {
    "min": ("low corner", lambda low, high: low),
    "max": ("high corner", lambda low, high: high),
    "size": ("size", lambda low, high: high - low),
    "center": ("centre", lambda low, high: (low + high) * 0.5),
}


def _declare(head: str, rest: str, summary: str, tell: Callable[..., object]) -> None:
    """Declare a function of a box's corners and further arguments. It takes a geometry, and then perhaps a group."""

    def build(call: Call, *given: Input | str | Value) -> object:
        geometry = next((each for each in given if isinstance(each, Input)), None) or call.context.input(0)
        group = next((each for each in given if isinstance(each, str)), "")
        corners = box(geometry, group, of_points="point" in head)
        return tell(*corners, *(each for each in given if isinstance(each, Value)))

    starts = ["geometry input", "geometry input, text group_name"] + [""] * head.endswith((" getbbox", " relbbox"))
    builtin("; ".join(f"{head}({', '.join(filter(None, (start, rest)))})" for start in starts), summary=summary)(build)


_CORNERS = "vector &min, vector &max"
for _word, _what in {"bbox": "primitives", "pointbbox": "points"}.items():
    _box = f"the box around the {_what}"
    _declare(f"void get{_word}", _CORNERS, f"The corners of {_box}.", lambda low, high, *_: (low, high))
    _declare(
        f"vector rel{_word}",
        "vector position",
        f"Where a position lies in {_box}, from 0 to 1; 0.5 on a flat axis.",
        lambda low, high, position: relative_to_box(position, low, high),
    )
    for _suffix, (_measure, _tell) in _MEASURES.items():
        _declare(f"vector get{_word}_{_suffix}", "", f"The {_measure} of {_box}.", _tell)
_declare("int getbounds", _CORNERS, "As `getbbox`; it returns 1.", lambda low, high, *_: (ir.lift(1), low, high))
