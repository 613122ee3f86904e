"""Regions: SOPs that change together are cooked as one program, in which their maps can be fused.

A node that never changes is a region by itself, so that its result is kept and its kernels are shared.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from vopgen.cook.applying import finished, split
from vopgen.cook.asking import answer, supply, wire_of
from vopgen.cook.context import DOUBT, TIME, Context, Scope
from vopgen.cook.engine import Cooking, Engine, Pull, Undecided, no_output
from vopgen.cook.fragments import Source, Wiring, differing, fragment_of, program_of
from vopgen.cook.refeeding import Refeeding
from vopgen.errors import Error
from vopgen.geometry import Schema
from vopgen.graph import Sop
from vopgen.graph.model import VARIABLE, Wire
from vopgen.program import Geometry
from vopgen.program.instructions import Launch
from vopgen.runtime.executor import Executor
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.uniforms import Series
from vopgen.tracing.declaration import SopType, checked_type, sop_type, sop_types
from vopgen.tracing.fragments import Feed, Fragment, Question, TraceError

MOST_MEMBERS = 64
_MOST_EXECUTORS = 8  # of a region whose schemas vary
# It has two outputs, as Split does.
_BYPASSED = SopType("bypassed", lambda _, given: (given or Geometry.empty(),) * 2, (0, 1), {}, "", True, None, False)


class Member(NamedTuple):
    node: Sop
    declared: SopType
    fragment: Fragment
    wires: list[Wire]  # of its inputs, and then of its feeds
    mask: int


def cook(cooking: Cooking) -> Pull[Any]:
    """A traced node's outputs, with whatever upstream can be cooked along with it."""
    region = cooking.engine.worker(cooking.node.path, lambda: Region(cooking.engine, cooking.node))
    outputs = region.run(cooking, (yield from region.inputs(cooking)))
    region.warn()
    return outputs


def traced_members(engine: Engine) -> list[Member]:
    """Those of every region that has been planned."""
    return [member for each in engine.workers.values() if isinstance(each, Region) for member in each.members]


