from pathlib import Path
from typing import Annotated

import typer

from vopgen.cli._common import GraphFile, Inputs, pairs, printable


def command(
    graph: GraphFile,
    out: Annotated[
        Path | None, typer.Option("-o", "--out", metavar="DIR", help="Default: outputs/GRAPH/build.")
    ] = None,
    inputs: Inputs = None,
) -> None:
    """Check a graph, write its generic code with the CPU and CUDA wrappers, and compile them. It needs no GPU."""
    from vopgen.runtime.building import build

    built = build(graph, out, pairs("--input", inputs))
    print(printable(f"wrote     {', '.join(built.files)} in {built.folder}"))
    for target, outcome in built.compiled.items():
        print(f"{target:<9} {outcome}")
