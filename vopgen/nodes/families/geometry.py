"""Facts about any input: its box, counts, groups and neighbours, and which elements have a value."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.connectivity import nth
from vopgen.algorithms.lookups import Lookup
from vopgen.context import Input as Geometry
from vopgen.context.boxes import box
from vopgen.context.groups import is_member
from vopgen.geometry.schema import attribute_key
from vopgen.ir import Value
from vopgen.library import arrays
from vopgen.library.arithmetic import relative_to_box
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import OPINPUT, Input, T, node
from vopgen.types import Owner, Type

_FILE, _FILENAME = (Input(name, Type.STRING, "opinput:0") for name in ("file", "filename"))
_GROUP = Input("group", Type.STRING, "")
_POINT = Input("ptnum", Type.INT, 0)


def _declare_boxes(name: str, relative_name: str, of_points: bool, around: str) -> None:
    def corners(call: Call) -> dict[str, Value]:
        low, high = box(call.geometry("file"), call.text("group"), of_points=of_points)
        return {"min": low, "max": high}

    def relative(call: Call) -> Value:
        return relative_to_box(call.or_attribute("P"), *corners(call).values())

    corners.__doc__ = f"The corners of the box around {around}. They are zero if there are none."
    relative.__doc__ = f"Where `P` lies in the box of `{name}`: 0 at the low side, 1 at the high, 0.5 on a flat axis."
    node(name, inputs=[_FILE, _GROUP], outputs=dict.fromkeys(("min", "max"), Type.VECTOR), settings=[OPINPUT])(corners)
    inputs = [_FILE, _GROUP, Input("P", Type.VECTOR)]
    node(relative_name, inputs=inputs, outputs={"bbdelta": Type.VECTOR}, settings=[OPINPUT])(relative)


_declare_boxes(
    "bbox", "relbbox", False, "a group of primitives; with no group, all of them, or failing that the points"
)
_declare_boxes("pointbbox", "relpointbbox", True, "a geometry's points, or a group of them")


@node(
    "npoints",
    inputs=[Input("input", T, {Type.STRING: "opinput:0"})],
    outputs={"npts": Type.INT},
    signatures={"default": (Type.STRING,), "opi": (Type.INT,)},
)
def count_points(call: Call) -> Value:
    """How many points a geometry has. With the signature `opi`, `input` is the number of an input."""
    if call.type(T) is Type.INT:
        return call.of_input("input", lambda geometry: geometry.count(Owner.POINT))
    return call.geometry("input").count(Owner.POINT)


@node("hasinput", inputs=[Input("inputidx", Type.INT, 0)], outputs={"exists": Type.INT})
def has_input(call: Call) -> Value:
    """1 if the step has an input of that number, else 0."""
    return arrays.get(
        arrays.literal(Type.INT, [ir.lift(int(call.context.has_input(number))) for number in range(4)]),
        ir.select(call["inputidx"] < 0, 4, call["inputidx"]),
    )


@node("ingroup", inputs=[_GROUP, _POINT], outputs={"found": Type.INT})
def in_point_group(call: Call) -> Value:
    """1 if a point of the step's own geometry is in a group, else 0."""
    return is_member(Owner.POINT, call.context.input(0), call.text("group"), call["ptnum"])


@node(
    "inprimorptgroup",
    inputs=[_FILENAME, _GROUP, Input("class", Type.STRING, "point"), Input("primorpt", Type.INT, 0)],
    outputs={"found": Type.INT},
)
def in_any_group(call: Call) -> Value:
    """1 if a `point` or `primitive` is in a group, else 0."""
    owner, _ = attribute_key(call.text("class"), "")
    return is_member(owner, call.geometry("filename"), call.text("group"), call["primorpt"])


def _declare_neighbours(suffix: str, where: Input) -> None:
    def around(call: Call, use: Callable[[arrays.Array], Value]) -> Value:
        def read(geometry: Geometry) -> Value:
            return use(geometry.connectivity.many("point_neighbours", call["ptnum"]))

        return read(call.geometry(where.name)) if suffix else call.of_input(where.name, read)

    def count(call: Call) -> Value:
        """How many points share an edge with a point."""
        return around(call, lambda points: points.length)

    def one(call: Call) -> Value:
        """One of the points that share an edge with a point, in increasing order; or -1."""
        return around(call, lambda points: nth(points, call["neighnum"]))

    settings, which = [OPINPUT] * bool(suffix), Input("neighnum", Type.INT, 0)
    node(f"neighbourcount{suffix}", inputs=[where, _POINT], outputs={"count": Type.INT}, settings=settings)(count)
    node(f"neighbour{suffix}", inputs=[where, _POINT, which], outputs={"neighptnum": Type.INT}, settings=settings)(one)


_declare_neighbours("", Input("input_index", Type.INT, 0))
_declare_neighbours("file", _FILENAME)

_ATTRIBUTE = [_FILENAME, Input("atype", Type.STRING, "point"), Input("attrib", Type.STRING, "name")]
_SEARCH = [*_ATTRIBUTE, Input("searchvalue", T, {Type.STRING: ""})]
_INDEX = Input("index", Type.INT, 0)
_STRING_OR_INT = {"default": (Type.STRING,), "s": (Type.STRING,), "i": (Type.INT,)}


def _lookup(call: Call, type: Type | None) -> Lookup:
    return call.geometry("filename").lookup(*attribute_key(call.text("atype"), call.text("attrib")), type)


def _own_type(call: Call) -> Type:
    """That of the signature, or without one that of the attribute."""
    stored = call.geometry("filename").type_of(*attribute_key(call.text("atype"), call.text("attrib")))
    return Type.INT if stored is Type.INT and "signature" not in call.node.parms else call.type(T)


def _matching(call: Call) -> arrays.Array:
    type = _own_type(call)
    return _lookup(call, type).elements_with(call.value("searchvalue", type))


@node("findattribval", inputs=_SEARCH, outputs={"elemid": Type.INT}, signatures=_STRING_OR_INT)
def find_first(call: Call) -> Value:
    """The first element whose int or string attribute has a value, or -1."""
    return nth(_matching(call), ir.lift(0))


@node("findattribvalindex", inputs=[*_SEARCH, _INDEX], outputs={"elemid": Type.INT}, signatures=_STRING_OR_INT)
def find_later(call: Call) -> Value:
    """One of the elements whose int or string attribute has a value, in increasing order; or -1."""
    return nth(_matching(call), call["index"])


@node("findattribvalcount", inputs=_SEARCH, outputs={"elemid": Type.INT}, signatures=_STRING_OR_INT)
def count_matching(call: Call) -> Value:
    """How many elements have a value in an int or string attribute."""
    return _matching(call).length


@node("nuniqueval", inputs=_ATTRIBUTE, outputs={"val": Type.INT})
def count_distinct(call: Call) -> Value:
    """How many different values an int or string attribute has."""
    return _lookup(call, None).distinct(Type.INT).length


@node("uniqueval", inputs=[*_ATTRIBUTE, _INDEX], outputs={"val": T}, signatures=_STRING_OR_INT)
def distinct(call: Call) -> Value:
    """One of an attribute's different values: ints in increasing order, strings but for "" as they first appear."""
    return arrays.get(_lookup(call, _own_type(call)).distinct(_own_type(call)), call["index"])
