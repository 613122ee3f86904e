"""Writes to a column's elements, made as if one after another.

A processor does just that, since one core folds a write in about a nanosecond; only plain sums gain from more cores. A
device sorts the writes by element, and gives each element's list to a thread, unless the order does not matter or only
the last write does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from vopgen import ir
from vopgen.algorithms.runs import any_of, count_below
from vopgen.ir import Value
from vopgen.ir.memory import prefetch
from vopgen.library.edits import Mode, combined
from vopgen.program import Column, Scalar, Writable, accumulate, derived, each, filled, is_on_device, sort, take, when
from vopgen.program.maps import Output, kernel_over
from vopgen.types import Type

_AHEAD = 48  # writes, whose elements are on their way from memory
Field = Column | Value  # a value for each write, or a constant for all


@dataclass(frozen=True)
class Writes:
    """`count` writes, whose `fields` are these. One whose target is out of range does nothing.

    - "target": the element.
    - "value": what the mode combines it with.
    - "mode": a `Mode`, which is one of `modes`.
    - "source", if there is one: unless it is -1, the element whose value at that turn is copied instead.
    """

    count: Scalar
    fields: dict[str, Field]
    modes: frozenset[Mode]
    is_unchecked: bool = False  # if no lane will ask for one beyond the columns' spare elements
    bits: int = 32  # of the values

    def at(self, name: str, write: Value) -> Value:
        field = self.fields[name]
        if not isinstance(field, Column):
            return field
        return ir.fetch(field.table, write, field.type) if self.is_unchecked else field[write]

    def column(self, name: str) -> Column:
        field = self.fields[name]
        return field if isinstance(field, Column) else filled(self.count, field.literal, field.type)

    def with_field(self, name: str, field: Field) -> "Writes":
        return replace(self, fields=self.fields | {name: field})


def interleaved(batches: Sequence[Writes]) -> Writes:
    """The first write of each batch, then the second of each, and so on. They are as long as each other."""
    first, ways = batches[0], len(batches)
    count, fields = first.count * ways, first.fields
    names = [name for name, field in fields.items() if any(batch.fields[name] is not field for batch in batches)]
    names += [name for name, field in fields.items() if isinstance(field, Column) and ways > 1 and name not in names]

    def chosen(name: str) -> Value:
        write = ir.index() / ways
        value = first.at(name, write)
        for way, batch in enumerate(batches[1:], 1):
            value = ir.select(ir.eq(ir.index() - write * ways, way), batch.at(name, write), value)
        return value

    if names:
        with kernel_over(count, first.bits) as kernel:
            block = ir.trace(lambda: [chosen(name) for name in names])
        items = [next((f.form.items for b in batches if isinstance(f := b.fields[n], Column)), None) for n in names]
        outputs = [
            Output(value, items=each, bits=first.bits if name == "value" else 32)
            for name, value, each in zip(names, block.results, items, strict=True)
        ]
        fields = fields | dict(zip(names, kernel.finish(block, outputs), strict=True))
    return Writes(count, fields, frozenset().union(*(batch.modes for batch in batches)), bits=first.bits)


def write_now(column: Writable, at: Value, mode: Mode, value: Value) -> None:
    """Inside a kernel, where no other element touches that place."""
    column[at] = combined(mode, column[at], value)


def folded(column: Column, batches: Sequence[Writes], links: Column | None = None) -> tuple[Column, Column | None]:
    """The column after the writes of some batches, which take turns as in `interleaved`.

    To append is to set an int, and to put what was there at that place in `links`, which is returned too.
    """
    fold = _Fold(replace(column, name=""), batches, links)  # so that one kernel serves every attribute of a type
    in_order = fold.last_only if fold.are_all(Mode.SET) else fold.by_element
    is_unordered = fold.are_sums and column.type is Type.INT
    on_device = fold.unordered if is_unordered else in_order if column.count.literal != 1 else None
    on_host = fold.summed if fold.are_sums and len(batches) == 1 and column.count.literal != 1 else fold.in_turn
    return when(is_on_device(), on_device, on_host) if on_device else fold.in_turn()


@derived
def _sorted(targets: Column) -> tuple[Column, Column]:
    order = sort(targets)
    return order, take(targets, order)


@dataclass(frozen=True)
class _Fold:
    column: Column
    batches: Sequence[Writes]
    links: Column | None

    def are_all(self, mode: Mode) -> bool:
        return all(batch.modes == {mode} and "source" not in batch.fields for batch in self.batches)

    @property
    def are_sums(self) -> bool:
        return self.column.bits == 32 and self.are_all(Mode.ADD)

    def _writable_links(self) -> Writable | None:
        return Writable(self.links) if self.links else None

    def unordered(self) -> tuple[Column, Column | None]:
        result = Writable(self.column)

        def add(write: Value) -> None:
            for batch in self.batches:
                result.add(batch.at("target", write), batch.at("value", write))

        each(self.batches[0].count, add)
        return result.column, self.links

    def last_only(self) -> tuple[Column, Column | None]:
        writes, ways = self.batches, len(self.batches)
        latest, result = Writable(filled(self.column.count, -1)), Writable(self.column)

        def claim(write: Value) -> None:
            for way, batch in enumerate(writes):
                ir.atomic_max(latest.table, batch.at("target", write), write * ways + way)

        def make(write: Value) -> None:
            for way, batch in enumerate(writes):
                is_last = ir.eq(latest.column[target := batch.at("target", write)], write * ways + way)
                result[ir.select(is_last, target, -1)] = batch.at("value", write)

        each(writes[0].count, claim)
        each(writes[0].count, make)
        return result.column, self.links

    def summed(self) -> tuple[Column, Column | None]:
        (writes,), value = self.batches, self.batches[0].fields["value"]
        values = value if isinstance(value, Column) else filled(1, value.literal, value.type)
        return accumulate(self.column, writes.column("target"), values), self.links

    def in_turn(self) -> tuple[Column, Column | None]:
        result, links, count = Writable(self.column), self._writable_links(), self.batches[0].count
        batches = [replace(batch, is_unchecked=True) for batch in self.batches]

        def anywhere(write: Value) -> list[Value]:
            for batch in batches:
                prefetch(result.table, batch.at("target", write + _AHEAD), self.column.type)
                target = batch.at("target", write)
                result[target] = _after(batch, write, result[target], result.__getitem__, links)
            return []

        def in_register(write: Value, total: Value) -> list[Value]:
            for batch in batches:
                (total,) = ir.branch(
                    ir.eq(batch.at("target", write), 0),
                    lambda: [_after(batch, write, total, lambda _: total, links)],  # noqa: B023
                    lambda: [total],  # noqa: B023
                )
            return [total]

        def run(_: Value) -> None:
            if self.column.count.literal == 1:
                result[0] = ir.repeat(count, [result[0]], in_register)[0]
            else:
                ir.repeat(count, [], anywhere)

        each(1, run)
        return result.column, links.column if links else None

    def by_element(self) -> tuple[Column, Column | None]:
        writes = interleaved(self.batches)
        order, targets = _sorted(writes.column("target"))

        def in_lists() -> tuple[Column, Column | None]:
            fields = {n: take(f, order) if isinstance(f, Column) else f for n, f in writes.fields.items()}
            listed, result = replace(writes, fields=fields), Writable(self.column)
            links = self._writable_links()

            def fold(first: Value) -> None:
                target = targets[first]

                def step(write: Value, total: Value) -> list[Value]:
                    return [write + 1, _after(listed, write, total, self.column.__getitem__, links)]

                def whole() -> list[Value]:
                    start = [first, result[target]]
                    result[target] = ir.loop(
                        start, lambda at, _: (at < order.count) & ir.eq(targets[at], target), step
                    )[1]
                    return []

                is_first = ir.eq(first, 0) | ir.ne(targets[first - 1], target)
                ir.branch(is_first & (target >= 0) & (target < ir.size(result.table)), whole)

            each(order.count, fold)
            return result.column, links.column if links else None

        def copies_a_change(write: Value) -> Value:
            source = writes.at("source", write)
            first = count_below(targets, source)
            return (source >= 0) & (first < order.count) & ir.eq(targets[first], source) & (order[first] < write)

        if "source" not in writes.fields:
            return in_lists()
        return when(any_of(each(writes.count, copies_a_change)), self.in_turn, in_lists)


def _after(writes: Writes, write: Value, old: Value, other: Callable[[Value], Value], links: Writable | None) -> Value:
    """What an element holds after one write. `other` reads another element."""
    value, mode = writes.at("value", write), writes.at("mode", write)
    new = None
    for each_mode in sorted(writes.modes):
        made = combined(each_mode, old, value)
        new = made if new is None else ir.select(ir.eq(mode, int(each_mode)), made, new)
    if "source" in writes.fields and (source := writes.at("source", write)).literal != -1:
        new = other(source) if new is None else ir.select(source >= 0, other(source), new)
    if links:
        links[ir.select(ir.eq(mode, int(Mode.APPEND)), value, -1)] = old
    assert new is not None
    return new
