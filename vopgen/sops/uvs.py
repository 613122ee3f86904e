"""SOPs that project and transform texture coordinates, and look pictures up by them."""

import math

from vopgen import ir
from vopgen.algorithms.attributes import assign, found, required
from vopgen.algorithms.bounds import corners
from vopgen.algorithms.connectivity import vertex_primitives
from vopgen.algorithms.conversion import refused
from vopgen.algorithms.lengths import lengths_reached
from vopgen.algorithms.places import Places
from vopgen.algorithms.primitives import places_of, sides_of
from vopgen.algorithms.promotion import METHODS, combined, touching
from vopgen.algorithms.runs import where
from vopgen.algorithms.selection import as_flags, class_of, converted, select
from vopgen.algorithms.transforms import moved
from vopgen.errors import Error
from vopgen.geometry import Attribute, Role
from vopgen.geometry.primitives import CURVES, LATTICES, PATCHES, POLYGONS
from vopgen.ir import Value
from vopgen.library import colours, euler, matrices, textures, transforms
from vopgen.library.arithmetic import divide, dot, length, modulo
from vopgen.library.conversion import convert
from vopgen.library.trigonometry import atan2, sincos_degrees
from vopgen.program import Column, Geometry, each, take
from vopgen.sops.copies import composed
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

_ACROSS = {"x": (2, 1, 0), "y": (0, 2, 1), "z": (0, 1, 2)}  # the axes of u, of v, and of the projection
_ALONG = ("rowcol", "suniform", "saverage", "sarclen")
_PLACE: dict[str, Parm] = {
    "xOrd": Menu(list(transforms.ORDERS)),
    "rOrd": Menu(list(euler.ORDERS)),
    **dict.fromkeys(("t", "r", "p"), Vector()),
    "s": Vector((1.0,) * 3),
}


def _with_uvs(geometry: Geometry, owner: Owner, name: str, uvs: Column, within: Column | None) -> Geometry:
    return assign(geometry, owner, name, uvs, within, Attribute.named("uv", Type.VECTOR))


def _turned(uv: Value, angle: Value) -> Value:
    """About the middle of the picture."""
    (sine, cosine), u, v = sincos_degrees(angle), uv.x - 0.5, uv.y - 0.5
    turned = ir.vector(u * cosine - v * sine + 0.5, u * sine + v * cosine + 0.5, uv.z)
    return ir.select(ir.eq(angle, 0.0), uv, turned)


def _around(x: Value, y: Value) -> Value:
    return modulo(atan2(y, x) / math.tau, 1.0)


def _projected(kind: str, place: Value) -> Value:
    """Of a place in a box of size 1 about the origin, along Z or round it."""
    if kind == "texture":
        return ir.vector(place.x + 0.5, place.y + 0.5, 0.0)
    latitude = atan2(place.z, length(ir.vector(place.x, place.y))) / math.pi
    return ir.vector(_around(place.x, place.y), (latitude if kind == "polar" else place.z) + 0.5, 0.0)


def _boxed(geometry: Geometry, kind: str, axis: str, faces: Column | None = None) -> Column:
    """For each point, as it lies in the box round some primitives or all the points."""
    chosen = faces and where(converted(geometry, faces, Owner.PRIMITIVE, Owner.POINT))

    def uv(at: Value) -> Value:
        low, high = corners(geometry.positions, chosen)
        offset = geometry.positions[at] - (low + high) * 0.5
        parts = [divide(offset, high - low)[each] for each in _ACROSS[axis]]
        if kind != "texture":
            parts[:2] = offset[_ACROSS[axis][0]], offset[_ACROSS[axis][1]] * (1.0 if axis == "z" else -1.0)
            parts[2] = offset[_ACROSS[axis][2]] if kind == "polar" else parts[2]
        return _projected(kind, ir.vector(*parts))

    return each(geometry.count(), uv)


