"""SOPs that fill volumes with points, and that sample them at points."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import assign, with_group
from vopgen.algorithms.conversion import as_polygons
from vopgen.algorithms.distance_fields import Surface, level_set
from vopgen.algorithms.grids import grid_of, world_box
from vopgen.algorithms.lattice_places import lattice_places
from vopgen.algorithms.sampling import Dice
from vopgen.algorithms.selection import select
from vopgen.algorithms.sparse_values import cubic_voxels, is_level_set
from vopgen.algorithms.volumes import by_names, picked, samples
from vopgen.errors import Error
from vopgen.geometry import Attribute, Role
from vopgen.ir import Value
from vopgen.library.arithmetic import efit, frac, lerp
from vopgen.program import Geometry, each, filled, greatest, require
from vopgen.sops.volume_probes import GREYS
from vopgen.tracing import ANY_TYPE, Fixed, Float, Group, Int, Menu, Name, Parms, Ramp, Toggle, Vector, optional, sop
from vopgen.types import FLOATING_BY_SHAPE, Owner, Type


def _filling(parms: Parms, geometry: Geometry) -> tuple[Callable[[Value], Value], Callable[[], tuple[Value, Value]]]:
    """Inside a kernel, whether a position is to be filled, and the box in which to try."""
    source, volume = parms.source, next(iter(geometry.volumes.values()), None)
    if source == "geometry" or (source == "auto" and not (volume and geometry.is_only_volumes)):
        like, mesh = cubic_voxels(parms.particlesep, list(parms.offset)), as_polygons(geometry)
        deepest = -parms.miniso if parms.miniso is not None else 0.0
        bands = (greatest(each, 0.0) + parms.particlesep * 2 for each in (parms.iso, greatest(-parms.iso, deepest)))
        field, source = level_set(Surface(mesh), like, *bands), "sdf"
    elif volume is None or volume.kind.type.shape:
        raise Error("its input has no volume of floats")
    else:
        is_distance = is_level_set(volume.kind) or volume.kind.border == "sdf"
        field, source = volume, source if source != "auto" else "sdf" if is_distance else "fog"

    def is_inside(position: Value) -> Value:
        value = grid_of(field).sample(position)
        if source == "fog":
            return value >= 0.5
        is_deep = value < parms.miniso if parms.miniso is not None else ir.lift(False)
        return ir.lift((value <= parms.iso + parms.particlesep * 1e-3) & ~is_deep)

    return is_inside, lambda: world_box(field)


@sop(
    "pointsfromvolume",
    inputs=1,
    parms={
        "source": Menu("auto geometry fog sdf"),
        "invert": Toggle(),
        "inittype": Menu("grid tetrahedral"),
        "particlesep": Float(0.1),
        "iso": Float(),
        **optional("dominiso", "miniso", Float()),
        "jitterseed": Float(),
        "jitterscale": Float(),
        "offset": Vector(),
        **optional("addscale", "radiusscale", Float(2.0)),
        **optional("newg", "outputgroup", Name("group1")),
        **dict.fromkeys(("dodither", "doscatter", "dooversampling"), Fixed(False)),
    },
    ignored="pointmethod converttofog dithernormal ditherangle scatter relax* oversampling*",
    order="unconfirmed",
    keeps="",
    examples=[{"particlesep": 0.4, "jitterscale": 0.5, "addscale": 1, "newg": 1, "dominiso": 1, "miniso": -0.2}],
    takes=ANY_TYPE,
)
def pointsfromvolume(parms: Parms, geometry: Geometry) -> Geometry:
    """The points of a lattice that lie in or on a surface, or where fog is at least 0.5. The jitter is our own."""
    spacing, is_packed = parms.particlesep, parms.inittype == "tetrahedral"
    require(spacing > 0, "the separation must be over 0")
    is_inside, box = _filling(parms, geometry)
    kept, place = lattice_places(
        lambda at: is_inside(at) ^ parms.invert, box, spacing, parms.offset, is_packed=is_packed
    )
    dice = Dice(parms.jitterseed)

    def jittered(at: Value) -> Value:
        noise = ir.vector(*(dice.unit(axis, kept[at]) for axis in range(3))) - 0.5
        return place(kept[at]) + noise * ir.lift(parms.jitterscale * spacing)

    made = Geometry.of(each(kept.count, jittered))
    if parms.radiusscale is not None:
        made = assign(made, Owner.POINT, "pscale", filled(kept.count, parms.radiusscale * spacing))
    return with_group(made, Owner.POINT, parms.outputgroup, filled(kept.count, 1)) if parms.outputgroup else made


@sop(
    "attribfromvolume",
    inputs=2,
    parms={
        "group": Group(),
        "field": Group(),
        "name": Name("Cd"),
        "type": Menu("float int vector"),
        "size": Int(3, 1, 4),
        "default": Vector((0.0,) * 4),
        "rangein": Vector((0.0, 1.0)),
        "rangeout": Vector((0.0, 1.0)),
        **optional("monoenable", "monoramp", Ramp()),
        **optional("vectorenable", "vectorramp", GREYS),
        **dict.fromkeys(("monorampmode", "vectorrampmode"), Menu("clamp periodic")),
    },
    ignored="switcher createvarmap varname *preset",
    examples=[
        {"name": "found", "group": "0-2", "rangein": [0.2, 0.4], "monoenable": 1},
        {"vectorenable": 1, "rangein": [0.2, 0.4]},
    ],
    takes=ANY_TYPE,
)
def attribfromvolume(parms: Parms, geometry: Geometry, other: Geometry) -> Geometry:
    """Samples volumes into a point attribute, through ramps. If there are too few, they are used again in turn."""
    volumes, name = list(picked(other, by_names(other, parms.field)).values()), parms.name
    if not volumes:
        parms.warn("it finds no volume")
        return geometry
    if not (attribute := geometry.attributes.get((Owner.POINT, name))):
        size = 3 if parms.type == "vector" else 1 if parms.type == "int" else parms.known("size")
        type = Type.INT if parms.type == "int" else FLOATING_BY_SHAPE[(size,) if size > 1 else ()]
        attribute = Attribute.named(name, type)._replace(
            default=tuple(map(int if type is Type.INT else float, parms.known("default")[:size]))
        )
        attribute = attribute._replace(role=Role.VECTOR) if parms.type == "vector" else attribute
    if attribute.is_array or attribute.type.is_interned or attribute.type.is_matrix:
        raise Error(f"the attribute {name!r} must be a number or a vector")

    def through(kind: str, share: Value) -> Value:
        return parms[f"{kind}ramp"].at(frac(share) if parms[f"{kind}rampmode"] == "periodic" else share)  # type: ignore[no-any-return]

    def value(at: Value) -> Value:
        given, parts = samples(volumes, geometry.positions[at]), []
        for part in range(attribute.type.size):
            share = efit(given[part % len(given)], parms.rangein.x, parms.rangein.y, 0.0, 1.0)
            share = through("mono", share) if parms.monoenable else share
            share = ir.spread(through("vector", share), Type.VECTOR)[part % 3] if parms.vectorenable else share
            parts.append(lerp(parms.rangeout.x, parms.rangeout.y, share))
        return ir.to_int(parts[0]) if attribute.type is Type.INT else ir.vector(*parts)

    return assign(geometry, Owner.POINT, name, value, select(geometry, parms.group, Owner.POINT), attribute)
