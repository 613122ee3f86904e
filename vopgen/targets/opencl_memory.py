"""OpenCL's buffers behind `DeviceMemory`. They have no addresses, so one is made up: a number, and an offset."""

import functools
import itertools
import mmap
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vopgen.data import Array
from vopgen.targets.base import Target
from vopgen.targets.opencl_devices import GROUP, Device, opencl, shares_memory
from vopgen.targets.tape import note

_OFFSET_BITS = 38
_SMALL_UPLOAD = 2**14  # words, which are copied so that the host need not wait


class OpenClAllocation:
    def __init__(self, buffer: Any, words: int, number: int) -> None:
        self.buffer, self.words, self.ptr = buffer, words, number << _OFFSET_BITS


class OpenClMemory:
    """One queue, whose work happens in order."""

    def __init__(self, device: Device, target: Target) -> None:
        from pyopencl import tools

        self._cl, self._device, self._target = opencl(), device, weakref.proxy(target)
        self.queue = self._cl.CommandQueue(device.context)
        self._pool = tools.MemoryPool(tools.ImmediateAllocator(self.queue), leading_bits_in_bin_id=4)
        self._blocks: weakref.WeakValueDictionary[int, OpenClAllocation] = weakref.WeakValueDictionary()
        self._numbers = (number % 2 ** (64 - _OFFSET_BITS) for number in itertools.count())
        self._uploads: deque[Any] = deque(maxlen=256)  # each holds its words, and waits when it is let go
        self._support: dict[str, Any] = {}
        weakref.finalize(self, self.queue.finish)  # a driver may crash if the process ends while it works

    def block(self, address: int) -> OpenClAllocation:
        """The nearest, since a rank's columns are addressed from before their start."""
        return self._blocks[(address + 2 ** (_OFFSET_BITS - 1)) >> _OFFSET_BITS]

    def place(self, address: int) -> tuple[OpenClAllocation, int]:
        """With the offset in words."""
        block = self.block(address)
        return block, (address - block.ptr) // 4

    def allocate(self, words: int) -> OpenClAllocation:
        note(None)
        try:
            buffer = self._pool.allocate(4 * words)
        except self._cl.Error:
            most = self._device.handle.max_mem_alloc_size
            raise MemoryError(
                f"{self._device.name} cannot allocate {4 * words / 1e6:,.0f} MB; it allows {most / 1e6:,.0f} MB at once"
            ) from None
        number = next(number for number in self._numbers if number and number not in self._blocks)
        block = self._blocks[number] = OpenClAllocation(buffer, words, number)
        return block

    def upload(self, address: int, row: Array) -> None:
        note(None)
        if not row.size:
            return
        (buffer, offset), waits = self._in_bytes(address), row.size > _SMALL_UPLOAD
        with self._target.waiting():
            sent = self._cl.enqueue_copy(
                self.queue, buffer, row if waits else row.copy(), dst_offset=offset, is_blocking=waits
            )
            self._uploads.extend([] if waits else [sent])

    def download(self, row: Array, address: int) -> None:
        note(None)
        buffer, offset = self._in_bytes(address)
        with self._target.waiting():
            self._cl.enqueue_copy(self.queue, row, buffer, src_offset=offset)

    def copy(self, to: int, source: int, words: int) -> None:
        note(self.copy, to, source, words)
        (into, at), (out_of, start) = self._in_bytes(to), self._in_bytes(source)
        self._cl.enqueue_copy(self.queue, into, out_of, byte_count=4 * words, src_offset=start, dst_offset=at)

    def fill(self, address: int, words: int, word: int) -> None:
        block, offset = self.place(address)
        row, begin = divmod(offset, 2**20)  # so that each fits an int
        self.call(
            "fill", -(-words // GROUP), [block.ptr], (begin, begin + words, 2**20, 1, row, row + 1, word, 0, 0, 0)
        )

    def call(self, name: str, groups: int, addresses: Sequence[int], numbers: Sequence[int]) -> None:
        """Launch a kernel of templates/opencl/support.cl. Each address is the start of a buffer, or 0."""
        note(self.call, name, groups, addresses, numbers)
        if name not in self._support:
            self._support[name] = self.launcher(self._device.support, f"device_{name}", GROUP)
        self._support[name](groups * GROUP, *(self.block(each) if each else None for each in addresses), *numbers)

    def launcher(self, program: Any, name: str, group: int = 0) -> Callable[..., None]:
        """What launches a kernel, given a number of work items and its arguments. Plain numbers pass as 32-bit ints."""
        cl, queue = self._cl, self.queue
        kernel = cl.Kernel(program, name)
        most = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, self._device.handle)
        group = group or min(GROUP, most)

        def launch(items: int, *arguments: OpenClAllocation | int | None) -> None:
            for at, each in enumerate(arguments):
                given = (
                    each.buffer
                    if isinstance(each, OpenClAllocation)
                    else np.int32(each)
                    if isinstance(each, int)
                    else each
                )
                kernel.set_arg(at, given)
            if items > 0:
                cl.enqueue_nd_range_kernel(queue, kernel, (-(-items // group) * group,), (group,))

        return launch

    def flag_setter(self, address: int) -> Callable[[], None]:
        """OpenCL does not promise that a running kernel sees either of these writes."""
        cl, context, block, offset = self._cl, self._device.context, self.block(address), self._in_bytes(address)[1]
        if not shares_memory(self._device.handle):
            side, one = cl.CommandQueue(context), np.ones(1, np.int32)
            return functools.partial(cl.enqueue_copy, side, block.buffer, one, dst_offset=offset)
        words = np.frombuffer(mmap.mmap(-1, 4 * block.words), np.int32)  # on a page of its own, so it is not copied
        self.download(words, block.ptr)
        block.buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=words)
        weakref.finalize(block, lambda queue, _: queue.finish(), self.queue, words)  # kernels may still read them
        return lambda: words.put(offset // 4, 1)

    def _in_bytes(self, address: int) -> tuple[Any, int]:
        block, offset = self.place(address)
        return block.buffer, 4 * offset
