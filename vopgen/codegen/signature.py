"""The one description of a kernel's arguments, from which come its C++ signature, its binding and the manifest."""

from dataclasses import dataclass

from vopgen.ir import Slot
from vopgen.ir.slots import Order, Scattered, Tree, Workspace
from vopgen.types import Type

CUDA_BLOCK, TEAM_BLOCK = 256, 1024
OPENCL_TABLES = 40  # that fit in the 1,024 bytes of arguments that every driver allows


@dataclass(frozen=True)
class Field:
    """A member of a kernel's arguments or uniforms.

    Bit c of a column's `changed` says that component c differs from what was loaded. A table's is 1 if the kernel may
    write to it.
    """

    name: str
    slot: Slot
    type: Type
    loaded: bool = False
    changed: int = 0

    @property
    def is_partly_changed(self) -> bool:
        return 0 < self.changed < (1 << self.type.size) - 1


@dataclass(frozen=True)
class Signature:
    """A kernel's arguments are two ints (begin and end), and then a table for each of `arguments`.

    A column has a table to load from and another to store to, which may be the same one. The uniforms are packed
    words: `uniforms`, which the host fills, then `hoisted`, which NAME_prepare fills. A `repeatable` kernel takes
    several such sets, and runs each element through them all before storing it.
    """

    name: str
    columns: tuple[Field, ...]
    tables: tuple[Field, ...]
    uniforms: tuple[Field, ...]
    hoisted: tuple[Field, ...]
    repeatable: bool
    prepared_from: tuple[tuple[int, bool], ...]  # the `tables` that NAME_prepare reads, and whether only their sizes
    cost: int  # roughly, the instructions in its code
    work: int  # roughly, those that it runs for an element
    registers: int  # vector registers that hold one value on the cpu target; 0 for scalar code
    positions: str = ""  # the column whose values come with the `order`
    bits: int = 32  # of its floats and ints, and so of each part of a uniform
    is_map: bool = True  # or else it is written by hand, and launched plainly

    @property
    def loads(self) -> list[Field]:
        return [field for field in self.columns if field.loaded]

    @property
    def stores(self) -> list[Field]:
        return [field for field in self.columns if field.changed]

    @property
    def arguments(self) -> list[str]:
        stored = [f"new_{field.name}" for field in self.stores]
        return ["uniforms", *(field.name for field in self.loads), *stored, *(field.name for field in self.tables)]

    @property
    def argument_bits(self) -> list[int]:
        """Those of the numbers in each of the `arguments`."""
        return [32, *(field.slot.bits for field in (*self.loads, *self.stores, *self.tables))]

    @property
    def argument_bytes(self) -> int:
        return 8 + 16 * len(self.arguments)

    @property
    def searches(self) -> bool:
        return any(isinstance(field.slot, Tree) for field in self.tables)

    @property
    def may_overflow(self) -> bool:
        """Whether it fills a table that the host may have to enlarge."""
        harmless = (Workspace.SIGNALS, Workspace.CANCEL_FLAG)
        slots = [field.slot for field in self.tables if field.slot not in harmless]
        return any(slot.may_be_written and not isinstance(slot, Scattered) for slot in slots)

    @property
    def order(self) -> Field | None:
        return next((field for field in self.tables if isinstance(field.slot, Order)), None)

    @property
    def scratch(self) -> Field | None:
        return self.table(Workspace.SCRATCH)

    @property
    def scratch_tops(self) -> Field | None:
        return self.table(Workspace.SCRATCH_TOPS)

    @property
    def cancel_flag(self) -> Field | None:
        return self.table(Workspace.CANCEL_FLAG)

    def table(self, slot: Slot) -> Field | None:
        return next((field for field in self.tables if field.slot == slot), None)

    @property
    def uniform_words(self) -> int:
        return max(1, sum(field.type.size for field in self.uniforms + self.hoisted)) * self.bits // 32
