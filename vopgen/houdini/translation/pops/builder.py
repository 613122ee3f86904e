"""What the POPs of one network share, and how each reads its parms and adds its steps."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vopgen.errors import Error, located, unknown
from vopgen.houdini.description import Node, Parm
from vopgen.houdini.translation import wrangles
from vopgen.houdini.translation.job import INPUTS, Feed, Job, Network, feeds_of
from vopgen.houdini.translation.parameters import TYPE_OF_SIZE
from vopgen.houdini.translation.parms import numbers_of
from vopgen.houdini.translation.solver import Plan

PARTICLES = "particles"
CONTEXTS = ("first", "second", "third", "fourth")
MASS = "(f@mass > 0 ? f@mass : 1.0)"

_READERS = {"int": "chi", "float": "chf", "vector2": "chu", "vector": "chv", "vector4": "chp"}
_NO_EFFECT = re.compile(
    r"(std_?switcher|folder|sepparm|label|parmop_|show|guide|bind(inputmenu|geoinput|dopinput)).*|vex_cwdpath|bindgeo"
)
_IDLE = ("", "0", "off", "none")


@dataclass
class Builder:
    job: Job
    network: Node  # the DOP network
    plan: Plan
    physical: dict[str, float] = field(default_factory=dict)  # what the object and solver give a particle that lacks it
    cleared: set[str] = field(default_factory=set)  # the groups of the just born that a step empties

    def name(self, wanted: str, taken: Any) -> str:
        name = re.sub(r"\W", "_", wanted, flags=re.ASCII)
        while name in taken:
            name += "_"
        return name

    def scratch(self, wanted: str) -> str:
        name = self.name(wanted, self.plan.feeds)
        self.plan.feeds[name] = None
        return name

    def geometry(self, feed: Feed | None, wanted: str, *, moves: bool = True) -> str:
        """The geometry that holds a SOP's result, on each frame or on the first alone."""
        for name, other in self.plan.feeds.items():
            if feed and other == feed != Feed() and name != PARTICLES and (name in self.plan.resets) == moves:
                return name
        wired = [index for index, other in feeds_of(self.job, self.network).items() if other == feed]
        name = self.scratch(f"input{wired[0]}" if wired else wanted)
        self.plan.feeds[name] = feed
        self.plan.resets += [name] * (moves and feed is not None)
        return name

    def context(self, choice: str) -> Feed | None:
        return feeds_of(self.job, self.network).get(CONTEXTS.index(choice))

    def default(self, node: Node, attribute: str, value: float) -> None:
        """Give the particles an attribute, so that those born later start at `value` too."""
        self.set_up(node, f"default_{attribute}", f'addpointattrib(0, "{attribute}", float({value}));', "detail")

    def set_up(self, node: Node, name: str, code: str, owner: str) -> None:
        if name not in self.plan.networks:
            self.plan.networks[name] = {"description": node.path, "vex": code}
            self.plan.setup.append({"run": name, "over": PARTICLES, "class": owner})


