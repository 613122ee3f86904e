"""Ctrl-C while a kernel runs.

Python raises KeyboardInterrupt only once the main thread is back in Python, which a long kernel prevents. But it also
writes each signal's number to a socket at once. A thread waits there, and tells the kernel to leave its loops and to
start no more elements.
"""

from __future__ import annotations

import functools
import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from vopgen.library import signals
from vopgen.targets import Buffer, Target

_QUEUED = 128  # launches, of which a GPU's queue holds twice as many and more
_NO_SIGNAL = b"\0"


class _Watcher:
    def __init__(self) -> None:
        self._heard, self.alarm = socket.socketpair()
        self.alarm.setblocking(False)
        self.lock = threading.Lock()
        self.on_signal: Callable[[bytes], None] | None = None
        self._has_caught_up = threading.Event()
        threading.Thread(target=self._listen, name="vopgen interrupts", daemon=True).start()

    def catch_up(self) -> None:
        """Wait until it has read the signals so far, or it might tell of them to whoever listens next."""
        self._has_caught_up.clear()
        self.alarm.send(_NO_SIGNAL)
        self._has_caught_up.wait(1)

    def _listen(self) -> None:
        while number := self._heard.recv(1):
            with self.lock:
                if number == _NO_SIGNAL:
                    self._has_caught_up.set()
                elif self.on_signal:
                    self.on_signal(number)


@functools.cache
def _watcher(process: int) -> _Watcher:
    """One for each process, since a fork leaves its thread behind."""
    return _Watcher()


class CancelFlag:
    """Inside `with cancel_flag`, Ctrl-C stops one simulation's long kernels, and ends in KeyboardInterrupt.

    A program with its own handler may want the step to finish, so there it takes a second Ctrl-C. It does
    not wait for a device, so launches still queue up. Every step passes through here, so entering it must stay cheap.
    """

    def __init__(self, target: Target, flags: Buffer, cancel_flag: Buffer) -> None:
        self._target, self.flags = target, flags
        self.is_unheeded = False  # on a GPU, a step may have returned before the work that a pull cuts short
        self._buffers = flags, cancel_flag
        self.is_impatient = False  # once there is a kernel that may never end
        addresses = cancel_flag.address(), flags.address() + 4 * signals.STOP
        self._flag_setters = [*map(target.flag_setter, addresses)]
        self._was_pulled = self._owes_interrupt = False
        self._depth = self._presses = 0
        self._watcher: _Watcher | None = None  # while it may be listening for this flag
        self._previous = -1  # where Python wrote signals before
        self._outer: Callable[[bytes], None] | None = None
        self._waiting = lambda: self
        self._mark: Callable[[], None] | None = None  # from the last `repeat`, if nothing else has entered since
        self._spare: float = 0  # launches that the queue is sure to have room for

    def repeat(self, advance: Callable[[int], bool], frame: int, launches: float) -> bool:
        """Make a frame of so many launches from a tape. Listening takes as long as one of them, and is needless while
        none can block. So now and then this waits for the work of many frames ago, which shows that there is room."""
        if launches < self._spare and not self._was_pulled and self._target.waiting is self._waiting:
            self._spare -= launches
            return advance(frame)
        wait = self._mark if self._target.waiting is self._waiting else None
        with self:
            is_done = not self.is_unheeded and advance(frame)
            if is_done and self._target.mark and 4 * launches <= _QUEUED:
                self._mark = self._target.mark()
                if wait:
                    wait()
                    self._spare = _QUEUED
        return is_done

    def __enter__(self) -> None:
        if self._was_pulled and not self._owes_interrupt:
            self._was_pulled = False
            for buffer in self._buffers:
                buffer.fill([0])
        self._mark, self._spare = None, 0
        self._target.waiting = self._waiting  # several simulations may share it
        if threading.get_ident() != threading.main_thread().ident:
            return
        if not self._depth:
            watcher = _watcher(os.getpid())
            self._presses, self._outer, self._watcher, watcher.on_signal = 0, watcher.on_signal, watcher, self._hear
            self._previous = signal.set_wakeup_fd(watcher.alarm.fileno())
        self._depth += 1

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if threading.get_ident() != threading.main_thread().ident:
            return
        self._depth -= 1
        if not self._depth:
            self._stop_listening()
        if raised is KeyboardInterrupt or self._owes_interrupt:
            self._pull()  # a GPU may still be at work, and the thread may not have heard yet
            self._owes_interrupt = False
            if raised is not KeyboardInterrupt:
                raise KeyboardInterrupt

    def interrupted(self) -> None:
        """Call this after a KeyboardInterrupt, which may have come as it was being entered or left."""
        self._depth = 0
        self._stop_listening()
        _watcher(os.getpid()).catch_up()
        self._pull()
        self._owes_interrupt = self.is_unheeded = False

    def _stop_listening(self) -> None:
        if watcher := self._watcher:
            signal.set_wakeup_fd(self._previous)
            with watcher.lock:
                watcher.on_signal, self._watcher = self._outer, None

    def _hear(self, number: bytes) -> None:
        self._presses += number[0] == signal.SIGINT
        if self._presses > (signal.getsignal(signal.SIGINT) is not signal.default_int_handler):
            self._pull()
        elif self.is_impatient and (grace := getattr(handler := signal.getsignal(number[0]), "grace", None)):
            timer = threading.Timer(grace, self._pull_if_waiting, [number[0], handler])
            timer.daemon = True
            timer.start()
        if self._previous != _watcher(os.getpid()).alarm.fileno():
            with suppress(OSError):  # an event loop may have been listening
                os.write(self._previous, number)

    def _pull_if_waiting(self, number: int, handler: object) -> None:
        """A run's handler lets the frame finish, but not for longer than its `grace`."""
        with _watcher(os.getpid()).lock:
            if self._depth and signal.getsignal(number) is handler:
                self._pull()

    def _pull(self) -> None:
        self._was_pulled = self._owes_interrupt = self.is_unheeded = True
        for set_flag in self._flag_setters:
            set_flag()
