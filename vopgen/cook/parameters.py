"""A simulation's parameters and its nodes' parms, as users read and set them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from vopgen.cook import channels
from vopgen.cook.arguments import Typed
from vopgen.cook.context import Context
from vopgen.cook.engine import Cooking, Engine
from vopgen.cook.views import UnknownName
from vopgen.errors import Error, located, unknown
from vopgen.graph import RampPoint, Sop
from vopgen.graph.bodies import find_wire
from vopgen.graph.channel_names import with_component
from vopgen.graph.model import Json
from vopgen.graph.parameters import as_ramp
from vopgen.tracing.declaration import sop_types
from vopgen.tracing.parms import Menu, Text
from vopgen.types import Type


class Parameters(Mapping[str, Any]):
    """Reading gives the value at the current frame. Setting replaces the value, or the keyframes, from now on.

    `NODE/PARM` stands for any parm of a node, and takes whatever a graph could give it.
    """

    def __init__(self, engine: Engine, frame: Callable[[], int], on_change: Callable[[Hashable], object]) -> None:
        self._engine, self._frame, self._on_change = engine, frame, on_change

    def __getitem__(self, name: str) -> Any:
        if name not in self._engine.parameters:
            cooking, parm, component = self._parm(name)
            parts = channels.components(cooking, cooking.node, channels.setting(cooking, cooking.node, parm))
            if parts and isinstance(parts[0], RampPoint):
                return listed(parts)
            return parts[min(component or 0, len(parts) - 1)] if component is not None or len(parts) == 1 else parts
        parameter = self._engine.parameters[name]
        value, shape = parameter.at(self._frame()), parameter.type.shape
        if parameter.is_ramp:
            return listed(value)
        if parameter.type.is_matrix:
            return tuple(map(tuple, np.reshape(value, shape).tolist()))
        return value if shape else value[0]

    def __setitem__(self, name: str, value: Any) -> None:
        engine = self._engine
        if isinstance(value, Typed):
            value = str(value) if self._is_text(name) else value.parsed()
        if name in engine.parameters:
            with located(f"parameter {name!r}"):
                engine.parameters[name] = engine.parameters[name].fixed_at(value)
            self._on_change(("", name))
            return
        cooking, parm, component = self._parm(name)
        raw = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        raw = list(raw) if isinstance(raw, list) else raw  # which its owner may change, and set again
        with located(f"parm {name!r}"):
            if parm in cooking.node.settled:
                raise Error("it decides how the graph is wired, so it can be changed only in the scene")
            is_ramp = channels.ramp_points(channels.setting(cooking, cooking.node, parm))
            if is_ramp and isinstance(raw, list | tuple) and raw and not isinstance(raw[0], Mapping):
                raw = listed(as_ramp(raw))
            if component is not None:
                raw = _with_component(cooking, parm, component, raw)
            if not isinstance(raw, int | float | str | list | tuple | Mapping):
                raise Error(f"expected a number, text or a list, not {value!r:.60}")
            if (
                (declared := channels.declaration(cooking.node, parm))
                and declared.type
                and not isinstance(raw, Mapping)
            ):
                declared.value(
                    [
                        0 if isinstance(each, Mapping) else each
                        for each in (raw if isinstance(raw, list | tuple) else [raw])
                    ]
                )
        before = channels.setting(cooking, cooking.node, parm)
        if isinstance(before, Mapping) and not isinstance(raw, Mapping):  # it keeps its kind
            kind = {field: before[field] for field in ("type", "menu", "color_space", "wraps") if field in before}
            raw = {**kind, "value": raw} if kind else raw
        engine.parms[cooking.node.path, parm] = raw
        self._on_change((cooking.node.path, parm))

    def __contains__(self, name: object) -> bool:
        try:
            return name in self._engine.parameters or bool(self._parm(name))
        except UnknownName:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter([*self._engine.parameters, *self._engine.graph.shortcuts])

    def __len__(self) -> int:
        return len(self._engine.parameters) + len(self._engine.graph.shortcuts)

    def update(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            self[name] = value

    def _is_text(self, name: str) -> bool:
        if name in self._engine.parameters:
            return self._engine.parameters[name].type is Type.STRING
        cooking, parm, _ = self._parm(name)
        if declared := channels.declaration(cooking.node, parm):
            return isinstance(declared, Text | Menu)
        raw = channels.setting(cooking, cooking.node, parm)
        return channels.type_of(cooking, raw) is Type.STRING

    def _parm(self, name: Any) -> tuple[Cooking, str, int | None]:
        path, _, parm = self._engine.graph.shortcuts.get(name, str(name)).rpartition("/")
        if not path:
            raise UnknownName(unknown("parameter", str(name), self))
        try:
            node = self._engine.graph.nodes[find_wire(path, self._engine.graph.nodes).node]
        except Error as error:
            raise UnknownName(f"{name}: {error}") from None
        cooking = Cooking(self._engine, node, Context(self._frame()), "")
        if not (found := channels.find_parm(cooking, node, parm)) or found.field:
            raise UnknownName(f"{path}: {unknown('parm', parm, _parm_names(node))}")
        return cooking, found.parm, found.component


def listed(points: Iterable[RampPoint]) -> list[Json]:
    return [point._asdict() | {"value": list(point.value) if point.value[1:] else point.value[0]} for point in points]


def _parm_names(node: Sop) -> list[str]:
    declared = sop_types().get(node.type)
    return list(dict.fromkeys([*(declared.parms if declared else ()), *node.parms, *node.spare]))


def _with_component(cooking: Cooking, name: str, component: int, value: Json) -> Json:
    node = cooking.node
    raw, declared = channels.setting(cooking, node, name), channels.declaration(node, name)
    size = (declared.type if declared and declared.type else channels.type_of(cooking, raw)).size
    return with_component(raw, size, component, value)
