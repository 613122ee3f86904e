"""The inputs on which each SOP has something to do."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vopgen.data import GeometryData, Volume
from vopgen.geometry.primitives import PrimType
from vopgen.houdini.live.worker.geometries import (
    crossing,
    faulty,
    floats,
    ints,
    of_other_types,
    plain,
    step,
    usual,
    vdbs,
    with_seams,
)
from vopgen.tracing.declaration import SopType, sop_types
from vopgen.tracing.parms import Raw
from vopgen.types import Owner

Inputs = list[GeometryData | None]

USUAL, OTHERS = usual(0), usual(1)
_SQUARE = np.array([[1, 0, 1], [1, 0, -1], [-1, 0, -1], [-1, 0, 1]])
_SPLINES = plain(np.random.default_rng(0).normal(size=(20, 3)), np.arange(20).reshape(5, 4), closed=False)
_SPLINES.attributes[Owner.PRIMITIVE] |= {
    "intrinsic:type": ints([PrimType.NURBS_CURVE] * 5),
    "intrinsic:uorder": ints([4] * 5),
}
_SEAMED, _POSED = with_seams(usual(1)["mesh"]), usual(1)["mesh"]
_POSED.attributes[Owner.DETAIL]["xform"] = floats([[[2, 1, 0, 0], [0, 1, 0, 0], [0, 0, 3, 0], [1, 2, 3, 1]]])
_NAMED = usual(1)["mesh"]
np.asarray(_NAMED.attributes[Owner.PRIMITIVE]["name"])[1] = "odd_primitive"
_CAGE = np.indices((4, 4, 4)).reshape(3, -1).T - 1.5
_PIXELS = floats(np.random.default_rng(0).uniform(size=(1, 3, 3, 3)))
_PICTURE = GeometryData({Owner.DETAIL: {"from_srgb": ints([1])}}, volumes={"C": Volume(_PIXELS, np.eye(4, 3))})
_TANGLED = crossing(0)
_TANGLED.points["disableself"] = _TANGLED.points["disableexternal"] = ints(np.arange(16) == 3)
_SPECIAL: dict[str, list[Inputs]] = {  # inputs on which some parms alone have an effect
    **{name: [[faulty()]] for name in ("clean", "facet", "divide", "dissolve::2.0")},
    **{name: [[USUAL["mesh"], OTHERS["volume"]]] for name in ("group", "groupcreate")},
    **{name: [[USUAL["mesh"], _SEAMED]] for name in ("groupcopy", "grouptransfer")},
    **{name: [[_POSED]] for name in ("matchsize", "xformbyattrib")},
    "xform": [[_POSED]],
    "groupsfromname": [[_NAMED]],
    "ray": [[USUAL["cloud"], plain(np.vstack([_SQUARE * 99 + [0, y, 0] for y in (-4, 5)]), [range(4), range(4, 8)])]],
    "lattice": [[USUAL["mesh"], plain(_CAGE), plain(_CAGE**3)]],
    "attribfrommap": [[USUAL["mesh"], _PICTURE]],
    "primitive": [[of_other_types(PrimType.METABALL)], [USUAL["volume"]]],
    "detangle": [[_TANGLED, crossing(1)]],
    "polyreduce::2.0": [[step()]],
    "boolean::2.0": [[crossing(0), crossing(1)]],
    "skin": [[_SPLINES]],
    "sweep": [[USUAL["curves"], plain(_SQUARE[[0, 1, 1, 2]], [range(4)], closed=False), OTHERS["cloud"]]],
    "sweep::2.0": [[None, plain([*_SQUARE, *_SQUARE * 2, *_SQUARE + 1], np.arange(12).reshape(3, 4))]],
    "copytocurves": [[USUAL["cloud"], OTHERS["curves"]]],
    "polyexpand2d": [[plain([*_SQUARE, *_SQUARE / 2], [range(4), range(4, 8)])]],
}
VDBS = vdbs(0), vdbs(1)
# The inputs to try, for the SOPs that the usual ones leave idle.
OF_VOLUMES = {
    **dict.fromkeys(
        ("vdbactivate", "vdbcombine", "vdbsmooth", "vdbanalysis", "volumemix"), "vdbs vdbs, vdbs moved, vdbs mesh"
    ),
    **dict.fromkeys(("vdbsmoothsdf", "vdbreshapesdf"), "sdf fog, vdbs fog"),
    **dict.fromkeys(("vdbadvectsdf", "vdbprojectnondivergent"), "vdbs vdbs"),
    **dict.fromkeys(("vdbrenormalizesdf", "vdbvectormerge", "vdbvectorsplit", "convertvdb", "convertvolume"), "vdbs"),
    **dict.fromkeys(("attribfromvolume", "volumetrail"), "cloud vdbs, cloud flow"),
    **dict.fromkeys(("volumeblur", "volumebound"), "dense"),
    "vdbclip": "fog vdbs, fog mesh",
    "vdbresample": "fog moved, vdbs moved",
    "volumeslice": "fog, vdbs",
    "volumeresize": "dense, dense cloud",
    "heightfield_noise": "terrain terrain",
    "convertheightfield": "terrain",
    "vdbadvectpoints": "cloud vdbs vdbs",
    "vdbfromparticles": "cloud, cloud vdbs",
    "pointsfromvolume": "mesh, sdf",
    "fluidsource": "mesh, sdf",
}


def plain_sops() -> dict[str, SopType]:
    """Those that need no more than parms and geometry, as those that run code or emit particles do."""
    apart = ("vopgen.sops.code", "vopgen.sops.particles", "vopgen.sops.pops")
    return {
        name: declared
        for name, declared in sorted(sop_types().items())
        if not declared.is_pulling
        and name != "error"  # whose parms change no geometry
        and not declared.function.__module__.startswith(apart)
        and declared.function.__module__.startswith("vopgen.sops.")
        and not any(isinstance(parm, Raw) for parm in declared.parms.values())
    }


def wired(declared: SopType, parms: Mapping[str, Any], inputs: Inputs) -> tuple[dict[str, Any], dict[str, Any]]:
    """The nodes of a graph that ends in "sop", and what is supplied to it."""
    supplied = {f"input{port}": each for port, each in enumerate(inputs) if each}
    wires = [each and f"input{port}" for port, each in enumerate(inputs)]
    nodes: dict[str, Any] = {name: {"type": "input"} for name in supplied}
    return nodes | {"sop": {"type": declared.name, "inputs": wires, "parms": parms}}, supplied


def usual_inputs(declared: SopType) -> list[Inputs]:
    """Sets of geometries, the likeliest to show a difference first."""
    least, most = declared.inputs
    if declared.name in OF_VOLUMES:
        return [
            [each[name] for each, name in zip((USUAL | VDBS[0], *[OTHERS | VDBS[1]] * 2), names.split(), strict=False)]
            for names in OF_VOLUMES[declared.name].split(",")
        ]
    alone: list[Inputs] = [[each] for each in USUAL.values() if least <= 1 and most != 0]
    alone[1:1] = [[]] * (least == 0)
    pairs: list[Inputs] = [
        [USUAL[a], OTHERS[b]] for a, b in (("mesh", "mesh"), ("mesh", "cloud"), ("cloud", "bare"), ("bare", "mesh"))
    ]
    sets = alone + [(pair * max(least, 1))[: max(least, 2)] for pair in pairs] * (most is None or most > 1)
    return sets[:1] + _SPECIAL.get(declared.name, []) + sets[1:]
