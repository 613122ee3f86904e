"""The data-parallel instructions on CUDA and OpenCL, by templates/support/device_columns.h and device_sort.h."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from vopgen.data import Array
from vopgen.targets.base import DeviceMemory
from vopgen.targets.buffer import Buffer
from vopgen.targets.columns import NO_BOUND, Columns
from vopgen.targets.pool import Pool
from vopgen.types import Type

# Given a kernel's name after "device_", the number of blocks, its addresses (0 for null) and its ints.
Call = Callable[[str, int, Sequence[int], Sequence[int]], None]

_ITEMS, _SURVEY, _AT_ONCE = 8, 3, 4  # as in the templates
_MOST_BLOCKS = 1024  # for a kernel whose threads take any number of elements
_FEW_TILES = 32  # whose tallies each block of a sort sums for itself


class DeviceColumns(Columns):
    moves_in_place = False

    def __init__(self, pool: Pool, memory: DeviceMemory, call: Call, block: int) -> None:
        super().__init__(pool)
        self._memory, self._call, self._block = memory, call, block

    def fill(self, column: Buffer, value: Array) -> None:
        to, shape = [column.address(writing=True)], (0, column.count, column.stride, column.width)
        for words in _in_fours(value):
            self._call("fill", self._blocks(column.count), to, (*shape, *words))

    def join(self, column: Buffer, at: int, end: int, parts: Sequence[Buffer]) -> None:
        to, shape = column.address(writing=True), (column.stride, column.width, column.width * column.type.size)
        for first in range(0, len(parts), _AT_ONCE):
            places, numbers, count = [to], [at, *shape], 0
            for part in (some := parts[first : first + _AT_ONCE]):
                places.append(part.address())
                numbers += (count := min(count + part.count, end - at)), part.stride
            unused = _AT_ONCE - len(some)
            self._call("join", self._blocks(count), places + [0] * unused, numbers + [count, 0] * unused)
            at += count

    def take(self, source: Buffer, indices: Buffer, default: Array, taken: Buffer) -> None:
        places = source.address(), indices.address(), taken.address(writing=True)
        shape = source.count, source.stride, taken.count, taken.stride, taken.width
        for words in _in_fours(default):
            self._call("take", self._blocks(taken.count), places, (*shape, *words))

    def scan(self, counts: Buffer, offsets: Buffer) -> None:
        count, given, to = counts.count, counts.address(), offsets.address(writing=True)
        tiles, sums = max(self._blocks(count, _ITEMS), 1), 0
        if tiles > 1:
            room = self.pool.take(Type.INT, tiles + 1)
            self._call("sum_tiles", tiles, (given, sums := room.address(writing=True)), [count])
            self._call("offsets", 1, [sums], [tiles])
            self._memory.copy(to + 4 * count, sums + 4 * tiles, 1)
        self._call("scan", tiles, (given, sums, to), [count])

    def sort(self, keys: Buffer, order: Buffer, rising: Buffer | None = None) -> None:
        count, digits, tiles = keys.count, self._block, self._blocks(keys.count, _ITEMS)
        survey, room = self.pool.take(Type.INT, _SURVEY), self._room_to_sort(keys)
        tallies = self.pool.take(Type.INT, digits * (tiles + 1))
        places = keys.address(), *(each.address(writing=True) for each in (survey, room, tallies))
        results = order.address(writing=True), rising.address(writing=True) if rising else 0
        survey.fill([NO_BOUND])
        self._call("survey_keys", min(tiles, _MOST_BLOCKS), places[:2], [count])
        for turn in range(-(-32 // (digits.bit_length() - 1))):
            self._call("count_digits", tiles, places, (count, room.stride, turn))
            if tiles > _FEW_TILES:
                self._call("offsets", digits, places[3:], [tiles])
            self._call("move_digits", tiles, places + results, (count, room.stride, turn, tiles > _FEW_TILES))

    def count_kept(self, keep: Buffer) -> tuple[int, Any]:
        blocks, left = self._blocks(keep.count), np.zeros(1, np.int32)
        offsets = self.pool.take(Type.INT, blocks + 1)
        self._call("count_kept", blocks, (keep.address(), offsets.address(writing=True)), [keep.count])
        self._call("offsets", 1, [offsets.address()], [blocks])
        self._memory.download(left, offsets.address() + 4 * blocks)
        return int(left[0]), offsets

    def move_kept(self, keep: Buffer, known: Any, pairs: Sequence[tuple[Buffer, Buffer]]) -> None:
        for first in range(0, len(pairs), _AT_ONCE):
            places, numbers = [keep.address(), known.address()], [keep.count]
            for source, moved in (some := pairs[first : first + _AT_ONCE]):
                places += source.address(), moved.address(writing=True)
                numbers += source.stride, moved.stride, moved.width, moved.width * moved.type.size
            unused = _AT_ONCE - len(some)
            self._call("move_kept", self._blocks(keep.count), places + [0] * 2 * unused, numbers + [0] * 4 * unused)

    def bounds(self, positions: Buffer, chosen: Buffer | None, keys: Buffer) -> None:
        keys.fill([NO_BOUND])
        count, places = (chosen or positions).count, (positions.address(), chosen.address() if chosen else 0)
        blocks = min(self._blocks(count, _ITEMS), _MOST_BLOCKS)
        self._call("bounds", blocks, (*places, keys.address()), (positions.stride, count))

    def interleave(self, voxels: Buffer, resolution: Sequence[int], wraps: bool, interleaved: Buffer) -> None:
        places = voxels.address(), interleaved.address(writing=True)
        self._call("interleave", self._blocks(interleaved.count), places, (voxels.stride, *resolution, wraps))

    def _blocks(self, elements: int, for_each_thread: int = 1) -> int:
        return -(-elements // (self._block * for_each_thread))


def _in_fours(value: Array) -> Iterator[tuple[int, ...]]:
    """The first and the end of each group of words, and four words."""
    words = [*value.tolist(), 0, 0, 0]
    return ((first, len(value), *words[first : first + 4]) for first in range(0, len(value), 4))
