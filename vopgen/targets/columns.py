"""The data-parallel instructions other than kernels. Here they are in NumPy, which needs no compiler, and so serves
small columns until a target's own code is ready. `program/instructions.py` says what each means.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vopgen.data import Array
from vopgen.targets.buffer import Buffer
from vopgen.targets.pool import Pool
from vopgen.targets.tape import note
from vopgen.types import Type

NO_BOUND = 2**31 - 1  # as in templates/support/bounds.h


class Columns:
    """A value comes as its words. Results go to buffers of the right length, and working memory comes from the pool."""

    moves_in_place = True

    def __init__(self, pool: Pool) -> None:
        self.pool = pool

    def fill(self, column: Buffer, value: Array) -> None:
        column.rows()[:, : column.count] = value.view(f"i{4 * column.width}")[:, None]

    def assign(self, column: Buffer, values: Array) -> None:
        """From an array on the host, with a row an element."""
        column.assign(values)

    def join(self, column: Buffer, at: int, end: int, parts: Sequence[Buffer]) -> None:
        """Set the elements from `at` up to `end` to those of other columns, end to end, as far as they reach."""
        for part in parts:
            column.put(at, part, 0, length := min(part.count, end - at))
            at += length

    def take(self, source: Buffer, indices: Buffer, default: Array, taken: Buffer) -> None:
        at, rows = indices.values(), taken.rows()[:, : indices.count]
        source.readable_rows().take(at, axis=1, out=rows, mode="clip")
        rows[:, at.view(np.uint32) >= source.count] = default.view(rows.dtype)[:, None]

    def scan(self, counts: Buffer, offsets: Buffer) -> None:
        sums, row = np.cumsum(counts.values(), dtype=np.int64), offsets.rows()[0]
        row[0], row[1 : len(sums) + 1] = 0, sums
        if len(sums) and sums[-1] >= 2**31:
            row[len(sums)] = -1

    def sort(self, keys: Buffer, order: Buffer, rising: Buffer | None = None) -> None:
        """`rising` gets the keys in that order."""
        both = keys.values().astype(np.int64) << 32 | np.arange(keys.count)
        both.sort()
        order.rows()[0, : keys.count] = both
        if rising:
            rising.rows()[0, : keys.count] = both >> 32

    def accumulate(self, column: Buffer, indices: Buffer, values: Buffer) -> None:
        """In place. A device leaves this to the host."""
        at, dtype = indices.values(), column.type.dtype
        inside = np.flatnonzero(at.view(np.uint32) < column.count)
        for row, given in zip(column.rows().view(dtype), values.readable_rows().view(dtype), strict=True):
            with np.errstate(all="ignore"):
                np.add.at(row, at[inside], given[inside if values.count > 1 else 0])
            if column.type.is_floating:
                row[np.isnan(row)] = np.nan

    def count_kept(self, keep: Buffer) -> tuple[int, Any]:
        """How many flags are 1, and whatever `move_kept` needs to know of them."""
        note(None)
        places = np.flatnonzero(keep.values())
        return len(places), places

    def move_kept(self, keep: Buffer, known: Any, pairs: Sequence[tuple[Buffer, Buffer]]) -> None:
        """Copy the kept elements of each first buffer to the second. If the class `moves_in_place`, they may be one."""
        for source, moved in pairs:
            moved.rows()[:, : len(known)] = source.readable_rows()[:, known]

    def bounds(self, positions: Buffer, chosen: Buffer | None, keys: Buffer) -> None:
        """Set six ints as templates/support/bounds.h describes, for the chosen points or else all."""
        bits = positions.readable_rows()[:3, chosen.values() if chosen else slice(positions.count)]
        ordered, is_number = _ordered(bits), bits & 0x7FFFFFFF <= 0x7F800000
        keys.rows()[0, :6] = np.ravel([side.min(1, initial=NO_BOUND, where=is_number) for side in (ordered, ~ordered)])

    def interleave(self, voxels: Buffer, resolution: Sequence[int], wraps: bool, interleaved: Buffer) -> None:
        """Lay out a vector volume or attribute as templates/support/interleaving.h describes."""
        x, y, z = (np.append(np.arange(size), 0 if wraps else size - 1) for size in resolution)
        places = ((z[:, None, None] * resolution[1] + y[:, None]) * resolution[0] + x).ravel()
        vectors = interleaved.rows().reshape(-1, 4)[: len(places)]
        vectors[:, :3], vectors[:, 3] = voxels.readable_rows()[:3, places].T, 0

    def corners(self, positions: Buffer) -> Array:
        """The low and the high corner of the box around some points, on the host; NaN if there are none."""
        if positions.bits == 64:
            return np.array([each.reduce(positions.values(), initial=np.nan) for each in (np.fmin, np.fmax)])
        self.bounds(positions, None, keys := positions.beside(6))
        return _ordered(keys.values().reshape(2, 3) ^ np.array([[0], [-1]], np.int32)).view(np.float32)

    def _room_to_sort(self, keys: Buffer) -> Buffer:
        return self.pool.take(Type.VECTOR4, keys.count + keys.count // 16 + 1024)


def _ordered(bits: Array) -> Array:
    """From the bits of floats to ints that sort as those do, or back."""
    keys: Array = bits ^ (bits >> 31 & 0x7FFFFFFF)
    return keys
