"""Copy to Points, in both its versions, and Copy and Transform."""

from collections.abc import Iterable

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, assign, first_touching, required, with_group
from vopgen.algorithms.copies import Copies, copies, copies_of_pieces
from vopgen.algorithms.instancing import Rule, inheriting, on_points
from vopgen.algorithms.merging import merge
from vopgen.algorithms.primitives import shifted
from vopgen.algorithms.removal import keep, keep_points, without_unused_points
from vopgen.algorithms.runs import where
from vopgen.algorithms.selection import Pattern, class_of, flags_of, select
from vopgen.algorithms.transforms import transformed
from vopgen.errors import Error
from vopgen.geometry import ELEMENTS
from vopgen.ir import Value
from vopgen.library import transforms
from vopgen.program import Column, Geometry, concat, each, greatest, indices, scalar, take
from vopgen.sops.packed import DISPLAY, packed_as_asked
from vopgen.sops.transforms import POSE, composed, pose_parms, repeated
from vopgen.tracing import (
    ANY_TYPE,
    Class,
    Count,
    Fixed,
    Float,
    Group,
    Int,
    Menu,
    Name,
    Parms,
    Text,
    Toggle,
    Vector,
    optional,
    sop,
)
from vopgen.types import Owner

_PLACING = "^N,^up,^pscale,^scale,^orient,^rot,^pivot,^trans,^transform"
_OLD_RULES = {
    f"{stem}{suffix}": (owner, method)
    for suffix, owner in (("pt", Owner.POINT), ("prim", Owner.PRIMITIVE), ("vtx", Owner.VERTEX))
    for stem, method in (("set", "copy"), ("mul", "mult"), ("add", "add"), ("sub", "sub"))
}
OLD_RULE_PARMS = dict.fromkeys(_OLD_RULES, Text()) | {"mulpt": Text("Alpha"), "addpt": Text("v")}
RULE_PARMS = {
    "targetattribs": Count(3),
    "useapply#": Toggle(True),
    "applyto#": Class("points verts prims"),
    "applymethod#": Menu("copy none mult add sub"),
    "applyattribs#": Text(),
    "applyattribs1": Text(f"*,^v,^Alpha,{_PLACING}"),
    "applymethod2": Menu("copy none mult add sub", "mult"),
    "applyattribs2": Text("Alpha"),
    "applymethod3": Menu("copy none mult add sub", "add"),
    "applyattribs3": Text("v"),
}
_SHARED = {"targetgroup": Group(), "pack": Toggle(), **DISPLAY, "transform": Toggle(True)}
MOST_GROUPS = 1000


@sop(
    "copytopoints::2.0",
    inputs=2,
    parms={
        "sourcegroup": Group(typed_by="sourcegrouptype"),
        "sourcegrouptype": Class("guess prims points"),
        **_SHARED,
        **optional("useidattrib", "idattrib", Name("variant")),
        "useimplicitn": Toggle(True),
        **RULE_PARMS,
    },
    ignored="resettargetattribs",
    order="unconfirmed",
    examples=[{"useidattrib": 1, "idattrib": "name"}],
    takes=ANY_TYPE,
)
def copytopoints(parms: Parms, source: Geometry, target: Geometry) -> Geometry:
    """A copy of the first input on each point of the second, placed by `N`, `up`, `orient`, `pscale` and the like."""
    parms.led_by = 1
    return _copied(parms, source, target, rules_of(parms), parms.idattrib, parms.transform and parms.useimplicitn)


@sop(
    "copytopoints",
    inputs=2,
    parms={
        "sourcegroup": Group(),
        **_SHARED,
        "doattr": Toggle(True),
        **OLD_RULE_PARMS,
        "setpt": Text("*,^v,^Alpha,^N"),
    },
    ignored="showguide labelparm",
    order="unconfirmed",
    takes=ANY_TYPE,
)
def old_copytopoints(parms: Parms, source: Geometry, target: Geometry) -> Geometry:
    """Copy to Points before Houdini 18."""
    return _copied(parms, source, target, old_rules(parms), None, True)


def rules_of(parms: Parms) -> list[Rule]:
    used = [n for n in parms.targetattribs if parms[f"useapply{n}"]]
    return [(parms[f"applyattribs{n}"], parms[f"applyto{n}"], parms[f"applymethod{n}"]) for n in used]


def old_rules(parms: Parms) -> list[Rule]:
    return [(parms[name], *how) for name, how in _OLD_RULES.items()] if parms.doattr else []


def _copied(
    parms: Parms, source: Geometry, target: Geometry, rules: Iterable[Rule], piece: str | None, implies_normals: bool
) -> Geometry:
    chosen = select(target, parms.targetgroup, Owner.POINT)
    points = where(chosen) if chosen else indices(target.count())
    made = copies_for(parms, source, target, points, piece)
    how = {"turns": parms.transform, "implies_normals": implies_normals, "are_single": parms.pack and not piece}
    return inheriting(made._replace(geometry=on_points(made, target, points, **how)), target, points, rules)


def copies_for(parms: Parms, source: Geometry, target: Geometry, points: Column, piece: str | None) -> Copies:
    """One for each of some of the target's points, still where the source is."""
    source = part_to_copy(parms, source, parms.sourcegroup)
    if parms.pack:
        source = _packed_pieces(parms, source, piece) if piece else packed_as_asked(parms, source)[0]
    made = _of_pieces(source, target, points, piece) if piece else copies(source, points.count)
    return made._replace(geometry=made.geometry.without([(Owner.PRIMITIVE, piece)] if parms.pack and piece else []))


