"""The tables behind `library/topology.py`, each worked out from a geometry's topology when a kernel first needs it."""

from functools import cached_property

import numpy as np

from vopgen.data import Array, Ragged, Topology


def _lists(owners: Array, members: Array, count: int) -> Ragged:
    """For each of `count` owners, its members in increasing order, once each."""
    pairs = np.sort(owners.astype(np.int64) << 32 | members)
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]  # np.unique hashes, which takes many times as long
    return Ragged(np.searchsorted(pairs >> 32, np.arange(count + 1)), pairs & 0xFFFFFFFF)


def _neighbouring(order: Array, keys: Array, count: int) -> Array:
    """For each of `order`, the one after it if that has the same key; -1 for all else below `count`."""
    following = np.full(count, -1)
    same = keys[order[1:]] == keys[order[:-1]]
    following[order[:-1][same]] = order[1:][same]
    return following


class Connectivity:
    """A half-edge has the number of the vertex that it leaves. The last vertex of an open curve has none."""

    def __init__(self, topology: Topology, points: int) -> None:
        self._closed, self._points = topology.closed, points
        self._vertices = np.arange(len(topology.points))
        self.vertex_point = topology.points
        self.primitive_points = Ragged(topology.offsets, topology.points)

    @cached_property
    def vertex_primitive(self) -> Array:
        return np.repeat(np.arange(len(self._closed)), np.diff(self.primitive_points.offsets))

    @cached_property
    def point_vertices(self) -> Ragged:
        return _lists(self.vertex_point, self._vertices, self._points)

    @cached_property
    def point_primitives(self) -> Ragged:
        return _lists(self.vertex_point, self.vertex_primitive, self._points)

    @cached_property
    def vertex_next(self) -> Array:
        return _neighbouring(self.point_vertices.values, self.vertex_point, len(self._vertices))

    @cached_property
    def vertex_previous(self) -> Array:
        return _neighbouring(self.point_vertices.values[::-1], self.vertex_point, len(self._vertices))

    @cached_property
    def vertex_after(self) -> Array:
        """The next vertex along the primitive."""
        offsets, primitive = self.primitive_points.offsets, self.vertex_primitive
        first, after = offsets[primitive], self._vertices + 1
        wraps = self._closed[primitive] & (first != self._vertices)
        return np.where(after < offsets[primitive + 1], after, np.where(wraps, first, -1))

    @cached_property
    def vertex_before(self) -> Array:
        before = np.full(len(self._vertices), -1)
        before[self.vertex_after[self._hedges]] = self._hedges
        return before

    @cached_property
    def _hedges(self) -> Array:
        return np.flatnonzero(self.vertex_after >= 0)

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        return self.vertex_point[self._hedges], self.vertex_point[self.vertex_after[self._hedges]]

    @cached_property
    def point_neighbours(self) -> Ragged:
        source, destination = (end[self._ends[0] != self._ends[1]] for end in self._ends)
        return _lists(np.append(source, destination), np.append(destination, source), self._points)

    @cached_property
    def point_hedges(self) -> Ragged:
        return _lists(self._ends[0], self._hedges, self._points)

    @cached_property
    def hedge_next_of_point(self) -> Array:
        return _neighbouring(self.point_hedges.values, self.vertex_point, len(self._vertices))

    @cached_property
    def hedge_primary(self) -> Array:
        """The first half-edge between the same two points."""
        edges = np.minimum(*self._ends).astype(np.int64) << 32 | np.maximum(*self._ends)
        _, first, edge = np.unique(edges, return_index=True, return_inverse=True)
        primary = np.full(len(self._vertices), -1)
        primary[self._hedges] = self._hedges[first[edge]]
        return primary

    @cached_property
    def hedge_next_equivalent(self) -> Array:
        order = self._hedges[np.argsort(self.hedge_primary[self._hedges], kind="stable")]
        following = _neighbouring(order, self.hedge_primary, len(self._vertices))
        return np.where(following >= 0, following, self.hedge_primary)

    @cached_property
    def hedge_equivalents(self) -> Array:
        counts = np.bincount(self.hedge_primary + 1, minlength=1)
        return np.where(self.hedge_primary >= 0, counts[self.hedge_primary + 1], -1)

    @cached_property
    def primitive_neighbours(self) -> Ragged:
        """Goes round each edge's ring of half-edges, all rings at once."""
        own, other = self._hedges, self.hedge_next_equivalent[self._hedges]
        pairs = [np.zeros((2, 0), int)]
        while len(own := own[going := own != other]):
            other = other[going]
            pairs.append(self.vertex_primitive[np.stack([own, other])])
            other = self.hedge_next_equivalent[other]
        owners, members = np.concatenate(pairs, axis=1)
        return _lists(owners[owners != members], members[owners != members], len(self._closed))
