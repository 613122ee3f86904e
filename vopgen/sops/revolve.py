"""Revolve, in both its versions."""

from vopgen import ir
from vopgen.algorithms.attributes import with_group
from vopgen.algorithms.primitives import SURFACES, sides_of
from vopgen.algorithms.sheets import Faces, Sheets, spread
from vopgen.algorithms.sweeping import Joining, section_vertex
from vopgen.algorithms.transforms import transformed
from vopgen.geometry.primitives import CURVES, OUTLINES, PrimType
from vopgen.ir import Value
from vopgen.library import euclid, matrices, transforms
from vopgen.library.arithmetic import cross, dot, length, lerp, multiply, normalize, radians
from vopgen.library.trigonometry import cospi, sincos_degrees
from vopgen.program import Geometry, each, filled, indices
from vopgen.sops.lines import chosen_part
from vopgen.sops.sheets import progress_along, surface_parms, surface_type, with_uvs
from vopgen.tracing import Fixed, Group, Int, Menu, Parms, Toggle, Vector, sop
from vopgen.types import Owner

_REVOLVE = {
    "group": Group(),
    "origin": Vector(),
    "dir": Vector((0.0, 1.0, 0.0)),
    "type": Menu("closed openarc closedarc"),
    "angle": Vector((0.0, 360.0)),
    "divs": Int(10, 1),
    "cap": Toggle(),
}


@sop(
    "revolve::2.0",
    inputs=1,
    parms={**_REVOLVE, **surface_parms("surftype", has_uvs=True), "stretcharoundturns": Fixed(False)},
    ignored="maxstretcharoundturns",
    order="unconfirmed",
    takes=OUTLINES,
    examples=[
        {"type": "openarc", "angle": [10, 100], "cap": 1, "addendcapsgroup": 1},
        {"overrideexistinguvs": 1, "uvscale": 1.3},
    ],
)
def revolve(parms: Parms, geometry: Geometry) -> Geometry:
    """Turns curves round an axis, in `divs` steps. An arc of a spline has straight steps."""
    curves = chosen_part(parms, geometry)
    joining = Joining.of(surface_type(parms, "surftype"), parms.primtype, curves)
    made, sheets, faces = _revolved(parms, curves, joining, is_reversed=parms.reversecrosssections != parms.swaprowcol)
    mesh = curves.topology

    def progress(sheet: Value, row: Value, column: Value) -> list[tuple[Value, Value]]:
        radius = length(cross(curves.positions[mesh.points[mesh.offsets[sheet]]] - parms.origin, normalize(parms.dir)))
        sweep = radians(ir.lift(360.0) if parms.type == "closed" else ir.absolute(parms.angle.y - parms.angle.x))
        return [
            progress_along(parms, curves, sheet, column),
            (ir.to_float(row) / ir.to_float(parms.divs), radius * sweep),
        ]

    made = with_uvs(parms, made, sheets, faces, progress)
    if parms.cap and parms.endcapsgroup:
        sides = joining.faces(sheets).sheets.count
        made = with_group(made, Owner.PRIMITIVE, parms.endcapsgroup, each(faces.sheets.count, lambda at: at >= sides))
    return _as_revolved(parms, made, sheets, faces, joining, curves, keeps_meshes=parms.primtype == "mesh")


@sop(
    "revolve",
    inputs=1,
    parms={
        **_REVOLVE,
        "surftype": Menu(SURFACES, "quads"),
        "polys": Toggle(),
        "imperfect": Fixed(True),
        "order": Fixed(4),
    },
    order="unconfirmed",
    takes=OUTLINES,
    examples=[{"polys": 1}],
)
def old_revolve(parms: Parms, geometry: Geometry) -> Geometry:
    """Revolve before Houdini 18."""
    curves = chosen_part(parms, geometry)
    joining = Joining.of(parms.surftype, "auto" if parms.polys else "any", curves)
    return _as_revolved(
        parms, *_revolved(parms, curves, joining, is_reversed=True), joining, curves, keeps_meshes=not parms.polys
    )


def _is_round(parms: Parms, joining: Joining) -> bool:
    return parms.type == "closed" and PrimType.NURBS_CURVE in joining.splines


def _revolved(parms: Parms, curves: Geometry, joining: Joining, *, is_reversed: bool) -> tuple[Geometry, Sheets, Faces]:
    """A closed arc has one more row, on the axis."""
    mesh, count, kind = curves.topology, curves.count(Owner.PRIMITIVE), parms.type
    rows = parms.divs + ("closed", "openarc", "closedarc").index(kind)
    columns = each(count, lambda at: sides_of(mesh, at))
    sheets = Sheets.of(
        each(count, lambda at: ir.select(columns[at] > 0, rows, 0)),
        columns,
        filled(count, kind != "openarc"),
        mesh.closed,
    )
    is_arc = kind == "openarc"
    capped = each(count, lambda at: ir.eq(mesh.closed[at], int(is_arc)) & (columns[at] > 0)) if parms.cap else None
    faces = joining.faces(sheets, capped, int(not is_arc))

    def matrix(row: Value, is_spline: Value) -> Value:
        axis, share = euclid.unit_or(parms.dir, euclid.axis(1)), ir.to_float(row) / ir.to_float(parms.divs)
        degrees = share * 360.0 if kind == "closed" else lerp(parms.angle.x, parms.angle.y, share)
        sine, cosine = sincos_degrees(degrees)
        size = ir.select(is_spline & _is_round(parms, joining), 3.0 / (2.0 + cospi(2.0 / ir.to_float(parms.divs))), 1.0)
        size = ir.select(row > parms.divs, 0.0, size)
        units = (euclid.axis(number) for number in range(3))
        linear = matrices.from_rows(
            [
                axis * dot(axis, unit) * (1.0 - cosine * size) + (unit * cosine + cross(axis, unit) * sine) * size
                for unit in units
            ]
        )
        return transforms.affine(linear, parms.origin - multiply(parms.origin, linear))

    placed = each(
        sheets.rows.total, lambda at: matrix(sheets.rows.place(at)[1], curves.is_of(CURVES, sheets.rows.owners[at]))
    )
    owners = sheets.points.owners
    own = each(owners.count, lambda at: section_vertex(curves, sheets.place(at)[0], sheets.place(at)[2], is_reversed))
    made = spread(curves, own, faces.sheets, faces)
    within = dict.fromkeys((Owner.POINT, Owner.VERTEX))
    return (
        transformed(
            made, lambda owner, at: placed[owners[at if owner is Owner.POINT else faces.mesh.points[at]]], within
        ),
        sheets,
        faces,
    )


def _as_revolved(
    parms: Parms,
    made: Geometry,
    sheets: Sheets,
    faces: Faces,
    joining: Joining,
    curves: Geometry,
    *,
    keeps_meshes: bool,
) -> Geometry:
    along = curves, indices(curves.count(Owner.PRIMITIVE))
    return joining.typed(made, sheets, faces, along, 4 if _is_round(parms, joining) else 2, keeps_meshes=keeps_meshes)
