"""The Solver SOP: geometries that a body carries from each step to the next."""

import math
from dataclasses import replace
from typing import NamedTuple

from vopgen.cook import dops
from vopgen.cook.context import DOUBT, TIME, Scope
from vopgen.cook.engine import Cooking, Engine, Pull
from vopgen.cook.loops import first_variable, too_many
from vopgen.cook.regions import Region
from vopgen.errors import Error
from vopgen.graph import Frames, Sop
from vopgen.graph.model import VARIABLE, Wire
from vopgen.program.instructions import Program
from vopgen.runtime.geometry import Cooked
from vopgen.targets.tape import note
from vopgen.tracing.declaration import sop
from vopgen.tracing.parms import Int

MOST_REPEATS = 256  # substeps in one launch, whose uniforms should stay in the fastest cache
_MOST_SCHEMAS = 8  # that a check follows a solver through


class Snapshot(NamedTuple):
    """All that one frame hands to the next."""

    frame: int
    states: dict[str, Cooked]
    memory: dict[tuple[str, str], float]


class Stepped(NamedTuple):
    """On a tape, that a solver has taken a step, and whether that may have changed the frame before."""

    path: str
    is_in_place: bool


@sop(
    "solver",
    inputs=(0, None),
    parms={"startframe": Int(1), "substep": Int(1, 1, dops.MOST_SUBSTEPS), "first_substeps": Int(0, 0)},
    takes_any_parm=True,
)
def solver(cooking: Cooking) -> Pull[dict[str, Cooked]]:
    """Runs its body once for each substep, on what the step before has left. Before its start frame it is empty.

    `startframe` and `substep` default to those of the graph's `frames`.
    """
    engine, node = cooking.engine, cooking.node
    if node.path not in engine.solvers:
        engine.solvers[node.path] = Solver(engine, node)
    return (yield from engine.solvers[node.path].cook(cooking))  # type: ignore[no-any-return]


@sop(VARIABLE)
def variable(cooking: Cooking) -> Pull[Cooked]:
    """Inside a body, what the solver or loop has bound. Cooked from outside, it is what the next step would get."""
    engine, node = cooking.engine, cooking.node
    cooking.mask |= engine.bit_of(node.owner)
    if scope := cooking.context.scope(node.owner):
        return scope.variable(node.port)
    around = Cooking(engine, owner := engine.graph.nodes[node.owner], cooking.context, cooking.reader)
    if owner.type != "solver":
        geometry = yield from first_variable(around, node.port)
    elif cooking.frame >= (start := solver_clock(around).start) + 1:
        geometry = yield from around.pull(Wire(owner.path, node.port), cooking.frame - 1)
    else:
        geometry = yield from around.pull(owner.state[node.port].start, start)
    cooking.mask |= around.mask
    return geometry


def solver_clock(cooking: Cooking) -> Frames:
    if role := cooking.node.dop:
        return dops.clock(cooking, cooking.engine.graph.nodes[role.object])
    frames = cooking.engine.graph.frames
    names = {"startframe": "start", "substep": "substeps", "first_substeps": "first_substeps"}
    given = {field: cooking.parm(name) for name, field in names.items() if cooking.is_given(name)}
    return replace(frames, **given) if given else frames


