"""`vopgen sheet`, `run --check-finite`, and gdb."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.cook.graphs import sop, wrangle
from tests.harness import export, graph_of, node
from vopgen.cli import main

NODES = {
    "global": node("geometryvopglobal"),
    "speed": node("length", {"vec": "global.v"}),
    "parts": node("vectofloat", {"vec": "global.v"}),
    "huge": node("mulconst", {"val": "speed.len"}, mulconst={"parameter": "gain"}),
    "later": node("multiply", {"input1": "huge.scaled", "input2": "global.Frame"}),
    "keep": export("heat", "later.product"),
}
GRAPH = graph_of(NODES, frames={"end": 3}, parameters={"gain": {"type": "float", "value": 2}})


@pytest.fixture
def vopgen(tmp_path, capsys, monkeypatch):
    """Runs a command beside graph.json and points.npz, in which point n moves at the speed 5n."""
    monkeypatch.chdir(tmp_path)
    n = np.arange(5, dtype=np.float32)[:, None]
    np.savez("points.npz", P=n * np.float32([0, 1, 0]), v=n * np.float32([3, 4, 0]), dead=np.int32([0, 1, 0, 0, 0]))

    def run(line, graph=GRAPH):
        if graph["version"] == 1:
            graph = graph | {"geometry": {"g": graph["geometry"]["g"] or {"file": "points.npz"}}}
        (tmp_path / "graph.json").write_text(json.dumps(graph))
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        out, err = capsys.readouterr()
        return err if stop.value.code else out

    return run


def table(text):
    return {column[0]: list(column[1:]) for column in zip(*csv.reader(io.StringIO(text)), strict=True)}


def test_the_table_with_a_filter_and_its_summary(vopgen):
    lines = vopgen("sheet graph.json --frame 3 --filter @P.y>1 --attributes heat --rows 2").splitlines()
    assert lines[0] == "graph, frame 3: 3 of 5 point rows"
    expected = "point heat|2 60|3 90|...|min 60|mean 90|max 120"
    assert "|".join(" ".join(line.split()) for line in lines[1:]) == expected


def test_probes_follow_their_points_and_reach_unwired_ports(vopgen):
    graph = GRAPH | {"steps": [*GRAPH["steps"], {"reap": "g"}]}
    found = table(vopgen("sheet graph.json --probe speed.len --probe net/parts.fval2 --probe global.v --csv", graph))
    assert found["speed.len"] == ["0.0", "10.0", "15.0", "20.0"]
    assert found["net/parts.fval2"] == found["global.v.y"] == ["0.0", "8.0", "12.0", "16.0"]


def solving():
    body = {"rise": wrangle("@P.y += 1;", "sim.geo"), "more": wrangle("@P.y += 10;", "rise")}
    nodes = {
        "read": sop("file", file="points.npz"),
        "heated": sop("attribvop", "read") | {"network": "net"},
        "sim": sop("solver", body=body, state={"geo": {"start": "heated", "next": "more"}}),
    }
    return {"version": 2, "nodes": nodes, "networks": GRAPH["networks"], "parameters": GRAPH["parameters"]}


@pytest.mark.parametrize(("path", "y"), [("read", 0), ("sim", 33), ("sim/rise", 23), ("/sim.geo", 33)])
def test_any_node_at_any_frame(vopgen, path, y):
    assert table(vopgen(f"sheet graph.json --node {path} --frame 3 --csv", solving()))["P.y"][0] == f"{y}.0"


def test_probes_and_patterns_in_a_graph_of_sops(vopgen):
    found = table(vopgen("sheet graph.json --frame 2 --probe speed.len --attributes ^P,^v,^s* --csv", solving()))
    assert list(found) == ["point", "dead", "heat", "speed.len"] and found["speed.len"][:2] == ["0.0", "5.0"]
    assert "no node runs the network 'net'" in vopgen("sheet graph.json --probe speed.len --node read", solving())


def test_an_input_keeps_its_name_beside_a_node(vopgen, tmp_path):
    (tmp_path / "one.obj").write_text("v 7 0 0\n")
    assert table(vopgen("sheet graph.json --node solver/net --input g=one.obj --csv"))["P.x"] == ["7.0"]


def test_voxels(vopgen):
    nodes = {
        "global": node("volumevopglobal"),
        "sum": node("add", {"input1": "global.ix", "input2": "global.iy"}),
        "out": node("volumevopoutput", {"density": "sum.sum"}),
    }
    volume = {"resolution": [3, 2, 1], "min": [0, 0, 0], "max": [3, 2, 1]}
    graph = graph_of(nodes, geometry={"g": {"volumes": {"density": volume}}})
    found = table(vopgen("sheet graph.json --probe global.P --filter @density>1 --csv", graph))
    assert (found["voxel"], found["iy"], found["density"]) == (["2", "4", "5"], ["0", "1", "1"], ["2.0", "2.0", "3.0"])
    assert found["global.P.x"] == ["2.5", "1.5", "2.5"]


def test_a_geometry_file(vopgen, tmp_path):
    (tmp_path / "one.obj").write_text("v 0 0 0\nv 0.1 0 0\nv 0 1 2\nf 1 2 3\n")
    assert table(vopgen("sheet one.obj --csv"))["P.x"] == ["0.0", "0.1", "0.0"]
    vopgen("sheet one.obj --class vertex -o corners.csv")
    assert sorted(table((tmp_path / "corners.csv").read_text())["(point)"]) == ["0", "1", "2"]


def test_strings_stay_text_and_prints_stay_out(vopgen):
    graph = graph_of('s@name = "=1+1,\\n[red]" + chr(27); f[]@list = {1, 2.5}; printf("noise\\n");')
    found = table(vopgen("sheet graph.json --csv --filter 0", graph))
    assert (found["name"], found["list"]) == (["'=1+1,\n[red]\\x1b"], ["{1.0, 2.5}"])
    assert r"=1+1,\n[red]\x1b" in vopgen("sheet graph.json", graph)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--probe sped.len", "--probe sped.len: unknown node 'sped'; did you mean 'speed'?"),
        ("--probe speed.out", "unknown output 'out'; expected one of 'len'"),
        ("--probe speed", "expected NODE.PORT"),
        ("--probe speed.len --class vertex", "runs for each point"),
        ("--frame 0", "has no frame 0; its frames run from 1 on"),
        ("--node sover", "unknown node 'sover'; did you mean 'solver'"),
        ("--filter @heet>1", "--filter: group: there is no attribute 'heet'"),
        ("--attributes Cd", "unknown point attribute 'Cd'"),
        ("--class voxel", "has no volumes"),
        ("-o points.npz", "ends in .csv"),
    ],
)
def test_mistakes(vopgen, options, message):
    assert message in vopgen(f"sheet graph.json {options}")


def test_check_finite_names_the_first(vopgen, fast_target, tmp_path):
    # 15 * 1.2e37 * 2 is the first product over 3.4e38, in order of frame and then of point.
    message = vopgen(f"run graph.json --check-finite --set gain=1.2e37 --target {fast_target} -o out")
    assert "frame 2: step 'net': point 3: node 'later', output 'product' is inf" in message
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["g.0001.obj"]
    assert "3 files" in vopgen(f"run graph.json --check-finite --target {fast_target} -o out")


def test_check_finite_in_vex(vopgen):
    nodes = {"read": sop("file", file="points.npz"), "big": wrangle("f@big = v@v.x * 1e38;", "read")}
    assert "node 'big': point 2: line 1" in vopgen("run graph.json --check-finite", {"version": 2, "nodes": nodes})
    graph = graph_of("float big = v@v.x * 1e38;\n@P.x = big - big;")
    assert "point 2: line 1" in (message := vopgen("run graph.json --check-finite", graph))
    assert "'big' is inf" in message


@pytest.mark.skipif(not shutil.which("gdb"), reason="no gdb here")
def test_gdb_steps_through_the_generic_code(vopgen, tmp_path, pytestconfig):
    vopgen("check graph.json")
    commands = ["set breakpoint pending on", "break net_step if index.raw[0] == 2", "run", *["next"] * 4, "info locals"]
    program = [sys.executable, "-m", "vopgen", "run", "graph.json", "--target", "debug"]
    done = subprocess.run(
        [
            "gdb",
            "-nx",
            "-batch",
            "-iex=set debuginfod enabled off",
            *(f"-ex={c}" for c in commands),
            "--args",
            *program,
        ],
        env=os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    if "ptrace" in done.stderr:
        pytest.skip("this system lets no debugger run")
    assert "const Float speed = length(v);" in done.stdout
    assert "speed = {raw = {10}}" in done.stdout


def test_a_file_is_given_no_frame_that_it_does_not_have(vopgen, tmp_path):
    for name in ("one.obj", "dust.0048.obj"):
        (tmp_path / name).write_text("v 0 0 0\n")
    assert vopgen("sheet one.obj").startswith("one: 1 of 1 point rows")
    assert vopgen("sheet dust.0048.obj --frame 48").startswith("dust.0048: 1 of 1 point rows")
    assert vopgen("sheet dust.$F4.obj").startswith("dust, frame 48: 1 of 1 point rows")
