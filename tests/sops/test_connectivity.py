"""The tables of who touches whom, on meshes that take each of the ways to them."""

import collections

import numpy as np
import pytest

from tests.sops import samples
from tests.sops.chains import chain
from vopgen.types import Owner

CODE = """i@owner = vertexprim(0, @vtxnum); i@first = hedge_primary(0, @vtxnum);
i@next = hedge_nextequiv(0, @vtxnum); i@count = hedge_equivcount(0, @vtxnum); i@uses = len(pointvertices(0, @ptnum));"""
_random = np.random.default_rng(0)
MESHES = {
    "alike": [_random.choice(12, 3, replace=False) for _ in range(40)],
    "mixed": [_random.choice(12, size, replace=False) * 2 for size in _random.integers(3, 7, 41)],
    "crowded": [[0, 1 + n % 20, 1 + (n + 1) % 20] for n in range(200)],
}


@pytest.mark.parametrize("name", MESHES)
def test_half_edges_between_the_same_points_make_a_ring(name):
    polygons, rings = MESHES[name], collections.defaultdict(list)
    edges = [frozenset(pair) for each in polygons for pair in zip(each, np.roll(each, -1), strict=True)]
    for hedge, edge in enumerate(edges):
        rings[edge].append(hedge)
    made = chain(samples.plain(np.zeros((24, 3)), polygons), ("attribwrangle", {"class": "vertex", "snippet": CODE}))
    found, points = made.attributes[Owner.VERTEX], np.concatenate(polygons)
    assert found["owner"].tolist() == [at for at, each in enumerate(polygons) for _ in each]
    assert found["uses"].tolist() == np.bincount(points)[points].tolist()
    for hedge, ring in enumerate(map(rings.get, edges)):
        wanted = ring[0], ring[(ring.index(hedge) + 1) % len(ring)], len(ring)
        assert (found["first"][hedge], found["next"][hedge], found["count"][hedge]) == wanted


@pytest.mark.parametrize("polygon", [[0, 1, 2, 3], [0, 1, 0, 3], [*range(9), 0], list(range(300))])
def test_a_primitive_counts_each_of_its_points_once(polygon):
    places = np.arange(900).reshape(300, 3)
    parms = {"inname": "P", "outclass": "primitive", "method": "sum", "useoutname": 1, "outname": "sum"}
    made = chain(samples.plain(places, [polygon, [4, 5, 6]]), ("attribpromote", parms))
    wanted = [places[list(set(polygon))].sum(axis=0), places[4:7].sum(axis=0)]
    assert (made.attributes[Owner.PRIMITIVE]["sum"] == wanted).all()
