"""How `vopgen run` shows its progress: as a bar on a terminal, or as lines of JSON."""

import json
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from enum import StrEnum
from typing import Any

from vopgen.errors import Error

Report = Callable[[dict[str, Any]], None]


class Style(StrEnum):
    BAR = "bar"
    JSON = "json"
    NONE = "none"


@contextmanager
def reporting(style: Style) -> Iterator[Report]:
    if style is Style.JSON:
        with _json_lines() as report:
            yield report
    elif style is Style.BAR and sys.stderr.isatty():
        with _bar() as report:
            yield report
    else:
        yield lambda _: None


@contextmanager
def _json_lines() -> Iterator[Report]:
    """They have standard output to themselves, so all else that is printed goes to standard error."""
    out, lock = sys.stdout, threading.Lock()

    def report(event: dict[str, Any]) -> None:
        with lock:
            out.write(json.dumps(event) + "\n")
            out.flush()

    try:
        with redirect_stdout(sys.stderr):
            yield report
    except (Error, MemoryError) as error:
        report({"event": "error", "message": str(error) if isinstance(error, Error) else f"out of memory: {error}"})
        raise


@contextmanager
def _bar() -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task("starting", total=1)

        def report(event: dict[str, Any]) -> None:
            if event["event"] == "start":
                bar.reset(task)
            elif event["event"] == "frame":
                bar.update(task, completed=event["done"], description=f"frame {event['frame']}")

        yield report
