"""The `emulate` target: the `cuda` target's own text and launches, run on the host with every access checked.

templates/support/emulate.cpp is the other half. It shows faults of indexing, bounds and copying, but not races, and
not what NVIDIA's compiler makes of the text.
"""

import ctypes
import functools
import re
import struct
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from vopgen.codegen.signature import CUDA_BLOCK, TEAM_BLOCK, Signature
from vopgen.codegen.templates import render
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.targets.base import Launch, Target
from vopgen.targets.cuda import CudaTarget
from vopgen.targets.cuda_launch import Launcher
from vopgen.targets.emulated_stream import stand_in_for_cuda
from vopgen.targets.tape import note
from vopgen.targets.transfers import SideStream
from vopgen.toolchain import Compiler, host, native_profile

_OPTIONS = ("-O1", "-g0", "-fno-stack-protector", "-fvisibility=hidden", "-fno-sanitize=all")
# The sanitizer made for operating systems needs no library: it calls functions that the text itself defines.
_CHECKED_BY_GCC = ("-fsanitize=kernel-address", "--param", "asan-instrumentation-with-call-threshold=0")
_CHECKED_BY_CLANG = (
    *("-Xclang", "-fsanitize=kernel-address", "-Xclang", "-fsanitize-recover=kernel-address"),
    *("-mllvm", "-asan-instrumentation-with-call-threshold=0", "-mllvm", "-asan-stack=0", "-mllvm", "-asan-globals=0"),
)
_STACK_BYTES = 2**18
_UNSET = 0x7FA5A5A5  # what new memory holds: a NaN, or an index far out of range
_GUARD = 4096  # words that belong to nothing, on each side of an allocation
_one_launch = threading.Lock()  # since a library's threads and stacks are static


class _Allocation:
    def __init__(self, words: int) -> None:
        self._held = np.empty(words + 2 * _GUARD, np.int32)
        start = _GUARD - self._held.ctypes.data % 256 // 4  # aligned as CUDA's memory is
        self._held[start : start + words] = _UNSET
        self.ptr = self._held.ctypes.data + 4 * start
        self.end = self.ptr + 4 * words


class _Region(NamedTuple):
    begin: int
    end: int
    stride: int
    size: int  # of each row, the words that may be written
    name: str


@functools.cache
def _stacks(threads: int) -> Array:
    return np.empty(threads * _STACK_BYTES + 16, np.uint8)


@functools.cache
def _checking_options(compiler: Compiler) -> Sequence[str]:
    return _CHECKED_BY_CLANG if compiler.bundled or "clang" in compiler.version() else _CHECKED_BY_GCC


