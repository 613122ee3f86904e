"""Checking against the JSON Schema, with its findings put in plain words."""

import functools
import json
from collections.abc import Iterable, Iterator
from typing import Any

from vopgen.errors import Error, unknown
from vopgen.resources import SCHEMAS

_NAMED = {
    "networks": "network",
    "nodes": "node",
    "definitions": "definition",
    "implementations": "implementation",
    "outputs": "output",
    "parameters": "parameter",
    "geometry": "geometry",
    "emitters": "emitter",
    "volumes": "volume",
    "parms": "parm",
    "inputs": "input",
}


@functools.cache
def _validator(part: str | None) -> Any:
    import jsonschema

    schema = json.loads((SCHEMAS / "graph.schema.json").read_text(encoding="utf-8"))
    return jsonschema.Draft202012Validator({"$defs": schema["$defs"], "$ref": f"#/$defs/{part}"} if part else schema)


def check_against(document: Any, part: str | None = None) -> None:
    """Check a graph, or something that one of the schema's definitions describes."""
    found = [
        f"{_place(error.absolute_path)}{problem}"
        for error in _validator(part).iter_errors(document)
        for problem in _words(error)
    ]
    if found:
        raise Error(*dict.fromkeys(found))


def _place(path: Iterable[str | int]) -> str:
    parts: list[str] = []
    expects_name = False
    for key in path:
        if isinstance(key, int):
            parts[-1:] = [f"{''.join(parts[-1:])}[{key}]"]
        elif expects_name:
            parts[-1] = f"{_NAMED[parts[-1]]} {key!r}"
        else:
            parts.append(key)
        expects_name = bool(parts) and parts[-1] in _NAMED
    return "".join(f"{part}: " for part in parts)


def _words(error: Any) -> Iterator[str]:
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        yield from (unknown("field", name, known) for name in error.instance if name not in known)
    elif error.validator == "enum" and isinstance(error.instance, str):
        yield unknown("value", error.instance, error.validator_value)
    else:
        shown = repr(error.instance)
        yield error.message.replace(shown, f"{shown[:57]}...") if len(shown) > 60 else error.message
