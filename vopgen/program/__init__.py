"""Programs of data-parallel instructions, built by running Python. docs/adding-a-sop.md shows how SOPs use them.

def lengths(topology: Topology) -> Column:
    return each(topology.closed.count, lambda i: topology.offsets[i + 1] - topology.offsets[i])
"""

from vopgen.program.control import derived, loop, repeat, together, when
from vopgen.program.geometry import Geometry, Topology
from vopgen.program.instructions import Form
from vopgen.program.maps import Writable, each
from vopgen.program.operations import (
    accumulate,
    ceil,
    choose,
    compact,
    concat,
    copied,
    counted,
    filled,
    floor,
    greatest,
    host,
    indices,
    is_on_device,
    least,
    now,
    read,
    require,
    resized,
    scan,
    sort,
    take,
    vector,
)
from vopgen.program.tracing import Column, Number, Scalar, scalar
from vopgen.program.volume import Volume

__all__ = [
    "Column",
    "Form",
    "Geometry",
    "Number",
    "Scalar",
    "Topology",
    "Volume",
    "Writable",
    "accumulate",
    "ceil",
    "choose",
    "compact",
    "concat",
    "copied",
    "counted",
    "derived",
    "each",
    "filled",
    "floor",
    "greatest",
    "host",
    "indices",
    "is_on_device",
    "least",
    "loop",
    "now",
    "read",
    "repeat",
    "require",
    "resized",
    "scalar",
    "scan",
    "sort",
    "take",
    "together",
    "vector",
    "when",
]
