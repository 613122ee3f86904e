"""The node types in words, for `vopgen nodes`. `python -m vopgen.nodes.reference docs/nodes.md` writes the page."""

import importlib
import inspect
import json
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from vopgen.nodes import families, node_types
from vopgen.nodes.declaration import ANY, Input, NodeType, Open, PortType, Setting

_PREFACE = """# Nodes

Types, ports and parms have Houdini's names. `vopgen nodes TYPE` shows one entry of this page, which is generated from
the declarations in `vopgen/nodes/families/`. What the nodes do follows SideFX's documentation, and has not been
compared with a running Houdini. Where the documentation is silent, an entry says what we chose.

- An input without a wire takes the parm of the same name, or else the default after `=`.
- `T` and `U` stand for the types of a signature. Without a `signature` parm, the node takes the one that fits its
  wires. `any` is whatever is wired.
- `NAME#` stands for `NAME1`, `NAME2` and so on. A port in braces is named by that parm.
- A menu takes a token, or its number counted from 0.
"""


def by_family() -> dict[str, list[NodeType]]:
    found = defaultdict(list)
    for name, declared in sorted(node_types().items()):
        if name == declared.name:
            found[declared.family].append(declared)
    return dict(sorted(found.items()))


def _type(type: PortType) -> str:
    return "any" if type is ANY else type.name if isinstance(type, Open) else str(type)


def _input(port: Input) -> str:
    text = f"{port.name}{'#' * port.many}: {' | '.join(port.menu) or _type(port.type)}"
    if isinstance(port.default, Mapping):
        return f"{text} = by type"
    return (
        text
        if port.default is None
        else f"{text} = {json.dumps(port.menu[port.default] if port.menu else port.default)}"
    )


def _setting(setting: Setting) -> str:
    menu = f": {' | '.join(setting.choices)}" if setting.choices else ""
    return f"{setting.name}{menu} = {json.dumps(setting.default)}"


def _signatures(declared: NodeType) -> list[str]:
    names = defaultdict(list)
    for name, types in declared.signatures.items():
        names[", ".join(types)].append(name)
    return [f"{' | '.join(alike)}: {types}" for types, alike in names.items()]


def sections(declared: NodeType) -> dict[str, list[str]]:
    """What there is to list about a type, by heading."""
    found = {
        "inputs": [_input(each) for each in declared.inputs if each.port],
        "outputs": [f"{name}: {_type(type)}" for name, type in declared.outputs.items()],
        "parms": [
            *(_input(each) for each in declared.inputs if not each.port),
            *map(_setting, declared.settings),
            *declared.parms,
        ],
        "signatures": _signatures(declared),
        "parms without effect": list(declared.ignored),
        "also named": list(declared.aliases),
    }
    return {heading: items for heading, items in found.items() if items}


def markdown() -> str:
    lines = [_PREFACE]
    for family, members in by_family().items():
        about = inspect.getdoc(importlib.import_module(f"{families.__name__}.{family}")) or ""
        lines += [f"## {family.replace('_', ' ').capitalize()}\n", about.partition("\n\n")[0] + "\n"]
        for declared in members:
            lines += [f"### {declared.name}\n", declared.summary + "\n"]
            listed = sections(declared).items()
            lines += [f"- {heading}: {', '.join(f'`{item}`' for item in items)}" for heading, items in listed] + [""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(markdown(), "utf-8", newline="\n")
