"""Running commands, and running nodes and library functions on arrays."""

import functools
import zlib

import numpy as np
import pytest

import vopgen
from vopgen import ir
from vopgen.cli import main
from vopgen.data import GeometryData, as_stored
from vopgen.program import Geometry
from vopgen.program.instructions import Launch
from vopgen.program.linking import link
from vopgen.program.maps import Output, kernel_over
from vopgen.program.tracing import Trace
from vopgen.resources import EXAMPLES
from vopgen.runtime.executor import Executor
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.runtime import Runtime
from vopgen.targets import open_target
from vopgen.types import Owner, Type

GALLERY = sorted(path for path in EXAMPLES.glob("*.json") if path.with_suffix("").is_dir())  # with their .vfl files
SMALL_EXAMPLES = sorted(set(EXAMPLES.glob("*.json")) - set(GALLERY))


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


def _as_number(value):
    return ir.to_int(value) if value.type is Type.BOOL else value


def evaluate(build, *arrays, target="cpu", bits=32):
    """Call `build` with a Value for each array, and return its result, or its list or dict of results, as arrays."""
    arrays = {f"in{number}": np.asarray(array) for number, array in enumerate(arrays)}
    arrays = {name: each if each.dtype.kind in "OU" else as_stored(each, bits) for name, each in arrays.items()}
    runtime, returned = Runtime(open_target(target) if isinstance(target, str) else target), None
    given = Cooked.load(GeometryData({Owner.POINT: arrays}), runtime)

    def body(at):
        nonlocal returned
        returned = build(*(geometry.column(Owner.POINT, name)[at] for name in arrays))
        return (
            [returned]
            if isinstance(returned, ir.Value)
            else list(returned.values() if isinstance(returned, dict) else returned)
        )

    with Trace().active() as trace:
        geometry = Geometry.from_registers(given.schema, trace.input)
        with kernel_over(geometry.count(), bits) as kernel:
            block = ir.trace(lambda: [_as_number(ir.lift(each)) for each in body(ir.index())])
        columns = kernel.finish(block, [Output(value, bits=bits) for value in block.results])
        program = trace.finish([column.register for column in columns])
    executor = Executor(link(program, optimised=runtime.target.optimises), runtime, ["test"])
    found = [_values(buffer, runtime) for buffer in executor.run(given.values.copy())]
    if isinstance(returned, ir.Value):
        return found[0]
    return dict(zip(returned, found, strict=True)) if isinstance(returned, dict) else found


def _values(buffer, runtime):
    return runtime.strings.decode(buffer.values()) if buffer.type is Type.STRING else buffer.values().copy()


def kernels_of(made):
    """Those that the solvers of a simulation, or of the engine of a check, run once their schemas have settled."""
    programs = [solver.programs[-1] for solver in getattr(made, "engine", made).solvers.values()]
    return [op.kernel for program in programs for op in program.ops() if isinstance(op, Launch)]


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
    for name, given in list(nodes.items()):
        inputs = dict(given.get("inputs", {}))
        for port, wire in inputs.items():
            if wire.startswith("in."):
                nodes[f"read {wire[3:]}"] = node("bind", parmname=wire[3:])
                inputs[port] = f"read {wire[3:]}.{wire[3:]}"
        nodes[name] = given | {"inputs": inputs}
    nodes |= {f"write {wire}": export(f"out {wire}", wire) for wire in wires}
    simulation = vopgen.Simulation(graph_of(nodes, **fields), target, {"g": attributes})
    simulation.step()
    return {wire: simulation.geometry["g"][f"out {wire}"] for wire in wires}


def assert_same_bits(actual, expected):
    """Equal to the bit, except that any NaN in `expected` stands for the one NaN that kernels store."""
    expected = np.asarray(expected, actual.dtype)
    if actual.dtype.kind == "f":
        expected = np.where(np.isnan(expected), np.float32("nan"), expected)
        actual, expected = (each.view(f"i{each.itemsize}") for each in (actual, expected))
    np.testing.assert_array_equal(actual, expected)


def one_in(many, cases, name=str):
    """Parameters of which all but about one in so many are slow. The same ones are quick each time."""
    return [
        pytest.param(case, id=name(case), marks=pytest.mark.slow if zlib.crc32(name(case).encode()) % many else ())
        for case in cases
    ]


def only_first(cases, count=1):
    """Parameters of which the others are slow."""
    return [pytest.param(case, marks=pytest.mark.slow if at >= count else ()) for at, case in enumerate(cases)]
