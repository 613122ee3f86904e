"""The `opencl` target, through pyopencl. docs/platforms.md says what it needs of a device."""

import functools
import itertools
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vopgen.codegen.layout import Layout
from vopgen.codegen.signature import OPENCL_TABLES, Signature
from vopgen.targets.base import Launch, Target
from vopgen.targets.columns import Columns
from vopgen.targets.cpu import CpuTarget
from vopgen.targets.device_columns import DeviceColumns
from vopgen.targets.opencl_devices import GROUP, find_device
from vopgen.targets.opencl_memory import OpenClAllocation, OpenClMemory
from vopgen.targets.pool import Pool
from vopgen.targets.tape import taped
from vopgen.targets.trees import HostTreeBuilder
from vopgen.toolchain import cache

_unpack_range, _unpack_tables = struct.Struct("=ii").unpack_from, struct.Struct("=Qii").iter_unpack


class OpenClTarget(Target):
    name = "opencl"
    wrapper = "opencl.cl"
    memory: OpenClMemory

    def __init__(self, *, only_gpus: bool = False) -> None:
        self.device = find_device(only_gpus=only_gpus)
        self.memory = OpenClMemory(self.device, self)
        self._programs: dict[Path, Any] = {}

    @property
    def description(self) -> str:
        return self.device.name

    def source(self, layout: Layout, wrapper: str | None = None) -> str:
        from vopgen.codegen.opencl import opencl_source

        return opencl_source(layout)

    def compile(self, source: str) -> Path:
        """Our cache holds the text, and the driver's the binary."""
        text = cache.cached([source], ".cl", lambda path: path.write_bytes(source.encode()))
        if text not in self._programs:
            self._programs[text] = self.device.build(source)
        return text

    def load(self, binary: Path, signature: Signature) -> Launch:
        memory, program = self.memory, self._programs[self.compile(binary.read_text(encoding="utf-8"))]
        run = memory.launcher(program, f"{signature.name}_run")
        prepare = memory.launcher(program, f"{signature.name}_prepare") if signature.hoisted else None
        columns = len(signature.loads) + len(signature.stores)
        changed = [bool(field.changed) for field in signature.tables] + [False] * len(signature.loads)
        changed = (changed + [True] * len(signature.stores))[OPENCL_TABLES:]

        def launch(packed: bytes, count: int, times: int, prepares: bool) -> None:
            found: list[Any] = [(*memory.place(address), *shape) for address, *shape in _unpack_tables(packed[8:])]
            (uniforms, *sets), *given = found
            tables = given[columns:] + given[:columns]
            spilt, starts = self._spill(tables[OPENCL_TABLES:]) if changed else (uniforms, [])
            arguments = [*_unpack_range(packed), uniforms, *sets, spilt, *itertools.chain(*tables[:OPENCL_TABLES])]
            if prepare and prepares:
                prepare(times, *arguments)
            run(count, *arguments)
            for (block, *_), start in itertools.compress(zip(tables[OPENCL_TABLES:], starts, strict=True), changed):
                memory.copy(block.ptr, spilt.ptr + 4 * start, block.words)

        return taped(launch)

    def _spill(self, tables: Sequence[tuple[Any, ...]]) -> tuple[OpenClAllocation, list[int]]:
        """Copy tables that are too many for arguments into one buffer, as templates/opencl/kernel.cl.j2 reads it."""
        *starts, words = itertools.accumulate((block.words for block, *_ in tables), initial=4 * len(tables))
        spilt = self.memory.allocate(words)
        entries = b"".join(
            struct.pack("=qii", start + offset, *shape)
            for start, (_, offset, *shape) in zip(starts, tables, strict=True)
        )
        self.memory.upload(spilt.ptr, np.frombuffer(entries, np.int32))
        for start, (block, *_) in zip(starts, tables, strict=True):
            self.memory.copy(spilt.ptr + 4 * start, block.ptr, block.words)
        return spilt, starts

    def columns(self, pool: Pool) -> DeviceColumns:
        return DeviceColumns(pool, self.memory, self.memory.call, GROUP)

    def tree_builder(self, columns: Columns) -> HostTreeBuilder:
        return HostTreeBuilder(self._cpu.tree_builder(self._cpu.columns(Pool(None))), self.memory)

    @functools.cached_property
    def _cpu(self) -> CpuTarget:
        return CpuTarget()

    def flag_setter(self, address: int) -> Callable[[], None]:
        return self.memory.flag_setter(address)

    def synchronize(self) -> None:
        with self.waiting():
            self.memory.queue.finish()
