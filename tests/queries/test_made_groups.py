"""Groups and attribute names that code makes as it runs, against NumPy, SciPy and trimesh."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.distance import cdist

import vopgen
from tests.harness import assert_same_bits
from tests.vex.running import check_cases, lists, run
from vopgen.data import GeometryData, Topology
from vopgen.types import Owner

N = np.arange(40)
RANDOM = np.random.default_rng(5)
CLOUD = {
    "P": RANDOM.normal(size=(40, 3)).astype(np.float32),
    "id": np.int32(N % 7),
    "name": np.array([f"piece{n % 12}" for n in N], object),
    "group_odd": np.int32(N % 2),
    "group_old": np.int32(N > 30),
}
Y = CLOUD["P"][:, 1]
PATTERNS = {
    "": N >= 0,
    "*": N >= 0,
    "7": N == 7,
    "99": N < 0,
    "!7": N != 7,
    "2-9:3 20,22": np.isin(N, [2, 5, 8, 20, 22]),
    "!1,3-38": np.isin(N, [0, 2, 39]),
    "* ^3 ^odd": N % 2 == 0,
    "^0-9": N > 9,
    "o* ^@ptnum<5": ((N % 2 == 1) | (N > 30)) & (N >= 5),
    "missing @missing=1": N < 0,
    "!missing": N >= 0,
    "@id==3,5": np.isin(N % 7, [3, 5]),
    "@id!=3": N % 7 != 3,
    "@id>=5": N % 7 >= 5,
    "@P.y>0.25 @P.y<=-1": (Y > 0.25) | (Y <= -1),
    "@name=piece1": N % 12 == 1,
    '@name!="piece1*"': ~np.isin(N % 12, [1, 10, 11]),
    "*:3 ^!odd": N % 6 == 3,
    "@elemnum<3 @elemnum=9 @P.w>1": (N < 3) | (N == 9) | (CLOUD["P"][:, 2] > 1),
    "@id=-5--1 38-9999999999": N >= 38,
    "ol?": N > 30,
    "{o* ^old}": N % 2 == 1,
    "1-30:2,5": (N <= 30) & np.isin(N % 5, [1, 2]),
    "o[dx]d": N % 2 == 1,
    "@P[1]>0.25,@P.v<=-1": (Y > 0.25) | (Y <= -1),
    '@id="1 4-5"': np.isin(N % 7, [1, 4, 5]),
    '@name=piece2,"no such",piece1?': np.isin(N % 12, [2, 10, 11]),
    "@name!=piece2,piece3": ~np.isin(N % 12, [2, 3]),
    '@name="piece1 *"': N < 0,
}


def test_patterns_pick_members_and_neighbours(any_tree):
    code = """
    i[]@members = expandpointgroup(1, s@pattern);
    i@count = npointsgroup(1, @pattern);
    i@has = inpointgroup(1, @pattern, 7) + 2 * inpointgroup(1, @pattern, 40);
    i@nearest = nearpoint(1, @pattern, @P);
    float distances[];
    i[]@near = pcfind(1, @pattern, "P", @P, 1.5, 4, distances);
    f[]@distances = distances;
    """
    places = CLOUD["P"][: len(PATTERNS)] * 0.9
    found = run(code, {"P": places, "pattern": np.array(list(PATTERNS), object)}, any_tree, others=[CLOUD])
    for at, (pattern, is_member) in enumerate(PATTERNS.items()):
        distances = cdist(places[at : at + 1], CLOUD["P"])[0]
        ordered = [point for point in np.argsort(distances) if is_member[point]]
        near = [point for point in ordered if distances[point] <= 1.5][:4]
        assert lists(found["members"])[at] == N[is_member].tolist(), pattern
        assert (found["count"][at], found["has"][at]) == (is_member.sum(), is_member[7]), pattern
        assert found["nearest"][at] == [*ordered, -1][0], pattern
        assert lists(found["near"])[at] == near, pattern
        np.testing.assert_allclose(lists(found["distances"])[at], distances[near], rtol=1e-5)


def test_a_mistake_in_a_made_pattern_is_named():
    with pytest.raises(vopgen.Error, match=r"group '@P\.y>a0': 'a0' is not a number"):
        run('i@a = inpointgroup(0, "@P.y>a" + itoa(@ptnum), 0);')


def soup(corners):
    count, sides = corners.shape[:2]
    topology = Topology(
        np.int32(np.arange(count + 1) * sides), np.int32(np.arange(count * sides)), np.ones(count, bool)
    )
    return GeometryData({Owner.POINT: {"P": corners.reshape(-1, 3)}}, topology)


@pytest.mark.slow
def test_nearest_places_on_one_primitive_and_on_all_others():
    corners = RANDOM.normal(size=(40, 3, 3)).astype(np.float32)
    code = """
    vector uv;
    f@own = xyzdist(1, itoa(@ptnum), @P, i@own_prim, uv);
    v@by_uv = primuv(1, "P", @own_prim, uv);
    v@place = minpos(1, itoa(@ptnum), @P);
    f@other = xyzdist(1, "!" + itoa(@ptnum), @place, i@other_prim, uv);
    xyzdist(1, itoa(@ptnum), @P, i@in_reach, uv, 1.0);
    """
    found, *others = (run(code, CLOUD, target, others=[soup(corners)]) for target in ("cpu", "debug", "emulate"))
    places = trimesh.triangles.closest_point(corners, CLOUD["P"])
    own = np.linalg.norm(places - CLOUD["P"], axis=1)
    each = np.array([np.linalg.norm(trimesh.triangles.closest_point(corners, [p] * 40) - p, axis=1) for p in places])
    np.fill_diagonal(each, np.inf)
    for name, expected in {"own": own, "place": places, "by_uv": places, "other": each.min(axis=1)}.items():
        np.testing.assert_allclose(found[name], expected, atol=2e-5)
        for other in others:
            assert_same_bits(other[name], found[name])
    assert found["own_prim"].tolist() == N.tolist()
    assert found["other_prim"].tolist() == each.argmin(axis=1).tolist()
    assert found["in_reach"].tolist() == np.where(own <= 1, N, -1).tolist()


@pytest.mark.parametrize("sides", [2, 4, 6])
def test_a_made_group_finds_what_a_written_one_does(sides, fast_target):
    mesh = soup(RANDOM.normal(size=(8, sides, 3)).astype(np.float32))
    code = 'v@made = minpos(1, itoa(i@id * 0 + (@P.x < 99) * 5) + " 2", @P); v@written = minpos(1, "5 2", @P);'
    found = run(code, CLOUD, fast_target, others=[mesh])
    np.testing.assert_allclose(found["made"], found["written"], atol=2e-5)


def test_a_ray_passes_through_what_is_not_in_the_group(any_tree):
    layers = np.float32([[[-1, -1, z], [2, -1, z], [-1, 2, z]] for z in range(1, 9)])
    code = 'vector p, uv; i@hit = intersect(1, "* ^0-" + itoa(@ptnum), 0, {0, 0, 20}, p, uv); f@z = p.z;'
    found = run(code, 8, any_tree, others=[soup(layers)])
    assert found["hit"].tolist() == [*range(1, 8), -1]
    np.testing.assert_allclose(found["z"], [*range(2, 9), 0], atol=1e-5)


def test_attributes_by_made_names(fast_target):
    given = {"P": np.zeros((4, 3), np.float32), "w0": np.float32([1, 2, 3, 4]), "w1": np.int32([5, 6, 7, 8])}
    given["w2"] = np.array(list("abcd"), object)
    cases = {
        'f: point(0, "w" + itoa(@ptnum), 1)': lambda at: [2, 6, 0, 0][at],
        's: point(0, "w" + itoa(@ptnum), 1)': lambda at: ["", "", "b", ""][at],
        'i: attribtype(0, attribclass(0, "missing"), "missing")': -1,
        'f: float w = 9; int ok = getattribute(0, w, "point", "w0", @ptnum + 1, 0); w + 10 * ok': lambda at: [
            12,
            13,
            14,
            9,
        ][at],
    }
    check_cases(cases, given, fast_target)


def test_written_patterns_pick_the_same_members():
    code = "".join(f"i@in{at} = inpointgroup(0, '{pattern}', @ptnum);" for at, pattern in enumerate(PATTERNS))
    found = run(code, CLOUD)
    for at, (pattern, is_member) in enumerate(PATTERNS.items()):
        assert found[f"in{at}"].tolist() == is_member.tolist(), pattern


@pytest.mark.parametrize("source", ["'{}'", "s@pattern"])
@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("@P.y > 0", "no spaces"),
        ("@intrinsic:nothing<3", "is not supported|is supported only in a pattern that is known"),
        ("x{o* ^old}", "braces"),
    ],
)
def test_a_pattern_that_is_not_understood_is_refused(source, pattern, message):
    given = CLOUD | {"pattern": np.full(len(N), pattern, object)}
    with pytest.raises(vopgen.Error, match=message):
        run(f"i@a = inpointgroup(0, {source.format(pattern)}, 0);", given)
