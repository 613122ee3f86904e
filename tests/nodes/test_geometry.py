"""The nodes that read a geometry, on two triangles, a quad and a loose point."""

import numpy as np

import vopgen
from tests.harness import export, graph_of, node, run_nodes
from tests.nodes.table import parsed
from vopgen.data import GeometryData, Topology, Volume
from vopgen.types import Owner

RNG = np.random.default_rng(3)
P, UV, REST = RNG.uniform(-1, 1, (3, 7, 3)).astype(np.float32)
POLYGONS = [[0, 1, 2], [2, 1, 3], [3, 4, 5, 2]]
CORNERS = np.concatenate(POLYGONS).astype(np.int32)
IDS, MEMBERS = np.int32([5, 9, 5, 2, 9, 5, 7]), np.int32([0, 1, 0, 1, 1, 0, 0])
NAMES = np.array(["b", "a", "b"])
WEIGHTS = RNG.random(10).astype(np.float32)
OTHER = RNG.random((4, 3)).astype(np.float32)
N = np.arange(7)


def inputs():
    attributes = {
        Owner.POINT: {"P": P, "id": IDS, "group_some": MEMBERS, "uv": UV, "rest": REST},
        Owner.VERTEX: {"weight": WEIGHTS},
        Owner.PRIMITIVE: {"name": NAMES, "area": np.float32([1, 2, 4]), "group_last": np.int32([0, 0, 1])},
        Owner.DETAIL: {"wind": np.float32([[1, 2, 3]])},
    }
    mesh = GeometryData(attributes, Topology(np.int32([0, 3, 6, 10]), CORNERS, np.ones(3, bool)))
    return {"g": mesh, "other": {"P": OTHER}}


def run(network, target):
    steps = [{"run": "net", "over": "g", "inputs": ["other"]}]
    simulation = vopgen.Simulation(graph_of(network, geometry={"g": {}, "other": {}}, steps=steps), target, inputs())
    simulation.step()
    return simulation.geometry["g"]


def assert_each(found, cases):
    for number, (text, expected) in enumerate(cases.items()):
        actual = found[f"out{number}"]
        assert actual.ndim == 2 or np.shape(expected) in ((), (7,)), text
        np.testing.assert_allclose(actual, np.broadcast_to(expected, actual.shape), atol=1e-6, err_msg=text)


def padded(values, filler=0):
    return [*values, *[np.zeros_like(values[0]) + filler] * (7 - len(values))]


def relative(positions, among):
    return (positions - among.min(0)) / np.ptp(among, axis=0)


def neighbours(point):
    edges = [{a, b} for polygon in POLYGONS for a, b in zip(polygon, np.roll(polygon, 1), strict=True)]
    return sorted({other for edge in edges if point in edge for other in edge} - {point})


# The wire i carries each point's number.
NODES = {
    "importpoint opinput=opinput:1 defvalue=[9,9,9] > result": padded(OTHER, 9),
    "importpoint opinput=opinput:1 > success": N < 4,
    "importpoint attribute=id ptnum=3 > result": 2,
    "importpoint attribute=absent defvalue=4 > result": 4,
    "importprim attribute=area primnum=i > result": padded([1, 2, 4]),
    "importprim attribute=P primnum=i > result": padded([P[polygon].mean(0) for polygon in POLYGONS]),
    "importdetail attribute=wind signature=v > result": [1, 2, 3],
    "importvertex attribute=weight vtxnum=i > result": WEIGHTS[:7],
    "importvertex attribute=weight primnum=1 vtxnum=i defvalue=-1 > result": padded(WEIGHTS[3:6], -1),
    "importvertex attribute=P vtxnum=i > result": P[CORNERS[:7]],
    "getattrib::2.0 atype=primitive attrib=area i1=i adefault=8 > adata": padded([1, 2, 4], 8),
    "getattrib atype=vertex attrib=weight i1=2 i2=i > adata": padded(WEIGHTS[6:]),
    "getattrib atype=detail attrib=wind i1=i > success": 1,
    "getattrib atype=pointgroup attrib=some i1=i > adata": MEMBERS,
    "importattrib input_index=1 signature=default > adata": padded(OTHER),
    "importattrib input_index=i ptnum=2 signature=default > adata": padded([P[2], OTHER[2]]),
    "npoints signature=opi input=i > npts": padded([7, 4]),
    "importattrib attrib=id signature=i > adata": IDS,
    "importattrib attrib=absent > success": 0,
    "uvcoords > uv": UV,
    "uvcoords::2.0 > t": UV[:, 1],
    "restpos > restP": REST,
    "bbox > min": P[:6].min(0),
    "bbox group=last > max": P[POLYGONS[2]].max(0),
    "bbox group=absent > max": [0, 0, 0],
    "pointbbox > max": P.max(0),
    "relbbox opinput=opinput:1 > bbdelta": relative(P, OTHER),
    "relpointbbox group=some > bbdelta": relative(P, P[MEMBERS == 1]),
    "npoints input=opinput:1 > npts": 4,
    "npoints signature=opi input_opi=0 > npts": 7,
    "hasinput inputidx=i > exists": N < 2,
    "hasinput inputidx=-3 > exists": 0,
    "ingroup group=some ptnum=i > found": MEMBERS,
    "inprimorptgroup group=last class=primitive primorpt=i > found": N == 2,
    "neighbourcount ptnum=i > count": [len(neighbours(point)) for point in N],
    "neighbourcountfile opinput=opinput:1 ptnum=i > count": 0,
    "neighbour ptnum=2 neighnum=i > neighptnum": padded(neighbours(2), -1),
    "neighbourfile ptnum=3 neighnum=i > neighptnum": padded(neighbours(3), -1),
    "findattribval attrib=id searchvalue=i > elemid": [list(IDS).index(n) if n in IDS else -1 for n in N],
    "findattribvalindex atype=prim searchvalue=b index=i > elemid": padded([0, 2], -1),
    "findattribvalcount attrib=id signature=i searchvalue_i=5 > elemid": 3,
    "nuniqueval atype=prim > val": 2,
    "uniqueval attrib=id index=i > val": padded(np.unique(IDS)),
    "geometryvopglobal > numprim": 3,
    "global > Npt": 7,
    "global > Pw": 1,
    "global contexttype=pop > id": IDS,
}


