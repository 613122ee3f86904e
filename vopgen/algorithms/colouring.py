"""Colouring a graph, on the host."""

import numpy as np

from vopgen.data import Array
from vopgen.program import host
from vopgen.types import Type

_SHARED_COLOURS = 64


@host(Type.INT)
def coloured(members: Array, cliques: Array, count: int) -> Array:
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
