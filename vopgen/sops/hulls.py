"""SOPs that wrap points in polygons, and polygons in a texture."""

from vopgen import ir
from vopgen.algorithms.attributes import assign, required
from vopgen.algorithms.meshing.hulls import delaunay_triangles, hull
from vopgen.algorithms.meshing.islands import PLANES, unwrapped
from vopgen.algorithms.meshing.mesh import rebuild
from vopgen.algorithms.normals import with_fresh_normals
from vopgen.algorithms.removal import only_points, without_unused_points
from vopgen.algorithms.selection import as_flags, converted, flags_of, select
from vopgen.geometry import Attribute
from vopgen.geometry.primitives import OUTLINES, PLACED
from vopgen.ir import Value
from vopgen.library import euler
from vopgen.library.arithmetic import multiply, normalize
from vopgen.library.matrices import transpose
from vopgen.program import Geometry, Scalar, each, read, vector
from vopgen.tracing import ANY_TYPE, Fixed, Float, Group, Menu, Name, Parms, Toggle, Vector, sop
from vopgen.types import Owner, Type

_UP = (0.0, 1.0, 0.0)


def _plane(parms: Parms, is_set: bool, origin: str, distance: str, normal: str) -> tuple[Scalar, Scalar]:
    """A point and a normal, which is zero for the plane that fits best."""
    if not is_set:
        return vector(0.0, 0.0, 0.0), vector(0.0, 0.0, 0.0)
    return read(each(1, lambda _: ir.lift(parms[origin]) + normalize(parms[normal]) * parms[distance])), parms[normal]


@sop(
    "shrinkwrap::2.0",
    inputs=1,
    parms={
        "group": Group(),
        "type": Menu("xyz xy"),
        "planesrc": Menu("fitplane setplane"),
        "planeorigin": Vector(),
        "planedist": Float(),
        "planenormal": Vector(_UP),
        "shrinkamount": Float(),
        "preserveattribs": Toggle(),
        "removeinlinepoints": Fixed(True),
    },
    order="unconfirmed",
    takes=ANY_TYPE,
    keeps="",
    examples=[{"type": "xy", "planesrc": "setplane"}],
)
def shrinkwrap(parms: Parms, geometry: Geometry) -> Geometry:
    """The convex hull of some points, in space or in a plane."""
    chosen, is_flat = flags_of(geometry, parms.group, Owner.POINT), parms.type == "xy"
    plane = _plane(parms, is_flat and parms.planesrc == "setplane", "planeorigin", "planedist", "planenormal")
    source = only_points(geometry) if parms.preserveattribs else Geometry.of(geometry.positions)
    made, _, (positions,) = rebuild(source, hull, chosen, parms.shrinkamount, *plane, is_flat=is_flat)
    return made.with_positions(positions)


@sop(
    "triangulate2d::3.0",
    inputs=1,
    parms={
        "points": Group(),
        "planepossrc": Menu("fitplane setprojplane useattrib"),
        "origin": Vector(),
        "dist": Float(),
        "dir": Vector(_UP),
        "pos2attrib": Name("uv"),
        **dict.fromkeys(
            ("useconstredges", "useconstrpolys", "usesilhouettepolys", "refine", "keepprims"), Fixed(False)
        ),
        **dict.fromkeys(("removefromconvexhull", "ignorenonconstrpts", "allowmovinginteriorpts"), Fixed(False)),
        **dict.fromkeys(("usecontrsplitptgrp", "useconstrdedges"), Fixed(False)),
        "restorepos": Toggle(),
        "updatenmls": Toggle(True),
        "removeunusedpoints": Toggle(True),
        "removeduplicatepoints": Toggle(True),
    },
    ignored="options *constr* *silhouette* ignorepolybridges useexactconstruction outsideremoval refinement "
    "allowrefineonstrsplit *angle trianglesize maxarea *edgelength maxnewpts lloydsteps output* randseed",
    order="different",
    takes=ANY_TYPE,
    keeps="point detail",
    examples=[{"points": "0-12", "planepossrc": "setprojplane"}, {"planepossrc": "useattrib", "pos2attrib": "rest"}],
)
def triangulate2d(parms: Parms, geometry: Geometry) -> Geometry:
    """Joins points by Delaunay triangles in a plane, with no constraints."""
    chosen, places = flags_of(geometry, parms.points, Owner.POINT), geometry.positions
    plane = _plane(parms, parms.planepossrc == "setprojplane", "origin", "dist", "dir")
    if parms.planepossrc == "useattrib":
        given = required(geometry, Owner.POINT, parms.pos2attrib, (Type.VECTOR2, Type.VECTOR), "pos2attrib")
        places, plane = (
            each(given.count, lambda at: ir.vector(given[at].x, given[at].y, 0.0)),
            (plane[0], vector(0.0, 0.0, 1.0)),
        )
    made, _, (positions,) = rebuild(only_points(geometry), delaunay_triangles, chosen, places, *plane)
    made = made if parms.restorepos else made.with_positions(positions)
    goes = parms.removeunusedpoints, parms.removeduplicatepoints
    made = without_unused_points(made, each(chosen.count, lambda at: ir.select(chosen[at] > 0, goes[1], goes[0])))
    return with_fresh_normals(made) if parms.updatenmls else made


@sop(
    "uvunwrap",
    inputs=1,
    parms={
        "uvattrib": Name("uv"),
        "group": Group(),
        "nplanes": Menu(list(PLANES), "planes6"),
        "layout": Menu("strip square", "square"),
        "scale": Menu("none uniform stretch", "uniform"),
        "spacing": Float(0.0, 0.0),
        "rOrd": Menu(list(euler.ORDERS)),
        "r": Vector(),
    },
    ignored="planegroup",
    takes=OUTLINES | PLACED,
    examples=[{"r": [10, 20, 30]}],
)
def uvunwrap(parms: Parms, geometry: Geometry) -> Geometry:
    """Projects each polygon on the plane that it faces most, and lays the islands in rows, not as Houdini does."""

    def turned(at: Value) -> Value:
        order = ir.lift(euler.ORDERS.index(parms.rOrd))
        return multiply(geometry.positions[at], transpose(euler.to_matrix(parms.r, order, in_degrees=True)))

    chosen = select(geometry, parms.group, Owner.PRIMITIVE)
    options = {"planes": parms.nplanes, "layout": parms.layout, "scale": parms.scale}
    given = each(geometry.count(), turned), as_flags(geometry, Owner.PRIMITIVE, chosen), parms.spacing
    values = unwrapped(*geometry.topology, *given, **options).as_long_as(geometry.count(Owner.VERTEX))
    within = chosen and converted(geometry, chosen, Owner.PRIMITIVE, Owner.VERTEX)
    return assign(geometry, Owner.VERTEX, parms.uvattrib, values, within, Attribute.named("uv", Type.VECTOR))
