"""Telling files apart by their contents."""

import os
import sys
from pathlib import Path

from zlib_ng import zlib_ng

_SAMPLES, _SAMPLE_BYTES = 16, 4096

if sys.platform == "win32":
    _READING = os.O_RDONLY | os.O_BINARY

    def _read_at(descriptor: int, size: int, start: int) -> bytes:
        os.lseek(descriptor, start, os.SEEK_SET)
        return os.read(descriptor, size)

else:
    _READING, _read_at = os.O_RDONLY, os.pread


def fingerprint(path: Path | str) -> str:
    """The size, and a checksum of a small file or of samples of a large one. Unlike a time, it survives a copy."""
    descriptor = os.open(path, _READING)
    try:
        size = os.fstat(descriptor).st_size
        if size <= _SAMPLES * _SAMPLE_BYTES:
            samples = [_read_at(descriptor, size, 0)]
        else:
            last = size - _SAMPLE_BYTES
            samples = [_read_at(descriptor, _SAMPLE_BYTES, last * at // (_SAMPLES - 1)) for at in range(_SAMPLES)]
    finally:
        os.close(descriptor)
    return f"{size} {zlib_ng.crc32(b''.join(samples)):x}"
