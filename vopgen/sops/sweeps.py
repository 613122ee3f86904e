"""Sweep, in both its versions."""

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, assign, found, with_group
from vopgen.algorithms.clusters import welded
from vopgen.algorithms.connectivity import vertex_primitives
from vopgen.algorithms.copies import placer
from vopgen.algorithms.frames import Frames, tangents
from vopgen.algorithms.lookups import Lookup
from vopgen.algorithms.primitives import places_of, polygons, sides_of, split
from vopgen.algorithms.promotion import combined
from vopgen.algorithms.removal import keep, without_repeats
from vopgen.algorithms.runs import Lists, marked, where
from vopgen.algorithms.selection import flags_of
from vopgen.algorithms.sheets import Faces
from vopgen.algorithms.sweeping import Joining, Sweep
from vopgen.errors import Error, Lacking, unknown
from vopgen.geometry.primitives import CURVES, OUTLINES, is_hidden
from vopgen.ir import Value
from vopgen.library import arrays, euclid, matrices, transforms
from vopgen.library.arithmetic import cross, distance, divide, lerp, multiply, radians
from vopgen.library.conversion import convert
from vopgen.library.trigonometry import sincospi
from vopgen.program import Column, Geometry, counted, each, indices, take
from vopgen.sops.frames import FRAME_EXAMPLES, frame_parms, instancing, placed_along
from vopgen.sops.lines import chosen_part
from vopgen.sops.sheets import progress_along, surface_parms, surface_type, with_uvs
from vopgen.tracing import Fixed, Float, Group, Int, Menu, Name, Parms, Ramp, Text, Toggle, optional, sop, varying
from vopgen.types import Owner, Type

_NUMBERS = {"ptrow": "ptrow", "ptcol": "ptcol", "primrow": "primrow", "primcol": "primcol"}
_NUMBERS |= {"crosssectionnum": "crossnum", "curvenum": "curvenum"}
LEVEL = ({"position": 0, "value": 1}, {"position": 1, "value": 1})
RISING = ({"position": 0, "value": 0.5}, {"position": 1, "value": 1})


