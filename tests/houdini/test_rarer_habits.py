"""Rarer functions, nodes and expressions that real scenes use."""

import numpy as np
import pytest

import vopgen
from tests.houdini.scene_writer import expression
from tests.houdini.test_scenes import LINE, SHOWN, positions, shot, sop

pytestmark = pytest.mark.usefixtures("interpreted")


def test_import_reads_a_point_and_keeps_the_value_where_there_is_none(tmp_path):
    scene = shot()
    code = """vector own, other, kept = 7;
        int found = import("P", own, 0) + import("P", other, 0, 1) + import("absent", kept, 0);
        @P = (own + other + kept) * found;"""
    scene.wrangle("w", code, "line", flags=SHOWN)
    assert positions(scene, tmp_path).tolist() == ((LINE + LINE[1] + 7) * 2).tolist()


def test_a_name_that_is_chosen_by_comparing_texts_is_known(tmp_path):
    scene = shot()
    code = 'string c = chs("of"); if (c == "points") c = "point"; if (c != "point") c = "x"; @P = attrib(0, c, "P", 1);'
    scene.wrangle("w", code, "line", of="points", flags=SHOWN)
    assert positions(scene, tmp_path).tolist() == [LINE[1].tolist()] * 2


@pytest.mark.parametrize(("active", "expected"), [("on", LINE * 4 + 1), ("off", LINE)])
def test_the_first_efit_is_unclamped_while_it_is_active(tmp_path, active, expected):
    scene = shot()
    sop(scene, "w", "attribvop", "line", flags=SHOWN)
    scene.node("w/in", "geometryvopglobal", outputs=["P"])
    ranges = {f"{name}_v": (end,) * 3 for name, end in {"smin": 0, "smax": 0.5, "tmin": 1, "tmax": 3}.items()}
    ports = {"val": "in", **{name[:4]: None for name in ranges}}
    scene.node("w/fit", "efit", ports, ["fitval"], {"signature": "v", "active": active, "smin": 0, **ranges})
    scene.node("w/out", "geometryvopoutput", {"P": "fit"})
    assert positions(scene, tmp_path).tolist() == expected.tolist()


def test_a_parm_of_all_the_elements_reads_the_detail_but_no_point(tmp_path):
    scene = shot()
    scene.wrangle("made", "v@size = {2, 3, 4};", "line", **{"class": "detail"})
    sop(scene, "w", "xform", "made", t=(expression("@size.y"), expression("@size.2"), 0), flags=SHOWN)
    assert positions(scene, tmp_path).tolist() == (LINE + np.array([3, 4, 0])).tolist()
    sop(scene, "w", "xform", "made", t=(expression("@P.y"), 0, 0), flags=SHOWN)
    with pytest.raises(vopgen.Error, match="varies by element"):
        positions(scene, tmp_path)


def test_object_merge_packs_each_source(tmp_path):
    scene = shot()
    sop(scene, "w", "object_merge", numobj=2, objpath1="../line", objpath2="../line", pack="on", flags=SHOWN)
    assert positions(scene, tmp_path).tolist() == [LINE.mean(axis=0).tolist()] * 2


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("for (i = 1; i <= 4; i++) n += i;", 10),
        ("for (i = 9; ; --i) { if (i % 2) continue; if (i < 4) break; n += i; }", 8 + 6 + 4),
        ("while (n < 5) { for (j = 0; j < 9; j += 1) { if (j == 2) break; n++; } }", 6),
        ("while (1) { n--; if (n < -2) return n * 2; }", -6),
    ],
)
def test_expressions_have_loops(tmp_path, statements, expected):
    scene = shot()
    sop(scene, "w", "xform", "line", t=(expression(f"{{ n = 0; {statements} return n; }}"), 0, 0), flags=SHOWN)
    assert positions(scene, tmp_path)[0, 0] == expected


def test_an_endless_loop_in_an_expression_is_stopped(tmp_path):
    scene = shot()
    sop(scene, "w", "xform", "line", scale=expression("{ while (1) ; }"), flags=SHOWN)
    with pytest.raises(vopgen.Error, match="100,000 turns"):
        positions(scene, tmp_path)


@pytest.mark.parametrize(
    ("parms", "takes_second"),
    [
        ({"expr1": 0}, False),
        ({"tests": 2, "expr1": 0, "expr2": 1, "mergecondition": "any"}, True),
        ({"tests": 2, "expr1": 0, "expr2": 1, "enable1": "off"}, True),
        ({"type1": "attrib", "attributes1": "P N"}, False),
        ({"type1": "attrib", "attributes1": "P N", "attribtype1": "any"}, True),
        ({"type1": "count", "countcomp1": "greater", "countval1": 2}, False),
        ({"type1": "count", "countcomp1": "greater", "countval1": 2, "testinput": "second"}, True),
        ({"type1": "hasinput", "hasinputtype1": "notwired", "testinput": "spare"}, True),
    ],
)
def test_switch_if_tests_expressions_and_geometry(tmp_path, parms, takes_second):
    scene = shot()
    sop(scene, "box", "box")
    sop(scene, "w", "switchif", "line", "box", flags=SHOWN, **parms)
    assert len(positions(scene, tmp_path)) == (8 if takes_second else 2)


