"""Running commands, and running nodes and library functions on arrays."""

import functools

import numpy as np

import vopgen
from vopgen import ir
from vopgen.cli import main
from vopgen.codegen.layout import Layout
from vopgen.context import attribute_slot
from vopgen.data import GeometryData, type_of
from vopgen.graph import Frames
from vopgen.passes import optimise
from vopgen.runtime.geometry import Geometry
from vopgen.runtime.kernel import Kernel
from vopgen.runtime.program import sources
from vopgen.runtime.state import State
from vopgen.targets import open_target
from vopgen.types import Owner, Type


@functools.cache
def has_target(name):
    try:
        return bool(open_target(name))
    except vopgen.Error:
        return False


def run_command(capsys, *arguments):
    """The exit status of `vopgen`, run in this process, and all that it printed."""
    try:
        main([str(each) for each in arguments])
    except SystemExit as ended:
        return ended.code, "".join(capsys.readouterr())
    raise AssertionError("the command gave no exit status")


def evaluate(build, *arrays, target="cpu"):
    """Call `build` with a Value for each array, and return its result, or its list or dict of results, as arrays."""
    arrays = {f"in{number}": np.asarray(array) for number, array in enumerate(arrays)}
    returned = results = None

    def body():
        nonlocal returned, results
        returned = build(*(ir.load(attribute_slot("g", Owner.POINT, name), type_of(a)) for name, a in arrays.items()))
        many = returned.values() if isinstance(returned, dict) else returned
        results = [returned] if isinstance(returned, ir.Value) else [ir.lift(value) for value in many]
        return [ir.to_int(value) if value.type is Type.BOOL else value for value in results]

    block = ir.trace(body)
    stores = tuple(attribute_slot("g", Owner.POINT, f"out{number}") for number in range(len(results)))
    state = State(open_target(target), Frames(), {})
    layout = Layout("test", [optimise(ir.Routine("test", block, stores), enabled=state.target.optimises)])
    binary = state.target.compile(sources([layout], state.target)[0])
    geometry = state.geometry["g"] = Geometry(GeometryData({Owner.POINT: arrays}), state.target, state.strings)
    Kernel(layout.signature, state.target.load(binary, layout.signature), state).run(geometry, 0, geometry.count(), [1])
    found = [geometry[slot.key[-1]] for slot in stores]
    if isinstance(returned, ir.Value):
        return found[0]
    return dict(zip(returned, found, strict=True)) if isinstance(returned, dict) else found


def node(type, inputs=None, **parms):
    return {"type": type, "inputs": inputs or {}, "parms": parms}


def export(name, wire):
    return node("bind", {"input": wire}, parmname=name, exportparm="whenconnected")


def graph_of(nodes, **fields):
    """A graph that runs one network, of nodes or of VEX text, over the geometry "g"."""
    network = {"vex": nodes} if isinstance(nodes, str) else {"nodes": nodes}
    steps = [{"run": "net", "over": "g"}]
    return {"version": 1, "geometry": {"g": {}}, "networks": {"net": network}, "steps": steps} | fields


def run_nodes(nodes, wires, attributes, target="cpu", **fields):
    """Run a network for one frame, and return the value on each of `wires`. Attribute x is on the wire "in.x"."""
    nodes = dict(nodes)
    for name, each in list(nodes.items()):
        inputs = dict(each.get("inputs", {}))
        for port, wire in inputs.items():
            if wire.startswith("in."):
                nodes[f"read {wire[3:]}"] = node("bind", parmname=wire[3:])
                inputs[port] = f"read {wire[3:]}.{wire[3:]}"
        nodes[name] = each | {"inputs": inputs}
    nodes |= {f"write {wire}": export(f"out {wire}", wire) for wire in wires}
    simulation = vopgen.Simulation(graph_of(nodes, **fields), target, {"g": attributes})
    simulation.step()
    return {wire: simulation.geometry["g"][f"out {wire}"] for wire in wires}


def assert_same_bits(actual, expected):
    """Equal to the bit, except that any NaN in `expected` stands for the one NaN that kernels store."""
    expected = np.asarray(expected, actual.dtype)
    if actual.dtype == np.float32:
        expected = np.where(np.isnan(expected), np.float32("nan"), expected)
        actual, expected = actual.view(np.int32), expected.view(np.int32)
    np.testing.assert_array_equal(actual, expected)
