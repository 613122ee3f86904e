"""The data-parallel instructions on the CPU, by templates/support/host_columns.h and host_sort.h."""

import ctypes
import struct
from collections.abc import Callable, Sequence
from typing import Any

from vopgen.data import Array
from vopgen.targets.buffer import Buffer, tables
from vopgen.targets.columns import Columns
from vopgen.targets.pool import Pool
from vopgen.targets.tape import note, tape
from vopgen.targets.threads import SMALL_SHARE, Helpers
from vopgen.types import Type

_pack_shape = struct.Struct("=ii").pack
_IN_CACHE = 4096  # as in the template
_COMPONENTS = {type: type.size for type in Type}


def _read(buffer: Buffer) -> bytes:
    """As a `Column`."""
    return buffer.table(False) + _pack_shape(_COMPONENTS[buffer.type], buffer.width)


def _written(buffer: Buffer) -> bytes:
    return buffer.table(True) + _pack_shape(_COMPONENTS[buffer.type], buffer.width)


class CpuColumns(Columns):
    def __init__(self, pool: Pool, support: ctypes.CDLL, helpers: Helpers, threads: int) -> None:
        super().__init__(pool)
        self._support, self._helpers, self._threads = support, helpers, threads

    def fill(self, column: Buffer, value: Array) -> None:
        self._call(self._support.vopgen_fill, 4 * column.count * len(value), _written(column), value.tobytes())

    def assign(self, column: Buffer, values: Array) -> None:
        words = column.count * _COMPONENTS[column.type]
        is_plain = values.flags.c_contiguous and values.flags.aligned and values.size == words
        if column.width > 1 or values.dtype != column.dtype or not is_plain:
            column.assign(values)
            return
        note(None)
        given = ctypes.c_void_p(values.ctypes.data), _written(column), column.type.is_floating
        self._call(self._support.vopgen_to_rows, 8 * words, *given)

    def join(self, column: Buffer, at: int, end: int, parts: Sequence[Buffer]) -> None:
        work = 8 * (end - at) * _COMPONENTS[column.type]
        self._call(self._support.vopgen_join, work, _written(column), at, end, tables(parts, None), len(parts))

    def take(self, source: Buffer, indices: Buffer, default: Array, taken: Buffer) -> None:
        given = _read(source), _read(indices), default.tobytes(), _written(taken)
        self._call(self._support.vopgen_take, 20 * indices.count * len(default), *given)

    def scan(self, counts: Buffer, offsets: Buffer) -> None:
        self._call(self._support.vopgen_scan, 12 * counts.count, _read(counts), _written(offsets))

    def sort(self, keys: Buffer, order: Buffer, rising: Buffer | None = None) -> None:
        room = self._room_to_sort(keys) if keys.count > _IN_CACHE else None
        given = _read(keys), _written(order), rising and _written(rising), room and _written(room)
        self._call(self._support.vopgen_sort, 50 * keys.count, *given)

    def accumulate(self, column: Buffer, indices: Buffer, values: Buffer) -> None:
        given = _written(column), column.type.is_floating, _read(indices), _read(values)
        self._call(self._support.vopgen_accumulate, 20 * indices.count * _COMPONENTS[column.type], *given)

    def count_kept(self, keep: Buffer) -> tuple[int, Any]:
        note(None)
        fates = self.pool.take(Type.INT, 128 + keep.count // 32)
        address = ctypes.c_void_p(fates.address())
        return self._call(self._support.vopgen_count_kept, 8 * keep.count, _read(keep), address), (address, fates)

    def move_kept(self, keep: Buffer, known: Any, pairs: Sequence[tuple[Buffer, Buffer]]) -> None:
        rows, columns = 0, b""
        for source, moved in pairs:
            rows += _COMPONENTS[source.type]
            columns += _read(source) + _written(moved)
        if pairs:
            self._call(self._support.vopgen_move_kept, 8 * keep.count * rows, known[0], columns, len(pairs))

    def bounds(self, positions: Buffer, chosen: Buffer | None, keys: Buffer) -> None:
        given = _read(positions), chosen and _read(chosen), _written(keys)
        self._call(self._support.vopgen_bounds, 12 * (chosen or positions).count, *given)

    def interleave(self, voxels: Buffer, resolution: Sequence[int], wraps: bool, interleaved: Buffer) -> None:
        given = _read(voxels), *map(int, resolution), wraps, _written(interleaved)
        self._call(self._support.vopgen_interleave, 28 * voxels.count, *given)

    def _call(self, function: Callable[..., int], work: int, *arguments: Any) -> int:
        """`work` is in the instructions of a kernel that takes as long. Plain numbers pass as ints."""
        threads = 1
        if work >= 2 * SMALL_SHARE and (threads := min(self._threads, work // SMALL_SHARE)) - 1 > self._helpers.count:
            self._helpers.start(threads - 1)
        arguments += (threads,)
        if tape.get() is not None:
            note(function, *arguments)
        return function(*arguments)
