"""A record of the work that a thread gives to a target, so that it can be given again."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from vopgen.graph import Frames

# A function and its arguments. Work that needs the host has no function, and if it is a `peek`, the address.
Command = tuple[Any, tuple[Any, ...]]

tape: ContextVar[list[Command] | None] = ContextVar("tape", default=None)


def note(function: Any, *arguments: Any) -> None:
    if (commands := tape.get()) is not None:
        commands.append((function, arguments))


class untaped:
    """Inside, nothing goes on the tape."""

    def __enter__(self) -> None:
        self._token = tape.set(None)

    def __exit__(self, *_: object) -> None:
        tape.reset(self._token)


def taped(function: Callable[..., None]) -> Callable[..., None]:
    def call(*arguments: Any) -> None:
        if (commands := tape.get()) is not None:
            commands.append((function, arguments))
        function(*arguments)

    return call


class Live(NamedTuple):
    """A command that follows the time, so no CUDA graph can hold it. Its last argument is `moments`."""

    function: Callable[..., None]
    clock: Frames
    moments: Sequence[float]


class Proviso(NamedTuple):
    """What the host has found out and acted on. If it stops being so, the results are still right, but come slowly."""

    holds: Callable[[], bool]


def live(command: Live, *arguments: Any) -> None:
    """Call it, and tape that call in place of whatever it does."""
    note(command, *arguments)
    with untaped():
        command.function(*arguments, command.moments)
