"""A DOP names its inputs in parms. In a graph, input 0 is always the step's own geometry, so some are renumbered."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from vopgen.errors import Error
from vopgen.houdini.translation import wrangles
from vopgen.houdini.translation.job import INPUTS, Feed, Network, feeds_of
from vopgen.houdini.translation.parms import Reader

_CONTEXT = ("first", "second", "third", "fourth")
_MENU = ("none", "sop", "dopdata", "self", *_CONTEXT, "selfraw")


def read_inputs(network: Network, read: Reader) -> dict[int, int]:
    """Fill in the feeds, and return the new number of each input that needs one."""
    moved = {}
    for index in (*range(1, INPUTS), 0):
        choice = read.text(f"bindinputmenu{index + 1}", "none")
        choice = {str(number): token for number, token in enumerate(_MENU)}.get(choice, choice)
        if "self" in choice:
            moved[index] = 0
        elif choice != "none":
            free = [number for number in range(1, INPUTS) if number not in network.feeds]
            if not index and not free:
                raise Error(f"parm bindinputmenu1: with its own, that makes more than {INPUTS} geometries")
            moved[index] = index or free[0]
            network.feeds[moved[index]] = _feed(network, read, index, choice)
    return {old: new for old, new in moved.items() if old != new}


def _feed(network: Network, read: Reader, index: int, choice: str) -> Feed:
    """One with no SOP comes from a simulation."""
    if choice == "sop" and (path := read.text(f"bindgeoinput{index + 1}")):
        return Feed(read.node.resolve(path))
    holder = network.job.scene.node(read.node.parent)
    while holder and holder.type != "dopnet":
        holder = network.job.scene.node(holder.parent)
    if holder and choice in _CONTEXT:
        return feeds_of(network.job, holder).get(_CONTEXT.index(choice), Feed())
    return Feed()


def renumber(body: dict[str, Any], moved: Mapping[int, int]) -> None:
    if "vex" in body:
        body["vex"] = wrangles.renumbered(body["vex"], moved)
    for node in body.get("nodes", {}).values():
        inputs, parms = node.get("inputs", {}), node.get("parms", {})
        for port, wire in inputs.items():
            if found := re.fullmatch(r"(.*\.OpInput)([1-4])", wire):
                inputs[port] = f"{found[1]}{moved.get(int(found[2]) - 1, int(found[2]) - 1) + 1}"
        for name, value in parms.items():
            if isinstance(value, str) and name in ("code", "outercode"):
                parms[name] = wrangles.renumbered(value, moved)
            elif isinstance(value, str) and re.fullmatch("opinput:[0-3]", value):
                parms[name] = f"opinput:{moved.get(int(value[-1]), value[-1])}"
