"""A GPU's second stream, on which the writer's thread fetches one frame while the first stream computes the next."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from vopgen.data import Array
from vopgen.targets.base import Allocation

# Given a kernel's name, its blocks, the threads of each, and its arguments as NumPy scalars.
Call = Callable[[str, int, int, tuple[Any, ...]], None]


class SideStream:
    """The thread that simulates makes a `mark`. One other thread then downloads and launches, inside `after`.

    `load` compiles CUDA text and returns what CuPy's RawModule is.
    """

    def __init__(self, cuda: Any, device: int, load: Callable[[str], Any]) -> None:
        self._cuda, self._device, self._load = cuda, device, load
        self._stream = cuda.Stream(non_blocking=True, priority=-1)  # urgent, or it would queue behind a frame's kernels

    def pinned(self, count: int) -> Array:
        """Bytes that the GPU reaches directly. They are not from CuPy's pool, which would never give them back."""
        cuda = self._cuda
        try:
            memory = cuda.PinnedMemory(count, cuda.runtime.hostAllocPortable)
        except cuda.runtime.CUDARuntimeError:  # a system limits what may be pinned; ordinary memory is only slower
            return np.empty(count, np.uint8)
        return np.frombuffer(cuda.PinnedMemoryPointer(memory, 0), np.uint8, count)

    def has_room(self, count: int) -> bool:
        """Whether these bytes can be taken from the device, with plenty left for the simulation."""
        return bool(count < self._cuda.runtime.memGetInfo()[0] // 4)

    def mark(self) -> object:
        """The moment when everything that was launched so far will be done."""
        return self._cuda.get_current_stream().record(self._cuda.Event(disable_timing=True))

    @contextmanager
    def after(self, mark: object) -> Iterator[None]:
        self._cuda.runtime.setDevice(self._device)  # each thread has its own
        self._stream.wait_event(mark)
        with self._stream:
            try:
                yield
            finally:
                self._stream.synchronize()  # so that the memory may be used again

    def allocate(self, count: int) -> Allocation:
        """Bytes from outside CuPy's pool, whose free memory another stream may still be using."""
        allocation: Allocation = self._cuda.Memory(count)
        return allocation

    def download(self, to: Array, address: int) -> None:
        runtime = self._cuda.runtime
        runtime.memcpyAsync(to.ctypes.data, address, to.nbytes, runtime.memcpyDeviceToHost, self._stream.ptr)
        self._stream.synchronize()

    def kernels(self, source: str) -> Call:
        module, functions = self._load(source), {}

        def call(name: str, blocks: int, threads: int, arguments: tuple[Any, ...]) -> None:
            if name not in functions:
                functions[name] = module.get_function(name)
            functions[name]((blocks,), (threads,), arguments)

        return call
