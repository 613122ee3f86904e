"""Every SOP, compiled, in frames and turns that are repeated from a tape."""

import warnings

import pytest

import vopgen
from tests.sops import samples
from tests.sops.trials import SOPS, attempt, first_that_cooks
from vopgen.houdini.live.worker.inputs import wired
from vopgen.types import Owner

MOVING = "@P += 0.05 * sin(@P.zxy * 3 + @Frame);"


def after_frames(nodes, supplied, target, may_replay):
    document = {"version": 2, "nodes": nodes, "outputs": [{"node": "last", "file": "out.$F4.bgeo"}]}
    with warnings.catch_warnings(action="ignore"):
        simulation = vopgen.Simulation(document | {"limits": {"elements": 100_000}}, target, supplied)
        simulation.runtime.may_replay = may_replay
        try:
            for _ in range(12):
                simulation.step()
        except vopgen.Error as error:
            return str(error)
        return samples.contents(simulation.cook("last").data())


@pytest.mark.slow
@pytest.mark.parametrize(
    "declared", [each for each in SOPS.values() if each.inputs[1] != 0], ids=lambda each: each.name
)
def test_tapes_change_nothing(declared, fast_target, monkeypatch):
    """One that keeps the number of points is put in a loop."""
    parms, inputs, result = first_that_cooks(declared)
    nodes, supplied = wired(declared, parms, inputs)
    sop = nodes.pop("sop")
    nodes["moving"] = {"type": "attribwrangle", "inputs": sop["inputs"][:1], "parms": {"snippet": MOVING}}
    body = {"sop": sop | {"inputs": ["last.geo", *sop["inputs"][1:]]}}
    loop = {"type": "loop", "state": {"geo": {"start": "moving", "next": "sop"}}, "body": body}
    is_looped = inputs and inputs[0] and result.count(Owner.POINT) == inputs[0].count(Owner.POINT)
    if is_looped and attempt(nodes | {"last": loop | {"parms": {"iterations": 2}}}, supplied).geometry:
        nodes["last"] = loop | {"parms": {"iterations": 9}}
    else:
        nodes["last"] = sop | {"inputs": ["moving", *sop["inputs"][1:]]}
    monkeypatch.setenv("VOPGEN_COMPILE", "always")
    assert after_frames(nodes, supplied, fast_target, True) == after_frames(nodes, supplied, fast_target, False)
