"""An emitter, and the surface that it draws from."""

from typing import NamedTuple

import numpy as np

from vopgen.algorithms.triangles import simplices
from vopgen.data import Array
from vopgen.errors import Error, unknown
from vopgen.program import Column, Geometry, Number, Scalar, Topology, derived, host, scalar
from vopgen.types import Owner, Type


class Emitter(NamedTuple):
    """Where new points are put, and how they start. The `emit` SOP's parms of these names say what each means."""

    shape: str
    source: Geometry | None = None
    seed: Number = 0
    center: Number = 0.0
    size: Number = 0.0
    velocity: Number = 0.0
    variance: Number = 0.0
    is_round: bool = False  # the variance fills an ellipsoid, and not a box
    life: Number = 0.0
    life_variance: Number = 0.0
    density: str = ""
    inherit: str = "*"
    inherit_velocity: Number = 1.0

    def room(self) -> Scalar:
        """The area of a surface, or else how many places there are to choose from."""
        if not (source := self.source):
            return scalar(1)
        if self.shape != "surface":
            return source.count()
        if self.density and source.type_of(Owner.POINT, self.density) not in (Type.FLOAT, Type.INT):
            raise Error(f"density: {unknown('point attribute of one number', self.density, source.names(Owner.POINT))}")
        weights = filter(None, [source.column(Owner.POINT, self.density)])
        return surface_of(source.positions, source.topology, *weights).area


class EmittingSurface(NamedTuple):
    corners: Column  # three vertices for each triangle or segment
    ends: Column  # of each one's share of the ints from 0 below 2^31
    area: Scalar  # with the lengths of curves, and weighted by the density


@derived
def surface_of(positions: Column, mesh: Topology, *density: Column) -> EmittingSurface:
    return EmittingSurface(*_measured(positions, mesh.points, *simplices(positions, mesh)[:3], *density))


@host(Type.INT, Type.INT, float, work="emits from a surface that changes")
def _measured(positions: Array, points: Array, *columns: Array) -> tuple[Array, Array, float]:
    pieces = np.stack(columns[:3], axis=1)[np.argsort(columns[0], kind="stable")]
    is_segment = pieces[:, 1] == pieces[:, 2]
    a, b, c = positions.astype(np.float64)[points[pieces.T]]
    x, y, z = np.where(is_segment[:, None], b - a, np.cross(b - a, c - a) / 2).T
    sizes = np.sqrt(x * x + y * y + z * z)
    for weights in columns[3:]:
        a, b, c = np.maximum(weights, 0).astype(np.float64)[points[pieces.T]]
        sizes = sizes * np.where(is_segment, (a + b) / 2, (a + b + c) / 3)
    usable = np.isfinite(sizes) & (sizes > 0)
    ends = np.cumsum(sizes[usable])
    area = float(ends[-1]) if len(ends) else 0.0
    return pieces[usable].ravel(), np.floor(ends / area * (2**31 - 1)), area
