"""Frames that repeat the last one's launches notice all that may change between them."""

import signal
import threading

import numpy as np
import pytest

import vopgen
from tests.cook.graphs import expr, opened, row, sop, wrangle
from tests.harness import graph_of
from vopgen.cook import cycles
from vopgen.runtime.executor import Executor


def counting(target, substeps=1):
    graph = graph_of(
        "@P.x += chf('stride') + haspointattrib(0, 'late');",
        parameters={"stride": {"type": "float", "value": 1}},
        frames={"substeps": substeps},
    )
    return vopgen.Simulation(graph, target, {"g": {"P": np.zeros((70, 3))}})


def after(simulation, frames):
    for _ in range(frames):
        simulation.step()
    (x,) = set(simulation.geometry["g"]["P"][:, 0])
    return x


@pytest.mark.parametrize("substeps", [1, 3, 300])
def test_they_follow_parameters_attributes_and_restarts(substeps, target):
    simulation = counting(target, substeps)
    assert [after(simulation, 7), after(simulation, 1)] == [7 * substeps, 8 * substeps]
    simulation.parameters["stride"] = 2
    assert after(simulation, 7) == 22 * substeps
    simulation.geometry["g"]["P"] = np.ones((70, 3))
    assert after(simulation, 7) == 1 + 14 * substeps
    simulation.geometry["g"]["late"] = np.ones(70)
    assert after(simulation, 7) == 1 + 35 * substeps
    assert simulation.frame == 29
    simulation.restart()
    assert after(simulation, 7) == 14 * substeps


def test_uniforms_that_move_within_a_frame_are_not_taped(fast_target):
    """300 substeps are launches of 256 and 44, whose many uniforms outgrow their buffer and then shrink it."""
    parameters = {f"m{number}": {"type": "matrix", "value": np.eye(4).ravel().tolist()} for number in range(20)}
    code = "".join(f"@P = @P * ch4('{name}');" for name in parameters) + "@P.x += 1;"
    graph = graph_of(code, parameters=parameters, frames={"substeps": 300})
    assert after(vopgen.Simulation(graph, fast_target, {"g": {"P": np.zeros((70, 3))}}), 12) == 3600


@pytest.mark.parametrize("time", ["@Frame", "0"])
def test_what_is_hoisted_from_a_table_follows_its_values(time, fast_target):
    graph = {
        "version": 1,
        "geometry": {"g": {}, "other": {}},
        "networks": {"net": {"vex": f'@P.x += point(1, "gain", 0) * (1 + {time}); @P.y += point(0, "P", 0).x;'}},
        "steps": [{"run": "net", "over": "g", "inputs": ["other"]}],
    }
    inputs = {"g": {"P": np.zeros((70, 3))}, "other": {"P": np.zeros((1, 3)), "gain": np.ones(1)}}
    simulation, x, y = vopgen.Simulation(graph, fast_target, inputs), 0, 0
    for frame in range(1, 60):
        gain = 1 + frame // 25
        if frame % 25 == 0:
            simulation.geometry["other"]["gain"] = np.full(1, gain)
        simulation.step()
        x, y = x + gain * (1 + frame * (time != "0")), y + x
    assert simulation.geometry["g"]["P"].tolist() == [[x, y, 0]] * 70


@pytest.mark.parametrize(("before", "frames"), [(8, 1), (300, 50_000)])  # which would fill a GPU's queue
def test_an_endless_loop_in_one_can_be_interrupted(before, frames, fast_target):
    graph = graph_of(f"i@turn++; while (i@turn > {before}) @P.x += 1;")
    simulation = vopgen.Simulation(graph, fast_target, {"g": {"P": np.zeros((70, 3))}})
    after(simulation, 8)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        after(simulation, frames)


def test_they_bind_nothing_unless_they_are_timed(monkeypatch):
    simulation, bound, run = counting("cpu"), [], Executor.run
    after(simulation, 5)
    monkeypatch.setattr(Executor, "run", lambda *given: bound.append(given[0].runtime.moments) or run(*given))
    assert (after(simulation, 3), bound) == (8, [])
    simulation.timings = {}
    assert (after(simulation, 1), bound, len(simulation.timings)) == (9, [[9.0]], 1)


