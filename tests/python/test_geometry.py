"""Geometry in and out."""

import copy
import pickle

import numpy as np
import pytest
import trimesh

import vopgen
from tests.cook.graphs import opened, sop, wrangle
from vopgen import Geometry, Ragged

POINTS = np.arange(15, dtype=np.float32).reshape(5, 3)
EVERYTHING = {
    "P": POINTS,
    "Cd": POINTS / 16,
    "features": np.arange(320, dtype=np.float32).reshape(5, 64),
    "labels": np.arange(35, dtype=np.int32).reshape(5, 7),
    "name": np.array(list("abcde"), object),
    "50%25%2F50": np.ones(5, np.float32),
    "vertex/uv": np.ones((5, 2), np.float32),
    "primitive/Cd": np.eye(3, dtype=np.float32)[:2],
    "detail/turn": np.eye(3, dtype=np.float32)[None],
    "topology/offsets": np.array([0, 3, 5], np.int32),
    "topology/points": np.array([0, 1, 2, 3, 4], np.int32),
    "topology/closed": np.array([True, False]),
    "typeinfo/roles": np.array([["point", "Cd", "vector"]]),
}
HEAT = {
    "volume/heat/voxels": np.arange(24, dtype=np.float32).reshape(2, 3, 4),
    "volume/heat/transform": np.vstack([np.eye(3) * 2, [1, 1, 1]]),
    "volume/heat/border": np.array("streak"),
    "volume/heat/border_value": np.array(0.5),
}


def test_every_key_comes_back():
    geometry = Geometry(EVERYTHING).vex("i@unused = 1;")
    assert geometry.keys() == EVERYTHING.keys() | {"unused"}
    for key, values in EVERYTHING.items():
        assert key in geometry
        np.testing.assert_array_equal(geometry[key], values, key, strict=True)
    assert geometry["50%/50"].shape == (5,)


def test_a_volume_is_one_more_primitive_with_one_more_point():
    geometry = Geometry(EVERYTHING | HEAT)
    for key, values in HEAT.items():
        np.testing.assert_array_equal(geometry[key], values, key, strict=True)
    assert geometry["heat"].shape == geometry["volume/heat"].shape == (2, 3, 4)
    assert (geometry.count(), geometry["primitive/name"].tolist()) == (6, ["", "", "heat"])
    assert np.array_equal(vopgen.vex("@heat *= 2;", HEAT)["heat"], HEAT["volume/heat/voxels"] * 2)


def test_a_sparse_volume_is_its_leaves_or_its_box(tmp_path):
    leaves = np.arange(1024, dtype=np.float32).reshape(2, 8, 8, 8)
    given = {"voxels": leaves, "leaves": [[0, 0, 0], [2, 0, 0]], "masks": np.full((2, 8, 8), 255, np.uint8)}
    made = vopgen.vex("@heat += 1;", {f"volume/heat/{part}": each for part, each in given.items()})
    assert np.array_equal(made["volume/heat/voxels"], leaves + 1) and "heat float in 2 leaves" in repr(made)
    assert np.array_equal(made.view("volume/heat/voxels"), leaves + 1)
    assert np.array_equal(made["heat"], np.concatenate([leaves[0] + 1, np.zeros((8, 8, 8)), leaves[1] + 1], axis=2))
    made.save(tmp_path / "a.npz")
    assert Geometry(dict(made)) == made == pickle.loads(pickle.dumps(made)) == Geometry(tmp_path / "a.npz")
    with pytest.raises(vopgen.Error, match="'heat': it is sparse"):
        made.view("heat")


@pytest.mark.parametrize("way", ["dict", "pickle", "deepcopy", "npz", "numpy.load", "simulation"])
def test_round_trips(way, tmp_path):
    arrays = {"near": Ragged(np.array([0, 0, 2, 2, 2, 3]), np.array([4, 5, 6])), "facts": [{"a": 1}] * 5}
    (geometry := Geometry(EVERYTHING | HEAT | arrays)).save(file := tmp_path / "a.npz")
    again = {
        "dict": lambda: Geometry(dict(geometry)),
        "pickle": lambda: pickle.loads(pickle.dumps(geometry)),
        "deepcopy": lambda: copy.deepcopy(geometry),
        "npz": lambda: Geometry(file),
        "numpy.load": lambda: Geometry(np.load(file)),
        "simulation": lambda: opened({"in": sop("input")}, inputs={"in": geometry}).cook("in"),
    }[way]()
    assert again == geometry and again["near"][1].tolist() == [4, 5] and again["facts"][4]["a"] == 1
    assert again != Geometry({**geometry, "primitive/Cd": np.zeros((3, 3))})


