"""Measure, in both its versions."""

import operator

from vopgen import ir
from vopgen.algorithms.attributes import KEYS, NUMBERS, assign, found, required
from vopgen.algorithms.centroids import centres_of_mass
from vopgen.algorithms.components import patches
from vopgen.algorithms.connectivity import vertices_after
from vopgen.algorithms.conversion import faceted, refused
from vopgen.algorithms.intrinsics import size
from vopgen.algorithms.normals import area_vectors
from vopgen.algorithms.promotion import combined, touching
from vopgen.algorithms.runs import Lists, rank, reduce
from vopgen.algorithms.selection import as_flags, is_chosen, select
from vopgen.algorithms.surfaces import curvatures
from vopgen.errors import Error, Lacking
from vopgen.geometry.primitives import POLYGONS
from vopgen.ir import Value
from vopgen.library.arithmetic import cross, divide, length
from vopgen.program import Column, Geometry, each, filled, indices, take
from vopgen.tracing import ANY_TYPE, Class, Fixed, Group, Menu, Name, Parms, Toggle, Vector, optional, sop
from vopgen.types import Owner, Type

_LATER = "laplacian boundaryintegral surfaceintegral"
_FOR_DISPLAY = "measurement visrange userangem?? rangem?? usecenterwidth width widthscale centertype fixedcenter"


def _sizes(geometry: Geometry, what: str, within: Column | None, apex: ir.Operand = 0.0) -> Column:
    """Of each primitive; 0 outside the group. A volume is that of the cone from an apex."""
    count = geometry.count(Owner.PRIMITIVE)
    return each(count, lambda at: ir.select(is_chosen(within, at), size(geometry, what, at, apex), 0.0))


def _gradients(parms: Parms, geometry: Geometry, within: Column | None) -> Column:
    """Of each primitive, times its area: by Green's theorem, a sum round its edges."""
    refused(geometry, ANY_TYPE - POLYGONS, as_flags(geometry, Owner.PRIMITIVE, within), "measure gradients on")
    values, mesh, positions = found(geometry, Owner.VERTEX, parms.srcattrib), geometry.topology, geometry.positions
    if not values or values.form.items or values.type not in NUMBERS:
        raise Lacking(f"parm srcattrib: there is no attribute {parms.srcattrib!r} of numbers")
    part = min("xyz".index(parms.srccomp), values.type.size - 1) if values.type.shape else 0
    areas, after = area_vectors(geometry), vertices_after(mesh)

    def gradient(at: Value) -> Value:
        def height(vertex: Value) -> Value:
            return ir.to_float(ir.components(values[vertex])[part])

        def add(vertex: Value, so_far: Value) -> list[Value]:
            edge = positions[mesh.points[after[vertex]]] - positions[mesh.points[vertex]]
            return [so_far + edge * ((height(vertex) + height(after[vertex])) * 0.5 - height(mesh.offsets[at]))]

        (around,) = Lists(mesh.offsets, indices(mesh.points.count)).fold(at, [ir.zero(Type.VECTOR)], add)
        return ir.select(is_chosen(within, at), cross(divide(areas[at], length(areas[at])), around), 0.0)

    return each(areas.count, gradient)


