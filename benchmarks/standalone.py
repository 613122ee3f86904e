"""Each example as a standalone program against `vopgen run`, on the CPU, and the project built for other systems.

python benchmarks/standalone.py FOLDER build [--zig] [NAME ...]
python benchmarks/standalone.py FOLDER time [NAME ...]
python benchmarks/standalone.py FOLDER cross [NAME ...]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import vopgen
from vopgen.runtime.checking import checked_graph
from vopgen.standalone.building import build
from vopgen.toolchain import Compiler

GRAPHS = Path(__file__).parents[1] / "graphs"
FRAMES = 24
OTHER_SYSTEMS = ("x86_64-windows-gnu", "aarch64-macos", "x86_64-macos")


def make(name, folder, out, *options):
    """Under one name, so that the runtime is compiled once."""
    build(replace(checked_graph(GRAPHS / f"{name}.json"), name="effect"), folder / "project", compiles=False)
    subprocess.run(["cmake", "-S", folder / "project", "-B", out, "-DVOPGEN_CUDA=OFF", *options], check=True)
    subprocess.run(["cmake", "--build", out], check=True)


def best_seconds(work):
    times = []
    for _ in range(2):
        with tempfile.TemporaryDirectory() as out:
            started = time.perf_counter()
            work(out)
            times.append(time.perf_counter() - started)
    return min(times)


def compare(name, folder):
    def process(*command):
        flags = ["--frames", f"1-{FRAMES}", "--target", "cpu", "-o"]
        return best_seconds(lambda out: subprocess.run([*command, *flags, out], check=True, capture_output=True))

    graph = GRAPHS / f"{name}.json"
    warm = best_seconds(lambda out: vopgen.Simulation(graph, "cpu").run(out, (1, FRAMES)))
    command = process(sys.executable, "-m", "vopgen", "run", graph)
    for program in sorted(folder.glob(f"*/{name}/effect")):
        own = process(program)
        ratios = f"{command / own:.1f}x vopgen run, {warm / own:.1f}x a running Python"
        print(f"{name:14} {program.parts[-3]:8} {own:.3f} s: {ratios}")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("what", choices=["build", "time", "cross"])
    parser.add_argument("names", nargs="*", default=sorted(path.stem for path in GRAPHS.glob("*.json")))
    parser.add_argument("--zig", action="store_true")
    given = parser.parse_intermixed_args()
    zig = ["-DCMAKE_TOOLCHAIN_FILE=zig.cmake", f"-DZIG={Compiler.find().command[0]}"]
    for name in given.names:
        if given.what == "time":
            compare(name, given.folder)
        elif given.what == "cross":
            for system in OTHER_SYSTEMS:
                make(name, given.folder, given.folder / system, *zig, f"-DZIG_TARGET={system}")
        else:
            home = given.folder / ("zig" if given.zig else "default")
            make(name, given.folder, home / "_out" / "cmake", *zig * given.zig)
            shutil.copytree(home / "_out" / "cmake" / "effect.data", home / name / "effect.data", dirs_exist_ok=True)
            shutil.copy(home / "_out" / "cmake" / "effect", home / name)


if __name__ == "__main__":
    main()
