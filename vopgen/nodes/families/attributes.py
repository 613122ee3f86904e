"""Attributes of any element, on any input."""

from vopgen import ir
from vopgen.context import Context
from vopgen.context import Input as Geometry
from vopgen.context.point_clouds import Cloud
from vopgen.data import GROUP_PREFIX
from vopgen.errors import Error
from vopgen.geometry.primitives import is_hidden
from vopgen.geometry.schema import attribute_key
from vopgen.ir import Value
from vopgen.library import arrays
from vopgen.library.arithmetic import modulo
from vopgen.library.conversion import conversion_cost, convert
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import EVERY, OPINPUT, Input, Outputs, Setting, T, node, over
from vopgen.patterns import matches
from vopgen.types import Owner, Type

# These nodes name their signatures after VEX's prefixes.
_SIGNATURES = {**over(*EVERY), "p": (Type.VECTOR4,), "2": (Type.MATRIX2,), "3": (Type.MATRIX3,), "4": (Type.MATRIX,)}
_FILE = Input("file", Type.STRING, "opinput:0")
_NOTHING = {Type.STRING: ""}
_WHAT = [Input("defvalue", T, _NOTHING), _FILE, Input("attribute", Type.STRING, "P")]


def _imported(call: Call, geometry: Geometry, owner: Owner, name: str, at: Value, default: str) -> tuple[Value, Value]:
    """An attribute or else the input `default`, and whether it was found. Without a signature it keeps its own type."""
    stored = geometry.type_of(owner, name)
    if stored is None and name == "P" and owner is Owner.VERTEX:
        return _imported(call, geometry, Owner.POINT, name, geometry.topology.vertex_point(at), default)
    if stored is None and name == "P" and owner is Owner.PRIMITIVE:
        type, found = call.type(T) if "signature" in call.node.parms else Type.VECTOR, geometry.holds(owner, at)
        centre = convert(geometry.topology.centre(geometry.positions, at), type)
        return ir.select(found, centre, call.value(default, type)), found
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
    node(
        name,
        inputs=_WHAT + [Input(number, Type.INT)] * bool(number),
        outputs={"result": T, "success": Type.INT},
        settings=[OPINPUT],
        signatures=_SIGNATURES,
    )(lower)


_declare_import("importpoint", Owner.POINT, "ptnum")
_declare_import("importprim", Owner.PRIMITIVE, "primnum")
_declare_import("importdetail", Owner.DETAIL, "")


def _vertex(geometry: Geometry, primitive: Value, which: Value) -> Value:
    """A vertex's linear number. With a primitive of -1, `which` is that already."""
    return ir.select(primitive < 0, which, geometry.topology.primitive_vertex(primitive, which))


@node(
    "importvertex",
    inputs=[*_WHAT, Input("primnum", Type.INT, -1), Input("vtxnum", Type.INT)],
    outputs={"result": T, "success": Type.INT},
    settings=[OPINPUT],
    signatures=_SIGNATURES,
)
def import_vertex(call: Call) -> Outputs:
    """The attribute of the vertex `vtxnum` of a primitive. Without `primnum` that is a linear number, by default the
    running one. It is `defvalue` if there is none."""
    geometry = call.geometry("file")
    which = call["vtxnum"] if call.given("vtxnum") else call.context.number(Owner.VERTEX)
    at = _vertex(geometry, call["primnum"], which)
    value, found = _imported(call, geometry, Owner.VERTEX, call.text("attribute"), at, "defvalue")
    return {"result": value, "success": found}


@node(
    "getattrib",
    aliases=["getattrib::2.0"],
    inputs=[
        _FILE,
        Input("atype", Type.STRING, "point"),
        Input("attrib", Type.STRING, "P"),
        Input("i1", Type.INT, 0),
        Input("i2", Type.INT, 0),
        Input("adefault", T, _NOTHING),
    ],
    outputs={"adata": T, "success": Type.INT},
    settings=[OPINPUT],
    signatures=_SIGNATURES,
)
def get_attribute(call: Call) -> Outputs:
    """An attribute of the element `i1` of the class `atype`, or else `adefault`. A vertex is number `i2` of the
    primitive `i1`, or has the linear number `i2` if `i1` is -1."""
    geometry, (owner, name) = call.geometry("file"), attribute_key(call.text("atype"), call.text("attrib"))
    at = ir.lift(0) if owner is Owner.DETAIL else call["i1"]
    at = _vertex(geometry, at, call["i2"]) if owner is Owner.VERTEX else at
    value, found = _imported(call, geometry, owner, name, at, "adefault")
    return {"adata": value, "success": found}


