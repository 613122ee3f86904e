import numpy as np
import pytest
from scipy import stats

import vopgen
from tests.harness import export, graph_of, node
from vopgen.data import GeometryData, Topology
from vopgen.types import Owner

LIFE_CYCLE = [{"emit": "e", "into": "g"}, {"age": "g"}, {"reap": "g"}]


def emitting(emitter, target, steps=LIFE_CYCLE, nodes=None, inputs=None, **fields):
    return vopgen.Simulation(graph_of(nodes or {}, emitters={"e": emitter}, steps=steps, **fields), target, inputs)


def test_births_and_deaths_keep_ids_and_order(target):
    simulation = emitting({"rate": 1001, "life": 1, "life_variance": 0.9}, target, frames={"fps": 8})
    geometry, known = simulation.geometry["g"], {}
    for frame in range(1, 30):
        simulation.step()
        ids = geometry["id"].tolist()
        born = 1001 * frame // 8
        assert ids == sorted(set(ids))
        assert born - 20 < ids[-1] < born
        for id, life, position in zip(ids, geometry["life"].tolist(), geometry["P"].tolist(), strict=True):
            first = next(f for f in range(1, 31) if id < 1001 * f // 8)
            assert known.setdefault(id, (first, life, position)) == (first, life, position)
        assert ids == [id for id, (first, life, _) in known.items() if (frame - first + 1) / 8 <= life]
    assert len(ids) < len(known) / 2


def test_a_patch_is_filled_evenly(fast_target):
    emitter = {"count": 20_000, "center": [5, 1, 0], "size": [2, 0, 4], "velocity": [0, 3, 0], "variance": 1}
    simulation = emitting(emitter, fast_target)
    simulation.step()
    P, v = simulation.geometry["g"]["P"], simulation.geometry["g"]["v"]
    assert (P[:, 1] == 1).all()
    columns = np.array([(P[:, 0] - 4) / 2, (P[:, 2] + 2) / 4, *((v - [-1, 2, -1]) / 2).T])
    assert all(stats.kstest(column, "uniform").pvalue > 0.001 for column in columns)
    assert np.abs(np.corrcoef(columns) - np.eye(5)).max() < 0.03


def test_a_sphere_and_a_disc_are_filled_evenly(fast_target):
    parameters = {"size": {"type": "vector", "value": 2}}
    for size, power in (([2, 2, 2], 3), ([2, 0, 2], 2)):
        emitter = {"count": 20_000, "shape": "sphere", "size": {"parameter": "size"}}
        simulation = emitting(emitter, fast_target, parameters=parameters)
        simulation.parameters["size"] = size
        simulation.step()
        radii = np.linalg.norm(simulation.geometry["g"]["P"], axis=1)
        assert radii.max() < 1.000001
        assert stats.kstest(radii**power, "uniform").pvalue > 0.001


def test_birth_runs_once_over_the_new_points_and_all_buffers_grow(target):
    nodes = {"global": node("geometryvopglobal"), "stamp": export("born", "global.Frame")}
    steps = [{"emit": "e", "into": "g", "birth": "net"}, *LIFE_CYCLE[1:]]
    old = {"P": np.zeros((2, 3)), "Cd": np.zeros((2, 3)), "name": np.array(["a", "b"])}
    simulation = emitting({"count": 70}, target, steps, nodes, {"g": old})
    simulation.step(3)
    geometry = simulation.geometry["g"]
    assert geometry["id"].tolist() == list(range(212))
    assert geometry["born"].tolist() == [0] * 2 + [1] * 70 + [2] * 70 + [3] * 70
    assert geometry["Cd"].tolist() == [[0, 0, 0]] * 2 + [[1, 1, 1]] * 210
    assert geometry["name"].tolist() == ["a", "b"] + [""] * 210


def test_reaping_a_mesh_drops_the_polygons_that_lose_a_point(fast_target):
    mesh = GeometryData(
        {Owner.POINT: {"dead": np.int32([1, 0, 0, 0])}, Owner.PRIMITIVE: {"tag": np.int32([10, 11])}},
        Topology(np.int32([0, 3, 6]), np.int32([0, 1, 2, 1, 3, 2]), np.ones(2, bool)),
    )
    simulation = vopgen.Simulation(graph_of({}, steps=[{"reap": "g"}]), fast_target, {"g": mesh})
    simulation.step(2)
    assert simulation.geometry["g"].topology.points.tolist() == [0, 2, 1]
    assert simulation.geometry["g"]["tag"].tolist() == [11]


def test_runaway_emission_is_refused():
    simulation = emitting({"rate": {"parameter": "r"}}, "cpu", parameters={"r": {"type": "float", "value": 1e30}})
    with pytest.raises(vopgen.Error, match=r"frame 1: step 'e'.*limit"):
        simulation.step()
