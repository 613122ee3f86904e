"""The shapes, against files that Houdini wrote and against the NumPy reference."""

import json
import math

import numpy as np
import pytest

import vopgen
from tests.sops import samples
from tests.sops.chains import chain, enclosed_volume, faces, is_watertight
from tests.sops.reference import shapes
from vopgen import Error
from vopgen.types import Owner


def fields(pairs):
    return dict(zip(pairs[::2], pairs[1::2], strict=True))


@pytest.mark.parametrize(
    ("name", "step"),
    [("grid_16_5", ("grid", {"size": 1, "rows": 2, "cols": 2})), ("cube_multi_groups_16_5", ("box", {}))],
)
def test_order_is_that_of_files_written_by_houdini(shared, name, step):
    saved = fields(json.loads((shared / f"corpus/geometry/laikastudios__{name}.geo").read_text()))
    positions = fields(fields(fields(saved["attributes"])["pointattributes"][0][1])["values"])["tuples"]
    ours = chain(step)
    assert ours.positions.tolist() == positions[: len(ours.positions)]
    assert ours.topology.points.tolist() == saved["topology"][1][1][: len(ours.topology.points)]


@pytest.mark.parametrize(
    ("step", "points", "primitives", "volume"),
    [
        (("box", {"size": [1, 2, 3], "r": [10, 20, 30], "t": 5}), 8, 6, 6),
        (("box", {"type": "polymesh", "divrate": [2, 3, 4], "scale": 2}), 24, 22, 8),
        (("box", {"type": "polymesh", "surftype": "alttriangles"}), 56, 108, 1),
        (("sphere", {"type": "poly", "freq": 1}), 12, 20, 2.53615),
        (("sphere", {"type": "poly", "freq": 30, "orient": "x"}), 9002, 18000, 4 / 3 * math.pi),
        (("sphere", {"type": "polymesh", "rows": 91, "cols": 100, "rad": [1, 2, 3]}), 8902, 9000, 8 * math.pi),
        (("sphere", {"type": "polymesh", "rows": 3, "cols": 4, "surftype": "triangles"}), 6, 8, 4 / 3),
        (("tube", {"type": "poly", "cap": True, "cols": 200, "rows": 3, "rad": [1, 2]}), 600, 402, 7 / 3 * math.pi),
    ],
)
def test_solids_are_closed_and_face_outwards(step, points, primitives, volume):
    solid = chain(step)
    assert (solid.count(Owner.POINT), solid.count(Owner.PRIMITIVE)) == (points, primitives)
    assert is_watertight(solid)
    assert enclosed_volume(solid) == pytest.approx(volume, rel=2e-3)


def test_the_polygon_sphere_has_the_points_that_houdini_stores():
    around = np.radians([*range(0, 360, 72), *range(-36, -360, -72)])
    belts = np.stack([2 * np.sin(around), 2 * np.cos(around), [-1] * 5 + [1] * 5], axis=1) / 5**0.5
    coarse, fine = (chain(("sphere", {"type": "poly", "freq": frequency})) for frequency in (1, 2))
    assert np.allclose(coarse.positions, [[0, 0, -1], *belts, [0, 0, 1]], atol=1e-7)
    assert faces(coarse)[::5] == [[2, 1, 0], [6, 5, 1], [10, 6, 1], [6, 10, 11]]
    met = []
    for c, b, a in coarse.positions[faces(coarse)]:
        for point in (a, a + b, a + c, b, b + c, c):
            if not any(np.allclose(point / np.linalg.norm(point), other, atol=1e-6) for other in met):
                met.append(point / np.linalg.norm(point))
    assert np.allclose(fine.positions, met, atol=1e-6)
    assert faces(fine)[:4] == [[2, 1, 0], [4, 3, 1], [5, 4, 2], [2, 4, 1]]


def test_a_tubes_caps_come_first():
    assert [len(face) for face in faces(chain(("tube", {"type": "poly", "cap": True, "cols": 5})))] == [
        5,
        5,
        4,
        4,
        4,
        4,
        4,
    ]


def test_a_divided_box_is_a_cage():
    cage = chain(("box", {"dodivs": True, "divs": [1, 2, 3], "size": [1, 2, 3]}))
    assert sorted((cage.positions + np.array([0.5, 1, 1.5])).round(5).tolist()) == list(map(list, np.ndindex(2, 3, 4)))
    spans = sorted(np.abs(np.diff(cage.positions[line], axis=0)).sum(axis=0).round(5).tolist() for line in faces(cage))
    assert spans == [[0, 0, 3]] * 6 + [[0, 2, 0]] * 8 + [[1, 0, 0]] * 12


