"""The SOPs in words, from their declarations, for `vopgen nodes` and the manual."""

import json
import math
from collections import defaultdict
from typing import NamedTuple

from vopgen.graph.model import VARIABLE
from vopgen.tracing.declaration import SopType, sop_types
from vopgen.tracing.parms import Fixed, Float, Menu, Parm, Ramp

_ORDERS = {
    "confirmed": "as in Houdini",
    "unconfirmed": "not confirmed to be Houdini's",
    "different": "not as in Houdini",
}


def by_family() -> dict[str, list[SopType]]:
    found = defaultdict(list)
    for name, declared in sorted(sop_types().items()):
        if name != VARIABLE and "<" not in name:  # which no graph holds
            found[declared.function.__module__.split(".")[2]].append(declared)
    return dict(sorted(found.items()))


def named(name: str) -> list[SopType]:
    """Without a version, a name stands for all of them. A DOP needs no prefix, unless a SOP has its name."""
    types = [each for family in by_family().values() for each in family]
    sops, dops = (
        [each for each in types if wanted in (each.name, each.name.partition("::")[0])]
        for wanted in (name, f"Dop/{name}")
    )
    return sops or dops


def sections(declared: SopType) -> dict[str, list[str]]:
    """What there is to list about a type, by heading."""
    least, most = declared.inputs
    parms = {name: _parm(name, parm) for name, parm in declared.parms.items()}
    fixed = [parms.pop(name) for name, parm in declared.parms.items() if isinstance(parm, Fixed)]
    found = {
        "inputs": [
            f"{least} or more" if most is None else f"{least} to {most}" if least < most else f"{most or 'none'}"
        ],
        "parms": list(parms.values()),
        "parms that work only at their defaults": fixed,
        "parms without effect": declared.ignored.split(),
        "order of elements": [_ORDERS[declared.order]] if declared.order else [],
    }
    return {heading: items for heading, items in found.items() if items}


class Described(NamedTuple):
    """A parm in words. A menu has `choices` in place of a `type`."""

    type: str
    choices: list[str]
    default: str
    notes: str


def described(parm: Parm) -> Described:
    choices = [token for token in parm.tokens if token not in parm.without] if isinstance(parm, Menu) else []
    kind = "" if isinstance(parm, Menu | Fixed) else str(parm.type or type(parm).__name__.lower())
    notes = [parm.help] if parm.help else []
    notes += [f"with {parm.toggle}"] if parm.toggle else []
    if isinstance(parm, Float):
        limits = {"at least": parm.least, "at most": parm.most}
        notes += [f"{word} {limit:,}" for word, limit in limits.items() if math.isfinite(limit)]
    if isinstance(parm, Menu) and parm.without:
        notes.append(f"not supported: {', '.join(parm.without)}")
    is_ramp = isinstance(parm, Ramp) or (isinstance(parm.default, tuple) and "position" in str(parm.default))
    return Described(kind, choices, "" if is_ramp else json.dumps(parm.default), "; ".join(notes))


def _parm(name: str, parm: Parm) -> str:
    kind, choices, default, notes = described(parm)
    kind = kind or " | ".join(choices)
    return name + f": {kind}" * bool(kind) + f" = {default}" * bool(default) + f" ({notes})" * bool(notes)
