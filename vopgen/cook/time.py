"""Nodes that cook their input at other times."""

import math

import numpy as np

from vopgen.algorithms import motion
from vopgen.algorithms.primitives import SURFACES
from vopgen.cook.applying import traced
from vopgen.cook.context import TIME
from vopgen.cook.engine import Cooking, Pull
from vopgen.cook.pieces import gathered
from vopgen.errors import Error
from vopgen.program import Geometry, Scalar
from vopgen.program.scalars import FUNCTIONS
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import sop
from vopgen.tracing.fragments import Parms
from vopgen.tracing.parms import Fixed, Float, Int, Menu, Text, Toggle, Vector
from vopgen.types import Owner

MOST_TRAIL = 10_000  # frames
MOST_SPEEDS = 100_000  # frames over which Retime sums a speed that varies
_tidy = FUNCTIONS["tidy"]
_PLAYED = ({"expr": "$FSTART"}, {"expr": "$FEND"})
DIFFERENCES = {
    "velapproximation": Menu(["Backward Difference", "Central Difference", "Forward Difference"]),
    "computeaccel": Toggle(),
    "accelattribute": Text("accel"),
    "computeangular": Toggle(),
    "matchbyattribute": Toggle(),
    "attributetomatch": Text("id"),
}


@sop(
    "timeshift",
    inputs=1,
    parms={
        "method": Menu("byframe bytime"),
        "frame": Float({"expr": "$F"}),
        "integerframe": Toggle(True),
        "time": Float({"expr": "$T"}),
        "rangeclamp": Menu("none first last both"),
        "frange": Vector(_PLAYED),
        "trange": Vector(({"expr": "($FSTART - 1) / $FPS"}, {"expr": "$FEND / $FPS"})),
    },
    may_skip_frames=True,
)
def timeshift(cooking: Cooking) -> Pull[Cooked]:
    """Its input at another frame or time."""
    is_by_time, clamp = cooking.parm("method") == "bytime", cooking.parm("rangeclamp")
    moment = cooking.parm("time" if is_by_time else "frame")
    moment = math.floor(moment + 0.5) if not is_by_time and cooking.parm("integerframe") else moment
    if clamp != "none":
        first, last = cooking.parm("trange" if is_by_time else "frange")
        moment = max(moment, first) if clamp in ("first", "both") else moment
        moment = min(moment, last) if clamp in ("last", "both") else moment
    return (yield from cooking.input(0, _tidy(moment * cooking.clock.fps + 1 if is_by_time else moment)))


