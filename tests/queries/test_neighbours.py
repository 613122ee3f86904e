"""Searches for points, against brute force and SciPy."""

import numpy as np
import pytest

import vopgen
from tests.harness import graph_of, node, run_nodes
from tests.vex.running import lists, run, simulation
from vopgen import formats

FIND = "i[]@found = nearpoints(1, @P, f@radius, i@most); i@one = nearpoint(1, @P, f@radius);"
ALL = 2**31 - 1


def squared_distances(cloud, position):
    """In float32, in the order that the documentation gives, so that ties are the same ties."""
    with np.errstate(all="ignore"):
        x, y, z = (position - cloud).T
        return x * x + y * y + z * z


def brute_force(cloud, position, radius, most, allowed=True):
    squared = squared_distances(cloud, position)
    with np.errstate(all="ignore"):
        near = np.flatnonzero((squared <= np.float32(radius) ** 2) & np.isfinite(squared) & (radius >= 0) & allowed)
    return near[np.argsort(squared[near], kind="stable")][: max(most, 0)].tolist()


def clouds():
    random = np.random.default_rng(1)
    even = random.uniform(-1, 1, (3000, 3))
    spoilt = even.copy()
    spoilt[random.integers(0, 3000, 900), random.integers(0, 3, 900)] = random.choice([np.nan, np.inf, -np.inf], 900)
    yield "even", even
    yield "lattice", random.permutation(np.mgrid[-7:7, -7:7, -7:7].reshape(3, -1).T / 8)
    yield "duplicates", even[random.integers(0, 9, 3000)]
    yield "clusters", even[random.integers(0, 5, 3000)] + even * 1e-4
    yield "outliers", np.vstack([even, [[1e9, 0, 0], [-3e38, 3e38, 0], [0, -1e17, 5]]])
    yield "every scale", even * 10.0 ** random.uniform(-40, 30, (3000, 1))
    yield "line", even * [1, 0, 0] - 1000
    yield "not finite", spoilt
    yield "all NaN", even[:100] * np.nan
    for count in (0, 1, 8, 9, 16, 17, 65, 257):
        yield f"{count} points", even[:count]


CLOUDS = {name: cloud.astype(np.float32) for name, cloud in clouds()}


def queries(cloud, count):
    random = np.random.default_rng(2)
    positions = random.uniform(-1.5, 1.5, (count, 3))
    if len(cloud):
        positions[::2] = cloud[random.integers(0, len(cloud), len(positions[::2]))]
    positions[:3, 1] = np.nan, np.inf, 1e12
    radius = random.choice([0, 1e-4, 0.125, 0.25, 0.3, 1, 1e30, np.inf, -1, np.nan], count)
    most = random.choice([-1, 0, 1, 2, 7, 8, 9, 16, 20, 33, 127, 128, 129, 300, ALL], count)
    return {"P": positions.astype(np.float32), "radius": radius.astype(np.float32), "most": most}


@pytest.mark.parametrize("name", CLOUDS)
def test_equal_to_brute_force(name, any_tree):
    cloud = CLOUDS[name]
    asked = queries(cloud, 400 if any_tree != "emulate" else 60)
    result = run(FIND, asked, any_tree, others=[{"P": cloud}])
    rows = list(zip(*asked.values(), strict=True))
    assert lists(result["found"]) == [brute_force(cloud, *row) for row in rows]
    assert result["one"].tolist() == [[*brute_force(cloud, *row[:2], 1), -1][0] for row in rows]


@pytest.mark.parametrize("name", list(CLOUDS)[:8])
@pytest.mark.parametrize(("radius", "most"), [(np.inf, 5), (0.25, 12), (0.3, ALL)])
def test_neighbours_that_ask_alike_equal_brute_force(name, radius, most, fast_target):
    """These share their work on the CPU."""
    cloud = CLOUDS[name]
    asked = {"P": cloud, "radius": np.full(len(cloud), radius, np.float32), "most": np.full(len(cloud), most)}
    found = run(FIND, asked, fast_target, others=[{"P": cloud}])["found"]
    for at in range(0, len(cloud), 7):
        assert found.values[found.offsets[at] : found.offsets[at + 1]].tolist() == brute_force(
            cloud, cloud[at], radius, most
        )


def assert_as_scipy(cloud, positions, target):
    from scipy.spatial import cKDTree

    count = len(positions)
    asked = {"P": positions, "radius": np.full(count, np.inf, np.float32), "most": np.full(count, 6)}
    found = run(FIND, asked, target, others=[{"P": cloud}])["found"].values.reshape(count, -1)
    distances = np.linalg.norm(cloud[found].astype(float) - positions[:, None], axis=2)
    np.testing.assert_allclose(distances, cKDTree(cloud).query(positions, 6)[0], rtol=1e-6)


