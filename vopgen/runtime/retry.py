"""Launches that may be stopped, or may have to be done again.

A kernel cannot grow its own tables or make a string. When one overflows it says so (`library/signals.py`), and
finishes as best it can. Here room is made, and the kernel runs again. So it never updates what it loads in place.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from vopgen.codegen.signature import Signature
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.ir.slots import Workspace
from vopgen.library import signals
from vopgen.runtime.grids import Fit
from vopgen.runtime.runtime import Runtime

MOST_SCRATCH = 2**28  # words, for all the elements that run at once
_FIRST_DEPTH = 64  # words an element
_CLEAR = bytes(4 * signals.COUNT)


class Supply(Protocol):
    """What stands behind a table that kernels fill."""

    def prepare(self, words: Array, again: bool) -> None:
        """Get ready for an attempt, and set any signals. If it is `again`, forget what the last one added."""

    def replenish(self, words: Array) -> bool:
        """Given the signals after an attempt, make good any lack, and say whether there was one."""

    def accept(self, words: Array) -> None:
        """Keep what the attempt added, since it was the last."""


class Retry:
    """Runs one kernel."""

    def __init__(self, signature: Signature, supplies: Sequence[Supply], runtime: Runtime) -> None:
        self._runtime, self._supplies = runtime, supplies
        self._depth = _FIRST_DEPTH if signature.scratch_tops else 0
        self._signals = runtime.workspace(Workspace.SIGNALS)
        self.reads_signals = bool(self._depth or supplies)
        self._are_clear = True  # the signals
        self._cancel_flag = runtime.watch_for_interrupts()
        self._cancel_flag.is_impatient |= signature.table(Workspace.SIGNALS) is not None

    def run(self, launch: Callable[[int, int], None], renew: Callable[[], None], begin: int, end: int) -> None:
        """`launch` runs a range of the elements, and `renew` is called before each attempt but the first."""
        if not self._depth and all(isinstance(each, Fit) and not each.in_use for each in self._supplies):
            with self._cancel_flag:
                launch(begin, end)
            for supply in self._supplies:
                supply.accept(np.zeros(signals.COUNT, np.int32))
            return
        try:
            self._until_whole(launch, renew, begin, end)
        finally:
            if not self._are_clear:
                self._signals.fill([0])
                self._are_clear = True

    def _until_whole(self, launch: Callable[[int, int], None], renew: Callable[[], None], begin: int, end: int) -> None:
        supplies, again = self._supplies, False
        while True:
            words = np.zeros(signals.COUNT, np.int32)
            for supply in supplies:
                supply.prepare(words, again)
            self._attempt(launch, begin, end, words)
            if not words[signals.STOP] and not any([supply.replenish(words) for supply in supplies]):  # noqa: C419
                break
            self._are_clear = False
            if words[signals.STOP]:
                self._deepen(words, end - begin, supplies)
            renew()
            again = True
        for supply in supplies:
            supply.accept(words)

    def _attempt(self, launch: Callable[[int, int], None], begin: int, end: int, words: Array) -> None:
        """`words` are the signals before, and then after. Between launches they are all 0."""
        if not self._are_clear or words.tobytes() != _CLEAR:
            self._signals.assign_packed(words.tobytes())
        self._are_clear, memory = False, self._runtime.target.memory
        width = self._lay_out_stacks(end - begin) if self._depth else end - begin
        with self._cancel_flag:
            for first in range(begin, end, width):
                launch(first, min(first + width, end))
                if not memory or first + width >= end:
                    self._signals.peek(words)
                if words[signals.STOP]:
                    break
        self._are_clear = words.tobytes() == _CLEAR

    def _lay_out_stacks(self, count: int) -> int:
        """Size the scratch tables, and return how many elements may run at once."""
        words, fewest = self._runtime.target.scratch_batch
        wanted = max(words // self._depth, fewest)
        fitting = MOST_SCRATCH // self._depth
        width = min(count, max(min(wanted, fitting - 16) // 64 * 64, 64))
        stacks = width + 16 * (width > 64 and width % 32 == 0)  # so that an element's words use different cache sets
        self._runtime.workspace(Workspace.SCRATCH_TOPS).resize(stacks)
        if (scratch := self._runtime.workspace(Workspace.SCRATCH)).count < stacks * self._depth:
            scratch.resize_unset(stacks * self._depth)
        return width

    def _deepen(self, words: Array, count: int, supplies: Sequence[Supply]) -> None:
        if any([supply.replenish(words) for supply in supplies]):  # noqa: C419
            return  # the code was working with stand-ins, so what it asked for may be nonsense
        needed, most = int(words[signals.WORDS_NEEDED]), MOST_SCRATCH // min(count, 64)
        if needed > most:
            raise Error(
                f"one element's arrays need over {most * 4 >> 20:,} MB, which is the limit for a step over "
                f"{min(count, 64)}{' or more' * (count >= 64)} elements; does a loop add to an array without end?"
            )
        self._depth = min(max(2 * needed, 4 * self._depth), most)
