"""Writing a file of any format. It appears whole or not at all."""

import io
import os
from contextlib import nullcontext
from pathlib import Path

from vopgen.data import GeometryData
from vopgen.errors import located
from vopgen.formats import alembic_writer, instances, native, obj_writer, usd_writer, vdb
from vopgen.formats.arrays import checked, in_place_of_p, kinds_of, point_attribute, with_dictionaries_as_text
from vopgen.formats.converting import polygons_of
from vopgen.formats.encoders import FORMATS, format_of
from vopgen.formats.encoders import WRITABLE as WRITABLE
from vopgen.formats.files import about, extension_of, replacing
from vopgen.formats.losses import check_contents, left_out, warn_of
from vopgen.formats.usd_volumes import file_beside
from vopgen.formats.volume_rows import apart
from vopgen.geometry.primitives import EDGE_GROUP
from vopgen.types import Owner


def write(
    path: Path | str,
    geometry: GeometryData,
    attribute: str | None = None,
    *,
    frame: float | None = None,
    fps: float = 24,
    lines: obj_writer.Lines = native.write_lines,
    is_draft: bool = False,
) -> None:
    """`attribute` names a point attribute, of any type, to go in place of P. USD and Alembic record `frame` and `fps`.

    `lines` writes an OBJ file's lists of numbers. With `is_draft`, the folder exists and nobody looks into it, so the
    file is written as `draft_of(path)` from the start; and the run has said what it leaves out.
    """
    name = os.path.basename(path)
    if holds_frames(name):
        with Animation(Path(path), fps, is_draft=is_draft, is_one_frame=True) as animation:
            animation.add(geometry, frame, attribute)
        return
    with about(path, "write"):
        extension = extension_of(name, WRITABLE)
        seams = [(Owner.VERTEX, each) for each in geometry.attributes[Owner.VERTEX] if each.startswith(EDGE_GROUP)]
        geometry = _prepared(geometry, extension, None if extension == ".obj" else attribute)
        if not is_draft:
            warn_of(extension, left_out(name, kinds_of(geometry) | dict.fromkeys(seams), attribute))
        with (
            nullcontext(draft_of(path)) if is_draft else replacing(Path(path)) as draft,
            open(draft, "wb" if is_draft else "xb", io.DEFAULT_BUFFER_SIZE) as file,
        ):
            if extension == ".obj":  # it places the attribute itself, since text keeps every digit of an int
                obj_writer.encode(file, geometry, point_attribute(geometry, attribute or "P"), lines)
            elif encode := FORMATS[extension].encode:
                encode(file, geometry)


def draft_of(path: Path | str) -> str:
    """A name that no search for finished files finds."""
    return f"{path}.part"


def check_writable(name: str) -> None:
    """Raise `Error` now if a file of this name could not be written later."""
    with located(name):
        format_of(name).require()


_HOLDING_FRAMES = tuple(extension for extension, each in FORMATS.items() if each.holds_frames)


def holds_frames(name: str) -> bool:
    """Whether one file of this name can hold many frames, as an `Animation`."""
    return name.lower().endswith(_HOLDING_FRAMES)


class Animation:
    """One file for many frames. It appears when the `with` block ends well, or at `close`.

    So do the .vdb files that hold USD's volumes, unless it `is_draft`: a run writes those as outputs of their own.
    """

    def __init__(self, path: Path, fps: float, *, is_draft: bool = False, is_one_frame: bool = False) -> None:
        self.path, self._is_draft, self._is_one_frame = path, is_draft, is_one_frame
        with about(path, "write"):
            is_alembic = path.name.lower().endswith(alembic_writer.EXTENSION)
            self._stage = alembic_writer.Archive(path, fps) if is_alembic else usd_writer.Stage(path, fps)

    def add(self, geometry: GeometryData, frame: float | None, attribute: str | None = None) -> None:
        with about(self.path, "write"):
            if isinstance(self._stage, alembic_writer.Archive):
                geometry = _prepared(geometry, alembic_writer.EXTENSION, attribute)
                if not self._is_draft:
                    warn_of(alembic_writer.EXTENSION, left_out(self.path.name, kinds_of(geometry), attribute))
                self._stage.add(geometry, frame)
                return
            found, geometry = (None, geometry) if attribute else instances.split(checked(geometry))
            if found:
                found = found._replace(points=with_dictionaries_as_text(found.points))
            geometry = _prepared(geometry, ".usd", attribute)
            name = file_beside(self.path.name, "" if self._is_one_frame or frame is None else f"{frame:04.15g}")
            if geometry.volumes and not self._is_draft:
                with self._stage.cleanup.enter_context(replacing(self.path.with_name(name))).open("xb") as file:
                    vdb.encode(file, geometry)
            self._stage.add(geometry, frame, found, name)

    def close(self) -> None:
        with about(self.path, "write"):
            self._stage.close()
            if self._is_draft:  # USD chooses the format by the name, so only now
                self.path.replace(draft_of(self.path))

    def abandon(self) -> None:
        self._stage.abandon()

    def __enter__(self) -> "Animation":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self.abandon()
        else:
            self.close()


def _prepared(geometry: GeometryData, extension: str, attribute: str | None) -> GeometryData:
    geometry = apart(checked(geometry))
    if not FORMATS[extension].holds_all:
        geometry = with_dictionaries_as_text(polygons_of(geometry))
    check_contents(extension, geometry.volumes, has_points=len(geometry.positions) > 0)
    return in_place_of_p(geometry, attribute) if attribute else geometry
