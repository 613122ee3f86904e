"""Ctrl-C while a kernel runs.

Python raises KeyboardInterrupt only once the main thread is back in Python, which an endless loop prevents. But it also
writes each signal's number to a socket at once. A thread waits there and tells the kernel to leave its loops.
"""

import functools
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from vopgen.library import signals
from vopgen.targets import Buffer, Target


class _Watcher:
    def __init__(self) -> None:
        self._heard, self.alarm = socket.socketpair()
        self.alarm.setblocking(False)
        self.lock = threading.Lock()
        self.on_signal: Callable[[bytes], None] | None = None
        threading.Thread(target=self._listen, name="vopgen interrupts", daemon=True).start()

    def _listen(self) -> None:
        while number := self._heard.recv(1):
            with self.lock:
                if self.on_signal:
                    self.on_signal(number)


@functools.cache
def _watcher(process: int) -> _Watcher:
    """One for each process, since a fork leaves its thread behind."""
    return _Watcher()


class Brake:
    """Stops the loops of one simulation's kernels. It never waits for a device, so launches may still queue up."""

    def __init__(self, target: Target, flags: Buffer) -> None:
        self._flags = flags
        self._set_flag = target.flag_setter(flags.address() + 4 * signals.STOP)
        self._is_armed = self._was_pulled = False

    @contextmanager
    def armed(self) -> Iterator[None]:
        """On Ctrl-C inside, stop the loops from another thread, and end in KeyboardInterrupt. These may nest.

        A program with its own handler may want the step to finish, so there it takes a second Ctrl-C.
        """
        if self._was_pulled and not self._is_armed:
            self._was_pulled = False
            self._flags.fill([0])
        if self._is_armed or threading.current_thread() is not threading.main_thread():
            yield
        else:
            yield from self._listen()
        if self._was_pulled:
            raise KeyboardInterrupt

    def _pull(self) -> None:
        self._was_pulled = True
        self._set_flag()

    def _listen(self) -> Iterator[None]:
        watcher, previous = _watcher(os.getpid()), -1
        patience = 1 if signal.getsignal(signal.SIGINT) is signal.default_int_handler else 2

        def on_signal(number: bytes) -> None:
            nonlocal patience
            patience -= number[0] == signal.SIGINT
            if patience <= 0:
                self._pull()
            if previous != watcher.alarm.fileno():
                with suppress(OSError):  # an event loop may have been listening
                    os.write(previous, number)

        outer, self._is_armed = watcher.on_signal, True
        try:
            watcher.on_signal = on_signal
            previous = signal.set_wakeup_fd(watcher.alarm.fileno())
            yield
        except KeyboardInterrupt:
            self._pull()  # a GPU may still be at work, and the thread may not have heard yet
            raise
        finally:
            signal.set_wakeup_fd(previous)
            with watcher.lock:
                watcher.on_signal, self._is_armed = outer, False
