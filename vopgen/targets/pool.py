"""Buffers whose memory is used again once nothing holds them. Fresh pages cost more than most kernels do."""

import bisect
import functools
import itertools
import operator
import weakref
from collections.abc import Iterable
from typing import Any

from vopgen.targets.base import DeviceMemory
from vopgen.targets.buffer import GROWTH, MOST_ELEMENTS, SPARE, Buffer, new_version, stride_for, too_many
from vopgen.targets.tape import note
from vopgen.types import Type

_IDLE_BYTES = 2**28  # that may lie unused while more is asked of the system
_BETWEEN_LOOKS = 2**28  # new bytes, after which the machine's free memory is looked at again
_IDLE_FRAMES = 8  # for which a size may go unwanted
_GROWING = range(2**10, 2**23)  # strides of which a larger one may serve, and that are given room to grow
_WORDS = {type: type.size for type in Type}
_serial_of, _free_of, _size_of = map(operator.attrgetter, ("serial", "free", "size"))

Shape = tuple[int, int, int]  # rows, stride and width


@functools.lru_cache(256)
def _near(rows: int, stride: int, width: int) -> tuple[list[Shape], list[Shape]]:
    """The shapes that have grown into this one, and those up to twice as long."""
    strides = [stride_for(int(stride / GROWTH))]
    while (following := stride_for(strides[-1])) <= 2 * stride:
        strides.append(following)
    smaller, larger = (
        [(rows, each, width) for each in strides if side(each, stride)] for side in (operator.lt, operator.gt)
    )
    return smaller, larger


class _Lease(weakref.ref):  # type: ignore[type-arg]
    """Memory, and the buffer that has it."""

    __slots__ = ("serial", "storage")
    serial: int
    storage: tuple[Any, int, Any]  # the host's rows, their address, and the device's allocation


class _FreeList:
    """The memory of one shape that no buffer holds, oldest first."""

    def __init__(self, rows: int, stride: int, width: int) -> None:
        self.rows, self.stride, self.width, self.size = rows, stride, width, 4 * rows * stride * width
        self.free: list[_Lease] = []
        self.give_back = functools.partial(bisect.insort, self.free, key=_serial_of)
        self.is_wanted = True


class PooledBuffer(Buffer):
    pool: "Pool"
    serial: int

    def __init__(self) -> None:
        """The pool fills it in."""

    def _reallocate(self, stride: int, kept: int) -> None:
        pool, before = self.pool, self.stride
        pool.make_room(4 * self.width * _WORDS[self.type] * stride)
        super()._reallocate(stride, kept)
        pool.held += 4 * self.width * _WORDS[self.type] * (stride - before)

    def _note_memory(self) -> None:
        lease = _Lease(self, self.pool.free_list(_WORDS[self.type], self.stride, self.width).give_back)
        lease.serial, lease.storage = self.serial, (self._host, self._address, self._device)
        self.pool.leases[self.serial] = lease


class MovingBuffer(PooledBuffer):
    """That of a simulation which moves between the host and a device, and uses whichever side its pool says."""

    memory = property(operator.attrgetter("pool.memory"))
    _home = property(operator.attrgetter("pool.device"))

    def _reallocate(self, stride: int, kept: int) -> None:
        if not self.memory:
            self._host_side()
        super()._reallocate(stride, kept)


