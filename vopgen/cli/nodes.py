import shutil
import textwrap
from typing import Annotated

import typer

TypeName = Annotated[str | None, typer.Argument(metavar="[TYPE]", help="A node type, such as fit.", show_default=False)]


def _wrapped(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 120)
    return textwrap.fill(text, width, initial_indent=indent, subsequent_indent=indent, break_long_words=False)


def command(type: TypeName = None) -> None:
    """List the node types, or show the ports and parms of one."""
    from vopgen.nodes import node_type, reference

    if type is None:
        for family, members in reference.by_family().items():
            print(f"{family.replace('_', ' ')}:", _wrapped(" ".join(each.name for each in members), "  "), sep="\n")
        print("\n`vopgen nodes TYPE` shows a type's ports and parms.")
        return
    declared = node_type(type)
    print(declared.name, _wrapped(declared.summary, "  "), sep="\n")
    for heading, items in reference.sections(declared).items():
        print(f"{heading}:", *(_wrapped(item, "  ") for item in items), sep="\n")
