"""Answer each line of JSON on the standard input with one on the standard output."""

import json
import os
import queue
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from vopgen.cook.testgeometry import files_to_save
from vopgen.errors import Error
from vopgen.houdini.live.worker import cases, comparing, planning
from vopgen.houdini.live.worker.cooking import Cook


def _listen(given: BinaryIO, requests: queue.Queue[bytes]) -> None:
    """The input closes when Houdini gives up or ends. A kernel may be looping for ever, so do not wait for it."""
    for line in given:
        requests.put(line)
    os._exit(0)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a network prints goes to the log
    # On Windows, a DLL that loads or a process that starts looks at the standard input, and hangs if it is being read.
    given = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_listen, args=(given, requests), daemon=True).start()

    def send(message: dict[str, Any]) -> None:
        sys.stdout.flush()
        replies.write(json.dumps(message).encode() + b"\n")
        replies.flush()

    def ask(*question: Any) -> Any:
        send({"question": question})
        if "problems" in (answer := json.loads(requests.get())):
            raise Error(*answer["problems"])
        return answer["result"]

    jobs: dict[str, Callable[..., Any]] = {
        "plan": partial(planning.plan, ask),
        "cook": Cook(ask, Path("results").absolute()).frame,
        "cases": lambda: list(cases.all_cases(Path.cwd())),
        "case": lambda name: cases.all_cases(Path.cwd())[name](),
        "test geometry": lambda frames: list(files_to_save(frames)),
        "compare": partial(comparing.compare, ask),
    }
    while True:
        request = json.loads(requests.get())
        try:
            reply = {"result": jobs[request.pop("do")](**request)}
        except Error as error:
            reply = {"problems": error.problems}
        except (MemoryError, OSError) as error:
            reply = {"problems": [f"{type(error).__name__}: {error}"]}
        send(reply)


if __name__ == "__main__":
    try:
        main()
    except BaseException:  # the listening thread holds the input, so an ordinary exit would abort
        sys.excepthook(*sys.exc_info())
        os._exit(1)
