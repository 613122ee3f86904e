"""Triangles that are split, collapsed and moved, and that stay on the polygons which they started as.

Each step changes many edges at once, wherever those do not touch. No point is ever renumbered. Hard edges, which
include the borders, stay where they are: they are split, and their points slide only along them.
"""

from collections.abc import Callable

import numpy as np

from vopgen.algorithms.meshing.arrays import (
    across,
    among,
    cross,
    distinct,
    dot,
    edge_keys,
    flagged,
    least_at,
    length,
    rows_at,
    shuffled,
    sums,
    unit,
)
from vopgen.algorithms.meshing.convexing import triangles_of
from vopgen.algorithms.meshing.flips import delaunay, touching
from vopgen.algorithms.meshing.mesh import Mesh, Mix, Rebuilt
from vopgen.data import Array

FREE, SLIDING, PINNED = range(3)
_MOST_STEPS = 200


class Surface:
    """The old polygons, on which a place is found by walking from a triangle near it. That keeps to one sheet."""

    def __init__(self, mesh: Mesh, chosen: Array) -> None:
        vertices = triangles_of(mesh, chosen)
        points = mesh.points[vertices]
        self.vertices = vertices[(points != np.roll(points, 1, axis=1)).all(axis=1)]
        self.mesh = Mesh.of_triangles(mesh.points[self.vertices], mesh.positions)
        self.corners = self.mesh.places.reshape(-1, 3, 3)
        areas = self.mesh.areas / np.maximum(dot(self.mesh.areas, self.mesh.areas), 1e-300)[:, None]
        a, b, c = self.corners.transpose(1, 0, 2)
        self._slopes = cross(c - a, areas), cross(areas, b - a)
        self._across = (self.mesh.twins // 3).reshape(-1, 3).take([1, 2, 0], axis=1)  # the edge that faces each corner

    def _nearest(self, places: Array, homes: Array) -> tuple[Array, Array, Array]:
        """The weights of the corners for the places in the triangles' planes, and within them; and where those are."""
        corners = rows_at(self.corners, homes)
        spokes = places - corners[:, 0]
        s, t = (dot(spokes, rows_at(slope, homes)) for slope in self._slopes)
        free = np.stack([1 - s - t, s, t], axis=1)
        weights, out = free.copy(), np.flatnonzero((s < 0) | (t < 0) | (s + t > 1))
        first, second = (rows_at(free, out).argmin(axis=1) + np.array([[1], [2]])) % 3
        a, b = (rows_at(corners.reshape(-1, 3), out * 3 + each) for each in (first, second))
        edge = b - a
        along = np.clip(dot(rows_at(places, out) - a, edge) / np.maximum(dot(edge, edge), 1e-300), 0, 1)
        weights[out] = 0
        weights[out, first], weights[out, second] = 1 - along, along
        return free, weights, dot(corners.transpose(0, 2, 1), weights[:, None])

    def weights(self, places: Array, homes: Array) -> Array:
        weights = self._nearest(places, homes)[1]
        weights *= weights > 1e-9
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def locate(self, places: Array, homes: Array, walls: Array | None = None) -> tuple[Array, Array]:
        """The triangles nearest to some places, and the places on those. It crosses no half-edge flagged in `walls`."""
        onward = self._across if walls is None else np.where(walls.reshape(-1, 3)[:, [1, 2, 0]], -1, self._across)
        best, found, least = homes.copy(), places.copy(), np.full(len(homes), np.inf)
        active, last = np.arange(len(homes)), np.full(len(homes), -1)
        patience = np.zeros(len(homes), np.int8)
        for _ in range(_MOST_STEPS):
            free, _, on = self._nearest(own := rows_at(places, active), homes)
            away = dot(on - own, on - own)
            wins = away < least[active]
            best[active[wins]], found[active[wins]], least[active[wins]] = homes[wins], on[wins], away[wins]
            patience = np.where(wins, 0, patience + 1)
            going = np.flatnonzero(
                ((free[:, 0] < -1e-9) | (free[:, 1] < -1e-9) | (free[:, 2] < -1e-9)) & (patience < 8)
            )
            beyond = rows_at(onward, homes[going])
            free = np.where((beyond < 0) | (beyond == last[going, None]), 0, rows_at(free, going))
            rows, side = np.arange(len(going)), free.argmin(axis=1)
            goes = free[rows, side] < -1e-9
            going = going[goes]
            active, last, homes, patience = active[going], homes[going], beyond[rows, side][goes], patience[going]
            if not len(active):
                break
        return best, found

    def search(self, places: Array, slack: Array, *starts: Array) -> tuple[Array, Array]:
        """As `locate`, from each start in turn for those that are still further off than their slack."""
        homes, found = self.locate(places, starts[0])
        for start in starts[1:]:
            lost = np.flatnonzero((away := length(found - places)) > slack)
            other, on = self.locate(places[lost], start[lost])
            wins = length(on - places[lost]) < away[lost]
            homes[lost[wins]], found[lost[wins]] = other[wins], on[wins]
        return homes, found


class Triangulation:
    def __init__(self, mesh: Mesh, chosen: Array, hard: Array, pinned: Array, corner: float) -> None:
        """`hard` flags half-edges, and `pinned` points. A hard line is pinned where it turns by `corner` degrees."""
        mesh.require_finite(chosen)
        self.old, self.chosen, self.surface = mesh, chosen, Surface(mesh, chosen)
        own, count = self.surface.mesh, len(mesh.positions)
        self.triangles, self.positions = own.points.reshape(-1, 3).copy(), mesh.positions.copy()
        keys = edge_keys(own.points, own.ends)
        self._walls = (own.twins < 0) | among(keys, edge_keys(mesh.points, mesh.ends)[hard])
        self.hard = distinct(keys[self._walls])
        ends = np.concatenate(self.hard_ends)
        lines = np.bincount(ends, minlength=count)
        bends = length(
            sums(ends, unit(self.positions[np.concatenate(self.hard_ends[::-1])] - self.positions[ends]), count)
        )
        is_pinned = pinned | ((lines > 0) & ((lines != 2) | (bends > 2 * np.sin(np.radians(corner) / 2))))
        is_pinned[mesh.points[~chosen[mesh.owners]]] = True
        self.freedom = np.where(is_pinned, PINNED, np.minimum(lines, SLIDING))
        self.homes, self.has_moved = np.zeros(count, np.int64), np.zeros(count, bool)
        self.homes[own.points] = own.owners
        self._roots, self._turn = np.arange(len(self.triangles)), 0  # the old triangle that each descends from

    @property
    def hard_ends(self) -> tuple[Array, Array]:
        return self.hard >> 32, self.hard & 0xFFFFFFFF

    def is_hard(self, a: Array, b: Array) -> Array:
        found = (self.freedom[a] > FREE) & (self.freedom[b] > FREE)
        found[found] = among(edge_keys(a[found], b[found]), self.hard)
        return np.asarray(found)

    def edges(self, near: Array | None = None) -> tuple[Array, Array]:
        """The ends of all edges, or of those of the triangles at some flagged points. A hard one may come twice."""
        own = self.triangles if near is None else rows_at(self.triangles, touching(self.triangles, near))
        a, b = own.ravel(), own[:, [1, 2, 0]].ravel()
        return np.concatenate([a[a < b], self.hard_ends[0]]), np.concatenate([b[a < b], self.hard_ends[1]])

    def place(self, points: Array, places: Array) -> None:
        self.homes[points], self.positions[points] = self.surface.locate(places, self.homes[points])
        self.has_moved[points] = True

    def flip(self, rounds: int) -> None:
        self.triangles = delaunay(self.triangles, self.positions, rounds, self.is_hard)

    def split(self, is_long: Callable[[Array, Array, Array], Array], near: Array | None) -> tuple[Array, Array, Array]:
        """Halve the longest edge of each triangle, or of those at some points, if its ends and length say so.

        It gives the ends of those edges, and flags for the points near which there may be more to do.
        """
        count = len(self.positions)
        some = slice(None) if near is None else touching(self.triangles, near)
        own, roots = self.triangles[some], self._roots[some]
        rows, lengths = np.arange(len(own)), self.lengths(own)
        longest = lengths.argmax(axis=1)
        a, b = own[rows, longest], own[rows, (longest + 1) % 3]
        rows = rows[is_long(a, b, spans := lengths[rows, longest])]
        keys, firsts = np.unique(edge_keys(a, b)[rows], return_index=True)
        spans, roots = spans[rows[firsts]], roots[rows[firsts]]
        a, b, middles = keys >> 32, keys & 0xFFFFFFFF, count + np.arange(len(keys))
        if not len(keys):
            return a, b, np.zeros(count, bool)
        is_hard = self.is_hard(a, b)
        halves = [edge_keys(each[is_hard], middles[is_hard]) for each in (a, b)]
        self.hard = np.concatenate([self.hard[~among(self.hard, keys[is_hard])], *halves])
        places = (self.positions[a] + self.positions[b]) / 2
        homes, found = self.surface.search(places, spans / 20, self.homes[b], roots, self.homes[a])
        is_near = length(found - places) < spans / 3  # so that the halves are sure to be shorter
        self.positions = np.vstack([self.positions, np.where(is_near[:, None], found, places)])
        self.freedom, self.homes = np.append(self.freedom, is_hard), np.append(self.homes, homes)
        self.has_moved = np.append(self.has_moved, np.ones(len(keys), bool))
        self._bisect(keys, count, touching(self.triangles, flagged(a, count)))
        return a, b, flagged(middles, len(self.positions))

    def _bisect(self, keys: Array, first: int, is_near: Array) -> None:
        """Cut some triangles at the edges with these keys, the longest first. Their middles are numbered in turn."""
        done, own, roots = (
            [(self.triangles[~is_near], self._roots[~is_near])],
            self.triangles[is_near],
            self._roots[is_near],
        )
        own_keys = edge_keys(own, own[:, [1, 2, 0]])
        at = np.minimum(np.searchsorted(keys, own_keys), len(keys) - 1)
        cuts = np.where(keys[at] == own_keys, first + at, -1)
        while len(own):
            is_cut = (cuts[:, 0] >= 0) | (cuts[:, 1] >= 0) | (cuts[:, 2] >= 0)
            done.append((own[~is_cut], roots[~is_cut]))
            own, cuts, roots = own[is_cut], cuts[is_cut], np.tile(roots[is_cut], 2)
            turned = (np.where(cuts >= 0, self.lengths(own), -1).argmax(axis=1)[:, None] + np.arange(3)) % 3
            (x, y, z), (middle, yz, zx) = (np.take_along_axis(each, turned, axis=1).T for each in (own, cuts))
            none = np.full(len(own), -1)
            own = np.vstack([np.stack([x, middle, z], axis=1), np.stack([middle, y, z], axis=1)])
            cuts = np.vstack([np.stack([none, none, zx], axis=1), np.stack([none, yz, none], axis=1)])
        self.triangles, self._roots = map(np.concatenate, zip(*done, strict=True))

    def lengths(self, triangles: Array) -> Array:
        corners = rows_at(self.positions, triangles)
        return length(corners - corners.take([1, 2, 0], axis=1))

    def may_go(self, a: Array, b: Array) -> Array:
        """Whether points may join their neighbours."""
        return np.asarray((self.freedom[a] == FREE) | ((self.freedom[a] == SLIDING) & self.is_hard(a, b)))

    def apart(self, a: Array, b: Array) -> Array:
        """The numbers of many of some edges, of which no two touch one triangle."""
        count, left, found, near = len(self.positions), np.arange(len(a)), [], self.triangles
        self._turn += 1
        claims = shuffled(len(a), self._turn)
        for _ in range(3):
            ends, own = np.concatenate([a[left], b[left]]), claims[left]
            near, best = rows_at(near, touching(near, flagged(ends, count))), least_at(ends, np.tile(own, 2), count)
            of_triangles = np.minimum(np.minimum(best[near[:, 0]], best[near[:, 1]]), best[near[:, 2]])
            best = least_at(near.ravel(), np.repeat(of_triangles, 3), count)
            found.append(wins := left[(best[a[left]] == own) & (best[b[left]] == own)])
            is_taken = flagged(rows_at(near, touching(near, flagged(np.concatenate([a[wins], b[wins]]), count))), count)
            left = left[~is_taken[a[left]] & ~is_taken[b[left]]]
        return np.concatenate(found)

    def can_collapse(self, a: Array, b: Array, places: Array, longest: Array | float = np.inf) -> Array:
        """Whether edges that are `apart` can each become a point at a place, and leave a surface that does not fold."""
        numbers = np.full(len(self.positions), -1)
        numbers[a] = numbers[b] = np.arange(len(a))
        near = rows_at(self.triangles, touching(self.triangles, numbers >= 0))
        moves, edges = numbers[near] >= 0, across(np.maximum, numbers[near])
        is_lost = across(np.add, moves.view(np.int8)) > 1
        rings = [
            distinct((edges[:, None] << 32 | near)[~moves & across(np.logical_or, near == end[edges, None])[:, None]])
            for end in (a, b)
        ]
        common, lost, *sizes = (
            np.bincount(each, minlength=len(a))
            for each in (
                rings[0][among(*rings)] >> 32,
                edges[is_lost],
                rings[0] >> 32,
                rings[1] >> 32,
            )
        )
        is_sound = (common == lost) & (sizes[0] + sizes[1] - common > lost)
        third, own = near[is_lost][~moves[is_lost]], edges[is_lost]
        is_sound[own[self.is_hard(a[own], third) & self.is_hard(b[own], third)]] = False
        before, edges = rows_at(self.positions, rows_at(near, ~is_lost)), edges[~is_lost]
        goals = rows_at(places, edges)[:, None]
        after = np.where(rows_at(moves, ~is_lost)[..., None], goals, before)
        old, new = (cross(each[:, 1] - each[:, 0], each[:, 2] - each[:, 0]) for each in (before, after))
        is_sound[edges[(dot(old, new) <= 0.2 * length(old) * length(new)) & (length(old) > 1e-6 * length(new))]] = False
        reach = across(np.maximum, length(after - goals))
        is_sound[edges[reach > np.broadcast_to(longest, len(a))[edges]]] = False
        return np.asarray(is_sound)

    def collapse(self, a: Array, b: Array) -> None:
        """Each of the first points joins one of the second."""
        targets = np.arange(len(self.positions))
        targets[a] = b
        own, (x, y) = targets[self.triangles], (targets[each] for each in self.hard_ends)
        stays = (own[:, 0] != own[:, 1]) & (own[:, 1] != own[:, 2]) & (own[:, 2] != own[:, 0])
        self.triangles, self._roots = rows_at(own, stays), self._roots[stays]
        self.hard = distinct(edge_keys(x, y)[x != y])

    def relax(self, share: float, sizes: Array) -> None:
        """Move free points along the surface, towards the centres of the triangles round them."""
        count, corners = len(self.positions), rows_at(self.positions, self.triangles)
        areas = length(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        weights, centres = areas / sizes[self.triangles[:, 0]] ** 2, (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3
        rows = np.column_stack([centres * weights[:, None], weights])
        totals = sum(sums(self.triangles[:, n], rows, count) for n in range(3)) + np.zeros((count, 4))
        points = np.flatnonzero((self.freedom == FREE) & (totals[:, 3] > 0))
        own = self.positions[points]
        self.place(points, own + (totals[points, :3] / totals[points, 3:] - own) * share)

    def rebuilt(self, *, has_vertex_values: bool) -> Rebuilt:
        """After the primitives that were not chosen. A vertex looks a little way into its triangle, past any seam."""
        surface, old, corners = self.surface, self.old, self.triangles.ravel()
        moved, order = np.flatnonzero(self.has_moved), np.arange(len(self.positions))
        homes = self.homes[moved]
        blends = Mix.of(old.points[surface.vertices[homes]], surface.weights(self.positions[moved], homes))
        order[moved] = len(old.positions) + np.arange(len(moved))
        points = Mix.joined(Mix.copies(np.arange(len(old.positions))), blends).take(order)
        places = rows_at(self.positions, corners)
        centres = (places[::3] + places[1::3] + places[2::3]) / 3
        slack = length(centres - places[::3]) / 10
        middles = surface.search(centres, slack, self.homes[corners[::3]], self._roots, self.homes[corners[1::3]])[0]
        if has_vertex_values:
            inside = places + (np.repeat(centres, 3, axis=0) - places) / 64
            homes = surface.search(inside, np.repeat(slack / 32, 3), self.homes[corners], np.repeat(middles, 3))[0]
            at = np.flatnonzero(np.repeat((self.freedom[self.triangles] > FREE).any(axis=1), 3))
            own, found = surface.locate(inside[at], middles[at // 3], self._walls)  # a hard edge may cut a seam's bend
            is_near = length(found - inside[at]) < slack[at // 3] * 5
            homes[at[is_near]] = own[is_near]
            vertices = Mix.of(surface.vertices[homes], surface.weights(places, homes))
        else:
            vertices = Mix.copies(np.repeat(surface.vertices[middles, 0], 3))
        sizes, primitives = np.full(len(middles), 3), old.owners[surface.vertices[middles, 0]]
        return Rebuilt(sizes, corners, sizes > 0, points, vertices, primitives).after(old, np.flatnonzero(~self.chosen))
