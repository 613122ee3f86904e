"""What stands behind the tables of a kernel that are not columns of its program."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vopgen.ir import Slot
from vopgen.ir.slots import Grid, Interleaved, Journal, Order, Tree, Words, Workspace
from vopgen.program.instructions import Form, Launch
from vopgen.runtime.executor import Registers
from vopgen.runtime.host_calls import HostCalls
from vopgen.runtime.journal import journal_of
from vopgen.runtime.retry import Supply
from vopgen.runtime.runtime import Runtime
from vopgen.runtime.string_ranks import StringRanks
from vopgen.runtime.trees import Searches
from vopgen.targets import Buffer
from vopgen.types import Type

_HOST_CALLS = {
    Workspace.HOST_RESULTS: "entries",
    Workspace.HOST_BUCKETS: "buckets",
    Workspace.HOST_CALLS: "calls",
    Workspace.HOST_CLAIMS: "claims",
}
_WATCHED = (Workspace.SIGNALS, Workspace.CANCEL_FLAG, Workspace.SCRATCH_TOPS)
_CACHED = 2**15  # vectors, up to which it makes little odds how they lie


class _InterleavedCopies:
    """A GPU reads scattered vectors twice as fast from one. It is made once two launches have read the same values."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._last_version = runtime, -1
        self._nothing = Buffer(Type.INT, runtime.target.memory)

    def of(self, vectors: Buffer) -> Buffer:
        runtime, last_version, self._last_version = self._runtime, self._last_version, vectors.version
        if not runtime.target.has_grids or vectors.count <= _CACHED or vectors.version != last_version:
            return self._nothing

        def make() -> Buffer:
            runtime.target.note_host_work()
            copy = runtime.buffer(Form(Type.VECTOR4), vectors.count + 1)
            copy.is_interleaved = True
            runtime.columns().interleave(vectors, (vectors.count, 0, 0), True, copy)
            return copy

        return vectors.kept((runtime.target, Interleaved), None, make)


class Tables:
    """Those of one launch. `supplies` gathers the ones that a kernel may find lacking, as `resolver` meets them."""

    def __init__(self, op: Launch, inputs: Sequence[int], runtime: Runtime) -> None:
        self._inputs, self._runtime = inputs, runtime
        self.supplies: list[Supply] = []
        self._searches = Searches(runtime, makes_lists=op.kernel.signature.scratch is not None)
        self._signature = op.kernel.signature

    @property
    def is_watched(self) -> bool:
        return bool(self.supplies) or any(field.slot in _WATCHED for field in self._signature.tables)

    def resolver(self, slot: Slot) -> Callable[[Registers], Buffer]:
        registers = [None if at is None else self._inputs[at] for at in slot.operands]

        def operands(held: Registers) -> list[Any]:
            return [None if number is None else held[number] for number in registers]

        if isinstance(slot, Grid):
            fit = self._supply(self._searches.fit(slot.operands))
            return lambda held: self._searches.grid(fit, slot.operands, *operands(held))
        if isinstance(slot, Tree):
            return lambda held: self._searches.tree(*operands(held))
        if isinstance(slot, Order):
            return lambda held: self._searches.order(slot.operands, *operands(held))
        if isinstance(slot, Interleaved):
            copies = _InterleavedCopies(self._runtime)
            return lambda held: copies.of(*operands(held))
        buffer = self._fixed(slot)
        return lambda held: buffer

    def _fixed(self, slot: Slot) -> Any:
        runtime = self._runtime
        if isinstance(slot, Words):
            return Buffer.of(np.array(slot.words, np.int32), Type.INT, runtime.target.memory)
        if isinstance(slot, Journal):
            return getattr(self._supply(journal_of(runtime, slot.channel)), slot.part)
        assert isinstance(slot, Workspace)
        if slot in _HOST_CALLS:
            return getattr(self._supply(self._shared(HostCalls)), _HOST_CALLS[slot])
        if slot is Workspace.STRING_RANKS:
            return self._supply(self._shared(StringRanks)).buffer
        if slot is Workspace.NEW_ARRAY_ITEMS:
            return self._supply(runtime.array_items).buffer
        return runtime.array_items.buffer if slot is Workspace.ARRAY_ITEMS else runtime.workspace(slot)

    def _shared(self, kind: Callable[[Runtime], Any]) -> Any:
        if kind not in self._runtime.kept:
            self._runtime.kept[kind] = kind(self._runtime)
        return self._runtime.kept[kind]

    def _supply(self, supply: Any) -> Any:
        if supply not in self.supplies:
            self.supplies.append(supply)
        return supply