def test_packed_primitives_pass_through_a_dict_and_a_pickle(interpreted):
    copies = vopgen.sop.copytopoints(vopgen.sop.box(), {"P": POINTS}, pack=True)
    for again in (Geometry(dict(copies)), pickle.loads(pickle.dumps(copies))):
        assert (again.count("primitive"), vopgen.sop.unpack(again).count("primitive")) == (5, 30)


def test_a_wide_attribute_is_an_array_to_vex():
    code = "f@total = sum(f[]@features); f[]@features[3] = -1; i[]@made = {1, 2}; if (@ptnum) pop(i[]@labels);"
    made, expected = vopgen.vex(code, EVERYTHING), EVERYTHING["features"].copy()
    assert made["total"].tolist() == expected.sum(axis=1).tolist()
    expected[:, 3] = -1
    assert np.array_equal(made["features"], expected) and np.array_equal(made.view("features"), expected)
    assert isinstance(made["made"], Ragged) and np.asarray(made.view("made")).tolist() == [[1, 2]] * 5
    assert np.diff(made["labels"].offsets).tolist() == [7, 6, 6, 6, 6]
    with pytest.raises(vopgen.Error, match="'labels': only arrays that are all of one length"):
        made.view("labels")


def test_many_wide_inputs_leave_older_results_whole():
    rows = np.random.default_rng(0).random((900, 64), np.float32)
    kept = [Geometry({"f": rows + turn}) for turn in range(30) if Geometry({"g": rows})][::7]
    assert all(np.array_equal(each["f"], rows + 7 * at) for at, each in enumerate(kept))


def test_short_ways_to_say_faces_and_details():
    made = Geometry({"P": POINTS, "topology/points": [[0, 1, 2, 3]], "detail/up": (0, 1, 0), "detail/n": 3})
    assert (made["topology/offsets"].tolist(), made["topology/closed"].tolist()) == ([0, 4], [True])
    assert (made["up"].tolist(), made["n"].tolist()) == ([[0, 1, 0]], [3])
    mixed = Geometry({"P": POINTS, "topology/points": [[0, 1, 2], [1, 2, 3, 4]]})
    assert (mixed["topology/offsets"].tolist(), mixed["topology/points"].tolist()) == ([0, 3, 7], [0, 1, 2, 1, 2, 3, 4])


