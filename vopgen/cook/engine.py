"""Pulling results through the graph.

A node that the engine cooks itself is a generator, which asks for its inputs with `yield from cooking.input(0)`. So
the engine has a stack of its own, and a chain may be of any length. All other nodes are cooked as regions.
"""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from vopgen.cook import channels
from vopgen.cook.cache import Cache
from vopgen.cook.context import DOUBT, FIRST_SCOPE, TIME, Context, Entry, entry_of
from vopgen.cook.findings import Check
from vopgen.data import GeometryData
from vopgen.errors import Error, Problems, located, unknown
from vopgen.geometry import Schema
from vopgen.graph import Frames, Graph, Parameter, Sop
from vopgen.graph.bodies import shown
from vopgen.graph.model import Json, Wire
from vopgen.graph.paths import Stamp, stamp_of
from vopgen.program.instructions import Launch, Program
from vopgen.program.kernels import Kernel, distinct
from vopgen.runtime.executor import Located
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.runtime import Runtime
from vopgen.targets.tape import note
from vopgen.tracing.declaration import SopType, checked_type, sop_type, sop_types
from vopgen.tracing.parms import Fixed

Result = TypeVar("Result")
Pull = Generator[tuple[str, Context], Entry, Result]


class Undecided(Exception):
    """A check needs values that only a real cook would give."""


class FileRead(NamedTuple):
    """A file that a result has been made from, or has found missing."""

    path: Path
    stamp: Stamp | None  # from just before
    node: str  # that it is the geometry of, if any
    frame: int | None  # if it is one of a sequence


class Cooking:
    """One node while it is cooked. `mask` gathers what it depends on, for the result at the path `reader`."""

    __slots__ = ("context", "engine", "mask", "node", "reader")

    def __init__(self, engine: "Engine", node: Sop, context: Context, reader: str | None = None) -> None:
        self.engine, self.node, self.context = engine, node, context
        self.reader = reader or node.path
        self.mask = 0

    @property
    def frame(self) -> float:
        """Reading it makes the result depend on the time."""
        self.mask |= TIME
        note(None)
        return self.context.frame

    @property
    def clock(self) -> Frames:
        return self.engine.clock_of(self.node)

    @property
    def is_doubtful(self) -> bool:
        return bool(self.mask & DOUBT)

    def parm(self, name: str) -> Any:
        """A declared parm's value now."""
        node, known = self.node, self.engine.literal_values
        raw = channels.given(self, node, name)
        if (last := known.get(key := (node.path, name))) and last[0] is node and last[1] is raw:
            return last[2]
        with located(f"parm {name}"):
            value = channels.declared_value(self, node, name)
        if channels.is_literal(self, node, name):
            known[key] = node, raw, value
        return value

    def is_given(self, name: str) -> bool:
        return channels.is_given(self, self.node, name)

    def note(self, source: Hashable) -> None:
        """Say that the result depends on a node or a parm."""
        self.engine.cache.readers[source].add(self.reader)

    def note_file(self, path: Path, frame: int | None = None, *, is_geometry: bool = True) -> Stamp | None:
        """Say that the result depends on a file, before reading it. Returns None if there is none."""
        stamp = stamp_of(path)
        self.engine.files[FileRead(path, stamp, self.node.path * is_geometry, frame)] = None
        return stamp

    def input(self, number: int, frame: float | None = None) -> Pull[Cooked]:
        """One that is not wired is empty."""
        inputs = self.node.inputs
        return self.pull(inputs[number] if 0 <= number < len(inputs) else None, frame)

    def pull(self, wire: Wire | None, frame: float | None = None, *, is_kept: bool = False) -> Pull[Cooked]:
        """A node's result. One at a `frame` of the caller's choice does not itself make the caller follow the time."""
        engine = self.engine
        if wire is None:
            return engine.empty
        path, cache = wire.node, engine.cache
        cache.readers[path].add(self.reader)
        if frame is None:
            entry = engine.cached(path, self.context) or (yield path, self.context)
            self.mask |= entry.mask
        else:
            context = self.context.at(frame)
            entry = engine.cached(path, context) or cache.at(path, frame) or (yield path, context)
            self.mask |= entry.mask & ~TIME
            if entry.mask == TIME and (is_kept or not cache.is_full):
                note(None)
                cache.shifted[path, frame] = entry
        return engine.output(wire, entry)

    def window(self, frames: Sequence[float]) -> Pull[list[Cooked]]:
        """The first input at several frames. They are kept, whatever the budget, since the next frame shares most."""
        found, wire = {}, next(iter(self.node.inputs), None)
        for frame in sorted(set(frames)):
            found[frame] = yield from self.pull(wire, frame, is_kept=True)
        return [found[frame] for frame in frames]

    def geometry(self, wire: Wire) -> Cooked:
        """As `pull`, for code that is no generator, such as an expression."""
        self.engine.use(wire)
        return self.engine.drive(self.pull(wire))

    def values_of(self, geometry: Cooked) -> Cooked:
        """The same geometry, for a caller that will look at more than its schema."""
        if not geometry.values:
            raise Undecided
        return geometry

    def apply(self, declared: SopType, geometries: Sequence[Cooked], **parms: Json) -> tuple[Cooked, ...]:
        """Trace and run a SOP, which need not be in the graph, on geometries that are at hand."""
        from vopgen.cook.applying import apply

        return apply(self, declared, geometries, parms)


