"""The self-check's cases: each node type in each signature, each SOP and POP, and each assumption."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from vopgen.houdini.live.worker.companions import COVERED, companions
from vopgen.houdini.live.worker.networks import networks
from vopgen.houdini.live.worker.probes import probes
from vopgen.houdini.live.worker.samples import VARIANTS, Case, Nodes, node, over, write_samples
from vopgen.houdini.live.worker.simulations import simulations
from vopgen.houdini.live.worker.sop_cases import chosen_cases, declared_cases
from vopgen.nodes import node_types
from vopgen.nodes.declaration import OPINPUT, Input, NodeType, Open
from vopgen.types import Type

_BIND_TYPES = {"vector2": "float2", "vector4": "float4", "matrix2": "floatm2", "matrix3": "float9", "matrix": "float16"}
_POSITIONS = ("pos", "P", "position", "samplepos")


@functools.cache
def all_cases(folder: Path) -> dict[str, Callable[[], Case]]:
    """By name. Each is made when it is wanted, since finding the inputs for a SOP means cooking it."""
    write_samples(folder)
    types = [type for name, type in sorted(node_types().items()) if name == type.name and name not in COVERED]
    nodes = [case for type in types for case in _node_cases(folder, type)]
    written = [*probes(folder), *chosen_cases(), *networks(folder), *simulations(folder), *companions(folder), *nodes]
    return declared_cases(folder) | {case["name"]: case.copy for case in written}


def _node_cases(folder: Path, type: NodeType) -> Iterator[Case]:
    """Each signature, and each choice of each menu."""
    firsts = {types: signature for signature, types in reversed([*type.signatures.items()])} or {(): ""}
    for types, signature in reversed(firsts.items()):
        yield _node_case(folder, type, types, " ".join(types), {"signature": signature} if signature else {})
    for setting in (each for each in type.settings if each.name != OPINPUT.name):
        for index, choice in enumerate(setting.choices):
            if setting.default not in (index, choice) and choice.isidentifier():
                types = next(iter(type.signatures.values()), ())
                yield _node_case(folder, type, types, f"{setting.name}={choice}", {setting.name: choice})


def _node_case(folder: Path, type: NodeType, types: tuple[Type, ...], label: str, parms: dict[str, Any]) -> Case:
    """What the node gives is kept as attributes. Noise is compared at its defaults, over many of its features.

    Whole numbers and text keep their defaults too, since most of them choose a mode.
    """
    is_noise = "noise" in type.family
    vops: Nodes = {"g": node("geometryvopglobal::2.0")}
    wires = {}
    for index, (port, input) in enumerate(_ports(type)):
        port_type = (*types, *[Type.FLOAT] * 3)[input.type.value] if isinstance(input.type, Open) else input.type
        is_value = isinstance(input.type, Open) or port_type.is_floating or input.default is None
        if port in ("file", "filename") or type.name == "npoints":
            if port_type is Type.STRING:
                wires[port] = "g OpInput2" if type.name.startswith("volume") else "g OpInput1"
        elif port == "handle" and type.name.startswith("pc"):
            vops["cloud"], wires[port] = node("pcopen", {"radius": 2}, file="g OpInput1", P="g P"), "cloud"
        elif input.arrays and (input.default is None or port == "array"):
            item = {"strings": Type.STRING, "indices": Type.INT}.get(port, Type.FLOAT)
            items = {f"input{number}": _bound(vops, item, number) for number in (1, 2, 3)}
            vops[f"{item}s"], wires[port] = node("buildarray", None, **items), f"{item}s"
        elif is_noise and port in _POSITIONS and port_type is Type.VECTOR:
            wires[port] = "g P"
        elif is_value and port != "handle" and (port in _POSITIONS or not is_noise):
            wires[port] = _bound(vops, port_type, index)
        elif port == "attribute" and types:
            parms = parms | {port: f"{types[0]}0"}
    vops["checked"] = {**node(type.name, parms, **wires), "keep": list(filter(str.isidentifier, type.outputs))}
    return {
        "name": f"node {type.name} {label}".strip(),
        "sops": over(folder, ("rich", "fog"), "attribvop", {}, vops=vops),
        "statistics": is_noise,
    }


def _ports(type: NodeType) -> Iterator[tuple[str, Input]]:
    for input in (each for each in type.inputs if each.port and each.name.isidentifier()):
        for name in [f"{input.name}1", f"{input.name}2"] if input.many else [input.name]:
            yield name, input


def _bound(vops: Nodes, type: Type, variant: int) -> str:
    """A Bind of one of the sample's attributes."""
    name = f"{type}{variant % VARIANTS}"
    vops[name] = node("bind", {"parmname": name, "parmtype": _BIND_TYPES.get(type, type)})
    return name
