"""Reading a file of any format."""

from collections.abc import Callable
from pathlib import Path

from vopgen.data import GeometryData
from vopgen.errors import Error
from vopgen.formats import geo, meshes, npz, obj_reader, ply, usd_reader, usd_writer, vdb
from vopgen.formats.arrays import checked
from vopgen.formats.files import about, extension_of

_DECODERS: dict[str, Callable[[bytes], GeometryData]] = {
    ".obj": obj_reader.decode,
    **dict.fromkeys((".geo", ".bgeo", ".bgeo.sc", ".geo.sc", ".bgeo.gz", ".geo.gz"), geo.decode),
    ".ply": ply.decode,
    ".npz": npz.decode,
}
_FROM_BYTES = (*_DECODERS, *meshes.EXTENSIONS)
READABLE = (*_FROM_BYTES, ".vdb", *usd_writer.EXTENSIONS)


def read(path: Path, frame: float | None = None) -> GeometryData:
    """`frame` chooses the time in a file that holds many; the default is its first. The arrays may be read-only."""
    path = Path(path)
    with about(path, "read"):
        extension = extension_of(path.name, READABLE)
        if extension in _FROM_BYTES:
            return _decode(extension, path.read_bytes(), path.parent)
        return checked(vdb.read(path) if extension == ".vdb" else usd_reader.read(path, frame))


def read_bytes(data: bytes, name: str) -> GeometryData:
    """Read a file's contents. `name` gives the format by its extension, and stands for the file in messages."""
    with about(name, "read"):
        return _decode(extension_of(name, _FROM_BYTES), bytes(data), None)


def frames_in(path: Path) -> list[int]:
    """The frames that one file holds, to pass to `read`. Empty for every format but USD."""
    with about(path, "read"):
        return usd_reader.frames(Path(path)) if str(path).lower().endswith(usd_writer.EXTENSIONS) else []


def _decode(extension: str, data: bytes, folder: Path | None) -> GeometryData:
    if not data:
        raise Error("the file is empty")
    return checked(_DECODERS[extension](data) if extension in _DECODERS else meshes.decode(data, extension, folder))
