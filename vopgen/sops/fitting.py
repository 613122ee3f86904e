"""Fitting splines to points."""

import numpy as np

from vopgen.algorithms.primitives import having_sides
from vopgen.algorithms.selection import converted, select
from vopgen.algorithms.splitting import split_points
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.geometry.bases import text_of
from vopgen.geometry.intrinsics import HIGHEST_ORDER
from vopgen.geometry.primitives import CURVES, POLYGONS, PrimType
from vopgen.program import Geometry, host
from vopgen.tracing import Fixed, FixedMenu, Group, Int, Menu, Parms, sop
from vopgen.types import Owner, Type

_POWERS = {"uniform": 0.0, "chrdlen": 1.0, "centrip": 0.5}  # of a chord's length, which is its share of the parameter


@host(Type.VECTOR, Type.INT, Type.STRING)
def _interpolated(
    positions: Array, offsets: Array, points: Array, closed: Array, chosen: Array, order: int, *, power: float
) -> tuple[Array, Array, Array]:
    """The points' new places, and each curve's order and basis. Knots are means of parameters, as de Boor advises."""
    from scipy.interpolate import make_interp_spline

    moved, orders, bases = positions.copy(), np.zeros(len(chosen), np.int32), np.full(len(chosen), "", object)
    for curve in np.flatnonzero(chosen):
        own, wraps = points[offsets[curve] : offsets[curve + 1]], bool(closed[curve])
        data, degree = positions[np.append(own, own[: int(wraps)])].astype(float), min(order, len(own)) - 1
        if not np.isfinite(data).all():
            raise Error("a position is not a finite number")
        steps = np.linalg.norm(np.diff(data, axis=0), axis=1) ** power
        places = np.cumsum([0.0, *np.maximum(steps, steps.mean() * 1e-4 or 1.0)])
        places /= places[-1]
        if wraps:
            spline = make_interp_spline(places, data, degree, bc_type="periodic")
        else:
            means = np.convolve(places, np.ones(degree) / degree, "valid")[1:-1]
            spline = make_interp_spline(places, data, degree, np.pad(means, degree + 1, constant_values=(0, 1)))
        moved[own], orders[curve] = spline.c[: len(own)], degree + 1
        bases[curve] = text_of({"endinterpolation": not wraps, "knots": spline.t.round(9).tolist()})
    return moved, orders, bases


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
    positions, orders, bases = _interpolated(*columns, parms.orderu, power=_POWERS[parms.dataparmu])
    basis = {"uorder": orders.as_long_as(chosen.count), "ubasis": bases.as_long_as(chosen.count)}
    return geometry.with_positions(positions.as_long_as(geometry.count())).as_type(
        PrimType.NURBS_CURVE, chosen, **basis
    )
