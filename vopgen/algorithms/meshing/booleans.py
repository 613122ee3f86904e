"""Unions, intersections and differences of two sets of polygons, and the seams between them."""

from enum import IntFlag

import numpy as np

from vopgen.algorithms.meshing.arrays import chains, connected, flagged, starts
from vopgen.algorithms.meshing.mesh import Mesh, Rebuilt, rebuilding
from vopgen.algorithms.meshing.solids import FRONT, Assembly, Solids, united
from vopgen.data import Array
from vopgen.types import Type

A, B = 1, 2  # the sets


class Tag(IntFlag):
    """What is known of a polygon of the result."""

    OF_A = A
    OF_B = B
    INSIDE = 4  # the other set
    REVERSED = 8
    A_ONLY = 16  # the piece that it bounds
    B_ONLY = 32
    SHARED = 64


# The pieces that make up each operation. None of the tags stands for the union.
_PIECES = {
    "union": [Tag(0)],
    "intersect": [Tag.SHARED],
    "aminusb": [Tag.A_ONLY],
    "bminusa": [Tag.B_ONLY],
    "both": [Tag.A_ONLY, Tag.B_ONLY],
    "apieces": [Tag.A_ONLY, Tag.SHARED],
    "bpieces": [Tag.B_ONLY, Tag.SHARED],
    "pieces": [Tag.A_ONLY, Tag.B_ONLY, Tag.SHARED],
}


@rebuilding(Type.VECTOR, Type.INT, Type.INT)
def combined(
    mesh: Mesh,
    sets: Array,
    kept: Array,
    shortest: float,
    *,
    operation: str,
    surfaces: tuple[bool, bool],
    merges: str,
    trims: bool,
) -> Rebuilt:
    """One of `_PIECES`, after the primitives that are `kept`.

    The extras are the positions, the `Tag` of each primitive, and for each half-edge the sets that meet at its seam.
    """
    solids = Solids(mesh, mesh.is_face & (sets > 0))
    (a, is_a_thin), (b, is_b_thin) = (solids.solid(sets == n, is_surface=surfaces[n - 1]) for n in (A, B))
    is_thin, of_triangles = np.array([False, is_a_thin, is_b_thin]), sets[solids.polygons]
    is_only_cut = {Tag.A_ONLY: A, Tag.B_ONLY: B}.get(_PIECES[operation][0], 0) if operation != "both" else 0
    a = a if is_a_thin and is_only_cut == A else united(a)
    b = b if is_b_thin and is_only_cut == B else united(b)
    pieces, parts = _PIECES[operation], []
    if Tag.SHARED in pieces and (is_thin[(A | B) ^ is_only_cut] if len(pieces) == 2 else is_a_thin and is_b_thin):
        pieces = pieces[:-1]  # nothing lies inside a surface
    for piece in pieces:
        part = solids.part(
            b - a if piece == Tag.B_ONLY else a - b if piece == Tag.A_ONLY else a ^ b if piece else a + b
        )
        own = of_triangles[part.sources]
        if (thin := (piece != Tag.B_ONLY) * is_a_thin * A | (piece != Tag.A_ONLY) * is_b_thin * B) and (
            piece or thin == A | B or not sets.max() > A
        ):
            part = part._replace(is_shown=(part.kinds == FRONT) & (own & thin > 0))
        else:
            part = part._replace(is_shown=part.is_shown | is_thin[own])
        parts.append(part)
    made = solids.assembled(parts, max(shortest, 100 * solids.thickness * is_thin.any()), merges=merges, trims=trims)
    own, bounds = sets[made.sources], np.array(pieces, np.int64)[made.parts]
    is_inside = (bounds == Tag.SHARED) | (bounds == np.where(own == A, Tag.B_ONLY, Tag.A_ONLY))
    tags = own | bounds | is_inside * Tag.INSIDE | made.is_reversed * Tag.REVERSED
    seams, others = _seams(mesh, made, sets)[made.is_shown[made.mesh.owners]], np.flatnonzero(kept)
    result = made.shown(made.sources).after(mesh, others)
    tags, seams = np.pad(tags[made.is_shown], (len(others), 0)), np.pad(seams, (len(result.corners) - len(seams), 0))
    return result._replace(extras=(made.mesh.positions, tags, seams))


def _seams(old: Mesh, made: Assembly, sets: Array) -> Array:
    """For each half-edge between two surfaces that were not connected, their sets; and otherwise 0."""
    sheets = connected(old.points, old.ends, len(old.positions))[old.points[old.offsets[made.sources]]] * 4
    mesh, sheets = made.mesh, sheets + sets[made.sources]
    own, any_there = np.repeat(sheets, mesh.sizes), np.zeros(len(mesh.positions), np.int64)
    any_there[mesh.points] = own
    is_shared = flagged(mesh.points[any_there[mesh.points] != own], len(any_there))
    twins, seams = mesh.sharing(is_shared[mesh.points] & is_shared[mesh.ends])[1], np.zeros(len(own), np.int64)
    own, other = own[hedges := np.flatnonzero(twins >= 0)], own[twins[hedges]]
    seams[hedges] = (own != other) * ((own | other) & 3)
    return seams


@rebuilding(Type.VECTOR)
def seam_curves(mesh: Mesh, sets: Array, *, wanted: tuple[int, ...], are_open: bool, trims: bool) -> Rebuilt:
    """Where the pieces of a set meet, for `A` or `B` among those `wanted`, and the two sets, for `A | B`."""
    solids = Solids(mesh, mesh.is_face & (sets > 0))
    a, b = (united(solids.solid(sets == own, is_surface=False, has_lids=False)[0]) for own in (A, B))
    made = solids.assembled([solids.part({A: a, B: b}[n] if n != A | B else a ^ b) for n in wanted], 0.0, trims=trims)
    faces, is_front = made.mesh, made.kinds[made.mesh.owners] == FRONT
    sources = made.sources[faces.owners]
    is_seam = _seams(mesh, made, sets) == np.array(wanted, np.int64)[made.parts[faces.owners]]
    hedges = np.flatnonzero(is_seam & is_front & is_front[faces.twins] & (sources < sources[faces.twins]))
    leaving = np.full(len(faces.positions), -1)
    leaving[faces.points[hedges]] = np.arange(len(hedges))
    following = leaving[faces.ends[hedges]]
    following[~flagged(np.unique(following, return_index=True)[1], len(hedges))] = -1
    sizes, order = chains(following)
    ends = starts(sizes)[1:]
    closed = (following[order[ends - 1]] >= 0) & (not are_open)
    vertices = np.insert(hedges[order], ends[~closed], faces.after[hedges[order[ends - 1]]][~closed])
    primitives, corners = sources[hedges[order[ends - 1]]], faces.points[vertices]
    return Rebuilt(
        sizes + ~closed, corners, closed, made.points, made.vertices.take(vertices), primitives, [faces.positions]
    )
