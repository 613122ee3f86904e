"""The instructions other than `each`, as the functions that SOPs and algorithms call."""

import functools
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from vopgen import ir
from vopgen.ir import Operand
from vopgen.ir.slots import Clock
from vopgen.program import instructions as op
from vopgen.program.casts import halves, widened, widest
from vopgen.program.instructions import Form
from vopgen.program.maps import each
from vopgen.program.tracing import Column, Number, Scalar, compute, emit, scalar
from vopgen.types import FLOATING_BY_SHAPE, Type

most_elements: ContextVar[int] = ContextVar("most_elements", default=100_000_000)


def choose(condition: Any, when_true: Any, when_false: Any) -> Any:
    """One of two numbers: on the host, or inside a kernel as `ir.select`."""
    if ir.is_building():
        return ir.select(condition, when_true, when_false)
    a, b = scalar(when_true), scalar(when_false)
    return compute("select", a.type if a.type is b.type else Type.FLOAT, condition, a, b)


def least(a: Operand, b: Operand) -> Any:
    return ir.minimum(a, b) if ir.is_building() else compute("min", None, a, b)  # type: ignore[arg-type]


def greatest(a: Operand, b: Operand) -> Any:
    return ir.maximum(a, b) if ir.is_building() else compute("max", None, a, b)  # type: ignore[arg-type]


def floor(number: Number) -> Scalar:
    """As an int, on the host."""
    return compute("floor", Type.INT, number)


def ceil(number: Number) -> Scalar:
    return compute("ceil", Type.INT, number)


def vector(*parts: Number) -> Scalar:
    """Two to four numbers of the host as one scalar."""
    return compute("make", FLOATING_BY_SHAPE[(len(parts),)], *parts)


def now(clock: Clock) -> Scalar:
    """The time, frame, time step or frame rate, on the host."""
    return Scalar(emit(op.Now(clock), ())[0], Type.FLOAT)


def is_on_device() -> Scalar:
    """For choosing between two ways to one result: a processor's core is quick, and a device's thread is not."""
    return Scalar(emit(op.IsOnDevice(), ())[0], Type.BOOL)


def require(
    condition: Scalar | bool, message: str, *values: Number, is_warning: bool = False, spares_state: bool = False
) -> None:
    """Stop the cook unless a condition holds. The values fill the message's braces, as in `str.format`."""
    if not scalar(condition).literal:
        emit(op.Require(message, is_warning, spares_state), [scalar(each) for each in (condition, *values)], 0)


def counted(count: Number, what: str = "elements") -> Scalar:
    """A number of new elements, which must be within the graph's limit. Call it before making them."""
    count = scalar(count)
    with ir.outside():
        require(count >= 0, f"it would make over two billion {what}")
        require_within_limit(count, f"it would make {{:,}} {what}")
    return count


def require_within_limit(count: Scalar, problem: str) -> None:
    most = most_elements.get()
    require(count <= most, over_the_limit(problem, most), count)


def over_the_limit(problem: str, most: int) -> str:
    return f"{problem}, which is over the limit of {most:,}; if that is meant, raise 'elements' in the graph's 'limits'"


def filled(count: Number, value: Number | Sequence[float], form: Form | Type | None = None, *, twin: int = 0) -> Column:
    """Equal columns share a register unless they differ in `twin`, as two `Writable`s of one kernel must."""
    given = scalar(value)
    form = form if isinstance(form, Form) else Form(form or (Type.INT if given.type is Type.BOOL else given.type))
    return Column(emit(op.Fill(form, twin), [scalar(count), given])[0], form, scalar(count))


def indices(count: Number) -> Column:
    """0, 1, 2 and so on."""
    return each(count, lambda i: i)


def copied(column: Column) -> Column:
    """The same values in a register of their own, for a second `Writable`."""
    return each(column.count, lambda i: column[i], like=column)


def resized(column: Column, count: Number) -> Column:
    """Its first rows. Any more hold anything, until a kernel with a `begin` has stored them."""
    return replace(column, register=emit(op.Resize(), [column, scalar(count)])[0], count=scalar(count))


def take(column: Column, at: Column, default: Sequence[float] | None = None) -> Column:
    """The rows at some indices. Where one is out of range, such as -1, the default or else zero."""
    taken = emit(op.Take(tuple(default or (0,) * column.type.size)), [column, at.at(32)])[0]
    return replace(column, register=taken, count=at.count)


