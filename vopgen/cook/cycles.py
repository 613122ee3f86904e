"""Work that comes round again: the same commands, which leave their results in the same memory."""

import functools
import itertools
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from vopgen.runtime.geometry import Cooked
from vopgen.runtime.runtime import Runtime
from vopgen.targets.tape import Command, Live, tape, untaped

LONGEST_CYCLE = 6  # rounds
FEWEST_TURNS = 6  # of a loop that may come round in time


class Round(NamedTuple):
    """A frame, or a turn of a loop."""

    commands: list[Command]
    memory: list[Any]  # of each value that it left: the serial number of a buffer's memory, or the scalar
    versions: list[Any]

    @staticmethod
    def of(commands: list[Command], results: Sequence[Cooked]) -> "Round":
        values = [value for each in results for value in each.values]
        memory = [*map(getattr, values, itertools.repeat("serial"), values), [each.schema for each in results]]
        return Round(commands, memory, [*map(getattr, values, itertools.repeat("version"), itertools.repeat(None))])


def period_of(history: Sequence[Round]) -> int:
    """How many rounds ago the last was seen before; 0 if it never was."""
    return next((back for back in range(1, len(history)) if history[-1][:2] == history[-1 - back][:2]), 0)


class TurnTape:
    """The turns of a loop that feeds back. Once they come round, whole cycles are repeated with no cooking."""

    def __init__(self, runtime: Runtime, is_wanted: bool) -> None:
        self._runtime = runtime
        self._outer = tape.get()  # that of the frame, which gains all that this one does
        self._commands: list[Command] | None = [] if is_wanted and runtime.is_taping else None
        self._history: list[Round] = []
        self._turns = 0

    def __enter__(self) -> "TurnTape":
        if self._commands is not None:
            tape.set(self._commands)
        return self

    def __exit__(self, *_: object) -> None:
        if self._commands is not None:
            self._hand_on()
            self._commands = None
            tape.set(self._outer)

    def _hand_on(self) -> list[Command]:
        assert self._commands is not None
        commands, self._commands[:] = self._commands.copy(), ()
        if self._outer is not None:
            self._outer += commands
        return commands

    def repeat(self, results: Sequence[Cooked], left: int) -> int:
        """After a turn, with so many left. It returns how many of those it has done, which end in the same buffers."""
        if self._commands is None:
            return 0
        commands, self._turns = self._hand_on(), self._turns + 1
        is_whole = all(callable(function) or isinstance(function, Live) for function, _ in commands)
        self._history = [*self._history, Round.of(commands, results)] if is_whole else []
        period = period_of(self._history)
        if period or self._turns > 2 * LONGEST_CYCLE:
            self.__exit__()
        if not period:
            return 0
        with self._runtime.cancel_flag or nullcontext():
            _run([command for each in self._history[-period:] for command in each.commands], left // period)
        before, now = self._history[-1 - period].versions, self._history[-1].versions
        for value, old, new in zip((value for each in results for value in each.values), before, now, strict=True):
            if old != new:
                value.table(True)
        return left // period * period


def _run(cycle: list[Command], times: int) -> None:
    calls = [
        functools.partial(function.function, *arguments, function.moments)
        if isinstance(function, Live)
        else functools.partial(function, *arguments)
        for function, arguments in cycle
    ]
    with untaped():
        for call in itertools.chain.from_iterable(itertools.repeat(calls, times)):
            call()
    if (commands := tape.get()) is not None:
        commands += cycle * times
