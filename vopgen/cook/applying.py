"""Traced work on geometries that are at hand, for the nodes that the engine cooks itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from vopgen.cook.asking import answer, supply, wire_of
from vopgen.cook.engine import Cooking, Engine
from vopgen.cook.fragments import Wiring, fragment_of, program_of
from vopgen.errors import Error
from vopgen.geometry import Schema
from vopgen.graph import Sop
from vopgen.graph.model import Json
from vopgen.runtime.executor import Executor, Memory
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import Late, SopType, sop_type
from vopgen.tracing.fragments import Question, Shape
from vopgen.tracing.parms import Float


def apply(
    cooking: Cooking, declared: SopType, geometries: Sequence[Cooked], parms: Mapping[str, Json]
) -> tuple[Cooked, ...]:
    node = cooking.node
    stand_in = Sop(f"{node.path}#", declared.name, node.place, node.label, parms=parms)
    unwired = (declared.inputs[1] or 0) - len(geometries)
    return _run(Cooking(cooking.engine, stand_in, cooking.context), declared, geometries, unwired)


def traced(cooking: Cooking, function: Callable[..., Any], geometries: Sequence[Cooked], **numbers: float) -> Cooked:
    """As if a function were the node's own traced SOP. It reads the node's parms, and `numbers` as more of them."""
    node, declared = as_own_sop(cooking.node, function, numbers)
    own = Cooking(cooking.engine, node, cooking.context, cooking.reader)
    (result,) = _run(own, declared, geometries)
    cooking.mask |= own.mask
    return result


def as_own_sop(node: Sop, function: Callable[..., Any], numbers: Mapping[str, float]) -> tuple[Sop, SopType]:
    declared = sop_type(node.type)
    parms = {**declared.parms, **dict.fromkeys(numbers, Float())}
    declared = replace(declared, name=f"{declared.name}: {function.__name__}", function=function, parms=parms)
    return replace(node, parms={**node.parms, **numbers}), declared


def _run(cooking: Cooking, declared: SopType, geometries: Sequence[Cooked], unwired: int = 0) -> tuple[Cooked, ...]:
    engine, node, schemas = cooking.engine, cooking.node, [each.schema for each in geometries]

    def named(name: str) -> Cooked:
        return cooking.geometry(wire_of(cooking, name))

    def ask(question: Question) -> Any:
        return named(question.name).schema if question.kind == "geometry" else answer(cooking, declared, question)

    fragment = fragment_of(engine, declared, [*schemas, *[None] * unwired], ask)
    if fragment.lacks:
        raise Error(*fragment.lacks)
    feeds = [supply(cooking, declared, feed, None) for feed in fragment.feeds if feed.kind != "geometry"]
    geometries = [*geometries, *(named(feed.name) for feed in fragment.feeds if feed.kind == "geometry")]
    schemas = [each.schema for each in geometries]
    late, made = fragment.late, fragment.schemas
    if not all(each.values for each in geometries):
        return tuple(
            Cooked(schema, [], engine.runtime)
            for schema in ([each.schema for each in late.arguments] if late else made)
        )
    leaves, roots = [(-1, at) for at in range(len(geometries))], [(0, at) for at in range(len(made) or 1)]
    program = program_of(engine, Wiring(schemas, [fragment], [leaves], roots, None))
    executor = engine.worker((node.path, program), lambda: Executor(program, engine.runtime, [node.label], Memory.NONE))
    inputs = [value for each in geometries for value in each.values]
    values = executor.run(inputs + feeds)
    return tuple(finished(late, values, engine) if late else split(values, made, engine))


def finished(late: Late, values: list[Any], engine: Engine) -> Any:
    """What a late SOP gives, from the values of its arguments."""
    arguments = []
    for each in late.arguments:
        if isinstance(each, Shape):
            size = each.schema.size if each.schema else 1
            each, values = (
                Cooked(each.schema, values[:size], engine.runtime) if each.schema else values[0],
                values[size:],
            )
        arguments.append(each)
    made = late.function(engine.runtime, *arguments)
    return made.settled() if isinstance(made, Cooked) else type(made)(each.settled() for each in made)


def split(values: list[Any], schemas: Sequence[Schema], engine: Engine) -> list[Cooked]:
    geometries, first = [], 0
    for schema in schemas:
        geometries.append(Cooked(schema, values[first : (first := first + schema.size)], engine.runtime))
    return geometries
