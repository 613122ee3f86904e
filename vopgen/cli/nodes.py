from __future__ import annotations

import shutil
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vopgen.cli._common import Nodes, printable

if TYPE_CHECKING:
    from vopgen.graph.model import Definition

TypeName = Annotated[str | None, typer.Argument(metavar="[TYPE]", help="A node type, such as fit.", show_default=False)]


def _wrapped(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 120)
    return textwrap.fill(
        printable(text), width, initial_indent=indent, subsequent_indent=indent, break_long_words=False
    )


def _definitions(graph: Path | None, nodes: list[Path]) -> Mapping[str, Definition]:
    from vopgen.graph import load
    from vopgen.graph.definitions import definitions_in

    return load(graph, nodes=nodes).definitions if graph else definitions_in(nodes)


def command(
    type: TypeName = None,
    graph: Annotated[Path | None, typer.Option(metavar="FILE", help="Include this graph's own nodes.")] = None,
    nodes: Nodes = None,
) -> None:
    """List the node types, or show the ports and parms of one."""
    from vopgen.nodes import reference
    from vopgen.nodes.own import Vocabulary

    types = Vocabulary(_definitions(graph, nodes or []))
    if type is None:
        own = {"own nodes": [types[name] for name in sorted(types.definitions)]} if types.definitions else {}
        for family, members in (reference.by_family() | own).items():
            print(f"{family.replace('_', ' ')}:", _wrapped(" ".join(each.name for each in members), "  "), sep="\n")
        print("\n`vopgen nodes TYPE` shows a type's ports and parms.")
        return
    declared = types[type]
    print(printable(declared.name), _wrapped(declared.summary, "  "), sep="\n")
    for heading, items in reference.sections(declared).items():
        print(f"{heading}:", *(_wrapped(item, "  ") for item in items), sep="\n")