class Region:
    """That of one node, or with `roots` the body of a solver or a loop, which has those wires as its results.

    `carried` names the variable that each root is on the next step.
    """

    def __init__(
        self, engine: Engine, node: Sop, roots: Sequence[Wire] | None = None, carried: Sequence[str] = ()
    ) -> None:
        self.engine, self.node, self._roots, self._carried = engine, node, roots, carried
        self.executor: Executor | None = None
        self.members: list[Member] = []
        self.schemas: list[Schema] = []  # of its results
        self.is_direct = False  # whether all that changes among its leaves is its owner's variables
        self.moving: list[tuple[int, Member, Feed]] = []  # the feeds that change, and their places among the inputs
        self._executors: dict[Any, Executor] = {}
        self._leaves: list[tuple[Wire, Schema]] = []
        self._held: list[Cooked | str | None] = []  # of each leaf: itself if it never changes, or the owner's variable
        self._feeds: list[Any] = []
        self._shifting: list[Member] = []  # those whose traces may change
        self._revision = -1
        self._refeeding: Refeeding | None = None
        self._mask = 0  # of its instructions
        self._has_warned = self._is_plain = False
        self.is_repeatable = False  # whether one launch can make many runs
        self._remembers: list[tuple[str, str]] = []

    @property
    def follows_time(self) -> bool:
        """Whether it is cooked anew on every frame, outside any solver."""
        return self.node.type != "solver" and any(
            member.mask & TIME and not member.node.solver for member in self.members
        )

    @property
    def leaves(self) -> list[Wire]:
        """The geometries whose values come first among its `inputs`."""
        return [wire for wire, _ in self._leaves]

    def release(self) -> None:
        for executor in self._executors.values():
            executor.release()
        self._revision, self._held, self._feeds, self._refeeding = -1, [], [], None

    def inputs(self, cooking: Cooking) -> Pull[list[Any]]:
        """What `run` takes. In a check it may be empty."""
        if self._revision == self.engine.revision and (inputs := (yield from self._gathered(cooking))) is not None:
            return inputs
        if self._refeeding and (inputs := (yield from self._refeeding.inputs(cooking))) is not None:
            return inputs
        self._revision, self._refeeding = -1, None
        geometries = yield from self._plan(cooking)
        self._revision = self.engine.revision
        if self._roots is None and not cooking.mask and not self.engine.check.is_running:
            self._refeeding = Refeeding(self.members[0].declared, self.members[0].fragment, self._leaves)
        if self.engine.check.is_running and not (all(each.values for each in geometries) and self._is_plain):
            return []
        return [value for geometry in geometries for value in geometry.values] + self._feeds

    def direct_inputs(self, cooking: Cooking, scope: Scope) -> list[Any] | None:
        """A quicker `inputs` for a region that `is_direct`; None if it has to be planned again."""
        if self._revision != self.engine.revision:
            return None
        inputs = []
        for held, (_, schema) in zip(self._held, self._leaves, strict=True):
            geometry: Any = scope.variable(held) if isinstance(held, str) else held
            if geometry.schema is not schema or not geometry.values:
                return None
            inputs += geometry.values
        return inputs + self._fed(cooking)

    def _gathered(self, cooking: Cooking) -> Pull[list[Any] | None]:
        inputs = []
        for held, (wire, schema) in zip(self._held, self._leaves, strict=True):
            geometry = held if isinstance(held, Cooked) else (yield from cooking.pull(wire))
            if geometry.schema is not schema or not geometry.values:
                return None
            inputs += geometry.values
        for member in self._shifting:
            own = self._cooking(cooking, member.node)
            if _has_changed(own, member):
                return None
            cooking.mask |= self._mask_of(own)
        return inputs + self._fed(cooking)

    def _fed(self, cooking: Cooking) -> list[Any]:
        for at, member, feed in self.moving:
            own = self._cooking(cooking, member.node)
            try:
                self._feeds[at] = supply(own, member.declared, feed, self._feeds[at])
            except Error as error:
                self.engine.note_problem(own, error)
            cooking.mask |= self._mask_of(own)
        return self._feeds

    def sampled(self, cooking: Cooking, inputs: list[Any], moments: Sequence[float]) -> None:
        """Give each moving feed its value at several moments, for a kernel that makes that many runs."""
        rows = [list(self._fed(Cooking(self.engine, cooking.node, cooking.context.at(moment)))) for moment in moments]
        for at, _, _ in self.moving:
            inputs[at - len(self._feeds)] = Series(row[at] for row in rows)

    def run(self, cooking: Cooking, inputs: list[Any], moments: Sequence[float] | None = None) -> Any:
        """The results, in a list. It empties `inputs`."""
        engine, runtime, context = self.engine, self.engine.runtime, cooking.context
        late = self.members[-1].fragment.late if self._roots is None else None
        cooking.mask |= self._mask
        if not inputs and engine.check.is_running:
            if late and late.guess is None:
                raise Undecided
            cooking.mask |= DOUBT * bool(late and late.may_add)
            engine.check.may_miss_names |= bool(self._shifting and context.scopes)
            schemas = [late.arguments[late.guess].schema] if late and late.guess is not None else self.schemas
            return [Cooked(schema, [], runtime) for schema in schemas]
        assert self.executor
        runtime.clock = engine.clock_of(self.members[-1].node) if self.members else runtime.clock
        runtime.moments = moments or [context.frame if self.node.frame is None else float(self.node.frame)]
        runtime.tidy()
        values = self.executor.run(inputs)
        if self._remembers and (scope := context.scope(self.members[-1].node.solver)):
            scope.next_memory.update(zip(self._remembers, values[-len(self._remembers) :], strict=True))
        return finished(late, values, engine) if late else split(values, self.schemas, engine)

    def warn(self) -> None:
        """A check keeps quiet where it had to guess the input, which may well hold what seems to be missing."""
        if self._has_warned or (self.engine.check.is_running and self.engine.check.may_miss_names):
            return
        sure = [member for member in self.members if not member.mask & DOUBT]
        for member in sure:
            for warning in member.fragment.warnings:
                names_itself = member.node.network and not member.node.is_from_scene
                place = "" if names_itself else f"{member.node.place}: "
                self.engine.runtime.console.warn(place + warning)
        self._has_warned = len(sure) == len(self.members)

    def _cooking(self, cooking: Cooking, node: Sop) -> Cooking:
        context = cooking.context if node.frame is None else cooking.context.at(node.frame)
        return Cooking(self.engine, node, context, cooking.reader)

    @staticmethod
    def _mask_of(own: Cooking) -> int:
        return own.mask if own.node.frame is None else own.mask & ~TIME

    def _plan(self, cooking: Cooking) -> Pull[list[Cooked]]:
        engine, context = self.engine, cooking.context
        traced: dict[str, Member] = {}
        for node in self._candidates(context):
            is_root = self._roots is None and node is self.node
            member = yield from self._traced(cooking, node, traced)
            if is_root or (context.level(member.mask) and not member.fragment.late):
                traced[node.path] = member
        self.members = self._chosen(context, traced)
        places = {member.node.path: at for at, member in enumerate(self.members)}
        last = self.members[-1].fragment if self._roots is None else None
        roots = self._roots or [Wire(self.node.path, str(at)) for at in range(len(last.schemas if last else ()) or 1)]
        wires = [*(wire for member in self.members for wire in member.wires), *roots]
        leaves = {wire: at for at, wire in enumerate(dict.fromkeys(wire for wire in wires if wire.node not in places))}
        geometries, self._held = [], []
        for wire in leaves:
            probe = Cooking(engine, cooking.node, context, cooking.reader)
            geometries.append((yield from probe.pull(wire)))
            cooking.mask |= probe.mask
            leaf = engine.graph.nodes[wire.node]
            is_own = leaf.type == VARIABLE and leaf.owner == self.node.path and leaf.path not in engine.supplied
            is_steady = not probe.mask and context.level(max((each.mask for each in self.members), default=TIME))
            self._held.append(leaf.port if is_own else geometries[-1] if is_steady else None)
        self._leaves = [(wire, geometry.schema) for wire, geometry in zip(leaves, geometries, strict=True)]

        def source(wire: Wire) -> Source:
            return (places[wire.node], int(wire.port or 0)) if wire.node in places else (-1, leaves[wire])

        self.schemas = (
            []
            if last and last.late
            else [
                self._schema(wire, traced) if wire.node in places else geometries[leaves[wire]].schema for wire in roots
            ]
        )
        carried = {at: self._held.index(port) for at, port in enumerate(self._carried) if port in self._held}
        feedback = {at: leaf for at, leaf in carried.items() if self.schemas[at] is geometries[leaf].schema}
        sources = [[source(wire) for wire in member.wires] for member in self.members]
        fragments = [member.fragment for member in self.members]
        self._bind(
            cooking,
            Wiring([each.schema for each in geometries], fragments, sources, [*map(source, roots)], feedback or None),
        )
        return geometries

    def _candidates(self, context: Context) -> list[Sop]:
        """The traced nodes upstream whose results go nowhere else, each after those that it reads."""
        engine, nodes = self.engine, self.engine.graph.nodes
        found = {} if self._roots else {self.node.path: self.node}
        solver = self.node.path if self._roots and self.node.type == "solver" else self.node.solver
        seen, waiting = Counter[str](), [self._roots or self.node.wires]
        while waiting and len(found) < MOST_MEMBERS:
            for path in dict.fromkeys(wire.node for wire in waiting.pop(0)):
                seen[path] += 1
                node, declared = nodes[path], sop_types().get(nodes[path].type)
                is_traced = declared and not declared.is_pulling and path not in engine.supplied
                is_alike = (node.solver, node.frame) == (solver, self.node.frame)
                is_inner = seen[path] == engine.consumers[path] and path not in engine.ends
                if is_traced and is_alike and is_inner and not engine.cached(path, context):
                    found[path] = node
                    waiting.append(node.wires)
        sorter = TopologicalSorter(
            {path: [wire.node for wire in node.wires if wire.node in found] for path, node in found.items()}
        )
        order = {path: at for at, path in enumerate(nodes)} if len(found) > 1 else dict.fromkeys(found, 0)
        sorter.prepare()
        ready, ordered = list[str](), []
        while sorter.is_active():  # as the graph lists them, wherever the wires allow
            ready = sorted([*ready, *sorter.get_ready()], key=order.__getitem__)
            ordered.append(found[ready[0]])
            sorter.done(ready.pop(0))
        return ordered

    def _traced(self, cooking: Cooking, node: Sop, traced: Mapping[str, Member]) -> Pull[Member]:
        own, declared = self._cooking(cooking, node), sop_type(node.type)
        upstream = Cooking(self.engine, node, cooking.context, cooking.reader)
        known: dict[Wire | None, Schema | None] = {None: None}
        for wire in node.inputs:
            if wire and wire.node in traced:
                known[wire] = self._schema(wire, traced)
                upstream.mask |= traced[wire.node].mask
            elif wire:
                known[wire] = (yield from upstream.pull(wire)).schema

        def ask(question: Question) -> Any:
            if question.kind != "geometry":
                return answer(own, declared, question)
            if (wire := wire_of(own, question.name)).node not in traced:
                if wire not in node.wires:
                    self.engine.use(wire)
                return self.engine.drive(upstream.pull(wire)).schema
            upstream.mask |= traced[wire.node].mask
            return self._schema(wire, traced)

        try:
            checked_type(node) if node.is_checked_late else None
        except Error as error:
            self.engine.note_problem(own, error, is_sure=True)
            own.mask |= DOUBT
        try:
            inputs = fitted(node, declared)
            fragment = fragment_of(self.engine, declared, [known[wire] for wire in inputs], ask)
            if fragment.lacks and self.engine.check.is_running:
                raise Undecided if self.engine.check.may_miss_names else TraceError(fragment.lacks, ())
        except (Error, Undecided) as error:  # a check goes on as if the node were bypassed
            own.mask |= upstream.mask & DOUBT
            if isinstance(error, Error):
                sure = Error(*error.sure) if isinstance(error, TraceError) and own.is_doubtful else error
                self.engine.note_problem(own, sure, is_sure=True)
            declared_order, declared, inputs = declared.order, _BYPASSED, list(node.inputs[:1]) or [None]
            is_unknown = inputs == [None] or isinstance(error, Undecided) or node.is_from_scene
            own.mask |= DOUBT * (is_unknown or declared_order is not None)
            fragment = fragment_of(self.engine, declared, [known[inputs[0]]], ask)
        wires = [
            *filter(None, inputs),
            *(wire_of(own, feed.name) for feed in fragment.feeds if feed.kind == "geometry"),
        ]
        own.mask |= upstream.mask & DOUBT
        for feed in fragment.feeds:
            self._first_value(own, declared, feed)
        own.mask |= TIME * fragment.reads_time
        return Member(node, declared, fragment, wires, upstream.mask | self._mask_of(own))

    def _first_value(self, own: Cooking, declared: SopType, feed: Feed) -> Any:
        try:
            return None if feed.kind == "geometry" else supply(own, declared, feed, None)
        except Error as error:
            self.engine.note_problem(own, error, is_sure=True)
        except Undecided:
            pass
        return None

    def _schema(self, wire: Wire, traced: Mapping[str, Member]) -> Schema:
        schemas = {str(at): schema for at, schema in enumerate(traced[wire.node].fragment.schemas)}
        if (wire.port or "0") not in schemas:
            raise Error(no_output(traced[wire.node].node, wire.port, schemas))
        return schemas[wire.port or "0"]

    def _chosen(self, context: Context, traced: Mapping[str, Member]) -> list[Member]:
        """Those that change as often as the results do, and that no expression has turned out to read."""
        roots = [wire.node for wire in self._roots] if self._roots else [self.node.path]
        level = len(context.scopes) + 1 if self._roots else context.level(traced[self.node.path].mask)
        is_alone = self._roots is None and traced[self.node.path].fragment.late
        chosen = set()
        while roots:
            member = traced.get(path := roots.pop())
            if not member or path in chosen:
                continue
            is_inner = context.level(member.mask) == level and path not in self.engine.ends and not is_alone
            if member.node is self.node or is_inner:
                chosen.add(path)
                roots += [wire.node for wire in member.wires]
        return [member for path, member in traced.items() if path in chosen]

    def _bind(self, cooking: Cooking, wiring: Wiring) -> None:
        if not self.engine.runtime.target.optimises:  # elsewhere, a new name must not compile anything
            wiring = wiring._replace(names=[member.node.code_name for member in self.members])
        engine, program = self.engine, program_of(self.engine, wiring)
        labels = tuple(member.node.label for member in self.members) or (self.node.label,)
        if (program, labels) not in self._executors:
            if len(self._executors) >= _MOST_EXECUTORS:
                del self._executors[next(iter(self._executors))]
            self._executors[program, labels] = Executor(program, engine.runtime, labels)
        if self.executor and self.executor is not self._executors[program, labels]:
            self.executor.release()
        self.executor, self._has_warned = self._executors[program, labels], False
        last, self._feeds, self.moving, self._shifting = self._feeds, [], [], []
        for member in self.members:
            own = self._cooking(cooking, member.node)
            _has_changed(own, member)
            self._shifting += [member] * bool(self._mask_of(own) & ~DOUBT)
            for feed in (feed for feed in member.fragment.feeds if feed.kind != "geometry"):
                own = self._cooking(cooking, member.node)
                own.mask = member.mask & DOUBT
                value = self._first_value(own, member.declared, feed)
                if self._mask_of(own) & ~DOUBT:
                    self.moving.append((len(self._feeds), member, feed))
                self._feeds.append(_same_table(value, last[len(self._feeds) :][:1]))
            cooking.mask |= member.mask
        self._mask = TIME * any(member.fragment.reads_time and member.node.frame is None for member in self.members)
        self._remembers = [(member.node.path, name) for member in self.members for name in member.fragment.remembers]
        self._is_plain = None not in self._feeds and not any(member.fragment.does_work for member in self.members)
        self.is_direct = None not in self._held and not self._shifting
        launches = [each for each in program.instructions if isinstance(each.op, Launch)]
        moving = {program.inputs[at - len(self._feeds)] for at, _, _ in self.moving}
        self.is_repeatable = (
            self.is_direct
            and any(each.op.kernel.signature.repeatable for each in launches)  # type: ignore[attr-defined]
            and all(feed.type for _, _, feed in self.moving)
            and not any(
                member.node.solver and self._reads_scope(cooking, member, feed) for _, member, feed in self.moving
            )
            and all(
                moving.isdisjoint(each.inputs[:2] if each in launches else each.inputs) for each in program.instructions
            )
        )

    def _reads_scope(self, cooking: Cooking, member: Member, feed: Feed) -> bool:
        own = self._cooking(cooking, member.node)
        self._first_value(own, member.declared, feed)
        return bool(own.mask & ~TIME)


def _has_changed(own: Cooking, member: Member) -> bool:
    """Whether a member's parms now call for another trace."""
    asked = {question: then for question, then in member.fragment.asked.items() if question.kind != "geometry"}
    return differing(partial(answer, own, member.declared), asked) is not None


def _same_table(value: Any, last: Sequence[Any]) -> Any:
    """The table of a ramp that has not changed stays the same, so that what reads it need not run again."""
    is_same = last and getattr(value, "derived", None) and getattr(last[0], "derived", None) == value.derived
    return last[0] if is_same else value


def fitted(node: Sop, declared: SopType) -> list[Wire | None]:
    """A node's inputs as its function takes them."""
    (least, most), inputs = declared.inputs, list(node.inputs)
    if most is None:
        inputs = [wire for wire in inputs if wire]
    elif any(inputs[most:]):
        raise Error(f"{node.type} takes {most or 'no'} input{'s' * (most != 1)}, not {len(inputs)}")
    inputs = inputs[:most] + [None] * ((least if most is None else most) - len(inputs))
    if None in inputs[:least]:
        raise Error(f"{node.type} needs {'an input' if least == 1 else f'its first {least} inputs'}")
    return inputs
