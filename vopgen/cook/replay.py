"""Frames that give the target the same work as those before. Finding that anew takes longer than small kernels do."""

from __future__ import annotations

import functools
import itertools
import math
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vopgen.cook.context import Context, Entry
from vopgen.cook.cycles import LONGEST_CYCLE, Round, period_of
from vopgen.cook.engine import Engine
from vopgen.cook.regions import Region
from vopgen.cook.solver import Snapshot, Stepped
from vopgen.graph.model import Wire
from vopgen.library import signals
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.grids import TERM
from vopgen.targets import Buffer
from vopgen.targets.pool import PooledBuffer
from vopgen.targets.tape import Command, Live, Proviso, tape
from vopgen.types import Type

_LONGEST_PAUSE = 128  # frames
_MOST_COMMANDS = 20_000  # of a frame
Held = tuple[str, str, bool]  # a node, one of its outputs or states, and whether it is a state


class _Phase(NamedTuple):
    run: Callable[[int], None]  # given the frame
    left: dict[Held, Cooked]
    written: list[Buffer]


class Replay:
    """Tapes whole frames, and repeats them once they come round to the same buffers.

    Kernels may follow the time. Whatever else could make a frame differ spoils the tape: see `targets/tape.py`.
    A tape holds addresses of memory that the pool has taken back, so it is good only until the pool is next used.
    While it runs it holds the solvers' states, and hands them and the results back when the engine is next asked.
    """

    def __init__(self, engine: Engine, roots: Sequence[Wire]) -> None:
        self._engine, self._runtime, self._roots = engine, engine.runtime, roots
        self._words = np.zeros(signals.COUNT, np.int32)
        self._pause = self._patience = 0  # frames that it will not tape, and that it will not after the next failure
        self._history: list[Round] = []
        self._phases: list[_Phase] = []
        self._at = self._frame = self._last_frame = self._takes = self._revision = 0
        self._provisos: list[Proviso] = []
        self._masks: dict[str, int] = {}  # of the results that it holds
        self._memories: dict[str, Any] = {}  # of the solvers
        self._references: list[tuple[Buffer, int]] = []  # to each buffer that it writes, when it alone holds them
        self._is_checked = self._is_whole = self.is_steady = False
        self.launches = math.inf  # the most in a steady frame; infinite if it waits for them

    def drop(self) -> None:
        self._engine.catch_up()
        if self.is_steady:
            self._back_off()
        self._history, self._phases, self._references, self.is_steady = [], [], [], False

    def _back_off(self) -> None:
        self._pause, self._patience = self._patience // 16, min(2 * self._patience + 1, _LONGEST_PAUSE * 16)

    def taped(self, frame: int, cook: Callable[[], object]) -> None:
        """Cook the next frame the long way."""
        if self.is_steady or self._pause or frame != self._frame + 1 or self._revision != self._engine.revision:
            self._patience *= frame == self._frame + 1
            self.drop()
        self._frame, self._revision = frame, self._engine.revision
        if self._pause or not self._runtime.is_taping:
            self._pause = max(self._pause - 1, 0)
            cook()
            return
        commands: list[Command] = []
        token = tape.set(commands)
        try:
            cook()
        finally:
            tape.reset(token)
        if not self._note(commands):
            self._history = []
            self._back_off()

    def _note(self, given: list[Command]) -> bool:
        """Whether the frame could be repeated."""
        flag, commands, stepped, self._is_checked = self._runtime.cancel_flag, [], [], False
        self._provisos = []
        for function, arguments in given if len(given) <= _MOST_COMMANDS else [(None, ())]:
            if isinstance(function, Stepped):
                stepped.append(function)
            elif isinstance(function, Proviso):
                self._provisos.append(function)
            elif function is None and flag and arguments == (flag.flags.address(),):
                self._is_checked = True
            elif function is None or (isinstance(function, Live) and not (function := _within(function, self._frame))):
                return False
            else:
                commands.append((function, arguments))
        if self._is_checked and any(each.is_in_place for each in stepped):
            return False
        held = self._held([each.path for each in stepped])
        history = self._history = [*self._history[-LONGEST_CYCLE:], Round.of(commands, list(held.values()))]
        history[-1].memory.extend([list(held), self._memories])
        if period := period_of(history):
            return self._settle(held, history[-period:])
        return len(history) <= LONGEST_CYCLE

    def _held(self, solvers: Sequence[str]) -> dict[Held, Cooked]:
        engine, held = self._engine, {}
        assert engine.context
        results = {wire.node: entry for wire in self._roots if (entry := engine.context.results.get(wire.node))}
        self._masks = {path: entry.mask for path, entry in results.items()}
        self._memories = {path: engine.solvers[path].latest.memory for path in solvers}
        for path in self._memories:
            held.update({(path, name, True): each for name, each in engine.solvers[path].latest.states.items()})
        for path, entry in results.items():
            held.update({(path, port, False): each for port, each in entry.outputs.items()})
        return held

    def _settle(self, held: dict[Held, Cooked], cycle: Sequence[Round]) -> bool:
        before = self._history[-1 - len(cycle)].versions
        are_written = [a != b for a, b in zip(cycle[-1].versions, before, strict=True)]
        self._let_go()
        last = {key: Cooked(each.schema, each.values.copy(), each.runtime) for key, each in held.items()}
        held.clear()
        self._phases, self._at, self._is_whole = [_Phase(lambda _: None, last, [])], 0, True
        try:
            phases = self._phases_of(last, cycle, are_written)
            del last
            self._phases, self._at = phases or self._phases, len(phases) - 1
            counts = Counter(
                id(value)
                for phase in phases
                for values in (phase.written, *(each.values for each in phase.left.values()))
                for value in values
            )
            written = {id(buffer): buffer for phase in phases for buffer in phase.written}
            self._references = [(buffer, counts[id(buffer)]) for buffer in written.values()]
            self._takes, self._last_frame = self._runtime.pool.takes, self._frame + TERM
            self.is_steady = bool(phases)
            self.launches = math.inf if self._is_checked else max(len(each.commands) for each in cycle)
        finally:
            self._hand_back()
        if not self.is_steady:
            self.drop()
        return self.is_steady

    def _phases_of(self, last: dict[Held, Cooked], cycle: Sequence[Round], are_written: list[bool]) -> list[_Phase]:
        """There are none if the buffers of some frame cannot be had again."""
        buffers = {v.serial: v for each in last.values() for v in each.values if isinstance(v, PooledBuffer)}
        phases = []
        for frame in cycle:
            slots, written, left = zip(frame.memory, are_written, strict=False), [], {}
            for key, geometry in last.items():
                values = list(geometry.values)
                for (at, like), (serial, is_written) in zip(enumerate(geometry.values), slots, strict=False):
                    if isinstance(like, PooledBuffer) and (is_written or like.serial != serial):
                        found = buffers.get(serial) or self._runtime.pool.reclaim(like, serial)
                        is_numbers = not like.items and like.type not in (Type.STRING, Type.DICT)
                        if not (found and is_numbers and (found.type, found.count) == (like.type, like.count)):
                            return []
                        values[at] = buffers[serial] = found
                        written.append(found)
                    elif not isinstance(like, PooledBuffer) and (is_written or like != serial):
                        return []
                left[key] = Cooked(geometry.schema, values, geometry.runtime)
            phases.append(_Phase(self._chained(frame.commands), left, list(dict.fromkeys(written))))
        return phases

    def _chained(self, commands: Sequence[Command]) -> Callable[[int], None]:
        calls: list[Callable[[int], None]] = []
        for is_live, run in itertools.groupby(commands, lambda command: isinstance(command[0], Live)):
            if is_live:
                calls += [_following(*command) for command in run]
                continue
            bound = [functools.partial(function, *arguments) for function, arguments in run]
            chain = self._runtime.target.chain(functools.partial(_call_each, bound)) if bound[1:] else bound[0]
            calls.append(lambda _, chain=chain: chain())  # type: ignore[misc]
        return calls[0] if len(calls) == 1 else functools.partial(_call_each, calls)

    def _let_go(self) -> None:
        """Make the engine forget all that the tape writes."""
        engine = self._engine
        engine.begin_frame()
        for path in self._memories:
            engine.solvers[path].latest = None
        for region in engine.workers.values():
            if isinstance(region, Region) and region.executor and any(each.mask for each in region.members):
                region.executor.expire()

    def _hand_back(self, *, has_results: bool = True) -> None:
        """If Ctrl-C has come part-way through a frame, there is nothing to give."""
        if not self._is_whole:
            return
        engine, (_, left, written) = self._engine, self._phases[self._at]
        for buffer in written:
            buffer.table(True)
        given: dict[tuple[str, bool], dict[str, Cooked]] = {}
        for (path, port, is_state), each in left.items():
            given.setdefault((path, is_state), {})[port] = Cooked(each.schema, each.values.copy(), each.runtime)
        for path, memory in self._memories.items():
            engine.solvers[path].latest = Snapshot(self._frame, given[path, True], memory)
        if has_results:
            results = {path: Entry(given[path, False], mask) for path, mask in self._masks.items()}
            engine.context = Context(float(self._frame), (), results)

    def _take_over(self) -> bool:
        """Whether nothing else still holds a buffer that the tape writes."""
        engine = self._engine
        if engine.revision != self._revision or self._runtime.pool.takes != self._takes:
            return False
        for path in self._memories:
            if not (latest := engine.solvers[path].latest) or latest.frame != self._frame:
                return False
        latest, engine.context = None, None
        for path in self._memories:
            engine.solvers[path].latest = None
        engine.pending = self._hand_back
        return self._is_alone()

    def _is_alone(self) -> bool:
        # Beside the tape's own, each is in this list, in a variable and an argument.
        return all(sys.getrefcount(buffer) == count + 3 for buffer, count in self._references)

    def advance(self, frame: int) -> bool:
        """Make a frame from the tape. If it cannot, nothing has changed."""
        engine = self._engine
        if frame != self._frame + 1 or frame > self._last_frame or self._runtime.timings is not None:
            self._patience = 0
            return False
        if not (engine.pending or self._take_over()):
            return False
        following = (self._at + 1) % len(self._phases)
        self._is_whole = False
        self._phases[following].run(frame)
        if self._is_checked and self._has_overflowed():
            self._is_whole, engine.pending = True, None
            self._hand_back(has_results=False)
            return False
        self._at, self._frame, self._is_whole, self._patience = following, frame, True, 0
        for proviso in self._provisos:
            if not proviso.holds():
                self._last_frame = frame
        return True

    def _has_overflowed(self) -> bool:
        """Then the frame is done again the long way, from the states that it read."""
        flag = self._runtime.cancel_flag
        assert flag
        flag.flags.peek(self._words)
        if not np.count_nonzero(self._words):
            return False
        flag.flags.fill([0])
        return True


def _within(command: Live, frame: int) -> Live | None:
    """With its moments as places among those of the frame, if they are."""
    moments, wanted = command.clock.moments(frame), list(command.moments)
    first = moments.index(wanted[0]) if wanted[0] in moments else len(moments)
    places = range(first, first + len(wanted))
    return command._replace(moments=places) if moments[places.start : places.stop] == wanted else None


def _following(command: Any, arguments: tuple[Any, ...]) -> Callable[[int], None]:
    function, clock, places = functools.partial(command.function, *arguments), command.clock, command.moments
    if clock.substeps == 1:
        return lambda frame: function([frame])
    return lambda frame: function(clock.moments(frame)[places.start : places.stop])


def _call_each(calls: Sequence[Callable[..., None]], *arguments: Any) -> None:
    for call in calls:
        call(*arguments)
