"""A kernel, bound to a program's registers by its signature."""

import functools
import itertools
import operator
import struct
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

from vopgen.ir.slots import Argument, Grid, Order, Scattered
from vopgen.program.instructions import Instruction, Launch
from vopgen.runtime.executor import Registers, Runner, Step
from vopgen.runtime.retry import Retry
from vopgen.runtime.runtime import Launching, Runtime
from vopgen.runtime.tables import Tables
from vopgen.runtime.uniforms import Uniforms
from vopgen.targets import Buffer, base
from vopgen.targets.buffer import tables
from vopgen.targets.interpreter import Interpreter, OutOfTime
from vopgen.targets.tape import Live, live, tape

_pack_head = struct.Struct("=iiQii").pack


class Launcher(Runner):
    """A launch over a few thousand elements takes microseconds, so a step does as little as it can."""

    op: Launch

    def __init__(self, instruction: Instruction, runtime: Runtime, place: str) -> None:
        super().__init__(instruction, runtime, place)
        inputs, self.signature = self.inputs, self.op.kernel.signature
        self._end, self._begin = inputs[:2]
        self.uniforms = Uniforms(self.signature, inputs, runtime)
        self._services = Tables(self.op, inputs, runtime)
        self._scattered = list(
            zip([inputs[at] for at in self.op.scattered], self.outputs[len(self.op.stores) :], strict=False)
        )
        self._loads = [inputs[at] for at in self.op.loads]
        self._tables = [self._table(field.slot) for field in self.signature.tables]
        self._columns = [*self._loads, *self.outputs[: len(self.op.stores)]]
        self._written = [*range(len(self._loads), len(self._columns))]
        self._written += [at for at, field in enumerate(self.signature.tables, len(self._columns)) if field.changed]
        self._memory = runtime.target.memory
        self.retry = Retry(self.signature, self._services.supplies, runtime) if self._services.is_watched else None
        self._native: base.Launch | None = None
        self._has_run = False
        fields = self.signature.tables
        self._prepared_from = [
            (at - len(fields), "count" if only_size else "version") for at, only_size in self.signature.prepared_from
        ]
        self._is_always_new = any(not isinstance(fields[at].slot, Argument) for at, _ in self._prepared_from)
        self._last_read: list[int] = []  # of the tables that hoisted values come from
        self._is_outdated = False  # what has been hoisted into the sets of uniforms that were sent

    def _table(self, slot: Any) -> Callable[[Registers], Buffer]:
        if isinstance(slot, Scattered):
            return operator.itemgetter(dict(self._scattered)[self.inputs[slot.operands[0]]])
        if isinstance(slot, Argument):
            return operator.itemgetter(self.inputs[slot.operands[0]])
        return self._services.resolver(slot)

    def bind(self, dying: frozenset[int]) -> Step:
        """An input's memory can serve an output unless other elements read it, or a second attempt would."""
        inputs, is_retried = self.inputs, bool(self.retry and self.retry.reads_signals)
        slots = [field.slot for field in self.signature.tables if not isinstance(field.slot, Scattered)]
        free = set(dying) - {inputs[at] for slot in slots for at in slot.operands if at is not None}
        if is_retried or self._scattered:
            free -= set(self._loads) if is_retried else set(self._loads) & set(dict(self._scattered))
        stores = []
        for (form, at), output in zip(self.op.stores, self.outputs, strict=False):
            source = None if at is None else inputs[at]
            stores.append((output, form, source, source in free))
            free.discard(source)
        movable = set() if is_retried else free - set(self._loads)
        return functools.partial(self._step, stores, movable)

    def _step(self, stores: list[tuple[int, Any, Any, bool]], movable: set[int], registers: Registers) -> None:
        runtime = self.runtime
        end, begin = max(registers[self._end], 0), registers[self._begin]
        for output, form, source, may_reuse in stores:
            if may_reuse and sys.getrefcount(registers[source]) == 2 and registers[source].count == end:
                registers[output] = registers[source]
            else:
                registers[output] = runtime.buffer(form, end)
                if begin and source is not None:
                    runtime.columns(begin, registers[source]).join(registers[output], 0, begin, [registers[source]])
        if begin >= end:
            for source, output in self._scattered:
                registers[output] = registers[source]
        elif self._native or not self._interpret(registers, begin, end):
            self._run(registers, begin, end, movable, None)

    def _interpret(self, registers: Registers, begin: int, end: int) -> bool:
        """Whether the interpreter has done the work. If not, the kernel has been compiled."""
        runtime, kernel, is_repeated = self.runtime, self.op.kernel, self._has_run
        self._has_run = True
        is_hosts = not (runtime.target.memory and self.retry and self.retry.reads_signals)
        if is_hosts and (
            seconds := runtime.compiled.allowance(kernel, (end - begin) * len(runtime.moments), is_repeated)
        ):
            started = time.perf_counter()
            try:
                self._run(registers, begin, end, set(), started + seconds)
            except OutOfTime:
                pass
            else:
                runtime.compiled.interpreted(kernel, time.perf_counter() - started, is_repeated)
                return True
        self._native = runtime.compiled.load(kernel)
        return False

    def _run(self, registers: Registers, begin: int, end: int, movable: set[int], deadline: float | None) -> None:
        """With a `deadline`, in the interpreter."""
        runtime = self.runtime
        for source, output in self._scattered:
            if source in movable and sys.getrefcount(registers[source]) == 2:
                registers[output] = registers[source]
            else:
                registers[output] = runtime.joined([registers[source]])
        buffers = [*map(registers.__getitem__, self._columns)]
        if self.retry:
            runtime.launching = Launching(self.place, self.op.element, begin, end)
        if self._tables:
            buffers += map(operator.call, self._tables, itertools.repeat(registers))
        self.uniforms.watch(registers)
        if deadline is None:
            if not self.retry:
                self._start(buffers, begin, end)
                return
            launch = functools.partial(self._start, buffers)
        else:
            runtime.target.note_host_work()
            sets_of_words = self.uniforms.as_words()

            def launch(first: int, last: int) -> None:  # type: ignore[misc]
                Interpreter(self.op.kernel.layout, buffers, first, last, deadline).run(sets_of_words)

            if not (self.retry and self.retry.reads_signals):
                launch(begin, end)
                return
        self.retry.run(launch, functools.partial(self._renew, registers, buffers), begin, end)

    def _start(self, buffers: list[Buffer], begin: int, end: int) -> None:
        for at in self._written:
            buffers[at].table(True)
        packed, is_new = tables(buffers, self._memory), False
        if self._prepared_from:
            read = [getattr(buffers[at], what) for at, what in self._prepared_from]
            is_new, self._last_read = self._is_always_new or read != self._last_read, read
        if self.uniforms.is_timed and tape.get() is not None:
            live(Live(self._launch, self.runtime.clock, self.uniforms.moments), packed, begin, end, is_new)
        else:
            self._launch(packed, begin, end, is_new, self.uniforms.moments)

    def _launch(self, packed: bytes, begin: int, end: int, is_new: bool, moments: Sequence[float]) -> None:
        """It `is_new` if a table has changed that hoisted values come from."""
        uniforms, times = self.uniforms, len(moments)
        native: base.Launch = self._native  # type: ignore[assignment]
        if self._is_outdated is is_new and (address := uniforms.addresses.get((moments[0], times))):
            native(_pack_head(begin, end, address, times, uniforms.words) + packed, end - begin, times, is_new)
            return
        sets = uniforms.update(moments)
        if sets > times and not is_new:  # with those of later launches
            native(_pack_head(0, 0, uniforms.address, sets, uniforms.words) + packed, 0, sets, True)
        is_outdated = is_new or (self._is_outdated and not sets)
        self._is_outdated = is_outdated and uniforms.is_timed
        head = _pack_head(begin, end, uniforms.address, times, uniforms.words)
        native(head + packed, end - begin, times, is_outdated or sets == times)

    def _renew(self, registers: Registers, buffers: list[Buffer]) -> None:
        """Before another attempt. A grid may have proved unfit."""
        for source, output in self._scattered:
            registers[output].put(0, registers[source], 0, registers[source].count)
        for at, (field, resolve) in enumerate(
            zip(self.signature.tables, self._tables, strict=True), -len(self._tables)
        ):
            if isinstance(field.slot, Order | Grid):
                buffers[at] = resolve(registers)
