"""SOPs that make groups from other groups, from ranges and from names."""

import operator
from collections.abc import Iterable

from vopgen import ir
from vopgen.algorithms import grouping
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.components import connected
from vopgen.algorithms.named_groups import MERGES, merged_into, regrouped
from vopgen.algorithms.pieces import places_in_pieces
from vopgen.algorithms.selection import (
    GROUP_CLASSES,
    as_flags,
    both,
    class_of,
    converted,
    flags_of,
    inverted,
    is_chosen,
    select,
)
from vopgen.errors import located
from vopgen.geometry.primitives import OUTLINES, PLACED
from vopgen.ir import Value
from vopgen.ir.ops import INT_MAX
from vopgen.library.arithmetic import modulo
from vopgen.program import Column, Geometry, each, filled, greatest, scalar, scan
from vopgen.tracing import ANY_TYPE, Class, Count, Fixed, Group, Int, Menu, Name, Parms, Text, Toggle, optional, sop
from vopgen.types import Owner

_OPERATIONS = {"or": operator.or_, "and": operator.and_, "xor": operator.xor, "sub": MERGES["subtract"]}
OPERATION = Menu(["none", *_OPERATIONS])
_ANY_CLASS = Class("any points prims edges vertices")


def combination(
    parms: Parms, geometry: Geometry, name: str, owner: Owner | None, terms: Iterable[tuple[str, str, str]]
) -> Geometry:
    """Each term has the parms of an operation, a negation and a group. The first has no operation."""
    if not (name := name.strip()):
        return geometry
    used = [term for term in terms if not term[0] or parms[term[0]] != "none"]
    held = [each for each in GROUP_CLASSES if name in geometry.groups(each)]
    owner = owner or class_of(geometry, parms[used[0][2]], held[0] if held else Owner.PRIMITIVE)
    flags = filled(geometry.count(owner), 0)
    for operation, negation, group in used:
        term = select(geometry, parms[group], owner) or filled(flags.count, 0)
        flags = _combined(flags, inverted(term) if parms[negation] else term, parms[operation] if operation else "or")
    return merged_into(geometry, owner, Name("").value([name]), flags)


def _combined(a: Column, b: Column, how: str) -> Column:
    return each(a.count, lambda at: _OPERATIONS[how](a[at], b[at]))  # type: ignore[no-any-return]


@sop(
    "groupcombine",
    inputs=1,
    parms={
        "numcombine": Count(1),
        "grouptype#": Class("guess points prims edges vertices"),
        "group#": Text(),
        **{f"op_{pair}#": OPERATION for pair in ("ab", "bc", "cd")},
        **{f"negate_{letter}#": Toggle() for letter in "abcd"},
        **{f"group_{letter}#": Group() for letter in "abcd"},
    },
    examples=[{"group1": "made", "group_a1": "odd_point", "op_ab1": "xor", "op_bc1": "xor", "op_cd1": "xor"}],
    takes=ANY_TYPE,
)
def groupcombine(parms: Parms, geometry: Geometry) -> Geometry:
    """Makes groups by union, intersection and difference, from left to right. An empty field has no members."""
    for n in parms.numcombine:
        operations = ["", *(f"op_{pair}{n}" for pair in ("ab", "bc", "cd"))]
        terms = [
            (op, f"negate_{letter}{n}", f"group_{letter}{n}") for op, letter in zip(operations, "abcd", strict=True)
        ]
        geometry = combination(parms, geometry, parms[f"group{n}"], parms[f"grouptype{n}"], terms)
    return geometry


def _classes(owner: Owner | None) -> Iterable[Owner]:
    return [owner] if owner else GROUP_CLASSES


@sop(
    "grouppromote",
    inputs=1,
    parms={
        "promotions": Count(1),
        "enable#": Toggle(True),
        "fromtype#": Class("auto prims points edges vertices"),
        "totype#": Class("prims points edges vertices", "points"),
        "group#": Text(),
        "newname#": Text(),
        "preserve#": Toggle(),
        "onlyboundary#": Toggle(),
        "includeunshared#": Toggle(True),
        "onlyfull#": Toggle(),
        "onlyprimsedge#": Toggle(),
        "toattrib#": Toggle(),
        **dict.fromkeys(("useconnectivityattrib#", "primsbyattribbndpts#", "removedegen#"), Fixed(False)),
        "includecurveunshared#": Fixed(True),
    },
    ignored="connectivityattrib* tol*",
    examples=[
        {"group1": "odd_point", "totype1": "prims"},
        {"group1": "odd_primitive", "onlyboundary1": 1, "totype1": "edges"},
    ],
    takes=ANY_TYPE,
)
def grouppromote(parms: Parms, geometry: Geometry) -> Geometry:
    """Converts groups to another class: to all that they touch, all that they hold whole, or their boundary."""
    for n in (n for n in parms.promotions if parms[f"enable{n}"]):
        geometry = _promoted(parms, n, geometry)
    return geometry


