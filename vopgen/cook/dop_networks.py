"""The nodes that bring geometry into a DOP network and out of it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from vopgen.cook import dops, files, objects
from vopgen.cook.engine import Cooking, Pull
from vopgen.cook.node_functions import wire_named
from vopgen.errors import Error, located
from vopgen.geometry import POSITIONS, group_name
from vopgen.geometry.primitives import is_hidden
from vopgen.graph import Sop
from vopgen.graph.dops import BEFORE, GEOMETRY, PREFIX, SIMULATED, SOLVER, SOP_SOLVERS, SOURCE, kind
from vopgen.graph.model import Wire
from vopgen.graph.paths import file_in
from vopgen.patterns import matches
from vopgen.runtime.executor import Located
from vopgen.runtime.geometry import Cooked
from vopgen.tracing.declaration import sop, sop_type, sop_types
from vopgen.tracing.parms import Count, Fixed, Float, Int, Menu, Text, Toggle
from vopgen.types import Owner


@sop(
    "dopnet",
    inputs=(0, 4),
    parms={
        "startframe": Int(1),
        "substep": Int(1, 1),
        "timescale": Float(1.0),
        "timestep": Float({"expr": 'ch("timescale") / (max(ch("substep"), 1) * $FPS)'}),
        "timeoffset": Float({"expr": '(ch("startframe") - 1) / $FPS'}),
        "numobj": Count(1),
        "enable#": Toggle(True),
        "objname#": Text("*"),
        "dataname#": Text(),
        "isplayer": Fixed(0),
        "initialstate": Fixed(""),
        "timeless": Fixed(0),
    },
    takes_any_parm=True,
)
def dopnet(cooking: Cooking) -> Pull[Cooked]:
    """Simulates the DOPs of its `body`, and gives the geometry of the objects whose names fit `objname1` and so on.

    A POP Network is one of these. `result` names the last DOP, if that is not an Output.
    """

    def find(cooking: Cooking) -> Iterator[_Data]:
        for number in cooking.parm("numobj"):
            if cooking.parm(f"enable{number}"):
                yield from _data(
                    cooking, cooking.node, cooking.parm(f"objname{number}"), cooking.parm(f"dataname{number}")
                )

    return (yield from _fetched(cooking, find))


class _Data(NamedTuple):
    """An object's geometry: `start` from the frame on which it is `made`, and `result` once it is `solved`."""

    made: int
    start: Wire | None
    solved: int
    result: Wire


def _data(cooking: Cooking, network: Sop, pattern: str, name: str) -> Iterator[_Data]:
    """That of each object whose name or number fits a pattern."""
    name = name or GEOMETRY
    for number, made in enumerate(dops.objects(cooking, network)):
        if not matches(pattern, dops.object_name(cooking, made)) and str(number) not in pattern.split():
            continue
        if kind(made) == "groundplane":
            cooking.engine.runtime.console.warn(f"{made.place}: the grid that Houdini shows for it is left out")
            continue
        if kind(made) not in (*SIMULATED, "staticobject"):
            raise Located(f"{made.place}: {_why_no_object(made)}")
        frame, is_solved = dops.creation(cooking, made)
        solver = cooking.engine.graph.nodes.get(f"{made.path}/{SOLVER}")
        if solver and name in solver.state:
            yield _Data(frame, solver.state[name].start, frame + (not is_solved), Wire(solver.path, name))
        elif solver and not solver.state:  # which is a refusal
            yield _Data(frame, None, frame, Wire(solver.path, ""))
        elif not solver and name == GEOMETRY:
            yield _Data(frame, None, frame, Wire(f"{made.path}/{SOURCE}", ""))


def _why_no_object(node: Sop) -> str:
    if node.type not in sop_types():
        return f"the {kind(node)} DOP is not supported"
    return (
        "it stands where an object should, and no object reaches it. Wire a POP Object into a POP Solver's first "
        "input, and POPs into its second or third"
    )


def _fetched(cooking: Cooking, find: Callable[[Cooking], Iterable[_Data]]) -> Pull[Cooked]:
    """What is found is kept until a parm is set, unless it depends on the time."""
    engine, parts = cooking.engine, []
    revision, found = engine.known.get((_Data, cooking.node.path), (-1, ()))
    if revision != engine.revision:
        found = list(find(cooking))
        engine.known[_Data, cooking.node.path] = -1 if cooking.mask else engine.revision, found
        for each in found:
            _need(cooking, each.result)
    frame = math.inf if engine.check.is_running else cooking.frame + 1e-9
    for each in found:
        if scope := cooking.context.scope(each.result.node):  # for one of its own DOPs, which gets the last step
            cooking.mask |= scope.bit
            parts.append(scope.variable(each.result.port))
        elif frame >= each.made:
            parts.append(
                (yield from cooking.pull(each.result) if frame >= each.solved else cooking.pull(each.start, each.made))
            )
    return _joined(cooking, parts)


