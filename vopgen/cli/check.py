from vopgen.cli._common import GraphFile, Inputs, Nodes, pairs, printable


def command(graph: GraphFile, inputs: Inputs = None, nodes: Nodes = None) -> None:
    """List every mistake in a graph, and compile nothing."""
    from vopgen.runtime.checking import check

    check(graph, pairs("--input", inputs), nodes or ())
    print(printable(f"{graph}: no mistakes"))
