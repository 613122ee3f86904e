"""Ctrl-C and SIGTERM, held back until the frame under way is finished."""

import signal
import threading
from typing import Any

_USUAL: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}


class Stop:
    """Inside `with`, the first signal only sets `signal`, and a second interrupts. Either ends the block in
    KeyboardInterrupt for Ctrl-C, or SystemExit for SIGTERM. A program's own handlers stay as they are."""

    grace = 2.0  # seconds after which `runtime/interrupts.py` stops a kernel that may never end

    def __init__(self) -> None:
        self.signal = 0
        is_main = threading.current_thread() is threading.main_thread()
        self._taken = [number for number, usual in _USUAL.items() if is_main and signal.getsignal(number) == usual]

    def __call__(self, number: int, _: Any) -> None:
        is_second, self.signal = bool(self.signal), number
        if is_second:
            raise KeyboardInterrupt

    def __enter__(self) -> "Stop":
        for number in self._taken:
            signal.signal(number, self)
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        for number in self._taken:
            signal.signal(number, _USUAL[number])
        if self.signal == signal.SIGTERM and raised in (None, KeyboardInterrupt):
            raise SystemExit(128 + self.signal)
        if self.signal and not raised:
            raise KeyboardInterrupt
