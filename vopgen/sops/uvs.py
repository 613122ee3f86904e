"""SOPs that project and transform texture coordinates, and look pictures up by them."""

from vopgen import ir
from vopgen.algorithms.attributes import assign, found, required
from vopgen.algorithms.primitives import places_of
from vopgen.algorithms.promotion import METHODS, combined, touching
from vopgen.algorithms.selection import class_of, converted, select
from vopgen.algorithms.transforms import moved
from vopgen.algorithms.uvs import projected_uv, share_of_turn, turned_uv, uvs_along, uvs_in_box, without_seams
from vopgen.errors import Error
from vopgen.geometry import Attribute, Role
from vopgen.ir import Value
from vopgen.library import colours, euler, matrices, textures, transforms
from vopgen.library.arithmetic import divide, dot, length
from vopgen.library.conversion import convert
from vopgen.program import Column, Geometry, each, take
from vopgen.sops.transforms import composed
from vopgen.tracing import (
    ANY_TYPE,
    Class,
    Fixed,
    Float,
    Group,
    Menu,
    Name,
    Parm,
    Parms,
    Ramp,
    Text,
    Toggle,
    Vector,
    group_parms,
    sop,
)
from vopgen.types import Owner, Type

_ALONG = ("rowcol", "suniform", "saverage", "sarclen")
_PLACE: dict[str, Parm] = {
    "xOrd": Menu(list(transforms.ORDERS)),
    "rOrd": Menu(list(euler.ORDERS)),
    **dict.fromkeys(("t", "r", "p"), Vector()),
    "s": Vector((1.0,) * 3),
}


def _with_uvs(geometry: Geometry, owner: Owner, name: str, uvs: Column, within: Column | None) -> Geometry:
    return assign(geometry, owner, name, uvs, within, Attribute.named("uv", Type.VECTOR))


@sop(
    "texture",
    inputs=1,
    parms={
        "uvattrib": Name("uv"),
        "group": Group(),
        "type": Menu("texture polar cylin rowcol face modify suniform saverage sarclen persp", without="face persp"),
        "axis": Menu("x y z", "y"),
        "coord": Class("natural point vertex"),
        "s": Vector((1.0,) * 3),
        "offset": Vector(),
        "angle": Float(),
        "fixseams": Toggle(),
    },
    ignored="campath",
    examples=[{"type": "polar"}],
    takes=ANY_TYPE,
)
def texture(parms: Parms, geometry: Geometry) -> Geometry:
    """UV Texture: coordinates from 0 to 1 across the bounding box, round an axis, or along each primitive.

    Which way a projection faces, and where its seam lies, has not been seen in Houdini.
    """
    kind, name, faces = parms.type, parms.uvattrib, select(geometry, parms.group, Owner.PRIMITIVE)
    is_round, mesh = kind in ("polar", "cylin"), geometry.topology
    is_of_vertices = (is_round or kind == "rowcol") and geometry.has_primitives
    held = [each for each in (Owner.POINT, Owner.VERTEX) if geometry.column(each, name)] if kind == "modify" else []
    owner = held[0] if held else parms.coord or (Owner.VERTEX if is_of_vertices else Owner.POINT)
    if kind == "modify":
        uvs = required(geometry, owner, name, [Type.VECTOR], "uvattrib")
    elif kind in _ALONG:
        uvs = uvs_along(geometry, kind, faces)
        uvs = uvs if owner is Owner.VERTEX else combined(uvs, touching(geometry, Owner.VERTEX, owner), "last")
    else:
        uvs = uvs_in_box(geometry, kind, parms.axis, faces)
        uvs = take(uvs, mesh.points) if owner is Owner.VERTEX else uvs
        uvs = without_seams(geometry, uvs) if is_round and owner is Owner.VERTEX and parms.fixseams else uvs

    def placed(at: Value) -> Value:
        uv = uvs[at] + ir.vector(parms.angle / 360.0, 0.0, 0.0) if is_round else turned_uv(uvs[at], parms.angle)
        return uv * parms.s + parms.offset  # type: ignore[no-any-return]

    return _with_uvs(
        geometry, owner, name, each(uvs.count, placed), faces and converted(geometry, faces, Owner.PRIMITIVE, owner)
    )


