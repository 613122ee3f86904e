"""A graph as programs: a unit for each node that time or a parameter reaches, and baked values for all others."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from vopgen.cook.applying import as_own_sop
from vopgen.cook.asking import wire_of
from vopgen.cook.checking import needed
from vopgen.cook.engine import Engine
from vopgen.cook.fragments import fragment_of
from vopgen.cook.regions import fitted
from vopgen.errors import Error, unknown
from vopgen.geometry import Schema
from vopgen.graph import Sop
from vopgen.graph.model import VARIABLE, Wire
from vopgen.ir.slots import Clock
from vopgen.program import Scalar, ceil, now, require
from vopgen.program.instructions import Program
from vopgen.program.operations import most_elements
from vopgen.program.tracing import Register, Trace
from vopgen.standalone.baking import Bakery
from vopgen.standalone.instructions import Body, Cook, Load, Reach, Unit
from vopgen.standalone.parms import Parms
from vopgen.standalone.variants import (
    Failed,
    Held,
    Ports,
    Refusal,
    Variant,
    Variants,
    Varied,
    attempted,
    constant,
    fail,
    inner_trace,
    joined,
    to_registers,
    width,
    with_each,
)
from vopgen.tracing.declaration import SopType, checked_type, sop_types
from vopgen.tracing.fragments import Question
from vopgen.types import Type

# For the nodes that the engine cooks itself, by type. `structure.py`, `solvers.py` and `loops.py` fill it.
TRANSLATORS: dict[str, Callable[["Translation", Sop], Ports]] = {}


_MOST_DEPTH = 8  # of nodes that wait for one another on Python's stack, within one body
_MOST_MOMENTS = 1_000_000
_SHIFTING = ("timeshift", "trail", "solver")


class Traced(NamedTuple):
    """A node that is not baked. It has no `ports` if it is sure to fail."""

    unit: Unit
    captured: list[Register]
    ports: dict[str, Variants]
    problems: tuple[str, ...]


@dataclass
class Scope:
    """A body that is being traced. `makes` gives the variables that are no states, and `turn` numbers a loop's."""

    owner: str
    body: Body
    states: Mapping[str, Held]
    makes: Callable[[str], Varied] | None = None
    turn: Register | None = None
    memory: dict[tuple[str, str], int] = field(default_factory=dict)  # the number of each thing that is remembered
    traced: dict[str, Traced | None] = field(default_factory=dict)


class Root(NamedTuple):
    """A unit that gives the number of a geometry's schema, and then all its values."""

    unit: Unit
    schemas: list[Schema]


class _Wanted(Exception):
    """A trace has asked for a geometry whose schema varies."""


class _TooDeep(Exception):
    """Carries the path of a node that is to be traced before those which were under way."""


