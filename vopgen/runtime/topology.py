"""Topology on the host: the tables that kernels read, and removing points from polygons."""

import numpy as np

from vopgen.data import Array, GeometryData, Ragged, Topology, Values
from vopgen.types import Owner


def topology_table(topology: Topology, part: str, points: int) -> Array:
    """One of the tables of `library.topology.Topology`."""
    if part == "primitives":
        return np.repeat(np.arange(len(topology.closed)), np.diff(topology.offsets))
    if part == "point_offsets":
        return _offsets(np.bincount(topology.points, minlength=points))
    if part == "point_vertices":
        return np.argsort(topology.points, kind="stable")
    table: Array = getattr(topology, part)
    return table


def without_points(data: GeometryData, dead: Array) -> GeometryData:
    """A geometry less some points and every primitive that uses one. The rest keep their order."""
    topology = data.topology
    owners = topology_table(topology, "primitives", len(dead))
    primitives = np.bincount(owners[dead[topology.points]], minlength=len(topology.closed)) == 0
    kept = {Owner.POINT: ~dead, Owner.PRIMITIVE: primitives, Owner.VERTEX: primitives[owners], Owner.DETAIL: [True]}
    renumbered = (np.cumsum(~dead) - 1).astype(np.int32)
    return GeometryData(
        {
            owner: {name: _chosen(values, np.asarray(kept[owner])) for name, values in attributes.items()}
            for owner, attributes in data.attributes.items()
        },
        Topology(
            _offsets(np.diff(topology.offsets)[primitives]),
            renumbered[topology.points[primitives[owners]]],
            topology.closed[primitives],
        ),
        data.volumes,
    )


def _offsets(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def _chosen(values: Values, kept: Array) -> Values:
    if not isinstance(values, Ragged):
        chosen: Array = values[kept]
        return chosen
    lengths = np.diff(values.offsets)
    return Ragged(_offsets(lengths[kept]), values.values[np.repeat(kept, lengths)])
