"""SOPs that number and name elements."""

import re
from typing import TYPE_CHECKING

import numpy as np

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, assign, required
from vopgen.algorithms.components import connected, patches
from vopgen.algorithms.connectivity import hedge_rings, vertex_primitives
from vopgen.algorithms.pieces import piece_numbers, places_in_pieces
from vopgen.algorithms.promotion import sort_keys
from vopgen.algorithms.runs import rank, scattered, where
from vopgen.algorithms.selection import as_flags, is_chosen, known_volumes, select
from vopgen.algorithms.volumes import with_names
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.geometry import Key, group_key
from vopgen.geometry.volumes import NAME
from vopgen.ir import Value
from vopgen.library import strings
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, each, filled, scan, take
from vopgen.sops.strings import replaced_texts
from vopgen.tracing import (
    ANY_TYPE,
    Class,
    Count,
    Fixed,
    Group,
    Late,
    Menu,
    Name,
    Parms,
    Text,
    Toggle,
    optional,
    sop,
    varying,
)
from vopgen.tracing.varying import is_varying
from vopgen.types import Owner, Type

if TYPE_CHECKING:
    from vopgen.runtime.geometry import Cooked

_MOST_NAMED_GROUPS = 10_000  # that are made from names


@sop(
    "enumerate",
    inputs=1,
    parms={
        "group": Group(),
        "grouptype": Class("primitive point vertex"),
        **optional("usepieceattrib", "pieceattrib", Name("name")),
        "piecemode": Menu("elements pieces"),
        "attribname": Name("index"),
        "attribtype": Menu("int string"),
        "prefix": Text("piece"),
    },
    takes=ANY_TYPE,
)
def enumerate_(parms: Parms, geometry: Geometry) -> Geometry:
    """Numbers the elements of a group; or those of each piece, or the pieces."""
    owner = parms.grouptype
    within = select(geometry, parms.group, owner)
    numbers = scan(as_flags(geometry, owner, within))[0]
    if parms.pieceattrib:
        values = required(geometry, owner, parms.pieceattrib, KEYS, "pieceattrib")
        numbers = (
            places_in_pieces(values, within)[0] if parms.piecemode == "elements" else _piece_of_each(values, within)
        )
    return _numbered(parms, geometry, owner, numbers, within)


def _numbered(parms: Parms, geometry: Geometry, owner: Owner, numbers: Column, within: Column | None) -> Geometry:
    def value(at: Value) -> Value:
        if parms.attribtype == "int":
            return numbers[at]
        return strings.concat.value(ir.text(parms.prefix), strings.itoa.value(numbers[at]))

    return assign(geometry, owner, parms.attribname, value, within)


@sop(
    "name",
    inputs=1,
    parms={
        "attribname": Name("name"),
        "class": Class("primitive point vertex"),
        **optional("donamefromgroup", "namefromgroupmask", Text("piece*")),
        "numnames": Count(1),
        "group#": Group(),
        "name#": Text(),
        "numrenames": Count(0),
        "enable#": Toggle(True),
        **dict.fromkeys(("from#", "to#"), Text()),
    },
    ignored="global[0-9]*",
    examples=[
        {"numnames": 0, "numrenames": 1, "from1": "piece*", "to1": "part*"},
        {"name1": "first"},
        {"donamefromgroup": 1, "namefromgroupmask": "odd*", "numnames": 0},
    ],
    takes=ANY_TYPE,
)
def name(parms: Parms, geometry: Geometry) -> Geometry:
    """Names the elements of some groups, and volumes too."""
    owner, attribute = parms["class"], parms.attribname
    for each_group in matching(parms.namefromgroupmask or "", geometry.groups(owner)):
        members = geometry.columns[group_key(owner, each_group)]
        geometry = assign(geometry, owner, attribute, lambda _: ir.text(each_group), members)  # noqa: B023
    for n in parms.numnames:
        group, before = parms[f"group{n}"], geometry
        if geometry.volume_rows or not geometry.is_only_volumes:
            names = varying(parms, f"name{n}", geometry, owner)
            geometry = assign(geometry, owner, attribute, names, select(geometry, group, owner))
        if (owner, attribute) == NAME and before.agrees() and (keys := known_volumes(before, group)):
            is_plain = all(before.volumes[key].kind.primitives == 1 for key in keys) and not is_varying(
                parms, f"name{n}"
            )
            if is_plain or not before.volume_rows:
                geometry = with_names(geometry, dict.fromkeys(keys, parms[f"name{n}"]))
    for n in parms.numrenames if geometry.type_of(owner, attribute) is Type.STRING else ():
        if parms[f"enable{n}"]:
            geometry = geometry.with_column(
                owner, attribute, replaced_texts(parms, n, geometry.columns[owner, attribute])
            )
    return geometry


