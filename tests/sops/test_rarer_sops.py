"""Graph Color, Edge Collapse, Attribute String Edit, Extrude Volume, Super Quad and Fit, and some rarer settings."""

import itertools
import json
import math

import numpy as np
import pytest
from scipy.interpolate import BSpline

import vopgen
from tests.cook.graphs import cooked, sop
from tests.sops import samples
from tests.sops.chains import chain, enclosed_volume, faces, is_watertight
from vopgen import formats
from vopgen.geometry.primitives import PrimType
from vopgen.types import Owner

pytestmark = pytest.mark.usefixtures("interpreted")
GRID = ("grid", {"rows": 4, "cols": 4, "size": [3, 3]})


@pytest.mark.parametrize(("type", "shared"), [("primitive", 1), ("polygon", 2)])
def test_primitives_that_touch_have_different_colours(type, shared):
    made = chain(GRID, ("graphcolor", {"type": type}))
    colours = made.attributes[Owner.PRIMITIVE]["color"]
    pairs = itertools.combinations(zip(colours, map(set, faces(made)), strict=True), 2)
    assert not any(a == b and len(one & other) >= shared for (a, one), (b, other) in pairs)
    assert colours.tolist() == sorted(colours) and colours.max() <= 8 // shared


def test_points_are_sorted_into_worksets_however_long_their_primitive():
    made = chain(GRID, ("merge", {}, ("line", {"points": 100})), ("graphcolor", {"type": "point", "createworksets": 1}))
    colours, detail = made.points["color"], made.attributes[Owner.DETAIL]
    assert all(len(set(colours[face])) == len(face) for face in faces(made))
    assert list(detail["workset_lengths"][0]) == np.bincount(colours).tolist()
    assert list(detail["workset_begins"][0]) == np.searchsorted(colours, np.unique(colours)).tolist()


def test_collapsing_a_face_leaves_its_centre():
    made = chain(GRID, ("edgecollapse", {"group": "4"}))
    assert len(made.positions) == 13 and sorted(map(len, faces(made))) == [3] * 4 + [4] * 4
    assert made.positions[5].tolist() == [0, 0, 0]
    assert chain(GRID, ("edgecollapse", {"group": "p0-1"})).positions[0].tolist() == [-1, 0, -1.5]


@pytest.mark.parametrize(
    ("parms", "expected"),
    [
        ({"from0": "str1 str2", "to0": "tx ty"}, ["tx", "ty", "left_hand"]),
        ({"from0": "*hand*", "to0": "*foot*"}, ["str1", "str2", "left_foot"]),
        ({"from0": "*_*", "to0": "*(1)_*(0)"}, ["str1", "str2", "hand_left"]),
        ({"from0": "str?", "to0": "t?"}, ["t1", "t2", "left_hand"]),
        ({"from0": "[st]", "to0": "x", "regex0": 1}, ["xtr1", "xtr2", "lefx_hand"]),
        ({"from0": "[st]", "to0": "x", "regex0": 1, "global0": 1}, ["xxr1", "xxr2", "lefx_hand"]),
    ],
)
def test_strings_are_edited_as_in_the_documentation(parms, expected):
    named = samples.plain(np.eye(3))
    named.points["name"] = np.array(["str1", "str2", "left_hand"], object)
    assert chain(named, ("attribstringedit", {"pointattribs": 1, **parms})).points["name"].tolist() == expected


@pytest.mark.parametrize(("depth", "flat", "volume"), [(-1, 1, 22.5), (2, 1, 31.5), (-1, 0, 9)])
def test_an_extruded_volume_is_closed_and_faces_outwards(depth, flat, volume):
    slope = ("attribwrangle", {"snippet": "@P.y = @P.x;"})
    made = chain(GRID, slope, ("extrudevolume", {"depth": depth, "flat": flat}))
    assert is_watertight(made) and enclosed_volume(made) == pytest.approx(volume)


def test_a_superquad_obeys_its_equation():
    made = chain(("superquad", {"orient": "z", "expxy": 0.5, "expz": 2, "rad": [1, 2, 3]}))
    x, y, z = np.abs(made.positions / [1, 2, 3]).T
    np.testing.assert_allclose((x**4 + y**4) ** 0.25 + z, 1, atol=1e-5)
    assert is_watertight(made) and enclosed_volume(made) > 0


def test_a_fitted_curve_passes_through_the_points():
    data = np.random.default_rng(0).normal(size=(7, 3))
    made = chain(samples.plain(data, [range(7)], closed=False), ("fit", {}))
    knots = json.loads(made.attributes[Owner.PRIMITIVE]["intrinsic:ubasis"][0])["knots"]
    lengths = np.cumsum([0, *np.linalg.norm(np.diff(data, axis=0), axis=1)])
    np.testing.assert_allclose(BSpline(knots, made.positions, 3)(lengths / lengths[-1]), data, atol=1e-5)


@pytest.mark.parametrize("order", [3, 4])
def test_a_closed_one_does_too(order):
    data = np.random.default_rng(0).normal(size=(6, 3))
    fine = chain(samples.plain(data, [range(6)]), ("fit", {"orderu": order}), ("convert", {"lodu": 20}))
    assert np.linalg.norm(fine.positions[:, None] - data, axis=2).min(axis=0).max() < 0.02


