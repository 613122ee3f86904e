"""Cutting polygons where a value on their points crosses a whole number, and putting points along edges."""

from dataclasses import replace

import numpy as np

from vopgen import ir
from vopgen.algorithms.merging import merge
from vopgen.algorithms.meshing.arrays import among, chains, dot, edge_keys, flagged, runs, starts, sums
from vopgen.algorithms.meshing.mesh import Mesh, Mix, Rebuilt, check_count, rebuild, rebuilding
from vopgen.algorithms.primitives import sides_of, take_primitives
from vopgen.algorithms.runs import Lists, where
from vopgen.data import Array
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp
from vopgen.program import Column, Geometry, Number, concat, each, sort, take
from vopgen.types import Owner, Type


def _with_points(mesh: Mesh, counts: Array, shares: Array, are_shared: bool = True) -> tuple[Mesh, Mix, Mix]:
    """With some more vertices after each, at shares of its half-edge; and where the points and vertices come from.

    If they `are_shared`, all the half-edges between two points that get any must get the same.
    """
    cut, (hedges, which) = np.flatnonzero(counts), runs(counts)
    keys = edge_keys(mesh.points[cut], mesh.ends[cut]) if are_shared else cut
    firsts, edges = np.unique(keys, return_index=True, return_inverse=True)[1:]
    primary = np.repeat(cut[firsts][edges], counts[cut])
    is_own = primary == hedges
    which = np.where(mesh.points[primary] == mesh.points[hedges], which, counts[hedges] - 1 - which)
    numbers = len(mesh.positions) + (np.cumsum(is_own) - 1)[starts(counts)[primary] + which]
    a, b, along = mesh.points[hedges[is_own]], mesh.ends[hedges[is_own]], shares[is_own]
    added = mesh.positions[a] + (mesh.positions[b] - mesh.positions[a]) * along[:, None]
    sizes = mesh.sizes + np.bincount(mesh.owners[hedges], minlength=len(mesh.sizes))
    made = Mesh(sizes, np.insert(mesh.points, hedges + 1, numbers), mesh.closed, np.vstack([mesh.positions, added]))
    sources = np.repeat(np.arange(len(counts)), counts + 1)
    vertices = Mix.between(sources, mesh.after[sources], np.insert(np.zeros(len(counts)), hedges + 1, shares))
    return made, Mix.joined(Mix.copies(np.arange(len(mesh.positions))), Mix.between(a, b, along)), vertices


@rebuilding()
def edges_divided(mesh: Mesh, parts: Array, *, are_shared: bool, most: int) -> Rebuilt:
    """With each half-edge in a number of equal parts."""
    counts = np.maximum(parts.astype(np.int64) - 1, 0)
    check_count(counts.sum(), most, "vertices")
    hedges, which = runs(counts)
    made, points, vertices = _with_points(mesh, counts, (which + 1) / parts[hedges], are_shared)
    return Rebuilt(made.sizes, made.points, mesh.closed, points, vertices, np.arange(len(mesh.sizes)))


@rebuilding(Type.INT, Type.INT)
def sliced(
    mesh: Mesh, heights: Array, chosen: Array, tolerance: float, *, only_at_zero: bool, mends: bool, most: int
) -> Rebuilt:
    """With the chosen primitives cut into slabs. If it `mends`, their neighbours get the new points too.

    The extras are the slab of each primitive, and a flag for each point that lies on a cut.
    """
    heights = np.where(np.isfinite(heights), heights, 0.5).astype(np.float64)
    level = 0.0 if only_at_zero else np.round(heights)
    heights = np.where(np.abs(heights - level) <= tolerance, level, heights)
    heights = heights / (2 * np.abs(heights).max(initial=1e-30)) if only_at_zero else heights
    a, b, is_cut = heights[mesh.points], heights[mesh.ends], (chosen != 0)[mesh.owners]
    counts = np.maximum(np.ceil(np.maximum(a, b)) - np.floor(np.minimum(a, b)) - 1, 0)
    if not is_cut.all():
        keys = edge_keys(mesh.points, mesh.ends)
        counts *= among(keys, keys[is_cut & (counts > 0)]) if mends else is_cut
    check_count(counts.sum(), most, "vertices")
    hedges, which = runs(counts := counts.astype(np.int64))
    a, b = a[hedges], b[hedges]
    levels = np.where(a < b, np.floor(a) + 1 + which, np.ceil(a) - 1 - which)
    made, points, vertices = _with_points(mesh, counts, (levels - a) / (b - a))
    heights = np.concatenate([heights, np.zeros(len(made.positions) - len(heights))])
    heights[made.points[hedges + 1 + np.arange(len(hedges))]] = levels
    sizes, order, slabs = _in_slabs(made, heights, chosen != 0)
    sources = made.owners[order[starts(sizes)[:-1]]]
    extras = np.clip(slabs, -(2**30), 2**30).astype(np.int64), heights == np.round(heights)
    return Rebuilt(sizes, made.points[order], mesh.closed[sources], points, vertices.take(order), sources, extras)