class _Values:
    """A node's parms as attributes."""

    def __init__(self, cooking: Cooking) -> None:
        self._cooking = cooking

    def __getattr__(self, name: str) -> Any:
        return self._cooking.parm(name)


class Engine:
    def __init__(self, graph: Graph, runtime: Runtime) -> None:
        self.graph, self.runtime = graph, runtime
        self.parameters: dict[str, Parameter] = dict(graph.parameters)  # with those that nodes declare
        self.parms: dict[tuple[str, str], Json] = {}  # that have been set, by path and name
        self.supplied: dict[str, Any] = {}  # in place of nodes' results, by path
        self.revision = 0  # counts the changes to those three
        self.literal_values: dict[tuple[str, str], tuple[Sop, Json, Any]] = {}  # of parms that read nothing
        self.declared: dict[str, Parameter] = {}  # the defaults of the parameters that nodes declare
        self.offered: dict[str, Any] = {}  # users' values for parameters that only code may declare
        self.files: dict[FileRead, None] = {}  # in the order that they were read
        self.cache = Cache(runtime.bytes_in_use, self._release)
        self.workers: dict[Hashable, Any] = {}  # what nodes keep between cooks. Each has `release`
        self.pending: Callable[[], None] | None = None  # gives back the states and results that a tape holds
        self._solvers: dict[str, Any] = {}
        self.clocks: dict[str | None, Frames] = {None: graph.frames}  # by solver
        self.known: dict[Hashable, Any] = {}  # fragments, programs and parsed keys, which never go out of date
        self.consumers: Counter[str] = Counter()  # how many nodes that are in use read each
        self.ends: set[str] = set()  # nodes whose results are wanted for themselves, so that regions end there
        self.check = Check()
        self.reads: defaultdict[str, dict[str, None]] = defaultdict(dict)  # the nodes that each has named
        self.pinned: int | None = None  # a frame whose solver states must not be lost
        self.window = 0  # how many earlier frames each solver keeps from the first, within the budget
        self.empty = Cooked.load(GeometryData(), runtime)
        self.context: Context | None = None  # of the frame that it last cooked
        self._types: dict[str, SopType] = {}  # of the nodes that have been checked
        self._bits: dict[str, int] = {}
        self._active: dict[Hashable, Sop] = {}
        self._in_use: set[str] = set()
        self._on_cooked: Callable[[Sop, Entry], None] | None = None

    @property
    def solvers(self) -> dict[str, Any]:
        self.catch_up()
        return self._solvers

    @property
    def has_solvers(self) -> bool:
        return bool(self._solvers)

    def catch_up(self) -> None:
        if pending := self.pending:
            self.pending = None
            pending()

    def use(self, wire: Wire) -> None:
        """Note that a result will be wanted."""
        self.ends.add(wire.node)
        waiting = [wire.node]
        while waiting:
            if (path := waiting.pop()) not in self._in_use:
                self._in_use.add(path)
                node = self.graph.nodes[path]
                sources = [] if path in self.supplied else list(dict.fromkeys(each.node for each in node.wires))
                self.consumers.update(sources)
                waiting += sources

    def show_each(self, on_cooked: Callable[[Sop, Entry], None]) -> None:
        """From now on, cook each node by itself, and show a debugger its result."""
        self._on_cooked = on_cooked
        self.ends.update(self.graph.nodes)
        self.forget()

    def add(self, node: Sop) -> Sop:
        """A node that another turns out to need."""
        return cast(dict[str, Sop], self.graph.nodes).setdefault(node.path, node)

    def cook(self, wire: Wire, frame: float) -> Cooked:
        self.catch_up()
        if wire.node not in self._in_use:
            self.use(wire)
        if self.context is None or self.context.frame != frame:
            self.begin_frame()
            self.context = Context(float(frame))
        context = self.context
        return self.output(wire, self.cached(wire.node, context) or self.drive(_asking(wire.node, context)))

    def schema(self, wire: Wire, frame: float) -> Schema | None:
        """During a check, a result's schema; None if something upstream could not be worked out."""
        schema = self.cook(wire, frame).schema
        entry = self.context and self.cached(wire.node, self.context)
        return None if entry and entry.mask & DOUBT else schema

    def begin_frame(self) -> None:
        """Let go of the last frame's results, so that a solver can update its state in place."""
        if self.context:
            self.context = None
            self.cache.begin_frame()
            self.runtime.pool.trim()

    def cached(self, path: str, context: Context) -> Entry | None:
        return self.cache.still.get(path) or context.find(path)

    def is_cooking(self, path: str, context: Context) -> bool:
        return (path, context.scopes) in self._active

    def output(self, wire: Wire, entry: Entry) -> Cooked:
        if (found := entry.outputs.get(wire.port) or entry.outputs.get("*")) is None:
            raise Located(no_output(self.graph.nodes[wire.node], wire.port, filter(None, entry.outputs)))
        return found

    def drive(self, first: Pull[Result]) -> Result:
        """Run a generator to its end, cooking whatever it asks for."""
        stack: list[tuple[Pull[Any], Cooking | None, Hashable]] = [(first, None, None)]
        answer: Any = None
        try:
            while True:
                generator, cooking, key = stack[-1]
                try:
                    path, context = generator.send(answer)
                    stack.append(self._begin(path, context))
                    answer = None
                    continue
                except StopIteration as finished:
                    answer = finished.value
                except (Error, Undecided, MemoryError, RecursionError) as error:
                    if cooking is None:
                        raise
                    answer = self._failed(cooking, error)
                if cooking is None:
                    result: Result = answer
                    return result
                del self._active[stack.pop()[2]]
                answer = self._keep(cooking, entry_of(answer, cooking.mask))
        finally:
            for generator, _, key in reversed(stack):
                self._active.pop(key, None)
                generator.close()

    def _begin(self, path: str, context: Context) -> tuple[Pull[Any], Cooking, Hashable]:
        node, key = self.graph.nodes[path], (path, context.scopes)
        if key in self._active:
            cycle = [*list(self._active.values())[list(self._active).index(key) :], node]
            raise Error(f"nodes feed each other in a cycle: {' -> '.join(shown(each.path) for each in cycle)}")
        self._active[key] = node
        cooking = Cooking(self, node, context)
        return self._generator(cooking), cooking, key

    def _generator(self, cooking: Cooking) -> Pull[Any]:
        if cooking.node.path in self.supplied:
            from vopgen.cook.files import supplied

            return {"*": supplied(cooking)}
        try:
            declared = self._types.get(cooking.node.path) or self.checked(cooking)
        except Error as error:  # a check goes on upstream, to find all that is in the way
            self.note_problem(cooking, error)
            for wire in cooking.node.inputs or cooking.node.results:
                yield from cooking.pull(wire)
            raise Undecided from None
        return (yield from declared.function(cooking) if declared.is_pulling else self._in_region(cooking))

    @functools.cached_property
    def _in_region(self) -> Callable[[Cooking], Pull[Any]]:
        from vopgen.cook.regions import cook

        return cook

    def checked(self, cooking: Cooking) -> SopType:
        """A traced SOP is checked when it is traced."""
        node = cooking.node
        is_traced = node.type in sop_types() and not sop_type(node.type).is_pulling
        declared = checked_type(node) if node.is_checked_late and not is_traced else sop_type(node.type)
        for name, parm in declared.parms.items() if declared.is_pulling else ():
            if isinstance(parm, Fixed) and "#" not in name and parm.matters(_Values(cooking)):
                cooking.parm(name)
        self._types[node.path] = declared
        return declared

    def _keep(self, cooking: Cooking, entry: Entry) -> Entry:
        if not entry.mask:  # it outlives the frame, so no tape may write over it
            note(None)
        if self._on_cooked:
            self._on_cooked(cooking.node, entry)
        if entry.mask & ~DOUBT:
            cooking.context.keep(cooking.node.path, entry)
        else:
            self.cache.keep(cooking.node.path, entry)
        return entry

    def _failed(self, cooking: Cooking, error: BaseException) -> Any:
        """A check notes the problem, and goes on with something in the node's place."""
        path, frame = cooking.node.path, cooking.context.frame
        if not isinstance(error, Undecided) and not self.check.failed_at_another_frame(path, frame):
            self.note_problem(cooking, error)
            self.check.note_failure(path, frame)
        cooking.mask |= DOUBT
        return {"*": Cooked(self.empty.schema, [], self.runtime)}

    def note_problem(self, cooking: Cooking, error: BaseException, *, is_sure: bool = False) -> None:
        """Raise an error with its node's name, unless a check is gathering them.

        Downstream of another problem it may only follow from that, unless it `is_sure` not to.
        """
        if isinstance(error, RecursionError):
            error = Error("its expressions lead through too many nodes")
        problems = error.problems if isinstance(error, Error) else (f"out of memory: {error}",)
        if not isinstance(error, Located):
            problems = tuple(map(cooking.node.placed, problems))
        if not self.check.is_running:
            raise Located(*problems) from None
        if problems and (is_sure or not cooking.mask & DOUBT):
            self.check.block(cooking.node.path, problems, follows_time=bool(cooking.mask & TIME))

    @contextmanager
    def checking(self, problems: Problems) -> Iterator[None]:
        """Inside, nodes are traced but no kernel runs, so that most results have a schema and no values.

        Those that have values may be wrong, since it passes over nodes and cuts loops short. Only sources are kept.
        """
        before, shifted = set(self.cache.still), self.cache.shifted.copy()
        self.check.begin(problems)
        try:
            yield
        finally:
            self.check.is_running, self.context = False, None
            self.revision += 1
            derived = self.cache.downstream(self.graph.nodes) | self.check.blocked.keys()
            for path, entry in list(self.cache.still.items()):
                is_whole = not entry.mask and all(each.values for each in entry.outputs.values())
                if not is_whole or (path in derived and path not in before):
                    del self.cache.still[path]
            self.cache.shifted = shifted

    def changed(self, source: Hashable, frame: int | None) -> set[str]:
        """Call this after setting a parameter, a parm or a result. Solvers keep their states at `frame`, if any.

        It returns the paths of all that has read it.
        """
        self.catch_up()
        self.revision += 1
        self.context, self._types = None, {}
        past = {} if frame is None else self._past(source, frame)
        for path in (stale := self.cache.invalidate(source)):
            if solver := self.solvers.get(path):
                solver.outdate(frame)
        self.cache.shifted |= past
        return stale

    def _past(self, source: Hashable, frame: int) -> dict[tuple[str, float], Entry]:
        """The earlier results that nodes such as Trail hold, where simulating again would now give others."""
        if not (held := self.cache.at_other_frames):
            return {}
        stale = {source, *self.cache.downstream([source])}
        edited = {path for path, solver in self.solvers.items() if solver.is_edited or path in stale}
        edited = {path for path in edited if self.solvers[path].snapshots and not self.solvers[path].starts_anew}
        simulated = edited | self.cache.downstream(edited)
        return {key: entry for key, entry in held.items() if key[0] in simulated and key[1] < frame}

    def rewired(self) -> None:
        """Call this after replacing the graph, as `revising.py` does."""
        self.catch_up()
        self.revision += 1
        self.context, self._types, self.literal_values, self._in_use = None, {}, {}, set()
        for notes in (self.ends, self.consumers, self.check.chosen, self.reads):
            notes.clear()

    def forget(self, *, keeps_programs: bool = False) -> None:
        """Let go of every result, apart from the solvers' states."""
        self.catch_up()
        self.revision += 1
        self.context = None
        self.cache.clear()
        self._active.clear()
        for worker in self.workers.values():
            worker.release()
        if not keeps_programs:
            self.workers.clear()

    def close(self) -> None:
        """Give back its memory now, and not when Python next looks for cycles."""
        self.forget()
        self.solvers.clear()
        self.supplied = {}
        self.runtime.pool.close()

    def worker(self, key: Hashable, make: Callable[[], Result]) -> Result:
        if key not in self.workers:
            self.workers[key] = make()
        worker: Result = self.workers[key]
        return worker

    def _release(self, path: str) -> None:
        if worker := self.workers.get(path):
            worker.release()

    def kernels(self) -> Iterator[Kernel]:
        """Those of all the programs that it has linked."""
        programs = [each for each in self.known.values() if isinstance(each, Program)]
        yield from distinct(op.kernel for program in programs for op in program.ops() if isinstance(op, Launch))

    def bit_of(self, owner: str) -> int:
        return self._bits.setdefault(owner, FIRST_SCOPE << len(self._bits))

    def clock_of(self, node: Sop) -> Frames:
        return self.clocks.get(node.solver) or self.graph.frames


def _asking(path: str, context: Context) -> Pull[Entry]:
    return (yield path, context)


def no_output(node: Sop, port: str, known: Iterable[str]) -> str:
    """A scene's wire is no slip of the pen: Houdini's node has that output, and counts them from 1."""
    if node.is_from_scene and port.isdecimal():
        return f"{node.place}: its output {int(port) + 1} is not supported"
    return f"{node.place}: {unknown('output', port, known)}"


def whole_frame(frame: float) -> int:
    """The frame that a moment belongs to: substeps lead up to theirs."""
    return math.ceil(frame - 1e-9)
