"""Editing a document, with no server and no browser."""

import json
import re

import pytest

import vopgen
from tests.cook.graphs import row, sop, wrangle
from vopgen.editor.cooking.problems import tolerated
from vopgen.editor.cooking.settings import with_settings_written
from vopgen.editor.documents import code, files, labels
from vopgen.editor.documents.document import Document, NeedsConsent
from vopgen.editor.documents.fields import Editing, described
from vopgen.editor.documents.levels import network_at
from vopgen.editor.documents.networks import Findings, Port
from vopgen.editor.documents.outline import Outline
from vopgen.editor.documents.trees import at, put
from vopgen.errors import Error
from vopgen.graph.parameters import Parameter
from vopgen.nodes import reference as vop_types
from vopgen.tracing import reference as sop_types

pytestmark = pytest.mark.usefixtures("interpreted")
CHAIN = {
    "row": row(3),
    "lift": wrangle('@P.y += chf("by");', "row", spare={"by": 2.0}),
    "again": wrangle('@P.y += ch("../lift/by");', "lift"),
}
BY = ("nodes", "lift", "spare", "by")


def graph(nodes):
    return {"version": 2, "nodes": nodes, "outputs": [{"node": list(nodes)[-1], "file": "a.$F.ply"}]}


def level(document, path=""):
    return network_at(Outline(document), path, Findings(), {})


def heights(document, node, frame=1):
    return vopgen.Simulation(document, "cpu").cook(node, frame)["P"][:, 1].tolist()


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr("vopgen.editor.documents.drafts.cache.folder", lambda: tmp_path / "cache")
    (path := tmp_path / "graph.json").write_text(json.dumps(graph(CHAIN)))
    return path


def change_elsewhere(file, keys, value):
    file.write_text(json.dumps(put(json.loads(file.read_text()), keys, value)))


@pytest.mark.parametrize("holder", [None, "dopnet", "attribvop"])
def test_every_node_can_be_added_and_shows_its_parms_as_widgets(holder):
    top = level(files.BLANK)
    path = top.path_of(top.add(holder, [0, 0], None)) if holder else ""
    types = [each["type"] for each in level(top.document, path).catalogue()]
    assert len(types) > 25
    for type in types:
        network = level(top.document, path)
        name = network.add(type, [0, 0], None)
        assert json.dumps(network.described()) and network.help(name), type
        for field in network.fields(name):
            shown = described(field, network.document, 1, None)
            assert shown["kind"] != "json" or field.kind == "json", (type, field.name)


def test_renaming_deleting_and_pasting_keep_the_wires_and_the_references():
    network = level(graph(CHAIN))
    network.rename("lift", "raise")
    assert heights(network.document, "again") == [4] * 3
    copies = network.pasted(network.copied(["raise", "again"]), [3, 0])
    assert [network.nodes[name]["inputs"] for name in copies] == [["row"], [copies[0]]]
    network.delete([copies[0]])
    assert heights(network.document, copies[1]) == [2] * 3
    with pytest.raises(Error, match="cycle"):
        network.connect(Port("again", "0"), Port("row", "inputs/0"))


@pytest.mark.parametrize(("type", "frame", "expected"), [("solver", 3, 3), ("repeat", 1, 10)])
def test_a_new_solver_or_loop_feeds_its_body_back(type, frame, expected):
    top = level(graph({"row": row(2)}))
    name = top.add(type, None, Port("row", "0"))
    inner = level(top.document, f"/{name}")
    step = inner.add("attribwrangle", None, Port(f"<from>/{name}.geo", "0"))
    inner.put((*inner.keys, step, "parms", "snippet"), "@P.y += 1;")
    document = put(inner.document, ("nodes", name, "parms"), {"iterations": 10} if type == "repeat" else None)
    assert heights(document, name, frame) == [expected] * 2


@pytest.mark.parametrize("type", ["solver", "repeat", "loop", "subnet"])
def test_an_empty_body_passes_its_input_on(type):
    top = level(graph({"box": sop("box")}))
    name = top.add(type, None, Port("box", "0"))
    assert set(heights(top.document, name)) == {-0.5, 0.5}


def test_keys_and_expressions():
    document = graph(CHAIN)
    field = next(each for each in level(document).fields("lift") if each.name == "by")
    document = Editing(field, Editing(field, document, 1).toggle_key(), 11).set("4")
    assert heights(document, "lift", 6) == [3] * 3
    assert at(Editing(field, document, 6).freeze(), BY) == 3
    assert heights(Editing(field, document, 1).set("$F * 5"), "lift", 6) == [30] * 3
    with pytest.raises(Error, match="finite"):
        Editing(field, document, 1).set("nan")


def test_a_slider_comes_with_its_call_and_goes_with_it_unless_it_was_moved():
    node, both = ("nodes", "row"), 'chf("a") + chi("b"); // chf("c")\n@Cd = chramp("tint", 0);'
    document = code.with_sliders(graph(CHAIN), node, "", both)
    spare = at(document, (*node, "spare"))
    assert list(spare) == ["a", "b", "tint"] and Parameter.parse(spare["b"]).type == "int"
    document = code.with_sliders(put(document, (*node, "spare", "a"), 0.5), node, both, "")
    assert at(document, (*node, "spare")) == {"a": 0.5}


def test_a_mistake_stays_with_its_node(file):
    nodes = {"odd": sop("nosuchsop"), "loose": sop("null", "nowhere"), "row": row(2)}
    assert {each.node for each in tolerated(graph(nodes), file)[1]} == {"/odd", "/loose"}


