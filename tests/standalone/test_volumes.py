"""A standalone program's .vdb files."""

import pytest

from tests.cook.graphs import opened, sop
from tests.sops.samples import contents
from tests.standalone.workshop import succeeds
from vopgen import formats
from vopgen.cook.checking import checked_graph
from vopgen.standalone.building import build


def graph_of(nodes):
    return {"version": 2, "nodes": nodes, "outputs": [{"node": list(nodes)[-1], "file": "out.$F4.vdb"}]}


@pytest.mark.slow
def test_a_program_writes_the_same_grids(workshop, tmp_path):
    nodes = {
        "ball": sop("sphere", type_="polymesh", t=[0.3, 0, 0]),
        "field": sop("vdbfrompolygons", "ball", voxelsize=0.04),
        "slope": sop("vdbanalysis", "field", operator="gradient"),
        "turned": sop("xform", "slope", r=[10, 20, 30], t=[1, 2, 3]),
        "both": sop("merge", "field", "turned"),
        "out": sop("vdbactivate", "both", regiontype="expand", expand={"expr": "$F - 3"}),
    }
    succeeds(workshop.program("grids", graph_of(nodes)), "--frames", "2-4", "-o", tmp_path)
    for frame in (2, 4):
        formats.write(tmp_path / "expected.vdb", opened(nodes).cook("out", frame).data())
        expected, actual = (formats.read(tmp_path / name) for name in ("expected.vdb", f"out.000{frame}.vdb"))
        assert len(actual.volumes) == 2 and contents(actual) == contents(expected)
    assert workshop.warnings["grids"] == []


def test_a_dense_volume_is_refused(tmp_path):
    graph = checked_graph(graph_of({"out": sop("volume", name="fog")}))
    (obstacle,) = build(graph, tmp_path, compiles=False).obstacles
    assert "the dense volume 'fog'" in obstacle
