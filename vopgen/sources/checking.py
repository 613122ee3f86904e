"""Check a source against the declarations, and put its nodes in cooking order. Standard library only."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from vopgen.errors import Error, Problems, unknown
from vopgen.sources.declarations import SOPS, Parm, Settings

MOST_INSTANCES = 100_000


@dataclass(frozen=True)
class Checked:
    name: str
    type: str
    inputs: list[str]  # those that affect the result
    settings: Settings


def check(source: Mapping[str, Any], frame: int = 1) -> list[Checked]:
    """The nodes that reach the output, each after its inputs. Raises all the mistakes among them."""
    nodes, problems = source["nodes"], Problems()
    checked: dict[str, Checked] = {}
    pending, seen = [("source output", source["output"])], set()
    while pending:
        place, name = pending.pop()
        if name not in nodes:
            problems.add(f"{place}: {unknown('SOP', name, nodes)}")
        elif name not in seen:
            seen.add(name)
            with problems.at(f"SOP {name}"):
                checked[name] = _check_node(name, nodes[name], frame)
                pending += [(f"SOP {name}", other) for other in checked[name].inputs]
    problems.raise_any()
    try:
        order = TopologicalSorter({name: node.inputs for name, node in checked.items()}).static_order()
        ordered = [checked[name] for name in order]
    except CycleError as cycle:
        raise Error(f"SOPs feed each other in a cycle: {' -> '.join(cycle.args[1])}") from None
    _refuse_quadrics(ordered)
    return ordered


def read_settings(type: str, given: Callable[[str], Any]) -> dict[str, Any]:
    """The parms that affect the result. `given` returns a parm's value, or None for its default.

    It is not asked for the others, so an expression that we cannot evaluate does no harm there.
    """
    settings: dict[str, Any] = {}
    problems = Problems()
    for pattern, parm in SOPS[type].parms.items():
        instances = settings.get(parm.count, 0) if parm.count else int(parm.matters(settings))
        if instances > MOST_INSTANCES:
            raise Error(f"parm {parm.count}: {instances} is more than the limit of {MOST_INSTANCES:,}")
        for index in range(parm.first, parm.first + instances):
            name = pattern.replace("#", str(index))
            with problems.at(f"parm {name}"):
                value = given(name)
                settings[name] = parm.default if value is None else _supported(parm, _converted(parm, value))
    problems.raise_any()
    return settings


def used_inputs(type: str, settings: Settings, inputs: Sequence[str | None]) -> list[str]:
    sop, wired = SOPS[type], [name for name in inputs if name is not None]
    if sop.inputs is not None and any(name is not None for name in inputs[sop.inputs :]):
        raise Error(f"a {type} SOP with {('an', 'a second', 'a fifth')[min(sop.inputs, 2)]} input is not supported")
    if sop.needs_input and not wired:
        raise Error(f"a {type} SOP needs an input")
    if type == "switch" and wired:
        return [wired[min(max(settings["input"], 0), len(wired) - 1)]]
    return wired if settings.get("copyinput", True) else []


def is_animated(source: Mapping[str, Any]) -> bool:
    nodes = source["nodes"].values()
    has_values_by_frame = any(isinstance(value, Mapping) for node in nodes for value in node.get("parms", {}).values())
    return has_values_by_frame or any(node.get("animated") for node in nodes)


def _check_node(name: str, node: Mapping[str, Any], frame: int) -> Checked:
    type, parms = node["type"], node.get("parms", {})
    if type not in SOPS:
        raise Error(unknown("SOP type", type, SOPS))
    if ("graph" in node) != (type == "network"):
        raise Error("a network SOP needs a 'graph', and no other takes one")
    sop = SOPS[type]
    if strangers := [parm for parm in parms if not sop.parm(parm)]:
        raise Error(*(unknown("parm", parm, sop.parms) for parm in strangers))
    settings = read_settings(type, lambda parm: _at_frame(parms.get(parm), frame))
    for parm in parms:
        if (declared := sop.parm(parm)) and declared.count and parm not in settings:
            raise Error(f"parm {parm} lies beyond the count in {declared.count!r}")
    inputs = node.get("inputs", [])
    if type == "network":
        settings = {"graph": node["graph"], "names": [f"input{n}" for n, fed in enumerate(inputs) if fed is not None]}
    return Checked(name, type, used_inputs(type, settings, inputs), settings)


def _at_frame(value: Any, frame: int) -> Any:
    if not isinstance(value, Mapping):
        return value
    return value["values"][min(max(frame - int(value["start"]), 0), len(value["values"]) - 1)]


def _refuse_quadrics(nodes: Sequence[Checked]) -> None:
    """A primitive sphere, circle or tube is cooked as a fine mesh. That will do for its surface, but not its points."""
    reaching: dict[str, list[str]] = {}
    for node in nodes:
        if node.type in ("sphere", "circle", "tube") and node.settings["type"] == "prim":
            reaching[node.name] = [node.name]
        elif node.type.startswith("scatter") or node.type == "volume":
            reaching[node.name] = []
        else:
            reaching[node.name] = list(dict.fromkeys(name for other in node.inputs for name in reaching[other]))
    problem = "parm type: 'prim' is supported only ahead of a scatter or a volume; use 'poly'"
    if reaching[nodes[-1].name]:
        raise Error(*(f"SOP {name}: {problem}" for name in reaching[nodes[-1].name]))


def _converted(parm: Parm, value: Any) -> Any:
    default = parm.default
    if isinstance(default, tuple):
        values = value if isinstance(value, (list, tuple)) else [value] * len(default)
        if len(values) != len(default):
            raise Error(f"expected {len(default)} numbers, not {value!r}")
        return tuple(_number(item, default[0], parm.least) for item in values)
    if parm.menu:
        if isinstance(value, (int, float)) and value in range(len(parm.menu)):
            return parm.menu[int(value)]
        if value not in parm.menu:
            raise Error(unknown("setting", str(value), parm.menu))
        return value
    if isinstance(default, str):
        if not isinstance(value, str):
            raise Error(f"expected text, not {value!r}")
        return value
    if isinstance(default, bool) and value in ("on", "off"):
        return value == "on"
    return _number(value, default, parm.least)


def _number(value: Any, like: float, least: float | None) -> float:
    if not isinstance(value, (int, float)) or not abs(value) < 3e38 or math.isnan(value):
        raise Error(f"expected a finite number, not {value!r}")
    if least is not None and value < least:
        raise Error(f"expected at least {least}, not {value!r}")
    return type(like)(value)


def _supported(parm: Parm, value: Any) -> Any:
    if parm.only and value not in parm.only:
        raise Error(f"{value!r} is not supported, only {', '.join(map(repr, parm.only))}")
    return value
