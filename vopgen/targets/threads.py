"""Helper threads for CPU launches.

Python starts them and lets them sleep, so the native side needs no system library. Awake, they wait inside
`vopgen_help`, without the GIL, and join a launch within nanoseconds.
"""

import ctypes
import os
import queue
import threading


class Helpers:
    def __init__(self, support: ctypes.CDLL) -> None:
        self._help = support.vopgen_help
        self._forget()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    def wake(self, wanted: int) -> None:
        """See that this many helpers are awake, or about to be."""
        for _ in range(wanted - self._started + self._asleep.qsize()):
            try:
                self._asleep.get_nowait().release()
            except queue.Empty:
                self._started += 1
                threading.Thread(target=self._serve, name="vopgen helper", daemon=True).start()

    def _forget(self) -> None:
        self._started = 0
        self._asleep: queue.SimpleQueue[threading.Lock] = queue.SimpleQueue()

    def _serve(self) -> None:
        alarm = threading.Lock()
        alarm.acquire()
        while True:
            self._help()
            self._asleep.put(alarm)
            alarm.acquire()
