"""The nodes that search a cube or read a linear field, where every answer has a closed form."""

import numpy as np
from scipy.spatial import ConvexHull

import vopgen
from tests.harness import export, graph_of, node
from tests.nodes.table import parsed
from vopgen.data import GeometryData, Topology, Volume
from vopgen.types import Owner

AT = np.random.default_rng(5).uniform(-0.9, 0.9, (9, 3)).astype(np.float32)
CORNERS = np.float32(np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1)
HULL = ConvexHull(CORNERS)
NORMALS = HULL.equations[:, :3]
TRIANGLES = np.array(
    [
        each if np.cross(*(CORNERS[each[1:]] - CORNERS[each[0]])) @ normal < 0 else each[::-1]  # clockwise
        for each, normal in zip(HULL.simplices, NORMALS, strict=True)
    ]
)
SLOPE = np.array([1, -2, 0.5])
NEAREST_FACE = np.eye(3)[abs(AT).argmax(1)]


def geometry():
    cube = GeometryData(
        {Owner.POINT: {"P": CORNERS, "pscale": np.full(8, 0.25, np.float32)}},
        Topology(np.arange(13, dtype=np.int32) * 3, np.int32(TRIANGLES.ravel()), np.ones(12, bool)),
    )
    box, centres = np.vstack([np.eye(3) * 8, [-4, -4, -4]]), np.float32(np.indices((8, 8, 8)).T - 3.5)
    fields = {"density": Volume(np.float32(centres @ SLOPE), box), "vel": Volume(centres * 2, box)}
    return {"g": {"P": AT}, "cube": cube, "fields": GeometryData(volumes=fields)}


_ON_A_FACE = "file=opinput:1 prim=3 u=0.25 v=0.25"
_VOXEL = np.array([1, 2, 6]) - 3.5
# The wire "at" carries AT.
NODES = {
    "xyzdist input=opinput:1 > dist": 1 - abs(AT).max(1),
    "signeddistance input=opinput:1 pos=at > dist": abs(AT).max(1) - 1,
    "minpos input=opinput:1 > result": np.where(NEAREST_FACE, np.sign(AT), AT),
    "intersect file=opinput:1 rayorig=at raydir=[0,5,0] > pos": AT * [1, 0, 1] + [0, 1, 0],
    "intersectall file=opinput:1 rayorig=[0.3,0.1,-4] raydir=[0,0,8] > numhit": 2,
    f"primnormal {_ON_A_FACE} > normal": NORMALS[3],
    f"primuv {_ON_A_FACE} attrib=P signature=v > result": [0.5, 0.25, 0.25] @ CORNERS[TRIANGLES[3]],
    f"primattrib {_ON_A_FACE} attrib=pscale signature=f > adata": 0.25,
    **{
        f"volume{name}{suffix} {where} {rest}": expected
        for suffix, where in {"": "input_index=2", "file": "filename=opinput:2"}.items()
        for name, rest, expected in [
            ("sample", "primnum=0 samplepos=at > volumevalue", AT @ SLOPE),
            ("samplev", "primnum=vel samplepos=at > volumevalue", AT * 2),
            ("gradient", "primnum=0 samplepos=at > volumegrad", SLOPE),
            ("index", "primnum=0 indexpos=[1,2,6] > voxelvalue", _VOXEL @ SLOPE),
            ("indexv", "primnum=1 indexpos=[1,2,6] > voxelvalue", _VOXEL * 2),
            ("indextopos", "primnum=0 indexpos=[1,2,6] > pos", _VOXEL),
            ("postoindex", "primnum=0 pos=[-2.5,-1.5,2.5] > voxelidx", [1, 2, 6]),
            ("res", "primnum=0 > res", 8),
        ]
    },
}


def test_nodes_that_search_and_sample(fast_target):
    network = {
        "own": node("geometryvopglobal"),
        "open": node("pcopen", {"P": "own.P"}, file="opinput:1", radius=9, maxpoints=1),
        "turn": node("pciterate", {"handle": "open.handle"}),
        "value": node("pcimport", {"handle": "open.handle"}, channel="P", signature="v"),
        "zclose": node("pcclose", {"handle": "open.handle"}),
        "spheres": node("pcfind_radius", {"P": "own.P"}, file="opinput:1", radius=1.2),
        "count": node("len", {"array": "spheres.points"}),
        "group": node("newgroup", group="fresh"),
        "w turn": export("turned", "turn.success"),
        "w value": export("nearest", "value.data"),
        "w count": export("count", "count.length"),
    }
    for number, text in enumerate(NODES):
        each, output = parsed(text, {"at": "own.P"})
        network |= {f"n{number}": each, f"w{number}": export(f"out{number}", f"n{number}.{output}")}
    steps = [{"run": "net", "over": "g", "inputs": ["cube", "fields"]}]
    graph = graph_of(network, geometry={"g": {}, "cube": {}, "fields": {}}, steps=steps)
    simulation = vopgen.Simulation(graph, fast_target, geometry())
    simulation.step()
    found = simulation.geometry["g"]
    for number, (text, expected) in enumerate(NODES.items()):
        actual = found[f"out{number}"]
        np.testing.assert_allclose(actual, np.broadcast_to(expected, actual.shape), atol=1e-5, err_msg=text)
    assert found["turned"].all()
    assert not found["group_fresh"].any()
    np.testing.assert_array_equal(found["nearest"], np.sign(AT))
    np.testing.assert_array_equal(found["count"], (np.linalg.norm(AT[:, None] - CORNERS, axis=2) < 1.45).sum(1))