@node(
    "importattrib",
    inputs=[Input("attrib", Type.STRING, "P"), Input("input_index", Type.INT, 0), Input("ptnum", Type.INT)],
    outputs={"success": Type.INT, "adata": T},
    signatures=over(Type.VECTOR, *EVERY),
)
def import_attribute(call: Call) -> Outputs:
    """A point attribute of an input, by default at the running point's number. It is zero if there is none."""
    at = call["ptnum"] if call.given("ptnum") else call.context.number(Owner.POINT)

    def part(which: int) -> Value:
        return call.of_input("input_index", lambda each: _imported(call, each, Owner.POINT, name, at, "")[which])

    name = call.text("attrib")
    return {"adata": part(0), "success": part(1)}


@node(
    "restpos",
    inputs=[Input("P", Type.VECTOR), Input("space", Type.STRING, "texture")],
    outputs={"restP": Type.VECTOR, "bound_rest": Type.INT},
)
def rest_position(call: Call) -> Outputs:
    """The attribute `rest`, or without it `P`. On geometry the spaces `texture`, `object` and `world` are one."""
    call.text("space", ["texture", "object", "world"])
    rest = call.context.read("rest", Type.VECTOR, call.or_attribute("P"))
    return {"restP": rest, "bound_rest": call.context.is_bound("rest")}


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


@node(
    "copyattribs",
    inputs=[
        Input("file", Type.STRING, "opinput:1"),
        Input("attribs", Type.STRING, "* ^P"),
        Input("maxdist", Type.FLOAT),
        Input("match", Type.STRING, ""),
    ],
    settings=[Setting("strict", 0)],
)
def copy_attributes(call: Call) -> None:
    """Takes the attributes that fit a pattern from an element of another geometry, if there is one: the nearest point
    within `maxdist`, or else the last with the same value of the attribute `match`, or else each in turn. With
    `strict`, it is an error if an attribute that fits is only in another class. Houdini has no such node."""
    context, source, pattern = call.context, call.geometry("file"), call.text("attribs")
    owner = context.owner
    if owner not in (Owner.POINT, Owner.VERTEX, Owner.PRIMITIVE):
        raise Error("works only in a step over points, vertices or primitives")
    if not call.given("maxdist"):
        at = _corresponding(context, source, call.text("match"))
    elif owner is Owner.POINT:
        at = Cloud(context, source).nearest(context.read("P", Type.VECTOR), call["maxdist"])
    else:
        raise Error("takes a `maxdist` only in a step over points")
    for (of, name), (type, item, *_) in source.attributes.items():
        if name.startswith(GROUP_PREFIX) or is_hidden(name) or not matches(pattern, name):
            continue
        if of is not owner:
            if call.setting("strict") and (owner, name) not in source.attributes:
                raise Error(f"{name!r} is a {of} attribute, and only {owner} attributes can be copied here")
        elif item:
            raise Error(f"copying the array attribute {name!r} is not supported")
        else:
            kept = context.geometry.type_of(owner, name) or type
            found = source.holds(owner, at) & source.has(owner, name)
            context.write(name, ir.select(found, source.attribute(owner, name, at, kept), context.own(name, kept)))


def _corresponding(context: Context, source: Geometry, match: str) -> Value:
    owner = context.owner
    if not match:
        return modulo(ir.index(), source.count(owner))
    type = context.geometry.type_of(owner, match)
    if type not in (Type.INT, Type.STRING) or not source.type_of(owner, match):
        raise Error(f"both geometries need an int or string {owner} attribute {match!r} to match by")
    alike = source.lookup(owner, match, type).elements_with(context.own(match, type))
    return arrays.get(alike, ir.lift(-1), ir.lift(-1))
