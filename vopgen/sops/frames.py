"""Orientation along Curve, Copy to Curves and PolyFrame, and the parms by which Sweep too places things."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import assign, first_touching, found
from vopgen.algorithms.connectivity import point_vertices, vertex_primitives, vertices_after, vertices_before
from vopgen.algorithms.copies import placer
from vopgen.algorithms.curves import chords
from vopgen.algorithms.frames import TANGENTS, Frames, bend, curve_normals, shares_along, tangents, without_gaps
from vopgen.algorithms.instancing import inheriting, on_points
from vopgen.algorithms.lengths import lengths_reached
from vopgen.algorithms.normals import point_normals, primitive_normals
from vopgen.algorithms.primitives import places_of
from vopgen.algorithms.runs import where
from vopgen.algorithms.selection import converted, flags_of, select
from vopgen.algorithms.transforms import transformed
from vopgen.errors import Lacking, unknown
from vopgen.geometry import ELEMENTS, Attribute, Role
from vopgen.geometry.primitives import ANY_TYPE, OUTLINES
from vopgen.ir import Value
from vopgen.library import euclid, euler, matrices, quaternions, transforms
from vopgen.library.arithmetic import cross, divide, dot, multiply, normalize, sign
from vopgen.library.conversion import convert
from vopgen.program import Column, Geometry, each, filled, take
from vopgen.sops.copies import RULE_PARMS, copies_for, rules_of
from vopgen.sops.packed import DISPLAY
from vopgen.tracing import Class, Fixed, Float, Group, Int, Menu, Name, Parm, Parms, Text, Toggle, Vector, optional, sop
from vopgen.types import Owner, Type

_TURNS = ("pitch", "yaw", "roll")
Placing = Callable[[Value], Value]


def frame_parms(ups: tuple[str, str] = ("target_up", "target_up_end"), *, is_on: bool = False) -> dict[str, Parm]:
    """`is_on` is the default of the toggles that Sweep has on and the others off."""
    parms: dict[str, Parm] = {
        "tangenttype": Menu(TANGENTS),
        "continuousclosed": Toggle(True),
        "extrapolateendtangents": Toggle(),
        "transformbyattribs": Toggle(is_on),
        "upvectortype": Menu("normal x y z attrib custom"),
        "upvectoratstart": Toggle(True),
        "useendupvector": Toggle(),
        "upvectorattrib": Name(ups[0]),
        "endupvectorattrib": Name(ups[1]),
        **dict.fromkeys(("upvector", "endupvector"), Vector((0.0, 1.0, 0.0))),
        "rOrd": Menu(list(euler.ORDERS)),
        "fulltwists": Int(0),
        "scale": Float(1.0),
        **optional("stretcharoundturns", "maxstretcharoundturns", Float(10.0, 1.0), is_on),
    }
    for turn in _TURNS:
        parms |= optional(f"apply{turn}", turn, Float(), is_on and turn == "roll")
        parms[f"inc{turn}"], parms[f"{turn}attrib"] = Float(), Name(turn)
        parms[f"{turn}per"] = Menu("edge distance attrib fulledges fulldistance", "fulldistance")
    return parms


FRAME_EXAMPLES = [
    {"upvectortype": "attrib", "upvectorattrib": "v", "useendupvector": 1, "endupvectorattrib": "rest"}
    | {f"apply{turn}": 1 for turn in _TURNS}
    | {f"inc{turn}": 40 for turn in _TURNS}
    | {f"{turn}per": "attrib" for turn in _TURNS}
    | {f"{turn}attrib": "mark" for turn in _TURNS}
    | {"transformbyattribs": 0, "stretcharoundturns": 1, "maxstretcharoundturns": 1.1},
    {"upvectortype": "custom", "useendupvector": 1, "transformbyattribs": 0},
]


def _of_vertices(geometry: Geometry, name: str, type: Type, parm: str) -> Column:
    column = found(geometry, Owner.VERTEX, name)
    if not column or column.form.items or column.type.shape != type.shape or column.type.is_interned:
        raise Lacking(f"parm {parm}: {unknown(f'{type} attribute', name, ())}")
    return column


def _up(parms: Parms, curves: Geometry, end: str = "") -> Placing:
    """The one that each curve aims for at its start, or at its `end`."""
    kind, mesh = parms.upvectortype, curves.topology
    if kind == "attrib":
        ups = _of_vertices(curves, parms[f"{end}upvectorattrib"], Type.VECTOR, f"{end}upvectorattrib")
        return lambda curve: ups[mesh.offsets[curve + 1] - 1 if end else mesh.offsets[curve]]
    if kind == "normal":
        return curve_normals(curves).__getitem__
    return lambda _: parms[f"{end}upvector"] if kind == "custom" else euclid.axis("xyz".index(kind))


def _turn(parms: Parms, curves: Geometry, turn: str) -> Callable[[Value, bool], Value]:
    """In degrees, at a vertex, or else all that is gained along its curve."""
    if parms[turn] is None:
        return lambda *_: ir.lift(0.0)
    per, reached = parms[f"{turn}per"], lengths_reached(curves.topology, curves.positions)
    scales = per == "attrib" and _of_vertices(curves, parms[f"{turn}attrib"], Type.FLOAT, f"{turn}attrib")

    def degrees(vertex: Value, is_whole: bool) -> Value:
        rate = parms[f"inc{turn}"] + (ir.to_float(parms.fulltwists) * 360.0 if turn == "roll" else 0.0)
        if scales:
            return ir.lift(0.0) if is_whole else parms[turn] + rate * ir.to_float(scales[vertex])
        so_far, whole = shares_along(curves.topology, reached, vertex)[2 * ("distance" in per) :][:2]
        amount = divide(whole if is_whole else so_far, whole if "full" in per else 1.0)
        return ir.lift(amount * rate if is_whole else parms[turn] + amount * rate)

    return degrees


def placed_along(parms: Parms, curves: Geometry, size: Placing | None = None, *, normalizes: bool = False) -> Column:
    """For each vertex, the 4 x 4 matrix that `frame_parms` give it, after a further scale by `size(share)`."""
    mesh, owners = curves.topology, vertex_primitives(curves.topology)
    reached, turns = lengths_reached(mesh, curves.positions), [_turn(parms, curves, turn) for turn in _TURNS]
    along = tangents(curves, parms.tangenttype, extrapolates=parms.extrapolateendtangents)
    ups = None
    if parms.transformbyattribs and curves.type_of(Owner.POINT, "N") is Type.VECTOR:
        normals = take(curves.columns[Owner.POINT, "N"], mesh.points)
        along = without_gaps(mesh, each(normals.count, lambda at: normalize(normals[at])))
    if parms.transformbyattribs and curves.type_of(Owner.POINT, "up") is Type.VECTOR:
        ups = curves.columns[Owner.POINT, "up"]
    frames = Frames.along(mesh, along, _up(parms, curves), at_start=parms.upvectoratstart)
    end_up = _up(parms, curves, "end") if parms.upvectoratstart and parms.useendupvector else None

    def twist(curve: Value) -> Value:
        ending = frames.degrees_to(end_up(curve), curve) if end_up else ir.lift(0.0)
        if not parms.continuousclosed:
            return ending
        missing = (frames.degrees_to_close(curve) - turns[2](mesh.offsets[curve], True)) / 360.0
        return ir.select(mesh.closed[curve] > 0, (missing - ir.round_even(missing)) * 360.0, ending)

    twists = each(mesh.closed.count, twist)
    own = instancing(curves) if parms.transformbyattribs else None

    def matrix(vertex: Value) -> Value:
        point, share = mesh.points[vertex], divide(*shares_along(mesh, reached, vertex)[2:])
        axes = euclid.frame(along[vertex], ups[point]) if ups else frames.axes(vertex, twists[owners[vertex]] * share)
        linear, origin = matrices.from_rows(axes), curves.positions[point]
        if own:
            linear, origin = own(point, linear)
            linear = matrices.from_rows([normalize(row) for row in matrices.rows(linear)]) if normalizes else linear
        if any(parms[turn] is not None for turn in _TURNS):
            angles = ir.vector(*(turn(vertex, False) for turn in turns))
            linear = multiply(euler.to_matrix(angles, ir.lift(euler.ORDERS.index(parms.rOrd)), in_degrees=True), linear)
        if parms.maxstretcharoundturns is not None:
            way, cosine = bend(curves, vertex)
            gain = ir.minimum(1.0 / ir.maximum(cosine, 1e-6), parms.maxstretcharoundturns) - 1.0
            linear = matrices.from_rows([row + way * (dot(row, way) * gain) for row in matrices.rows(linear)])
        return transforms.affine(linear * (parms.scale * size(share) if size else parms.scale), origin)

    return each(owners.count, matrix)


def instancing(curves: Geometry) -> Callable[[Value, Value], tuple[Value, Value]]:
    """Inside a kernel, a point's frame and position once its `orient`, `pscale` and the like have had their say."""
    aimless = curves.without((Owner.POINT, name) for name in ("N", "v", "up"))
    place = placer(aimless, implies_normals=False)
    is_turned = curves.type_of(Owner.POINT, "orient") is Type.VECTOR4
    is_turned |= curves.type_of(Owner.POINT, "transform") in (Type.MATRIX3, Type.MATRIX)

    def placed(point: Value, frame: Value) -> tuple[Value, Value]:
        linear, origin = convert(whole := place(point), Type.MATRIX3), convert(matrices.rows(whole)[3], Type.VECTOR)
        return linear if is_turned else multiply(linear, frame), origin

    return placed


