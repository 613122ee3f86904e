"""Programs of many small instructions, each of which a GPU runs in one launch. templates/support/team.h says how.

A team changes none of its inputs. So whenever it gives up, as at an error, the host can do the work the long way.
"""

import struct
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from vopgen.codegen.signature import CUDA_BLOCK
from vopgen.ir.slots import Clock, Workspace
from vopgen.program.instructions import Form, Program
from vopgen.runtime.runtime import Runtime
from vopgen.runtime.team_text import Column, TeamText, Unfit, leaves
from vopgen.runtime.uniforms import reading
from vopgen.targets import Buffer
from vopgen.targets.base import Refused, TeamLaunches
from vopgen.toolchain.memo import is_remembered
from vopgen.types import Type

_DONE, _NEEDS_ROOM = 0, 1  # as in team.h
_REPORT, _MOST_REPORTED = 32, 1024  # words: where it starts after the barrier, and how many it may have
_LEAST_ROOM, _MOST_ROOM = 2**18, 2**27  # words of the arena
_REST = 16  # runs that are left to the host after a team has given up
_PATIENCE, _MANY_RUNS = 2, 200  # that the host makes before it waits for the compiler, or under `auto` starts it
_TABLE = struct.Struct("=Qii")


class _Variant:
    """A program's kernel for inputs of certain types."""

    def __init__(self, text: TeamText, kinds: tuple[type, ...], runtime: Runtime) -> None:
        self.outputs = text.outputs
        self.supplied = [
            each
            if isinstance(each, Clock)
            else Buffer.of(np.array(each.words, np.int32), Type.INT, runtime.target.memory)
            for each in text.supplied
        ]
        kinds += tuple(map(type, self.supplied))
        self.places = [at for at, kind in enumerate(kinds) if issubclass(kind, Buffer)]
        self.pack = struct.Struct("=Q16sQq" + "".join("16s" if issubclass(k, Buffer) else "d" for k in kinds)).pack
        self._columns = sum(isinstance(each, Column) for each in leaves(text.outputs))
        self.report = np.zeros(1 + len(leaves(text.outputs)) + 3 * self._columns)
        if self.report.size * 2 > _MOST_REPORTED:
            raise Unfit
        self._text, self._was_compiled = text, is_remembered(text.ingredients)
        self._binary: Future[Path] | None = None
        self._launches: TeamLaunches | None = None
        self._is_settled = False

    def launches(self, runtime: Runtime, *, compiles: bool, waits: bool) -> TeamLaunches | None:
        if not self._binary and (compiles or self._was_compiled):
            self._binary = runtime.compiled.submit(self._text.source())
        if self._binary and not self._is_settled and (waits or self._was_compiled or self._binary.done()):
            runtime.compiled.distractions += 1
            with suppress(Refused), runtime.compiled.waiting():
                self._launches = runtime.target.load_team(self._binary.result(), self._text.words, 4 * self._columns)
            self._is_settled = True
        return self._launches


@dataclass
class _History:
    runs: int = 0
    resumes: int = 0  # the run from which a team is tried again
    variants: dict[tuple[type, ...], _Variant | None] = field(default_factory=dict)


class Teams:
    """One for each simulation, on a target that `has_teams`."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._histories: WeakKeyDictionary[Program, _History] = WeakKeyDictionary()
        self._board = Buffer.of(np.zeros(_REPORT + _MOST_REPORTED, np.int32), Type.INT, runtime.target.memory)
        self._arena = self._board.beside(_LEAST_ROOM)

    def results(self, program: Program, given: list[Any]) -> list[Any] | None:
        """None if the host must work them out, as it does the first time, which may be the only one."""
        history = self._histories.get(program) or self._histories.setdefault(program, _History())
        runtime, policy, history.runs = self._runtime, self._runtime.compiled.policy, history.runs + 1
        if history.runs < history.resumes or policy == "never" or (history.runs == 1 and policy == "auto"):
            return None
        parts = leaves(tuple(given))
        if 8 * sum([each.count * each.type.size for each in parts if isinstance(each, Buffer)]) > _MOST_ROOM:
            return None
        if (kinds := tuple(map(type, parts))) not in history.variants:
            history.variants[kinds] = None
            with suppress(Unfit):
                history.variants[kinds] = _Variant(TeamText(program, _kinds(tuple(given))), kinds, runtime)
        variant = history.variants[kinds]
        # Compiling takes seconds. It is awaited only where a GPU was asked for, and nobody watches the frames come.
        waits = policy == "always" or (history.runs > _PATIENCE and not (runtime.placement or runtime.on_work))
        compiles = waits or history.runs > _MANY_RUNS or not runtime.placement
        if not (variant and (launches := variant.launches(runtime, compiles=compiles, waits=waits))):
            return None
        try:
            if (results := self._run(variant, launches, parts)) is not None:
                return results
        except MemoryError:  # the host needs less
            self._arena = self._board.beside(_LEAST_ROOM)
        history.resumes = history.runs + _REST
        return None

    def _run(self, variant: _Variant, launches: TeamLaunches, parts: list[Any]) -> list[Any] | None:
        runtime, (launch, copy_out), board = self._runtime, launches, self._board.address()
        clock, moment = runtime.clock, runtime.moments[0]
        parts += [reading(each, clock, moment) if isinstance(each, Clock) else each for each in variant.supplied]
        known = {serial: parts[at] for serial, at in enumerate(variant.places, 1)}
        for at in variant.places:
            parts[at] = parts[at].table(False)
        flag, memory = runtime.workspace(Workspace.CANCEL_FLAG).table(False), runtime.target.memory
        assert memory
        while True:
            launch(variant.pack(board, flag, start := self._arena.address(), self._arena.count, *parts))
            memory.download(variant.report.view(np.int32), board + 4 * _REPORT)
            report = iter(variant.report.tolist())
            if (outcome := next(report)) == _DONE:
                break
            if outcome != _NEEDS_ROOM or self._arena.count == _MOST_ROOM:
                return None
            self._arena = self._board.beside(2 * self._arena.count)
        tables, counts = list[bytes](), [0]

        def value(output: Any) -> Any:
            if isinstance(output, tuple):
                return tuple(map(value, output))
            if not isinstance(output, Column):
                return int(next(report)) if output.is_whole else next(report)
            serial, first, count, stride = int(next(report)), int(next(report)), int(next(report)), int(next(report))
            if serial in known:
                tables.append(bytes(2 * _TABLE.size))
            else:
                known[serial] = runtime.buffer(Form(output.type), count)
                tables.append(_TABLE.pack(start + 4 * first, count, stride) + known[serial].table(True))
                counts.append(count)
            return known[serial]

        results = [*map(value, variant.outputs)]
        known.clear()  # since `value` is in a cycle
        if most := max(counts):
            copy_out(-(-most // CUDA_BLOCK), b"".join(tables))
        return results


def _kinds(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_kinds, value))
    if isinstance(value, Buffer) and value.bits == 32 and not value.items:
        return value.type
    if not isinstance(value, int | float):
        raise Unfit
    return int if isinstance(value, int) else float
