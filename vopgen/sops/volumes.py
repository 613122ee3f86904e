"""SOPs that make volumes."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vopgen import data, ir
from vopgen.algorithms.bounds import box_around
from vopgen.algorithms.contouring import meshed
from vopgen.algorithms.distance_fields import Surface, distances_in
from vopgen.algorithms.resampling import as_sparse
from vopgen.algorithms.volumes import Named, dense, holding, in_box
from vopgen.errors import Error, located
from vopgen.formats.volume_rows import apart, as_primitives
from vopgen.graph.parameters import as_components
from vopgen.ir import Value
from vopgen.program import (
    Geometry,
    Scalar,
    ceil,
    choose,
    each,
    filled,
    floor,
    greatest,
    least,
    read,
    require,
    scalar,
)
from vopgen.program.volume import Placement
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.runtime import Runtime
from vopgen.targets.buffer import MOST_ELEMENTS
from vopgen.tracing import (
    ANY_TYPE,
    AS_POLYGONS,
    Fixed,
    FixedMenu,
    Float,
    Int,
    Ints,
    Late,
    Menu,
    Parms,
    Text,
    Toggle,
    Vector,
    sop,
)
from vopgen.tracing.fragments import Question
from vopgen.tracing.parms import Raw
from vopgen.types import Type

_SAMPLING = {
    "uniformsamples": Menu("nonsquare x y z max size", "max"),
    "samplediv": Int(10, 1),
    "divs": Ints((10, 10, 10), least=1),
    "divsize": Float(0.1),
}


@sop("addvolumes", inputs=1, parms={"volumes": Raw({})}, takes=ANY_TYPE)
def addvolumes(parms: Parms, geometry: Geometry) -> Late:
    """Adds dense volumes by name, before any that the input has. Each has a `resolution`, `min` and `max`."""
    return Late(_with_volumes, (geometry, parms.volumes, are_apart(parms)))


def _with_volumes(runtime: Runtime, geometry: Cooked, given: Any, stay_apart: bool) -> Cooked:
    held = apart(geometry.data())
    held = replace(held, volumes={name: _volume(name, each) for name, each in given.items()} | held.volumes)
    return Cooked.load(held if stay_apart else as_primitives(held), runtime, dict(geometry.schema.attributes))


def _volume(name: str, given: Any) -> data.Volume:
    with located(f"volume {name!r}"):
        x, y, z = (int(count) for count in given["resolution"])
        if x * y * z > MOST_ELEMENTS:
            raise Error(f"{x * y * z:,} voxels are more than the limit of {MOST_ELEMENTS:,}")
        if not all(0 < high - low < math.inf for low, high in zip(given["min"], given["max"], strict=True)):
            raise Error("'max' must be above 'min' on every axis")
        type = Type(given.get("type", "vector" if isinstance(given.get("value"), list) else "float"))
        value = np.array(as_components(given.get("value", 0), type), np.float32).reshape(type.shape)
        return data.Volume(
            np.broadcast_to(value, (z, y, x, *type.shape)),
            data.box_transform(given["min"], given["max"]),
            given.get("border", "constant"),
            as_components(given.get("border_value", 0), Type.FLOAT)[0],
        )


def _divided(
    parms: Parms, size: Sequence[Scalar], centre: Sequence[Scalar], flat: int | None = None, spare: int = 0
) -> Placement:
    """A box in voxels, by the parms of `_SAMPLING`. Some of those on each axis may be to `spare`, beyond the box."""
    sampling = parms.uniformsamples
    if sampling == "nonsquare":
        resolution = [scalar(1) if axis == flat else parms.divs[axis] for axis in range(3)]
        size = [
            own * count / greatest(count - spare, 1) if spare else own
            for own, count in zip(size, resolution, strict=True)
        ]
    else:
        measured = [size[axis] for axis in range(3) if sampling == "xyz"[axis] or (sampling == "max" and axis != flat)]
        voxel = (
            parms.divsize
            if sampling == "size"
            else functools.reduce(greatest, measured) / greatest(parms.samplediv - spare, 1)
        )
        is_sound = (voxel > 0) & (functools.reduce(least, size) >= 0)
        require(is_sound, "a size of ({:g}, {:g}, {:g}) with voxels {:g} wide makes no volume", *size, voxel)
        counts = [ceil(own / voxel - 1e-4) + spare if spare else floor(own / voxel + 0.5) for own in size]
        resolution = [scalar(1) if axis == flat else greatest(counts[axis], 1) for axis in range(3)]
        size = [count * voxel for count in resolution]
    require(functools.reduce(least, size) > 0, "a size of ({:g}, {:g}, {:g}) makes no volume", *size)
    low, high = ([middle + side * own / 2 for middle, own in zip(centre, size, strict=True)] for side in (-1, 1))
    return in_box(low, high, resolution)


def are_apart(parms: Parms) -> bool:
    return bool(parms.ask(Question("volumes")) == "apart")


def new_volumes(parms: Parms, named: Named) -> Geometry:
    """Where volumes are apart, a name is all that finds one, so one with none is `density`."""
    if are_apart(parms):
        return holding([(name or "density", volume) for name, volume in named], are_apart=True)
    return holding(named)


def on_host(corners: Callable[[], tuple[Value, Value]]) -> tuple[Scalar, Scalar]:
    low, high = each(1, lambda _: corners())
    return read(low), read(high)


@sop(
    "volume",
    inputs=(0, 1),
    parms={
        "type": FixedMenu("float int", without="int"),
        "components": Fixed(1),
        "rank": Menu("scalar vector matrix", without="matrix"),
        "name": Text(),
        "initialval": Vector(),
        "dimensionsource": Fixed(0),
        "size": Vector((1.0, 1.0, 1.0)),
        "t": Vector(),
        "taper": Fixed((1.0, 1.0)),
        "twod": Toggle(),
        "voxelplane": Menu("xy yz zx"),
        **_SAMPLING,
        "zscale": Fixed(1.0),
        "volborder": Menu("constant repeat streak sdf mirror", without="mirror"),
        "volborderval": Vector(),
        **dict.fromkeys(("voltol", "quantizetol", "usefp16"), Fixed(0)),
    },
    ignored="camera zmin zmax usecamwindow win? dither volvis* voltypeinfo *alpha dimensionsource?",
    keeps="",
    order="confirmed",
    examples=[{"size": [1, 2, 3]}],
    takes=ANY_TYPE,
)
def volume(parms: Parms, around: Geometry | None) -> Geometry:
    """A dense volume in a box, or round its input. A vector is three primitives."""
    if around:
        low, high = on_host(lambda: box_around(around))
        size, centre = (
            [high[axis] - low[axis] for axis in range(3)],
            [(low[axis] + high[axis]) / 2 for axis in range(3)],
        )
    else:
        size, centre = list(parms.size), list(parms.t)
    placement = _divided(parms, size, centre, ["yz", "zx", "xy"].index(parms.voxelplane) if parms.twod else None)
    type, border = (
        Type.VECTOR if parms.rank == "vector" else Type.FLOAT,
        parms.volborderval if parms.volborder == "constant" else scalar((0, 0, 0)),
    )
    if type is Type.VECTOR:
        is_even = border[0].equals(border[1]) & border[0].equals(border[2])
        require(is_even, "parm volborderval: a border value that differs between components is not supported")
    made = dense(placement, type, parms.volborder).with_background(border[0])
    voxels = filled(made.voxels.count, parms.initialval if type.shape else parms.initialval[0])
    return new_volumes(parms, [(parms.name.strip(), made.with_voxels(voxels))])


@sop(
    "isooffset",
    inputs=(1, 2),
    parms={
        "output": Menu("isosurface fogvolume sdfvolume tetramesh", "fogvolume", without="tetramesh"),
        "mode": Menu(
            "rayintersect metafield minimum pointcloud implicitbox implicitsphere implicitplane volume rebuildvolume",
            without="metafield pointcloud implicitbox implicitsphere implicitplane volume rebuildvolume",
        ),
        "name": Text(),
        "offset": Float(),
        **_SAMPLING,
        "overridebounds": Toggle(),
        "padbounds": Toggle(),
        "min": Vector((-1.0,) * 3),
        "max": Vector((1.0,) * 3),
        "invert": Toggle(),
        "buildpolysoup": Fixed(False),
        "overrideoutput": Fixed(False),
        "filemode": FixedMenu("auto read write none", "none", without="auto read write"),
    },
    ignored="tetratype switcher isodiv tol laserscan fixsigns forcebounds numneighbour sweep* filename",
    order="different",
    keeps="",
    takes=(AS_POLYGONS, ANY_TYPE),
)
def isooffset(parms: Parms, geometry: Geometry, around: Geometry | None) -> Geometry:
    """A surface as dense fog, as distances or as quads. Its box has a voxel to spare on each side, where Houdini's
    margin is not known. What is inside is found as for VDB from Polygons, so hollows stay, as without Laser Scan."""
    if not parms.overridebounds:
        (low, high), margin = on_host(lambda: box_around(geometry)), greatest(parms.offset, 0.0)
    else:
        (low, high), margin = on_host(lambda: box_around(around)) if around else (parms.min, parms.max), scalar(0.0)
    size, centre = ([high[at] - low[at] + margin * 2 for at in range(3)], [(low[at] + high[at]) / 2 for at in range(3)])
    is_point = functools.reduce(greatest, size).equals(0.0)  # as is the box of a frame with no geometry
    size = [choose(is_point, 1.0, each) for each in size]
    placement = _divided(parms, size, centre, spare=2 * (not parms.overridebounds or parms.padbounds))
    made, is_fog = dense(placement), parms.output == "fogvolume"
    step = functools.reduce(greatest, placement.voxel_size)
    band = step + greatest(parms.offset, -parms.offset) * is_fog
    away = distances_in(made, Surface(geometry), band, is_signed=parms.mode != "minimum", goes_beyond=not is_fog)

    def value(at: Value) -> Value:
        distance = (away(at) - parms.offset) * (-1.0 if parms.invert else 1.0)
        share = 0.5 - distance / step
        return ir.select(share > 1e-4, ir.select(share < 0.9999, share, 1.0), 0.0) if is_fog else distance

    made = made.with_voxels(each(made.voxels.count, value))
    made = made if is_fog else made._replace(kind=made.kind._replace(border="sdf"))
    return (
        meshed(as_sparse(made), 0.0)
        if parms.output == "isosurface"
        else new_volumes(parms, [(parms.name.strip(), made)])
    )
