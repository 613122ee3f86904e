"""Graph Color."""

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.colouring import coloured
from vopgen.algorithms.connectivity import hedge_rings, vertex_primitives
from vopgen.algorithms.primitives import take_points, take_primitives
from vopgen.algorithms.promotion import as_arrays
from vopgen.algorithms.runs import Lists, rank
from vopgen.program import Geometry, each, indices
from vopgen.tracing import ANY_TYPE, Menu, Name, Parms, Toggle, optional, sop
from vopgen.types import Owner


@sop(
    "graphcolor",
    inputs=1,
    parms={
        "attrib": Name("color"),
        "type": Menu("primitive point polygon"),
        "sortoutput": Toggle(True),
        **optional("createworksets", "worksets_begin", Name("workset_begins")),
        **optional("createworksets", "worksets_length", Name("workset_lengths")),
    },
    ignored="maxiterations maxvalence",
    order="different",
    examples=[{"type": "point", "createworksets": 1}],
    takes=ANY_TYPE,
)
def graphcolor(parms: Parms, geometry: Geometry) -> Geometry:
    """Numbers elements so that no two that touch have one number. Which get which is our own choice."""
    mesh, owner = geometry.topology, Owner.POINT if parms.type == "point" else Owner.PRIMITIVE
    count, primitives = geometry.count(owner), vertex_primitives(mesh)
    members, cliques = (mesh.points, primitives) if owner is Owner.POINT else (primitives, mesh.points)
    if parms.type == "polygon":
        edges = hedge_rings(mesh)[0]
        cliques = each(
            edges.count, lambda at: ir.select((mesh.closed[primitives[at]] > 0) & (edges[at] >= 0), edges[at], at)
        )
    colours = coloured(members, cliques, count).as_long_as(count)
    geometry, sets = assign(geometry, owner, parms.attrib, colours), rank(colours)
    if not parms.sortoutput:
        return geometry
    geometry = (take_points if owner is Owner.POINT else take_primitives)(geometry, sets.sets.items.as_long_as(count))
    if parms.worksets_begin:
        starts, whole = sets.sets.offsets, Lists(each(2, lambda at: at * sets.total), indices(sets.total))
        columns = each(sets.total, lambda at: [starts[at], starts[at + 1] - starts[at]])
        for name, column in zip((parms.worksets_begin, parms.worksets_length), columns, strict=True):
            geometry = assign(geometry, Owner.DETAIL, name, as_arrays(column, whole))
    return geometry
