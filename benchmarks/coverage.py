"""Imports, compiles and runs every VOP network, wrangle and Solver SOP under a folder of scenes.

    python -m benchmarks.coverage FOLDER [--target cpu] [--kind vop] [--import-only] [--verbose]

A network runs for two frames on the geometry that its scene makes. Where we cannot cook that, it runs on a small grid
with the groups and volumes that it names. The tables say how many ran, and what blocks the rest.
"""

import argparse
import multiprocessing
import re
import sys
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import vopgen
from vopgen.houdini.importing import Entry, listing, stored_in_cache
from vopgen.houdini.trial import stand_ins

KINDS = ("vop", "vex", "solver")
OUTCOMES = ("runs on its own input", "runs on a stand-in", "imports", "blocked", "traceback")

Result = tuple[str, list[str]]  # an outcome, and the problems behind it


def run(graph: dict[str, Any], target: str) -> Result:
    """Runs in a process of its own, so that an endless loop can be stopped."""
    fed = [name for name, given in graph["geometry"].items() if given.keys() & {"source", "file", "required"}]
    stand_in = {name: data for name, data in stand_ins(graph).items() if name in fed or name == "input0"}
    for outcome, inputs in zip(OUTCOMES, ({}, stand_in), strict=False):
        try:
            vopgen.Simulation(graph, target, inputs).step(2)
            return outcome, []
        except vopgen.Error as error:
            problems = list(error.problems)
        except Exception:
            return "traceback", [traceback.format_exc()]
    return "blocked", problems


class Runner:
    def __init__(self, target: str, seconds: float) -> None:
        self.target, self.seconds = target, seconds
        self.pool = multiprocessing.get_context("spawn").Pool(1)

    def __call__(self, entry: Entry) -> Result:
        try:
            return self.pool.apply_async(run, (stored_in_cache(entry.translation), self.target)).get(self.seconds)
        except multiprocessing.TimeoutError:
            self.pool.terminate()
            self.pool = multiprocessing.get_context("spawn").Pool(1)
            return "blocked", [f"it crashed, or did not finish in {self.seconds:g} s"]


def kind_of(entry: Entry) -> str:
    return "solver" if entry.type == "solver" else "vex" if "wrangle" in entry.type else "vop"


def results(scene: Path, kinds: list[str], runner: Runner | None) -> Iterator[tuple[str, str, Result]]:
    try:
        for entry in listing(scene):
            if kind_of(entry) in kinds:
                ready = not entry.problems
                result = runner(entry) if ready and runner else ("imports" if ready else "blocked", entry.problems)
                yield kind_of(entry), entry.path, result
    except vopgen.Error as error:
        yield "scene", "", ("blocked", list(error.problems))
    except Exception:
        yield "scene", "", ("traceback", [traceback.format_exc()])


def cause(problem: str) -> str:
    """A problem without its place, so that like ones are counted together."""
    text = problem.strip().splitlines()[-1 if problem.startswith("Traceback") else 0]
    place = r"(\S*/\S*|graph|\w+\[\d+\]|(network|node|step) '.*?'|line \d+.*?|frame \d+|by way of \S+): "
    return re.sub(r"/obj/\S*[^\s,]", "PATH", re.sub(f"^({place})+", "", text)).partition("; did you mean")[0][:110]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--kind", choices=KINDS, action="append", help="only networks of this kind")
    parser.add_argument("--import-only", action="store_true", help="compile and run nothing")
    parser.add_argument("--seconds", type=float, default=60, help="the most that one network may take")
    parser.add_argument("--verbose", action="store_true", help="print each network's problems")
    options = parser.parse_args()
    scenes = sorted(path for path in options.folder.rglob("*") if path.suffix.lower() in (".hip", ".hipnc", ".hiplc"))
    if not scenes:
        sys.exit(f"there are no scenes under {options.folder}")
    runner = None if options.import_only else Runner(options.target, options.seconds)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    causes: Counter[tuple[str, str]] = Counter()
    for scene in scenes:
        for kind, path, (outcome, problems) in results(scene, options.kind or list(KINDS), runner):
            counts[kind][outcome] += 1
            causes.update({(kind, cause(problem)) for problem in problems})
            if problems and (options.verbose or outcome == "traceback"):
                print(f"{scene.name} {path}", *problems, sep="\n    ", file=sys.stderr)

    shown = [outcome for outcome in OUTCOMES if outcome == "traceback" or any(c[outcome] for c in counts.values())]
    print(f"{len(scenes)} scenes\n\n| kind | all | {' | '.join(shown)} |\n|{'---|' * (len(shown) + 2)}")
    for kind, count in sorted(counts.items()):
        print(f"| {kind} | {count.total()} | {' | '.join(str(count[outcome]) for outcome in shown)} |")
    print("\n| networks | kind | blocked by |\n|---|---|---|")
    for (kind, text), number in causes.most_common():
        print(f"| {number} | {kind} | {text.replace('|', '&#124;')} |")
    sys.exit(any(count["traceback"] for count in counts.values()))


if __name__ == "__main__":
    main()
