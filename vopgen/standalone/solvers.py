"""The Solver SOP as a `Solve`. Its body is traced for each phase: each set of schemas that its states go through."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from vopgen.cook.solver import solver_clock
from vopgen.graph import Sop
from vopgen.ir.slots import Clock
from vopgen.program import floor, now, require
from vopgen.program.control import finished
from vopgen.program.tracing import Trace
from vopgen.standalone.instructions import Phase, Reach, Solve, Unit
from vopgen.standalone.parms import Parms
from vopgen.standalone.translation import TRANSLATORS, Translation
from vopgen.standalone.variants import (
    Failed,
    Form,
    Held,
    Ports,
    Variants,
    Varied,
    apart,
    are_settled,
    attempted,
    choose,
    constant,
    inner_trace,
    joined,
    together,
    width,
)


class _Traced(NamedTuple):
    trace: Trace
    result: Varied | Failed

    @property
    def variants(self) -> Variants:
        return () if isinstance(self.result, Failed) else self.result.variants


def _forms(traced: Collection[_Traced]) -> list[Form]:
    return list(dict.fromkeys(variant.form for each in traced for variant in each.variants if variant))


class _Solver:
    def __init__(self, translation: Translation, node: Sop) -> None:
        self.translation, self.node = translation, node
        self.clock = translation.engine.clocks[node.path] = Parms(translation, node).fixed("its clock", solver_clock)
        self.memory: dict[tuple[str, str], int] = {}
        self.resets = [name for name, state in node.state.items() if state.reset is True or self._is_animated(name)]

    def _is_animated(self, name: str) -> bool:
        state = self.node.state[name]
        traced = state.reset == "animated" and state.start and self.translation.traced(state.start.node)
        return bool(traced and traced.unit.reach.time)

    def _start(self) -> Varied:
        return together(self.translation.pull_all([state.start for state in self.node.state.values()]))

    def _reset(self, *held: Held) -> Varied:
        pairs = zip(self.node.state.items(), held, strict=True)
        return together(
            [self.translation.pull(s.start) if name in self.resets else Varied.of(each) for (name, s), each in pairs]
        )

    def _step(self, *held: Held) -> Varied:
        with self.translation.inside(self.node, dict(zip(self.node.state, held, strict=True)), memory=self.memory):
            return together(self.translation.pull_all([state.next for state in self.node.state.values()]))

    def _traced(self, make: Callable[..., Varied], variants: Variants = (), form: Form = ()) -> _Traced:
        with inner_trace() as trace:
            held: list[Held] = []
            if variants:
                states = Varied.from_registers(variants, iter(trace.input, None))
                held = states.held(states.forms.index(form))
            result = attempted(lambda: {"": make(*held)})
        return _Traced(trace, result if isinstance(result, Failed) else result[""])

    def solved(self, may_be_unstepped: bool) -> Ports:
        start = self._traced(self._start)
        variants, ended, resets, steps = joined(start.variants), list[Form](), {}, {}
        while variants:
            begun = list(dict.fromkeys(_forms([start]) + ended))
            resets = {form: self._traced(self._reset, variants, form) for form in begun if self.resets}
            found = joined([*variants, *(variant for each in resets.values() for variant in each.variants)])
            if are_settled(variants, found):
                stepped = (_forms(resets.values()) if self.resets else begun) + ended * (self.clock.substeps > 1)
                steps = {form: self._traced(self._step, variants, form) for form in dict.fromkeys(stepped)}
                found = joined([*variants, *(variant for each in steps.values() for variant in each.variants)])
                if are_settled(variants, found) and set(_forms(steps.values())) <= set(ended):
                    break
                ended = list(dict.fromkeys(ended + _forms(steps.values())))
            variants = found
        states = self._solve(variants, start, resets, steps)
        if not ended or not states:
            failures = [each.result for each in (start, *resets.values(), *steps.values())]
            raise Failed(*(problem for each in failures if isinstance(each, Failed) for problem in each.args))
        return apart(states.only(ended + _forms([start]) * may_be_unstepped), list(self.node.state))

    def _solve(
        self, variants: Variants, start: _Traced, resets: dict[Form, _Traced], steps: dict[Form, _Traced]
    ) -> Varied | None:
        node, every, outputs = self.node, [start, *resets.values(), *steps.values()], []
        count = width(variants) if variants else 1
        for trace, result in every:
            with trace.active():
                outputs.append([constant(0)] * count if isinstance(result, Failed) else result.to_registers(variants))
        programs, captured = finished([each.trace for each in every], outputs)
        names = ["start", *["reset"] * len(resets), *["step"] * len(steps)]
        units = {
            each.trace: Unit(f"{node.label}: {name}", program, Reach(time=True), self.clock, is_kept=False)
            for each, name, program in zip(every, names, programs, strict=True)
        }
        phases = []
        for form in (each.form for each in variants if each):
            reset, step = resets.get(form), steps.get(form)
            is_settled = bool(step and _forms([step]) == [form])
            phases.append(Phase(reset and units[reset.trace], step and units[step.trace], is_settled))
        nodes = self.translation.graph.nodes
        changing = {name for name, state in node.state.items() if nodes[state.next.node].port != name}
        forgets = bool(self.resets) and changing <= set(self.resets) and not self.memory
        effects = any(program.has_effects for program in programs)
        op = Solve(units[start.trace], tuple(phases), self.clock, tuple(self.memory.values()), forgets, effects)
        made = Trace.current().emit(op, captured, count)
        return Varied.from_registers(variants, iter(made)) if variants else None


def _solver(translation: Translation, node: Sop) -> Ports:
    translation.reach |= Reach(time=True, simulates=True)
    solver = _Solver(translation, node)
    is_early = solver.clock.start > translation.graph.frames.start or translation.may_be_early(node)
    if all(state.reset is True for state in node.state.values()):
        return solver.solved(may_be_unstepped=is_early)
    has_started = floor(now(Clock.FRAME) + 1e-9) >= solver.clock.start
    if not is_early:
        require(has_started, "an expression asks for it before its start frame, which a program cannot do")
        return solver.solved(may_be_unstepped=False)
    arms: list[Callable[[], Ports]] = [
        lambda: dict.fromkeys(node.state, translation.pull(None)),
        partial(solver.solved, may_be_unstepped=False),
    ]
    return choose(has_started.register, arms)


TRANSLATORS["solver"] = _solver
