"""A record of the work that a thread gives to a target, so that it can be given again."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

# A function and its arguments. Work that needs the host has no function, and if it is a download, the address.
Command = tuple[Callable[..., Any] | None, tuple[Any, ...]]

tape: ContextVar[list[Command] | None] = ContextVar("tape", default=None)


def note(function: Callable[..., Any] | None, *arguments: Any) -> None:
    if (commands := tape.get()) is not None:
        commands.append((function, arguments))


def taped(function: Callable[..., None]) -> Callable[..., None]:
    def call(*arguments: Any) -> None:
        if (commands := tape.get()) is not None:
            commands.append((function, arguments))
        function(*arguments)

    return call
