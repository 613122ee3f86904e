"""SOPs that make, move and delete attributes."""

from vopgen.algorithms.attributes import KEYS, assign, conformed, renamed, require_as_many_points, required
from vopgen.algorithms.derive import at_default
from vopgen.algorithms.normals import normals_of
from vopgen.algorithms.promotion import METHODS, PICKING, as_arrays, combined, picked, pooled, touching
from vopgen.algorithms.runs import rank
from vopgen.algorithms.selection import select
from vopgen.algorithms.storage import stored_as
from vopgen.errors import Error, located, unknown
from vopgen.geometry import Attribute, Role
from vopgen.ir import Value
from vopgen.library.conversion import convert
from vopgen.patterns import matches
from vopgen.program import Column, Geometry, each, take
from vopgen.tracing import (
    ANY_TYPE,
    Class,
    Count,
    Fixed,
    FixedMenu,
    Int,
    Menu,
    Name,
    Parm,
    Parms,
    Text,
    Toggle,
    Vector,
    group_parms,
    optional,
    sop,
    varying,
)
from vopgen.types import FLOATING_BY_SHAPE, Owner, Type

_ROLES = {"none": Role.NONE, "point": Role.POINT, "vector": Role.VECTOR, "normal": Role.NORMAL, "color": Role.COLOR}
_ROLES |= {"quaternion": Role.QUATERNION, "tmatrix": Role.MATRIX, "texturecoord": Role.TEXTURE}
_STEMS = {Owner.POINT: "pt", Owner.VERTEX: "vtx", Owner.PRIMITIVE: "prim", Owner.DETAIL: "dtl"}


_DEFINITION: dict[str, Parm] = {
    "name#": Text("attribute1"),
    "existing#": Menu("error warn replace better", "better"),
    "class#": Class(default="point"),
    "type#": Menu(
        "float int vector index floatarray intarray stringarray dict dictarray",
        without="floatarray intarray stringarray dict dictarray",
    ),
    "typeinfo#": Menu(["guess", *_ROLES], without="tmatrix"),
    "precision#": Menu("8 16 32 64 auto", "auto"),
    "size#": Int(1, 1),
    "default#v": Vector((0.0,) * 4),
    "writevalues#": Toggle(True),
    "value#v": Vector((0.0,) * 4),
    "string#": Text(),
}
_IDLE = "encodenames createvarmap* varname* savetoinfo* uselocal*"


@sop(
    "attribcreate::2.0",
    inputs=1,
    parms={**group_parms(), "numattr": Count(1), "enable#": Toggle(True), **_DEFINITION},
    ignored=_IDLE,
    examples=[{"size1": 3, "value1v": [1, 2, 3, 4]}, {"name1": "heat", "size1": 2}, {"type1": "index"}],
    takes=ANY_TYPE,
)
def attribcreate(parms: Parms, geometry: Geometry) -> Geometry:
    """Makes attributes of up to four floats, an int or a string. 8 and 16 bits round as Attribute Cast does."""
    for n in (n for n in parms.numattr if parms[f"enable{n}"]):
        geometry = _with_each(parms, n, geometry)
    return geometry


@sop(
    "attribcreate",
    inputs=1,
    parms=group_parms() | {name.partition("#")[0]: parm for name, parm in _DEFINITION.items()},
    ignored=_IDLE,
    examples=[{"size": 3, "value": [1, 2, 3, 4]}, {"name": "heat", "size": 2}, {"type": "index"}],
    takes=ANY_TYPE,
)
def old_attribcreate(parms: Parms, geometry: Geometry) -> Geometry:
    """Attribute Create before Houdini 12, which has one definition."""
    return _with_each(parms, "", geometry)


def _with_each(parms: Parms, n: int | str, geometry: Geometry) -> Geometry:
    for name in parms[f"name{n}"].split():
        with located(f"parm name{n}"):
            geometry, key = _created(parms, n, name, geometry), (parms[f"class{n}"], name)
            if parms[f"precision{n}"] in ("8", "16") and not (type := geometry.attributes[key].type).is_interned:
                geometry = stored_as(geometry, key, "fpreal16" if type.is_floating else f"int{parms[f'precision{n}']}")
    return geometry


def _vector(stem: str, n: int | str) -> str:
    return f"{stem}{n}v" if n else stem


def _created(parms: Parms, n: int | str, name: str, geometry: Geometry) -> Geometry:
    owner, wanted = parms[f"class{n}"], _definition(parms, n, name)
    wanted = wanted._replace(bits=wanted.type.bits_in(max(parms.bits(f"precision{n}", geometry), 32)))
    held, attribute = geometry.attributes.get((owner, name)), wanted
    if held and (held.type, held.is_array) != (wanted.type, False) and (rule := parms[f"existing{n}"]) != "replace":
        if rule == "error" or held.is_array or held.type.is_interned or wanted.type.is_interned:
            raise Error(f"there is already an attribute {name!r}, of another type")
        attribute = (
            held if rule == "warn" else max(held, wanted, key=lambda each: (each.type.size, each.type.is_floating))
        )
    if held and parms[f"existing{n}"] != "replace":
        attribute = attribute._replace(role=held.role) if attribute.type is held.type else attribute
        geometry = assign(geometry, owner, name, conformed(geometry.columns[owner, name], attribute), None, attribute)
    elif held or not parms[f"writevalues{n}"]:
        geometry = assign(geometry, owner, name, at_default(attribute, geometry.count(owner)), None, attribute)
    if not parms[f"writevalues{n}"]:
        return geometry

    given = varying(parms, f"string{n}" if attribute.type is Type.STRING else _vector("value", n), geometry, owner)

    def value(at: Value) -> Value:
        return convert(convert(given(at), wanted.type), attribute.type)

    within = None if owner is Owner.DETAIL else select(geometry, parms.group, owner)
    made = geometry.column(owner, name) if held else at_default(attribute, 0)
    return assign(geometry, owner, name, each(geometry.count(owner), value, like=made), within, attribute)


