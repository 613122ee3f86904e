"""What each instruction does, apart from launches."""

import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vopgen.data import Array, as_floats
from vopgen.errors import Error
from vopgen.ir.slots import Clock
from vopgen.program import instructions as op
from vopgen.program.instructions import Form, Instruction
from vopgen.program.scalars import FUNCTIONS
from vopgen.runtime.executor import Executor, Memory, Registers, Runner, Step
from vopgen.runtime.launching import Launcher
from vopgen.runtime.runtime import Runtime
from vopgen.runtime.teams import Teams
from vopgen.runtime.uniforms import reading
from vopgen.targets import Buffer
from vopgen.targets.buffer import count_of
from vopgen.types import Type

RUNNERS: dict[type, Callable[[Instruction, Runtime, str], Runner]] = {op.Launch: Launcher}
_INTS = Form(Type.INT)


def _simple(kind: type) -> Callable[[Callable[..., Any]], None]:
    """Register a function of the runner and the inputs' values, which returns the one output."""

    def register(function: Callable[..., Any]) -> None:
        class Simple(Runner):
            def bind(self, dying: frozenset[int]) -> Step:
                inputs, (output,) = self.inputs, self.outputs
                operands = operator.itemgetter(*inputs) if len(inputs) > 1 else lambda held: [held[n] for n in inputs]

                def step(registers: Registers) -> None:
                    registers[output] = function(self, *operands(registers))

                return step

        RUNNERS[kind] = Simple

    return register


class _Compute(Runner):
    def bind(self, dying: frozenset[int]) -> Step:
        function, inputs, (output,) = FUNCTIONS[self.op.function], self.inputs, self.outputs
        first, last = inputs[0], inputs[-1]

        def of_two(registers: Registers) -> None:
            registers[output] = function(registers[first], registers[last])

        def of_any(registers: Registers) -> None:
            registers[output] = function(*map(registers.__getitem__, inputs))

        return of_two if len(inputs) == 2 else of_any


RUNNERS[op.Compute] = _Compute


@_simple(op.Now)
def _now(runner: Runner) -> float:
    if (clock := runner.op.clock) in (Clock.TIME, Clock.FRAME):
        runner.runtime.target.note_host_work()
    return reading(clock, runner.runtime.clock, runner.runtime.moments[0])


@_simple(op.IsOnDevice)
def _is_on_device(runner: Runner) -> bool:
    return runner.runtime.target.memory is not None


@_simple(op.Size)
def _size(runner: Runner, column: Buffer) -> int:
    return column.count


@_simple(op.Read)
def _read(runner: Runner, column: Buffer, at: int) -> Any:
    runner.runtime.target.note_host_work()
    parts = column.element(at) if 0 <= at < column.count else np.zeros(column.type.size, column.type.dtype).tolist()
    return tuple(parts) if column.type.shape else parts[0]


def _words(value: Any, type: Type, width: int) -> Array:
    """Of a tuple, or of one number in every component."""
    return np.full(type.size, value, type.dtype_in(32 * width)).view(np.int32)


def filled_column(runtime: Runtime, form: Form, value: Any, count: int) -> Buffer:
    runtime.columns(count).fill(column := runtime.buffer(form, count), _words(value, form.type, column.width))
    return column


