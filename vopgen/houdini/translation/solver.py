"""A Solver SOP's body as steps."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from vopgen.errors import Error
from vopgen.houdini.description import Node, is_previous_frame
from vopgen.houdini.translation.containers import CONTAINERS, Pass, translate_container
from vopgen.houdini.translation.job import INPUTS, Feed, Job, feeds_of

STATE = "input0"
_SOLVER_INPUT = re.compile(r"`opinputpath\(\"\.\./\.\.\", *([0-3])\)`")
_PASSING = ("null", "output", "cache")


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
        self._held: dict[Feed, str] = {}  # the geometry that holds each SOP's result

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
            if feed in self._passes:
                self._run(feed, ins, in_place=0 in ins and ins[0] in changing and not waiting[ins[0]])
                changing.add(feed)
            elif node and is_previous_frame(node):
                self._held[feed] = STATE
                changing.add(feed)
            elif node and changing.intersection(ins.values()):
                self.job.problems.add(
                    f"{feed.sop}: the {node.type} SOP is not supported in a solver, only VOPs and wrangles"
                )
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
            elif node.type == "switch":
                try:
                    feed = feeds_of(self.job, node).get(int(self.job.read(node).number("input")))
                except Error as error:
                    raise Error(f"{node.path}: {error}") from None
            elif is_previous_frame(node):  # there may be several, and all are one geometry
                return Feed(min(n.path for n in self.job.scene.children(node.parent) if is_previous_frame(n)))
            else:
                break
        return feed

    def _gather(self, last: Feed) -> dict[Feed, dict[int, Feed]]:
        """Each SOP that the result depends on, with its inputs."""
        reads: dict[Feed, dict[int, Feed]] = {}
        pending = [last]
        while pending:
            if (feed := pending.pop()) in reads:
                continue
            node = self._node(feed)
            wired = feeds_of(self.job, node) if node and not node.stored_geometry else {}
            if node and node.base_type in CONTAINERS and not node.stored_geometry:
                self._passes[feed] = translate_container(self.job, node)
                wired = self._passes[feed].feeds
            reads[feed] = {index: found for index, other in sorted(wired.items()) if (found := self._skip(other))}
            pending += reads[feed].values()
        return reads

    def _run(self, feed: Feed, ins: dict[int, Feed], *, in_place: bool) -> None:
        name = feed.sop[len(self.body) + 1 :]
        over = self._geometry(ins[0]) if 0 in ins else self._new("empty", None)
        if not in_place:
            source, over = over, self._new(name, None)
            self.plan.steps.append({"copy": source, "into": over})
        self._held[feed] = over
        inputs = [self._geometry(ins[index]) if index in ins else None for index in range(1, INPUTS)]
        self.plan.run(name, self._passes[feed], over, inputs)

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