@sop(
    "sweep::2.0",
    inputs=(0, 2),
    parms={
        "curvegroup": Group(),
        "crosssectiongroup": Group(),
        "surfaceshape": Menu("input tube square ribbon"),
        **surface_parms("surfacetype", has_uvs=False),
        "cols": Int(8, 1),
        "radius": Float(0.1),
        "width": Float(0.2),
        "endcaptype": Menu("none single grid sidesingle"),
        "capdivs": Int(3, 1),
        "triangularpoles": Toggle(),
        "capscale": Float(1.0),
        "caproundness": Float(1.0),
        **optional("applyscale", "scaleramp", Ramp(LEVEL)),
        **frame_parms(("start_up", "end_up"), is_on=True),
        "copyorder": Menu("all each cyclevtx cyclepr attrib", "each"),
        "crosssectionattrib": Name("variant"),
        "closeifnocurveinput": Toggle(),
        **dict.fromkeys(("usemeshedgelengths", "propscalepercurve"), Fixed(True, lambda parms: parms.computeuvs)),
        "attribsfrombackbone": Text("* ^P ^N ^up ^pscale ^scale ^orient ^rot ^pivot ^trans ^transform"),
        "attribsfromcrosssection": Text("*"),
        **{
            name: parm
            for stem, default in _NUMBERS.items()
            for name, parm in optional(f"add{stem}", f"{stem}attrib", Name(default)).items()
        },
    },
    order="unconfirmed",
    takes=OUTLINES,
    examples=[
        {"surfaceshape": "tube", "cols": 3, "scaleramp": RISING, "endcaptype": "single", "addendcapsgroup": 1}
        | FRAME_EXAMPLES[0]
        | {f"add{stem}": 1 for stem in _NUMBERS},
        {"surfaceshape": "ribbon", "cols": 2, "endcaptype": "grid", "computeuvs": 1, "overrideexistinguvs": 1}
        | FRAME_EXAMPLES[1],
        {
            "copyorder": "attrib",
            "crosssectionattrib": "mark_primitive",
            "computeuvs": 1,
            "overrideexistinguvs": 1,
            "uvscale": 1.3,
        },
    ],
)
def sweep(parms: Parms, curves: Geometry | None, sections: Geometry | None) -> Geometry:
    """Sweeps cross-sections in the XY plane along curves. Caps come last, and `uv` follows the inputs' lengths.

    With no first input, it joins the cross-sections where they are.
    """
    if parms.surfaceshape != "input":
        sections = _built_in(parms)
    elif sections:
        sections = chosen_part(parms, sections, "crosssectiongroup")
    else:
        raise Error("it needs cross-sections on its second input, or else another `surfaceshape`")
    if curves:
        backbones, order = (
            chosen_part(parms, curves, "curvegroup"),
            parms.copyorder if parms.surfaceshape == "input" else "each",
        )
    else:
        middles, order = places_of(sections, Owner.PRIMITIVE), "cyclevtx"
        backbones = Geometry.of(middles, polygons(1, middles.count, lambda _, at: at, closed=parms.closeifnocurveinput))
    order, caps = _by_attribute(parms, backbones, sections) if order == "attrib" else order, parms.endcaptype
    swept = Sweep.of(backbones, sections, order, extra=parms.capdivs if caps == "grid" else 0)
    sheets, joining = swept.sheets, Joining.of(surface_type(parms, "surfacetype"), parms.primtype, backbones, sections)
    axis = int(caps == "sidesingle")
    capped = each(
        swept.curves.count, lambda at: (sheets.wraps[axis][at] < sheets.wraps[1 - axis][at]) & (sheets.sizes[0][at] > 0)
    )
    faces = joining.faces(sheets, capped if "single" in caps else None, axis)
    if curves:
        placed = take(placed_along(parms, backbones, parms.scaleramp.at if parms.scaleramp else None), swept.vertices)
    elif caps == "grid":
        raise Error("parm endcaptype: a grid needs curves on the first input")
    else:
        placed = each(swept.vertices.count, lambda _: matrices.identity(Type.MATRIX))
    patterns = parms.attribsfromcrosssection, parms.attribsfrombackbone
    is_reversed = parms.reversecrosssections != parms.swaprowcol
    made = swept.made(
        faces, _domed(parms, swept, placed) if caps == "grid" else placed, patterns, is_reversed=is_reversed
    )

    def progress(sheet: Value, row: Value, column: Value) -> list[tuple[Value, Value]]:
        first, curve = sheets.rows.offsets[sheet], swept.curves[sheet]
        share, size = progress_along(parms, swept.sections, swept.shapes[first], column)
        which = ir.select(
            row < sheets.sizes[0][sheet], swept.vertices[first + row] - backbones.topology.offsets[curve], row
        )
        return [(share, size * ir.absolute(parms.scale)), progress_along(parms, backbones, curve, which)]

    made = _numbered(parms, with_uvs(parms, made, sheets, faces, progress), swept, faces)
    if parms.endcapsgroup and caps != "none":
        rows, sides = swept.rows_of(faces), joining.faces(sheets).sheets.count
        flags = each(
            rows.count, lambda at: (at >= sides) | (swept.beyond[rows[at]] < 0) | (swept.beyond[rows[at] + 1] > 0)
        )
        made = with_group(made, Owner.PRIMITIVE, parms.endcapsgroup, flags)
    made = swept.typed(joining, made, faces, keeps_meshes=parms.primtype == "mesh")
    return _with_poles(parms, made, swept) if caps == "grid" else made


def _built_in(parms: Parms) -> Geometry:
    """A closed one is clockwise seen from +Z, and a ribbon runs along X."""
    shape = parms.surfaceshape
    count = counted(parms.cols * (4 if shape == "square" else 1) + int(shape == "ribbon"), "points")

    def place(at: Value) -> Value:
        share = ir.to_float(split(at, parms.cols)[1] if shape == "square" else at) / ir.to_float(parms.cols)
        if shape == "ribbon":
            return ir.vector((share - 0.5) * parms.width, 0.0, 0.0)
        if shape == "tube":
            sine, cosine = sincospi(2.0 * share)
            return ir.vector(cosine, -sine, 0.0) * ir.lift(parms.radius)
        sine, cosine = sincospi(ir.to_float(at / parms.cols) * 0.5)
        return (ir.vector(cosine, -sine, 0.0) * 0.5 + ir.vector(sine, cosine, 0.0) * (0.5 - share)) * ir.lift(
            parms.width
        )

    return Geometry.of(each(count, place), polygons(1, count, lambda _, at: at, closed=shape != "ribbon"))