@sop(
    "uvquickshade",
    inputs=1,
    parms={"group": Group(), "texture_axis": Menu("x y z", "y"), "texture_s": Vector((1.0,) * 3)},
    ignored="texture g0",
    takes=ANY_TYPE,
)
def uvquickshade(parms: Parms, geometry: Geometry) -> Geometry:
    """Projects `uv` onto the vertices, as UV Texture does, if there is none. It assigns no material."""
    if geometry.column(Owner.POINT, "uv") or geometry.column(Owner.VERTEX, "uv"):
        return geometry
    faces, points = select(geometry, parms.group, Owner.PRIMITIVE), geometry.topology.points
    uvs = uvs_in_box(geometry, "texture", parms.texture_axis, faces)
    within = faces and converted(geometry, faces, Owner.PRIMITIVE, Owner.VERTEX)
    return _with_uvs(
        geometry, Owner.VERTEX, "uv", each(points.count, lambda at: uvs[points[at]] * parms.texture_s), within
    )


def _matrix(parms: Parms, size: Value, shear: Value) -> Value:
    return composed(parms, transforms.Parts(parms.t, parms.r, size, shear), parms.p, ir.zero(Type.VECTOR))


@sop(
    "uvproject",
    inputs=1,
    parms={
        "uvattrib": Name("uv"),
        "group": Group(),
        "grouptype": Class("vertices points"),
        "projtype": Menu("texture polar cylin torus wrap", without="wrap"),
        "torrad": Float(0.2),
        **_PLACE,
        **dict.fromkeys(("urange", "vrange"), Vector((0.0, 1.0))),
        "angle": Float(),
        "fixseams": Toggle(True),
    },
    ignored="switcher inittype initbbox fixpolar polerad",
    examples=[{"projtype": "polar", "t": [0.1, 0.2, 0.3], "r": [10, 20, 30], "s": [1, 2, 3]}],
    takes=ANY_TYPE,
)
def uvproject(parms: Parms, geometry: Geometry) -> Geometry:
    """Projects coordinates from a unit square that faces Z, or a sphere, tube or torus round Y, once that is placed.

    Where the seam lies has not been seen in Houdini, and vertices at a pole are not mended.
    """
    owner, kind = parms.grouptype, parms.projtype
    places = places_of(geometry, owner)

    def projected(at: Value) -> Value:
        size = ir.per_component(lambda x: ir.select(ir.eq(x, 0.0), 1.0, x), parms.s)
        place = moved(places[at], Role.POINT, matrices.invert(_matrix(parms, size, ir.zero(Type.VECTOR))))
        if kind == "torus":
            outwards = length(ir.vector(place.x, place.z)) - (0.5 - parms.torrad)
            return ir.vector(share_of_turn(place.x, -place.z), share_of_turn(outwards, place.y), 0.0)
        return projected_uv(kind, place if kind == "texture" else ir.vector(place.x, -place.z, place.y))

    uvs = each(places.count, projected)
    uvs = without_seams(geometry, uvs) if kind != "texture" and owner is Owner.VERTEX and parms.fixseams else uvs

    def ranged(at: Value) -> Value:
        u, v = (
            divide(uvs[at][axis] - span.x, span.y - span.x) for axis, span in enumerate((parms.urange, parms.vrange))
        )
        return turned_uv(ir.vector(u, v, 0.0), parms.angle)

    return _with_uvs(geometry, owner, parms.uvattrib, each(uvs.count, ranged), _chosen(parms, geometry, owner))


def _chosen(parms: Parms, geometry: Geometry, owner: Owner) -> Column | None:
    """Numbers alone are those of primitives, unless the group has a type."""
    own = class_of(geometry, parms.group, Owner.POINT if owner is Owner.POINT else Owner.PRIMITIVE)
    flags = select(geometry, parms.group, own)
    return flags and converted(geometry, flags, own, owner)


@sop(
    "uvtransform uvtransform::2.0",
    inputs=1,
    parms={
        **group_parms(),
        "uvattrib": Name("uv"),
        **_PLACE,
        "shear": Vector(),
        "rad": Fixed(0.0, lambda parms: parms.group),
    },
    ignored="softparmsgrouper type tandeg kernel metric global uvglobal visualizefalloff",
    examples=[{"group": "1-2", "t": [0.1, 0.2, 0.3], "r": [10, 20, 30], "s": [1, 2, 3]}],
    takes=ANY_TYPE,
)
def uvtransform(parms: Parms, geometry: Geometry) -> Geometry:
    """Moves, turns and scales texture coordinates."""
    name = parms.uvattrib
    for owner in (owner for owner in (Owner.VERTEX, Owner.POINT) if geometry.column(owner, name)):
        uvs = required(geometry, owner, name, [Type.VECTOR], "uvattrib")
        placed = each(uvs.count, lambda at: moved(uvs[at], Role.POINT, _matrix(parms, parms.s, parms.shear)), like=uvs)  # noqa: B023
        return assign(geometry, owner, name, placed, _chosen(parms, geometry, owner))
    parms.warn(f"parm uvattrib: there is no attribute {name!r} to transform")
    return geometry