def _joined(cooking: Cooking, parts: Sequence[Cooked]) -> Cooked:
    if len(parts) < 2:
        return parts[0] if parts else cooking.engine.empty
    return cooking.apply(sop_type("merge"), parts)[0]


def _network_at(cooking: Cooking) -> Sop:
    with located("parm doppath"):
        wire = wire_named(cooking, cooking.node, cooking.parm("doppath"))
        network = cooking.engine.graph.nodes[wire.node] if wire else None
        if not network or network.type != "dopnet":
            raise Error(f"{cooking.parm('doppath')!r} is not a DOP network")
    return network


@sop(
    "dopimport dopimport::2.0",
    inputs=(0, 1),
    parms={
        "doppath": Text(kind="node"),
        "objpattern": Text("*"),
        "importstyle": Menu(
            "fetch xform points stamp pack fetchpacked fetchunpacked", without="xform points stamp pack fetchpacked"
        ),
        "geodatapath": Text(),
        "relpattern": Fixed(""),
        "pack": Fixed(0),
        "inverseop": Fixed(0),
        "keepworldspacepos": Toggle(True),
        "addtoexistingvel": Toggle(True),
        "pointvels": Menu("none instant integrate"),
    },
    ignored="folder* spacer *label pointsquicksetup customparms donotsim singleobject pivot viewportlod importbyname "
    "objectnames doposxform doxform dogeoxform centeratpivot addname adddop* dop*attrib "
    "deleteabandoned integrateovertime transferattributes transfergroups useobjidgroups xformattribs",
)
def dopimport(cooking: Cooking) -> Pull[Cooked]:
    """Fetches the geometry of a DOP network's objects. The objects that it can simulate have no motion of their own."""

    def find(cooking: Cooking) -> Iterator[_Data]:
        cooking.parm("importstyle")
        dops.check_fixed(cooking, cooking.node)
        return _data(cooking, _network_at(cooking), cooking.parm("objpattern"), cooking.parm("geodatapath"))

    geometry = yield from _fetched(cooking, find)
    is_replaced = cooking.parm("pointvels") != "none" and not cooking.parm("addtoexistingvel")
    if is_replaced and (Owner.POINT, "v") in geometry.schema.attributes:
        raise Error("parm addtoexistingvel: replacing the points' velocities by their object's is not supported")
    is_moved = cooking.parm("keepworldspacepos")
    return objects.moved(cooking, geometry, _network_at(cooking), cooking.node) if is_moved else geometry


@sop(
    "dopimportfield dopimportfield::2.0 dopio",
    parms={
        "doppath": Text(kind="node"),
        "dopnode": Text(),
        "defobj": Text(),
        "fields": Count(),
        "enable#": Toggle(True),
        "objname#": Text(),
        "fieldname#": Text(),
        "delete_attributes": Text(),
        "attribute_numcasts": Fixed(0),
        "loadfromdisk": Toggle(),
        "file": Text(kind="file"),
    },
    takes_any_parm=True,
)
def dopimportfield(cooking: Cooking) -> Pull[Cooked]:
    """Fetches data of a DOP network's objects by name, such as `Geometry`. DOP I/O may load what Houdini saved."""
    dops.check_fixed(cooking, cooking.node)
    if cooking.parm("loadfromdisk"):
        path = files.file_now(cooking, file_in(cooking.engine.graph.folder, cooking.parm("file")))
        if files.is_there(cooking, path):
            return files.read(cooking, path)
        cooking.note(path)
        cooking.engine.runtime.console.warn(f"{cooking.node.place}: its files are not there, so it is simulated")

    def find(cooking: Cooking) -> Iterator[_Data]:
        network = _network_at(cooking)
        usual = cooking.parm("defobj") or _made_by(cooking, network, cooking.parm("dopnode"))
        for number in cooking.parm("fields"):
            if cooking.parm(f"enable{number}") and (name := cooking.parm(f"fieldname{number}")):
                yield from _data(cooking, network, cooking.parm(f"objname{number}") or usual, name)

    geometry, pattern = (yield from _fetched(cooking, find)), cooking.parm("delete_attributes")
    keys = [
        key for key in geometry.schema.attributes if key != POSITIONS and not (group_name(key) or is_hidden(key[1]))
    ]
    return geometry.without([key for key in keys if matches(pattern, key[1])])


