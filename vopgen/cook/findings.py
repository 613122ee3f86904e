"""What a check finds. A check is a cook in which no kernel runs, and which goes on past each error."""

from collections.abc import Sequence

from vopgen.errors import Problems
from vopgen.graph.model import Wire


class Check:
    """The one that is running, or else the last."""

    def __init__(self) -> None:
        self.is_running = False
        self.needs_inputs = False  # whether it is for a run, so that required inputs must be supplied
        self.chosen: dict[str, list[Wire]] = {}  # by switch, the inputs that any check has found it ever to cook
        self.problems = Problems()
        self.blocked: dict[str, list[str]] = {}  # those problems by node
        self.is_blocked_by_time = False  # whether each of them came after reading the time
        self.may_miss_names = False  # whether it has cut short a loop or a solver that may make others later
        self._failed_at: dict[str, float] = {}  # by node, the frame whose problem has been noted

    def begin(self, problems: Problems) -> None:
        self.is_running, self.is_blocked_by_time, self.may_miss_names = True, False, False
        self.problems, self.blocked, self._failed_at = problems, {}, {}

    def block(self, path: str, problems: Sequence[str], *, follows_time: bool) -> None:
        self.is_blocked_by_time = follows_time and (self.is_blocked_by_time or not self.blocked)
        self.problems.found += problems
        self.blocked.setdefault(path, []).extend(problems)

    def note_failure(self, path: str, frame: float) -> None:
        if path in self.blocked:
            self._failed_at[path] = frame

    def failed_at_another_frame(self, path: str, frame: float) -> bool:
        """One frame's problem is enough for a node that fails at each of a Trail's frames."""
        return self.is_running and self._failed_at.get(path, frame) != frame
