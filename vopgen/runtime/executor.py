"""Runs a program, again and again. Each time it skips the instructions whose inputs are as they were."""

import collections
import itertools
import math
import operator
import time
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from vopgen.errors import Error
from vopgen.program.instructions import (
    Accumulate,
    Compact,
    Constant,
    Instruction,
    Launch,
    Program,
    Require,
    Resize,
    Together,
)
from vopgen.program.joining import joined
from vopgen.runtime.runtime import Runtime
from vopgen.runtime.skipping import Changes, choose

Registers = list[Any]
Step = Callable[[Registers], None]

_exhaust = collections.deque[None](maxlen=0).extend  # which is quicker than a loop
_CLOCK_STAMPS = "frames", "target", "moments in a launch", "time"
_VERSION, _NONE = itertools.repeat("version"), itertools.repeat(None)


def differs(now: Any, then: Any) -> bool:
    """As `!=`, except that a kernel can tell 0.0 from -0.0, also within tuples and lists."""
    if now != then:
        return True
    if isinstance(now, (tuple, list)):
        others = itertools.compress(zip(now, then, strict=True), map(operator.is_not, now, then))
        return any(itertools.starmap(differs, others))
    return now == 0 and math.copysign(1, now) != math.copysign(1, then)


class Memory(Enum):
    """What an executor keeps from one run to the next."""

    NONE = auto()
    UNCHANGED = auto()  # whatever has stayed as it was, and is needed for what has not
    ALL = auto()  # that, and its results


class Runner:
    """Carries out one instruction, and keeps whatever that needs from one run to the next."""

    remembers = False  # whether its executor does
    places: Sequence[str] = ()  # its executor's
    inner: Sequence["Executor"] = ()  # of the programs inside it

    def __init__(self, instruction: Instruction, runtime: Runtime, place: str) -> None:
        self.op: Any = instruction.op
        self.inputs, self.outputs = instruction.inputs, instruction.outputs
        self.runtime, self.place = runtime, place

    def bind(self, dying: frozenset[int]) -> Step:
        """`dying` are the inputs that no later instruction reads."""
        raise NotImplementedError


class Located(Error):
    """An error that already names its frame and its node."""


class _Plan(NamedTuple):
    """What to do, given which inputs have changed and which registers the last run has left."""

    stale: list[int]  # registers to empty first
    steps: list[tuple[Step, list[int], int]]  # each with the registers that it leaves dead, and its instruction
    left: frozenset[int]
    varying: list[int]  # the outputs that it works out
    passing: list[int]  # registers to empty at the end