_AXES = {"x": "out", "y": "up", "z": "N"}


def axis_parms(*are_on: str) -> dict[str, Parm]:
    named = (
        optional(f"output{axis}axis", f"{axis}axisname", Name(name), axis in are_on) for axis, name in _AXES.items()
    )
    return {name: parm for each in named for name, parm in each.items()}


def with_frames(
    geometry: Geometry, owner: Owner, frame: Placing, names: dict[str, str | None], within: Column | None = None
) -> Geometry:
    """With parts of each element's 4 x 4 matrix as attributes, under their `names`."""

    def row(at: Value, number: int) -> Value:
        return convert(matrices.rows(frame(at))[number], Type.VECTOR)

    parts: dict[str, tuple[Placing, Role]] = {
        "x": (lambda at: row(at, 0), Role.VECTOR),
        "y": (lambda at: row(at, 1), Role.VECTOR),
        "z": (lambda at: row(at, 2), Role.VECTOR),
        "translation": (lambda at: row(at, 3), Role.POINT),
        "quaternion": (lambda at: quaternions.from_matrix(convert(frame(at), Type.MATRIX3)), Role.QUATERNION),
        "transform3": (lambda at: convert(frame(at), Type.MATRIX3), Role.MATRIX),
        "transform4": (frame, Role.MATRIX),
    }
    for part, name in names.items():
        if name:
            geometry = _assigned(
                geometry, owner, name, each(geometry.count(owner), parts[part][0]), parts[part][1], within
            )
    return geometry


