"""A live node as a graph, in which Houdini's geometry stands in for whatever vopgen cannot cook."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from vopgen import formats
from vopgen.cook.blockers import upstream, ways_round
from vopgen.cook.engine import Cooking, whole_frame
from vopgen.cook.testgeometry import PREFIX
from vopgen.data import GeometryData
from vopgen.graph.paths import file_stem
from vopgen.houdini.importing import Imported, attempted
from vopgen.houdini.live.worker.scene import Ask, LiveScene

Feed = Mapping[str, Any]  # the `sop` and `output` in Houdini, whether it `moves`, and the `node` that it replaces


def fetched(ask: Ask, feed: Feed, frame: int) -> GeometryData:
    """Houdini writes it to the worker's folder."""
    file = Path("fetched.bgeo").absolute()
    ask("geometry", feed["sop"], feed["output"], frame, str(file))
    return formats.read_bytes(file.read_bytes(), f"{feed['sop']}.bgeo")


def suppliers(fetch: Callable[[Feed, int], GeometryData], feeds: list[Feed]) -> dict[str, Any]:
    """Houdini cooks each feed at whichever frames the engine turns out to want."""

    def supply(feed: Feed, cooking: Cooking) -> GeometryData:
        return fetch(feed, whole_frame(cooking.frame) if feed["moves"] else cooking.engine.graph.frames.start)

    return {feed["node"]: partial(supply, feed) for feed in feeds}


def plan(ask: Ask, path: str) -> dict[str, Any]:
    """The graph and its feeds, each of which is a File SOP that names no file yet."""
    scene, fed, first = LiveScene(ask, path), set[str](), dict[str, GeometryData]()

    def fetch(feed: Feed, frame: int) -> GeometryData:
        if feed["node"] not in first:  # which tells a check enough
            first[feed["node"]] = fetched(ask, feed, frame)
        return first[feed["node"]]

    def feeds(nodes: Mapping[str, tuple[str, int]]) -> list[Feed]:
        return [
            {"node": node, "sop": sop, "output": output, "moves": scene.ask("moves", sop)}
            for node, (sop, output) in nodes.items()
        ]

    while True:
        result = attempted(scene, path, fed=fed, inputs=lambda nodes: suppliers(fetch, feeds(nodes)))
        blocked = {each for each in ways_round(result.engine, result.roots, by_name=False) if each in scene} - fed
        blocked |= _test_geometry(result) - {path}
        if not blocked or path in blocked or any(result.engine.graph.nodes[each].dop for each in blocked):
            break
        fed |= blocked
    result.problems = [
        problem for problems in result.engine.check.blocked.values() for problem in problems
    ] or result.problems
    result.raise_any()
    listed = [_named(result, feed) for feed in feeds(result.translation.stand_ins)]
    return {"graph": result.document, "notes": result.notes, "feeds": listed}


def _test_geometry(result: Imported) -> set[str]:
    """An export holds its own copy, so that it runs where none has been saved."""
    needed = upstream(result.engine, [root.node for root in result.roots])
    return {path for path in needed if result.engine.graph.nodes[path].type.startswith(PREFIX)}


def _named(result: Imported, feed: Feed) -> Feed:
    """With the name of its files, whether each frame needs one, and whether the result starts from it."""
    engine, (root,) = result.engine, result.roots
    aliases = [name for name, alias in engine.graph.geometry.items() if alias.input]
    names = [name for name in aliases if [wire.node for wire in engine.graph.nodes[f"/{name}"].wires] == [feed["node"]]]
    later = upstream(engine, [state.next.node for state in engine.graph.nodes[root.node].state.values()] or [root.node])
    is_first = names[:1] == ["input0"]
    per_frame = feed["moves"] and (feed["node"] in later or not is_first)
    name = names[0] if names else file_stem(feed["node"].removeprefix("/obj"))
    return {**feed, "name": name, "per_frame": per_frame, "is_first": is_first}
