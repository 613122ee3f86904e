"""Sort."""

from vopgen import ir
from vopgen.algorithms.attributes import first_touching, required
from vopgen.algorithms.bounds import bounds
from vopgen.algorithms.primitives import places_of, take_points, take_primitives
from vopgen.algorithms.promotion import sort_keys
from vopgen.algorithms.runs import scattered, where
from vopgen.algorithms.selection import select
from vopgen.ir import Value
from vopgen.library import random
from vopgen.library.arithmetic import clamp, distance, divide, dot, modulo
from vopgen.program import Column, Geometry, Scalar, Writable, each, indices, sort, take
from vopgen.tracing import (
    ANY_TYPE,
    Fixed,
    Float,
    Group,
    Int,
    Menu,
    Name,
    Parm,
    Parms,
    Text,
    Toggle,
    Vector,
    optional,
    sop,
    varying,
)
from vopgen.types import Owner, Type

_KINDS = "byx byy byz rev seed shift prox vector expression spatial attribute"
_MENUS = {"pt": f"none vtxord {_KINDS} pidx reorder", "prim": f"none {_KINDS} reorder"}
_SORTABLE = [type for type in Type if type.is_floating or type in (Type.INT, Type.STRING)]
_STEMS = {Owner.POINT: ("pt", "point"), Owner.PRIMITIVE: ("prim", "prim")}


def _parms(short: str, stem: str) -> dict[str, Parm]:
    own: dict[str, Parm] = {
        "seed": Int(),
        "offset": Int(),
        "prox": Vector(),
        "objpath": Fixed("", lambda parms: parms[f"{short}sort"] == "vector"),
        "dir": Vector((0.0, 1.0, 0.0)),
        "expr": Float(),
        "attrib": Text(),
        "attribcomp": Int(0, 0),
        "order": Name("indices"),
        "reverse": Toggle(),
    }
    parms = {f"{short}group": Group(), f"{short}sort": Menu(_MENUS[short])}
    parms |= {stem + name: parm for name, parm in own.items()}
    return (
        parms
        | optional(f"use{stem}indices", f"{stem}indices", Name("indices"))
        | {f"combine{stem}indices": Fixed(False)}
    )


def _both(kind: str, **parms: object) -> dict[str, object]:
    return {"ptsort": kind, "primsort": kind} | {
        stem + name: parms[name] for name in parms for stem in ("point", "prim")
    }


@sop(
    "sort",
    inputs=1,
    parms={**_parms("pt", "point"), **_parms("prim", "prim")},
    ignored="*folder vertexprimorder",
    order="confirmed",
    examples=[
        _both("attribute", attrib="heat") | {"pointattrib": "v", "primattrib": "P"},
        _both("expression", expr={"expr": "-$TX"}),
        _both("reorder") | {"pointorder": "mark", "primorder": "mark_primitive", "usepointindices": 1},
    ],
    takes=ANY_TYPE,
)
def sort_(parms: Parms, geometry: Geometry) -> Geometry:
    """Renumbers points and then primitives. Ties keep their order. The random and spatial orders are not Houdini's."""
    for owner, (short, stem) in _STEMS.items():
        kind = parms[f"{short}sort"]
        if (kind == "none" and not parms[f"{stem}reverse"]) or (
            owner is Owner.PRIMITIVE and not geometry.has_primitives
        ):
            continue
        chosen, count = select(geometry, parms[f"{short}group"], owner), geometry.count(owner)
        members = where(chosen) if chosen else None
        order = _order(parms, geometry, owner, members)
        if kind in ("seed", "spatial"):
            parms.differs_in = "order"
        if members:
            order = _within(members, order, count)
        if parms[f"{stem}indices"]:
            geometry = geometry.with_column(owner, parms[f"{stem}indices"], scattered(indices(count), order, count))
        elif owner is Owner.PRIMITIVE:
            geometry = take_primitives(geometry, order)
        else:
            geometry = take_points(geometry, order)
    return geometry


def _within(members: Column, order: Column, count: Scalar) -> Column:
    """The members of a group change places among themselves."""
    whole = Writable(indices(count))

    def put(at: Value) -> None:
        whole[members[at]] = members[order[at]]

    each(members.count, put)
    return whole.column


def _order(parms: Parms, geometry: Geometry, owner: Owner, members: Column | None) -> Column:
    short, stem = _STEMS[owner]
    kind, count = parms[f"{short}sort"], members.count if members else geometry.count(owner)
    if kind in ("none", "rev", "shift"):
        order = each(count, lambda at: modulo(at - parms[f"{stem}offset"], count) if kind == "shift" else at)
    else:
        keys = sort_keys(_keys(parms, geometry, owner, kind))
        order = sort(take(keys, members) if members else keys)
    return each(count, lambda at: order[count - 1 - at]) if parms[f"{stem}reverse"] != (kind == "rev") else order


def _keys(parms: Parms, geometry: Geometry, owner: Owner, kind: str) -> Column:
    stem, count, places = _STEMS[owner][1], geometry.count(owner), places_of(geometry, owner)
    if kind == "reorder":
        return required(geometry, owner, parms[f"{stem}order"], [Type.INT], f"{stem}order")
    if kind == "expression":
        return each(count, varying(parms, f"{stem}expr", geometry, owner))
    if kind in ("vtxord", "pidx"):
        firsts = first_touching(geometry, Owner.VERTEX if kind == "vtxord" else Owner.PRIMITIVE, owner)
        return each(count, lambda at: firsts[at] & 0x7FFFFFFF)  # so that unused points come last
    if kind == "attribute":
        name = parms[f"{stem}attrib"].strip()
        column = places if name == "P" else required(geometry, owner, name, _SORTABLE, f"{stem}attrib")
        if not column.type.shape:
            return column
        return each(count, lambda at: column[at][min(parms.known(f"{stem}attribcomp"), column.type.size - 1)])

    def key(at: Value) -> Value:
        if kind == "seed":
            return random.hashed(at, parms[f"{stem}seed"])
        if kind == "spatial":
            low, high = bounds(geometry, of_points=True)
            cells = [
                ir.to_int(clamp(x * 1024.0, 0.0, 1023.0)) for x in ir.components(divide(places[at] - low, high - low))
            ]
            return _spread(cells[0]) | _spread(cells[1]) << 1 | _spread(cells[2]) << 2
        if kind == "prox":
            return distance(places[at], parms[f"{stem}prox"])
        return dot(places[at], parms[f"{stem}dir"]) if kind == "vector" else places[at]["xyz".index(kind[-1])]

    return each(count, key)


def _spread(bits: Value) -> Value:
    """Ten bits, with two zeros after each."""
    for shift, mask in ((16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249)):
        bits = (bits | bits << shift) & mask
    return bits
