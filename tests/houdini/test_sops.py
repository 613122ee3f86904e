import posixpath

import pytest

from vopgen import Error
from vopgen.houdini import sops
from vopgen.houdini.description import Input, Node, Parm, Scene, Settings, Wire


class Described(Scene):
    settings = Settings("test.hip", (21, 0), 24, 1, 10)

    def __init__(self, *nodes):
        self.nodes = {node.path: node for node in (Node("/obj/geo", "geo"), *nodes)}

    def node(self, path):
        return self.nodes.get(path)

    def children(self, path):
        return [node for node in self.nodes.values() if posixpath.dirname(node.path) == path]


def sop(name, type, *inputs, flags=None, **parms):
    wires = [Wire(None, source) if isinstance(source, int) else Wire(source, 0) for source in inputs]
    parms = {key: value if isinstance(value, Parm) else Parm(lambda _, v=value: v) for key, value in parms.items()}
    return Node(f"/obj/geo/{name}", type, [Input("input", wire) for wire in wires], (), parms, **flags or {})


def source(*nodes):
    return sops.source_of(Described(*nodes), nodes[-1])


def unevaluable(frame):
    raise Error("a Python expression")


def test_only_parms_that_matter_and_differ_are_kept():
    upstream = source(
        sop("ball", "sphere", rows=(5.0,), cols=(24,), freq=Parm(unevaluable), t=(0, 1, 0), upole=("on",)),
        sop("dots", "scatter::2.0", "ball", npts=Parm(lambda frame: (7,), animated=True), group=("",)),
    )
    assert upstream.source == {
        "nodes": {
            "ball": {"type": "sphere", "parms": {"t": [0, 1, 0], "rows": 5, "upole": True}},
            "dots": {"type": "scatter::2.0", "inputs": ["ball"], "parms": {"npts": 7}},
        },
        "output": "dots",
    }
    assert any(note.startswith("/obj/geo/dots") and "another pattern" in note for note in upstream.notes)


def test_bypass_subnets_switches_object_merges_and_stored_geometry():
    upstream = source(
        sop("kept", "remesh", "unused", flags={"stored_geometry": lambda: b"bytes"}),
        sop("skipped", "mountain", "kept", flags={"bypassed": True}),
        sop("fetch", "object_merge", numobj=(1,), objpath1=("../skipped",), xformtype=("local",)),
        sop("group", "subnet", "fetch"),
        sop("group/move", "xform", 0, flags={"displayed": True}),
        sop("pick", "switch", "absent", "group", input=(1,)),
    )
    nodes = upstream.source["nodes"]
    assert list(nodes) == ["kept", "skipped", "fetch", "group/move", "group", "pick"]
    assert upstream.files == {nodes["kept"]["parms"]["file"]: b"bytes"}


def test_every_branch_says_what_blocks_it():
    with pytest.raises(Error) as caught:
        source(
            sop("hill", "mountain"),
            sop("moving", "switch", input=Parm(lambda frame: (frame,), animated=True)),
            sop("scripted", "grid", rows=Parm(unevaluable), orient=("xy",), surftype=(99,)),
            sop("all", "merge", "hill", "moving", "scripted"),
        )
    assert sorted(problem.split(";")[0] for problem in caught.value.problems) == [
        "/obj/geo/hill: the mountain SOP is not supported as a source",
        "/obj/geo/moving: parm input: it is animated, and only a SOP's values can be, not what it does",
        "/obj/geo/scripted: parm rows: a Python expression",
        "/obj/geo/scripted: parm surftype: unknown setting '99.0'",
    ]
