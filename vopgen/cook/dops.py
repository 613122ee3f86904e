"""What a DOP's place in its network means, with the parms as they are now: its time, streams, forces and colliders."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from vopgen.cook import channels
from vopgen.cook.context import TIME
from vopgen.cook.engine import Cooking
from vopgen.errors import Error, located
from vopgen.graph import Frames, Sop, dops
from vopgen.graph.dops import as_name, kind
from vopgen.graph.expressions import matrices
from vopgen.graph.expressions.matrices import Numbers
from vopgen.graph.model import Dop, Wire
from vopgen.patterns import matches
from vopgen.runtime.executor import Located
from vopgen.tracing.declaration import checked_type, sop_type
from vopgen.tracing.fragments import Feed, Question
from vopgen.tracing.parms import Fixed

MOST_SUBSTEPS = 10_000
_SOURCE_MENUS = ("usecontextgeo", "velsource", "boundsource", "proximitysource", "collider")
_SOURCE_PATHS = ("soppath", "boundsop", "proximitypath", "initial_geo")


def role(node: Sop) -> Dop:
    assert node.dop
    return node.dop


def parm(cooking: Cooking, node: Sop, name: str) -> Any:
    """A declared parm of any node."""
    with located(f"{node.place}: parm {name}" if node is not cooking.node else f"parm {name}"):
        return channels.declared_value(cooking, node, name)


def declares(node: Sop, name: str) -> bool:
    return channels.declaration(node, name) is not None


def check_fixed(cooking: Cooking, node: Sop) -> None:
    """For a DOP that is not traced itself."""
    for name, declared in sop_type(node.type).parms.items():
        if isinstance(declared, Fixed) and "#" not in name:
            parm(cooking, node, name)


def chosen(cooking: Cooking, node: Sop) -> Sequence[str | None]:
    wires = dops.wires(node)
    if kind(node) != "switch":
        return wires
    return wires[min(max(parm(cooking, node, "input"), 0), len(wires) - 1) :][:1]


def network_of(cooking: Cooking, node: Sop) -> Sop:
    return cooking.engine.graph.nodes[role(node).network]


def objects(cooking: Cooking, network: Sop) -> list[Sop]:
    return dops.objects_of(cooking.engine.graph.nodes, dops.wires(network), partial(chosen, cooking))


def object_name(cooking: Cooking, made: Sop) -> str:
    for name in ("object_name", "objname"):
        if declares(made, name):
            return str(parm(cooking, made, name))
        if isinstance(text := made.parms.get(name), str):
            return text
    return made.path.rpartition("/")[2]


def names_of_objects(cooking: Cooking, node: Sop) -> str:
    """Those that leave a DOP, as a pattern."""
    made = dops.objects_of(cooking.engine.graph.nodes, [node.path], partial(chosen, cooking))
    return " ".join(object_name(cooking, each) for each in made)


def clock(cooking: Cooking, made: Sop) -> Frames:
    """That of an object. It is made at the end of a frame, so only the network's last substep finds it there."""
    nodes, frames, network = cooking.engine.graph.nodes, cooking.engine.graph.frames, network_of(cooking, made)
    probe = Cooking(cooking.engine, cooking.node, cooking.context, cooking.reader)
    check_fixed(probe, network)
    step, scale = (parm(probe, network, name) for name in ("timestep", "timescale"))
    steps = scale / (step * frames.fps) if step > 0 else 0
    if not 0.999 < steps <= MOST_SUBSTEPS or abs(steps - round(steps)) > 1e-3 * steps:
        raise Error(
            f"{network.place}: parms timestep and timescale: a frame must take a whole number of steps, "
            f"from 1 to {MOST_SUBSTEPS:,}, and this is {steps:g}"
        )
    start, is_solved = creation(probe, made)
    own = _own_substeps(probe, nodes.get(f"{made.path}/{dops.SOLVER}"))
    if probe.mask & TIME:
        raise Error(f"{network.place}: its start, substeps and time scale cannot be animated")
    cooking.mask |= probe.mask
    substeps = round(steps) * own
    if substeps > MOST_SUBSTEPS:
        raise Error(f"{substeps:,} substeps are more than the limit of {MOST_SUBSTEPS:,}")
    first = own if is_solved else substeps
    return replace(frames, start=start + (not is_solved), substeps=substeps, first_substeps=first, time_scale=scale)