class _Fill(Runner):
    def bind(self, dying: frozenset[int]) -> Step:
        (length, given), (output,), runtime, form = self.inputs, self.outputs, self.runtime, self.op.form
        last = words = None

        def step(registers: Registers) -> None:
            nonlocal last, words
            if words is None or registers[given] is not last:
                last, words = registers[given], _words(registers[given], form.type, form.cell_bits // 32)
            registers[output] = column = runtime.buffer(form, max(registers[length], 0))
            runtime.columns(column.count).fill(column, words)

        return step


class _Take(Runner):
    def bind(self, dying: frozenset[int]) -> Step:
        (source, at), (output,), runtime = self.inputs, self.outputs, self.runtime
        default = functools.cache(functools.partial(_words, self.op.default))

        def step(registers: Registers) -> None:
            column, indices = registers[source], registers[at]
            registers[output] = taken = runtime.like(column, indices.count)
            words = default(column.type, column.width)
            runtime.columns(indices.count, column, indices).take(column, indices, words, taken)

        return step


def joined(columns: Sequence[Buffer], runtime: Runtime) -> Buffer:
    parts = [*filter(count_of, columns)]
    return runtime.joined(parts) if len(parts) > 1 else (parts or columns)[0]


class _Concat(Runner):
    """If nothing else holds the first column, the others go into its spare room."""

    def bind(self, dying: frozenset[int]) -> Step:
        (first, *others), (output,), runtime = self.inputs, self.outputs, self.runtime
        may_reuse = first in dying and first not in others

        def step(registers: Registers) -> None:
            is_free = may_reuse and sys.getrefcount(registers[first]) == 2
            whole, parts = registers[first], [*filter(count_of, map(registers.__getitem__, others))]
            at = whole.count
            if parts and is_free and at and (count := at + sum(map(count_of, parts))) <= whole.capacity:
                whole.resize(count)
                runtime.columns(count, whole, *parts).join(whole, at, count, parts)
            elif parts:
                whole = joined([whole, *parts], runtime)
            registers[output] = whole

        return step


@_simple(op.Scan)
def _scan(runner: Runner, counts: Buffer) -> Buffer:
    offsets = runner.runtime.buffer(_INTS, counts.count + 1)
    runner.runtime.columns(counts.count, counts).scan(counts, offsets)
    return offsets


@_simple(op.Sort)
def _sort(runner: Runner, keys: Buffer) -> Buffer:
    order = runner.runtime.buffer(_INTS, keys.count)
    runner.runtime.columns(keys.count, keys).sort(keys, order)
    return order


@_simple(op.Bounds)
def _bounds(runner: Runner, positions: Buffer, chosen: Buffer | None = None) -> Buffer:
    keys = runner.runtime.buffer(_INTS, 6)
    runner.runtime.columns((chosen or positions).count, positions).bounds(positions, chosen, keys)
    return keys


@_simple(op.Interleave)
def _interleave(runner: Runner, vectors: Buffer, x: int, y: int, z: int) -> Buffer:
    interleaved = runner.runtime.buffer(Form(Type.VECTOR4), (x + 1) * (y + 1) * (z + 1) if vectors.count else 0)
    interleaved.is_interleaved = True
    if vectors.count:
        runner.runtime.columns(vectors.count, vectors).interleave(vectors, (x, y, z), runner.op.wraps, interleaved)
    return interleaved


class _Require(Runner):
    def bind(self, dying: frozenset[int]) -> Step:
        condition, *values = self.inputs

        def step(registers: Registers) -> None:
            if not registers[condition]:
                message = self.op.message.format(*(registers[number] for number in values))
                if not self.op.is_warning:
                    raise Error(message)
                self.runtime.console.warn(f"{self.place}: {message}")

        return step


class _Resize(Runner):
    def bind(self, dying: frozenset[int]) -> Step:
        (source, length), (output,) = self.inputs, self.outputs

        def step(registers: Registers) -> None:
            count = registers[length]
            if source in dying and sys.getrefcount(registers[source]) == 2 and registers[source].count:
                registers[source].resize(count)
            if count == (column := registers[source]).count:
                registers[output] = column
            elif count and column.count:
                registers[output] = self.runtime.joined([column], count)
            else:
                registers[output] = self.runtime.like(column, count)

        return step


class _Accumulate(Runner):
    def bind(self, dying: frozenset[int]) -> Step:
        (source, indices, values), (output,), runtime = self.inputs, self.outputs, self.runtime
        may_reuse = source in dying and self.inputs.count(source) == 1

        def step(registers: Registers) -> None:
            is_free = may_reuse and sys.getrefcount(registers[source]) == 2
            registers[output] = registers[source] if is_free else runtime.joined([registers[source]])
            runtime.columns(registers[indices].count).accumulate(
                registers[output], registers[indices], registers[values]
            )

        return step


class _Compact(Runner):
    def bind(self, dying: frozenset[int]) -> Step:
        (flags, *sources), (total, *outputs), runtime = self.inputs, self.outputs, self.runtime
        reusable = [n in dying and self.inputs.count(n) == 1 for n in sources]

        def step(registers: Registers) -> None:
            keep = registers[flags]
            columns = runtime.columns(keep.count, keep)
            left, known = keep.kept(columns, None, lambda: columns.count_kept(keep)) if keep.count else (0, None)
            registers[total] = left
            if left == keep.count:
                for source, output in zip(sources, outputs, strict=True):
                    registers[output] = registers[source]
                return
            pairs = []
            for source, output, may_reuse in zip(sources, outputs, reusable, strict=True):
                is_free = may_reuse and columns.moves_in_place and sys.getrefcount(registers[source]) == 2
                column = registers[source]
                registers[output] = column if is_free else runtime.like(column, column.count, column.stride)
                pairs.append((column, registers[output]))
            columns.move_kept(keep, known, pairs)
            for _, moved in pairs:
                moved.resize(left)

        return step


class _Host(Runner):
    def bind(self, dying: frozenset[int]) -> Step:
        return functools.partial(self._run, dying)

    def _run(self, unused: frozenset[int], registers: Registers) -> None:
        self.runtime.target.note_host_work()
        given = [self._array(each) if isinstance(each := registers[n], Buffer) else each for n in self.inputs]
        with np.errstate(all="ignore"):
            results = self.op.function.function(*given, **dict(self.op.options))
        for number, form, value in zip(
            self.outputs, self.op.forms, results if len(self.outputs) > 1 else [results], strict=True
        ):
            if number in unused:
                continue
            if form is None:
                registers[number] = np.asarray(value).item()
            elif form.items:
                registers[number] = self.runtime.column(self.runtime.array_items.encode(value, form.bits), form)
            elif form.type.is_interned:
                registers[number] = self.runtime.column(self.runtime.strings.encode(value, form.type), form)
            else:
                registers[number] = self.runtime.column(
                    as_floats(value) if form.type.is_floating and form.bits == 32 else value, form
                )

    def _array(self, column: Buffer) -> Any:
        values = column.values()
        values.flags.writeable = False
        if column.items:
            return self.runtime.array_items.decode(values, column.items, column.bits)
        if column.type is Type.DICT:
            return self.runtime.strings.distinct(values)
        return self.runtime.strings.decode(values) if column.type is Type.STRING else values


class _Nested(Runner):
    def bind(self, dying: frozenset[int]) -> Step:
        memory = Memory.UNCHANGED if self.remembers and isinstance(self.op, op.If) else Memory.NONE
        is_joined = isinstance(self.op, op.Together) and self.op.is_joined
        places, memory = (
            (self.places, Memory.ALL if self.remembers else memory) if is_joined else ([self.place], memory)
        )
        self.inner = self.inner or [Executor(each, self.runtime, places, memory) for each in self.op.programs]

        def step(registers: Registers) -> None:
            given = [*map(registers.__getitem__, self.inputs)]
            for number in dying:
                registers[number] = None
            for number, value in zip(self.outputs, self.results(given), strict=True):
                registers[number] = value

        return step

    def results(self, given: list[Any]) -> list[Any]:
        raise NotImplementedError


class _If(_Nested):
    def results(self, given: list[Any]) -> list[Any]:
        return self.inner[0 if given.pop(0) else 1].run(given)


class _Together(_Nested):
    def results(self, given: list[Any]) -> list[Any]:
        del given[0]
        runtime = self.runtime
        if runtime.target.has_teams and (runtime.timings is None or not self.op.is_joined):
            teams: Teams = runtime.kept.get(Teams) or runtime.kept.setdefault(Teams, Teams(runtime))
            if (results := teams.results(self.op.programs[0], given)) is not None:
                return results
        return self.inner[0].run(given)


class _Repeat(_Nested):
    def results(self, given: list[Any]) -> list[Any]:
        (test, body), read = self.inner, given[len(self.outputs) :]
        carried = None if test.program.instructions else test.program.inputs.index(test.program.outputs[0])
        while test.run(given.copy())[0] if carried is None else given[carried]:
            given += body.run(given)
            given += read
        return given[: len(self.outputs)]


class _Call(_Nested):
    def results(self, given: list[Any]) -> list[Any]:
        if not given or not isinstance(given[0], Buffer):
            return self.inner[0].run(given)
        versions = [each.version if isinstance(each, Buffer) else each for each in given]
        return given[0].kept(self.op.name, tuple(versions), lambda: self.inner[0].run(given.copy()))


RUNNERS |= {op.Require: _Require, op.Resize: _Resize, op.Accumulate: _Accumulate, op.Compact: _Compact, op.Host: _Host}
RUNNERS |= {op.Fill: _Fill, op.Take: _Take, op.Concat: _Concat, op.If: _If, op.Repeat: _Repeat, op.Call: _Call}
RUNNERS |= {op.Together: _Together}
