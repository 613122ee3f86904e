"""What there is to view: the frames of a simulation, of a folder or of a file."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from vopgen import formats
from vopgen.cook.outputs import written_outputs
from vopgen.data import GeometryData
from vopgen.errors import Error, unknown
from vopgen.formats.files import about, extension_of
from vopgen.graph.paths import at_frame, files_by_frame, is_sequence
from vopgen.progress import Look
from vopgen.simulation import Simulation


@dataclass(frozen=True)
class Clip:
    """`play` takes rising frame numbers, and gives the geometries of each in turn."""

    name: str
    numbers: Sequence[int]
    play: Callable[[Sequence[int]], Iterator[list[GeometryData]]]
    fps: float = 24.0
    goes_on: bool = False  # beyond its numbers, as a graph does
    is_still: bool = False  # as one file is, which does not know its frame
    progress: Look = lambda: ("reading", None)  # towards the frame that `play` is to give next

    def among(self, wanted: Sequence[int]) -> list[int]:
        """Those of some rising frames that it has."""
        first, last = wanted[0], wanted[-1]
        numbers = list(wanted) if self.goes_on else sorted(set(self.numbers).intersection(wanted))
        if not numbers or first < self.numbers[0] or (last > self.numbers[-1] and not self.goes_on):
            missing = f"frame {first}" if first == last else f"range of frames {first} to {last}"
            if self.is_still:
                raise Error(f"{self.name} is one still geometry, and has no {missing}")
            end = "on" if self.goes_on else f"to {self.numbers[-1]}"
            raise Error(f"{self.name} has no {missing}; its frames run from {self.numbers[0]} {end}")
        return numbers


def of_simulation(start: Callable[[], Simulation], wanted: Sequence[str] = ()) -> Clip:
    """The geometries that the graph writes, unless others are `wanted`. `start` makes a fresh simulation."""
    unused = [start()]
    graph, known = unused[0].graph, list(unused[0].geometry)
    written = list(dict.fromkeys(output.geometry for output in written_outputs(graph, unused[0].schemas)))
    if not (names := _chosen(wanted, known) if wanted else written or known):
        raise Error(f"{graph.label}: has no output; choose a node with --node")

    look: Look = partial(unused[0].progress, graph.frames.start)

    def play(numbers: Sequence[int]) -> Iterator[list[GeometryData]]:
        nonlocal look
        simulation = unused.pop() if unused else start()
        for number in numbers:
            look = partial(simulation.progress, number)
            simulation.step(number - simulation.frame)
            yield [simulation.geometry[name].data() for name in names]

    clock = graph.frames
    return Clip(graph.name, range(clock.start, clock.end + 1), play, clock.fps, goes_on=True, progress=lambda: look())


def of_files(path: Path, wanted: Sequence[str] = ()) -> Clip:
    """A folder's numbered sequences play together, and its other files stand still. `$F` names one sequence."""
    if path.is_dir():
        name, sequences = path.resolve().name, _sequences(path)
        if not sequences:
            raise Error(f"{path}: no geometry files in this folder; expected {', '.join(formats.READABLE)}")
    elif is_sequence(path):
        name = _stem(at_frame(path.name, 0))
        sequences = {name: _matching(path)}
    else:
        name = path.name[: -len(_extension(path))]
        sequences = {name: {None: path}}
    files = [item for name in _chosen(wanted, list(sequences)) for item in sequences[name].items()]
    inside = {file: formats.frames_in(file) for number, file in files if number is None}
    numbers = {number for number, _ in files if number is not None}.union(*inside.values())

    def play(numbers: Sequence[int]) -> Iterator[list[GeometryData]]:
        still = [formats.read(file) for file, frames in inside.items() if not frames]
        for number in numbers:
            yield still + [formats.read(file, number) for at, file in files if at == number or inside.get(file)]

    if numbers:
        return Clip(name, sorted(numbers), play)
    named = None if path.is_dir() else _split(path.name)[1]
    return Clip(name, [1 if named is None else named], play, is_still=True)


def _chosen(wanted: Sequence[str], names: list[str]) -> list[str]:
    for name in wanted:
        if name not in names:
            raise Error(unknown("geometry", name, names))
    return list(dict.fromkeys(wanted)) or names


def _extension(path: Path) -> str:
    with about(path, "read"):
        path.stat()
        return extension_of(path.name, formats.READABLE)


def _split(name: str) -> tuple[str, int | None]:
    """The name before the frame number that ends it, and that number. A dash is a minus only after a dot or `_`."""
    stem = next((name[: -len(each)] for each in formats.READABLE if name.lower().endswith(each)), name)
    if match := re.search(r"(?:(?<=[._])-|^-)?[0-9]+$", stem):
        return stem[: match.start()].rstrip("._- ") or "frames", int(match[0])
    return stem, None


def _stem(name: str) -> str:
    return _split(name)[0]


def _listed(folder: Path) -> list[Path]:
    with about(folder, "read"):
        return sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))


def _sequences(folder: Path) -> dict[str, dict[int | None, Path]]:
    """By name. Of one frame in several formats, the first in alphabetical order is taken."""
    found: dict[str, dict[int | None, Path]] = {}
    for file in _listed(folder):
        if file.name.lower().endswith(formats.READABLE):
            name, number = _split(file.name)
            found.setdefault(name, {}).setdefault(number, file)
    return found


def _matching(pattern: Path) -> dict[int | None, Path]:
    found: dict[int | None, Path] = dict(files_by_frame(pattern, _listed(pattern.parent)).items())
    if not found:
        raise Error(f"{pattern}: no file has this name, for any frame")
    return found
