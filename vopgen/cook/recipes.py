"""SOPs that are a short chain of others."""

from vopgen.cook.engine import Cooking, Pull
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import sop, sop_type
from vopgen.tracing.parms import Fixed, Float, Menu, Text, Toggle

_BAND = 3  # voxels beyond the surface


@sop(
    "remeshgrid",
    inputs=1,
    parms={
        "group": Text(kind="group"),
        "surfacetype": Menu("closedvolume thinplate"),
        "surfoffset": Float(0.1, 0),
        "divisionsize": Float(0.1),
        "adaptivity": Float(0.0, 0),
        "dilateerode": Float(),
        "scale": Fixed((1.0, 1.0, 1.0)),
        "offset": Fixed((0.0, 0.0, 0.0)),
        **dict.fromkeys(("sharpenfeatures", "project"), Fixed(False)),
        "transferattributes": Toggle(),
        "smoothingiterations": Fixed(0),
    },
    ignored="divisionsizetype edgetolerance postsmooth",
    order="different",
    keeps="",
)
def remeshgrid(cooking: Cooking) -> Pull[Cooked]:
    """Even quads round a closed surface, or at `surfoffset` from both sides of a thin plate, by way of a level set.

    The attributes of the nearest place's vertices are transferred to points.
    """
    size, is_thin = cooking.parm("divisionsize"), cooking.parm("surfacetype") == "thinplate"
    level = (cooking.parm("surfoffset") if is_thin else 0.0) + cooking.parm("dilateerode")
    reaches = {"exteriorband": max(level, 0.0), "interiorband": max(-level, 0.0)}
    bands = {"useworldspaceunits": 1, **{name: reach + _BAND * size for name, reach in reaches.items()}}
    how = {"group": cooking.parm("group"), "voxelsize": size, "unsigneddist": is_thin, **bands}
    surface = yield from cooking.input(0)
    field = cooking.apply(sop_type("vdbfrompolygons"), [surface], **how)
    how = {"conversion": "poly", "isovalue": level, "adaptivity": cooking.parm("adaptivity")}
    (mesh,) = cooking.apply(sop_type("convertvdb"), field, **how)
    if not cooking.parm("transferattributes"):
        return mesh
    how = {"method": "minimum", "dotrans": 0, "getptattribs": 1, "ptattribnames": "* ^P", "vertattribnames": "*"}
    (mesh,) = cooking.apply(sop_type("ray"), [mesh, surface], **how)
    return cooking.apply(sop_type("attribtransfer"), [mesh, surface], pointattribs=0, primattriblist="*")[0]
