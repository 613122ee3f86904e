"""Picking elements by rules, and groups made from groups. The expected members are worked out by hand."""

import numpy as np
import pytest

from tests.cook.graphs import cooked
from tests.sops import samples
from tests.sops.chains import chain, faces
from vopgen import Error
from vopgen.types import Owner

ROW = ("grid", {"rows": 2, "cols": 5, "size": [4, 1]})  # quad n has the points n, n + 1, n + 5 and n + 6
SHEET = ("grid", {"rows": 5, "cols": 5, "size": [4, 4]})
BENT = samples.plain([[x, x // 2, z] for z in (0, 2) for x in range(3)], [[0, 1, 4, 3], [1, 2, 5, 4]])  # by 45 degrees


def members(geometry, name="group1", owner="point"):
    return np.flatnonzero(geometry.attributes[Owner(owner)][f"group_{name}"]).tolist()


def group(pattern, name="group1", owner="point"):
    return "groupcreate", {"groupname": name, "grouptype": owner, "basegroup": pattern}


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"dominedgeangle": 1, "minedgeangle": 45}, [(1, 4)]),
        ({"dominedgeangle": 1, "minedgeangle": 46}, []),
        ({"domaxedgelen": 1, "maxedgelen": 1}, [(0, 1), (3, 4)]),
        ({"dominedgelen": 1, "minedgelen": 1.2, "domaxedgelen": 1, "maxedgelen": 1.5}, [(1, 2), (4, 5)]),
        ({"dominedgeangle": 1, "minedgeangle": 100, "edgeanglebetweenedges": 1}, [(0, 1), (1, 2), (3, 4), (4, 5)]),
        ({"dodepth": 1, "edgestep": 1, "edgeptgrp": "0"}, [(0, 1), (0, 3)]),
    ],
)
def test_edges_are_grouped_by_angle_length_and_depth(rules, expected):
    made = chain(BENT, ("groupcreate", {"grouptype": "edge", "groupedges": 1} | rules))
    assert set(samples.edges(made, "group1")) == set(map(frozenset, expected))


def test_points_are_grouped_by_a_volume_and_by_chance():
    fog = ("volume", {"name": "density", "initialval": 1, "size": [2.5, 2, 2]})
    rules = {"grouptype": "point", "groupbounding": 1, "boundtype": "usebvolume", "iso": 0.5, "invertvolume": 1}
    assert members(chain(ROW, ("groupcreate", rules, fog))) == [1, 2, 3, 6, 7, 8]
    some = chain(("grid", {"rows": 50, "cols": 40}), ("groupcreate", {"grouptype": 1, "grouprandom": 1, "percent": 20}))
    assert len(members(some)) == pytest.approx(400, abs=55)


@pytest.mark.parametrize(
    ("parms", "expected"),
    [
        ({"start1": 2, "end1": 3}, [2, 3, 4, 5, 6]),
        ({"method1": "absolute", "start1": 5, "end1": 5}, [5]),
        ({"start1": 1, "end1": 1, "invert1": 1}, [0, 9]),
        ({"method1": "length", "start1": 1, "length1": 7, "selecttotal1": 3, "selectoffset1": 1}, [2, 5]),
        ({"method1": "partition", "partition1": 2, "numpartition1": 3}, [6, 7, 8, 9]),
        ({"group1": "3-8", "end1": 4}, [3, 4]),
    ],
)
def test_ranges(parms, expected):
    assert members(chain(ROW, ("grouprange", {"grouptype1": "points"} | parms))) == expected


def test_a_range_may_count_in_each_piece():
    lines = samples.plain(np.zeros((7, 3)), [[0, 1, 2], [3, 4, 5, 6]], closed=False)
    ends = {"grouptype1": "points", "start1": 1, "end1": 1, "invert1": 1, "connectedgeo1": 1}
    assert members(chain(lines, ("grouprange", ends))) == [0, 2, 3, 6]


def test_groups_are_combined_inverted_renamed_and_made_by_expressions():
    terms = {"group1": "c", "group_a1": "a", "op_ab1": "xor", "group_b1": "b", "op_bc1": "sub", "group_c1": "6-9"}
    made = chain(
        *(ROW, group("0-4", "a"), group("3-7", "b"), ("groupcombine", terms)),
        ("groupinvert", {"group": "a", "newname": "d"}),
        ("grouprename", {"group1": "b", "newname1": "e"}),
        ("groupexpression", {"grouptype": "point", "groupname1": "a", "snippet1": "@P.x > 0 // right", "mergeop1": 2}),
    )
    assert [members(made, name) for name in "acde"] == [[3, 4], [0, 1, 2, 5], [5, 6, 7, 8, 9], [3, 4, 5, 6, 7]]
    assert "group_b" not in made.points


