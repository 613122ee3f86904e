"""Other primitives as polygons, for the files and the pictures that hold no others."""

import functools
from collections.abc import Callable
from dataclasses import replace

from vopgen.algorithms.conversion import FOR_FILES, as_polygons, plain
from vopgen.data import GeometryData
from vopgen.formats.volume_rows import apart
from vopgen.geometry import Schema
from vopgen.geometry.packed import types_of
from vopgen.geometry.primitives import is_hidden
from vopgen.program import Geometry
from vopgen.program.instructions import Program
from vopgen.program.linking import link
from vopgen.program.tracing import Trace
from vopgen.runtime.executor import Executor, Memory
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.runtime import Runtime
from vopgen.targets import interpreter
from vopgen.targets.cpu import CpuTarget
from vopgen.toolchain.memo import remembered

Change = Callable[[Geometry], Geometry]


def polygons_of(data: GeometryData) -> GeometryData:
    """Unpacked and converted, and without edge groups."""
    data = apart(data)
    if not any(is_hidden(name) for held in data.attributes.values() for name in held):
        return data
    if types_of(data).any():
        data = replace(changed(replace(data, volumes={}), _polygons), volumes=data.volumes)
    shown = {
        owner: {n: each for n, each in held.items() if not is_hidden(n)} for owner, held in data.attributes.items()
    }
    return replace(data, attributes=shown)


def _polygons(geometry: Geometry) -> Geometry:
    return plain(as_polygons(geometry, FOR_FILES))


def changed(data: GeometryData, change: Change) -> GeometryData:
    """By a module's traced function. It runs in NumPy, so a writer's thread takes no core from the simulation's."""
    runtime = Runtime(CpuTarget())
    runtime.compiled.policy = "never" if interpreter.is_usable() else "always"
    given = Cooked.load(data, runtime)
    program, schema = _traced(change, given.schema)
    return Cooked(schema, Executor(program, runtime, [""], Memory.NONE).run(given.values), runtime).data()


@functools.lru_cache(32)
def _traced(change: Change, schema: Schema) -> tuple[Program, Schema]:
    def trace() -> tuple[Program, Schema]:
        with Trace().active() as active:
            made = change(Geometry.from_registers(schema, active.input))
            return link(active.finish(made.registers())), made.schema

    return remembered((change.__module__, change.__qualname__, schema.text), trace)
