"""Collision Source, which cooks its input at other times."""

import math

from vopgen.algorithms import motion
from vopgen.algorithms.merging import merge
from vopgen.cook.applying import traced
from vopgen.cook.engine import Cooking, Pull
from vopgen.cook.time import held
from vopgen.program import Geometry
from vopgen.runtime.geometry import Cooked
from vopgen.tracing import Float, Int, Menu, Parms, Text, Toggle, sop
from vopgen.tracing.declaration import sop_type
from vopgen.types import Owner

_STEPS = {"none": (), "Backward Difference": (-1, 0), "Central Difference": (-1, 1), "Forward Difference": (0, 1)}


@sop(
    "collisionsource::2.0",
    inputs=1,
    parms={
        "group": Text(kind="group"),
        "timeblend": Toggle(True),
        "holdfirst": Toggle(True),
        "firstframe": Int(1),
        "holdlast": Toggle(),
        "lastframe": Int(240),
        "velapproximation": Menu(list(_STEPS), "Central Difference"),
        "velscale": Float(1.0),
        "computeangular": Toggle(),
        "points": Toggle(),
        "densityscale": Float(0.25, 0),
        "scalebyvoxelsize": Toggle(True),
        "volumename": Text("collision"),
        "voxelsize": Float(0.1),
        "useworldspaceunits": Toggle(),
        "exteriorband": Float(0.4),
        "interiorband": Float(0.4),
        "bandwidth": Float(4.0),
        "fillinterior": Toggle(),
    },
    ignored="cachegeo",
    order="unconfirmed",
    may_skip_frames=True,
)
def collisionsource(cooking: Cooking) -> Pull[tuple[Cooked, Cooked]]:
    """Its input, blended between frames and with velocities; and as its second output, a level set of that.

    Any scattered `points` come after the input's own, in a pattern that is not Houdini's.
    """
    steps, size = _STEPS[cooking.parm("velapproximation")], cooking.parm("voxelsize")
    geometry = yield from _at(cooking, 0)
    if steps:
        parts = [geometry, (yield from _at(cooking, steps[0])), (yield from _at(cooking, steps[1]))]
        geometry = traced(cooking, _with_velocities, parts, rate=cooking.engine.graph.frames.fps)
    if group := cooking.parm("group").strip():
        geometry = cooking.apply(sop_type("blast"), [geometry], group=group, grouptype="prims", negate=True)[0]
    is_in_world = cooking.parm("useworldspaceunits")
    bands = {
        name: cooking.parm(name) if is_in_world else cooking.parm("bandwidth") * size
        for name in ("exteriorband", "interiorband")
    }
    how = {"voxelsize": size, "distancename": cooking.parm("volumename"), "fillinterior": cooking.parm("fillinterior")}
    (field,) = cooking.apply(sop_type("vdbfrompolygons"), [geometry], useworldspaceunits=True, **bands, **how)
    if cooking.parm("points"):
        density = cooking.parm("densityscale") / (size * size if cooking.parm("scalebyvoxelsize") else 1)
        points = cooking.apply(sop_type("scatter::2.0"), [geometry], forcetotal=False, densityscale=density)
        geometry = traced(cooking, _merged, [geometry, *points])
    return geometry, field


def _at(cooking: Cooking, step: int) -> Pull[Cooked]:
    """The input, so many frames from now."""
    if not cooking.parm("timeblend"):
        return (yield from cooking.input(0, cooking.frame + step if step else None))
    frame = held(cooking, cooking.frame + step)
    parts = yield from cooking.window([float(math.floor(frame)), float(math.ceil(frame))])
    return traced(cooking, _blended, parts, amount=frame % 1) if frame % 1 else parts[0]


def _blended(parms: Parms, early: Geometry, late: Geometry) -> Geometry:
    return motion.blended(early, late, parms.amount, "*", {Owner.POINT: "id", Owner.PRIMITIVE: "name"}, True, None)


def _with_velocities(parms: Parms, now: Geometry, before: Geometry, after: Geometry) -> Geometry:
    rate, is_central = parms.rate * parms.velscale, parms.velapproximation.startswith("Central")
    return motion.differenced(now, before, after, "", rate, is_central, "", parms.computeangular)


def _merged(_: Parms, *parts: Geometry) -> Geometry:
    return merge(list(parts))
