"""Turning the edge between two triangles, which is done to many at once wherever they do not touch."""

from collections.abc import Callable

import numpy as np

from vopgen.algorithms.meshing.arrays import (
    across,
    among,
    cross,
    dot,
    edge_keys,
    flagged,
    least_at,
    length,
    rows_at,
    shuffled,
)
from vopgen.algorithms.meshing.mesh import Mesh
from vopgen.data import Array

_LEAST_AGREEMENT = 0.5  # the cosine between the normals of two triangles


def delaunay(
    triangles: Array, positions: Array, rounds: int, is_hard: Callable[[Array, Array], Array] | None = None
) -> Array:
    """With edges turned where the two angles that face them add up to over 180 degrees, but not across a fold."""
    triangles, active = triangles.copy(), np.ones(len(positions), bool)
    for turn in range(rounds):
        near = np.flatnonzero(touching(triangles, active))
        mesh = Mesh.of_triangles(rows_at(triangles, near), positions)
        own = np.flatnonzero(mesh.twins > np.arange(len(mesh.twins)))
        own = own[active[mesh.points[own]] & active[mesh.ends[own]]]
        quads = np.stack([mesh.points[each] for each in (own, mesh.twins[own], *mesh.before[[own, mesh.twins[own]]])])
        wanted = _gains(*rows_at(positions, quads))
        own, quads = own[wanted], quads[:, wanted]
        keys = edge_keys(quads[2], quads[3])
        around = rows_at(triangles, touching(triangles, flagged(quads[2], len(positions))))
        is_free = ~among(keys, edge_keys(around, np.roll(around, 1, axis=1))) & (quads[2] != quads[3])
        is_free &= ~is_hard(quads[0], quads[1]) if is_hard else True
        if not is_free.any():
            break
        own, quads, keys = own[is_free], quads[:, is_free], keys[is_free]
        sides, claims = np.stack([own, mesh.twins[own]]) // 3, shuffled(len(own), turn)
        wins = np.flatnonzero((least_at(sides.ravel(), np.tile(claims, 2), len(near))[sides] == claims).all(axis=0))
        wins = wins[np.unique(keys[wins], return_index=True)[1]]
        triangles[near[sides[0, wins]]] = quads[[0, 3, 2]][:, wins].T
        triangles[near[sides[1, wins]]] = quads[[1, 2, 3]][:, wins].T
        active = flagged(quads, len(positions))
    return triangles


def touching(triangles: Array, points: Array) -> Array:
    """Flags for those with any flagged point."""
    return across(np.logical_or, points[triangles])


def _gains(a: Array, b: Array, c: Array, d: Array) -> Array:
    """Whether the triangles abc and bad are better as adc and bcd."""
    ca, cb, da, db = a - c, b - c, a - d, b - d
    near, far = cross(ca, cb), cross(db, da)
    sizes = length(near), length(far)
    gains = dot(ca, cb) * sizes[1] + dot(da, db) * sizes[0] < -1e-6 * sizes[0] * sizes[1]
    at = np.flatnonzero(gains)
    is_flat = dot(near[at], far[at]) >= _LEAST_AGREEMENT * (sizes[0] * sizes[1])[at]
    is_flat |= np.minimum(*sizes)[at] < 1e-4 * np.maximum(*sizes)[at]
    gains[at] = is_flat & (dot(cross(da[at], ca[at]), cross(cb[at], db[at])) > 0)
    return np.asarray(gains)
