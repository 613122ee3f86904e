"""Geometry files. The extension, in any case, chooses the format; docs/formats.md says what each one holds."""

from collections.abc import Collection
from pathlib import Path, PurePath

from vopgen.data import GeometryData
from vopgen.errors import Error, located, unknown
from vopgen.formats import meshes, obj_reader, obj_writer
from vopgen.formats.arrays import checked, in_place_of_p
from vopgen.formats.files import about, replacing

__all__ = ["READABLE", "WRITABLE", "check_writable", "in_place_of_p", "needed", "read", "read_bytes", "write"]

WRITABLE = (".obj",)
READABLE = (*WRITABLE, ".stl", ".glb", ".gltf", ".off", ".ply")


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
        _extension(path.name, WRITABLE)
        geometry = checked(geometry)
        if attribute and attribute not in geometry.points:
            raise Error(unknown("point attribute", attribute, geometry.points))
        if geometry.volumes and not len(geometry.positions):
            raise Error("the geometry has only volumes, which this format cannot hold; write .bgeo, .vdb or .npz")
        with replacing(path) as draft, draft.open("xb") as file:
            obj_writer.encode(file, geometry, attribute or "P")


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
    return checked(obj_reader.decode(data) if extension == ".obj" else meshes.decode(data, extension, folder))
