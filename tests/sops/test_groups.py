"""Selecting, making and deleting groups."""

import numpy as np
import pytest

from tests.sops import samples
from tests.sops.chains import chain, faces
from vopgen import Error
from vopgen.data import GeometryData, Volume, box_transform
from vopgen.types import Owner

MESH = samples.usual()["mesh"]
ROW = ("grid", {"rows": 2, "cols": 5, "size": [4, 1]})  # quad n has the points n, n + 1, n + 5 and n + 6


def members(pattern, owner="point", given=MESH, **parms):
    made = chain(given, ("groupcreate", {"basegroup": pattern, "grouptype": owner} | parms))
    return np.flatnonzero(made.attributes[Owner(owner)]["group_group1"]).tolist()


@pytest.mark.parametrize(
    ("pattern", "owner", "expected"),
    [
        ("", "primitive", range(11)),
        ("7 1-3 99", "primitive", [1, 2, 3, 7]),
        ("0-9:3 ^3", "point", [0, 6, 9]),
        ("1-12:2,5", "point", [1, 2, 6, 7, 11, 12]),
        ("!2-22", "point", [0, 1]),
        ("^0-19", "point", [20, 21, 22]),
        ("odd_p* ^5-99", "primitive", [0, 2, 4]),
        ("{odd* ^*prim* ^*vertex} ^6-99", "point", [0, 2, 4]),
        ("@name=piece1 ^@mark_primitive>7", "primitive", [0, 3, 6]),
        ("@P.y>1.5", "point", [14]),
        ("@P.x>1.5", "primitive", [4]),
        ("@mark_primitive=5", "point", range(9, 14)),
        ("@mark_point=1", "primitive", [0]),
        ("@ptnum=1", "vertex", [1, 4]),
        ("none", "primitive", []),
        ("*:4", "primitive", [0, 4, 8]),
        ("*:2,5 ^0", "primitive", [1, 5, 6, 10]),
        ("0-5 ^!3-9", "point", [3, 4, 5]),
        ("!!3", "point", [3]),
        ("20-99999999999 -1", "point", [20, 21, 22]),
        ("@elemnum<2", "primitive", [0, 1]),
        (
            " ".join(f"{n}-{n + 1}" for n in range(0, 3000, 7)) + " 10-20:10 8-9",
            "point",
            [0, 1, 7, 8, 9, 10, 14, 15, 20, 21, 22],
        ),
    ],
    ids=lambda each: str(each)[:30],
)
def test_patterns(pattern, owner, expected):
    assert members(pattern, owner) == list(expected)


def test_a_name_that_finds_nothing_is_a_warning():
    with pytest.warns(UserWarning, match="node 'n1': group: unknown point group 'od_point'; did you mean 'odd_point'"):
        assert members("od_point 3") == [3]


@pytest.mark.parametrize(
    ("parms", "message"),
    [
        ({"group": "3v1"}, "deleting vertices"),
        ({"group": "@mark_point=99999999999"}, "too large for 32 bits"),
        ({"group": "@P.y > 0"}, "no spaces"),
    ],
)
def test_what_cannot_be_selected_is_named(parms, message):
    with pytest.raises(Error, match=message):
        chain(MESH, ("blast", parms))


@pytest.mark.parametrize("pattern", ["0 && 1", "0-1 odd*^3", "0 1 ^ 1"])
def test_a_term_of_no_form_is_explained(pattern):
    with pytest.warns(UserWarning, match="stands for nothing. Spaces part the terms"):
        assert members(pattern) == [0, 1]


def test_a_range_may_end_at_the_last_point_of_nothing(interpreted):
    everything = {"group": {"expand": "0-`npoints(0)-1`"}, "grouptype": "points"}
    assert len(chain(("null", {}), ("blast", everything)).positions) == 0
    assert faces(chain(ROW, ("add", {"keep": 1, "prims": 1, "prim0": "-2-1 *:4"}))) == [[0, 1, 0, 4, 8]]


@pytest.mark.parametrize(("test", "kept"), [("==", [2]), (">=", [2]), ("<", [0, 1]), ("!=", [0, 1]), (">", [])])
def test_a_test_meets_the_number_that_backticks_read(interpreted, test, kept):
    """Six digits of 4.6666665 would be 4.66667, which is more than any."""
    sizes = ("attribwrangle", {"snippet": "f@size = (@ptnum + 12) / 3.0; @P = @ptnum;"})
    largest = {"group": {"expand": f'@size{test}`point(0, 2, "size", 0)`'}, "negate": 1}
    assert (
        chain(("line", {"points": 3}), sizes, ("add", {"keep": 1}), ("blast", largest)).positions[:, 0].tolist() == kept
    )