def _promoted(parms: Parms, n: int, geometry: Geometry) -> Geometry:
    target, _ = parms[f"totype{n}"], parms[f"removedegen{n}"]

    def change(flags: Column, source: Owner) -> Column:
        if parms[f"onlyboundary{n}"]:
            for refusable in ("useconnectivityattrib", "primsbyattribbndpts", "includecurveunshared"):
                parms.known(f"{refusable}{n}")
            faces = converted(geometry, flags, source, Owner.PRIMITIVE, every=True)
            rim = grouping.boundary_edges(geometry, faces, with_unshared=parms[f"includeunshared{n}"])
            touched = converted(geometry, rim, Owner.EDGE, target)
            return both(faces, touched) if target is Owner.PRIMITIVE else touched
        if target is not Owner.POINT and parms[f"onlyfull{n}"]:
            return converted(geometry, flags, source, target, every=True)
        if (source, target) == (Owner.POINT, Owner.PRIMITIVE) and parms[f"onlyprimsedge{n}"]:
            flags, source = converted(geometry, flags, source, Owner.EDGE, every=True), Owner.EDGE
        return converted(geometry, flags, source, target)

    names, options = (
        (parms[f"group{n}"], parms[f"newname{n}"]),
        {"keeps_old": parms[f"preserve{n}"], "as_attributes": parms[f"toattrib{n}"]},
    )
    with located(f"parm newname{n}"):
        return regrouped(geometry, _classes(parms[f"fromtype{n}"]), names, target, change, **options)


@sop(
    "grouprename",
    inputs=1,
    parms={
        "renames": Count(1),
        "enable#": Toggle(True),
        "grouptype#": _ANY_CLASS,
        "group#": Text(),
        "newname#": Text(),
    },
    examples=[{"group1": "odd_point", "newname1": "made"}],
    takes=ANY_TYPE,
)
def grouprename(parms: Parms, geometry: Geometry) -> Geometry:
    """Renames the groups that fit a pattern."""
    for n in (n for n in parms.renames if parms[f"enable{n}"]):
        with located(f"parm newname{n}"):
            geometry = regrouped(geometry, _classes(parms[f"grouptype{n}"]), (parms[f"group{n}"], parms[f"newname{n}"]))
    return geometry


@sop(
    "groupinvert",
    inputs=1,
    parms={"grouptype": _ANY_CLASS, "group": Text(), "newname": Text()},
    examples=[{"group": "odd_point", "newname": "made"}],
    takes=ANY_TYPE,
)
def groupinvert(parms: Parms, geometry: Geometry) -> Geometry:
    """Inverts the groups that fit a pattern, or makes their inverses under new names."""
    names = parms.group, parms.newname
    with located("parm newname"):
        return regrouped(
            geometry, _classes(parms.grouptype), names, None, lambda flags, _: inverted(flags), keeps_old=True
        )