def _assigned(
    geometry: Geometry, owner: Owner, name: str, values: Column, role: Role, within: Column | None
) -> Geometry:
    named = Attribute.named(name, values.type)
    return assign(
        geometry, owner, name, values, within, named._replace(role=role) if named.role is Role.NONE else named
    )


def axis_names(parms: Parms) -> dict[str, str | None]:
    return {axis: parms[f"{axis}axisname"] for axis in _AXES}


_OUTPUTS = {"translation": "P", "quaternion": "orient", "transform3": "transform", "transform4": "transform"}


@sop(
    "orientalongcurve",
    inputs=1,
    parms={
        "group": Group(),
        **frame_parms(),
        "adjustupcurvature": Fixed(False),
        "normalize": Toggle(True),
        "class": Class("point vertex"),
        **axis_parms("y", "z"),
        **{
            name: parm
            for part, default in _OUTPUTS.items()
            for name, parm in optional(f"output{part}", f"{part}name", Name(default)).items()
        },
    },
    ignored="*curvaturescale* *curvatureattrib",
    takes=OUTLINES,
    examples=[*FRAME_EXAMPLES, {"transformbyattribs": 1, "applyroll": 1, "translationname": "place"}],
)
def orientalongcurve(parms: Parms, geometry: Geometry) -> Geometry:
    """Gives curves frames that twist as little as they can, with Z along them and Y up."""
    owner, placed = parms["class"], placed_along(parms, geometry, normalizes=parms.normalize)
    chosen = flags_of(geometry, parms.group, Owner.PRIMITIVE)
    vertices = first_touching(geometry, Owner.VERTEX, owner)
    names = axis_names(parms) | {part: parms[f"{part}name"] for part in _OUTPUTS}
    return with_frames(
        geometry, owner, lambda at: placed[vertices[at]], names, converted(geometry, chosen, Owner.PRIMITIVE, owner)
    )


