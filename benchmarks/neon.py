"""Cross-compile the examples for arm64, run them under qemu-user, and compare their frames with this machine's.

python -m benchmarks.neon [GRAPH ...]
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import vopgen
from tests.standalone.workshop import GRAPHS, assert_same_files, succeeds
from vopgen.runtime.checking import checked_graph
from vopgen.standalone.building import build
from vopgen.standalone.profiles import Profiles
from vopgen.toolchain import Compiler

FRAMES = (11, 13)


def main(paths):
    with tempfile.TemporaryDirectory() as scratch:
        project, out = Path(scratch, "project"), Path(scratch, "out")
        toolchain = [f"-DCMAKE_TOOLCHAIN_FILE={project}/zig.cmake", f"-DZIG={Compiler.find().command[0]}"]
        for path in paths:
            # Under one name, so that the runtime is compiled once.
            build(
                replace(checked_graph(path), name="effect"), project, profiles=Profiles.parse(["arm64"]), compiles=False
            )
            succeeds(
                "cmake", "-S", project, "-B", out, *toolchain, "-DZIG_TARGET=aarch64-linux-musl", "-DVOPGEN_CUDA=OFF"
            )
            succeeds("cmake", "--build", out, "--target", "effect", "--parallel", 2)
            theirs, ours = (Path(scratch, path.stem, side) for side in ("arm64", "here"))
            report = succeeds("qemu-aarch64", out / "effect", "--frames", "{}-{}".format(*FRAMES), "-o", theirs)
            vopgen.Simulation(path, "cpu").run(ours, FRAMES)
            assert_same_files(theirs, ours)
            print(f"same bytes  {path.name}: {report.splitlines()[0]}", flush=True)


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]] or sorted(GRAPHS.glob("*.json")))