@pytest.mark.parametrize(
    ("start", "parms", "owner", "expected"),
    [
        (group("0 1 5 6"), {"totype1": "prims"}, "primitive", [0, 1, 4, 5]),
        (group("0 1 5 6"), {"totype1": "prims", "onlyfull1": 1}, "primitive", [0]),
        (group("0 1 5 6"), {"totype1": "prims", "onlyprimsedge1": 1}, "primitive", [0, 1, 4]),
        (group("0 1 4 5", owner="primitive"), {"onlyboundary1": 1}, "point", [0, 1, 2, 5, 7, 10, 11, 12]),
        (group("0 1 4 5", owner="primitive"), {"onlyboundary1": 1, "includeunshared1": 0}, "point", [2, 7, 10, 11, 12]),
    ],
)
def test_promotion(start, parms, owner, expected):
    assert members(chain(SHEET, start, ("grouppromote", {"group1": "group1"} | parms)), owner=owner) == expected


def test_a_group_grows_step_by_step():
    parms = {"group": "0", "grouptype": "prims", "primshareedge": 1, "numsteps": 2, "usestepattrib": 1}
    steps = chain(SHEET, ("groupexpand", parms)).attributes[Owner.PRIMITIVE]["step"]
    assert steps.tolist() == [a + b if a + b < 3 else -1 for a in range(4) for b in range(4)]
    flooded = chain(samples.usual()["mesh"], ("groupexpand", {"group": "10", "grouptype": "points", "floodfill": 1}))
    assert members(flooded) == [9, 10, 11, 12, 13]


def test_the_old_group_node_takes_a_range_and_converts_it():
    parms = {"groupop": "grprange", "select": [1, 3], "convertg": "group1", "preserve": 1}
    made = chain(ROW, ("group", parms))
    assert (members(made, owner="primitive"), members(made)) == ([0, 3], [0, 1, 3, 4, 5, 6, 8, 9])


def test_groups_are_taken_from_another_geometry():
    source = chain(ROW, group("0-1"), ("xform", {"t": [1, 0, 0]}))
    assert members(chain(ROW, ("groupcopy", {}, source))) == [0, 1]
    assert members(chain(ROW, ("grouptransfer", {"thresholddist": 0.5}, source))) == [1, 2]


@pytest.mark.parametrize(
    ("parms", "left", "points"),
    [
        ({}, [0, 1, 2, 3], 10),
        ({"group": "0", "pattern": "3"}, [1, 2], 6),
        ({"groupop": "range", "negate": "keep"}, [0, 2], 8),
        ({"groupop": "filter", "filter": {"expr": "$TX > 0"}, "keeppoints": 1}, [0, 1], 10),
        ({"affectvolume": 1, "size": [2, 1, 2]}, [0, 3], 8),
        ({"affectnormal": 1, "dir": [0, 1, 0], "angle": 10}, [], 0),
    ],
)
def test_delete(parms, left, points):
    made = chain(ROW, ("enumerate", {}), ("delete", parms))
    assert (made.attributes[Owner.PRIMITIVE]["index"].tolist(), made.count(Owner.POINT)) == (left, points)


def test_split_gives_the_rest_as_its_second_output():
    nodes = {
        "row": {"type": "grid", "parms": ROW[1]},
        "s": {"type": "split", "inputs": ["row"], "parms": {"group": "0"}},
    }
    first, second = (cooked(nodes | {"out": {"type": "null", "inputs": [wire]}}).data() for wire in ("s", "s.1"))
    assert (len(faces(first)), first.positions[:, 0].max()) == (1, -1)
    assert (len(faces(second)), second.positions[:, 0].min()) == (3, -1)


def test_connectivity_numbers_pieces_by_their_first_elements():
    mesh = samples.plain(np.zeros((9, 3)), [[5, 6, 7], [0, 1, 2], [7, 8, 3]])
    assert chain(mesh, ("connectivity", {})).points["class"].tolist() == [0, 0, 0, 1, 2, 1, 1, 1, 1]
    for parms, expected in (({"seamgroup": "p2-7"}, [0, 0, 1, 1]), ({"primincgroup": "0 2-3"}, [0, -1, 1, 1])):
        made = chain(ROW, ("connectivity", {"connecttype": "prim"} | parms))
        assert made.attributes[Owner.PRIMITIVE]["class"].tolist() == expected


def test_names_become_groups():
    named = ("attribwrangle", {"class": "primitive", "snippet": 's@name = @primnum % 2 ? "odd" : "no good";'})
    assert members(made := chain(ROW, named, ("groupsfromname", {})), "odd", "primitive") == [1, 3]
    assert "group_no_good" not in made.attributes[Owner.PRIMITIVE]
    made = chain(ROW, ("partition", {"rule": {"expand": "half `floor($PR / 2)`"}}))
    assert members(made, "half_1", "primitive") == [2, 3]


def test_a_split_that_fails_is_blamed_for_that_and_not_for_its_second_output():
    nodes = {"row": {"type": "grid"}, "s": {"type": "split", "inputs": ["row"], "parms": {"group": "0v1"}}}
    with pytest.raises(Error, match="deleting vertices") as raised:
        cooked(nodes | {"out": {"type": "null", "inputs": ["s.1"]}})
    assert "output" not in str(raised.value)
