"""The surface that an emitter draws from, as `lowering/emission.py` reads it."""

from typing import NamedTuple

import numpy as np

from vopgen.runtime.geometry import Geometry
from vopgen.runtime.state import State
from vopgen.sources.scattering import pieces_of
from vopgen.targets import Buffer
from vopgen.types import Owner, Type


class Surface(NamedTuple):
    corners: Buffer  # three vertices for each triangle or segment
    ends: Buffer  # of each one's share of the ints from 0 below 2^31
    area: float  # with the lengths of curves, and weighted by the density


def surface_of(geometry: Geometry, density: str) -> Surface:
    def make() -> Surface:
        with np.errstate(all="ignore"):
            pieces, sizes = pieces_of(geometry.data(()))
            if weights := geometry.buffers.get((Owner.POINT, density)):
                a, b, c = np.maximum(weights.values(), 0).astype(np.float64)[geometry.topology.points[pieces.T]]
                sizes = sizes * np.where(pieces[:, 1] == pieces[:, 2], (a + b) / 2, (a + b + c) / 3)
        usable = np.isfinite(sizes) & (sizes > 0)
        ends = np.cumsum(sizes[usable])
        area = float(ends[-1]) if len(ends) else 0.0
        tables = (pieces[usable].ravel(), np.floor(ends / area * (2**31 - 1)))
        corners, shares = (Buffer.of(table, Type.INT, geometry.target.memory) for table in tables)
        return Surface(corners, shares, area)

    versions = [buffer.version for name in ("P", density) if (buffer := geometry.buffers.get((Owner.POINT, name)))]
    return geometry.derived(("emission", density), tuple(versions), make)


def emission_table(state: State, geometry: str, density: str, part: str) -> Buffer:
    table: Buffer = getattr(surface_of(state.geometry[geometry], density), part)
    return table
