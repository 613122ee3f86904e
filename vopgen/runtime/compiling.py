"""Which kernels are compiled, and when. Until compiling pays, the interpreter stands in."""

import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from vopgen.errors import Error
from vopgen.program.kernels import Kernel
from vopgen.targets import Target, interpreter
from vopgen.targets.base import Launch
from vopgen.toolchain.memo import is_remembered, remembered
from vopgen.toolchain.processor import thread_count

ALLOWANCE = 0.15  # seconds for which a kernel may be interpreted in all, which is about half of what compiling takes
_LONG, _NOTICEABLE = 0.04, 0.002  # seconds for one run
_AN_INSTRUCTION = 2e-10  # seconds for each element, roughly
_POLICIES = ("auto", "always", "never")


class Compiled:
    """The kernels of one simulation. VOPGEN_COMPILE=always or never overrules when they are compiled."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.policy = os.environ.get("VOPGEN_COMPILE") or "auto"
        if self.policy not in _POLICIES:
            raise Error(f"VOPGEN_COMPILE is {self.policy!r}; expected one of {', '.join(_POLICIES)}")
        if not (target.interprets and interpreter.is_usable()):
            self.policy = "always"
        self.seconds = 0.0  # spent waiting for compilers
        self.is_awaited = False  # whether that is going on now
        self.distractions = 0  # counts what makes a frame slower than the next will be
        self.loaded: dict[str, Kernel] = {}
        self._binaries: dict[str, Future[Path]] = {}
        self._spent: dict[str, float] = {}  # on interpreting each
        self._compilers = ThreadPoolExecutor(thread_count(), "vopgen compiler")
        self._warming: Future[None] | None = None
        self._in_background: Future[Path] | None = None

    def start(self, kernels: Iterable[Kernel]) -> None:
        """The largest start first, so that no core is left waiting for one at the end."""
        for kernel in sorted(kernels, key=lambda kernel: -kernel.signature.cost):
            if kernel.key not in self._binaries:
                self._binaries[kernel.key] = self.submit(self.source(kernel))

    def submit(self, source: str) -> Future[Path]:
        return self._compilers.submit(self.target.compile, source)

    def source(self, kernel: Kernel) -> str:
        return remembered(self._ingredients(kernel), lambda: self.target.source(kernel.layout))

    def warm_up(self) -> bool:
        """Compile the target's own code on another core, while Python goes on. It returns whether that is done."""
        if not self._warming:
            self._warming = self._compilers.submit(self.target.warm_up)
        return self._warming.done() and not self._warming.exception()

    def wait(self, kernel: Kernel) -> Path:
        try:
            with self.waiting():
                self.start([kernel])
                return self._binaries[kernel.key].result()
        except Exception:
            self._binaries.pop(kernel.key, None)
            raise

    @contextmanager
    def waiting(self) -> Iterator[None]:
        started, self.is_awaited = time.perf_counter(), True
        try:
            yield
        finally:
            self.seconds, self.is_awaited = self.seconds + time.perf_counter() - started, False

    def load(self, kernel: Kernel) -> Launch:
        self.distractions, self.loaded[kernel.key] = self.distractions + 1, kernel
        return self.target.load(self.wait(kernel), kernel.signature)

    def interleaved(self, kernel: Kernel) -> Path:
        """Its binary for `Target.load_interleaved`."""
        self.warm_up()
        wrapper = self.target.interleaved_wrapper
        assert wrapper
        return self.target.compile(
            remembered([kernel.key, wrapper], lambda: self.target.source(kernel.layout, wrapper))
        )

    def allowance(self, kernel: Kernel, count: int, is_repeated: bool) -> float:
        """For how many seconds the interpreter may work on a launch; 0 if compiled code is to be used."""
        if self.policy != "auto" or not kernel.can_be_interpreted:
            return float("inf") if self.policy == "never" and kernel.can_be_interpreted else 0
        if binary := self._binaries.get(kernel.key):
            if binary.done():
                return 0
        elif kernel.key not in self._spent and is_remembered(self._ingredients(kernel)):
            return 0
        left, expected = ALLOWANCE - self._spent.get(kernel.key, 0), kernel.signature.work * count * _AN_INSTRUCTION
        return max(left, 0) if expected < (_NOTICEABLE if is_repeated else _LONG) else 0

    def interpreted(self, kernel: Kernel, seconds: float, is_repeated: bool) -> None:
        """What was slow, or will come again, is compiled for next time, one kernel at a time."""
        self.distractions += 1
        self._spent[kernel.key] = self._spent.get(kernel.key, 0) + seconds
        is_idle = self._in_background is None or self._in_background.done()
        if self.policy == "auto" and is_idle and (is_repeated or seconds > 4 * _NOTICEABLE):
            self.start([kernel])
            self._in_background = self._binaries[kernel.key]

    def _ingredients(self, kernel: Kernel) -> list[str]:
        return [kernel.key, self.target.wrapper]
