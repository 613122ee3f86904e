"""Fuse, Copy to Points and PolyExtrude."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from tests.sops import samples
from tests.sops.chains import chain, enclosed_volume, faces, is_watertight
from vopgen import Error
from vopgen.types import Owner

FUSE, COPY, EXTRUDE = "fuse::2.0", "copytopoints::2.0", "polyextrude::2.0"
SQUARE = ("grid", {"rows": 2, "cols": 2, "size": 2})


@pytest.mark.parametrize("distance", [0, 0.05, 0.3, 5])
def test_fuse_takes_points_in_order_of_number(distance):
    random = np.random.default_rng(3)
    points = np.float32(np.vstack([random.random((60, 3))] * 2) + random.choice([0, 0.01], (120, 3)) - 0.5)
    targets = np.full(120, -1)
    for number, near in enumerate(cKDTree(points).query_ball_point(points, distance)):
        if targets[number] < 0:
            targets[[each for each in near if targets[each] < 0]] = number
    fused = chain(samples.plain(points), (FUSE, {"tol3d": distance}))
    np.testing.assert_allclose(
        fused.positions, [points[targets == each].mean(axis=0) for each in np.unique(targets)], atol=1e-6
    )


@pytest.mark.parametrize("type", [FUSE, "fuse"])
def test_fuse_closes_a_box_and_drops_what_collapses(type):
    apart = chain(("box", {}), ("fuse", {"switcher": "unique"}))
    assert len(apart.positions) == 24 and sorted(apart.topology.points) == list(range(24))
    assert is_watertight(closed := chain(apart, (type, {}))) and enclosed_volume(closed) == pytest.approx(1)
    thin = samples.plain([[0, 0, 0], [0, 0, 1e-4], [1, 0, 0], [1, 1, 0], [5, 5, 5]], [[0, 1, 2, 3], [0, 1, 4]])
    assert faces(fused := chain(thin, (type, {}))) == [[0, 1, 2]] and len(fused.positions) == 3


def test_fuse_by_group_attribute_and_grid():
    cloud = samples.usual()["cloud"]
    parms = {
        "usetol3d": 0,
        "usematchattrib": 1,
        "querygroup": "0-5",
        "numpointattribs": 1,
        "pointattribnames1": "mark_point",
    }
    assert chain(cloud, (FUSE, parms | {"attribsnapmethod1": "sum"})).points["mark_point"].tolist() == [5, 7, 9, 7]
    snapped = chain(cloud, (FUSE, {"snaptype": "gridsnap", "gridspacing": 0.5, "consolidatesnappedpoints": 0}))
    assert snapped.positions.tolist() == (np.round(cloud.positions * 2) / 2).tolist()


def test_copies_come_one_after_another_with_their_points_attributes():
    source, target = samples.usual()["curves"], samples.usual()["cloud"]
    target.points["pivot"], target.points["rot"] = target.points["rest"], np.float32(Rotation.random(7, 2).as_quat())
    made = chain(source, (COPY, {"targetgroup": "1-6"}, target))
    at = {name: values[1:] for name, values in target.points.items() if isinstance(values, np.ndarray)}
    turns = Rotation.from_quat(at["rot"]) * Rotation.from_quat(at["orient"])

    def placed(vectors, pivots):
        return np.stack(
            [turn.apply(vectors - pivot) * size for turn, pivot, size in zip(turns, pivots, at["pscale"], strict=True)]
        )

    np.testing.assert_allclose(
        made.positions.reshape(6, -1, 3), placed(source.positions, at["pivot"]) + at["P"][:, None], atol=1e-5
    )
    np.testing.assert_allclose(
        made.points["v"].reshape(6, -1, 3), placed(source.points["v"], [0] * 6) + at["v"][:, None], atol=1e-5
    )
    assert faces(made) == [[point + 12 * copy for point in face] for copy in range(6) for face in faces(source)]
    assert made.points["text_point"].tolist() == np.repeat(at["text_point"], 12).tolist()
    assert "orient" not in made.points and "Alpha" in made.points


@pytest.mark.parametrize("type", [COPY, "copytopoints"])
def test_copies_on_a_surface_follow_its_normals(type):
    spikes = chain(("line", {"dir": [0, 0, 1]}), (type, {}, ("grid", {"rows": 2, "cols": 2})))
    np.testing.assert_allclose(spikes.positions[1::2] - spikes.positions[::2], [[0, 1, 0]] * 4, atol=1e-6)


def test_each_point_may_pick_a_piece():
    source = samples.plain(np.eye(5, 3), [[0, 1, 2], [3, 4]])
    source.attributes[Owner.PRIMITIVE]["variant"] = np.int32([7, 2])
    target = samples.plain([[n, 0, 0] for n in (10, 20, 30, 40)])
    target.points["variant"] = np.int32([2, 9, 7, 2])
    made = chain(source, (COPY, {"useidattrib": 1}, target))
    assert (faces(made), made.positions[:, 0].tolist()) == ([[0, 1], [2, 3, 4], [5, 6]], [10, 10, 31, 30, 30, 40, 40])


@pytest.mark.parametrize(
    ("shape", "parms", "volume"),
    [
        (SQUARE, {"outputback": 1, "divs": 3}, 4),
        (("grid", {"size": 2, "surftype": "alttriangles"}), {"outputback": 1, "inset": 0.05}, (4 + 1.9**2 + 3.8) / 3),
        (("box", {}), {"group": "5"}, 2),
        (("box", {}), {}, 27),
        (("box", {"type": "polymesh", "surftype": "triangles"}), {}, 27),
        (("box", {}), {"extrusionmode": "pointnormal", "dist": 3**0.5}, 27),
        (("box", {}), {"splittype": "elements"}, 7),
        (("box", {}), {"group": "1 5"}, 4),
        (("grid", {"rows": 3, "cols": 3, "size": 2}), {"group": "0 3", "outputback": 1}, None),
        (SQUARE, {"outputback": 1, "xformfront": 1, "scale": [0.5, 0.5, 1], "translate": [0, 0, 2]}, 7),
        (SQUARE, {"outputback": 1, "xformfront": 1, "xformspace": "global", "translate": [5, 1, 0]}, 8),
    ],
)
def test_extrusions_are_closed_and_face_outwards(shape, parms, volume):
    solid = chain(shape, (EXTRUDE, {"dist": 1} | parms))
    assert set(solid.topology.points) == set(range(len(solid.positions)))
    if volume is None:  # two faces that only share a corner are two fronts
        assert len(solid.positions) == 9 + 8
    else:
        assert is_watertight(solid) and enclosed_volume(solid) == pytest.approx(volume, rel=1e-4)


def test_an_extrusion_sorts_its_faces_into_groups():
    groups = {"outputfrontgrp": 1, "outputsidegrp": 1, "outputbackgrp": 1, "dist": 1, "group": "2"}
    held = chain(("box", {}), ("groupcreate", {"basegroup": "2"}), (EXTRUDE, groups)).attributes[Owner.PRIMITIVE]
    members = {name[6:]: np.flatnonzero(flags).tolist() for name, flags in held.items()}
    assert members == {"group1": [5], "extrudeFront": [5], "extrudeSide": [6, 7, 8, 9], "extrudeBack": []}


def test_insetting_stops_short_of_collapse():
    two = chain(SQUARE, ("merge", {}, ("grid", {"rows": 2, "cols": 2, "size": 6, "t": 10})))

    def widths(**parms):
        fronts = chain(two, (EXTRUDE, {"inset": 2, "outputside": 0} | parms))
        return [np.diff(fronts.positions[face[:2], 0])[0] for face in faces(fronts)]

    assert widths() == pytest.approx([1e-4, 4.0001], abs=3e-6)
    assert widths(commonlimit=0) == pytest.approx([1e-4, 2], abs=3e-6)
    assert widths(limitinset=0) == pytest.approx([-2, 2])


def test_twist_scale_and_texture():
    given = chain(SQUARE, ("attribwrangle", {"class": "primitive", "snippet": "@zscale = 3;"}))
    given.attributes[Owner.VERTEX]["uv"] = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    twisted = chain(given, (EXTRUDE, {"dist": 1, "twist": 90, "uselocalzscaleattrib": 1}))
    expected = Rotation.from_euler("y", 90, degrees=True).apply(given.positions) + np.array([0, 3, 0])
    np.testing.assert_allclose(twisted.positions[4:], expected, atol=1e-6)
    sides = chain(given, (EXTRUDE, {"dist": 3})).attributes[Owner.VERTEX]["uv"][4:, :2]
    np.testing.assert_allclose(sides, [[0, 0], [1, 0], [1, 1.5], [0, 1.5]] * 4, atol=1e-6)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([("line", {}), (EXTRUDE, {"dist": 1})], "extruding open curves is not supported"),
        ([SQUARE, (EXTRUDE, {"xformfront": 1, "translate": [1, 0, 0]})], "parm translate: in local space"),
        ([SQUARE, (COPY, {"sourcegroup": "0", "sourcegrouptype": "edges"}, SQUARE)], "parm sourcegrouptype"),
    ],
)
def test_what_they_lack_is_named(steps, message):
    with pytest.raises(Error, match=message):
        chain(*steps)


def test_remesh_keeps_each_triangle_on_one_side_of_a_hard_seam(interpreted):
    """The seam waves, so new edges cut its bends. Its two sides lie 10 apart in uv."""
    waves = ("attribwrangle", {"snippet": "@P.z += sin(@P.x * 3) * 0.15; @P.y = sin(@P.x + @P.z * 2) * 0.5;"})
    islands = ("attribwrangle", {"snippet": "v@uv = set(@P.x, 10 * (@primnum >= @numprim / 2), 0);", "class": "vertex"})
    sheet = ("grid", {"rows": 5, "cols": 60, "size": [6, 4]})
    made = chain(sheet, waves, islands, ("remesh::2.0", {"targetsize": 0.5, "hardenuvseams": 1}))
    sides = made.attributes[Owner.VERTEX]["uv"][:, 1].reshape(-1, 3)
    assert np.ptp(sides, axis=1).max() < 1e-4 and np.ptp(sides) == pytest.approx(10)
