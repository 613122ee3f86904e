"""Volume Rasterize Attributes."""

from vopgen import ir
from vopgen.algorithms.derive import derive
from vopgen.algorithms.primitives import split
from vopgen.algorithms.regions import bits, tight
from vopgen.algorithms.removal import only_points
from vopgen.algorithms.runs import where
from vopgen.algorithms.selection import flags_of
from vopgen.algorithms.sparse_values import cubic_voxels, on_region, sparse
from vopgen.algorithms.splats import Splats
from vopgen.data import GridClass
from vopgen.ir import Value
from vopgen.ir.slots import Clock
from vopgen.library.arithmetic import clamp, divide, dot
from vopgen.library.sparse_volumes import LEAF
from vopgen.patterns import matches
from vopgen.program import Column, Geometry, Volume, counted, each, now, scalar
from vopgen.program.volume import Region
from vopgen.sops.volumes import new_volumes
from vopgen.tracing import ANY_TYPE, Count, Fixed, Float, Group, Int, Menu, Parms, Text, Toggle, sop
from vopgen.types import Owner, Type

_SUPPORT = (315 / 48) ** (1 / 3)  # in radii: the bell (1 - x * x) ** 3 then holds as much as the ball


@sop(
    "volumerasterizeattributes",
    inputs=1,
    parms={
        "points": Group(),
        "attributes": Text(),
        "voxelsize": Float(0.1),
        "filter": Menu("gauss box"),
        "densityattrib": Text("density"),
        "densityscale": Float(1.0),
        "particlescale": Float(1.0),
        "minfilter": Float(0.75, 0),
        "velocityblur": Toggle(),
        "shutter": Float(0.5),
        "shutteroffset": Float(1.0),
        "blursamples": Int(4, 1),
        "filterbysrcattrib": Fixed(False),
        "normalize": Toggle(),
        "attribrules": Count(0),
        "attribute#": Text(),
        "rule#": Menu("wavg cavg accumulated stochastic", without="stochastic"),
    },
    ignored="srcattrib fogvolumes",
    order="confirmed",
    keeps="",
    examples=[
        {
            "attributes": "heat v",
            "voxelsize": 0.5,
            "particlescale": 0.4,
            "attribrules": 1,
            "attribute1": "heat",
            "rule1": "cavg",
        }
    ],
    takes=ANY_TYPE,
)
def volumerasterizeattributes(parms: Parms, given: Geometry) -> Geometry:
    """A VDB for each point attribute of floats or vectors that fits a pattern.

    The filters are our own. Each is 1 at a particle's centre and holds as much as its ball or its cube. One that
    `minfilter` widens is fainter by as much.
    """
    like, is_box = cubic_voxels(parms.voxelsize), parms.filter == "box"
    chosen = where(flags_of(given, parms.points, Owner.POINT))
    is_blurred = given.type_of(Owner.POINT, "v") is Type.VECTOR and parms.velocityblur
    copies = parms.blursamples if is_blurred else scalar(1)
    sources = each(counted(chosen.count * copies, "samples"), lambda at: chosen[at / copies])
    geometry = derive(only_points(given), points=sources)
    if is_blurred:
        span, velocities = parms.shutter / now(Clock.FPS), geometry.columns[Owner.POINT, "v"]

        def along_path(at: Value) -> Value:
            share = (ir.to_float(split(at, copies)[1]) + 0.5) / ir.to_float(copies) + (parms.shutteroffset - 1.0) * 0.5
            return geometry.positions[at] + velocities[at] * ir.lift(share * span)

        geometry = geometry.with_positions(each(sources.count, along_path))
    held = {name: geometry.type_of(Owner.POINT, name) for name in geometry.names(Owner.POINT)}
    floats = {name: geometry.columns[Owner.POINT, name] for name, type in held.items() if type is Type.FLOAT}
    covering = parms.densityattrib.strip()

    def particle(at: Value) -> list[Value]:
        own = (floats["pscale"][at] if "pscale" in floats else 1.0) * parms.particlescale / parms.voxelsize
        radius = ir.maximum(own, parms.minfilter)
        share, cover = divide(ir.maximum(own, 0.0), radius), floats[covering][at] if covering in floats else 1.0
        reach = radius + 0.5 if is_box else radius * _SUPPORT
        return [reach, share * share * share * cover * parms.densityscale / ir.to_float(copies)]

    reaches, covers = each(geometry.count(), particle)
    splats = Splats.of(geometry.positions, like, reaches.__getitem__)

    def weight(at: Value, way: Value) -> Value:
        if is_box:
            x, y, z = ir.components(
                clamp(reaches[at] - ir.absolute(way), 0.0, ir.minimum(reaches[at] * 2.0 - 1.0, 1.0))
            )
            return x * y * z * covers[at]
        left = ir.maximum(1.0 - dot(way, way) / (reaches[at] * reaches[at]), 0.0)
        return left * left * left * covers[at]

    def summed(values: Column | None) -> Column:
        def add(at: Value, way: Value, so_far: Value) -> list[Value]:
            return [so_far + (values[at] * weight(at, way) if values else weight(at, way))]

        zero = values.type if values else Type.FLOAT
        return each(splats.leaves.count * LEAF, lambda voxel: splats.fold(voxel, [ir.zero(zero)], add)[0])

    coverage = summed(None)
    region = Region(splats.leaves, bits(splats.leaves, lambda at: ir.ne(coverage[at], 0.0)))
    used = tight(region)

    def field(name: str) -> Volume:
        rules = [parms[f"rule{n}"] for n in parms.attribrules if matches(parms[f"attribute{n}"], name)]
        rule = "accumulated" if name == covering else rules[0] if rules else "cavg" if parms.normalize else "wavg"
        sums = coverage if name == covering else summed(geometry.columns[Owner.POINT, name])

        def mean(at: Value) -> Value:
            return divide(
                sums[at], ir.spread(ir.maximum(coverage[at], 1.0) if rule == "cavg" else coverage[at], sums.type)
            )

        voxels = sums if rule == "accumulated" else each(sums.count, mean)
        grid_class: GridClass = "unknown" if voxels.type.shape else "fog volume"
        return on_region(sparse(like.placement, region, voxels, 0.0, grid_class), used)

    names = [
        name for name, type in held.items() if type in (Type.FLOAT, Type.VECTOR) and matches(parms.attributes, name)
    ]
    names += [covering] * bool(covering and covering not in held and covering in parms.attributes.split())
    return new_volumes(parms, [(name, field(name)) for name in names])