def test_a_large_cloud_equals_scipy(fast_target):
    random = np.random.default_rng(3)
    cloud = (random.normal(size=(100_000, 3)) * random.choice([1, 1e-3], (100_000, 1))).astype(np.float32)
    assert_as_scipy(cloud, cloud[:80_000], fast_target)


@pytest.mark.parametrize("name", ["spot.obj", "fuze.obj", "suzanne.ply", "quadknot.obj", "fuze.ply"])
def test_the_points_of_meshes_equal_scipy(name, shared):
    cloud = np.ascontiguousarray(formats.read(shared / "meshes" / name).positions)
    assert_as_scipy(cloud, cloud + np.float32(0.01), "cpu")


def test_points_see_each_other_as_they_were(target):
    cloud = CLOUDS["even"][:2100]
    made = simulation("@P = point(0, 'P', nearpoints(0, @P, 0.5, 2)[1]) * 0.25 + @P * 0.75;", {"P": cloud}, target)
    for _ in range(2):
        made.step()
        nearest = [brute_force(cloud, each, 0.5, 2)[1] for each in cloud]
        cloud = cloud[nearest] * np.float32(0.25) + cloud * np.float32(0.75)
        np.testing.assert_array_equal(made.geometry["g"]["P"], cloud)


def test_a_tree_is_built_again_only_when_its_positions_change(trees):
    cloud = CLOUDS["257 points"]
    made = simulation(FIND, queries(cloud, 50), others=[{"P": cloud}])
    made.step(3)
    assert trees == [257]
    made.geometry["in0"]["P"] = cloud[::-1]
    made.step(2)
    assert trees == [257, 257]


def test_newborn_points_search(fast_target):
    cloud = CLOUDS["257 points"]
    graph = graph_of(
        "i@one = nearpoint(1, @P);",
        geometry={"g": {}, "cloud": {}},
        emitters={"box": {"count": 2500}},
        steps=[{"emit": "box", "into": "g", "birth": "net", "inputs": ["cloud"]}],
    )
    made = vopgen.Simulation(graph, fast_target, {"cloud": {"P": cloud}})
    made.step(2)
    assert made.geometry["g"]["one"].tolist() == [squared_distances(cloud, p).argmin() for p in made.geometry["g"]["P"]]


@pytest.fixture(scope="module")
def cloud():
    random = np.random.default_rng(4)
    vectors = {name: random.uniform(-1, 1, (500, 3)).astype(np.float32) for name in ("P", "rest", "N")}
    sizes = random.uniform(0, 0.3, 500).astype(np.float32)
    return vectors | {"pscale": sizes, "group_odd": np.arange(500) % 2, "name": np.arange(500).astype(str)}


def test_groups_channels_and_spheres(cloud, fast_target):
    code = """
        i[]@odd = nearpoints(1, "odd", @P, 0.5, 5);
        i@few = nearpoint(1, "3-5 @pscale>0.29", @P);
        i@none = nearpoint(1, "absent", @P);
        i[]@resting = pcfind(1, "!odd", "rest", @P, 0.4, 9);
        i@nowhere = len(pcfind(1, "absent", @P, 9, 9));
        i[]@touched = pcfind_radius(1, "P", "pscale", 2, @P, 0.05, 4);
    """
    positions, numbers = CLOUDS["65 points"], np.arange(500)
    result = run(code, {"P": positions}, fast_target, others=[cloud])
    few = ((numbers >= 3) & (numbers <= 5)) | (cloud["pscale"] > 0.29)
    touches = [np.sqrt(squared_distances(cloud["P"], p)) <= 0.05 + 2 * cloud["pscale"] for p in positions]
    assert lists(result["odd"]) == [brute_force(cloud["P"], p, 0.5, 5, numbers % 2 == 1) for p in positions]
    assert result["few"].tolist() == [brute_force(cloud["P"], p, 9, 1, few)[0] for p in positions]
    assert lists(result["resting"]) == [brute_force(cloud["rest"], p, 0.4, 9, numbers % 2 == 0) for p in positions]
    assert lists(result["touched"]) == [
        brute_force(cloud["P"], p, 9, 4, t) for p, t in zip(positions, touches, strict=True)
    ]
    assert set(result["none"]) == {-1}
    assert set(result["nowhere"]) == {0}


