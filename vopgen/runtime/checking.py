"""Reading a graph with every check that needs no compiler."""

from collections.abc import Mapping

from vopgen.errors import Problems
from vopgen.graph import Graph, GraphSource, load
from vopgen.lowering import Lowered, check_nodes, lower
from vopgen.runtime.geometry import contents_of
from vopgen.runtime.inputs import Supplied, read_sources
from vopgen.runtime.outputs import checked_outputs


def checked_graph(source: GraphSource) -> Graph:
    """A graph whose references, wires, node types, ports and parms are right. Its mistakes are raised together."""
    problems = Problems()
    graph = load(source, problems)
    check_nodes(graph, problems)
    problems.raise_any()
    return graph


def check(source: GraphSource, inputs: Mapping[str, Supplied] | None = None) -> tuple[Graph, Lowered]:
    """Also read the geometry, work out every wire's type, and check the outputs."""
    graph = checked_graph(source)
    sources = read_sources(graph, inputs or {}, to_run=False)
    lowered = lower(graph, {name: contents_of(data) for name, data in sources.items()}, graph.parameters)
    checked_outputs(graph, lowered.contents, range(graph.frames.start, graph.frames.end + 1))
    return graph, lowered