def _by_attribute(parms: Parms, backbones: Geometry, sections: Geometry) -> Column:
    """The cross-section with the same value, or else with that number."""
    name = parms.crosssectionattrib
    if not (wanted := found(backbones, Owner.VERTEX, name)) or wanted.form.items or wanted.type not in KEYS:
        raise Lacking(
            f"parm crosssectionattrib: {unknown('int or string attribute', name, backbones.names(Owner.PRIMITIVE))}"
        )
    if sections.type_of(Owner.PRIMITIVE, name) is wanted.type:
        having = Lookup(sections.columns[Owner.PRIMITIVE, name])
        return each(wanted.count, lambda at: arrays.get(having.elements_with(wanted[at]), ir.lift(0), ir.lift(-1)))
    if wanted.type is Type.STRING:
        raise Error(f"parm crosssectionattrib: the cross-sections have no string attribute {name!r}")
    return each(wanted.count, lambda at: ir.select(wanted[at] < sections.count(Owner.PRIMITIVE), wanted[at], -1))


def _domed(parms: Parms, swept: Sweep, placed: Column) -> Column:
    """Each row beyond an end is shrunk towards its middle, and moved outwards."""
    sections, mesh = swept.sections, swept.sections.topology
    centres, owners = places_of(sections, Owner.PRIMITIVE), vertex_primitives(mesh)
    reaches = each(owners.count, lambda at: distance(sections.positions[mesh.points[at]], centres[owners[at]]))
    radii = combined(reaches, Lists(mesh.offsets, indices(owners.count)), "mean")

    def matrix(row: Value) -> Value:
        share, shape = ir.to_float(swept.beyond[row]) / ir.to_float(parms.capdivs), swept.shapes[row]
        sine, cosine = sincospi(share * 0.5)
        size, push = lerp(1.0 - ir.absolute(share), cosine, parms.caproundness), lerp(share, sine, parms.caproundness)
        move = centres[shape] * (1.0 - size) + euclid.axis(2) * (push * radii[shape] * parms.capscale)
        return multiply(transforms.affine(matrices.identity(Type.MATRIX3) * size, move), placed[row])

    return each(placed.count, matrix)


def _with_poles(parms: Parms, made: Geometry, swept: Sweep) -> Geometry:
    points = swept.sheets.points

    def target(point: Value) -> Value:
        row = points.owners[point]
        return ir.select(ir.eq(ir.absolute(swept.beyond[row]), parms.capdivs), points.offsets[row], point)

    made = welded(made, each(made.count(), target))
    return without_repeats(made)[0] if parms.triangularpoles else made


def _numbered(parms: Parms, made: Geometry, swept: Sweep, faces: Faces) -> Geometry:
    places = each(made.count(), lambda at: swept.sheets.place(at)[1:])
    values = [*places, *faces.cells, take(swept.shapes, swept.rows_of(faces)), take(swept.curves, faces.sheets)]
    for stem, column in zip(_NUMBERS, values, strict=True):
        if name := parms[f"{stem}attrib"]:
            made = assign(made, Owner.POINT if stem.startswith("pt") else Owner.PRIMITIVE, name, column)
    return made


