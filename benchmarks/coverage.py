"""Imports, compiles and runs every VOP network, wrangle and Solver SOP under a folder of scenes.

    python -m benchmarks.coverage FOLDER [--check-only] [--jobs N] [--kind vop] [--target cpu] [--verbose]

A network runs for two frames on the geometry that its scene makes. Where we cannot cook that, it runs on a small grid
with the groups and volumes that it names, and looks up a small picture. The tables say how far the networks got, what
blocks the rest, and what keeps a scene from making its own geometry. The exit status is 1 if anything gave a traceback.
"""

import argparse
import multiprocessing
import queue
import re
import sys
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import vopgen
from vopgen.houdini.importing import Entry, listing, stored_in_cache
from vopgen.houdini.trial import stand_ins

KINDS = ("vop", "vex", "solver")
STAGES = ("found", "imports", "compiles", "runs", "runs on its own geometry")
IMPORTS, COMPILES, RUNS, RUNS_ALONE = range(1, 5)


@dataclass(frozen=True)
class Result:
    scene: Path
    path: str = ""
    kind: str = "scene"
    stage: int = 0  # the last of STAGES that it reached
    problems: list[str] = field(default_factory=list)
    unfed: list[str] = field(default_factory=list)  # why it needs a stand-in
    graph: dict[str, Any] | None = None

    @property
    def crashed(self) -> bool:
        return any(problem.startswith("Traceback") for problem in self.problems)


def kind_of(entry: Entry) -> str:
    return "vex" if "wrangle" in entry.type else "vop" if "vop" in entry.type else "solver"


def examine(scene: Result, kinds: list[str], keep_graphs: bool) -> list[Result]:
    results = []
    try:
        for entry in (entry for entry in listing(scene.scene) if kind_of(entry) in kinds):
            result = Result(scene.scene, entry.path, kind_of(entry), problems=entry.problems)
            if not entry.problems:
                obstacles = entry.translation.obstacles
                unfed = [reason for name in entry.to_supply for reason in obstacles.get(name, ["it must be supplied"])]
                graph = stored_in_cache(entry.translation) if keep_graphs else None
                result = replace(result, stage=IMPORTS, unfed=unfed, graph=graph)
            results.append(result)
    except vopgen.Error as error:
        results.append(replace(scene, problems=list(error.problems)))
    return results


def run(network: Result, target: str) -> list[Result]:
    graph, network = network.graph, replace(network, graph=None)
    assert graph
    if not network.unfed:
        try:
            vopgen.Simulation(graph, target).step(2)
            return [replace(network, stage=RUNS_ALONE)]
        except vopgen.Error as error:
            network = replace(network, unfed=list(error.problems))
    fed = [name for name, given in graph["geometry"].items() if given.keys() & {"source", "file", "required"}]
    inputs = {name: data for name, data in stand_ins(graph).items() if name in fed or name == "input0"}
    try:
        simulation = vopgen.Simulation(graph, target, inputs)
        network = replace(network, stage=COMPILES)
        simulation.step(2)
    except vopgen.Error as error:
        return [replace(network, problems=list(error.problems))]
    return [replace(network, stage=RUNS)]


class Workers:
    """Processes that are replaced when they crash or loop for ever."""

    def __init__(self, count: int, seconds: float) -> None:
        self.count, self.seconds = count, seconds
        self.idle: queue.Queue[Any] = queue.Queue()
        for _ in range(count):
            self.idle.put(multiprocessing.get_context("spawn").Pool(1))

    def map(self, work: Any, items: Iterable[Result], *arguments: Any) -> Iterator[Result]:
        with ThreadPoolExecutor(self.count) as threads:
            for results in threads.map(lambda item: self._one(work, item, arguments), items):
                yield from results

    def _one(self, work: Any, item: Result, arguments: tuple[Any, ...]) -> list[Result]:
        pool = self.idle.get()
        try:
            return list(pool.apply_async(work, (item, *arguments)).get(self.seconds))
        except multiprocessing.TimeoutError:
            pool.terminate()
            pool = multiprocessing.get_context("spawn").Pool(1)
            return [replace(item, problems=[f"it crashed, or did not finish in {self.seconds:g} s"])]
        except Exception as error:
            return [
                replace(item, problems=["Traceback\n" + str(error.__cause__ or traceback.format_exc()).strip('"\n')])
            ]
        finally:
            self.idle.put(pool)

    def close(self) -> None:
        while not self.idle.empty():
            self.idle.get().terminate()


