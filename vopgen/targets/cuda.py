"""The `cuda` target, through CuPy. All work goes to one stream, and the host waits only when it reads."""

import functools
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vopgen.codegen.signature import CUDA_BLOCK, Signature
from vopgen.codegen.templates import render_once
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.targets.base import Allocation, Launch, Target
from vopgen.targets.buffer import Buffer
from vopgen.targets.transfers import SideStream
from vopgen.toolchain import nvrtc

_NO_BOUND = 2**31 - 1
_BOUNDS_BLOCKS = 1024


def _blocks(threads: int) -> int:
    return -(-threads // CUDA_BLOCK)


class CudaTarget(Target):
    """It is its own `DeviceMemory`."""

    name = "cuda"
    wrapper = "cuda.cu"

    def __init__(self) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                import cupy
        except ImportError:
            raise Error(f"CUDA needs CuPy; {nvrtc.INSTALL}") from None
        try:
            self._device = cupy.cuda.Device()
            self.architecture = f"sm_{self._device.compute_capability}"
        except RuntimeError as error:
            raise Error(f"CUDA finds no GPU that it can use ({str(error).partition(':')[0]})") from None
        if nvrtc.version() is None:
            raise Error(f"CUDA needs NVRTC; {nvrtc.INSTALL}")
        self._cupy, self._runtime = cupy, cupy.cuda.runtime
        self.memory = self

    @property
    def description(self) -> str:
        return f"{self._runtime.getDeviceProperties(self._device.id)['name'].decode()}, {self.architecture}"

    def compile(self, source: str) -> Path:
        return nvrtc.cubin(source, self.architecture)

    def load(self, binary: Path, signature: Signature) -> Launch:
        module = self._cupy.RawModule(path=str(binary))
        run = module.get_function(f"{signature.name}_run")
        prepare = module.get_function(f"{signature.name}_prepare") if signature.hoisted else None
        by_value = (np.zeros(1, [("bytes", np.uint8, signature.argument_bytes)]),)
        place, block = by_value[0].view(np.uint8).data, (CUDA_BLOCK,)

        def launch(arguments: bytes, count: int, times: int, prepares: bool) -> None:
            place[:] = arguments  # a launch copies them before it returns
            if prepare and prepares:
                prepare((_blocks(times),), block, by_value)
            run((_blocks(count),), block, by_value)

        return launch

    def compact(self, keep: Buffer, buffers: Sequence[Buffer]) -> int:
        blocks, flags, count = _blocks(keep.count), np.uint64(keep.address()), keep.count
        offsets, left = self.allocate(blocks + 1), np.zeros(1, np.int32)
        self._call("count_kept", blocks, flags, count, np.uint64(offsets.ptr))
        self._call("offsets", 1, np.uint64(offsets.ptr), blocks)
        self.download(left, offsets.ptr + 4 * blocks)
        for buffer in buffers if left[0] < count else ():
            moved = self.allocate(buffer.type.size * buffer.stride)
            places = map(np.uint64, (offsets.ptr, buffer.address(), moved.ptr))
            self._call("move_kept", blocks, flags, count, *places, buffer.stride, buffer.type.size)
            buffer.replace_device_side(moved)
        return int(left[0])

    def bounds(self, positions: Buffer, chosen: Buffer | None, keys: Buffer) -> None:
        keys.fill([_NO_BOUND])
        count, numbers = (chosen or positions).count, np.uint64(chosen.address() if chosen else 0)
        arguments = (np.uint64(positions.address()), positions.stride, numbers, count, np.uint64(keys.address()))
        self._call("bounds", min(_blocks(count), _BOUNDS_BLOCKS), *arguments)

    def pack(self, voxels: Buffer, resolution: Sequence[int], wraps: bool, packed: Buffer) -> None:
        source, to = np.uint64(voxels.address()), np.uint64(packed.address(writing=True))
        self._call("pack", _blocks(packed.count), source, voxels.stride, *resolution, int(wraps), to)

    def flag_setter(self, address: int) -> Callable[[], None]:
        stream, runtime = self._side_stream, self._runtime

        def set_flag() -> None:
            one = np.ones(1, np.int32)
            runtime.setDevice(self._device.id)
            runtime.memcpyAsync(address, one.ctypes.data, one.nbytes, runtime.memcpyHostToDevice, stream.ptr)
            stream.synchronize()

        return set_flag

    @functools.cached_property
    def _side_stream(self) -> Any:
        """One that does not wait for the kernels."""
        return self._cupy.cuda.Stream(non_blocking=True)

    def side_stream(self) -> SideStream | None:
        return SideStream(self._cupy.cuda, self._device.id, self._module_of)

    def _module_of(self, source: str) -> Any:
        return self._cupy.RawModule(path=str(self.compile(source)))

    def synchronize(self) -> None:
        with self.waiting():
            self._cupy.cuda.get_current_stream().synchronize()

    def allocate(self, words: int) -> Allocation:
        allocation: Allocation = self._cupy.cuda.alloc(4 * words)
        return allocation

    def upload(self, address: int, row: Array) -> None:
        # From ordinary memory, the call returns once the driver holds its own copy.
        runtime = self._runtime
        with self.waiting():
            runtime.memcpyAsync(address, row.ctypes.data, row.nbytes, runtime.memcpyHostToDevice, self._stream)

    def download(self, row: Array, address: int) -> None:
        runtime = self._runtime
        with self.waiting():
            self.synchronize()  # a copy that waits holds the driver's lock, which `flag_setter` needs
            runtime.memcpyAsync(row.ctypes.data, address, row.nbytes, runtime.memcpyDeviceToHost, self._stream)
            self.synchronize()

    def copy(self, to: int, source: int, words: int) -> None:
        self._runtime.memcpyAsync(to, source, 4 * words, self._runtime.memcpyDeviceToDevice, self._stream)

    def fill(self, address: int, words: int, word: int) -> None:
        self._call("fill", _blocks(words), np.uint64(address), words, word)

    @property
    def _stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream().ptr)

    @functools.cached_property
    def _support(self) -> Any:
        module = self._module_of(support_source())
        return functools.cache(lambda name: module.get_function(f"vopgen_{name}"))

    def _call(self, name: str, blocks: int, *arguments: int | np.uint64) -> None:
        """Launch a support kernel. Addresses are given as uint64, and plain numbers pass as 32-bit ints."""
        if blocks:
            words = tuple(np.int32(each) if isinstance(each, int) else each for each in arguments)
            self._support(name)((blocks,), (CUDA_BLOCK,), words)


def support_source() -> str:
    return render_once("support/device.cu", block=CUDA_BLOCK)
