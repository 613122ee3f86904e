"""The same bits on OpenCL. `VOPGEN_TEST_TARGETS=opencl pytest` also puts every other area's tests through it."""

import signal
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import vopgen
from tests.core import test_buffers, test_control, test_operations
from tests.harness import GALLERY, SMALL_EXAMPLES, graph_of, only_first
from tests.library import test_edge_cases
from tests.vex.test_stopping import PROGRAM
from vopgen.codegen.scalars import KNOWN_OPS
from vopgen.codegen.signature import OPENCL_TABLES
from vopgen.data import GeometryData, Topology
from vopgen.debug import assert_parity
from vopgen.ir.ops import OPS
from vopgen.standalone.building import build
from vopgen.standalone.profiles import Profiles
from vopgen.targets import open_target
from vopgen.types import Owner

ROOT = Path(__file__).parents[2]


def test_every_operation_has_a_spelling():
    for_lanes = {"fetch_along", "lanes", "any_lane", "add_lanes"}  # which only the CPU's text has
    assert set(OPS) - {"edit"} - for_lanes == KNOWN_OPS


def test_operations_and_control(opencl):
    test_operations.test_operations(opencl)
    test_control.test_divergence(opencl)
    test_control.test_gather_is_zero_out_of_range(opencl)


def test_edge_cases_that_the_driver_folds(opencl):
    test_edge_cases.test_each_edge_case_has_its_one_result(opencl)


@pytest.mark.parametrize("count", [0, 1, 128, 129, 20_003])
def test_compaction(opencl, count):
    test_buffers.test_every_type_survives_a_kernel_and_compaction(opencl, count)


@pytest.mark.parametrize("graph", only_first(SMALL_EXAMPLES + GALLERY), ids=lambda path: path.stem)
def test_the_examples(opencl, graph):
    assert_parity(graph, {"cpu": open_target("cpu"), "opencl": opencl}, frames=(1, 3))


def test_more_attributes_than_arguments(opencl):
    names = [f"a{number}" for number in range(OPENCL_TABLES + 5)]
    given = {name: np.arange(300, dtype=np.float32).reshape(100, 3) * at for at, name in enumerate(names)}
    code = "".join(f"v@{name} += {at};" for at, name in enumerate(names))
    simulation = vopgen.Simulation(graph_of(code), opencl, {"g": given})
    simulation.step(2)
    for at, name in enumerate(names):
        np.testing.assert_array_equal(simulation.geometry["g"][name], given[name] + 2 * at)


@pytest.mark.parametrize("columns", [1, OPENCL_TABLES + 1])
def test_columns_may_be_addressed_from_before_their_start(opencl, columns, monkeypatch):
    """As a rank's are, so that its points keep their numbers."""
    load = opencl.load

    def shifted(binary, signature):
        def launch(packed, *rest):
            begin, end, *tables = struct.unpack(layout := "=ii" + "Qii" * (1 + columns), packed)
            tables[3::3] = [address - 4 * 1000 for address in tables[3::3]]
            load(binary, signature)(struct.pack(layout, begin + 1000, end + 1000, *tables), *rest)

        return launch

    monkeypatch.setattr(opencl, "load", shifted)
    code = "".join(f"i@a{number} = @ptnum + {number};" for number in range(columns))
    simulation = vopgen.Simulation(graph_of(code), opencl, {"g": {"P": np.zeros((3, 3))}})
    simulation.step()
    for number in range(columns):
        assert (simulation.geometry["g"][f"a{number}"] - number).tolist() == [1000, 1001, 1002]


@pytest.mark.slow
def test_searches_and_bounds_of_an_awkward_soup(opencl):
    random = np.random.default_rng(0)
    places = random.random((3000, 3), np.float32)
    places[:900], places[900] = np.round(places[:900] * 4) / 4, np.nan  # ties, and pieces with no area
    sides = random.integers(2, 5, 900)
    offsets = np.cumsum([0, *sides], dtype=np.int32)
    topology = Topology(offsets, np.arange(offsets[-1], dtype=np.int32), sides > 2)
    code = """
        vector p = @P * 1.5 - 0.25, ray = @ptnum % 2 ? rand(@ptnum) * 2 - {1, 1, 1} : {0, -2, 0};
        i@nearest = nearpoint(0, p, 0.2);
        i[]@near = nearpoints(0, p, 0.3, @ptnum % 150);
        f@away = xyzdist(0, p, i@prim, v@uvw);
        vector hits[], uvs[];
        i@hits = intersect_all(0, p, ray, hits, i[]@prims, uvs, 0.01, -1);
        i@hit = intersect(0, p, ray, v@place, v@hit_uvw);
        v@box = getbbox_size(0) + getpointbbox_min(0);
    """
    inputs = {"g": GeometryData({Owner.POINT: {"P": places}}, topology)}
    assert_parity(graph_of(code), {"cpu": open_target("cpu"), "opencl": opencl}, inputs=inputs)
    simulation = vopgen.Simulation(graph_of(code), opencl, inputs)
    simulation.step()
    assert all(0.1 < np.mean(simulation.geometry["g"][name] >= 0) < 1 for name in ("nearest", "hit"))


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="a process cannot send itself Ctrl-C here")
def test_ctrl_c_stops_an_endless_loop(opencl):
    if "Portable Computing Language" not in opencl.description:
        pytest.skip("OpenCL does not promise this, and a GPU would be left spinning")
    subprocess.run([sys.executable, "-c", PROGRAM, "opencl"], check=True, timeout=120, cwd=ROOT)


def test_the_build_profile(opencl, tmp_path):
    built = build(graph_of("@P += 1;"), tmp_path, profiles=Profiles.parse(["opencl"]))
    assert opencl.description in built.compiled["opencl"]
    (kernel,) = tmp_path.glob("opencl/*.cl")
    assert opencl.device.build(kernel.read_text()).kernel_names == f"{kernel.stem}_run"