def test_curves():
    line = chain(("line", {"origin": [1, 0, 0], "dir": [0, 3, 4], "dist": 10, "points": 3}))
    assert line.positions.tolist() == [[1, 0, 0], [1, 3, 4], [1, 6, 8]]
    assert line.topology.closed.tolist() == [False]
    for arc, count, closed in [("closed", 6, True), ("openarc", 7, False), ("closedarc", 8, True)]:
        circle = chain(
            (
                "circle",
                {"type": "poly", "reverse": 0, "divs": 6, "arc": arc, "angle": [0, 90], "orient": "zx", "rad": [2, 2]},
            )
        )
        assert (len(circle.positions), circle.topology.closed.tolist()) == (count, [closed])
        assert not circle.positions[:, 1].any()
        assert np.linalg.norm(circle.positions[-6:], axis=1) == pytest.approx(2)
    slices = chain(("circle", {"type": "poly", "reverse": 0, "divs": 2, "arc": "slicedarc", "angle": [0, 180]}))
    assert slices.positions[faces(slices), :2].tolist() == [[[0, 0], [1, 0], [0, 1]], [[0, 0], [0, 1], [-1, 0]]]
    assert faces(chain(("grid", {"rows": 2, "cols": 3, "surftype": "cols"}))) == [[0, 3], [1, 4], [2, 5]]


def test_a_torus_is_closed_and_faces_outwards():
    torus = chain(("torus", {"rad": [2, 0.5], "rows": 96, "cols": 96}))
    x, y, z = torus.positions.T
    np.testing.assert_allclose(np.hypot(np.hypot(x, z) - 2, y), 0.5, atol=1e-6)
    assert is_watertight(torus) and enclosed_volume(torus) == pytest.approx(2 * math.pi**2 * 2 * 0.25, rel=3e-3)


POSE = {"t": [1, 2, 3], "r": [10, 200, -30]}
ROUND = POSE | {"scale": 2, "orient": "y", "surftype": "quads", "rows": 5, "cols": 7}
SURFACES = {"surftype": ["rows", "cols", "rowcol", "triangles", "alttriangles", "revtriangles"]}
SHAPES = [
    (
        "grid",
        POSE | {"type": "poly", "orient": "zx", "surftype": "quads", "size": [2, 3], "rows": 4, "cols": 6},
        SURFACES | {"orient": ["xy", "yz"], "rows": [1], "type": ["points"]},
    ),
    ("line", {"type": "poly", "origin": [1, 2, 3], "dir": [3, -1, 2], "dist": 5, "points": 4}, {"points": [1]}),
    (
        "circle",
        POSE
        | {"type": "poly", "orient": "xy", "reverse": 0, "rad": [1, 2], "divs": 5, "arc": "closed", "angle": [10, 500]},
        {"orient": ["yz", "zx"], "reverse": [1], "arc": ["openarc", "closedarc", "slicedarc"]},
    ),
    (
        "sphere",
        ROUND | {"type": "polymesh", "rad": [1, 2, 3], "upole": 0, "triangularpoles": 1},
        SURFACES | {"orient": "xz", "upole": [1], "triangularpoles": [0]},
    ),
    (
        "sphere",
        POSE | {"type": "poly", "rad": [1, 2, 3], "orient": "y", "freq": 7},
        {"orient": "xz", "freq": [1, 2, 3, 40]},
    ),
    (
        "tube",
        POSE
        | {"type": "poly", "orient": "y", "rad": [1, 2], "radscale": 2, "height": 3, "cap": 1, "rows": 3, "cols": 5},
        SURFACES | {"orient": "xz", "cap": [0], "rad": [[0, 1]], "vertexnormals": [1]},
    ),
    ("torus", ROUND | {"rad": [2, 0.5]}, {"orient": "xz", "surftype": ["rows", "triangles", "alttriangles"]}),
    (
        "box",
        POSE | {"type": "polymesh", "size": [1, 2, 3], "scale": 2, "consolidatepts": 1, "divrate": [2, 3, 5]},
        SURFACES | {"consolidatepts": [0], "type": ["poly", "points"], "vertexnormals": [1]},
    ),
    ("box", POSE | {"type": "poly", "size": [1, 2, 3], "consolidatepts": 0, "divs": [1, 2, 3]}, {"dodivs": [1]}),
]


