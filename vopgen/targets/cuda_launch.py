"""Launching a RawKernel with arguments that are already packed.

Calling the RawKernel converts each argument anew, which takes longer than a kernel over 100,000 points does.
"""

import ctypes
import functools
import itertools
import struct
import sys
from collections.abc import Sequence
from typing import Any, Protocol

from vopgen.codegen.signature import CUDA_BLOCK

_FEWEST_THREADS = 4
_CONFIGURATION = struct.Struct("@7I2PI4x")  # the driver's CUlaunchConfig
# Its CUlaunchAttributes: for a kernel that waits for the last one by itself, and one whose blocks must all run at once.
EARLY_START, COOPERATIVE = (ctypes.c_int * 18)(6, 0, 1), (ctypes.c_int * 18)(2, 0, 1)


class Launcher(Protocol):
    def __call__(self, blocks: int, arguments: bytes, threads: int = CUDA_BLOCK) -> None:
        """The arguments lie one after another."""


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


def direct_launcher(cuda: Any, device: int, kernel: Any, sizes: Sequence[int], attribute: Any = None) -> Launcher:
    """`sizes` are the bytes that each argument takes."""
    packed, configuration = ctypes.create_string_buffer(sum(sizes)), ctypes.create_string_buffer(_CONFIGURATION.size)
    pointers = (ctypes.c_void_p * len(sizes))(*itertools.accumulate(sizes[:-1], initial=ctypes.addressof(packed)))
    room, function = memoryview(packed).cast("B"), kernel.kernel
    attributes, count = (ctypes.addressof(attribute), 1) if attribute else (0, 0)
    start = functools.partial(_driver().cuLaunchKernelEx, configuration, ctypes.c_void_p(function.ptr), pointers, None)
    set_device, stream, configure = cuda.runtime.setDevice, cuda.get_current_stream, _CONFIGURATION.pack_into

    def launch(blocks: int, arguments: bytes, threads: int = CUDA_BLOCK, _keeps_loaded: Any = function) -> None:
        room[:] = arguments  # the driver copies them before it returns
        set_device(device)  # a new thread has no context yet
        configure(configuration, 0, blocks, 1, 1, threads, 1, 1, 0, stream(device).ptr, attributes, count)
        if status := start():
            raise cuda.driver.CUDADriverError(status)

    return launch


def thin_block(count: int, schedulers: int) -> int:
    """The threads of a block, so that a few long elements spread over the GPU, and few wait for each other's turns."""
    return min(max(1 << (count // schedulers).bit_length(), _FEWEST_THREADS), CUDA_BLOCK)
