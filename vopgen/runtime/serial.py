"""Serial work goes to the CPU, even in a simulation that is on a GPU, whose threads are each far slower."""

import time

from vopgen.ir.slots import Workspace
from vopgen.program.instructions import Instruction
from vopgen.runtime.executor import Registers, Runner, Step
from vopgen.runtime.launching import Launcher
from vopgen.runtime.runtime import Runtime
from vopgen.targets import Buffer, Target

SERIAL = 64  # elements. With no more, a kernel that loops leaves most of a GPU idle
_THREAD_SLOWNESS = 30  # how many times slower a GPU's thread is than a CPU's
_HANDING_OVER = 30e-6  # seconds, for a launch and again for each column that is fetched
_LAUNCHING = 15e-6  # seconds of a launch that are no work of the kernel's
_BYTES_A_SECOND = 8e9  # from a GPU to ordinary memory
_BETWEEN_TIMINGS = 32  # launches on a GPU


def may_loop(instruction: Instruction) -> bool:
    signature = instruction.op.kernel.signature  # type: ignore[attr-defined]
    return any(signature.table(slot) is not None for slot in (Workspace.SIGNALS, Workspace.CANCEL_FLAG))


def launcher_on_a_gpu(instruction: Instruction, runtime: Runtime, place: str) -> Runner:
    """For a simulation that stays there."""
    return (MovingLauncher if may_loop(instruction) else Launcher)(instruction, runtime, place)


class MovingLauncher(Runner):
    """A launcher for each target that the kernel has run on."""

    serial_seconds = 0.0  # that the CPU takes for each element, as far as is known

    def __init__(self, instruction: Instruction, runtime: Runtime, place: str) -> None:
        super().__init__(instruction, runtime, place)
        self._instruction, self._launchers = instruction, dict[Target, Launcher]()
        self.loops, self._untimed = may_loop(instruction), 0

    def bind(self, dying: frozenset[int]) -> Step:
        runtime, steps, (end, begin) = self.runtime, dict[Target, Step](), self.inputs[:2]

        def launch(registers: Registers) -> None:
            if (target := runtime.target) not in steps:
                if target not in self._launchers:
                    self._launchers[target] = Launcher(self._instruction, runtime, self.place)
                steps[target] = self._launchers[target].bind(dying)
            steps[target](registers)

        def step(registers: Registers) -> None:
            count = registers[end] - registers[begin]
            if not (0 < count <= SERIAL and runtime.target.memory):
                launch(registers)
            elif self._is_worth_fetching(registers, count):
                self._on_the_cpu(launch, registers, count)
            elif self._untimed:
                self._untimed -= 1
                launch(registers)
            elif (seconds := self._timed(launch, registers)) is not None:
                self.serial_seconds, self._untimed = seconds / _THREAD_SLOWNESS, _BETWEEN_TIMINGS

        return step if self.loops else launch

    def _is_worth_fetching(self, registers: Registers, count: int) -> bool:
        away = [each for number in self.inputs if isinstance(each := registers[number], Buffer) and not each.is_on_host]
        fetching = sum(_HANDING_OVER + each.bytes_in_use / _BYTES_A_SECOND for each in away)
        return self.serial_seconds * max(_THREAD_SLOWNESS - count, 1) >= _HANDING_OVER + fetching

    def _on_the_cpu(self, launch: Step, registers: Registers, count: int) -> None:
        runtime, gpu = self.runtime, self.runtime.target
        for number in self.inputs:
            if isinstance(registers[number], Buffer):
                registers[number].readable_rows()
        runtime.move_to(runtime.cpu)
        try:
            if (seconds := self._timed(launch, registers)) is not None:
                self.serial_seconds, self._untimed = seconds / count, 0
        finally:
            runtime.move_to(gpu)

    def _timed(self, launch: Step, registers: Registers) -> float | None:
        """The seconds of its work; None if it also had to get ready."""
        target, compiled = self.runtime.target, self.runtime.compiled
        target.synchronize()
        getting_ready, started = compiled.distractions, time.perf_counter()
        launch(registers)
        target.synchronize()
        return max(time.perf_counter() - started - _LAUNCHING, 0) if compiled.distractions == getting_ready else None
