"""Builds graphs into programs, and compares what they write with what the Python runtime does."""

import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from vopgen.cli._common import open_simulation
from vopgen.cook.checking import checked_graph
from vopgen.standalone.building import build

GRAPHS = Path(__file__).parents[2] / "graphs"
_UNWRITABLE = {"sparse_smoke", "succulent"}  # a program writes .vdb in other bytes, and no packed primitives
EXAMPLES = sorted({path.stem for path in GRAPHS.glob("*.json")} - _UNWRITABLE)


def graph_of(vex="@P.y += chf('lift');", step=None, **fields):
    return {
        "version": 1,
        "parameters": {"lift": {"type": "float", "value": 1}},
        "geometry": {"g": {"source": {"nodes": {"box": {"type": "box"}}, "output": "box"}}},
        "networks": {"move": {"vex": vex}},
        "steps": [step or {"run": "move", "over": "g"}],
    } | fields


def document(nodes, written=None, **fields):
    """A graph of version 2 that writes some nodes, or else the last."""
    outputs = [{"node": name, "file": f"{name}.$F4.bgeo"} for name in written or list(nodes)[-1:]]
    return {"version": 2, "nodes": nodes, "outputs": outputs} | fields


def call(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=500, **options)


def succeeds(*command, **options):
    done = call(*command, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


class Refused(Exception):
    """The graph cannot be a program."""


class Workshop:
    """Every graph is built under one name in one folder, so CMake compiles the runtime only once."""

    def __init__(self, folder, *options, flags=""):
        if not shutil.which("cmake"):
            pytest.skip("cmake is not installed")
        self.folder, self.project, self.out = folder, folder / "a project", folder / "out"
        self.options = ["-DCMAKE_BUILD_TYPE=None", f"-DCMAKE_CXX_FLAGS=-DVOPGEN_MAKING_SHARED {flags}", *options]
        self.programs, self.warnings = {}, {}

    def program(self, name, graph=None, *, has_outputs=True, **arguments):
        """Moved away from where it was built, with its data, the example and, unless it has CUDA, the library."""
        if name not in self.programs:
            graph = replace(checked_graph(graph or GRAPHS / f"{name}.json"), name="effect")
            graph = graph if has_outputs else replace(graph, outputs=())
            if obstacles := build(graph, self.project, compiles=False, **arguments).obstacles:
                raise Refused(*obstacles)
            log = succeeds("cmake", "-S", self.project, "-B", self.out, *self.options)
            log += succeeds("cmake", "--build", self.out, "--parallel", min(os.cpu_count(), 8))
            self.warnings[name] = [line for line in log.splitlines() if "warning" in line.lower()]
            home = self.folder / name
            shutil.copytree(self.out / "effect.data", home / "effect.data")
            self.programs[name] = Path(shutil.copy(self.out / "effect", home))
            shutil.copy(self.out / "effect_example", home)
            if "-DVOPGEN_CUDA=ON" not in self.options:
                archive = "-Wl,--whole-archive", self.out / "libeffect.a", "-Wl,--no-whole-archive"
                succeeds("c++", "-shared", "-pthread", *archive, "-o", home / "effect.so")
        return self.programs[name]


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_same_files(actual, expected):
    """Apart from the hidden record that the Python runtime keeps of its runs."""
    actual, expected = ({n: c for n, c in files_in(each).items() if n[0] != "."} for each in (actual, expected))
    assert expected and sorted(actual) == sorted(expected)
    assert [name for name in sorted(expected) if actual[name] != expected[name]] == []


def assert_same_frames(program, graph, frames, folder, target="cpu", sets=()):
    flags = [word for each in sets for word in ("--set", each)]
    report = succeeds(
        program, "--frames", "{}-{}".format(*frames), "-o", folder / "program", "--target", target, *flags
    )
    assert f"target    {target} (" in report
    open_simulation(graph, "cpu", sets, None).run(folder / "python", frames)
    assert_same_files(folder / "program", folder / "python")
