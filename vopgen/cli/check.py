from vopgen.cli._common import GraphFile, Inputs, pairs, printable


def command(graph: GraphFile, inputs: Inputs = None) -> None:
    """List every mistake in a graph, and compile nothing."""
    from vopgen.runtime.checking import check

    check(graph, pairs("--input", inputs))
    print(printable(f"{graph}: no mistakes"))
