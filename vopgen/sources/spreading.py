"""Our stand-in for the Scatter SOP's relaxation: choose evenly spaced points from a larger random set.

Nothing moves, so the points stay on their surface and keep its density.
"""

import numpy as np

from vopgen.data import Array
from vopgen.sources import exact

CANDIDATES = 8  # for each point
_INDEX_BITS, _PLACE_BITS = 26, 14
MOST_SPREAD = (1 << _INDEX_BITS) // CANDIDATES


def spread(positions: Array) -> Array:
    """Halve the candidates along their longest side until each cell has one point's share, and pick its middle one.

    Returns the indices of the chosen, in rising order.
    """
    if not len(positions):
        return np.zeros(0, np.int64)
    columns = np.ascontiguousarray(positions.T)
    index = np.arange(len(positions))
    edges = np.array([0, len(positions) // CANDIDATES])  # of the cells, counted in points
    while (np.diff(edges) > 1).any():
        order = _sorted_within_cells(columns, edges * CANDIDATES)
        columns, index = columns.take(order, axis=1), index[order]
        edges = np.union1d(edges, (edges[:-1] + edges[1:]) // 2)
    cells = columns.T.reshape(-1, CANDIDATES, 3).astype(np.float64)
    offsets = cells - np.cumsum(cells, axis=1)[:, -1:] / CANDIDATES
    return np.sort(index[edges[:-1] * CANDIDATES + exact.dot(offsets, offsets).argmin(axis=1)])


def _sorted_within_cells(columns: Array, edges: Array) -> Array:
    """One sort of keys that hold the cell, the place along its longest side, and the index, so that none tie."""
    sizes, count = np.diff(edges), columns.shape[1]
    low = np.minimum.reduceat(columns, edges[:-1], axis=1)
    extent = np.maximum.reduceat(columns, edges[:-1], axis=1).astype(np.float64) - low
    cell, axis = np.arange(len(sizes)), extent.argmax(axis=0)
    scale = ((1 << _PLACE_BITS) - 1) / np.maximum(extent[axis, cell], 1e-30)
    along = columns.ravel()[np.repeat(axis * count, sizes) + np.arange(count)] - np.repeat(low[axis, cell], sizes)
    place = (along * np.repeat(scale, sizes)).astype(np.int64)
    keys = (np.repeat(cell << _PLACE_BITS, sizes) + place << _INDEX_BITS) + np.arange(count)
    return np.asarray(np.sort(keys) & (1 << _INDEX_BITS) - 1)