class Executor:
    """`places` names the nodes that the instructions are numbered by."""

    def __init__(self, program: Program, runtime: Runtime, places: Sequence[str], memory: Memory = Memory.ALL) -> None:
        self.program, self.runtime = program, runtime
        self._places, self._memory, self._remembers = places, memory, memory is not Memory.NONE
        may_join = program.is_step and (runtime.target.has_teams or runtime.may_move)
        instructions = joined(program.instructions, program.outputs) if may_join else program.instructions
        self._instructions = [each for each in instructions if not isinstance(each.op, Constant)]
        self._runners: dict[int, Runner] = {}
        used = {number for each in self._instructions for number in each.inputs}
        self._watched = [at for at, number in enumerate(program.inputs) if number in used]
        self._blank: Registers = [None] * (
            1 + max([0, *program.inputs, *(n for i in program.instructions for n in i.outputs)])
        )
        for each in program.instructions:
            if isinstance(each.op, Constant):
                self._blank[each.outputs[0]] = each.op.value
        self._reads_time = program.reads_time
        self.may_fail = _may_fail(program)
        self._is_visible = any(op.is_visible for op in program.ops())
        self._plans: dict[tuple[Any, ...], _Plan] = {}
        self.release()

    def release(self) -> None:
        """Let go of all that the last run has left."""
        self._registers = self._blank.copy()
        self._stamps: list[Any] = [_UNSEEN] * (len(self._watched) + len(_CLOCK_STAMPS))
        self._left: frozenset[int] = frozenset()
        self._varying: Sequence[int] = ()
        for branch in self._branches():
            branch.release()

    def expire(self) -> None:
        """Let go of the outputs that the last run worked out, and of its time, since a tape will write over them."""
        self._stamps[-1] = _UNSEEN
        for number in self._varying:
            self._registers[number] = None
        self._left, self._varying = self._left.difference(self._varying), ()
        for branch in self._branches():
            branch.expire()

    def _branches(self) -> list["Executor"]:
        return [each for runner in self._runners.values() for each in runner.inner if each._remembers]

    def run(self, inputs: list[Any]) -> list[Any]:
        """It empties `inputs`, so that a buffer which nothing else holds can be updated in place."""
        registers, runtime = self._registers, self.runtime
        if self._is_visible:
            runtime.target.note_host_work()
        changed = self._changes(inputs) if self._remembers else None
        plan = self._plans.get((changed, self._left)) or self._plan(changed)
        for number in plan.stale:
            registers[number] = None
        _exhaust(map(registers.__setitem__, self.program.inputs, inputs))
        inputs.clear()
        at = 0
        try:
            for step, dead, at in plan.steps if runtime.timings is None else self._timed(plan):  # noqa: B007
                step(registers)
                for number in dead:
                    registers[number] = None
        except BaseException as error:
            self.release()
            if isinstance(error, Error | MemoryError) and not isinstance(error, Located) and (place := self._place(at)):
                problems = error.problems if isinstance(error, Error) else [f"out of memory: {error}"]
                raise Located(*(f"{place}: {problem}" for problem in problems)) from None
            raise
        outputs = [*map(registers.__getitem__, self.program.outputs)]
        _exhaust(map(registers.__setitem__, plan.passing, _NONE))
        self._left, self._varying = plan.left, plan.varying
        return outputs

    def _changes(self, inputs: list[Any]) -> tuple[int, ...]:
        """Which stamps are not as they were: those of the watched inputs, and then `_CLOCK_STAMPS`."""
        runtime, last, watched = self.runtime, self._stamps, [*map(inputs.__getitem__, self._watched)]
        stamps = self._stamps = [*map(getattr, watched, _VERSION, watched)]
        stamps += runtime.clock, runtime.target, len(runtime.moments), self._reads_time and runtime.moments
        others = itertools.compress(itertools.count(), map(operator.is_not, stamps, last))
        return tuple([at for at in others if stamps[at] != last[at] or differs(stamps[at], last[at])])

    def _place(self, at: int) -> str:
        return " + ".join(dict.fromkeys(self._places[node] for node in self._instructions[at].nodes))

    def _timed(self, plan: _Plan) -> Any:
        runtime, timings = self.runtime, self.runtime.timings
        assert timings is not None
        is_whole = self._memory is Memory.ALL
        tell = runtime.on_work if is_whole else None
        for each in plan.steps:
            if isinstance(op := self._instructions[each[2]].op, Together) and op.is_joined:  # which times its parts
                yield each
                continue
            place = self._place(each[2])
            tell(place) if tell else None
            started = time.perf_counter() - runtime.compiled.seconds
            yield each
            runtime.target.synchronize()
            if is_whole:
                timings[place] = timings.get(place, 0.0) + time.perf_counter() - runtime.compiled.seconds - started
            tell("") if tell else None

    def _plan(self, changed: tuple[int, ...] | None) -> _Plan:
        program, instructions, count = self.program, self._instructions, len(self._watched)
        stamps = range(len(self._stamps)) if changed is None else changed
        inputs = {program.inputs[self._watched[at]] for at in stamps if at < count}
        of_clock = {_CLOCK_STAMPS[at - count] for at in stamps if at >= count}
        changes = Changes(inputs, "time" in of_clock, bool(of_clock - {"time"}))
        chosen, reused, unchanged = choose(instructions, program.outputs, self._left, changes)
        made = {number for each in instructions for number in each.outputs}
        results = made.intersection(program.outputs)
        left = unchanged & made | (results if self._memory is Memory.ALL else set())
        later, steps = {*left, *program.outputs}, []
        scalars = {number for each in instructions if not each.op.does_work for number in each.outputs}
        for at in chosen:
            each = instructions[at]
            dead = {number for number in (*each.inputs, *each.outputs) if self._blank[number] is None} - later
            later.update(each.inputs)
            step, as_they_were = self._runner(at).bind(frozenset(dead)), reused.intersection(each.outputs) - dead
            steps.append((_sparing(step, as_they_were) if as_they_were else step, list(dead - scalars), at))
        plan = _Plan(
            list(self._left - reused), steps[::-1], left, list(results - reused), [*program.inputs, *results - left]
        )
        if len(self._plans) > 64:
            self._plans.clear()
        return self._plans.setdefault((changed, self._left), plan)

    def _runner(self, at: int) -> Runner:
        from vopgen.runtime.runners import RUNNERS  # some of which run programs

        if at not in self._runners:
            instruction = self._instructions[at]
            make = self.runtime.runners.get(kind := type(instruction.op)) or RUNNERS[kind]
            self._runners[at] = make(instruction, self.runtime, self._place(at))
            self._runners[at].remembers = self._remembers
            self._runners[at].places = self._places
        return self._runners[at]


_UNSEEN = object()


def _sparing(step: Step, numbers: frozenset[int]) -> Step:
    """It leaves some outputs as they were, so that what has been worked out from them stays good."""

    def spare(registers: Registers) -> None:
        before = [*map(registers.__getitem__, numbers)]
        step(registers)
        _exhaust(map(registers.__setitem__, numbers, before))

    return spare


def _may_fail(program: Program) -> bool:
    """Whether anything but Ctrl-C or a lack of memory may stop it, or send it back, once it has begun to store."""
    has_stored = False
    for each in program.instructions:
        has_stored |= isinstance(each.op, Together)
        for op in (each.op, *(inner for nested in each.op.programs for inner in nested.ops())):
            if isinstance(op, Launch) and op.kernel.signature.may_overflow:
                return True
            if isinstance(op, Require) and (op.spares_state or has_stored) and not op.is_warning:
                return True
        has_stored |= isinstance(each.op, Launch | Resize | Compact | Accumulate)
    return False
