"""A kernel's uniforms, packed where it reads them."""

import functools
import itertools
import math
import struct
from collections.abc import Callable, Iterator, Sequence

from vopgen.codegen.signature import Signature
from vopgen.ir import Slot
from vopgen.ir.ops import to_float32
from vopgen.runtime import slots
from vopgen.runtime.state import State
from vopgen.targets import Buffer
from vopgen.types import Type

MOST_AHEAD = 64  # moments

_Sources = list[tuple[slice, Callable[[], Sequence[float]]]]


class Uniforms:
    """One set of `words` for each moment of a launch, at `address`. They are sent only when they change.

    While only the time moves, the sets of coming moments go with them, so that most launches send and prepare nothing.
    """

    def __init__(self, signature: Signature, state: State) -> None:
        self.words = signature.uniform_words
        self.address = 0
        self.timed: _Sources = []  # the parts that follow the moment
        self._watched: _Sources = []  # those that follow the geometry
        self._state = state
        self._most_ahead = 0 if signature.prepare_reads_tables else MOST_AHEAD
        self._slots = [field.slot for field in signature.uniforms]
        self._sources = [functools.partial(slots.UNIFORMS[slot.kind], state, *slot.key) for slot in self._slots]
        codes = "".join(("f" if field.type.is_floating else "i") * field.type.size for field in signature.uniforms)
        self._pack = struct.Struct(f"={codes}{4 * (self.words - len(codes))}x").pack
        self._buffer = Buffer(Type.INT, state.target.memory)
        self._revision = -1
        self._volumes: dict[str, object] = {str(slot.key[0]): None for slot in self._slots if slot.kind == "volume"}
        self._parts: list[float] = []
        self._seen: list[Sequence[float]] = []  # what the watched parts were
        self._moments: list[float] = []  # of the sets that have been sent
        self._next = 0  # of those, the first that no launch has used

    def forget(self) -> None:
        self._moments, self._next = [], 0

    def update(self, moments: Sequence[float]) -> int:
        """How many sets are new, and yet to be prepared."""
        state, first, times = self._state, self._next, len(moments)
        if self._revision != state.revision or (self._volumes and self._have_volumes_changed()):
            self._settle()
        if self._watched and (seen := [source() for _, source in self._watched]) != self._seen:
            self._seen = seen
            for (place, _), parts in zip(self._watched, seen, strict=True):
                self._parts[place] = parts
            self.forget()
        sent = 0
        if not self.timed:
            sent = 0 if len(self._moments) == times else self._send(moments)
        elif self._moments[first : first + times] == moments:
            self.address, self._next = self._buffer.address() + 4 * self.words * first, first + times
        else:
            ahead = min(2 * first, self._most_ahead) if first == len(self._moments) else 0
            sent = self._send([*moments, *itertools.islice(self._after(moments[-1]), ahead)])
            self._next = times
        state.moment = moments[-1]
        return sent

    def _after(self, moment: float) -> Iterator[float]:
        coming = map(self._state.frames.moments, itertools.count(math.ceil(moment)))
        return filter(lambda each: each > moment, itertools.chain.from_iterable(coming))

    def _send(self, moments: Sequence[float]) -> int:
        sets, parts, state = [], self._parts, self._state
        for state.moment in moments:
            for place, source in self.timed:
                parts[place] = source()
            try:
                sets.append(self._pack(*parts))
            except OverflowError:  # a float beyond 32 bits, such as a curve that overshoots its keys
                sets.append(self._pack(*(to_float32(part) if isinstance(part, float) else part for part in parts)))
        self._buffer.assign_packed(b"".join(sets))
        self._moments, self.address = list(moments), self._buffer.address()
        return len(moments)

    def _have_volumes_changed(self) -> bool:
        for name, volumes in self._volumes.items():  # noqa: SIM110
            if self._state.geometry[name].volumes is not volumes:
                return True
        return False

    def _settle(self) -> None:
        """Work out the parts that stay until a parameter is set or a volume changes, and note where the others go."""
        self._parts, self._seen, self.timed, self._watched = [], [], [], []
        for slot, source in zip(self._slots, self._sources, strict=True):
            first = len(self._parts)
            self._parts += source()
            if self._is_timed(slot):
                self.timed.append((slice(first, len(self._parts)), source))
            elif slot.kind not in ("time_step", "volume", "parameter"):
                self._watched.append((slice(first, len(self._parts)), source))
        self._revision = self._state.revision
        self._volumes = {name: self._state.geometry[name].volumes for name in self._volumes}
        self.forget()

    def _is_timed(self, slot: Slot) -> bool:
        if slot.kind == "parameter":
            return self._state.parameters[str(slot.key[0])].is_animated
        return slot.kind in ("time", "frame")
