import json
import random
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.farm.scenes import everything, falling, frames_in, saved
from tests.harness import graph_of
from vopgen import Error, Simulation, formats
from vopgen.resources import EXAMPLES


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    Simulation(everything(), "cpu").run(folder := tmp_path_factory.mktemp("unbroken"))
    return frames_in(folder)


def test_a_run_stops_on_one_target_and_goes_on_on_another(tmp_path, target, interrupt, unbroken, monkeypatch):
    monkeypatch.setattr("vopgen.farm.checkpoints.WORTH_KEEPING", 1e9)  # however slow the machine
    interrupt(Simulation(everything(), "cpu"), tmp_path, 3)
    assert len(frames_in(tmp_path)) == 3 * 4
    interrupt(Simulation(everything(), target), tmp_path, 8, resume=True)
    summary = Simulation(everything(), "cpu").run(tmp_path, resume=True)
    assert (summary.simulated, summary.files) == (range(9, 13), 4 * 4)
    assert frames_in(tmp_path) == unbroken
    assert {path.name for path in tmp_path.glob(".vopgen/*")} <= {"written"}
    assert not Simulation(everything(), "cpu").run(tmp_path, resume=True).simulated


def test_a_checkpoint_of_version_1_opens(tmp_path, unbroken):
    """It holds frame 5 of `everything`, and must never be made again."""
    (tmp_path / ".vopgen").mkdir()
    shutil.copy(Path(__file__).with_name("checkpoint_version_1.zip"), tmp_path / ".vopgen/checkpoint.zip")
    with pytest.warns(UserWarning, match="earlier release"):
        assert Simulation(everything(), "cpu").run(tmp_path, (7, 12), resume=True).simulated == range(6, 13)
    wanted = {name: data for name, data in unbroken.items() if int(name.split(".")[1]) >= 7 and "line" not in name}
    assert len(wanted) == 18 and wanted.items() <= frames_in(tmp_path).items()
    line = formats.read(tmp_path / "line.0012.bgeo")  # whose 'mark' keeps the default that it was stored with
    assert line.positions.tolist() == [[(at + 1) / 2, at, 0] for at in range(24)]
    assert line.topology.points.tolist() == [at + end for at in range(23) for end in (0, 1)]
    assert line.points["mark"].tolist() == [0] * 24 and list(line.attributes["detail"]["note"]) == ["x" * 24]


def test_a_copy_of_the_folder_resumes_and_may_go_further(tmp_path, interrupt, unbroken):
    interrupt(Simulation(everything(6) | {"description": "shorter"}, "cpu"), tmp_path / "a", 4)
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copyfile)
    assert Simulation(everything(), "cpu").run(tmp_path / "b", resume=True).simulated == range(5, 13)
    assert frames_in(tmp_path / "b") == unbroken


@pytest.fixture
def long_run(monkeypatch):
    """Any run counts as long enough to keep its last state."""
    monkeypatch.setattr("vopgen.farm.checkpoints.WORTH_KEEPING", 0)
    monkeypatch.setattr("vopgen.farm.checkpoints.PATIENCE", 1e-9)


@pytest.mark.filterwarnings("ignore:.* keeps")
def test_a_long_run_goes_on_from_its_end_when_it_is_lengthened(tmp_path, long_run, unbroken):
    simulation = Simulation(everything(), "cpu")
    simulation.run(tmp_path, (1, 5))
    assert not simulation.run(tmp_path, (1, 3), resume=True).simulated
    assert simulation.run(tmp_path, (1, 8), resume=True).simulated == range(6, 9)
    assert simulation.run(tmp_path, resume=True).simulated == range(9, 13)
    assert frames_in(tmp_path) == unbroken


