"""Attribute Cast."""

from dataclasses import replace

from vopgen.algorithms.storage import stored_as
from vopgen.errors import located
from vopgen.patterns import matching
from vopgen.program import Geometry
from vopgen.tracing import ANY_TYPE, Count, Menu, Parms, Text, sop
from vopgen.types import Owner

_STORAGES = "uint8 int8 int16 int32 int64 fpreal16 fpreal32 fpreal64 preferred"


@sop(
    "attribcast",
    inputs=1,
    parms={
        "preferredprecision": Menu("unchanged 32 64"),
        "numcasts": Count(1),
        "class#": Menu("vertex point primitive detail", "point"),
        "attribs#": Text(),
        "precision#": Menu(_STORAGES, "fpreal32"),
    },
    takes=ANY_TYPE,
    examples=[{"attribs1": "P", "precision1": "fpreal64", "preferredprecision": "64"}],
)
def attribcast(parms: Parms, geometry: Geometry) -> Geometry:
    """Stores attributes in 32 or 64 bits, and sets the precision of later wrangles whose own is auto.

    A storage of 8 or 16 bits rounds or wraps the values as it should, and then takes 32 all the same.
    """
    parms.may_narrow = True
    if parms.preferredprecision != "unchanged":
        geometry = replace(geometry, precision=int(parms.preferredprecision))
    for n in parms.numcasts:
        owner = Owner(parms[f"class{n}"])
        for name in matching(parms[f"attribs{n}"], geometry.names(owner)):
            if (storage := parms[f"precision{n}"]) == "preferred":
                geometry = geometry.with_bits((owner, name), parms.bits("", geometry))
            elif not geometry.attributes[owner, name].type.is_interned:
                with located(f"the attribute {name!r}"):
                    geometry = stored_as(geometry, (owner, name), storage)
    return geometry
