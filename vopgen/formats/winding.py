"""Most formats wind polygons the other way from Houdini."""

import numpy as np

from vopgen.data import GeometryData, Topology
from vopgen.formats.arrays import narrowed, take
from vopgen.formats.native import rewound
from vopgen.types import Owner


def turned_over(geometry: GeometryData) -> GeometryData:
    """Reverse the vertices of every primitive but for its first, which keeps a quad's diagonal where it was."""
    offsets, vertices = geometry.topology.offsets, geometry.attributes[Owner.VERTEX]
    if vertices:
        order = rewound(offsets, np.arange(offsets[-1], dtype=np.int32))
        vertices = {name: take(values, order) for name, values in vertices.items()}
    topology = Topology(offsets, rewound(offsets, narrowed(geometry.topology.points)), geometry.topology.closed)
    return GeometryData(geometry.attributes | {Owner.VERTEX: vertices}, topology, geometry.volumes)
