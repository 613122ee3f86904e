"""What of a scene can run, and what is in the way of the rest."""

import posixpath
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

from vopgen.cook.blockers import ways_round
from vopgen.cook.checking import traced
from vopgen.cook.engine import Engine
from vopgen.cook.files import missing_frames
from vopgen.errors import Error
from vopgen.graph.dops import POP_SOLVER
from vopgen.graph.libraries import NodeFiles
from vopgen.graph.model import OBJECT
from vopgen.houdini.description import VOP_CONTAINERS
from vopgen.houdini.hip import SavedScene
from vopgen.houdini.importing import imported
from vopgen.houdini.translation.nodes import WRANGLES


@dataclass(frozen=True)
class Readiness:
    """An object or a network. It runs if it has no problems, once the nodes or inputs in `to_supply` are supplied."""

    path: str
    type: str
    problems: list[str] = field(default_factory=list)
    to_supply: list[str] = field(default_factory=list)


def results(engine: Engine) -> Iterator[Readiness]:
    """Each output of a scene's graph. One that is blocked has the nodes to supply that would get round its problems."""
    graph = engine.graph
    for name, alias in graph.geometry.items():
        _, problems = traced(engine, [alias.result], graph.frames.start)
        for path, problem in missing_frames(engine, [alias.result], range(graph.frames.start, graph.frames.end + 1)):
            earlier = engine.check.blocked.get(path, ())
            problems.found = [each for each in problems.found if each not in earlier] + [problem]
            engine.check.blocked[path] = [problem]
        around = ways_round(engine, [alias.result]) if problems.found else []
        type = graph.nodes[alias.result.node].type.removeprefix(OBJECT)
        yield Readiness(name, type, list(dict.fromkeys(problems.found)), [] if name in around else around)


def networks(scene: SavedScene) -> dict[str, str]:
    """The type of each by its path, leaving out the workings of an unlocked wrangle."""
    types = scene.types()
    return {
        path: type
        for path, type in sorted(types.items())
        if type.partition("::")[0] in (*WRANGLES, *VOP_CONTAINERS, "solver") or type == POP_SOLVER
        if path.startswith("/obj/") and "wrangle" not in types.get(posixpath.dirname(path), "")
    }


def each_network(scene: SavedScene, nodes: NodeFiles = (), *, stand_ins: bool = False) -> Iterator[Readiness]:
    """As `vopgen import --node` would take it, with the inputs that it would ask for."""
    for path, type in networks(scene).items():
        try:
            with warnings.catch_warnings(action="ignore"):
                geometries = imported(scene, path, nodes, "-", stand_ins=stand_ins).document["geometry"]
        except Error as error:
            yield Readiness(path, type, [problem.removeprefix("-: ") for problem in error.problems])
        else:
            yield Readiness(path, type, [], [name for name, alias in geometries.items() if alias.get("required")])
