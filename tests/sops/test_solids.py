"""SOPs that make one surface into another: Boolean, Voronoi Fracture, Remesh, PolyBevel and their kin."""

import numpy as np
import pytest
import shapely
import trimesh
from scipy.spatial import ConvexHull, cKDTree

from tests.cook.graphs import cooked, sop
from tests.measured.quantities import measure
from tests.sops import samples
from tests.sops.chains import chain, enclosed_volume, faces, is_watertight
from vopgen import Error
from vopgen.types import Owner

BOOLEAN, FRACTURE, REMESH, REDUCE = "boolean::2.0", "voronoifracture::2.0", "remesh::2.0", "polyreduce::2.0"
BOX, MOVED = ("box", {}), ("box", {"t": 0.5})
SHEET = ("grid", {"rows": 2, "cols": 2, "size": 4, "t": [0, 0.2, 0]})
SEEDS = np.random.default_rng(0).uniform(-0.5, 0.5, (20, 3))


@pytest.mark.parametrize(
    ("parms", "volume", "polygons"),
    [
        ({"booleanop": "union"}, 15 / 8, 12),
        ({"booleanop": "intersect"}, 1 / 8, 6),
        ({"booleanop": "subtract", "subtractchoices": "bminusa"}, 7 / 8, 9),
        ({"booleanop": "shatter"}, 1, 15),
        ({"booleanop": "shatter", "shatterchoices": "both"}, 15 / 8, 24),
    ],
)
def test_two_boxes(parms, volume, polygons):
    made = chain(BOX, (BOOLEAN, parms, MOVED))
    assert is_watertight(made) and enclosed_volume(made) == pytest.approx(volume) and len(faces(made)) == polygons


def test_a_boolean_carries_values_and_fills_groups():
    boxes = [chain(each, ("normal", {})) for each in (BOX, MOVED)]
    for box in boxes:
        box.points["was"] = box.positions
    parms = {"booleanop": "subtract", "usebinsidea": 1, "useabseamedges": 1}
    made = chain(boxes[0], (BOOLEAN, parms, boxes[1]))
    np.testing.assert_allclose(made.points["was"], made.positions, atol=1e-6)
    np.testing.assert_allclose(*(each.attributes[Owner.VERTEX]["N"] for each in (made, chain(made, ("normal", {})))))
    assert made.attributes[Owner.PRIMITIVE]["group_binsidea"].sum() == 3 and len(samples.edges(made, "abseams")) == 6


def test_a_surface_shatters_a_solid_and_a_solid_trims_a_surface():
    halves = chain(BOX, (BOOLEAN, {"booleanop": "shatter", "bsurface": "surface"}, SHEET))
    assert is_watertight(halves) and len(halves.positions) == 16 and measure(halves, "area") == pytest.approx(8)
    for operation, area, points in (("intersect", 1, 4), ("subtract", 15, 8), ("shatter", 16, 8)):
        left = chain(SHEET, (BOOLEAN, {"booleanop": operation, "asurface": "surface"}, BOX))
        assert (measure(left, "area"), len(left.positions)) == (pytest.approx(area), points)


def test_a_union_of_one_input_joins_its_pieces_even_if_their_polygons_are_apart():
    made = chain(BOX, ("merge", {}, MOVED), ("facet", {"unique": 1}), (BOOLEAN, {"booleanop": "union"}))
    assert is_watertight(made) and enclosed_volume(made) == pytest.approx(15 / 8)


@pytest.mark.parametrize("shape", [BOX, ("sphere", {"type": "poly", "freq": 6, "rad": 0.6})], ids=["box", "sphere"])
def test_each_piece_lies_in_its_cell_and_all_fill_the_solid(shape):
    made = chain(shape, (FRACTURE, {"outputcellptattrib": 1, "outputclippieceattrib": 1}, samples.plain(SEEDS)))
    held = made.attributes[Owner.PRIMITIVE]
    assert is_watertight(made) and enclosed_volume(made) == pytest.approx(enclosed_volume(chain(shape)), rel=1e-5)
    for face, cell, behind, inside in zip(
        faces(made), held["cellpt"], held["clippiece"], held["group_inside"], strict=True
    ):
        away = np.linalg.norm(made.positions[face, None] - SEEDS, axis=2)
        assert np.allclose(away[:, [cell, behind if inside else cell]].T, away.min(axis=1), atol=1e-5)
    assert held["name"].tolist() == [f"piece{cell}" for cell in held["cellpt"]]


def test_a_cell_may_lie_wholly_inside_the_solid():
    lattice = np.indices((3, 3, 3)).reshape(3, -1).T * 0.3 - 0.3 + np.random.default_rng(1).uniform(0, 0.02, (27, 3))
    made = chain(BOX, (FRACTURE, {"outputcellptattrib": 1}, samples.plain(lattice)))
    held = made.attributes[Owner.PRIMITIVE]
    assert is_watertight(made) and enclosed_volume(made) == pytest.approx(1, rel=1e-5)
    assert set(held["cellpt"]) == set(range(27)) and held["group_inside"][held["cellpt"] == 13].all()


