"""`each`: a kernel for every element."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, overload

from vopgen import ir
from vopgen.ir import Block, Operand, Routine, Slot, Value
from vopgen.ir.rewrite import Rewriter
from vopgen.ir.slots import Scattered, Variable
from vopgen.passes.dead_code import pruned_or_same
from vopgen.program.instructions import Form, Map, Store
from vopgen.program.tracing import Column, Number, Register, Scalar, Trace, running, scalar
from vopgen.types import Type

_writables: ContextVar[dict[Register, "Writable"]] = ContextVar("writables")


class _NeedsMoreBits(TypeError):
    pass


class Writable:
    """A column that kernels change by index. `column` is what it holds after the last of them.

    No two elements of one kernel may write different values to one place, and none may read what another writes.
    A kernel of `each` that touches one of 64 bits works in 64.
    """

    def __init__(self, column: Column) -> None:
        self.column = column

    @property
    def table(self) -> Value:
        if self.column.bits > ir.bits():
            raise _NeedsMoreBits("a kernel in 32 bits changes a column of 64")
        if self.column.form.items and self.column.form.at(ir.bits()) != self.column.form:
            raise TypeError("a kernel in 64 bits changes a column of arrays of 32")
        if _writables.get().setdefault(self.column.register, self) is not self:
            raise TypeError("two writables of one kernel start from the same column; `copied` makes another")
        return ir.table(Scattered((self.column.register,), self.column.form.cell_bits))

    def __getitem__(self, at: Operand) -> Value:
        return ir.read(self.table, at, self.column.type)

    def __setitem__(self, at: Operand, value: Operand) -> None:
        """Nothing happens out of range."""
        ir.write(self.table, at, ir.spread(value, self.column.type))

    def add(self, at: Operand, amount: Operand) -> Value:
        """Add to an int, in any order. What it was before must not reach a result."""
        return ir.atomic_add(self.table, at, amount)

    __iter__ = None


@dataclass(frozen=True)
class Output:
    """What a kernel stores for its element. `base` is the column that it replaces, whose memory it may take."""

    value: Value
    base: Column | None = None
    items: Type | None = None  # if it is the place of an array
    name: str = ""
    bits: int = 32  # in which its numbers are stored

    @property
    def form(self) -> Form:
        return Form(self.value.type, self.items).at(self.bits)


@overload
def each(
    count: Number, body: Callable[[Value], Value], *, replaces: Column | None = None, like: Column | None = None
) -> Column: ...
@overload
def each(
    count: Number, body: Callable[[Value], Sequence[Operand] | None], *, like: Column | None = None
) -> list[Column]: ...
def each(
    count: Number, body: Callable[[Value], Any], *, replaces: Column | None = None, like: Column | None = None
) -> Any:
    """The column of `body(i)` for every i below `count`, or a column for each of its results. A bool becomes 0 or 1.

    It works in as many bits as the column that it `replaces`, or is `like`, and otherwise in 32. Results have that
    many if they are of the column's kind, floats or ints.
    """
    is_one, like = False, like or replaces
    bits, widths = like.form.cell_bits if like else 32, list[int]()

    def build() -> list[Value]:
        nonlocal is_one
        results = body(ir.index())
        is_one = not isinstance(results, Sequence | None)
        values = [ir.lift(result) for result in ([results] if is_one else results or ())]
        widths[:] = [bits if like and value.type.component is like.type.component else 32 for value in values]
        return [ir.to_int(value) if value.type is Type.BOOL else value for value in values]

    try:
        with kernel_over(count, bits) as kernel:
            block = ir.trace(build)
    except _NeedsMoreBits:
        with kernel_over(count, 64) as kernel:
            block = ir.trace(build)
    outputs = [Output(value, replaces, bits=width) for value, width in zip(block.results, widths, strict=True)]
    columns = kernel.finish(block, outputs)
    return columns[0] if is_one else columns


def tallies(column: Column, body: Callable[[Value], Value], count: Number | None = None) -> Column:
    """32-bit ints, such as counts, flags or hashes, that `body` works out from every bit of a column."""
    with kernel_over(column.count if count is None else count, column.bits) as kernel:
        block = ir.trace(lambda: [body(ir.index())])
    return kernel.finish(block, [Output(block.results[0])])[0]


class KernelBuilder:
    def __init__(self, end: Scalar) -> None:
        self.end = end
        self.writables: dict[Register, Writable] = {}

    def finish(
        self,
        block: Block,
        outputs: Sequence[Output],
        *,
        begin: Number = 0,
        element: str = "element",
        loses: str = "",
    ) -> list[Column]:
        """Add the map. It returns a column for each output."""
        made = [each for each in outputs if not _is_unchanged(each)]
        positions: dict[Register, int] = {}

        def position(register: Register) -> int:
            return positions.setdefault(register, len(positions) + 2)

        body = _Numbering(position).block(pruned_or_same(replace(block, results=tuple(each.value for each in made))))
        body = body if block.bits == 32 else _as_stored(body, made)
        routine = Routine(body, tuple(Variable(at, each.name, each.form.cell_bits) for at, each in enumerate(made)))
        writables = [each for register, each in self.writables.items() if register in positions]
        stores = []
        for each in made:
            form = each.form
            stores.append(Store(form, position(each.base.register) if each.base and each.base.form == form else None))
        scattered = tuple(position(each.column.register) for each in writables)
        op = Map(
            routine,
            tuple(stores),
            scattered,
            element,
            self.end.literal == 1,
            Map.prints(routine),
            Map.follows_time(routine),
            loses,
        )
        inputs = [self.end.register, scalar(begin).register, *positions]
        results = iter(Trace.current().emit(op, inputs, len(made) + len(writables)))
        columns = [
            each.base if each.base and _is_unchanged(each) else Column(next(results), each.form, self.end)
            for each in outputs
        ]
        for writable in writables:
            writable.column = replace(writable.column, register=next(results))
        return columns


@contextmanager
def kernel_over(count: Number, bits: int = 32) -> Iterator[KernelBuilder]:
    """Trace a routine's IR inside, and then `finish` it. `each` does both, for the usual case."""
    builder = KernelBuilder(scalar(count))
    tokens = running.set(builder.end), _writables.set(builder.writables)
    try:
        with ir.precision(bits):
            yield builder
    finally:
        running.reset(tokens[0])
        _writables.reset(tokens[1])


def _is_unchanged(output: Output) -> bool:
    value, base = output.value, output.base
    is_alike = base is not None and base.bits == output.form.bits and value.op == "load"
    return is_alike and value.attr == base.own_slot  # type: ignore[union-attr]


def _as_stored(body: Block, outputs: Sequence[Output]) -> Block:
    """A result that goes to 32 bits is narrowed at once, since a map that is fused with this one never loads it."""

    def build() -> list[Value]:
        (copier := Rewriter()).inline(body.values)
        pairs = zip(copier(body.results), outputs, strict=True)
        return [ir.shortened(value) if each.form.bits == 32 and not each.items else value for value, each in pairs]

    with ir.precision(body.bits):
        return ir.trace(build)


class _Numbering(Rewriter):
    """Makes each slot refer to the map's inputs by position."""

    def __init__(self, position: Callable[[Register], int]) -> None:
        super().__init__()
        self._position = position

    def rewrite(self, value: Value) -> Value | None:
        if isinstance(value.attr, Slot):
            return ir.emit(value.op, value.type, (), value.attr.rebound(self._position))
        return super().rewrite(value)