@sop(
    "measure::2.0",
    inputs=1,
    parms={
        "group": Group(),
        "grouptype": Class("points prims", "prims"),
        "measure": Menu(
            "perimeter area volume centroid curvature gradient laplacian boundaryintegral surfaceintegral",
            "area",
            _LATER,
        ),
        "srcattrib": Name("P"),
        "srccomp": Menu("x y z vector", without="vector"),
        "integrationdomain": Menu("element piece throughout"),
        "refinetomanifold": Toggle(True, formerly=False),
        "pieceattrib": Name("class"),
        "attribname": Name("area"),
        **optional("usetotalattrib", "totalattribname", Name("totalarea")),
        **dict.fromkeys(("usecustompos", "userangegroup", "bakeintooutput", "useremaprange"), Fixed(False)),
        "curvaturetype": Menu("gaussian mean principal curvedness", "mean", "principal"),
        "divideelementarea": Toggle(),
        "scalenormalize": Toggle(True),
    },
    ignored=f"{_FOR_DISPLAY} colorramp* vectorscale output principal* umbiliccutoff integrationmode "
    "posattrib rangegroup remaprange",
    examples=[{"integrationdomain": "piece", "pieceattrib": "name"}, {"measure": "curvature", "grouptype": "points"}],
    takes=ANY_TYPE,
)
def measure(parms: Parms, geometry: Geometry) -> Geometry:
    """The area, perimeter or signed volume of primitives, or their centroids; gradients; or the curvature at points."""
    owner, what, domain = parms.grouptype, parms.measure, parms.integrationdomain
    if what == "curvature":
        return _with_curvature(parms, geometry)
    if what == "centroid":
        return _with_centroids(parms, geometry)
    if parms.divideelementarea and what != "gradient":
        raise Error(f"parm divideelementarea: dividing the {what} by the area is not supported")
    if owner is Owner.POINT and (what, domain) != ("gradient", "element"):
        raise Error(f"parm grouptype: on points, only each one's gradient is supported, not the {what} by {domain}")
    if what == "perimeter" and domain != "element":
        raise Error("parm integrationdomain: the perimeter of several primitives together is not supported")
    within = select(geometry, parms.group, owner)
    faces = within if owner is Owner.PRIMITIVE else None
    amounts = (
        [_gradients(parms, geometry, faces), _sizes(geometry, "area", faces)]
        if what == "gradient"
        else [_sizes(geometry, what, faces)]
    )
    result = geometry
    if parms.totalattribname:
        result = assign(result, Owner.DETAIL, parms.totalattribname, reduce(amounts[0], operator.add))
    if owner is Owner.POINT:
        amounts = [combined(each, touching(geometry, Owner.PRIMITIVE, owner), "sum") for each in amounts]
    elif domain != "element":
        values = (
            required(geometry, owner, parms.pieceattrib, KEYS, "pieceattrib")
            if domain == "piece"
            else filled(amounts[0].count, 0)
        )
        pieces = (
            patches(geometry.topology, values=values) if domain == "piece" and parms.refinetomanifold else rank(values)
        )
        amounts = [take(combined(each, pieces.sets, "sum"), pieces.ranks) for each in amounts]
    column = each(amounts[0].count, lambda at: divide(amounts[0][at], amounts[1][at])) if amounts[1:] else amounts[0]
    return assign(result, owner, parms.attribname, column, within)


def _with_centroids(parms: Parms, geometry: Geometry) -> Geometry:
    if (parms.grouptype, parms.integrationdomain) != (Owner.PRIMITIVE, "element") or parms.totalattribname:
        raise Error("parm measure: a centroid is supported only for each primitive by itself, with no total")
    count = refused(geometry, ANY_TYPE - POLYGONS, None, "measure centroids of").count(Owner.PRIMITIVE)
    centres = centres_of_mass(geometry, Owner.PRIMITIVE, indices(count), count)
    return assign(geometry, Owner.PRIMITIVE, parms.attribname, centres, select(geometry, parms.group, Owner.PRIMITIVE))


def _with_curvature(parms: Parms, geometry: Geometry) -> Geometry:
    """By default it is summed over each point's area, and then freed of its units by that area."""
    if parms.grouptype is not Owner.POINT:
        raise Error("parm measure: curvature is supported only on points; set grouptype to points")
    if parms.integrationdomain != "element" or parms.totalattribname:
        raise Error("parm measure: curvature is supported only for each point by itself, with no total")
    if parms.divideelementarea and parms.scalenormalize:
        raise Error("parm scalenormalize: together with divideelementarea, it is not supported")
    (areas, turns, bends), kind = curvatures(faceted(geometry)), parms.curvaturetype

    def curvature(at: Value) -> Value:
        gaussian, mean = divide(turns[at], areas[at]), divide(bends[at], areas[at])
        curvedness = ir.sqrt(ir.maximum(mean * mean * 2.0 - gaussian, ir.absolute(gaussian)))
        value = {"gaussian": gaussian, "mean": mean, "curvedness": curvedness}[kind]
        if parms.divideelementarea:
            return value
        return value * (ir.sqrt(areas[at]) if parms.scalenormalize and kind != "gaussian" else areas[at])

    return assign(geometry, Owner.POINT, parms.attribname, curvature, select(geometry, parms.group, Owner.POINT))


@sop(
    "measure",
    inputs=1,
    parms={
        "group": Group(),
        "type": Menu("perimeter area curvature volume", without="curvature"),
        **optional("override", "attribname", Name("area")),
        "t": Vector(),
    },
    ignored="curve curvetype",
    takes=ANY_TYPE,
)
def old_measure(parms: Parms, geometry: Geometry) -> Geometry:
    """Measure before Houdini 17.5: the perimeter, area or volume of each primitive."""
    within = select(geometry, parms.group, Owner.PRIMITIVE)
    sizes = _sizes(geometry, parms.type, within, parms.t if parms.type == "volume" else 0.0)
    return assign(geometry, Owner.PRIMITIVE, parms.attribname or parms.type, sizes, within)
