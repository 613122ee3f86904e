"""Seeded random graphs of SOPs, drawn from their declarations.

Compiling is the cost. So each SOP has only a few settings of its structural parms, which all seeds share, while its
numbers and its inputs vary freely.
"""

import functools
import json
import random
import warnings

import numpy as np

from tests.fuzz.packs import Outcome
from tests.sops import samples
from tests.sops.trials import SOPS, attempt, named_parms, other_values
from vopgen import formats
from vopgen.debug import parity
from vopgen.houdini.live.worker.inputs import USUAL
from vopgen.tracing.parms import Fixed, FixedMenu, Float, Ints, Vector
from vopgen.types import Owner

SETTINGS = 4  # of each SOP, beside its defaults and examples
MOST_VERTICES = 40_000
_FRAMES = 2


@functools.cache
def inputs():
    """The large ones fill many lanes and several of a GPU's blocks. The long ones have 64 bits."""
    numbers, places = np.arange(37 * 29).reshape(37, 29), np.indices((37, 1, 29)).reshape(3, -1).T * 0.1 - 1.5
    places += np.random.default_rng(0).normal(0, 0.03, places.shape)
    quads = np.stack([numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]], -1).reshape(-1, 4)
    large = {"sheet": samples.rich(places, quads), "strands": samples.rich(places, numbers, closed=False)}
    long = {f"long_{name}": samples.in_64_bits(each) for name, each in (USUAL | large).items()}
    others = {"every type": samples.of_other_types(), "seams": samples.with_seams(large["sheet"])}
    return {name.replace(" ", "_"): each for name, each in (USUAL | large | long | others | samples.awkward()).items()}


def _is_number(parm):
    return isinstance(parm, Float | Vector) and not isinstance(parm, Ints)


@functools.cache
def _settings(type):
    declared, chance = SOPS[type], random.Random(type)
    named = {name: parm for name, parm in named_parms(declared).items() if not isinstance(parm, Fixed | FixedMenu)}
    structural, found = [name for name, parm in named.items() if not _is_number(parm)], [{}, *declared.examples]
    for _ in range(SETTINGS * bool(structural)):
        parms = dict(chance.choice([{}, *declared.examples]))
        for name in chance.sample(structural, (len(structural) + 3) // 4):
            parms[name] = chance.choice(other_values(named[name], parms.get(name, named[name].default)))
        found.append(parms)
    return found


def _node(type, wires, chance):
    declared, parms = SOPS[type], dict(chance.choice(_settings(type)))
    for name, parm in named_parms(declared).items():
        # Whole numbers may be structural.
        is_plain = _is_number(parm) and "expr" not in str(parms.get(name, parm.default))
        if is_plain and not isinstance(parm.default, int) and chance.random() < 0.3:
            now = np.broadcast_to(parms.get(name, parm.default), np.shape(parm.default))
            nudges = np.reshape([chance.gauss(0, 0.3) for _ in now.flat], now.shape)
            parms[name] = np.where(now == 0, nudges, now * chance.uniform(0.7, 1.5)).tolist()
    least, most = declared.inputs
    count = chance.randint(max(least, 1), 3 if most is None else most) if most != 0 else 0
    return {"type": type, "parms": parms, "inputs": [wires[-1], *chance.choices(wires, k=2)][:count]}


def _supplied(nodes):
    return {name: inputs()[name] for name, node in nodes.items() if node["type"] == "input"}


def _cooks(nodes):
    for frame in (_FRAMES, 1) if any(node["type"] == "solver" for node in nodes.values()) else [_FRAMES]:
        outcome = attempt(nodes, _supplied(nodes), "cpu", frame=frame, limits={"elements": MOST_VERTICES})
        if not outcome.geometry or outcome.geometry.count(Owner.VERTEX) >= MOST_VERTICES:
            return False
    return True


def drawn(seed):
    """Up to five SOPs after two inputs. Each seed leads with the next type. Some are animated or repeated."""
    chance = random.Random(seed)
    names = [
        *chance.sample(list(inputs()), 1),
        chance.choice(["mesh", "sheet", "sheet", "curves", "strands", "long_sheet", "every_type", "seams"]),
    ]
    nodes = {name: {"type": "input"} for name in chance.sample(names, 2)}
    makers = [type for type, declared in SOPS.items() if declared.inputs[1] == 0]
    types = [list(SOPS)[seed % len(SOPS)], *chance.choices([type for type in SOPS if type not in makers], k=4)]
    for number, type in enumerate(types):
        for _ in range(3):
            node = _node(type, list(nodes), chance)
            if node["inputs"] and (turn := chance.random()) < 0.1:
                node = _in_a_body(f"n{number}", node, "solver" if turn < 0.05 else "loop")
            elif "t" in SOPS[type].parms and chance.random() < 0.2:
                node["parms"]["t"] = [0, {"expr": "$F / 7"}, 0]
            if _cooks(nodes | {f"n{number}": node}):
                nodes[f"n{number}"] = node
                break
    return nodes


def _in_a_body(name, node, holder):
    body = {"step": node | {"inputs": [f"{name}.geo", *node["inputs"][1:]]}}
    parms = {"iterations": 2} if holder == "loop" else {}
    return {
        "type": holder,
        "parms": parms,
        "state": {"geo": {"start": node["inputs"][0], "next": "step"}},
        "body": body,
    }


def _document(nodes):
    """Every node is an output, so that a later one hides no difference."""
    outputs = [{"node": name, "file": f"{name}.$F4.bgeo"} for name in nodes]
    return {"version": 2, "frames": {"end": _FRAMES}, "nodes": nodes, "outputs": outputs}


def compare(nodes, targets):
    try:
        with warnings.catch_warnings(action="ignore"):
            report = parity(_document(nodes), targets, inputs=_supplied(nodes), find_cause=False)
    except Exception as error:
        return Outcome(f"error: {type(error).__name__}: {error}")
    return Outcome("" if report.passed else str(report), report.values)


def shrunk(nodes, targets):
    """Up to the first node that fails, and the report on it."""
    for count in range(1, len(nodes) + 1):
        if problem := compare(fewer := dict(list(nodes.items())[:count]), targets).problem:
            return fewer, problem
    return nodes, "it did not fail again"


def saved(nodes, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, geometry in _supplied(nodes).items():
        formats.write(folder / f"{name}.npz", geometry)
        nodes = nodes | {name: {"type": "file", "parms": {"file": f"{name}.npz"}}}
    (folder / "graph.json").write_text(json.dumps(_document(nodes), indent=1))
    return folder / "graph.json"
