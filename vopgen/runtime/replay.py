"""Frames that give the target the same work as those before. Finding that anew takes longer than small kernels do."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from vopgen.library import signals
from vopgen.runtime.executor import Executor
from vopgen.runtime.state import State
from vopgen.targets.tape import Command, tape

_ALIKE = 3  # frames in a row. Whatever the first frame makes, such as an attribute, has settled by the third
_LIFE = 500  # frames, after which the tables are looked at again


class Replay:
    """Runs an executor's frames, and repeats their tape once that stays the same.

    The simulation must `drop` that whenever it does anything else with its geometry.
    """

    def __init__(self, executor: Executor, state: State) -> None:
        self._executor, self._state = executor, state
        self._words = np.zeros(signals.COUNT, np.int32)
        self.drop()

    def drop(self) -> None:
        self._tape: list[Command] = []
        self._alike = self._left = 0
        self._revision = self._state.revision

    def perform(self, frame: int) -> None:
        """Simulate a frame the long way."""
        executor, moments = self._executor, self._state.frames.moments(frame)
        if not executor.may_repeat or not self._is_untouched():
            self.drop()
            executor.substeps(moments)
            return
        before, alike, commands = self._tape, self._alike, list[Command]()
        self.drop()
        token = tape.set(commands)
        try:
            executor.substeps(moments)
        finally:
            tape.reset(token)
        self._tape, self._alike = commands, alike + 1 if commands == before else 1
        if self._alike == _ALIKE and not executor.follows_time():
            self._cut()

    def repeat(self, frame: int) -> bool:
        """Simulate a frame from the tape, if that can be. It leaves the state part-way, for the caller to move on."""
        state = self._state
        if not self._left or state.is_part_way or not self._is_untouched():
            return False
        state.is_part_way, state.moment, self._left = True, frame, self._left - 1
        for buffer in self._written:
            buffer.table(True)
        if not self._has_brake:
            self._stretches[0]()
            return True
        with state.target.waiting():
            for number, stretch in enumerate(self._stretches):
                stretch()
                if number < len(self._checks) and self._is_signalled():
                    self.drop()
                    self._executor.resume(state.frames.moments(frame), *self._checks[number])
                    break
        return True

    def _is_untouched(self) -> bool:
        """By users, since the last frame."""
        state = self._state
        for geometry in state.geometry.values():
            if geometry.was_replaced:
                return False
        return state.revision == self._revision and not state.console.after_action

    def _is_signalled(self) -> bool:
        memory = self._state.target.memory
        assert memory
        memory.download(self._words, self._signals)
        return bool(np.count_nonzero(self._words))

    def _cut(self) -> None:
        """Into stretches, between which the host need only see that no kernel has signalled a lack."""
        state, self._checks = self._state, self._executor.checks()
        self._has_brake = "brake" in state.kept
        self._signals = state.kept["signals"].address() if self._has_brake else 0
        cuts = [at for at, (function, _) in enumerate(self._tape) if function is None]
        if [self._tape[at][1] for at in cuts] != [(self._signals,)] * len(self._checks):
            return
        ends = zip([0, *(at + 1 for at in cuts)], [*cuts, len(self._tape)], strict=True)
        self._stretches = [self._chained(self._tape[begin:end]) for begin, end in ends]
        self._written, self._left, self._alike = self._executor.written(), _LIFE, 0

    def _chained(self, commands: Sequence[Command]) -> Callable[[], None]:
        calls = [functools.partial(function, *arguments) for function, arguments in commands if function]

        def call_all() -> None:
            for call in calls:
                call()

        return calls[0] if len(calls) == 1 else self._state.target.chain(call_all) if calls else call_all