def test_the_seams_of_an_extrusion_are_its_rims():
    seams = {"outputfrontseamgrp": 1, "outputbackseamgrp": 1, "frontseamgrp": "high", "backseamgrp": "low"}
    made = chain(GRID, ("polyextrude::2.0", {"group": "3-4", "dist": 2, "divs": 3, **seams}))
    for name, height in (("high", 2), ("low", 0)):
        edges = samples.edges(made, name)
        assert len(edges) == 6 and (made.positions[[*frozenset().union(*edges)], 1] == height).all()


def test_a_border_is_extruded_along_its_surface_and_an_inner_edge_off_it():
    rim = ("groupcreate", {"groupname": "rim", "grouptype": "edge", "groupbase": 0, "groupedges": 1, "unshared": 1})
    made = chain(GRID, rim, ("polyextrude::2.0", {"group": "rim", "dist": 1, "divs": 2, "outputfrontgrp": 1}))
    assert len(faces(made)) == 9 + 24 and np.abs(made.positions).max(axis=0).tolist() == [2.5, 0, 2.5]
    assert samples.edges(made, "extrudeFront") == samples.edges(chain(made, rim), "rim")
    assert enclosed_volume(chain(made, ("extrudevolume", {}))) == pytest.approx(25)
    fin = chain(GRID, ("polyextrude::2.0", {"group": "p5-6", "dist": 2}))
    assert fin.positions[16:].tolist() == [[-0.5, 2, -0.5], [0.5, 2, -0.5]]


def test_an_attribute_scales_each_inset():
    scales = ("attribwrangle", {"class": "primitive", "snippet": "f@insetscale = 0.25;"})
    made = chain(GRID, scales, ("polyextrude::2.0", {"group": "4", "inset": 0.5, "uselocalinsetscaleattrib": 1}))
    assert set(np.abs(made.positions[16:, ::2]).ravel()) == {0.375}


def test_transforms_add_up_in_an_attribute():
    made = chain(GRID, ("xform", {"t": [1, 0, 0], "addattrib": 1}), ("xform", {"scale": 3, "addattrib": 1}))
    assert made.attributes[Owner.DETAIL]["xform"][0].tolist() == [
        [3, 0, 0, 0],
        [0, 3, 0, 0],
        [0, 0, 3, 0],
        [3, 0, 0, 1],
    ]


def test_name_renames():
    made = chain(GRID, ("name", {"name1": "old_roof", "numrenames": 1, "from1": "old*", "to1": "new*"}))
    assert set(made.attributes[Owner.PRIMITIVE]["name"]) == {"new_roof"}


def test_a_common_limit_holds_a_whole_bevel_to_its_shortest_edge():
    boxes = ("box", {"size": [4, 4, 4]}), ("merge", {}, ("box", {"t": [9, 0, 0]}))
    made = chain(*boxes, ("polybevel::2.0", {"offset": 1, "commonlimit": 1}))
    assert set(np.abs(made.positions[made.positions[:, 0] < 5]).round(5).ravel()) == {1.5, 2}


def test_a_second_derivative_of_a_spline():
    hull = samples.plain([[0, 0, 0], [1, 0, 0], [2, 1, 0], [3, 3, 1]], [range(4)], closed=False)
    hull.attributes[Owner.PRIMITIVE] |= {
        "intrinsic:type": np.int32([PrimType.BEZIER_CURVE]),
        "intrinsic:uorder": np.int32([4]),
    }
    made = chain(hull, ("attribwrangle", {"snippet": "v@bend = primduv(0, 0, set(@ptnum / 3.0, 0), 2, 0);"}))
    np.testing.assert_allclose(made.points["bend"], [[0, 6, 2 * at] for at in range(4)], atol=0.1)


def test_known_names_need_no_type_on_another_input():
    made = chain(GRID, ("attribwrangle", {"snippet": "@vel = @opinput1_P;"}, ("line", {"dir": [0, 0, 1]})))
    assert made.points["vel"][1].tolist() == [0, 0, 1]


def test_a_file_is_loaded_as_points_or_packed(tmp_path):
    formats.write(path := tmp_path / "grid.bgeo", grid := chain(GRID))
    points = chain(("file", {"file": str(path), "loadtype": "points"}))
    packed = ("file", {"file": str(path), "loadtype": "delayed"})
    assert (len(points.positions), faces(points), chain(packed).positions.tolist()) == (16, [], [[0, 0, 0]])
    assert chain(packed, ("unpack", {})).positions.tolist() == grid.positions.tolist()


def test_object_merge_keeps_the_path():
    made = cooked({"a": sop("box"), "b": sop("object_merge", objpath1="../a", createprimstring=1)}).data()
    assert made.attributes[Owner.PRIMITIVE]["objname"].tolist() == ["a"] * 6


def test_a_particle_system_keeps_its_points_and_says_that_it_is_left_out():
    with pytest.warns(vopgen.CodeWarning, match="particle system"):
        assert len(chain(samples.plain(np.eye(3)), ("add", {"addparticlesystem": 1, "remove": 1})).positions) == 3


@pytest.mark.slow
def test_remesh_to_grid_dilates_and_transfers():
    ball = ("sphere", {"type": "poly", "freq": 6}), ("attribwrangle", {"snippet": "f@height = @P.y;"})
    made = chain(*ball, ("remeshgrid", {"divisionsize": 0.2, "dilateerode": 0.5, "transferattributes": 1}))
    assert enclosed_volume(made) == pytest.approx(4 / 3 * math.pi * 1.5**3, 0.05)
    np.testing.assert_allclose(made.points["height"], made.positions[:, 1] / 1.5, atol=0.06)
