"""Tests that every SOP gets from its declaration."""

from dataclasses import replace

import numpy as np
import pytest

from tests.harness import one_in
from tests.sops import samples
from tests.sops.trials import SOPS, attempt, first_that_cooks, named_parms, other_values, settings
from vopgen.geometry.primitives import VOLUMES, PrimType
from vopgen.houdini.live.worker.inputs import OTHERS, usual_inputs, wired
from vopgen.tracing.parms import Text
from vopgen.types import ATTRIBUTE_OWNERS, Owner

pytestmark = pytest.mark.parametrize("declared", one_in(16, SOPS.values(), lambda declared: declared.name))
COARSE = {"elements": 10_000}  # which keeps the polygons of curved primitives few
OF_LATER_OUTPUTS = {"constraintptattributes"}  # only a first output is compared here
EDITING_TEXT = {"attribstringedit"}  # whose example turns an e into an o
AWKWARD = samples.awkward()
MIXED = (
    samples.of_other_types(*set(PrimType) - {PrimType.POLYGON, PrimType.FOREIGN} - VOLUMES),
    samples.of_other_types(PrimType.SPHERE, PrimType.MESH, PrimType.SOUP),
)


def test_it_says_what_it_does(declared):
    assert declared.summary.endswith(".")
    for parms in declared.examples:
        assert any(attempt(*wired(declared, parms, inputs)).geometry for inputs in usual_inputs(declared)), parms
    _, inputs, result = first_that_cooks(declared)
    is_renumbered = any(
        result.count(owner) != inputs[0].count(owner) for owner in Owner if inputs and owner in result.attributes
    )
    assert declared.order or not (is_renumbered or not inputs) or not result.count(Owner.POINT)


def test_awkward_input_gives_valid_geometry_or_an_error(declared):
    most = declared.inputs[1]
    count = 2 if most is None else most
    for name, geometry in AWKWARD.items() if count else [("nothing", None)]:
        for parms in settings(declared):
            trial = wired(declared, parms, [geometry] * count)
            checked = attempt(*trial)
            if parms == settings(declared)[0]:
                fast = attempt(*trial, "cpu")
                assert (fast.problem, fast.contents) == (checked.problem, checked.contents), name


def test_an_input_may_turn_out_to_be_empty(declared):
    """Its schema then has everything, and its columns have no rows."""
    parms, inputs, _ = first_that_cooks(declared)
    for emptied in range(len(inputs)):
        nodes, supplied = wired(declared, parms, inputs)
        nodes = {"none": {"type": "blast", "inputs": [f"input{emptied}"]}} | nodes
        nodes["sop"]["inputs"][emptied] = "none"
        outcome = attempt(nodes, supplied)
        assert outcome.geometry or outcome.problem.count("node 'sop'")


def test_attributes_and_groups_are_carried(declared):
    """With its defaults it keeps all that it says it does. With its examples, what it keeps stays together."""
    _, inputs, _ = first_that_cooks(declared)
    keeps, inputs = declared.keeps.split() if inputs else [], [*inputs[:1], *(OTHERS["bare"] for _ in inputs[1:])]
    for parms in settings(declared):
        result = attempt(*wired(declared, parms, inputs)).geometry
        for owner in (owner for owner in ATTRIBUTE_OWNERS if result and owner in keeps):
            held, was = result.attributes[owner], inputs[0].attributes[owner]
            wanted = {name for name in was if name.endswith(owner) and ("groups" in keeps or "group_" not in name)}
            assert parms or wanted <= held.keys()
            if wanted <= held.keys():
                marks = held[f"mark_{owner}"].tolist()
                assert set(marks) <= {0, *was[f"mark_{owner}"]} and (any(marks) or not marks)
                texts = held[f"text_{owner}"].tolist()
                texts = [text.replace("o", "e") for text in texts] if declared.name in EDITING_TEXT else texts
                assert texts == [f"e{mark}" if mark else "" for mark in marks]
                assert [list(each) for each in held[f"list_{owner}"]] == [[mark] * bool(mark) for mark in marks]
                if not parms and f"group_odd_{owner}" in wanted:
                    assert held[f"group_odd_{owner}"].tolist() == [mark % 2 for mark in marks]


