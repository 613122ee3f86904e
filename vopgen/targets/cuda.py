"""The `cuda` target, through CuPy. All work goes to one stream, and the host waits only when it reads."""

import functools
import math
import struct
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from vopgen.codegen.signature import CUDA_BLOCK, TEAM_BLOCK, Signature
from vopgen.codegen.templates import render_once
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.targets.base import Allocation, InterleavedLaunch, Launch, Refused, Target, TeamLaunches
from vopgen.targets.buffer import FEW_WORDS
from vopgen.targets.columns import Columns
from vopgen.targets.cuda_launch import COOPERATIVE, EARLY_START, Launcher, direct_launcher, thin_block
from vopgen.targets.device_columns import DeviceColumns
from vopgen.targets.grids import GridBuilder, grid_stages
from vopgen.targets.pool import Pool
from vopgen.targets.tape import note, tape, taped
from vopgen.targets.tensors import CudaTensors
from vopgen.targets.transfers import SideStream
from vopgen.targets.trees import Stages, TreeBuilder, tree_stages
from vopgen.toolchain import nvrtc

_LONG_WORK = 1500  # instructions an element, from which a small launch is bound by its slowest warp
_MANY = 2**18  # elements, which may not all stay in the cache


def _blocks(threads: int) -> int:
    return -(-threads // CUDA_BLOCK)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except nvrtc.CannotCompile as error:
        raise Refused(*error.problems) from None


class CudaTarget(Target):
    """It is its own `DeviceMemory`."""

    name = "cuda"
    wrapper = "cuda.cu"
    interleaved_wrapper: str | None = "interleaved.cu"
    has_grids = has_slow_threads = has_teams = True
    _goes_backwards = False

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
        self._schedulers = 4 * self._device.attributes["MultiProcessorCount"]
        # Older drivers cannot put such launches in a graph.
        self._starts_early = int(self._device.compute_capability) >= 90 and self._runtime.driverGetVersion() >= 12030
        self.memory, self.tensors = self, CudaTensors(cupy, self._device.id, self)
        self.mark = self._mark
        self._require_compiler()

    def _mark(self) -> Callable[[], None]:
        (event := self._cupy.cuda.Event(disable_timing=True)).record()
        wait: Callable[[], None] = event.synchronize
        return wait

    def _require_compiler(self) -> None:
        with _refusing():
            nvrtc.require(self.architecture)

    @property
    def description(self) -> str:
        return f"{self._runtime.getDeviceProperties(self._device.id)['name'].decode()}, {self.architecture}"

    def compile(self, source: str) -> Path:
        with _refusing():
            return nvrtc.cubin(source, self.architecture)

    def load(self, binary: Path, signature: Signature) -> Launch:
        self.synchronize()  # here, where Ctrl-C is heard, since the driver may wait for the kernels too
        module, sizes = self._cupy.RawModule(path=str(binary)), [signature.argument_bytes]
        run = self._launcher(module.get_function(f"{signature.name}_run"), sizes, is_map=signature.is_map)
        is_long = signature.is_map and (signature.searches or signature.work >= _LONG_WORK)
        thin_below, turns_from = self._schedulers * CUDA_BLOCK * is_long, _MANY if signature.is_map else math.inf
        prepare = self._launcher(module.get_function(f"{signature.name}_prepare"), sizes) if signature.hoisted else None

        def launch(arguments: bytes, count: int, times: int, prepares: bool) -> None:
            if tape.get() is not None:  # which is quicker than a call
                note(launch, arguments, count, times, prepares)
            if prepares and prepare:
                prepare(_blocks(times), arguments)
            if count >= turns_from:  # it starts where the last one ended, since that is what the cache holds
                self._goes_backwards = not self._goes_backwards
                arguments = arguments[4:8] + arguments[:4] + arguments[8:] if self._goes_backwards else arguments
            if count:
                threads = thin_block(count, self._schedulers) if count < thin_below else CUDA_BLOCK
                run(-(-count // threads), arguments, threads)

        return launch

    def load_interleaved(self, binary: Path, signature: Signature) -> InterleavedLaunch:
        addresses = 2 * len(signature.loads) + len(signature.stores) + 2 * len(signature.tables)
        function = self._cupy.RawModule(path=str(binary)).get_function(f"{signature.name}_interleaved")
        launch = self._launcher(function, [8] * (1 + addresses + -(-signature.uniform_words // 2)))
        padding = bytes(signature.uniform_words % 2 * 4)
        return lambda count, rest: launch(_blocks(count), count.to_bytes(8, "little") + rest + padding)

    def _launcher(self, kernel: Any, sizes: Sequence[int], *, is_map: bool = False) -> Launcher:
        attribute = EARLY_START if is_map and self._starts_early else None
        return direct_launcher(self._cupy.cuda, self._device.id, kernel, sizes, attribute)

    def load_team(self, binary: Path, words: int, words_to_copy_out: int) -> TeamLaunches:
        module = self._cupy.RawModule(path=str(binary))
        copy_out = self._launcher(module.get_function("team_copy_out"), [8] * max(words_to_copy_out, 1))
        return self._team_launcher(module.get_function("team_run"), [8] * words), copy_out

    def _team_launcher(self, kernel: Any, sizes: Sequence[int]) -> Callable[[bytes], None]:
        if not (facts := self._device.attributes)["CooperativeLaunch"]:
            raise Refused("its blocks cannot wait for each other")
        launch = direct_launcher(self._cupy.cuda, self._device.id, kernel, sizes, COOPERATIVE)
        return functools.partial(launch, facts["MultiProcessorCount"], threads=TEAM_BLOCK)

    def warm_up(self) -> None:
        self.compile(support_source())

    def columns(self, pool: Pool) -> DeviceColumns:
        return DeviceColumns(pool, self, self._call, CUDA_BLOCK)

    def tree_builder(self, columns: Columns) -> TreeBuilder:
        return TreeBuilder(self._tree_stages, columns, fan=8)

    @functools.cached_property
    def _tree_stages(self) -> Stages:
        return tree_stages(self)

    def grid_builder(self, columns: Columns) -> GridBuilder:
        return GridBuilder(self._grid_stages, columns)

    @functools.cached_property
    def _grid_stages(self) -> Stages:
        return grid_stages(self)

    def chain(self, launches: Callable[[], None]) -> Callable[[], None]:
        """A CUDA graph, which takes the host as long to launch as one kernel does."""
        with self._cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture(self._runtime.streamCaptureModeRelaxed)  # as the writer's thread is at work too
            try:
                launches()
            finally:
                graph = stream.end_capture()
        set_device, device, launch = self._runtime.setDevice, self._device.id, graph.launch

        def launch_all() -> None:
            set_device(device)
            launch()

        return launch_all

    def flag_setter(self, address: int) -> Callable[[], None]:
        stream, runtime = self._side_stream, self._runtime
        self._pinned(
            threading.get_ident()
        )  # now, since allocating that may wait for a kernel with the driver's lock held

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
        if not (stream := self._cupy.cuda.get_current_stream()).done:
            with self.waiting():
                stream.synchronize()

    def allocate(self, words: int) -> Allocation:
        note(None)
        allocation: Allocation = self._cupy.cuda.alloc(4 * words)
        return allocation

    def upload(self, address: int, row: Array) -> None:
        note(None)
        # From ordinary memory, the call returns once the driver holds its own copy.
        runtime = self._runtime
        with self.waiting():
            runtime.memcpyAsync(address, row.ctypes.data, row.nbytes, runtime.memcpyHostToDevice, self._stream)

    def download(self, row: Array, address: int) -> None:
        """A copy to ordinary memory waits with the driver's lock held, and `flag_setter` needs that."""
        note(None, address)
        runtime, stream = self._runtime, self._cupy.cuda.get_current_stream()
        with self.waiting():
            if row.size <= FEW_WORDS:
                words, place = self._pinned(threading.get_ident())
                runtime.memcpyAsync(place, address, row.nbytes, runtime.memcpyDeviceToHost, stream.ptr)
                stream.synchronize()
                row[:] = words[: row.size]
                return
            stream.synchronize()
            runtime.memcpyAsync(row.ctypes.data, address, row.nbytes, runtime.memcpyDeviceToHost, stream.ptr)
            stream.synchronize()

    @functools.cached_property
    def _pinned(self) -> Callable[[int], tuple[Array, int]]:
        """A few words for each thread, which the GPU reaches directly, and their address."""
        allocate = self._cupy.cuda.alloc_pinned_memory

        @functools.cache
        def words(thread: int) -> tuple[Array, int]:
            return np.frombuffer(memory := allocate(4 * FEW_WORDS), np.int32), memory.ptr

        return words

    def copy(self, to: int, source: int, words: int) -> None:
        note(self.copy, to, source, words)
        self._runtime.memcpyAsync(to, source, 4 * words, self._runtime.memcpyDeviceToDevice, self._stream)

    def fill(self, address: int, words: int, word: int) -> None:
        self._call("fill", _blocks(words), [address], (0, words, 0, 1, 0, 1, word, 0, 0, 0))

    @property
    def _stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream().ptr)

    @functools.cached_property
    def _support(self) -> Callable[[str, int], tuple[Launcher, Callable[..., bytes]]]:
        module = self._module_of(support_source())

        @functools.cache
        def kernel(name: str, count: int) -> tuple[Launcher, Callable[..., bytes]]:
            launch = self._launcher(module.get_function(f"device_{name}"), [8] * count)
            return taped(launch), struct.Struct(f"<{count}q").pack

        return kernel

    def _call(self, name: str, blocks: int, addresses: Sequence[int], numbers: Sequence[int]) -> None:
        """Launch a support kernel. Each argument takes eight bytes, of which an int is the first four."""
        if blocks:
            launch, pack = self._support(name, len(addresses) + len(numbers))
            launch(blocks, pack(*addresses, *numbers))


def support_source() -> str:
    return render_once("support/device.cu", block=CUDA_BLOCK)
