"""The self-check, in a stand-in for Houdini that cooks with vopgen itself. That tests the check, not our nodes."""

import json
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.harness import one_in
from tests.houdini import standin
from tests.houdini.standin_scene import Input, Ramp, RampPoint
from tests.houdini.test_live_scene import asking
from tests.houdini.test_live_sop import MANUAL
from tests.sops.trials import SOPS
from vopgen import Error, Simulation, formats
from vopgen.cook.testgeometry import files_to_save
from vopgen.data import GeometryData
from vopgen.houdini.importing import imported
from vopgen.houdini.live.worker import comparing
from vopgen.houdini.live.worker.cases import all_cases
from vopgen.houdini.live.worker.cooking import result_of
from vopgen.houdini.live.worker.geometries import plain
from vopgen.houdini.live.worker.scene import LiveScene
from vopgen.library import assumptions
from vopgen.nodes import node_types
from vopgen.tracing import parms
from vopgen.tracing.declaration import sop_types

PLAIN = "dop popsolver::2.0"
NOT_IN_HOUDINI = {"addvolumes", "age", "emit", "input", "loop", "network", "particles", "reap", "variable"}


def furnish(node):
    """A new VOP gets the ports that we declare, and a block one more for what it carries."""
    if not isinstance(node, standin.VopNode):
        furnish_sop(node)
    declared = isinstance(node, standin.VopNode) and node_types().get(node._described.type)
    if declared:
        ports = [each for each in declared.inputs if each.port]
        names = [f"{each.name}{n}" for each in ports for n in ((1, 2, 3) if each.many else ("",))]
        inputs = [Input(name.replace("*", "a_in")) for name in names]
        outputs = [name.replace("*", "a") for name in declared.output_names({})]
        node._described = replace(node._described, inputs=inputs, outputs=outputs)
        for name, value in DEFAULTS.get(declared.name, {}).items():
            node._set(name, value)
        if declared.name == "rampparm":
            node.parent()._set("ramp", Ramp((RampPoint(0, 0, "linear"), RampPoint(1, 1, "linear"))))


def furnish_sop(node):
    """The parms that a case must find there: ramps, and those whose lack would mean an older Houdini."""
    declared = sop_types().get(node._described.type)
    for name, parm in declared.parms.items() if declared else ():
        if isinstance(parm, parms.Ramp) and "#" not in name:
            values = [tuple(at["value"]) if np.ndim(at["value"]) else at["value"] for at in parm.default]
            node._set(name, Ramp((RampPoint(0, values[0], "linear"), RampPoint(1, values[-1], "linear"))))
        elif parm.formerly is not None:
            node._set(name, parm.default)


DEFAULTS = {"parameter": {"vectordef": (0, 0, 0)}, "snippet": {"code": ""}}


def graph_of(sop):
    """With its samples read by File SOPs, as Houdini would."""
    scene, files = (
        LiveScene(asking()),
        [path for path, node in standin.state.nodes.items() if node._described.type == "file"],
    )
    scene._nodes = {path: replace(scene.node(path), stored_geometry=None) for path in files}
    graph = imported(scene, sop.path()).document
    assert not any(alias.get("required") for alias in graph.get("geometry", {}).values())
    return graph


def built(houdini, case):
    from vopgen.houdini.live.selfcheck import build

    houdini.reset()
    houdini.furnish = furnish
    return build(houdini.node("/obj").createNode("geo"), case["sops"])


def cooked(houdini, case):
    simulation = Simulation(graph_of(built(houdini, case)), "cpu")
    simulation.seek(case.get("frame", 1))
    return result_of(simulation)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Each as it comes from the worker. Any geometry will do for the user's copies of SideFX's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VOPGEN_TEST_GEOMETRY", str(tmp_path_factory.mktemp("models")))
        for *_, file in files_to_save({"testgeometry_crag": [1]}):
            formats.write(Path(file), plain([[0, 0, 0]]))
        made = all_cases(tmp_path_factory.mktemp("samples"))
        yield {name: lambda make=make: json.loads(json.dumps(make())) for name, make in made.items()}


def nodes_in(nodes, prefix=""):
    """The types in a network, at any depth."""
    for node in nodes.values():
        yield prefix + node["type"]
        is_passed = node["type"] == "subnet"
        yield from nodes_in(node.get("body", {}), "Dop/" if node["type"] == "dopnet" else prefix * is_passed)


