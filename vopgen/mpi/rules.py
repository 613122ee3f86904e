"""How ranks run each instruction.

A map over points is local, and gathers only the columns that it reads by index. Compacting exchanges counts. New rows
go to the last rank. Every other instruction gathers its inputs, and runs whole on every rank.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from vopgen.farm.columns import overlap
from vopgen.farm.shares import Counts, Deferred, Filled, Share, SplitRuntime, whole
from vopgen.mpi.launching import ShiftedLauncher
from vopgen.program import instructions as op
from vopgen.program.instructions import Instruction
from vopgen.runtime.executor import Registers, Runner, Step
from vopgen.runtime.runners import RUNNERS, filled_column
from vopgen.runtime.runtime import Runtime
from vopgen.targets import Buffer
from vopgen.targets.buffer import MOST_ELEMENTS
from vopgen.types import Owner


class _Gathering(Runner):
    """Without a rule of its own, or where that does not apply."""

    runtime: SplitRuntime

    def __init__(self, instruction: Instruction, runtime: Runtime, place: str) -> None:
        super().__init__(instruction, runtime, place)
        self._plain = RUNNERS[type(instruction.op)](instruction, runtime, place)

    def bind(self, dying: frozenset[int]) -> Step:
        plain = self._plain.bind(dying)

        def step(registers: Registers) -> None:
            if not self.run_split(registers, dying):
                kept = {n: registers[n] for n in self.inputs if isinstance(registers[n], Deferred) and n not in dying}
                for number in self.inputs:
                    registers[number] = whole(registers[number])
                with self._printing_once():
                    plain(registers)
                for number, column in kept.items():
                    registers[number] = column

        return step

    def run_split(self, registers: Registers, dying: frozenset[int]) -> bool:
        """Whether it has done the work on this rank's rows."""
        return False

    @contextmanager
    def _printing_once(self) -> Iterator[None]:
        console = self.runtime.console
        receive, console.receive = console.receive, (lambda _: None) if self.runtime.world.rank else console.receive
        try:
            yield
        finally:
            console.receive = receive

    def _own(
        self, registers: Registers, number: int, counts: Counts, dying: frozenset[int], needed: int = MOST_ELEMENTS
    ) -> Buffer:
        """This rank's rows of an input. If nothing will read that again, only the caller holds them."""
        own = self.runtime.own(registers[number], counts, needed)
        if number in dying:
            registers[number] = None
        return own


def _counts_of(columns: Sequence[Any]) -> Counts | None:
    return next((column.counts for column in columns if isinstance(column, Share)), None)


class _Launch(_Gathering):
    """The kernel's own rows are in registers after its inputs, since it may also read one of those by index."""

    op: op.Launch

    def __init__(self, instruction: Instruction, runtime: Runtime, place: str) -> None:
        super().__init__(instruction, runtime, place)
        launch, size = self.op, len(self.inputs)
        bases = [store.base for store in launch.stores if store.base is not None]
        places = {at: own for own, at in enumerate(dict.fromkeys([*launch.loads, *bases]), size)}
        stores = tuple(store._replace(base=places.get(store.base or -1)) for store in launch.stores)
        self._rows = [self.inputs[at] for at in places]
        self._loaded = {self.inputs[at] for at in launch.loads}
        fields = (*launch.kernel.signature.tables, *launch.kernel.signature.uniforms)
        self._others = {at for field in fields for at in field.slot.operands if at is not None}
        self._size = size + len(places)
        self._local = None
        if not launch.scattered:
            own = replace(launch, loads=tuple(places[at] for at in launch.loads), stores=stores)
            outputs = tuple(range(self._size, self._size + len(stores)))
            self._local = ShiftedLauncher(Instruction(own, tuple(range(self._size)), outputs), runtime, place)
            self._step = self._local.bind(frozenset(places.values()))

    def run_split(self, registers: Registers, dying: frozenset[int]) -> bool:
        runtime, (end, begin) = self.runtime, (max(registers[number], 0) for number in self.inputs[:2])
        counts = _counts_of([registers[number] for number in self._rows])
        counts = runtime.usual(end) if counts is None and self.op.element == Owner.POINT else counts
        if not self._local or not counts or any(registers[number].count != end for number in self._rows):
            return False
        rows, held = runtime.rows(counts), list[Any]([None] * len(self.inputs))
        for at in sorted(self._others):
            held[at] = whole(registers[self.inputs[at]])
        held[:2] = len(rows), overlap(range(begin, end), rows.start, len(rows)).start
        held += [self._own(registers, n, counts, dying, end if n in self._loaded else begin) for n in self._rows]
        held += [None] * len(self.outputs)
        self._local.first = rows.start
        self._step(held)
        for number, own in zip(self.outputs, held[self._size :], strict=True):
            registers[number] = Share(own, counts, runtime)
        return True


