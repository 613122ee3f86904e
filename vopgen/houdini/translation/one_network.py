"""One VOP network, wrangle, Solver SOP or POP network as a graph with plain names for its inputs and parameters."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from vopgen.cook import channels
from vopgen.cook.blockers import upstream
from vopgen.cook.context import Context
from vopgen.cook.engine import Cooking, Engine
from vopgen.cook.regions import traced_members
from vopgen.errors import Error, Problems, located
from vopgen.graph.dops import CONTEXTS, POP_SOLVER
from vopgen.graph.model import VARIABLE, Json, Wire
from vopgen.graph.paths import file_stem
from vopgen.houdini.description import VOP_CONTAINERS, Node
from vopgen.houdini.translation import wiring
from vopgen.houdini.translation.nodes import STATE, WRANGLES, Translation

NETWORK_TYPES = (*WRANGLES, *VOP_CONTAINERS, "solver", "dopnet")
INPUTS = [f"input{number}" for number in range(4)]
_CARRIER = "/carried"  # a solver around a network that is alone
# For a DOP that is alone: the SOP that does its work, and that SOP's names for its parms.
_OVER_POINTS = {"partgroup": "group", "bindgroup": "group", "bindgrouptype": "grouptype", "bindclass": "class"}
_OVER_VOXELS = {"bindparm#": "bindname#", "binddata#": "bindprimname#", "timescale": "dop_timescale"}
_AS_SOPS: dict[str, tuple[str, Mapping[str, str]]] = {
    **dict.fromkeys(("popwrangle", "geometrywrangle"), ("attribwrangle", _OVER_POINTS)),
    **dict.fromkeys(("popvop", "geometryvop"), ("attribvop", {"partgroup": "bindgroup"})),
    "voppop": ("vopsop", {"vex_source": "vex_group"}),
    "gasfieldwrangle": ("volumewrangle", _OVER_VOXELS),
    "gasfieldvop": ("volumevop", _OVER_VOXELS),
}
_DOP_INPUTS = ("none", "sop", "dopdata", "self", *CONTEXTS, "selfraw")
_ONLY = {"timescale": 1, "activate": 1, "usetimestep": 1, "bindfield_num": 0}


class OneNetwork:
    """Each input passes through a node of its own, so that supplying it changes nothing else."""

    def __init__(self, translation: Translation, node: Node) -> None:
        self._translation, self._job = translation, translation.job
        self.node, self._end = node, node.path
        self.feeds: dict[str, str | None] = {}  # the wire behind each input that has one
        self.result = "particles" if node.type == "dopnet" else INPUTS[0]
        self._free: list[int] = []  # the inputs that have no wire
        self._named: dict[str, str] = {}  # the inputs that stand for what it names
        self._add_nodes()

    def _add_nodes(self) -> None:
        translation, node = self._translation, self.node
        with located(node.path):
            is_dop, solver = node.base_type in _AS_SOPS, self._solver_that_feeds_it()
            translation.opened = solver.path if solver else ""
            for number in range(0 if is_dop else len(INPUTS)):
                try:
                    source, lack = translation.source(node, number), None
                except Error as error:
                    source, lack = None, _required(str(error))
                if source or lack or not number:
                    translation.rewired[node.path, number] = self._add_input(number, source, lack)
            read = self._job.read(node)
            if node.type == "solver" and read.number("useinitialsop") and read.text("initialsop"):
                translation.want(start := node.resolve(read.text("initialsop")))
                first = self.feeds[INPUTS[0]]
                translation.rewired |= {(node.path, 0): first or "", (node.path, -1): self._add_input(0, start)}
            if node.bypassed:
                self._job.notes[node.path].append(
                    f"{node.path} is bypassed in the scene; the graph runs it all the same"
                )
            translation.enabled = node.path
            translation.want(node.path)
            translation.run()
            entry = translation.entries[node.path]
            if node.type not in ("solver", "dopnet"):
                self._as_sop(entry) if is_dop else None
                self._add_others(entry)
            if is_dop or solver:
                self._carry(entry)

    def graph(self) -> Json:
        document, node, read = self._translation.finish(), self.node, self._job.read(self.node)
        if node.type in ("solver", "dopnet"):
            with located(node.path):
                frame = document["frames"]["start"] = round(read.number("startframe", 1))
            document["frames"]["end"] = max(frame, document["frames"]["end"])
        document["geometry"] = {name: {"input": name, "result": name} for name in sorted(self.feeds)}
        document["geometry"].setdefault(self.result, {})["result"] = self._end
        return document | {"outputs": [{"node": self.result, "file": f"{file_stem(node.name)}.$F4.bgeo"}]}

    def _add_input(self, number: int, source: str | None, entry: Json = None) -> str:
        self.feeds[name := INPUTS[number]] = source
        passing = {"type": "null", "inputs": [source]} if source else {"type": "input"}
        self._translation.entries[f"/{name}"] = entry or passing
        return f"/{name}"

    def _solver_that_feeds_it(self) -> Node | None:
        """The Solver SOP to whose previous frame its first input goes back."""
        node, passed = self.node, set()
        while node.path not in passed and not wiring.is_previous_frame(self._job, node):
            passed.add(node.path)
            wire = node.inputs[0].wire if node.inputs else None
            if not wire or not (
                source := self._job.scene.node(posixpath.join(node.parent, wire.node or "").rstrip("/"))
            ):
                return None
            node = source
        solver = wiring.solver_around(self._job, node)
        if solver:
            note = f"only this network repeats on each frame; import {solver.path} for all of its body"
            self._job.notes[self.node.path].append(note)
        return solver

    def _carry(self, entry: Json) -> None:
        state = {STATE: {"start": f"/{INPUTS[0]}", "next": self.node.path}}
        self._translation.entries[_CARRIER] = {"type": "solver", "state": state}
        self._translation.homes[self.node.path] = self._end = _CARRIER
        entry["inputs"] = [_CARRIER, *entry.get("inputs", ())[1:]]

    def _as_sop(self, entry: Json) -> None:
        """A DOP names its inputs in parms. The geometry that it works on is simulated, so that must be supplied."""
        read, (entry["type"], names) = self._job.read(self.node), _AS_SOPS[self.node.base_type]
        for name, value in _ONLY.items():
            if name not in names and read.number(name, value) != value:
                raise Error(f"parm {name}: {read.text(name)!r} is not supported")
        parms, entry["parms"] = entry.get("parms", {}), {}
        for name, raw in parms.items():
            stem, number = name.rstrip("0123456789"), name[len(name.rstrip("0123456789")) :]
            new = names.get(f"{stem}#" if number else name, name).replace("#", number)
            entry["parms"] |= {new: raw} if name != "partgroup" or read.number("usegroup", 1) else {}
        entry["inputs"], simulated = [self._add_input(0, None, _required("it comes from a simulation"))], None
        for number in (1, 2, 3, 0):
            choice = read.choice(f"bindinputmenu{number + 1}", _DOP_INPUTS, "none")
            wire = _CARRIER if "self" in choice and number else None
            if choice != "none" and "self" not in choice:
                source = self._dop_input(choice, read.text(f"bindgeoinput{number + 1}"))
                simulated = None if source else _required("it comes from a simulation")
                wire = self._add_input(number or self._free_input(choice), source, simulated)
            if number:
                entry["inputs"].append(wire)
            elif wire:
                entry["named"] = {"opinput:0": wire}

    def _dop_input(self, choice: str, path: str) -> str | None:
        translation, network = self._translation, self._job.scene.node(self.node.parent)
        if choice == "sop" and path and (source := self.node.resolve(path)) in translation.scene:
            translation.want(source)
            return source
        while network and network.type != "dopnet":
            network = self._job.scene.node(network.parent)
        return translation.source(network, CONTEXTS.index(choice)) if network and choice in CONTEXTS else None

    def _free_input(self, what: str) -> int:
        free = [number for number, name in enumerate(INPUTS) if name not in self.feeds]
        if not free:
            raise Error(f"{what!r} would be a fifth geometry")
        return free[0]

    def _add_others(self, entry: Json) -> None:
        """Every input has a name. A picture whose own name cannot be worked out is one that cannot be read."""
        inputs = entry.setdefault("inputs", [])
        inputs += [None] * (len(INPUTS) - len(inputs))
        for number in (number for number, name in enumerate(INPUTS) if name not in self.feeds):
            inputs[number], self._free = inputs[number] or self._add_input(number, None), [*self._free, number]
        code, engine = self._translation.code(entry), self._job.engine
        for name in re.findall(r"""\bchs\(\s*["'](\w+)["']""", code) if "colormap" in code else ():
            parms = entry.get("spare" if name in entry.get("spare", ()) else "parms", {})
            cooking = Cooking(engine, engine.graph.nodes[self.node.path], Context(1.0))
            try:
                channels.components(cooking, cooking.node, parms.get(name, ""))
            except Error as error:
                parms[name] = f"opdef:{name} ({error})"

    def name_geometries(self, engine: Engine) -> bool:
        """After a check, let each SOP or file that it names stand for an input with no wire, from the last.

        Says whether there were any.
        """
        entry, count = self._translation.entries[self.node.path], len(self._named)
        for node in (
            engine.graph.nodes[path] for path in engine.reads.get(self.node.path, ()) if path[1:] not in self.feeds
        ):
            if node.type == VARIABLE:
                continue
            file, wired = (
                node.owner and node.parms["file"],
                [name for name in self.feeds if self.feeds[name] == node.path],
            )
            if wired:
                self._named[node.path] = f"/{wired[0]}"
            elif self._free and node.path != self.node.path and not (file and "$F" in str(entry)):
                portable = {"type": "file", "parms": {"file": file.removeprefix(f"{engine.graph.folder.as_posix()}/")}}
                made = _required(node.problems[0]) if file and node.problems else portable if file else None
                self._named[file or node.path] = self._add_input(
                    number := self._free.pop(), None if file else node.path, made
                )
                entry["inputs"][number] = None
        entry |= {"named": entry.get("named", {}) | self._named} if self._named else {}
        return len(self._named) > count

    def cut_unread(self, engine: Engine) -> bool:
        """After a check, cut each blocked input that no code reads. Says whether there were any."""
        entries, is_cut = self._translation.entries, False
        for node, declared, fragment, _, _ in traced_members(engine):
            if declared.name not in (*WRANGLES, *VOP_CONTAINERS):
                continue
            wires = {at: wire.node for at, wire in enumerate(node.inputs) if wire}
            blocked = {
                at for at, path in wires.items() if not engine.check.blocked.keys().isdisjoint(upstream(engine, [path]))
            }
            # A trace that had no geometry to go by may have missed what the code reads.
            is_sure = 0 in fragment.looks_for and blocked.isdisjoint(fragment.looks_for)
            code = self._translation.code(entries[node.path])
            for at in wires.keys() - fragment.looks_for - {0}:
                may_read = not is_sure and re.search(rf"(?<![\w.]){at}\b|input:?{at}|OpInput{at + 1}", code)
                if may_read or wires[at] in self._named.values() or wires[at] in engine.reads.get(node.path, ()):
                    continue
                if wires[at][1:] in self.feeds and (at in blocked or entries[wires[at]]["type"] == "input"):
                    entries[wires[at]], self.feeds[wires[at][1:]] = {"type": "null"}, None
                    is_cut = True
                elif at in blocked:
                    entries[node.path]["inputs"][at], is_cut = None, True
        return is_cut

    def blame_inputs(self, engine: Engine, problems: list[str]) -> bool:
        """After a check, block each input that holds what its reader has refused. Says whether there were any."""
        entries, is_blamed = self._translation.entries, False
        for path, source in ((f"/{name}", source) for name, source in self.feeds.items() if source and problems):
            blocked = engine.check.blocked
            with engine.checking(Problems()), (refused := Problems()).at():
                engine.cook(Wire(path, ""), engine.graph.frames.start)
            engine.check.blocked = blocked
            causes = tuple(cause.partition(": ")[2] for cause in refused.found)
            if any(problem.endswith(causes) for problem in problems):
                entries[path], is_blamed = _required(_why_blocked(source, causes)), True
        return is_blamed

    def describe_inputs(self, engine: Engine, aliases: Json) -> set[str]:
        """After a check, mark the inputs that must be supplied, and return the problems that this gets round."""
        needed, blocked, excused = upstream(engine, [self._end]), engine.check.blocked, set[str]()
        for name, source in self.feeds.items():
            behind = [problem for path in upstream(engine, [f"/{name}"]) for problem in blocked.get(path, ())]
            why = engine.graph.nodes[f"/{name}"].parms.get("why")
            if f"/{name}" not in needed and name != self.result:
                del aliases[name]
            elif why := why or (behind and _why_blocked(source or "a file", behind)):
                aliases[name] |= {"required": True, "description": f"{why[0].upper()}{why[1:]}."}
            elif source:
                aliases[name]["description"] = f"It comes from {source}."
            excused.update(behind)
        return excused

    def attributes_wanted(self, engine: Engine) -> list[str]:
        """What its code binds, and only its first input can give."""
        members = [each for each in traced_members(engine) if f"{each.node.path}/".startswith(f"{self.node.path}/")]
        names = {name for member in members for name in member.fragment.looks_for if isinstance(name, str)}
        return sorted(names - {"P", "N"})


def _required(why: str) -> Json:
    return {"type": "input", "parms": {"required": True, "why": why}}


def _why_blocked(source: str, causes: Iterable[str]) -> str:
    return f"it comes from {source}, which cannot be cooked here: {'; '.join(dict.fromkeys(causes))}"


def pop_network_of(translation: Translation, path: str) -> str:
    """A POP Solver stands for its DOP network. Any other path stands for itself."""
    node = translation.scene.node(path)
    network = translation.scene.node(node.parent) if node and node.type == POP_SOLVER else None
    return network.path if network and network.type == "dopnet" else path
