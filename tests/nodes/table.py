"""Cases that run a node and the same maths in VEX on sample values, and compare both with a reference.

A case is `(node, vex, reference)`, and either of the first two may be None.

- The node is "TYPE NAME=VALUE ... > OUTPUT". A value that names a sample is a wire, and any other a parm.
- The VEX is an expression of the samples, perhaps after some statements.
- The reference takes one element's samples by name, in double precision.
"""

import inspect
import json
import re

import numpy as np
from scipy.spatial.transform import Rotation

import vopgen
from tests.harness import assert_same_bits, graph_of, node, run_nodes

COUNT = 24
_TYPES = {(): "float", (2,): "vector2", (3,): "vector", (4,): "vector4"}
_TYPES |= {(2, 2): "matrix2", (3, 3): "matrix3", (4, 4): "matrix"}
_PREFIXES = dict(zip(_TYPES, "fuvp234", strict=True))


def _samples():
    rng = np.random.default_rng(7)

    def between(low, high, *shape):
        return rng.uniform(low, high, (COUNT, *shape))

    def unit(size):
        vectors = rng.normal(size=(COUNT, size))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    floats = {name: between(-3, 3) for name in "xyz"} | {name: between(-2, 2, 3) for name in "abc"}
    floats |= {"t": between(0.05, 0.95), "s": between(-0.3, 1.3), "u": between(-2, 2, 2), "w": between(-2, 2, 2)}
    floats |= {"n": unit(3), "d": unit(3), "p": unit(4), "q": unit(4), "h": between(-2, 2, 4)}
    floats |= {"rgb": between(0.05, 0.95, 3), "tint": between(0.05, 0.95, 3)}
    floats |= {"size": between(0.5, 2, 3), "deg": between(-80, 80, 3)}
    floats |= {f"m{side}": between(-1, 1, side, side) + 2 * np.eye(side) for side in (2, 3, 4)}
    floats["turn"] = Rotation.from_quat(unit(4)).as_matrix()
    floats["half"] = (np.arange(COUNT) - 12) / 2
    floats["odd"] = np.resize([1, np.nan, np.inf, -np.inf, 0, 3e38], COUNT)
    ints = {"i": np.arange(COUNT) - 12, "j": np.resize([3, -2, 0, 5, 0, -7, 1], COUNT), "k": np.arange(COUNT) % 6}
    ints["trs"] = np.arange(COUNT) // 4
    return {name: v.astype(np.float32) for name, v in floats.items()} | {n: v.astype(np.int32) for n, v in ints.items()}


SAMPLES = _samples()


def expected(reference):
    names = [name for name, each in inspect.signature(reference).parameters.items() if each.default is each.empty]
    wide = [SAMPLES[name].astype(SAMPLES[name].dtype.kind + "8") for name in names]
    found = np.array([reference(*(column[at] for column in wide)) for at in range(COUNT)])
    return found.astype(int) if found.dtype == bool else found


def parsed(text, wires):
    """A node, and the name of its output. A value that is a key of `wires` stands for that wire."""
    type, *assignments, _, output = text.split()
    inputs, parms = {}, {}
    for name, value in (each.split("=", 1) for each in assignments):
        if value in wires and name not in ("signature", "part"):
            inputs[name] = wires[value]
        else:
            parms[name] = json.loads(value) if value[0] in "-[0123456789" else value
    return node(type, inputs) | {"parms": parms}, output


def _prefix(values):
    return "i" if values.dtype.kind == "i" else _PREFIXES[values.shape[1:]]


def _type(values):
    return "int" if values.dtype.kind == "i" else _TYPES[values.shape[1:]]


def by_nodes(texts, target):
    found = {number: parsed(text, {name: f"in.{name}" for name in SAMPLES}) for number, text in texts.items()}
    wires = [f"n{number}.{output}" for number, (_, output) in found.items()]
    results = run_nodes({f"n{number}": each for number, (each, _) in found.items()}, wires, SAMPLES, target)
    return dict(zip(texts, results.values(), strict=True))


def by_vex(texts, likes, target):
    """Each result has the type of its array in `likes`."""
    lines = []
    for number, text in texts.items():
        used = {name: SAMPLES[name] for name in re.findall(r"\w+", text) if name in SAMPLES}
        declared = "".join(f"{_type(values)} {name} = {_prefix(values)}@{name}; " for name, values in used.items())
        statements, semicolon, result = (declared + text).rpartition(";")
        lines.append(f"{{ {statements}{semicolon} {_prefix(likes[number])}@out{number} = {result}; }}")
    simulation = vopgen.Simulation(graph_of("\n".join(lines)), target, {"g": SAMPLES})
    simulation.step()
    return {number: simulation.geometry["g"][f"out{number}"] for number in texts}


def check(cases, target):
    """Both front ends match the reference, and each other to the bit."""
    wanted = [expected(case[2]) for case in cases]
    nodes, vex = ({number: case[side] for number, case in enumerate(cases) if case[side]} for side in (0, 1))
    found = by_nodes(nodes, target) if nodes else {}, by_vex(vex, wanted, target) if vex else {}
    wrong = []
    for side, results in enumerate(found):
        for number, values in results.items():
            want = wanted[number]
            if (values.shape, values.dtype.kind) != (want.shape, want.dtype.kind):
                wrong.append(f"{cases[number][side]}: {values.dtype}{values.shape}, not {want.dtype}{want.shape}")
            elif not (errors := abs(values - want)).max() <= 1e-5 * max(1, abs(want).max()):
                wrong.append(f"{cases[number][side]}: off by {errors.max():.2g}")
    assert not wrong, "\n".join(wrong)
    for number in nodes.keys() & vex.keys():
        assert_same_bits(found[0][number], found[1][number])
