"""The record of which files in an output folder are ours: a heading, and then a line of JSON for each."""

import json
import os
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_ATTRIBUTE = "user.vopgen.written"  # of the folder itself: it takes the record between runs, where that fits
_HEADING = b'{"version": 1}\n'
_SAMPLES, _SAMPLE_BYTES = 16, 4096
_to_json = json.JSONEncoder(separators=(",", ":")).encode


class Written(NamedTuple):
    name: str  # within the folder
    frame: int
    first: int  # the first frame of the run that wrote it
    key: str  # the identity of that run at this frame
    fingerprint: str = ""


def fingerprint(path: Path) -> str:
    """The size, and a checksum of a small file or of samples of a large one. Unlike a time, it survives a copy."""
    with path.open("rb", buffering=0) as file:
        size, checksum = os.fstat(file.fileno()).st_size, 0
        if size <= _SAMPLES * _SAMPLE_BYTES:
            return f"{size} {zlib.crc32(file.read()):x}"
        for sample in range(_SAMPLES):
            file.seek((size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
            checksum = zlib.crc32(file.read(_SAMPLE_BYTES), checksum)
    return f"{size} {checksum:x}"


class Record:
    """It is kept in `file`, or failing that in an extended attribute of `folder`."""

    def __init__(self, folder: Path, file: Path) -> None:
        self.file, self._folder = file, folder

    def read(self) -> Iterator[Written]:
        content = b""
        if self.file.exists():
            content = self.file.read_bytes()
        elif sys.platform == "linux":
            with suppress(OSError, zlib.error):
                content = zlib.decompress(os.getxattr(self._folder, _ATTRIBUTE))
        for line in content.splitlines()[1:]:
            with suppress(ValueError, TypeError, RecursionError):  # a run may have died in the middle of a line
                entry = Written(*json.loads(line))
                if tuple(map(type, entry)) == (str, int, int, str, str):
                    yield entry

    def append(self, entry: Written) -> None:
        with self.file.open("ab") as file:
            file.write(_line(entry))

    def rewrite(self, entries: Collection[Written], drafts: Path) -> None:
        draft = drafts / self.file.name
        draft.write_bytes(_content(entries))
        draft.replace(self.file)

    def fold_away(self, entries: Collection[Written]) -> None:
        """Do without the file where that can be. An `OSError` leaves it as it was."""
        if sys.platform == "linux":
            with suppress(OSError):
                os.removexattr(self._folder, _ATTRIBUTE)
            if entries:
                os.setxattr(self._folder, _ATTRIBUTE, zlib.compress(_content(entries)))
        if sys.platform == "linux" or not entries:
            self.file.unlink()


def _content(entries: Collection[Written]) -> bytes:
    return _HEADING + b"".join(map(_line, sorted(entries)))


def _line(entry: Written) -> bytes:
    return _to_json(entry).encode() + b"\n"