@sop(
    "connectivity",
    inputs=1,
    parms={
        "connecttype": Class("point prim"),
        **dict.fromkeys(("primincgroup", "pointincgroup", "seamgroup"), Group()),
        "attribname": Name("class"),
        "attribtype": Menu("int string"),
        "prefix": Text("piece"),
        **optional("byuv", "uvattrib", Name("uv")),
    },
    ignored="createvarmap varname",
    examples=[{"connecttype": "prim", "byuv": 1}],
    takes=ANY_TYPE,
)
def connectivity(parms: Parms, geometry: Geometry) -> Geometry:
    """Numbers the connected pieces in the order of their first elements. What is not included gets -1.

    With seams, primitives are connected only by edges.
    """
    owner, mesh = parms.connecttype, geometry.topology
    within = select(geometry, parms.pointincgroup if owner is Owner.POINT else parms.primincgroup, owner)
    if owner is Owner.PRIMITIVE and (seams := select(geometry, parms.seamgroup, Owner.EDGE)):
        faces, across = vertex_primitives(mesh), hedge_rings(mesh)[1]

        def link(at: Value) -> Value:
            is_open = is_chosen(within, faces[at]) & is_chosen(within, faces[across[at]]) & ir.eq(seams[at], 0)
            return ir.select(is_open, across[at], -1)

        pieces = patches(mesh, each(faces.count, link)).ranks
    elif owner is Owner.PRIMITIVE and parms.uvattrib and geometry.column(Owner.VERTEX, parms.uvattrib):
        uvs = required(geometry, Owner.VERTEX, parms.uvattrib, [Type.VECTOR2, Type.VECTOR], "uvattrib")
        corners = rank(mesh.points, *map(sort_keys, each(uvs.count, lambda at: ir.components(uvs[at])[:2])))
        pieces = connected(
            Geometry.of(filled(corners.total, (0, 0, 0)), mesh._replace(points=corners.ranks)), owner, within
        )
    else:
        pieces = connected(geometry, owner, within)
    return _numbered(parms, geometry, owner, _piece_of_each(pieces, within), None)


def _piece_of_each(values: Column, within: Column | None) -> Column:
    if not within:
        return piece_numbers(values)[0]
    members = where(within)
    return scattered(piece_numbers(take(values, members))[0], members, values.count)


def as_groups(geometry: Geometry, owner: Owner, names: Column, *how: object) -> Late:
    return Late(
        _grouped_by_name,
        (geometry, Geometry.of(filled(names.count, (0, 0, 0))).with_column(Owner.POINT, "name", names), owner, *how),
        guess=0,
        may_add=True,
    )


def _grouped_by_name(
    _: object, geometry: "Cooked", named: "Cooked", owner: Owner, prefix: str, mends: bool, adds: bool
) -> "Cooked":
    """With `mends`, what is no valid name is made one, and not left out. With `adds`, old members stay."""
    texts, which = np.unique(np.asarray(named.column((Owner.POINT, "name")), str), return_inverse=True)
    if len(texts) > _MOST_NAMED_GROUPS:
        raise Error(f"it would make {len(texts):,} groups, and the limit is {_MOST_NAMED_GROUPS:,}")
    groups: dict[Key, Array] = {}
    for number, text in enumerate(texts):
        valid = re.sub(r"\W|^(?=\d)", "_", prefix + text, flags=re.ASCII)
        if text and (mends or valid == prefix + text):
            key = group_key(owner, valid)
            old = geometry.column(key) if adds and key in geometry.schema.attributes else 0
            groups[key] = ((which == number) | groups.get(key, old)).astype(np.int32)
    return geometry.with_columns(groups)


@sop(
    "groupsfromname",
    inputs=1,
    parms={
        "attribname": Name("name"),
        "class": Class("primitive point vertex"),
        "groupprefix": Text(),
        "conflict": Menu("replace union"),
        "invalidnames": Menu("ignore force encode", without="encode"),
    },
    examples=[{"groupprefix": "a "}],
    takes=ANY_TYPE,
)
def groupsfromname(parms: Parms, geometry: Geometry) -> Geometry | Late:
    """Makes a group for each value of a string attribute, up to 10,000."""
    if geometry.type_of(owner := parms["class"], parms.attribname) is not Type.STRING:
        parms.warn(f"parm attribname: there is no string {parms.attribname!r} to group by")
        return geometry
    how = parms.groupprefix, parms.invalidnames == "force", parms.conflict == "union"
    return as_groups(geometry, owner, geometry.columns[owner, parms.attribname], *how)


@sop(
    "partition",
    inputs=1,
    parms={"group": Group(), "entity": Class("primitive point"), "geotype": Fixed("all"), "rule": Text()},
    examples=[{"rule": "made"}],
    takes=ANY_TYPE,
)
def partition(parms: Parms, geometry: Geometry) -> Late:
    """Puts each element in the group that a rule such as `piece_$PR` names, and makes up to 10,000."""
    owner = parms.entity
    rule, within = varying(parms, "rule", geometry, owner), select(geometry, parms.group, owner)
    names = each(geometry.count(owner), lambda at: ir.select(is_chosen(within, at), rule(at), ir.text("")))
    return as_groups(geometry, owner, names, "", True, True)