def _own_substeps(cooking: Cooking, solver: Sop | None) -> int:
    """A POP Solver always takes the most that it may."""
    nodes, own = cooking.engine.graph.nodes, 1
    outermost = dops.wires(solver) if solver and solver.type == "solver" else ()
    for node in dops.upstream(nodes, outermost, dops.wires):
        if kind(node) == dops.POP_SOLVER and solver and role(node).object == role(solver).object:
            count = max(parm(cooking, node, name) for name in ("minimumsubsteps", "substeps"))
            if count > 1 and node.path not in outermost:
                raise Error(f"{node.place}: inside another solver it cannot have substeps; give them to the network")
            own = max(own, count)
    return own


def creation(cooking: Cooking, made: Sop) -> tuple[int, bool]:
    """The frame on which an object is made, and whether it is solved then."""
    fps, network = cooking.engine.graph.frames.fps, network_of(cooking, made)
    frame = start = round(parm(cooking, network, "timeoffset") * fps) + 1
    if declares(made, "createframe") and channels.is_given(cooking, made, "createframe"):
        frame = round(parm(cooking, made, "createframe")) + (start - 1) * parm(cooking, made, "usesimframe")
        if frame < start:
            raise Error(f"{made.place}: parm createframe: frame {frame} is before the network starts, on {start}")
    if kind(made) == "emptyobject":
        moments = (Cooking(cooking.engine, made, cooking.context.at(at), cooking.reader) for at in (start, start + 1))
        if [bool(each.parm("activation")) for each in moments] != [True, False]:
            raise Error(f"{made.place}: parm activation: only an object that is made once, at the start, is supported")
    return frame, not declares(made, "solvefirstframe") or parm(cooking, made, "solvefirstframe")


def simulation_time(cooking: Cooking, network: Sop) -> tuple[float, float]:
    """$ST, and $SF, which counts the network's steps from 1."""
    offset, scale, step = (parm(cooking, network, name) for name in ("timeoffset", "timescale", "timestep"))
    time = (cooking.engine.graph.frames.time(cooking.frame) - offset) * scale
    return round(time, 9), round(time / step + 1, 6) if step else 0.0


def variable(cooking: Cooking, node: Sop, name: str) -> float | None:
    """$ST or $SF, for a node that lies in a DOP network."""
    return simulation_time(cooking, network)[name == "SF"] if (network := network_around(cooking, node)) else None


def network_around(cooking: Cooking, node: Sop) -> Sop | None:
    nodes, path = cooking.engine.graph.nodes, node.path
    while (path := path.rpartition("/")[0]) and (path not in nodes or nodes[path].type != "dopnet"):
        pass
    return nodes[path] if path else None


def is_running(cooking: Cooking, node: Sop) -> bool:
    """Whether the network's switches let a DOP of a solver's chain act."""
    nodes = cooking.engine.graph.nodes
    host = nodes[node.owner or node.path]
    for name in (name for name in dops.DATA_PARMS if declares(host, name)):
        if parm(cooking, host, name) != role(node).data:
            raise Error(f"parm {name}: it decides how the network is wired, so it must be plain text in the graph")

    def sources(each: Sop) -> Sequence[str | None]:
        is_reference = kind(each).startswith("pop") and kind(each) != dops.POP_SOLVER
        return chosen(cooking, each)[: 1 if is_reference else None]

    return host in dops.upstream(nodes, dops.wires(network_of(cooking, node)), sources)


def _stream(cooking: Cooking, node: Sop) -> str:
    return "stream_" + as_name(parm(cooking, node, "streamname") or node.path.rpartition("/")[2])


def _streams(cooking: Cooking, node: Sop) -> tuple[str, ...]:
    """Those that reach a POP, or else those on its second input, which only refers to them."""

    def sources(each: Sop) -> Sequence[str | None]:
        if declares(each, "streamname"):
            return ()
        main = dops.main_wires(each, partial(chosen, cooking))
        return main if any(main) or not kind(each).startswith("pop") else dops.wires(each)[1:2]

    for wire in dops.wires(node)[:2] if kind(node).startswith("pop") else ():
        reached = dops.upstream(cooking.engine.graph.nodes, [wire], sources)
        if found := [_stream(cooking, each) for each in reached if declares(each, "streamname")]:
            return tuple(dict.fromkeys(found))
    return ()


