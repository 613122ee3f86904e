"""What a SOP's declaration says to try."""

import warnings
from typing import NamedTuple

import pytest

import vopgen
from tests.sops import samples
from vopgen.houdini.live.worker.inputs import plain_sops, usual_inputs, wired
from vopgen.tracing import parms as kinds

SOPS = plain_sops()


def named_parms(declared):
    """A multiparm is stood for by its first instance."""
    first, named = 1, {}
    for name, parm in declared.parms.items():
        first = parm.first if isinstance(parm, kinds.Count) else first
        named[name.replace("#", str(first))] = declared.parm(name.replace("#", str(first)))
    return named


def other_values(parm, now):
    """The likeliest to make a difference come first."""
    if isinstance(parm, kinds.Menu):
        supported = [token for token in parm.tokens if token != now and token not in parm.without]
        return parm.without if isinstance(parm, kinds.FixedMenu) or not supported else supported
    if isinstance(parm, kinds.Toggle):
        return [not now]
    if isinstance(parm, kinds.Group):
        return ["1-2", "odd_point", "@heat>0.5 ^0"]
    if isinstance(parm, kinds.Text):
        texts = ("heat", "other") if isinstance(parm, kinds.Name) else ("heat", "*", "other")
        return [each for each in texts if each != now]
    if isinstance(parm, kinds.Count):
        return [now + 1, *[now - 1] * (now > 0)]
    if "expr" in str(now):
        return [[0.3, 0.6, 0.2, 0.4][: len(now)], -0.7] if isinstance(now, tuple | list) else [2, 0]
    if isinstance(now, str):
        return ["other"]
    if isinstance(now, tuple | list) and isinstance(now[0], dict):
        return [
            [
                point | {"value": other["value"] if point != other and point["value"] != other["value"] else 0.25}
                for point, other in zip(now, now[::-1], strict=True)
            ]
        ]
    if isinstance(parm, kinds.Ints | kinds.Int):
        return [[each + 1 for each in now]] if isinstance(now, tuple | list) else [now + 1, now // 2, 1]
    if isinstance(now, tuple | list):
        return [[each * 1.25 + 0.3 * (axis + 1) for axis, each in enumerate(now)], [0.5 - each for each in now]]
    return [now * 1.25 + 0.3, now * 0.25, now + 25]


class Outcome(NamedTuple):
    geometry: object  # None if it was refused
    problem: str
    read: set  # the parms that were asked for
    contents: dict  # for comparing
    warnings: str = ""


def attempt(nodes, supplied, target="debug", frame=1, frames_before=(), **fields):
    """Cook the last node. Anything but a `vopgen.Error` is a fault. `debug` is the quickest target to link for."""
    last = list(nodes)[-1]
    document = {"version": 2, "nodes": nodes, "outputs": [{"node": last, "file": "out.$F4.bgeo"}]} | fields
    try:
        with warnings.catch_warnings(action="always", record=True) as said:
            simulation = vopgen.Simulation(document, target, supplied)
            for earlier in frames_before:
                simulation.cook(last, earlier)
            view = simulation.cook(last, frame)
            geometry = view.data()
    except vopgen.Error as error:
        return Outcome(None, str(error), set(), {})
    samples.check_valid(geometry)
    read = {key[1] for key in simulation.engine.cache.readers if isinstance(key, tuple) and key[0] == "/sop"}
    contents = samples.contents(geometry) | {"kinds": dict(view.cooked.schema.attributes)}
    contents["precision"] = view.cooked.schema.precision
    return Outcome(geometry, "", read, contents, "\n".join(str(each.message) for each in said))


def settings(declared):
    return [*declared.examples, {}]


def first_that_cooks(declared):
    """Parms, inputs and their result, with an input if it takes one."""
    for inputs in usual_inputs(declared):
        for parms in settings(declared):
            if (outcome := attempt(*wired(declared, parms, inputs))).geometry:
                return parms, inputs, outcome.geometry
    pytest.fail(f"nothing cooks, so it needs `examples`: {outcome.problem}")
