"""Writing frames, on a thread of its own, while the next frame is computed."""

import re
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from vopgen import formats
from vopgen.context import Contents
from vopgen.data import GeometryData
from vopgen.errors import Error, Problems, unknown
from vopgen.graph import Frames, Graph, Output
from vopgen.graph.paths import at_frame, has_frame
from vopgen.runtime.geometry import Geometry
from vopgen.runtime.snapshots import Snapshots
from vopgen.types import Owner


def checked_outputs(graph: Graph, contents: Mapping[str, Contents], frames: range) -> list[Output]:
    """The graph's outputs, or the default ones, once it is clear that they can be written."""
    outputs = _defaults(graph, contents) if graph.outputs is None else list(graph.outputs)
    problems = Problems()
    taken: dict[str, int] = {}
    for number, output in enumerate(outputs):
        with problems.at(f"{graph.label}: outputs[{number}]"):
            formats.check_writable(output.file)
            _check_contents(output, contents[output.geometry], graph)
            written = [frame for frame in frames[: 2 * output.every] if _is_due(output, frame, graph.frames)]
            if len(written) > 1 and not has_frame(output.file) and not formats.holds_frames(output.file):
                raise Error(f"every frame would overwrite {output.file!r}; put $F4 in the name")
            # Compared as Windows and macOS would.
            if (other := taken.setdefault(at_frame(output.file, frames[-1]).casefold(), number)) != number:
                raise Error(f"writes the same files as outputs[{other}]")
    problems.raise_any()
    return outputs


def _check_contents(output: Output, contents: Contents, graph: Graph) -> None:
    names = [name for owner, name in contents.attributes if owner is Owner.POINT]
    if output.attribute is not None and output.attribute not in names:
        raise Error(unknown("point attribute", output.attribute, names))
    names, needed = [*(name for _, name in contents.attributes), *contents.volumes], formats.needed(output.file)
    for name in output.attributes or ():
        if name not in names:
            raise Error(unknown("attribute or volume", name, dict.fromkeys(names)))
        if needed is not None and name not in (*needed, output.attribute):
            raise Error(f"{output.file!r} holds only {', '.join(needed)}, not {name!r}; .bgeo, .ply and .usd hold all")
    emitted = any(step.kind == "emit" and step.geometry == output.geometry for step in graph.setup + graph.steps)
    volumes = [name for name in contents.volumes if output.attributes is None or name in output.attributes]
    formats.check_contents(output.file, volumes, has_points=emitted or not contents.is_only_volumes)


def _is_due(output: Output, frame: int, clock: Frames) -> bool:
    """Counted from the graph's first frame, so that runs over parts of the range agree."""
    return (frame - clock.start) % output.every == 0


def _defaults(graph: Graph, contents: Mapping[str, Contents]) -> list[Output]:
    stepped = dict.fromkeys(step.geometry for step in graph.setup + graph.steps)
    names = [name for name in stepped if not contents[name].is_only_volumes]
    return [Output(name, re.sub(r"[^\w-]", "_", name) + ".$F4.obj") for name in names]


class FrameWriter:
    """Holds one frame at most, so a slow disk holds the simulation back and memory stays flat."""

    def __init__(self, outputs: list[Output], folder: Path, clock: Frames, publish: Callable[[Path], None]) -> None:
        self.files = 0
        self.bytes = 0
        self.seconds = 0.0
        self._outputs = outputs
        self._folder = folder
        self._clock = clock
        self._publish = publish  # is given each file once it is whole, and moves it
        self._animations: dict[Path, formats.Animation] = {}  # the files that take every frame
        self._snapshots = Snapshots()
        self._thread = ThreadPoolExecutor(1, "vopgen writer")
        self._writing: Future[None] | None = None

    def wants(self, frame: int) -> bool:
        return any(_is_due(output, frame, self._clock) for output in self._outputs)

    def write(self, frame: int, geometry: Mapping[str, Geometry]) -> None:
        self.wait()
        copies = []
        for output in self._outputs:
            if _is_due(output, frame, self._clock):
                chosen = formats.needed(output.file) if output.attributes is None else output.attributes
                names = None if chosen is None else [*chosen, output.attribute or "P"]
                data = self._snapshots.take(output.geometry, geometry[output.geometry], names)
                copies.append((output, self._path(output, frame), data))
        self._writing = self._thread.submit(self._write, frame, copies)

    def wait(self) -> None:
        """Wait for the frame under way, and raise what went wrong with it."""
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def finish(self) -> None:
        """Wait for the last frame, and complete the files that hold many."""
        self.wait()
        started = time.perf_counter()
        for path in list(self._animations):
            self._animations.pop(path).close()
            self._count(path)
        self.seconds += time.perf_counter() - started

    def close(self) -> None:
        self._thread.shutdown()
        for animation in self._animations.values():
            animation.abandon()

    def _count(self, path: Path) -> None:
        self.files += 1
        self.bytes += path.stat().st_size
        self._publish(path)

    def _path(self, output: Output, frame: int) -> Path:
        return self._folder / at_frame(output.file, frame)

    def _write(self, frame: int, copies: list[tuple[Output, Path, GeometryData]]) -> None:
        started = time.perf_counter()
        with self._snapshots.fetched():
            while copies:
                self._write_file(frame, *copies.pop(0))
        self.seconds += time.perf_counter() - started

    def _write_file(self, frame: int, output: Output, path: Path, data: GeometryData) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Error(f"cannot make the folder {path.parent}: {error.strerror}") from None
        if has_frame(output.file) or not formats.holds_frames(output.file):
            formats.write(
                path, data, output.attribute, frame=frame, fps=self._clock.fps, lines=self._snapshots.write_lines
            )
            self._count(path)
            return
        if path not in self._animations:
            self._animations[path] = formats.Animation(path, self._clock.fps)
        self._animations[path].add(data, frame, output.attribute)
