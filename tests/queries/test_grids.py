"""The grids that list neighbours on a GPU, and their changing places with trees, against brute force."""

import numpy as np
import pytest

import vopgen
from tests.harness import has_target
from tests.queries.test_neighbours import ALL, CLOUDS, brute_force
from tests.vex.running import lists, simulation
from vopgen.cook.replay import Replay
from vopgen.runtime import grids

FIND = 'i[]@found = nearpoints(0, @P, chf("radius"), i@most);'
MOSTS = [1, 2, 7, 8, 9, 16, 17, 40, 128, 129, ALL]


@pytest.fixture(params=["emulate", "cuda"])
def gpu(request):
    if not has_target(request.param):
        pytest.skip(f"no {request.param} here")
    return request.param


def searching(cloud, target, code=FIND):
    points = {"P": cloud, "most": np.resize(MOSTS, len(cloud))}
    return simulation(code, points, target, parameters={"radius": {"type": "float", "value": 0}})


def check_step(made, radius):
    cloud, mosts = made.geometry["g"]["P"], made.geometry["g"]["most"]
    made.parameters["radius"] = radius
    made.step()
    found = lists(made.geometry["g"]["found"])
    for at in range(0, len(cloud), 3):
        assert found[at] == brute_force(cloud, cloud[at], radius, mosts[at])


@pytest.mark.parametrize(
    ("name", "scale", "offset", "radius"),
    [
        ("even", 1, 0, 0.2),
        ("even", 1, -9000, 0.15),  # where floats are coarse, but the grid has no edge yet
        ("even", 1e-9, 0, 2e-10),
        ("lattice", 1, 0, 0.125),
        ("lattice", 1, 0, 0.25),
        ("outliers", 1, 0, 0.2),
        ("not finite", 1, 0, 0.2),
        ("even", (1, 1, 0), 0, 0.05),
        ("even", (0, 0, 900), 0, 0.5),  # one column, which runs round the table
        ("17 points", 1, 0, 9),
        ("1 points", 1, 0, 0),
    ],
)
def test_a_grid_alone_equals_brute_force(name, scale, offset, radius, gpu, trees):
    check_step(searching(CLOUDS[name] * np.float32(scale) + np.float32(offset), gpu), radius)
    assert not trees


def test_the_cells_follow_a_radius_that_changes(gpu, trees):
    made = searching(CLOUDS["even"], gpu, FIND + "@P = @P.yzx;")
    for radius in (0.05, 0.051, 0.2, 0.1):
        check_step(made, radius)
    assert not trees


@pytest.mark.parametrize("substeps", [1, 3])
def test_a_replayed_frame_whose_radius_outgrows_the_cells_is_finished_the_long_way(substeps, gpu, monkeypatch):
    repeated, repeat = [], Replay.advance
    monkeypatch.setattr(Replay, "advance", lambda *given: repeated.append(bool(found := repeat(*given))) or found)
    codes = {
        "before": "i@turn++; @P = @P.yzx;",
        "search": "foreach (int other; nearpoints(0, @P, i@turn < 20 ? 0.25 : 0.5)) f@sum += @P.x * other;",
        "after": "f@sum *= 0.5;",
    }
    graph = {
        "version": 1,
        "frames": {"substeps": substeps},
        "geometry": {"g": {}},
        "networks": {name: {"vex": code} for name, code in codes.items()},
        "steps": [{"run": name, "over": "g"} for name in codes],
    }
    cloud, sums = CLOUDS["257 points"], np.zeros(257, np.float32)
    made = vopgen.Simulation(graph, gpu, {"g": {"P": cloud}})
    for turn in range(1, 28):
        cloud = cloud[:, [1, 2, 0]]
        for at, position in enumerate(cloud):
            for other in brute_force(cloud, position, 0.25 if turn < 20 else 0.5, ALL):
                sums[at] += position[0] * np.float32(other)
        sums *= 0.5
        if turn % substeps == 0:
            made.step()
            np.testing.assert_array_equal(made.geometry["g"]["sum"], sums)
    assert substeps > 1 or (repeated[0] and repeated.count(False) == 1)


def test_a_tree_stands_in_until_a_grid_suits_again(gpu, trees, monkeypatch):
    monkeypatch.setattr(grids, "TERM", 2)
    made = searching(CLOUDS["even"][:2100], gpu, FIND + "@P = @P.yzx;")
    for radius in (0.1, 0.1, 0.6, 0.1, 0.1, 0.1):
        check_step(made, radius)
    assert len(trees) == 2


def test_a_loop_that_waits_for_a_neighbour_ends(gpu):
    code = "float r = 0.001; while (len(nearpoints(0, @P, r, 2)) < 2) r *= 2; f@r = r;"
    cloud = CLOUDS["257 points"]
    made = searching(cloud, gpu, code)
    made.step()
    radii = np.float32(0.001) * 2 ** np.arange(12, dtype=np.float32)
    assert made.geometry["g"]["r"].tolist() == [
        next(radius for radius in radii if len(brute_force(cloud, each, radius, 2)) == 2) for each in cloud
    ]


@pytest.mark.parametrize("name", ["even", "lattice", "not finite"])
def test_the_nearest_point_within_a_radius_needs_no_tree(name, gpu, trees, monkeypatch):
    monkeypatch.setattr("vopgen.runtime.trees._SHALLOW", 0)
    cloud = CLOUDS[name]
    made = searching(cloud, gpu, 'i@one = nearpoint(0, @P.zxy + 0.0625, chf("radius"));')
    made.parameters["radius"] = 0.125
    made.step()
    expected = [[*brute_force(cloud, each[[2, 0, 1]] + np.float32(0.0625), 0.125, 1), -1][0] for each in cloud[::3]]
    assert made.geometry["g"]["one"][::3].tolist() == expected
    assert not trees