def _without_seams(geometry: Geometry, uvs: Column) -> Column:
    """A polygon that spans over half of u lies across the seam, so its low side goes on beyond 1."""
    owners, mesh = vertex_primitives(geometry.topology), geometry.topology
    highest = combined(uvs, touching(geometry, Owner.VERTEX, Owner.PRIMITIVE), "max")

    def uv(at: Value) -> Value:
        wraps = (highest[owners[at]].x - uvs[at].x > 0.5) & ir.ne(mesh.closed[owners[at]], 0)
        return uvs[at] + ir.vector(ir.to_float(wraps & geometry.is_of(POLYGONS, owners[at])), 0.0, 0.0)

    return each(uvs.count, uv)


def _along(geometry: Geometry, kind: str, faces: Column | None) -> Column:
    """For each vertex, by its number or its distance along its primitive."""
    refusable = {"sarclen": LATTICES, "saverage": CURVES | PATCHES}.get(kind, frozenset())
    refused(geometry, refusable, as_flags(geometry, Owner.PRIMITIVE, faces), f"put {kind} coordinates on")
    mesh, owners = geometry.topology, vertex_primitives(geometry.topology)
    reached = lengths_reached(mesh, geometry.positions) if kind == "sarclen" else None

    def uv(at: Value) -> Value:
        own = owners[at]
        first, is_closed = mesh.offsets[own], mesh.closed[own]
        if reached:
            whole = reached[first + sides_of(mesh, own) - 2 + is_closed]
            return ir.vector(ir.select(at > first, divide(reached[at - 1], whole), 0.0), 0.0, 0.0)
        (columns, rows), wraps = Places(geometry).shape(own), Places(geometry).wraps(own)
        steps = columns - 1 + ir.to_int(wraps[0] | ir.ne(is_closed, 0)), rows - 1 + ir.to_int(wraps[1])
        cell = modulo(at - first, columns), (at - first) / ir.maximum(columns, 1)
        return ir.vector(*(divide(ir.to_float(a), ir.to_float(b)) for a, b in zip(cell, steps, strict=True)), 0.0)

    return each(owners.count, uv)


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
        uvs = _along(geometry, kind, faces)
        uvs = uvs if owner is Owner.VERTEX else combined(uvs, touching(geometry, Owner.VERTEX, owner), "last")
    else:
        uvs = _boxed(geometry, kind, parms.axis, faces)
        uvs = take(uvs, mesh.points) if owner is Owner.VERTEX else uvs
        uvs = _without_seams(geometry, uvs) if is_round and owner is Owner.VERTEX and parms.fixseams else uvs

    def placed(at: Value) -> Value:
        uv = uvs[at] + ir.vector(parms.angle / 360.0, 0.0, 0.0) if is_round else _turned(uvs[at], parms.angle)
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
    uvs = _boxed(geometry, "texture", parms.texture_axis, faces)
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
            return ir.vector(_around(place.x, -place.z), _around(outwards, place.y), 0.0)
        return _projected(kind, place if kind == "texture" else ir.vector(place.x, -place.z, place.y))

    uvs = each(places.count, projected)
    uvs = _without_seams(geometry, uvs) if kind != "texture" and owner is Owner.VERTEX and parms.fixseams else uvs

    def ranged(at: Value) -> Value:
        u, v = (
            divide(uvs[at][axis] - span.x, span.y - span.x) for axis, span in enumerate((parms.urange, parms.vrange))
        )
        return _turned(ir.vector(u, v, 0.0), parms.angle)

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
    places = uvs or _boxed(geometry, "texture", "y")
    is_as_stored = parms.srccolorspace == "linear" and picture.type_of(Owner.DETAIL, "from_srgb")

    def color(at: Value) -> Value:
        grid, parts = picture.grid("C"), ir.components(places[at])
        u, v = (1.0 - x if parms[f"uv_invert{way}"] else x for x, way in zip(parts, "uv", strict=False))
        uv = _turned(ir.vector((u - 0.5) * parms.uv_scale + 0.5, (v - 0.5) * parms.uv_scale + 0.5, 0.0), parms.uv_rz)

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
