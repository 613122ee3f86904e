"""The graph's parameters, as Houdini's channels."""

from vopgen.ir import Value
from vopgen.library.conversion import convert
from vopgen.vex.evaluation import Call
from vopgen.vex.signatures import builtin

_READERS = {
    "ch": "float", "chf": "float", "chi": "int", "chu": "vector2", "chv": "vector", "chp": "vector4",
    "ch2": "matrix2", "ch3": "matrix3", "ch4": "matrix", "chs": "string",
}  # fmt: skip


@builtin(
    "; ".join(f"{type} {name}(text parameter_name)" for name, type in _READERS.items())
    + "; string ch(text parameter_name)"
)
def channel(call: Call, name: str) -> Value:
    """A parameter of the graph."""
    return convert(call.context.settings.parameter(name), call.type)