@pytest.mark.parametrize(("type", "base", "variations"), SHAPES, ids=[each[0] for each in SHAPES])
def test_shapes_agree_with_the_reference(type, base, variations):
    for change in [{}, *({name: value} for name, values in variations.items() for value in values)]:
        ours, theirs = chain((type, base | change)), getattr(shapes, type)(base | change)
        assert (faces(ours), ours.topology.closed.tolist()) == (faces(theirs), theirs.topology.closed.tolist()), change
        for owner in (Owner.POINT, Owner.VERTEX):
            assert ours.attributes[owner].keys() == theirs.attributes[owner].keys()
            for name, values in theirs.attributes[owner].items():
                np.testing.assert_allclose(ours.attributes[owner][name], values, atol=5e-6, err_msg=str(change))


def test_right_angles_and_even_steps_are_exact():
    grid = chain(("grid", {"size": [10, 6], "rows": 7, "cols": 11, "r": [90, 0, 3600]}))
    assert grid.positions.tolist() == [[x, -z, 0] for z in range(-3, 4) for x in range(-5, 6)]


def test_a_box_goes_round_its_input():
    around = chain(samples.plain([[1, 2, 3], [2, 5, 4], [0, 3, 3]]), ("box", {"size": 9, "t": 9}))
    assert (around.positions.min(axis=0).tolist(), around.positions.max(axis=0).tolist()) == ([0, 2, 3], [2, 5, 4])


@pytest.mark.parametrize("shape", ["sphere", "circle", "tube"])
def test_a_primitive_shape_is_one_primitive_that_has_a_surface(shape):
    points = chain((shape, {}), ("xform", {"scale": 2}), ("scatter", {"npts": 500})).positions
    radii = np.linalg.norm(points[:, ::2] if shape == "tube" else points, axis=1)
    assert len(radii) == 500 and radii.max() <= 2.0001 and (shape == "circle" or radii.min() > 1.9995)
    assert chain((shape, {"t": [1, 2, 3]})).positions.tolist() == [[1, 2, 3]]
    with pytest.raises(Error, match=f"node 'n1': it does not work on primitive {shape}s; convert them"):
        chain((shape, {}), ("polywire", {}))


def test_version_1_keeps_its_defaults():
    def source(*steps):
        nodes = {
            f"n{n}": {"type": type, "parms": parms, "inputs": [f"n{n - 1}"] * bool(n)}
            for n, (type, parms) in enumerate(steps)
        }
        geometry = {"made": {"source": {"nodes": nodes, "output": list(nodes)[-1]}}}
        return vopgen.Simulation({"version": 1, "geometry": geometry, "networks": {}, "steps": []}, "cpu").geometry[
            "made"
        ]

    assert [source((shape, {})).count() for shape in ("sphere", "tube", "circle")] == [11 * 24 + 2, 24, 12]
    assert source(("circle", {"type": "poly", "reverse": 0, "divs": 4}))["P"][1].tolist() == [0, 1, 0]
    assert source(("sphere", {"type": "prim"}), ("normal", {}), ("scatter", {"npts": 9})).count() == 9
    assert source(("sphere", {"type": "prim"})).count() == 1


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([("grid", {"type": "bezier"})], "node 'n0': parm type: 'bezier' is not supported"),
        ([("torus", {"type": "nurbs"})], "parm type: 'nurbs' is not supported"),
        ([("grid", {"row": 3})], "unknown parm 'row'; did you mean 'rows'"),
        ([("grid", {"rows": "many"})], "parm rows: 'many' is used as a number"),
        ([("grid", {"rows": 1e6, "cols": 1e6})], "1,000,000,000,000 points, which is over the limit"),
        ([("volume", {"samplediv": 1e5})], "1,000,000,000,000,000 voxels, or 4e.06 GB for each float, which is over"),
        ([("volume", {"size": 0})], "makes no volume"),
        ([("grid", {}), ("grid", {})], "takes no inputs"),
        ([("xform", {})], "needs an input"),
        ([("add", {"pt0": [1, 2, 3]})], "pt0 lies beyond the count in 'points'"),
        ([("gird", {})], "did you mean 'grid'"),
    ],
)
def test_mistakes_are_named(steps, message):
    with pytest.raises(Error, match=message):
        chain(*steps)
