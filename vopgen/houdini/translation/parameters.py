"""The graph's parameters: promoted and spare parms, ramps, and animation baked to keys."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from vopgen.errors import Error, located
from vopgen.houdini.description import Node, Ramp, Value
from vopgen.houdini.translation.parms import Timeline, numbers_of, text_of, tidy

SIZES = {"int": 1, "float": 1, "vector2": 2, "vector": 3, "vector4": 4, "matrix2": 4, "matrix3": 9, "matrix": 16}
TYPE_OF_SIZE = {1: "float", 2: "vector2", 3: "vector", 4: "vector4", 9: "matrix3", 16: "matrix"}


class Parameters:
    """Each of Houdini's parms becomes one parameter, however many nodes read it."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.declared: dict[str, dict[str, Any]] = {}
        self._names: dict[tuple[str, str, int | None, str], str] = {}

    def add(self, wanted: str, node: Node, declaration: dict[str, Any]) -> str:
        """Declare a parameter under the name wanted, or after its node if that name is taken."""
        plain, longer = (re.sub(r"\W", "_", name, flags=re.ASCII) for name in (wanted, f"{node.name}_{wanted}"))
        candidates = [plain, longer, *(f"{longer}_{number + 2}" for number in range(len(self.declared)))]
        name = next(name for name in candidates if name not in self.declared)
        self.declared[name] = declaration
        return name

    def of(
        self,
        node: Node,
        parm: str,
        type: str,
        wanted: str,
        *,
        component: int | None = None,
        rewrite: Callable[[Node, str], str] = lambda node, text: text,
    ) -> str:
        """The name of the parameter that holds a parm, or one of its components."""
        key = (node.path, parm, component, "number" if type in SIZES else type)
        if key not in self._names:
            with located(f"{node.path}/{parm}"):
                declaration = self._declare(node, parm, type, component)
                if type == "string":
                    declaration["value"] = rewrite(node, declaration["value"])
            self._names[key] = self.add(wanted, node, {**declaration, "description": f"{node.path}/{parm}"})
        return self._names[key]

    def _declare(self, node: Node, name: str, type: str, component: int | None) -> dict[str, Any]:
        parm = node.parms[name]
        if type == "string":
            return {"type": type, "value": text_of(self.timeline.steady(parm))}
        samples = self.timeline.samples(parm)
        declaration: dict[str, Any] = {"type": type}
        if isinstance(first := samples[0][1], Ramp) and first.color_space != "rgb":
            if first.color_space != "hsv":
                raise Error(f"a ramp that blends in {first.color_space} is not supported, only in rgb or hsv")
            declaration["color_space"] = "hsv"

        def convert(value: Value) -> Any:
            if type == "ramp":
                return _ramp(value)
            numbers = numbers_of(value, parm.menu)
            numbers = numbers if component is None else numbers[component : component + 1]
            if len(numbers) != SIZES[type]:
                raise Error(f"it has {len(numbers)} components, and is read as a {type}")
            return int(numbers[0]) if type == "int" else numbers[0] if type == "float" else numbers

        values = [convert(value) for _, value in samples]
        if all(value == values[0] for value in values):
            return {**declaration, "value": values[0]}
        keys = [
            {"frame": tidy(frame), "value": values[index]}
            for index, (frame, _) in enumerate(samples)
            if any(value != values[index] for value in values[max(index - 1, 0) : index + 2])
        ]
        return {**declaration, "keys": keys}


def _ramp(value: Value) -> list[dict[str, Any]]:
    if not isinstance(value, Ramp):
        raise Error("expected a ramp")
    return [
        {
            "position": tidy(position),
            "value": list(map(tidy, level)) if isinstance(level, tuple) else tidy(level),
            "interpolation": interpolation,
        }
        for position, level, interpolation in sorted(value.points, key=lambda point: point.position)
    ] or [{"position": 0, "value": 0}]
