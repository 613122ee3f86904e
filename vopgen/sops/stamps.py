"""The traced parts of Copy Stamp, which `cook/stamping.py` puts together."""

import operator

from vopgen import ir
from vopgen.algorithms.copies import Copies, copies, copies_of_pieces
from vopgen.algorithms.derive import derive
from vopgen.algorithms.instancing import inheriting, on_points
from vopgen.algorithms.primitives import split
from vopgen.algorithms.removal import only_points
from vopgen.algorithms.runs import running, where
from vopgen.algorithms.selection import select
from vopgen.algorithms.transforms import transformed
from vopgen.geometry import ELEMENTS
from vopgen.ir import Value
from vopgen.library import transforms
from vopgen.library.conversion import convert
from vopgen.patterns import matching
from vopgen.program import Column, Geometry, counted, each, filled, indices, take
from vopgen.sops.copies import OLD_RULE_PARMS, old_rules, part_to_copy
from vopgen.sops.packed import DISPLAY, packed_as_asked
from vopgen.sops.transforms import POSE, composed, pose_parms, repeated
from vopgen.tracing import Float, Group, Int, Parm, Parms, Text, Toggle, Vector, is_varying, varying
from vopgen.types import Owner, Type

STAMP, VARIANT, GROUP = "stamp ", (Owner.POINT, "stamped variant"), (Owner.PRIMITIVE, "copy group")
_STAMPS = 50
PARMS: dict[str, Parm] = {
    **dict.fromkeys(("sourceGrp", "templateGrp"), Group()),
    "ncy": Int(1, 0),
    **dict.fromkeys(("nml", "cum", "vlength"), Toggle(True)),
    **{name: parm for name, parm in pose_parms().items() if name in POSE},
    "scale": Float(1.0),
    **dict.fromkeys(("p", "pr"), Vector()),
    **dict.fromkeys(("newg", "preservegroups", "stamp", "pack", "doattr"), Toggle()),
    "copyg": Text({"expand": "copyGroup$CY"}),
    **DISPLAY,
    "attribstamps": Text(),
    "param#": Text(),
    "val#": Float(),
    **OLD_RULE_PARMS,
    "setpt": Text("*,^v,^Alpha"),
}


def _sites(parms: Parms, template: Geometry) -> tuple[Geometry, Column]:
    """A point for each copy, with its local variables, and the template's point that it is on."""
    template = template if parms.known("has_template") else Geometry.of(filled(1, (0, 0, 0)))
    chosen = select(template, parms.templateGrp, Owner.POINT) if parms.known("has_template") else None
    listed = where(chosen) if chosen else indices(template.count())
    places, turns = each(counted(listed.count * parms.ncy, "copies"), lambda at: split(at, parms.ncy))
    points = take(listed, places)
    sites = derive(only_points(template), points=points)
    for name, column in {"PT": places, "TPT": points, "CY": turns, "NCY": filled(points.count, parms.ncy)}.items():
        sites = sites.with_column(Owner.POINT, f"${name}", column)
    return sites, points


def stamps(parms: Parms, template: Geometry) -> Geometry:
    """A point for each copy, with the values that it stamps."""
    sites, _ = _sites(parms, template)
    values = {}
    for name in matching(parms.attribstamps, template.names(Owner.POINT)):
        if (type := sites.type_of(Owner.POINT, name)) not in (None, Type.DICT):
            held = sites.columns[Owner.POINT, name]
            values[name] = held if type is Type.STRING else each(held.count, lambda at: convert(held[at], Type.FLOAT))  # noqa: B023
    for number in range(1, _STAMPS + 1):
        if name := parms[f"param{number}"].strip():
            values[name] = each(sites.count(), varying(parms, f"val{number}", sites, Owner.POINT))
    table = Geometry.of(sites.positions)
    for name, column in values.items():
        table = table.with_column(Owner.POINT, STAMP + name, column)
    return table


def packed_source(parms: Parms, source: Geometry) -> Geometry:
    """What there is to copy."""
    source = part_to_copy(parms, source, parms.sourceGrp)
    return packed_as_asked(parms, source)[0] if parms.pack else source


def copied(parms: Parms, source: Geometry, template: Geometry, table: Geometry) -> Geometry:
    sites, points = _sites(parms, template)
    if wanted := table.column(*VARIANT):
        values, wanted = source.columns[VARIANT], wanted.as_long_as(points.count)
        geometry, owners = copies_of_pieces(source.without([VARIANT]), Owner.POINT, values, wanted)
    else:
        geometry, owners = copies(source, points.count)
    matrices, everything = _matrices(parms, sites), dict.fromkeys(ELEMENTS)
    geometry = transformed(geometry, lambda own, at: matrices[owners[own][at]], everything, keeps_length=parms.vlength)
    if parms.known("has_template"):
        geometry = on_points(Copies(geometry, owners), template, points, turns=parms.nml, implies_normals=True)
        geometry = inheriting(Copies(geometry, owners), template, points, old_rules(parms))
    if not parms.newg:
        return geometry
    names = each(points.count, varying(parms, "copyg", sites, Owner.POINT))
    return geometry.with_column(*GROUP, take(names, owners[Owner.PRIMITIVE]))


def _matrices(parms: Parms, sites: Geometry) -> Column:
    count, names = sites.count(), ("t", "r", "s", "scale", "shear")
    move, turn, size, scale, shear, *pivots = (varying(parms, name, sites, Owner.POINT) for name in (*names, "p", "pr"))

    def own(at: Value) -> transforms.Parts:
        return transforms.Parts(move(at), turn(at), size(at) * scale(at), shear(at))

    totals = None
    if parms.cum and any(is_varying(parms, name) for name in names):
        steps, whole = each(count, lambda at: [*repeated(own(at), ir.minimum(at, 1))]), each(2, lambda at: at * count)
        totals = [
            running(part, whole, operator.mul if which == 2 else operator.add) for which, part in enumerate(steps)
        ]

    def matrix(at: Value) -> Value:
        parts = repeated(own(at), at) if parms.cum else own(at)
        parts = transforms.Parts(*(part[at] for part in totals)) if totals else parts
        return composed(parms, parts, pivots[0](at), pivots[1](at))

    return each(count, matrix)
