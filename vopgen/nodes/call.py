"""One node as its type's `lower` function sees it: inputs in their final types, and settings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from vopgen import ir
from vopgen.context import Context
from vopgen.context import Input as Geometry
from vopgen.errors import Error, located, unknown
from vopgen.graph import Node
from vopgen.ir import Value
from vopgen.library.arrays import Array
from vopgen.library.conversion import conversion_cost, convert, described
from vopgen.nodes.declaration import ANY, Input, NodeType, PortType, Wired
from vopgen.types import Type

_BY_LENGTH = {2: Type.VECTOR2, 3: Type.VECTOR, 4: Type.VECTOR4, 9: Type.MATRIX3, 16: Type.MATRIX}


class Call:
    def __init__(self, declared: NodeType, node: Node, wires: Mapping[str, Wired], context: Context) -> None:
        self.declared = declared
        self.node = node
        self.wires = {name: value for name, value in wires.items() if isinstance(value, Value)}
        self.arrays = {name: value for name, value in wires.items() if isinstance(value, Array)}
        if wrong := [name for name in self.arrays if not self._input(name).arrays]:
            raise Error(f"input {wrong[0]!r} is wired to an array; take an item of it with a getelement node")
        self.context = context
        self.signature = self._choose_signature()

    def __getitem__(self, name: str) -> Value:
        """An input: its wire, or else its parm, or else its default."""
        declared = self._input(name)
        return self.value(name, None if declared.type is ANY else self.type(declared.type))

    def value(self, name: str, type: Type | None) -> Value:
        """An input as `type`, or with None as whatever was wired or written."""
        if name in self.wires:
            value = self.wires[name]
            if type and conversion_cost(value.type, type) == float("inf"):
                source = "{}.{}".format(*self.node.inputs[name])
                raise Error(f"input {name!r} expects {described(type)}, but {source!r} is {described(value.type)}")
            return convert(value, type or value.type)
        parm = self._parm_name(name, type)
        setting = self._input(name).default if parm is None else self.node.parms[parm]
        if parm is None and isinstance(setting, Mapping):
            setting = setting.get(type, 0)
        if setting is None:
            raise Error(f"input {name!r} needs a wire or a value")
        with located(f"parm {parm or name!r}"):
            if (menu := self._input(name).menu) and not isinstance(setting, Mapping):
                setting = menu.index(chosen(setting, menu))
            return self.context.settings.value(setting, type or self._type_of_setting(setting))

    def array(self, name: str) -> Array:
        if name not in self.arrays:
            raise Error(f"input {name!r} needs a wire from an array")
        return self.arrays[name]

    def or_attribute(self, name: str, attribute: str = "") -> Value:
        """An input, or while it is not given, the element's attribute of that name."""
        if self.given(name):
            return self[name]
        return self.context.read(attribute or name, self.type(self._input(name).type))

    def type(self, port: PortType) -> Type:
        """A fixed type, or what T or U is in this node's signature."""
        return port if isinstance(port, Type) else self.declared.signatures[self.signature][port.value]

    def given(self, name: str) -> bool:
        """Whether an input has a wire or a parm."""
        return name in self.wires or self._parm_name(name, None) is not None

    def numbered(self, stem: str) -> list[str]:
        """The names given of a `many` input, in order."""
        declared = self._input(f"{stem}1")
        names = {name for name in (*self.wires, *self.node.parms) if declared.matches(name)}
        if not names:
            raise Error(f"input '{stem}1' needs a wire or a value")
        return sorted(names, key=lambda name: int(name[len(stem) :]))

    def setting(self, name: str) -> Any:
        """A setting: a menu's token, a bool for a toggle, or else the text or number."""
        declared = next(setting for setting in self.declared.settings if setting.name == name)
        given = self.node.parms.get(name, declared.default)
        with located(f"parm {name!r}"):
            if isinstance(given, Mapping):
                given = ir.text_of(self.context.settings.parameter(given["parameter"]))
                if given is None:
                    raise Error("is fixed at compile time, so it can follow only a string parameter")
            if declared.choices:
                return chosen(given, declared.choices)
            if isinstance(declared.default, str):
                return self.text_of(self.context.settings.value(given, Type.STRING))
            kind = type(declared.default)
            return kind(self.context.settings.value(given, Type.FLOAT if kind is float else Type.INT).literal)

    def text(self, name: str, choices: Sequence[str] = ()) -> str:
        """A string input, which must be known at compile time, and one of `choices` if there are any."""
        given = self.node.parms.get(name)
        with located(f"parm {name!r}"):
            if choices and name not in self.wires and isinstance(given, int):
                return chosen(given, choices)
        value = self.value(name, Type.STRING)
        with located(f"input {name!r}"):
            return chosen(self.text_of(value), choices) if choices else self.text_of(value)

    @staticmethod
    def text_of(value: Value) -> str:
        if (text := ir.text_of(value)) is None:
            raise Error("must be a string that is known before the run, not one that may differ by element")
        return text

    def geometry(self, port: str) -> Geometry:
        """The geometry that a file port names, or that the node's `opinput` menu picks while it is unwired."""
        if port not in self.wires and any(setting.name == "opinput" for setting in self.declared.settings):
            picked = self.setting("opinput") if "opinput" in self.node.parms or not self.given(port) else "file"
            if picked != "file":
                return self.context.input_named(picked)
        return self.context.input_named(self.text(port))

    def of_input(self, port: str, read: Callable[[Geometry], Value]) -> Value:
        """What `read` makes of the input whose number a port gives. Unless that is a constant, each one is read."""
        if (number := self.value(port, Type.INT)).literal is not None:
            return read(self.context.input(number.literal))
        found = {at: read(self.context.input(at)) for at in range(4) if self.context.has_input(at)}
        result = read(self.context.nothing())
        for at, value in found.items():
            result = ir.select(ir.eq(number, at), value, result)
        return result

    def _input(self, name: str) -> Input:
        declared = self.declared.input(name)
        assert declared is not None, f"{self.declared.name} declares no input {name}"
        return declared

    def _parm_name(self, name: str, type: Type | None) -> str | None:
        """Houdini keeps a parm for each signature. Take this one's, or that of another where the type is the same."""
        port, signatures = self._input(name).type, self.declared.signatures
        alike = [
            signature
            for signature, types in signatures.items()
            if isinstance(port, Type) or port is ANY or type in (None, types[port.value])
        ]
        names = [name if each == "default" else f"{name}_{each}" for each in (self.signature, *alike)]
        return next((parm for parm in (*names, name) if parm in self.node.parms), None)

    def _type_of_setting(self, setting: Any) -> Type:
        if isinstance(setting, Mapping):
            return self.context.settings.parameter(setting["parameter"]).type
        if isinstance(setting, list | tuple):
            nested = bool(setting) and isinstance(setting[0], list)
            if nested and len(setting) == 2:
                return Type.MATRIX2
            return _BY_LENGTH.get(len(setting) ** 2 if nested else len(setting), Type.FLOAT)
        return Type.STRING if isinstance(setting, str) else Type.FLOAT

    def _choose_signature(self) -> str:
        """The `signature` parm, or else the signature that needs the least conversion. The first wins a tie."""
        signatures = self.declared.signatures
        if "signature" in self.node.parms and signatures:
            name = str(self.node.parms["signature"])
            if name not in signatures:
                raise Error(unknown("signature", name, signatures))
            return name
        given = {name: value.type for name, value in self.wires.items()}
        for name, setting in self.node.parms.items():
            if name not in given and self.declared.input(name) and not isinstance(setting, int):
                with located(f"parm {name!r}"):
                    given[name] = self._type_of_setting(setting)
        ports = [(self._input(name).type, type) for name, type in given.items()]

        def cost(signature: str) -> float:
            types = signatures[signature]
            costs = [conversion_cost(t, types[p.value]) for p, t in ports if not isinstance(p, Type) and p is not ANY]
            return sum(min(each, 1000) for each in costs)

        return min(signatures, key=cost, default="default")


def chosen(given: Any, choices: Sequence[str]) -> str:
    """A menu's token, given the token or its number."""
    if str(given).lower() in (tokens := {choice.lower(): choice for choice in choices}):
        return tokens[str(given).lower()]
    if str(given).isdecimal() and int(given) < len(choices):
        return choices[int(given)]
    raise Error(unknown("choice", str(given), choices))