def replayed(body, frames, target, substeps=1):
    """A solver's points after some frames, and whether the last was repeated from the tape."""
    solver = sop("solver", state={"geo": {"start": "a", "next": list(body)[-1]}}, body=body)
    simulation = opened({"a": row(70), "sim": solver}, target, frames={"substeps": substeps})
    for _ in range(frames):
        simulation.step()
    return simulation.cook("sim")["P"], simulation._replay.is_steady


@pytest.mark.parametrize("substeps", [1, 2])
def test_they_follow_the_time_through_a_loop(substeps, fast_target):
    inner = {"add": wrangle('@P.y = point(0, "P", (@ptnum + 1) % 70).y + @Frame;', "thrice.geo")}
    body = {"thrice": sop("loop", iterations=3, state={"geo": {"start": "sim.geo", "next": "add"}}, body=inner)}
    positions, is_taped = replayed(body, 200, fast_target, substeps)
    frames = np.arange(1, 200 * substeps + 1) / substeps
    assert (set(positions[:, 1]), is_taped) == ({3 * frames.sum()}, True)


@pytest.mark.parametrize(
    ("amount", "total"), [("$F > 20", 10), ('point(0, 0, "P", 2) > 20', 9), ("npoints(0)", 30 * 70)]
)
def test_they_notice_what_expressions_read(amount, total, fast_target):
    body = {"up": wrangle("@P.y += chf('amount'); @P.z += 1;", "sim.geo", spare={"amount": expr(amount)})}
    assert replayed(body, 30, fast_target)[0][0, 1] == total


def test_they_notice_an_array_that_outgrows_its_room(fast_target):
    code = "@P.z += 1; int ones[]; for (int i = 0; i < (@P.z > 20 ? 5000 : 2); i++) append(ones, 1); @P.y = sum(ones);"
    assert set(replayed({"count": wrangle(code, "sim.geo")}, 30, fast_target)[0][:, 1]) == {5000}


