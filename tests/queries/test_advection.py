"""The Advect by Volumes node, in a field that turns about z."""

import numpy as np
from scipy.spatial.transform import Rotation

import vopgen
from tests.harness import export, graph_of, node
from vopgen.data import GeometryData, Volume, box_transform

METHODS = ["single", "trace", "tracemid", "tracerk3", "tracerk4"]


def test_each_method_is_nearer_to_the_circle(fast_target):
    _, y, x = np.meshgrid(*[np.linspace(-1.875, 1.875, 16, dtype=np.float32)] * 3, indexing="ij")
    field = Volume(np.stack([-y, x, 0 * x], axis=-1), box_transform([-2] * 3, [2] * 3))
    start = np.array([[1, 0, 0], [-0.6, 0.8, 0.5]], np.float32)
    cases = {method: {"advectmethod": method} for method in METHODS}
    cases |= {
        "back": {"advectmethod": "tracerk4", "timestep": -1},
        "fine": {"advectmethod": "trace", "cfl": 0},
        "absent": {"advectmethod": "trace", "primname": "absent"},
    }
    nodes = {"g": node("geometryvopglobal")}
    for name, parms in cases.items():
        nodes[name] = node("advectbyvolumes", {"samplepos": "g.P"}, **{"filename": "opinput:1", "timestep": 1} | parms)
        nodes[f"keep_{name}"] = export(name, f"{name}.advectpos")
    graph = graph_of(nodes, geometry={"g": {}, "field": {}}, steps=[{"run": "net", "over": "g", "inputs": ["field"]}])
    simulation = vopgen.Simulation(
        graph, fast_target, {"g": {"P": start}, "field": GeometryData(volumes={"vel": field})}
    )
    simulation.step()
    found = simulation.geometry["g"]

    def error(name, angle=1):
        return np.linalg.norm(found[name] - Rotation.from_rotvec([0, 0, angle]).apply(start), axis=1).max()

    np.testing.assert_allclose(found["single"], start + np.cross([0, 0, 1], start), atol=1e-6)
    # Four steps of a quarter: each misses by the first term of exp(i / 4) that its order leaves out.
    for method, term in zip(METHODS[1:], [4**-2 / 2, 4**-3 / 6, 4**-4 / 24, 4**-5 / 120], strict=True):
        assert 3 * term < error(method) < 5 * term, method
    assert error("back", -1) < 1e-4 and error("fine") < 1e-3 and error("absent", 0) == 0
