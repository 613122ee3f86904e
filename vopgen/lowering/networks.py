"""A network of nodes to IR."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from vopgen import ir
from vopgen.context import Context, Written
from vopgen.errors import Error, Problems, located
from vopgen.graph import Network, Node
from vopgen.graph.definitions import ENTRY, EXIT
from vopgen.graph.model import Definition, Wire, is_scene_path
from vopgen.graph.nesting import nest
from vopgen.ir import Value
from vopgen.lowering.blocks import BlockLowering
from vopgen.lowering.own_nodes import Ports, lower_use, port_values
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import Wired
from vopgen.nodes.own import Vocabulary
from vopgen.tracing.fragments import Question
from vopgen.types import Type


def lower_network(
    network: Network, context: Context, definitions: Mapping[str, Definition], exports: str = "*"
) -> None:
    """Build a network's IR in the current block. What it writes is left in `context.stores`."""
    context.match = network.match
    if observer := context.settings.parms.ask(Question("observer")):
        context.observer, context.observe, context.settings.parms.is_volatile = observer, observer.value, True
        observer.begin(context)
    place = f"network {network.name!r}" if network.name and not is_scene_path(network.name) else ""
    with located(place), context.within(place):
        if network.vex is not None:
            from vopgen.vex.snippets import lower_snippet  # only now, to spare other graphs the parser

            before = {"outer code": network.outer_code} if network.outer_code else None
            lower_snippet(network.vex, context, before=before, exports=exports)
            return
        try:
            _lower_nodes(network, context, definitions)
        except RecursionError:
            raise Error("its blocks and own nodes lie too deeply inside one another") from None


def compute(network: Network, context: Context) -> None:
    """Add a network's computed values to the settings."""
    values = {}
    for name, (type, code) in network.computed.items():
        from vopgen.vex.snippets import lower_snippet

        with located(place := f"network {network.name!r}: computed {name!r}"), context.within(place):
            result = lower_snippet(f"value = {code}\n;", context, {"value": ir.zero(type)}, exports="")["value"]
        assert isinstance(result, Value)
        values[name] = result
    context.settings = replace(context.settings, computed=values)


def _lower_nodes(
    network: Network, context: Context, definitions: Mapping[str, Definition], arguments: Ports | None = None
) -> Ports:
    """With `arguments` it is the body of the definition of its name, and gives that definition's outputs."""
    inside = None if arguments is None else definitions[network.name]
    types, inherited = Vocabulary(definitions, inside), dict(context.stores)
    nodes = {name: _with_channels(node, types, context) for name, node in network.nodes.items()}
    results: dict[str, Wired] = {}
    wanted: dict[str, dict[str, None]] = {name: {} for name in network.nodes}
    for node in network.nodes.values():
        for wire in node.inputs.values():
            wanted[wire.node][wire.port] = None
    values: dict[Wire, Wired] = {}
    writers: dict[Written, str] = {}
    problems = Problems()

    def outputs_of(node: Node) -> Mapping[str, Wired | Callable[[], Wired]]:
        call = Call(types[node.type], node, {port: values[wire] for port, wire in node.inputs.items()}, context)
        if own := definitions.get(node.type):
            return lower_use(call, own, lambda body, given: _lower_nodes(body, context, definitions, given))
        if inside and node.type in (ENTRY, EXIT):
            results.update(port_values(call, inside.outputs) if node.type == EXIT else {})
            return arguments or {}
        outputs = call.declared.lower(call)
        return {call.declared.output_names(node.parms)[0]: outputs} if isinstance(outputs, Wired) else outputs or {}

    def lower(node: Node, is_in_block: bool) -> None:
        # A node downstream of a mistake has nothing to add to the report.
        if not all(wire in values for wire in node.inputs.values()):
            return
        with problems.at(place := f"node {node.name!r}"), context.within(place), ir.origin(node.name):
            before = dict(context.stores)
            outputs = outputs_of(node)
            for slot, value in context.stores.items():
                if value is inherited.get(slot):  # the network around this one looks after it
                    continue
                if slot in writers and before.get(slot, value) is not value and not is_in_block:
                    raise Error(f"writes {slot.name!r}, and so does node {writers[slot]!r}; keep one of them")
                writers.setdefault(slot, node.name)
            for port in wanted[node.name]:
                if port not in outputs:
                    raise Error(f"has no output {port!r} with these settings; it has {', '.join(outputs) or 'none'}")
                output = outputs[port]
                output = output() if callable(output) else output
                if isinstance(output, Value):
                    output = ir.to_int(output) if output.type is Type.BOOL else output
                    output.named(_label(node, port, output, len(outputs)))
                values[Wire(node.name, port)] = output
                if context.observe and isinstance(output, Value):
                    context.observe(f"node {node.name!r}, output {port!r}", output)

    BlockLowering(context, values, wanted, problems, lower).lower(nest(nodes))
    if context.observer:
        places = [inside.place_of(label) for label, body in inside.bodies.items() if body is network] if inside else []
        context.observer.types(
            places[0] if places else network.name, {wire: each.type for wire, each in values.items()}
        )
    problems.raise_any()
    return results


def _with_channels(node: Node, types: Vocabulary, context: Context) -> Node:
    """A parm that another node holds is read like a parameter if it is a number on an input, and else at once."""
    held = {name: raw["channel"] for name, raw in node.parms.items() if isinstance(raw, Mapping) and "channel" in raw}

    def setting(name: str) -> Any:
        port = types[node.type].input(name) or types[node.type].input(name.rpartition("_")[0])
        is_value = bool(port and not port.menu and port.type is not Type.STRING) or name.endswith("def")
        is_text = name.endswith(("_s", "stringdef", "filedef", "imagedef", "geometrydef"))
        if is_value and not is_text and not any(each.name == name for each in types[node.type].settings):
            return {"parameter": held[name]}
        return context.settings.parms.ask(Question("text" if is_text else "literal", held[name]))

    return replace(node, parms={**node.parms, **{name: setting(name) for name in held}}) if held else node


def _label(node: Node, port: str, value: Value, outputs: int) -> str:
    if value.op in ("load", "uniform"):
        return port
    return node.name if outputs == 1 or node.type in ("bind", "parameter") else f"{node.name}_{port}"
