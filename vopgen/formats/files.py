"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vopgen.errors import Error, located


@contextmanager
def about(path: object, action: str) -> Iterator[None]:
    """Name the file in every error, the system's included."""
    with located(path):
        try:
            yield
        except OSError as error:
            raise Error(f"cannot {action} the file: {error.strerror or error}") from None
        except MemoryError:
            raise Error(f"cannot {action} the file: not enough memory") from None


@contextmanager
def replacing(path: Path, suffix: str = ".part") -> Iterator[Path]:
    """A hidden name to write to, which takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}-{secrets.token_hex(4)}{suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