class Pool:
    """One for each simulation. It hands out the oldest memory that fits, so frames that are alike get the same.

    A buffer comes back through a weak reference, whose callback is no Python function: Ctrl-C would be lost in one.
    """

    def __init__(self, memory: DeviceMemory | None, may_move: bool = False) -> None:
        self.memory = self.device = memory  # that kernels use now, and the last that was a device's
        self._kind = MovingBuffer if may_move else PooledBuffer
        self.leases: dict[int, _Lease] = {}  # by serial number
        self.held = 0  # bytes, whether in use or not
        self.takes = 0
        self._lists: dict[Shape, _FreeList] = {}
        self._serials = itertools.count()
        self._unchecked = self._frames = 0

    @property
    def idle(self) -> int:
        lists = self._lists.values()
        return sum(map(operator.mul, map(len, map(_free_of, lists)), map(_size_of, lists)))

    @property
    def live(self) -> int:
        """The bytes of the buffers that something holds."""
        return self.held - self.idle

    def use(self, memory: DeviceMemory | None) -> None:
        self.memory, self.device = memory, memory or self.device

    def close(self) -> None:
        """Give back all the memory that no buffer holds."""
        for each in list(self._lists.values()):
            self._empty(each)

    def free_list(self, rows: int, stride: int, width: int) -> _FreeList:
        if (rows, stride, width) not in self._lists:
            self._lists[rows, stride, width] = _FreeList(rows, stride, width)
        return self._lists[rows, stride, width]

    def take(self, type: Type, count: int, stride: int = 0, width: int = 1) -> PooledBuffer:
        """A buffer that holds anything."""
        if count > MOST_ELEMENTS:
            raise too_many(count)
        shape = _WORDS[type], stride or stride_for(count), width
        source = self._lists.get(shape) or self.free_list(*shape)
        if not source.free:
            source = self._stocked(source, is_exact=bool(stride))
        source.is_wanted = True
        last, buffer = source.free.pop(0), self._kind()
        lease = self.leases[last.serial] = _Lease(buffer, source.give_back)
        buffer.serial = lease.serial = last.serial
        buffer._host, buffer._address, buffer._device = lease.storage = last.storage
        buffer.pool, buffer.type, buffer.count = self, type, count
        buffer.stride, buffer.version = source.stride, new_version()
        if width != 1:
            buffer.width, buffer.bits = width, 32 * width
        if self.memory is not None and self._kind is PooledBuffer:
            buffer.memory = buffer._home = self.memory
        self.takes += 1
        return buffer

    def _stocked(self, wanted: _FreeList, is_exact: bool) -> _FreeList:
        """A list with free memory. If some a little too small lies idle, a count is growing, and is given room."""
        if not is_exact and wanted.stride in _GROWING:
            smaller, larger = _near(wanted.rows, wanted.stride, wanted.width)
            if found := self._first_free(larger):
                return found
            if outgrown := self._first_free(smaller):
                self._drop(outgrown)
                wanted = self.free_list(wanted.rows, stride_for(int(wanted.stride * GROWTH) - SPARE), wanted.width)
        self.make_room(wanted.size)
        lease = _Lease(self)
        lease.serial, lease.storage = next(self._serials), (None, 0, None)
        wanted.free.append(lease)
        self.held += wanted.size
        return wanted

    def _first_free(self, shapes: Iterable[Shape]) -> _FreeList | None:
        return next(filter(_free_of, filter(None, map(self._lists.get, shapes))), None)

    def _drop(self, source: _FreeList) -> None:
        note(None)  # a tape may hold its address, which the system may well give out again
        self.leases.pop(source.free.pop().serial, None)
        self.held -= source.size
        self.takes += 1

    def _empty(self, source: _FreeList) -> None:
        while source.free:
            self._drop(source)

    def reclaim(self, like: Buffer, serial: int) -> PooledBuffer | None:
        """A buffer like another on the very memory that has this serial number, if that is free."""
        lease = self.leases.get(serial)
        for source in self._lists.values():
            if (source.rows, source.width) == (_WORDS[like.type], like.width) and any(
                each is lease for each in source.free
            ):
                source.free.sort(key=lambda each: each is not lease)
                return self.take(like.type, like.count, source.stride, like.width)
        return None

    def make_room(self, size: int) -> None:
        """Refuse what the machine cannot hold, since a system that overcommits would kill the process instead."""
        if self.held + size > _IDLE_BYTES and self.idle + size > _IDLE_BYTES:
            self.close()
        self._unchecked += size
        if self._unchecked >= _BETWEEN_LOOKS and self.memory is None:
            import psutil

            self._unchecked = 0
            if size + _BETWEEN_LOOKS > (available := psutil.virtual_memory().available):
                raise MemoryError(f"it needs another {size / 1e6:,.0f} MB, and the machine has {available / 1e6:,.0f}")

    def trim(self) -> None:
        """After a frame. It lets go of the sizes that nothing has asked for lately."""
        self._frames += 1
        if self._frames % _IDLE_FRAMES or not any(each.is_wanted for each in self._lists.values()):
            return
        for each in list(self._lists.values()):
            if not each.is_wanted:
                self._empty(each)
            each.is_wanted = False
