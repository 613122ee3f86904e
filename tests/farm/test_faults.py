"""Each fault gives a plain message and keeps the finished frames, and the run can then be resumed."""

import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

from benchmarks.farm import kills
from tests.farm.scenes import ROOT, falling, finished, frames_in, saved, start
from tests.harness import has_target
from vopgen import Error, Simulation, formats

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are provoked in Linux's ways")

SHORT_OF_MEMORY = """
import pathlib, resource, sys, vopgen.cli
from vopgen.simulation import Simulation

def step(self, frames, usual=Simulation.step):
    if self.frame == 2:
        pages = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
        resource.setrlimit(resource.RLIMIT_AS, [pages * resource.getpagesize() + 60_000_000] * 2)
    usual(self, frames)

Simulation.step = step
vopgen.cli.main()
"""


def burst(folder, points, life):
    """Ten points a frame, but many on frame 4."""
    keys = [{"frame": at, "value": n, "interpolation": "constant"} for at, n in ((1, 10), (4, points), (5, 10))]
    document = falling(
        parameters={"lift": {"type": "float", "value": 1}, "count": {"type": "float", "keys": keys}},
        emitters={"burst": {"count": {"parameter": "count"}, "life": life}},
        steps=[{"emit": "burst", "into": "g"}, {"run": "rise", "over": "g"}, {"age": "g"}, {"reap": "g"}],
    )
    Simulation(graph := saved(folder, document), "cpu").run(folder / "whole")
    return graph


def assert_resumes(graph, kept, target="cpu"):
    out, whole = graph.with_name("out"), frames_in(graph.with_name("whole"))
    assert frames_in(out) == dict(sorted(whole.items())[:kept])
    assert Simulation(graph, target).run(out, resume=True).files == len(whole) - kept
    assert frames_in(out) == whole
    assert {path.name for path in out.glob(".vopgen/*")} <= {"written", "checkpoint.zip"}


def test_a_full_disk(tmp_path):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    graph = burst(tmp_path, 20_000, life=9)
    options = {"preexec_fn": limit, "environment": {"PYTHONDONTWRITEBYTECODE": "1"}}  # Python would keep cut-off files
    _, errors = finished(start(graph, "-o", tmp_path / "out", "--target", "cpu", **options), 1)
    assert f"error: {tmp_path}/out/g.0004.obj: cannot write the file: File too large" in errors
    assert_resumes(graph, 3)


def test_a_checkpoint_that_cannot_be_written_leaves_the_one_before(tmp_path, interrupt, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    simulation = Simulation(graph := burst(tmp_path, 10, life=9), "cpu")
    interrupt(simulation, tmp_path / "out", 2)
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="cannot save a checkpoint .*No space left"):
        patch.setattr("os.fsync", full)
        interrupt(simulation, tmp_path / "out", 4, resume=True)
    assert Simulation(graph, "cpu").run(tmp_path / "out", resume=True).simulated == range(3, 7)
    assert frames_in(tmp_path / "out") == frames_in(tmp_path / "whole")


def test_a_folder_that_vanishes(tmp_path):
    def unmount(event):
        if event["event"] == "file" and event["frame"] == 3:
            (tmp_path / "out").rename(tmp_path / "away")

    graph = burst(tmp_path, 10, life=9)
    with pytest.raises(Error, match=r"the folder .*out was removed or replaced during the run"):
        Simulation(graph, "cpu").run(tmp_path / "out", report=unmount)
    assert not (tmp_path / "out").exists()
    (tmp_path / "away").rename(tmp_path / "out")
    assert_resumes(graph, 3)


@pytest.mark.parametrize("gone", ["", ".vopgen/drafts"])
def test_a_folder_that_is_deleted_just_after_a_draft_is_written(tmp_path, monkeypatch, gone):
    def write(*arguments, usual=formats.write, **options):
        usual(*arguments, **options)
        shutil.rmtree(tmp_path / "out" / gone)

    graph = burst(tmp_path, 10, life=9)
    monkeypatch.setattr(formats, "write", write)
    with pytest.raises(Error, match="cannot write the file" if gone else "was removed or replaced during the run"):
        Simulation(graph, "cpu").run(tmp_path / "out", frames=1)


def test_host_memory_runs_out(tmp_path):
    graph = burst(tmp_path, 5_000_000, life=0)
    command = [sys.executable, "-c", SHORT_OF_MEMORY, "run", graph, "-o", tmp_path / "out", "--target", "cpu"]
    _, errors = finished(subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True), 1)
    assert "error: frame 4: step 'burst': out of memory" in errors
    assert_resumes(graph, 3)


def test_gpu_memory_runs_out(tmp_path):
    if not has_target("cuda"):
        pytest.skip("no cuda here")
    graph, limit = burst(tmp_path, 5_000_000, life=0), {"CUPY_GPU_MEMORY_LIMIT": "60000000"}
    _, errors = finished(start(graph, "-o", tmp_path / "out", "--target", "cuda", environment=limit), 1)
    assert "error: frame 4: step 'burst': out of memory" in errors
    assert_resumes(graph, 3, "cuda")


def test_a_damaged_cache(tmp_path):
    graph, cache = saved(tmp_path, falling(outputs=[{"geometry": "g", "file": "$F.npz"}])), tmp_path / "cache"
    options = {"environment": {"VOPGEN_CACHE": str(cache)}}
    finished(start(graph, "-o", tmp_path / "out", "--target", "cpu", "--frames", "1-3", **options))
    for path in filter(lambda path: path.is_file(), cache.glob("kernels/*/*")):
        path.write_bytes(path.read_bytes()[:-9])
    assert (
        "wrote     3 files"
        in finished(start(graph, "-o", tmp_path / "out", "--target", "cpu", "--resume", **options))[0]
    )
    assert formats.read(tmp_path / "out/6.npz").positions[0, 1] == 6


def test_a_slow_disk_holds_the_simulation_back(tmp_path):
    def slow(event):
        if event["event"] == "file":
            time.sleep(0.02)
            ahead.append(simulation.frame - event["frame"])

    ahead, simulation = [], Simulation(saved(tmp_path, falling(20)), "cpu")
    simulation.run(tmp_path / "out", report=slow)
    assert len(ahead) == 20 and max(ahead) <= 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("is_stuck", [False, True])
def test_a_signal_stops_the_command_cleanly(tmp_path, number, is_stuck, interrupt):
    """Frame 3 never ends where it `is_stuck`."""
    code = '@P.y += 1; while (@Frame == chf("lift") && @P.x != -1) @P.x += 1;'
    graph, out = saved(tmp_path, falling(10**4, networks={"rise": {"vex": code}})), tmp_path / "out"
    process = start(graph, "-o", out, "--target", "cpu", "--progress", "json", "--set", f"lift={3 * is_stuck}")
    next(event for event in map(json.loads, process.stdout) if event["event"] == "file" and event["frame"] == 2)
    time.sleep(0.5 * is_stuck)
    process.send_signal(number)
    _, errors = finished(process, 128 + number)
    last = len(frames_in(out))
    if is_stuck:
        assert last == 2
    else:
        assert f"stopped after frame {last};" in errors
        summary = Simulation(graph, "cpu", parameters={"lift": 0}).run(out, (1, last + 1), resume=True)
        assert summary.simulated == range(last + 1, last + 2)


@pytest.mark.slow
def test_random_kills():
    assert kills(count=3) == 3