def test_a_group_that_spreads_is_searched_as_it_is_now():
    code = 'if (nearpoint(0, "wet", @P, 1.5) >= 0) @group_wet = 1;'
    line = np.arange(9, dtype=np.float32)[:, None] * np.float32([1, 0, 0])
    made = simulation(code, {"P": line, "group_wet": np.int32([1] + [0] * 8)})
    made.step(3)
    assert made.geometry["g"]["group_wet"].tolist() == [1] * 4 + [0] * 5


def filtered(cloud, position, found, name):
    distances = np.linalg.norm(cloud["P"][found].astype(float) - position, axis=1)
    share = distances / (1.1 * distances.max(initial=1e-30))
    return np.average(cloud[name][found], axis=0, weights=1 - 3 * share**2 + 2 * share**3) if found else np.zeros(3)


def test_handles(cloud, fast_target):
    code = """
        int h, own = pcopen(0, "P", @P, 9, 1);
        for (int i = 0; i < chi("turns"); i++) {
            int others[] = nearpoints(1, @P, 1, 3);
            if (i == 0) h = pcopen(1, "P", @P, 0.25, 6);
            i@spent += len(others);
        }
        while (pciterate(h)) {
            int number; float distance; string name; float kept = 7;
            pcimport(h, "point.number", number);
            pcimport(h, "point.distance", distance);
            i@lacks += !pcimport(h, "absent", kept) && kept == 7;
            pcimport(h, "name", name);
            append(i[]@numbers, number);
            f@last = distance;
            s@named = name;
        }
        i@count = pcnumfound(h); i@size = pcsize(h); f@farthest = pcfarthest(h);
        v@mean = pcfilter(h, "rest");
        v@second = pcimportbyidxv(h, "rest", 1);
        v@self = pcfilter(own, "P");
        int facing = pcopen(1, "P", @P, "N", {0, 2, 0}, 9, 3);
        i@third = pcimportbyidxi(facing, "point.number", 2);
        pcclose(facing);
        i@closed = pcnumfound(facing) + pcnumfound(-1) + pciterate(h + 1) + pcnumfound(2000000000);
    """
    positions = CLOUDS["257 points"]
    parameters = {"turns": {"type": "int", "value": 3}}
    result = run(code, {"P": positions}, fast_target, others=[cloud], parameters=parameters)
    found = [brute_force(cloud["P"], p, 0.25, 6) for p in positions]
    last = [np.linalg.norm(cloud["P"][f[-1]] - p) if f else 0 for p, f in zip(positions, found, strict=True)]
    assert {0, 1, 6} <= set(map(len, found))
    assert lists(result["numbers"]) == found
    assert result["count"].tolist() == result["lacks"].tolist() == list(map(len, found))
    assert result["named"].tolist() == [str(f[-1]) if f else "" for f in found]
    np.testing.assert_allclose(result["last"], last, rtol=1e-6)
    np.testing.assert_allclose(result["farthest"], [each or 1e37 for each in last], rtol=1e-6)
    means = [filtered(cloud, p, f, "rest") for p, f in zip(positions, found, strict=True)]
    np.testing.assert_allclose(result["mean"], means, atol=1e-5)
    np.testing.assert_array_equal(result["second"], [cloud["rest"][f[1]] if f[1:] else [0] * 3 for f in found])
    np.testing.assert_array_equal(result["self"], positions)
    assert result["third"].tolist() == [brute_force(cloud["P"], p, 9, 3, cloud["N"][:, 1] > 0)[2] for p in positions]
    assert set(result["size"]) == {500}
    assert set(result["closed"]) == {0}


