import os

import numpy as np
import pytest

from tests.farm.scenes import falling, frames_in, saved
from vopgen import Error, Simulation

pytestmark = pytest.mark.filterwarnings("ignore:.* keeps", "ignore:moved")


@pytest.fixture(params=["attributes", "no attributes"])
def run(tmp_path, request, monkeypatch):
    """Runs into `out`, on file systems with and without extended attributes, and gives the numbers of its frames."""

    def unsupported(*_):
        raise OSError

    if request.param == "no attributes":
        monkeypatch.setattr(os, "setxattr", unsupported, raising=False)

    def run(frames=None, lift=1, inputs=None, **fields):
        Simulation(saved(tmp_path, falling(**fields)), "cpu", inputs, {"lift": lift}).run(tmp_path / "out", frames)
        return sorted(int(path.name.split(".")[1]) for path in (tmp_path / "out").glob("g.*.obj"))

    return run


def test_a_shorter_rerun_leaves_only_its_own_frames(run):
    assert run() == run() == [1, 2, 3, 4, 5, 6]
    assert run((1, 5)) == [1, 2, 3, 4, 5]
    assert run(end=4) == [1, 2, 3, 4]
    assert run((2, 3), lift=2) == [2, 3]


def test_a_rerun_renews_each_frame_and_mends_damage_between_the_samples(tmp_path):
    graph = saved(tmp_path, falling(2, outputs=[{"geometry": "g", "file": "$F.npz"}]))
    simulation, out = Simulation(graph, "cpu", {"g": {"P": np.ones((20_000, 3))}}), tmp_path / "out"
    simulation.run(out)
    first = frames_in(out)
    with (out / "2.npz").open("r+b") as file:
        file.seek(5000)
        file.write(b"harm")
    for path in out.glob("*.npz"):
        os.utime(path, (1, 1))
    assert simulation.run(out).files == 2
    assert frames_in(out) == first
    assert all(path.stat().st_mtime > 1 for path in out.glob("*.npz"))


def test_older_frames_that_are_not_written_again_are_kept_aside(run, tmp_path):
    run()
    first = frames_in(tmp_path / "out")
    with pytest.warns(UserWarning, match=r"moved 4 files of an older run to .*older.1"):
        run((1, 2), lift=2)
    second = frames_in(tmp_path / "out")
    run((1, 1), lift=3)
    older = tmp_path / "out/.vopgen/older"
    assert frames_in(older / "1") == {name: first[name] for name in sorted(first)[2:]}
    assert frames_in(older / "2") == {"g.0002.obj": second["g.0002.obj"]}


def test_parts_of_one_simulation_add_up(run, tmp_path):
    run((5, 6))
    run((1, 2))
    assert run((3, 4)) == run((2, 2)) == [1, 2, 3, 4, 5, 6]
    Simulation(tmp_path / "graph.json", "cpu").run(tmp_path / "whole")
    assert frames_in(tmp_path / "out") == frames_in(tmp_path / "whole")


def test_a_simulation_that_goes_on_keeps_its_earlier_frames(tmp_path):
    simulation = Simulation(saved(tmp_path, falling()), "cpu")
    simulation.run(tmp_path / "out", (1, 2))
    simulation.parameters["lift"] = 5
    simulation.run(tmp_path / "out", (3, 4))
    assert len(frames_in(tmp_path / "out")) == 4


def test_other_files_are_never_touched(run, tmp_path):
    run(outputs=[{"geometry": "g", "file": "another.$F.obj"}])
    run()
    for name in ("notes.txt", "g.0099.obj", "g.0006.obj"):
        (tmp_path / "out" / name).write_text("mine")
    assert run((1, 2), lift=2) == [1, 2, 6, 99]
    before = frames_in(tmp_path / "out")
    assert [before[name] for name in ("notes.txt", "g.0099.obj", "g.0006.obj")] == [b"mine"] * 3
    assert "another.6.obj" in before
    with pytest.raises(Error, match=r"g\.0006\.obj is in the way"):
        run()
    assert frames_in(tmp_path / "out") == before


def test_a_run_does_not_replace_its_own_input(run, tmp_path):
    run()
    with pytest.raises(Error, match=r"g\.0006\.obj is an input"):
        run((1, 2), inputs={"g": tmp_path / "out/g.0006.obj"})
    assert len(frames_in(tmp_path / "out")) == 6


def test_a_rerun_that_fails_at_once_removes_nothing(run, tmp_path):
    run()
    with pytest.raises(Error, match="no good"):
        run(networks={"rise": {"vex": 'error("no good");'}})
    assert len(frames_in(tmp_path / "out")) == 6


def test_two_runs_cannot_share_a_folder(run, tmp_path):
    def intrude(frame):
        with pytest.raises(Error, match="another run is writing to"):
            run(lift=2)

    assert Simulation(saved(tmp_path, falling()), "cpu").run(tmp_path / "out", progress=intrude).files == 6
    assert run((1, 1)) == [1]
