"""Curves that were drawn in Houdini's viewport, as their nodes' parms store them."""

import base64

import numpy as np

from vopgen import formats
from vopgen.cook.engine import Cooking, Pull
from vopgen.data import Array, GeometryData, Topology, Values
from vopgen.errors import Error, located
from vopgen.geometry import group_name
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import sop
from vopgen.tracing.parms import Count, Fixed, Float, Int, Name, Text, Toggle, Vector
from vopgen.types import Owner

_STORED = "geometry:"
_OUTPUTS = ("cornerpts", "smoothpts", "autopts", "xaxis", "yaxis", "zaxis", "orient")
SAMPLE = np.dtype(
    [
        *((f"stroke_{name}", "<f4", 3) for name in ("orig", "dir")),
        *((f"stroke_{name}", "<f4") for name in ("pressure", "time", "tilt", "angle", "roll")),
        ("P", "<f4", 3),
        ("stroke_prim", "<i4"),
        ("stroke_uv", "<f4", 3),
        ("stroke_hit", "<i4"),
    ]
)
_OF_STROKES = {
    "radius": Float(0.1),
    "color": Vector((1.0, 1.0, 1.0)),
    "tool": Int(0),
    "opacity": Float(1.0),
    "projtype": Int(0),
    "projcenter": Vector(),
    "projdir": Vector(),
}


def _stored(cooking: Cooking, *names: str) -> GeometryData | None:
    for name in names:
        if (text := cooking.parm(name)).startswith(_STORED):
            with located(f"parm {name}"):
                try:
                    return formats.read_bytes(base64.b64decode(text.removeprefix(_STORED)), "stored.bgeo")
                except ValueError:
                    raise Error("the stored geometry is damaged") from None
    return None


@sop(
    "curve::2.0",
    inputs=(0, 1),
    parms={
        **dict.fromkeys(("stashgeo", "savedstashgeo", "activepoints", "name"), Text()),
        **dict.fromkeys(("addpts", "roundcornerpts"), Fixed("")),
        **dict.fromkeys(("translate", "rotate"), Fixed((0.0, 0.0, 0.0), lambda parms: parms.activepoints)),
        "scale": Fixed((1.0, 1.0, 1.0), lambda parms: parms.activepoints),
        "outputname": Toggle(),
        "nameattrib": Name("name"),
        **{f"output{name}": Fixed(False) for name in _OUTPUTS},
    },
    ignored="*",
    order="confirmed",
)
def curve(cooking: Cooking) -> Pull[Cooked]:
    """The curves that the node has stored. Its other parms are the state of the drawing tool."""
    yield from ()
    if any(cooking.node.inputs):
        raise Error("a Curve SOP that edits its input is not supported")
    if not (data := _stored(cooking, "savedstashgeo", "stashgeo")):
        return cooking.engine.empty
    made = Cooked.load(data, cooking.engine.runtime)
    made = made.without([key for key in made.schema.attributes if (group_name(key) or key[1]).startswith("__")])
    if not cooking.parm("outputname"):
        return made
    names = np.full(data.count(Owner.PRIMITIVE), cooking.parm("name"), object)
    return made.with_columns({(Owner.PRIMITIVE, cooking.parm("nameattrib")): names})


@sop(
    "drawcurve",
    inputs=(0, 1),
    parms={
        **dict.fromkeys(("createwidthattrib", "createcolorattrib", "createstrokeattribs", "trimcurves"), Toggle(True)),
        "reprojection": Fixed("none", lambda parms: parms.stroke_projtype == "geometry"),
        "stroke_projtype": Text("xy"),
        **dict.fromkeys(("strokegeo", "stashfile"), Fixed("")),
        "stroke_numstrokes": Count(),
        "stroke#_enable": Toggle(True),
        "stroke#_data": Text(),
        **{f"stroke#_{name}": parm for name, parm in _OF_STROKES.items()},
    },
    ignored="stroke_* stroke*_meta* showguide *strokes snapshot *stash*file",
    order="confirmed",
)
def drawcurve(cooking: Cooking) -> Pull[Cooked]:
    """A polyline for each stroke, where it was drawn. Trimming breaks it where it missed the geometry."""
    yield from ()
    runs, numbers = list[Array](), list[int]()
    for number in (each for each in cooking.parm("stroke_numstrokes") if cooking.parm(f"stroke{each}_enable")):
        with located(f"parm stroke{number}_data"):
            samples = _samples(cooking.parm(f"stroke{number}_data"))
        are_kept = (samples["stroke_hit"] != 0) | (not cooking.parm("trimcurves"))
        bounds = np.flatnonzero(np.diff(are_kept, prepend=False, append=False)).reshape(-1, 2)
        runs, numbers = [*runs, *(samples[first:end] for first, end in bounds)], [*numbers, *[number] * len(bounds)]
    samples, has_all = np.concatenate([np.zeros(0, SAMPLE), *runs]), cooking.parm("createstrokeattribs")
    points: dict[str, Values] = {name: samples[name].copy() for name in SAMPLE.names or () if has_all or name == "P"}
    names = {name: f"stroke_{name}" if has_all else "" for name in _OF_STROKES}
    names |= {"radius": "width" * cooking.parm("createwidthattrib"), "color": "Cd" * cooking.parm("createcolorattrib")}
    primitives: dict[str, Values] = {}
    for parm, name in (each for each in names.items() if each[1]):
        values = [_OF_STROKES[parm].default, *(cooking.parm(f"stroke{number}_{parm}") for number in numbers)]
        primitives[name] = np.array(values, np.int32 if isinstance(_OF_STROKES[parm], Int) else np.float32)[1:]
    offsets = np.cumsum([0, *map(len, runs)], dtype=np.int32)
    topology = Topology(offsets, np.arange(len(samples), dtype=np.int32), np.zeros(len(runs), bool))
    return Cooked.load(
        GeometryData({Owner.POINT: points, Owner.PRIMITIVE: primitives}, topology), cooking.engine.runtime
    )


def _samples(text: str) -> Array:
    """The text is hexadecimal with the low digit first: a version, a count, and then the samples."""
    try:
        data = bytes.fromhex(text.strip()[::-1])[::-1]
        if data and int.from_bytes(data[:4], "little") != 2:
            raise Error("only strokes of version 2 are supported")
        return np.frombuffer(data[8:], SAMPLE)
    except ValueError:
        raise Error("the stroke is damaged") from None
