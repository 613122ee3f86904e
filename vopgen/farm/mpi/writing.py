"""Frames of split geometries. Ranks write their own parts of one file where its format is a row for each point."""

import io
import itertools
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vopgen import formats
from vopgen.data import Array, GeometryData, Ragged, Values
from vopgen.farm.mpi.world import World
from vopgen.farm.states import concatenated, sliced
from vopgen.formats import native, obj_writer, ply
from vopgen.formats.arrays import point_attribute, width
from vopgen.formats.files import about
from vopgen.graph import Frames, Output
from vopgen.graph.paths import at_frame
from vopgen.runtime.geometry import Geometry
from vopgen.runtime.outputs import FrameWriter
from vopgen.types import Owner

Sections = list[bytes | memoryview]  # a file is every rank's first, then every rank's second, and so on
_END_OF_HEADER = b"\nend_header\n"


class SplitWriter(FrameWriter):
    """What cannot be written in parts goes to an ordinary writer on the first rank."""

    def __init__(
        self,
        outputs: list[Output],
        folder: Path,
        clock: Frames,
        publish: Callable[[Path], None],
        split: Collection[str],
        world: World,
    ) -> None:
        super().__init__(outputs, folder, clock, publish)
        self._split, self._world = split, world
        self._singles = [FrameWriter([output], folder, clock, publish) for output in outputs]

    def write(self, frame: int, geometry: Mapping[str, Geometry]) -> None:
        for output, single in zip(self._outputs, self._singles, strict=True):
            if not single.wants(frame):
                continue
            started, held = time.perf_counter(), geometry[output.geometry]
            if output.geometry in self._split:
                chosen = formats.needed(output.file) if output.attributes is None else output.attributes
                data = held.data(None if chosen is None else [*chosen, output.attribute or "P"])
                with about(path := self._folder / at_frame(output.file, frame), "write"):
                    if was_written := self._write_in_parts(path, data, output.attribute):
                        self.seconds += time.perf_counter() - started
                if was_written:
                    if not self._world.rank:
                        self._count(path)
                    continue
                held = Geometry(self._collected(data), held.target, held.strings)
            if not self._world.rank:
                single.write(frame, {output.geometry: held})

    def wait(self) -> None:
        for single in self._singles:
            single.wait()

    def finish(self) -> None:
        for single in self._singles:
            single.finish()
        for single in self._singles:
            self.files, self.bytes = self.files + single.files, self.bytes + single.bytes
            self.seconds += single.seconds

    def close(self) -> None:
        for single in self._singles:
            single.close()
        super().close()

    def _collected(self, data: GeometryData) -> GeometryData:
        """All the points on the first rank, and none on the others."""
        nobody: list[Any] = [None] * (self._world.size - 1)
        pieces = {name: self._world.exchange([values, *nobody]) for name, values in data.points.items()}
        if self._world.rank:
            return GeometryData()
        return _with_points(data, {name: concatenated(each) for name, each in pieces.items()})

    def _write_in_parts(self, path: Path, data: GeometryData, attribute: str | None) -> bool:
        world, name, placed = self._world, path.name.lower(), point_attribute(data, attribute or "P")
        if data.count(Owner.PRIMITIVE):
            return False
        if name.endswith(".obj") and _is_numbers(placed) and width(np.asarray(placed)) <= 3:
            sections = _obj_sections(data, placed, world)
        elif name.endswith(".ply") and all(map(_is_numbers, data.points.values())):
            data = formats.in_place_of_p(data, attribute) if attribute else data
            sections = _ply_sections(data, name.endswith(".ascii.ply"), world)
        else:
            return False
        if not world.rank:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        sizes = itertools.chain.from_iterable(zip(*world.gather([*map(len, sections)]), strict=True))
        places = [0, *itertools.accumulate(sizes)][world.rank :: world.size]
        with path.open("r+b") as file:
            for place, section in zip(places, sections, strict=False):
                file.seek(place)
                file.write(section)
        world.gather(None)
        return True


def _is_numbers(values: Values) -> bool:
    return not isinstance(values, Ragged) and values.dtype != object


def _with_points(data: GeometryData, points: dict[str, Values]) -> GeometryData:
    return replace(data, attributes=data.attributes | {Owner.POINT: points})


def _obj_sections(data: GeometryData, placed: Values, world: World) -> Sections:
    sections: Sections = []
    between = io.BytesIO()  # what every rank's file would have alike

    def lines(_: object, keyword: bytes, columns: Sequence[Array]) -> None:
        if keyword == b"vt " and max(world.gather(len(columns))) > len(columns):  # w is left out only if all are 0
            columns = [*columns, np.zeros_like(columns[0])]
        native.write_lines(rows := io.BytesIO(), keyword, columns)
        sections.extend([b"" if world.rank else between.getvalue(), rows.getbuffer()])
        between.seek(between.truncate(0))

    obj_writer.encode(between, data, placed, lines)
    return [*sections, b"" if world.rank else between.getvalue()]


def _ply_sections(data: GeometryData, text: bool, world: World) -> Sections:
    total = sum(world.gather(data.count(Owner.POINT)))
    ply.encode(own := io.BytesIO(), GeometryData({Owner.POINT: data.points}), text)
    own.seek(0)
    while not _END_OF_HEADER.endswith(b"\n" + own.readline()):
        pass
    rows = own.getbuffer()[own.tell() :]
    if world.rank:
        return [b"", rows, b""]
    ply.encode(rest := io.BytesIO(), _with_points(data, {n: sliced(v, range(0)) for n, v in data.points.items()}), text)
    header, end, details = rest.getvalue().partition(_END_OF_HEADER)
    return [header.replace(b"\nelement vertex 0\n", b"\nelement vertex %d\n" % total) + end, rows, details]