class _Compact(_Gathering):
    def __init__(self, instruction: Instruction, runtime: Runtime, place: str) -> None:
        super().__init__(instruction, runtime, place)
        self._distinct = list(dict.fromkeys(self.inputs))
        inputs, size = tuple(map(self._distinct.index, self.inputs)), len(self._distinct)
        local = Instruction(self.op, inputs, tuple(range(size, size + len(self.outputs))))
        self._step = RUNNERS[op.Compact](local, runtime, place).bind(frozenset(inputs))

    def run_split(self, registers: Registers, dying: frozenset[int]) -> bool:
        runtime = self.runtime
        if not (counts := _counts_of([registers[number] for number in self.inputs])):
            return False
        held: Registers = [self._own(registers, number, counts, dying) for number in self._distinct]
        held += [None] * len(self.outputs)
        self._step(held)
        del held[: len(self._distinct)]
        left = tuple(runtime.world.gather(held.pop(0)))
        registers[self.outputs[0]], counts = sum(left), runtime.balanced(left)
        for number in self.outputs[1:]:
            registers[number] = Share(runtime.own(Share(held.pop(0), left, runtime), counts), counts, runtime)
        return True


class _Resize(_Gathering):
    def run_split(self, registers: Registers, dying: frozenset[int]) -> bool:
        source, length = self.inputs
        if not isinstance(registers[source], Share) or registers[length] < registers[source].count:
            return False
        registers[self.outputs[0]] = self.grown(registers, registers[length], dying)
        return True

    def grown(self, registers: Registers, total: int, dying: frozenset[int]) -> Share:
        """If the last rank would have too many rows, the others are moved first, so it never does."""
        runtime, source = self.runtime, self.inputs[0]
        counts = registers[source].counts
        counts = runtime.balanced([*counts[:-1], total - sum(counts[:-1])])
        own, count = self._own(registers, source, counts, dying), counts[runtime.world.rank]
        if sys.getrefcount(own) == 2:
            own.resize(count)
        elif count != own.count or isinstance(self.op, op.Concat):
            own = runtime.joined([own], count)
        return Share(own, counts, runtime)


class _Concat(_Resize):
    def run_split(self, registers: Registers, dying: frozenset[int]) -> bool:
        if not isinstance(registers[self.inputs[0]], Share):
            return False
        at, others = registers[self.inputs[0]].count, [whole(registers[number]) for number in self.inputs[1:]]
        joined = registers[self.outputs[0]] = self.grown(registers, at + sum(each.count for each in others), dying)
        for other in others:
            if rows := overlap(self.runtime.rows(joined.counts), at, other.count):
                joined.own.put(at + rows.start - joined.first, other, rows.start, len(rows))
            at += other.count
        return True


class _Fill(_Gathering):
    def run_split(self, registers: Registers, dying: frozenset[int]) -> bool:
        count, value = (registers[number] for number in self.inputs)
        make = partial(filled_column, self.runtime, self.op.form, value)
        registers[self.outputs[0]] = Filled(self.op.form, max(count, 0), self.runtime, make)
        return True


class _IsOnDevice(Runner):
    """Ranks on different targets must still take the same branches."""

    runtime: SplitRuntime

    def bind(self, dying: frozenset[int]) -> Step:
        def step(registers: Registers) -> None:
            registers[self.outputs[0]] = all(self.runtime.world.gather(self.runtime.target.memory is not None))

        return step


_READING_NO_ROWS = (op.Compute, op.Now, op.Size, op.Require, op.If, op.Repeat, op.Call)
RULES: dict[type, Any] = {kind: _Gathering for kind in RUNNERS if kind not in _READING_NO_ROWS}
RULES |= {
    op.Launch: _Launch,
    op.Compact: _Compact,
    op.Resize: _Resize,
    op.Concat: _Concat,
    op.Fill: _Fill,
    op.IsOnDevice: _IsOnDevice,
    op.Together: RUNNERS[op.If],
}
