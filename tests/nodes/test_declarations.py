"""Every type has a test, and a mistake in a node gets a message."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

import vopgen
from tests.harness import export, graph_of, node, run_command
from tests.nodes import test_geometry, test_maths, test_queries
from tests.nodes.table import parsed
from vopgen.nodes import node_type, node_types
from vopgen.vex.signatures import declarations

ROOT = Path(__file__).parents[2]
CASES = [case for group in test_maths.GROUPS.values() for case in group]
OTHER_TESTS = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("*.py") if path != Path(__file__))


def test_every_node_type_has_a_test():
    tabled = [
        text.split()[0] for text in (*(case[0] for case in CASES), *test_geometry.NODES, *test_queries.NODES) if text
    ]
    quoted = re.findall(r'"([\w:.]+)"', OTHER_TESTS)
    tested = {node_type(name).name for name in (*tabled, *quoted) if name in node_types()}
    untested = sorted({declared.name for declared in node_types().values()} - tested)
    assert not untested, f"no test names {', '.join(untested)}"


def test_every_function_of_the_maths_modules_has_a_test():
    """Each name that those modules declare is called in a case."""
    modules = ["maths", "vectors", "matrices", "quaternions", "transforms", "colours", "splines"]
    source = "".join((ROOT / f"vopgen/vex/functions/{name}.py").read_text("utf-8") for name in modules)
    declared = set(re.findall(r'[";] ?(?:\w+) (\w+)\(', source)) & declarations().keys()
    called = set(re.findall(r"(\w+)\(", " ".join(case[1] or "" for case in CASES)))
    called |= set(re.findall(r"(\w+)\(", (ROOT / "tests/vex/test_numerics.py").read_text("utf-8")))
    assert len(declared) > 60
    assert not sorted(declared - called)


def test_ports_and_parms_are_those_of_real_scenes(shared):
    families = {"arithmetic", "attributes", "colours", "components", "conversions", "geometry", "matrices"}
    families |= {"quaternions", "ranges", "transforms", "vectors"}
    with (shared / "houdini/vop_ports.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["type"] in node_types()]
    # Without a version, efit in a scene is an older asset with other ports.
    rows = [row for row in rows if node_type(row["type"]).family in families and row["type"] != "efit"]
    assert len(rows) > 60
    for row in rows:
        declared = node_type(row["type"])
        assert all(map(declared.input, re.findall(r"\w+", row["inputs"]))), row
        assert all(declared.has_output(name, {}) for name in re.findall(r"\w+", row["outputs"])), row
        assert all(map(declared.takes_parm, re.findall(r"(?:^|; )(\w+)=", row["parms"]))), row
        assert set(re.findall(r"(\w+) \(", row["signatures"])) <= set(declared.signatures), row


def test_the_nodes_command(capsys):
    code, listing = run_command(capsys, "nodes")
    assert code == 0
    assert {declared.name for declared in node_types().values()} <= set(listing.split())
    code, entry = run_command(capsys, "nodes", "twoway")
    assert code == 0
    assert all(line in entry for line in ("condition: int = 0", "result: T", 'condtype: true | false = "true"'))
    assert {"attribwrangle", "solver", "timeshift"} <= set(listing.split())
    entry = run_command(capsys, "nodes", "switch")[1]  # which is a VOP and a SOP
    assert all(line in entry for line in ("switcher: int = 0", "switch (SOP)", "0 or more", "input: int = 0"))
    entry = run_command(capsys, "nodes", "attribwrangle")[1]
    assert all(line in entry for line in ('auto | 32 | 64 = "auto"', "vex_numcount: int = 10"))
    code, message = run_command(capsys, "nodes", "normalise")
    assert code == 1
    assert "did you mean 'normalize'" in message


def lower(network):
    vopgen.Simulation(graph_of(network), "cpu", {"g": {"P": np.zeros((2, 3), np.float32)}}).step()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("xform trs=6 > xformpos", "parm 'trs': unknown choice '6'"),
        ("xform xyz=xyx > xformpos", "parm 'xyz'.*did you mean"),
        ("vecgetcompon part=3 > fval", "parm 'part'"),
        ("spline spline=bezer key1=1 > val", "unknown spline basis 'bezer'.*'bezier'"),
        ("spline > val", "'key1' needs a wire"),
        ("ctransform tospace=cspace:Lab > to", "unknown colour space 'lab'"),
        ("composite op=screen > clr", "unknown choice 'screen'"),
        ("global contexttype=surface > P", "parm 'contexttype'"),
        ("importattrib input_index=2 > adata", "reads input 2"),
        ("getattrib atype=edge > adata", "attribute class 'edge'"),
        ("findattribval attrib=P > elemid", "'P' is of type vector"),
        ("invert val=name > inverse", "parm 'val'"),
    ],
)
def test_a_mistake_names_the_node(text, message):
    each, output = parsed(text, {"i": "own.ptnum"})
    with pytest.raises(vopgen.Error, match=f"node 'odd one'.*{message}"):
        lower({"own": node("geometryvopglobal"), "odd one": each, "keep": export("kept", f"odd one.{output}")})


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("@P *= maketransform(0, 6, 0, 0, 1);", "there is no order 6"),
        ("@P = cracktransform(0, 0, 5, 0, ident());", "there is no part 5"),
        ('f@x = spline("lineal", 0.5, 1, 2);', "did you mean 'linear'"),
        ("f@x = lkspline(0.5, 1, 0, 2);", "needs a position"),
        ('f@x = lkspline(0.5, 1, 0, "two", 1);', "cannot convert a string"),
        ('@P = spline("linearsolve", 0.5, @P, @P);', "only floats"),
    ],
)
def test_a_mistake_names_the_line(code, message):
    with pytest.raises(vopgen.Error, match=f"(?s)line 1.*{message}"):
        lower(code)
