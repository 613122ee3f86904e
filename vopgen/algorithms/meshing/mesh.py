"""Polygons on the host, and the way there and back.

A function that is declared with `rebuilding` takes a `Mesh` and says where each new element comes from. `rebuild` calls
it while a SOP is traced, and carries the attributes over.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vopgen.algorithms.derive import Stencil, derive
from vopgen.algorithms.meshing.arrays import cross, edge_keys, rows_at, spans, starts, sums
from vopgen.algorithms.runs import Lists
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.program import Column, Geometry, Number, Topology, host
from vopgen.program.operations import HostFunction, over_the_limit
from vopgen.types import Type


@dataclass(frozen=True)
class Mesh:
    """As in `connectivity`, a half-edge has the number of the vertex that it leaves, and -1 is none."""

    sizes: Array
    points: Array
    closed: Array
    positions: Array

    @staticmethod
    def of(offsets: Array, points: Array, closed: Array, positions: Array) -> "Mesh":
        sizes = np.diff(offsets).astype(np.int64)
        return Mesh(sizes, points.astype(np.int64), closed != 0, positions.astype(np.float64, order="C"))

    @staticmethod
    def of_faces(sizes: Array, points: Array, positions: Array) -> "Mesh":
        return Mesh(sizes, points, np.ones(len(sizes), bool), positions)

    @staticmethod
    def of_triangles(corners: Array, positions: Array) -> "Mesh":
        return Mesh.of_faces(np.full(len(corners), 3), corners.ravel(), positions)

    @functools.cached_property
    def offsets(self) -> Array:
        return starts(self.sizes)

    @functools.cached_property
    def owners(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @functools.cached_property
    def is_face(self) -> Array:
        return np.asarray(self.closed & (self.sizes > 2))

    @functools.cached_property
    def places(self) -> Array:
        return rows_at(self.positions, self.points)

    @functools.cached_property
    def after(self) -> Array:
        after, used = np.arange(1, len(self.points) + 1), self.sizes > 0
        after[self.offsets[1:][used] - 1] = np.where(self.closed, self.offsets[:-1], -1)[used]
        return after

    @functools.cached_property
    def before(self) -> Array:
        before, used = np.arange(-1, len(self.points) - 1), self.sizes > 0
        before[self.offsets[:-1][used]] = np.where(self.closed, self.offsets[1:] - 1, -1)[used]
        return before

    @functools.cached_property
    def ends(self) -> Array:
        """The point that each half-edge reaches. The last vertex of a curve has its own."""
        return np.where(self.after >= 0, self.points[self.after], self.points)

    @functools.cached_property
    def _sharing(self) -> tuple[Array, Array]:
        return self.sharing(self.is_face[self.owners])

    def sharing(self, among: Array) -> tuple[Array, Array]:
        """The `uses` and `twins` of the flagged half-edges, as if there were no others."""
        hedges = np.flatnonzero(among & (self.points != self.ends))
        keys = edge_keys(self.points[hedges], self.ends[hedges])
        order = np.argsort(keys)
        hedges, firsts = hedges[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
        counts = np.diff(firsts, append=len(hedges))
        uses, twins = np.zeros(len(self.points), np.int64), np.full(len(self.points), -1)
        uses[hedges] = np.repeat(counts, counts)
        a, b = hedges[firsts[counts == 2]], hedges[firsts[counts == 2] + 1]
        is_opposed = self.points[a] != self.points[b]
        twins[a[is_opposed]], twins[b[is_opposed]] = b[is_opposed], a[is_opposed]
        return uses, twins

    @property
    def uses(self) -> Array:
        """For each half-edge of a face, how many join the same two points."""
        return self._sharing[0]

    @property
    def twins(self) -> Array:
        """The half-edge that runs the other way, if just two faces share the edge."""
        return self._sharing[1]

    @functools.cached_property
    def areas(self) -> Array:
        """Twice each polygon's, along the axis about which it turns anticlockwise: the opposite of its normal."""
        spokes = self.places - rows_at(self.places, self.offsets[self.owners])
        turns = cross(spokes, rows_at(spokes, self.after))
        return sums(
            self.owners, turns if self.closed.all() else turns * self.closed[self.owners, None], len(self.sizes)
        )

    def vertices_of(self, primitives: Array) -> Array:
        return spans(self.offsets[primitives], self.sizes[primitives])

    def faces(self, sizes: Array, vertices: Array) -> "Mesh":
        """Other polygons, through some of its vertices."""
        return Mesh.of_faces(sizes, self.points[vertices], self.positions)

    def require_finite(self, primitives: Array) -> None:
        if not np.isfinite(self.positions).all() and not np.isfinite(self.places[primitives[self.owners]]).all():
            raise Error("a position is not a finite number; a Clean SOP can remove such points")


