"""SOPs that make and delete groups."""

from typing import TYPE_CHECKING

from vopgen.algorithms.named_groups import MERGES, merged_into, regrouped, without_groups
from vopgen.algorithms.selection import GROUP_CLASSES, as_flags, both, converted, intersection, select, union
from vopgen.errors import Error, located
from vopgen.geometry import group_name
from vopgen.geometry.primitives import PrimType
from vopgen.program import Column, Geometry, filled
from vopgen.sops import criteria
from vopgen.sops.regrouping import OPERATION, combination
from vopgen.tracing import (
    ANY_TYPE,
    Class,
    Count,
    Fixed,
    Group,
    Late,
    Menu,
    Name,
    Parm,
    Parms,
    Text,
    Toggle,
    optional,
    sop,
)
from vopgen.types import Owner

if TYPE_CHECKING:
    from vopgen.runtime.geometry import Cooked

_GEOMETRY_TYPES = {"all": ANY_TYPE} | {
    token: frozenset({type})
    for token, type in zip(
        [
            "poly",
            "sphere",
            "tube",
            "circle",
            "nurbc",
            "bezierc",
            "mesh",
            "nurb",
            "bezier",
            "polysoup",
            "tetrahedron",
            "meta",
            "PackedGeometry",
            "PackedFragment",
        ],
        [PrimType.POLYGON, *list(PrimType)[PrimType.SPHERE : PrimType.FOREIGN], PrimType.PACKED, PrimType.FRAGMENT],
        strict=True,
    )
}
_GEOMETRY_TYPES |= {"volume": frozenset({PrimType.VOLUME}), "vdb": frozenset({PrimType.VDB})}
_CONVERTED = {"primgroup": Owner.PRIMITIVE, "ptgroup": Owner.POINT, "edgegroup": Owner.EDGE}
_TESTS: dict[str, Parm] = {
    "mergeop": Menu(list(MERGES)),
    "ordered": Fixed(False),
    "geotype": Text("all"),
    "groupbounding": Toggle(),
    **criteria.BOUNDS,
    "groupnormal": Toggle(),
    **criteria.FACING,
    "oppositenormals": Toggle(),
    "camerapath": Fixed("", lambda parms: parms.groupnormal),
    "nonplanar": Fixed(False, lambda parms: parms.groupnormal),
    **criteria.EDGES,
}
_BY_VOLUME = {"groupbounding": 1, "boundtype": "usebvolume", "iso": 0.5}
_EXAMPLES: list[dict[str, object]] = [
    {"groupbounding": 1, "size": 2.5},
    {"groupnormal": 1, "angle": 60, "dir": [0, 1, 0]},
    {"groupedges": 1, "dominedgeangle": 1, "domaxedgeangle": 1, "maxedgeangle": 60},
    {"groupedges": 1, "dominedgelen": 1, "minedgelen": 1.1, "domaxedgelen": 1, "maxedgelen": 1.3},
    {"groupedges": 1, "dodepth": 1, "edgestep": 2},
]


def of_geotype(parms: Parms, geometry: Geometry, owner: Owner) -> list[Column]:
    """A test of the primitives' type, if the parm `geotype` calls for one."""
    if parms.geotype not in _GEOMETRY_TYPES:
        raise Error(f"parm geotype: {parms.geotype!r} is not supported, only {', '.join(_GEOMETRY_TYPES)}")
    types = _GEOMETRY_TYPES[parms.geotype]
    return [geometry.of_types(types)] if owner is Owner.PRIMITIVE and not geometry.types <= types else []


def _members(parms: Parms, geometry: Geometry, owner: Owner, bounding: Geometry | None, tests: list[Column]) -> Column:
    """What passes some tests and those of `_TESTS`, and whatever the rules for edges pick."""
    if parms.groupbounding:
        tests = [
            *tests,
            criteria.by_bounds(parms, geometry, owner, bounding, is_partly=parms.includenotwhollycontained),
        ]
    if parms.groupnormal:
        tests = [*tests, criteria.by_normal(parms, geometry, owner, is_two_way=parms.oppositenormals)]
    found = [intersection(tests)] if tests else []
    found += [criteria.by_edges(parms, geometry, owner)] if parms.groupedges else []
    return union(found) if found else filled(geometry.count(owner), 0)


@sop(
    "groupcreate",
    inputs=(1, 2),
    parms={
        "groupname": Name("group1"),
        "grouptype": Class("primitive point edge vertex"),
        **optional("groupbase", "basegroup", Group(), True),
        **_TESTS,
        "grouprandom": Toggle(),
        **criteria.CHANCE,
    },
    ignored="switcher* initbounds nonplanartol",
    examples=[
        *_EXAMPLES,
        _BY_VOLUME | {"grouptype": "point"},
        {"grouprandom": 1, "useseedattrib": 1, "seedattrib": "heat"},
    ],
    takes=ANY_TYPE,
)
def groupcreate(parms: Parms, geometry: Geometry, bounding: Geometry | None) -> Geometry:
    """Makes a group of what passes every test that is on, and of what the rules for edges pick.

    A primitive is partly within a bound if one of its points is. Those kept by chance are not the ones Houdini keeps.
    """
    owner, base = parms.grouptype, parms.basegroup
    tests = [] if base is None else of_geotype(parms, geometry, owner)
    if base or (not parms.groupedges and (base is not None or parms.grouprandom)):
        tests.append(as_flags(geometry, owner, select(geometry, base, owner) if base else None))
    members = _members(parms, geometry, owner, bounding, tests)
    members = both(members, criteria.by_chance(parms, geometry, owner)) if parms.grouprandom else members
    return merged_into(geometry, owner, parms.groupname, members, parms.mergeop)


