"""A kernel's uniforms, packed where it reads them."""

import itertools
import math
import operator
import struct
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from vopgen.codegen.signature import Signature
from vopgen.data import Array
from vopgen.graph import Frames
from vopgen.ir.ops import to_float32
from vopgen.ir.slots import Clock, Text
from vopgen.runtime.executor import Registers, differs
from vopgen.runtime.runtime import Runtime
from vopgen.targets import Buffer
from vopgen.types import Type

MOST_AHEAD = 256  # moments
_FEW = 16  # sets, which are packed sooner one by one


class Series(list[Any]):
    """In place of a scalar, its value at each moment of a launch that makes many runs."""


def reading(clock: Clock, frames: Frames, moment: float) -> float:
    if clock is Clock.FRAME:
        return moment
    return frames.time(moment) if clock is Clock.TIME else frames.fps if clock is Clock.FPS else frames.time_step


class Uniforms:
    """One set of `words` for each moment of a launch, at `address`. They are sent only when they change.

    While only the time moves, the sets of coming moments go with them, so that most launches send and prepare nothing.
    """

    def __init__(self, signature: Signature, inputs: Sequence[int], runtime: Runtime) -> None:
        self.words = signature.uniform_words
        self.address = 0
        self._runtime, self._fields = runtime, signature.uniforms
        self.is_timed = any(field.slot in (Clock.TIME, Clock.FRAME) for field in self._fields)
        self._is_repeatable = signature.repeatable
        self._watched = [inputs[at] for field in self._fields for at in field.slot.operands]
        self._are_numbers = all(field.slot.operands and not field.type.shape for field in self._fields)
        codes, self._bits = "if" if signature.bits == 32 else "qd", signature.bits
        self._codes = "".join(codes[field.type.is_floating] * field.type.size for field in self._fields)
        self._pack = struct.Struct(f"={self._codes}{4 * self.words - self._bits // 8 * len(self._codes)}x").pack
        self._buffer = Buffer(Type.INT, runtime.target.memory)
        self._seen: list[Any] = [None]  # the watched scalars, and then the clock
        self._clock = runtime.clock
        self._parts: list[Any] = []
        self._moving: list[tuple[slice, Any]] = []  # the parts that follow the moment, and what gives them
        self._sent: Sequence[float] = ()  # the moments of the sets that have been sent
        self.addresses: dict[tuple[float, int], int] = {}  # of those, by a launch's first moment and its number of them

    @property
    def moments(self) -> Sequence[float]:
        return self._runtime.moments if self._is_repeatable else self._runtime.moments[:1]

    def update(self, moments: Sequence[float]) -> int:
        """After `watch`, how many sets are new, and yet to be prepared."""
        times = len(moments)
        if address := self.addresses.get((self.is_timed and moments[0], times)):
            self.address = address
            return 0
        if not self.is_timed or any(isinstance(source, Series) for _, source in self._moving):
            return self._send(moments, times)
        is_next = bool(self._sent) and any(map(operator.eq, self._after(self._sent[-1]), moments[:1]))
        ahead = min(2 * len(self._sent), MOST_AHEAD) // times * times if is_next else 0
        return self._send([*moments, *itertools.islice(self._after(moments[-1]), ahead)], times)

    def as_words(self) -> list[Array]:
        """A set for each moment, for the interpreter."""
        return [np.frombuffer(each, f"int{self._bits}") for each in self._sets(self.moments)]

    def as_bytes(self) -> bytes:
        """The set of the first moment."""
        return next(self._sets(self._runtime.moments))

    def watch(self, registers: Registers) -> None:
        seen = [*map(registers.__getitem__, self._watched), self._runtime.clock]
        if any(map(operator.is_not, seen, self._seen)):
            if differs(seen, self._seen):
                self._runtime.target.note_host_work()
                self._settle(seen)
            self._seen = seen  # so that next time they are the very same

    def _settle(self, seen: list[Any]) -> None:
        self._parts, self._moving, self._sent, self.addresses = [], [], (), {}
        if self._are_numbers and Series not in map(type, seen):
            self._parts, self._seen = seen[:-1], seen
            return
        scalars = iter(seen)
        for field in self._fields:
            slot, first = field.slot, len(self._parts)
            source = next(scalars) if slot.operands else slot
            if isinstance(source, Text):
                source = self._runtime.strings.constant(source.text)
            elif isinstance(source, Clock | Series):
                self._moving.append((slice(first, first + field.type.size), source))
                source = (0,) * field.type.size
            self._parts += source if isinstance(source, tuple) else (source,)
        self._seen, self._clock = seen, seen[-1]

    def _after(self, moment: float) -> Iterator[float]:
        if self._clock.substeps == 1:
            return itertools.count(math.floor(moment) + 1.0)
        coming = map(self._clock.moments, itertools.count(math.ceil(moment)))
        return filter(lambda each: each > moment, itertools.chain.from_iterable(coming))

    def _sets(self, moments: Sequence[float]) -> Iterator[bytes]:
        parts, clock = self._parts, self._clock
        for at, moment in enumerate(moments):
            for place, source in self._moving:
                value = source[at] if isinstance(source, Series) else reading(source, clock, moment)
                parts[place] = value if isinstance(value, tuple) else (value,)
            try:
                yield self._pack(*parts)
            except (OverflowError, struct.error):  # beyond 32 bits, as is a curve that overshoots its keys
                yield self._pack(*map(self._fitted, self._codes, parts))

    def _timed_sets(self, moments: Sequence[float]) -> bytes:
        """The same all at once, if only the clock moves."""
        first = np.frombuffer(next(self._sets(moments)), f"int{self._bits}")
        sets, every = np.tile(first, (len(moments), 1)), cast(float, np.array(moments, float))
        for place, clock in self._moving:
            with np.errstate(over="ignore"):
                sets.view(f"float{self._bits}")[:, place.start] = reading(clock, self._clock, every)
        return sets.tobytes()

    def _fitted(self, code: str, number: float) -> float:
        limit = 1 << self._bits - 1
        return number if code == "d" else to_float32(number) if code == "f" else min(max(number, -limit), limit - 1)

    def _send(self, moments: Sequence[float], times: int) -> int:
        self._sent, self.addresses = (), {}
        is_plain = len(moments) > _FEW and all(isinstance(source, Clock) for _, source in self._moving)
        self._buffer.assign_packed(self._timed_sets(moments) if is_plain else b"".join(self._sets(moments)))
        self._sent, self.address = moments, self._buffer.address()
        launches = zip(moments[::times] if self.is_timed else [False], itertools.repeat(times))
        self.addresses = dict(zip(launches, itertools.count(self.address, 4 * self.words * times)))
        return len(moments)
