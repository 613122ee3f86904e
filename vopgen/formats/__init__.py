"""Geometry files. The extension, in any case, chooses the format; docs/formats.md says what each one holds."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path, PurePath
from typing import BinaryIO

from vopgen.data import GeometryData
from vopgen.errors import Error, located
from vopgen.formats import geo, meshes, npz, obj_reader, obj_writer, ply
from vopgen.formats.arrays import checked, in_place_of_p, point_attribute
from vopgen.formats.files import about, replacing, warn

__all__ = ["READABLE", "WRITABLE", "check_writable", "in_place_of_p", "needed", "read", "read_bytes", "write"]

_DECODERS: dict[str, Callable[[bytes], GeometryData]] = {
    ".obj": obj_reader.decode,
    **dict.fromkeys((".geo", ".bgeo", ".bgeo.sc", ".geo.sc", ".bgeo.gz", ".geo.gz"), geo.decode),
    ".ply": ply.decode,
    ".npz": npz.decode,
}
_ENCODERS: dict[str, Callable[[BinaryIO, GeometryData], None]] = {
    ".obj": obj_writer.encode,
    ".geo": geo.encode_text,
    ".bgeo": geo.encode_binary,
    ".bgeo.sc": geo.encode_compressed,
    ".ascii.ply": partial(ply.encode, text=True),
    ".ply": ply.encode,
    ".npz": npz.encode,
}
_WITHOUT_VOLUMES = (".obj", ".ascii.ply", ".ply")

READABLE = (*_DECODERS, *meshes.EXTENSIONS)
WRITABLE = (*_ENCODERS,)


def read(path: Path) -> GeometryData:
    path = Path(path)
    with about(path, "read"):
        return _decode(_extension(path.name, READABLE), path.read_bytes(), path.parent)


def read_bytes(data: bytes, name: str) -> GeometryData:
    """Read a file's contents. `name` gives the format by its extension, and stands for the file in messages."""
    with about(name, "read"):
        return _decode(_extension(name, READABLE), bytes(data), None)


def write(path: Path, geometry: GeometryData, attribute: str | None = None) -> None:
    """Write a file, whole or not at all. `attribute` names a point attribute, of any type, to go in place of P."""
    path = Path(path)
    with about(path, "write"):
        extension = _extension(path.name, WRITABLE)
        geometry = checked(geometry)
        encode = _ENCODERS[extension]
        if attribute and extension == ".obj":  # text keeps every digit of an int
            encode = partial(obj_writer.encode, placed=point_attribute(geometry, attribute))
        elif attribute:
            geometry = in_place_of_p(geometry, attribute)
        if geometry.volumes and extension in _WITHOUT_VOLUMES:
            _leave_out_volumes(geometry, extension)
        with replacing(path) as draft, draft.open("xb") as file:
            encode(file, geometry)


def check_writable(name: str) -> None:
    """Raise `Error` now if a file of this name could not be written later."""
    with located(name):
        _extension(name, WRITABLE)


def needed(name: str) -> Collection[str] | None:
    """The attributes that a file of this name can hold, or None for all."""
    return ("P", "Cd", "N", "uv") if name.lower().endswith(".obj") else None


def _extension(name: str, known: Collection[str]) -> str:
    for extension in known:
        if name.lower().endswith(extension):
            return extension
    suffix = PurePath(name).suffix
    problem = f"the extension {suffix!r} is not supported here" if suffix else "the name has no extension"
    raise Error(f"{problem}; expected one of {', '.join(known)}")


def _decode(extension: str, data: bytes, folder: Path | None) -> GeometryData:
    if not data:
        raise Error("the file is empty")
    return checked(_DECODERS[extension](data) if extension in _DECODERS else meshes.decode(data, extension, folder))


def _leave_out_volumes(geometry: GeometryData, extension: str) -> None:
    problem = f"{extension} cannot hold the volumes {', '.join(map(repr, geometry.volumes))}; .bgeo, .vdb and .npz can"
    if not len(geometry.positions):
        raise Error(problem)
    warn(problem)
