"""Making polygons one by taking away the edges between them."""

import numpy as np

from vopgen.algorithms.meshing.arrays import chains, connected, dot, edge_keys, flagged, flattened, starts, sums, unit
from vopgen.algorithms.meshing.mesh import Mesh, Rebuilt, rebuilding
from vopgen.data import Array


def outlines(mesh: Mesh, gone: Array) -> tuple[Array, Array, Array]:
    """The sizes and half-edges of the chains that are left without some half-edges, and whether each is closed."""
    kept = np.flatnonzero(~gone & (mesh.after >= 0))
    following, onward = mesh.after[kept], np.append(mesh.after, -1)
    is_gone = np.append(gone, False)
    turning = np.flatnonzero(is_gone[following])
    while len(turning):
        following[turning] = onward[mesh.twins[following[turning]]]
        turning = turning[is_gone[following[turning]]]
    numbers = np.full(len(gone) + 1, -1)
    numbers[kept] = np.arange(len(kept))
    sizes, order = chains(links := numbers[following])
    return sizes, kept[order], links[order[starts(sizes)[1:] - 1]] >= 0


def without_inline(mesh: Mesh, may_go: Array, degrees: float) -> tuple[Array, Array]:
    """The sizes and vertices that are left without the flagged points where just two edges meet, nearly in line."""
    at = np.flatnonzero(may_go[mesh.points])
    own, back, ahead = mesh.points[at], mesh.points[mesh.before[at]], mesh.ends[at]
    turn = dot(unit(mesh.places[at] - mesh.positions[back]), unit(mesh.positions[ahead] - mesh.places[at]))
    between, goes = np.zeros(len(may_go), np.int64), may_go.copy()
    between[own] = keys = edge_keys(back, ahead)
    is_inline = (mesh.before[at] >= 0) & (mesh.after[at] >= 0) & (turn >= np.cos(np.radians(degrees)) - 1e-9)
    goes[own[~is_inline | (between[own] != keys)]] = False
    left = np.bincount(mesh.owners[~goes[mesh.points]], minlength=len(mesh.sizes))
    goes[mesh.points[(left < 2 + mesh.closed)[mesh.owners]]] = False
    vertices = np.flatnonzero(~goes[mesh.points])
    return np.bincount(mesh.owners[vertices], minlength=len(mesh.sizes)), vertices


def holed(loops: Mesh, regions: Array) -> tuple[Array, Array]:
    """For each loop, whether any of its region runs against the whole, as a hole does; and the regions' areas."""
    count = int(regions.max(initial=-1)) + 1
    areas = sums(regions[loops.is_face], loops.areas[loops.is_face], count)
    is_hole = loops.is_face & (dot(loops.areas, areas[regions]) <= 0)
    is_several = np.bincount(regions[loops.is_face], minlength=count) > 1
    return (flagged(regions[is_hole], count) & is_several)[regions] & loops.is_face, areas


def covering(loops: Mesh, regions: Array, chosen: Array, areas: Array) -> Array:
    """Rows of three vertices that cover what the chosen loops of each region enclose together."""
    import manifold3d

    members = np.flatnonzero(chosen)
    members = members[np.argsort(regions[members], kind="stable")]
    triangles = [np.zeros((0, 3), np.int64)]
    for own in np.split(members, np.flatnonzero(np.diff(regions[members])) + 1) if len(members) else ():
        vertices = loops.vertices_of(own)
        flat = np.nan_to_num(flattened(loops.places[vertices], areas[regions[own[0]]]), posinf=0, neginf=0)
        triangles.append(vertices[manifold3d.triangulate(np.split(flat, np.cumsum(loops.sizes[own])[:-1]))])
    return np.concatenate(triangles)


