"""A graph on a target, at a frame: all of `vopgen.Simulation` but the writing of files."""

import time
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

from vopgen.cook.arguments import by_name, frame_count, moment
from vopgen.cook.checking import check_for_cooking, remembered_graph, supplied_by_path
from vopgen.cook.engine import Engine, whole_frame
from vopgen.cook.files import Supplied, has_gpu_data
from vopgen.cook.parameters import Parameters
from vopgen.cook.regions import Region
from vopgen.cook.replay import Replay
from vopgen.cook.solver import Snapshot
from vopgen.cook.views import GeometryView, UnknownName
from vopgen.data import Values
from vopgen.errors import Error, located, unknown
from vopgen.geometry import Key, Schema
from vopgen.graph import GraphSource
from vopgen.graph.bodies import find_wire
from vopgen.graph.libraries import NodeFiles
from vopgen.graph.model import Wire
from vopgen.program.instructions import Launch
from vopgen.program.kernels import Kernel, distinct
from vopgen.progress import in_notebook
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.placement import Placement
from vopgen.runtime.runtime import Runtime
from vopgen.runtime.serial import launcher_on_a_gpu
from vopgen.targets import Target, may_have_gpu, open_target
from vopgen.toolchain.processor import thread_count


class _Geometries(dict[str, GeometryView]):
    def __missing__(self, name: str) -> GeometryView:
        raise UnknownName(unknown("geometry", str(name), self))