@sop(
    "attribfrommap",
    inputs=(1, 2),
    parms={
        "group": Group(),
        "use_file": Menu("off on vol", "on", "vol"),
        "filename": Text(kind="file"),
        "udim": Fixed(False),
        "texture_channel": Fixed(""),
        "uvattrib": Name("uv"),
        "export_attribute": Name("Cd"),
        "attrib_type": Menu("float vector", "vector"),
        "color_channel": Menu("red green blue alpha grey", "grey", "alpha"),
        "rgb_color_influence": Vector((0.5, 0.6, 0.1, 0.0)),
        "visualize_map": Toggle(True),
        "doremap": Toggle(formerly=True),
        "rgb_scale": Float(1.0),
        "rgb_contrast": Fixed(0.0, lambda parms: parms.doremap),
        "remap_influence": Ramp(),
        "filter_width": Fixed(0.0),
        "srccolorspace": Menu("auto linear"),
        "wrap": Menu("repeat streak decal", "streak"),
        "border": Vector(),
        "vertexmethod": Menu(METHODS, "first"),
        **dict.fromkeys(("uv_invertu", "uv_invertv"), Toggle()),
        "uv_scale": Float(1.0),
        "uv_rz": Float(),
        "uv_t": Vector((0.0, 0.0)),
    },
    ignored="reload volume_name color_settings rgb_contrast_rolloff filter",
    examples=[
        {"use_file": "off", "attrib_type": "float", "export_attribute": "made", "doremap": 1, "rgb_scale": 2},
        {"filename": "opinput:1", "wrap": "decal", "uv_scale": 1.5},
    ],
    takes=ANY_TYPE,
)
def attribfrommap(parms: Parms, geometry: Geometry, _: Geometry | None) -> Geometry:
    """Sets a point attribute from a picture, by `uv` or else as UV Texture projects along Y."""
    own = required(geometry, Owner.POINT, "Cd", [Type.VECTOR], "use_file") if parms.use_file == "off" else None
    colors, is_float = own or _looked_up(parms, geometry), parms.attrib_type == "float"

    def value(at: Value) -> Value:
        level = colors[at]
        if is_float and parms.color_channel == "grey":
            weights = convert(parms.rgb_color_influence, Type.VECTOR)
            level = divide(dot(level, weights), weights.x + weights.y + weights.z)
        elif is_float:
            level = level["rgb".index(parms.color_channel[0])]
        if not parms.doremap:
            return level
        return (convert(parms.remap_influence.at(level), Type.FLOAT) if is_float else level) * parms.rgb_scale  # type: ignore[no-any-return]

    values, within = each(colors.count, value), select(geometry, parms.group, Owner.POINT)
    if parms.export_attribute != "Cd" and parms.visualize_map:
        geometry = assign(geometry, Owner.POINT, "Cd", lambda at: convert(values[at], Type.VECTOR), within)
    return assign(geometry, Owner.POINT, parms.export_attribute, values, within)


def _looked_up(parms: Parms, geometry: Geometry) -> Column:
    from vopgen.context import Input  # which is slow to import

    if not parms.filename.strip():
        raise Error("parm filename: no picture is named")
    picture = Input(parms.geometry(parms.filename))
    if "C" not in picture.volumes:
        raise Error(f"parm filename: {parms.filename!r} holds no picture")
    owner = Owner.VERTEX if geometry.column(Owner.VERTEX, parms.uvattrib) else Owner.POINT
    uvs = found(geometry, owner, parms.uvattrib, ()) and required(
        geometry, owner, parms.uvattrib, [Type.VECTOR2, Type.VECTOR], "uvattrib"
    )
    places = uvs or uvs_in_box(geometry, "texture", "y")
    is_as_stored = parms.srccolorspace == "linear" and picture.type_of(Owner.DETAIL, "from_srgb")

    def color(at: Value) -> Value:
        grid, parts = picture.grid("C"), ir.components(places[at])
        u, v = (1.0 - x if parms[f"uv_invert{way}"] else x for x, way in zip(parts, "uv", strict=False))
        uv = turned_uv(ir.vector((u - 0.5) * parms.uv_scale + 0.5, (v - 0.5) * parms.uv_scale + 0.5, 0.0), parms.uv_rz)

        def pixel(number: Value) -> Value:
            stored = ir.fetch(grid.values, number, grid.type)
            return colours.linear_to_srgb(stored) if is_as_stored else stored

        return textures.look_up(
            grid, pixel, convert(uv, Type.VECTOR2) + parms.uv_t, [parms.wrap] * 2, parms.border, blends=True
        )

    colors = each(places.count, color)
    return (
        colors if owner is Owner.POINT else combined(colors, touching(geometry, owner, Owner.POINT), parms.vertexmethod)
    )