class EmulatedTarget(CudaTarget):
    name = "emulate"
    interleaved_wrapper: str | None = None  # since no library has tensors in its memory
    interprets = has_slow_threads = False
    _schedulers = 4

    def __init__(self) -> None:
        self.compiler, self.profile = Compiler.find(), native_profile()
        self.memory = self
        self._cupy: Any = SimpleNamespace(RawModule=self._module)
        self._allocations: weakref.WeakValueDictionary[int, _Allocation] = weakref.WeakValueDictionary()
        self._table_names: dict[str, list[tuple[str, int]]] = {}  # by binary, with the bits of each

    @property
    def description(self) -> str:
        return "the CUDA text on this processor, with every access checked"

    def compile(self, source: str) -> Path:
        kernels = dict.fromkeys(re.findall(r"__global__ void (?:__launch_bounds__\(.*?\) )?(\w+)\(", source))
        text = render("support/emulate.cpp", source=source, kernels=kernels)
        return self.compiler.library(text, self.profile, (*_OPTIONS, *_checking_options(self.compiler)))

    def load(self, binary: Path, signature: Signature) -> Launch:
        self._table_names[str(binary)] = list(zip(signature.arguments, signature.argument_bits, strict=True))
        return super().load(binary, signature)

    def _launcher(self, kernel: Any, sizes: Sequence[int], *, is_map: bool = False) -> Launcher:
        layout = np.uint64 if len(sizes) > 1 else [("bytes", np.uint8, sizes[0])]

        def launch(blocks: int, arguments: bytes, threads: int = CUDA_BLOCK) -> None:
            kernel((blocks,), (threads,), np.frombuffer(arguments, layout))

        return launch

    def _team_launcher(self, kernel: Any, sizes: Sequence[int]) -> Callable[[bytes], None]:
        """Of one block, since they take turns here."""
        return lambda arguments: kernel((1,), (TEAM_BLOCK,), np.frombuffer(arguments, np.uint64))

    def chain(self, launches: Callable[[], None]) -> Callable[[], None]:
        return launches

    def flag_setter(self, address: int) -> Callable[[], None]:
        return Target.flag_setter(self, address)

    def side_stream(self) -> SideStream:
        return SideStream(stand_in_for_cuda(self.allocate, self._checked), 0, self._module_of)

    def synchronize(self) -> None:
        pass

    def allocate(self, words: int) -> _Allocation:
        note(None)
        allocation = _Allocation(words)
        self._allocations[allocation.ptr] = allocation
        return allocation

    def upload(self, address: int, row: Array) -> None:
        note(None)
        ctypes.memmove(self._checked(address, row.nbytes), row.ctypes.data, row.nbytes)

    def download(self, row: Array, address: int) -> None:
        note(None, address)
        ctypes.memmove(row.ctypes.data, self._checked(address, row.nbytes), row.nbytes)

    def copy(self, to: int, source: int, words: int) -> None:
        note(self.copy, to, source, words)
        ctypes.memmove(self._checked(to, 4 * words), self._checked(source, 4 * words), 4 * words)

    def _around(self, address: int) -> _Allocation | None:
        return self._allocations.get(address) or self._holding(address)

    def _holding(self, address: int) -> _Allocation | None:
        for reference in self._allocations.valuerefs():  # a list, as another thread may allocate
            if (held := reference()) and held.ptr <= address < held.end:
                return held
        return None

    def _checked(self, address: int, count: int) -> int:
        if not (allocation := self._around(address)) or address + count > allocation.end:
            raise Error(f"a copy of {count:,} bytes leaves the device's memory; vopgen has a bug")
        return address

    def _module(self, path: str) -> Any:
        """What CuPy's RawModule would be."""
        library = host.open_library(Path(path))
        return SimpleNamespace(get_function=lambda name: functools.partial(self._launch, library, path, name))

    def _regions(self, path: str, arguments: Sequence[Any]) -> Iterator[_Region]:
        for number, argument in enumerate(arguments):
            if argument.dtype == np.uint64 and (held := self._around(int(argument))):
                yield _Region(held.ptr, held.end, 1, 1, f"argument {number}")
            elif argument.dtype.names:
                tables = struct.iter_unpack("=Qii", argument.tobytes()[8:])
                for (name, bits), (address, size, stride) in zip(self._table_names[path], tables, strict=True):
                    size, stride = size * bits // 32, stride * bits // 32
                    if held := self._around(address):
                        yield _Region(address, held.end, stride, stride if name == "uniforms" else size, repr(name))

    def _launch(
        self, library: ctypes.CDLL, path: str, name: str, grid: tuple[int], block: tuple[int], arguments: Sequence[Any]
    ) -> None:
        regions, values = list(self._regions(path, arguments)), [np.array(each) for each in arguments]
        pointers = np.array([value.ctypes.data for value in values], np.int64)
        bounds = np.array([region[:4] for region in regions], np.int64)
        stacks = -(-_stacks(block[0]).ctypes.data // 16) * 16
        given = [pointers.ctypes.data, bounds.ctypes.data, stacks, len(regions), grid[0], block[0], _STACK_BYTES]
        launch = (ctypes.c_int64 * 11)(*given)
        with self.waiting(), _one_launch:  # in this order, since starting to wait may itself launch
            library[f"emulate_{name}"](launch)
        fault, at_block, thread, address = launch[7:]
        if fault:
            verb = "reads" if fault == 1 else "writes"
            where = _place(address, regions)
            raise Error(f"kernel {name}: block {at_block}, thread {thread} {verb} {where}; vopgen has a bug")


def _place(address: int, regions: Sequence[_Region]) -> str:
    near = min(regions, key=lambda region: max(region.begin - address, address - region.end), default=None)
    if near is None or max(near.begin - address, address - near.end) > 4 * _GUARD:
        return "far from any memory that it was given"
    word = (address - near.begin) // 4
    if near.begin <= address < near.end:
        return f"element {word % near.stride:,} of {near.name}, which has {near.size:,}"
    return f"word {word:,} of {near.name}, which has {(near.end - near.begin) // 4:,}"