def test_64_bits_are_kept_or_their_loss_is_told(declared):
    """An attribute of the first input keeps its width, and more digits than 32 bits have, unless a warning names it."""
    parms, inputs, narrow = first_that_cooks(declared)
    outcome = attempt(*wired(declared, parms, list(map(samples.in_64_bits, inputs))))
    assert not outcome.problem
    for owner, held in outcome.geometry.attributes.items() if inputs and not narrow.volumes else ():
        assert held.keys() == narrow.attributes[owner].keys()
        for name in held.keys() & inputs[0].attributes[owner].keys():
            values = getattr(held[name], "values", held[name])
            if values.dtype != object and not name.startswith("group_") and repr(name) not in outcome.warnings:
                is_rounded = values.dtype.kind == "f" and (values == np.float32(values)).all() and (values % 1).any()
                assert values.itemsize == 8 and not is_rounded, name


def test_other_primitives_are_kept_or_converted_or_refused_by_name(declared):
    """And once they are gone, the columns that they leave behind make no difference."""
    parms, inputs, _ = first_that_cooks(declared)
    others = [replace(each, attributes=each.attributes | {Owner.PRIMITIVE: {}}) for each in inputs[1:]]
    for mixed in MIXED if inputs else ():
        nodes, supplied = wired(declared, parms, [mixed, *others])
        outcome, types = attempt(nodes, supplied, limits=COARSE), mixed.attributes[Owner.PRIMITIVE]["intrinsic:type"]
        if "its inputs have" in outcome.problem:  # it needs as many points in each
            outcome = attempt(*wired(declared, parms, [mixed] * len(inputs)), limits=COARSE)
        assert outcome.geometry or (
            "node 'sop'" in outcome.problem and any(t.plural in outcome.problem for t in PrimType)
        )
        held = outcome.geometry.attributes[Owner.PRIMITIVE] if outcome.geometry else {}
        if {"mark_primitive", "intrinsic:type"} <= held.keys():
            kept = [
                (mark, type) for mark, type in zip(held["mark_primitive"], held["intrinsic:type"], strict=True) if type
            ]
            assert all(types[mark - 1] in (type, PrimType.POLYGON) for mark, type in kept)
    if inputs:
        nodes, supplied = wired(declared, parms, [MIXED[1], *inputs[1:]])
        nodes = {"quad": {"type": "blast", "inputs": ["input0"], "parms": {"group": "1-9"}}} | nodes
        nodes["sop"]["inputs"][0] = "quad"
        bare = replace(MIXED[1], attributes=MIXED[1].attributes | {Owner.PRIMITIVE: visible(MIXED[1])})
        stale, plain = (attempt(nodes, each, limits=COARSE) for each in (supplied, supplied | {"input0": bare}))
        assert all(stale.contents[key] == values for key, values in plain.contents.items() if key != "kinds")


def visible(geometry):
    return {name: each for name, each in geometry.attributes[Owner.PRIMITIVE].items() if ":" not in name}


def test_edge_groups_follow_their_points(declared):
    """Between points that are copies of old ones, an edge that was there before is in the group if it was."""
    parms, inputs, _ = first_that_cooks(declared)
    if not (
        inputs and inputs[0].count(Owner.PRIMITIVE) and {"point", "vertex", "groups"} <= set(declared.keeps.split())
    ):
        return
    before = samples.with_seams(inputs[0])
    before.points["was"] = before.positions
    result = attempt(*wired(declared, parms, [before, *(OTHERS["bare"] for _ in inputs[1:])])).geometry
    if result and result.count(Owner.VERTEX) and {"was", "mark_point"} <= result.points.keys():
        old = result.points["mark_point"] - 1
        old[(result.points["was"] != before.positions[old]).any(axis=1)] = -1
        seams, every, kept = samples.edges(before, "seams"), samples.edges(before), samples.edges(result, "seams")
        for edge in samples.edges(result):
            if (was := frozenset(old[list(edge)].tolist())) in every:
                assert (edge in kept) == (was in seams)
            else:
                assert edge not in kept or declared.name.startswith(
                    ("fuse", "edgecollapse", "clean", "facet", "subdivide")
                )


