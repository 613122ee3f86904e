"""Even triangles, after Botsch and Kobbelt; and fewer triangles, after Garland and Heckbert."""

from typing import Any

import numpy as np

from vopgen.algorithms.meshing.arrays import (
    among,
    cross,
    distinct,
    dot,
    edge_keys,
    flagged,
    length,
    rows_at,
    sums,
    unit,
)
from vopgen.algorithms.meshing.mesh import Mesh, Rebuilt, check_count, rebuilding
from vopgen.algorithms.meshing.triangulation import FREE, Triangulation
from vopgen.data import Array
from vopgen.program import host
from vopgen.types import Type

_LONG, _SHORT = 1.28, 0.73  # the edges that are split and collapsed, which leaves their mean at the wanted size
_CORNER = 30.0  # in degrees
_MOST_ROUNDS = 64


@rebuilding(Type.INT, Type.FLOAT)
def remeshed(
    mesh: Mesh,
    chosen: Array,
    hard: Array,
    pinned: Array,
    sizes: Array,
    iterations: int,
    smoothing: float,
    *,
    keeps_points: bool,
    has_vertex_values: bool,
    most: int,
) -> Rebuilt:
    """With edges about as long as the `sizes` of the points. The extras are flags for hard half-edges, and sizes."""
    made = Triangulation(mesh, mesh.is_face & (chosen != 0), hard != 0, pinned != 0, _CORNER)
    wanted = np.maximum(sizes, 1e-30).astype(np.float64)
    if not keeps_points:
        own = wanted[made.triangles].mean(axis=1)
        check_count(
            (length(made.surface.mesh.areas) / own**2 + made.lengths(made.triangles).sum(axis=1) / own).sum(),
            most,
            "triangles",
        )
    made.flip(_MOST_ROUNDS if keeps_points else 4)
    for turn in range(0 if keeps_points else iterations + 1):
        wanted = _refined(made, wanted)
        if iterations:
            _coarsened(made, wanted)
            for _ in range(1 + (turn == iterations)):
                made.flip(6)
                made.relax(min(0.75 + smoothing / 4, 1.0), wanted)
    result, own = made.rebuilt(has_vertex_values=has_vertex_values), made.triangles
    flags = made.is_hard(own.ravel(), own[:, [1, 2, 0]].ravel())
    return result._replace(extras=(np.pad(flags, (len(result.corners) - len(flags), 0)), wanted))


def _refined(made: Triangulation, sizes: Array) -> Array:
    """Split until no edge is long, and give the sizes with those of the new points."""
    near = None
    for _ in range(_MOST_ROUNDS):
        a, b, near = made.split(lambda a, b, lengths: lengths > (sizes[a] + sizes[b]) * (_LONG / 2), near)  # noqa: B023
        if not len(a):
            break
        sizes = np.concatenate([sizes, (sizes[a] + sizes[b]) / 2])
    return sizes


def _coarsened(made: Triangulation, sizes: Array) -> None:
    near, refused = None, np.zeros(0, np.int64)
    for _ in range(_MOST_ROUNDS):
        a, b = made.edges(near)
        is_short = length(rows_at(made.positions, a) - rows_at(made.positions, b)) < (sizes[a] + sizes[b]) * (
            _SHORT / 2
        )
        a, b = a[is_short], b[is_short]
        turns = made.freedom[a] > made.freedom[b]
        a, b = np.where(turns, b, a), np.where(turns, a, b)
        is_open = made.may_go(a, b) & ~among(edge_keys(a, b), refused)
        a, b = a[is_open], b[is_open]
        if len(a) <= len(made.triangles) // 200:
            break
        near, chosen = flagged(np.concatenate([a, b]), len(sizes)), made.apart(a, b)
        a, b = a[chosen], b[chosen]
        meets = made.freedom[b] == FREE
        places = np.where(meets[:, None], (made.positions[a] + made.positions[b]) / 2, made.positions[b])
        can = made.can_collapse(a, b, places, sizes[b] * 1.5)
        made.collapse(a[can], b[can])
        made.place(b[can & meets], places[can & meets])
        refused = np.concatenate([refused, edge_keys(a, b)[~can]])


@host(Type.FLOAT)
def adaptive_sizes(*columns: Any) -> Array:
    """From a topology and positions; each point's own size if over 0, and its least and most; density and gradation."""
    mesh, (own, least, most, density, gradation) = Mesh.of(*columns[:4]), columns[4:]
    sizes = np.minimum(np.where(own > 0, own, _feature_sizes(mesh, density)), most)
    return np.asarray(np.maximum(_graded(mesh, np.maximum(sizes, least), gradation), least))


def _feature_sizes(mesh: Mesh, density: float) -> Array:
    """For each point, the least radius to which the surface bends there, or half its whole size, over a density."""
    count, is_face = len(mesh.positions), mesh.is_face[mesh.owners]
    a, b = mesh.points[is_face], mesh.ends[is_face]
    normals = unit(sums(a, unit(mesh.areas)[mesh.owners[is_face]], count))
    radii = length(mesh.positions[a] - mesh.positions[b]) / np.maximum(length(normals[a] - normals[b]), 1e-12)
    whole = float(length(np.ptp(mesh.positions[a], axis=0))) if len(a) else 1.0
    sizes: Array = np.full(count, whole / 2)
    np.minimum.at(sizes, a, np.maximum(radii, whole / 200))
    return np.asarray(sizes / density)


