"""A kernel's uniforms, packed where it reads them."""

import functools
import struct
from collections.abc import Callable, Sequence

from vopgen.codegen.signature import Signature
from vopgen.ir import Slot
from vopgen.ir.ops import to_float32
from vopgen.runtime import slots
from vopgen.runtime.state import State
from vopgen.targets import Buffer
from vopgen.types import Type


class Uniforms:
    """One set of `words` for each moment of a launch, at `address`. They are sent only when they change."""

    def __init__(self, signature: Signature, state: State) -> None:
        self.words = signature.uniform_words
        self.address = 0
        self._state = state
        self._slots = [field.slot for field in signature.uniforms]
        self._sources = [functools.partial(slots.UNIFORMS[slot.kind], state, *slot.key) for slot in self._slots]
        codes = "".join(("f" if field.type.is_floating else "i") * field.type.size for field in signature.uniforms)
        self._pack = struct.Struct(f"={codes}{4 * (self.words - len(codes))}x").pack
        self._buffer = Buffer(Type.INT, state.target.memory)
        self._revision = -1
        self._volumes: dict[str, object] = {str(slot.key[0]): None for slot in self._slots if slot.kind == "volume"}
        self._parts: list[float] = []
        self._moving: list[tuple[slice, Callable[[], Sequence[float]]]] = []  # the parts that are not steady
        self.forget()

    def forget(self) -> None:
        self._packed, self._times = b"", 0

    def update(self, moments: Sequence[float]) -> bool:
        """Whether they differ from those of the last launch."""
        state = self._state
        if self._revision != state.revision or (self._volumes and self._have_volumes_changed()):
            self._settle()
        elif not self._moving and self._times == len(moments):
            state.moment = moments[-1]
            return False
        sets, parts = [], self._parts
        for state.moment in moments:
            for place, source in self._moving:
                parts[place] = source()
            try:
                sets.append(self._pack(*parts))
            except OverflowError:  # a float beyond 32 bits, such as a curve that overshoots its keys
                sets.append(self._pack(*(to_float32(part) if isinstance(part, float) else part for part in parts)))
        if (packed := b"".join(sets)) == self._packed:
            return False
        self._packed, self._times = packed, len(moments)
        self._buffer.assign_packed(packed)
        self.address = self._buffer.address()
        return True

    def _have_volumes_changed(self) -> bool:
        for name, volumes in self._volumes.items():  # noqa: SIM110
            if self._state.geometry[name].volumes is not volumes:
                return True
        return False

    def _settle(self) -> None:
        """Work out the steady parts, and note where the others go."""
        self._parts, self._moving = [], []
        for slot, source in zip(self._slots, self._sources, strict=True):
            first = len(self._parts)
            self._parts += source()
            if not self._is_steady(slot):
                self._moving.append((slice(first, len(self._parts)), source))
        self._revision = self._state.revision
        self._volumes = {name: self._state.geometry[name].volumes for name in self._volumes}

    def _is_steady(self, slot: Slot) -> bool:
        """Whether it stays the same until a parameter is set, or a geometry gets other volumes."""
        if slot.kind == "parameter":
            return not self._state.parameters[str(slot.key[0])].is_animated
        return slot.kind in ("time_step", "volume")
