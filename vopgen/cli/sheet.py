from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vopgen.cli._common import (
    Inputs,
    Maths,
    NodePath,
    Nodes,
    Sets,
    StandIns,
    TargetName,
    is_graph,
    open_simulation,
    pairs,
    with_nodes,
    with_sets,
)
from vopgen.errors import Error, printable, unknown
from vopgen.formats.volume_rows import apart
from vopgen.progress import in_terminal
from vopgen.types import ATTRIBUTE_OWNERS, Owner

if TYPE_CHECKING:
    from vopgen.data import GeometryData
    from vopgen.debug.probes import Probed
    from vopgen.simulation import Simulation
    from vopgen.view.clips import Clip

_CLASSES = [str(owner) for owner in (*ATTRIBUTE_OWNERS, Owner.VOXEL)]


def command(
    source: Annotated[Path, typer.Argument(help="A graph, a scene, a geometry file, or a folder of frames.")],
    frame: Annotated[int | None, typer.Option(metavar="N", help="Default: the first.")] = None,
    node: NodePath = None,
    geometry: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the first that is written.")] = None,
    owner: Annotated[str | None, typer.Option("--class", metavar="CLASS", help=f"{', '.join(_CLASSES)}.")] = None,
    group: Annotated[str, typer.Option("--filter", "--group", help="A group: '0-9', '@P.y>0'.")] = "",
    attributes: Annotated[str, typer.Option(metavar="A,B*", help="To show, as 'P,v*' or '^Cd'. Default: all.")] = "",
    probes: Annotated[list[str] | None, typer.Option("--probe", metavar="NODE.PORT", help="Add a wire.")] = None,
    rows: Annotated[int, typer.Option(min=0, help="How many rows to show. CSV has them all.")] = 20,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    out: Annotated[Path | None, typer.Option("-o", "--out", metavar="FILE.csv", help="Write CSV.")] = None,
    target: TargetName = "auto",
    sets: Sets = None,
    inputs: Inputs = None,
    nodes: Nodes = None,
    stand_ins: StandIns = False,
    maths: Maths = None,
) -> None:
    """Show the geometry spreadsheet of a frame, with each column's least, mean and greatest."""
    from vopgen.debug.probes import geometry_with, probed
    from vopgen.debug.sheet import sheet_of
    from vopgen.farm.single_files import sparing_work
    from vopgen.formats.files import about, replacing
    from vopgen.graph.loading import showing
    from vopgen.view import clips

    if owner is not None and owner not in _CLASSES:
        raise Error(unknown("class", owner, _CLASSES))
    if out and out.suffix.lower() != ".csv":
        raise Error(f"-o {out}: expected a name that ends in .csv")
    if node is not None and geometry is not None:
        raise Error("give --node or --geometry, not both")
    probing, probes = None, probes or []
    if is_graph(source):
        graph = with_sets(with_nodes(source, nodes, node, maths, stand_ins=stand_ins), sets, inputs)
        if probes:
            geometry = geometry or node or geometry_with(graph, probes[0])
            graph = graph if geometry in graph.geometry else showing(graph, geometry)
        probing = probed(graph, probes, pairs("--input", inputs), graph.frames.start if frame is None else frame)
        owner = _class_of(probing, owner)

        def start(probing: Probed = probing) -> Simulation:
            simulation = open_simulation(probing.graph, target, sets, inputs)
            probing.listen(simulation.console)
            return simulation

        with in_terminal(lambda: ("compiling", None)):
            clip = clips.of_simulation(start, [geometry] if geometry else [])
    elif node or probes or sets or inputs or nodes:
        raise Error(f"--node, --probe, --set, --input and --nodes need a graph or a scene, and {source} is neither")
    else:
        clip = clips.of_files(source, [geometry] if geometry else [])
    frame = clip.numbers[0] if frame is None else frame
    data = _played(clip, frame)
    of = Owner(owner or ("voxel" if data.volumes and not apart(data).count(Owner.POINT) else "point"))
    more = probing.voxel_columns(data) if probing else {}
    for text in probes if of is not Owner.VOXEL else ():
        if text not in data.attributes[of]:
            raise Error(f"--probe {text}: its values do not reach {geometry!r}; name a node that runs it with --node")
    sheet = sheet_of(data, of, attributes, group, probes, more)
    if out:
        with (
            sparing_work([out], source, is_default=False),
            about(out, "write"),
            replacing(out) as draft,
            draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            sheet.write_csv(file)
    elif as_csv:
        sheet.write_csv(sys.stdout)
    else:
        title = (geometry or node or clip.name) + ("" if clip.is_still else f", frame {frame}")
        print(printable(f"{title}: {len(sheet.chosen):,} of {sheet.count:,} {of} rows"))
        print("\n".join(sheet.lines(rows)))


def _class_of(probing: Probed, owner: str | None) -> str | None:
    for text, own in probing.owners.items():
        if (owner := owner or own) != own:
            raise Error(f"--probe {text}: it runs for each {own}, which is another sheet")
    return owner


def _played(clip: Clip, frame: int) -> GeometryData:
    with in_terminal(clip.progress), redirect_stdout(sys.stderr):  # what the graph prints is no part of the table
        return next(clip.play(clip.among([frame])))[0]
