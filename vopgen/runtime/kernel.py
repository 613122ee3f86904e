"""A compiled kernel, bound to a simulation's state by its signature."""

import functools
import itertools
import struct
from collections.abc import Sequence
from typing import Any

from vopgen.codegen.signature import Field, Signature
from vopgen.context.contents import AttributeKey, default_of
from vopgen.runtime import slots
from vopgen.runtime.attempts import Attempts
from vopgen.runtime.geometry import Geometry
from vopgen.runtime.state import State
from vopgen.runtime.uniforms import Uniforms
from vopgen.targets import Buffer
from vopgen.targets.base import Launch
from vopgen.types import Owner

_pack_head = struct.Struct("=iiQii").pack


class Kernel:
    """A launch over a few thousand elements takes microseconds, so `run` does as little as it can."""

    def __init__(self, signature: Signature, launch: Launch, state: State) -> None:
        self.signature = signature
        self.stored = {str(field.slot.key[-1]) for field in signature.columns if field.changed}
        self._launch = launch
        self._state = state
        self._keys = [self._key(field) if field.slot.kind == "attribute" else None for field in signature.columns]
        self._writes = [field.changed != 0 for field in signature.columns + signature.tables]
        self._tables = [functools.partial(slots.TABLES[f.slot.kind], state, *f.slot.key) for f in signature.tables]
        self._uniforms = Uniforms(signature, state)
        self._attempts = Attempts(signature, state) if Attempts.are_needed(signature) else None

    def run(self, geometry: Geometry, begin: int, end: int, moments: Sequence[float]) -> None:
        """Run the elements begin..end once at each moment. Only a repeatable kernel takes more than one."""
        state, times = self._state, len(moments)
        buffers: list[Any] = [*map(geometry.buffers.get, self._keys)]  # type: ignore[arg-type]
        is_lacking = None in buffers
        if is_lacking and times > 1 and any(self._writes[at] for at, each in enumerate(buffers) if each is None):
            # The first time makes an attribute, and the later times must see that it exists.
            self.run(geometry, begin, end, moments[:1])
            moments, times = moments[1:], times - 1
        state.first_element, state.element_count = begin, end
        prepares = self._uniforms.update(moments) or self.signature.prepare_reads_tables
        tables = [resolve() for resolve in self._tables] if self._tables else []
        if is_lacking:
            buffers = [self._column(geometry, field, begin, end) for field in self.signature.columns]
        if begin == end:
            self._uniforms.forget()  # they were not prepared
            return
        if not tables:
            self._start(buffers, times, prepares, begin, end)
            return
        changed = list(itertools.compress(buffers, self._writes))
        for number, table in enumerate(tables):
            if table in changed:  # reads by index see the values from before the step
                tables[number] = geometry.scratch(("before", number), table.type, table.count)
                tables[number].copy_from(table)
        if self._attempts:
            self._attempts.run(functools.partial(self._start, buffers + tables, times, prepares), begin, end, changed)
        else:
            self._start(buffers + tables, times, prepares, begin, end)

    def _start(self, buffers: list[Buffer], times: int, prepares: bool, begin: int, end: int) -> None:
        head = _pack_head(begin, end, self._uniforms.address, times, self._uniforms.words)
        self._launch(head + b"".join(map(Buffer.table, buffers, self._writes)), end - begin, times, prepares)

    @staticmethod
    def _key(field: Field) -> AttributeKey:
        return Owner(str(field.slot.key[1])), str(field.slot.key[-1])

    def _column(self, geometry: Geometry, field: Field, begin: int, end: int) -> Buffer:
        if field.slot.kind == "members":  # one for each group that is searched
            return geometry.scratch(field.slot, field.type, end)
        if field.slot.kind != "attribute":
            return geometry.scratch(field.slot.kind, field.type, end)
        if buffer := geometry.buffers.get(key := self._key(field)):
            return buffer
        if field.changed:
            return geometry.create(key, field.type, filled=field.loaded or begin > 0)
        stand_in = geometry.scratch(key, field.type, end)
        stand_in.fill(default_of(key[1], field.type))
        return stand_in
