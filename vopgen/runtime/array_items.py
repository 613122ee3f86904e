"""The table that holds a simulation's array attributes, as `library/array_items.py` lays it out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vopgen.data import Array, Ragged, type_of
from vopgen.errors import Error
from vopgen.library import signals
from vopgen.runtime.strings import Strings
from vopgen.targets import Buffer
from vopgen.targets.pool import Pool
from vopgen.targets.tensors import HOST, Tensors
from vopgen.types import Type

MOST_WORDS = 2**30
_SLACK = 4  # how many times the words in use the table may hold before it is compacted


def runs(starts: Array, lengths: Array, xp: Any = np) -> Array:
    """The numbers of each run, end to end. `xp` is NumPy, or CuPy, whose `repeat` needs counts on the host."""
    ends = xp.cumsum(lengths, dtype=np.int64)
    shifts, along = starts - (ends - lengths), xp.arange(int(ends[-1]) if len(ends) else 0)
    numbers: Array = (np.repeat(shifts, lengths) if xp is np else shifts[xp.searchsorted(ends, along, "right")]) + along
    return numbers


class ArrayItems:
    """Kernels only add to it, so now and then the arrays that are still in use are compacted into a new one."""

    def __init__(self, pool: Pool, strings: Strings) -> None:
        self.buffer = pool.take(Type.INT, 0)
        self._strings = strings
        self._used = self._compacted = 1  # word 0 is the length of the empty array
        self._tensors = HOST  # where it is compacted: on a GPU, once it has been given arrays that were there
        self.buffer.assign(np.zeros(1, np.int32))

    def encode(self, ragged: Ragged, bits: int = 32, tensors: Tensors = HOST) -> Array:
        """Add some arrays, and return their places. Items that are on a GPU need its `tensors`."""
        values, type = ragged.values, type_of(ragged.values)
        tensors = HOST if isinstance(values, np.ndarray) else tensors
        xp, self._tensors = tensors.xp, self._tensors if tensors is HOST else tensors
        offsets = xp.asarray(ragged.offsets)
        is_list = offsets.dtype.kind in "iu" and offsets.ndim == 1 and len(offsets) > 0
        lengths = xp.diff(offsets.astype(np.int64)) if is_list else None
        if lengths is None or (lengths < 0).any() or int(offsets[0]) < 0 or int(offsets[-1]) > len(values):
            raise Error("its offsets must be whole numbers that rise from 0 to the number of its items")
        values = self._strings.encode(values, type) if type.is_interned else values
        values = values[int(offsets[0]) : int(offsets[-1])]
        words = xp.ascontiguousarray(values, type.dtype_in(bits)).reshape(-1).view(np.int32)
        sizes, first = lengths * (type.size * bits // 32) + 1, self._used
        places = first + xp.cumsum(sizes) - sizes
        self._used = self._checked(first + len(words) + len(lengths))
        self._compacted = max(self._compacted, self._used - first)
        if tensors is not HOST:
            self.buffer.address()  # so that it grows there
        self.buffer.resize(max(self.buffer.count, self._used))
        table = tensors.of(self.buffer, writing=True)
        table[places] = lengths
        if len(lengths) and (lengths == lengths[0]).all():
            table[first : self._used].reshape(len(lengths), -1)[:, 1:] = words.reshape(len(lengths), int(sizes[0]) - 1)
        else:
            table[runs(places + 1, sizes - 1, xp)] = words
        found: Array = xp.where(lengths, places, 0).astype(np.int32)
        return found

    def rows(self, column: Buffer, tensors: Tensors) -> Array | None:
        """A copy of a column's numbers with a row for each element, if their arrays are of one length."""
        table, places, xp, type = tensors.of(self.buffer), tensors.of(column), tensors.xp, column.items
        assert type
        if not column.count or (table[places] != (length := int(table[places[0]]))).any():
            return None
        first, size = int(places[0]), length * type.size * column.bits // 32
        if (xp.diff(places) == size + 1).all():
            words = table[first : first + column.count * (size + 1)].reshape(column.count, -1)[:, 1:].copy(order="C")
        else:
            words = table[places[:, None] + xp.arange(1, size + 1, dtype=np.int32)]
        rows: Array = words.reshape(-1).view(type.dtype_in(column.bits)).reshape(column.count, length, *type.shape)
        return rows

    def words(self, places: Array, type: Type, bits: int = 32) -> Array:
        """The items of some arrays, end to end."""
        table = self.buffer.values()
        return table.take(runs(places + 1, table[places] * (type.size * bits // 32)))

    def decode(self, places: Array, type: Type, bits: int) -> Ragged:
        values = self.words(places, type, bits).view(type.dtype_in(bits)).reshape(-1, *type.shape)
        offsets = np.concatenate([[0], np.cumsum(self.buffer.values()[places])]).astype(np.int32)
        return Ragged(offsets, self._strings.decode(values, type) if type.is_interned else values)

    @property
    def is_untidy(self) -> bool:
        """Whether most of the table may be out of use."""
        return self._used >= min(_SLACK * self._compacted + 2**16, (MOST_WORDS + self._compacted) // 2)

    def tidy(self, columns: Sequence[Buffer]) -> None:
        """Keep only the arrays in these columns, which are given the new places. They mean what they meant."""
        tensors, xp = self._tensors, self._tensors.xp
        kept, self._used = [xp.zeros(1, np.int32)], 1
        for type, bits in {(column.items, column.bits) for column in columns if column.items}:
            table = tensors.of(self.buffer)
            alike = [column for column in columns if (column.items, column.bits) == (type, bits)]
            places = xp.unique(xp.concatenate([tensors.of(column) for column in alike]))
            sizes = xp.where(places, table[places] * (type.size * bits // 32) + 1, 0)
            is_one_run = len(places) and (xp.diff(places) == sizes[:-1]).all()
            span = slice(int(places[0]), int(places[-1] + sizes[-1])) if is_one_run else runs(places, sizes, xp)
            kept.append(table[span])
            moved = xp.where(sizes, self._used + xp.cumsum(sizes) - sizes, 0)
            for column in alike:
                tensors.of(column, writing=True)[...] = moved[xp.searchsorted(places, tensors.of(column))]
            self._used += len(kept[-1])
        words, self._compacted = xp.concatenate(kept), self._used
        self.buffer.resize_unset(max(self._used, min(self.buffer.count, 2 * _SLACK * self._used)))
        tensors.of(self.buffer, writing=True)[: self._used] = words

    def prepare(self, words: Array, again: bool) -> None:
        words[signals.ITEMS_USED] = self._used
        self.buffer.address(writing=True)

    def replenish(self, words: Array) -> bool:
        if words[signals.ITEMS_FULL]:
            needed = int(words[signals.ITEMS_USED]) % 2**32  # or less, if the count went round
            self.buffer.resize(min(2 * self._checked(max(needed, self.buffer.count + 1)), MOST_WORDS))
        return bool(words[signals.ITEMS_FULL])

    def accept(self, words: Array) -> None:
        self._used = int(words[signals.ITEMS_USED])

    @staticmethod
    def _checked(words: int) -> int:
        if words > MOST_WORDS:
            raise Error(f"a simulation's array attributes may hold {MOST_WORDS * 4 >> 30} GB, and these need more")
        return words