def test_blast_deletes_the_points_of_edges(interpreted):
    places = chain(ROW).positions
    assert chain(ROW, ("blast", {"group": "p0-5"})).positions.tolist() == np.delete(places, [0, 5], 0).tolist()
    assert chain(ROW, ("blast", {"group": "p1-2-7", "negate": 1})).positions.tolist() == places[[1, 2, 7]].tolist()


def test_groups_by_bounds_normals_and_borders():
    bound = {"groupbounding": 1, "size": [2, 1, 1], "t": [1, 0, 0]}
    assert members("", "primitive", ROW, **bound) == [2, 3]
    assert members("0-2", "primitive", ROW, **bound, includenotwhollycontained=1) == [1, 2]
    assert members("", "point", ROW, groupbounding=1, boundtype="usebsphere", size=2.1) == [2, 7]
    assert members("", "primitive", ("box", {}), groupnormal=1, dir=[0, 1, 0], angle=10, oppositenormals=1) == [4, 5]
    assert members("", "point", ("grid", {"rows": 3, "cols": 3}), groupedges=1, unshared=1) == [0, 1, 2, 3, 5, 6, 7, 8]
    inside = chain(
        ROW,
        ("groupcreate", {"grouptype": "point", "groupbounding": 1, "boundtype": "usebobject"}, ("box", {"scale": 1.5})),
    )
    assert np.flatnonzero(inside.points["group_group1"]).tolist() == [2, 7]
    older = chain(ROW, ("groupcreate", {"basegroup": "0-2"}))
    assert [members("2-3", "primitive", older, mergeop=each) for each in ("union", "intersect", "subtract")] == [
        [0, 1, 2, 3],
        [2],
        [0, 1],
    ]


def test_groups_are_deleted_by_pattern_or_for_being_empty():
    def left(**parms):
        held = chain(MESH, ("groupdelete", parms)).attributes.values()
        return [name[6:] for each in held for name in each if name.startswith("group_")]

    assert left(group1="odd* ^*vertex") == ["none", "odd_vertex"]
    assert left(group1="*", grouptype1="prims", removegrp=1) == ["odd_point", "odd_vertex"]


@pytest.mark.parametrize(
    ("parms", "points", "expected"),
    [
        ({"group": "0 2"}, [1, 2, 3, 4, 6, 7, 8, 9, 10], [[1, 2, 7, 6], [3, 4, 9, 8]]),
        ({"group": "1", "negate": 1}, [1, 2, 6, 7], [[1, 2, 7, 6]]),
        ({"group": "0 3 8", "grouptype": "points"}, [1, 2, 4, 5, 6, 7, 9, 10], [[1, 6, 5], [1, 2, 7, 6]]),
        ({"group": "@P.x>-0.5"}, [0, 1, 5, 6], [[0, 1, 6, 5]]),
        ({}, [], []),
    ],
)
def test_blast(parms, points, expected):
    """Point 10 is loose."""
    left = chain(ROW, ("add", {"points": 1}), ("enumerate", {"grouptype": "point"}), ("blast", parms))
    numbers = left.points["index"]
    assert (numbers.tolist(), [numbers[face].tolist() for face in faces(left)]) == (points, expected)


def test_volumes_are_picked_by_name_or_number():
    def volume(*shape):
        return Volume(np.zeros((1, 1, 1, *shape), np.float32), box_transform([0] * 3, [1] * 3))

    scalars, mixed = (
        GeometryData(volumes={"a": volume(), "b": volume()}),
        GeometryData(volumes={"a": volume(), "vel": volume(3)}),
    )
    assert list(chain(mixed, ("blast", {"group": "@name=vel.*"})).volumes) == ["a"]
    assert list(chain(scalars, ("blast", {"group": "1", "negate": 1})).volumes) == ["b"]
    assert list(chain(scalars, ("name", {"group1": "@name=a", "name1": "height"})).volumes) == ["height", "b"]
    moved = chain(scalars, ("xform", {"group": "@name=b", "t": 2})).volumes
    assert [each.transform[3].tolist() for each in moved.values()] == [[0, 0, 0], [2, 2, 2]]
    assert list(chain(mixed, ("blast", {"group": "@name=vel.x"})).volumes) == ["a", "vel.y", "vel.z"]


def test_a_wrangle_takes_a_group_of_any_class():
    code = {"class": "primitive", "snippet": "i@hit = 1;", "group": "2", "grouptype": "points"}
    assert chain(ROW, ("attribwrangle", code)).attributes[Owner.PRIMITIVE]["hit"].tolist() == [0, 1, 1, 0]
