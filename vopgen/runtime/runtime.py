"""Everything that an instruction can draw on."""

import functools
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakSet

import numpy as np

from vopgen.data import Array
from vopgen.graph import Frames
from vopgen.ir.slots import Workspace
from vopgen.library import signals
from vopgen.program.instructions import Form
from vopgen.runtime.array_items import ArrayItems
from vopgen.runtime.compiling import Compiled
from vopgen.runtime.console import Console
from vopgen.runtime.interrupts import CancelFlag
from vopgen.runtime.strings import Strings
from vopgen.targets import Buffer, Target, open_target
from vopgen.targets.buffer import count_of
from vopgen.targets.columns import Columns
from vopgen.targets.pool import Pool
from vopgen.targets.tensors import Tensors
from vopgen.types import Type

if TYPE_CHECKING:
    from vopgen.runtime.placement import Placement

_SIZES = {Workspace.SIGNALS: signals.COUNT, Workspace.CANCEL_FLAG: 1}
_INTERNED = frozenset(type for type in Type if type.is_interned)
_FEW = 4096  # elements, which are not worth taking to a device
_MANY = 2**20  # elements, which are worth waiting for a compiler


class Launching(NamedTuple):
    """The launch under way."""

    place: str  # its nodes, for messages
    element: str
    begin: int
    end: int


class Runtime:
    """One for each simulation."""

    runners: Mapping[type, Any] = {}  # by op, what it has in place of the usual ones
    may_replay = True  # work from a tape

    def __init__(self, target: Target, clock: Frames | None = None, *, may_move: bool = False) -> None:
        self.clock = clock or Frames()
        self.moments: Sequence[float] = [float(self.clock.start)]  # frames; several only for a repeatable kernel
        self.pool = Pool(target.memory, may_move)
        self.may_move = may_move  # from one target to another
        self.placement: Placement | None = None  # which decides that
        self.console = Console()
        self.strings = Strings()
        self.array_items = ArrayItems(self.pool, self.strings)
        self.launching = Launching("", "", 0, 0)
        self.timings: dict[str, float] | None = None  # if set, gains the seconds of each node
        self.on_work: Callable[[str], None] | None = None  # with timings: told each instruction's nodes, and then ""
        self.lock = threading.RLock()  # for those who share it between threads
        self.host_tensors = Tensors(None if target.memory or may_move else self.pool)
        self._in_numpy = Columns(self.pool)
        self._referring: WeakSet[Buffer] = WeakSet()  # to strings or arrays
        self._elsewhere: dict[Target, tuple[Any, ...]] = {}
        self.strings.add_holder(self)
        self._start_on(target)

    def _start_on(self, target: Target) -> None:
        self.target = target
        self.compiled = Compiled(target)
        self.cancel_flag: CancelFlag | None = None  # once there is a kernel that may take long
        self.kept: dict[Any, Any] = {}  # for the supplies of tables, between launches
        self._native: Columns | None = None
        self._workspace: dict[Workspace, Buffer] = {}

    def move_to(self, target: Target) -> None:
        """Columns follow when they are next read."""
        self.target.note_host_work()
        self._elsewhere[self.target] = self.compiled, self.cancel_flag, self.kept, self._native, self._workspace
        self.pool.use(target.memory)
        if left := self._elsewhere.get(target):
            self.target, self.compiled, self.cancel_flag, self.kept, self._native, self._workspace = target, *left
        else:
            self._start_on(target)

    @functools.cached_property
    def cpu(self) -> Target:
        """Where serial work goes."""
        return next((each for each in self._elsewhere if not each.memory), None) or open_target("cpu")

    @property
    def tensors(self) -> Tensors:
        """Those that lie where its kernels run, or else the host's."""
        return self.target.tensors or self.host_tensors

    @property
    def is_taping(self) -> bool:
        return self.may_replay and self.timings is None

    def bytes_in_use(self) -> int:
        return self.pool.live

    def buffer(self, form: Form, count: int, stride: int = 0) -> Buffer:
        """A new column, which holds anything."""
        type, items, bits = form
        if items is None and type not in _INTERNED:
            return self.pool.take(type, count, stride, bits >> 5)
        buffer = self.pool.take(type, count, stride, form.cell_bits // 32)
        buffer.items, buffer.bits = items, bits
        self._referring.add(buffer)
        return buffer

    def like(self, other: Buffer, count: int, stride: int = 0) -> Buffer:
        if other.items is None and other.type not in _INTERNED:
            return self.pool.take(other.type, count, stride, other.width)
        return self.buffer(Form(other.type, other.items, other.bits), count, stride)

    def column(self, values: Array, form: Form) -> Buffer:
        """A copy of an array, which may be on the target's GPU."""
        buffer = self.buffer(form, len(values))
        if not isinstance(values, np.ndarray):
            self.target.note_host_work()
            self.tensors.of(buffer, writing=True)[...] = values.reshape(len(values), *form.type.shape)
        elif self._native and not self.pool.memory:
            self._native.assign(buffer, values)
        else:
            buffer.assign(values)
        return buffer

    def columns(self, size: int = _MANY, *inputs: Buffer) -> Columns:
        """What should do a data-parallel instruction over so many elements."""
        if self._native and not self.pool.memory:
            return self._native
        if self.compiled.policy != "always":
            if size < _FEW and inputs and all(each.memory and each.is_on_host for each in inputs):
                return self._in_numpy
            if size < _MANY and not (self._native or self.compiled.warm_up()):
                return self._in_numpy
        if not self._native:
            self._native = self.target.columns(self.pool)
        return self._native

    def joined(self, parts: Sequence[Buffer], count: int = 0) -> Buffer:
        """A new column that starts with the rows of others, end to end. With a `count`, it is that long."""
        whole = self.like(parts[0], count or sum(map(count_of, parts)))
        self.columns(whole.count, *parts).join(whole, 0, whole.count, parts)
        return whole

    def workspace(self, slot: Workspace) -> Buffer:
        if slot not in self._workspace:
            self._workspace[slot] = Buffer.of(np.zeros(_SIZES.get(slot, 0), np.int32), Type.INT, self.target.memory)
        return self._workspace[slot]

    def watch_for_interrupts(self) -> CancelFlag:
        if not self.cancel_flag:
            flags = self.workspace(Workspace.SIGNALS), self.workspace(Workspace.CANCEL_FLAG)
            self.cancel_flag = CancelFlag(self.target, *flags)
        return self.cancel_flag

    def tidy(self) -> None:
        """Between programs, free the strings and arrays that no column refers to, if there may be many."""
        self.strings.tidy()
        if self.array_items.is_untidy:
            self.array_items.tidy([buffer for buffer in self._referring if buffer.items])

    def string_numbers(self) -> Iterator[Array]:
        for buffer in list(self._referring):
            if buffer.type.is_interned:
                yield buffer.values()
            elif buffer.items and buffer.items.is_interned:
                yield self.array_items.words(np.unique(buffer.values()), Type.STRING)
