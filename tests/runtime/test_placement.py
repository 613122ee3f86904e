"""`auto`, with a real GPU or the emulated one behind it. Moving must never change a result."""

import itertools

import numpy as np
import pytest

from tests.cook.graphs import opened, row, sop, wrangle
from tests.harness import has_target
from vopgen.cook import timeline
from vopgen.runtime import placement, serial
from vopgen.targets import open_target
from vopgen.targets.base import Refused

BODY = {
    "near": wrangle("i[]@near = nearpoints(0, @P, 1.5); @P.y += len(i[]@near) * @TimeInc * sin(@Time);", "sim.geo"),
    "sum": wrangle(
        '@total = 0; for (int i = 0; i < npoints(0); i++) @total += point(0, "P", i).y;', "near", class_="detail"
    ),
    "name": wrangle('s@name = itoa(int(detail(0, "total")) % 5); if (@ptnum == 7) removepoint(0, 7);', "sum"),
}
NODES = {"a": row(300), "sim": sop("solver", state={"geo": {"start": "a", "next": "name"}}, body=BODY)}


@pytest.fixture
def gpu(monkeypatch):
    target = open_target("cuda" if has_target("cuda") else "emulate")
    monkeypatch.setattr(timeline, "may_have_gpu", lambda: True)
    monkeypatch.setattr(placement, "gpu_if_any", lambda: target)
    return target


def pretend(monkeypatch, simulation, **seconds):
    """Make each frame seem to take so long on the CPU and on the GPU."""
    clock, step = [0.0], simulation._next_frame

    def timed_step():
        clock[0] += seconds["cpu" if simulation.target.name == "cpu" else "gpu"]
        step()

    monkeypatch.setattr(simulation, "_next_frame", timed_step)
    monkeypatch.setattr(placement, "time", type("Clock", (), {"perf_counter": staticmethod(lambda: clock[0])}))


def test_moving_on_any_frame_changes_nothing(gpu):
    moving, staying = opened(NODES, "auto"), opened(NODES)
    where = moving.runtime.placement
    for target in itertools.islice(itertools.cycle([gpu, gpu, where.cpu, gpu, where.cpu, where.cpu]), 14):
        where._move(target)
        moving.step()
        staying.step()
    ours, theirs = (each.cook("sim") for each in (moving, staying))
    assert len(theirs["P"]) == 286
    for name in ("P", "name", "total"):
        np.testing.assert_array_equal(ours[name], theirs[name])
    np.testing.assert_array_equal(ours["near"].values, theirs["near"].values)


@pytest.mark.parametrize(
    ("cpu", "on_gpu", "end", "visited"),
    [
        (5e-6, 1e-6, 10**6, ["cpu"]),
        (1e-3, 1e-5, 40, ["cpu"]),
        (1e-3, 1e-5, 9000, ["cpu", "gpu"]),
        (1e-3, 1e-2, 9000, ["cpu", "gpu", "cpu"]),
    ],
    ids=["tiny", "short", "long", "slower there"],
)
def test_it_moves_only_where_that_pays(cpu, on_gpu, end, visited, gpu, monkeypatch):
    solver = sop("solver", state={"geo": {"start": "a", "next": "up"}}, body={"up": wrangle("@P.y += 1;", "sim.geo")})
    simulation, names = opened({"a": row(3), "sim": solver}, "auto", frames={"end": end}), []
    pretend(monkeypatch, simulation, cpu=cpu, gpu=on_gpu)
    for _ in range(39):
        simulation.step()
        names.append("cpu" if simulation.target.name == "cpu" else "gpu")
    assert [name for name, _ in itertools.groupby(names)] == visited
    assert set(simulation.cook("sim")["P"][:, 1]) == {39}


def test_serial_work_stays_on_the_cpu(gpu):
    simulation = opened(NODES, "auto")
    simulation.runtime.placement._move(gpu)
    started = simulation.runtime.compiled
    simulation.step()
    on_cpu = simulation.runtime._elsewhere[simulation.runtime.placement.cpu][0].loaded
    assert started.loaded and on_cpu.keys() - started.loaded.keys()


@pytest.mark.parametrize(("turns", "moves"), [(2, False), (3_000_000, True)])
def test_a_chosen_gpu_leaves_only_long_serial_work_to_the_cpu(turns, moves, gpu, monkeypatch):
    monkeypatch.setattr(gpu, "has_slow_threads", True)
    monkeypatch.setattr(serial, "_LAUNCHING", 15e-6 if moves else 1.0)
    code = 'for (int i = 0; i < chi("turns"); i++) i@total = (i@total * 3 + int(point(0, "P", 1).x)) % 1000;'
    body = {"sum": wrangle(code, "sim.geo", class_="detail", spare={"turns": turns})}
    nodes = {"a": row(2), "sim": sop("solver", state={"geo": {"start": "a", "next": "sum"}}, body=body)}
    simulation = opened(nodes, gpu)
    for _ in range(5):
        simulation.step()
    assert simulation.cook("sim")["total"] == (pow(3, 5 * turns, 2000) - 1) // 2
    assert (simulation.target, bool(simulation.runtime._elsewhere)) == (gpu, moves)


def test_a_gpu_that_refuses_a_kernel_is_given_up(gpu, monkeypatch):
    def refuse(source):
        raise Refused("no such thing here")

    monkeypatch.setattr(gpu, "compile", refuse)
    monkeypatch.setattr(placement, "_AN_INSTRUCTION", 1e3)
    with pytest.warns(RuntimeWarning, match="no such thing here; running on the CPU"):
        simulation = opened({"a": sop("input"), "b": wrangle("@P.y = 4;", "a")}, "auto", {"a": {"P": np.zeros((2, 3))}})
        assert simulation.cook("b")["P"][:, 1].tolist() == [4, 4]
    assert simulation.target.name == "cpu"
