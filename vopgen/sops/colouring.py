"""Graph Color."""

import numpy as np

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.connectivity import hedge_rings, vertex_primitives
from vopgen.algorithms.primitives import take_points, take_primitives
from vopgen.algorithms.promotion import as_arrays
from vopgen.algorithms.runs import Lists, rank
from vopgen.data import Array
from vopgen.program import Geometry, each, host, indices
from vopgen.tracing import ANY_TYPE, Menu, Name, Parms, Toggle, optional, sop
from vopgen.types import Owner, Type

_SHARED_COLOURS = 64


@host(Type.INT)
def _coloured(members: Array, cliques: Array, count: int) -> Array:
    """No two members of a clique get one colour. Each colour is a maximal independent set, found by Luby's method.

    What is left after `_SHARED_COLOURS` gets a colour each, so that a long curve does not take a round for each point.
    """
    colours, ranks = np.full(count, -1, np.int32), np.random.default_rng(0).permutation(count)
    size = int(cliques.max(initial=0)) + 1
    for colour in range(_SHARED_COLOURS):
        is_free = colours < 0
        own, theirs = members, cliques
        while is_free.any():
            own, theirs = own[is_free[own]], theirs[is_free[own]]
            best, is_taken, wins = np.full(size, -1), np.zeros(size, bool), is_free.copy()
            np.maximum.at(best, theirs, ranks[own])
            wins[own[best[theirs] > ranks[own]]] = False
            colours[wins], is_taken[theirs[wins[own]]] = colour, True
            is_free &= ~wins
            is_free[own[is_taken[theirs]]] = False
    left = np.flatnonzero(colours < 0)
    colours[left] = _SHARED_COLOURS + np.arange(len(left))
    return colours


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
    colours = _coloured(members, cliques, count).as_long_as(count)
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
