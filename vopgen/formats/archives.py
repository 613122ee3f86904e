"""Writing a ZIP archive without compression.

`zipfile` cannot be told a checksum, and its own costs as much as the write. Every size is in the 64-bit form.
"""

import struct
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from zlib_ng import zlib_ng

from vopgen.formats.files import Piece, write_pieces

_VERSION = 45  # the first with 64-bit sizes
_UTF8_NAME = 0x800
_FIRST_DAY = 0x21  # of 1980, so that equal contents give equal files
_SEE_EXTRA = 0xFFFFFFFF
_MADE_ON_UNIX, _MODE = 3 << 8, 0o100644 << 16


def write_stored(file: BinaryIO, members: Iterable[tuple[str, Sequence[Piece]]]) -> None:
    """Each member is a name and its contents, in pieces."""
    content: list[Piece] = []
    directory, place = [], 0
    for text, pieces in members:
        name, size, checksum = text.encode(), sum(map(len, pieces)), 0
        for piece in pieces:
            checksum = zlib_ng.crc32(piece, checksum)
        shared = struct.pack(
            "<5H3IH", _VERSION, _UTF8_NAME, 0, 0, _FIRST_DAY, checksum, _SEE_EXTRA, _SEE_EXTRA, len(name)
        )
        header = b"PK\3\4" + shared + struct.pack("<H", 20) + name + struct.pack("<2H2Q", 1, 16, size, size)
        directory.append(
            struct.pack("<4sH", b"PK\1\2", _MADE_ON_UNIX | _VERSION)
            + shared
            + struct.pack("<4H2I", 28, 0, 0, 0, _MODE, _SEE_EXTRA)
            + name
            + struct.pack("<2H3Q", 1, 24, size, size, place)
        )
        content += header, *pieces
        place += len(header) + size
    count, listing = len(directory), b"".join(directory)
    content.append(
        listing
        + struct.pack("<4sQ2H2I4Q", b"PK\6\6", 44, _VERSION, _VERSION, 0, 0, count, count, len(listing), place)
        + struct.pack("<4sIQI", b"PK\6\7", 0, place + len(listing), 1)
        + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, *[min(count, 0xFFFF)] * 2, len(listing), min(place, _SEE_EXTRA), 0)
    )
    write_pieces(file, content)
