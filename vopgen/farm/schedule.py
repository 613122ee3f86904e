"""Which files a run has to write, and which of an older run's must go."""

import warnings
from collections.abc import Sequence

from vopgen.errors import Error
from vopgen.farm.folder import OutputFolder
from vopgen.farm.identity import Identity
from vopgen.farm.record import Written
from vopgen.graph import Frames, Output
from vopgen.graph.paths import at_frame


def due_files(outputs: Sequence[Output], numbers: range, clock: Frames) -> dict[str, range]:
    """The frames in each file: one, or all for a USD stage."""
    files: dict[str, range] = {}
    for output in outputs:
        for frame in numbers[(clock.start - numbers[0]) % output.every :: output.every]:
            name = at_frame(output.file, frame)
            files[name] = range(files[name].start if name in files else frame, frame + 1)
    return files


class Schedule:
    """`entries` are what the record will say of each file. `missing` has the frames of those that are to be written."""

    def __init__(
        self, folder: OutputFolder, files: dict[str, range], numbers: range, identity: Identity, resume: bool
    ) -> None:
        self._folder, self._numbers, self._identity = folder, numbers, identity
        folder.require_free(files)
        self.entries = {name: Written(name, its[-1], numbers[0], identity.key(its[-1])) for name, its in files.items()}
        self.missing = {name: its for name, its in files.items() if not (resume and self._is_there(name, its))}

    def _is_there(self, name: str, frames: range) -> bool:
        old, new = self._folder.written.get(name), self.entries[name]
        if not old or (old.frame, old.key) != (new.frame, new.key) or (len(frames) > 1 and old.first != new.first):
            return False
        return (self._folder.path / name).stat().st_size > 0

    def outdated(self, outputs: Sequence[Output], after: int, start: int) -> list[str]:
        """Our older files that would pass for this run's, which simulates the frames `after` that one.

        Those of the same simulation are true, so runs over parts of the range add up. But one that begins where an
        older one did, and ends sooner, replaces it.
        """
        older = [old for old in self._folder.written.values() if old.frame > after or old.name in self.entries]
        older = [old for old in older if any(old.name == at_frame(output.file, old.frame) for output in outputs)]
        outdated = [old.name for old in older if old.frame < start or not self._still_holds(old)]
        read = self._identity.files(range(start, self._numbers.stop)) if older else ()
        for name in [*outdated, *self.missing] if read else ():
            if (self._folder.path / name).resolve() in read:
                raise Error(f"{self._folder.path / name} is an input, and the run would replace it; use another folder")
        if kept := len({old.name for old in older} - {*outdated, *self.entries}):
            warnings.warn(f"{self._folder.path} keeps {kept:,} files of this simulation's other frames", stacklevel=1)
        return outdated

    def _still_holds(self, old: Written) -> bool:
        is_cut_off = old.first == self._numbers[0] and old.frame > self._numbers[-1]
        return old.key == self._identity.key(old.frame) and not is_cut_off
