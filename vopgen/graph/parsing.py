"""A file or a dict to plain JSON data."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np

from vopgen.errors import Error
from vopgen.graph.model import Json


def parse(source: Mapping[str, Any] | str | os.PathLike[str]) -> dict[str, Json]:
    if not isinstance(source, Mapping) and Path(source).suffix.lower() in (".hip", ".hipnc", ".hiplc"):
        raise Error("is a Houdini scene, not a graph; make a graph of one of its networks with `vopgen import`")
    try:
        text = json.dumps(source, default=_plain) if isinstance(source, Mapping) else Path(source).read_bytes()
        document = json.loads(text, object_pairs_hook=_unique)
    except OSError as error:
        raise Error(f"cannot be read: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise Error(f"line {error.lineno}, column {error.colno}: not valid JSON: {_cause(error)}") from None
    except UnicodeDecodeError:
        raise Error("is not JSON text in UTF-8") from None
    except RecursionError:
        raise Error("is nested far more deeply than any graph") from None
    except (TypeError, ValueError) as error:
        raise Error(f"is not JSON data: {error}") from None
    if not isinstance(document, dict):
        raise Error("is not a graph: expected a JSON object")
    return document


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not before and not rest:
        return "the file is empty"
    if not rest or "Unterminated" in error.msg:
        return f"{error.msg}; is the file cut off?"
    if rest.startswith(("//", "/*", "#")):
        return 'JSON has no comments; use a "description" field'
    if before.endswith(",") and rest[0] in "]}":
        return f"remove the comma before this {rest[0]}"
    if "control character" in error.msg:
        return r"text cannot hold a line break or a tab; write \n or \t, or give VEX as a list of lines"
    if "escape" in error.msg:
        return r"write a backslash as \\, or use / in a path"
    return error.msg


def _plain(value: object) -> Json:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return os.fspath(cast(str, value))


def _unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise Error(
            f"the name {Counter(name for name, _ in pairs).most_common(1)[0][0]!r} is given twice in one object"
        )
    return found