class Pop:
    """One node on its way into the graph. Any parm that is not among `parms` must be off or empty."""

    def __init__(self, builder: Builder, node: Node, parms: str | None, streams: Sequence[str] = ()) -> None:
        self.builder, self.job, self.node, self.streams = builder, builder.job, node, streams
        self.read = builder.job.read(node)
        self._network = Network(builder.job, node, {})
        known = node.parms if parms is None else parms.split()
        for name in node.parms:
            if name not in known and not _NO_EFFECT.fullmatch(name) and not node.parms[name].spare:
                self.only(name, *_IDLE)
        self.only("bindgeo", "Geometry")

    def only(self, parm: str, *allowed: str) -> None:
        if (text := self.read.text(parm, allowed[0])) not in allowed:
            raise Error(f"parm {parm}: {text!r} is not supported")

    def on(self, toggle: str, default: bool = False) -> bool:
        return bool(self.read.number(toggle, default))

    def menu(self, parm: str, choices: str, default: str = "") -> str:
        """A menu's choice, given its place or its token, which may be cut short. A ! marks one that we lack."""
        marked = choices.split()
        names, token = [each.lstrip("!") for each in marked], self.read.text(parm, default or marked[0])
        found = [name for at, name in enumerate(names) if token in (name, str(at))]
        found = found or [name for name in names if token and (name.startswith(token) or token.startswith(name))]
        if len(found) != 1:
            raise Error(f"parm {parm}: {unknown('choice', token, names)}")
        if found[0] not in marked:
            raise Error(f"parm {parm}: {token!r} is not supported")
        return found[0]

    def at(self, parm: str, frame: float, *default: float) -> list[float]:
        with located(f"parm {parm}"):
            return numbers_of(self.node.parms[parm].at(frame)) if parm in self.node.parms else list(default)

    def setting(self, parm: str, default: Any, type: str = "") -> Any:
        """The graph parameter that holds a parm, or else its default."""
        if parm not in self.node.parms:
            return default
        type = type or (TYPE_OF_SIZE[len(default)] if isinstance(default, list) else "float")
        return {"parameter": self.job.parameters.of(self.node, parm, type, f"{self.node.name}_{parm}")}

    def derived(self, name: str, parms: str, compute: Callable[[float], Sequence[float]]) -> Any:
        """A graph parameter whose value at each frame is worked out from some parms."""
        moves = any(self.node.parms[parm].animated for parm in parms.split() if parm in self.node.parms)
        holder = replace(self.node, parms={name: Parm(lambda frame: tuple(compute(frame)), animated=moves)})
        type = TYPE_OF_SIZE[len(compute(self.job.timeline.start))]
        return {"parameter": self.job.parameters.of(holder, name, type, f"{self.node.name}_{name}")}

    def value(self, parm: str, default: Any, type: str = "") -> str:
        """A parm, as VEX."""
        return self.as_vex(self.setting(parm, default, type))

    def as_vex(self, setting: Any) -> str:
        if isinstance(setting, dict):
            name = setting["parameter"]
            return f'{_READERS[self.job.parameters.declared[name]["type"]]}("{name}")'
        return f"set({', '.join(map(str, map(float, setting)))})" if isinstance(setting, list) else str(float(setting))

    def ramp(self, parm: str, position: str) -> str:
        if parm not in self.node.parms:
            raise Error(f"it has no parm {parm}")
        return f'chramp("{self.setting(parm, None, "ramp")["parameter"]}", {position})'

    def variables(self, **defaults: Any) -> str:
        """Declares a variable for each parm, under its own name, for a VEXpression to change."""
        lines = []
        for name, default in defaults.items():
            type = TYPE_OF_SIZE[len(default)] if isinstance(default, list) else "int" if name == "turb" else "float"
            lines.append(f"{type} {name} = {self.value(name, default, type)};")
        return "\n".join(lines)

    def expression(self, toggle: str, parm: str, default: str = "") -> str:
        """A VEXpression, if it is in use."""
        if toggle and not self.on(toggle):
            return ""
        code = self.read.code(parm) if parm in self.node.parms else default
        if (written := wrangles.written_in(code)) and not re.search(r"\bexport\b", code):
            raise Error(f"parm {parm}: a VEXpression that changes @{min(written)} is not supported")
        self._network.feeds |= self.bound_inputs()
        return f"{{\n{wrangles.adopt(self._network, code)}\n}}" if code.strip() else ""

    def bound_inputs(self) -> dict[int, Feed]:
        """What the node's own parms put behind inputs 1 to 3. This node's path stands for the particles."""
        feeds = {}
        if self.read.text("bindinputmenu1", "none") not in ("none", "0") and "self" not in self.read.text(
            "bindinputmenu1"
        ):
            raise Error("parm bindinputmenu1: input 1 can only be the particles themselves")
        for index in range(1, INPUTS):
            choice = self.read.text(f"bindinputmenu{index + 1}", "none")
            feed = Feed(self.node.path) if "self" in choice else None
            if choice in CONTEXTS:
                feed = self.builder.context(choice) or Feed(self.builder.network.path)
            elif choice == "sop" and (path := self.read.text(f"bindgeoinput{index + 1}")):
                feed = Feed(self.node.resolve(path))
            elif not feed and choice not in ("none", "0"):
                feed = Feed()
            feeds.update({index: feed} if feed else {})
        return feeds

    def inputs(self, feeds: dict[int, Feed]) -> list[str | None]:
        """A step's inputs."""

        def holder(feed: Feed) -> str:
            if feed.sop == self.node.path:
                return PARTICLES
            is_unwired = feed.sop == self.builder.network.path
            return self.builder.geometry(None if is_unwired else feed, feed.sop.rpartition("/")[2] or self.node.name)

        names = [holder(feeds[index]) if index in feeds else None for index in range(1, INPUTS)]
        while names and names[-1] is None:
            names.pop()
        return names

    def chosen(self) -> str:
        """The test, in VEX, of whether the node acts on a particle; empty if it acts on all."""
        tests = []
        activate = self.node.parms.get("activate")
        if activate and (activate.animated or self.read.number("activate") <= 0):
            tests.append(f"{self.value('activate', 1)} > 0")
        if self.streams:
            tests.append(f"({' || '.join(f'i@group_{stream}' for stream in self.streams)})")
        if self.on("usegroup"):
            tests += filter(None, [member("point", self.read.text("partgroup"))])
        return " && ".join(tests)

    def network(self, code: str, suffix: str = "") -> str:
        name = self.builder.name(self.node.name + suffix, self.builder.plan.networks)
        renamed = {own: other for own, other in sorted(self._network.names.items()) if own != other}
        body = {"description": self.node.path, "vex": _indented(code)}
        self.builder.plan.networks[name] = {**body, **({"parameters": renamed} if renamed else {})}
        return name

    def run(self, code: str, suffix: str = "", over: str = PARTICLES, owner: str = "point") -> None:
        """Add a step. Its code may name any of the graph's geometries in place of an input."""
        step: dict[str, Any] = {"run": self.network(code, suffix), "over": over, "class": owner}
        if inputs := self.inputs(self._network.feeds):
            step["inputs"] = inputs
        self.builder.plan.steps.append(step)

    def act(self, code: str) -> None:
        """Add a step for the particles that the node acts on."""
        test = self.chosen()
        self.run(f"if ({test}) {{\n{code}\n}}" if test else code)


def _indented(code: str) -> str:
    depth, lines = 0, []
    for line in filter(None, map(str.strip, code.split("\n"))):
        depth = max(depth - line.startswith("}"), 0)
        lines.append(f"{'    ' * depth}{line}\n")
        depth += line.endswith("{")
    return "".join(lines)


def member(owner: str, pattern: str, geometry: str = "0", number: str = "@elemnum") -> str:
    """A group pattern as a test in VEX; empty if it takes everything."""
    pattern = pattern.strip()
    if pattern in ("", "*"):
        return ""
    if geometry == "0" and re.fullmatch(r"[A-Za-z_]\w*", pattern, re.ASCII):
        return f"i@group_{pattern}"
    return f"in{owner}group({geometry}, {quoted(pattern)}, {number})"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def group_name(pop: Pop, parm: str, prefix: str = "") -> str:
    """The name of a group that a node makes. Houdini also turns what cannot be in a name into _."""
    text = pop.read.text(parm).strip()
    return re.sub(r"\W", "_", prefix + text, flags=re.ASCII) if text else ""