@pytest.fixture
def cooking(houdini, tmp_path):
    def cook(sop, frame):
        if sop._described.type == "file":
            return Path(sop.evalParm("file")).read_bytes()
        simulation = Simulation(graph_of(sop), "cpu")
        simulation.step()
        geometry = result_of(simulation)
        houdini.spoil(sop, geometry)
        formats.write(tmp_path / "cooked.bgeo", geometry)
        return (tmp_path / "cooked.bgeo").read_bytes()

    houdini.cook, houdini.furnish, houdini.spoil = cook, furnish, lambda sop, geometry: None
    return houdini


def test_every_node_and_assumption_has_a_case(cases):
    assert {f"assumption {name}" for name in vars(assumptions) if name.isupper()} <= cases.keys()
    made = [make() for name, make in cases.items() if name.startswith(("node", "assumption", "fact"))]
    assert not [case["name"] for case in made if "skip" in case]
    used = {vop["type"] for case in made for sop in case["sops"].values() for vop in sop.get("vops", {}).values()}
    assert {node_types()[type].name for type in used} == {declared.name for declared in node_types().values()}


def test_every_sop_and_pop_has_a_case(cases):
    """Of its own, or else as a part of another's network."""
    named = {name.split()[1] for name in cases if name.startswith("sop ")}
    others = [make() for name, make in cases.items() if name[:4] in ("sop ", "dop ") and name.split()[1] not in SOPS]
    used = {type for case in others for type in nodes_in(case["sops"])}
    declared = {name for name, each in sop_types().items() if each.function.__module__.startswith("vopgen.")}
    declared = {name for name in declared if not name.startswith("Object/") and "<" not in name}
    assert declared - (named & SOPS.keys()) - used == NOT_IN_HOUDINI


def _kinds():
    with tempfile.TemporaryDirectory() as folder:
        return {" ".join(name.split()[:2]) for name in all_cases(Path(folder)) if name[:4] in ("sop ", "dop ")}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", one_in(32, sorted(_kinds() - {"sop edit"})))
def test_the_cases_of_a_sop_or_pop_cook(houdini, interpreted, cases, kind):
    for case in (make() for name, make in cases.items() if f"{name} ".startswith(f"{kind} ")):
        assert "skip" not in case, case["name"]
        result = cooked(houdini, case)
        assert len(result.positions) or result.volumes or kind == "sop curve::2.0", case["name"]
        if kind.startswith("dop ") and kind != PLAIN:
            assert any(comparing.differences(result, cooked(houdini, cases[PLAIN]()))), "the DOP does nothing"


@pytest.mark.slow
def test_vopgen_accepts_the_cases(houdini, cases):
    """A case that we refused would be reported as a difference. One for each node type stands for the others."""
    firsts = {
        tuple(name.split()[: 2 if name.startswith("node") else None]): name
        for name in reversed(cases)
        if name[:4] not in ("sop ", "dop ")
    }
    refused = {}
    for name in firsts.values():
        try:
            graph_of(built(houdini, cases[name]()))
        except Error as error:
            refused[name] = error.problems
    assert not refused


def test_it_lists_what_differs_and_leaves_the_scene_alone(cooking, capsys):
    from vopgen.houdini.live import selfcheck

    def spoil(sop, geometry):
        if "out_len" in geometry.points:
            geometry.points["out_len"] = geometry.points["out_len"] + (np.arange(1024) == 7).astype("f4")
        if sop._described.type == "circle":
            raise standin.hou.OperationFailed("Invalid node type name")

    cooking.spoil, before = spoil, set(cooking.nodes)
    assert selfcheck.main(["node length vector2", "assumption DIVISION", "sop tube orient=x", "circle orient=yz"]) == 1
    *details, summary = capsys.readouterr().out.splitlines()
    assert summary == "Houdini 21.0.512: 2 same, 1 different, 1 not checked"
    assert details[0] == "different: node length vector2" and "out_len differs in 1 of 1024; number 7" in details[1]
    assert details[2:] == [
        "not checked: sop circle orient=yz",
        "    Houdini does not build it: Invalid node type name",
    ]
    assert set(cooking.nodes) == before
    assert selfcheck.main(["no such case"]) == 2


def test_the_call_in_the_manual_works(cooking):
    exec(re.search(r"```python\n([^`]*selfcheck[^`]*)```", MANUAL)[1], names := {})
    assert names["status"] == 0


def test_noise_is_compared_by_its_spread():
    def differences(theirs, ours):
        pair = (GeometryData({"point": {"n": values.astype("f4")}}) for values in (theirs, ours))
        return list(comparing.differences(*pair, statistics=True))

    a, b = np.random.default_rng(0).normal(size=(2, 1000))
    assert not differences(a, b) and differences(a, b * 2) and differences(a, b + 0.5)
