"""The CGBuffer: one attribute's values, on the host, on a device, or on both."""

import ctypes
import functools
import itertools
import mmap
import operator
import struct
import sys
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from vopgen.data import Array
from vopgen.errors import Error
from vopgen.targets.base import Allocation, DeviceMemory
from vopgen.targets.tape import note
from vopgen.types import Type

MOST_ELEMENTS = 2_000_000_000
SPARE = 64  # elements past the end, which the last lanes of a CPU kernel run over
GROWTH = 1.5
Derived = TypeVar("Derived")
_FEW = 4096  # elements, which are not worth taking to a device
FEW_WORDS = 512  # which take no longer to fetch from a device than one does
_LARGE_PAGE = 2**19  # words

new_version = itertools.count(1).__next__
count_of = operator.attrgetter("count")
_pack_table = struct.Struct("=Qii").pack


def too_many(count: int) -> Error:
    return Error(f"{count:,} elements are more than a geometry's limit of {MOST_ELEMENTS:,}")


@functools.lru_cache(256)
def stride_for(elements: int) -> int:
    """Rows start on 128 bytes. Long ones are staggered, so that an element's components use different cache sets."""
    words = elements + SPARE
    if words < 1024:
        return -(-words // 32) * 32 if words <= 256 else 544 if words <= 544 else 1056
    step = max(1024, 1 << words.bit_length() - (4 if words < 2**24 else 7))  # few sizes, so that memory can be reused
    return -(-words // step) * step + 288


class Buffer:
    """A row of cells for each component, in one allocation on each side that has been asked for.

    At least one side is current, and the other is copied only when it is read. `version` changes with the values.
    """

    width = 1  # 32-bit words in a cell, which are 2 for a number of 64 bits
    bits = 32  # of each number, whether in a cell or among the items of an array
    is_interleaved = False  # whether it is laid out as templates/support/interleaving.h describes, and not in rows
    items: Type | None = None  # if it holds arrays, the type of their items
    derived: dict[Any, Any] | None = None  # what has been worked out from it, and from which versions
    memory: DeviceMemory | None = None  # that kernels use now
    _home: DeviceMemory | None = None  # that holds its device side
    _host: Array | None = None
    _device: Allocation | None = None
    _address = 0  # of the host side
    _host_is_current = _device_is_current = False  # neither, until there are values
    _host_table: bytes | None = None  # each is kept while its side stays current, and in its place
    _device_table: bytes | None = None

    def __init__(self, type: Type, memory: DeviceMemory | None, count: int = 0) -> None:
        self.type = type
        self.memory = self._home = memory
        self.count = 0
        self.stride = stride_for(min(count, MOST_ELEMENTS))
        self.version = new_version()
        self.resize(count)

    @classmethod
    def of(cls, values: Array, type: Type, memory: DeviceMemory | None) -> "Buffer":
        buffer = cls(type, memory, len(values))
        buffer.assign(values)
        return buffer

    def beside(self, count: int) -> "Buffer":
        """Room for some ints in the same memory."""
        return Buffer(Type.INT, self.memory, count)

    @property
    def dtype(self) -> str:
        return self.type.dtype_in(32 * self.width)

    @property
    def bytes_in_use(self) -> int:
        return 4 * self.width * self.type.size * self.count

    @property
    def capacity(self) -> int:
        return self.stride - SPARE

    @property
    def is_on_host(self) -> bool:
        """Whether `values` needs nothing from a device."""
        return self._host_is_current or not self._device_is_current

    def values(self) -> Array:
        """A view with a row an element, good until the buffer next changes."""
        words = self.readable_rows().view(self.dtype)
        if self.type.size == 1:
            return words[0, : self.count]
        return words[:, : self.count].T.reshape(self.count, *self.type.shape)

    def element(self, at: int) -> list[Any]:
        """The components of one element. If they lie close together on a device, one copy fetches them all."""
        if self.is_on_host or not self.memory:
            words = self.readable_rows()[:, at]
        elif (span := (self.type.size - 1) * self.stride + 1) * self.width <= FEW_WORDS:
            words = np.zeros(span, f"i{4 * self.width}")
            self.memory.download(words.view(np.int32), self.address() + words.itemsize * at)
            words = words[:: self.stride].copy()
        else:
            words = np.zeros(self.type.size, f"i{4 * self.width}")
            for row in range(len(words)):
                place = self.address() + words.itemsize * (row * self.stride + at)
                self.memory.download(words[row : row + 1].view(np.int32), place)
        parts: list[Any] = (words if self.type is Type.INT else words.view(self.dtype)).tolist()
        return parts

    def rows(self) -> Array:
        """The cells of each component on the host, as ints, with the spare ones, for the caller to change."""
        rows = self._host_side()
        self._changed()
        return rows

    def readable_rows(self) -> Array:
        """As `rows`, only to be read. What the host makes of them may differ next time, so no tape can repeat it."""
        note(None)
        return self._host_side()

    def peek(self, words: Array) -> None:
        """Copy its first words, from where kernels use them. A tape learns that only this buffer was read."""
        if self.memory:
            self.memory.download(words, self.address())
        else:
            note(None, self.address())
            words[:] = self._host_side()[0, : len(words)]

    def kept(self, what: Hashable, versions: Hashable, make: Callable[[], Derived]) -> Derived:
        """Something that is worked out from this buffer, and again only when it or `versions` have changed."""
        if self.derived is None:
            self.derived = {}
        if self.derived.get(what, (None,))[0] != (self.version, versions):
            self.derived.pop(what, None)  # before its successor is made
            self.derived[what] = (self.version, versions), make()
        made: Derived = self.derived[what][1]
        return made

    def assign(self, values: Array) -> None:
        """Replace all the values, and their count."""
        self._host_is_current = self._device_is_current = False
        self._host_table = self._device_table = None
        self.resize(len(values))
        rows = self._host_side()[:, : self.count].view(self.dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            rows[...] = values.reshape(self.count, self.type.size).T
        for row in rows if self.type.is_floating else ():
            np.copyto(row, np.float32("nan"), where=np.isnan(row))  # the one NaN that kernels store
        self._changed()

    def address(self, *, writing: bool = False) -> int:
        """Where kernels find the values. Say so if they will change them."""
        if (memory := self.memory) is None:
            if not self._host_is_current:
                self._host_side()
            if writing:
                self._changed()
            return self._address
        if not self._device_is_current:
            self._make_device_current(memory)
        if writing:
            self._host_is_current, self._host_table, self.version = False, None, new_version()
        return self._device.ptr  # type: ignore[union-attr]

    def table(self, writing: bool) -> bytes:
        """As `address`, packed as a kernel's `Table`."""
        if self.memory is None:
            if self._host_table is None:
                address = self._address if self._address and not self._device_is_current else self.address()
                self._host_is_current, self._host_table = True, _pack_table(address, self.count, self.stride)
            if writing:
                self.version = new_version()
                if self._device_is_current:
                    self._device_is_current, self._device_table = False, None
            return self._host_table
        if self._device_table is None:
            self._device_table = _pack_table(self.address(writing=writing), self.count, self.stride)
        elif writing:
            self._host_is_current, self._host_table, self.version = False, None, new_version()
        return self._device_table

    def assign_packed(self, words: bytes) -> None:
        """A quicker `assign` for a few words of one component."""
        if len(words) != 4 * self.count:
            self.assign(np.frombuffer(words, np.int32))
        elif self.memory:
            self.memory.upload(self.address(writing=True), np.frombuffer(words, np.int32))
        else:
            note(None)
            self.table(True)
            ctypes.memmove(self._address, words, len(words))

    def fill(self, parts: Sequence[float], begin: int = 0) -> None:
        """Set the elements from `begin` on to one value."""
        words, address = np.array(parts, self.dtype).view(f"i{4 * self.width}"), self.address(writing=True)
        if self.memory and self.width == 2:  # which a device cannot repeat
            self.rows()[: len(words), begin : self.count] = words[:, None]
            return
        if not self.memory:
            self._host_side()[: len(words), begin : self.count] = words[:, None]
            return
        for row, word in enumerate(words.tolist()):
            self.memory.fill(address + 4 * (row * self.stride + begin), self.count - begin, word)

    def put(self, at: int, other: "Buffer", begin: int, count: int) -> None:
        """Set the elements from `at` on to some of another buffer's."""
        if not self.memory or (self.is_on_host and other.is_on_host and self.count < _FEW):
            self.rows()[:, at : at + count] = other._host_side()[:, begin : begin + count]
        elif count:
            to, source = self.address(writing=True) + 4 * self.width * at, other.address() + 4 * self.width * begin
            self._copy_rows(self.memory, to, self.stride, source, other.stride, count)

    def resize(self, count: int) -> None:
        """Keep the first `count` elements. New ones hold anything, until they are filled or stored to."""
        if count > MOST_ELEMENTS:
            raise too_many(count)
        if count > (capacity := self.stride - SPARE):
            self._reallocate(stride_for(min(max(count, int(capacity * GROWTH)), MOST_ELEMENTS)), self.count)
        elif count < capacity // 4 > 16_384 and count < self.count:
            self._reallocate(stride_for(int(count * GROWTH)), count)
        if count != self.count:
            self.count, self.version = count, new_version()
            self._host_table = self._device_table = None

    def resize_unset(self, count: int) -> None:
        """As `resize`, but all the elements hold anything, so that growing copies none."""
        if count > self.capacity:
            self.resize(0)
        self.resize(count)

    def _changed(self) -> None:
        """On the host, by Python."""
        self._host_is_current, self._device_is_current, self._device_table = True, False, None
        self.version = new_version()
        note(None)

    def _note_memory(self) -> None:
        """Called when a side has been allocated or let go."""

    def _reallocate(self, stride: int, kept: int) -> None:
        """Move the current side, preferring the device's, and let the other go."""
        note(None)
        host, device, self._address = None, None, 0
        if self.memory and self._device and self._device_is_current:
            device = self.memory.allocate(self.width * self.type.size * stride)
            self._copy_rows(self.memory, device.ptr, stride, self._device.ptr, self.stride, kept)
        elif self._host is not None and self._host_is_current:
            host = _aligned(self.type.size, stride, self.width)
            host[:, :kept] = self._host[:, :kept]
            self._address = host.ctypes.data
        self._host, self._device, self.stride = host, device, stride
        self._host_is_current, self._device_is_current = host is not None, device is not None
        self._host_table = self._device_table = None
        self._note_memory()

    def _copy_rows(self, memory: DeviceMemory, to: int, to_stride: int, source: int, stride: int, count: int) -> None:
        for row in range(0, self.width * self.type.size if count else 0, self.width):
            memory.copy(to + 4 * row * to_stride, source + 4 * row * stride, self.width * count)

    def _in_use(self, host: Array) -> Array:
        """The words of each row."""
        if self.width == 2:
            return host.view(np.int32)[:, : 2 * self.count]
        return host.reshape(1, -1)[:, : 4 * self.count] if self.is_interleaved else host[:, : self.count]

    def _host_side(self) -> Array:
        if self._host is None:
            host = _aligned(self.type.size, self.stride, self.width)
            self._host, self._address = host, host.ctypes.data
            self._note_memory()
        if self._home and self._device and self._device_is_current and not self._host_is_current and self.count:
            for row, words in enumerate(self._in_use(self._host)):
                self._home.download(words, self._device.ptr + 4 * self.width * row * self.stride)
        self._host_is_current = True
        return self._host

    def _make_device_current(self, memory: DeviceMemory) -> None:
        if self._device is None:
            self._device = memory.allocate(self.width * self.type.size * self.stride)
            self._note_memory()
        if self._host_is_current and self._host is not None and self.count:
            for row, words in enumerate(self._in_use(self._host)):
                memory.upload(self._device.ptr + 4 * self.width * row * self.stride, words)
        self._device_is_current = True


_host_table, _device_table = operator.attrgetter("_host_table"), operator.attrgetter("_device_table")


def tables(buffers: Sequence[Buffer], memory: DeviceMemory | None) -> bytes:
    """The `table` of each, to be read by a kernel that uses `memory`."""
    known = [*map(_host_table if memory is None else _device_table, buffers)]
    if None in known:
        known = [table or buffer.table(False) for table, buffer in zip(known, buffers, strict=True)]
    return b"".join(known)


def _aligned(rows: int, stride: int, width: int) -> Array:
    """Zeros that start on a cache line. On Linux many are mapped, since malloc would keep what a buffer outgrows."""
    size, boundary = rows * stride * width, 16
    if sys.platform == "linux" and size >= 2**16:
        boundary = _LARGE_PAGE if size >= 2 * _LARGE_PAGE else boundary
        try:
            mapped = mmap.mmap(-1, 4 * (size + boundary), mmap.MAP_PRIVATE)
        except OSError:
            raise MemoryError(f"cannot allocate {4 * size / 1e6:,.0f} MB") from None
        with suppress(OSError):  # the system may have no large pages
            mapped.madvise(mmap.MADV_HUGEPAGE if boundary == _LARGE_PAGE else mmap.MADV_NORMAL)
        words = np.frombuffer(mapped, np.int32)
    else:
        words = np.zeros(size + boundary, np.int32)
    start = -words.ctypes.data // 4 % boundary
    return words[start : start + size].view(np.int32 if width == 1 else np.int64).reshape(rows, stride)