def test_constraints_join_the_pieces_that_touch():
    seeds = samples.plain([[-0.25, 0, 0], [0, 0, 0], [0.25, 0, 0]])
    seeds.points["mass"] = np.float32([5, 6, 7])
    nodes = {"box": sop("box"), "seeds": {"type": "input"}}
    nodes["cut"] = sop(FRACTURE, "box", "seeds", copycellattribs=1, constraintptattributes="mass")
    links = cooked(nodes | {"links": sop("null", "cut.1")}, inputs={"seeds": seeds}).data()
    assert links.points["name"][faces(links)].tolist() == [["piece0", "piece1"], ["piece1", "piece2"]]
    assert links.points["mass"].tolist() == [5, 6, 7]
    assert links.positions[:, 0] == pytest.approx([-5 / 16, 0, 5 / 16])


def test_a_sheet_breaks_into_one_polygon_for_each_point():
    made = chain(SHEET, (FRACTURE, {}, samples.plain(SEEDS * [1, 0, 1])))
    assert len(faces(made)) == 20 and measure(made, "area") == pytest.approx(16)


def test_remesh_gives_even_triangles_and_keeps_the_border():
    sheet = chain(SHEET)
    sheet.attributes[Owner.VERTEX]["uv"] = sheet.positions[sheet.topology.points]
    made = chain(sheet, (REMESH, {"targetsize": 0.3}))
    mesh = trimesh.Trimesh(made.positions, faces(made), process=False)
    assert mesh.area == pytest.approx(16) and mesh.edges_unique_length.mean() == pytest.approx(0.3, rel=0.15)
    assert np.degrees(mesh.face_angles.min()) > 25 and mesh.euler_number == 1
    np.testing.assert_allclose(made.attributes[Owner.VERTEX]["uv"], made.positions[made.topology.points], atol=1e-5)


@pytest.mark.parametrize("parms", [{"hard_edges": "*"}, {"group": "0"}])
def test_remesh_keeps_hard_edges_and_stays_joined_to_the_rest(parms):
    made = chain(BOX, (REMESH, parms))
    assert is_watertight(made) and enclosed_volume(made) == pytest.approx(1) and len(faces(made)) > 40


def test_remesh_refuses_a_size_that_would_never_end():
    with pytest.raises(Error, match="over the limit"):
        chain(BOX, (REMESH, {"targetsize": 1e-6}))


def test_polyreduce_takes_flat_parts_first():
    fine = chain(("box", {"type": "polymesh", "divrate": 7}))
    made = chain(fine, (REDUCE, {"target": "poly_count", "finalcount": 60}))
    assert is_watertight(made) and len(faces(made)) == 60 and enclosed_volume(made) == pytest.approx(1)
    assert cKDTree(fine.positions).query(made.positions)[0].max() == 0


@pytest.mark.parametrize(
    ("parms", "volume"),
    [
        ({"group": "p0-1"}, 1 - 0.02),
        ({"group": "p0-1", "divisions": 3}, 1 - 0.04 + 0.02 * 3 * np.sin(np.pi / 6)),
        ({"group": "0", "ignoresharededges": 1}, 1 - 0.2 + 0.2 * (1 + 0.6 + 0.36) / 3),
        ({"group": "0", "grouptype": "points"}, 1 - 0.008 / 6),
        (
            {"divisions": 8},
            pytest.approx(0.216 + 6 * 0.36 * 0.2 + 3 * np.pi * 0.04 * 0.6 + np.pi * 0.032 / 3, abs=4e-3),
        ),
        ({"divisions": 3, "filletshape": "chamfer"}, 1 - 12 * 0.02 * 0.6 - 8 * 0.008 * 5 / 6),
    ],
)
def test_a_bevel_takes_the_right_volume_from_a_cube(parms, volume):
    made = chain(BOX, ("polybevel::3.0", {"offset": 0.2} | parms))
    assert is_watertight(made) and enclosed_volume(made) == (
        pytest.approx(volume) if isinstance(volume, float) else volume
    )


_LATTICE = np.random.default_rng(1).permutation(np.indices((5, 5, 5)).reshape(3, -1).T)
_CLOUD = np.random.default_rng(2).normal(size=(3000, 3))
_RIM = np.array([(np.cos(turn), np.sin(turn), z) for turn in np.arange(200) * np.pi / 100 for z in (0, 1)])


@pytest.mark.parametrize(
    ("places", "polygons"),
    [
        (_CLOUD, None),
        (_CLOUD / np.linalg.norm(_CLOUD, axis=1, keepdims=True), None),
        (_CLOUD * [0.1, 1, 10] + 20, None),
        (np.tile(_LATTICE, (2, 1)), 6),
        (_LATTICE[np.abs(_LATTICE - 2).sum(axis=1) < 3], 8),
        (_RIM, 202),
    ],
)
def test_a_hull_has_the_corners_and_volume_that_qhull_finds(places, polygons):
    places = places.astype(np.float32)
    made, wanted = chain(samples.plain(places), ("shrinkwrap::2.0", {})), ConvexHull(places)
    assert is_watertight(made) and polygons in (None, len(faces(made)))
    assert set(map(tuple, made.positions)) == set(map(tuple, places[wanted.vertices]))
    assert enclosed_volume(made) == pytest.approx(wanted.volume, rel=1e-3)


