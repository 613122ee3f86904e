"""Checkpoints: a zip file for each rank, of `state.json` and flat .npy arrays. The first is renamed into place last,
and names the others."""

import json
import os
import secrets
import time
import warnings
import zipfile
from collections.abc import Callable, Container, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vopgen.cook.timeline import Timeline
from vopgen.data import Array
from vopgen.errors import Error
from vopgen.farm import states
from vopgen.farm.communicator import Communicator
from vopgen.farm.folder import OutputFolder
from vopgen.farm.identity import Identity
from vopgen.farm.record import Link, chain_to
from vopgen.farm.stored import Json, Part, Saver

VERSION = 2
PATIENCE = 40  # times what a checkpoint costs must pass before it is taken
WORTH_KEEPING = 10.0  # seconds of work, after which a finished run keeps its last state
_LEAST_SECONDS = 0.01
_FIRST_GUESS = 2e-8  # seconds a word
_STATE = "state.json"


class Saved(NamedTuple):
    frame: int
    revision: int  # of the results, when its simulation began
    inputs: list[Link]
    is_final: bool  # of a run that had finished


class Checkpoints:
    def __init__(self, timeline: Timeline, ranks: Communicator, folder: OutputFolder, identity: Identity) -> None:
        self.seconds = 0.0
        self._timeline, self._ranks, self._folder, self._identity = (timeline, ranks, folder, identity)
        self._path = folder.hidden / "checkpoint.zip"
        self._since = time.perf_counter()
        self._began = self._since  # earlier by the work that a restored checkpoint stands for
        self._last = (0.0, 0)  # the seconds and the words of the last one

    def is_due(self) -> bool:
        return self._is_paid_for(time.perf_counter() - self._since)

    def is_worth_keeping(self) -> bool:
        """Whether to take one at the last frame, from which a longer run could go on."""
        worked = time.perf_counter() - self._began
        return worked >= WORTH_KEEPING and self._is_paid_for(worked)

    def _is_paid_for(self, worked: float) -> bool:
        seconds, before = self._last
        waited = worked / PATIENCE
        if waited < max(seconds, _LEAST_SECONDS):
            return False
        growth = max(states.words(self._timeline) - before, 0)
        return waited >= seconds + growth * _FIRST_GUESS

    def save(self, revision: int, read: Future[str], wait_for_frames: Callable[[], None], *, is_final: bool) -> bool:
        """One that fails leaves the one before, and the run goes on. `read` is the last input file so far."""
        started, ranks = time.perf_counter(), self._ranks
        token = ranks.gather(secrets.token_hex(4))[0]
        others = [f"checkpoint.{token}.{rank}.zip" for rank in range(1, ranks.size)]
        path = self._folder.hidden / others[ranks.rank - 1] if ranks.rank else self._folder.drafts / self._path.name
        problem = ""
        try:
            inputs = chain_to(read.result(), self._identity.inputs.links)
            heading = {"revision": revision, "identity": self._identity.parts, "inputs": inputs, "others": others}
            self._write(path, heading | {"seconds": started - self._began, "is_final": is_final})
        except (OSError, MemoryError) as error:
            problem = getattr(error, "strerror", None) or "out of memory"
        problem = max(ranks.gather(problem))  # any rank's
        if problem:
            with suppress(OSError):
                path.unlink()
        seconds = time.perf_counter() - started
        wait_for_frames()
        started = time.perf_counter()
        if not ranks.rank:
            self._folder.require_held()
            if problem:
                warnings.warn(f"cannot save a checkpoint in {self._folder.path}: {problem}", stacklevel=1)
            else:
                with self._folder.changing("write to"):
                    path.replace(self._path)
                self.discard(keeping=[self._path.name, *others])
        self._since = time.perf_counter()
        self._last = seconds + self._since - started, states.words(self._timeline)
        self.seconds += self._last[0]
        return not problem

    def _write(self, path: Path, heading: Json) -> None:
        with path.open("wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                state = states.save(self._timeline, Saver(partial(_store, archive), not self._ranks.rank))
                described = {"shares": state["shares"]} if self._ranks.rank else heading | state
                archive.writestr(_STATE, json.dumps({"version": VERSION} | described))
            file.flush()
            os.fsync(file.fileno())

    def discard(self, keeping: Container[str] = ()) -> None:
        with self._folder.changing("write to"):
            for path in self._folder.hidden.glob("checkpoint*.zip"):
                if path.name not in keeping:
                    path.unlink()

    def saved(self) -> Saved | None:
        """A whole checkpoint of this simulation, if there is one. Another simulation's is an `Error`."""
        if not self._path.exists():
            return None
        try:
            with self._opened(testing=True) as parts:
                then, identity = parts[0].described, parts[0].described["identity"]
                inputs = [Link(*each) for each in then.get("inputs", ())]
                saved = Saved(int(then["frame"]), then.get("revision", 1), inputs, then.get("is_final", False))
        except (Error, MemoryError):
            raise
        except Exception as error:  # damage makes zipfile raise almost anything
            warnings.warn(f"{self._path} is damaged ({error}), so the simulation starts over", stacklevel=1)
            return None
        if then["version"] == 1:
            changed = list(self._identity.as_version1.changes(identity, saved.frame))
        else:
            changed = self._identity.changes(identity, saved.inputs)
        if changed and saved.is_final:  # no work is lost with it, and its frames speak for themselves
            return None
        if changed:
            advice = "put that back, or run without --resume to start over"
            raise Error(f"cannot resume in {self._folder.path}: {'; '.join(changed)}; {advice}")
        return saved

    def restore(self) -> None:
        with self._folder.changing("read"), self._opened() as parts:
            self._began -= parts[0].described.get("seconds", 0)
            if parts[0].described["version"] == 1:
                from vopgen.farm.version1 import upgraded

                parts = upgraded(parts, self._timeline)
            states.restore(self._timeline, parts)
        self._since = time.perf_counter()

    @contextmanager
    def _opened(self, *, testing: bool = False) -> Iterator[list[Part]]:
        with ExitStack() as stack:

            def part(name: str) -> Part:
                archive = stack.enter_context(zipfile.ZipFile(self._path.with_name(name)))
                described = json.loads(archive.read(_STATE))
                if described["version"] > VERSION:
                    raise Error(f"{self._path} is from a later release of vopgen; use that, or run without --resume")
                if testing:
                    _test(archive)
                return Part(described, partial(_fetch, archive))

            first = part(self._path.name)
            yield [first, *map(part, first.described["others"])]


def _test(archive: zipfile.ZipFile) -> None:
    if bad := archive.testzip():
        raise zipfile.BadZipFile(f"{bad} fails its checksum")
    arrays = [f"{at}.npy" for at in range(len(archive.filelist) - 1)]
    if archive.namelist() != [*arrays, _STATE]:
        raise zipfile.BadZipFile("arrays are missing")


def _store(archive: zipfile.ZipFile, array: Array) -> Json:
    name, array = f"{len(archive.filelist)}.npy", np.ascontiguousarray(array)
    with archive.open(name, "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, np.lib.format.header_data_from_array_1_0(array))
        member.write(array.view(np.uint8).data)
    return name


def _fetch(archive: zipfile.ZipFile, name: Json) -> Array:
    with archive.open(name) as member:
        return np.lib.format.read_array(member, allow_pickle=False)
