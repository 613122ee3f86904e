"""Polygons as Manifold's solids, and what it makes of those as polygons again.

A surface becomes a solid with next to no thickness, and a solid with holes gets lids. Each triangle bears the number of
the one that it is part of, so its polygon can be put together again, and its attributes found.
"""

from typing import Any, NamedTuple

import numpy as np

from vopgen.algorithms.meshing.arrays import (
    across,
    connected,
    cross,
    distinct,
    dot,
    flagged,
    least_at,
    length,
    rows_at,
    runs,
    starts,
    sums,
    unit,
)
from vopgen.algorithms.meshing.convexing import triangles_of
from vopgen.algorithms.meshing.mesh import Mesh, Mix, Rebuilt
from vopgen.algorithms.meshing.outlines import bridged, outlines, without_inline
from vopgen.data import Array

FRONT, BACK, LID, OTHER = range(4)  # what a triangle is: the last is from none of the polygons
_FIRST_NUMBER = 2**20  # those below are left to Manifold's own shapes
_THICKNESS = 1e-8  # of a surface, as a share of the farthest coordinate
_MOST_BEND = 30.0  # in degrees, of a seam at a point that only the diagonal of a polygon made


class Part(NamedTuple):
    """Triangles that Manifold gave, in Houdini's winding."""

    positions: Array
    corners: Array
    kinds: Array
    sources: Array  # the old triangle of each; for `OTHER`, any number that tells its polygons apart
    is_shown: Array


class Assembly(NamedTuple):
    """Polygons, hidden ones too. The points of the old mesh come first, and none uses them."""

    mesh: Mesh
    points: Mix
    vertices: Mix
    parts: Array
    kinds: Array
    sources: Array  # the old polygon of each, or the number that `OTHER` had
    is_shown: Array
    is_reversed: Array  # whether each faces the other way than its source

    def shown(self, primitives: Array) -> Rebuilt:
        if self.is_shown.all():
            return Rebuilt(self.mesh.sizes, self.mesh.points, self.mesh.closed, self.points, self.vertices, primitives)
        own = self.mesh.vertices_of(chosen := np.flatnonzero(self.is_shown))
        sizes, closed = self.mesh.sizes[chosen], self.mesh.closed[chosen]
        return Rebuilt(sizes, self.mesh.points[own], closed, self.points, self.vertices.take(own), primitives[chosen])


class _Intact(NamedTuple):
    """The old polygons whose triangles have all come through as they were."""

    triangles: Array
    firsts: Array  # a triangle of each
    sizes: Array
    vertices: Array  # the old one of each new one
    points: Array
    is_reversed: Array