@pytest.mark.parametrize("seed", range(3))
def test_whatever_users_do_between_them_gives_what_the_long_way_does(seed, fast_target):
    inner = {"mix": wrangle('@P.y = 0.5 * (@P.y + point(0, "P", (@ptnum + 1) % 70).y);', "twice.geo")}
    body = {
        "push": wrangle('@P.y += chf("gain") * point(1, "P", @ptnum).z;', "sim.geo", "wave", spare={"gain": 1}),
        "twice": sop("loop", iterations=2 + seed, state={"geo": {"start": "push", "next": "mix"}}, body=inner),
    }
    nodes = {
        "a": row(70),
        "wave": wrangle("@P.z = sin(@P.x + @Time);", "a"),
        "sim": sop("solver", state={"geo": {"start": "a", "next": "twice"}}, body=body),
        "out": wrangle("@P.z = @P.y * @Frame;", "sim"),
    }
    taped, plain = (opened(nodes, fast_target, frames={"substeps": 1 + seed // 2}) for _ in range(2))
    plain.runtime.may_replay = False
    random, views, steady = np.random.default_rng(seed), [], 0
    for _ in range(40):
        for _ in range(random.integers(1, 25)):
            taped.step(), plain.step()
            steady += taped._replay.is_steady
        action, node = int(random.integers(6)), str(random.choice(["out", "out", "sim", "wave"]))
        for each in (taped, plain):
            if action == 0:
                each.parameters["sim/push/gain"] = len(views)
            elif action == 1:
                each.restart()
        pair = taped.cook(node), plain.cook(node)
        np.testing.assert_array_equal(pair[0]["P"], pair[1]["P"])
        views += [pair] * (action == 2)
        del pair
    assert steady > 100
    for ours, theirs in views:
        np.testing.assert_array_equal(ours["P"], theirs["P"])


@pytest.mark.parametrize("count", [7, 40, 41])
def test_turns_that_come_round_are_repeated(count, fast_target, monkeypatch):
    """One state is a turn behind the other, and a node downstream has to see that both have changed."""
    runs, run = [], Executor.run
    monkeypatch.setattr(Executor, "run", lambda *given: runs.append(0) or run(*given))
    inner = {"shift": wrangle('@P.y = point(0, "P", (@ptnum + 1) % 70).y + @Frame + @ptnum;', "turns.now")}
    state = {"now": {"start": "a", "next": "shift"}, "last": {"start": "a", "next": "turns.now"}}
    nodes = {
        "a": row(70),
        "turns": sop("loop", iterations=count, state=state, body=inner),
        "out": wrangle('@P.z = point(1, "P", @ptnum).y;', "turns.now", "turns.last"),
    }
    simulation = opened(nodes, fast_target)
    for frame in range(1, 15):
        heights = [np.zeros(70)]
        for _ in range(count):
            heights.append(np.roll(heights[-1], -1) + frame + np.arange(70))
        runs.clear()
        simulation.step()
        np.testing.assert_array_equal(simulation.cook("out")["P"][:, 1:].T, [heights[-1], heights[-2]])
    assert len(runs) < 12


def test_turns_that_read_their_number_are_not_repeated(fast_target):
    inner = {"add": wrangle('@P.y += detail(1, "iteration") > 20;', "turns.geo", "turns.metadata")}
    turns = sop("loop", iterations=30, state={"geo": {"start": "a", "next": "add"}}, body=inner)
    assert set(opened({"a": row(70), "turns": turns}, fast_target).cook("turns")["P"][:, 1]) == {9}


def test_a_tree_is_built_on_the_tape_until_its_points_crowd(fast_target):
    """From frame 20 one point is so far away that the others share a cell."""
    move = "@P = set(@ptnum, 0, @Frame); if (@Frame >= 20 && @ptnum == 0) @P.x = -1e12;"
    nodes = {
        "a": row(3000),
        "move": wrangle(move, "a"),
        "near": wrangle("i@near = nearpoint(1, set(@ptnum + 1.2, 0, @Frame));", "a", "move"),
    }
    simulation, steady = opened(nodes, fast_target), []
    for _ in range(24):
        simulation.step()
        steady.append(simulation._replay.is_steady)
        if len(steady) > 17:
            assert simulation.cook("near")["near"].tolist() == [*range(1, 3000), 2999]
    assert (steady[16], steady[-1]) == (True, False)


def test_no_tape_outlasts_memory_that_the_pool_gives_back(fast_target, monkeypatch):
    """Each of two large attributes makes way for the other, and the system is apt to hand out the same addresses."""
    monkeypatch.setattr("vopgen.targets.pool._IDLE_BYTES", 0)
    body = {
        "three": wrangle("v@a = @P.y;", "sim.geo"),
        "up": wrangle('@P.y = vector(point(0, "a", @numpt - 1 - @ptnum)).x + 1;', "three"),
        "four": wrangle('p@b = vector(point(0, "P", @numpt - 1 - @ptnum)).y;', "up"),
        "more": wrangle('@P.y = vector4(point(0, "b", @numpt - 1 - @ptnum)).x + 1;', "four"),
        "clean": sop("attribdelete", "more", ptdel="a b"),
    }
    solver = sop("solver", state={"geo": {"start": "a", "next": "clean"}}, body=body)
    simulation = opened({"a": row(90_000), "sim": solver}, fast_target)
    for _ in range(20):
        simulation.step()
    assert (set(simulation.cook("sim")["P"][:, 1]), simulation._replay.is_steady) == ({40}, False)


def test_an_endless_loop_in_a_repeated_turn_can_be_interrupted(fast_target, monkeypatch):
    """On the first frame, which begins before any kernel has asked to hear of Ctrl-C."""
    inner = {"stuck": wrangle("i@turn++; while (i@turn > 20) @P.x += 1;", "turns.geo")}
    turns = sop("loop", iterations=30, state={"geo": {"start": "a", "next": "stuck"}}, body=inner)
    simulation = opened({"a": sop("line", points=70), "turns": turns}, fast_target)  # too many to be serial work
    timer, run = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]), cycles._run
    monkeypatch.setattr(cycles, "_run", lambda *given: timer.start() or run(*given))
    with pytest.raises(KeyboardInterrupt):
        simulation.cook("turns")["P"]
