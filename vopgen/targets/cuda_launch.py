"""Launching a RawKernel with arguments that are already packed.

Calling the RawKernel converts each argument anew, which takes longer than a kernel over 100,000 points does.
"""

import ctypes
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from vopgen.codegen.signature import CUDA_BLOCK

# Given the number of blocks, and the arguments one after another.
Launcher = Callable[[int, bytes], None]


class DirectLauncher:
    """`sizes` are the bytes that each argument takes."""

    def __init__(self, cuda: Any, device: int, kernel: Any, sizes: Sequence[int]) -> None:
        self._function = kernel.kernel  # which keeps its module loaded
        self._arguments = memoryview(packed := ctypes.create_string_buffer(sum(sizes))).cast("B")
        starts = itertools.accumulate(sizes[:-1], initial=ctypes.addressof(packed))
        self._pointers = (ctypes.c_void_p * len(sizes))(*starts)
        self._addresses = self._function.ptr, ctypes.addressof(self._pointers)
        self._device, self._set_device = device, cuda.runtime.setDevice
        self._launch, self._stream = cuda.driver.launchKernel, cuda.get_current_stream

    def __call__(self, blocks: int, arguments: bytes) -> None:
        self._arguments[:] = arguments  # the driver copies them before it returns
        self._set_device(self._device)  # a new thread has no context yet
        function, pointers = self._addresses
        self._launch(function, blocks, 1, 1, CUDA_BLOCK, 1, 1, 0, self._stream(self._device).ptr, pointers, 0)
