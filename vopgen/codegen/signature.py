"""The one description of a kernel's arguments, from which come its C++ signature, its binding and the manifest."""

from dataclasses import dataclass

from vopgen.ir import Slot
from vopgen.types import Type

CUDA_BLOCK = 256
OPENCL_TABLES = 40  # that fit in the 1,024 bytes of arguments that every driver allows


@dataclass(frozen=True)
class Field:
    """A member of a kernel's arguments or uniforms.

    Bit c of a column's `changed` says that component c is stored. A table's is 1 if the kernel may write to it.
    """

    name: str
    slot: Slot
    type: Type
    loaded: bool = False
    changed: int = 0


@dataclass(frozen=True)
class Signature:
    """A kernel's arguments are two ints (begin and end), then a table for the uniforms, each column and each table.

    The uniforms are packed words: `uniforms`, which the host fills, then `hoisted`, which NAME_prepare fills. A
    `repeatable` kernel takes several such sets, and runs each element through them all before storing it.
    """

    name: str
    columns: tuple[Field, ...]
    tables: tuple[Field, ...]
    uniforms: tuple[Field, ...]
    hoisted: tuple[Field, ...]
    repeatable: bool
    prepare_reads_tables: bool
    cost: int  # roughly, the instructions in its code
    work: int  # roughly, those that it runs for an element
    registers: int  # vector registers that hold one value on the cpu target

    @property
    def argument_bytes(self) -> int:
        return 8 + 16 * (1 + len(self.columns) + len(self.tables))

    @property
    def uniform_words(self) -> int:
        return max(1, sum(field.type.size for field in self.uniforms + self.hoisted))