def part_to_copy(parms: Parms, source: Geometry, group: Pattern) -> Geometry:
    if source.volumes and not source.volume_rows:
        raise Error("copying volumes that are apart is not supported")
    owner = class_of(source, group)
    if not (chosen := select(source, group, Owner.POINT if owner is Owner.POINT else Owner.PRIMITIVE)):
        return source
    return (
        keep_points(source, chosen) if owner is Owner.POINT else without_unused_points(keep(source, primitives=chosen))
    )


def _packed_pieces(parms: Parms, source: Geometry, name: str) -> Geometry:
    """Each has its value in an attribute of that name, for `_of_pieces` to find."""
    owner = Owner.PRIMITIVE if source.column(Owner.PRIMITIVE, name) else Owner.POINT
    values = required(source, owner, name, KEYS, "idattrib")
    if owner is Owner.POINT and source.has_primitives:
        values = take(values, first_touching(source, owner, Owner.PRIMITIVE))
        owner, source = Owner.PRIMITIVE, source.with_column(Owner.PRIMITIVE, name, values)
    made, firsts = packed_as_asked(parms, source, (owner, name))
    return made.with_column(Owner.PRIMITIVE, name, take(values, firsts))


def _of_pieces(source: Geometry, target: Geometry, points: Column, name: str) -> Copies:
    wanted = required(target, Owner.POINT, name, KEYS, "idattrib")
    owner = Owner.PRIMITIVE if source.column(Owner.PRIMITIVE, name) else Owner.POINT
    return copies_of_pieces(
        source, owner, required(source, owner, name, [wanted.type], "idattrib"), take(wanted, points)
    )


@sop(
    "copyxform",
    inputs=1,
    parms={
        "sourcegroup": Group(typed_by="sourcegrouptype"),
        "sourcegrouptype": Class("guess prims points"),
        "ncy": Int(2, 0),
        "pack": Toggle(),
        **DISPLAY,
        **{name: parm for name, parm in pose_parms().items() if name in POSE},
        "scale": Float(1.0),
        "p": Vector(),
        "pr": Vector(),
        **optional("newgroups", "newgroupprefix", Name("copyGroup")),
        **optional("docopyattrib", "copyattrib", Name("copynum")),
    },
    order="confirmed",
    takes=ANY_TYPE,
    examples=[{"ncy": 3, "t": [1, 2, 3], "r": [10, 20, 30], "s": [1, 2, 3], "sourcegroup": "1-3"}],
)
def copyxform(parms: Parms, geometry: Geometry) -> Geometry:
    """Copy `i` is moved, turned and sheared by `i` times the parms, and scaled by them to the power `i`.

    With a group, the whole input stays, and stands for copy 0. Then it is not packed.
    """
    source, skipped = part_to_copy(parms, geometry, parms.sourcegroup), int(bool(parms.sourcegroup))
    source = packed_as_asked(parms, source)[0] if parms.pack and not skipped else source
    made, owners = copies(source, count := greatest(parms.ncy - skipped, 0))

    def matrix(at: Value) -> Value:
        parts = repeated(transforms.Parts(parms.t, parms.r, parms.s * parms.scale, parms.shear), at + skipped)
        return composed(parms, parts, parms.p, parms.pr)

    matrices = each(count, matrix)
    made = transformed(made, lambda owner, at: matrices[owners[owner][at]], dict.fromkeys(ELEMENTS))
    numbers = shifted(owners[Owner.PRIMITIVE], scalar(skipped))
    if skipped:
        chosen = flags_of(geometry, parms.sourcegroup, Owner.PRIMITIVE)
        made, numbers = merge([geometry, made]), concat([shifted(chosen, scalar(-1)), numbers])
    if parms.newgroupprefix and (total := parms.known("ncy")) > MOST_GROUPS:
        raise Error(f"parm newgroups: {total:,} groups are more than the limit of {MOST_GROUPS:,}; use copyattrib")
    for number in range(parms.known("ncy")) if parms.newgroupprefix else ():
        flags = each(numbers.count, lambda at: ir.eq(numbers[at], number))  # noqa: B023
        made = with_group(made, Owner.PRIMITIVE, f"{parms.newgroupprefix}{number}", flags)
    return assign(made, Owner.PRIMITIVE, parms.copyattrib, numbers) if parms.copyattrib else made


@sop(
    "duplicate",
    inputs=1,
    parms={
        "sourceGrp": Group(),
        "ncy": Int(1, 0),
        **dict.fromkeys(("cum", "vlength"), Toggle(True)),
        **{name: parm for name, parm in pose_parms().items() if name in POSE},
        "scale": Float(1.0),
        **dict.fromkeys(("p", "pr"), Vector()),
        "newg": Fixed(False),
    },
    ignored="preservegroups copyg",
    order="unconfirmed",
    takes=ANY_TYPE,
    examples=[{"ncy": 3, "t": [1, 2, 3], "r": [10, 20, 30], "s": [1, 2, 3], "sourceGrp": "1-3"}],
)
def duplicate(parms: Parms, geometry: Geometry) -> Geometry:
    """Its input, and then `ncy` copies of a group. With `cum`, they are placed as by Copy and Transform."""
    made, owners = copies(part_to_copy(parms, geometry, parms.sourceGrp), parms.ncy)

    def matrix(at: Value) -> Value:
        parts = transforms.Parts(parms.t, parms.r, parms.s * parms.scale, parms.shear)
        return composed(parms, repeated(parts, at + 1) if parms.cum else parts, parms.p, parms.pr)

    matrices, everything = each(parms.ncy, matrix), dict.fromkeys(ELEMENTS)
    made = transformed(made, lambda owner, at: matrices[owners[owner][at]], everything, keeps_length=parms.vlength)
    return merge([geometry, made])
