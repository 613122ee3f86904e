"""Convex hulls and Delaunay triangles. Hulls in space come from templates/trees/hull.cpp, and the rest from Qhull."""

import ctypes
import functools
from typing import Any

import numpy as np

from vopgen.algorithms.meshing.arrays import distinct, dot, flagged, length, rows_at
from vopgen.algorithms.meshing.mesh import Mesh, Mix, Rebuilt, rebuilding
from vopgen.algorithms.offsets import fitted_plane
from vopgen.codegen.templates import render_once
from vopgen.data import Array
from vopgen.toolchain.host import load
from vopgen.types import Type

_FLAT = 1e-6  # how far two faces may be from one plane, as a share of the whole size
_NO_POLYGONS = np.zeros(0, np.int32), np.zeros(0, np.int32)


def _in_plane(places: Array, origin: Array, normal: Array) -> tuple[Array, Array, Array]:
    """Two coordinates for each place, and the plane's origin and axes. A normal of zero asks for the best fit."""
    origin, axes = fitted_plane(np.repeat(places, 2, axis=0), np.array(origin, float), np.array(normal, float))
    return dot((places - origin)[:, None], axes), origin, axes


def _spread(flat: Array, origin: Array, axes: Array) -> Array:
    return np.asarray(origin + flat[:, :1] * axes[0] + flat[:, 1:] * axes[1])


def _members(mesh: Mesh, chosen: Array) -> Array:
    return np.flatnonzero((chosen != 0) & np.isfinite(mesh.positions).all(axis=1))


def _anew(sizes: Array, corners: Array, sources: Array, positions: Array) -> Rebuilt:
    none = Mix(np.zeros(len(corners), np.int64), corners[:0], np.zeros(0))
    return Rebuilt(sizes, corners, sizes > 0, Mix.copies(sources), none, np.full(len(sizes), -1), [positions])


@rebuilding(Type.VECTOR)
def hull(mesh: Mesh, chosen: Array, shrink: float, origin: Array, normal: Array, *, is_flat: bool) -> Rebuilt:
    """Of some points, with its faces moved inwards. Points in a plane give one polygon. The extra is the positions."""
    return _hull(mesh, _members(mesh, chosen), shrink, origin, normal, is_flat)


def _hull(mesh: Mesh, members: Array, shrink: float, origin: Array, normal: Array, is_flat: bool) -> Rebuilt:
    own = places = rows_at(mesh.positions, members)
    if is_flat:
        own, origin, axes = _in_plane(places, origin, normal)
    polygons = _polygon if is_flat else _polyhedron
    (sizes, corners), points = polygons(own), own
    if not len(sizes) and not is_flat and len(own) > 2:
        return _hull(mesh, members, shrink, origin, np.zeros(3), True)
    if shrink and len(sizes):
        sizes, corners = polygons(points := _shrunk(own[distinct(corners)], shrink))
    is_used = flagged(corners, len(points))
    points, sources = points[is_used], np.flatnonzero(is_used)
    if shrink and len(sizes):
        from scipy.spatial import cKDTree

        sources = cKDTree(own).query(points)[1]
    positions = _spread(points, origin, axes) if is_flat else points
    return _anew(sizes, np.cumsum(is_used)[corners] - 1, members[sources], positions)


def _polygon(places: Array) -> tuple[Array, Array]:
    """The size and points of the hull of places in a plane; nothing if they are in one line."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        corners = ConvexHull(places).vertices[::-1]
    except (QhullError, ValueError):
        return _NO_POLYGONS
    return np.array([len(corners)]), corners


def _polyhedron(places: Array) -> tuple[Array, Array]:
    """The sizes and points of a hull's polygons; nothing if it is flat."""
    if (count := len(places)) < 4:
        return _NO_POLYGONS
    axes = np.ascontiguousarray(places.T)
    low, high = axes.min(axis=1), axes.max(axis=1)
    power = 30 - np.frexp((high - low).max())[1]  # of two, so that most floats of 32 bits are not rounded at all
    points, room, sizes, corners = (np.empty((count, width), np.int32) for width in (4, 36, 2, 6))
    points[:, :3] = np.rint(np.ldexp(axes - low[:, None], power)).T
    distance = _FLAT * length(np.ldexp(high - low, power))
    made = _library()(points, count, room, distance, 100 * _FLAT, sizes, corners)
    return sizes.ravel()[:made], corners.ravel()[: sizes.ravel()[:made].sum()]


@functools.cache
def _library() -> Any:
    function, ints = load(render_once("trees/hull.cpp")).vopgen_hull, np.ctypeslib.ndpointer(np.int32)
    function.argtypes = ints, ctypes.c_int, ints, ctypes.c_double, ctypes.c_double, ints, ints
    return function


def _shrunk(places: Array, distance: float) -> Array:
    """The corners of what lies a distance behind all the faces of a hull; none if nothing is left."""
    from scipy.spatial import ConvexHull, HalfspaceIntersection, QhullError

    try:
        planes = ConvexHull(places).equations + np.eye(places.shape[1] + 1)[-1] * distance
        corners = HalfspaceIntersection(planes, _deepest(planes)).intersections
    except (QhullError, ValueError):
        return places[:0]
    return np.asarray(corners[np.isfinite(corners).all(axis=1)])


def _deepest(planes: Array) -> Array:
    """The place that lies furthest behind all of some planes."""
    from scipy.optimize import linprog

    rows = np.column_stack([planes[:, :-1], np.ones(len(planes))])
    return np.asarray(linprog(-np.eye(rows.shape[1])[-1], rows, -planes[:, -1], bounds=(None, None)).x[:-1])


@rebuilding(Type.VECTOR)
def delaunay_triangles(mesh: Mesh, chosen: Array, places: Array, origin: Array, normal: Array) -> Rebuilt:
    """Between some points, as their places lie in a plane. The extra is the positions there."""
    from scipy.spatial import Delaunay, QhullError

    members = _members(mesh, chosen * np.isfinite(places).all(axis=1))
    flat, origin, axes = _in_plane(places[members].astype(np.float64), origin, normal)
    try:
        corners = members[Delaunay(flat).simplices[:, ::-1]].ravel()
    except (QhullError, ValueError):  # they are too few, or in one line
        corners = members[:0]
    positions = mesh.positions.copy()
    positions[members] = _spread(flat, origin, axes)
    return _anew(np.full(len(corners) // 3, 3), corners, np.arange(len(positions)), positions)
