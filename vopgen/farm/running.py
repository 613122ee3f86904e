"""`Simulation.run`: the loop over frames, with all that lets it be stopped and taken up again."""

import bisect
import os
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import closing, nullcontext
from typing import Any, NamedTuple

from vopgen.cook.engine import FileRead
from vopgen.cook.outputs import FrameWriter, checked_outputs
from vopgen.cook.timeline import Timeline
from vopgen.errors import Error
from vopgen.farm.checkpoints import Checkpoints
from vopgen.farm.communicator import Communicator
from vopgen.farm.folder import OutputFolder
from vopgen.farm.identity import Identity
from vopgen.farm.inputs import Inputs
from vopgen.farm.job import Job, Summary
from vopgen.farm.record import Key, Written
from vopgen.farm.schedule import Schedule
from vopgen.farm.stopping import Stop
from vopgen.formats.writing import draft_of
from vopgen.graph import Output
from vopgen.runtime.geometry import Cooked
from vopgen.types import Owner

_STRIDE_SECONDS = 0.1  # for frames that are not written to run together, before signals and checkpoints get a turn
_STRIDE_GROWTH = 4  # at most, from one stride to the next


class Plan(NamedTuple):
    missing: list[list[int]]  # the frames of each file that is to be written
    outputs: list[int]  # the numbers of those that have such files
    revision: int  # of the results
    simulates: bool
    is_resumed: bool  # from a checkpoint that comes before all that is missing
    is_overtaken: bool  # by a run that went further, whose checkpoint must stay