def test_a_drag_is_undone_as_one_step(file):
    document = Document(file)
    for value in (3, 4, 5):
        document.edit(put(document.json, BY, value), gesture="drag")
    document.undo()
    assert at(document.json, BY) == 2 and not document.is_unsaved
    document.redo()
    assert at(document.json, BY) == 5


def test_a_save_keeps_what_was_changed_elsewhere(file):
    document, count = Document(file), ("nodes", "row", "parms", "vex_numcount")
    document.edit(put(document.json, BY, 5))
    change_elsewhere(file, count, 1)
    document.save()
    assert heights(file, "lift") == [5]

    document.edit(put(document.json, BY, 6))
    change_elsewhere(file, BY, 7)
    with pytest.raises(Error, match="changed elsewhere"):
        document.save()
    document.settle_clashes(prefers_mine=False)
    assert heights(file, "lift") == heights(document.json, "lift") == [7]


@pytest.mark.parametrize("theirs", ['{"version": 2, "nodes": {', f"// mine\n{json.dumps(graph(CHAIN))}"])
def test_a_save_asks_before_it_loses_a_half_typed_file_or_comments(file, theirs):
    document = Document(file)
    document.edit(put(document.json, BY, 5))
    file.write_text(theirs)
    with pytest.raises(NeedsConsent) as asked:
        document.save()
    file.write_text(f"{theirs} ")
    with pytest.raises(NeedsConsent) as again:  # since the consent was for what it held before
        document.save(None, asked.value.consent)
    assert file.read_text() == f"{theirs} "
    document.save(None, again.value.consent)
    assert heights(file, "lift") == [5] * 3


def test_saving_under_another_name_asks_and_keeps_paths_working(file, tmp_path):
    (tmp_path / "up.vfl").write_text("@P.y = 9;")
    change_elsewhere(file, ("nodes", "again"), {"type": "attribwrangle", "inputs": ["row"], "file": "up.vfl"})
    document = Document(file)
    (tmp_path / "taken.json").write_text("{}")
    with pytest.raises(NeedsConsent, match=r"taken\.json exists already"):
        document.save("taken.json")
    with pytest.raises(Error, match=r"must end in \.json"):
        document.save("shot.hip")
    document.save("far/moved.json")
    assert heights(tmp_path / "far/moved.json", "again") == [9] * 3


def test_a_graph_that_would_not_open_again_is_not_saved(file):
    document, before = Document(file), file.read_bytes()
    document.edit(put(document.json, ("nodes", "row", "inputs"), 5))
    with pytest.raises(Error, match="inputs"):
        document.save()
    assert file.read_bytes() == before


def test_unsaved_work_comes_back_until_it_is_saved(file):
    document = Document(file)
    document.edit(put(document.json, BY, 5))
    document.keep_draft()
    later = Document(file)
    assert later.is_recovered and at(later.json, BY) == 5
    later.save()
    assert not Document(file).is_recovered


def test_settings_are_written_where_the_graph_holds_them(file):
    vops = {"nodes": {"c": {"type": "constant", "parms": {"floatdef": 1.0}}}}
    nodes = {"a": sop("grid", sizex=4, spare={"knob": 1}), "v": sop("attribvop", "a") | {"network": "n"}}
    rise = {"type": "float", "keys": [{"frame": 1, "value": 0}]}
    file.write_text(json.dumps(graph(nodes) | {"networks": {"n": vops}, "parameters": {"rise": rise}}))
    document, settings = Document(file).json, {"a/sizey": 3, "a/knob": 2, "v/c/floatdef": 5.0, "rise": 7}
    edited = with_settings_written(document, tolerated(document, file)[0], settings, {})
    assert (edited["nodes"]["a"]["parms"], edited["nodes"]["a"]["spare"]) == ({"size": [4, 3]}, {"knob": 2})
    assert edited["networks"]["n"]["nodes"]["c"]["parms"] == {"floatdef": 5.0}
    assert edited["parameters"] == {"rise": {"type": "float", "value": 7}}


def test_declared_names_are_put_into_words():
    """A few may wait for their words in labels.py, since they are shown as they are."""
    assert vopgen.Simulation  # whose engine declares some of the SOPs
    sops, vops = ([each for family in own.by_family().values() for each in family] for own in (sop_types, vop_types))
    names = {name for each in sops for name in each.parms} | {labels.bare(each.name) for each in (*sops, *vops)}
    names |= {port.name for each in vops for port in (*each.inputs, *each.settings)}
    parts = {
        part for name in names - {*labels._PARMS, *labels._TYPES} for part in re.findall("[a-z]{3,}|[A-Z][a-z]+", name)
    }
    raw = sorted(part for part in parts if not labels._split(part.lower()))
    assert len(raw) < len(parts) / 50, raw
    assert labels.parm_label("usemaxsteps") == "Use Max Steps"


def test_the_users_own_names_are_not_taken_for_shorthand():
    document = graph({"row": row(3), "lift": wrangle("", "row", spare={"valid": 1, "wind_speed": 1, "fadeIn": 1})})
    shown = [
        described(each, document, 1, None)["label"] for each in level(document).fields("lift") if each.group == "spare"
    ]
    assert shown == ["Valid", "Wind Speed", "Fade In"]


@pytest.mark.parametrize("name", ["a\0.json", "\0/a.json", "x" * 300 + ".json", "graph.json/a.json", "\ud800.json"])
def test_a_name_that_no_file_can_have_is_an_error(file, name):
    with pytest.raises(Error):
        Document(file).save(name)
    assert [each.name for each in file.parent.glob("*.json")] == ["graph.json"]