def _born_groups(cooking: Cooking, node: Sop) -> tuple[str, ...]:
    """The groups of the just born that earlier nodes of this step have emptied."""
    found = []
    while node.inputs and node.inputs[0]:
        node = cooking.engine.graph.nodes[node.inputs[0].node]
        if declares(node, "constantrate") and is_running(cooking, node):
            found.append(as_name(parm(cooking, node, "group")))
    return tuple(sorted(filter(None, set(found))))


def _route(cooking: Cooking, node: Sop) -> list[Sop]:
    nodes = cooking.engine.graph.nodes
    return dops.route(nodes, network_of(cooking, node), role(node).object, partial(chosen, cooking))


def _forces(cooking: Cooking, node: Sop) -> tuple[str, ...]:
    passed = _route(cooking, node)
    forces = [each for each in passed if kind(each) in dops.FORCES]
    if noisy := next((each for each in forces if any(dops.wires(each)[1:])), None):
        raise Error(f"{noisy.place}: noise or a mask on a force is not supported")
    return tuple(each.path for each in forces if matches(parm(cooking, each, "group"), object_name(cooking, passed[0])))


def _affectors(cooking: Cooking, node: Sop) -> Iterator[Sop]:
    nodes, passed = cooking.engine.graph.nodes, {each.path: each for each in _route(cooking, node)}
    for merge in (each for each in passed.values() if kind(each) == "merge"):
        relation, wires = parm(cooking, merge, "affectortype"), dops.wires(merge)
        if (
            relation != "none"
            and parm(cooking, merge, "activation")
            and "Collide" in parm(cooking, merge, "relationship")
        ):
            own = next(at for at, path in enumerate(wires) if path in passed)
            others = [*wires[:own], *(wires[own + 1 :] if relation == "mutual" else ())]
            yield from dops.objects_of(nodes, others, partial(chosen, cooking))
            for late in dops.objects_of(nodes, wires[own + 1 :], partial(chosen, cooking)):
                if relation == "ordered" and kind(late) in dops.COLLIDERS:
                    problem = "is no obstacle here, since it is wired to the right of the particles"
                    cooking.engine.runtime.console.warn(f"{merge.place}: {object_name(cooking, late)!r} {problem}")


def _colliders(cooking: Cooking, node: Sop, pattern: str | None = None) -> tuple[str, ...]:
    """Those that merges have made its affectors, or those whose names fit a pattern."""
    network = network_of(cooking, node)
    named = (each for each in objects(cooking, network) if matches(pattern or "", object_name(cooking, each)))
    found = [each for each in (_affectors(cooking, node) if pattern is None else named) if kind(each) != "popobject"]
    for other in found:
        if kind(other) not in dops.COLLIDERS:
            raise Located(f"{other.place}: collisions with a {kind(other)} DOP are not supported")
        for each in dops.route(cooking.engine.graph.nodes, network, other.path, partial(chosen, cooking)):
            with located(each.place):
                checked_type(each)
    return tuple(dict.fromkeys(each.path for each in found))


def source_of(cooking: Cooking) -> Wire | None:
    """The SOP that a DOP's parms name."""
    from vopgen.cook.node_functions import wire_named

    node = cooking.node
    choice = next((cooking.parm(name) for name in _SOURCE_MENUS if declares(node, name)), "")
    if choice in dops.CONTEXTS:
        return Wire(f"{role(node).network}/<{choice}>", "")
    name = next(name for name in _SOURCE_PATHS if declares(node, name))
    if kind(node) == "staticobject" and cooking.parm("mode") == "volume" and cooking.parm("proxyvolume"):
        name = "proxyvolume"
    path = cooking.parm(name)
    with located(f"parm {name}"):
        if ":" in path.removeprefix("op:"):
            raise Error(f"reading the data of a simulation, {path!r}, is not supported; name a DOP Import of it")
        return wire_named(cooking, node, path) if path else None