def test_nodes(cloud, fast_target):
    nodes = {
        "near": node("nearpoint", {"pos": "in.rest"}),
        "open": node("pcopen", {"P": "in.rest"}, radius=0.4, maxpoints=5),
        "cone": node("pcopen", {"P": "in.rest"}, radius=9, nchannel="N", N=[1, 0, 0], cone=20),
        "mean": node("pcfilter", {"handle": "open.handle"}, channel="N"),
        "count": node("pcnumfound", {"handle": "open.handle"}),
        "far": node("pcfarthest", {"handle": "cone.handle"}),
        "item": node("pcimportbyidx", {"handle": "cone.handle"}, channel="point.number", idx=1, signature="i"),
        "list": node("pcfind", {"P": "in.rest"}, group="odd", radius=0.3),
    }
    wires = ["near.npt", "mean.value", "count.numfound", "far.farthest", "item.data", "list.points"]
    near, mean, count, far, item, listed = run_nodes(nodes, wires, cloud, fast_target).values()
    points, positions = cloud["P"], cloud["rest"]
    found = [brute_force(points, p, 0.4, 5) for p in positions]
    in_cone = cloud["N"][:, 0] / np.linalg.norm(cloud["N"], axis=1) > np.cos(np.radians(20))
    coned = np.array([brute_force(points, p, 9, 10, in_cone) for p in positions])
    assert near.tolist() == [brute_force(points, p, 9, 1)[0] for p in positions]
    assert count.tolist() == list(map(len, found))
    assert item.tolist() == coned[:, 1].tolist()
    assert lists(listed) == [brute_force(points, p, 0.3, 10, cloud["group_odd"] == 1) for p in positions]
    np.testing.assert_allclose(far, np.linalg.norm(points[coned[:, -1]] - positions, axis=1), rtol=1e-6)
    np.testing.assert_allclose(
        mean, [filtered(cloud, *row, "N") for row in zip(positions, found, strict=True)], atol=1e-5
    )


def test_nodes_go_through_a_handle_in_a_loop(cloud, fast_target):
    nodes = {
        "open": node("pcopen", {"P": "in.rest"}, radius=0.3),
        "zero": node("constant", consttype="float"),
        "loop": node("block_begin", {"handle_in": "open.handle", "sum_in": "zero.Value"}),
        "next": node("pciterate", {"handle": "loop.handle_out"}),
        "if": node(
            "block_begin_if", {"condition_in": "next.success", "handle_in": "loop.handle_out", "sum_in": "loop.sum_out"}
        ),
        "read": node("pcimport", {"handle": "if.handle_out"}, channel="pscale", signature="f"),
        "add": node("add", {"input1": "if.sum_out", "input2": "read.data"}),
        "fi": node("block_end", {"sum_in": "add.sum"}, blockpath="if"),
        "end": node("block_end_while", {"condition_in": "next.success", "sum_in": "fi.sum_out"}, blockpath="loop"),
        "close": node("pcclose", {"handle": "open.handle"}),
        "touch": node("pcfind_radius", {"P": "in.rest"}, radius=0, maxpoints=99),
    }
    sums, touched = run_nodes(nodes, ["end.sum_out", "touch.points"], cloud, fast_target).values()
    points, sizes = cloud["P"], cloud["pscale"]
    np.testing.assert_allclose(sums, [sizes[brute_force(points, p, 0.3, 10)].sum() for p in cloud["rest"]], atol=1e-6)
    inside = [brute_force(points, p, 9, 99, np.sqrt(squared_distances(points, p)) <= sizes) for p in cloud["rest"]]
    assert lists(touched) == inside


def test_edits_keep_their_order_though_points_are_visited_in_another(fast_target):
    cloud = CLOUDS["even"]
    result = run('addpoint(0, point(0, "P", nearpoint(0, -@P)));', {"P": cloud}, fast_target)
    np.testing.assert_array_equal(
        result["P"][len(cloud) :], cloud[[squared_distances(cloud, -p).argmin() for p in cloud]]
    )


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('i[]@a = pcfind(0, "pscale", @P, 1, 1);', "'pscale' is a float, so it cannot be searched"),
        ('i@a = nearpoint(0, "1-", @P);', "group '1-'"),
        ('i@a = pcopen(0, "P", @P, 1, 1, "ndot", 0.5);', 'only "preload"'),
        ("i@a = nearpoint(2, @P);", "reads input 2"),
    ],
)
def test_mistakes_are_named(code, message, cloud):
    with pytest.raises(vopgen.Error, match=message):
        run(code, cloud)


def test_neighbours_vectors_are_those_before_the_step_and_zero_out_of_range(target):
    code = """
        vector sum = 0;
        foreach (int other; nearpoints(0, @P, 0.5, 3)) sum += point(0, "v", other * 2 - 63) + point(0, "made", other);
        v@v = sum;
        v@made = 1;
    """
    cloud = CLOUDS["65 points"]
    v = np.arange(65 * 3, dtype=np.float32).reshape(-1, 3)
    made = simulation(code, {"P": cloud, "v": v}, target)
    for frame in range(3):
        made.step()
        places = [[2 * other - 63 for other in brute_force(cloud, each, 0.5, 3)] for each in cloud]
        v = np.array([v[[at for at in row if 0 <= at < 65]].sum(0) + (frame > 0) * len(row) for row in places])
        np.testing.assert_array_equal(made.geometry["g"]["v"], v)
