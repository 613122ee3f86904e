"""Parms whose expressions read geometry. Each becomes a value that its network computes."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from vopgen.errors import Error, located
from vopgen.houdini.description import Formula, Node, Parm, Sop
from vopgen.houdini.translation.job import Feed, Network, feeds_of
from vopgen.houdini.translation.parameters import SIZES, TYPE_OF_SIZE
from vopgen.houdini.translation.parms import numbers_of

_COUNT = re.compile(r"float\(n(point|primitive|vert)\w+\(([0-3])\)\)")


def formulas(network: Network, node: Node, name: str) -> tuple[Formula, ...]:
    """One for each component of a parm that reads geometry, and none for any other."""
    parm = node.parms.get(name)
    return parm.formulas() if parm and parm.formulas and network.computed is not None else ()


def declare(network: Network, own_name: str, node: Node, name: str, type: str | None, component: int | None) -> None:
    """Let the network read a parm that has formulas, or one of its components, as `own_name`."""
    assert network.computed is not None
    with located(f"{node.path}/{name}"):
        each = formulas(network, node, name)
        parts = [_vex(network, node, name, part) for part in (each if component is None else [each[component]])]
        if type is not None and type not in SIZES:
            raise Error(f"it is a {type} that reads geometry, which is not supported")
        if node.parms[name].kind == "int":
            parts = [f"int({part})" for part in parts]
    own_type = "int" if type == "int" and len(parts) == 1 else TYPE_OF_SIZE.get(len(parts), "float")
    network.computed[own_name] = {"type": own_type, "vex": parts[0] if len(parts) == 1 else f"set({', '.join(parts)})"}


def count(network: Network, node: Node, name: str) -> dict[str, Any]:
    """A step's count, from a parm that has formulas."""
    found = _COUNT.fullmatch(_vex(network, node, name, formulas(network, node, name)[0]))
    if not found:
        raise Error("a count that reads geometry must be npoints(), nprims() or nvertices() alone")
    return {"input": int(found[2]), "class": found[1].replace("vert", "vertex")}


def _vex(network: Network, node: Node, name: str, formula: Formula) -> str:
    def written(piece: str | Sop | Parm) -> str:
        if isinstance(piece, str):
            return piece
        if isinstance(piece, Sop):
            return str(network.number_of(_feed(network, piece), piece.path))
        samples = network.job.timeline.samples(piece)
        if len(samples) == 1:
            return f"({float(numbers_of(samples[0][1])[0])!r})"
        # The part is baked as if it were a parm of its own.
        part = f"{name} part {len(network.job.parameters.declared)}"
        baked = network.job.parameters.of(replace(node, parms={part: piece}), part, "float", f"{name}_part")
        return f'chf("{network.refer(baked)}")'

    return "".join(map(written, formula))


def _feed(network: Network, sop: Sop) -> Feed:
    job = network.job
    node = job.scene.node(sop.path)
    if node is None:
        raise Error(f"it refers to {sop.path}, which is not in the scene")
    if sop.input is None:
        if sop.path == network.container.path:
            raise Error(f"it reads the geometry of {sop.path}, which is the network's own result")
        return Feed(sop.path)
    if not (feed := feeds_of(job, node).get(sop.input)) or node.parent == network.container.path:
        raise Error(f"it reads the geometry on input {sop.input} of {sop.path}, and there is none")
    return feed