def bridged(loops: Mesh, regions: Array) -> tuple[Array, Array, Array]:
    """Polygons in which the shortest edges, there and back, join each hole to the loop round it in the same region.

    They come as sizes, vertices, and a loop that each has.
    """
    chosen, areas = holed(loops, regions)
    if not chosen.any():
        return loops.sizes, np.arange(len(loops.points)), np.arange(len(loops.sizes))
    cover = Mesh.of_triangles(covering(loops, regions, chosen, areas), loops.places)
    gone, a, b = cover.twins >= 0, loops.owners[cover.points], loops.owners[cover.ends]
    spans = cover.places - cover.positions[cover.ends]
    links = np.flatnonzero(gone & (a < b))
    links = links[np.argsort(dot(spans, spans)[links], kind="stable")]
    joined: dict[int, int] = {}

    def root(loop: int) -> int:
        while loop in joined:
            joined[loop] = joined.get(joined[loop], joined[loop])
            loop = joined[loop]
        return loop

    for link in links[np.sort(np.unique(edge_keys(a, b)[links], return_index=True)[1])].tolist():
        if (x := root(a[link])) != (y := root(b[link])):
            joined[max(x, y)], gone[[link, cover.twins[link]]] = min(x, y), False
    sizes, hedges, _ = outlines(cover, gone)
    plain = np.flatnonzero(~chosen)
    made = loops.faces(
        np.concatenate([loops.sizes[plain], sizes]),
        vertices := np.concatenate([loops.vertices_of(plain), cover.points[hedges]]),
    )
    sources = np.concatenate([plain, a[hedges[starts(sizes)[:-1]]]])
    order = np.argsort(sources, kind="stable")
    return made.sizes[order], vertices[made.vertices_of(order)], sources[order]


@rebuilding()
def dissolved(
    mesh: Mesh, edges: Array, degrees: float, *, holes: str = "bridge", trims: bool = False, leaves_curves: bool = False
) -> Rebuilt:
    """Less the flagged edges, and their points that are then within an angle of a straight line.

    `holes` is "bridge", "disjoint" or "delete". `trims` takes edges that lead nowhere too. A polygon that loses an
    edge of its border goes, or `leaves_curves`. Edges that over two polygons share stay.
    """
    twins, gone = mesh.twins, (edges != 0) & (mesh.after >= 0) & ((mesh.twins >= 0) | (mesh.uses < 2))
    gone &= (twins < 0) | gone[twins]
    sizes, hedges, closed = outlines(mesh, gone)
    inner = np.flatnonzero(gone & (twins >= 0))
    regions = connected(mesh.owners[inner], mesh.owners[twins[inner]], len(mesh.sizes))
    while trims and len(spurs := hedges[twins[hedges] == hedges[mesh.faces(sizes, hedges).after]]):
        gone[spurs] = gone[twins[spurs]] = True
        sizes, hedges, closed = outlines(mesh, gone)
    firsts, ends = starts(sizes)[:-1], starts(sizes)[1:][~closed]
    sources = regions[mesh.owners[hedges[firsts]]]
    vertices = np.insert(hedges, ends, mesh.after[hedges[ends - 1]])
    loops = Mesh(sizes + ~closed, mesh.points[vertices], closed, mesh.positions)
    stays = ~flagged(regions[mesh.owners[gone & (twins < 0)]], len(regions))[sources] | ~mesh.is_face[sources]
    stays |= leaves_curves
    if holes == "delete":
        stays &= ~holed(loops, sources)[0]
    vertices, sources = vertices[loops.vertices_of(np.flatnonzero(stays))], sources[stays]
    loops = Mesh(loops.sizes[stays], mesh.points[vertices], closed[stays], mesh.positions)
    if degrees >= 0:
        touched = flagged(np.concatenate([mesh.points[gone], mesh.ends[gone]]), len(mesh.positions))
        sizes, left = without_inline(loops, touched, degrees)
        loops, vertices = Mesh(sizes, loops.points[left], loops.closed, mesh.positions), vertices[left]
    sizes, left, own = bridged(loops, np.arange(len(sources)) if holes == "disjoint" else sources)
    return _with_edgeless(mesh, sizes, vertices[left], loops.closed[own], sources[own])


def _with_edgeless(mesh: Mesh, sizes: Array, vertices: Array, closed: Array, sources: Array) -> Rebuilt:
    """With the primitives that have no outline, such as spheres, back in their places."""
    lone = np.flatnonzero(~flagged(mesh.owners[mesh.after >= 0], len(mesh.sizes)))
    order = np.argsort(np.concatenate([np.maximum.accumulate(sources), lone]), kind="stable")
    vertices = np.concatenate([vertices, mesh.vertices_of(lone)])
    made = mesh.faces(np.concatenate([sizes, mesh.sizes[lone]]), vertices)
    closed, sources = np.concatenate([closed, mesh.closed[lone]]), np.concatenate([sources, lone])
    return Rebuilt.through(mesh, made.sizes[order], vertices[made.vertices_of(order)], closed[order], sources[order])
