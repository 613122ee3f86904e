from __future__ import annotations

import shutil
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vopgen.cli._common import Nodes, printable
from vopgen.errors import Error

if TYPE_CHECKING:
    from vopgen.graph.model import Definition

TypeName = Annotated[
    str | None, typer.Argument(metavar="[TYPE]", help="A VOP or SOP, such as fit.", show_default=False)
]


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
    """List the VOPs and SOPs, or show the ports and parms of one."""
    import vopgen.cook  # noqa: F401  (which declares the SOPs that the engine cooks itself)
    from vopgen.nodes import reference as vops
    from vopgen.nodes.own import Vocabulary
    from vopgen.tracing import reference as sops
    from vopgen.tracing.declaration import unknown_sop

    types = Vocabulary(_definitions(graph, nodes or []))
    own = {"own nodes": [types[name] for name in sorted(types.definitions)]} if types.definitions else {}
    families = {family: [each.name for each in members] for family, members in (vops.by_family() | own).items()}
    families |= {f"SOPs, {family}": [each.name for each in members] for family, members in sops.by_family().items()}
    if type is None:
        for family, names in families.items():
            print(f"{family.replace('_', ' ')}:", _wrapped(" ".join(names), "  "), sep="\n")
        print("\n`vopgen nodes TYPE` shows a type's ports and parms.")
        return
    entries = [(vop.name, vop.summary, vops.sections(vop))] if (vop := types.get(type)) else []
    entries += [(f"{sop.name} (SOP)", sop.summary, sops.sections(sop)) for sop in sops.named(type)]
    if not entries:
        known = dict.fromkeys(name for names in families.values() for name in names)
        raise Error(unknown_sop(type, known, "node type"))
    for number, (name, summary, sections) in enumerate(entries):
        print("\n" * bool(number) + printable(name), _wrapped(" ".join(summary.split()), "  "), sep="\n")
        for heading, items in sections.items():
            print(f"{heading}:", *(_wrapped(item, "  ") for item in items), sep="\n")
