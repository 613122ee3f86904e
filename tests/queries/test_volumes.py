"""Reading volumes, against SciPy's interpolation and linear fields."""

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from tests.harness import has_target, node, run_nodes
from tests.vex.running import run
from vopgen.data import GeometryData, Volume
from vopgen.types import Owner

COUNTS = np.array([5, 4, 3])
TRANSFORM = np.array([[2, 0.5, 0], [-0.3, 1, 0.4], [0.1, 0, 3], [-1, 2, 0.5]])  # turned, sheared and moved
SLOPE = np.array([1.5, -2, 0.25])
RANDOM = np.random.default_rng(0)
VALUES = RANDOM.random((3, 4, 5), np.float32)
PLACES = RANDOM.uniform(-4, 8, (300, 3))  # in voxels
INNER = RANDOM.uniform(1, 2, (300, 3)) * [1, 1, 0] + [0, 0, 1]
MODES = {"constant": "grid-constant", "repeat": "grid-wrap", "streak": "nearest", "sdf": "nearest"}


def world(places):
    return (places + 0.5) / COUNTS @ TRANSFORM[:3] + TRANSFORM[3]


def reference(border, places):
    values = map_coordinates(VALUES, places.T[::-1], order=1, mode=MODES[border], cval=7)
    beyond = places - np.clip(places, -0.5, COUNTS - 0.5)
    sizes = np.linalg.norm(TRANSFORM[:3], axis=1) / COUNTS
    return values + np.linalg.norm(beyond * sizes, axis=1) * (border == "sdf")


def volumes():
    ramp = np.float32(world(np.moveaxis(np.indices(VALUES.shape)[::-1], 0, -1)) @ SLOPE)
    made = {border: Volume(VALUES, TRANSFORM, border, 7) for border in MODES}
    made["vel"] = Volume(np.stack([VALUES, ramp, -VALUES], -1), TRANSFORM, "streak")
    return made | {f"old.{letter}": Volume(ramp * scale, TRANSFORM, "streak") for scale, letter in enumerate("xyz", 1)}


def given():
    return {"P": np.float32(world(PLACES)), "inner": np.float32(world(INNER)), "voxel": np.float32(np.round(PLACES))}


@pytest.fixture(scope="module", params=["cpu", "cuda"])
def result(request):
    if not has_target(request.param):
        pytest.skip(f"no {request.param} here")
    code = "".join(
        f'f@{border} = volumesample(1, "{border}", @P); f@{border}_voxel = volumeindex(1, {number}, v@voxel);'
        for number, border in enumerate(MODES)
    )
    code += """
        v@slope = volumegradient(1, "old.z", v@inner); v@part_slope = volumegradient(1, "vel.y", v@inner);
        v@vel = volumesamplev(1, "vel", v@inner); v@old = volumesamplev(1, "old", v@inner);
        v@vel_voxel = volumeindexv(1, "vel", v@voxel);
        v@centre = volumeindextopos(1, "old", v@voxel); v@index = volumepostoindex(1, 0, @P);
        i@active = volumeindexactive(1, 0, v@voxel);
        v@res = volumeres(1, "vel"); f@diameter = volumevoxeldiameter(1, 0);
        v@zeros = volumeres(1, "absent") + volumegradient(1, 99, @P) + volumesample(1, -1 - @ptnum, @P)
            + volumeindextopos(0, 0, @P) + volumeindexorigin(1, 0);
        f@tame = volumeindex(1, @ptnum % 3, v@wild) + volumesample(1, @ptnum % 3, v@wild);
    """
    wild = np.float32(RANDOM.choice([np.nan, np.inf, -np.inf, 3e38, -3e9], (300, 3)))
    return run(code, given() | {"wild": wild}, request.param, others=[GeometryData(volumes=volumes())])


@pytest.mark.parametrize("border", MODES)
def test_borders(result, border):
    np.testing.assert_allclose(result[border], reference(border, PLACES), atol=3e-5)
    np.testing.assert_allclose(result[f"{border}_voxel"], reference(border, np.round(PLACES)), atol=1e-6)


def test_gradients_are_in_world_space(result):
    np.testing.assert_allclose(result["slope"] - 3 * SLOPE, 0, atol=1e-4)
    np.testing.assert_allclose(result["part_slope"] - SLOPE, 0, atol=1e-4)


def test_vectors(result):
    ramp, noise = world(INNER) @ SLOPE, reference("streak", INNER)
    np.testing.assert_allclose(result["vel"], np.stack([noise, ramp, -noise], 1), atol=1e-5)
    np.testing.assert_allclose(result["old"], ramp[:, None] * [1, 2, 3], atol=1e-4)
    np.testing.assert_array_equal(result["vel_voxel"][:, 2], -reference("streak", np.round(PLACES)))


def test_indices_and_sizes(result):
    voxels = np.round(PLACES)
    np.testing.assert_allclose(result["centre"], world(voxels), atol=1e-5)
    np.testing.assert_array_equal(result["index"], voxels)
    np.testing.assert_array_equal(result["active"], ((voxels >= 0) & (voxels < COUNTS)).all(axis=1))
    np.testing.assert_array_equal(result["res"][0], COUNTS)
    np.testing.assert_allclose(result["diameter"], np.linalg.norm(TRANSFORM[:3] / COUNTS[:, None]), rtol=1e-6)


def test_missing_volumes_give_zero_and_wild_places_stay_in_range(result):
    assert not result["zeros"].any()
    assert ((result["tame"] >= 0) & (result["tame"] <= 14)).all()


def test_nodes(fast_target):
    nodes = {
        "sample": node("volumesample", {"samplepos": "in.P"}, primnum=1),
        "slope": node("volumegradientfile", {"samplepos": "in.inner"}, signature="s", primnum_s="old.x"),
        "voxel": node("volumeindexfile", {"indexpos": "in.voxel"}, primnum=0),
        "vector": node("volumeindexvfile", {"indexpos": "in.voxel"}, primnum=4),
        "index": node("volumepostoindexfile", {"pos": "in.P"}),
        "centre": node("volumeindextopos", {"indexpos": "index.voxelidx"}),
        "res": node("volumeresfile"),
    }
    expected = {
        "sample.volumevalue": reference("repeat", PLACES),
        "slope.volumegrad": SLOPE,
        "voxel.voxelvalue": reference("constant", np.round(PLACES)),
        "vector.voxelvalue": volumes()["vel"].values[*np.clip(np.round(PLACES), 0, COUNTS - 1).astype(int).T[::-1]],
        "centre.pos": world(np.round(PLACES)),
        "res.res": COUNTS,
    }
    geometry = GeometryData({Owner.POINT: given()}, volumes=volumes())
    for wire, values in run_nodes(nodes, expected, geometry, fast_target).items():
        np.testing.assert_allclose(values - expected[wire], 0, atol=1e-4, err_msg=wire)