def holder_of(cooking: Cooking, node: Sop) -> Sop | None:
    """The scene's object whose transform a collider takes. One that is not there moves nothing."""
    path = parm(cooking, node, "objpath") if declares(node, "objpath") else ""
    return channels.find_node(cooking, node, path) if path else None


def _bound_input(cooking: Cooking, node: Sop, number: str) -> str | None:
    """The path of the geometry behind an input of a node's code; "" for its own geometry."""
    choice, network = parm(cooking, node, f"bindinputmenu{number}"), network_of(cooking, node)
    if choice in dops.CONTEXTS:
        return f"{network.path}/<{choice}>"
    if choice == "sop":
        return parm(cooking, node, f"bindgeoinput{number}") or None
    if choice == "dopdata":
        text = parm(cooking, node, f"binddopinput{number}")
        name, _, data = text.rpartition("/")
        own = object_name(cooking, cooking.engine.graph.nodes[role(node).object])
        if data != role(node).data or not matches(name or own, own):
            raise Error(f"parm binddopinput{number}: reading {text!r}, which is not its own geometry, is not supported")
    return None if choice == "none" else ""


def parm_owner(cooking: Cooking, path: str) -> tuple[Sop, str]:
    """From NODE/PARM, where NODE is a path, a role in `Dop`, or empty for the node or the one that it was added to."""
    owner, _, name = path.rpartition("/")
    node = cooking.node
    found = owner if owner.startswith("/") else getattr(role(node), owner) if owner else node.owner or node.path
    return cooking.engine.graph.nodes[found], name


def answer(cooking: Cooking, question: Question) -> Any:
    node, (what, name, detail) = cooking.node, question
    if what == "dop parm":
        return parm(cooking, *parm_owner(cooking, name))
    if what == "dop type":
        other = parm_owner(cooking, f"{name}/")[0]
        check_fixed(cooking, other)
        return other.type
    if name == "input":
        return _bound_input(cooking, node, detail)
    if name == "colliders":
        return _colliders(cooking, node, detail)
    if name == "name":
        other = parm_owner(cooking, f"{detail}/")[0]
        return role(other).network, object_name(cooking, other)
    if name == "creation":
        other = parm_owner(cooking, f"{detail}/")[0]
        frame = creation(cooking, other)[0]
        return frame if frame > cooking.clock.start else None
    if name == "moves":
        probe = Cooking(cooking.engine, node, cooking.context, cooking.reader)
        other = parm_owner(cooking, f"{detail}/")[0]
        _place(probe, other) if kind(other) == "groundplane" else probe.geometry(Wire(f"{detail}/{dops.SOURCE}", ""))
        return bool(probe.mask & TIME)
    if name == "source":
        wire = source_of(cooking)
        return wire.node if wire else ""
    if name == "is always":
        return channels.setting(cooking, node, detail[0]) == detail[1]
    if name == "port":
        return node.port
    if name == "has stepper":
        return bool(role(node).stepper)
    asked = {"is running": is_running, "stream": _stream, "streams": _streams, "born groups": _born_groups}
    return (asked | {"forces": _forces})[name](cooking, node)


def supply(cooking: Cooking, feed: Feed) -> Any:
    if feed.kind == "dop":
        return simulation_time(cooking, network_of(cooking, cooking.node))[feed.name == "SimFrame"]
    frame, moment = cooking.context.frame, feed.kind.removeprefix("dop parm").strip()
    if moment:
        frame = cooking.clock.start if moment == "first" else frame - 1 / cooking.clock.substeps
    then, (node, name) = (
        Cooking(cooking.engine, cooking.node, cooking.context.at(frame), cooking.reader),
        parm_owner(cooking, feed.name),
    )
    value = _place(then, node) if name == dops.PLACE else parm(then, node, name)
    cooking.mask |= then.mask & ~(TIME * (moment == "first"))
    return value


def _place(cooking: Cooking, node: Sop) -> Numbers:
    """The transform of a Ground Plane."""
    from vopgen.cook.objects import between

    t, r = (parm(cooking, node, name) for name in "tr")
    own, holder = matrices.composed("srt", "xyz", t, r, (1, 1, 1), (0, 0, 0), (0, 0, 0)), holder_of(cooking, node)
    return matrices.product(own, between(cooking, holder, network_of(cooking, node))) if holder else own
