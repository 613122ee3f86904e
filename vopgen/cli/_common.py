"""Options that several commands share."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vopgen.errors import Error, located
from vopgen.errors import printable as printable
from vopgen.graph.paths import user_path

if TYPE_CHECKING:
    from vopgen import Simulation
    from vopgen.graph import Graph, GraphSource
    from vopgen.targets import Target

GraphFile = Annotated[
    Path, typer.Argument(metavar="GRAPH", help="A graph's JSON file, or a Houdini scene.", show_default=False)
]
TargetName = Annotated[
    str, typer.Option("--target", help="cpu, cuda, opencl, debug, emulate, or auto for the quicker.")
]
FrameRange = Annotated[
    str | None, typer.Option("--frames", metavar="A-B", help="As 1-48, 1-48x2 or 1,3,7-9. Default: the graph's.")
]
Sets = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter or NODE/PARM, as lift=0,2,0.")
]
Inputs = Annotated[
    list[str] | None, typer.Option("--input", metavar="NAME=FILE", help="Supply a geometry, or any node's result.")
]
NodePath = Annotated[
    str | None, typer.Option("--node", metavar="PATH", help="Any node, in place of those that are written.")
]
Maths = Annotated[
    str | None, typer.Option("--maths", help="exact, or fast, whose bits differ by target. Default: the graph's.")
]
Format = Annotated[
    str | None, typer.Option("--format", metavar="EXT", help="Write bgeo.sc, obj, ply, npz, usd, abc or vdb instead.")
]
StandIns = Annotated[
    bool, typer.Option("--stand-ins", help="Use shapes of vopgen's own for SideFX's test geometry, if it is not saved.")
]
Nodes = Annotated[
    list[Path] | None, typer.Option("--nodes", metavar="FILE", help="Add or replace the definitions of own nodes.")
]


def pairs(option: str, given: Iterable[str] | None) -> dict[str, str]:
    found = {}
    for text in given or ():
        name, equals, value = text.partition("=")
        is_file = option == "--input"
        if not equals or (is_file and not value):
            raise Error(f"{option} {text}: expected NAME={'FILE' if is_file else 'VALUE'}")
        found[name.strip()] = str(user_path(value)) if is_file else value  # after =, few shells expand ~
    return found


def checked_frames(text: str | None) -> str | None:
    """So that a mistake is found before anything is compiled."""
    from vopgen.graph.frame_lists import parse_frames

    if text is not None:
        with located(f"--frames {text}"):
            parse_frames(text)
    return text


def is_graph(source: Path) -> bool:
    """As against geometry, for the commands that take either."""
    return source.suffix.lower() in (".json", ".hip", ".hipnc", ".hiplc") and not source.is_dir()


def with_nodes(
    graph: Path,
    nodes: list[Path] | None,
    node: str | None = None,
    maths: str | None = None,
    format: str | None = None,
    *,
    stand_ins: bool,
) -> Graph:
    """A graph or a scene, with the definitions of `--nodes`, `--node` as its output, and the other options."""
    from vopgen.cook.outputs import with_format
    from vopgen.graph.loading import with_maths, with_stand_ins
    from vopgen.simulation import opened

    return with_format(with_stand_ins(with_maths(opened(graph, nodes or (), node), maths), stand_ins), format)


def typed(settings: Mapping[str, str]) -> dict[str, Any]:
    """The values of `--set` and `--wedge`, as a simulation's `parameters` take them."""
    from vopgen.cook.arguments import Typed

    return {name: Typed(text) for name, text in settings.items()}


def with_sets(source: GraphSource, sets: Iterable[str] | None, inputs: Iterable[str] | None) -> Graph:
    """The graph as if its file held these values. A `Graph` must have been checked. It needs no compiler."""
    from vopgen.cook.checking import checked_graph, with_settings
    from vopgen.graph import Graph

    graph = source if isinstance(source, Graph) else checked_graph(source)
    return with_settings(graph, typed(pairs("--set", sets)), pairs("--input", inputs))


def open_simulation(
    graph: GraphSource,
    target: str | Target,
    sets: Iterable[str] | None,
    inputs: Iterable[str] | None,
    make: Callable[..., Simulation] | None = None,
) -> Simulation:
    from vopgen import Simulation

    return (make or Simulation)(graph, target, pairs("--input", inputs), typed(pairs("--set", sets)))


def open_in_browser(address: str) -> None:
    """Not where there is no display: a text browser would take over the terminal and show nothing."""
    import threading
    import webbrowser

    if sys.platform in ("win32", "darwin") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        threading.Thread(target=webbrowser.open, args=[address]).start()  # since some do not return until they close
