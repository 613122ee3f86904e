"""Cut polygons into triangles that cover them exactly, concave ones too."""

import numpy as np

from vopgen.data import Array, Topology
from vopgen.sources import exact, meshes


def triangulate(topology: Topology, corners: Array, normals: Array) -> Array:
    """Rows of three vertices. `corners` has each vertex's position, and `normals` each primitive's normal."""
    counts = np.maximum(np.diff(topology.offsets) - 2, 0) * topology.closed
    primitive = np.repeat(np.arange(len(counts)), counts)
    first = topology.offsets[primitive]
    second = first + 1 + meshes.counting_within(counts)
    triangles = np.stack([first, second, second + 1], axis=1)
    a, b, c = corners[triangles.T]
    folded = _turn(a, b, c, normals[primitive]) < -1e-9 * exact.dot(normals, normals)[primitive]
    ends = np.cumsum(counts)
    for concave in np.unique(primitive[folded]):  # a fan from the first vertex would leave these
        vertices = np.arange(topology.offsets[concave], topology.offsets[concave + 1])
        triangles[ends[concave] - counts[concave] : ends[concave]] = _clip_ears(vertices, corners, normals[concave])
    return triangles


def _turn(a: Array, b: Array, c: Array, normal: Array) -> Array:
    """Positive where a, b, c run clockwise seen from the front."""
    return exact.dot(np.cross(c - a, b - a), normal)


def _clip_ears(vertices: Array, corners: Array, normal: Array) -> list[Array]:
    triangles, misses = [], 0
    while len(vertices) > 3:
        a, b, c = corners[vertices[:3]]
        others = corners[vertices[3:]]
        inside = (_turn(a, b, others, normal) > 0) & (_turn(b, c, others, normal) > 0)
        inside &= _turn(c, a, others, normal) >= 0
        # A polygon that crosses itself may have no ear: after a whole round, cut anywhere.
        if (_turn(a, b, c, normal) >= 0 and not inside.any()) or misses > len(vertices):
            triangles.append(vertices[:3])
            vertices, misses = np.delete(vertices, 1), 0
        else:
            vertices, misses = np.roll(vertices, -1), misses + 1
    return [*triangles, vertices]
