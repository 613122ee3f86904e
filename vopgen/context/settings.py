"""Time and parameters inside a kernel."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vopgen import ir
from vopgen.errors import Error, unknown
from vopgen.graph.parameters import Parameter, as_components
from vopgen.ir import Slot, Value
from vopgen.library.arithmetic import clamp, divide
from vopgen.library.colours import hsv_to_rgb
from vopgen.library.conversion import convert
from vopgen.library.ramps import ramp_at
from vopgen.types import Type


@dataclass(frozen=True)
class Ramp:
    """A ramp parameter, by the graph's name for it."""

    name: str
    type: Type
    color_space: str

    def at(self, position: Value) -> Value:
        """The value at a position, which is clamped to 0..1."""
        value = ramp_at(self._table, position, type=self.type)
        return hsv_to_rgb(value) if self._is_hsv else value

    def slope(self, position: Value) -> Value:
        """The derivative of `at`. For a ramp that blends in HSV it is a central difference."""
        if self._is_hsv:
            before, after = position - 2.0**-10, position + 2.0**-10
            return divide(self.at(after) - self.at(before), clamp(after, 0.0, 1.0) - clamp(before, 0.0, 1.0))
        return ramp_at(self._table, position, type=self.type, slope=True)

    @property
    def _table(self) -> Value:
        return ir.table(Slot("ramp", (self.name,)))

    @property
    def _is_hsv(self) -> bool:
        return self.color_space == "hsv" and self.type is Type.VECTOR


@dataclass(frozen=True)
class Settings:
    """`parameters` is the graph's, and gains those that only a node's default declares."""

    parameters: dict[str, Parameter]
    renames: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None  # where VEX finds its includes
    computed: Mapping[str, Value] = field(default_factory=dict)  # the network's own, which hide those of the graph

    @property
    def time(self) -> Value:
        return ir.uniform(Slot("time"), Type.FLOAT)

    @property
    def frame(self) -> Value:
        return ir.uniform(Slot("frame"), Type.FLOAT)

    @property
    def time_step(self) -> Value:
        return ir.uniform(Slot("time_step"), Type.FLOAT)

    def find(self, name: str) -> Parameter | None:
        if name in self.computed:
            return Parameter(self.computed[name].type, ())
        return self.parameters.get(self.renames.get(name, name))

    def parameter(self, name: str, default: Parameter | None = None) -> Value:
        """A parameter's value, in its own type. Numbers are uniforms; a string is fixed at compile time."""
        if name in self.computed:
            return self.computed[name]
        name, parameter = self._declared(name, default)
        if parameter.is_ramp:
            raise Error(f"the parameter {name!r} is a ramp")
        if parameter.type is Type.STRING:
            return ir.text(parameter.values[0][0])
        return ir.uniform(Slot("parameter", (name,)), parameter.type)

    def ramp(self, name: str, default: Parameter | None = None) -> Ramp:
        name, parameter = self._declared(name, default)
        if not parameter.is_ramp:
            raise Error(f"the parameter {name!r} is not a ramp")
        return Ramp(name, parameter.type, parameter.color_space)

    def value(self, setting: Any, type: Type) -> Value:
        """A literal from the graph file, or the parameter that it follows."""
        if isinstance(setting, Mapping):
            return convert(self.parameter(setting["parameter"]), type)
        parts = as_components(setting, type)
        return ir.text(parts[0]) if type is Type.STRING else ir.constant(parts, type)

    def _declared(self, name: str, default: Parameter | None) -> tuple[str, Parameter]:
        name = self.renames.get(name, name)
        if name not in self.parameters:
            if default is None:
                raise Error(unknown("parameter", name, self.parameters))
            self.parameters[name] = default
        return name, self.parameters[name]