class Solver:
    """It keeps its latest state. Once asked for an earlier one, it keeps that many more, within the budget."""

    def __init__(self, engine: Engine, node: Sop) -> None:
        self.engine, self.node = engine, node
        self.latest: Snapshot | None = None
        self.kept: dict[int, Snapshot] = {}
        self.is_edited = False  # so that simulating again would not lead to the same state
        self._has_stepped = False
        nodes = engine.graph.nodes
        self._changing = {name for name, state in node.state.items() if nodes[state.next.node].port != name}
        self._has_memory = any(each.type == "emit" and each.solver == node.path for each in nodes.values())
        self.window = engine.window  # how many frames before the latest it keeps
        self._outer: tuple[Scope, ...] = ()  # the turns that its states depend on
        self._mask = 0
        self.resets: list[str] = []  # the states that start anew on every frame
        self.programs: list[Program] = []  # that a check has found it to run, with the one that it settles on last
        self._revision = self._clock_revision = -1

    @property
    def region(self) -> Region:
        nexts = [state.next for state in self.node.state.values()]
        return self.engine.worker(
            (self.node.path, Region), lambda: Region(self.engine, self.node, nexts, list(self.node.state))
        )

    def restart(self) -> None:
        self.latest, self.kept, self.is_edited, self.resets = None, {}, False, []
        self._has_stepped = False

    def outdate(self, frame: int | None) -> None:
        """Something that it reads has been set. A simulation that has reached `frame` goes on from there."""
        if frame is None or frame < self.engine.clocks.get(self.node.path, self.engine.graph.frames).start:
            self.restart()
        elif snapshot := self._nearest(frame) or self.latest:
            self.take_up(snapshot)
        else:  # the frames that were lost would be simulated again with what has only now been set
            self.is_edited |= self._has_stepped and not self.starts_anew

    @property
    def starts_anew(self) -> bool:
        """Whether each frame owes nothing to the one before."""
        return bool(self.resets) and self._changing <= set(self.resets) and not self._has_memory

    def take_up(self, snapshot: Snapshot) -> None:
        """Go on from a state that did not come about here."""
        self.latest, self.kept, self.is_edited = snapshot, {}, True

    @property
    def snapshots(self) -> list[Snapshot]:
        """The latest, and then those that it keeps. There are none if it starts over in each turn of a loop."""
        return [self.latest, *self.kept.values()] if self.latest and not self._outer else []

    def resume(self, snapshots: list[Snapshot], window: int, is_edited: bool) -> None:
        """Become as another solver of the same node was."""
        self.take_up(snapshots[0])
        self.kept, self.window, self.is_edited = {each.frame: each for each in snapshots[1:]}, window, is_edited

    def lose(self) -> None:
        """Its states may have been left part-way."""
        self.latest, self.kept = None, {}

    def _nearest(self, frame: int) -> Snapshot | None:
        found = [each for each in (self.latest, *self.kept.values()) if each and each.frame <= frame]
        return max(found, key=lambda snapshot: snapshot.frame, default=None)

    def cook(self, cooking: Cooking) -> Pull[dict[str, Cooked]]:
        engine, frame, latest = self.engine, math.floor(cooking.context.frame + 1e-9), self.latest
        cooking.mask |= TIME
        if not latest or latest.frame != frame - 1 or self.kept or cooking.context is not engine.context:
            note(None)  # which spoils a tape, unless it only takes its next step
        del latest
        if self._clock_revision != engine.revision:
            engine.clocks[self.node.path], self._clock_revision = solver_clock(cooking), engine.revision
        clock = engine.clocks[self.node.path]
        if engine.check.is_running:
            return (yield from self._check(cooking, clock))
        if frame < clock.start and not all(state.reset is True for state in self.node.state.values()):
            return dict.fromkeys(self.node.state, engine.empty)
        if self._outer != tuple(scope for scope in cooking.context.scopes if scope.bit & self._mask):
            self.restart()
        if not self.latest or self.latest.frame != frame:
            yield from self._reach(cooking, clock, frame)
        assert self.latest
        cooking.mask |= self._mask
        return {
            name: Cooked(each.schema, each.values.copy(), each.runtime) for name, each in self.latest.states.items()
        }

    def _reach(self, cooking: Cooking, clock: Frames, frame: int) -> Pull[None]:
        engine, latest = self.engine, self.latest
        if latest and (latest.frame > frame or latest.frame == engine.pinned):
            self.kept[latest.frame] = latest
            self.window = max(self.window, 2 * (latest.frame - frame) * (engine.pinned is None))
        elif latest is None and self.is_edited and not self.kept:
            raise Error(
                "an error or Ctrl-C left its geometry part-way through a frame, and it has been changed since it "
                "started, so going on would give wrong results; call restart() first"
            )
        del latest
        self.latest = self._nearest(frame)
        self._check_reach(frame - (self.latest.frame if self.latest else clock.start), frame)
        if self.latest is None:
            self.latest = Snapshot(clock.start - 1, (yield from self._starts(cooking, clock.start)), {})
        elif self._revision != engine.revision:
            yield from self._find_resets(cooking)
        self._revision = engine.revision
        if self.starts_anew:
            self.latest = self.latest._replace(frame=frame - 1) if self.latest.frame != frame else self.latest
        while self.latest.frame < frame:
            yield from self._advance(cooking, clock, frame)
            self._has_stepped = True
        self._mask |= cooking.mask & ~TIME
        self._outer = tuple(scope for scope in cooking.context.scopes if scope.bit & self._mask)
        wanted = [each for each in sorted(self.kept) if each != engine.pinned and each <= frame]
        for each in wanted:
            if each < frame - self.window or each == frame or engine.cache.is_full:
                del self.kept[each]

    def _check_reach(self, count: int, frame: int) -> None:
        """A slip in a Time Shift or a start frame must not run for ever. The frames that a user asks for are free."""
        graph, context = self.engine.graph, self.engine.context
        asked = max((context.frame if context else graph.frames.end) - graph.frames.start, 0)
        if count - asked > graph.limits.iterations and not self.starts_anew:
            raise Error(too_many(graph.limits, f"it would take {count:,} frames to reach frame {frame}: more than"))

    def _starts(self, cooking: Cooking, frame: int) -> Pull[dict[str, Cooked]]:
        states = {}
        for name, state in self.node.state.items():
            states[name] = yield from cooking.pull(state.start, frame)
        yield from self._find_resets(cooking, frame)
        self.engine.cache.trim()  # or a large simulation would hold its start beside its state
        return states

    def _find_resets(self, cooking: Cooking, frame: int | None = None) -> Pull[None]:
        self.resets = []
        for name, state in self.node.state.items():
            probe = Cooking(self.engine, self.node, cooking.context.at(frame) if frame is not None else cooking.context)
            if state.reset == "animated":
                yield from probe.pull(state.start)
            self.resets += [name] * (state.reset is True or bool(probe.mask & TIME))

    def _advance(self, cooking: Cooking, clock: Frames, last: int) -> Pull[None]:
        """By a frame, or by as many as one launch can do."""
        assert self.latest
        region, frame = self.region, self.latest.frame + 1
        has_room = not self.engine.cache.is_full or self.latest.frame == self.engine.pinned
        if last - self.latest.frame <= self.window and has_room:
            self.kept[self.latest.frame] = self.latest
        states, memory = dict(self.latest.states), self.latest.memory
        for name in self.resets:
            own = Cooking(self.engine, self.node, cooking.context.at(frame))
            states[name] = yield from own.pull(self.node.state[name].start)
            cooking.mask |= own.mask
        moments = clock.moments(frame)
        while moments:
            scope = Scope(self.node.path, self.engine.bit_of(self.node.path), states)
            scope.memory = memory
            step = Cooking(self.engine, self.node, cooking.context.inside(scope, moments[0]))
            inputs = region.direct_inputs(step, scope) if region.is_direct else None
            if inputs is None:
                inputs = yield from region.inputs(step)
            is_settled = all(
                each.schema is schema for each, schema in zip(states.values(), region.schemas, strict=True)
            )
            count = 1
            if region.is_repeatable and is_settled:
                while len(moments) + clock.substeps <= MOST_REPEATS and frame < last - self.window and not self.resets:
                    moments += clock.moments(frame := frame + 1)
                count = min(len(moments), MOST_REPEATS)
                if count > 1 and region.moving:
                    region.sampled(step, inputs, moments[:count])
            assert region.executor
            if is_in_place := region.is_direct and not region.executor.may_fail:
                self.latest = None
            note(Stepped(self.node.path, is_in_place))
            states.clear()
            scope.results.clear()
            results = region.run(step, inputs, moments[:count])
            states, memory = dict(zip(self.node.state, results, strict=True)), scope.next_memory
            del results
            if count == len(moments):
                self.latest = Snapshot(frame, states, memory)
            if is_settled:
                region.warn()
            moments = moments[count:]
            cooking.mask |= step.mask & ~scope.bit

    def _check(self, cooking: Cooking, clock: Frames) -> Pull[dict[str, Cooked]]:
        """Trace the body until its schemas settle."""
        engine, region = self.engine, self.region
        states = self.latest.states if self.latest else (yield from self._starts(cooking, clock.start))
        self.programs = []
        for _ in range(_MOST_SCHEMAS):
            scope = Scope(
                self.node.path,
                engine.bit_of(self.node.path),
                {name: Cooked(each.schema, [], engine.runtime) for name, each in states.items()},
            )
            step = Cooking(engine, self.node, cooking.context.inside(scope, clock.start))
            step.mask = cooking.mask & DOUBT
            before, states = states, dict(zip(states, region.run(step, (yield from region.inputs(step))), strict=True))
            cooking.mask |= step.mask & ~scope.bit
            self.programs += [region.executor.program] if region.executor else []
            if all(states[name].schema is each.schema for name, each in before.items()):
                break
        region.warn()
        return {name: Cooked(each.schema, [], engine.runtime) for name, each in states.items()}
