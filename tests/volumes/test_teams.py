"""Programs that a GPU runs in one launch."""

import pytest

import vopgen
from tests.cook.graphs import opened, sop
from tests.harness import has_target
from tests.sops.samples import contents
from tests.volumes.grids import GIVEN
from tests.volumes.test_level_sets import ball
from vopgen.data import GeometryData
from vopgen.runtime import teams

BALL = {"ball": GeometryData(volumes={"surface": ball(4)})}


@pytest.fixture(params=["emulate", "cuda"])
def gpu(request):
    if not has_target(request.param):
        pytest.skip(f"no {request.param} here")
    return request.param


@pytest.fixture
def outcomes(monkeypatch):
    """For each program, whether a team has run it."""
    seen, results = [], teams.Teams.results

    def noted(*arguments):
        seen.append((made := results(*arguments)) is not None)
        return made

    monkeypatch.setattr(teams.Teams, "results", noted)
    return seen


def grown(steps, **parms):
    return {"ball": GIVEN, "out": sop("vdbactivate", "ball", regiontype="expand", expand=steps, **parms)}


def cooked_on(target, nodes, monkeypatch):
    monkeypatch.setenv("VOPGEN_COMPILE", "never" if target == "cpu" else "always")
    return contents(opened(nodes, target, BALL).cook("out", 2).data())


def test_a_team_gives_what_the_host_does_once_its_arena_has_grown(gpu, outcomes, monkeypatch):
    monkeypatch.setattr(teams, "_LEAST_ROOM", 2**14)
    assert cooked_on(gpu, grown(9), monkeypatch) == cooked_on("cpu", grown(9), monkeypatch)
    assert outcomes == [True]


def test_a_team_leaves_an_error_to_the_host(gpu, outcomes, monkeypatch):
    with pytest.raises(vopgen.Error, match=r"node 'out'.* it would need at least"):
        cooked_on(gpu, grown(2000), monkeypatch)
    assert outcomes == [False]


def in_a_solver(steps):
    body = {
        "wider": sop("vdbactivate", "out.geo", regiontype="expand", expand=steps),
        "lifted": sop("volumewrangle", "wider", snippet="@surface += 0.1 * noise(@P + @Time);", vdb_signedflood=False),
        "both": sop("vdbcombine", "lifted", "ball", operation="sdfintersect", resample="off"),
    }
    return {"ball": GIVEN, "out": sop("solver", body=body, state={"geo": {"start": "ball", "next": "both"}})}


def test_errors_and_timings_name_single_nodes_of_a_step_that_is_joined(interpreted):
    with pytest.raises(vopgen.Error, match=r"node 'out/wider': it would need"):
        opened(in_a_solver(2000), "auto", BALL).cook("out", 2)
    simulation = opened(in_a_solver(1), "auto", BALL)
    simulation.timings = {}
    simulation.cook("out", 2)
    assert {"node 'out/wider'", "node 'out/lifted'", "node 'out/both'"} <= simulation.timings.keys()
    assert not any("+" in place for place in simulation.timings)


@pytest.mark.slow
def test_the_nodes_of_a_step_share_a_team(gpu, outcomes, monkeypatch):
    assert cooked_on(gpu, in_a_solver(1), monkeypatch) == cooked_on("cpu", in_a_solver(1), monkeypatch)
    assert outcomes == [True, True]
