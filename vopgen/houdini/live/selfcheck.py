"""Cook small networks in Houdini and in vopgen, and list the differences. Run it from the shelf, or with hython.

The worker supplies the cases and does the comparing, since it has the node declarations and NumPy.
"""

from __future__ import annotations

import fnmatch
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import hou

from vopgen.errors import Error
from vopgen.houdini.live.dump import Operator
from vopgen.houdini.live.process import Worker
from vopgen.houdini.live.snapshot import Snapshot

SAME, DIFFERENT, UNCHECKED = "same", "different", "not checked"

# A Bind's `parmtype` for each type of output.
_BIND_TYPES = {
    **{name: name for name in ("float", "int", "string", "floata", "inta", "stringa", "vectora")},
    **dict.fromkeys(("vector", "point", "normal", "color"), "vector"),
    "vector2": "float2",
    "vector4": "float4",
    "matrix2": "floatm2",
    "matrix3": "float9",
    "matrix": "float16",
}


@dataclass
class Report:
    results: dict[str, tuple[str, list[str]]] = field(default_factory=dict)  # each case's verdict, and the reasons

    def summary(self) -> str:
        counts = Counter(verdict for verdict, _ in self.results.values())
        version = ".".join(map(str, hou.applicationVersion()))
        return f"Houdini {version}: " + ", ".join(f"{counts[each]} {each}" for each in (SAME, DIFFERENT, UNCHECKED))

    def details(self) -> str:
        lines = []
        for name, (verdict, reasons) in sorted(self.results.items(), key=lambda result: result[1][0]):
            if verdict != SAME:
                lines += [f"{verdict}: {name}", *(f"    {reason}" for reason in reasons)]
        return "\n".join(lines)


def run(patterns: Sequence[str] = ()) -> Report:
    """Check the cases whose names hold one of the patterns, or all. The scene is left as it was."""
    report, worker = Report(), Worker()
    objects = hou.node("/obj")
    assert objects
    try:
        with hou.undos.disabler(), hou.InterruptableOperation("Checking vopgen", open_interrupt_dialog=True) as task:
            names = worker.ask({"do": "cases"}, task.updateProgress)
            wanted = [f"*{pattern}*" for pattern in patterns] or ["*"]
            names = [name for name in names if any(fnmatch.fnmatch(name, each) for each in wanted)]
            if not names:
                raise Error(f"no case is named like {' or '.join(patterns)}")
            for index, name in enumerate(names):
                task.updateProgress(index / len(names))
                case = worker.ask({"do": "case", "name": name}, task.updateProgress)
                holder = objects.createNode("geo", "vopgen_self_check")
                try:
                    report.results[name] = _check(holder, case, worker, task)
                finally:
                    holder.destroy()
    finally:
        worker.close()
    return report


def _check(
    holder: hou.Node, case: Mapping[str, Any], worker: Worker, task: hou.InterruptableOperation
) -> tuple[str, list[str]]:
    if "skip" in case:
        return UNCHECKED, [case["skip"]]
    theirs, frame = worker.folder / "houdini.bgeo", case.get("frame", 1)
    try:
        sop = build(holder, case["sops"])
        assert isinstance(sop, hou.SopNode)
        geometry = sop.geometryAtFrame(frame)
        if geometry is None or sop.errors():
            return UNCHECKED, ["Houdini does not cook it", *sop.errors()]
        geometry.saveToFile(theirs.as_posix())
    except hou.OperationInterrupted:
        raise
    except hou.Error as error:
        return UNCHECKED, [f"Houdini does not build it: {error.instanceMessage()}"]
    request = {"do": "compare", "houdini": str(theirs), "frame": frame, "statistics": case.get("statistics", False)}
    try:
        snapshot = Snapshot(worker)
        snapshot.update(sop, frame, task.updateProgress)
        if case.get("source") and snapshot.plan["feeds"]:
            raise Error(f"it leaves {snapshot.plan['feeds'][0]['sop']} to Houdini")
        differences = worker.ask(request, task.updateProgress, snapshot.answer)
    except Error as error:
        differences = [f"vopgen refuses it: {problem}" for problem in error.problems]
    return DIFFERENT if differences else SAME, differences


