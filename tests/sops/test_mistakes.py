"""What users try first, and what they are told if it cannot work."""

import warnings

import numpy as np
import pytest

import vopgen
from tests.cook.graphs import cooked, expr, opened, sop, wrangle
from tests.harness import run_command
from tests.sops.chains import chain, faces

pytestmark = pytest.mark.usefixtures("interpreted")
BOX, BALL = ("box", {}), ("sphere", {"t": [5, 0, 0]})
OF_FACES = [
    ("polyextrude::2.0", {"dist": 1}),
    ("polyextrude", {"lt": [0, 0, 1]}),
    ("subdivide", {}),
    ("remesh::2.0", {"targetsize": 1}),
    ("polyreduce::2.0", {}),
    ("polybevel::3.0", {"offset": 0.1}),
    ("voronoifracture::2.0", {}, BOX),
    ("boolean::2.0", {}, BOX),
]


@pytest.mark.parametrize("step", OF_FACES, ids=lambda step: step[0])
def test_a_primitive_sphere_passes_a_sop_for_polygons_with_a_warning(step):
    with pytest.warns(UserWarning, match="no effect with primitive spheres; convert them to polygons"):
        assert chain(BALL, step).positions.tolist() == [[5, 0, 0]]


def test_boolean_warns_of_a_tool_that_cuts_nothing():
    with pytest.warns(UserWarning, match="no effect with packed primitives; unpack"):
        vopgen.sop.boolean(vopgen.sop.box(), vopgen.sop.pack(vopgen.sop.box()), booleanop="subtract")


@pytest.mark.parametrize(
    ("type", "parms"),
    [
        ("polyextrude::2.0", {"dist": 1, "group": "0-1"}),
        ("subdivide", {"subdivide": "0-4"}),
        ("polyfill", {}),
        ("edgedivide", {"group": "p0-1"}),
        ("edgecollapse", {"group": "p0-1"}),
        ("edgecusp", {"group": "*"}),
        ("dissolve::2.0", {"group": "p0-1"}),
        ("divide", {"removesh": 1}),
    ],
)
def test_other_primitives_outside_the_group_are_left_as_they_are(type, parms):
    open_box = vopgen.sop.blast(vopgen.sop.box(), group="5")
    others = vopgen.sop.merge(vopgen.sop.sphere(t=5, rad=2), vopgen.sop.pack(vopgen.sop.box(t=9)), vopgen.sop.volume())
    nodes = {"given": {"type": "input"}, "made": {"type": type, "inputs": ["given"], "parms": parms}}
    with warnings.catch_warnings(action="error"):
        alone, mixed = (
            cooked(nodes, inputs={"given": each}) for each in (open_box, vopgen.sop.merge(open_box, others))
        )
    expected = vopgen.sop.merge(alone, others)
    assert sorted(mixed["P"].tolist()) == sorted(expected["P"].tolist())
    assert sorted(mixed["primitive/intrinsic:type"]) == sorted(expected["primitive/intrinsic:type"])
    assert np.array_equal(vopgen.sop.bound(mixed)["P"], vopgen.sop.bound(expected)["P"])


def test_too_many_bricks_are_refused_before_any_is_cut():
    with pytest.raises(vopgen.Error, match=r"about 4,000,000,000 vertices"):
        chain(("grid", {"rows": 2, "cols": 2, "size": [10, 1]}), ("divide", {"brick": 1, "size": 1e-4}))
    assert len(faces(chain(("grid", {"rows": 2, "cols": 2}), ("divide", {"brick": 1, "convex": 0})))) == 100


@pytest.mark.parametrize(
    ("label", "type"), [("Transform", "xform"), ("Copy and Transform", "copyxform"), ("attribute_blur", "attribblur")]
)
def test_a_label_from_the_menu_leads_to_its_type(label, type):
    with pytest.raises(vopgen.Error, match=f"did you mean '{type}'\\?"):
        chain((label, {}))
    with pytest.raises(vopgen.Error, match=f"did you mean '{type}'\\?"):
        getattr(vopgen.sop, label)


def test_numbers_in_one_text_are_explained():
    with pytest.raises(vopgen.Error, match="parm t: '1, 0, 0' is text; give several numbers as a list"):
        chain(("box", {"t": "1, 0, 0"}))


def test_an_expression_reads_a_loops_metadata_by_a_named_wire():
    def lifted(path, **fields):
        lift = sop("xform", "each.piece", ty=expr(f'detail("{path}", "iteration", 0)')) | fields
        nodes = {"row": sop("grid", rows=2, cols=3), "each": sop("loop", "row", body={"lift": lift}, result="lift")}
        return cooked(nodes)["P"][:, 1].tolist()

    with pytest.raises(vopgen.Error, match="is a wire, and no node's path; list it under 'named'"):
        lifted("../each.metadata")
    assert lifted("turn", named={"turn": "each.metadata"}) == [0] * 4 + [1] * 4


def test_an_attribute_of_the_wrong_class_is_pointed_out():
    nodes = {"box": sop("box"), "parts": sop("connectivity", "box")}
    each = sop("loop", "parts", body={"same": sop("null", "each.piece")}, result="same", attrib="class")
    for last in (each, sop("sort", "parts", primsort="attribute", primattrib="class")):
        with pytest.raises(vopgen.Error, match="'class' is a point attribute, and no primitive attribute"):
            cooked(nodes | {"each": last})


