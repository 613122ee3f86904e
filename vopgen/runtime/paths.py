"""The shortest way over a mesh from each point to a group of points."""

import numpy as np

from vopgen.data import Array, Ragged, Topology
from vopgen.runtime.connectivity import Connectivity
from vopgen.runtime.state import State
from vopgen.targets import Buffer
from vopgen.types import Owner, Type


def path_table(state: State, geometry: str, owner: Owner, group: str, name: str, metric: str, part: str) -> Buffer:
    held = state.geometry[geometry]
    members, places = held.buffers.get((owner, group)), held.buffers.get((owner, name))

    def make() -> dict[str, Buffer]:
        lengths, ends = np.zeros(held.count()), np.full(held.count(), -1)
        if members and places:
            links = _links(held.topology, held.count(), metric)
            lengths, ends = shortest(links, places.values(), np.flatnonzero(members.values()))
        memory = held.target.memory
        return {"lengths": Buffer.of(lengths, Type.FLOAT, memory), "ends": Buffer.of(ends, Type.INT, memory)}

    versions = [each and each.version for each in (members, places)]
    return held.derived(("paths", group, name, metric), tuple(versions), make)[part]


def _members(lists: Ragged, rows: Array) -> tuple[Array, Array]:
    """Every member of some rows, after the place of its row among them."""
    counts = lists.offsets[rows + 1] - lists.offsets[rows]
    which = np.repeat(np.arange(len(rows)), counts)
    return which, lists.values[(lists.offsets[rows] - np.cumsum(counts) + counts)[which] + np.arange(len(which))]


def _links(topology: Topology, points: int, metric: str) -> Ragged:
    connectivity = Connectivity(topology, points)
    if metric == "edge":
        return connectivity.point_neighbours
    sources, ends = _members(connectivity.point_neighbours, np.arange(points))
    on_faces = np.flatnonzero(topology.closed[connectivity.vertex_primitive])
    which, across = _members(connectivity.primitive_points, connectivity.vertex_primitive[on_faces])
    sources, ends = np.append(sources, topology.points[on_faces[which]]), np.append(ends, across)
    order = np.argsort(sources, kind="stable")
    return Ragged(np.searchsorted(sources[order], np.arange(points + 1)), ends[order])


def shortest(links: Ragged, places: Array, starts: Array) -> tuple[Array, Array]:
    """Each point's distance from the nearest start, and that start or -1. All that have just improved move at once."""
    lengths, ends = np.full(len(places), np.inf), np.full(len(places), -1)
    lengths[starts], ends[starts] = 0, starts
    while len(starts):
        which, to = _members(links, starts)
        origin = starts[which]
        x, y, z = (places[to].astype(np.float64) - places[origin]).T
        reach = lengths[origin] + np.sqrt(x * x + y * y + z * z)
        better = np.flatnonzero(reach < lengths[to])
        better = better[np.lexsort((ends[origin[better]], reach[better], to[better]))]
        best = better[np.diff(to[better], prepend=-1) != 0]
        starts = to[best]
        lengths[starts], ends[starts] = reach[best], ends[origin[best]]
    return lengths, ends