@pytest.mark.parametrize(("type", "reach"), [("closedvolume", 0.5), ("thinplate", 0.7)])
def test_remesh_to_grid_follows_the_surface(tmp_path, type, reach):
    scene = shot()
    sop(scene, "box", "box")
    sop(scene, "w", "remeshgrid", "box", divisionsize=0.15, surfacetype=type, surfoffset=0.2, flags=SHOWN)
    assert np.abs(positions(scene, tmp_path)).max(axis=0) == pytest.approx([reach] * 3, abs=0.02)


def test_copies_follow_a_direction_of_four_floats(tmp_path):
    scene = shot()
    scene.wrangle("sites", "p@v = {1, 0, 0, 9};", "points")
    sop(scene, "points", "add", points=1)
    sop(scene, "ahead", "line", dir=(0, 0, 1))
    sop(scene, "w", "copytopoints::2.0", "ahead", "sites", flags=SHOWN)
    assert positions(scene, tmp_path)[1] == pytest.approx([1, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('primuv("../sheet", 0, "P", 0, 0.75, 0.75) + normal("../sheet", 0, 0.5, 0.5, 1)', 3.5),
        ('xyzdist(1, 3, 2, "../sheet", -1, 0) + isclosed("../sheet", 0) + isclosed("../line", 0)', 4),
        ('pointdist("../line", 1, "../sheet", 0, 0)', 1),
    ],
)
def test_an_expression_asks_about_a_surface(tmp_path, source, expected):
    scene = shot()
    sop(scene, "sheet", "grid", rows=2, cols=2)
    sop(scene, "w", "xform", "line", t=(expression(source), 0, 0), flags=SHOWN)
    assert positions(scene, tmp_path)[0, 0] == pytest.approx(expected)


def test_numbers_are_points_where_there_are_no_primitives(tmp_path):
    scene = shot()
    scene.node("cloud", "line", parms={"type": "points", "points": 5})
    sop(scene, "kept", "blast", "cloud", group="1-3", grouptype="guess", negate="on")
    sop(scene, "w", "add", "kept", prim0="1-$N", remove="on", flags=SHOWN)
    assert positions(scene, tmp_path)[:, 1].tolist() == [0.5, 0.75]


def test_a_subnets_missing_parm_is_zero_and_its_tabs_have_a_number(tmp_path):
    scene = shot()
    scene.node("w", "subnet", {"input1": "line"}, parms={"mode": (2, 2, 2)}, flags=SHOWN)
    sop(scene, "w/move", "xform", "(0)", t=(expression('ch("../gone")'), expression('ch("../mode1")'), 0), flags=SHOWN)
    with pytest.warns(vopgen.CodeWarning, match="'gone' of /obj/geo/w, which does not exist"):
        assert positions(scene, tmp_path).tolist() == (LINE + np.array([0, 2, 0])).tolist()


def offsetting(scene, network):
    """VOPs that add a parameter to `P`, and keep it in an attribute whose variable is named after a wired input."""
    scene.node(f"{network}/in", "global", outputs=["P"])
    scene.node(f"{network}/by", "parameter", outputs=["by"], parms={"parmname": "by", "floatdef": 0})
    scene.node(f"{network}/sum", "add", {"input1": "in", "input2": "by"}, ["sum"])
    scene.node(f"{network}/out", "output", {"P": "sum"})
    scene.node(f"{network}/name", "constant", outputs=["Value"], parms={"consttype": "string", "stringdef": "kept"})
    parms = {"signature": "f", "attrib": "other", "localvar": '`toupper(chs("attrib"))`'}
    scene.node(f"{network}/keep", "addattrib", {"attrib": "name", "adata": "by", "localvar": None}, parms=parms)


def test_a_parameter_vop_is_its_containers_wherever_paths_start(tmp_path):
    scene = shot()
    sop(scene, "w", "vopsop", "line", by=3, vex_cwdpath="..", flags=SHOWN)
    offsetting(scene, "w")
    assert positions(scene, tmp_path).tolist() == (LINE + 3).tolist()


def test_an_old_sop_has_a_vop_network_as_its_type(tmp_path):
    scene = shot()
    scene.node("vex", "vopnet")
    scene.node("vex/push", "sop")
    offsetting(scene, "vex/push")
    sop(scene, "first", "op:vex/push?push", "line", by=1)
    sop(scene, "w", "op:vex/push?push", "first", by=4, flags=SHOWN)
    assert positions(scene, tmp_path).tolist() == (LINE + 5).tolist()
    sop(scene, "w", "op:vex/gone?gone", "first", flags=SHOWN)
    with pytest.raises(vopgen.Error, match="the VOP network /obj/geo/vex/gone, which the scene lacks"):
        positions(scene, tmp_path)


def test_a_binding_to_a_parameter_of_another_input_reads_that_input(tmp_path):
    scene = shot()
    scene.wrangle("other", "v@goal = @P * 5;", "line")
    binding = {"bindings": 1, "bindname1": "goal", "bindparm1": "opinput1_aim"}
    scene.wrangle("w", "@P = v@opinput1_aim;", "line", "other", flags=SHOWN, **binding)
    assert positions(scene, tmp_path).tolist() == (LINE * 5).tolist()


def test_a_node_that_is_imported_alone_sees_the_wires_of_its_subnet(tmp_path):
    scene = shot()
    sop(scene, "w", "subnet", "line", "line", flags=SHOWN)
    inner = sop(scene, "w/move", "xform", "(0)", t=(expression('opninputs("..")'), 0, 0), flags=SHOWN)
    simulation = vopgen.Simulation(vopgen.import_hip(scene.save(tmp_path), inner), "cpu")
    assert simulation.cook(inner, 1)["P"][0].tolist() == [2, 0, 0]
