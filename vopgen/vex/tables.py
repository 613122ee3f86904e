"""The parser's tables. Building them would take a quarter of a cold start, so tables.json.gz holds them ready.

After a change to grammar.lark, or for a newer Lark, `python -m vopgen.vex.tables` writes that file again. Until then
the tables are built on first use, and kept in the cache.
"""

import gzip
import io
import json
import pickle
from pathlib import Path
from typing import Any

import lark

from vopgen.toolchain.cache import digest
from vopgen.toolchain.memo import remembered

GRAMMAR = Path(__file__).with_name("grammar.lark")
READY = Path(__file__).with_name("tables.json.gz")


def parser_with(builder: lark.Transformer[Any, Any]) -> lark.Lark:
    """A parser that calls `builder` as it reduces."""
    tables = ready()
    if tables["from"] != origin():
        tables = remembered(["VEX tables", repr(origin())], built)
    tables["data"]["options"]["transformer"] = builder
    return lark.Lark.load(tables)


def ready() -> Any:
    return json.loads(gzip.decompress(READY.read_bytes()), object_hook=_with_numbers)


def origin() -> dict[str, str]:
    return {"grammar": digest(GRAMMAR.read_text(encoding="utf-8").encode()), "lark": lark.__version__}


def built() -> dict[str, Any]:
    """The tables, as the plain data that Lark saves."""
    saved = io.BytesIO()
    text = GRAMMAR.read_text(encoding="utf-8")
    lark.Lark(text, parser="lalr", lexer="basic", start=["program", "expression"]).save(saved)
    return {"from": origin(), **pickle.loads(saved.getvalue())}


def _with_numbers(fields: dict[str, Any]) -> dict[Any, Any]:
    """JSON makes text of the keys that number states, tokens and rules."""
    return {int(key) if key.isdecimal() else key: value for key, value in fields.items()}


if __name__ == "__main__":
    READY.write_bytes(gzip.compress(json.dumps(built(), separators=(",", ":")).encode(), mtime=0))