def build(parent: hou.Node, nodes: Mapping[str, Mapping[str, Any]]) -> hou.Node:
    """Make the nodes in order, and return the last. Those that Houdini has made already, as in a Solver, are used."""
    made: dict[str, hou.Node] = {}
    for name, wanted in nodes.items():
        made[name] = node = parent.node(name) or parent.createNode(wanted["type"], name, exact_type_name=True)
        assert isinstance(node, Operator)
        for parm, value in wanted.get("parms", {}).items():  # one by one, since a count makes the parms after it
            _set(node, parm, value)
        for port, source in wanted.get("inputs", {}).items():
            source, _, output = source.partition(" ")
            if source.isdigit():  # one of the subnet's own inputs
                assert isinstance(parent, Operator)
                node.setInput(int(port), parent.indirectInputs()[int(source)])
            elif port.isdigit():
                node.setInput(int(port), made[source], int(output or 0))
            else:
                node.setNamedInput(port, made[source], output if output.isidentifier() else int(output or 0))
        if "vops" in wanted:
            build(node, wanted["vops"])
        if "body" in wanted and isinstance(last := build(node, wanted["body"]), hou.SopNode):
            last.setDisplayFlag(True)
        for parm, points in wanted.get("ramps", {}).items():  # the VOPs inside have made these parms
            positions, values, bases = zip(*points)
            ramp = node.parm(parm)
            if ramp is None:
                raise hou.OperationFailed(f"{name} has no parm {parm}")
            ramp.set(hou.Ramp([getattr(hou.rampBasis, basis) for basis in bases], positions, values))
        _keep_outputs(parent, node, wanted.get("keep", []))
    return node


def _set(node: Operator, name: str, value: Any) -> None:
    """A dictionary is an expression, or a choice, which only a menu or a string takes by its token."""
    name += "1" * bool(not node.parmTuple(name) and node.parmTuple(f"{name}1"))  # as `hou` calls a row of tabs
    if parms := node.parmTuple(name):
        parms.deleteAllKeyframes()
    if isinstance(value, dict) and "expr" in value:
        node.setParmExpressions({name: value["expr"]})
        return
    if isinstance(value, dict):
        is_named = parms and parms.parmTemplate().type().name() in ("Menu", "String")
        value = value["token" if is_named else "number"]
    try:
        node.setParms({name: tuple(value) if isinstance(value, list) else value})
    except TypeError as error:
        raise hou.OperationFailed(f"parm {name}: {error}") from None


def _keep_outputs(parent: hou.Node, node: hou.Node, outputs: Sequence[str]) -> None:
    """Export each output as an attribute, of the type that Houdini gives it."""
    if not outputs:
        return
    assert isinstance(node, hou.VopNode)
    kept = [(index, name) for index, name in enumerate(node.outputNames()) if name in outputs]
    kept = [(index, name) for index, name in kept if node.outputDataTypes()[index] in _BIND_TYPES]
    if not kept:
        raise hou.OperationFailed(f"it has no output among {', '.join(outputs)} that an attribute can hold")
    for index, name in kept:
        bind = parent.createNode("bind", f"keep_{name}", exact_type_name=True)
        assert isinstance(bind, Operator)
        type = _BIND_TYPES[node.outputDataTypes()[index]]
        bind.setParms({"parmname": f"out_{name}", "overridetype": 1, "parmtype": type, "exportparm": "whenconnected"})
        bind.setNamedInput("input", node, index)


def main(patterns: Sequence[str]) -> int:
    try:
        report = run(patterns)
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(report.details(), report.summary(), sep="\n")
    verdicts = {verdict for verdict, _ in report.results.values()}
    return int(DIFFERENT in verdicts or SAME not in verdicts)