@sop(
    "sweep",
    inputs=(2, 3),
    parms={
        **dict.fromkeys(("xgrp", "pathgrp", "refgrp"), Group()),
        "cycle": Menu("all each cycle"),
        "skipcoin": Toggle(True),
        "aimatref": Toggle(),
        **optional("usevtx", "vertex", Int(0, 0)),
        "xformbyattribs": Toggle(True, formerly=False),
        "scale": Float(1.0),
        "twist": Float(),
        "roll": Float(),
        "newg": Fixed(False),
        "ptattribs": Text("* ^P"),
        "skin": Menu("off on auto onpreserve autopreserve"),
        "polyout": Toggle(),
    },
    ignored="angle noflip fast sweepgrp",
    order="unconfirmed",
    keeps="vertex primitive detail groups",
    takes=OUTLINES,
    examples=[{"xgrp": "0-1", "pathgrp": "0-1", "skin": "auto", "cycle": "each", "xformbyattribs": 0}],
)
def old_sweep(parms: Parms, sections: Geometry, backbones: Geometry, references: Geometry | None) -> Geometry:
    """Sweep before Houdini 18. Its frames never flip. Their Y starts upwards, or aims at the third input's points."""
    sections, backbones = chosen_part(parms, sections, "xgrp"), chosen_part(parms, backbones, "pathgrp")
    if parms.skipcoin:
        whole, places = backbones.topology, take(backbones.positions, backbones.topology.points)
        are_firsts = marked(whole.offsets, places.count)
        backbones = keep(
            backbones, vertices=each(places.count, lambda at: (are_firsts[at] > 0) | ir.ne(places[at], places[at - 1]))
        )
    order = "each" if parms.skin == "off" and parms.cycle == "all" else parms.cycle.replace("cycle", "cyclevtx")
    swept = Sweep.of(backbones, sections, order, closes="auto" in parms.skin)
    joining = (
        Joining.of("quads", "auto" if parms.polyout else "any", backbones, sections)
        if parms.skin != "off"
        else Joining("rows")
    )
    if parms.skin == "off" and sections.types & CURVES:
        raise Error("sweeping splines with no skin is not supported")
    placed, mesh = _old_frames(parms, backbones, references), sections.topology

    def matrix(row: Value) -> Value:
        if parms.vertex is None:
            return placed[swept.vertices[row]]
        shape = swept.shapes[row]
        anchor = sections.positions[
            mesh.points[mesh.offsets[shape] + ir.minimum(parms.vertex, sides_of(mesh, shape) - 1)]
        ]
        return multiply(transforms.affine(matrices.identity(Type.MATRIX3), -anchor), placed[swept.vertices[row]])

    faces = joining.faces(swept.sheets)
    swept = swept._replace(
        backbones=backbones.without(
            key for key in backbones.attributes if key[0] is not Owner.POINT and not is_hidden(key[1])
        )
    )
    made = swept.made(faces, each(swept.vertices.count, matrix), ("*", parms.ptattribs))
    return swept.typed(joining, made, faces, keeps_meshes=not parms.polyout)


def _old_frames(parms: Parms, backbones: Geometry, references: Geometry | None) -> Column:
    """Z points back along the curve, so that a circle of those days gives a tube that faces outwards."""
    mesh, owners = backbones.topology, vertex_primitives(backbones.topology)
    frames = Frames.along(mesh, tangents(backbones), lambda _: euclid.axis(1))
    numbers, counts = each(owners.count, lambda at: [at - mesh.offsets[owners[at]], sides_of(mesh, owners[at])])
    shares = each(owners.count, lambda at: divide(ir.to_float(numbers[at]), ir.to_float(counts[at] - 1)))
    known = backbones
    for name, column in {"PT": numbers, "PATH": owners, "PCT": shares}.items():
        known = known.with_column(Owner.VERTEX, f"${name}", column)
    size, twist, roll = (varying(parms, name, known, Owner.VERTEX) for name in ("scale", "twist", "roll"))
    aims = references and take(references.positions, where(flags_of(references, parms.refgrp, Owner.POINT)))
    own = instancing(backbones) if parms.xformbyattribs else None
    is_aimed = own and backbones.type_of(Owner.POINT, "N") is Type.VECTOR
    whole = placer(backbones, implies_normals=False)

    def matrix(vertex: Value) -> Value:
        point, curve = mesh.points[vertex], owners[vertex]
        closing = ir.select(mesh.closed[curve] > 0, frames.degrees_to_close(curve) / ir.to_float(counts[vertex]), 0.0)
        x, y, z = frames.axes(vertex, closing * ir.to_float(numbers[vertex]))
        origin = backbones.positions[point]
        if aims:
            aim = aims[ir.minimum(vertex, aims.count - 1)] - origin
            x, y, z = euclid.frame(cross(cross(aim, z), aim) if parms.aimatref else z, aim)
        linear = matrices.from_rows([-x, y, -z])
        linear, origin = own(point, linear) if own else (linear, origin)
        linear = convert(whole(point), Type.MATRIX3) if is_aimed else linear
        turn = transforms.rotation(radians(roll(vertex) + twist(vertex) * ir.to_float(numbers[vertex])), euclid.axis(2))
        return transforms.affine(multiply(turn, linear) * size(vertex), origin)

    return each(owners.count, matrix)