def _graded(mesh: Mesh, sizes: Array, gradation: float) -> Array:
    """With no size more than a neighbour's by over a share of the edge between them."""
    a, b = np.concatenate([mesh.points, mesh.ends]), np.concatenate([mesh.ends, mesh.points])
    rises, sizes = length(mesh.positions[a] - mesh.positions[b]) * gradation, sizes.copy()
    active = np.arange(len(a))
    while len(active := active[sizes[a[active]] + rises[active] < sizes[b[active]]]):
        np.minimum.at(sizes, b[active], sizes[a[active]] + rises[active])
        active = np.flatnonzero(flagged(b[active], len(sizes))[a])
    return sizes


@rebuilding()
def reduced(
    mesh: Mesh,
    chosen: Array,
    seams: Array,
    pinned: Array,
    retention: Array,
    amount: float,
    border_weight: float,
    seam_weight: float,
    evenness: float,
    tolerance: float,
    *,
    target: str,
    has_vertex_values: bool,
) -> Rebuilt:
    """As triangles over some of the old points. `target` is what PolyReduce counts, and `amount` how much is left.

    Beyond that, points go while they are within a `tolerance` of their old planes, in the mean, unless it is negative.
    """
    faces = mesh.is_face & (chosen != 0)
    made = Triangulation(mesh, faces, (seams != 0) & (seam_weight > 0), pinned != 0, 180.0)
    of_points, count = target.startswith("pt"), len(mesh.positions)
    points = len(distinct(made.triangles))
    goal = (points if of_points else faces.sum()) * amount / 100 if target.endswith("percent") else amount
    quadrics, refused = (
        _quadrics(made, border_weight, seam_weight) * (1 + 100 * np.maximum(retention, 0))[:, None],
        np.zeros(0, np.int64),
    )
    places, has_gained = made.positions - made.positions[made.triangles[:1, 0]].sum(axis=0), True
    terms = _products(np.column_stack([places, np.ones(count)])) * np.where(np.equal(*np.triu_indices(4)), 1, 2)
    while (surplus := int(points - goal if of_points else (len(made.triangles) - goal + 1) / 2)) > 0 or tolerance >= 0:
        a, b = made.edges()
        is_open = ~among(edge_keys(a, b), refused)
        a, b = a[is_open], b[is_open]
        both, spans = rows_at(quadrics, a) + rows_at(quadrics, b), rows_at(places, a) - rows_at(places, b)
        costs = [
            np.where(made.may_go(x, y), (both * rows_at(terms, y)).sum(axis=1), np.inf) for x, y in ((a, b), (b, a))
        ]
        a, b = np.where(costs[1] < costs[0], [b, a], [a, b])
        cost = np.maximum(np.minimum(*costs), 0) + dot(spans, spans) ** 2 * (evenness + 1e-7)
        if surplus <= 0:
            areas = both[:, 0] + both[:, 4] + both[:, 7]
            cost, surplus = np.where(np.minimum(*costs) <= tolerance**2 * areas, cost, np.inf), len(cost)
        cheapest = np.argsort(cost, kind="stable")[: min(np.isfinite(cost).sum(), max(len(cost) // 4, 1), surplus * 4)]
        if not len(cheapest):
            if not has_gained:
                break
            refused, has_gained = refused[:0], False
            continue
        own = cheapest[np.sort(made.apart(a[cheapest], b[cheapest]))[:surplus]]
        a, b = a[own], b[own]
        can = made.can_collapse(a, b, made.positions[b])
        made.collapse(a[can], b[can])
        quadrics[b[can]] += quadrics[a[can]]
        points, has_gained = points - int(can.sum()), has_gained or bool(can.any())
        refused = np.concatenate([refused, edge_keys(a, b)[~can]])
    return made.rebuilt(has_vertex_values=has_vertex_values)


def _products(rows: Array) -> Array:
    first, second = np.triu_indices(4)
    return np.asarray(rows[:, first] * rows[:, second])


def _quadrics(made: Triangulation, border_weight: float, seam_weight: float) -> Array:
    """For each point, the sum of the squared distances from its triangles' planes, and from walls along hard edges."""
    mesh = made.surface.mesh
    places, normals = mesh.places - mesh.places[:1].sum(axis=0), unit(mesh.areas)[mesh.owners]
    hard = np.flatnonzero(made.is_hard(mesh.points, mesh.ends))
    edges = mesh.positions[mesh.ends[hard]] - mesh.places[hard]
    walls, weights = (
        unit(cross(edges, normals[hard])),
        dot(edges, edges) * np.where(mesh.twins[hard] < 0, border_weight, seam_weight) * 10,
    )
    return sum(
        sums(points, _products(np.column_stack([across, -dot(across, at)])) * weight[:, None], len(mesh.positions))
        for points, across, at, weight in (
            (mesh.points, normals, places, length(mesh.areas)[mesh.owners]),
            *((ends[hard], walls, places[hard], weights) for ends in (mesh.points, mesh.ends)),
        )
    ) + np.zeros(10)
