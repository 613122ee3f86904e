"""Frames that give the target the same work as those before. Finding that anew takes longer than small kernels do."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vopgen.library import signals
from vopgen.runtime.executor import Executor
from vopgen.runtime.grids import TERM
from vopgen.runtime.state import State
from vopgen.targets import Buffer
from vopgen.targets.tape import Command, tape

_ALIKE = 3  # frames in a row. Whatever the first frame makes, such as an attribute, has settled by the third


@dataclass(frozen=True)
class _Steady:
    """A tape, cut into stretches. Between them, the host need only see that no kernel has signalled a lack."""

    stretches: Sequence[Callable[[], None]]
    checks: Sequence[tuple[int, int]]  # the substep and action that each cut follows
    written: Sequence[Buffer]
    last_frame: int  # after which grids are due to be looked at again


class Replay:
    """Runs an executor's frames, and repeats their tape once that stays the same.

    The simulation must `drop` that whenever it does anything else with its geometry.
    """

    def __init__(self, executor: Executor, state: State) -> None:
        self._executor, self._state = executor, state
        self._kernels = [executor.kernels[action.kernel] for action in executor.plan.steps if executor.may_repeat]
        self._words = np.zeros(signals.COUNT, np.int32)
        self._tape: list[Command] = []
        self._alike, self._revision = 0, state.revision
        self._steady: _Steady | None = None

    def drop(self) -> None:
        self._alike, self._revision, self._steady = 0, self._state.revision, None

    def perform(self, frame: int) -> None:
        """Simulate a frame the long way."""
        moments, alike = self._state.frames.moments(frame), self._alike
        is_taped = self._executor.may_repeat and self._is_untouched()
        self.drop()
        if not is_taped:
            self._executor.substeps(moments)
            return
        before, self._tape = self._tape, []
        token = tape.set(self._tape)
        try:
            self._executor.substeps(moments)
        finally:
            tape.reset(token)
        self._alike = alike + 1 if self._tape == before else 1
        if self._alike == _ALIKE and (steady := self._cut(frame)):
            self._steady, self._alike = steady, 0

    def repeat(self, frame: int) -> bool:
        """Simulate a frame from the tape, if that can be. The state stays part-way until the caller has counted it."""
        state, steady = self._state, self._steady
        if not steady or frame > steady.last_frame or state.is_part_way or not self._is_untouched():
            return False
        state.is_part_way, state.moment = True, frame
        for buffer in steady.written:
            buffer.table(True)
        if not state.brake:
            steady.stretches[0]()
            return True
        with state.brake:
            for stretch, check in itertools.zip_longest(steady.stretches, steady.checks):
                stretch()
                if check and self._is_signalled(state.brake.flags):
                    self._finish(steady, state.frames.moments(frame)[check[0] :], check[1])
                    break
        return True

    def _is_untouched(self) -> bool:
        """By users, since the last frame."""
        state = self._state
        for geometry in state.geometry.values():
            if geometry.was_replaced:
                return False
        return state.revision == self._revision and not state.console.after_action

    def _is_signalled(self, flags: Buffer) -> bool:
        assert flags.memory
        flags.memory.download(self._words, flags.address())
        return bool(np.count_nonzero(self._words))

    def _finish(self, steady: _Steady, moments: Sequence[float], failed: int) -> None:
        """The long way, from an action of the first of these substeps on."""
        self.drop()
        attempts = self._kernels[failed].attempts
        assert attempts
        attempts.undo()
        for buffer in steady.written:
            buffer.table(True)  # so that no table passes for current
        self._executor.resume(moments, failed)

    def _cut(self, frame: int) -> _Steady | None:
        """None if the steps follow the time, or the tape has other work for the host than reading the signals."""
        state, kernels = self._state, self._kernels
        if any(each.is_animated for each in state.parameters.values()) or any(each.uniforms.timed for each in kernels):
            return None
        checked = [number for number, kernel in enumerate(kernels) if kernel.attempts and kernel.attempts.reads_signals]
        checks = list(itertools.product(range(state.frames.substeps), checked))
        address = state.brake.flags.address() if state.brake else 0
        cuts = [at for at, (function, _) in enumerate(self._tape) if function is None]
        if [self._tape[at][1] for at in cuts] != [(address,)] * len(checks):
            return None
        ends = zip([0, *(at + 1 for at in cuts)], [*cuts, len(self._tape)], strict=True)
        stretches = [self._chained(self._tape[begin:end]) for begin, end in ends]
        steps = zip(self._executor.plan.steps, kernels, strict=True)
        written = {buffer for action, kernel in steps for buffer in kernel.written(state.geometry[action.geometry])}
        return _Steady(stretches, checks, list(written), frame + TERM)

    def _chained(self, commands: Sequence[Command]) -> Callable[[], None]:
        calls = [functools.partial(function, *arguments) for function, arguments in commands if function]

        def call_all() -> None:
            for call in calls:
                call()

        return calls[0] if len(calls) == 1 else self._state.target.chain(call_all) if calls else call_all