@sop(
    "group",
    inputs=(1, 2),
    parms={
        "group": Group(),
        **optional("docreategrp", "crname", Text("group1"), True),
        "entity": Class("primitive point edge"),
        "groupnumber": Toggle(True),
        "groupop": Menu("grppattern grprange grpexpression"),
        "pattern": Group(),
        **criteria.NUMBERED,
        **_TESTS,
        "combineentity": Class("guess point primitive edge"),
        "grpequal": Text(),
        **{f"not{n}": Toggle() for n in range(1, 5)},
        **{f"grp{n}": Group() for n in range(1, 5)},
        **{f"op{n}": OPERATION for n in range(1, 4)},
        **dict.fromkeys(("oldname", "newname", "convertg", "cnvtname", "destroyname"), Text()),
        "cnvfromtype": Menu(list(_CONVERTED)),
        "cnvtotype": Menu(list(_CONVERTED), "ptgroup"),
        "doangle": Fixed(False, lambda parms: parms.groupedges),
        "cnvtype": Fixed("", lambda parms: parms.convertg.strip()),  # these two are from before Houdini 12
        "preserve": Toggle(),
        "primswithallpts": Toggle(),
    },
    ignored="*switcher* nonplanartol type transfer edgeangle",
    examples=[
        *_EXAMPLES,
        {"groupop": "grprange", "grpequal": "made", "grp1": "odd_point", "op1": "xor", "op2": "xor", "op3": "xor"},
        _BY_VOLUME | {"entity": "point"},
        {"groupop": "grpexpression", "filter": 0},
        {"oldname": "group1", "newname": "made", "convertg": "odd_point", "cnvfromtype": 1, "cnvtotype": 0},
    ],
    takes=ANY_TYPE,
)
def old_group(parms: Parms, geometry: Geometry, bounding: Geometry | None) -> Geometry:
    """Group before Houdini 16: it makes a group, and then combines, renames, converts and deletes groups."""
    if name := (parms.crname or "").strip():
        owner = parms.entity
        tests = [flags] if (flags := select(geometry, parms.group, owner)) else []
        if parms.groupnumber and (parms.groupop != "grppattern" or parms.pattern or not parms.groupedges):
            tests.append(criteria.by_number(parms, geometry, owner))
        members = intersection([_members(parms, geometry, owner, bounding, tests), *of_geotype(parms, geometry, owner)])
        with located("parm crname"):
            geometry = merged_into(geometry, owner, Name("").value([name]), members, parms.mergeop)
    terms = [(f"op{n - 1}" * (n > 1), f"not{n}", f"grp{n}") for n in range(1, 5)]
    geometry = before = regrouped(
        combination(parms, geometry, parms.grpequal, parms.combineentity, terms),
        GROUP_CLASSES,
        (parms.oldname, parms.newname),
    )
    source, target = _CONVERTED[parms.cnvfromtype], _CONVERTED[parms.cnvtotype]

    def change(flags: Column, _: Owner) -> Column:
        return converted(before, flags, source, target, every=parms.primswithallpts and target is not Owner.POINT)

    geometry = regrouped(geometry, [source], (parms.convertg, parms.cnvtname), target, change, keeps_old=parms.preserve)
    return without_groups(geometry, GROUP_CLASSES, parms.destroyname)


@sop(
    "groupdelete",
    inputs=1,
    parms={
        "removegrp": Toggle(),
        "deletions": Count(1),
        "enable#": Toggle(True),
        "grouptype#": Menu("any points prims edges vertices"),
        "group#": Text(),
    },
    ignored="selection*",
    examples=[{"group1": "odd_point"}],
    takes=ANY_TYPE,
)
def groupdelete(parms: Parms, geometry: Geometry) -> Geometry | Late:
    """Deletes the groups whose names fit a pattern, and with `removegrp` those that are empty."""
    for n in (n for n in parms.deletions if parms[f"enable{n}"]):
        owner = Class.owner(parms[f"grouptype{n}"])
        geometry = without_groups(geometry, [owner] if owner else GROUP_CLASSES, parms[f"group{n}"])
    return without_empty_groups(geometry) if parms.removegrp else geometry


def without_empty_groups(geometry: Geometry) -> Geometry | Late:
    return Late(_without_empty_groups, (geometry,), guess=0) if any(map(group_name, geometry.attributes)) else geometry


def _without_empty_groups(_: object, geometry: "Cooked") -> "Cooked":
    groups = filter(group_name, geometry.schema.attributes)
    return geometry.without([key for key in groups if not geometry.buffer(key).values().any()])
