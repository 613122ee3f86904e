"""What the runtime needs of a target."""

from __future__ import annotations

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from vopgen.codegen.signature import Signature
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.targets.tape import note

if TYPE_CHECKING:
    from vopgen.codegen.layout import Layout
    from vopgen.targets.columns import Columns
    from vopgen.targets.grids import GridBuilder
    from vopgen.targets.pool import Pool
    from vopgen.targets.tensors import Tensors
    from vopgen.targets.transfers import SideStream
    from vopgen.targets.trees import HostTreeBuilder, TreeBuilder

# Given the packed arguments, the numbers of elements and of sets of uniforms, and whether to prepare those first.
Launch = Callable[[bytes, int, int, bool], None]
# Given the number of elements, and the arguments that templates/support/interleaved.h lists.
InterleavedLaunch = Callable[[int, bytes], None]
# The two kernels of runtime/team_text.py, given their arguments. The second is first given its number of blocks.
TeamLaunches = tuple[Callable[[bytes], None], Callable[[int, bytes], None]]


class Refused(Error):
    """A device cannot build kernels, or one kernel, that the CPU can."""


class Allocation(Protocol):
    """Device memory that lasts as long as this object."""

    ptr: int


class DeviceMemory(Protocol):
    """Memory apart from the host's. Sizes are in 32-bit words, and work happens in the order asked for."""

    def allocate(self, words: int) -> Allocation: ...
    def upload(self, address: int, row: Array) -> None: ...
    def download(self, row: Array, address: int) -> None: ...
    def copy(self, to: int, source: int, words: int) -> None: ...
    def fill(self, address: int, words: int, word: int) -> None: ...


class Target(ABC):
    name: str
    wrapper: str  # the generated file that it compiles
    interleaved_wrapper: str | None = None  # and the one that runs on tensors as they are, if it can
    tensors: Tensors | None = None  # if it has memory of its own that other libraries can share
    interprets = True  # whether small work may be done by the interpreter, to spare compiling it
    optimises = True  # whether the passes run
    has_slow_threads = False  # so that serial work is quicker on the CPU
    has_teams = False  # which run a whole program in one launch
    has_grids = False  # which list neighbours sooner than its trees do
    # Elements with arrays run so many at once: as fit in the first number of words, but at least the second number.
    scratch_batch = 2**26, 2**16
    memory: DeviceMemory | None = None  # None if kernels use the host's
    # Goes around whatever may wait for a device. Once a kernel may take long, this lets Ctrl-C stop it.
    waiting: Callable[[], AbstractContextManager[None]] = staticmethod(nullcontext)
    # On a device whose launches queue up: it marks the end of the queue, and returns what waits for that place.
    mark: Callable[[], Callable[[], None]] | None = None

    @property
    @abstractmethod
    def description(self) -> str:
        """The hardware, for people."""

    def source(self, layout: Layout, wrapper: str | None = None) -> str:
        """A kernel's whole text. Each has its own, so they compile in parallel, and an edit recompiles little."""
        from vopgen.codegen.module import Module

        return Module([layout]).whole(wrapper or self.wrapper)

    @abstractmethod
    def compile(self, source: str) -> Path:
        """The cached binary of a wrapper's whole text. Several threads may call this at once."""

    @abstractmethod
    def load(self, binary: Path, signature: Signature) -> Launch: ...

    def load_interleaved(self, binary: Path, signature: Signature) -> InterleavedLaunch:
        """If it has an `interleaved_wrapper`."""
        raise NotImplementedError

    def load_team(self, binary: Path, words: int, words_to_copy_out: int) -> TeamLaunches:
        """If it `has_teams`. Each kernel takes so many arguments of eight bytes."""
        raise NotImplementedError

    @abstractmethod
    def columns(self, pool: Pool) -> Columns:
        """Its own code for the data-parallel instructions. Unless `warm_up` is done, this waits for a compiler."""

    @abstractmethod
    def tree_builder(self, columns: Columns) -> TreeBuilder | HostTreeBuilder:
        """A new one, for one tree."""

    def grid_builder(self, columns: Columns) -> GridBuilder:
        """A new one, if it `has_grids`."""
        raise NotImplementedError

    def note_host_work(self) -> None:
        """Say that the host is doing something which a tape cannot repeat."""
        note(None)

    def chain(self, launches: Callable[[], None]) -> Callable[[], None]:
        """A quicker way, if there is one, to do these same launches many times. They must be all that it calls for."""
        return launches

    def flag_setter(self, address: int) -> Callable[[], None]:
        """What any thread may call to set an int to 1, even while a kernel that reads it is running."""
        return lambda: setattr(ctypes.c_int.from_address(address), "value", 1)

    def side_stream(self) -> SideStream | None:
        """A new way for another thread to fetch from the device while kernels run, if the target has one."""
        return None

    def require_kernels(self, sources: Iterable[str]) -> None:  # noqa: B027
        """Given the kernels that a graph is sure to need, raise `Error` if it should have them ready, and has not."""

    def warm_up(self) -> None:  # noqa: B027
        """Compile the target's own support code now, beside the kernels, and not when it is first needed."""

    def synchronize(self) -> None:  # noqa: B027
        """Wait for the work that has been launched."""
