"""Pack, Unpack and Assemble."""

import numpy as np

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, assign, first_touching, required
from vopgen.algorithms.components import connected_primitives
from vopgen.algorithms.conversion import faceted, handed_down, refused, replaced
from vopgen.algorithms.packing import depth_of, packed, require_room_to_unpack, unpacked, with_held_volumes
from vopgen.algorithms.selection import as_flags, is_chosen, select
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.geometry import ELEMENTS, POSITIONS, Key, group_key
from vopgen.geometry.intrinsics import CHOSEN, CONTENTS, HOLDER
from vopgen.geometry.packed import DEEPEST
from vopgen.geometry.primitives import PACKED, PrimType
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, Scalar, each, filled, host, indices, take
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.runtime import Runtime
from vopgen.sops.naming import as_groups
from vopgen.tracing import ANY_TYPE, Fixed, Group, Int, Late, Menu, Name, Parm, Parms, Text, Toggle, optional, sop
from vopgen.types import Owner, Type

DISPLAY: dict[str, Parm] = {
    "pivot": Menu("origin centroid", "centroid"),
    "viewportlod": Menu("full points box centroid hidden"),
}
_TRANSFERS = {"transfer_attributes": Text(), "transfer_groups": Text()}
_PATH = optional("createpath", "path", Text({"expand": "op:`opfullpath('.')`"}))


def packed_as_asked(
    parms: Parms, source: Geometry, by: tuple[Owner, str] | None = None, *, as_fragments: bool = False
) -> tuple[Geometry, Column]:
    """As `packed`, by the parms of `DISPLAY`."""
    made, firsts = packed(source, is_centred=parms.pivot == "centroid", by=by, as_fragments=as_fragments)
    if parms.viewportlod != "full":
        made = made.with_intrinsic("viewportlod", each(firsts.count, lambda _: ir.text(parms.viewportlod)))
    return made, firsts


def _transferred(parms: Parms, geometry: Geometry, owners: tuple[Owner, ...] = ELEMENTS) -> list[Key]:
    keys = [(owner, name) for owner in owners for name in matching(parms.transfer_attributes, geometry.names(owner))]
    keys += [
        group_key(owner, name) for owner in ELEMENTS for name in matching(parms.transfer_groups, geometry.groups(owner))
    ]
    return [key for key in keys if key != POSITIONS]


def _packed(
    parms: Parms, source: Geometry, by: tuple[Owner, str] | None, *, as_fragments: bool
) -> tuple[Geometry, Column]:
    made, firsts = packed_as_asked(parms, source, by, as_fragments=as_fragments)
    own = by[0] if by else None
    for owner, name in _transferred(parms, source, (*ELEMENTS, Owner.DETAIL)):
        column, attribute = source.columns[owner, name], source.attributes[owner, name]
        rows = firsts if own is None or own is owner else take(first_touching(source, owner, own), firsts, (-1,))
        made = made.with_column(
            owner, name, column if owner is Owner.DETAIL else take(column, rows, attribute.default), attribute
        )
    if parms.path:
        paths = _joined(take(source.columns[by], firsts), text=f"{parms.path}/") if by else None
        made = assign(made, Owner.PRIMITIVE, "path", paths or (lambda _: ir.text(parms.path)))
    return made, firsts


@host(Type.STRING, takes_any_width=True)
def _joined(values: Array, text: str) -> Array:
    return np.array([f"{text}{value}" for value in values.tolist()], object)


@sop(
    "pack",
    inputs=1,
    parms={
        **DISPLAY,
        **_PATH,
        **optional("packbyname", "nameattribute", Name("name")),
        "packedfragments": Toggle(True),
        **_TRANSFERS,
    },
    order="unconfirmed",
    takes=ANY_TYPE,
    keeps="",
    examples=[{"packbyname": 1, "transfer_attributes": "name", "path": "op:/obj/a"}],
)
def pack(parms: Parms, geometry: Geometry) -> Geometry:
    """One packed primitive, or one for each value of an attribute. Each takes transfers from its first element.

    Only a string attribute of primitives makes fragments.
    """
    if not (name := parms.nameattribute):
        return _packed(parms, geometry, None, as_fragments=False)[0]
    if geometry.volumes:
        raise Error("parm packbyname: packing volumes by name is not supported")
    owner = Owner.PRIMITIVE if geometry.column(Owner.PRIMITIVE, name) else Owner.POINT
    is_text = required(geometry, owner, name, KEYS, "nameattribute").type is Type.STRING
    return _packed(
        parms, geometry, (owner, name), as_fragments=is_text and owner is Owner.PRIMITIVE and parms.packedfragments
    )[0]


