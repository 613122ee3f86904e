"""The record of which files in an output folder are ours: a heading, and then a line of JSON for each."""

import json
import os
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

_ATTRIBUTE = "user.vopgen.written"  # of the folder itself: it takes the record between runs, where that fits
_HEADING = b'{"version": 1}\n'


class Written(NamedTuple):
    name: str  # within the folder
    frame: int
    first: int  # the first frame of the run that wrote it
    key: str  # the identity of that run at this frame
    fingerprint: str = ""


class Record:
    """It is kept in `file`, or failing that in an extended attribute of `folder`."""

    def __init__(self, folder: Path, file: Path) -> None:
        self.file, self._folder = file, folder
        self._appending: BinaryIO | None = None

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
        self._appending = self._appending or self.file.open("ab")
        self._appending.write(_line(entry))
        self._appending.flush()

    def close(self) -> None:
        """Call this between `append` and any other change."""
        appending, self._appending = self._appending, None
        if appending:
            with suppress(OSError):  # which `append` has raised already
                appending.close()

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
    name, frame, first, key, fingerprint = entry
    return f"[{json.dumps(name)},{frame},{first},{json.dumps(key)},{json.dumps(fingerprint)}]\n".encode()
