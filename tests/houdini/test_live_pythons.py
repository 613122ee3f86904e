"""Houdini's side in the oldest and the newest Python that Houdini ships, with no packages at all."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from tests.houdini import standin, stubs
from vopgen import Error
from vopgen.houdini.listing import networks
from vopgen.houdini.live.installation import MODULES

pytestmark = pytest.mark.slow

SCENES = ("0x384c0__curve_scatter.hip", "mysterypancake__curve_forces.hiplc", "lonlyhavecherr__Houdini_VOP.hip")
SCRIPT = """
import pickle, sys, vopgen
from pathlib import Path
sys.path.append(sys.argv[1])
from tests.houdini.standin import hou, state
sys.modules["hou"] = hou
from vopgen.houdini.live import exporter, shelf, sop

grid, scenes = pickle.loads(Path("../scenes.pickle").read_bytes())
for number, (settings, nodes, networks) in enumerate(scenes):
    state.reset()
    state.settings, state.cook = settings, lambda node, frame: grid
    for node in nodes:
        state.add(node.path, node.type), state.adopt(node)
    for index, path in enumerate(networks):
        try:
            exporter.export(path, f"{number}.{index}.json")
        except vopgen.Error:
            pass

state.add("/obj/geo", "geo"), state.add("/obj/geo/grid", "studio::grid"), state.add("/obj/geo/vop", "attribvop", "grid")
state.add("/obj/geo/vop/keep", "bind", parmname="heat", exportparm="on", floatdef=3)
state.cooking = state.add("/obj/geo/python", "python")
sop.cook(state.cooking, "../vop", "cpu")
assert state.cooking._output._edits[-1] == ("set", "point", "heat", [3] * 4)
"""


def frozen(file):
    """A scene as it stands at its first frame. The reader of saved scenes need not work in Houdini's Python."""
    with standin.description.Saved(file) as scene:
        nodes = []
        for node in map(scene.node, sorted(scene.scene.types())):
            parms = {}
            for name, parm in node.parms.items():
                with suppress(Error):
                    parms[name] = replace(parm, at=standin.Still(parm.at(scene.settings.start)), animated=False)
            nodes.append(replace(node, parms=parms, stored_geometry=None))
        return scene.settings, nodes, list(networks(scene.scene))[:4]


@pytest.fixture(scope="module")
def exported_by(shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("pythons")
    grid = (shared / "corpus/geometry/laikastudios__grid_16_5.bgeo").read_bytes()
    scenes = [frozen(shared / "corpus/scenes" / name) for name in SCENES]
    (root / "scenes.pickle").write_bytes(pickle.dumps((grid, scenes), 4))
    variables = {"PYTHONPATH": MODULES, "VOPGEN_PYTHON": sys.executable, "VOPGEN_HOU_STUBS": stubs.stub_file()}

    def run(python, name):
        if not (folder := root / name).exists():
            folder.mkdir()
            command = [python, "-S", "-c", SCRIPT, Path(__file__).parents[2]]
            environment = os.environ | {key: str(value) for key, value in variables.items()}
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        graphs = {file.name: json.loads(file.read_text(encoding="utf-8")) for file in folder.glob("*.json")}
        return graphs, sorted(file.relative_to(folder) for file in folder.glob("*/*.bgeo"))

    return run


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_each_python_exports_the_same_and_cooks(version, exported_by):
    python = [*Path.home().glob(f".pyenv/versions/{version}.*/bin/python"), shutil.which(f"python{version}")][0]
    if not python:
        pytest.skip(f"no Python {version} here")
    graphs, inputs = exported_by(python, version)
    assert len(graphs) > 5 and len(inputs) > 2
    assert (graphs, inputs) == exported_by(sys.executable, "ours")