class Mix(NamedTuple):
    """For each new element, a run of old ones with weights. With none, it starts at the defaults."""

    sizes: Array
    items: Array
    weights: Array

    @staticmethod
    def copies(sources: Array) -> "Mix":
        return Mix(np.ones(len(sources), np.int64), sources, np.ones(len(sources)))

    @staticmethod
    def of(sources: Array, weights: Array) -> "Mix":
        """From a row for each."""
        counts = weights != 0
        return Mix(sum(counts.T, np.zeros(len(counts), np.int64)), sources[counts], weights[counts])

    @staticmethod
    def between(a: Array, b: Array, shares: Array) -> "Mix":
        return Mix.of(np.stack([a, b], axis=1), np.stack([1 - shares, shares], axis=1))

    @staticmethod
    def means(sizes: Array, items: Array) -> "Mix":
        return Mix(sizes, items, 1 / np.repeat(sizes, sizes))

    @staticmethod
    def joined(*parts: "Mix") -> "Mix":
        return Mix(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Array) -> "Mix":
        at = spans(starts(self.sizes)[chosen], sizes := self.sizes[chosen])
        return Mix(sizes, self.items[at], self.weights[at])

    def through(self, numbers: Array) -> "Mix":
        return self._replace(items=numbers[self.items])


class Rebuilt(NamedTuple):
    sizes: Array  # of the new primitives
    corners: Array  # the new point of each new vertex
    closed: Array
    points: Mix
    vertices: Mix
    primitives: Array
    extras: Sequence[Array] = ()  # a column for each type that `rebuilding` was given

    @staticmethod
    def through(mesh: Mesh, sizes: Array, vertices: Array, closed: Array, primitives: Array) -> "Rebuilt":
        """Primitives through old vertices, on the old points."""
        points = Mix.copies(np.arange(len(mesh.positions)))
        return Rebuilt(sizes, mesh.points[vertices], closed, points, Mix.copies(vertices), primitives)

    def after(self, mesh: Mesh, kept: Array) -> "Rebuilt":
        """With some primitives of a mesh in front. Its points must be the first."""
        if not len(kept):
            return self
        vertices = mesh.vertices_of(kept)
        return self._replace(
            sizes=np.concatenate([mesh.sizes[kept], self.sizes]),
            corners=np.concatenate([mesh.points[vertices], self.corners]),
            closed=np.concatenate([mesh.closed[kept], self.closed]),
            vertices=Mix.joined(Mix.copies(vertices), self.vertices),
            primitives=np.concatenate([kept, self.primitives]),
        )

    def columns(self) -> list[Array]:
        ints = [starts(self.sizes), self.corners, self.closed, self.primitives]
        ints += [each for mix in (self.points, self.vertices) for each in (starts(mix.sizes), mix.items)]
        extras = [each if each.dtype.kind in "fO" else each.astype(np.int32) for each in self.extras]
        return [*(each.astype(np.int32) for each in ints), self.points.weights, self.vertices.weights, *extras]


def rebuilding(*extras: Type) -> Callable[[Callable[..., Rebuilt]], HostFunction]:
    def declare(function: Callable[..., Rebuilt]) -> HostFunction:
        @functools.wraps(function)
        def on_arrays(offsets: Array, points: Array, closed: Array, positions: Array, *more: Any, **named: Any) -> Any:
            return function(Mesh.of(offsets, points, closed, positions), *more, **named).columns()

        return host(*[Type.INT] * 8, Type.FLOAT, Type.FLOAT, *extras, takes_any_width=True)(on_arrays)

    return declare


class Result(NamedTuple):
    geometry: Geometry
    primitives: Column  # the old one that each comes from
    extras: list[Column]


def rebuild(geometry: Geometry, function: HostFunction, *arguments: Column | Number, **options: Any) -> Result:
    offsets, corners, closed, primitives, *rest = function(
        *geometry.topology, geometry.positions, *arguments, **options
    )
    points, vertices = Stencil(Lists(*rest[:2]), rest[4]), Stencil(Lists(*rest[2:4]), rest[5])
    topology = Topology(offsets.as_long_as(closed.count + 1), corners, closed)
    made = derive(geometry, points=points, vertices=vertices, primitives=primitives, topology=topology)
    return Result(made, primitives.as_long_as(closed.count), rest[6:])


def check_count(count: float, most: int, what: str) -> None:
    """Call it before making new elements."""
    if not count <= most:
        raise Error(over_the_limit(f"it would make about {count:,.0f} {what}", most))