def test_positions_alone_and_no_geometry_at_all():
    assert np.array_equal(vopgen.vex("@P += 1;", POINTS)["P"], POINTS + 1) and Geometry(POINTS).count() == 5
    for given in (POINTS, trimesh.PointCloud(POINTS)):
        assert np.array_equal(opened({"in": sop("input")}, inputs={"in": given}).cook("in")["P"], POINTS)
    assert vopgen.vex("addpoint(0, {1, 2, 3});")["P"].tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"v": np.zeros((4, 3), "f4")}, "'v': has 4 rows for 5 elements"),
        ({"primitive/Cd": np.zeros((5, 3))}, "'primitive/Cd': has 5 rows for 2"),
        ({"P": np.zeros((5, 2), "f4")}, r"'P': expected the shape \(n, 3\)"),
        ({"P": np.zeros((3, 5), "f4")}, r"'P': .*\(3, 5\)"),
        ({"m": np.zeros((5, 3, 2), "f4")}, "'m': an array of float32 with shape"),
        ({"z": np.zeros(5, complex)}, "'z': an array of complex128"),
        ({"big": np.full(5, 1e300)}, "'big': .*too large"),
        ({"pscale": 0.5}, "'pscale': expected a row for each element"),
        ({"none": None}, "'none': expected only numbers"),
        ({"rows": [[1], [1, 2], [], [], []]}, "'rows': its rows differ in length"),
        ({3: POINTS}, "3: its name must be text"),
        ({"prim/a": [1, 2]}, "'prim/a': expected a name alone"),
        ({"topology/faces": [[0, 1, 2]]}, "'topology/faces': unknown key"),
        ({"topology/points": [0, 1, 2, 3, 5]}, "'topology/points': refers to point 5, but there are only 5"),
        ({"topology/points": [0, 1, 2, 3, -1]}, "'topology/points': refers to point -1"),
        ({"topology/points": np.zeros(5)}, "'topology/points': holds float64"),
        ({"topology/offsets": [0, 6, 5]}, "'topology/offsets': the offsets"),
        ({"topology/offsets": []}, "'topology/offsets': the offsets"),
        ({"topology/closed": [True]}, "'topology/closed': has 1 flags for 2"),
        ({"a": Ragged(np.array([0, 1, 1, 1, 1, 9]), np.zeros(2))}, "'a': its offsets"),
        ({"volume/heat/voxels": np.zeros((2, 2))}, "'volume/heat/voxels': expected the shape"),
        ({"volume/heat/tranform": np.eye(4, 3)}, "did you mean 'volume/heat/transform'"),
        ({"volume/cold/transform": np.eye(4, 3)}, "'volume/cold/transform': its volume has no voxels"),
        ({"volume/heat/transform": np.eye(4)}, "'heat': expected a transform of shape"),
        ({"primitive/intrinsic:type": [1, 99]}, "a primitive's type"),
    ],
)
def test_bad_input_names_its_key(more, message):
    for given in [EVERYTHING | HEAT] if "/" in str(*more) else [EVERYTHING | HEAT, {"P": POINTS, "Cd": POINTS}]:
        with pytest.raises(vopgen.Error, match=message):
            vopgen.vex("@P += 1;", given | more)


def test_trimesh_both_ways():
    mesh = trimesh.creation.icosphere(1)
    mesh.visual.face_colors = [255, 0, 51, 255]
    mesh.vertex_attributes["mass"] = np.arange(len(mesh.vertices)) / 2
    grown = vopgen.vex("@P += @N * f@mass * 0; f@out = dot(@N, @P); @P *= 2;", mesh)
    assert grown["out"].min() > 0.99  # so its faces wind as Houdini's do
    back = grown.to_trimesh()
    assert np.array_equal(back.faces, mesh.faces) and back.volume == pytest.approx(8 * mesh.volume)
    assert back.visual.face_colors.tolist() == mesh.visual.face_colors.tolist()
    assert back.vertex_attributes["mass"].tolist() == mesh.vertex_attributes["mass"].tolist()
    cloud = Geometry(trimesh.PointCloud(POINTS, [[0, 255, 0, 255]] * 5))
    assert cloud["Cd"].tolist() == [[0, 1, 0]] * 5 and cloud.to_trimesh().colors.tolist() == [[0, 255, 0, 255]] * 5


def test_trimesh_gets_triangles_and_is_told_what_it_lacks(interpreted):
    assert vopgen.sop.box(size=(1, 2, 3)).to_trimesh().volume == pytest.approx(6)
    copies = vopgen.sop.copytopoints(vopgen.sop.box(), POINTS, pack=True)
    assert copies.to_trimesh().volume == pytest.approx(5) and "types      packed" in repr(copies)
    with pytest.warns(UserWarning) as notes:
        Geometry(EVERYTHING).to_trimesh()
    assert "'uv'" in str(notes[0].message) and "only polygons" in str(notes[1].message)


def test_it_prints_what_it_holds():
    assert repr(Geometry({key: each for key, each in (EVERYTHING | HEAT).items() if "%" not in key})).splitlines() == [
        "Geometry on cpu: 6 points, 3 primitives, 1 volume",
        "  point      P vector, Cd vector, features float[], labels int[], name string",
        "  vertex     uv vector2",
        "  primitive  Cd vector, name string",
        "  detail     turn matrix3",
        "  volume     heat float 4 x 3 x 2",
    ]