def concat(columns: Sequence[Column]) -> Column:
    """If any has 64 bits, so has the result."""
    like = widest(columns)
    columns = [widened(column, like.bits, like.name) for column in columns]
    if len({column.form for column in columns}) != 1:
        raise TypeError(f"concat of {[column.form for column in columns]}")
    if len(columns) == 1:
        return columns[0]
    with ir.outside():
        total = sum((column.count for column in columns[1:]), columns[0].count)
    return replace(columns[0], register=emit(op.Concat(), columns)[0], count=total)


def compact(keep: Column, columns: Sequence[Column]) -> tuple[Scalar, list[Column]]:
    """How many flags are 1, and the rows of each column where they are. Flags must be 0 or 1."""
    left, *kept = emit(op.Compact(), [keep.at(32), *columns], 1 + len(columns))
    count = Scalar(left, Type.INT)
    return count, [replace(column, register=each, count=count) for column, each in zip(columns, kept, strict=True)]


def scan(counts: Column) -> tuple[Column, Scalar]:
    """Where each run starts, with one more entry for the end; and that total, which is -1 if no int holds it."""
    with ir.outside():
        offsets = Column(emit(op.Scan(), [counts])[0], Form(Type.INT), counts.count + 1)
    return offsets, read(offsets, counts.count)


def sort(*keys: Column) -> Column:
    """The indices that put int keys in rising order: by the first, then by the next, and then by index."""
    order = None
    for key in reversed([half for whole in keys for half in halves(whole)]):
        if key.form != Form(Type.INT) and key.type is not Type.STRING:
            raise TypeError(f"sort by {key.form}")
        step = Column(emit(op.Sort(), [take(key, order) if order else key])[0], Form(Type.INT), keys[0].count)
        order = take(order, step) if order else step
    assert order
    return order


def accumulate(column: Column, at: Column, values: Column) -> Column:
    """The column with each value added at an index, in order. `algorithms/writes.py` has what suits a device too."""
    if column.bits != 32:
        raise TypeError("only a column of 32 bits can be added to")
    return replace(column, register=emit(op.Accumulate(), [column, at, values])[0])


def read(column: Column, at: Number = 0) -> Scalar:
    """One element, on the host. That has to wait for a GPU, so leave values in columns where you can."""
    return Scalar(emit(op.Read(), [column, scalar(at)])[0], column.type)


class HostFunction:
    def __init__(
        self,
        function: Callable[..., Any],
        results: Sequence[Any],
        takes_any_width: bool,
        work: str,
        is_seldom_reached: bool,
    ) -> None:
        functools.update_wrapper(self, function)
        self.function, self._results, self._takes_any_width = function, results, takes_any_width
        self.work, self.is_seldom_reached = work, is_seldom_reached

    def __reduce__(self) -> str:
        return self.function.__qualname__

    def giving(self, forms: Sequence[Form]) -> Callable[..., list[Column]]:
        """For a function whose results depend on its options, and come as a list of at least two."""
        return functools.partial(self._call, forms)

    def __call__(self, *arguments: Column | Number, **options: Any) -> Any:
        return self._call(self._results, *arguments, **options)

    def _call(self, kinds: Sequence[Any], *arguments: Column | Number, **options: Any) -> Any:
        forms = tuple(
            None if each in (int, float) else each if isinstance(each, Form) else Form(each) for each in kinds
        )
        given = [each if isinstance(each, Column) else scalar(each) for each in arguments]
        made = emit(op.Host(self, tuple(sorted(options.items())), forms, self._takes_any_width), given, len(forms))
        results = [
            Column.sized(register, form) if form else Scalar(register, Type.INT if kind is int else Type.FLOAT)
            for register, form, kind in zip(made, forms, kinds, strict=True)
        ]
        return results[0] if len(results) == 1 else results


def host(
    *results: Type | Form | type[int] | type[float],
    takes_any_width: bool = False,
    work: str = "",
    is_seldom_reached: bool = False,
) -> Callable[[Callable[..., Any]], HostFunction]:
    """Make a module's pure function of NumPy arrays an instruction, for work that is serial or needs a library.

    It is called with columns and scalars, and gets read-only arrays and numbers, which it must not keep. Keyword
    arguments are hashable options. It returns an array for each `Type` of `results`, and a number for `int` or `float`.
    A column of dictionaries arrives as their distinct texts, and the index of each element's.

    A standalone program cannot call it. Its error says so in the words of `work`, such as "sorts text that changes".
    If it `is_seldom_reached`, the program may still hold it behind a branch, and stops if it ever gets there.
    """
    return lambda function: HostFunction(function, results, takes_any_width, work, is_seldom_reached)