def test_each_parm_changes_the_result_or_is_refused(declared):
    """It starts from the examples and the defaults, and follows each change that makes the SOP read another parm."""
    named, inputs = named_parms(declared), usual_inputs(declared)
    doubtful, read, starts = set(named) - OF_LATER_OUTPUTS, set(), settings(declared)

    def change(parms, geometries, before, name):
        parm = named[name]
        for value in other_values(parm, parms.get(name, parm.default)):
            may_lead_on = doubtful - read and parm.type is None and not isinstance(parm, Text)
            if name in doubtful or may_lead_on:
                after = attempt(*wired(declared, parms | {name: value}, geometries), frame=2)
                if after.contents != before.contents:
                    doubtful.discard(name)
                if after.read & doubtful - read:
                    starts.append(parms | {name: value})
                    read.update(after.read)

    changed = set()
    for geometries in inputs:
        for parms in (each for each in starts if doubtful):
            before = attempt(*wired(declared, parms, geometries), frame=2)
            read |= before.read
            for name in [name for name in named if name in before.read and (name in doubtful or name not in changed)]:
                changed.add(name)
                change(parms, geometries, before, name)
    assert not doubtful, (
        "implement these, make them Fixed, list them in `ignored`, or give `examples` where they matter"
    )


@pytest.mark.parametrize("holder", ["solver", "loop"])
def test_it_works_in_a_body(declared, holder):
    """Two steps there give what two such nodes in a row do. One that cannot follow itself reads its outer input."""
    parms, inputs, _ = first_that_cooks(declared)
    nodes, supplied = wired(declared, parms, inputs)
    sop = nodes.pop("sop")
    twice = attempt(
        nodes | {"first": sop, "sop": sop | {"inputs": ["first", *sop["inputs"][1:]][: len(inputs)]}}, supplied
    )
    body = {"sop": sop | {"inputs": ["held.geo", *sop["inputs"][1:]][: len(inputs)]} if twice.geometry else sop}
    state = {"geo": {"next": "sop"} | ({"start": "input0"} if inputs else {})}
    held = {"type": holder, "state": state, "body": body, "parms": {"iterations": 2} if holder == "loop" else {}}
    outcome = attempt(nodes | {"held": held}, supplied, "cpu", frame=2)
    assert not outcome.problem
    assert outcome.contents == (twice.contents or attempt(*wired(declared, parms, inputs)).contents)


@pytest.mark.parametrize(
    "change", ["@P += 0.4 * sin(@P.zxy * 3 + @Frame);", "f@heat = frac(0.37 * (@ptnum + @Frame));"]
)
def test_what_is_kept_between_frames_changes_nothing(declared, change):
    parms, inputs, _ = first_that_cooks(declared)
    nodes, supplied = wired(declared, parms, inputs)
    sop = nodes.pop("sop")
    nodes["moving"] = {"type": "attribwrangle", "inputs": sop["inputs"][:1], "parms": {"snippet": change}}
    nodes["sop"] = sop | {"inputs": ["moving", *sop["inputs"][1:]][: len(inputs)]}
    at_once, in_turn = (attempt(nodes, supplied, "cpu", 5, frames_before) for frames_before in ((), range(1, 5)))
    assert (in_turn.problem, in_turn.contents) == (at_once.problem, at_once.contents)