class Solids:
    def __init__(self, mesh: Mesh, chosen: Array) -> None:
        mesh.require_finite(chosen)
        self.mesh, triangles = mesh, triangles_of(mesh, chosen)
        self.triangles = rows_at(triangles, _are_whole(mesh.points[triangles]))
        self.points = mesh.points[self.triangles]
        self.polygons = mesh.owners[self.triangles[:, 0]]
        self.thickness = _THICKNESS * np.abs(_on_own_points(self.points, mesh.positions)[1]).max(initial=1e-20)

    def solid(self, chosen: Array, *, is_surface: bool, has_lids: bool = True) -> tuple[Any, bool]:
        """That of some polygons, and whether they count as a surface, as they do if they enclose nothing."""
        own = np.flatnonzero(chosen[self.polygons])
        front, positions = _on_own_points(rows_at(self.points, own), self.mesh.positions)
        if not is_surface and (made := self._as_it_is(positions, front, own)) is not None:
            return made, False
        sheet = _sheet(Mesh.of_triangles(front, positions), not is_surface)
        positions, front, count = sheet.positions, sheet.points.reshape(-1, 3), len(sheet.positions)
        rim = np.flatnonzero(sheet.twins < 0)
        a, b, is_surface = sheet.points[rim], sheet.ends[rim], is_surface or (len(rim) > 0 and not has_lids)
        if not is_surface:
            holes = np.unique(connected(a, b, count)[a], return_inverse=True)[1]
            sizes = np.bincount(holes)
            positions = np.vstack([positions, sums(holes, positions[a], len(sizes)) / sizes[:, None]])
            corners = np.vstack([front, np.stack([b, a, count + holes], axis=1)])
            numbers = np.concatenate([own * 4 + FRONT, own[rim // 3] * 4 + LID])
            x, y, z = positions[corners.T] - positions[:1].sum(axis=0)
            volume = -dot(x, cross(y, z)).sum() / 6
            is_surface = len(own) > 0 and abs(volume) <= 100 * self.thickness * length(sheet.areas).sum()
            corners = corners if volume >= 0 else corners[:, ::-1]
        if is_surface:
            inward = unit(sums(sheet.points, unit(sheet.areas)[sheet.owners], count))
            positions = np.vstack([sheet.positions, sheet.positions + inward * self.thickness])
            walls = np.stack([b, a, a + count], axis=1), np.stack([b, a + count, b + count], axis=1)
            corners = np.vstack([front, front[:, ::-1] + count, *walls])
            numbers = np.concatenate([own * 4 + FRONT, own * 4 + BACK, *[own[rim // 3] * 4 + LID] * 2])
        return _manifold(positions, corners, numbers), is_surface

    def _as_it_is(self, positions: Array, corners: Array, triangles: Array) -> Any:
        """The solid of triangles that need no mending, as most do; or None."""
        import manifold3d

        try:
            made = _manifold(positions, corners, triangles * 4 + FRONT)
        except manifold3d.ManifoldError:
            return None
        is_same = (made.num_vert(), made.num_tri()) == (len(positions), len(corners))
        return made if is_same and made.volume() > 200 * self.thickness * made.surface_area() else None

    def part(self, solid: Any) -> Part:
        made = solid.to_mesh64()
        corners = np.array(made.tri_verts, np.int64).reshape(-1, 3)[:, ::-1]
        numbers = np.asarray(made.face_id if len(made.face_id) else np.zeros(len(corners)), np.int64) - _FIRST_NUMBER
        kinds = np.where(numbers < 0, OTHER, numbers & 3)
        return Part(np.array(made.vert_properties).reshape(-1, 3), corners, kinds, numbers >> 2, kinds != LID)

    def assembled(self, parts: list[Part], shortest: float, *, merges: str = "all", trims: bool = True) -> Assembly:
        """Triangles of one polygon are one again, if it `merges` "all" or only the "unchanged", and not "none".

        New edges up to a length collapse. `trims` takes away the points that only diagonals made.
        """
        firsts = len(self.mesh.positions) + starts(np.array([len(part.positions) for part in parts], np.int64))
        positions = np.vstack([self.mesh.positions, *(part.positions for part in parts)])
        corners = np.vstack([np.zeros((0, 3), int), *(p.corners + n for p, n in zip(parts, firsts, strict=False))])
        owners = runs(np.array([len(part.corners) for part in parts], np.int64))[0]
        kinds, sources, is_shown = (
            np.concatenate([np.zeros(0, type), *(part[field] for part in parts)])
            for field, type in ((2, int), (3, int), (4, bool))
        )
        homes = np.where(kinds == OTHER, -1, sources)
        points, is_new = self._points(positions, corners, homes, kinds)
        is_cut = across(np.logical_or, is_new[corners])
        corners = _collapsed(Mesh.of_triangles(corners[is_shown & is_cut], positions), is_new, shortest)[corners]
        polygons = np.where(kinds == OTHER, sources, np.append(self.polygons, 0)[homes])
        keys = (owners * 4 + kinds) << 32 | polygons
        uncut = np.flatnonzero((kinds == FRONT) & ~is_cut & (merges != "none"))
        intact = self._intact(rows_at(corners, uncut), homes[uncut], points.items[starts(points.sizes)[:-1]])
        rest = np.flatnonzero(~flagged(uncut[intact.triangles], len(corners)))
        mesh, own = _joined(corners[rest], keys[rest], positions, is_new, merges, trims)
        vertices, first = self._blends(mesh.places, homes[rest[own]])[0], rest[own[mesh.offsets[:-1]]]
        is_reversed = dot(mesh.areas, self._areas(self.polygons[homes[first]])) < 0
        mesh = Mesh.of_faces(
            np.concatenate([intact.sizes, mesh.sizes]), np.concatenate([intact.points, mesh.points]), positions
        )
        first = np.concatenate([uncut[intact.firsts], first])
        order = np.argsort(keys[first], kind="stable")
        first, own = first[order], mesh.vertices_of(order)
        mesh, vertices = mesh.faces(mesh.sizes[order], own), Mix.joined(Mix.copies(intact.vertices), vertices).take(own)
        facts = owners[first], kinds[first], polygons[first], is_shown[first]
        return Assembly(mesh, points, vertices, *facts, np.concatenate([intact.is_reversed, is_reversed])[order])

    def _areas(self, polygons: Array) -> Array:
        return self.mesh.faces(self.mesh.sizes[polygons], self.mesh.vertices_of(polygons)).areas

    def _intact(self, corners: Array, homes: Array, olds: Array) -> _Intact:
        """Of some triangles with no new point. `olds` has the point that each copies."""
        mesh, polygons = self.mesh, self.polygons[homes]
        copies = np.full(len(mesh.positions), -1)
        copies[olds[corners]] = corners
        (a, b, c), (x, y, z) = corners.T, copies[rows_at(self.points, homes).T]
        is_same = ((x == a) | (x == b) | (x == c)) & ((y == a) | (y == b) | (y == c)) & (x + y + z == a + b + c)
        is_turned = (a < b) ^ (b < c) ^ (c < a) ^ (x < y) ^ (y < z) ^ (z < x)
        found = np.bincount(polygons, is_same * (1 - 2 * is_turned), len(mesh.sizes))
        is_intact = mesh.is_face & (np.abs(found) == mesh.sizes - 2)
        triangles, chosen = np.flatnonzero(is_same & is_intact[polygons]), np.flatnonzero(is_intact)
        firsts, sizes, is_reversed = np.zeros(len(found), np.int64), mesh.sizes[chosen], found[chosen] < 0
        firsts[polygons[triangles]] = triangles
        vertices, turned = mesh.vertices_of(chosen), chosen[is_reversed]
        which, sides = runs(mesh.sizes[turned])[1], np.repeat(mesh.sizes[turned], mesh.sizes[turned])
        vertices[np.repeat(is_reversed, sizes)] += -which % sides - which
        return _Intact(triangles, firsts[chosen], sizes, vertices, copies[mesh.points[vertices]], is_reversed)

    def _blends(self, places: Array, homes: Array) -> tuple[Mix, Array]:
        """The old vertices that make up some places on old triangles, and whether each is on a corner. -1 is none."""
        vertices = rows_at(self.triangles, homes)
        spokes = rows_at(self.mesh.places, vertices) - places[:, None]
        away = dot(spokes, spokes)
        nearest = away.argmin(axis=1)
        is_old, weights = away[np.arange(len(away)), nearest] <= 4 * self.thickness**2, rows_at(np.eye(3), nearest)
        inner = np.flatnonzero(~is_old)
        areas = length(cross(spokes[inner][:, [1, 2, 0]], spokes[inner][:, [2, 0, 1]]))
        areas *= areas > 1e-7 * areas.sum(axis=1, keepdims=True)
        totals = areas.sum(axis=1, keepdims=True)
        weights[inner] = np.where(totals > 0, areas / totals, weights[inner])
        weights[homes < 0] = 0
        return Mix.of(vertices, weights), is_old & (homes >= 0)

    def _points(self, positions: Array, corners: Array, homes: Array, kinds: Array) -> tuple[Mix, Array]:
        """Where each point comes from, and whether it is new. One on no old polygon copies the nearest."""
        count, homes, corners = len(self.mesh.positions), np.repeat(homes, 3), corners.ravel()
        claims = np.repeat(np.maximum(kinds, BACK), 3) << 32 | homes + 1
        homes = (least_at(corners, claims, len(positions))[count:] & 0xFFFFFFFF) - 1
        mix, is_old = self._blends(positions[count:], np.where(homes < len(self.triangles), homes, -1))
        mix = mix.through(self.mesh.points)
        if len(inner := np.flatnonzero(mix.sizes == 0)):
            from scipy.spatial import cKDTree

            used, order = distinct(self.points), np.arange(len(homes))
            nearest = used[cKDTree(self.mesh.positions[used]).query(positions[count + inner])[1]]
            order[inner] = len(homes) + np.arange(len(inner))
            mix = Mix.joined(mix, Mix.copies(nearest)).take(order)
        return Mix.joined(Mix.copies(np.arange(count)), mix), np.concatenate([np.zeros(count, bool), ~is_old])


def united(solid: Any) -> Any:
    """With its pieces made one where they overlap."""
    import manifold3d

    pieces = solid.decompose()
    return manifold3d.Manifold.batch_boolean(pieces, manifold3d.OpType.Add) if len(pieces) > 1 else solid


def _manifold(positions: Array, corners: Array, numbers: Array) -> Any:
    import manifold3d

    if not len(corners):
        return manifold3d.Manifold()
    faces, corners = (numbers + _FIRST_NUMBER).astype(np.uint64), np.ascontiguousarray(corners[:, ::-1], np.uint64)
    return manifold3d.Manifold(manifold3d.Mesh64(positions, corners, face_id=faces))


def _on_own_points(corners: Array, positions: Array) -> tuple[Array, Array]:
    is_used = flagged(corners, len(positions))
    return (np.cumsum(is_used) - 1)[corners], rows_at(positions, is_used)


def _are_whole(corners: Array) -> Array:
    a, b, c = corners.T
    return np.asarray((a != b) & (b != c) & (c != a))


def _joined(
    corners: Array, keys: Array, positions: Array, is_new: Array, merges: str, trims: bool
) -> tuple[Mesh, Array]:
    """The polygons that triangles with the same key make, and the triangle of each vertex."""
    labels, left = _ranks(keys), np.flatnonzero(_are_whole(corners))
    if merges != "all":
        is_apart = flagged(labels[is_new[corners].any(axis=1)], len(labels))[labels] | (merges == "none")
        labels, trims = _ranks(labels << 32 | np.arange(len(labels)) * is_apart), False
    left = left[np.argsort(labels[left], kind="stable")]
    whole = Mesh.of_triangles(corners[left], positions)
    apart = Mesh.of_triangles(_ranks((labels[left, None] << 32 | corners[left]).ravel()).reshape(-1, 3), positions)
    sizes, hedges, _ = outlines(apart, apart.twins >= 0)
    sizes, kept = without_inline(whole.faces(sizes, hedges), is_new & trims, _MOST_BEND)
    hedges = hedges[kept]
    sizes, kept, _ = bridged(whole.faces(sizes, hedges), labels[left[hedges[starts(sizes)[:-1]] // 3]])
    return whole.faces(sizes, hedges[kept]), left[hedges[kept] // 3]


def _ranks(keys: Array) -> Array:
    return np.unique(keys, return_inverse=True)[1]


def _sheet(mesh: Mesh, heals: bool) -> Mesh:
    """With a point for each fan of triangles. If it `heals`, borders that coincide are joined first."""
    if heals and len(rim := distinct(mesh.points[mesh.uses == 1])):
        targets = np.arange(len(mesh.positions))
        firsts, sets = np.unique(mesh.positions[rim] + 0.0, axis=0, return_index=True, return_inverse=True)[1:]
        targets[rim] = rim[firsts][sets.ravel()]
        healed = Mesh.of_triangles(targets[mesh.points].reshape(-1, 3), mesh.positions)
        mesh = healed if (healed.uses > 0).all() else mesh
    inner = np.flatnonzero(mesh.twins >= 0)
    fans = connected(inner, mesh.after[mesh.twins[inner]], len(mesh.points))
    firsts, corners = np.unique(fans, return_inverse=True)
    return Mesh.of_triangles(corners.reshape(-1, 3), mesh.places[firsts])


def _collapsed(mesh: Mesh, is_new: Array, shortest: float) -> Array:
    """The point that each becomes, where short edges with a new end are gone. Old points stay."""
    is_short = (length(mesh.places - mesh.positions[mesh.ends]) <= shortest) & (is_new[mesh.points] | is_new[mesh.ends])
    sets = connected(mesh.points[is_short], mesh.ends[is_short], len(is_new))
    return np.asarray(
        least_at(sets, is_new.astype(np.int64) << 32 | np.arange(len(sets)), len(sets))[sets] & 0xFFFFFFFF
    )
