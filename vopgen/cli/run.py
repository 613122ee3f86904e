from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vopgen.cli._common import (
    FrameRange,
    GraphFile,
    Inputs,
    Nodes,
    Sets,
    TargetName,
    frame_range,
    open_simulation,
    printable,
    with_nodes,
)
from vopgen.errors import Error

if TYPE_CHECKING:
    from vopgen.runtime.simulation import Simulation, Summary
    from vopgen.targets import Target


def command(
    context: typer.Context,
    graph: GraphFile,
    out: Annotated[Path | None, typer.Option("-o", "--out", metavar="DIR", help="Default: outputs/GRAPH.")] = None,
    target: TargetName = "auto",
    frames: FrameRange = None,
    sets: Sets = None,
    inputs: Inputs = None,
    nodes: Nodes = None,
    build: Annotated[Path | None, typer.Option("--build", metavar="DIR", help="Load the kernels of a build.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with an interrupted run.")] = False,
    timings: Annotated[bool, typer.Option("--timings", help="Also give the time of each step.")] = False,
    check_finite: Annotated[bool, typer.Option("--check-finite", help="Stop at the first NaN or infinity.")] = False,
) -> None:
    """Build if needed, simulate, and write a file for each frame."""
    wanted, source = frame_range(frames), with_nodes(graph, nodes)
    if build and check_finite:
        raise Error("--check-finite compiles kernels of its own, so it cannot go with --build")
    chosen = context.with_resource(_built_target(build, target)) if build else target
    if check_finite:
        from vopgen.debug.watching import checking_finite

        simulation = checking_finite(source, lambda watched: open_simulation(watched, chosen, sets, inputs))
    else:
        simulation = open_simulation(source, chosen, sets, inputs)
    simulation.timings = {} if timings else None
    first, last = wanted or (simulation.graph.frames.start, simulation.graph.frames.end)
    with _progress_bar(first, last) as progress:
        summary = simulation.run(out, wanted, progress, resume=resume)
    print(printable("\n".join(_report(simulation, summary))))


def _built_target(build: Path, name: str) -> AbstractContextManager[Target]:
    from vopgen.standalone.precompiled import built_target

    return built_target(build, name)


@contextmanager
def _progress_bar(first: int, last: int) -> Iterator[Callable[[int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bar:
        task = bar.add_task("frames", total=last - first + 1)
        yield lambda frame: bar.update(task, completed=frame - first + 1)


def _counted(count: int, what: str) -> str:
    return f"{count:,} {what}{'s' * (count != 1)}"


def _report(simulation: Simulation, summary: Summary) -> Iterator[str]:
    yield f"target    {simulation.target.name} ({simulation.target.description})"
    yield f"frames    {summary.frames[0]} to {summary.frames[-1]}"
    for name, geometry in simulation.geometry.items():
        voxels = sum(volume.values.size // volume.type.size for volume in geometry.volumes.values())
        counts = {"point": geometry.count(), "primitive": geometry.count("primitive"), "voxel": voxels}
        held = ", ".join(_counted(count, what) for what, count in counts.items() if count)
        yield f"geometry  {name}: {held or f'0 points (--input {name}=FILE supplies some)'}"
    size = f"{summary.bytes / 1e6:,.1f} MB" if summary.bytes >= 1e6 else f"{summary.bytes / 1e3:,.1f} kB"
    yield f"wrote     {_counted(summary.files, 'file')}, {size}, in {summary.folder}"
    if not summary.files and summary.simulated and simulation.graph.outputs is None:
        yield 'note      volumes, and geometry that no step changes, are written only if "outputs" lists them'
    yield "seconds   " + ", ".join(f"{stage} {seconds:.2f}" for stage, seconds in summary.seconds.items())
    for label, seconds in (simulation.timings or {}).items():
        yield f"step      {1000 * seconds:10.2f} ms  {label}"
