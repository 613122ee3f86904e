"""A Solver SOP's body as steps."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from vopgen.errors import Error, located
from vopgen.houdini.description import Node, is_previous_frame
from vopgen.houdini.translation.containers import CONTAINERS, Pass
from vopgen.houdini.translation.job import INPUTS, Feed, Job, feeds_of
from vopgen.houdini.translation.parms import numbers_of
from vopgen.houdini.translation.stock import STOCK, translate_pass

STATE = "input0"
_SOLVER_INPUT = re.compile(r"`opinputpath\(\"\.\./\.\.\", *([0-3])\)`")
_PASSING = ("null", "output", "cache")
_MOST_REPEATS = 100


@dataclass(frozen=True)
class _Turn:
    """One of the networks that a SOP of the body runs, one after another, on its first input."""

    sop: Feed
    when: dict[str, int] = field(default_factory=dict)


@dataclass
class Plan:
    """A graph but for its parameters, and with a feed, or None, in place of each geometry."""

    feeds: dict[str, Feed | None] = field(default_factory=dict)
    networks: dict[str, dict[str, Any]] = field(default_factory=dict)
    setup: list[dict[str, Any]] = field(default_factory=list)
    steps: list[dict[str, Any]] = field(default_factory=list)
    emitters: dict[str, dict[str, Any]] = field(default_factory=dict)
    resets: list[str] = field(default_factory=list)  # the geometries that start each frame afresh
    result: str = STATE

    def run(self, name: str, translated: Pass, over: str, inputs: list[str | None]) -> None:
        while inputs and inputs[-1] is None:
            inputs = inputs[:-1]
        self.networks[name] = translated.network
        self.steps.append({"run": name, "over": over, **translated.step, **({"inputs": inputs} if inputs else {})})


class Solver:
    """Each network works in place on its first input, or on a copy if a later node still reads that."""

    def __init__(self, job: Job, solver: Node) -> None:
        self.job = job
        self.solver = solver
        self.body = f"{solver.path}/d/s"
        self.inputs = feeds_of(job, solver)
        self.plan = Plan({STATE: self.inputs.get(0)})
        self._passes: dict[Feed, Pass] = {}
        self._turns: dict[Feed, list[_Turn]] = {}
        self._held: dict[Feed, str] = {}  # the geometry that holds each SOP's result
        self._refusals: dict[Feed, str] = {}
        self._unrolled: set[Feed] = set()  # the Block Begins of the loops that became turns

    def translate(self) -> Plan:
        read = self.job.read(self.solver)
        if read.number("useinitialsop") and read.text("initialsop"):
            self.plan.feeds[STATE] = Feed(self.solver.resolve(read.text("initialsop")))
        last = self._skip(self._result(self.body))
        if last is None:
            raise Error("nothing is wired to the output of its body")
        reads = self._gather(last)
        try:
            order = list(TopologicalSorter({feed: list(ins.values()) for feed, ins in reads.items()}).static_order())
        except CycleError as error:
            raise Error(f"the wires through {error.args[1][0].sop} form a cycle") from None
        waiting = Counter(feed for ins in reads.values() for feed in ins.values())
        changing: set[Feed] = set()
        for feed in order:
            node, ins = self._node(feed), reads[feed]
            waiting.subtract(ins.values())
            if feed in self._turns:
                rereads = len(self._turns[feed]) > 1 and list(ins.values()).count(ins.get(0, feed)) > 1
                self._run(feed, ins.get(0), in_place=ins.get(0) in changing and not waiting[ins[0]] and not rereads)
                changing.add(feed)
            elif node and is_previous_frame(node):
                self._held[feed] = STATE
                changing.add(feed)
            elif node and (changing.intersection(ins.values()) or feed in self._unrolled):
                refusal = self._refusals.get(feed, f"the {node.type} SOP is not supported in a solver")
                self.job.problems.add(f"{feed.sop}: {refusal}")
                self._held[feed] = STATE
                changing.add(feed)
        if self._geometry(last) != STATE:
            self.plan.steps.append({"copy": self._geometry(last), "into": STATE})
        return self.plan

    def _node(self, feed: Feed) -> Node | None:
        """A feed's SOP, if that is part of the body."""
        return self.job.scene.node(feed.sop) if feed.sop.startswith(f"{self.body}/") else None

    def _result(self, path: str) -> Feed | None:
        children = sorted(self.job.scene.children(path), key=lambda node: node.path)
        outputs = [node for node in children if node.type == "output" and not self.job.read(node).number("outputidx")]
        return next((Feed(node.path) for node in outputs or children if node.type == "output" or node.displayed), None)

    def _skip(self, feed: Feed | None) -> Feed | None:
        """Look through the nodes that only pass a geometry on."""
        passed = set()
        while feed and (node := self._node(feed)) and not feed.output and not node.stored_geometry:
            if feed in passed:
                raise Error(f"the wires through {feed.sop} form a cycle")
            passed.add(feed)
            if node.bypassed or node.type in _PASSING:
                feed = feeds_of(self.job, node).get(0)
            elif node.type == "subnet":
                feed = self._result(node.path)
            elif node.type == "switch" and len(picked := self._picked(node)) == 1:
                feed = picked.pop()
            elif is_previous_frame(node):  # there may be several, and all are one geometry
                return Feed(min(n.path for n in self.job.scene.children(node.parent) if is_previous_frame(n)))
            else:
                break
        return feed

    def _choices(self, switch: Node) -> list[int]:
        """The inputs that a Switch ever picks."""
        with located(f"{switch.path}: parm input"):
            samples = self.job.timeline.samples(switch.parms["input"]) if "input" in switch.parms else [(0, (0,))]
            return sorted({int([*numbers_of(value), 0][0]) for _, value in samples})

    def _picked(self, switch: Node) -> set[Feed | None]:
        """What its choices lead to. One that is out of range takes the nearest input, as outside a solver."""
        wired = feeds_of(self.job, switch)
        return {wired.get(min(max(choice, 0), max(wired, default=0))) for choice in self._choices(switch)}

    def _inputs(self, feed: Feed) -> dict[int, Feed]:
        node = self._node(feed)
        wired = feeds_of(self.job, node) if node and not node.stored_geometry else {}
        wired = found.feeds if (found := self._pass(feed)) else wired
        return {index: source for index, other in sorted(wired.items()) if (source := self._skip(other))}

    def _pass(self, feed: Feed) -> Pass | None:
        node = self._node(feed)
        is_network = node and (node.base_type in CONTAINERS or node.type in STOCK) and not node.stored_geometry
        if node and is_network and feed not in self._passes:
            self._passes[feed] = translate_pass(self.job, node)
        return self._passes.get(feed)

    def _chain(self, last: Feed | None) -> list[Feed]:
        """Back along the first inputs of networks, up to and with the first SOP that is none."""
        chain: list[Feed] = []
        while last and last not in chain:
            chain.append(last)
            last = self._inputs(last).get(0) if self._pass(last) else None
        return chain

    def _switch(self, feed: Feed, node: Node) -> tuple[Feed, list[_Turn]]:
        """The geometry from which its branches start, and their networks."""
        wired = self._inputs(feed)
        chains = {choice: self._chain(wired.get(choice)) for choice in self._choices(node)}
        if unwired := [choice for choice in chains if choice not in wired]:
            raise Error(f"parm input: it is animated and reaches {unwired[0]}, to which nothing is wired")
        shared = [sop for sop in next(iter(chains.values())) if all(sop in chain for chain in chains.values())]
        if not shared:
            raise Error("an animated Switch is supported only between VOPs and wrangles that start from one geometry")
        name = self.job.parameters.of(node, "input", "int", f"{node.name}_input")
        return shared[0], [
            _Turn(sop, {name: choice})
            for choice, chain in chains.items()
            for sop in reversed(chain[: chain.index(shared[0])])
        ]

    def _loop(self, feed: Feed, node: Node) -> tuple[Feed, list[_Turn]]:
        """The geometry from which a For Loop starts, and its networks as often as they run."""
        read, chain = self.job.read(node), self._chain(self._inputs(feed).get(0))
        begin = self._node(chain[-1]) if chain else None
        if not begin or begin.path != node.resolve(read.text("blockpath")):
            raise Error("a loop is supported only around VOPs and wrangles")
        start, count = self._inputs(chain[-1]).get(0), int(read.number("iterations"))
        methods = (read.text("itermethod"), read.text("method"), self.job.read(begin).text("method"))
        if not start or methods != ("count", "feedback", "feedback"):
            raise Error("a loop is supported only by count, and with feedback")
        if read.number("dosinglepass") or read.number("stopcondition"):
            raise Error("a loop's Single Pass and Stop Condition are not supported")
        count = min(count, int(read.number("maxiter"))) if read.number("usemaxiter") else count
        if count > _MOST_REPEATS:
            raise Error(f"it repeats {count:,} times, and the limit is {_MOST_REPEATS}")
        for other in self.job.scene.children(node.parent):
            if other.type == "block_begin" and other.resolve(self.job.read(other).text("blockpath")) == node.path:
                self._unrolled.add(Feed(other.path))
                self._refusals[Feed(other.path)] = "in a loop, only the chain of first inputs can read a Block Begin"
        return start, [_Turn(sop) for sop in reversed(chain[:-1])] * count

    def _gather(self, last: Feed) -> dict[Feed, dict[int, Feed]]:
        """Each SOP that the result depends on, with its inputs."""
        reads: dict[Feed, dict[int, Feed]] = {}
        pending = [last]
        while pending:
            if (feed := pending.pop()) in reads:
                continue
            node, reads[feed] = self._node(feed), self._inputs(feed)
            if self._pass(feed):
                self._turns[feed] = [_Turn(feed)]
            elif node and node.type in ("switch", "block_end") and not node.stored_geometry:
                try:
                    start, self._turns[feed] = (self._switch if node.type == "switch" else self._loop)(feed, node)
                except Error as error:
                    self._refusals[feed] = str(error)
                else:
                    sops = dict.fromkeys(turn.sop for turn in self._turns[feed])
                    others = [other for sop in sops for index, other in self._inputs(sop).items() if index]
                    reads[feed] = dict(enumerate([start, *others]))
            pending += reads[feed].values()
        return reads

    def _run(self, feed: Feed, first: Feed | None, *, in_place: bool) -> None:
        over = self._geometry(first) if first else self._new("empty", None)
        if not in_place:
            source, over = over, self._new(self._name(feed), None)
            self.plan.steps.append({"copy": source, "into": over})
        self._held[feed] = over
        for turn in self._turns[feed]:
            ins = self._inputs(turn.sop)
            inputs = [self._geometry(ins[index]) if index in ins else None for index in range(1, INPUTS)]
            self.plan.run(self._name(turn.sop), self._passes[turn.sop], over, inputs)
            self.plan.steps[-1].update({"when": turn.when} if turn.when else {})

    def _name(self, feed: Feed) -> str:
        return feed.sop[len(self.body) + 1 :]

    def _new(self, name: str, feed: Feed | None) -> str:
        name = re.sub(r"\W", "_", name)
        while name in self.plan.feeds or re.fullmatch("input[0-3]", name):
            name += "_"
        self.plan.feeds[name] = feed
        return name

    def _geometry(self, feed: Feed) -> str:
        if feed not in self._held:
            node = self._node(feed)
            is_merge = node and node.type == "object_merge" and "objpath1" in node.parms
            merged = _SOLVER_INPUT.fullmatch(node.parms["objpath1"].raw or "") if node and is_merge else None
            index = int(merged[1]) if merged else None
            if index is None:
                self._held[feed] = self._new(feed.sop.rpartition("/")[2] or "file", feed)
            elif index:
                self._held[feed] = f"input{index}"
                self.plan.feeds[f"input{index}"] = self.inputs.get(index)
            elif self.plan.feeds[STATE] != self.inputs.get(0):
                self._held[feed] = self._new("first_input", self.inputs.get(0))
            else:
                self._held[feed] = self._new("first_input", None)
                self.plan.setup.append({"copy": STATE, "into": self._held[feed]})
        return self._held[feed]