def test_a_boolean_leaves_uncut_polygons_as_they_were_or_turns_them_over():
    ball = {
        "in": sop("sphere", type_="polymesh"),
        "uv": sop("attribwrangle", "in", class_="vertex", snippet="v@at=@P;"),
    }
    box = {"box": sop("box", size=3, t=[2, 0, 0])}
    for inputs, turned in ((("uv", "box"), 0), (("box", "uv"), 1)):
        parms = {"booleanop": "subtract", "usereversedpolys": 1}
        made = cooked(ball | box | {"out": sop(BOOLEAN, *inputs, **parms)})
        places, firsts = made["P"][made["topology/points"]], made["topology/offsets"][:-1]
        on_ball = np.abs(np.linalg.norm(places, axis=1) - 1) < 1e-5
        uncut = np.logical_and.reduceat(on_ball & (np.abs(places[:, 0] - 0.5) > 1e-3), firsts)
        own, (a, b, c) = np.repeat(uncut, np.diff(made["topology/offsets"])), places[firsts[uncut] + [[0], [1], [2]]]
        assert uncut.sum() > 20 and (made["vertex/at"][own] == places[own]).all()
        assert ((np.cross(c - a, b - a) * a).sum(axis=1) < 0).tolist() == [turned] * uncut.sum()
        assert (made["primitive/group_reversed"][uncut] == turned).all()


def test_shrinkwrap_moves_whole_faces_inwards():
    made = chain(("box", {"type": "polymesh"}), ("shrinkwrap::2.0", {"shrinkamount": 0.1}))
    assert is_watertight(made) and len(faces(made)) == 6 and enclosed_volume(made) == pytest.approx(0.8**3)


def test_no_point_lies_in_the_circle_round_a_delaunay_triangle():
    made = chain(samples.plain(SEEDS * [1, 1, 0]), ("triangulate2d::3.0", {}))
    flat = made.positions[:, :2].astype(float)
    for a, *others in flat[faces(made)]:
        centre = np.linalg.solve(2 * (others - a), np.square(others).sum(axis=1) - a @ a)
        assert np.linalg.norm(flat - centre, axis=1).min() == pytest.approx(np.linalg.norm(a - centre))
    assert measure(made, "area") == pytest.approx(ConvexHull(flat).volume)


def test_unwrapped_faces_keep_their_proportions_and_do_not_overlap():
    made = chain(("box", {"size": [1, 2, 3]}), ("uvunwrap", {"spacing": 2}))
    uv = made.attributes[Owner.VERTEX]["uv"][:, :2]
    islands = shapely.polygons(uv.reshape(6, 4, 2))
    areas = np.sort(shapely.area(islands))
    assert 0 < uv.min() < uv.max() < 1 and areas / areas[0] == pytest.approx([1, 1, 1.5, 1.5, 3, 3], rel=1e-5)
    assert len(shapely.union_all(islands).geoms) == 6


def test_the_old_fracture_makes_a_group_for_each_piece():
    made = chain(BOX, ("voronoifracture", {"newg": 1}, samples.plain([[-1, 0, 0], [1, 0, 0]])))
    held = made.attributes[Owner.PRIMITIVE]
    assert held["group_piece0"].tolist() == [1] * 6 + [0] * 6 and held["group_inside"].sum() == 2


@pytest.mark.parametrize(("parms", "volume"), [({"lt": [0, 0, 2]}, 3), ({"lt": [0, 0, 3], "inset": 0.25}, 2.75)])
def test_the_old_polyextrude(parms, volume):
    made = chain(BOX, ("polyextrude", {"group": "0", "divs": 3} | parms))
    assert is_watertight(made) and len(faces(made)) == 14 and enclosed_volume(made) == pytest.approx(volume)


def test_polyreduce_goes_on_where_nothing_is_lost():
    made = chain(("box", {"type": "polymesh", "divrate": 5}), (REDUCE, {"reducepassedtarget": 1}))
    assert len(faces(made)) == 12 and enclosed_volume(made) == pytest.approx(1)


def test_detangle_brings_back_what_passed_through():
    fallen = samples.plain([[0.3, -1, 0.7], [9, -1, 9]])
    fallen.points["pprevious"] = fallen.positions * np.float32([1, -1, 1])
    assert chain(fallen, ("detangle", {"thickness": 0.05}, SHEET)).positions[:, 1] == pytest.approx([0.3, -1])
    wires = samples.plain([[-1, 0.1, 0], [1, 0.1, 0], [0, -0.1, -1], [0, -0.1, 1]], [[0, 1], [2, 3]], closed=False)
    wires.points["pprevious"] = wires.positions * np.float32([1, -1, 1])
    assert chain(wires, ("detangle", {"thickness": 0.05})).positions[:, 1] == pytest.approx([-0.05, -0.05, 0.05, 0.05])
