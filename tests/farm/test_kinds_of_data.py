"""64 bits, packed primitives and edge groups through checkpoints and ranks, against the bytes of one unbroken run."""

import json

import numpy as np
import pytest

import vopgen
from tests.farm.scenes import finished, frames_in, needs_mpi, ranks
from tests.harness import graph_of
from tests.sops import samples
from vopgen import formats
from vopgen.data import GeometryData
from vopgen.types import Owner

FAR = np.random.default_rng(0).uniform(0, 3, (6, 3)) + np.array([500_000, 5_400_000, 10])


@pytest.fixture
def drifting(tmp_path):
    """A graph whose points move, die and are born in 64 bits."""
    points = {"P": np.tile(FAR, (9, 1)), "id": 2**50 + np.arange(54), "v": np.float32(np.tile(FAR, (9, 1)) % 1)}
    formats.write(tmp_path / "start.npz", GeometryData({Owner.POINT: points}))
    code = """
    @P += @v * @TimeInc + point(0, "v", @ptnum / 2) * 1e-9;
    append(f[]@path, @P.x); i@id += 3;
    if (i@id % 11 == 0) removepoint(0, @ptnum);
    """
    outputs = [{"geometry": "g", "file": f"$F.{each}", "attributes": ["id"]} for each in ("ply", "bgeo")]
    outputs.append({"geometry": "g", "file": "$F.obj"})
    fields = {"geometry": {"g": {"file": "start.npz"}}, "frames": {"end": 4}, "precision": 64}
    (path := tmp_path / "graph.json").write_text(
        json.dumps(graph_of(code, outputs=[*outputs, {"geometry": "g", "file": "$F.npz"}], **fields))
    )
    vopgen.Simulation(path, "cpu").run(tmp_path / "whole")
    last = formats.read(tmp_path / "whole/4.npz").points
    assert last["id"].min() > 2**50 and (last["path"].values != np.float32(last["path"].values)).all()
    return path


@pytest.fixture
def tumbling(tmp_path):
    formats.write(tmp_path / "start.bgeo", samples.with_seams(samples.of_other_types()))
    code = """
    @P += @v * @TimeInc;
    matrix3 axes = primintrinsic(0, "transform", @ptnum - 4 + 1);
    rotate(axes, 0.1, {0, 1, 0});
    if (@ptnum == 4 || @ptnum == 5) setprimintrinsic(0, "transform", @ptnum - 4 + 1, axes);
    if (@ptnum == 6 && @Frame == 2) removepoint(0, @ptnum);
    """
    outputs = [{"geometry": "g", "file": f"$F.{each}"} for each in ("bgeo", "npz")]
    graph = graph_of(code, outputs=outputs, geometry={"g": {"file": "start.bgeo"}}, frames={"end": 4})
    (path := tmp_path / "graph.json").write_text(json.dumps(graph))
    vopgen.Simulation(path, "cpu").run(tmp_path / "whole")
    first, last = (formats.read(tmp_path / f"whole/{at}.bgeo").attributes[Owner.PRIMITIVE] for at in (1, 4))
    assert (first["intrinsic:transform"][1] != last["intrinsic:transform"][1]).any()
    assert len(last["intrinsic:type"]) == len(first["intrinsic:type"]) - 1
    return path


@pytest.fixture(params=["drifting", "tumbling"])
def graph(request):
    return request.getfixturevalue(request.param)


def test_a_checkpoint(graph, tmp_path, fast_target, interrupt):
    interrupt(vopgen.Simulation(graph, fast_target), tmp_path / "parts", 2)
    assert vopgen.Simulation(graph, "cpu").run(tmp_path / "parts", resume=True).simulated == range(3, 5)
    assert frames_in(tmp_path / "parts") == frames_in(tmp_path / "whole")


@needs_mpi
def test_ranks(graph, tmp_path):
    finished(ranks(2, graph, "-o", tmp_path / "ranks"))
    assert frames_in(tmp_path / "ranks") == frames_in(tmp_path / "whole")
