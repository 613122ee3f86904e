"""A use of one of the graph's own nodes. Its body is built in place, so it costs what the same nodes would."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from vopgen import ir
from vopgen.errors import Error, located
from vopgen.graph.model import Definition, Network, Port
from vopgen.library import arrays
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import Wired

Ports = Mapping[str, Wired]


def lower_use(call: Call, definition: Definition, lower_subnet: Callable[[Network, Ports], Ports]) -> Ports:
    inputs = port_values(call, definition.inputs)
    label = call.setting("implementation")
    body = definition.bodies[label]
    with _inside(call, definition), located(definition.place_of(label)):
        if body.vex is None:
            return lower_subnet(body, inputs)
        from vopgen.vex.snippets import lower_snippet  # only now, to spare other graphs the parser

        zeros = {name: _zero(port) for name, port in definition.outputs.items() if name not in inputs}
        results = lower_snippet(body.vex, call.context, {**inputs, **zeros})
        return {name: results[name] for name in definition.outputs}


def port_values(call: Call, ports: Mapping[str, Port]) -> Ports:
    """A node's inputs, each as its port's type."""
    values: dict[str, Wired] = {}
    for name, port in ports.items():
        if port.type:
            values[name] = call.array(name) if port.is_array else call[name]
            if values[name].type is not port.type:
                raise Error(f"input {name!r} expects an array of {port.type}, not of {values[name].type}")
    return values


def _zero(port: Port) -> Wired:
    assert port.type
    return arrays.literal(port.type, []) if port.is_array else ir.zero(port.type)


@contextmanager
def _inside(call: Call, definition: Definition) -> Iterator[None]:
    """Ramps go by their ports' names, includes lie beside the definition, and debuggers are told the way in."""
    context = call.context
    settings, observe = context.settings, context.observe
    renames = dict(settings.renames)
    for name, port in definition.inputs.items():
        if port.type is None:
            if not isinstance(given := call.node.parms.get(name), Mapping):
                raise Error(f'parm {name!r} needs a ramp, as {{"parameter": NAME}}')
            with located(f"parm {name!r}"):
                renames[name] = settings.ramp(given["parameter"]).name
    context.settings = replace(settings, renames=renames, folder=definition.folder)
    if observe:
        context.observe = lambda name, value: observe(f"node {call.node.name!r}: {name}", value)
    try:
        yield
    finally:
        context.settings, context.observe = settings, observe
