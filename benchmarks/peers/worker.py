"""One contender in a process of its own, since each brings its own LLVM and threads."""

import gc
import importlib
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.peers.cases import starting_arrays

COMPARED = 50_000  # points


class Contender:
    """Calls the methods of `_Running` in its process. A failure there is a RuntimeError here."""

    def __init__(self, name):
        self.name = name
        self._pipe, theirs = multiprocessing.Pipe()
        multiprocessing.get_context("spawn").Process(target=_serve, args=(name, theirs), daemon=True).start()

    def __call__(self, *request):
        self._pipe.send(request)
        try:
            answer = self._pipe.recv()
        except (EOFError, OSError):
            raise RuntimeError("its process ended") from None
        if isinstance(answer, RuntimeError):
            raise answer
        return answer


class _Running:
    def __init__(self, name, folder):
        self._name, self._folder = name, folder

    def start(self, case, count):
        """Compile, simulate two frames, and return some of the result."""
        self._frame, self._case = None, case
        gc.collect()
        self._module = importlib.import_module(f"benchmarks.peers.with_{self._name}")
        extra = {"folder": self._folder} if case == "whole" else {}
        self._frame, result = getattr(self._module, case)(**starting_arrays(case, count), **extra)
        self.time(1 if case == "whole" else 2)
        return np.array(result()[:COMPARED])

    def time(self, frames):
        """Seconds a frame. A whole run always finds its folder empty."""
        if self._case == "whole" and frames > 1:
            return sum(self.time(1) for _ in range(frames)) / frames
        shutil.rmtree(self._folder)
        self._folder.mkdir()
        frame, started = self._frame, time.perf_counter()
        for _ in range(frames):
            frame()
        self._module.synchronize()
        return (time.perf_counter() - started) / frames


def _serve(name, pipe):
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # their greetings
    with tempfile.TemporaryDirectory() as folder:
        running = _Running(name, Path(folder))
        while (request := pipe.recv()) != ("stop",):
            try:
                pipe.send(getattr(running, request[0])(*request[1:]))
            except Exception as error:
                pipe.send(RuntimeError(f"{type(error).__name__}: {str(error)[-600:]}"))
    pipe.send(None)
