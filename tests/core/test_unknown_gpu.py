"""A GPU that NVRTC cannot compile for, behind a stand-in for what is asked of CuPy before any kernel runs."""

import json
import sys
from types import SimpleNamespace

import pytest

from tests.harness import graph_of, run_command
from vopgen.runtime import placement


class NVRTCError(Exception):
    pass


def fail(*_):
    raise NVRTCError


@pytest.fixture(params=["61", "90"], ids=["too old", "failing"])
def graph(request, monkeypatch, tmp_path):
    nvrtc = SimpleNamespace(
        getVersion=lambda: (13, 0),
        getSupportedArchs=lambda: (75, 80, 90),
        createProgram=lambda *_: 1,
        compileProgram=fail,
        getProgramLog=lambda _: "cannot open libnvrtc-builtins",
        destroyProgram=lambda _: None,
        NVRTCError=NVRTCError,
    )
    device = SimpleNamespace(id=0, compute_capability=request.param, attributes={"MultiProcessorCount": 2})
    runtime, stream = SimpleNamespace(setDevice=lambda _: None, driverGetVersion=lambda: 0), SimpleNamespace(ptr=0)
    cuda = SimpleNamespace(Device=lambda: device, get_current_stream=lambda *_: stream, runtime=runtime, nvrtc=nvrtc)
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda))
    monkeypatch.setitem(sys.modules, "cupy.cuda", cuda)
    (tmp_path / "in.obj").write_text("v 1 2 3\n")
    document = graph_of("@P.y += 40;", geometry={"g": {"file": "in.obj"}}, frames={"end": 1})
    (path := tmp_path / "graph.json").write_text(json.dumps(document))
    return path


def test_auto_says_so_and_runs_on_the_cpu(graph, capsys, monkeypatch):
    monkeypatch.setattr(placement, "_AN_INSTRUCTION", 1e3)  # so that a GPU seems worth it
    with pytest.warns(RuntimeWarning, match=r"(?s)NVRTC 13\.0.*running on the CPU"):
        status, printed = run_command(capsys, "run", graph, "-o", graph.parent / "out")
    assert not status and "target    cpu" in printed
    assert "v 1 42 3" in next(graph.parent.glob("out/*.obj")).read_text()


def test_cuda_by_name_is_an_error(graph, capsys):
    status, printed = run_command(capsys, "run", graph, "-o", graph.parent / "out", "--target", "cuda")
    assert status == 1 and "NVRTC 13.0" in printed
