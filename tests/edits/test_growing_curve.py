from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import vopgen
from tests.harness import assert_same_bits

GRAPH = Path(__file__).parents[2] / "graphs" / "growing_curve.json"


def grown(target):
    simulation = vopgen.Simulation(GRAPH, target)
    simulation.step(40)
    return simulation.geometry["curve"]


def test_it_grows_and_stays_one_loop_on_every_target(target):
    curve = grown(target)
    starts, ends = curve.topology.points.reshape(-1, 2).T
    assert curve.count() > 300
    assert sorted(starts) == sorted(ends) == list(range(curve.count()))
    assert connected_components(coo_array((np.ones(len(starts)), (starts, ends))))[0] == 1
    assert_same_bits(curve["P"], grown("cpu")["P"])
