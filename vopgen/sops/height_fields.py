"""Terrain. Its layers are dense volumes one voxel deep, and a height runs along their third axis."""

import operator
from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.conversion import replaced
from vopgen.algorithms.grids import grid_of, value_at_voxel
from vopgen.algorithms.primitives import SURFACES, lattice, split
from vopgen.algorithms.soups import as_soups
from vopgen.algorithms.volumes import dense, in_place_of, with_volumes
from vopgen.errors import Error, unknown
from vopgen.formats.names import identifiers
from vopgen.geometry.primitives import POLYGONS
from vopgen.geometry.volumes import unnumbered
from vopgen.ir import Value
from vopgen.library.arithmetic import divide, lerp, normalize
from vopgen.program import Geometry, Volume, counted, each, filled, floor, greatest, least, require, scalar
from vopgen.program.volume import Placement
from vopgen.sops.noise_parms import fractal_parms, graded_noise, older_warps
from vopgen.sops.volumes import new_volumes
from vopgen.tracing import ANY_TYPE, Fixed, Float, Int, Menu, Name, Parms, Toggle, Vector, optional, sop
from vopgen.types import Owner, Type

_COMBINATIONS: dict[str, Callable[[Value, Value], Value]] = {
    "replace": lambda old, new: new,
    "add": operator.add,
    "subtract": operator.sub,
    "diff": lambda old, new: ir.absolute(old - new),
    "multiply": operator.mul,
    "max": ir.maximum,
    "min": ir.minimum,
}


def _layers(geometry: Geometry, parms: Parms, parm: str) -> dict[str, Volume]:
    """Those that a parm names. Tiles of terrain have one each."""
    floats = {key: own for key, own in geometry.volumes.items() if own.kind.type is Type.FLOAT and not own.region}
    named = {key: own for key, own in floats.items() if unnumbered(key) == parms[parm]}
    if not named and (geometry.volumes or parm == "masklayer"):
        raise Error(f"parm {parm}: {unknown('layer', parms[parm], dict.fromkeys(map(unnumbered, floats)))}")
    return named


@sop(
    "heightfield",
    parms={
        "orient": Menu("xy yz zx", "zx"),
        "sampling": Menu("center corner"),
        "initialheight": Float(),
        "initialmask": Float(),
        "divisionmode": Menu("maxaxis size", "size"),
        "gridspacing": Float(2.0),
        "gridsamples": Int(512, 2),
        "scale": Float(1.0),
        "size": Vector((1000.0, 1000.0)),
        "t": Vector(),
    },
    order="unconfirmed",
    examples=[{"size": [8, 6]}, {"size": [8, 6], "divisionmode": "maxaxis", "gridsamples": 5}],
)
def heightfield(parms: Parms) -> Geometry:
    """The layers `height` and `mask`. In the plane `zx`, a voxel's `ix` runs along Z and its `iy` along X."""
    extra, sizes = int(parms.sampling == "corner"), [each * parms.scale for each in parms.size]
    spacing = parms.gridspacing if parms.divisionmode == "size" else greatest(*sizes) / (parms.gridsamples - extra)
    message = "a size of ({:g}, {:g}) with a spacing of {:g} makes no height field"
    require((spacing > 0) & (least(*sizes) > 0), message, *sizes, spacing)
    counts = [greatest(floor(size / spacing + 0.5), 1) + extra for size in sizes][:: -1 if parms.orient == "zx" else 1]
    axes = ["xyz".index(letter) for letter in parms.orient]
    sides = dict(zip([*axes, 3 - sum(axes)], [count * spacing for count in (*counts, 1)], strict=True))
    edges = [[side if axis == other else 0.0 for other in range(3)] for axis, side in sides.items()]
    placement = Placement.of(edges, [parms.t[axis] - sides[axis] / 2 for axis in range(3)], [*counts, 1])
    layer = dense(placement, border="streak", is_aligned=parms.orient == "xy")
    return new_volumes(
        parms,
        [(name, layer.with_voxels(filled(layer.voxels.count, parms[f"initial{name}"]))) for name in ("height", "mask")],
    )


