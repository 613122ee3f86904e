"""From a traced program to one that can run: drop what nothing reads, fuse maps, and make each a kernel."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from vopgen import ir
from vopgen.codegen.layout import Layout
from vopgen.ir import Routine, Slot, Value
from vopgen.ir.rewrite import Rewriter
from vopgen.ir.slots import Variable
from vopgen.passes import optimise
from vopgen.passes.dead_code import prune
from vopgen.program.dependence import registers_behind
from vopgen.program.fusion import Group, fused, repeats
from vopgen.program.instructions import (
    TIME,
    Call,
    Compact,
    Instruction,
    Launch,
    Map,
    Program,
    Require,
    Resize,
    Store,
    Together,
)
from vopgen.program.kernels import Kernel


def link(
    program: Program, *, optimised: bool = True, feedback: Mapping[int, int] | None = None, names: Sequence[str] = ()
) -> Program:
    """`feedback` says which input each output is on the next run. Then one kernel may make many runs by itself.

    `names` are those of the nodes, for the generated code.
    """
    needed = _requirements_first(_pruned(program))
    items = fused(needed) if optimised else [_alone(each) for each in needed]
    read_later, instructions = set(program.outputs), []
    is_repeatable = optimised and feedback is not None and repeats(items, program, feedback)
    for item in reversed(items):
        if isinstance(item, Group):
            item = _launch(item, read_later, optimised, is_repeatable, names)
        elif item.op.programs:
            item = item._replace(op=(_linked_once if isinstance(item.op, Call) else _linked)(item.op, optimised))
        read_later.update(item.inputs)
        instructions.append(item)
    return replace(program, instructions=tuple(reversed(instructions)), is_step=feedback is not None)


def _linked(op: Any, optimised: bool) -> Any:
    linked = {each: link(each, optimised=optimised) for each in dict.fromkeys(op.programs)}
    return replace(op, programs=tuple(linked[each] for each in op.programs))


_linked_once = functools.cache(_linked)


def _alone(instruction: Instruction) -> Instruction | Group:
    return Group([instruction]) if isinstance(instruction.op, Map) else instruction


def _requirements_first(instructions: Sequence[Instruction]) -> list[Instruction]:
    """Each requirement that waits for no store goes before all stores, so that a solver may update in place."""
    late: set[int] = set()
    for each in instructions:
        is_store = isinstance(each.op, Map | Resize | Compact) or each.op.has_effects
        if is_store or not late.isdisjoint(each.inputs):
            late.update(each.outputs)
    wanted: set[int] = set()
    early, others = [], []
    for each in reversed(instructions):
        if (isinstance(each.op, Require) and late.isdisjoint(each.inputs)) or not wanted.isdisjoint(each.outputs):
            wanted.update(each.inputs)
            early.append(each)
        else:
            others.append(each)
    return [*reversed(early), *reversed(others)]


def _pruned(program: Program) -> list[Instruction]:
    """Without the instructions that nothing needs, nor the single results of one that has several."""
    wanted, kept = set(program.outputs), []
    for each in reversed(program.instructions):
        if not each.op.has_effects and wanted.isdisjoint(each.outputs):
            continue
        if isinstance(each.op, Map):
            each = _with_fewer_stores(each, each.op, wanted)
        elif isinstance(each.op, Compact):
            places = [0, *(at for at in range(1, len(each.outputs)) if each.outputs[at] in wanted)]
            inputs, outputs = (tuple(numbers[at] for at in places) for numbers in (each.inputs, each.outputs))
            each = each._replace(inputs=inputs, outputs=outputs)
        elif isinstance(each.op, Together):
            pairs = [pair for pair in zip(each.outputs, each.op.programs[0].outputs, strict=True) if pair[0] in wanted]
            inner = replace(each.op.programs[0], outputs=tuple(number for _, number in pairs))
            each = each._replace(op=Together((inner, inner)), outputs=tuple(number for number, _ in pairs))
        wanted.update(each.inputs)
        kept.append(each)
    return kept[::-1]


def _with_fewer_stores(instruction: Instruction, op: Map, wanted: Collection[int]) -> Instruction:
    places = [at for at in range(len(op.stores)) if instruction.outputs[at] in wanted]
    if len(places) == len(op.stores):
        return instruction
    body = op.routine.body
    body = prune(replace(body, results=tuple(body.results[at] for at in places)))
    routine = Routine(body, tuple(op.routine.stores[at] for at in places))
    stores = tuple(op.stores[at] for at in places)
    used = {each for value in routine.reads() for each in value.attr.operands} | {store.base for store in stores}
    inputs = [number if at < 2 or at in used else instruction.inputs[0] for at, number in enumerate(instruction.inputs)]
    outputs = (*(instruction.outputs[at] for at in places), *instruction.outputs[len(op.stores) :])
    op = replace(op, routine=routine, stores=stores, reads_time=Map.follows_time(routine))
    return instruction._replace(op=op, inputs=tuple(inputs), outputs=outputs)


def _launch(
    group: Group, read_later: Collection[int], optimised: bool, is_repeatable: bool, names: Sequence[str]
) -> Instruction:
    """A column that replaces another takes over its variable, unless the other is still needed."""
    positions: dict[int, int] = {}
    variables: dict[int, Variable] = {}  # by register
    sources: dict[Slot, int] = {}  # the register whose rows a variable starts from
    results: dict[Slot, tuple[int, Store]] = {}
    last_loads = {register: at for at, each in enumerate(group.maps) for register in Group([each]).loaded}
    routines, replaced = [], set()

    def position(register: int) -> int:
        return positions.setdefault(register, len(positions) + 2)

    def variable(register: int, name: str, bits: int) -> Variable:
        if register not in variables:
            sources[variables.setdefault(register, Variable(len(variables), name, bits))] = register
        return variables[register]

    for at, (op, inputs, outputs, _) in enumerate(group.maps):
        assert isinstance(op, Map)
        body = _Binding(inputs, position, variable).block(op.routine.body)
        stored: list[Slot] = []
        for slot, store, output in zip(op.routine.stores, op.stores, outputs, strict=False):
            base = None if store.base is None else inputs[store.base]
            is_needed = last_loads.get(-1 if base is None else base, 0) > at or (
                base in group.made and base in read_later
            )
            if base is None or is_needed or base in replaced:
                is_repeatable &= base is None
                variables[output] = Variable(len(variables), slot.hint, slot.bits)
                if base is not None:
                    sources[variables[output]] = sources.get(variables.get(base, slot), base)
            else:
                variables[output] = variable(base, slot.hint, slot.bits)
                replaced.add(base)
            stored.append(variables[output])
            if output in read_later:
                results[stored[-1]] = output, store
        routines.append(optimise(Routine(body, tuple(stored)), enabled=optimised))
    starts = {slot: position(register) for slot, register in sources.items() if register not in group.made}
    titles = [names[each.nodes[0]] for each in group.maps] if names else ()
    first = group.maps[0]
    assert isinstance(first.op, Map)
    layout = Layout(routines, results, starts, repeatable=is_repeatable, titles=titles, is_single=first.op.is_single)
    stores = layout.signature.stores
    scattered = tuple(position(first.inputs[at]) for at in first.op.scattered)
    made, inputs = [results[field.slot][0] for field in stores], (*first.inputs[:2], *positions)
    launch = Launch(
        Kernel(layout),
        tuple(starts[field.slot] for field in layout.signature.loads),
        tuple(Store(results[field.slot][1].form, starts.get(field.slot)) for field in stores),
        scattered,
        first.op.element,
        any(each.op.has_effects for each in group.maps),
        any(each.op.reads_time for each in group.maps),
        group.why_apart,
        () if is_repeatable or len(stores) + len(scattered) < 2 else _needs(group, made, inputs),
    )
    nodes = tuple(dict.fromkeys(node for each in group.maps for node in each.nodes))
    return Instruction(launch, inputs, (*made, *first.outputs[len(first.op.stores) :]), nodes)


def _needs(group: Group, made: Sequence[int], inputs: Sequence[int]) -> tuple[tuple[int, ...], ...]:
    behind, places = registers_behind(group.maps), [*enumerate(inputs), (TIME, TIME)]
    return tuple(tuple(at for at, register in places if register in behind[each]) for each in made)


class _Binding(Rewriter):
    """Makes a map's loads read variables, and its other slots refer to the inputs of the launch."""

    def __init__(
        self, inputs: Sequence[int], position: Callable[[int], int], variable: Callable[[int, str, int], Variable]
    ) -> None:
        super().__init__()
        self._inputs, self._position, self._variable = inputs, position, variable

    def rewrite(self, value: Value) -> Value | None:
        if not isinstance(slot := value.attr, Slot):
            return super().rewrite(value)
        if value.op == "load":
            return ir.load(self._variable(self._inputs[slot.operands[0]], slot.hint, slot.bits), value.type)
        return ir.emit(value.op, value.type, (), slot.rebound(lambda at: self._position(self._inputs[at])))