@sop(
    "copytocurves",
    inputs=2,
    parms={
        "sourcegroup": Group(typed_by="sourcegrouptype"),
        "sourcegrouptype": Class("guess prims points"),
        "curvegroup": Group(),
        **optional("useidattrib", "idattrib", Name("variant")),
        "pack": Toggle(),
        **DISPLAY,
        "transform": Toggle(True),
        **frame_parms(),
        "transformbyattribs": Toggle(True),
        "adjustupcurvature": Fixed(False),
        "normalize": Toggle(),
        **RULE_PARMS,
    },
    ignored="*curvaturescale* *curvatureattrib resettargetattribs",
    order="unconfirmed",
    takes=(ANY_TYPE, OUTLINES),
    examples=[
        *FRAME_EXAMPLES,
        {"useidattrib": 1, "idattrib": "name", "applyroll": 1},
    ],
)
def copytocurves(parms: Parms, source: Geometry, curves: Geometry) -> Geometry:
    """A copy of the first input on each vertex of the second, in the frame that Orientation along Curve gives it."""
    parms.led_by = 1
    chosen = flags_of(curves, parms.curvegroup, Owner.PRIMITIVE)
    vertices = where(take(chosen, vertex_primitives(curves.topology)))
    points = take(curves.topology.points, vertices)
    made = copies_for(parms, source, curves, points, parms.idattrib)
    if parms.transform:
        placed = take(placed_along(parms, curves, normalizes=parms.normalize), vertices)
        moved = transformed(made.geometry, lambda owner, at: placed[made.owners[owner][at]], dict.fromkeys(ELEMENTS))
    else:
        moved = on_points(made, curves, points, turns=False, implies_normals=False)
    return inheriting(made._replace(geometry=moved), curves, points, rules_of(parms))


