"""Distances over a mesh from a group of its points: the driver of templates/trees/paths.cpp."""

import ctypes
import functools

import numpy as np

from vopgen.codegen.templates import render
from vopgen.data import Array, Topology
from vopgen.library import topology as tables
from vopgen.runtime.topology import topology_table
from vopgen.toolchain import host


@functools.cache
def _library() -> ctypes.CDLL:
    return host.load(render("trees/paths.cpp"))


def find_paths(topology: Topology, positions: Array, members: Array, crosses_faces: bool) -> Array:
    """Two words for each point: its distance and the member that it leads to, or -1 for both."""
    count = len(positions)
    ints = [members, *(topology_table(topology, part, count) for part in tables.Topology._fields)]
    results = np.empty((4, count), np.int32)
    arrays = [np.ascontiguousarray(positions), *(np.ascontiguousarray(each, np.int32) for each in ints), *results]
    words = [*(each.ctypes.data for each in arrays), count, crosses_faces, 0]
    _library().vopgen_find_paths((ctypes.c_int64 * len(words))(*words))
    return results[:2].T.ravel()
