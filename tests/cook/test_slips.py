"""Graphs as people really write them, and what a check says of those that cannot run."""

import warnings

import numpy as np
import pytest

import vopgen
from tests.cook.graphs import cooked, expr, opened, row, sop, wrangle

pytestmark = pytest.mark.usefixtures("interpreted")


def rising(**parms):
    body = {"up": wrangle("@P.y += 1; i@piece = @ptnum / 2;", "sim.geo")}
    return {"a": row(4), "sim": sop("solver", body=body, state={"geo": {"start": "a", "next": "up"}}, **parms)}


def by_point(source, **parms):
    body = {"count": wrangle("@P.z = @numpt;", "each.piece")}
    return {"each": sop("loop", source, body=body, result="count", class_="point", **parms)}


@pytest.fixture
def late_sequence(tmp_path):
    """Frames 5 to 7, each a point at the height of its frame."""
    for frame in (5, 6, 7):
        (tmp_path / f"a.{frame:04}.obj").write_text(f"v 0 {frame} 0\n")
    return str(tmp_path / "a.$F4.obj")


def test_with_no_piece_attribute_each_element_is_a_piece():
    assert cooked({"a": row(3)} | by_point("a", useattrib=True, attrib=""))["P"][:, 2].tolist() == [1, 1, 1]


def test_a_loop_has_no_pieces_before_its_solver_starts():
    simulation = opened(rising(startframe=3) | by_point("sim", attrib="piece"))
    assert simulation.cook("each", 1).count() == 0
    assert simulation.cook("each", 3)["P"][:, 2].tolist() == [2, 2, 2, 2]
    with pytest.raises(vopgen.Error, match="did you mean 'piece'"):
        opened(rising() | by_point("sim", attrib="peice"))


def test_a_sequence_needs_only_the_frames_that_are_asked_for(late_sequence, tmp_path):
    nodes = {"in": sop("file", file=late_sequence), "up": wrangle("@P.y += 10;", "in")}
    assert cooked(nodes, 6)["P"][0, 1] == 16
    assert cooked(nodes | {"later": sop("timeshift", "up", frame=expr("$F - 20"))}, 27)["P"][0, 1] == 17
    assert cooked(nodes | {"in": sop("input")}, 5, inputs={"in": late_sequence})["P"][0, 1] == 15
    assert opened(nodes).run(tmp_path / "out", "5-7").files == 3
    with pytest.raises(vopgen.Error, match="frame 4 of the sequence is missing"):
        opened(nodes).run(tmp_path / "early", "4-7")
    with pytest.raises(vopgen.Error, match=r"a\.0001\.obj: cannot read"):
        opened(nodes).step()


@pytest.mark.parametrize(
    "holder",
    [
        sop("timewarp", "in", inrange=[5, 7], outrange=[5, 7]),
        sop("cache", "in", anyframe=False, range=[5, 7, 1]),
        sop("timeblend", "in", holdlast=True, lastframe=7),
        sop("retime", "in", evalmode="frame", frame=expr("min($F, 7)")),
    ],
    ids=lambda holder: holder["type"],
)
def test_a_run_may_outlast_a_sequence_whose_last_frame_is_held(late_sequence, tmp_path, holder):
    simulation = opened({"in": sop("file", file=late_sequence), "held": holder}, frames={"start": 5, "end": 9})
    assert simulation.run(tmp_path / "out").files == 5
    assert simulation.cook("held", 9)["P"][0, 1] == 7


@pytest.mark.parametrize("name", ["$HIP/a.$F4.obj", "${GRAPH}\\a.$F4.obj", "$HIP/a.`padzero(4, $F)`.obj"])
@pytest.mark.parametrize("type", ["file", "filecache::2.0"])
def test_a_file_may_start_from_a_variable(late_sequence, tmp_path, monkeypatch, type, name):
    monkeypatch.chdir(tmp_path)
    parms = {} if type == "file" else {"loadfromdisk": True, "filemethod": "explicit"}
    assert cooked({"in": sop(type, file=name, **parms)}, 6, frames={"start": 5})["P"][0, 1] == 6


def test_a_solver_starts_from_its_input_if_its_state_has_no_start():
    nodes = rising()
    nodes["sim"] |= {"inputs": ["a"], "state": {"geo": {"next": "up"}}}
    assert cooked(nodes, 2)["P"][:, 1].tolist() == [2, 2, 2, 2]


def test_a_solver_refuses_to_run_far_beyond_the_frame_that_is_asked_for():
    for nodes in (rising(startframe=-(10**9)), rising() | {"far": sop("timeshift", "sim", frame=1e12)}):
        with pytest.raises(vopgen.Error, match=r"node 'sim': it would take [0-9,]+ frames.*raise 'iterations'"):
            cooked(nodes)
    assert cooked(rising(), 20, limits={"iterations": 5})["P"][0, 1] == 20


