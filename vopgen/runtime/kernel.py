"""A compiled kernel, bound to a simulation's state by its signature."""

import functools
import struct
from collections.abc import Sequence

import numpy as np

from vopgen.codegen.signature import Field, Signature
from vopgen.context.contents import AttributeKey, default_of
from vopgen.runtime import slots
from vopgen.runtime.attempts import Attempts
from vopgen.runtime.geometry import Geometry
from vopgen.runtime.state import State
from vopgen.targets import Buffer
from vopgen.targets.base import Launch
from vopgen.types import Owner, Type


class Kernel:
    def __init__(self, signature: Signature, launch: Launch, state: State) -> None:
        self.signature = signature
        self.stored = {str(field.slot.key[-1]) for field in signature.columns if field.changed}
        self._launch = launch
        self._state = state
        self._columns = [(field, self._key(field)) for field in signature.columns]
        self._tables = [functools.partial(slots.TABLES[f.slot.kind], state, *f.slot.key) for f in signature.tables]
        self._sources = [functools.partial(slots.UNIFORMS[f.slot.kind], state, *f.slot.key) for f in signature.uniforms]
        codes = "".join(("f" if field.type.is_floating else "i") * field.type.size for field in signature.uniforms)
        self._pack_uniforms = struct.Struct(f"={codes}{4 * (signature.uniform_words - len(codes))}x").pack
        self._pack_arguments = struct.Struct("=ii" + "Qii" * (1 + len(self._columns) + len(self._tables))).pack
        self._uniforms = Buffer(Type.INT, state.target.memory)
        self._packed = b""
        self._attempts = Attempts(signature, state) if Attempts.are_needed(signature) else None

    def run(self, geometry: Geometry, begin: int, end: int, moments: Sequence[float]) -> None:
        """Run the elements begin..end once at each moment. Only a repeatable kernel takes more than one."""
        if len(moments) > 1 and any(field.changed and key not in geometry.buffers for field, key in self._columns):
            # The first time makes an attribute, and the later times must see that it exists.
            self.run(geometry, begin, end, moments[:1])
            moments = moments[1:]
        self._state.first_element, self._state.element_count = begin, end
        prepares = self._update_uniforms(moments) or self.signature.prepare_reads_tables
        tables = [resolve() for resolve in self._tables]
        columns = [self._column(geometry, field, key, begin, end) for field, key in self._columns]
        if begin == end:
            self._packed = b""  # they were not prepared
            return
        for number, table in enumerate(tables):
            if any(
                table is column and field.changed for column, (field, _) in zip(columns, self._columns, strict=True)
            ):
                # Reads by index see the values from before the step.
                tables[number] = geometry.scratch(("before", number), table.type, table.count)
                tables[number].copy_from(table)

        def launch(first: int, last: int) -> None:
            arguments = [first, last, self._uniforms.address(), len(moments), self.signature.uniform_words]
            for buffer, field in zip(columns + tables, self.signature.columns + self.signature.tables, strict=True):
                arguments += buffer.address(writing=field.changed != 0), buffer.count, buffer.stride
            self._launch(self._pack_arguments(*arguments), last - first, len(moments), prepares)

        if self._attempts:
            changed = [column for column, (field, _) in zip(columns, self._columns, strict=True) if field.changed]
            self._attempts.run(launch, begin, end, changed)
        else:
            launch(begin, end)

    def _update_uniforms(self, moments: Sequence[float]) -> bool:
        """Whether they differ from those of the last launch."""
        sets = []
        for self._state.moment in moments:
            sets.append(self._pack_uniforms(*[part for source in self._sources for part in source()]))
        packed = b"".join(sets)
        if packed == self._packed:
            return False
        self._packed = packed
        self._uniforms.assign(np.frombuffer(packed, np.int32))
        return True

    @staticmethod
    def _key(field: Field) -> AttributeKey:
        return Owner(str(field.slot.key[1])), str(field.slot.key[-1])

    def _column(self, geometry: Geometry, field: Field, key: AttributeKey, begin: int, end: int) -> Buffer:
        if field.slot.kind != "attribute":
            return geometry.scratch(field.slot if field.slot.kind == "members" else field.slot.kind, field.type, end)
        if buffer := geometry.buffers.get(key):
            return buffer
        if field.changed:
            return geometry.create(key, field.type, filled=field.loaded or begin > 0)
        stand_in = geometry.scratch(key, field.type, end)
        stand_in.fill(default_of(key[1], field.type))
        return stand_in