def test_names_that_only_a_cook_makes_are_not_missed_by_the_check():
    code = 'setprimattrib(0, "rank" + itoa(@numprim), @primnum, -@primnum); s@name = "side" + itoa(@primnum);'
    named = ("attribwrangle", {"snippet": code, "class": "primitive"})
    with warnings.catch_warnings(action="error"):
        assert (
            faces(chain(BOX, named, ("sort", {"primsort": "attribute", "primattrib": "rank6"})))
            == faces(chain(BOX))[::-1]
        )
        halves = ("partition", {"rule": {"expand": "half`floor($PR / 3)`"}})
        assert len(faces(chain(BOX, halves, ("blast", {"group": "half1"})))) == 3
    with pytest.warns(UserWarning, match="unknown primitive group 'half2'"):
        chain(BOX, halves, ("blast", {"group": "half2"}))


@pytest.mark.parametrize(
    "last",
    [
        sop("sort", "late", ptsort="attribute", pointattrib="rank"),
        sop("scatter::2.0", "late", usedensityattrib=1, densityattrib="rank", npts=8),
        sop("measure::2.0", "late", measure="gradient", srcattrib="rank"),
    ],
    ids=lambda node: node["type"],
)
def test_an_empty_geometry_need_not_have_an_attribute(last):
    """A solver is empty before it starts."""
    state = {"geo": {"start": "box", "next": "ranked"}}
    late = sop("solver", state=state, body={"ranked": wrangle("f@rank = 1;", "late.geo")}, startframe=3)
    simulation = opened({"box": sop("box"), "late": late, "last": last})
    assert [simulation.cook("last", frame).count("point") for frame in (1, 2, 3)] == [0, 0, 8]
    with pytest.raises(vopgen.Error, match=r"node 'last': parm \w+attrib: .*'rank'"):
        opened({"late": sop("box"), "last": last})


@pytest.mark.parametrize("holder", ["loop", "solver"])
@pytest.mark.parametrize("how", ["name", "switch"])
def test_the_check_does_not_miss_what_a_late_turn_makes(holder, how):
    turn = "$F" if holder == "solver" else 'detail("turn", "value", 0)'
    named = {"named": {"turn": "body.metadata"}} if holder == "loop" else {}
    body = {
        "made": sop("enumerate", "body.geo", grouptype="point", attribname={"expand": f"rank`{turn}`"}) | named,
        "last": sop("switch", "body.geo", "made", input=expr(f"{turn} == 4") if how == "switch" else 1) | named,
    }
    if how == "switch":
        body["made"]["parms"]["attribname"] = "rank4"
    held = sop(holder, state={"geo": {"start": "box", "next": "last"}}, body=body)
    nodes = {"box": sop("box"), "body": held, "then": sop("timeshift", "body", frame=5)}
    assert cooked(nodes | {"out": sop("sort", "then", ptsort="attribute", pointattrib="rank4")}).count("point") == 8
    with pytest.raises(vopgen.Error, match="parm pointattrib: unknown point attribute 'rank99'"):
        cooked(nodes | {"out": sop("sort", "then", ptsort="attribute", pointattrib="rank99")})


def test_frames_before_a_solver_starts_stop_nothing(tmp_path):
    state = {"geo": {"start": "box", "next": "marked"}}
    late = sop("solver", state=state, body={"marked": wrangle("v@v = 2; i@variant = 0;", "late.geo")}, startframe=2)
    nodes = {"box": sop("box"), "late": late, "kinds": wrangle("i@variant = 0;", "box")}
    nodes |= {"fog": sop("isooffset", "late"), "copies": sop("copytopoints::2.0", "kinds", "late", useidattrib=1)}
    simulation = opened(nodes, outputs=[{"node": "late", "file": "v.$F.obj", "attribute": "v"}])
    simulation.run(tmp_path, frames="1-2")
    assert [vopgen.Geometry(tmp_path / f"v.{frame}.obj")["P"].tolist() for frame in (1, 2)] == [[], [[2, 2, 2]] * 8]
    assert [simulation.cook("copies", frame).count("point") for frame in (1, 2)] == [0, 64]
    fogs = [simulation.cook("fog", frame).data().volumes.values() for frame in (1, 2)]
    assert [max(np.max(volume.values) for volume in each) for each in fogs] == [0, 1]


def test_the_list_of_nodes_knows_pops_and_labels(capsys):
    assert "airresist" in run_command(capsys, "nodes", "popwind")[1]
    assert "did you mean 'xform'?" in run_command(capsys, "nodes", "transform")[1]


@pytest.mark.parametrize(
    ("shape", "divisions", "message"), [(BOX, 3, "whatever the divisions"), (("line", {"points": 3}), 1, "open curves")]
)
def test_polybevel_says_what_it_does_not_do_to_points(shape, divisions, message):
    with pytest.warns(UserWarning, match=message):
        chain(shape, ("polybevel::3.0", {"group": "1", "grouptype": "points", "offset": 0.1, "divisions": divisions}))
