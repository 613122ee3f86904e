"""Works out a kernel's signature from the routines that it runs."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Self

from vopgen.codegen import lanes
from vopgen.codegen.names import Names
from vopgen.codegen.signature import Field, Signature
from vopgen.ir import Routine, Slot, Value
from vopgen.ir.builder import writes
from vopgen.ir.control import cost
from vopgen.ir.slots import Hoisted, Order, Workspace
from vopgen.passes.long_work import is_long
from vopgen.types import Type


class Layout:
    """The routines run in order on each element, whose variables stay in registers between them.

    Only the variables in `results` are stored. `sources` has the operand that each of the others is loaded from.
    """

    def __init__(
        self,
        routines: Sequence[Routine],
        results: Collection[Slot],
        sources: Mapping[Slot, int],
        *,
        repeatable: bool = False,
        is_single: bool = False,
        titles: Sequence[str] = (),
    ) -> None:
        self.routines = routines
        self.titles = list(titles) or [""] * len(routines)  # which their functions are named after
        self.blocks = [block for routine in routines for block in (routine.prepare, routine.body) if block]
        self._argument_names, self._uniform_names = Names(), Names()
        self._columns: dict[Slot, Field] = {}
        self._tables: dict[Slot, Field] = {}
        self._uniforms: dict[tuple[Slot, Type], Field] = {}
        self._hoisted: list[list[Field]] = []
        for routine in routines:
            self._add(routine)
        bodies = [routine.body for routine in routines]
        if is_long(*bodies):
            self._tables[Workspace.CANCEL_FLAG] = self._table(Workspace.CANCEL_FLAG)
        columns = [field if field.slot in results else replace(field, changed=0) for field in self._columns.values()]
        visited = next((slot.operands[0] for slot in self._tables if isinstance(slot, Order)), -1)
        is_plain = not (is_single or visited != -1 or Workspace.SCRATCH_TOPS in self._tables)
        self.runs = lanes.worthwhile_runs(bodies) if is_plain else []
        registers, self.why_registers = lanes.for_one(routines) if is_single else lanes.registers(bodies, self.runs)
        bits, tables = bodies[0].bits, tuple(dict.fromkeys(self._tables.values()))
        self.signature = Signature(
            "kernel",
            columns=tuple(columns),
            tables=tables,
            uniforms=tuple(self._uniforms.values()),
            hoisted=tuple(field for fields in self._hoisted for field in fields),
            repeatable=repeatable,
            prepared_from=self._prepared_from(tables),
            cost=sum(map(cost, bodies)),
            work=sum(map(lanes.work, bodies)),
            registers=registers,
            positions=next((field.name for field in columns if field.loaded and sources[field.slot] == visited), ""),
            bits=bits,
        )

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not isinstance(value, Names)}

    def named(self, name: str) -> Self:
        """The same kernel, under a name that sets it apart from others in one file."""
        other = copy.copy(self)
        other.signature = replace(self.signature, name=name)
        return other

    def column(self, slot: Slot) -> Field:
        return self._columns[slot]

    def hoisted_by(self, routine: int) -> list[Field]:
        return self._hoisted[routine]

    def spell(self, routine: int, value: Value) -> str:
        """The member that a load, table or uniform of one of the routines stands for."""
        if value.op == "load":
            return f"element.{self._columns[value.attr].name}"
        if value.op == "table":
            return f"tables.{self._tables[value.attr].name}"
        if isinstance(value.attr, Hoisted):
            return f"uniforms.{self._hoisted[routine][value.attr.number].name}"
        return f"uniforms.{self._uniforms[value.attr, value.type].name}"

    def _add(self, routine: Routine) -> None:
        for value in [*(routine.prepare.walk() if routine.prepare else ()), *routine.body.walk()]:
            slot = value.attr
            if value.op == "load":
                field = self._column(slot, value.type)
                is_stored = field.changed + 1 == 1 << field.type.size  # by an earlier routine, all of it
                self._columns[slot] = replace(field, loaded=field.loaded or not is_stored)
            elif value.op == "table" and slot not in self._tables:
                self._tables[slot] = self._table(slot)
            elif value.op == "uniform" and not isinstance(slot, Hoisted) and (slot, value.type) not in self._uniforms:
                self._uniforms[slot, value.type] = Field(
                    self._uniform_names.new(slot.hint or "setting"), slot, value.type
                )
            if not value.blocks and writes(value):
                for table in (arg.attr for arg in value.args if arg.op == "table"):
                    self._tables[table] = replace(self._tables[table], changed=int(table.may_be_written))
        for slot, result in zip(routine.stores, routine.body.results, strict=True):
            field = self._column(slot, result.type)
            self._columns[slot] = replace(field, changed=field.changed | _changed(slot, result))
        results = routine.prepare.results if routine.prepare else ()
        names = [self._uniform_names.new(result.label or f"{result.origin} hoisted") for result in results]
        self._hoisted.append([Field(n, Hoisted(0), r.type) for n, r in zip(names, results, strict=True)])

    def _prepared_from(self, tables: Sequence[Field]) -> tuple[tuple[int, bool], ...]:
        only_sizes: dict[int, bool] = {}
        for value in (value for routine in self.routines if routine.prepare for value in routine.prepare.walk()):
            given = [*value.args, *(result for block in value.blocks for result in block.results)]
            for at in (tables.index(self._tables[each.attr]) for each in given if each.op == "table"):
                only_sizes[at] = only_sizes.get(at, True) and value.op == "size"
        return tuple(only_sizes.items())

    def _table(self, slot: Slot) -> Field:
        """A kernel visits its points in one order, which is the first that it asks for."""
        orders = (field for field in self._tables.values() if isinstance(field.slot, Order) and isinstance(slot, Order))
        return next(orders, None) or Field(self._argument_names.new(f"all_{slot.hint or 'values'}"), slot, Type.TABLE)

    def _column(self, slot: Slot, type: Type) -> Field:
        hint = (slot.hint or "column").removeprefix("new_")  # which begins the names of the tables to store to
        return self._columns.get(slot) or Field(self._argument_names.new(hint), slot, type)


def _changed(slot: Slot, result: Value) -> int:
    """A bit for each component that is not just what was loaded."""

    def is_load(value: Value) -> bool:
        return value.op == "load" and value.attr == slot

    if result.op != "make":
        return (1 << result.type.size) - 1
    kept = (part.op == "component" and part.attr == at and is_load(part.args[0]) for at, part in enumerate(result.args))
    return sum(1 << at for at, same in enumerate(kept) if not same)
