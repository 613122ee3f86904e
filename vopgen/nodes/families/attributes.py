"""Attributes of any element, on any input."""

from vopgen import ir
from vopgen.context import Input as Geometry
from vopgen.errors import Error
from vopgen.ir import Value
from vopgen.library.arithmetic import relative_to_box
from vopgen.library.conversion import conversion_cost
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import EVERY, OPINPUT, Input, Outputs, Setting, T, node, over
from vopgen.types import Owner, Type

# These nodes name their signatures after VEX's prefixes.
_SIGNATURES = {**over(*EVERY), "p": (Type.VECTOR4,), "2": (Type.MATRIX2,), "3": (Type.MATRIX3,), "4": (Type.MATRIX,)}
_FILE = Input("file", Type.STRING, "opinput:0")
_NOTHING = {Type.STRING: ""}


def _imported(call: Call, geometry: Geometry, owner: Owner, name: str, at: Value, default: str) -> tuple[Value, Value]:
    """An attribute or else the input `default`, and whether it was found. Without a signature it keeps its own type."""
    stored = geometry.contents.type_of(owner, name)
    type = call.type(T) if "signature" in call.node.parms or stored is None else stored
    otherwise = call.value(default, type) if default else ir.zero(type)
    if stored is None or conversion_cost(stored, type) == float("inf"):
        return otherwise, ir.lift(False)
    found = geometry.has(owner, name) & geometry.holds(owner, at)
    value = geometry.attribute(owner, name, at, type)
    is_zero_already = otherwise is ir.zero(type) and stored.size >= type.size
    return value if is_zero_already else ir.select(found, value, otherwise), found


def _declare_import(name: str, owner: Owner, number: str) -> None:
    def lower(call: Call) -> Outputs:
        at = ir.lift(0) if not number else call[number] if call.given(number) else call.context.number(owner)
        value, found = _imported(call, call.geometry("file"), owner, call.text("attribute"), at, "defvalue")
        return {"result": value, "success": found}

    which = f"The attribute of the {owner} `{number}`, by default the running one" if number else "A detail attribute"
    lower.__doc__ = f"{which}. It is `defvalue` if there is none."
    inputs = [Input("defvalue", T, _NOTHING), _FILE, Input("attribute", Type.STRING, "P")]
    node(
        name,
        inputs=inputs + [Input(number, Type.INT)] * bool(number),
        outputs={"result": T, "success": Type.INT},
        settings=[OPINPUT],
        signatures=_SIGNATURES,
    )(lower)


_declare_import("importpoint", Owner.POINT, "ptnum")
_declare_import("importprim", Owner.PRIMITIVE, "primnum")
_declare_import("importdetail", Owner.DETAIL, "")


def _bounds(call: Call, of_points: bool) -> tuple[Value, Value]:
    if call.text("group") not in ("", "*"):
        raise Error("parm 'group': the box of a part of a geometry is not supported")
    return call.geometry("file").bounds(of_points=of_points)


@node(
    "relbbox",
    inputs=[_FILE, Input("group", Type.STRING, ""), Input("P", Type.VECTOR)],
    outputs={"bbdelta": Type.VECTOR},
    settings=[OPINPUT],
)
def relative_to_bounds(call: Call) -> Value:
    """Where `P` lies in the box around a geometry's primitives, or its points if it has none: 0 at the low side and 1
    at the high. A flat axis gives 0.5. `group` must be empty."""
    return relative_to_box(call.or_attribute("P"), *_bounds(call, of_points=False))


@node(
    "uvcoords",
    aliases=["uvcoords::2.0"],
    inputs=[Input("mode", Type.STRING, "uv")],
    outputs={"uv": Type.VECTOR, **dict.fromkeys("stuvw", Type.FLOAT)},
    settings=[Setting("uvattrib", "uv")],
)
def uv_coordinates(call: Call) -> Outputs:
    """The element's texture coordinates, from the attribute `uvattrib`; zero if it has none. `mode` must be `uv`."""
    call.text("mode", ["uv"])
    uv = call.context.read(call.setting("uvattrib"), Type.VECTOR)
    return {"uv": uv, "s": uv.x, "t": uv.y, "u": uv.x, "v": uv.y, "w": uv.z}