def test_a_simulations_geometry_is_one_too():
    body = {"rise": wrangle("@P.y += 1;", "sim.geo")}
    nodes = {"in": sop("input"), "sim": sop("solver", body=body, state={"geo": {"start": "in", "next": "rise"}})}
    simulation = opened(nodes, inputs={"in": EVERYTHING})
    simulation.step()
    live = simulation.geometry["sim"]
    live["wide"] = np.ones((5, 9))
    doubled, pickled = live.vex("@P *= 2;"), pickle.dumps(live)
    simulation.step()
    assert [each["P"][0, 1] for each in (doubled, pickle.loads(pickled), live)] == [4, 2, 3]
    assert live["wide"].shape == (5, 9)


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_dict_made_from_a_geometry_keeps_its_64_bits(is_packed, tmp_path):
    far = POINTS.astype(np.float64) + 10_000_000.1
    start = vopgen.sop.copytopoints(vopgen.sop.box(), POINTS, pack=True) if is_packed else {}
    survey = Geometry({**start, "P": far, "detail/time": 0.1}, precision=64)
    made = Geometry({**survey, "mass": np.ones(5)})
    assert np.array_equal(made["P"], far) and made["time"].tolist() == [0.1] and made["mass"].dtype == np.float32
    assert np.array_equal(vopgen.vex("f@a = 1;", {**survey})["P"], far)
    if not is_packed:
        np.savez(tmp_path / "a.npz", **survey)
        assert Geometry(tmp_path / "a.npz") == survey


def test_a_ragged_may_be_made_of_lists():
    assert Geometry({"P": POINTS[:2], "near": Ragged([0, 1, 3], [5, 6, 7])})["near"][1].tolist() == [6, 7]


def test_a_dictionary_holds_no_int_that_a_file_cannot():
    with pytest.raises(vopgen.Error, match=r"'info': a dictionary cannot hold .* 64-bit int"):
        Geometry({"P": POINTS[:1], "info": [{"id": 2**70}]})


def test_a_volume_is_added_beside_others_in_any_order():
    ones, first = np.ones((2, 2, 2)), Geometry({"volume/heat": np.full((2, 2, 2), 5)})
    for given in ({**first, "volume/fuel": ones}, {"volume/fuel": ones, **first}):
        made = Geometry(given)
        assert made["primitive/name"].tolist() == ["heat", "fuel"]
        assert (made["heat"] == 5).all() and (made["fuel"] == 1).all()
    with pytest.raises(vopgen.Error, match="do not match their primitives"):
        Geometry({**first, "volume/heat#1": ones})


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch, interpreted):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    Geometry(POINTS).save("~/a.npz")
    (tmp_path / "nodes.json").write_text('{"version": 1, "definitions": {}}')
    (tmp_path / "g.json").write_text(
        '{"version": 2, "nodes": {"a": {"type": "input"}}, "outputs": [{"node": "a", "file": "b.npz"}]}'
    )
    vopgen.Simulation("~/g.json", "cpu", {"a": "~/a.npz"}, nodes="~/nodes.json").run("~/out")
    for geometry in (Geometry("~/out/b.npz"), vopgen.sop.file(file="~/a.npz"), vopgen.vex("", "~/a.npz")):
        np.testing.assert_array_equal(geometry["P"], POINTS)
    assert not list((tmp_path / "here").iterdir())


def test_the_frame_in_a_name_that_is_saved(tmp_path, interpreted):
    name, simulation = tmp_path / "a.$F4.npz", opened({"grid": sop("grid"), "out": wrangle("@f = @Frame;", "grid")})
    simulation.step(2)
    next(iter(simulation.geometry.values())).save(name)
    simulation.cook("out", 5).save(name)
    vopgen.vex("@f = @Frame;", POINTS, frame=7).save(name)
    Geometry({"P": POINTS, "f": np.full(5, 9.0)}).save(name, frame=9)
    found = {file.name: Geometry(file)["f"][0] for file in tmp_path.iterdir()}
    assert found == {"a.0002.npz": 2, "a.0005.npz": 5, "a.0007.npz": 7, "a.0009.npz": 9}
    with pytest.raises(vopgen.Error, match="frame="):
        Geometry(POINTS).save(name)
    with pytest.raises(vopgen.Error, match="names a sequence"):
        Geometry(name)
