"""Runs on a farm: random kills, what checkpoints cost, 10,000 frames, and MPI's speed, memory and bytes. For Linux.

python -m benchmarks.farm kills|checkpoints|long|ranks|examples [TARGET] [SIZE]

The size counts kills, thousands of frames, frames, points, or examples.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import vopgen

GRAPHS = Path(__file__).parents[1] / "graphs"
MPIEXEC = Path(sys.executable).with_name("mpiexec")
# The command, followed by a line with its peak memory in kB.
MEASURED = """import atexit, resource, sys, vopgen.cli
atexit.register(lambda: print(f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}"))
vopgen.cli.main()"""
# So that kills in a short run come after checkpoints, and in the middle of them.
EAGER = "import vopgen.farm.checkpoints; vopgen.farm.checkpoints.PATIENCE = 1\n"


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*") if path.is_file()}


def command(graph, folder, target, *options, ranks=0, script=MEASURED):
    launcher = [MPIEXEC, "-n", ranks] if ranks else []
    words = [*launcher, sys.executable, "-c", script, "run", graph, "-o", folder, "--target", target, *options]
    return [*map(str, words), *["--mpi"] * bool(ranks)]


def output(words, **environment):
    return subprocess.run(words, env=os.environ | environment, capture_output=True, text=True, check=True).stdout


def kills(target="cpu", count=100):
    """SIGKILL at a random moment of the smoke's run, once or twice, and then --resume."""
    chance, killed, from_checkpoints = random.Random(0), 0, 0
    with tempfile.TemporaryDirectory() as scratch:

        def started(folder):
            options = ("--set", "rate=500", "--resume", "--progress", "json")
            words = command(GRAPHS / "smoke.json", folder, target, *options, script=EAGER + MEASURED)
            process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
            return process, json.loads(process.stdout.readline())["next"]

        def finish(process):
            process.communicate()
            assert process.returncode == 0

        finish(started(Path(scratch, "whole"))[0])
        whole = files(Path(scratch, "whole"))
        while killed < int(count):
            with tempfile.TemporaryDirectory() as folder:
                for _ in range(min(chance.choice((1, 2)), int(count) - killed)):
                    process, following = started(folder)
                    for _ in zip(range(chance.randrange(max(1, 241 - following))), process.stdout, strict=False):
                        process.stdout.readline()  # a frame gives about two lines
                    time.sleep(chance.uniform(0, 0.01))
                    process.kill()
                    process.communicate()
                    killed += process.returncode != 0
                    assert files(folder).items() <= whole.items(), "a partial or wrong frame is visible"
                process, following = started(folder)
                finish(process)
                from_checkpoints += 1 < following <= 240
                assert files(folder) == whole, "the resumed run differs"
                assert {path.name for path in Path(folder).glob(".vopgen/*")} <= {"written", "checkpoint.zip"}, (
                    "litter is left"
                )
            print(killed, end=" ", file=sys.stderr, flush=True)
    print(f"{killed} kills: no partial frame, and the same bytes; {from_checkpoints} runs ended from a checkpoint")
    return killed


def swirl(points, frames, octaves, output):
    """Points that are born at once, and then only computed on."""
    code = f"for (int i = 0; i < {octaves}; i++) @P += 0.001 * curlnoise(@P * (i + 1) + v@v);"
    return {
        "version": 1,
        "frames": {"end": frames},
        "geometry": {"g": {}},
        "emitters": {"box": {"count": points, "variance": 1}},
        "networks": {"swirl": {"vex": code}},
        "setup": [{"emit": "box", "into": "g"}],
        "steps": [{"run": "swirl", "over": "g"}],
        "outputs": [{"geometry": "g"} | output] if output else [],
    }


def checkpoints(target="cpu", thousands=8):
    """Their share of a run that writes one frame in 1,000, and so has little else to hide them behind."""
    for points, frames in ((10_000, int(float(thousands) * 20_000)), (1_000_000, int(float(thousands) * 1000))):
        simulation = vopgen.Simulation(swirl(points, frames, 1, {"file": "$F.ply", "every": 1000}), target)
        with tempfile.TemporaryDirectory() as folder:
            events, started = [], time.perf_counter()
            seconds = simulation.run(folder, report=events.append).seconds["checkpoints"]
            taken = time.perf_counter() - started
        count = sum(event["event"] == "checkpoint" for event in events)
        print(f"{points:,} points: {count} checkpoints took {seconds:.3f} of {taken:.1f} s, {seconds / taken:.1%}")


def long(target="cpu", frames=10_000):
    """Memory and open files over many written frames of smoke."""
    last = int(frames)

    def progress(frame):
        if frame in (last // 10, last // 2, last):
            resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            opened = len(list(Path("/proc/self/fd").iterdir()))
            print(f"frame {frame:,}: {resident / 1e6:.1f} MB resident, {opened} open files")

    with tempfile.TemporaryDirectory() as folder:
        vopgen.Simulation(GRAPHS / "smoke.json", target, parameters={"rate": 300}).run(folder, (1, last), progress)


def ranks(target="cpu", points=2_000_000):
    """One thread a rank. Memory is a rank's peak, less that of the same run with 100 points."""
    with tempfile.TemporaryDirectory() as scratch:

        def measured(count, points):
            (graph := Path(scratch, "swirl.json")).write_text(json.dumps(swirl(points, 6, 120, None)))
            started = time.perf_counter()
            text = output(command(graph, scratch, target, ranks=count), VOPGEN_THREADS="1")
            simulating = float(re.search(r"simulate ([\d.]+)", text)[1])
            return time.perf_counter() - started, simulating, max(map(int, re.findall(r"peak (\d+)", text))) / 1e3

        empty = [measured(count, 100)[2] for count in (1, 1, 2)][1:]
        turns = [[measured(count, int(points)) for count in (1, 2)] for _ in range(3)]
    one, two = ([*map(statistics.median, zip(*each, strict=True))] for each in zip(*turns, strict=True))
    for what, at in (("the whole command", 0), ("simulating", 1)):
        print(f"{what}: {one[at]:.2f} s on one rank, {two[at]:.2f} s on two: {one[at] / two[at]:.2f}x")
    alone, each = one[2] - empty[0], two[2] - empty[1]
    print(f"particle memory: {alone:.0f} MB on one rank, {each:.0f} MB on each of two: {each / alone:.0%}")


def examples(target="cpu", most=6):
    """The first 12 frames of each example of version 1, on 1, 2 and 3 ranks, against a plain run."""
    graphs = [graph for graph in sorted(GRAPHS.glob("*.json")) if json.loads(graph.read_bytes())["version"] == 1]
    for graph in graphs[: int(most)]:
        found = []
        for count in (0, 1, 2, 3):
            with tempfile.TemporaryDirectory() as folder:
                output(command(graph, folder, target, "--frames", "1-12", ranks=count))
                found.append(files(folder))
        assert found[0] and all(each == found[0] for each in found), f"{graph.name} differs"
        print(f"{graph.name}: the same {len(found[0])} files", flush=True)


if __name__ == "__main__":
    {job.__name__: job for job in (kills, checkpoints, long, ranks, examples)}[sys.argv[1]](*sys.argv[2:])
