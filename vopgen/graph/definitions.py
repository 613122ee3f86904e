"""The definitions of a graph's own nodes, from its file and its libraries. docs/own-nodes.md is the manual."""

import graphlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from vopgen.errors import Error, Problems, located, unknown
from vopgen.graph.libraries import Library, NodeFiles, read_libraries
from vopgen.graph.model import Definition, Json, Network, Port
from vopgen.graph.nesting import nest
from vopgen.graph.parameters import as_components
from vopgen.graph.schedule import wired_nodes
from vopgen.graph.schema import check_against
from vopgen.types import Type

DEEPEST = 32  # definitions, each using the next
MOST_NODES = 100_000  # in a definition, with those that it uses written out
ENTRY, EXIT = "subinput", "suboutput"


def definitions_in(files: NodeFiles) -> dict[str, Definition]:
    return read_definitions({}, Path(), read_libraries({}, Path(), files))


def read_definitions(document: Json, path: Path, libraries: Sequence[Library]) -> dict[str, Definition]:
    problems = Problems()
    for library in libraries:
        with problems.at(library.path):
            if isinstance(version := library.document.get("version"), int) and version > 1:
                raise Error(f"is in format version {version}, but this vopgen reads up to 1; upgrade vopgen")
            check_against(library.document, "library")
    problems.raise_any()
    own = Library(path.absolute(), document, 0)
    chosen: dict[str, Library] = {}
    for library in (own, *libraries):
        for name in library.document.get("definitions", {}):
            if name in chosen and chosen[name].rank == library.rank:
                problems.add(f"the node {name!r} is defined in both {chosen[name].path} and {library.path}")
            chosen[name] = library
    definitions = {}
    for name, library in chosen.items():
        with problems.at(place := f"{'' if library is own else f'{library.path}: '}definition {name!r}"):
            definitions[name] = _definition(name, library.document["definitions"][name], place, library.path.parent)
    problems.raise_any()
    _check_uses(definitions)
    return definitions


def _definition(name: str, given: Json, place: str, folder: Path) -> Definition:
    if name in (ENTRY, EXIT) or name.startswith(("block_begin", "block_end")):
        raise Error("that name belongs to the structure of networks; choose another")
    inputs, outputs = (
        {port: _port(side, port, each) for port, each in given.get(f"{side}s", {}).items()}
        for side in ("input", "output")
    )
    if "implementation" in inputs:
        raise Error("an input cannot be named 'implementation', which is the parm that chooses one")
    bodies = {}
    if given.keys() & {"nodes", "vex", "function"} or not given.get("implementations"):
        bodies["default"] = _body(name, given, inputs, outputs)
    for label, body in given.get("implementations", {}).items():
        with located(f"implementation {label!r}"):
            if label.lower() in map(str.lower, bodies):
                raise Error("another implementation has that name")
            bodies[label] = _body(name, body, inputs, outputs)
    choice = given.get("implementation", next(iter(bodies)))
    if not isinstance(choice, dict) and choice not in bodies:
        raise Error(unknown("implementation", choice, bodies))
    description, ignored = given.get("description", ""), tuple(given.get("ignored", ()))
    return Definition(name, description, inputs, outputs, bodies, choice, ignored, place, folder)


def _port(side: str, name: str, given: Json) -> Port:
    with located(f"{side} {name!r}"):
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise Error("a port's name is letters, digits and underscores, as a VEX variable's is")
        kind, default, menu = given["type"], given.get("default"), tuple(given.get("menu", ()))
        port = Port(None if kind == "ramp" else Type(kind.removesuffix("[]")), kind.endswith("[]"), default, menu)
        if side == "output" and (port.type is None or default is not None or menu):
            raise Error("only an input can be a ramp, or have a 'default' or a 'menu'")
        if menu and kind != "int":
            raise Error("only an int can have a 'menu'")
        if default is None:
            return port
        if port.type is None or port.is_array:
            raise Error("a ramp or an array has no 'default'")
        if menu and default not in (*menu, *range(len(menu))):
            raise Error(unknown("choice", str(default), menu))
        if menu:
            return port._replace(default=menu.index(default) if default in menu else int(default))
        as_components(default, port.type)
        return port


def _body(name: str, given: Json, inputs: Mapping[str, Port], outputs: Mapping[str, Port]) -> Network:
    if ("nodes" in given) == ("vex" in given):
        raise Error("needs either 'nodes' or 'vex'")
    if "vex" in given:
        code = "\n".join(given["vex"]) if isinstance(given["vex"], list) else given["vex"]
        for port in inputs.keys() & outputs.keys():
            if inputs[port][:2] != outputs[port][:2]:
                raise Error(f"the input and the output {port!r} are one VEX variable, so they need one type")
        if "function" in given:
            code += "\n" + _call(given["function"], code, inputs, outputs)
        return Network(name, {}, code)
    if "function" in given:
        raise Error("'function' goes only with 'vex'")
    problems = Problems()
    nodes = wired_nodes(given["nodes"], problems)
    problems.raise_any()
    exits = [node for node in nodes.values() if node.type == EXIT]
    if len(exits) > 1 or (outputs and not exits):
        raise Error(f"needs one node of the type {EXIT!r}, and has {len(exits)}")
    for node in exits:
        if unwired := [port for port in outputs if port not in node.inputs]:
            raise Error(f"node {node.name!r}: nothing is wired to the output {unwired[0]!r}")
        if node not in nest(nodes):
            raise Error(f"node {node.name!r} lies inside a block; wire it from the block's end")
    return Network(name, nodes)


def _call(function: str, code: str, inputs: Mapping[str, Port], outputs: Mapping[str, Port]) -> str:
    """The function returns the first output, unless it is void. The other outputs follow the inputs as arguments."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", function):
        raise Error(f"{function!r} is not the name of a function")
    returned = [] if re.search(rf"\bvoid\s+{function}\s*\(", code) else list(outputs)[:1]
    arguments = [name for name, port in inputs.items() if port.type]
    arguments += [name for name in outputs if name not in returned and name not in inputs]
    return f"{''.join(f'{name} = ' for name in returned)}{function}({', '.join(arguments)});"


def _check_uses(definitions: Mapping[str, Definition]) -> None:
    uses = {
        name: [node.type for body in each.bodies.values() for node in body.nodes.values() if node.type in definitions]
        for name, each in definitions.items()
    }
    try:
        order = list(graphlib.TopologicalSorter(uses).static_order())
    except graphlib.CycleError as error:
        ring = error.args[1][::-1]
        raise Error(f"{definitions[ring[0]].place}: uses itself: {' -> '.join(map(repr, ring[:20]))}") from None
    depths: dict[str, int] = {}
    sizes: dict[str, int] = {}
    for name in order:
        bodies = definitions[name].bodies.values()
        depths[name] = 1 + max((depths[used] for used in uses[name]), default=0)
        sizes[name] = max(sum(sizes.get(node.type, 1) for node in body.nodes.values()) or 1 for body in bodies)
        with located(definitions[name].place):
            if depths[name] > DEEPEST:
                raise Error(f"definitions nest more than {DEEPEST} deep in it")
            if sizes[name] > MOST_NODES:
                raise Error(f"written out it is {sizes[name]:,} nodes, which is over the limit of {MOST_NODES:,}")