class Run:
    """Every rank makes one. The first alone looks at the folder."""

    def __init__(self, timeline: Timeline, job: Job, ranks: Communicator) -> None:
        self._timeline, self._job, self._ranks = timeline, job, ranks
        self._report = job.report if job.report and not ranks.rank else _ignore
        self._outputs = checked_outputs(timeline.graph, timeline.schemas, job.numbers, is_quiet=ranks.rank > 0)
        self._folder = OutputFolder(job.folder)
        self._drafts = self._folder.drafts / "frames"
        self._inputs = Inputs(timeline)
        self._identity = Identity(timeline, self._inputs)
        self._checkpoints = Checkpoints(timeline, ranks, self._folder, self._identity)
        self._writer = self._new_writer([])  # until it is known what is missing
        self._entries: dict[str, Written] = {}  # by name; only the first rank has them
        self._read_before: dict[int, Future[str]] = {}  # the last input file, for each frame that is being written
        self._rewritten: set[str] = set()
        self._outdated: list[str] | None = None  # None once they are gone, and on other ranks
        self._simulating = 0.0
        self._has_final_checkpoint = False

    def carry_out(self) -> Summary:
        timeline, folder = self._timeline, self._folder
        with Stop() as stop, nullcontext() if self._ranks.rank else folder, closing(self._inputs):
            try:
                simulated = self._all_frames(stop)
            except Error as error:
                folder.require_held()
                raise Error(*(each.replace(str(self._drafts), str(folder.path)) for each in error.problems)) from None
            except OSError:
                folder.require_held()
                raise
            except MemoryError as error:
                raise Error(f"frame {timeline.frame}: out of memory: {error}") from None
            finally:
                self._writer.close()
        writer = self._writer
        seconds = {"simulate": self._simulating, "write": writer.seconds, "checkpoints": self._checkpoints.seconds}
        counts = self._counts() if simulated else {}
        summary = Summary(
            folder.path, self._job.numbers, writer.files, writer.bytes, timeline.seconds | seconds, simulated, counts
        )
        self._report({"event": "finish", "files": summary.files, "bytes": summary.bytes, "seconds": summary.seconds})
        return summary

    def _new_writer(self, outputs: list[Output]) -> FrameWriter:
        return FrameWriter(outputs, self._drafts, self._timeline.graph.frames, self._publish)

    def _planned(self) -> Plan:
        saved = self._checkpoints.saved() if self._job.resume else None
        schedule = Schedule(self._folder, self._timeline, self._outputs, self._job, self._identity, saved)
        self._entries, self._rewritten, self._outdated = schedule.entries, schedule.rewritten, schedule.outdated()
        is_overtaken = bool(schedule.entries and saved and saved.frame >= self._job.numbers[-1])
        if saved and saved.is_final and schedule.simulates:  # it gives way to this run's, if it cannot serve it
            is_overtaken = False
        if saved and schedule.is_resumed:
            self._inputs.take_up(saved.inputs)
        missing = list(schedule.missing.values())
        return Plan(missing, schedule.needed, schedule.revision, schedule.simulates, schedule.is_resumed, is_overtaken)

    def _all_frames(self, stop: Stop) -> range:
        ranks, numbers = self._ranks, self._job.numbers
        plan = ranks.gather(None if ranks.rank else self._planned())[0]
        assert plan
        self._plan, self._writer = plan, self._new_writer([self._outputs[at] for at in plan.outputs])
        if plan.is_resumed:
            self._checkpoints.restore()
        following = self._timeline.frame + 1 if plan.simulates else numbers[-1] + 1
        self._report({"event": "start", "first": numbers[0], "last": numbers[-1], "next": following})
        reached = (
            self._frames(sorted({frame for each in plan.missing for frame in each}), stop)
            if plan.simulates
            else numbers[-1]
        )
        if reached < numbers[-1]:
            self._writer.wait()
            ranks.gather(None)  # so that no rank leaves before the first is done
            self._report({"event": "stop", "frame": reached})
            return range(following, reached + 1)
        self._writer.finish()
        if not ranks.rank and plan.simulates:
            self._clear()
        if not (ranks.rank or plan.is_overtaken or self._has_final_checkpoint):
            self._checkpoints.discard()
        return range(following, reached + 1)

    def _frames(self, wanted: list[int], stop: Stop) -> int:
        """Simulate up to the last frame, and write those that are `wanted`. Returns the frame that it has reached."""
        timeline, plan, last, stride = self._timeline, self._plan, self._job.numbers[-1], 1
        # A file of many frames cannot be taken up again, so no checkpoint after its first frame is of use.
        useful = timeline.frame if plan.is_overtaken else min([last, *(at[0] for at in plan.missing if len(at) > 1)])
        wanted.reverse()
        while (before := timeline.frame) < last:
            ahead = (wanted[-1] if wanted else last) - before
            is_carried = not all(solver.starts_anew for solver in timeline.engine.solvers.values())
            stride = self._simulate(min(stride, ahead) if is_carried else ahead)
            read = self._note_read(self._inputs.fresh())
            if wanted and wanted[-1] == timeline.frame:
                self._before_writing(wanted.pop(), read)
                self._write()
            self._note_progress(before, timeline.frame)
            is_final = timeline.frame == last
            can_go_on = is_carried and bool(plan.missing)
            is_due = (can_go_on and self._checkpoints.is_worth_keeping()) if is_final else self._checkpoints.is_due()
            votes = self._ranks.gather((stride, stop.signal, is_due))
            strides, signals, due = zip(*votes, strict=True)
            stride, signal = min(strides), max(signals)
            if (timeline.frame < useful or useful == last) and (all(due) or (signal and not is_final)):
                self._clear()
                if self._checkpoints.save(plan.revision, read, self._writer.wait, is_final=is_final):
                    self._has_final_checkpoint = is_final
                    self._report({"event": "checkpoint", "frame": timeline.frame})
            if signal and timeline.frame < last:
                stop.signal = signal
                break
        return timeline.frame

    def _simulate(self, frames: int) -> int:
        """Returns how many frames may run together next time."""
        started = time.perf_counter()
        self._timeline.step(frames)
        self._timeline.target.synchronize()
        taken = time.perf_counter() - started
        self._simulating += taken
        return max(1, int(frames * min(_STRIDE_SECONDS / max(taken, 1e-9), _STRIDE_GROWTH)))

    def _note_read(self, files: Sequence[FileRead]) -> Future[str]:
        return self._inputs.add(() if self._ranks.rank else files)

    def _before_writing(self, frame: int, read: Future[str]) -> None:
        self._clear()
        self._read_before[frame] = read

    def _write(self) -> None:
        frame = self._timeline.frame
        self._writer.write(frame, {name: self._timeline.current(name) for name in self._writer.wanted(frame)})

    def _note_progress(self, before: int, frame: int) -> None:
        first, numbers = self._timeline.graph.frames.start, self._job.numbers
        self._report({"event": "frame", "frame": frame, "done": (frame - first + 1) / (numbers[-1] + 1 - first)})
        if self._job.progress:
            for each in numbers[bisect.bisect(numbers, before) : bisect.bisect(numbers, frame)]:
                self._job.progress(each)

    def _clear(self) -> None:
        """What an older run left goes only when this one has something to put in its place."""
        if self._outdated is not None:
            if not (self._plan.is_resumed or self._plan.is_overtaken):
                self._checkpoints.discard()
            self._folder.clear(self._outdated, self._rewritten)
            self._outdated = None

    def _publish(self, name: str) -> None:
        entry = self._entries[name]
        key = Key(self._plan.revision, self._identity.digest, self._read_before[entry.frame].result())
        self._folder.publish(
            draft_of(f"{self._drafts}{os.sep}{name}"), entry._replace(key=key.text), self._inputs.links
        )
        if self._report is not _ignore:
            self._report({"event": "file", "frame": entry.frame, "path": str(self._folder.path / name)})

    def _counts(self) -> dict[str, dict[str, int]]:
        return {name: _counts_of(self._timeline.current(name)) for name in self._timeline.graph.geometry}


def _counts_of(geometry: Cooked) -> dict[str, int]:
    voxels = sum(geometry.buffer((Owner.VOXEL, key)).count for key in geometry.schema.volumes)
    return {"point": geometry.count(), "primitive": geometry.count(Owner.PRIMITIVE), "voxel": voxels}


def _ignore(_: dict[str, Any]) -> None:
    pass