def cause(problem: str) -> str:
    """A problem without its place, so that like ones are counted together."""
    text = problem.strip().splitlines()[-1 if problem.startswith("Traceback") else 0]
    place = r"(\S*/\S*|graph|\w+\[\d+\]|(network|node|step|geometry) '.*?'|(line|frame) \d+.*?|(by way of|SOP) \S+): "
    text = re.sub(r"(?<![\w.])/\S*[^\s,:]", "PATH", re.sub(f"^({place})+", "", text))
    return text.partition("; did you mean")[0][:110].replace("|", "&#124;")


def table(*rows: Iterable[object]) -> None:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    print("", lines[0], re.sub(r"[^|]+", "---", lines[0]), *lines[1:], sep="\n")


def report(results: list[Result], last_stage: int, most: int) -> None:
    by_kind = defaultdict(list)
    for result in results:
        by_kind[result.kind].append(result)
    stages = range(last_stage + 1)
    table(
        ["kind", *STAGES[: len(stages)], "has its own geometry", "tracebacks"],
        *(
            [
                kind,
                *(sum(each.stage >= stage for each in found) for stage in stages),
                sum(each.stage >= IMPORTS and not each.unfed for each in found),
                sum(each.crashed for each in found),
            ]
            for kind, found in sorted(by_kind.items())
        ),
    )
    for title, reasons in (("blocked by", "problems"), ("needs a stand-in because", "unfed")):
        causes = [{(result.kind, cause(reason)) for reason in getattr(result, reasons)} for result in results]
        alone = Counter(next(iter(found)) for found in causes if len(found) == 1)
        counted = Counter(each for found in causes for each in sorted(found)).most_common(most)
        table(["networks", "by it alone", "kind", title], *([count, alone[each], *each] for each, count in counted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--check-only", action="store_true", help="import and check, but compile and run nothing")
    parser.add_argument("--jobs", "-j", type=int, default=1, help="how many processes work at once")
    parser.add_argument("--kind", choices=KINDS, action="append", help="only networks of this kind")
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--seconds", type=float, default=120, help="the most that one scene or network may take")
    parser.add_argument("--causes", type=int, default=40, help="how many of the commonest causes to list")
    parser.add_argument("--verbose", action="store_true", help="print each network's problems")
    options = parser.parse_args()
    scenes = sorted(path for path in options.folder.rglob("*") if path.suffix.lower() in (".hip", ".hipnc", ".hiplc"))
    if not scenes:
        sys.exit(f"there are no scenes under {options.folder}")
    workers = Workers(max(options.jobs, 1), options.seconds)
    try:
        results = list(workers.map(examine, map(Result, scenes), options.kind or KINDS, not options.check_only))
        ready = [result for result in results if result.graph]
        results = [result for result in results if not result.graph] + list(workers.map(run, ready, options.target))
    finally:
        workers.close()
    for result in results:
        lines = result.problems + [f"stand-in: {reason}" for reason in result.unfed]
        if lines and (options.verbose or result.crashed):
            print(f"{result.scene} {result.path}", *lines, sep="\n    ", file=sys.stderr)
    print(f"{len(scenes)} scenes")
    report(results, IMPORTS if options.check_only else RUNS_ALONE, options.causes)
    sys.exit(any(result.crashed for result in results))


if __name__ == "__main__":
    main()