def halved(
    geometry: Geometry, heights: Column, chosen: Column, tolerance: Number, most: int
) -> tuple[Geometry, Column, Column, Column]:
    """As `sliced` at zero, with each primitive's source and the extras. Only those that reach zero go to the host."""
    mesh = geometry.topology

    def side(at: Value) -> Value:
        """1 if it is well above, -1 if well below, and otherwise 0."""

        def visit(point: Value, total: Value) -> list[Value]:
            is_clear = (ir.absolute(heights[point]) > ir.lift(tolerance) * 2.0) & (ir.absolute(heights[point]) < 1e38)
            return [total + ir.select(is_clear, ir.select(heights[point] > 0.0, 1, -1), 0)]

        (total,) = Lists(mesh.offsets, mesh.points).fold(at, [0], visit)
        return ir.select(ir.absolute(total) < sides_of(mesh, at), 0, clamp(total, -1, 1))

    sides = each(chosen.count, side)
    near = where(each(chosen.count, lambda at: ir.eq(sides[at], 0)))
    far = where(each(chosen.count, lambda at: ir.ne(sides[at], 0)))
    plain, options = (
        replace(geometry.with_topology(mesh), volumes={}),
        {"only_at_zero": True, "mends": True, "most": most},
    )
    cut, sources, (slabs, on_plane) = rebuild(
        take_primitives(plain, near), sliced, heights, take(chosen, near), tolerance, **options
    )
    order = sort(sources := concat([take(near, sources), far]))
    count = cut.count(Owner.PRIMITIVE)
    picks = each(order.count, lambda at: ir.select(order[at] < count, order[at], far[order[at] - count] + count))
    made = take_primitives(merge([cut, plain], shares_points=True), picks)
    made = replace(made, volumes=geometry.volumes, next_id=geometry.next_id)
    slabs_in_order = each(
        picks.count, lambda at: ir.select(picks[at] < count, slabs[picks[at]], sides[picks[at] - count] >> 1)
    )
    return made, take(sources, order), slabs_in_order, on_plane


def _in_slabs(mesh: Mesh, heights: Array, chosen: Array) -> tuple[Array, Array, Array]:
    """Sizes, vertices and slabs, where no edge crosses a whole number.

    Where an outline leaves a slab it goes along the cut, to the next place at which it enters.
    """
    a, b, owners = heights[mesh.points], heights[mesh.ends], mesh.owners
    steps = mesh.positions[mesh.ends] - mesh.places
    rises = a + b - 2 * a[mesh.offsets[owners]]
    along = sums(
        owners, steps * rises[:, None], len(mesh.sizes)
    )  # each polygon's cuts, with the lower side to the left
    slabs = np.floor((a + b) / 2)
    level = np.flatnonzero((a == b) & (a == slabs) & mesh.closed[owners])
    slabs[level] -= dot(steps[level], along[owners[level]]) > 0
    slabs = np.where((mesh.after < 0) & (mesh.before >= 0), slabs[mesh.before], slabs)
    breaks = np.flatnonzero(chosen[owners] & (mesh.before >= 0) & (slabs != slabs[mesh.before]))
    own, last = slabs[breaks], slabs[mesh.before[breaks]]
    order = np.lexsort([dot(mesh.places[breaks], along[owners[breaks]]), np.maximum(own, last), owners[breaks]])
    breaks, is_up = breaks[order], (own > last)[order]
    ups, downs = (np.flatnonzero(each & mesh.closed[owners[breaks]]) for each in (is_up, ~is_up))
    is_paired = np.bincount(owners[breaks[ups]], minlength=len(chosen)) == np.bincount(
        owners[breaks[downs]], minlength=len(chosen)
    )
    if not is_paired.all():  # its heights are too great to tell one slab from the next
        return _in_slabs(mesh, heights, chosen & is_paired)
    onward, following = np.full(len(breaks), -1), mesh.after.copy()
    onward[ups], onward[downs] = breaks[downs], breaks[ups]
    following[mesh.before[breaks]] = len(following) + np.arange(len(breaks))
    sizes, nodes = chains(np.concatenate([following, onward]))
    firsts, vertices = nodes[starts(sizes)[:-1]], np.concatenate([np.arange(len(a)), breaks])[nodes]
    stays = (sizes > 2) | ~flagged(owners[breaks], len(chosen))[owners[firsts]] | ~mesh.closed[owners[firsts]]
    return sizes[stays], vertices[np.repeat(stays, sizes)], slabs[firsts][stays]
