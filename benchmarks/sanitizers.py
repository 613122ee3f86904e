"""Run the example graphs under AddressSanitizer and UBSan, and under compute-sanitizer where there is one.

python -m benchmarks.sanitizers [--frames 3] [GRAPH ...]

It needs Linux and g++. Kernels, the thread pool and the file writers are all compiled with the checks. Two planted
faults go first, to show that the checks are live.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from vopgen.graph import load

ROOT = Path(__file__).parent.parent
PLANTED = {
    "heap-buffer-overflow": "at[64] = 1;",
    "signed integer overflow": "at[0] += 2147483647;",
}
_CALL = """
import ctypes, sys, numpy, vopgen.toolchain
words = numpy.ones(64 * 100, "int32")
library = vopgen.toolchain.load('extern "C" void fault(int* at) { %s }' % sys.argv[1])
library.fault(ctypes.c_void_p(words[-64:].ctypes.data))
"""


def checking_environment():
    names = ("libasan.so", "libubsan.so", "libstdc++.so")
    libraries = [subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip() for name in names]
    return {
        "CXX": "g++ -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all",
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": "detect_leaks=0",  # Python leaves its own memory to the system
    }


def run(command, environment):
    """What a command wrote, if it failed."""
    done = subprocess.run(command, env=os.environ | environment, cwd=ROOT, capture_output=True, text=True)
    return done.returncode and done.stdout + done.stderr


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", type=Path, default=sorted(ROOT.glob("graphs/*.json")))
    parser.add_argument("--frames", type=int, default=3)
    parser.add_argument("--only", choices=("cpu", "cuda"))
    options, checks = parser.parse_args(), {}
    if options.only != "cuda":
        checks["cpu"] = [], checking_environment()
        for expected, code in PLANTED.items():
            if expected not in (said := run([sys.executable, "-c", _CALL, code], checks["cpu"][1]) or ""):
                sys.exit(f"the planted {expected} was not caught\n{said}")
            print(f"caught   the planted {expected}")
    if options.only != "cpu" and shutil.which("compute-sanitizer") and shutil.which("nvidia-smi"):
        checks["cuda"] = ["compute-sanitizer", "--error-exitcode=1"], {}
    elif options.only != "cpu":
        print("skipped  cuda: it needs compute-sanitizer and a GPU")
    failed = not checks
    for graph in options.graphs:
        clock = load(graph).frames
        frames = f"{clock.start}-{min(clock.start + options.frames - 1, clock.end)}"
        for target, (tool, environment) in checks.items():
            # CuPy's pool would hide the end of each allocation.
            start = "import cupy; cupy.cuda.set_allocator(None); " * bool(tool) + "import vopgen.cli; vopgen.cli.main()"
            with tempfile.TemporaryDirectory() as out:
                arguments = ["run", graph.absolute(), "--target", target, "--frames", frames, "-o", out]
                said = run([*tool, sys.executable, "-c", start, *arguments], environment)
            print(
                f"FAILED   {graph.name} on {target}\n{said}" if said else f"clean    {graph.name} on {target}",
                flush=True,
            )
            failed |= bool(said)
    sys.exit(failed)


if __name__ == "__main__":
    main()
