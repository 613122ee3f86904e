"""A graph compiled for one target and for the attributes that its geometries start with."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from vopgen.codegen.layout import Layout
from vopgen.codegen.module import Module
from vopgen.codegen.plan import Plan, plan
from vopgen.context import Contents
from vopgen.graph import Graph, Parameter
from vopgen.library import assumptions
from vopgen.lowering import lower
from vopgen.targets import Target
from vopgen.toolchain import thread_count
from vopgen.toolchain.memo import remembered
from vopgen.types import Type


@dataclass(frozen=True)
class Program:
    plan: Plan
    binaries: dict[str, Path]  # by kernel


def compile_program(
    graph: Graph, contents: Mapping[str, Contents], parameters: Mapping[str, Parameter], target: Target, is_set_up: bool
) -> Program:
    def generate() -> tuple[Plan, list[str]]:
        compilers.submit(target.warm_up)  # which compiles on another core, while Python lowers the graph
        planned, layouts = plan(lower(graph, contents, parameters, is_set_up=is_set_up), optimised=target.optimises)
        return planned, sources(layouts, target)

    described = repr(graph)
    switches = {name: value for name, value in vars(assumptions).items() if name.isupper()}
    kinds = {name: _kind(parameter) for name, parameter in parameters.items()}
    ingredients = [described, repr((contents, kinds, switches, is_set_up)), f"{target.wrapper} {target.optimises}"]
    # A debugger may be watching, and VEX may read other files.
    is_volatile = any(network.observe for network in graph.networks.values()) or "include" in described
    with ThreadPoolExecutor(thread_count()) as compilers:
        planned, texts = generate() if is_volatile else remembered(ingredients, generate)
        # The largest start first, so that no core is left waiting for one at the end.
        named = sorted(zip(planned.kernels, texts, strict=True), key=lambda each: -planned.kernels[each[0]].cost)
        binaries = {name: compilers.submit(target.compile, text) for name, text in named}
        return Program(planned, {name: binaries[name].result() for name in planned.kernels})


def _kind(parameter: Parameter) -> object:
    """What code may be specialised to."""
    return parameter if parameter.type is Type.STRING else replace(parameter, values=())


def sources(layouts: Sequence[Layout], target: Target) -> list[str]:
    """Each kernel is a text of its own, so they compile in parallel, and an edit recompiles only what it touches."""
    if target.wrapper == "opencl.cl":
        from vopgen.codegen.opencl import opencl_source

        return [opencl_source(layout) for layout in layouts]
    return [Module([layout]).whole(target.wrapper) for layout in layouts]


def compile_sources(texts: Sequence[str], target: Target) -> list[Path]:
    with ThreadPoolExecutor(thread_count()) as compilers:
        return list(compilers.map(target.compile, texts))