def test_a_finished_runs_checkpoint_stands_in_no_ones_way(tmp_path, long_run, interrupt):
    graph, out = saved(tmp_path, falling()), tmp_path / "out"
    for lift in (1, 1, 2):
        for file in out.glob("*.obj"):
            file.unlink()
        interrupt(simulation := Simulation(graph, "cpu", parameters={"lift": lift}), out, 3, resume=True)
        assert simulation.run(out, resume=True).simulated == range(4, 7)
        assert formats.read(out / "g.0006.obj").positions[0, 1] == 6 * lift


def test_a_lost_frame_is_made_again(tmp_path, interrupt, unbroken):
    simulation = Simulation(everything(), "cpu")
    interrupt(simulation, tmp_path, 4)
    (tmp_path / "g.0002.bgeo").unlink()
    (tmp_path / "g.0003.bgeo").write_bytes(b"")
    assert simulation.run(tmp_path, resume=True).simulated == range(1, 13)
    assert frames_in(tmp_path) == unbroken


@pytest.mark.filterwarnings("ignore:.* keeps")
@pytest.mark.parametrize("frames", [(1, 3), (2, 3), (1, 4)])
def test_resuming_frames_that_are_all_there_spares_a_longer_run(tmp_path, interrupt, frames):
    simulation, out = Simulation(saved(tmp_path, falling()), "cpu"), tmp_path / "out"
    interrupt(simulation, out, 4)
    assert not simulation.run(out, frames, resume=True).simulated
    assert simulation.run(out, resume=True).simulated == range(5, 7)


def test_a_parameter_that_was_set_during_the_run_carries_over(tmp_path, interrupt):
    def faster(event):
        if event["event"] == "frame" and event["frame"] == 2:
            simulation.parameters["lift"] = 10

    graph = saved(tmp_path, falling())
    interrupt(simulation := Simulation(graph, "cpu"), tmp_path / "out", 3, report=faster)
    Simulation(graph, "cpu").run(tmp_path / "out", resume=True)
    assert formats.read(tmp_path / "out/g.0006.obj").positions[0, 1] == 2 + 4 * 10


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("graph.json", '"value": 1', '"value": 2', "the parameter 'lift' was 1.0, and is now 2.0"),
        ("graph.json", "+=", "-=", "the network 'rise' has changed"),
        ("graph.json", '"end": 6', '"end": 6, "fps": 30', "fps was 24, and is now 30"),
        ("start.obj", "v 1 ", "v 2 ", "the input 'g' has changed"),
        ("wind.2.obj", "v 2 ", "v 9 ", "a file of the input 'wind' has changed"),
        ("gain.h", "1", "2", "the included file 'gain.h' has changed"),
    ],
)
def test_another_simulations_checkpoint_is_refused(tmp_path, interrupt, file, old, new, message):
    for frame in range(1, 7):
        (tmp_path / f"wind.{frame}.obj").write_text(f"v {frame} 0 0\n")
    (tmp_path / "gain.h").write_text("#define GAIN 1\n")
    document = falling(geometry={"g": {"file": "start.obj"}, "wind": {"file": "wind.$F.obj"}})
    document["networks"]["rise"]["vex"] = '#include "gain.h"\n@P += GAIN * chf("lift") * point(1, "P", 0);'
    document["steps"][0]["inputs"] = ["wind"]
    graph, out = saved(tmp_path, document), tmp_path / "out"
    interrupt(Simulation(graph, "cpu"), out, 3)
    text, before = (tmp_path / file).read_text(), frames_in(out)
    (tmp_path / file).write_text(text.replace(old, new))
    with pytest.raises(Error, match=f"cannot resume in .*: {message}; put"):
        Simulation(graph, "cpu").run(out, resume=True)
    assert frames_in(out) == before
    (tmp_path / file).write_text(text)
    assert Simulation(graph, "cpu").run(out, resume=True).simulated == range(4, 7)
    assert formats.read(out / "g.0006.obj").positions[0, 0] == sum(range(1, 7))


