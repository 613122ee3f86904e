"""Parms whose expressions read geometry follow what is supplied when the graph runs."""

import json
import re

import numpy as np
import pytest

import vopgen
from tests.houdini.scene_writer import SceneWriter, expression, keys
from tests.houdini.test_import import VOP, P, add, frames, vop_scene
from vopgen.cli import main
from vopgen.data import GeometryData
from vopgen.types import Owner

OTHER = np.array([[0, 0, 0], [2, 6, -1], [1, 1, 1]], np.float32)
NAMES = np.array(["a", "a", "bcd"], object)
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
    "{ n = npoints($F - 1); return n + npoints(2); }": (10, 3),
    "$NPT + $XMAX + $SIZEY + $CEZ": 10 + 27 / 8 + 27 / 8 + 31 / 16,
    'haspointattrib(1, "P") + hasdetailattrib(1, "P") + detailattribsize(1, "size")': 4,
    'strlen(points(1, 2, "name") + details(1, "size")) + nuniquevals(1, D_POINT, "name")': 5,
    'nearpoint(1, 2, 5, 0) + pointavg(1, "P", 0) * 10': 11,
    'strlen(uniquevals(1, D_POINT, "name", 1)) + argc(listbyvals(1, D_POINT, "name", "a"))': 5,
    'npointsgroup(1, "top") + argc(pointgroupmask(1, "t* u")) + haspoint("top", 1, 2)': 4,
}


def scene_with_inputs():
    scene = SceneWriter()
    for name in ("mesh", "other", "spare"):
        scene.node(name, "studio::shape", outputs=["output1"])
    return scene


def test_a_wrangle_reads_them(tmp_path, fast_target):
    scene, parms = scene_with_inputs(), {f"p{at}": expression(source) for at, source in enumerate(CASES)}
    code = "".join(f'f@{name} = ch("{name}");' for name in parms) + 'v@c = chv("c"); f@cy = ch("cy"); i@n = chi("p1");'
    parms |= {"c": (7, expression("centroid(1, D_X)"), keys((1, 0), (2, 4))), "gain": keys((1, 2), (2, 4))}
    path = scene.wrangle("w", code, "mesh", "other", spare_input0="../spare", **parms)
    details = {"size": np.array([[4, 5, 6]], np.float32), "steps": np.array([7], np.int32)}
    other = GeometryData(
        {Owner.POINT: {"P": OTHER, "name": NAMES, "group_top": np.int32([0, 1, 1])}, Owner.DETAIL: details}
    )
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
        ('npoints("../gone")', "'../gone', which is neither a node of the scene"),
        ('npoints(".")', "cycle: /obj/geo/w -> /obj/geo/w"),
        ("bbox(0, D_WIDTH)", "unknown constant 'D_WIDTH'"),
        ("bbox(0)", "takes 2 arguments"),
        ('detail(0, "intrinsic:bounds", 0)', "'intrinsic:bounds' is not supported"),
        ("$PT + @P.x", r"\$PT varies by element"),
        ('ch("a") + npoints(0)', r"refers to itself"),
    ],
)
def test_what_cannot_be_computed_is_named(tmp_path, source, message):
    scene = scene_with_inputs()
    scene.node("line", "line")
    path = scene.wrangle("w", '@a = ch("a");', "line", a=expression(source))
    with pytest.raises(vopgen.Error, match=message):
        vopgen.Simulation(scene.save(tmp_path), "cpu", node=path).step()
