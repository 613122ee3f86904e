"""Reading a graph with every check that needs no compiler."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from vopgen.cook.blockers import advice, unblocked
from vopgen.cook.engine import Engine
from vopgen.cook.files import Supplied
from vopgen.cook.outputs import checked_outputs
from vopgen.cook.parameters import Parameters
from vopgen.cook.revising import with_parms
from vopgen.errors import Error, Problems, located, unknown
from vopgen.geometry import Schema
from vopgen.graph import Graph, GraphSource, Sop, load, loading
from vopgen.graph.bodies import find_wire
from vopgen.graph.libraries import NodeFiles, read_libraries
from vopgen.graph.model import Wire
from vopgen.runtime.runtime import Runtime
from vopgen.targets.cpu import CpuTarget
from vopgen.toolchain.memo import remembered
from vopgen.tracing.declaration import checked_type, whole_parms

_passed: WeakValueDictionary[int, Graph] = WeakValueDictionary()  # what `remembered_graph` has returned, by `id`


def checked_graph(source: GraphSource, nodes: NodeFiles = ()) -> Graph:
    """A graph whose references, wires, node types, ports and parms are right. Its mistakes are raised together."""
    return _with_nodes_checked(lambda problems: load(source, problems, nodes))


def remembered_graph(source: GraphSource, nodes: NodeFiles = ()) -> Graph:
    """As `checked_graph`, but one that has passed before is not checked again."""
    if isinstance(source, Graph):
        return source if id(source) in _passed and not nodes else checked_graph(source, nodes)
    return remembered_document(*loading.read(source), nodes)


def remembered_document(document: dict[str, Any], path: Path, nodes: NodeFiles = ()) -> Graph:
    libraries = read_libraries(document, path, nodes)
    ingredients = [repr(document), repr(libraries), str(path), str(path.absolute())]
    graph = remembered(ingredients, lambda: _with_nodes_checked(partial(loading.checked, document, path, libraries)))
    _passed[id(graph)] = graph
    return graph


def _with_nodes_checked(make: Callable[[Problems], Graph]) -> Graph:
    problems = Problems()
    graph = make(problems)
    whole = {path: whole_parms(node, node.parms) for path, node in graph.nodes.items()}
    changed = {
        path: replace(node, parms=whole[path]) for path, node in graph.nodes.items() if whole[path] != node.parms
    }
    graph = replace(graph, nodes={**graph.nodes, **changed})
    if graph.definitions or any(network.nodes for network in graph.networks.values()):
        from vopgen.lowering.checking import check_nodes  # only now, to spare other graphs the VOPs

        graph = replace(graph, nodes=loading.with_problems(graph.nodes, check_nodes(graph, problems)))
    problems.raise_any()
    return graph


def check_graph(engine: Engine, frame: int) -> dict[str, Schema | None]:
    """Trace all that the graph's geometries need, and run no kernel. Each gets its schema, where that can be told."""
    graph = engine.graph
    roots = [alias.result for alias in graph.geometry.values()]
    schemas, problems = traced(engine, roots, frame)
    if any(engine.graph.nodes[path].is_from_scene for path in engine.check.blocked):
        problems.found += advice(engine, roots) + unblocked(engine)
    with located(graph.label):
        problems.raise_any()
    return dict(zip(graph.geometry, schemas, strict=True))


def check_for_cooking(engine: Engine, frame: int) -> dict[str, Schema | None]:
    """As `check_graph`, but what is wrong only at this frame is left until the frame is cooked, which may be never."""
    try:
        return check_graph(engine, frame)
    except Error:
        for other in dict.fromkeys([frame + 1, max(engine.graph.frames.end, frame + 1)]):
            if engine.check.is_blocked_by_time:
                with suppress(Error):
                    return check_graph(engine, other)
        raise


def traced(engine: Engine, roots: Sequence[Wire], frame: int) -> tuple[list[Schema | None], Problems]:
    """The schemas of some results, and all that is in their way. `engine.check.blocked` then has that by node."""
    problems, found, schemas = Problems(), Problems(), list[Schema | None]()
    for wire in roots:
        engine.use(wire)
    with engine.checking(found):
        for wire in roots:
            schemas.append(None)
            with found.at():
                schemas[-1] = engine.schema(wire, frame)
    for node in needed(engine, roots):
        try:
            checked_type(node)
        except Error as error:
            problems.found += (own := list(map(node.placed, error.problems)))
            engine.check.blocked.setdefault(node.path, []).extend(own)
    problems.found += found.found
    return schemas, problems


def needed(engine: Engine, wires: Iterable[Wire]) -> list[Sop]:
    """After a check, the nodes that some results need: none that is supplied, or that a switch never chooses."""
    found, waiting = {}, list(wires)
    while waiting:
        if (path := waiting.pop().node) not in found and path not in engine.supplied:
            found[path] = node = engine.graph.nodes[path]
            waiting += engine.check.chosen.get(path, node.wires)
    return list(found.values())


def check(source: GraphSource, inputs: Mapping[str, Supplied] | None = None, nodes: NodeFiles = ()) -> Engine:
    """Every check. The engine that it returns has traced the graph."""
    engine = idle_engine(graph := checked_graph(source, nodes), inputs or {})
    frames = range(graph.frames.start, graph.frames.end + 1)
    checked_outputs(graph, check_graph(engine, frames[0]), frames, is_quiet=True)
    return engine


def with_settings(graph: Graph, settings: Mapping[str, Any], inputs: Mapping[str, Supplied]) -> Graph:
    """The graph as if its file held these values of parameters and of `NODE/PARM`."""
    if not settings:
        return graph
    engine = set_engine(graph, settings, inputs)
    return replace(with_parms(graph, engine.parms), parameters=engine.parameters)


def set_engine(graph: Graph, settings: Mapping[str, Any], inputs: Mapping[str, Supplied]) -> Engine:
    """An idle one, whose `parameters` and `parms` have been given these values."""
    engine, start = idle_engine(graph, inputs), graph.frames.start
    parameters = Parameters(engine, lambda: start, lambda source: engine.changed(source, None))
    late = {name: value for name, value in settings.items() if name not in parameters}
    parameters.update({name: value for name, value in settings.items() if name not in late})
    if late:  # nodes declare some
        engine.offered = late
        with warnings.catch_warnings(action="ignore"):
            check_for_cooking(engine, start)
        parameters.update(late)
    return engine


def idle_engine(graph: Graph, inputs: Mapping[str, Supplied] | None = None) -> Engine:
    """One on the CPU, which compiles nothing until it is asked to cook."""
    engine = Engine(graph, Runtime(CpuTarget(), graph.frames))
    engine.runtime.console.source, engine.supplied = graph.label, supplied_by_path(graph, inputs or {})
    return engine


def supplied_by_path(graph: Graph, inputs: Mapping[str, Supplied]) -> dict[str, Any]:
    problems, supplied = Problems(), {}
    for name, given in inputs.items():
        alias = graph.geometry.get(name)
        try:
            supplied[alias.input if alias and alias.input else find_wire(name, graph.nodes).node] = given
        except Error as error:
            names = [each for each, alias in graph.geometry.items() if alias.input]
            problems.add(f"{graph.label}: input for an {unknown('geometry', name, names) if names else error}")
    problems.raise_any()
    return supplied