@sop(
    "polyframe",
    inputs=1,
    parms={
        "group": Group(typed_by="entity"),
        "entity": Class("primitive point"),
        "style": Menu("edge1 edge2 primC texuv tex attrib mikkt", "edge2"),
        "attribname": Text(),
        **optional("Non", "N", Name("N"), True),
        **optional("tangentuon", "tangentu", Name("tangentu"), True),
        **optional("tangentvon", "tangentv", Name("tangentv")),
        **optional("signson", "signs", Name("signs")),
        "ortho": Toggle(),
        "lefthanded": Toggle(),
    },
    takes=OUTLINES,
    examples=[{"style": "tex", "tangentvon": 1, "ortho": 1}, {"style": "attrib", "attribname": "rest"}],
)
def polyframe(parms: Parms, geometry: Geometry) -> Geometry:
    """A normal, a tangent and a bitangent, on the points, or on the vertices for a gradient or `mikkt`.

    A tangent by edges points back along its curve. `mikkt` averages over each point's polygons, across seams too.
    """
    mesh, style = geometry.topology, parms.style
    owner = Owner.VERTEX if style in ("tex", "attrib", "mikkt") else Owner.POINT
    filled_in = geometry.with_topology(mesh._replace(closed=filled(mesh.closed.count, 1)))
    if style in ("tex", "attrib"):
        normals = take(primitive_normals(filled_in), vertex_primitives(mesh))
    else:
        given = found(geometry, owner, "N") if style == "mikkt" or not parms.Non else None
        normals = (
            given
            if given and given.type is Type.VECTOR
            else take(point_normals(filled_in), first_touching(geometry, Owner.POINT, owner))
            if style == "mikkt"
            else point_normals(filled_in)
        )
    us, vs = _directions(parms, geometry)
    if style in ("texuv", "mikkt"):
        uses = point_vertices(mesh, geometry.count())

        def summed(values: Column) -> Column:
            sums = each(
                geometry.count(),
                lambda at: uses.fold(at, [ir.zero(Type.VECTOR)], lambda own, total: [total + normalize(values[own])])[
                    0
                ],
            )
            return take(sums, mesh.points) if style == "mikkt" else sums

        us, vs = summed(us), vs and summed(vs)
    elif owner is Owner.POINT:
        us = take(us, first_touching(geometry, Owner.VERTEX, owner))

    def frame(at: Value) -> list[Value]:
        normal, is_square = normalize(normals[at]), parms.ortho or style == "mikkt"
        u = normalize(us[at] - normal * dot(us[at], normal) if is_square else us[at])
        across = normalize(cross(normal, u))
        hand = ir.select(dot(across, vs[at]) < 0.0, -1.0, 1.0) if vs else ir.lift(1.0)
        if parms.ortho:
            return [normal, u, -across if parms.lefthanded else across, hand]
        return [normal, u, across * hand if is_square or not vs else normalize(vs[at]), hand]

    within, roles = select(geometry, parms.group, owner), (Role.NORMAL, Role.VECTOR, Role.VECTOR, Role.NONE)
    for parm, values, role in zip(
        ("N", "tangentu", "tangentv", "signs"), each(normals.count, frame), roles, strict=True
    ):
        geometry = _assigned(geometry, owner, parms[parm], values, role, within) if parms[parm] else geometry
    return geometry


def _directions(parms: Parms, geometry: Geometry) -> tuple[Column, Column | None]:
    """For each vertex, its tangent, and its bitangent if that does not follow from the normal."""
    mesh, style, count = geometry.topology, parms.style, geometry.count(Owner.VERTEX)
    if style == "primC":
        centres, owners = places_of(geometry, Owner.PRIMITIVE), vertex_primitives(mesh)
        return each(count, lambda at: geometry.positions[mesh.points[at]] - centres[owners[at]]), None
    if style in ("edge1", "edge2"):

        def backwards(at: Value) -> Value:
            a, b = chords(geometry, at)
            return -(a + b if style == "edge2" else euclid.unit_or(b, a))

        return each(count, backwards), None
    name = "uv" if style == "tex" else parms.attribname.strip() or "uv"
    if not (uvs := found(geometry, Owner.VERTEX, name)) or uvs.form.items or len(uvs.type.shape) != 1:
        raise Lacking(f"parm style: it needs a vector attribute {name!r}")
    before, after = vertices_before(mesh), vertices_after(mesh)

    def slopes(at: Value) -> list[Value]:
        (a, b), s, t = chords(geometry, at), uvs[at] - uvs[before[at]], uvs[after[at]] - uvs[at]
        if style in ("texuv", "mikkt"):
            hand = sign(s.x * t.y - t.x * s.y)
            return [(a * t.y - b * s.y) * hand, (b * s.x - a * t.x) * hand]
        normal = cross(a, b)
        return [cross(b, normal) * s[axis] + cross(normal, a) * t[axis] for axis in (0, 1)]

    us, vs = each(count, slopes)
    return us, vs
