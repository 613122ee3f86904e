"""The triangles and segments that a search of primitives finds, as templates/trees/build.cpp.j2 reads them."""

import numpy as np

from vopgen import ir
from vopgen.algorithms.primitives import sides_of
from vopgen.algorithms.runs import any_of, owners_of
from vopgen.algorithms.triangles import triangulate
from vopgen.data import Array
from vopgen.ir import Value
from vopgen.library import arrays
from vopgen.library.searches import PIECE_WORDS, SEGMENT, TRIANGLE
from vopgen.program import Column, Scalar, Topology, derived, each, host, scan, take, when
from vopgen.types import Type


def facets(mesh: Topology, corners: Column, positions: Column) -> Column:
    """A row of words for each, in the order of the primitives. `corners` says where each vertex finds its position."""
    return when(_has_ngons(mesh), lambda: _cut(positions, mesh, corners), lambda: _fanned(mesh, corners))


@derived
def _has_ngons(mesh: Topology) -> Scalar:
    return any_of(each(mesh.closed.count, lambda at: ir.ne(mesh.closed[at], 0) & (sides_of(mesh, at) > 4)))


@derived
def _fanned(mesh: Topology, corners: Column) -> Column:
    return _rows(mesh, corners, None)


@derived
def _cut(positions: Column, mesh: Topology, corners: Column) -> Column:
    """Only how polygons of over four sides are cut depends on the positions."""
    return _rows(mesh, corners, _ngon_triangles(mesh.offsets, mesh.closed, take(positions, corners)))


def _rows(mesh: Topology, corners: Column, cuts: Column | None) -> Column:
    def is_face(primitive: Value) -> Value:
        return ir.ne(mesh.closed[primitive], 0) & (sides_of(mesh, primitive) > 2)

    def count(primitive: Value) -> Value:
        sides = sides_of(mesh, primitive)
        return ir.select(is_face(primitive), sides - 2, ir.maximum(sides - 1, ir.minimum(sides, 1)))

    offsets, total = scan(each(mesh.closed.count, count))
    owners = owners_of(offsets, total)
    if cuts:
        earlier, _ = scan(
            each(mesh.closed.count, lambda at: ir.select(is_face(at) & (sides_of(mesh, at) > 4), count(at), 0))
        )

    def word(at: Value) -> Value:
        row = at / PIECE_WORDS
        part, primitive = at - row * PIECE_WORDS, owners[row]
        which, first, sides = row - offsets[primitive], mesh.offsets[primitive], sides_of(mesh, primitive)
        along = ir.select(ir.eq(part, 0), which, ir.minimum(which + 1, sides - 1))
        vertex = first + ir.select(is_face(primitive), part, along)
        if cuts:
            vertex = ir.select(is_face(primitive) & (sides > 4), cuts[(earlier[primitive] + which) * 3 + part], vertex)
        fourth = ir.select(is_face(primitive), ir.select(ir.eq(sides, 4), corners[first + 3], TRIANGLE), SEGMENT)
        return ir.select(part < 3, corners[vertex], arrays.pick([fourth, primitive, which], part - 3))

    return each(total * PIECE_WORDS, word)


@host(Type.INT, work="searches polygons of over four sides that change", is_seldom_reached=True)
def _ngon_triangles(offsets: Array, closed: Array, places: Array) -> Array:
    return triangulate(offsets, (closed != 0) & (np.diff(offsets) > 4), as_vectors(places).astype(np.float64)).ravel()


def as_vectors(places: Array) -> Array:
    return np.pad(places[:, :3], [(0, 0), (0, max(3 - places.shape[1], 0))])