@sop(
    "unpack",
    inputs=1,
    parms={
        "group": Group(),
        **optional("limit_iterations", "iterations", Int(1, 0), True),
        "detail_attributes": Menu("detail primitive point vertex"),
        **_TRANSFERS,
        "dotransform": Toggle(True),
        "convertpolysoup": Toggle(),
        "apply_style_sheets": Fixed(False),
    },
    ignored="*_style_sheet",
    order="unconfirmed",
    takes=ANY_TYPE,
    examples=[{"iterations": 0}],
)
def unpack(parms: Parms, geometry: Geometry) -> Geometry | Late:
    """Puts what packed primitives hold in their place, after all the other primitives, which stay as they are.

    Unless they are promoted, the detail attributes are those of the first, even where others differ.
    """

    def opened(part: Geometry) -> Geometry:
        (made, owners), held = unpacked(part, moves=parms.dotransform)
        owner, inner = Owner(parms.detail_attributes), part.attributes[CONTENTS].contents
        for name, column in held.items():
            assert inner
            rows = filled(1, 0) if owner is Owner.DETAIL else owners[owner]
            made = made.with_column(owner, name, take(column, rows), inner.attributes[Owner.DETAIL, name])
        return handed_down(part, made, owners, [*_transferred(parms, part), *[CHOSEN] * bool(parms.group)])

    if chosen := select(geometry, parms.group, Owner.PRIMITIVE):
        geometry = geometry.with_column(*CHOSEN, chosen)
    refused(geometry, frozenset({PrimType.FOREIGN}), as_flags(geometry, Owner.PRIMITIVE, chosen), "unpack")
    most = DEEPEST if parms.iterations is None else parms.known("iterations")
    if most >= (depth := depth_of(geometry.schema)) > 1 and not chosen:
        require_room_to_unpack(geometry)
    for _ in range(min(most, depth)):
        geometry = replaced(geometry, PACKED, opened, geometry.columns.get(CHOSEN))
    geometry = faceted(geometry, frozenset({PrimType.SOUP})) if parms.convertpolysoup else geometry
    return Late(_with_voxels, (geometry,)) if HOLDER in geometry.columns else geometry


def _with_voxels(runtime: Runtime, geometry: Cooked) -> Cooked:
    return Cooked.load(with_held_volumes(geometry.data()), runtime, dict(geometry.schema.attributes))


def _piece_names(parms: Parms, pieces: Column, count: Scalar) -> Column:
    return take(_joined(indices(count), text=parms.outside_group), pieces)


@sop(
    "assemble",
    inputs=1,
    parms={
        "group": Group(),
        "outside_group": Text("piece"),
        "newname": Toggle(True),
        **optional("keepattrib", "pieceattrib", Name("__fracture_class__")),
        "pack_geo": Toggle(),
        "createpackedfragments": Toggle(True),
        **DISPLAY,
        **_PATH,
        **_TRANSFERS,
        "newgroups": Toggle(),
        **optional("connect", "inside_group", Text("inside")),
        "doCusp": Fixed(False),
    },
    order="unconfirmed",
    takes=ANY_TYPE,
    examples=[{"pack_geo": 1, "path": "op:/obj/a"}, {"inside_group": "*"}, {"connect": 1}],
)
def assemble(parms: Parms, geometry: Geometry) -> Geometry | Late:
    """Names each connected piece, in the order of their first primitives, and perhaps packs it.

    It cannot connect inside faces to the others, so `connect` is allowed only where there is no such group.
    """
    if parms.inside_group and matching(parms.inside_group, geometry.groups(Owner.PRIMITIVE)):
        raise Error("parm connect: connecting inside faces is not supported; put a Fuse after it")
    chosen = select(geometry, parms.group, Owner.PRIMITIVE)
    if geometry.volumes or (chosen and parms.pack_geo):
        raise Error("assembling volumes, or packing only a group, is not supported")
    pieces, count = connected_primitives(geometry, chosen)
    if parms.newname:
        geometry = assign(geometry, Owner.PRIMITIVE, "name", _piece_names(parms, pieces, count), chosen)
    if parms.pieceattrib:
        geometry = assign(geometry, Owner.PRIMITIVE, parms.pieceattrib, pieces, chosen)
    if parms.newgroups and parms.pack_geo:
        raise Error("parm newgroups: groups of pieces that are packed are not supported")
    if parms.newgroups:
        names = _piece_names(parms, pieces, count)
        within = each(names.count, lambda at: ir.select(is_chosen(chosen, at), names[at], ir.text("")))
        return as_groups(geometry, Owner.PRIMITIVE, within, "", True, False)
    if not parms.pack_geo:
        return geometry
    if geometry.type_of(Owner.PRIMITIVE, "name") is not Type.STRING:
        return assign(
            _packed(parms, geometry, None, as_fragments=False)[0],
            Owner.POINT,
            "name",
            lambda _: ir.text(parms.outside_group),
        )
    made, firsts = _packed(parms, geometry, (Owner.PRIMITIVE, "name"), as_fragments=parms.createpackedfragments)
    return assign(made, Owner.POINT, "name", take(geometry.columns[Owner.PRIMITIVE, "name"], firsts))
