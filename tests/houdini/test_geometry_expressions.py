"""Parms whose expressions read geometry follow what is supplied when the graph runs."""

import json
import re

import numpy as np
import pytest

import vopgen
from tests.harness import graph_of
from tests.houdini.scene_writer import SceneWriter, expression, keys
from tests.houdini.test_import import VOP, P, add, frames, vop_scene
from vopgen.cli import main
from vopgen.data import GeometryData
from vopgen.farm.mpi import splitting
from vopgen.types import Owner

OTHER = np.array([[0, 0, 0], [2, 6, -1], [1, 1, 1]], np.float32)
# Each expression, and its value at frames 1 and 2.
CASES = {
    "npoints(0)": 10,
    'npoints("../other") / 2': 1.5,
    'npoints(opinputpath(".", 1)) ^ 2 + nprims(1) + nvertices(0)': 9,
    "npoints(-1)": 1,
    "bbox(1, D_YMAX) - bbox(1, D_ZMIN) * bbox(1, D_XSIZE)": 8,
    "-centroid(1, D_Y)": -3,
    'detail(1, "size", 1) + detail(1, "steps", 0) + detail(1, "steps", 1) + detail(1, "absent", 0)': 12,
    'point(1, npoints(1) - 2, "P", 1)': 6,
    "if(npoints(0) > 5 && !(npoints(1) == 2), fit(npoints(1), 0, 6, 0, 10), 0)": 5,
    "sin(npoints(1) * 10) + int(npoints(1) / 2) + round(npoints(1) / -2) + npoints(0) % 3": 0.5,
    'ch("p0") * ch("gain") + $F': (21, 42),
    'if(opexist("../gone"), npoints("../gone"), npoints(1))': 3,
    'point(1, $F, "P", 0)': (2, 1),
}


def scene_with_inputs():
    scene = SceneWriter()
    for name in ("mesh", "other", "spare"):
        scene.node(name, "remesh", outputs=["output1"])
    return scene


def test_a_wrangle_reads_them(tmp_path, fast_target):
    scene, parms = scene_with_inputs(), {f"p{at}": expression(source) for at, source in enumerate(CASES)}
    code = "".join(f'f@{name} = ch("{name}");' for name in parms) + 'v@c = chv("c"); f@cy = ch("cy"); i@n = chi("p1");'
    parms |= {"c": (7, expression("centroid(1, D_X)"), keys((1, 0), (2, 4))), "gain": keys((1, 2), (2, 4))}
    path = scene.wrangle("w", code, "mesh", "other", spare_input0="../spare", **parms)
    details = {"size": np.array([[4, 5, 6]], np.float32), "steps": np.array([7], np.int32)}
    other = GeometryData({Owner.POINT: {"P": OTHER}, Owner.DETAIL: details})
    inputs = {"input0": {"P": P}, "input1": other, "input3": {"P": P[:1]}}
    simulation = vopgen.Simulation(vopgen.import_hip(scene.save(tmp_path), path), fast_target, inputs)
    for frame in range(2):
        simulation.step()
        result = simulation.geometry["input0"]
        found = {source: result[f"p{at}"][0] for at, source in enumerate(CASES)}
        assert found == pytest.approx({source: np.broadcast_to(value, 2)[frame] for source, value in CASES.items()})
        assert (result["c"][0].tolist(), result["cy"][0], result["n"][0]) == ([7, 1, 4 * frame], 1, 1)


def test_vops_read_them_inside_a_group(tmp_path, fast_target):
    scene = vop_scene("scale", "mesh", scene=scene_with_inputs(), amp=expression("bbox(0, D_XMAX)"), bindgroup="0-4")
    scene.node("vop/amp", "parameter", outputs=["amp"], parms={"parmname": "amp", "parmtype": "float"})
    count = {"consttype": "float", "floatdef": expression('npoints(opinputpath("..", 0))'), "constname": "c"}
    scene.node("vop/count", "constant", outputs=["c"], parms=count)
    add(scene, "vop/scale", "g", "amp", "count", type="multiply")
    (moved,) = frames(vopgen.import_hip(scene.save(tmp_path), VOP), target=fast_target)
    np.testing.assert_allclose(moved, np.concatenate([P[:5] * P[:, 0].max() * 10, P[5:]]), rtol=1e-6)


def test_a_count_follows_an_input(tmp_path, fast_target):
    scene, numbers = scene_with_inputs(), {"class": "number", "vex_numcount": expression("npoints(1)")}
    path = scene.wrangle("w", "addpoint(0, set(@elemnum, @numelem, 0));", None, "other", **numbers)
    simulation = vopgen.Simulation(vopgen.import_hip(scene.save(tmp_path), path), fast_target, {"input1": {"P": OTHER}})
    simulation.step()
    assert simulation.geometry["input0"]["P"].tolist() == [[0, 3, 0], [1, 3, 0], [2, 3, 0]]


def test_ranks_do_not_each_count_their_own_points():
    steps = [{"run": "net", "over": "g", "class": "number", "count": {"input": 0, "class": "point"}}]
    plan = vopgen.Simulation(graph_of("warning(itoa(@elemnum));", steps=steps), "cpu").executor.plan
    with pytest.raises(vopgen.Error, match="its count is that of the points of 'g'"):
        splitting.check(plan, {"g"}, "graph")


def test_a_run_does_not_ask_for_inputs_that_nothing_reads(tmp_path, capsys):
    scene = SceneWriter()
    path = scene.wrangle("w", "@a = npoints(2);")
    graph = vopgen.import_hip(scene.save(tmp_path), path)
    (tmp_path / "w.json").write_text(json.dumps(graph))
    with pytest.raises(SystemExit, match="0"):
        main(["run", str(tmp_path / "w.json"), "-o", str(tmp_path / "out"), "--target", "cpu", "--frames", "1"])
    assert re.findall(r"--input (\w+)", capsys.readouterr().out) == ["input0", "input2"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("npoints(2)", "input 2 of /obj/geo/w, and there is none"),
        ('npoints("../gone")', "/obj/geo/gone, which is not in the scene"),
        ('npoints(".")', "the network's own result"),
        ("npoints($F)", "changes with time"),
        ("bbox(0, D_WIDTH)", "'D_WIDTH' is not supported"),
        ("bbox(0)", "takes 2 arguments"),
        ('detail(0, "intrinsic:bounds", 0)', "'intrinsic:bounds' is not supported"),
        ("rand(npoints(0))", r"rand\(\) of something that is read from geometry"),
        ("{ return npoints(0); }", "only a plain expression"),
        ('npoints(0) + ch("a")', r"/w/a: .*npoints"),
        ("round(" * 12 + "npoints(0)" + ")" * 12, "over 2,000 parts"),
    ],
)
def test_what_cannot_be_computed_is_named(tmp_path, source, message):
    scene = scene_with_inputs()
    path = scene.wrangle("w", '@a = ch("a");', "mesh", a=expression(source))
    with pytest.raises(vopgen.Error, match=message):
        vopgen.import_hip(scene.save(tmp_path), path)
