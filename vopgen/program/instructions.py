"""Programs, and the instructions that they are made of. These are all that an executor has to implement.

A program is in single-assignment form over numbered registers. A register holds a column, which is a buffer wherever
kernels run, or a scalar, which the host knows. No instruction changes its inputs, though an executor may give the
memory of one that nothing else holds to an output. Each docstring lists the inputs and then the outputs.
"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from vopgen.ir import Routine
from vopgen.ir.slots import Clock, Journal
from vopgen.types import Type

if TYPE_CHECKING:
    from vopgen.program.kernels import Kernel
    from vopgen.program.operations import HostFunction

TIME = -1  # in place of an input


class Form(NamedTuple):
    """What a column holds. For arrays, `type` is int and `items` is the type of their items."""

    type: Type
    items: Type | None = None
    bits: int = 32  # of each number, whether of a value or of an array's item

    def at(self, bits: int) -> "Form":
        """The same in another width, if it holds numbers."""
        return self._replace(bits=(self.items or self.type).bits_in(bits))

    @property
    def cell_bits(self) -> int:
        """Those of a component in the column itself. The place of an array always has 32."""
        return 32 if self.items else self.bits


class Op:
    has_effects = False  # it prints or may stop the cook, so it runs even if nothing reads its outputs
    does_work = True  # on columns, so that a check does not run it
    reads_time = False
    takes_any_width = False  # or else only columns of 32 bits
    programs: tuple["Program", ...] = ()

    @property
    def is_visible(self) -> bool:
        """Whether users would miss it on a run whose inputs are as they were, as they would a print."""
        return self.has_effects

    def needs(self, output: int, inputs: int) -> Iterable[int]:
        """The places of the inputs that one output depends on, among so many, and perhaps TIME."""
        return range(TIME if self.reads_time else 0, inputs)


class Instruction(NamedTuple):
    op: Op
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    nodes: tuple[int, ...] = (0,)  # those of its region that it does the work of


@dataclass(frozen=True, eq=False)
class Program:
    inputs: tuple[int, ...]
    instructions: tuple[Instruction, ...]
    outputs: tuple[int, ...]
    is_step: bool = False  # so that its outputs come back as its inputs

    @property
    def has_effects(self) -> bool:
        return any(each.op.has_effects for each in self.instructions)

    @property
    def reads_time(self) -> bool:
        return any(each.op.reads_time for each in self.instructions)

    @functools.cached_property
    def needs(self) -> list[set[int]]:
        """As `Op.needs`, for each output."""
        behind = {number: {at} for at, number in enumerate(self.inputs)} | {TIME: {TIME}}
        for op, inputs, outputs, _ in self.instructions:
            for at, number in enumerate(outputs):
                behind[number] = set().union(*(behind[(*inputs, TIME)[each]] for each in op.needs(at, len(inputs))))
        return [behind[number] for number in self.outputs]

    def ops(self) -> list[Op]:
        """Every op, with those of the programs inside."""
        own = [each.op for each in self.instructions]
        return own + [inner for op in own for program in op.programs for inner in program.ops()]


# Scalars


@dataclass(frozen=True)
class Constant(Op):
    """Nothing; the scalar. `text` tells 1 from 1.0, and 0.0 from -0.0."""

    value: Any
    text: str
    does_work = False


@dataclass(frozen=True)
class Compute(Op):
    """Scalars; the result of one of `scalars.FUNCTIONS`."""

    function: str
    does_work = False


@dataclass(frozen=True)
class Now(Op):
    """Nothing; a reading of the clock."""

    clock: Clock

    @property
    def reads_time(self) -> bool:  # type: ignore[override]
        return self.clock in (Clock.TIME, Clock.FRAME)


@dataclass(frozen=True)
class IsOnDevice(Op):
    """Nothing; whether kernels run on a device, where one thread is slow. No result may depend on it."""

    does_work = False


@dataclass(frozen=True)
class Size(Op):
    """A column; its length."""

    does_work = False


@dataclass(frozen=True)
class Read(Op):
    """A column and an index; that element, or zero if there is none. The host waits for a device."""

    takes_any_width = True


@dataclass(frozen=True)
class Require(Op):
    """A condition, and scalars for the braces of `message`; nothing. Unless it holds, it stops or warns."""

    message: str
    is_warning: bool = False
    spares_state: bool = False  # a solver's last state is to outlive it, even at the cost of not updating that in place
    has_effects = True
    is_visible = False


# Columns


class Store(NamedTuple):
    """A column that a kernel makes. It takes the place of the input at `base`, if any, and may reuse its memory."""

    form: Form
    base: int | None = None


@dataclass(frozen=True, eq=False)
class Map(Op):
    """`end`, `begin` and the operands of the slots; a column for each of `stores`, then each of `scattered`.

    The routine runs for each element from `begin` up to `end`. Rows before `begin` keep the values of a store's base.
    """

    routine: Routine
    stores: tuple[Store, ...]
    scattered: tuple[int, ...]  # the inputs that it changes by index
    element: str  # what one is called in messages
    is_single: bool  # whether `end` is known to be 1
    has_effects: bool
    reads_time: bool
    loses: str = ""  # the 64-bit attribute, if any, that it fills with what was worked out in 32

    @staticmethod
    def prints(routine: Routine) -> bool:
        return any(isinstance(value.attr, Journal) for value in routine.reads())

    @staticmethod
    def follows_time(routine: Routine) -> bool:
        return any(value.attr is Clock.TIME or value.attr is Clock.FRAME for value in routine.reads())


@dataclass(frozen=True, eq=False)
class Launch(Op):
    """One `Map`, or several that have been fused, as a kernel. Its inputs and outputs are laid out as a map's.

    `loads` has the input behind each of the signature's loads, and `stores` goes with the signature's stores.
    """

    kernel: "Kernel"
    loads: tuple[int, ...]
    stores: tuple[Store, ...]
    scattered: tuple[int, ...]
    element: str
    has_effects: bool
    reads_time: bool
    why_apart: str = ""  # from the launch before
    stores_need: tuple[tuple[int, ...], ...] = ()  # if that has been worked out

    def needs(self, output: int, inputs: int) -> Iterable[int]:
        return self.stores_need[output] if output < len(self.stores_need) else super().needs(output, inputs)


@dataclass(frozen=True)
class Fill(Op):
    """A count and a scalar; a column of that value. A trace keeps fills apart if they differ in `twin`."""

    form: Form
    twin: int = 0


@dataclass(frozen=True)
class Resize(Op):
    """A column and a count; its first rows, and then rows that a `Map` with a `begin` must set."""

    takes_any_width = True


@dataclass(frozen=True)
class Take(Op):
    """A column and one of indices; the rows at those indices, and `default` wherever there is none."""

    default: tuple[float, ...]
    takes_any_width = True


@dataclass(frozen=True)
class Concat(Op):
    """Columns of one form; their rows end to end."""

    takes_any_width = True


@dataclass(frozen=True)
class Compact(Op):
    """Flags of 0 and 1, and columns as long; how many flags are 1, and each column's rows where they are."""

    takes_any_width = True

    def needs(self, output: int, inputs: int) -> Iterable[int]:
        return 0, output