@pytest.mark.filterwarnings("ignore:.* is damaged")
def test_a_damaged_checkpoint_never_gives_other_bytes(tmp_path, interrupt):
    simulation, chance = Simulation(saved(tmp_path, falling(), 50), "cpu"), random.Random(0)
    simulation.run(tmp_path / "whole")
    interrupt(simulation, tmp_path / "stopped", 3)
    good = (tmp_path / "stopped/.vopgen/checkpoint.zip").read_bytes()
    for turn in range(60):
        out, at = shutil.copytree(tmp_path / "stopped", tmp_path / str(turn)), chance.randrange(len(good))
        damaged = good[:at] + (bytes([good[at] ^ 1 << turn % 8]) + good[at + 1 :] if turn % 4 else b"")
        (out / ".vopgen/checkpoint.zip").write_bytes(damaged)
        simulation.run(out, resume=True)
        assert frames_in(out) == frames_in(tmp_path / "whole")
    (tmp_path / "stopped/.vopgen/checkpoint.zip").write_bytes(good[:100])
    with pytest.warns(UserWarning, match=r"checkpoint\.zip is damaged .*starts over"):
        assert simulation.run(tmp_path / "stopped", resume=True).files == 3


def test_a_checkpoint_of_a_later_release_is_kept(tmp_path):
    (tmp_path / "out/.vopgen").mkdir(parents=True)
    with zipfile.ZipFile(path := tmp_path / "out/.vopgen/checkpoint.zip", "w") as archive:
        archive.writestr("state.json", json.dumps({"version": 99}))
    with pytest.raises(Error, match="later release"):
        Simulation(saved(tmp_path, falling()), "cpu").run(tmp_path / "out", resume=True)
    assert path.exists()


def test_a_stage_of_all_frames_is_written_again(tmp_path, interrupt):
    pytest.importorskip("pxr")
    simulation = Simulation(saved(tmp_path, falling(outputs=[{"geometry": "g", "file": "all.usda"}])), "cpu")
    simulation.run(tmp_path / "whole")
    interrupt(simulation, tmp_path / "out", 3)
    assert not frames_in(tmp_path / "out")
    simulation.run(tmp_path / "out", resume=True)
    assert frames_in(tmp_path / "out") == frames_in(tmp_path / "whole")


def test_dictionaries_and_type_info_go_through_a_checkpoint(tmp_path, interrupt, interpreted):
    code = 'd@a[itoa(int(@Frame))] = @ptnum; push(d[]@all, @a); v@u = 1; setattribtypeinfo(0, "point", "u", "normal");'
    outputs = [{"geometry": "g", "file": "g.$F4.bgeo"}]
    graph = graph_of(f"if (@Frame < 3) {{ {code} }}", frames={"end": 4}, outputs=outputs)
    inputs = {"g": {"P": np.zeros((2, 3), np.float32)}}
    interrupt(Simulation(graph, "cpu", inputs), tmp_path, 2)
    assert Simulation(graph, "cpu", inputs).run(tmp_path, resume=True).simulated == range(3, 5)
    last = formats.read(tmp_path / "g.0004.bgeo")
    assert last.points["a"].tolist() == [{"1": 0, "2": 0}, {"1": 1, "2": 1}]
    assert last.points["all"].values.tolist()[2:] == [{"1": 1}, {"1": 1, "2": 1}]
    assert last.roles["point", "u"] == "normal"


@pytest.mark.slow
def test_sparse_volumes_resume(tmp_path, interrupt, interpreted):
    def smoke():
        return Simulation(EXAMPLES / "sparse_smoke.json", "cpu", parameters={"voxel": 0.2})

    smoke().run(tmp_path / "whole", (1, 3))
    interrupt(smoke(), tmp_path / "parts", 2, frames=(1, 3))
    assert smoke().run(tmp_path / "parts", (1, 3), resume=True).simulated == range(3, 4)
    assert frames_in(tmp_path / "parts") == frames_in(tmp_path / "whole")
