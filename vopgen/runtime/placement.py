"""The `auto` target: work goes where it is quickest, since the bits are the same everywhere.

A simulation starts on the CPU. Starting a GPU takes a second or more, so it moves only when the frames to come will
repay that, and it moves back if they turn out slower there.
"""

import math
import sys
import time
from collections.abc import Callable

from vopgen.program.instructions import Launch
from vopgen.runtime.executor import Registers, Step
from vopgen.runtime.runtime import Runtime
from vopgen.runtime.serial import MovingLauncher
from vopgen.targets import Target, gpu_if_any, warn_of_cpu
from vopgen.targets.base import Refused
from vopgen.toolchain.processor import thread_count

_GPU_FRAME = 8e-6  # seconds, below which a GPU gains nothing
_COLD_START, _WARM_START = 1.5, 0.3  # seconds to start a GPU and compile for it, and that with CuPy imported
_AN_INSTRUCTION, _TURNS = 5e-11, 16  # seconds on one core for each element, and a guess at the turns of a loop
_SAMPLES, _REST = 6, 24  # frames that are timed, and then not
_LONG_FRAME = 0.002  # seconds, of which two samples are enough
_ENDLESS = 10_000  # frames that a program is taken to want once it has gone past the last


class Placement:
    def __init__(self, runtime: Runtime, on_moving: Callable[[], None]) -> None:
        self.cpu = runtime.target
        self.gpu: Target | None = None
        self.last_frame = runtime.clock.end  # that is known to be wanted
        self.rest = 0.0  # frames until it times some again
        self._runtime, self._on_moving = runtime, on_moving
        runtime.placement, runtime.runners = self, {Launch: PlacedLauncher}
        self._samples: list[float] = []
        self._spent = 0.0  # seconds on the CPU
        self._too_small = _GPU_FRAME  # a frame's seconds on the CPU, up to which the GPU is no quicker
        self._on_cpu = math.inf  # those when it last left

    def timed(self, frame: int, cook: Callable[[], None]) -> None:
        """Cook a frame, and perhaps move."""
        runtime, target = self._runtime, self._runtime.target
        target.synchronize()
        getting_ready, started = runtime.compiled.distractions, time.perf_counter()
        cook()
        target.synchronize()
        seconds = time.perf_counter() - started
        if runtime.target is not target or runtime.compiled.distractions != getting_ready:
            return
        self._samples.append(seconds)
        if len(self._samples) < _SAMPLES and (seconds < _LONG_FRAME or len(self._samples) < 2):
            return
        seconds, self._samples = min(self._samples), []
        if target is not self.cpu:
            self.rest = math.inf
            if seconds > self._on_cpu:
                self._too_small, self.rest = 2 * self._on_cpu, _REST
                self._move(self.cpu)
            return
        self._spent += seconds * (_SAMPLES + _REST) if seconds < _LONG_FRAME else 2 * seconds
        self.rest = _REST if seconds < _LONG_FRAME else 0
        coming = self.last_frame - frame if frame <= self.last_frame else _ENDLESS
        if seconds > self._too_small:
            self._on_cpu = seconds
            self.consider(max((seconds - _GPU_FRAME) * coming, self._spent if coming > _SAMPLES else 0))

    def consider(self, gain: float) -> None:
        """Move to the GPU if that would save more seconds than it costs."""
        if self._too_small == math.inf or gain < (_WARM_START if self.gpu or "cupy" in sys.modules else _COLD_START):
            return
        self.gpu = self.gpu or gpu_if_any()
        if self.gpu:
            self._move(self.gpu)
            self.rest = 0
        else:
            self._too_small = self.rest = math.inf

    def give_up(self, refusal: Refused) -> None:
        warn_of_cpu(refusal)
        self._too_small = self.rest = math.inf
        self._move(self.cpu)

    def _move(self, target: Target) -> None:
        launched = self._runtime.compiled.loaded
        self._runtime.move_to(target)
        self._runtime.compiled.start(launched.values())
        self._samples = []
        self._on_moving()


class PlacedLauncher(MovingLauncher):
    """A large launch may be reason enough to move."""

    serial_seconds = math.inf  # so that serial work is tried on the CPU first

    def bind(self, dying: frozenset[int]) -> Step:
        runtime, placement, launch = self.runtime, self.runtime.placement, super().bind(dying)
        assert placement
        work = (self.op.kernel.signature.work + 8) * (_TURNS if self.loops else 1)
        an_element, (end, begin) = work * _AN_INSTRUCTION / thread_count(), self.inputs[:2]

        def step(registers: Registers) -> None:
            if (
                seconds := (registers[end] - registers[begin]) * an_element
            ) > _WARM_START and not runtime.target.memory:
                placement.consider(seconds)
            try:
                launch(registers)
            except Refused as refusal:
                placement.give_up(refusal)
                launch(registers)

        return step