def _definition(parms: Parms, n: int | str, name: str) -> Attribute:
    kind = parms[f"type{n}"]
    size = 3 if kind == "vector" else parms.known(f"size{n}")
    if not name.isidentifier() or size > (4 if kind in ("float", "vector") else 1):
        raise Error(f"an attribute {name!r} of {size} {kind} values is not supported")
    type = {"int": Type.INT, "index": Type.STRING}.get(kind) or FLOATING_BY_SHAPE[(size,) * (size > 1)]
    default = (0,) if type is Type.STRING else parms.known(_vector("default", n))[:size]
    role = _ROLES.get(parms[f"typeinfo{n}"], Attribute.named(name, type).role)
    fits = type is (Type.VECTOR4 if role is Role.QUATERNION else Type.VECTOR)
    return Attribute(
        type, False, role if fits else Role.NONE, tuple(map(int, default)) if type is Type.INT else default
    )


@sop(
    "attribdelete",
    inputs=(1, 2),
    parms={
        "usereference": Toggle(),
        "negate": Toggle(),
        **{
            name: parm
            for stem in _STEMS.values()
            for name, parm in optional(f"do{stem}del", f"{stem}del", Text(), True).items()
        },
    },
    ignored="updatevar",
    examples=[{f"{stem}del": "*" for stem in _STEMS.values()}],
    takes=ANY_TYPE,
)
def attribdelete(parms: Parms, geometry: Geometry, reference: Geometry | None) -> Geometry:
    """Deletes the attributes that fit a pattern for each class, or that a reference has; or all others. `P` stays."""
    patterns = {owner: parms[f"{stem}del"] for owner, stem in _STEMS.items()}
    keys = [
        (owner, name) for owner, pattern in patterns.items() if pattern is not None for name in geometry.names(owner)
    ]
    named = reference.attributes if reference and parms.usereference else ()
    return geometry.without(key for key in keys if (key in named or matches(patterns[key[0]], key[1])) != parms.negate)


@sop(
    "attribpromote",
    inputs=1,
    parms={
        "inname": Text(),
        "inclass": Class(default="point"),
        "outclass": Class(default="point"),
        **optional("usepieceattrib", "pieceattrib", Name("name")),
        "method": Menu(f"{METHODS} array", "mean"),
        **optional("useoutname", "outname", Text()),
        "deletein": Toggle(True),
        **optional("doindexattrib", "indexattrib", Name("sourceindex")),
    },
    examples=[
        {"inname": "heat", "outclass": "primitive", "outname": "warmth"},
        {"inname": "heat", "method": "max", "doindexattrib": 1},
    ],
    takes=ANY_TYPE,
)
def attribpromote(parms: Parms, geometry: Geometry) -> Geometry:
    """Moves attributes to another class. A median is the upper of two, and a tied mode the least."""
    source, target, method = parms.inclass, parms.outclass, parms.method
    with located("parm outname"):
        names = renamed(parms.inname, parms.outname, geometry.names(source))
    if not names and parms.inname.strip() and "*" not in parms.inname:
        parms.warn(f"parm inname: {unknown(f'{source} attribute', parms.inname, geometry.names(source))}")
    lists, pieces = touching(geometry, source, target), None
    if target is not Owner.DETAIL and parms.pieceattrib:
        pieces = rank(required(geometry, target, parms.pieceattrib, KEYS, "pieceattrib"))
        lists = pooled(lists, pieces)

    def spread(column: Column) -> Column:
        return take(column, pieces.ranks) if pieces else column

    result = geometry.without((source, name) for name in names if parms.deletein)
    for name, new_name in names.items():
        with located(f"the attribute {name!r}"):
            values, attribute = geometry.columns[source, name], geometry.attributes[source, name]
            column = as_arrays(values, lists) if method == "array" else combined(values, lists, method)
            result = assign(result, target, new_name, spread(column), None, None if method == "array" else attribute)
            if method in PICKING and parms.indexattrib:
                result = assign(result, target, parms.indexattrib, spread(picked(values, lists, method)))
    return result


@sop(
    "rest",
    inputs=(1, 2),
    parms={
        "mode": Menu("store extract swap"),
        "restattribname": Name("rest"),
        "file": Fixed(""),
        "nml": Menu("off poly on"),
        "normalattribname": Name("rnml"),
        "xform": FixedMenu("off poly on", without="on"),
        "quadric": FixedMenu("off poly on", without="on"),
        "precision": Menu("auto 32 64"),
    },
    ignored="xformattribname quadricattribname",
    takes=ANY_TYPE,
)
def rest(parms: Parms, geometry: Geometry, other: Geometry | None) -> Geometry:
    """Stores `P`, or the second input's, in an attribute; or takes it back, or swaps the two."""
    name, source = parms.restattribname, other or geometry
    require_as_many_points(geometry, source)
    if parms.mode != "store":
        if parms.nml != "off":
            raise Error("parm nml: normals can only be stored, and not taken back")
        held = required(source, Owner.POINT, name, [Type.VECTOR], "restattribname")
        moved = geometry.with_positions(held)
        return moved if parms.mode == "extract" else assign(moved, Owner.POINT, name, geometry.positions)
    if parms.nml == "on" or (parms.nml == "poly" and source.has_primitives):
        geometry = assign(geometry, Owner.POINT, parms.normalattribname, normals_of(source, Owner.POINT))
    bits = source.positions.bits if parms.precision == "auto" else int(parms.precision)
    return assign(geometry, Owner.POINT, name, source.positions.at(bits))