class Translation:
    """The parameters that are `frozen` keep their values, so that what only they reach is baked."""

    def __init__(self, engine: Engine, bakery: Bakery, frozen: Collection[str]) -> None:
        self.engine, self.graph, self.bakery, self.frozen = engine, engine.graph, bakery, frozen
        self.reach = Reach()  # of the unit that is being traced
        self.scopes: list[Scope] = []
        self.remembered = 0  # how many numbers solvers do
        self.problems: list[str] = []  # that a geometry is sure to run into
        self._within: Body | None = None
        self._depth = 0
        self._traced: dict[str, Traced | None] = {}  # None for a node that is baked
        self._numbers: dict[str, int] = {}

    def is_settable(self, name: str) -> bool:
        found = self.engine.parameters.get(name)
        return bool(found and found.type is not Type.STRING and name not in self.frozen)

    def root(self, name: str, wire: Wire) -> Root:
        self.reach, token = Reach(), most_elements.set(self.graph.limits.elements)
        try:
            with Trace().active() as trace:
                result = attempted(lambda: {"": self.pull(wire)})
                varied = None if isinstance(result, Failed) else result[""]
                program = trace.finish(varied.registers if varied else ())
        finally:
            most_elements.reset(token)
        self.problems += result.args if isinstance(result, Failed) else ()
        schemas: list[Any] = [each and each.form[0][0] for each in varied.variants] if varied else []
        return Root(Unit(f"geometry {name!r}", program, self.reach, self.graph.frames), schemas)

    def pull(self, wire: Wire | None, frame: Scalar | None = None) -> Varied:
        """A node's result in the current trace, as `Cooking.pull` gives it."""
        if wire is None:
            return Varied.of(self.bakery.held(None))
        node = self.graph.nodes[wire.node]
        if node.type == VARIABLE and (scope := self.scope(node.owner)) and node.port in scope.states:
            self.depend_on(scope)
            return Varied.of(scope.states[node.port])
        if (traced := self.traced(wire.node)) is None:
            return Varied.of(self.bakery.held(wire))
        unit = traced.unit
        self.reach |= unit.reach if frame is None else unit.reach._replace(time=False)
        op = Cook(unit, unit.program.has_effects, frame is not None, self._within)
        inputs = [*([frame.register] if frame is not None else []), *traced.captured]
        made = iter(Trace.current().emit(op, inputs, len(unit.program.outputs)))
        if not traced.ports:
            raise Failed(*traced.problems)
        ports = {port: Varied.from_registers(variants, made) for port, variants in traced.ports.items()}
        if (found := ports.get(wire.port or next(iter(ports))) or ports.get("*")) is None:
            raise Error(f"{node.place}: {unknown('output', wire.port, ports)}")
        return found

    def pull_all(self, wires: Sequence[Wire | None], frame: Scalar | None = None) -> list[Varied]:
        """Those after one that fails are traced too, so that all obstacles are found."""
        results = [attempted(lambda wire=wire: {"": self.pull(wire, frame)}) for wire in wires]  # type: ignore[misc]
        if failures := [each for each in results if isinstance(each, Failed)]:
            raise Failed(*(problem for each in failures for problem in each.args))
        return [each[""] for each in results if not isinstance(each, Failed)]

    def scope(self, owner: str | None) -> Scope | None:
        return next((scope for scope in reversed(self.scopes) if scope.owner == owner), None)

    def moments(self) -> tuple[float, ...] | None:
        """All that the graph's frames have, by its own clock or that of any solver; None if they are too many."""
        frames, clocks = self.graph.frames, {*self.engine.clocks.values()}
        every = range(min(clock.start for clock in clocks), frames.end + 1)
        if len(every) * max(clock.substeps for clock in clocks) > _MOST_MOMENTS:
            return None
        return tuple(sorted({moment for clock in clocks for frame in every for moment in clock.moments(frame)}))

    def may_be_early(self, node: Sop) -> bool:
        """Whether another node may ask for it at some time before the graph's first frame."""
        others = [each for each in self.graph.nodes.values() if each.type in _SHIFTING and each is not node]
        return any(each is node for each in needed(self.engine, [wire for each in others for wire in each.wires]))

    def depend_on(self, scope: Scope) -> None:
        self.reach |= Reach(bodies=frozenset([scope.body]))
        if scope.turn:
            Trace.current().number_of(scope.turn)  # which makes it an input, so that no result outlives its turn

    @contextmanager
    def inside(self, node: Sop, states: Mapping[str, Held], **fields: Any) -> Iterator[Scope]:
        """Trace the body of a solver or a loop."""
        scope = Scope(node.path, Body(len(self.scopes), node.type == "solver"), states, **fields)
        outer, self._within, self._depth = (self._within, self._depth), scope.body, 0
        self.scopes.append(scope)
        try:
            yield scope
        finally:
            self.scopes.pop()
            (self._within, self._depth), self.reach = (
                outer,
                self.reach._replace(bodies=self.reach.bodies - {scope.body}),
            )

    def traced(self, path: str) -> Traced | None:
        """None if the node is baked. What lies far upstream is seen to first, so that a chain may be of any length."""
        if self._depth > _MOST_DEPTH and self._filed(path) is None:
            raise _TooDeep(path)
        waiting = [path]
        while waiting:
            node = self.graph.nodes[waiting[-1]]
            wires = filter(None, node.inputs if self._is_plain(node) else ())
            if missing := [wire.node for wire in wires if self._is_new(wire.node)]:
                waiting += reversed(missing)
            elif self._filed(node.path) is not None:
                waiting.pop()
            else:
                try:
                    traced = self._translated(node)
                except _TooDeep as deep:
                    if self._depth:
                        raise
                    waiting += deep.args
                    continue
                body = traced and traced.unit.reach.innermost
                (self.scopes[body.depth].traced if body else self._traced)[node.path] = traced
        return (self._filed(path) or {})[path]

    def _filed(self, path: str) -> dict[str, Traced | None] | None:
        return next((each for each in (*(s.traced for s in self.scopes[::-1]), self._traced) if path in each), None)

    def _is_new(self, path: str) -> bool:
        return self.graph.nodes[path].type != VARIABLE and self._filed(path) is None

    def _is_plain(self, node: Sop) -> bool:
        declared = sop_types().get(node.type)
        return bool(declared and not declared.is_pulling and node.path not in self.engine.supplied)

    def _translated(self, node: Sop) -> Traced | None:
        outer = self.reach, self._within, self._depth
        self.reach, self._within, self._depth = Reach(), None, self._depth + 1
        try:
            traced = self._unit(node, partial(self._ports, node))
            return self._cooked_now(node, traced) if is_for_the_engine(traced.unit) else traced
        finally:
            self.reach, self._within, self._depth = outer

    def _cooked_now(self, node: Sop, traced: Traced) -> Traced | None:
        """The engine has the last word on what a node depends on. If that is only the time, it is recorded."""
        try:
            reach = self.bakery.reach_of(node, self.is_settable)
        except Error as error:
            return traced if traced.problems else self._unit(node, partial(self._failing, error))
        if reach.is_still:
            return None
        if reach.parameters or reach.bodies or not traced.unit.obstacle:
            traced.unit.reach |= reach._replace(bodies=frozenset())
            traced.unit.obstacle = traced.unit.obstacle or f"{node.label}: a program cannot follow how it changes"
            return traced
        return self._unit(node, partial(self._recorded, node))

    def _failing(self, error: Error) -> Ports:
        self.reach = Reach(time=True)
        raise Failed(*map(_Located, fail(str(error)).args))

    def _recorded(self, node: Sop) -> Ports:
        self.reach = Reach(time=True)
        recording, schemas = self.bakery.recorded(node)
        frame = now(Clock.FRAME)
        if not self.bakery.is_read(node):
            require(frame.equals(ceil(frame)), "a program has it only at whole frames, not at {:g}", frame)
        variants = joined(Variant(((each, each.size),), (None,) * each.size) for each in schemas)
        made = Trace.current().emit(Load(recording), [ceil(frame - 1e-9).register], width(variants))
        return {"*": Varied(variants, made)}

    def _unit(self, node: Sop, trace_ports: Callable[[], Ports]) -> Traced:
        if node.path not in self._numbers:  # a cook may add nodes
            self._numbers = {path: number for number, path in enumerate(self.graph.nodes, 1)}
        obstacle, number = "", self._numbers[node.path]
        with inner_trace() as trace:
            trace.nodes = (number,)
            try:
                result = attempted(trace_ports)
            except Refusal as refusal:
                obstacle, result = f"{node.label}: {refusal}", Failed()
                fail(str(refusal))
            ports = {} if isinstance(result, Failed) else result
            variants = {port: each.variants for port, each in ports.items()}
            trace.finish(outputs := to_registers(ports, variants))
            program = trace.finish(outputs, captured := list(trace.captured))
        problems = tuple(_located(node, each) for each in result.args) if isinstance(result, Failed) else ()
        clock = self.engine.clock_of(node)
        return Traced(
            Unit(node.label, program, self.reach, clock, number, True, obstacle), captured, variants, problems
        )

    def _ports(self, node: Sop) -> Ports:
        from vopgen.standalone import generators, solvers, structure  # noqa: F401  (for `TRANSLATORS`)

        if node.path in self.engine.supplied:
            raise Refusal("it is supplied")
        if (
            declared := Parms(self, node, checked_type(node)).fixed("one of its parms", self.engine.checked)
        ).is_pulling:
            return TRANSLATORS.get(node.type, generators.generator)(self, node)
        inputs = fitted(node, declared)
        wires = list(dict.fromkeys(filter(None, inputs)))

        def apply(*held: Held) -> Ports:
            return self.sop(node, declared, inputs, dict(zip(wires, held, strict=True)))

        return with_each(self.pull_all(wires), apply)

    def sop(self, node: Sop, declared: SopType, inputs: Sequence[Wire | None], held: dict[Wire, Held]) -> Ports:
        """A traced SOP, on inputs of known schemas."""
        parms = Parms(self, node, declared)

        def wire_named(name: str) -> Wire:
            return parms.fixed(f"the name {name!r}", lambda cooking: wire_of(cooking, name))

        def ask(question: Question) -> Any:
            if question.kind != "geometry":
                return parms.answer(question)
            if (wire := wire_named(question.name)) not in held:
                if len((varied := self.pull(wire)).variants) > 1:
                    raise _Wanted(wire, varied)
                (held[wire],) = varied.held(0)
            return held[wire].schema

        own = Trace.current()

        def ask_here(question: Question) -> Any:
            with own.active():
                return ask(question)

        try:
            fragment = fragment_of(self.engine, declared, [wire and held[wire].schema for wire in inputs], ask_here)
        except _Wanted as wanted:
            wire, varied = wanted.args
            return varied.each(lambda one: self.sop(node, declared, inputs, held | {wire: one}))  # type: ignore[no-any-return]
        arguments = [register for wire in inputs if wire for register in held[wire].registers]
        for feed in fragment.feeds:
            arguments += held[wire_named(feed.name)].registers if feed.kind == "geometry" else [parms.fed(feed)]
        self.reach |= Reach(time=fragment.reads_time and node.frame is None)
        if fragment.late:
            raise Refusal("the attributes or groups that it gives depend on values that change")
        outputs = iter(self._inlined(node, fragment.program, arguments))
        results = [Held(schema, [next(outputs) for _ in range(schema.size)]) for schema in fragment.schemas]
        for name, register in zip(fragment.remembers, outputs, strict=True):
            parms.remember(name, register)
        return {str(port): Varied.of(each) for port, each in enumerate(results)}

    def traced_as(self, node: Sop, function: Callable[..., Any], inputs: Sequence[Held], **numbers: float) -> Ports:
        """As `applying.traced`."""
        held = {Wire("", str(at)): each for at, each in enumerate(inputs)}
        return self.sop(*as_own_sop(node, function, numbers), list(held), held)

    def _inlined(self, node: Sop, program: Program, arguments: Sequence[Register]) -> list[Register]:
        if node.frame is None or not program.reads_time:
            return Trace.current().inline(program, arguments)
        unit = Unit(node.label, program, Reach(time=True), self.engine.clock_of(node), is_kept=False)
        op = Cook(unit, program.has_effects, is_shifted=True)
        return Trace.current().emit(op, [constant(float(node.frame)), *arguments], len(program.outputs))


def is_for_the_engine(unit: Unit) -> bool:
    """Whether a node never changes, or is one that no program can cook and that only the time changes."""
    reach = unit.reach
    return reach.is_still or bool(unit.obstacle and not (reach.parameters or reach.bodies or reach.simulates))


class _Located(str):
    """A problem that names its node."""


def _located(node: Sop, problem: str) -> str:
    return problem if isinstance(problem, _Located) else _Located(node.placed(problem))