@dataclass(frozen=True)
class Scan(Op):
    """Ints that are not negative; the sum of those before each, and then of all, which is -1 if no int holds it."""


@dataclass(frozen=True)
class Sort(Op):
    """Ints; the indices that put them in rising order, with ties by index."""


@dataclass(frozen=True)
class Accumulate(Op):
    """A column, indices, and a value for each or one for all; the column with each added at its index, in their order.

    An index out of range adds nothing. Only a processor does this quickly.
    """


@dataclass(frozen=True)
class Bounds(Op):
    """Vectors, and perhaps the indices of those that count; six ints, as templates/support/bounds.h describes."""


@dataclass(frozen=True)
class Interleave(Op):
    """Vectors and a resolution; the copy that templates/support/interleaving.h describes."""

    wraps: bool


@dataclass(frozen=True)
class Host(Op):
    """Columns and scalars; what a pure Python function makes of them. A form of None stands for a scalar."""

    function: "HostFunction"
    options: tuple[tuple[str, Any], ...]
    forms: tuple[Form | None, ...]
    takes_any_width: bool = False


# Control


@dataclass(frozen=True, eq=False)
class _Nested(Op):
    programs: tuple[Program, ...]

    @property
    def has_effects(self) -> bool:  # type: ignore[override]
        return any(program.has_effects for program in self.programs)

    @property
    def reads_time(self) -> bool:  # type: ignore[override]
        return any(program.reads_time for program in self.programs)

    @property
    def is_visible(self) -> bool:
        return any(op.is_visible for program in self.programs for op in program.ops())


class If(_Nested):
    """A condition, and the inputs of both programs; the outputs of the first if it holds, or else of the second."""

    def needs(self, output: int, inputs: int) -> Iterable[int]:
        return [0, *(at if at == TIME else at + 1 for program in self.programs for at in program.needs[output])]


@dataclass(frozen=True, eq=False)
class Together(If):
    """As `If`, with one program for both sides. A GPU may run all of that in one launch."""

    is_joined: bool = False  # from several of a region's, so that its instructions have the numbers of their own nodes


class Repeat(_Nested):
    """The values that the loop carries, and others that it reads; the last values that it carried.

    Both programs take all the inputs. While the first gives a true scalar, the second gives the next values.
    """


@dataclass(frozen=True)
class Call(Op):
    """The inputs of a program; its outputs, which are kept with the first input until any input changes."""

    name: str
    programs: tuple[Program, ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)