@sop(
    "cache",
    inputs=(1, 2),
    parms={
        "anyframe": Toggle(True),
        "range": Vector((*_PLAYED, 1)),
        "index": Float({"expr": "floor($FF)"}),
        "indextime": Fixed(True, lambda parms: not parms.anyframe),
        "blendpos": Fixed(False),
    },
    ignored="maxframes param loadmethod clearonchange cachepoints reload clear clearframe",
    may_skip_frames=True,
)
def cache(cooking: Cooking) -> Pull[Cooked]:
    """Its input at the frame of its range that `index` has reached, or with `anyframe` just as it is."""
    cooking.parm("blendpos")
    is_old = cooking.is_given("range") and not cooking.is_given("anyframe")  # saved before there was that choice
    if cooking.parm("anyframe") and not is_old:
        return (yield from cooking.input(0))
    cooking.parm("indextime")
    first, last, step = cooking.parm("range")
    index = max(min(cooking.parm("index"), last), first)
    return (yield from cooking.input(0, _tidy(first + (index - first) // max(step, 1) * max(step, 1))))


@sop(
    "trail",
    inputs=1,
    parms={
        "result": Menu("preserve mesh poly velocity"),
        "length": Int(2, 1),
        "inc": Float(1.0),
        "evalframe": Toggle(),
        "surftype": Menu(SURFACES, "quads"),
        "close": Toggle(True),
        "velscale": Float(1.0),
        **DIFFERENCES,
    },
    ignored="cache clear",
    order="unconfirmed",
)
def trail(cooking: Cooking) -> Pull[Cooked]:
    """Its input at this frame and then at earlier ones, perhaps joined up; or with velocities from its neighbours.

    A mesh is made of polygons, with a row for each frame.
    """
    result, step, frames = cooking.parm("result"), cooking.parm("inc"), cooking.engine.graph.frames
    if result == "velocity":
        moments = neighbouring_frames(cooking)
    elif (length := cooking.parm("length")) > MOST_TRAIL:
        raise Error(f"parm length: {length:,} frames are more than the limit of {MOST_TRAIL:,}")
    else:
        moments = [_tidy(cooking.frame - each * step) for each in range(length)]
    if cooking.parm("evalframe"):
        moments = [float(min(max(moment, frames.start), frames.end)) for moment in moments]
    parts = yield from cooking.window(moments)
    if result == "velocity":
        return traced(cooking, with_velocities, parts, rate=frames.fps / step if step else 0.0)
    if result == "preserve":
        return gathered(cooking, parts)
    whole = gathered(cooking, [traced(cooking, numbered, [part]) for part in parts])
    return traced(cooking, connected, [whole])


def neighbouring_frames(cooking: Cooking) -> list[float]:
    """This one, and those before and after it that the node's differences need."""
    method = cooking.parm("velapproximation")
    steps = [0, int(not method.startswith("Forward")), -int(not method.startswith("Backward"))]
    return [_tidy(cooking.frame - each * cooking.parm("inc")) for each in steps]


def _matched(parms: Parms) -> str:
    return str(parms.attributetomatch) if parms.matchbyattribute else ""


def with_velocities(parms: Parms, *frames: Geometry) -> Geometry:
    return moving(parms, parms.rate * parms.velscale, *frames)


def moving(parms: Parms, rate: Scalar, now: Geometry, before: Geometry, after: Geometry) -> Geometry:
    acceleration = parms.accelattribute if parms.computeaccel else ""
    is_central = parms.velapproximation.startswith("Central")
    return motion.differenced(now, before, after, _matched(parms), rate, is_central, acceleration, parms.computeangular)


def numbered(parms: Parms, geometry: Geometry) -> Geometry:
    return motion.numbered(geometry)


def connected(parms: Parms, geometry: Geometry) -> Geometry:
    if parms.result == "mesh":
        return motion.as_mesh(geometry, parms.surftype, parms.close)
    return motion.as_trails(geometry, _matched(parms), parms.close)


_BLENDING = {
    "attribs": Text("*"),
    "ptidattr": Text("id"),
    "primidattr": Text("name"),
    "voxelblend": Fixed("none"),
    "doslerp": Toggle(True),
    "usevforpinterp": Toggle(),
}
_INTERPOLATING = _BLENDING | {
    "interp": Menu("linear cubic subdivision", without="cubic subdivision"),
    "timestep": Float({"expr": "1 / $FPS"}),
    "unmatchedpts": Menu("freeze delete group", without="delete group"),
}


@sop(
    "timeblend timeblend::2.0",
    inputs=1,
    parms={
        "holdfirst": Toggle(True),
        "firstframe": Int(1),
        "holdlast": Toggle(),
        "lastframe": Int(240),
        **_BLENDING,
    },
    may_skip_frames=True,
)
def timeblend(cooking: Cooking) -> Pull[Cooked]:
    """Between frames, its input at the earlier one, with floats blended towards those of the later."""
    return (yield from _between_frames(cooking, held(cooking, cooking.frame), 1 / cooking.engine.graph.frames.fps))


def held(cooking: Cooking, frame: float) -> float:
    """Within the frames that the parms `holdfirst` and `holdlast` set."""
    frame = max(frame, cooking.parm("firstframe")) if cooking.parm("holdfirst") else frame
    return min(frame, cooking.parm("lastframe")) if cooking.parm("holdlast") else frame


def _between_frames(cooking: Cooking, frame: float, seconds: float) -> Pull[Cooked]:
    parts = yield from cooking.window([float(math.floor(frame)), float(math.ceil(frame))])
    if frame % 1 == 0:
        return parts[0]
    return traced(cooking, _blended, parts, amount=frame % 1, seconds=seconds)


def _blended(parms: Parms, early: Geometry, late: Geometry) -> Geometry:
    names = {Owner.POINT: parms.ptidattr, Owner.PRIMITIVE: parms.primidattr}
    seconds = parms.seconds if parms.usevforpinterp else None
    return motion.blended(early, late, parms.amount, parms.attribs, names, parms.doslerp, seconds)


@sop(
    "retime",
    inputs=1,
    parms={
        "evalmode": Menu("frame time speed shift fit", "speed"),
        "frame": Float({"expr": "$FF"}),
        "time": Float({"expr": "$T"}),
        **dict.fromkeys(("startframe", "speed", "shiftframe"), Float(1.0)),
        **dict.fromkeys(("outputrange", "inputrange"), Vector(_PLAYED)),
        **dict.fromkeys(("opreb", "opostb", "ipreb", "ipostb"), Menu("hold extend cycle zigzag")),
        "interpolate": Toggle(True),
        **_INTERPOLATING,
        **dict.fromkeys(("scalevel", "addframeattribs"), Fixed(False)),
    },
    ignored="substep _ unmatchedgroup vel advdt interpvel *frameattrib",
    may_skip_frames=True,
)
def retime(cooking: Cooking) -> Pull[Cooked]:
    """Its input at another time, or played at another speed, and blended between frames as Time Blend does."""
    for refusable in ("scalevel", "addframeattribs"):
        cooking.parm(refusable)
    mode, (first, last) = cooking.parm("evalmode"), cooking.parm("inputrange")
    if mode in ("frame", "time"):
        frame = cooking.parm("frame") if mode == "frame" else cooking.parm("time") * cooking.clock.fps + 1
    elif mode == "shift":
        frame = first + cooking.frame - cooking.parm("shiftframe")
    elif mode == "fit":
        start, end = cooking.parm("outputrange")
        frame = first + (last - first) * (cooking.frame - start) / ((end - start) or 1)
    else:
        frame = cooking.parm("startframe") + _played(cooking)
    frame = _tidy(_in_range(frame, first, last, cooking.parm("ipreb"), cooking.parm("ipostb")))
    if not cooking.parm("interpolate"):
        return (yield from cooking.input(0, frame))
    for refusable in ("interp", "unmatchedpts"):
        cooking.parm(refusable)
    return (yield from _between_frames(cooking, frame, cooking.parm("timestep")))


def _in_range(frame: float, first: float, last: float, before: str, after: str) -> float:
    how, length = before if frame < first else after if frame > last else "extend", last - first
    if how == "extend":
        return frame
    if how == "hold" or length <= 0:
        return min(max(frame, first), last)
    return first + (
        (frame - first) % length if how == "cycle" else length - abs((frame - first) % (2 * length) - length)
    )


def _played(cooking: Cooking) -> float:
    """The frames of the input since the output's range began: the speed, summed by the trapezium rule."""
    first, last = cooking.parm("outputrange")
    frame = _in_range(cooking.frame, first, last, cooking.parm("opreb"), cooking.parm("opostb"))
    inside, speed = min(max(frame, first), last), cooking.parm("speed")
    probe = Cooking(cooking.engine, cooking.node, cooking.context)
    probe.parm("speed")
    if not probe.mask & TIME:
        return float((frame - first) * speed)
    if (steps := math.ceil(inside - first)) > MOST_SPEEDS:
        raise Error(f"parm speed: it varies over {steps:,} frames, and the limit is {MOST_SPEEDS:,}")
    moments = [*(first + step for step in range(steps)), inside]
    speeds = [Cooking(cooking.engine, cooking.node, cooking.context.at(each)).parm("speed") for each in moments]
    return float(np.diff(moments) @ np.add(speeds[1:], speeds[:-1]) / 2 + (frame - inside) * speeds[-1])


@sop(
    "timewarp",
    inputs=1,
    parms={
        **dict.fromkeys(("inrange", "outrange"), Vector(_PLAYED)),
        **dict.fromkeys(("preextend", "postextend"), Menu("hold extend cycle")),
    },
    may_skip_frames=True,
)
def timewarp(cooking: Cooking) -> Pull[Cooked]:
    """Plays one range of its input's frames over another."""
    (first, last), (start, end) = cooking.parm("inrange"), cooking.parm("outrange")
    frame = _in_range(cooking.frame, start, end, cooking.parm("preextend"), cooking.parm("postextend"))
    return (yield from cooking.input(0, _tidy(first + (last - first) * (frame - start) / ((end - start) or 1))))


@sop(
    "sblend::2.0",
    inputs=(1, None),
    parms={"blend": Float(0.0, 0.0), **_INTERPOLATING},
    ignored="unmatchedgroup adt velocity",
    may_skip_frames=True,
)
def sblend(cooking: Cooking) -> Pull[Cooked]:
    """Sequence Blend: the input of a number, or between two a blend of them, as Time Blend makes."""
    place = min(cooking.parm("blend"), len(cooking.node.inputs) - 1)
    early = yield from cooking.input(math.floor(place))
    if place % 1 == 0:
        return early
    for refusable in ("interp", "unmatchedpts"):
        cooking.parm(refusable)
    late = yield from cooking.input(math.ceil(place))
    return traced(cooking, _blended, [early, late], amount=place % 1, seconds=cooking.parm("timestep"))
