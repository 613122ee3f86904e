import sys

import pytest


@pytest.fixture
def houdini(monkeypatch, tmp_path):
    """An empty session of the stand-in for `hou`, with one object, /obj/geo, and its scene file in `tmp_path`."""
    from dataclasses import replace

    from tests.houdini import standin

    monkeypatch.setitem(sys.modules, "hou", standin.hou)
    monkeypatch.setenv("VOPGEN_PYTHON", sys.executable)
    standin.state.reset()
    standin.state.settings = replace(standin.state.settings, file=str(tmp_path / "shot.hip"))
    standin.state.add("/obj/geo", "geo")
    yield standin.state
    standin.state.reset()
