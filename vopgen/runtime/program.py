"""A graph compiled for one target and for the attributes that its geometries start with."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from vopgen.codegen.layout import Layout
from vopgen.codegen.module import Module
from vopgen.codegen.plan import Plan, plan
from vopgen.context import Contents
from vopgen.graph import Graph, Parameter
from vopgen.lowering import lower
from vopgen.targets import Target
from vopgen.toolchain import thread_count


@dataclass(frozen=True)
class Program:
    plan: Plan
    binaries: dict[str, Path]  # by kernel


def compile_program(
    graph: Graph, contents: Mapping[str, Contents], parameters: Mapping[str, Parameter], target: Target
) -> Program:
    planned, layouts = plan(lower(graph, contents, parameters), optimised=target.optimises)
    return Program(planned, dict(zip(planned.kernels, compile_kernels(layouts, target), strict=True)))


def compile_kernels(layouts: Sequence[Layout], target: Target) -> list[Path]:
    """Each kernel is a text of its own, so they compile in parallel, and an edit recompiles only what it touches."""
    with ThreadPoolExecutor(thread_count()) as compilers:
        return list(compilers.map(target.compile, (Module([layout]).whole(target.wrapper) for layout in layouts)))
