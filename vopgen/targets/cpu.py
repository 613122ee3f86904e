"""The `cpu` target, with vector lanes and threads, and `debug`, with neither."""

import ctypes
import functools
import itertools
import json
import struct
import time
from collections.abc import Sequence
from ctypes import c_int, c_void_p
from pathlib import Path
from typing import Any

from vopgen.codegen.signature import Signature
from vopgen.codegen.templates import render_once
from vopgen.ir.slots import Workspace
from vopgen.targets.base import InterleavedLaunch, Launch, Target
from vopgen.targets.columns import Columns
from vopgen.targets.cpu_columns import CpuColumns
from vopgen.targets.pool import Pool
from vopgen.targets.tape import note, tape
from vopgen.targets.threads import SMALL_SHARE, Helpers
from vopgen.targets.trees import Stages, TreeBuilder, tree_stages
from vopgen.toolchain import Compiler, Profile, cache, host, native_profile, thread_count

SMALL_CHUNK = 100_000  # in instructions times elements, the least that a thread takes at once
CHUNKS_A_THREAD = 32
LONGEST_CALL = 2**32  # likewise, for each thread: the most that is done before Python has a turn to raise Ctrl-C
_A_SHARE = 8e-6  # seconds that `SMALL_SHARE` takes at most, with the call
_MOST_SLOWNESS, _MOST_SIZES = 256, 64
MOST_ROWS, MOST_TABLES, MOST_UNIFORMS = 128, 16, 256  # as in templates/support/interleaved.h
_RANGE, _INTERLEAVED = struct.Struct("=ii"), struct.Struct("=iiQ")


class _Order(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("prepare", "run")),
        *((name, c_int) for name in ("chunk", "threads", "turns", "backwards")),
    )


@functools.cache
def _support(compiler: Compiler, profile: Profile) -> tuple[ctypes.CDLL, Helpers]:
    support = host.open_library(compiler.library(render_once("support/host.cpp"), profile))
    return support, Helpers(support)


def _address(function: Any) -> int:
    return ctypes.cast(function, c_void_p).value or 0


def _entry_points(binary: Path, signature: Signature) -> tuple[int, int]:
    """Those that prepare, which is 0 if it has none, and that run."""
    library, name = host.open_library(binary), signature.name
    return _address(library[f"{name}_prepare"]) if signature.hoisted else 0, _address(library[f"{name}_run"])