@sop(
    "grouprange",
    inputs=1,
    parms={
        "numrange": Count(1),
        "enable#": Toggle(True),
        "groupname#": Text("group1"),
        "group#": Group(),
        "grouptype#": Class("points prims vertices", "prims"),
        "mergeop#": Menu(list(MERGES)),
        "method#": Menu("absolute relative length partition", "relative"),
        **{f"{name}#": Int() for name in ("start", "end", "partition", "selectoffset")},
        **{f"{name}#": Int(1, 0) for name in ("length", "selectamount")},
        **{f"{name}#": Int(1, 1) for name in ("numpartition", "selecttotal")},
        "invert#": Toggle(),
        "connectedgeo#": Toggle(),
        **dict.fromkeys(("useattrib#", "usecolgroup#", "usepartnum#"), Fixed(False)),
    },
    ignored="attrib* colgroup* colallowonbnd* keeponlypartnum* partnum* tol*",
    examples=[{"selecttotal1": 3, "start1": 1}, {"method1": "partition", "numpartition1": 3}],
    takes=ANY_TYPE,
)
def grouprange(parms: Parms, geometry: Geometry) -> Geometry:
    """Groups a range of numbers, or some of every so many in it. It counts within the base group, or each piece."""
    parms.picks_by_number = True
    for n in (n for n in parms.numrange if parms[f"enable{n}"] and parms[f"groupname{n}"].strip()):
        with located(f"parm groupname{n}"):
            name = Name("").value([parms[f"groupname{n}"]])
        geometry = merged_into(
            geometry, parms[f"grouptype{n}"], name, _in_range(parms, n, geometry), parms[f"mergeop{n}"]
        )
    return geometry


def _in_range(parms: Parms, n: int, geometry: Geometry) -> Column:
    owner, method = parms[f"grouptype{n}"], parms[f"method{n}"]
    base = select(geometry, parms[f"group{n}"], owner)
    places, total = scan(as_flags(geometry, owner, base))
    sizes = None
    if parms[f"connectedgeo{n}"]:
        for refusable in ("useattrib", "usecolgroup", "usepartnum"):
            parms.known(f"{refusable}{n}")
        places, sizes = places_in_pieces(connected(geometry, owner), base)

    def of(name: str) -> Value:
        return parms[f"{name}{n}"]  # type: ignore[no-any-return]

    def is_member(at: Value) -> Value:
        place, count = places[at], sizes[at] if sizes else ir.lift(total)
        if method == "partition":
            whole, rest = count / of("numpartition"), modulo(count, of("numpartition"))
            first, end = (
                whole * part + rest * part / of("numpartition") for part in (of("partition"), of("partition") + 1)
            )
        else:
            first = of("start")
            end = (
                first + of("length")
                if method == "length"
                else of("end") + 1
                if method == "absolute"
                else count - of("end")
            )
        is_inside = (place >= first) & (place < end)
        is_picked = modulo(place - first - of("selectoffset"), of("selecttotal")) < of("selectamount")
        return is_chosen(base, at) & (~is_inside if parms[f"invert{n}"] else is_inside) & is_picked

    return each(geometry.count(owner), is_member)


@sop(
    "groupexpand",
    inputs=1,
    parms={
        "outputgroup": Name("group1"),
        "group": Group(typed_by="grouptype"),
        "grouptype": Class("auto vertices edges points prims"),
        "primshareedge": Toggle(),
        "floodfill": Toggle(),
        "numsteps": Int(1),
        **optional("usestepattrib", "stepattrib", Name("step")),
        **dict.fromkeys(("bynormal", "useconnectivityattrib", "usecolgroup"), Fixed(False)),
    },
    ignored="*folder* normalangle overridenormal normalattrib connectivityattrib colgroup* tol",
    examples=[{"group": "0", "grouptype": "points", "usestepattrib": 1}, {"group": "0"}],
    takes=OUTLINES | PLACED,
)
def groupexpand(parms: Parms, geometry: Geometry) -> Geometry:
    """Grows a group, or with negative steps shrinks it. Points grow along edges, and primitives through points."""
    owner = class_of(geometry, parms.group)
    flags = flags_of(geometry, parms.group, owner)
    by_edges = owner is Owner.PRIMITIVE and parms.primshareedge
    if parms.floodfill and not (parms.stepattrib or by_edges or owner is Owner.EDGE):
        return merged_into(geometry, owner, parms.outputgroup, grouping.flooded(geometry, flags, owner))
    most = scalar(INT_MAX) if parms.floodfill else parms.numsteps
    start = each(flags.count, lambda at: flags[at] ^ ir.to_int(ir.lift(most) < 0))
    steps = grouping.steps_from(geometry, start, owner, greatest(most, 0 - most), by_edges=by_edges)
    if parms.stepattrib and owner is not Owner.EDGE:
        geometry = assign(geometry, owner, parms.stepattrib, steps)
    reached = each(flags.count, lambda at: ir.to_int(steps[at] >= 0) ^ ir.to_int(ir.lift(most) < 0))
    return merged_into(geometry, owner, parms.outputgroup, reached)
