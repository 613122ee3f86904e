"""Splines through points, which SciPy finds."""

import numpy as np

from vopgen.data import Array
from vopgen.errors import Error
from vopgen.geometry.bases import text_of
from vopgen.program import host
from vopgen.types import Type


@host(Type.VECTOR, Type.INT, Type.STRING)
def interpolated(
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