class CpuTarget(Target):
    name = "cpu"
    wrapper = "cpu.cpp"
    interleaved_wrapper = wrapper
    options: Sequence[str] = host.OPTIMISED
    scratch_batch = 2**22, 2**13  # few enough to stay in the cache, and enough to keep all threads busy

    def __init__(self, profile: Profile | None = None, threads: int | None = None) -> None:
        self.compiler = Compiler.find()
        self.profile = profile or native_profile()
        self.threads = threads or thread_count()

    @property
    def description(self) -> str:
        return f"{self.profile.instructions}, {self.threads} thread{'s' * (self.threads > 1)}"

    def compile(self, source: str) -> Path:
        return self.compiler.library(source, self.profile, self.options)

    def warm_up(self) -> None:
        self.compiler.library(render_once("support/host.cpp"), self.profile)

    def load(self, binary: Path, signature: Signature) -> Launch:
        return self._launcher(*_entry_points(binary, signature), signature)

    def load_interleaved(self, binary: Path, signature: Signature) -> InterleavedLaunch:
        columns = [(field.type.size, field.type.is_floating) for field in signature.loads + signature.stores]
        counts = [*map(len, (signature.loads, signature.stores, signature.tables)), signature.uniform_words]
        numbers = [*counts, sum(size for size, _ in columns), *itertools.chain(*columns)]
        packed = struct.pack(f"=2Q{len(numbers)}i", *_entry_points(binary, signature), *numbers)
        staging, pack = ctypes.create_string_buffer(packed), _INTERLEAVED.pack
        launch = self._launcher(0, _address(self._support[0].vopgen_run_interleaved), signature)
        return lambda count, rest: launch(pack(0, count, ctypes.addressof(staging)) + rest, count, 1, False)

    def _launcher(self, prepare: int, run: int, signature: Signature) -> Launch:
        support, helpers = self._support
        start = support.vopgen_launch
        # Moving a word to or from memory counts as a few instructions.
        traffic = 4 * sum(field.type.size * field.loaded + field.changed.bit_count() for field in signature.columns)
        is_uneven = signature.searches or signature.table(Workspace.SIGNALS) is not None or bool(signature.cancel_flag)
        slowness = 1  # how many times more work it has proved to be than its code suggests, as a power of two
        usual_count, usual_times, usual_order = -1, 0, None  # of the last launch that needed no more thought

        @functools.lru_cache(_MOST_SIZES)
        def order_for(count: int, times: int, slowness: int) -> tuple[Any, int, int]:
            """With the number of helpers, and of elements in one call."""
            work = (signature.work * times + traffic + 1) * slowness
            threads = max(1, min(self.threads, count * work // SMALL_SHARE, -(-count // 64)))
            most = 64 * max(threads * LONGEST_CALL // work // 64, chunks := threads * CHUNKS_A_THREAD)
            least = SMALL_CHUNK // work if threads > 1 else SMALL_SHARE * 2 // work
            chunk = -(-max(least, min(count, most) // chunks, 1) // 64) * 64
            return ctypes.pointer(_Order(prepare, run, chunk, threads, self.optimises)), threads - 1, most

        def launch(arguments: bytes, count: int, times: int, prepares: bool) -> None:
            nonlocal slowness, usual_count, usual_times, usual_order
            if count == usual_count and times == usual_times and tape.get() is None:
                start(usual_order, arguments, prepares)
                return
            # Counts that differ a little share an order.
            order, wanted, most = order_for(count | (1 << count.bit_length()) - 1 >> 3, times, slowness)
            if wanted > helpers.count:
                helpers.start(wanted)
            if count <= most:
                if tape.get() is not None:
                    note(start, order, arguments, prepares)
                if not (is_uneven and wanted + 1 < self.threads and count > 64 * (wanted + 1)):
                    usual_count, usual_times, usual_order = count, times, order
                    start(order, arguments, prepares)
                    return
                started = time.perf_counter()
                start(order, arguments, prepares)
                if (shares := int((time.perf_counter() - started) / _A_SHARE)) > 3:
                    slowness = min(slowness << shares.bit_length() - 1, _MOST_SLOWNESS)
                return
            begin, end = _RANGE.unpack_from(arguments)
            for first in range(begin, end, most):
                part = _RANGE.pack(first, min(first + most, end)) + arguments[_RANGE.size :]
                note(start, order, part, prepares and first == begin)
                start(order, part, prepares and first == begin)

        return launch

    def columns(self, pool: Pool) -> CpuColumns:
        return CpuColumns(pool, *self._support, self.threads)

    def tree_builder(self, columns: Columns) -> TreeBuilder:
        return TreeBuilder(self._tree_stages, columns, fan=16)

    @functools.cached_property
    def _tree_stages(self) -> Stages:
        return tree_stages(self)

    @functools.cached_property
    def _support(self) -> tuple[ctypes.CDLL, Helpers]:
        return _support(self.compiler, self.profile)


class DebugTarget(CpuTarget):
    name = "debug"
    interprets = optimises = False
    options = host.DEBUG

    def __init__(self) -> None:
        super().__init__(threads=1)

    @property
    def description(self) -> str:
        return "one lane, one thread, no passes"

    def compile(self, source: str) -> Path:
        """The text stays in the cache, and a line directive leads debuggers to it."""
        text = cache.cached([source], ".cpp", lambda path: path.write_bytes(source.encode()))
        return super().compile(f"#line 1 {json.dumps(text.as_posix(), ensure_ascii=False)}\n{source}")