class Timeline:
    """docs/python.md is its manual."""

    _view: Callable[..., GeometryView] = GeometryView

    def __init__(
        self,
        graph: GraphSource,
        target: str | Target = "auto",
        inputs: Mapping[str, Supplied] | None = None,
        parameters: Mapping[str, Any] | None = None,
        nodes: NodeFiles = (),
    ) -> None:
        started = time.perf_counter()
        self.graph = remembered_graph(graph, nodes)
        self.inputs = by_name("inputs", inputs)
        self._loading = time.perf_counter() - started
        parameters = by_name("parameters", parameters)
        self.runtime = self._new_runtime(target)
        self.console = self.runtime.console  # where prints and warnings go
        self.console.source = self.graph.label
        self.engine = Engine(self.graph, self.runtime)
        self.frame = self.graph.frames.start - 1  # the last one simulated
        weakref.finalize(self, self.engine.close).atexit = False
        self._roots = list(dict.fromkeys(alias.result for alias in self.graph.geometry.values()))
        self._replay = Replay(self.engine, self._roots)
        self._prepared: tuple[int, int] | None = None  # the engine's revision and the frame, at the last check
        if self.runtime.may_move and self.target.memory:
            self.runtime.runners = {Launch: launcher_on_a_gpu}
        elif self.runtime.may_move:
            Placement(self.runtime, self._replay.drop)
        self.engine.supplied = supplied_by_path(self.graph, self.inputs)
        # Those that the graph declares are set first, since they may decide what is traced.
        self.parameters.update({name: value for name, value in parameters.items() if name in self.parameters})
        late = {name: value for name, value in parameters.items() if name not in self.parameters}
        self.engine.offered = late
        self.schemas: dict[str, Schema | None] = {}  # of each geometry, where a check can tell
        self.prepare()
        self.parameters.update(late)

    def _new_runtime(self, target: str | Target) -> Runtime:
        if target == "auto" and any(map(has_gpu_data, self.inputs.values())):
            target = "cuda"
        opened = open_target("cpu" if target == "auto" else target)
        may_move = may_have_gpu() if target == "auto" else opened.has_slow_threads
        return Runtime(opened, self.graph.frames, may_move=may_move)

    @property
    def target(self) -> Target:
        """Where it runs. Under `auto`, `target.name` says where that is now."""
        return self.runtime.target

    @property
    def parameters(self) -> Parameters:
        """By name or as `NODE/PARM`. Read one for its value now, or assign to replace its value and any keyframes."""
        return Parameters(self.engine, lambda: max(self.frame, self.graph.frames.start), self._changed)

    @property
    def geometry(self) -> Mapping[str, GeometryView]:
        """What each output's node gives, by name. Each follows the simulation from frame to frame."""
        return _Geometries(
            {
                name: self._view(
                    partial(self.current, name), partial(self._assign, name), self.graph.precision, lambda: self.frame
                )
                for name in self.graph.geometry
            }
        )

    @property
    def seconds(self) -> dict[str, float]:
        """Spent so far on getting ready."""
        return {"load": self._loading, "compile": self.runtime.compiled.seconds}

    @property
    def timings(self) -> dict[str, float] | None:
        """If it is set, it gains the seconds of each node."""
        return self.runtime.timings

    @timings.setter
    def timings(self, timings: dict[str, float] | None) -> None:
        self.runtime.timings = timings

    @property
    def has_started(self) -> bool:
        return self.frame >= self.graph.frames.start

    @property
    def is_lost(self) -> bool:
        """Whether a solver has lost a state that simulating again would not give back."""
        return any(solver.is_edited and not (solver.latest or solver.kept) for solver in self.engine.solvers.values())

    def progress(self, last: float) -> tuple[str, float | None]:
        """How far it is on its way from the start to a frame. Any thread may ask."""
        first, frame = self.graph.frames.start, max(whole_frame(self.runtime.moments[0]), self.frame)
        if not self.engine.has_solvers or not first < frame <= last:
            return f"cooking frame {frame}", None
        return f"frame {frame} of {whole_frame(last)}", (frame - first) / (last + 1 - first)

    def prepare(self) -> None:
        """Check all that the geometries need, and compile the kernels that every frame will run."""
        if self._prepared == (self.engine.revision, self.frame):
            return
        started, compiled = time.perf_counter(), self.runtime.compiled
        self.engine.check.needs_inputs = True
        is_first, self.schemas = not self.schemas, check_for_cooking(self.engine, self.frame + 1)
        if is_first:
            self.target.require_kernels(map(compiled.source, self.engine.kernels()))
        self._loading += time.perf_counter() - started
        kernels = self._kernels_to_compile()
        compiled.start(kernels)
        for kernel in kernels:
            compiled.wait(kernel)
        self._prepared = self.engine.revision, self.frame

    def _kernels_to_compile(self) -> list[Kernel]:
        """Those of a few changing nodes. With more, the interpreter gives the first frames sooner."""
        engine, policy, most = self.engine, self.runtime.compiled.policy, 4 * thread_count()
        regions = [each for each in engine.workers.values() if isinstance(each, Region) and each.executor]
        steps = [
            solver.programs[0 if policy == "always" else -1] for solver in engine.solvers.values() if solver.programs
        ]
        others = [each.executor.program for each in regions if each.executor and each.follows_time]
        stepped, every = (
            distinct(op.kernel for program in programs for op in program.ops() if isinstance(op, Launch))
            for programs in (steps, steps + others)
        )
        if policy != "auto" or len(every) <= most:
            return every if policy != "never" else []
        return sorted(stepped, key=lambda kernel: -kernel.signature.cost)[:most]

    def step(self, frames: int = 1) -> None:
        """Simulate the next frame, or several, and write nothing. It may go past the graph's last frame."""
        placement = self.runtime.placement
        if frames != 1:
            with in_notebook(partial(self.progress, self.frame + frame_count(frames))):
                self._step_placed(frames) if placement else self._step(frames)
        elif placement is None:
            self._next_frame()
        elif placement.rest > 0:
            placement.rest -= 1
            self._next_frame()
        else:
            self._step_placed(1)

    def _step_placed(self, frames: int) -> None:
        placement = self.runtime.placement
        assert placement
        left = frame_count(frames)
        placement.last_frame = max(placement.last_frame, self.frame + left * (left > 1))
        while left:
            count = left if not self.engine.has_solvers else int(min(left, placement.rest)) or 1
            if placement.rest > 0:
                placement.rest = max(placement.rest - count, 0)
                self._step(count)
            else:
                placement.timed(self.frame + count, partial(self._step, count))
            left -= count

    def _step(self, frames: int) -> None:
        if (frames := frame_count(frames)) > 1:
            solvers = self.engine.solvers
            is_fused = any(solver.region.is_repeatable for solver in solvers.values())
            if is_fused or any(wire.node not in solvers for wire in self._roots):
                self.seek(self.frame + frames)
                return
        for _ in range(frames):
            self._next_frame()

    def _next_frame(self) -> None:
        """From the tape, if it can be."""
        replay, frame, flag = self._replay, self.frame + 1, self.runtime.cancel_flag
        try:
            if replay.is_steady and (
                flag.repeat(replay.advance, frame, replay.launches) if flag else replay.advance(frame)
            ):
                self.frame = frame
                return
        except KeyboardInterrupt:
            self._interrupted()
            raise
        replay.taped(frame, partial(self.seek, frame))

    def seek(self, frame: int) -> None:
        """Cook a frame, and make it the current one. Solvers simulate whatever they need to reach it."""
        engine = self.engine
        try:
            self._cooked(self._roots, frame)
        except (Error, KeyboardInterrupt):
            reached = [solver.latest.frame for solver in engine.solvers.values() if solver.latest]
            self.frame = max(self.frame, min([frame - 1, *reached])) if reached else self.frame
            raise
        self.frame = frame

    def cook(self, node: str, frame: float | None = None) -> GeometryView:
        """Any node's result at any frame, or else at the current one. It stays as it is, and so does `frame`."""
        alias = self.graph.geometry.get(node)
        with located(self.graph.label):
            wire = alias.result if alias else find_wire(node, self.graph.nodes)
        frame = max(self.frame, self.graph.frames.start) if frame is None else moment(frame)
        with in_notebook(partial(self.progress, frame)):
            cooked = self._aside(wire, frame)
        return self._view(lambda: cooked, frame=lambda: frame)

    def current(self, name: str) -> Cooked:
        """One of the graph's geometries now."""
        alias = self.graph.geometry[name]
        if self.has_started:
            return self._aside(alias.result, self.frame)
        return self._aside(alias.start or alias.result, self.graph.frames.start)

    def restart(self) -> None:
        """Go back to the inputs, before the first frame. Parameters stay as they are."""
        for solver in self.engine.solvers.values():
            solver.restart()
        self.engine.forget(keeps_programs=True)
        self.engine.files.clear()
        self.frame = self.graph.frames.start - 1
        self.engine.supplied = supplied_by_path(self.graph, self.inputs)

    def _aside(self, wire: Wire, frame: float) -> Cooked:
        self.engine.pinned = self.frame
        try:
            return self._cooked([wire], frame)[0]
        finally:
            self.engine.pinned = None

    def _cooked(self, wires: Sequence[Wire], frame: float) -> list[Cooked]:
        """It lets Ctrl-C stop long kernels, and names the frame in an error."""
        flag = self.runtime.cancel_flag
        if flag and flag.is_unheeded:
            self._interrupted()
        self.runtime.moments = [frame]
        self.runtime.tensors.begin()
        try:
            with flag or nullcontext():
                return [self.engine.cook(wire, frame) for wire in wires]
        except KeyboardInterrupt:
            self._interrupted()
            raise
        except Error as error:
            reached = whole_frame(self.runtime.moments[0])
            raise Error(*(f"frame {reached}: {problem}" for problem in error.problems)) from None

    def _interrupted(self) -> None:
        """Ctrl-C can come between any two statements, and on a GPU it cuts short work that was asked for earlier."""
        if flag := self.runtime.cancel_flag:
            flag.interrupted()
        self.engine.forget()
        self.runtime.kept.clear()
        self._replay.drop()
        for solver in self.engine.solvers.values() if flag and self.target.memory else ():
            solver.lose()

    def _changed(self, source: Hashable) -> None:
        self.engine.changed(source, self.frame if self.has_started else None)

    def _assign(self, name: str, key: Key, values: Values) -> None:
        alias, engine = self.graph.geometry[name], self.engine
        changed = self.current(name).with_columns({key: values})
        solver = engine.solvers.get(alias.result.node)
        if not self.has_started and alias.start and not alias.start.port:
            engine.supplied[alias.start.node] = changed
            self._changed(alias.start.node)
            return
        port = alias.result.port or next(iter(solver.node.state if solver else ()), "")
        if not solver or not solver.latest or port in solver.resets:
            when = "set its attributes before the first" if alias.start else "its attributes cannot be set"
            raise Error(f"the geometry {name!r} is reset on every frame, so {when}")
        frame, states, memory = solver.latest
        self._changed(solver.node.path)
        solver.take_up(Snapshot(frame, states | {port: changed}, memory))
