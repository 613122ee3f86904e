"""SOPs that rename, swap and remap attributes."""

from vopgen import ir
from vopgen.algorithms.attributes import NUMBERS, assign, renamed, required
from vopgen.algorithms.selection import select
from vopgen.errors import located, unknown
from vopgen.geometry import Role
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp, divide, lerp, modulo
from vopgen.library.conversion import convert
from vopgen.patterns import matches, matching
from vopgen.program import Geometry
from vopgen.sops.noise_parms import FALLING
from vopgen.tracing import (
    ANY_TYPE,
    Class,
    Count,
    Float,
    Menu,
    Name,
    Parm,
    Parms,
    Ramp,
    Text,
    Toggle,
    group_parms,
    optional,
    sop,
)
from vopgen.types import Owner, Type

# For each class, what its parms for counting, renaming and deleting are called.
_STEMS = {
    Owner.POINT: ("pt", "pt", "pt"),
    Owner.VERTEX: ("vtx", "vtx", "vtx"),
    Owner.PRIMITIVE: ("prim", "pr", "prim"),
    Owner.DETAIL: ("detail", "dtl", "dtl"),
}


def _renaming_parms(counted: str, moved: str, deleted: str) -> dict[str, Parm]:
    pairs = {f"from{moved}#": Text(), f"to{moved}#": Text()}
    return {f"{counted}renames": Count(5, 0), **pairs, f"{deleted}del": Text(), f"{deleted}keep": Text("*")}


@sop(
    "attribute",
    inputs=1,
    parms={name: parm for stems in _STEMS.values() for name, parm in _renaming_parms(*stems).items()}
    | {"overwrite": Toggle()},
    ignored="rmanconversions ridefault hname* riname* ritype* rioff* updatevar encodenames",
    examples=[
        {f"from{stems[1]}0": f"mark_{owner}" for owner, stems in _STEMS.items()}
        | {f"to{stems[1]}0": "name" for stems in _STEMS.values()}
        | {f"{stems[0]}renames": 1 for stems in _STEMS.values()}
        | {"topt0": "made", "topr0": "other"},
        {"frompt0": "v", "topt0": "rest"},
    ],
    takes=ANY_TYPE,
)
def attribute(parms: Parms, geometry: Geometry) -> Geometry:
    """Attribute Rename: renames attributes in turn, and then deletes some. `P` is copied, and not moved."""
    for owner, (counted, moved, deleted) in _STEMS.items():
        for n in parms[f"{counted}renames"]:
            pattern = parms[f"from{moved}{n}"]
            if not (matching(pattern, geometry.names(owner)) and parms[f"to{moved}{n}"].strip()):
                continue
            with located(f"parm to{moved}{n}"):
                for old, new in renamed(pattern, parms[f"to{moved}{n}"], geometry.names(owner)).items():
                    if geometry.column(owner, new) and not parms.overwrite:
                        parms.warn(f"{old!r} is not renamed, since there is already an attribute {new!r}")
                    else:
                        geometry = _copied(geometry.without([(owner, old)]), geometry, owner, old, new)
        gone, kept = parms[f"{deleted}del"], parms[f"{deleted}keep"]
        geometry = geometry.without(
            (owner, name) for name in geometry.names(owner) if matches(gone, name) or not matches(kept, name)
        )
    return geometry


def _copied(result: Geometry, source: Geometry, owner: Owner, old: str, new: str, *, has_role: bool = True) -> Geometry:
    attribute, before = source.attributes[owner, old], source.attributes.get((owner, new))
    if not has_role or (owner, new) == (Owner.POINT, "P"):
        attribute = attribute._replace(role=before.role if before and before.type is attribute.type else Role.NONE)
    return assign(result, owner, new, source.columns[owner, old], None, attribute)


@sop(
    "attribswap",
    inputs=1,
    parms={
        "numswaps": Count(1),
        "enable#": Toggle(True),
        "method#": Menu("swap copy move"),
        "class#": Class(default="point"),
        "srcattribs#": Text(),
        "dstattribs#": Text(),
        "typeinfo#": Menu("source dest", "dest"),
    },
    examples=[{"srcattribs1": "v", "dstattribs1": "Cd"}],
    takes=ANY_TYPE,
)
def attribswap(parms: Parms, geometry: Geometry) -> Geometry:
    """Swaps, copies or moves attributes. To swap with one that does not exist is to copy."""
    for n in (n for n in parms.numswaps if parms[f"enable{n}"]):
        owner, method, before = parms[f"class{n}"], parms[f"method{n}"], geometry
        sources, targets, has_role = parms[f"srcattribs{n}"], parms[f"dstattribs{n}"], parms[f"typeinfo{n}"] == "source"
        with located(f"parm dstattribs{n}"):
            pairs = (
                list(renamed(sources, targets, before.names(owner)).items())
                if sources.strip() and targets.strip()
                else []
            )
            if method == "swap" and sources.strip() and targets.strip():
                pairs += renamed(targets, sources, before.names(owner)).items()
            geometry = geometry.without((owner, old) for old, _ in pairs if method == "move")
            for old, new in pairs:
                geometry = _copied(geometry, before, owner, old, new, has_role=has_role)
        if sources.strip() and not pairs and "*" not in sources:
            parms.warn(f"parm srcattribs{n}: {unknown(f'{owner} attribute', sources, before.names(owner))}")
    return geometry


@sop(
    "attribremap",
    inputs=1,
    parms={
        **group_parms(),
        "class": Class(default="point"),
        "inname": Text(),
        "outname": Text(),
        **dict.fromkeys(("inputmin", "outputmin"), Float()),
        **dict.fromkeys(("inputmax", "outputmax"), Float(1.0)),
        "clamptype": Menu("edge linear cycle"),
        **optional("useramp", "remap", Ramp(), True),
    },
    ignored="computerange descriptiveparm",
    examples=[{"inname": "heat", "inputmax": 0.5, "remap": FALLING}],
    takes=ANY_TYPE,
)
def attribremap(parms: Parms, geometry: Geometry) -> Geometry:
    """Takes each component of an attribute from one range to another, through a ramp."""
    owner, name = parms["class"], parms.inname.strip()
    if not name:
        return geometry
    column = required(geometry, owner, name, NUMBERS, "inname")

    def remapped(x: Value) -> Value:
        share = divide(ir.to_float(x) - parms.inputmin, parms.inputmax - parms.inputmin)
        share = modulo(share, 1.0) if parms.clamptype == "cycle" else share
        inside = clamp(share, 0.0, 1.0)
        height = convert(parms.remap.at(inside), Type.FLOAT) if parms.remap else inside
        return lerp(
            parms.outputmin, parms.outputmax, height + (share - inside) if parms.clamptype == "linear" else height
        )

    with located("parm outname"):
        name = Name("").value([parms.outname.strip() or name])
    within = None if owner is Owner.DETAIL else select(geometry, parms.group, owner)
    return assign(geometry, owner, name, lambda at: ir.per_component(remapped, column[at]), within)
