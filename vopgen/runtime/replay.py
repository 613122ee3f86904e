"""Frames that repeat the last one's launches exactly. Binding those again takes longer than a small kernel does."""

from collections.abc import Sequence
from typing import NamedTuple

from vopgen.runtime.state import State
from vopgen.targets import Buffer
from vopgen.targets.base import Launch


class Repeat(NamedTuple):
    launch: Launch
    arguments: bytes
    elements: int
    times: int
    written: Sequence[Buffer]


class Replay:
    """It is for the simulation to drop this when it does anything else with its geometry."""

    def __init__(self, repeats: Sequence[Repeat], state: State) -> None:
        self._launches = [repeat[:4] for repeat in repeats]
        self._written = list(dict.fromkeys(buffer for repeat in repeats for buffer in repeat.written))
        self._state, self._revision, self._geometries = state, state.revision, list(state.geometry.values())

    def run(self, frame: int) -> bool:
        """Leave the state part-way through the frame, with all launched, unless users have changed anything."""
        state = self._state
        if state.is_part_way or state.revision != self._revision or state.console.after_action:
            return False
        for geometry in self._geometries:
            if geometry.was_replaced:
                return False
        state.is_part_way, state.moment = True, frame
        for buffer in self._written:
            buffer.table(True)
        for launch, arguments, elements, times in self._launches:
            launch(arguments, elements, times, False)
        return True
