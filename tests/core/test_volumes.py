import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

import vopgen
from tests.cook.graphs import opened, sop
from tests.harness import export, graph_of, node
from vopgen.data import GeometryData, Volume, box_transform

BOX = {"resolution": [5, 3, 4], "min": [-1, 0, 2], "max": [1.5, 3, 3]}


def test_voxels_know_their_place(target):
    nodes = {"global": node("volumevopglobal"), "where": export("where", "global.P")}
    nodes |= {"out": node("volumevopoutput", {"density": "global.iy"})}
    coarse = BOX | {"resolution": [2, 2, 1]}
    graph = graph_of(nodes, geometry={"g": {"volumes": {"where": BOX | {"type": "vector"}, "density": coarse}}})
    simulation = vopgen.Simulation(graph, target)
    simulation.step()
    k, j, i = np.indices((4, 3, 5))
    centres = np.stack([-1 + (i + 0.5) * 0.5, j + 0.5, 2 + (k + 0.5) * 0.25], axis=-1)
    np.testing.assert_allclose(simulation.geometry["g"]["where"], centres, atol=1e-6)
    assert simulation.geometry["g"]["density"].tolist() == [[[0, 0], [1, 1]]]


def test_sampling_matches_scipy(target):
    random = np.random.default_rng(1)
    values = [
        random.normal(size=shape).astype(np.float32) for shape in ((4, 1, 5), (4, 3, 5), (2, 1, 35, 3), (4, 3, 1, 3))
    ]
    turned = np.vstack([Rotation.from_rotvec([0.3, 0.5, 0.1]).as_matrix() * [[2], [3], [1]], [1, 0, -1]])
    upright = np.vstack([np.diag([2.0, 3, 1]), [0, -1, 0]])
    modes = {"constant": "grid-constant", "repeat": "grid-wrap", "streak": "nearest"}
    volumes = {
        f"{border}{number}": Volume(values[number], transform, border, 7)
        for border in modes
        for number, transform in enumerate((upright, turned) * 2)
    }
    nodes = {"global": node("geometryvopglobal")}
    for name in volumes:
        wires = {"filename": "global.OpInput2", "samplepos": "global.P"}
        nodes[name] = node(
            ("volumesamplefile", "volumesamplevfile")[name[-1] > "1"], wires, signature="s", primnum_s=name
        )
        nodes[f"keep {name}"] = export(name, f"{name}.volumevalue")
    graph = graph_of(nodes, geometry={"g": {}, "v": {}}, steps=[{"run": "net", "over": "g", "inputs": ["v"]}])
    P = np.vstack([random.uniform(-2, 3, (3000, 3)), [[np.nan] * 3, [np.inf, -np.inf, 1e30]]])
    simulation = vopgen.Simulation(graph, target, {"g": {"P": P}, "v": GeometryData(volumes=volumes)})
    simulation.step()
    for name, volume in volumes.items():
        places = (P[:-2] - volume.transform[3]) @ np.linalg.inv(volume.transform[:3]) * volume.resolution - 0.5
        parts = np.moveaxis(volume.values, -1, 0) if volume.values.ndim == 4 else [volume.values]
        mode = modes[volume.border]
        expected = [ndimage.map_coordinates(part, places.T[::-1], order=1, mode=mode, cval=7) for part in parts]
        np.testing.assert_allclose(simulation.geometry["g"][name][:-2].T, np.squeeze(expected), atol=3e-4)


def test_writing_a_volume_that_does_not_exist_is_an_error():
    nodes = {"global": node("volumevopglobal"), "out": export("vell", "global.P")}
    with pytest.raises(vopgen.Error, match=r"node 'out'.*did you mean 'vel'"):
        vopgen.Simulation(graph_of(nodes, geometry={"g": {"volumes": {"vel": BOX}}}), "cpu")


@pytest.mark.parametrize("shift", [0.0, 0.05], ids=["alike", "shifted"])
def test_a_sample_at_the_voxels_own_centre(shift, fast_target):
    """The second input is read a whole voxel at a time only if it lies where the first does."""
    values = np.random.default_rng(0).random((9, 10, 21), np.float32)
    own, other = (
        GeometryData(volumes={"a": Volume(values, box_transform([at, 0, 0], [at + 2.1, 1, 0.9]), "streak")})
        for at in (0.3, 0.3 + shift)
    )
    code = '@a = volumesample(1, "a", @P) + 10 * volumegradient(0, "a", @P).y + 100 * volumegradient(1, "a", @P).z;'
    nodes = {"own": sop("input"), "other": sop("input"), "out": sop("volumewrangle", "own", "other", snippet=code)}
    found = opened(nodes, fast_target, {"own": own, "other": other}).cook("out")["a"]
    moved = ndimage.shift(values, (0, 0, shift * 10), order=1, mode="nearest")
    slopes = [ndimage.correlate1d(each, [-5, 0, 5], axis, mode="nearest") for each, axis in ((values, 1), (moved, 0))]
    np.testing.assert_allclose(found, moved + 10 * slopes[0] + 100 * slopes[1], atol=5e-3)
