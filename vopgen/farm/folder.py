"""The output folder: one run at a time, and a record of which files in it are ours.

All bookkeeping is in the hidden folder `HIDDEN`. A file is written there, entered in the record, and only then moved
to its place, so a run may die at any moment.
"""

import errno
import json
import os
import shutil
import stat
import sys
import warnings
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from vopgen.errors import Error

HIDDEN = ".vopgen"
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


def _take_lock(descriptor: int) -> None:
    """The system lets go of it when the process ends, however that happens."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


class OutputFolder:
    """Held inside `with`. `written` has the files that are still as a run left them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.hidden = path / HIDDEN
        self.drafts = self.hidden / "drafts"
        self.written: dict[str, Written] = {}
        self._lock_file = self.hidden / "lock"
        self._record = self.hidden / "written"
        self._lock = -1

    def __enter__(self) -> "OutputFolder":
        with self.changing("use"):
            self._acquire()
            try:
                shutil.rmtree(self.drafts, ignore_errors=True)
                self.drafts.mkdir(exist_ok=True)
                self.written = {entry.name: entry for entry in self._recorded() if self._is_intact(entry)}
                self._rewrite()
            except BaseException:
                self._release()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            if self.is_held():
                shutil.rmtree(self.drafts / "frames", ignore_errors=True)  # first, as the disk may be full
                with suppress(OSError):
                    self._fold_away()
                if self._record.exists():  # replacing a file sends it to the disk, so not if it is about to go
                    self._rewrite()
            elif not (self.hidden / "lock").exists():  # it has gone, and a writer may have made it again
                shutil.rmtree(self.drafts)
                self.hidden.rmdir()
                self.path.rmdir()
        self._release()

    @contextmanager
    def changing(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.require_held()
            raise Error(f"cannot {action} the folder {self.path}: {error.strerror}") from None

    def is_held(self) -> bool:
        with suppress(OSError):
            return os.path.samestat(os.fstat(self._lock), self._lock_file.stat())
        return False

    def require_held(self) -> None:
        if self._lock >= 0 and not self.is_held():
            raise Error(f"the folder {self.path} was removed or replaced during the run")

    def require_free(self, names: Iterable[str]) -> None:
        """Raise `Error` unless files of these names can be written without harm to anyone else's."""
        names, inside = list(names), self.path.resolve()
        for parent in map(Path, {name.rpartition("/")[0] for name in names}):
            if not (self.path / parent).resolve().is_relative_to(inside):
                raise Error(f"{self.path / parent}: a link leads out of the output folder")
            if HIDDEN in parent.parts[:1]:
                raise Error(f"{self.hidden} is for vopgen's own use, and cannot take outputs")
        if taken := [name for name in names if name not in self.written and os.path.lexists(self.path / name)]:
            others = f" (and {len(taken) - 1:,} more)" * (len(taken) > 1)
            raise Error(
                f"{self.path / taken[0]}{others} is in the way: vopgen has no record of writing it, or it has been "
                "changed since; move or delete it, or choose another folder"
            )

    def publish(self, draft: Path, entry: Written) -> None:
        self.require_held()
        final = self.path / entry.name
        if entry.name not in self.written and os.path.lexists(final):
            self.require_free([entry.name])
        with self.changing("write to"):
            entry = entry._replace(fingerprint=fingerprint(draft))
            with self._record.open("ab") as record:
                record.write(_line(entry))
            if "/" in entry.name:
                final.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(final)
        self.written[entry.name] = entry

    def clear(self, names: Iterable[str], rewritten: Container[str]) -> None:
        """Take older files out of sight. Only those that are to be `rewritten` are deleted."""
        aside = next(each for number in count(1) if not (each := self.hidden / "older" / str(number)).exists())
        moved = 0
        with self.changing("clear older frames from"):
            for name in names:
                is_intact = self._is_intact(self.written[name])
                if is_intact and name in rewritten:
                    (self.path / name).unlink()
                elif is_intact:
                    (aside / name).parent.mkdir(parents=True, exist_ok=True)
                    (self.path / name).rename(aside / name)
                    moved += 1
                del self.written[name]
        if moved:
            files = "1 file" if moved == 1 else f"{moved:,} files"
            warnings.warn(f"moved {files} of an older run to {aside}, which you may delete", stacklevel=1)

    def _acquire(self) -> None:
        while self._lock < 0:
            if self.hidden.is_symlink():
                raise Error(f"{self.hidden} is a link, and vopgen needs that name for a folder of its own")
            self.hidden.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self._lock_file, os.O_RDWR | os.O_CREAT, 0o666)
            try:
                _take_lock(descriptor)
            except OSError as error:
                if error.errno in (errno.EAGAIN, errno.EACCES):
                    os.close(descriptor)
                    raise Error(f"another run is writing to {self.path}; wait, or choose another folder") from None
                warnings.warn(f"cannot lock {self.path} ({error.strerror}), so keep other runs out", stacklevel=1)
            self._lock = descriptor
            if not self.is_held():  # the run before removed it as it ended
                os.close(descriptor)
                self._lock = -1

    def _release(self) -> None:
        if was_held := self.is_held():
            shutil.rmtree(self.drafts, ignore_errors=True)
            with suppress(OSError):  # Windows keeps a file that is open
                self._lock_file.unlink()
        os.close(self._lock)
        self._lock = -1
        with suppress(OSError):
            if was_held:
                self.hidden.rmdir()

    def _recorded(self) -> Iterator[Written]:
        content = b""
        if self._record.exists():
            content = self._record.read_bytes()
        elif sys.platform == "linux":
            with suppress(OSError, zlib.error):
                content = zlib.decompress(os.getxattr(self.path, _ATTRIBUTE))
        for line in content.splitlines()[1:]:
            with suppress(ValueError, TypeError, RecursionError):  # a run may have died in the middle of a line
                entry = Written(*json.loads(line))
                if tuple(map(type, entry)) == (str, int, int, str, str):
                    yield entry

    def _is_intact(self, entry: Written) -> bool:
        """An empty file is what a power cut leaves of one that had not reached the disk, and is ours to replace."""
        with suppress(OSError, ValueError):
            path = self.path / entry.name
            return stat.S_ISREG(path.lstat().st_mode) and fingerprint(path) in (entry.fingerprint, "0 0")
        return False

    def _content(self) -> bytes:
        return _HEADING + b"".join(map(_line, sorted(self.written.values())))

    def _rewrite(self) -> None:
        (self.drafts / "written").write_bytes(self._content())
        (self.drafts / "written").replace(self._record)

    def _fold_away(self) -> None:
        """Leave nothing to be seen, unless there is a checkpoint, which must take the record along in a copy."""
        if any(self.hidden.glob("checkpoint*")):
            return
        if sys.platform == "linux":
            with suppress(OSError):
                os.removexattr(self.path, _ATTRIBUTE)
            if self.written:
                os.setxattr(self.path, _ATTRIBUTE, zlib.compress(self._content()))
        if sys.platform == "linux" or not self.written:
            self._record.unlink()


def _line(entry: Written) -> bytes:
    return _to_json(entry).encode() + b"\n"
