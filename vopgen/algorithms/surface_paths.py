"""The shortest ways over a mesh to the nearest of some points. That is serial work: see templates/trees/paths.cpp."""

import ctypes
import functools

import numpy as np

from vopgen.algorithms.connectivity import point_vertices, vertex_primitives
from vopgen.algorithms.facets import as_vectors
from vopgen.codegen.templates import render_once
from vopgen.data import Array
from vopgen.program import Column, Topology, derived, host
from vopgen.toolchain.host import load
from vopgen.types import Type


@derived
def paths(positions: Column, mesh: Topology, members: Column, *, crosses_faces: bool) -> tuple[Column, Column]:
    """Each point's distance from the nearest member, and which that is; -1 for both if it reaches none."""
    tables = *mesh, vertex_primitives(mesh), *point_vertices(mesh, positions.count)
    distances, sources = _find_paths(positions, members, *tables, crosses_faces=crosses_faces)
    return distances.as_long_as(positions.count), sources.as_long_as(positions.count)


@functools.cache
def _library() -> ctypes.CDLL:
    return load(render_once("trees/paths.cpp"))


@host(Type.FLOAT, Type.INT, work="measures distances over a surface that changes")
def _find_paths(positions: Array, *ints: Array, crosses_faces: bool) -> tuple[Array, Array]:
    results = np.empty((4, len(positions)), np.int32)
    arrays = [*map(np.ascontiguousarray, (as_vectors(positions), *ints)), *results]
    words = [*(each.ctypes.data for each in arrays), len(positions), crosses_faces, 0]
    _library().vopgen_find_paths((ctypes.c_int64 * len(words))(*words))
    return results[0].view(np.float32), results[1]
