"""From a unit for each node to a few programs that can run.

Nodes that change together become one program, so that their maps are fused and their columns updated in place.
Python's work on values that never change is baked. What else stays the same from run to run gets a unit of its own.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from typing import Any

from vopgen.ir.slots import Clock
from vopgen.program.instructions import (
    Call,
    Compute,
    Constant,
    If,
    Instruction,
    Map,
    Now,
    Op,
    Program,
    Repeat,
    Require,
    Together,
)
from vopgen.program.linking import link
from vopgen.program.tracing import Register, Trace, without_dead_code
from vopgen.runtime.executor import Executor, Memory
from vopgen.standalone.abilities import needs_python
from vopgen.standalone.baking import Bakery
from vopgen.standalone.instructions import Baked, Choose, Cook, Look, Moment, Own, Reach, Solve, Unit
from vopgen.standalone.variants import constant

Site = tuple[Unit, Program, Instruction]  # a `Cook`, with the program that holds it and that program's unit


def walk(program: Program) -> Iterator[tuple[Program, Instruction]]:
    """Every instruction, with those of the programs inside."""
    for each in program.instructions:
        yield program, each
        for inner in each.op.programs:
            yield from walk(inner)


def _callees(unit: Unit) -> list[Unit]:
    return [callee for op in unit.program.ops() if isinstance(op, Own) for callee in op.units]


def units_of(roots: Iterable[Unit]) -> list[Unit]:
    """All that some units need, each after those that it calls."""
    calls: dict[Unit, list[Unit]] = {}
    waiting = list(roots)[::-1]
    while waiting:
        if (unit := waiting.pop()) not in calls:
            calls[unit] = _callees(unit)
            waiting += calls[unit][::-1]
    return list(TopologicalSorter(calls).static_order())


def _with_inner(program: Program, change: Callable[[Program], Program]) -> Program:
    """With each program of a branch or a loop changed. Those of a `Call` are shared, and stay."""
    changed = (
        each._replace(op=replace(each.op, programs=tuple(map(change, each.op.programs))))
        if isinstance(each.op, If | Repeat)
        else each
        for each in program.instructions
    )
    return replace(program, instructions=tuple(changed))


class _Inlining:
    """A unit joins the program that all its calls are in, if it changes as often as that does."""

    def __init__(self, units: Sequence[Unit]) -> None:
        sites: defaultdict[Unit, list[Site]] = defaultdict(list)
        for unit in units:
            for program, each in walk(unit.program):
                if isinstance(each.op, Cook):
                    sites[each.op.unit].append((unit, program, each))
        self._hosts: dict[Program, Program] = {}
        self._arguments: dict[Program, list[int]] = {}  # of a unit that joins, as places among its host's inputs
        self._guests: defaultdict[Program, list[Unit]] = defaultdict(list)
        for unit in reversed(units):
            hosts = {self._hosts.get(program, program) for _, program, _ in sites[unit]}
            if len(hosts) == 1 and unit.is_kept and all(self._is_alike(unit, *site) for site in sites[unit]):
                _, program, call = sites[unit][0]
                places = self._arguments.get(program) or range(len(program.inputs))
                self._arguments[unit.program] = [places[program.inputs.index(each)] for each in call.inputs]
                self._guests[self._hosts.setdefault(unit.program, hosts.pop())].append(unit)

    @staticmethod
    def _is_alike(unit: Unit, caller: Unit, program: Program, call: Instruction) -> bool:
        assert isinstance(call.op, Cook)
        own, other = unit.reach, caller.reach
        if call.op.is_shifted or unit.obstacle or unit.clock != caller.clock or {*call.inputs} - {*program.inputs}:
            return False
        if body := call.op.within or other.innermost:
            return own.innermost is body
        return not own.bodies and own.time == other.time and (own.time or own.parameters == other.parameters)

    def is_guest(self, unit: Unit) -> bool:
        return unit.program in self._hosts

    def flat(self, host: Program) -> Program:
        trace, results = Trace(), dict[Unit, list[Register]]()
        inputs = [trace.input() for _ in host.inputs]

        def copy(program: Program, arguments: Sequence[Register]) -> list[Register]:
            known = dict(zip(program.inputs, arguments, strict=True))
            for op, given, made, trace.nodes in program.instructions:
                if isinstance(op, Cook) and op.unit in results:
                    known.update(zip(made, results[op.unit], strict=True))
                    continue
                if isinstance(op, If | Repeat) and any(isinstance(each, Cook) for p in op.programs for each in p.ops()):
                    op = replace(op, programs=tuple(map(self.flat, op.programs)))
                known.update(zip(made, trace.emit(op, [known[number] for number in given], len(made)), strict=True))
            return [known[number] for number in program.outputs]

        for unit in self._in_order(self._guests[host]):
            results[unit] = copy(unit.program, [inputs[at] for at in self._arguments[unit.program]])
        return trace.finish(copy(host, inputs))

    @staticmethod
    def _in_order(units: Sequence[Unit]) -> Iterator[Unit]:
        """As the graph lists them, wherever the wires allow."""
        numbers = {unit: number for number, unit in enumerate(units)}
        sorter = TopologicalSorter({unit: [each for each in _callees(unit) if each in numbers] for unit in units})
        sorter.prepare()
        ready: list[tuple[int, int]] = []
        while sorter.is_active():
            for unit in sorter.get_ready():
                heapq.heappush(ready, (unit.order, numbers[unit]))
            yield (unit := units[heapq.heappop(ready)[1]])
            sorter.done(unit)


def _baked(program: Program, unit: Unit, bakery: Bakery) -> Program:
    """With constants in place of the instructions that need Python, wherever their inputs never change."""
    if not any(map(needs_python, program.ops())):
        return program
    trace, fixed = Trace(), list[Instruction]()
    constants: set[int] = set()

    def value_of(registers: Sequence[Register]) -> list[Any]:
        needed = without_dead_code(Program((), tuple(fixed), tuple(each.number for each in registers)))
        given = {each.outputs[0]: each.op.value for each in needed.instructions if isinstance(each.op, Constant)}
        given = {number: value.value for number, value in given.items() if isinstance(value, Baked)}
        rest = tuple(each._replace(nodes=(0,)) for each in needed.instructions if not given.keys() & each.outputs)
        runtime = bakery.engine.runtime
        runtime.clock = unit.clock
        linked = link(Program(tuple(given), rest, needed.outputs))
        return Executor(linked, runtime, [unit.name], Memory.NONE).run(list(given.values()))

    def copy(inner: Program, arguments: Sequence[Register], nodes: tuple[int, ...] | None) -> list[Register]:
        known = dict(zip(inner.inputs, arguments, strict=True))
        for op, given, made, own in inner.instructions:
            inputs, trace.nodes = [known[number] for number in given], nodes or own
            every = [op, *(each for nested in op.programs for each in nested.ops())]
            is_pure = not any(each.reads_time or each.is_visible or isinstance(each, Own | Choose) for each in every)
            are_fixed = [each.number in constants for each in inputs]
            if any(map(needs_python, every)) and not (is_pure and all(are_fixed)):
                if type(op) in (If, Together) and are_fixed[0]:
                    side = op.programs[0 if value_of(inputs[:1])[0] else 1]
                    known.update(zip(made, copy(side, inputs[1:], trace.nodes), strict=True))
                    continue
                if isinstance(op, If | Repeat):
                    op = replace(op, programs=tuple(_baked(each, unit, bakery) for each in op.programs))
                elif isinstance(op, Call):
                    op = bakery.calls.get(op) or bakery.calls.setdefault(op, _baked_call(op, unit, bakery))
            first = len(trace.instructions)
            outputs = trace.emit(op, inputs, len(made))
            if is_pure and all(are_fixed):
                fixed.extend(trace.instructions[first:])
                if any(map(needs_python, every)):
                    values, trace.instructions[first:] = value_of(outputs), []
                    first, outputs = len(trace.instructions), [constant(bakery.baked(each)) for each in values]
                    fixed.extend(trace.instructions[first:])
                constants.update(each.number for each in outputs)
            known.update(zip(made, outputs, strict=True))
        return [known[number] for number in inner.outputs]

    with trace.active():
        return trace.finish(copy(program, [trace.input() for _ in program.inputs], None))


def _baked_call(call: Call, unit: Unit, bakery: Bakery) -> Call:
    """Calls are known by their names, so it needs one of its own."""
    program = _baked(call.programs[0], unit, bakery)
    return Call(f"{call.name} {id(program)}", (program,))


def _parameters_of(op: Op) -> frozenset[str]:
    every = [op, *(each for program in op.programs for each in program.ops())]
    names = [each.name for each in every if isinstance(each, Look) and each.name]
    return frozenset(names).union(*(each.unit.reach.parameters for each in every if isinstance(each, Cook)))


def _with_steady_unit(program: Program, unit: Unit) -> Program:
    """With the work on columns that only parameters can change moved to a unit, which keeps its results."""
    steady: dict[int, frozenset[str]] = {}  # by instruction, the parameters that reach it
    reaches: dict[int, frozenset[str]] = {}  # and by register
    for at, (op, inputs, outputs, _) in enumerate(program.instructions):
        if not op.reads_time and not op.is_visible and all(number in reaches for number in inputs):
            steady[at] = _parameters_of(op).union(*(reaches[number] for number in inputs))
            reaches.update(dict.fromkeys(outputs, steady[at]))
    ops = [each.op for each in program.instructions]
    if moved := {at for at in steady if ops[at].does_work and not isinstance(ops[at], Own | Now | Require)}:
        names = frozenset().union(*(steady[at] for at in moved))
        rest = [each for at, each in enumerate(program.instructions) if at not in moved]
        read = {*program.outputs, *(number for each in rest for number in each.inputs)}
        given = tuple(number for at in sorted(moved) for number in program.instructions[at].outputs if number in read)
        instructions = tuple(program.instructions[at] for at, reached in steady.items() if reached <= names)
        inner = without_dead_code(Program((), instructions, given))
        kept = Unit(f"{unit.name}: what stays the same", inner, Reach(parameters=names), unit.clock)
        call = Instruction(Cook(kept, inner.has_effects), (), given)
        program = without_dead_code(replace(program, instructions=(call, *rest)))
    return _with_inner(program, lambda each: _with_steady_unit(each, unit) if _is_ours(each) else each)


def _is_ours(program: Program) -> bool:
    """Unlike those inside a SOP's own trace, its instructions name their nodes."""
    return any(each.nodes != (0,) for each in program.instructions)


