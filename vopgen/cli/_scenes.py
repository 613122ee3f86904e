"""What the commands say about a scene."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from vopgen.errors import printable

if TYPE_CHECKING:
    from vopgen.cook.engine import Engine
    from vopgen.houdini.listing import Readiness


def show(entry: Readiness, verdict: str) -> None:
    print(printable(f"{entry.path}  ({entry.type})  {verdict}"))
    for problem in entry.problems:
        short = re.sub(f"^{re.escape(entry.path)}(/|: )", "", problem)
        print(printable("    " + short.replace("\n", "\n      ")))


def show_notes(engine: Engine) -> None:
    from vopgen.houdini.notes import notes_on

    for note in notes_on(engine):
        print(printable(f"note: {note}"), file=sys.stderr)


def list_results(engine: Engine, what: str) -> bool:
    """Whether all of them run."""
    from vopgen.houdini.listing import results

    entries = list(results(engine))
    for entry in entries:
        show(entry, "is blocked by:" if entry.problems else "runs")
        if entry.to_supply:
            print(printable(f"    to get round that: {' '.join(f'--input {name}=FILE' for name in entry.to_supply)}"))
    ready = sum(not entry.problems for entry in entries)
    print(f"{ready} of {len(entries)} {what} run" if entries else "no geometry object is displayed")
    show_notes(engine)
    return bool(entries) and ready == len(entries)
