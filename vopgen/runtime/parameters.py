"""A simulation's parameters, as users read and set them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from vopgen.errors import located, unknown
from vopgen.runtime.geometry import UnknownName
from vopgen.runtime.state import State
from vopgen.types import Type


class Parameters(Mapping[str, Any]):
    """Reading gives the value at the current frame. Setting replaces the value, or the keyframes, from now on."""

    def __init__(self, state: State, on_new_string: Callable[[], None]) -> None:
        self._state = state
        self._on_new_string = on_new_string

    def __getitem__(self, name: str) -> Any:
        self._require(name)
        parameter = self._state.parameters[name]
        value, shape = parameter.at(self._state.moment), parameter.type.shape
        if parameter.is_ramp:
            return [point._replace(value=list(point.value) if shape else point.value[0])._asdict() for point in value]
        if parameter.type.is_matrix:
            return tuple(map(tuple, np.reshape(value, shape).tolist()))
        return value if shape else value[0]

    def __setitem__(self, name: str, value: Any) -> None:
        self._require(name)
        with located(f"parameter {name!r}"):
            changed = self._state.parameters[name] = self._state.parameters[name].fixed_at(value)
        self._state.revision += 1
        if changed.type is Type.STRING:
            self._on_new_string()

    def __iter__(self) -> Iterator[str]:
        return iter(self._state.parameters)

    def __len__(self) -> int:
        return len(self._state.parameters)

    def update(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            self[name] = value

    def _require(self, name: str) -> None:
        if name not in self._state.parameters:
            raise UnknownName(unknown("parameter", str(name), self))