def _repeatable(program: Program) -> Program | None:
    """A solver's step, if the time reaches nothing in it but scalars and the uniforms of kernels."""
    moving: set[int] = set()
    instructions = []
    for each in program.instructions:
        op, inputs = each.op, each.inputs
        if op == Now(Clock.FRAME):
            each = each._replace(op=Moment())
            moving.update(each.outputs)
        elif isinstance(op, Compute | Require) or (isinstance(op, Look) and op.part == "value"):
            moving.update(() if moving.isdisjoint(inputs) else each.outputs)
        elif not moving.isdisjoint(inputs[:2] if isinstance(op, Map) else inputs):
            return None
        instructions.append(each)
    return replace(program, instructions=tuple(instructions)) if moving.isdisjoint(program.outputs) else None


def arranged(roots: Sequence[Unit], bakery: Bakery) -> list[Unit]:
    """The units that are left once nodes are joined and baked. Their programs are replaced."""
    inlining = _Inlining(units := units_of(roots))
    for unit, program in [(unit, inlining.flat(unit.program)) for unit in units if not inlining.is_guest(unit)]:
        unit.program = _baked(program, unit, bakery)
    return units_of(roots)


def linked(roots: Sequence[Unit]) -> list[Unit]:
    """After `arranged`, with kernels in place of maps."""
    units = units_of(roots)
    solves = [op for unit in units for op in unit.program.ops() if isinstance(op, Solve)]
    settled = {phase.step for op in solves for phase in op.phases if phase.is_settled}
    once: set[Unit | None] = {op.start for op in solves}
    once |= {phase.step for op in solves for phase in op.phases if not any(each.reset for each in op.phases)} - settled
    for unit in units:
        if (unit.reach.time or unit.reach.bodies) and unit not in once and _is_ours(unit.program):
            unit.program = _with_steady_unit(unit.program, unit)
    for unit in (units := units_of(roots)):
        if unit in settled and (program := _repeatable(unit.program)):
            unit.program = link(program, feedback={at: at for at in range(len(program.outputs))})
        else:
            unit.program = link(unit.program)
    return units