def test_a_check_does_not_warn_of_what_a_blocked_node_may_make():
    nodes = {"a": sop("no_such_type"), "b": sop("blast", "a", group="made_by_a")}
    with warnings.catch_warnings(action="error"), pytest.raises(vopgen.Error, match="no_such_type"):
        opened(nodes)
    with pytest.warns(vopgen.CodeWarning, match="made_by_a"):
        opened(nodes, inputs={"a": {"P": np.zeros((1, 3))}})


def test_a_node_that_fails_at_each_frame_of_a_trail_is_named_once(tmp_path):
    with pytest.raises(vopgen.Error) as raised:
        opened({"in": sop("file", file=str(tmp_path / "a.$F4.obj")), "trail": sop("trail", "in", length=20)})
    assert len(raised.value.problems) == 1


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (sop("timeshift", "a", frame="$F - 2"), r'write an expression as \{"expr"'),
        (sop("block_begin", "a", blockpath="../gone"), "names no Block End"),
        (sop("blast", "a", group="0 $F"), r'is plain text; .* write \{"expand"'),
        (sop("xform", "a", tq=1), "unknown parm 'tq'"),
        ({"type": "file", "file": "a.obj"}, "name a geometry file in 'parms'"),
    ],
)
def test_a_slip_is_told_how_to_mend_it(node, message):
    with pytest.raises(vopgen.Error, match=message):
        opened({"a": row(1), "b": node})


@pytest.mark.parametrize("frame", [np.nan, np.inf, "3"])
def test_a_frame_is_a_finite_number(frame):
    with pytest.raises(vopgen.Error, match="frame: expected a finite number"):
        cooked(rising(), frame)


def test_a_component_is_named_as_in_houdini():
    nodes = {"a": sop("grid", rows=2, cols=2, sizex=4), "b": sop("xform", "a", tz=expr("$F"), t=[1, 2, 0], sy=2)}
    points = cooked(nodes, 3)["P"]
    assert (points.min(0).tolist(), points.max(0).tolist()) == ([-1, 2, -2], [3, 2, 8])


@pytest.mark.parametrize(("text", "frame"), [("log($F - 1)", 2), ("log($F - 8)", 9)])
def test_an_error_at_the_first_frame_spares_the_others(text, frame, tmp_path):
    simulation = opened({"a": row(1), "b": sop("xform", "a", t=[0, expr(f"{text} + 5"), 0])}, frames={"end": 9})
    assert simulation.cook("b", frame)["P"][0, 1] == 5
    assert simulation.run(tmp_path / "late", frame).files == 1
    with pytest.raises(vopgen.Error, match=r"frame 1: node 'b': parm t"):
        simulation.run(tmp_path / "all")


def test_a_node_that_has_failed_a_check_is_not_then_passed_over(tmp_path):
    nodes = {"a": sop("input"), "b": wrangle("@P.y = 1;", "a"), "c": sop("null", "b")}
    simulation = opened(nodes, inputs={"a": {"P": np.zeros((1, 3))}})
    simulation.parameters["b/snippet"] = "@P.y = ;"
    for attempt in (lambda: simulation.run(tmp_path), lambda: simulation.run(tmp_path), lambda: simulation.cook("c")):
        with pytest.raises(vopgen.Error, match="unexpected ';'"):
            attempt()


@pytest.mark.parametrize(
    "node",
    [
        wrangle({"expand": "@P.y = `npoints('../counted')`;"}, "a"),
        sop("xform", "a", t=[0, expr("npoints('../counted')"), 0]),
        sop("xform", "a", t=[0, 3, 0], xOrd=expr("npoints('../counted')")),
    ],
)
def test_what_a_check_has_guessed_is_not_kept(node):
    nodes = {"a": sop("input"), "counted": row(3), "b": node}
    assert cooked(nodes, inputs={"a": {"P": np.zeros((1, 3))}})["P"].tolist() == [[0, 3, 0]]


@pytest.mark.parametrize("iterations", [0, 3])
def test_the_turns_that_a_check_takes_of_a_loop_are_not_kept(iterations):
    body = {"pick": sop("switch", "b", "b", "c", input=expr("detail('../meta', 'iteration', 0)"))}
    body["meta"] = sop("null", "each.metadata")
    nodes = {name: sop("input") for name in "abc"}
    nodes["each"] = sop("loop", body=body, state={"geo": {"start": "a", "next": "pick"}}, iterations=iterations)
    inputs = {name: {"P": np.zeros((count, 3))} for count, name in enumerate("abc", 1)}
    assert cooked(nodes, inputs=inputs).count() == max(iterations, 1)


def test_missing_frames_may_be_allowed_by_a_setting(late_sequence, tmp_path):
    simulation = opened({"in": sop("file", file=late_sequence)}, frames={"start": 5})
    simulation.parameters["in/missingframe"] = "empty"
    assert simulation.run(tmp_path / "out", "5-8").files == 4
