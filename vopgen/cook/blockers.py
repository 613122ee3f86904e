"""After a check, the nodes whose results a user could supply to get round all that it found."""

from collections.abc import Iterable

from vopgen.cook.engine import Engine
from vopgen.graph.bodies import shown
from vopgen.graph.dops import PREFIX
from vopgen.graph.model import VARIABLE, Wire, is_scene_path


def sources(engine: Engine, path: str) -> list[str]:
    """The nodes that one has been found to need."""
    node = engine.graph.nodes[path]
    wires = engine.check.chosen.get(path, node.wires)
    if node.type == VARIABLE:  # which starts from what its owner is given
        owner = engine.graph.nodes[node.owner]
        wires = [*(state.start for state in owner.state.values() if state.start), *owner.pieces.values()]
    return [] if path in engine.supplied else [*(wire.node for wire in wires), *engine.reads.get(path, ())]


def upstream(engine: Engine, paths: Iterable[str]) -> dict[str, list[str]]:
    """Some nodes and all that they need, each with its sources."""
    found, waiting = {}, list(paths)
    while waiting:
        if (path := waiting.pop()) not in found:
            found[path] = sources(engine, path)
            waiting += found[path]
    return found


def ways_round(engine: Engine, roots: Iterable[Wire], *, by_name: bool = True) -> list[str]:
    """The nearest blocked node on each branch; or the named input, solver or loop that it lies behind or in."""
    nodes, blocked = engine.graph.nodes, engine.check.blocked
    names = {alias.input: name for name, alias in engine.graph.geometry.items() if alias.input and by_name}

    def network_of(path: str) -> str:
        role = nodes[nodes[path].owner if nodes[path].type == VARIABLE else path].dop
        return role.network if role else ""

    def holds_one(path: str) -> bool:
        """Whether a blocked node is a DOP that it fetches from, or needs the state of that or of the node itself."""
        networks = set() if nodes[path].type.startswith(PREFIX) else set(map(network_of, sources(engine, path))) - {""}
        if not networks and path not in names and nodes[path].type not in ("solver", "loop"):
            return False
        behind = upstream(engine, [path])
        own = {each for each in behind if nodes[each].type == VARIABLE}
        own = {each for each in own if nodes[each].owner == path or network_of(each) in networks}
        return any(
            path in names or network_of(each) in networks or own & upstream(engine, [each]).keys()
            for each in blocked.keys() & behind.keys()
        )

    found, seen, waiting = [], set(), [wire.node for wire in reversed(list(roots))]
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            if path in blocked or holds_one(path):
                found.append(names.get(path) or shown(nodes[path].owner if path.endswith(">") else path))
            else:
                waiting += reversed(sources(engine, path))
    return list(dict.fromkeys(found))


def advice(engine: Engine, roots: list[Wire]) -> list[str]:
    """None if the only way round is to supply the very results that are wanted."""
    inputs = {alias.input for alias in engine.graph.geometry.values()}
    wanted = {wire.node for root in roots for wire in (root, *engine.graph.nodes[root.node].results[:1])} - inputs
    names = ways_round(engine, roots)
    if not names or wanted.issuperset(names):
        return []
    options = " ".join(f"--input {name}=FILE" for name in names)
    return [f"to get round that, {' and '.join(names)} must be supplied, with {options} or inputs="]


def unblocked(engine: Engine) -> list[str]:
    """For a scene of which only some objects are blocked, how to run the others."""
    graph = engine.graph
    clear = [
        name
        for name, alias in graph.geometry.items()
        if is_scene_path(name) and not engine.check.blocked.keys() & upstream(engine, [alias.result.node]).keys()
    ]
    is_some = 0 < len(clear) < len(graph.geometry)
    return (
        [f"nothing blocks {', '.join(clear)}; run one object with --node, as in --node {clear[0]}"] if is_some else []
    )
