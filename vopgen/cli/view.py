from __future__ import annotations

import math
import re
import sys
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
    checked_frames,
    is_graph,
    open_in_browser,
    open_simulation,
    printable,
    with_nodes,
)
from vopgen.errors import Error, located
from vopgen.progress import in_terminal

if TYPE_CHECKING:
    from vopgen.simulation import Simulation


def command(
    source: Annotated[
        Path, typer.Argument(help="A graph, a scene, a folder of frames, or a geometry file.", show_default=False)
    ],
    out: Annotated[
        Path | None,
        typer.Option("-o", "--out", metavar="FILE", help="A .png, .jpg, .gif, .webp or .html. Default: open a page."),
    ] = None,
    frames: Annotated[
        str | None,
        typer.Option("--frame", "--frames", metavar="A-B", help="Default: the last for .png and .jpg, else all."),
    ] = None,
    colour: Annotated[str | None, typer.Option("--color", "--colour", metavar="ATTRIBUTE", help="Default: Cd.")] = None,
    geometry: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Show this geometry. Default: those that are written.")
    ] = None,
    size: Annotated[str, typer.Option(metavar="WxH", help="Of a picture, in pixels.")] = "960x720",
    orbit: Annotated[
        str | None, typer.Option(metavar="ROUND,UP", help="The camera, in degrees round from +Z and up.")
    ] = None,
    node: NodePath = None,
    target: TargetName = "auto",
    sets: Sets = None,
    inputs: Inputs = None,
    nodes: Nodes = None,
    stand_ins: StandIns = False,
    maths: Maths = None,
) -> None:
    """Show geometry as a picture, an animation, or a page with orbit and a timeline."""
    from vopgen.farm.inputs import input_files
    from vopgen.farm.single_files import sparing_work
    from vopgen.formats.files import extension_of
    from vopgen.graph.frame_lists import described, parse_frames
    from vopgen.graph.paths import at_frame, has_frame
    from vopgen.view import clips, images, page
    from vopgen.view.picture import Painter
    from vopgen.view.survey import Survey

    wanted, pixels, angles = checked_frames(frames), _size(size), _orbit(orbit)
    with located(out):
        kind = extension_of(out.name, [*images.FORMATS, ".html", ".htm"]) if out else ".html"
    read = {source.resolve()}
    if is_graph(source):
        graph = with_nodes(source, nodes, node, maths, stand_ins=stand_ins)

        def start() -> Simulation:
            simulation = open_simulation(graph, target, sets, inputs)
            last = max([simulation.graph.frames.end, *(parse_frames(wanted)[-1:] if wanted else ())])
            read.update(input_files(simulation, range(simulation.frame + 1, last + 1)))
            return simulation

        with in_terminal(lambda: ("compiling", None)):
            clip = clips.of_simulation(start, geometry or ())
    elif node or sets or inputs or nodes:
        raise Error(f"--node, --set, --input and --nodes are for a graph or a scene, and {source} is neither")
    else:
        clip = clips.of_files(source, geometry or ())
    path = out or Path("outputs", f"{clip.name}.html")
    is_one = kind in (".png", ".jpg", ".jpeg") and not has_frame(path.name)
    numbers = clip.among(parse_frames(wanted)) if wanted else list(clip.numbers[-1:] if is_one else clip.numbers)
    if kind in images.FORMATS:
        images.check_images(path, len(numbers), pixels)
    files = (
        {path.with_name(at_frame(path.name, number)): None for number in numbers} if kind in images.FORMATS else [path]
    )
    for file in files:
        if file.resolve() in read:
            raise Error(f"{file} is an input, and the picture would replace it; name another file with -o")

    ticks: list[None] = []  # each frame is played, and then drawn

    def look() -> tuple[str, float | None]:
        doing = "playing" if len(ticks) < len(numbers) else "drawing"
        return (doing, len(ticks) / (2 * len(numbers))) if ticks else clip.progress()

    with sparing_work(files, source, is_default=out is None), in_terminal(look):
        survey = Survey(clip, numbers, lambda: ticks.append(None))
        notes = ["there are no points or volumes to show"] * survey.is_empty
        notes += [f"up to {survey.skipped:,} points a frame are left out: P is NaN or infinite"] * bool(survey.skipped)
        notes += ["some copies are drawn as boxes or dots: they have too many triangles"] * survey.has_stand_ins
        if kind in images.FORMATS:
            images.write_images(path, survey, Painter(survey, pixels, angles, colour))
        else:
            notes += page.write_page(path, survey, angles, colour)
    shown = f"frame {numbers[0]}" if len(numbers) == 1 else f"frames {described(numbers)}"
    print(printable(f"wrote {path}" + f" ({shown})" * (len(clip.numbers) > 1)))
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    if out is None and sys.stdout.isatty():
        open_in_browser(path.resolve().as_uri())


def _size(text: str) -> tuple[int, int]:
    from vopgen.view.picture import LARGEST_SIDE

    match = re.fullmatch(r"\s*(\d{1,6})\s*[xX,]\s*(\d{1,6})\s*", text)
    if not match or not all(16 <= int(side) <= LARGEST_SIDE for side in match.groups()):
        raise Error(f"--size {text}: expected a width and a height from 16 to {LARGEST_SIDE}, such as 1280x720")
    return int(match[1]), int(match[2])


def _orbit(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        around, up = map(float, text.replace(",", " ").split())
    except ValueError:
        around = up = math.nan
    if not (math.isfinite(around) and -90 <= up <= 90):
        raise Error(f"--orbit {text}: expected the degrees round and the degrees up (-90 to 90), such as 45,20")
    return around, up