@sop(
    "heightfield_noise",
    inputs=(1, 2),
    parms={
        "layer": Name("height"),
        "masklayer": Name("mask"),
        "combine": Menu([*_COMBINATIONS, "blend"], "add"),
        "blend": Float(0.5),
        "centernoise": Toggle(True),
        "amp": Float(500.0),
        **fractal_parms("hmfT", 8.0, 1.841, basis="sparse"),
        **older_warps(0.1405),
        "elementsize": Float(500.0),
        "accuml": Toggle(True),
        **optional("dogwarp", "gflow", Float()),
        "fold": Toggle(),
        "complement": Toggle(),
        **optional("dogain", "gain", Float(0.5, 0.0, 1.0)),
        **optional("dobias", "bias", Float(0.5, 0.0, 1.0)),
        "clipmin": Float(),
        "clipmax": Float(1.0),
    },
    ignored="period noise output Clipping distortion latticewarp",
    examples=[
        {"elementsize": 1, "oct": 2, "basis": "flow", "combine": "blend", "clipmax": 0.55}
        | {"dogain": 1, "gain": 0.3, "dobias": 1, "bias": 0.4, "dolwarp": 1, "dogwarp": 1, "gflow": 0.2}
    ],
    takes=ANY_TYPE,
)
def heightfield_noise(parms: Parms, geometry: Geometry, masks: Geometry | None) -> Geometry:
    """Adds noise to a layer, as far as a mask in the second input lets it. It has another pattern than Houdini's."""
    mask = masks and next(iter(_layers(masks, parms, "masklayer").values()))

    def noise(position: Value) -> Value:
        place = divide(position + parms.offset, parms.elementsize * parms.elementscale)
        value = graded_noise(parms, place, None)
        return (value - 0.5 if parms.centernoise else value) * parms.amp  # type: ignore[no-any-return]

    def changed(layer: Volume) -> Volume:
        def voxel(at: Value) -> Value:
            grid = grid_of(layer)
            old, new = layer.voxels[at], noise(grid.to_world(grid.place(at)))
            new = lerp(old, new, parms.blend) if parms.combine == "blend" else _COMBINATIONS[parms.combine](old, new)
            return lerp(old, new, value_at_voxel(mask, layer, at)) if mask else new

        return layer.with_voxels(each(layer.voxels.count, voxel))

    return with_volumes(geometry, {key: changed(layer) for key, layer in _layers(geometry, parms, "layer").items()})


@sop(
    "convertheightfield",
    inputs=1,
    parms={
        "layer": Name("height"),
        "conversion": Menu("poly polysoup vdb", without="vdb"),
        "surftype": Menu(SURFACES, "quads"),
        "lod": Float(1.0),
        "bakecd": Fixed(False),
        "doextrude": Fixed(False),
    },
    ignored="depth basenormal flat",
    order="unconfirmed",
    keeps="detail",
    takes=ANY_TYPE,
)
def convertheightfield(parms: Parms, geometry: Geometry) -> Geometry:
    """A surface with a point over each voxel. The layers that share the height's voxels become point attributes."""
    heights = _layers(geometry, parms, "layer")
    layouts = [height.layout for height in heights.values()]
    layers = {key: own for key, own in geometry.volumes.items() if own.layout in layouts}
    surfaces = [_surface(parms, height, layers) for height in heights.values()]
    return in_place_of(geometry, layers, surfaces) if surfaces else geometry


def _surface(parms: Parms, height: Volume, layers: dict[str, Volume]) -> Geometry:
    *counts, depth = height.placement.resolution
    require(depth.equals(1), "parm layer: a height field is one voxel deep, and this volume is {} deep", depth)
    require(parms.lod > 0, "parm lod: must be above 0")
    rows, columns = (counted(greatest(floor(count * parms.lod + 0.5), 2), "points") for count in counts)
    own = {unnumbered(key): layer for key, layer in layers.items() if layer.layout == height.layout and unnumbered(key)}

    def point(at: Value) -> list[Value]:
        steps = zip(split(at, columns), counts, (rows, columns), strict=True)
        x, y = (ir.to_float(step) * (ir.to_float(old - 1) / ir.to_float(new - 1)) for step, old, new in steps)
        grid, place = grid_of(height), ir.vector(x, y, ir.lift(0.0))
        position = grid.to_world(place) + normalize(grid.edge(2)) * grid.blended(place)
        return [position, *(grid_of(layer).blended(place) for layer in own.values())]

    positions, *values = each(counted(scalar(rows) * columns, "points"), point)
    made = Geometry.of(positions, lattice(rows, columns, parms.surftype))
    names = identifiers(own, taken=["P"])
    for name, column in zip(own, values, strict=True):
        made = made.with_column(Owner.POINT, names[name], column)
    if parms.conversion == "poly":
        return made
    return replaced(made, POLYGONS, lambda part: as_soups(part, []), made.topology.closed, shares_points=True)
