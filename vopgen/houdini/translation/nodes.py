"""A scene's nodes as those of a graph, one for one. Whatever is wrong with a node stays with it."""

import os
import posixpath
import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import PureWindowsPath
from string import digits

from vopgen.cook.objects import OBJECT_PARMS
from vopgen.errors import Error, Problems
from vopgen.graph.dops import SOP_SOLVERS
from vopgen.graph.expressions.matrices import IDENTITY
from vopgen.graph.model import OBJECT, VOP, Json
from vopgen.houdini.description import VOP_CONTAINERS, Node
from vopgen.houdini.translation import wiring
from vopgen.houdini.translation.job import Job
from vopgen.houdini.translation.references import references, texts_in
from vopgen.houdini.translation.vop_parms import Network
from vopgen.houdini.translation.vops import Flattening
from vopgen.houdini.translation.wiring import SOLVER_BODY
from vopgen.tracing.declaration import sop_types
from vopgen.tracing.parms import Text

WRANGLES = ("attribwrangle", "pointwrangle", "volumewrangle", "popwrangle", "geometrywrangle", "gasfieldwrangle")
STATE = "geo"  # of a Solver SOP
_WITH_BODIES = ("subnet", "foreach", "solver", "dopnet", *SOP_SOLVERS)
_RANGES = ("FSTART", "FEND", "RFSTART", "RFEND")  # which the defaults of parms read
LEFT_OUT = "this graph holds only its parms; import it, or the whole scene"


