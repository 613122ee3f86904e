"""Geometry as the three things that both the picture and the page draw: triangles, lines and sprites."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from vopgen.algorithms.triangles import triangulate
from vopgen.data import Array, GeometryData, Ragged, Topology, Values
from vopgen.formats.converting import polygons_of
from vopgen.formats.space import unit
from vopgen.geometry.primitives import is_hidden
from vopgen.types import Owner

PLAIN = (0.78, 0.8, 0.84)


def _none(*shape: int) -> Array:
    return np.zeros((0, *shape), np.int32)


@dataclass(frozen=True, eq=False)
class Copies:
    """Where a shape is drawn. A copy's colour, alpha or value hides the shape's own."""

    transforms: Array  # three axes and an origin
    values: Mapping[str, Array]
    colours: Array | None

    @property
    def alphas(self) -> Array | None:
        return _shares(self.values.get("Alpha"))

    def over(self, inner: "Shape | Copies", rows: slice | Array, each: int) -> tuple[dict[str, Array], Array | None]:
        """The values and the colours for `each` rows of what some copies hold, one copy after another."""
        count = len(self.transforms[rows])
        values = {name: np.tile(own, count) for name, own in inner.values.items()}
        values |= {name: np.repeat(own[rows], each) for name, own in self.values.items()}
        if self.colours is not None:
            return values, np.repeat(self.colours[rows], each, axis=0)
        return values, None if inner.colours is None else np.tile(inner.colours, (count, 1))


@dataclass(frozen=True, eq=False)
class Shape:
    """`triangles`, `lines` and `sprites` are rows of `positions`, and every other array has one row for each."""

    positions: Array
    values: Mapping[str, Array] = field(default_factory=dict)  # one number for each attribute, to colour by
    colours: Array | None = None
    triangles: Array = field(default_factory=lambda: _none(3))
    lines: Array = field(default_factory=lambda: _none(2))
    sprites: Array = field(default_factory=_none)
    radii: Array | None = None
    alphas: Array | None = None
    welds: Array | None = None  # the point of each position, where points were split into their vertices
    skipped: int = 0  # points that are nowhere: NaN or infinite
    copies: Copies | None = None  # of a shape without sprites
    stands_in: bool = False  # for copies that have too many triangles

    def expanded(self, rows: slice | Array = slice(None)) -> "Shape":
        """Some of its copies as one shape."""
        assert self.copies
        transforms, each = self.copies.transforms[rows], len(self.positions)
        starts = np.arange(len(transforms), dtype=np.int32) * each
        scales = np.linalg.norm(transforms[:, :3], axis=2).mean(axis=1)

        def numbered(own: Array) -> Array:
            return np.add.outer(starts, own).reshape(-1, *own.shape[1:])

        alphas = None if self.alphas is None else np.tile(self.alphas, len(starts))
        if "Alpha" in self.copies.values:
            alphas = _shares(np.repeat(self.copies.values["Alpha"][rows], each))
        triangles, lines, sprites = map(numbered, (self.triangles, self.lines, self.sprites))
        return Shape(
            (self.positions @ transforms[:, :3] + transforms[:, None, 3]).reshape(-1, 3),
            *self.copies.over(self, rows, each),
            triangles,
            lines,
            sprites,
            None if self.radii is None else np.outer(scales, self.radii).ravel(),
            alphas,
            None if self.welds is None else numbered(np.unique(self.welds, return_inverse=True)[1]),
            self.skipped,
        )

    @property
    def is_solid(self) -> bool:
        return bool(self.triangles.size or self.lines.size)

    @property
    def is_translucent(self) -> bool:
        own = self.copies.alphas if self.copies and "Alpha" in self.copies.values else self.alphas
        return own is not None and bool((own < 1).any())

    @property
    def painted(self) -> Array:
        return np.broadcast_to(PLAIN, self.positions.shape) if self.colours is None else self.colours

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        own = len(self.positions) * (48 + 4 * len(self.values)) + self.triangles.nbytes + self.lines.nbytes
        return own + (len(self.copies.transforms) * (60 + 4 * len(self.copies.values)) if self.copies else 0)


class Cut:
    """Primitives as lines and triangles, which are rows of vertices, without those that reach a NaN."""

    def __init__(self, topology: Topology, positions: Array, is_finite: Array) -> None:
        self.topology, self.is_finite, self.primitives = topology, is_finite, topology.vertex_primitives()
        is_face = topology.closed & (np.diff(topology.offsets) > 2)
        starts = np.flatnonzero((self.primitives[:-1] == self.primitives[1:]) & ~is_face[self.primitives[:-1]])
        lines = np.stack([starts, starts + 1], axis=1)
        triangles = triangulate(topology.offsets, topology.closed, positions[topology.points].astype(np.float64))
        if not is_finite.all():
            lines, triangles = (rows[is_finite[topology.points[rows]].all(axis=1)] for rows in (lines, triangles))
        self.of_vertices, self.of_points = (lines, triangles), (topology.points[lines], topology.points[triangles])
        is_loose = is_finite.copy()
        is_loose[topology.points] = False
        self.sprites = np.flatnonzero(is_loose)


Cutter = Callable[[Topology, Array, Array], Cut]


def of_points(data: GeometryData, cutter: Cutter = Cut) -> Shape:
    """Every primitive as polygons or polylines, and the points that none uses."""
    data = polygons_of(data)
    topology, positions, count = data.topology, data.positions, len(data.positions)
    is_finite = np.asarray(np.isfinite(positions).all(axis=1))
    if skipped := count - int(np.count_nonzero(is_finite)):
        positions = np.where(is_finite[:, None], positions, positions[is_finite][:1] if skipped < count else 0)
    cut = cutter(topology, positions, is_finite)
    primitives, sprites = cut.primitives, cut.sprites

    held = {owner: numeric(attributes) for owner, attributes in data.attributes.items()}
    rows: dict[Owner, Array | slice] = {Owner.POINT: slice(None)}
    welds, (lines, triangles) = None, cut.of_points
    if len(primitives) and (held[Owner.VERTEX] or held[Owner.PRIMITIVE]):
        welds = np.concatenate([topology.points, sprites])
        vertices = np.concatenate([np.arange(len(primitives)), np.zeros_like(sprites)])
        rows = {Owner.PRIMITIVE: primitives[vertices], Owner.POINT: welds, Owner.VERTEX: vertices}
        positions, sprites = positions[welds], len(primitives) + np.arange(len(sprites))
        lines, triangles = cut.of_vertices
    # As in Houdini, a vertex's attribute hides its point's, which hides its primitive's, which hides the detail's.
    rows = {Owner.DETAIL: np.zeros(len(positions), int), **rows}
    found = {name: values[taken] for owner, taken in rows.items() for name, values in held[owner].items()}
    radii, alphas = (found[name] if name in found and found[name].ndim == 1 else None for name in ("pscale", "Alpha"))
    return Shape(
        positions.astype(np.float32, copy=False),
        *shading(found),
        triangles,
        lines,
        sprites,
        None if radii is None else np.abs(np.nan_to_num(radii)),
        _shares(alphas),
        welds,
        skipped,
    )


def shading(found: Mapping[str, Array]) -> tuple[dict[str, Array], Array | None]:
    """The `values` and the `colours` that some attributes give."""
    colours = found.get("Cd", _none())
    return (
        {name: _number(values) for name, values in found.items() if name != "P" or values.ndim != 2},
        _shares(colours[:, :3]) if colours.shape[1:] in ((3,), (4,)) else None,
    )


def face_normals(positions: Array, triangles: Array) -> Array:
    """Each is twice as long as its triangle's area."""
    a, b, c = positions[triangles.T].astype(np.float64)
    return np.cross(c - a, b - a)


def point_normals(shape: Shape, positions: Array) -> Array:
    """For each position, the mean by area of the triangles round its point."""
    points = np.arange(len(positions)) if shape.welds is None else shape.welds
    faces = np.repeat(face_normals(positions, shape.triangles), 3, axis=0)
    normals: Array = unit(summed(faces, points[shape.triangles].ravel(), points.max() + 1))[points]
    return normals


def summed(vectors: Array, groups: Array, count: int) -> Array:
    return np.stack([np.bincount(groups, vectors[:, axis], count) for axis in range(3)], axis=1)


def numeric(attributes: Mapping[str, Values]) -> dict[str, Array]:
    return {
        name: values.astype(np.float32, copy=False)
        for name, values in attributes.items()
        if not isinstance(values, Ragged) and values.dtype.kind in "biuf" and values.ndim <= 2 and not is_hidden(name)
    }


def _shares(values: Array | None) -> Array | None:
    return None if values is None else np.clip(np.nan_to_num(values), 0, 1)


def _number(values: Array) -> Array:
    return values if values.ndim == 1 else np.sqrt(np.einsum("ij,ij->i", values, values))
