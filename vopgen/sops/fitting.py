"""Fitting splines to points."""

from vopgen.algorithms.fitting import interpolated
from vopgen.algorithms.primitives import having_sides
from vopgen.algorithms.selection import converted, select
from vopgen.algorithms.splitting import split_points
from vopgen.geometry.intrinsics import HIGHEST_ORDER
from vopgen.geometry.primitives import CURVES, POLYGONS, PrimType
from vopgen.program import Geometry
from vopgen.tracing import Fixed, FixedMenu, Group, Int, Menu, Parms, sop
from vopgen.types import Owner

_POWERS = {"uniform": 0.0, "chrdlen": 1.0, "centrip": 0.5}  # of a chord's length, which is its share of the parameter


@sop(
    "fit",
    inputs=1,
    parms={
        "group": Group(),
        "method": FixedMenu("approx interp", "interp", without="approx"),
        "type": FixedMenu("nurbs bezier", without="bezier"),
        "orderu": Int(4, 2, HIGHEST_ORDER),
        "scope": FixedMenu("global local breakpnt", without="local breakpnt"),
        "dataparmu": Menu(list(_POWERS), "chrdlen"),
        "closeu": FixedMenu("nonewu wu ifprimwu", "ifprimwu", without="nonewu wu"),
        "corners": Fixed(False),
    },
    ignored="surftype orderv tol smooth multiple? dataparmv closev",
    order="unconfirmed",
    takes=POLYGONS | CURVES,
)
def fit(parms: Parms, geometry: Geometry) -> Geometry:
    """Makes each polygon or curve the NURBS curve that passes through its points, and has as many."""
    group, mesh = select(geometry, parms.group, Owner.PRIMITIVE), geometry.topology
    chosen = having_sides(mesh, group, least=2)
    geometry = split_points(geometry, chosen=converted(geometry, chosen, Owner.PRIMITIVE, Owner.VERTEX))
    columns = geometry.positions, mesh.offsets, geometry.topology.points, mesh.closed, chosen
    positions, orders, bases = interpolated(*columns, parms.orderu, power=_POWERS[parms.dataparmu])
    basis = {"uorder": orders.as_long_as(chosen.count), "ubasis": bases.as_long_as(chosen.count)}
    return geometry.with_positions(positions.as_long_as(geometry.count())).as_type(
        PrimType.NURBS_CURVE, chosen, **basis
    )