class Translation:
    """Call `want` for some nodes, and `finish`. They come with all that they are wired to or name."""

    def __init__(self, job: Job, fed: Collection[str] = ()) -> None:
        self.job, self.scene = job, job.scene
        self._fed = fed  # SOPs whose geometry will come from files
        self.stand_ins: dict[str, tuple[str, int]] = {}  # by the path of each File SOP for those, its SOP and output
        self._is_everything = False
        self.entries: dict[str, Json] = {}  # by path, with whole paths for wires and no bodies yet
        self.networks: dict[str, Json] = {}
        self.files: dict[str, bytes] = {}  # stored geometry, by the path of the node that is to read it
        self.homes: dict[str, str] = {}  # by path, the node whose body holds it, where that is not the scene's
        self.rewired: dict[tuple[str, int], str] = {}  # by node and input, what stands in for the scene's wire
        self.opened = ""  # a Solver SOP that does not simulate: its previous frame is its first input
        self.enabled = ""  # a node that is cooked even if it is bypassed
        self._whole: set[str] = set()
        self._waiting: deque[tuple[str, bool]] = deque()

    def want(self, path: str | None, is_whole: bool = True) -> None:
        """A node, or with `is_whole` off only its parms."""
        if path and path not in self._whole and (is_whole or path not in self.entries) and self._is_node(path):
            self._whole |= {path} if is_whole else set()
            self.entries.setdefault(path, {})
            self._waiting.append((path, is_whole))

    def is_whole(self, path: str) -> bool:
        return path in self._whole and not self.entries[path].get("bypass")

    def want_everything(self) -> None:
        """All the objects, and the SOPs and DOPs of those that have geometry."""
        waiting, self._is_everything = deque(["/obj"]), True
        while waiting:
            for path in self.scene.paths_in(waiting.popleft()):
                try:
                    type = self._type(self._node(path))
                except Error:
                    type = "damaged"
                is_opened = type in (*_WITH_BODIES, f"{OBJECT}geo", f"{OBJECT}subnet", f"{OBJECT}objnet", "objnet")
                self.want(path, is_opened or not type.startswith(OBJECT))
                waiting += [path + SOLVER_BODY * (type == "solver")] * is_opened

    def run(self) -> None:
        while self._waiting:
            path, is_whole = self._waiting.popleft()
            if is_whole or path not in self._whole:
                self._translate(path, is_whole)

    def finish(self) -> Json:
        """The graph, with no outputs yet."""
        self.run()
        settings = self.scene.settings
        for path, entry in self.entries.items():
            held = self.job.settled[path] & {*entry.get("parms", ()), *entry.get("spare", ())}
            entry |= {"settled": sorted(held)} if held else {}
            entry |= {"notes": list(dict.fromkeys(self.job.notes[path]))} if path in self.job.notes else {}
        text = "\n".join(texts_in([self.entries, self.networks]))
        for entry in () if self._is_everything else self.entries.values():
            if entry["type"].startswith(OBJECT):  # which has hundreds of spare parms for renderers
                spare = entry.get("spare", {})
                for name in [
                    name
                    for name in spare
                    if name not in (*OBJECT_PARMS, "pretransform") and name.rstrip(digits) not in text
                ]:
                    del spare[name]
        nodes, used = self._nested(), [*_RANGES, *sorted(set(re.findall(r"\$\{?(\w+)", text)))]
        return {
            "version": 2,
            "description": PureWindowsPath(settings.file).name,
            "frames": {"start": settings.start, "end": settings.end, "fps": settings.fps},
            "variables": {name: settings.variables[name] for name in used if name in settings.variables},
            "networks": self.networks,
            "nodes": nodes,
        }

    def source(self, node: Node, index: int) -> str | None:
        """The wire on an input, looking out through the inputs of subnets."""
        while (node.path, index) not in self.rewired:
            if not 0 <= index < len(node.inputs) or not (wire := node.inputs[index].wire):
                return None
            if wire.node is None:
                if not (outer := wiring.solver_around(self.job, node) or self.scene.node(node.parent)):
                    raise Error("it reads an input of a subnet, and is not in one")
                node, index = outer, wire.output
                continue
            if (path := f"{node.parent}/{wire.node}") not in self.scene:
                raise Error(f"it is wired to {wire.node!r}, which the scene does not have")
            if wire.output and path in self._fed:
                self.entries[further := f"{path}/output{wire.output}"] = {"type": "file", "parms": {"file": ""}}
                self.stand_ins[further] = path, wire.output
                return further
            if wire.output and self._type(source := self._node(path)) == "subnet" and not source.bypassed:
                inner = wiring.output_of(self.job, path, wire.output)  # so that it does not cook the others
                self.want(inner)
                return inner
            self.want(path)
            return f"{path}.{wire.output}" if wire.output else path
        return self.rewired[node.path, index]

    def _is_node(self, path: str) -> bool:
        return path.count("/") > 1 and path in self.scene

    def _node(self, path: str) -> Node:
        node = self.scene.node(path)
        assert node
        return node

    def _around(self, path: str) -> Iterator[str]:
        while (path := posixpath.dirname(path)) != "/":
            yield from [path] * self._is_node(path)

    def _type(self, node: Node) -> str:
        if node.is_object:
            return node.type if node.type == "dopnet" else OBJECT + node.type
        around = [self._node(path).base_type for path in self._around(node.path)]
        if not node.path.startswith("/obj/") or any(type in (*VOP_CONTAINERS, "matnet", "shopnet") for type in around):
            return VOP + node.type
        is_dop = next((type for type in around if type != "subnet"), "") == "dopnet"
        has_own_meaning = is_dop or node.base_type in (*WRANGLES, *VOP_CONTAINERS, "solver")
        is_asset = node.is_unlocked or (node.library and node.type not in sop_types())
        return "subnet" if node.type == "sopnet" or (is_asset and not has_own_meaning) else node.type or "null"

    def _translate(self, path: str, is_whole: bool) -> None:
        problems, entry = Problems(), self.entries[path]
        entry.clear()
        entry["type"] = "null"
        self.want(next(self._around(path), None), is_whole=False)
        with problems.at():
            node = self._node(path)
            if not node.type and node.is_object:
                raise Error("damaged: it has no type")
            entry["type"] = self._type(node)
            self._add_parms(node, entry)
            if is_whole and not entry["type"].startswith(VOP):
                self._add_wires(node, entry, problems)
            elif not entry["type"].startswith(VOP):
                problems.add(LEFT_OUT)
        if entry["type"] in ("solver", "block_begin", "block_end") and "state" not in entry and problems.found:
            entry["type"] = "null"
        for other, is_cooked in references(self.scene, path, [entry.get("parms"), entry.get("spare")]):
            self.want(other, is_cooked and path not in self._fed)
        if problems.found:
            entry["problems"] = list(dict.fromkeys(problems.found))
            entry.pop("bypass", None)
        for field in [field for field, value in entry.items() if not value]:
            del entry[field]

    def _add_parms(self, node: Node, entry: Json) -> None:
        declared = sop_types().get(entry["type"])
        parms, spare = entry.setdefault("parms", {}), entry.setdefault("spare", {})
        for name in node.parms:
            parm = declared and declared.parm(name)
            try:
                raw = self.job.parm(node, name)
            except Error as error:
                raw = {"problem": str(error).removeprefix(f"parm {name}: ")}
            if isinstance(parm, Text) and isinstance(raw, int | float):
                raw = repr(raw)
            elif name in ("snippet", "vexsnippet") and isinstance(raw, dict) and "expand" in raw:
                raw = raw | {"code": True}
            if raw != []:
                (spare if name in node.spare and not parm else parms)[name] = raw
        for name, parm in declared.parms.items() if declared else ():
            if parm.formerly is not None:
                parms.setdefault(name, parm.formerly)
        if node.is_object:
            wire = node.inputs[0].wire if node.inputs else None
            entry["parent"] = wire and posixpath.join(node.parent, wire.node or "").rstrip("/")
            self.want(entry["parent"], is_whole=False)
            parms.setdefault("xOrd", "srt")  # by which a DOP network is known to be an object
            spare |= {"pretransform": list(node.pretransform)} if tuple(node.pretransform) not in ((), IDENTITY) else {}
        entry["flags"] = [flag for flag in node.flags if flag != "bypass"]
        entry["position"] = list(node.position)

    def _add_wires(self, node: Node, entry: Json, problems: Problems) -> None:
        job, type = self.job, entry["type"]
        node = replace(node, flags=(), stored_geometry=None) if node.path == self.enabled else node
        if node.path in self._fed or (node.stored_geometry and not node.bypassed):
            if node.path in self._fed:
                self.stand_ins[node.path] = node.path, 0
            elif node.stored_geometry:
                self.files[node.path] = node.stored_geometry()
            kept = {name: raw for name, raw in entry["parms"].items() if name != "stash"}
            entry |= {"type": "file", "description": f"The geometry of this {node.type} SOP."}
            entry["parms"] = {"file": ""}  # until it has been written somewhere
            entry["spare"] |= {name: raw for name, raw in kept.items() if not sop_types()["file"].parm(name)}
            return
        rewired = [index for path, index in self.rewired if path == node.path]
        count = 0 if node.is_object else max([len(node.inputs) - 1, *rewired]) + 1
        entry["inputs"] = inputs = [self.source(node, index) for index in range(count)]
        while inputs and inputs[-1] is None:
            inputs.pop()
        entry["bypass"] = node.bypassed
        if (number := wiring.solver_input(job, node)) is not None or wiring.is_previous_frame(job, node):
            solver = wiring.solver_around(job, node)
            assert solver
            is_state = number is None and solver.path != self.opened
            self.want(solver.path, is_state)
            entry |= {"type": "null", "inputs": [solver.path if is_state else self.source(solver, number or 0)]}
            entry["parms"] = {}
        elif type == "solver":
            self._add_state(node, entry)
        elif node.problem and (type not in sop_types() or type == "vopsop") and not node.bypassed:
            raise Error(node.problem)
        elif type in _WITH_BODIES or node.is_object:
            entry["result"] = self._results(node, type)
        elif type in ("block_begin", "block_end"):
            read = job.read(node)
            for name in {"blockpath", "templatepath", "method"} & {*node.parms} - {"method" * (type == "block_end")}:
                entry["parms"][name] = read.text(name)
            entry["parms"] |= {"method": int(read.text("method"))} if read.text("method").isdecimal() else {}
        elif node.base_type in VOP_CONTAINERS and not node.bypassed:
            self._add_network(node, entry, problems)
        if (studios := _studio_colours()) and "ocio_transform" in re.sub(r"(?m)//.*", "", self.code(entry)):
            problems.add(f"ocio_transform knows only Houdini's own colour spaces, and OCIO is set to {studios}")
        if node.is_unlocked and type != "subnet":
            job.notes[node.path].append(
                f"{node.path} is unlocked, but is cooked as its type says, whatever was changed inside"
            )

    def code(self, entry: Json) -> str:
        return "\n".join(texts_in([entry.get("parms", {}).get("snippet"), self.networks.get(entry.get("network", ""))]))

    def _results(self, node: Node, type: str) -> list[str]:
        shown, output = wiring.displayed_in(self.job, node.path), wiring.output_of(self.job, node.path)
        if type == f"{OBJECT}subnet" or any(child.is_object for child in wiring.readable_children(self.job, node.path)):
            return []
        paths = [shown or output] if type == "dopnet" else [shown, output] if node.is_object else [output]
        for path in paths:
            self.want(path)
        return list(filter(None, dict.fromkeys(paths)))

    def _add_state(self, node: Node, entry: Json) -> None:
        read, start = self.job.read(node), self.source(node, 0)
        if read.number("useinitialsop") and read.text("initialsop") and (node.path, -1) not in self.rewired:
            if (start := node.resolve(read.text("initialsop"))) not in self.scene:
                raise Error(f"parm initialsop: there is no node {start}")
            self.want(start)
        if not (last := wiring.output_of(self.job, node.path + SOLVER_BODY)):
            raise Error("its body has no output")
        self.want(last)
        entry["state"] = {STATE: {"start": self.rewired.get((node.path, -1), start), "next": last}}
        entry["parms"].setdefault("startframe", 1)
        # Expressions in the body look for the solver's inputs here.
        self.entries[f"{node.path}/d"] = {"type": "subnet", "inputs": list(entry["inputs"])}

    def _add_network(self, node: Node, entry: Json, problems: Problems) -> None:
        network = Network(self.job, node)
        nodes = Flattening(network).run()
        place = re.compile(rf"^{re.escape(node.path)}/(\S*): ")
        problems.found += [place.sub(r"node '\1': ", problem) for problem in network.problems.found]
        self.networks[node.path] = {"nodes": nodes} | ({"parameters": network.names} if network.names else {})
        entry["network"] = node.path
        entry["parms"] = {name: raw for name, raw in entry["parms"].items() if name not in network.promoted}
        entry["spare"] |= network.promoted
        found = list(references(self.scene, node.path, [f'"{path}"' for path in network.names.values()]))
        for name, vop in nodes.items():
            parms = vop.get("parms", {})
            held = [f'"{raw["parameter"]}"' for raw in parms.values() if isinstance(raw, dict) and "parameter" in raw]
            found += references(self.scene, f"{node.path}/{name}", parms)
            found += references(self.scene, node.path, [parms, held])
        for other, is_cooked in found:
            self.want(other, is_cooked)

    def _nested(self) -> Json:
        """Each node in the body of its parent, if that has one, and with wires to its siblings by their names."""
        bodies: dict[str, Json] = {"": {}}
        homes = {path: self.homes.get(path) or self._home(path) for path in self.entries}

        def name(path: str, home: str) -> str:
            return path.removeprefix(f"{home}/") if home else path

        def wire(text: str | None, home: str) -> str | None:
            is_near = text and homes.get(text if text in homes else text.rpartition(".")[0]) == home
            return name(text, home) if text and is_near else text

        for path, given in self.entries.items():
            entry, home = dict(given), homes[path]
            entry |= {"inputs": [wire(each, home) for each in entry["inputs"]]} if "inputs" in entry else {}
            entry |= {"result": [wire(each, path) for each in entry["result"]]} if "result" in entry else {}
            bodies.setdefault(home, {})[name(path, home)] = entry
        for path in bodies.keys() - {""}:
            bodies[homes[path]][name(path, homes[path])]["body"] = bodies[path]
        return bodies[""]

    def _home(self, path: str) -> str:
        parent = posixpath.dirname(path)
        for inside in (SOLVER_BODY, "/d"):
            if self.entries.get(parent.removesuffix(inside), {}).get("type") == "solver":
                return parent.removesuffix(inside)
        type = self.entries.get(parent, {}).get("type", "")
        return parent if type in _WITH_BODIES or type.startswith(OBJECT) else ""


def _studio_colours() -> str:
    configuration = os.environ.get("OCIO", "")
    return "" if PureWindowsPath(configuration).name.startswith("houdini-config") else configuration


def displayed_objects(job: Job, path: str = "/obj") -> Mapping[str, str]:
    """The type of each by its path, with those in subnets. One that is shown only at some frames counts."""
    children = wiring.readable_children(job, path)
    whole = {node.path for node in children if node.type}
    found = {each: "geo" for each in job.scene.paths_in(path) if each not in whole}  # which may be, for all we know
    for node in (node for node in children if node.type):
        switch, shows = node.parms.get("tdisplay", "off"), node.parms.get("display", 1)
        if "display" in node.flags and node.is_object and (switch in ("off", 0) or shows != 0):
            found |= displayed_objects(job, node.path) if node.type == "subnet" else {node.path: node.type}
    return found