def test_nodes_that_read_a_geometry(fast_target):
    network = {"own": node("geometryvopglobal")}
    for number, text in enumerate(NODES):
        each, output = parsed(text, {"i": "own.ptnum"})
        network |= {f"n{number}": each, f"w{number}": export(f"out{number}", f"n{number}.{output}")}
    assert_each(run(network, fast_target), NODES)


BOXES = {
    "vector a, b; getbbox(0, a, b); b - a": np.ptp(P[:6], axis=0),
    "vector a, b; getbbox(a, b); a": P[:6].min(0),
    'vector a, b; getpointbbox(0, "some", a, b); b': P[MEMBERS == 1].max(0),
    "vector a, b; int done = getbounds(@OpInput2, a, b); a * done": OTHER.min(0),
    'getbbox_min(0, "0-1")': P[:4].min(0),
    "getbbox_max(1)": OTHER.max(0),
    "getbbox_size(1)": np.ptp(OTHER, axis=0),
    "getbbox_center(0)": (P[:6].min(0) + P[:6].max(0)) / 2,
    'getpointbbox_min(0, "@id>6")': P[IDS > 6].min(0),
    "getpointbbox_max(0)": P.max(0),
    "getpointbbox_size(0)": np.ptp(P, axis=0),
    "getpointbbox_center(0)": (P.min(0) + P.max(0)) / 2,
    "relbbox(@P)": relative(P, P[:6]),
    "relpointbbox(1, @P)": relative(P, OTHER),
}


def test_boxes_in_vex(fast_target):
    split = [text.rpartition(";") for text in BOXES]
    code = "".join(f"{{ {start}{mark} v@out{n} = {result}; }}\n" for n, (start, mark, result) in enumerate(split))
    assert_each(run(code, fast_target), BOXES)


def test_the_output_nodes_write_what_is_wired(fast_target):
    network = {
        "own": node("global"),
        "new": node("geometryvopoutput", {"v": "own.P"}),
        "old": node("output", {"accel": "own.P", "id": "own.ptnum"}, contexttype="sop", outputcodelast="on"),
    }
    found = run(network, fast_target)
    for name, expected in {"P": P, "v": P, "accel": P, "id": N}.items():
        np.testing.assert_array_equal(found[name], expected)


def test_volume_nodes(fast_target):
    """Trilinear sampling gives back a linear field exactly."""
    box, slope = np.vstack([np.eye(3) * 4, [-2, -2, -2]]), np.array([1, -2, 0.5])
    centres = np.stack(np.meshgrid(*[np.arange(4) - 1.5] * 3, indexing="ij")[::-1], -1).astype(np.float32)
    fields = {"density": Volume((centres @ slope).astype(np.float32), box), "vel": Volume(centres * 2, box)}
    network = {
        "voxel": node("volumevopglobal"),
        "half": node("mulconst", {"val": "voxel.P"}, mulconst=0.5),
        "one": node("volumesamplefile", {"samplepos": "half.scaled"}, primnum=0),
        "three": node("volumesamplevfile", {"samplepos": "half.scaled"}, primnum="vel"),
        "out": node("volumevopoutput", {"density": "one.volumevalue"}),
        "keep": export("vel", "three.volumevalue"),
    }
    simulation = vopgen.Simulation(graph_of(network), fast_target, {"g": GeometryData(volumes=fields)})
    simulation.step()
    np.testing.assert_allclose(simulation.geometry["g"]["density"], centres @ slope / 2, atol=1e-6)
    np.testing.assert_allclose(simulation.geometry["g"]["vel"], centres, atol=1e-6)


def test_fallbacks_on_the_running_element(fast_target):
    nodes = {"rest": node("restpos"), "hue": node("rainbow"), "push": node("displacenml", amount=2)}
    points = {"P": np.float32([[1 / 3, 5, 6]]), "N": np.float32([[0, 0, 4]])}
    found = run_nodes(nodes, ["rest.restP", "hue.color", "push.dispP"], points, fast_target)
    np.testing.assert_allclose(np.vstack(list(found.values())), [[1 / 3, 5, 6], [0, 1, 0], [1 / 3, 5, 8]], atol=1e-6)


def test_copying_attributes(interpreted):
    found = run({"copy": node("copyattribs", attribs="P")}, "cpu")
    np.testing.assert_array_equal(found["P"], OTHER[np.arange(len(P)) % len(OTHER)])
    distances = np.linalg.norm(P[:, None] - OTHER, axis=2)
    found = run({"copy": node("copyattribs", attribs="P", maxdist=100)}, "cpu")
    np.testing.assert_array_equal(found["P"], OTHER[distances.argmin(1)])