def _made_by(cooking: Cooking, network: Sop, path: str) -> str:
    """A pattern for the objects that leave a DOP, or for all."""
    if not path:
        return "*"
    with located("parm dopnode"):
        wire = wire_named(cooking, cooking.node, path)
        if not wire or not (node := cooking.engine.graph.nodes[wire.node]).dop or node.dop.network != network.path:
            raise Error(f"{path!r} is not a DOP of that network")
    return dops.names_of_objects(cooking, node)


@sop(f"{PREFIX}{SOURCE} {PREFIX}{BEFORE}")
def source(cooking: Cooking) -> Pull[Cooked]:
    """The geometry that a DOP's parms name: now, or one of the network's steps earlier."""
    engine, frames = cooking.engine, cooking.engine.graph.frames
    node = engine.graph.nodes[cooking.node.owner]
    network, frame = dops.network_of(cooking, node), cooking.context.frame
    if kind(cooking.node) == BEFORE:
        frame -= dops.parm(cooking, network, "timestep") / dops.parm(cooking, network, "timescale") * frames.fps
    own = Cooking(engine, node, cooking.context.at(frame), cooking.reader)
    _need(cooking, wire := dops.source_of(own))
    is_context = wire and wire.node.startswith(f"{network.path}/<")
    if wire and is_context and not any(engine.graph.nodes[wire.node].inputs):
        engine.runtime.console.warn(f"{node.place}: it reads an input of the network that has no wire")
    elif not wire and kind(node).startswith(("popsource", "staticobject")):
        choices = "soppath" if kind(node) == "staticobject" else "soppath, or choose an input with usecontextgeo"
        engine.runtime.console.warn(f"{node.place}: it has no geometry; name a SOP in {choices}")
    if kind(node) == "sopgeo":
        geometry = yield from own.pull(wire, own.parm("time") * frames.fps + 1)
    elif kind(node) == "popobject" or (kind(node) == "staticobject" and not own.parm("animategeo")):
        geometry = yield from own.pull(wire, dops.creation(own, node)[0])
    else:
        geometry = yield from own.pull(wire)
    geometry = in_networks_space(own, node, wire, geometry)
    cooking.mask |= own.mask
    return geometry


def in_networks_space(cooking: Cooking, node: Sop, wire: Wire | None, geometry: Cooked) -> Cooked:
    """The geometry that a DOP reads, moved by its object's transform if it asks for that."""
    network = dops.network_of(cooking, node)
    is_foreign = wire and not wire.node.startswith(f"{network.path}/<") and dops.declares(node, "usetransform")
    if not (wire and is_foreign and dops.parm(cooking, node, "usetransform")):
        return geometry
    holder = dops.holder_of(cooking, node) or cooking.engine.graph.nodes[wire.node]
    return objects.moved(cooking, geometry, holder, network)


def _need(cooking: Cooking, wire: Wire | None) -> None:
    """Say that a node reads another, to which no wire of the graph may lead."""
    needed = cooking.engine.check.chosen.setdefault(cooking.node.path, cooking.node.wires)
    if wire:
        cooking.engine.use(wire)
        needed += [wire] * (wire not in needed)


@sop(
    " ".join(PREFIX + name for name in SOP_SOLVERS),
    inputs=1,
    parms={
        "datapath": Text(GEOMETRY),
        "solveinitframe": Toggle(),
        "usesoppath": Fixed(0),
        "doinvoke": Fixed(0),
        "numstamps": Fixed(0),
        "usetimestep": Fixed(1),
        "timescale": Fixed(1),
        "group": Fixed("*"),
    },
    takes_any_parm=True,
)
def sopsolver(cooking: Cooking) -> Pull[Cooked]:
    """Runs the SOPs of its `body` on each step. There, a DOP Import that names no network is the geometry so far."""
    node, engine = cooking.node, cooking.engine
    dops.check_fixed(cooking, node)
    if not node.results:
        raise Error("needs a 'result', or an output SOP")
    frame, _ = dops.creation(cooking, engine.graph.nodes[dops.role(node).object])
    waits = not cooking.parm("solveinitframe") and cooking.frame < frame + 1e-9 and not engine.check.is_running
    return (
        yield from cooking.input(0) if waits or not dops.is_running(cooking, node) else cooking.pull(node.results[0])
    )
